//! The intrinsics that tell of the size of an object, or end the lives of locals.

use truefold_ir::{Type, require};

use super::Machine;
use super::object::provenance;
use crate::decide::tighten;
use crate::meaning::Lane;
use crate::term::{ChoiceKind, Rewriter, Shape, Term};

impl<'t> Machine<'t, '_> {
    /// `llvm.stacksave`. Its result is the number of dynamic locals so far, which passes may change.
    pub(super) fn save_stack(&mut self, ty: Type) -> Lane<'t> {
        let height = self.terms.int(self.width(ty), self.objects.dynamic.len() as u64 + 1);
        self.scalar(ty, height.loose_if(!self.setup.is_program))
    }

    /// `llvm.stackrestore`, if its argument comes from this run.
    pub(super) fn restore_stack(&mut self, saved: Lane<'t>) -> Option<()> {
        let height = tighten(&mut Rewriter::default(), saved.bits).small_value()?.checked_sub(1)?;
        require(saved.poison.is_false() && (self.setup.is_program || saved.bits.taint().loose))?;
        for id in self.objects.dynamic.get(height as usize..)?.to_vec() {
            self.end_life(id, self.state.path);
        }
        if self.setup.is_program {
            self.objects.dynamic.truncate(height as usize);
        }
        Some(())
    }

    /// `llvm.objectsize`: any bound on the bytes from a pointer to the end of its object, from below if `is_least`.
    pub(super) fn object_size(
        &mut self,
        pointer: Lane<'t>,
        width: u32,
        is_least: bool,
        null_is_unknown: bool,
    ) -> Term<'t> {
        let (terms, wide) = (self.terms, width.max(pointer.bits.width()));
        let any = self.meaning.choose(ChoiceKind::Frozen, width, pointer.bits);
        let is_bound = |left: Term<'t>| if is_least { any.zext(wide).ule(left) } else { left.ule(any.zext(wide)) };
        let cases = self.objects.cases(provenance(pointer));
        let is_allowed = terms.any(cases.iter().map(|case| {
            case.condition
                & match self.objects.get(case.id).and_then(|object| Some((object.base, object.size?))) {
                    Some((base, size)) => {
                        let (offset, size) = ((pointer.bits - base).zext(wide), size.zext(wide));
                        is_bound(offset.ule(size).ite(size - offset, size.like(0)))
                    }
                    None if pointer.bits.is_false() && !null_is_unknown && !self.null_is_valid => {
                        is_bound(terms.int(wide, 0))
                    }
                    // A pass may know more of the object than the run does.
                    None => {
                        let may = terms.input("objectsize", Shape::Rare, 1, &[any, pointer.bits, terms.bool(is_least)]);
                        if self.setup.is_program { terms.bool(false) } else { may.loose() }
                    }
                }
        }));
        is_allowed.ite(any, any.like(if is_least { 0 } else { -1 }))
    }
}
