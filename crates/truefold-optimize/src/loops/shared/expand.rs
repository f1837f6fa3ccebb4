//! From linear expressions and trip counts back to instructions, as LLVM's `SCEVExpander` does.

use truefold_analysis::induction::{Atom, Count, Induction, Linear, View};
use truefold_analysis::memory::Region;
use truefold_ir::{Attachments, Builder, Editor, Flags, Int, Opcode, Type, Value};

use super::LoopView;

fn constant(builder: &Builder<'_, '_>, ty: Type, number: i128) -> Value {
    builder.ctx().int(ty, Int::from_i128(ty.int_width().expect("an integer type"), number)).into()
}

/// The lowest bits of a sum, in the first iteration.
pub(crate) fn expand(builder: &mut Builder<'_, '_>, sum: &Linear, ty: Type) -> Value {
    let mut sum = sum.wrapped(ty.int_width().expect("an integer type"));
    sum.terms.sort_by_key(|term| term.1 < 0);
    let mut total = None;
    for (atom, factor) in sum.terms {
        let Atom::Invariant { mut value, width, signed } = atom else { continue };
        if builder.ty(value).is_ptr() {
            value = builder.ptrtoint(value, Type::int(width.into()));
        }
        value = builder.resize(value, ty, signed);
        if factor.abs() != 1 {
            value = builder.mul(value, constant(builder, ty, factor.abs()));
        }
        total = Some(match total {
            None if factor > 0 => value,
            None => builder.sub(constant(builder, ty, std::mem::take(&mut sum.constant)), value),
            Some(total) if factor > 0 => builder.add(total, value),
            Some(total) => builder.sub(total, value),
        });
    }
    match total {
        Some(total) if sum.constant == 0 => total,
        Some(total) => builder.add(total, constant(builder, ty, sum.constant)),
        None => constant(builder, ty, sum.constant),
    }
}

/// The lowest bits of `count + plus`.
pub(crate) fn expand_count(builder: &mut Builder<'_, '_>, count: &Count, plus: u64, ty: Type) -> Value {
    let own = Type::int(count.width);
    if count.divisor == 1
        && count.provided.is_none()
        && (count.is_exact || ty.int_width() <= Some(count.width))
        && let Some(sum) = count.distance.clone().plus((count.extra + plus).into())
    {
        return expand(builder, &sum, ty);
    }
    let add = |builder: &mut Builder<'_, '_>, value: Value, amount: u64| match amount {
        0 => value,
        _ => builder.add(value, constant(builder, builder.ty(value), amount.into())),
    };
    let mut value = expand(builder, &count.distance, own);
    if count.divisor != 1 {
        value = builder.udiv(value, constant(builder, own, count.divisor.into()));
    }
    value = add(builder, value, count.extra);
    if let Some((predicate, left, right)) = &count.provided {
        let (left, right) = (expand(builder, left, own), expand(builder, right, own));
        let holds = builder.icmp(*predicate, left, right);
        value = builder.select(holds, value, constant(builder, own, 0));
    }
    let value = builder.resize(value, ty, false);
    add(builder, value, plus)
}

/// An integer or an address that each iteration moves by a constant: an affine recurrence, `{start,+,step}`.
#[derive(Clone)]
pub(crate) struct Recurrence {
    /// The lowest bits of the value.
    pub sum: Linear,
    /// For an address, the invariant pointer that it is derived from.
    pub base: Option<Value>,
    /// The value less its base, in the first iteration.
    pub offset: Linear,
    /// The type of the value, or of an address's offsets.
    pub ty: Type,
}

impl Recurrence {
    pub fn of(editor: &Editor<'_>, view: &LoopView, induction: &mut Induction, value: Value) -> Option<Self> {
        let (sum, ty) = (induction.sum(editor, value, View::Wrapping)?, editor.ty(value));
        if ty.is_int() {
            return Some(Self { offset: sum.start(), sum, base: None, ty });
        }
        // The sum cannot tell the base: `gep %p, %q - %p` has the address of `%q`, but may not access its object.
        let mut base = value;
        while let Some(inst) = base.as_inst().filter(|_| !view.is_invariant(editor, base)) {
            base = if editor.opcode(inst) == Opcode::Phi {
                induction.arms(editor, inst)?.0
            } else {
                editor.operand(inst, 0)
            };
        }
        let offset = sum.start().minus(&induction.sum(editor, base, View::Wrapping)?)?;
        Some(Self { sum, base: Some(base), offset, ty: editor.ctx.index_type(ty) })
    }

    pub fn step(&self) -> i128 {
        self.sum.step()
    }

    /// A region that holds what an address reaches in all iterations.
    pub fn region(&self, tags: Attachments) -> Option<Region> {
        Some(Region { address: self.base?, size: None, tags })
    }
}

/// The value of a recurrence in some iteration, or else in the first.
pub(crate) fn expand_value(builder: &mut Builder<'_, '_>, recurrence: &Recurrence, iteration: Option<Value>) -> Value {
    let mut offset = expand(builder, &recurrence.offset, recurrence.ty);
    if let Some(iteration) = iteration.filter(|_| recurrence.step() != 0) {
        let mut moved = builder.resize(iteration, recurrence.ty, false);
        if recurrence.step() != 1 {
            moved = builder.mul(moved, constant(builder, recurrence.ty, recurrence.step()));
        }
        offset = if builder.ctx().is_zero(offset) { moved } else { builder.add(moved, offset) };
    }
    match recurrence.base {
        Some(base) if builder.ctx().is_zero(offset) => base,
        Some(base) => builder.gep(Flags::NONE, Type::I8, base, &[offset]),
        None => offset,
    }
}
