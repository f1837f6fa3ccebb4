//! The vector units that are known, and about how many instructions each needs for an operation on one register.

use truefold_ir::{Arch, Editor, Inst, Intrinsic, Opcode};

use super::{Refusal, require};

/// The processors that have AVX2, by how their names begin, and then those that have at least SSE4.1.
const AVX2_CPUS: &str = "x86-64-v3 x86-64-v4 haswell core-avx2 broadwell skylake skx cascadelake cooperlake cannonlake \
    icelake rocketlake tigerlake alderlake raptorlake meteorlake arrowlake lunarlake pantherlake sapphirerapids \
    emeraldrapids graniterapids diamondrapids sierraforest znver bdver4";
const SSE4_CPUS: &str = "x86-64-v2 penryn nehalem corei7 westmere sandybridge ivybridge core-avx-i silvermont slm goldmont \
    tremont btver2 bdver";

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(super) enum Machine {
    Sse2,
    Sse4,
    Avx2,
    Neon,
}

impl Machine {
    pub fn of(editor: &Editor<'_>) -> Result<Self, Refusal> {
        let (ctx, policy) = (editor.ctx, editor.policy());
        require(policy.may_use_vectors() && !policy.is_strict_float(), "the function's attributes forbid vectors")?;
        let attribute = |key| ctx.fn_attrs(editor.function_attrs()).string(ctx, key).unwrap_or_default();
        let (cpu, features) = (attribute("target-cpu"), attribute("target-features"));
        let feature = |name: &str| {
            let mut given = features.rsplit(|&byte| byte == b',');
            given.find(|it| it.get(1..) == Some(name.as_bytes())).map(|it| it[0] == b'+')
        };
        let has = |name, cpus: &str| {
            feature(name).unwrap_or_else(|| cpus.split(' ').any(|it| cpu.starts_with(it.as_bytes())))
        };
        let lacks = |names: &[&str]| names.iter().any(|name| feature(name) == Some(false));
        let is_soft = feature("soft-float") == Some(true) || attribute("use-soft-float") == b"true";
        let may_stream = ["aarch64_pstate_sm_enabled", "aarch64_pstate_sm_compatible", "aarch64_pstate_sm_body"]
            .into_iter()
            .any(|key| ctx.fn_attrs(editor.function_attrs()).string(ctx, key).is_some());
        match ctx.triple().arch {
            _ if is_soft || ctx.index_width(truefold_ir::Type::PTR) != 64 => None,
            Arch::X86_64 if lacks(&["sse", "sse2"]) => None,
            Arch::X86_64 if has("avx2", AVX2_CPUS) && !lacks(&["avx"]) => Some(Self::Avx2),
            Arch::X86_64 if has("sse4.1", SSE4_CPUS) || feature("avx") == Some(true) => Some(Self::Sse4),
            Arch::X86_64 => Some(Self::Sse2),
            // SME's streaming mode has no NEON.
            Arch::AArch64 if may_stream => None,
            Arch::AArch64 if !lacks(&["neon", "fp-armv8"]) && feature("strict-align") != Some(true) => Some(Self::Neon),
            _ => None,
        }
        .ok_or("the target has no vector unit that is known")
    }

    pub fn register_bits(self) -> u32 {
        if self == Self::Avx2 { 256 } else { 128 }
    }

    /// How many registers a vector takes.
    pub fn registers(self, bits: u32, lanes: u32) -> u32 {
        (bits * lanes).div_ceil(self.register_bits())
    }

    pub fn has_masked_access(self, bits: u32) -> bool {
        self == Self::Avx2 && bits >= 32
    }

    /// This machine's among the costs for SSE2, SSE4, AVX2 and NEON.
    fn pick(self, costs: [u32; 4]) -> u32 {
        costs[self as usize]
    }

    pub fn select_cost(self) -> u32 {
        self.pick([3, 1, 1, 1])
    }

