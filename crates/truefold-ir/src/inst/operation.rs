//! An instruction less its operands.

use crate::{
    Align, AtomicOp, AtomicOrdering, AttrList, Comparison, Context, Flags, Md, Opcode, Predicate, Symbol, SyncScope,
    Type, handle, keywords,
};

/// Everything about an instruction but its operands, name, place and metadata.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct Operation {
    /// What it does.
    pub opcode: Opcode,
    /// Its flags.
    pub flags: Flags,
    /// The type of its result.
    pub ty: Type,
    /// What its opcode needs besides.
    pub detail: Detail,
}

/// The part of an [`Operation`] that only some opcodes have.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Detail {
    /// Nothing.
    None,
    /// `icmp` and `fcmp`.
    Compare(Predicate),
    /// `getelementptr`: the type that it indexes.
    Gep(Type),
    /// `extractvalue` and `insertvalue`.
    Indices(Indices),
    /// `alloca`.
    Alloca(Alloca),
    /// `load`, `store`, and `fence`, which has only an ordering and a scope.
    Access(Access),
    /// `cmpxchg`.
    CmpXchg {
        /// The access, with the ordering of a success.
        access: Access,
        /// The ordering of a failure.
        failure: AtomicOrdering,
        /// Whether it may fail spuriously.
        weak: bool,
    },
    /// `atomicrmw`.
    AtomicRmw(AtomicOp, Access),
    /// `call`, `invoke` and `callbr`.
    Call(Call),
    /// `landingpad`.
    LandingPad {
        /// Whether it is entered for every exception.
        cleanup: bool,
    },
    /// `catchswitch`.
    CatchSwitch {
        /// Whether the second operand is a block to unwind to. If not, it unwinds to the caller.
        has_unwind_target: bool,
    },
    /// A debug record.
    Record(DebugRecord),
    /// Wrapped local metadata.
    LocalMetadata {
        /// Whether the values form a `DIArgList`.
        list: bool,
    },
}

/// How memory is accessed.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct Access {
    /// The address's alignment.
    pub align: Align,
    /// Whether it is `volatile`.
    pub volatile: bool,
    /// Its ordering, if it is atomic.
    pub ordering: AtomicOrdering,
    /// Its scope, if it is atomic.
    pub scope: SyncScope,
}

impl Access {
    /// An access that is neither volatile nor atomic.
    pub fn plain(align: Align) -> Self {
        Self { align, volatile: false, ordering: AtomicOrdering::NotAtomic, scope: None }
    }

    /// Whether it is neither volatile nor atomic.
    pub fn is_plain(self) -> bool {
        !self.volatile && self.ordering == AtomicOrdering::NotAtomic
    }

    /// Whether it is not volatile, and orders no other access.
    pub fn is_unordered(self) -> bool {
        !self.volatile && self.ordering <= AtomicOrdering::Unordered
    }
}

/// What an `alloca` reserves.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct Alloca {
    /// The type of one element.
    pub allocated: Type,
    /// The alignment.
    pub align: Align,
    /// Whether it is marked `inalloca`.
    pub inalloca: bool,
    /// Whether it is marked `swifterror`.
    pub swifterror: bool,
}

/// A calling convention, numbered as in bitcode.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug, Default)]
pub struct CallingConv(pub u16);

impl CallingConv {
    /// The C convention, which is the default.
    pub const C: Self = Self(0);
}

keywords! {
    /// What a call says about being a tail call.
    #[derive(Default)]
    pub enum TailKind {
        #[default]
        None = "",
        Tail = "tail",
        MustTail = "musttail",
        NoTail = "notail",
    }
}

/// How a function is called.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct Call {
    /// The function type that the call assumes.
    pub signature: Type,
    /// The call's own attributes.
    pub attrs: AttrList,
    /// The operand bundles.
    pub bundles: Option<Bundles>,
    /// The number of arguments.
    pub arg_count: u32,
    /// The calling convention.
    pub conv: CallingConv,
    /// The tail-call marker.
    pub tail: TailKind,
}

impl Call {
    /// A plain call with the C convention.
    pub fn new(signature: Type, arg_count: usize) -> Self {
        let (attrs, conv, tail) = Default::default();
        Self { signature, attrs, bundles: None, arg_count: arg_count as u32, conv, tail }
    }
}

