//! Opcodes, and the layout of their operands.

use crate::{Flags, keywords};

keywords! {
    /// What an instruction does. Each variant lists its operands, where they are not simply those of the text form.
    pub enum Opcode {
        /// `[]` or `[value]`.
        Ret = "ret",
        /// `[target]` or `[condition, if true, if false]`.
        Br = "br",
        /// `[value, default, case, target, case, target, ...]`.
        Switch = "switch",
        /// `[address, targets...]`.
        IndirectBr = "indirectbr",
        Resume = "resume",
        Unreachable = "unreachable",
        /// `[pad]` or `[pad, unwind target]`.
        CleanupRet = "cleanupret",
        /// `[pad, target]`.
        CatchRet = "catchret",
        /// `[parent pad, unwind target if there is one, handlers...]`.
        CatchSwitch = "catchswitch",
        /// `[callee, arguments..., bundle operands..., normal target, unwind target]`.
        Invoke = "invoke",
        /// `[callee, arguments..., bundle operands..., default target, indirect targets...]`.
        CallBr = "callbr",
        /// `[callee, arguments..., bundle operands...]`.
        Call = "call",
        FNeg = "fneg",
        Add = "add",
        Sub = "sub",
        Mul = "mul",
        UDiv = "udiv",
        SDiv = "sdiv",
        URem = "urem",
        SRem = "srem",
        Shl = "shl",
        LShr = "lshr",
        AShr = "ashr",
        And = "and",
        Or = "or",
        Xor = "xor",
        FAdd = "fadd",
        FSub = "fsub",
        FMul = "fmul",
        FDiv = "fdiv",
        FRem = "frem",
        Trunc = "trunc",
        ZExt = "zext",
        SExt = "sext",
        FPToUI = "fptoui",
        FPToSI = "fptosi",
        UIToFP = "uitofp",
        SIToFP = "sitofp",
        FPTrunc = "fptrunc",
        FPExt = "fpext",
        PtrToInt = "ptrtoint",
        PtrToAddr = "ptrtoaddr",
        IntToPtr = "inttoptr",
        BitCast = "bitcast",
        AddrSpaceCast = "addrspacecast",
        ICmp = "icmp",
        FCmp = "fcmp",
        Select = "select",
        Freeze = "freeze",
        /// `[base, indices...]`.
        GetElementPtr = "getelementptr",
        ExtractElement = "extractelement",
        InsertElement = "insertelement",
        /// `[first, second, mask]`; the mask is a constant.
        ShuffleVector = "shufflevector",
        /// `[aggregate]`.
        ExtractValue = "extractvalue",
        /// `[aggregate, member]`.
        InsertValue = "insertvalue",
        /// `[value, block, value, block, ...]`.
        Phi = "phi",
        /// `[count]`.
        Alloca = "alloca",
        /// `[address]`.
        Load = "load",
        /// `[value, address]`.
        Store = "store",
        Fence = "fence",
        /// `[address, expected, new]`.
        CmpXchg = "cmpxchg",
        /// `[address, value]`.
        AtomicRmw = "atomicrmw",
        VaArg = "va_arg",
        /// `[clauses...]`; a clause of array type is a filter, any other a catch.
        LandingPad = "landingpad",
        /// `[parent pad, arguments...]`.
        CleanupPad = "cleanuppad",
        /// `[catchswitch, arguments...]`.
        CatchPad = "catchpad",
        /// No instruction: a debug record, which stands in its block before the instruction that it precedes.
        /// `[locations...]`, and for an assignment then `[id, address, address expression]`. A label has none.
        DebugRecord = "#dbg",
        /// No instruction: `[values...]` wrapped as a call's metadata argument. It stands in no block.
        LocalMetadata = "#metadata",
        /// No instruction: the slot of an argument.
        Argument = "#argument",
    }
}