    pub fn reversal_cost(self, bits: u32) -> u32 {
        self.pick(match bits {
            8 => [9, 1, 2, 2],
            16 => [3, 1, 2, 2],
            _ => [1, 1, 1, 2],
        })
    }

    /// Of picking every `factor`th lane for one register, or of the reverse.
    pub fn interleaving_cost(self, bits: u32, factor: u32) -> u32 {
        self.pick(match (bits, factor) {
            (64, _) => [1, 1, factor, 1],
            (32, _) => [factor - 1, factor - 1, factor, 1],
            (_, 3) => [if bits == 8 { 32 } else { 12 }, 5, 7, 1],
            (8, 4) => [14, 7, 8, 1],
            _ => [2 * factor, 2 * factor - 1, 2 * factor, 1],
        })
    }

    /// Of changing the width of a whole vector's lanes.
    pub fn resize_cost(self, from: u32, to: u32, lanes: u32) -> u32 {
        let (narrow, wide) = (from.min(to), from.max(to));
        let widths = std::iter::successors(Some(wide), |bits| Some(bits / 2)).take_while(|&bits| bits > narrow.max(8));
        match self {
            _ if from == to => 0,
            _ if narrow == 1 => self.registers(wide, lanes),
            Self::Sse4 | Self::Avx2 if from < to => self.registers(to, lanes),
            _ => widths.map(|bits| self.registers(bits, lanes)).sum(),
        }
    }

    /// Of an operation on lanes of `bits`, the wider where there are two kinds. `None` if it has no vector form.
    pub fn operation_cost(self, editor: &Editor<'_>, inst: Inst, bits: u32) -> Option<u32> {
        use Opcode::*;
        let operands = editor.arguments(inst);
        let by_constant = operands.get(1).is_some_and(|it| it.is_const());
        // The lanes are taken out, computed and put back one by one.
        let by_lane = |each: u32| self.register_bits() / bits.max(8) * (each + 2);
        let (lanewise, has_long_ints) = (by_lane(1), |ty| ty == truefold_ir::Type::I64);
        Some(self.pick(match (editor.opcode(inst), bits) {
            (Freeze | BitCast | PtrToInt | IntToPtr | Trunc | ZExt | SExt, _) => [0; 4],
            (Add | Sub | And | Or | Xor | FNeg | FAdd | FSub | FMul | FCmp | FPExt | FPTrunc, _) => [1; 4],
            (GetElementPtr, _) => [2; 4],
            (Select, _) => [self.select_cost(); 4],
            (FDiv, _) => [6, 6, 8, 6],
            (Mul, 8) => [6, 5, 5, 1],
            (Mul, 16) => [1; 4],
            (Mul, 32) if operands.iter().all(|&it| super::widths::is_short(editor, it)) => [1; 4],
            (Mul, 32) => [5, 2, 2, 1],
            (Mul, _) => [7, 7, 7, 8],
            (AShr, 64) if by_constant => [4, 3, 3, 1],
            (Shl | LShr | AShr, 8) if by_constant => [2, 2, 2, 1],
            (Shl | LShr | AShr, _) if by_constant => [1; 4],
            (Shl | LShr | AShr, 8 | 16) => [20, 12, 8, 2],
            (Shl | LShr | AShr, _) => [10, 8, 1, 2],
            (UDiv | SDiv | URem | SRem, 64) if by_constant => [by_lane(4); 4],
            (UDiv | SDiv, 16) if by_constant => [3; 4],
            (UDiv, _) if by_constant => [7, 6, 6, 4],
            (SDiv, _) if by_constant => [14, 8, 8, 5],
            (URem | SRem, _) if by_constant => [16, 10, 10, 6],
            (UDiv | SDiv | URem | SRem, _) => [by_lane(scalar_cost(editor, inst)); 4],
            (ICmp, 64) => [6, 2, 1, 1],
            (ICmp, _) if editor.op(inst).predicate()?.is_unsigned() => [2, 2, 2, 1],
            (ICmp, _) => [1; 4],
            (SIToFP | UIToFP | FPToSI | FPToUI, _)
                if has_long_ints(editor.ty(inst)) || has_long_ints(editor.ty(operands[0])) =>
            {
                [lanewise, lanewise, lanewise, 1]
            }
            (UIToFP, _) if editor.ty(operands[0]) == truefold_ir::Type::I32 => [5, 5, 5, 1],
            (FPToUI, _) if editor.ty(inst) == truefold_ir::Type::I32 => [7, 7, 7, 1],
            (SIToFP | UIToFP | FPToSI | FPToUI, _) => [1; 4],
            (Call, _) => intrinsic_costs(editor.intrinsic_of(inst)?, bits, by_lane(scalar_cost(editor, inst)))?,
            _ => return None,
        }))
    }
}

