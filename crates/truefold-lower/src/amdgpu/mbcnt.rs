//! Counting the lanes below one's own gives the lane's number. In a work group of known shape, a register has it already.
//!
//! ```text
//! call i32 @llvm.amdgcn.mbcnt.lo(i32 -1, i32 0)   =>   call i32 @llvm.amdgcn.workitem.id.x()
//!                                                      ; for a wave of 32, in rows of 32 work items
//! ```

use truefold_ir::pattern::{int_where, intrinsic};
use truefold_ir::{AttrList, Attribute, Editor, Flags, Inst, Int, Intrinsic, Place, Value};

use super::divergence::{group_size, rows_fill_waves};
use super::lanes::word;
use super::{Function, Step, Transform};

pub(super) const LANE_NUMBER: Transform = Transform {
    step: Step {
        name: "lane_number",
        about: "The count of all lower lanes is the low part of the work item's number.",
    },
    run: fold,
};

fn fold(function: &mut Function<'_>, editor: &mut Editor<'_>, inst: Inst) -> Option<Value> {
    let (ctx, wave, size) = (editor.ctx, function.gpu.wave_size()?, group_size(editor)?);
    let is_full = |mask| editor.matches(mask, int_where(Int::is_all_ones)).is_some();
    let mut low = Value::from(inst);
    if let Some([mask, start]) = editor.matches(inst, intrinsic(Intrinsic::AMDGCN_MBCNT_HI)) {
        // A wave of 32 has no high lanes to count.
        if wave == 32 && size[0] == wave {
            return Some(start);
        }
        low = is_full(mask).then_some(start)?;
    } else if wave != 32 {
        return None;
    }
    let [mask, start] = editor.matches(low, intrinsic(Intrinsic::AMDGCN_MBCNT_LO))?;
    if !is_full(mask) || !ctx.is_zero(start) || !rows_fill_waves(size, wave) {
        return None;
    }
    let b = &mut editor.before(inst);
    let item = b.intrinsic(Flags::NONE, Intrinsic::AMDGCN_WORKITEM_ID_X, &[], &[]);
    let range = Attribute::Range(Int::zero(32), Int::new(32, size[0].into()));
    b.editor.set_call_attrs(item, ctx.with_attr(AttrList::EMPTY, Place::Result, range));
    Some(if size[0] == wave { item.into() } else { b.and(item, word(ctx, (wave - 1).into())) })
}
