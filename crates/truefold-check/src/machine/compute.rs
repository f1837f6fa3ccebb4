//! The operations that touch no memory, on whole values.

use truefold_ir::{Detail, Opcode, Operation, Type};

use super::{Lanes, Machine, Run, unsupported};
use crate::meaning::Lane;
use crate::term::Term;

/// One lane of each operand. A scalar stands for each lane.
pub(super) fn lane_of<'t>(operands: &[Lanes<'t>], index: usize) -> Lanes<'t> {
    operands.iter().filter_map(|lanes| lanes.get(index).or(lanes.first()).copied()).collect()
}

/// Whether an index of any width has this value.
fn is_index(index: Term<'_>, value: usize) -> Term<'_> {
    let wide = index.resize(index.width().max(32), false);
    wide.eq(wide.like(value as i64))
}

impl<'t> Machine<'t, '_> {
    /// An instruction or a constant expression, on operands of these types.
    pub(super) fn compute(&mut self, op: &Operation, types: &[Type], operands: &[Lanes<'t>]) -> Run<Lanes<'t>> {
        let leaves = self.leaves(op.ty)?;
        Ok(match (op.opcode, operands) {
            (Opcode::ExtractElement, [vector, index]) => vec![self.pick(vector, index[0], op.ty)],
            (Opcode::InsertElement, [vector, new, index]) => {
                let places: Vec<_> = (0..vector.len()).map(|place| is_index(index[0].bits, place)).collect();
                let poison = index[0].poison | !self.terms.any(places.iter().copied());
                let insert = |(&old, here)| Lane::select(here, new[0], old).poisoned_if(poison);
                vector.iter().zip(places).map(insert).collect()
            }
            (Opcode::ShuffleVector, [first, second, mask]) => {
                let both = [&first[..], second].concat();
                let mut is_taken = vec![false; both.len()];
                let mut take = |index: &Lane<'t>| match index.bits.small_value().filter(|_| index.poison.is_false()) {
                    Some(index) if !std::mem::replace(&mut is_taken[index as usize], true) => both[index as usize],
                    Some(index) => self.meaning.another_use(both[index as usize]),
                    None => self.poison(leaves[0]),
                };
                mask.iter().map(&mut take).collect()
            }
            (Opcode::ExtractValue, [whole]) => whole[self.first_leaf(op, types[0])?..][..leaves.len()].to_vec(),
            (Opcode::InsertValue, [whole, part]) => {
                let start = self.first_leaf(op, types[0])?;
                [&whole[..start], part, &whole[start + part.len()..]].concat()
            }
            (Opcode::Freeze, [value]) => {
                let mut lanes = value.clone();
                self.meaning.fix_undefs(&mut lanes);
                let lane = |(&lane, &ty)| self.compute_lane(op, ty, types, &[lane]);
                lanes.iter().zip(&leaves).map(lane).collect::<Run<_>>()?
            }
            (Opcode::BitCast, [value]) if leaves.len() != value.len() => self.regroup(value, &leaves),
            (opcode, _) if opcode.is_pure() => {
                let lane = |(index, &ty)| self.compute_lane(op, ty, types, &lane_of(operands, index));
                let lanes = leaves.iter().enumerate().map(lane).collect::<Run<_>>()?;
                let undefined = std::mem::replace(&mut self.meaning.undefined, self.terms.bool(false));
                self.fail_if(undefined, "the divisor is zero or poison, or the quotient overflows");
                lanes
            }
            (opcode, _) => return unsupported(opcode.keyword()),
        })
    }

    fn compute_lane(&mut self, op: &Operation, ty: Type, types: &[Type], operands: &[Lane<'t>]) -> Run<Lane<'t>> {
        let from = self.ctx.scalar_type(types[0]);
        Ok(match (op.opcode, operands) {
            (Opcode::GetElementPtr, _) => self.element_address(op, ty, operands)?,
            (Opcode::ICmp, &[a, b]) if from.is_ptr() => self.compare_pointers(op, a, b),
            (Opcode::BitCast, &[pointer]) if ty.is_ptr() => pointer,
            (Opcode::PtrToInt | Opcode::PtrToAddr | Opcode::IntToPtr | Opcode::AddrSpaceCast, &[value]) => {
                self.cast_pointer(op.opcode, from, ty, value)
            }
            _ => match self.meaning.operation(op, ty, operands) {
                Some(lane) => lane,
                None => return unsupported(op.opcode.keyword()),
            },
        })
    }

    /// The lane at an index, or poison.
    fn pick(&self, vector: &[Lane<'t>], index: Lane<'t>, ty: Type) -> Lane<'t> {
        let choose = |rest, (place, &lane)| Lane::select(is_index(index.bits, place), lane, rest);
        vector.iter().enumerate().fold(self.poison(ty), choose).poisoned_if(index.poison)
    }

    /// The number of scalars before the member that an `extractvalue` or an `insertvalue` names.
    fn first_leaf(&mut self, op: &Operation, mut ty: Type) -> Run<usize> {
        let Detail::Indices(path) = op.detail else { unreachable!("it has indices") };
        let mut first = 0;
        for &index in self.ctx.indices(path) {
            let member = |index| self.ctx.member_type(ty, index).expect("the indices are verified");
            let (earlier, next): (Vec<_>, _) = ((0..index.into()).map(member).collect(), member(index.into()));
            for member in earlier {
                first += self.leaves(member)?.len();
            }
            ty = next;
        }
        Ok(first)
    }

    /// The same bits in lanes of other types. A lane is poison if any of its bits come from poison.
    pub(super) fn regroup(&self, lanes: &[Lane<'t>], types: &[Type]) -> Lanes<'t> {
        let mut lanes = lanes.to_vec();
        if self.ctx.layout().big_endian {
            lanes.reverse();
        }
        let whole = Term::join(&lanes.iter().map(|lane| lane.bits).collect::<Vec<_>>());
        let (old, new) = (lanes[0].bits.width(), self.width(types[0]));
        let lane = |(index, &ty): (u32, &Type)| {
            let sources = &lanes[(index * new / old) as usize..=(((index + 1) * new - 1) / old) as usize];
            self.scalar(ty, whole.extract(index * new, new)).poisoned_by(sources)
        };
        let mut result: Lanes<'t> = (0..).zip(types).map(lane).collect();
        if self.ctx.layout().big_endian {
            result.reverse();
        }
        result
    }
}