/// The intrinsics that work lane by lane.
fn intrinsic_costs(id: Intrinsic, bits: u32, lanewise: u32) -> Option<[u32; 4]> {
    use Intrinsic as I;
    Some(match (id, bits) {
        (I::SMIN | I::SMAX | I::UMIN | I::UMAX, 64) => [9, 4, 3, 2],
        (I::SMIN | I::SMAX, 16) | (I::UMIN | I::UMAX, 8) | (I::FABS, _) => [1; 4],
        (I::SMIN | I::SMAX | I::UMIN | I::UMAX, _) => [4, 1, 1, 1],
        (I::ABS, 64) => [4, 3, 3, 1],
        (I::ABS, _) => [3, 1, 1, 1],
        (I::UADD_SAT | I::USUB_SAT | I::SADD_SAT | I::SSUB_SAT, 8 | 16) => [1; 4],
        (I::UADD_SAT | I::USUB_SAT | I::SADD_SAT | I::SSUB_SAT, _) => [8, 4, 4, 1],
        (I::BSWAP, _) => [7, 1, 1, 1],
        (I::CTPOP, _) => [13, 9, 9, 3],
        (I::CTLZ | I::CTTZ | I::BITREVERSE, _) => [25, 16, 16, 3],
        (I::FSHL | I::FSHR, _) => [4; 4],
        (I::SQRT, _) => [8, 8, 10, 8],
        (I::FMULADD, _) => [2, 2, 1, 1],
        (I::FMA, _) => [lanewise, lanewise, 1, 1],
        (I::COPYSIGN, _) => [3, 3, 3, 1],
        (I::MINNUM | I::MAXNUM, _) => [4, 3, 3, 1],
        (I::MINIMUM | I::MAXIMUM, _) => [10, 6, 6, 1],
        (I::FLOOR | I::CEIL | I::TRUNC | I::RINT | I::NEARBYINT | I::ROUNDEVEN, _) => [lanewise, 1, 1, 1],
        (I::ROUND, _) => [lanewise, 4, 4, 1],
        (I::FPTOSI_SAT | I::FPTOUI_SAT, _) => [lanewise, lanewise, lanewise, 2],
        _ => return None,
    })
}

/// About how many instructions a scalar operation is worth.
pub(super) fn scalar_cost(editor: &Editor<'_>, inst: Inst) -> u32 {
    use Intrinsic as I;
    match (editor.opcode(inst), editor.intrinsic_of(inst)) {
        (opcode, _) if opcode.is_int_division() => {
            if editor.operand(inst, 1).is_const() {
                4
            } else {
                12
            }
        }
        (Opcode::FDiv, _) => 6,
        (_, Some(I::SQRT | I::CTPOP)) => 8,
        (_, Some(I::FMULADD | I::ABS | I::SMIN | I::SMAX | I::UMIN | I::UMAX)) => 2,
        (_, Some(I::FABS | I::BSWAP | I::FSHL | I::FSHR)) => 1,
        (_, Some(_)) if !crate::loops::shared::is_note(editor, inst) => 3,
        _ => crate::loops::shared::size_of(editor, inst),
    }
}
