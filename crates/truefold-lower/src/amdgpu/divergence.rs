//! Where values that differ between lanes come from, on AMD's GPUs.

use truefold_analysis::{Spread, Uniformity};
use truefold_ir::pattern::{any, binary, either, int};
use truefold_ir::{AttrKind, ConstKind, Editor, Inst, Intrinsic, Opcode, Value, ValueKind};

use crate::target::amdgpu::{FLAT, Gpu, PRIVATE};

/// How the names of intrinsics go on after `llvm.amdgcn.`, if they give one result for the whole wave.
const UNIFORM: &[&str] = &["readfirstlane", "readlane", "ballot", "icmp", "fcmp", "if.break", "wave.reduce."];

/// The same, for those that give each lane its own result.
const DIVERGENT: &[&str] = &[
    "workitem.id.",
    "mbcnt.",
    "interp.",
    "lds.",
    "ds.",
    "ps.live",
    "live.mask",
    "mov.dpp",
    "update.dpp",
    "permlane",
    "writelane",
    "inverse.ballot",
    "set.inactive",
    "init.whole.wave",
    "dead",
    "mfma.",
    "smfmac.",
    "wmma.",
    "swmmac.",
    "global.load.tr",
    "if",
    "else",
    "loop",
];

pub(super) fn analyse(gpu: Gpu<'_>, editor: &Editor<'_>) -> Uniformity {
    let (ctx, attrs, size) = (editor.ctx, editor.function_attrs(), group_size(editor));
    let limits = ctx.fn_attrs(attrs).string(ctx, "amdgpu-flat-work-group-size");
    if size == Some([1; 3]) || limits.is_some_and(|limits| limits.ends_with(b",1")) {
        return Uniformity::new(editor, |_| Spread::Uniform);
    }
    let is_kernel = Gpu::is_kernel(editor);
    let shape = Shape { size, wave: gpu.wave_size().unwrap_or(64) };
    Uniformity::new(editor, |value| match value.kind() {
        ValueKind::Inst(inst) => shape.spread(editor, inst),
        ValueKind::Arg(position) if !is_kernel && !ctx.param_attrs(attrs, position).has(AttrKind::InReg) => {
            Spread::Divergent
        }
        _ => Spread::Uniform,
    })
}

/// The size of the work group in each dimension, if the function demands one.
pub(super) fn group_size(editor: &Editor<'_>) -> Option<[u32; 3]> {
    let ctx = editor.ctx;
    let attached = &ctx.global(editor.function()).metadata;
    let node = ctx.node(attached.iter().find(|&&(kind, _)| ctx.md_kind_name(kind) == b"reqd_work_group_size")?.1)?;
    let size = |index| u32::try_from(ctx.as_int(ctx.md_as_constant(node.item(index)?)?)?.to_u64()?).ok();
    Some([size(0)?, size(1)?, size(2)?]).filter(|size| !size.contains(&0))
}

/// Whether each wave lies within one row of the work group, and starts at a multiple of its size.
pub(super) fn rows_fill_waves([x, y, z]: [u32; 3], wave: u32) -> bool {
    [y, z] == [1, 1] || x.is_power_of_two() && x >= wave
}

/// How work items are laid over lanes.
struct Shape {
    size: Option<[u32; 3]>,
    wave: u32,
}

impl Shape {
    fn spread(&self, editor: &Editor<'_>, inst: Inst) -> Spread {
        match editor.opcode(inst) {
            // Each lane has its own scratch memory, which a flat address may point into.
            Opcode::Load if matches!(editor.ty(editor.operand(inst, 0)).address_space(), Some(FLAT | PRIVATE)) => {
                Spread::Divergent
            }
            Opcode::AtomicRmw | Opcode::CmpXchg | Opcode::VaArg => Spread::Divergent,
            Opcode::LShr | Opcode::AShr | Opcode::And if self.is_wave_number(editor, inst) => Spread::Uniform,
            opcode if opcode.is_call() => match editor.intrinsic_of(inst) {
                Some(id) => self.of_intrinsic(id),
                None if writes_scalar_registers(editor, inst) => Spread::Uniform,
                None => Spread::Divergent,
            },
            _ => Spread::AsOperands,
        }
    }

    fn has_whole_rows(&self) -> bool {
        self.size.is_some_and(|size| rows_fill_waves(size, self.wave))
    }

    /// Whether it keeps only those bits of the work item's number that a wave shares.
    fn is_wave_number(&self, editor: &Editor<'_>, inst: Inst) -> bool {
        let shift = either(binary(Opcode::LShr, any, int), binary(Opcode::AShr, any, int));
        let shifted = editor.matches(inst, shift).map(|(item, amount)| (item, amount.clamped(32)));
        let masked = || editor.matches(inst, binary(Opcode::And, any, int)).map(|(x, mask)| (x, mask.trailing_zeros()));
        self.has_whole_rows()
            && shifted.or_else(masked).is_some_and(|(item, dropped): (Value, u32)| {
                let source = item.as_inst().and_then(|call| editor.intrinsic_of(call));
                source == Some(Intrinsic::AMDGCN_WORKITEM_ID_X) && dropped >= self.wave.ilog2()
            })
    }

    fn of_intrinsic(&self, id: Intrinsic) -> Spread {
        let Some(name) = id.name().strip_prefix("llvm.amdgcn.") else {
            // A vector register can be read by name.
            return if id == Intrinsic::READ_REGISTER { Spread::Divergent } else { Spread::AsOperands };
        };
        let is_among = |starts: &[&str]| starts.iter().any(|start| name.starts_with(start));
        let dimension = ["workitem.id.x", "workitem.id.y", "workitem.id.z"].iter().position(|&other| other == name);
        let is_shared = |(axis, size): (usize, [u32; 3])| size[axis] == 1 || axis > 0 && self.has_whole_rows();
        if is_among(UNIFORM) || dimension.zip(self.size).is_some_and(is_shared) {
            Spread::Uniform
        } else if is_among(DIVERGENT) || name.contains("atomic.") && !name.contains("atomic.buffer.load") {
            Spread::Divergent
        } else {
            Spread::AsOperands
        }
    }
}

/// Whether a call is inline assembly whose results are all in scalar registers.
fn writes_scalar_registers(editor: &Editor<'_>, call: Inst) -> bool {
    let Some(ConstKind::InlineAsm(asm)) = editor.ctx.as_const(editor.operand(call, 0)) else { return false };
    let mut outputs =
        editor.ctx.bytes(asm.constraints).split(|&byte| byte == b',').filter_map(|c| c.strip_prefix(b"="));
    outputs.all(|output| output.iter().find(|byte| byte.is_ascii_alphabetic()) == Some(&b's'))
}