impl Opcode {
    /// The opcodes that are [pure](Self::is_pure).
    pub const PURE: &[Self] = Self::span(Self::FNeg, Self::InsertValue);

    /// The opcodes from one to another.
    pub const fn span(first: Self, last: Self) -> &'static [Self] {
        Self::ALL.split_at(last as usize + 1).0.split_at(first as usize).1
    }

    #[inline]
    fn between(self, first: Self, last: Self) -> bool {
        (first..=last).contains(&self)
    }

    /// Whether it ends a block.
    #[inline]
    pub fn is_terminator(self) -> bool {
        self <= Self::CallBr
    }

    /// `call`, `invoke` or `callbr`.
    #[inline]
    pub fn is_call(self) -> bool {
        self.between(Self::Invoke, Self::Call)
    }

    /// An integer or floating-point operator with two operands.
    #[inline]
    pub fn is_binary(self) -> bool {
        self.between(Self::Add, Self::FRem)
    }

    /// An integer operator with two operands.
    #[inline]
    pub fn is_int_binary(self) -> bool {
        self.between(Self::Add, Self::Xor)
    }

    /// A floating-point operator with two operands.
    #[inline]
    pub fn is_float_binary(self) -> bool {
        self.between(Self::FAdd, Self::FRem)
    }

    /// An integer division or remainder.
    #[inline]
    pub fn is_int_division(self) -> bool {
        self.between(Self::UDiv, Self::SRem)
    }

    /// `shl`, `lshr` or `ashr`.
    #[inline]
    pub fn is_shift(self) -> bool {
        self.between(Self::Shl, Self::AShr)
    }

    /// `and`, `or` or `xor`.
    #[inline]
    pub fn is_bitwise(self) -> bool {
        self.between(Self::And, Self::Xor)
    }

    /// A conversion.
    #[inline]
    pub fn is_cast(self) -> bool {
        self.between(Self::Trunc, Self::AddrSpaceCast)
    }

    /// `icmp` or `fcmp`.
    #[inline]
    pub fn is_compare(self) -> bool {
        self.between(Self::ICmp, Self::FCmp)
    }

    /// Whether the result depends on the operands alone, and nothing else happens. A division may still be undefined.
    #[inline]
    pub fn is_pure(self) -> bool {
        self.between(Self::FNeg, Self::InsertValue)
    }

    /// Whether it begins a block that unwinding enters.
    #[inline]
    pub fn is_pad(self) -> bool {
        self.between(Self::LandingPad, Self::CatchPad) || self == Self::CatchSwitch
    }

    /// Whether it is a debug record, wrapped metadata or an argument, and so no instruction.
    #[inline]
    pub fn is_pseudo(self) -> bool {
        self >= Self::DebugRecord
    }

    /// Whether its two operands can be exchanged.
    #[inline]
    pub fn is_commutative(self) -> bool {
        matches!(self, Self::Add | Self::Mul | Self::And | Self::Or | Self::Xor | Self::FAdd | Self::FMul)
    }

    /// The flags that it can carry. A phi, a select or a call takes them only if its type is floating-point.
    pub fn allowed_flags(self) -> Flags {
        match self {
            Self::Add | Self::Sub | Self::Mul | Self::Shl | Self::Trunc => Flags::NUW | Flags::NSW,
            Self::UDiv | Self::SDiv | Self::LShr | Self::AShr => Flags::EXACT,
            Self::Or => Flags::DISJOINT,
            Self::ZExt | Self::UIToFP => Flags::NNEG,
            Self::ICmp => Flags::SAMESIGN,
            Self::GetElementPtr => Flags::INBOUNDS | Flags::NUSW | Flags::NUW,
            Self::FNeg | Self::FCmp | Self::FPTrunc | Self::FPExt | Self::Phi | Self::Select | Self::Call => {
                Flags::FAST
            }
            _ if self.is_float_binary() => Flags::FAST,
            _ => Flags::NONE,
        }
    }
}
