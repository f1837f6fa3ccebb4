//! Single operations outside any run, for proofs that take a function piece by piece.

use truefold_ir::{Align, Inst, Type};

use super::object::Class;
use super::{Code, Lanes, Machine, Run, Span, unsupported};
use crate::meaning::Lane;
use crate::term::Term;

impl<'t> Machine<'t, '_> {
    /// Does something, and tells whether it was undefined.
    fn alone<T>(&mut self, act: impl FnOnce(&mut Self) -> T) -> (T, Term<'t>) {
        self.faults.clear();
        let result = self.regardless(act);
        (result, self.undefined())
    }

    /// The result of an instruction or an intrinsic that touches no memory, and whether it is undefined.
    pub fn evaluate(&mut self, inst: Inst, operands: &[Lanes<'t>]) -> Run<(Lanes<'t>, Term<'t>)> {
        let Code { ctx, body } = self.code;
        let op = body.op(inst);
        let (result, undefined) = self.alone(|machine| match body.intrinsic(ctx, inst) {
            Some(id) => machine.arithmetic(id, op.flags, op.ty, operands)?.map_or_else(|| unsupported(id.name()), Ok),
            None => {
                let types: Vec<_> = body.operands(inst).iter().map(|&value| body.type_of(ctx, value)).collect();
                machine.compute(op, &types, operands)
            }
        });
        Ok((result?, undefined))
    }

    /// The address of a new local.
    pub fn local(&mut self, number: usize, ty: Type, size: u64, align: Align) -> Lane<'t> {
        let (id, size) = (number as u64 | 1 << 63, self.terms.int(self.width(ty), size));
        self.add_object(id, self.placed(id, Class::Local, size, align).in_space_of(ty))
    }

    /// Whether a span is aligned and inside its object, for a pointer of this type.
    pub fn is_accessible(&mut self, ty: Type, span: Span<'t>) -> Term<'t> {
        let always = self.terms.bool(true);
        !self.in_space_of(ty, |machine| machine.alone(|machine| machine.require_access(span, false, always))).1
    }

    /// That no object which this run has used lies at zero, or wraps round.
    pub fn objects_are_placed(&self) -> Term<'t> {
        let bases = self.objects.own(|_| true).into_iter().filter_map(|id| self.objects.get(self.terms.int(64, id)));
        self.terms.all(bases.flat_map(|object| self.objects.layout(|base| base == object.base)))
    }
}