/// One operand bundle of a call.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct Bundle {
    /// Its tag, such as `deopt`.
    pub tag: Symbol,
    /// The number of its operands.
    pub len: u32,
}

handle! {
    /// An interned list of [`Bundle`]s.
    pub struct Bundles;
}

handle! {
    /// An interned path into an aggregate.
    pub struct Indices;
}

keywords! {
    /// What a debug record says.
    pub enum RecordKind {
        Value = "dbg_value",
        Declare = "dbg_declare",
        DeclareValue = "dbg_declare_value",
        Assign = "dbg_assign",
        Label = "dbg_label",
    }
}

/// A debug record. Its operands hold the values that it describes, and its debug location is its own.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct DebugRecord {
    /// What it says.
    pub kind: RecordKind,
    /// Whether its locations form a `DIArgList`. If not, it has one: a value, or metadata such as `!{}`.
    pub list: bool,
    /// The variable, or the label.
    pub variable: Md,
    /// The expression; a label has none.
    pub expression: Option<Md>,
}

impl Operation {
    /// An operation with no flags and no detail.
    #[inline]
    pub const fn new(opcode: Opcode, ty: Type) -> Self {
        Self { opcode, flags: Flags::NONE, ty, detail: Detail::None }
    }

    /// The same with other flags.
    #[inline]
    pub const fn with_flags(self, flags: Flags) -> Self {
        Self { flags, ..self }
    }

    /// The same with another detail.
    #[inline]
    pub const fn with_detail(self, detail: Detail) -> Self {
        Self { detail, ..self }
    }

    /// The predicate of a compare.
    #[inline]
    pub fn predicate(&self) -> Option<Predicate> {
        if let Detail::Compare(predicate) = self.detail { Some(predicate) } else { None }
    }

    /// The predicate of a compare, with its `samesign` flag.
    #[inline]
    pub fn comparison(&self) -> Option<Comparison> {
        Some(Comparison { predicate: self.predicate()?, samesign: self.flags.contains(Flags::SAMESIGN) })
    }

    /// How a load, a store, a fence or an atomic accesses memory.
    #[inline]
    pub fn access(&self) -> Option<Access> {
        match self.detail {
            Detail::Access(access) | Detail::CmpXchg { access, .. } | Detail::AtomicRmw(_, access) => Some(access),
            _ => None,
        }
    }

    /// How a `call`, an `invoke` or a `callbr` calls.
    #[inline]
    pub fn call(&self) -> Option<&Call> {
        if let Detail::Call(call) = &self.detail { Some(call) } else { None }
    }

    /// The flags that it can carry, given its type.
    #[inline]
    pub fn allowed_flags(&self, ctx: &Context) -> Flags {
        let by_type = matches!(self.opcode, Opcode::Phi | Opcode::Select | Opcode::Call);
        self.opcode.allowed_flags().when(!by_type || ctx.takes_fast_math(self.ty))
    }
}

impl Context {
    /// Whether a phi, a select or a call of this type can carry fast-math flags.
    pub fn takes_fast_math(&self, mut ty: Type) -> bool {
        if let crate::TypeKind::Struct(Some(body)) = self.type_kind(ty) {
            match body.fields.split_first() {
                Some((&first, rest)) if !ty.is_identified_struct() && rest.iter().all(|&f| f == first) => ty = first,
                _ => return false,
            }
        } else {
            while let crate::TypeKind::Array(array) = self.type_kind(ty) {
                ty = array.element;
            }
        }
        self.scalar_type(ty).is_float()
    }

    /// Interns a path into an aggregate.
    pub fn intern_indices(&self, path: &[u32]) -> Indices {
        Indices::new(self.indices.intern_with(path, || path.into()))
    }

    /// The steps of a path into an aggregate.
    pub fn indices(&self, indices: Indices) -> &[u32] {
        &self.indices[indices.index()]
    }

    /// Interns a call's operand bundles, if it has any.
    pub fn intern_bundles(&self, bundles: &[Bundle]) -> Option<Bundles> {
        (!bundles.is_empty()).then(|| Bundles::new(self.bundles.intern_with(bundles, || bundles.into())))
    }

    /// A call's operand bundles.
    pub fn bundles(&self, bundles: Option<Bundles>) -> &[Bundle] {
        bundles.map_or(&[], |bundles| &self.bundles[bundles.index()])
    }
}
