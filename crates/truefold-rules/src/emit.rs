//! Operators as IR. The combiner and the prover both build through this.

use smallvec::SmallVec;
use truefold_ir::{Builder, Detail, Flags, Opcode, Operation, Type, Value};

use crate::{Operator, OperatorKind};

impl Operator {
    /// The operation of an opcode or a compare, from lanes of type `from` to lanes of type `to`.
    /// An integer cast goes whichever way the types do, and loses its flags if that is not the way that it names.
    #[inline]
    pub fn operation(self, flags: Flags, from: Type, to: Type) -> Option<Operation> {
        let narrows = to.int_width() < from.int_width();
        let op = match self.kind() {
            OperatorKind::Opcode(Opcode::ZExt | Opcode::SExt) if narrows => Operation::new(Opcode::Trunc, to),
            OperatorKind::Opcode(Opcode::Trunc) if !narrows => Operation::new(Opcode::ZExt, to),
            OperatorKind::Opcode(opcode) => Operation::new(opcode, to).with_flags(flags),
            OperatorKind::Compare(predicate) => {
                let opcode = if predicate.is_int() { Opcode::ICmp } else { Opcode::FCmp };
                Operation { opcode, flags, ty: to, detail: Detail::Compare(predicate) }
            }
            _ => return None,
        };
        Some(op)
    }

    /// Builds the operator on well-typed operands. `ty` is the result's type, or that of a pair's first field.
    pub fn build(self, builder: &mut Builder<'_, '_>, flags: Flags, ty: Type, operands: &[Value]) -> Value {
        let (ctx, from) = (builder.ctx(), builder.ty(operands[0]));
        match (self.operation(flags, ctx.scalar_type(from), ctx.scalar_type(ty)), self.kind()) {
            (Some(op), _) if op.opcode.is_cast() => builder.cast(op.opcode, op.flags, operands[0], ty),
            (Some(op), _) => builder.build(Operation { ty, ..op }, operands),
            (_, OperatorKind::Field(field)) => builder.extract_value(operands[0], &[field]),
            (_, OperatorKind::Intrinsic(intrinsic)) => {
                let mut overloads: SmallVec<[Type; 2]> = SmallVec::from_slice(&[ty]);
                overloads.extend(operands.last().filter(|_| intrinsic.overload_count() == 2).map(|&v| builder.ty(v)));
                builder.intrinsic(flags, intrinsic, &overloads, operands).into()
            }
            _ => builder.gep(flags, Type::I8, operands[0], &operands[1..]),
        }
    }
}
