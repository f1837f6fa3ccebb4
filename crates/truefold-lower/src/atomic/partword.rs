//! Atomics on part of a word, done on the whole word.
//!
//! ```text
//! %old = atomicrmw or ptr %p, i8 %x   =>   %word = atomicrmw or ptr %aligned, i32 (shl (zext %x), %shift)
//!                                          %old = trunc (lshr %word, %shift) to i8
//! ```

use truefold_ir::{
    Access, Align, AtomicOp, Builder, Flags, Inst, Int, Intrinsic, Opcode, Position, Predicate, Type, Value,
};

use super::loops::{Cell, Update, open_blocks};
use super::value::new_value;
use super::{Atomic, Masked, from_integer, to_integer};

/// Where an atomic's bits lie in the aligned word around them. They may be the whole word.
pub(crate) struct Field {
    /// The address of the word.
    pub address: Value,
    /// The number of bits below the field.
    pub shift: Value,
    /// The bits of the field.
    pub mask: Value,
    /// The other bits.
    rest: Value,
    word: Type,
    align: Align,
    ty: Type,
    bits: u32,
}

impl Field {
    /// Finds an atomic's place in a word that has at least `word_bits`.
    pub(super) fn locate(b: &mut Builder<'_, '_>, atomic: &Atomic, word_bits: u32) -> Self {
        let (ctx, ty, bits) = (b.ctx(), atomic.ty, atomic.bits);
        if bits >= word_bits {
            let [shift, mask] = [0, -1].map(|value| ctx.small_int(Type::int(bits), value).into());
            let (address, align) = (atomic.address, atomic.access.align);
            return Self { address, shift, mask, rest: shift, word: ty, align, ty, bits };
        }
        let (word, word_bytes) = (Type::int(word_bits), i64::from(word_bits / 8));
        let align = Align::from_trailing_zeros(word_bytes.trailing_zeros());
        let pointer = b.ty(atomic.address);
        let index = ctx.index_type(pointer);
        let (mut address, mut offset) = (atomic.address, ctx.zero(index).into());
        if atomic.access.align < align {
            let args = [address, ctx.small_int(index, -word_bytes).into()];
            address =
                b.named("AlignedAddr").intrinsic(Flags::NONE, Intrinsic::PTRMASK, &[pointer, index], &args).into();
            let number = b.ptrtoint(atomic.address, index);
            offset = b.named("PtrLSB").and(number, ctx.small_int(index, word_bytes - 1));
        }
        if ctx.layout().big_endian {
            offset = b.xor(offset, ctx.small_int(index, word_bytes - i64::from(bits / 8)));
        }
        let shift = b.shl(offset, ctx.small_int(index, 3));
        let shift = b.named("ShiftAmt").resize(shift, word, false);
        let mask = b.named("Mask").shl(ctx.int(word, Int::low_bits(word_bits, bits)), shift);
        Self { address, shift, mask, rest: b.named("Inv_Mask").not(mask), word, align, ty, bits }
    }

    /// The word, accessed as the atomic accesses its part.
    pub(super) fn cell(&self, atomic: &Atomic) -> Cell {
        Cell {
            address: self.address,
            ty: self.word,
            access: Access { align: self.align, ..atomic.exchanging_access() },
        }
    }

    fn is_whole(&self) -> bool {
        self.word == self.ty
    }

    /// The field's value in a word.
    pub(super) fn extract(&self, b: &mut Builder<'_, '_>, word: Value) -> Value {
        if self.is_whole() {
            return word;
        }
        let low = b.named("shifted").lshr(word, self.shift);
        let bits = b.named("extracted").trunc(low, Type::int(self.bits));
        from_integer(b, bits, self.ty)
    }

    /// A word with another value in the field.
    pub(super) fn insert(&self, b: &mut Builder<'_, '_>, word: Value, value: Value) -> Value {
        if self.is_whole() {
            return value;
        }
        let bits = to_integer(b, value);
        let wide = b.named("extended").zext(bits, self.word);
        let placed = b.named("shifted").binary(Opcode::Shl, Flags::NUW, wide, self.shift);
        let others = b.named("unmasked").and(word, self.rest);
        b.named("inserted").or(others, placed)
    }

    /// A word that holds a value in the field, with zeros below it.
    fn place(&self, b: &mut Builder<'_, '_>, value: Value, signed: bool, name: &'static str) -> Value {
        let bits = to_integer(b, value);
        let wide = b.resize(bits, self.word, signed);
        b.named(name).shl(wide, self.shift)
    }
}

/// Does an `atomicrmw` on a field, with the loop that `run` builds, and gives the field's old value.
pub(super) fn modify(
    b: &mut Builder<'_, '_>,
    atomic: &Atomic,
    op: AtomicOp,
    field: &Field,
    run: impl FnOnce(&mut Builder<'_, '_>, Cell, Update<'_>) -> Value,
) -> Value {
    let operand = atomic.value(b.editor);
    // A carry goes only upwards, so these need not move the field to the bottom of the word.
    let in_place = !field.is_whole() && matches!(op, AtomicOp::Xchg | AtomicOp::Add | AtomicOp::Sub | AtomicOp::Nand);
    let placed = in_place.then(|| field.place(b, operand, false, "ValOperand_Shifted"));
    let old = run(b, field.cell(atomic), &|b, word| {
        let Some(mut new) = placed else {
            let old = field.extract(b, word);
            let new = new_value(b, op, old, operand);
            return field.insert(b, word, new);
        };
        if op != AtomicOp::Xchg {
            let spilling = new_value(b, op, word, new);
            new = b.and(spilling, field.mask);
        }
        let others = b.and(word, field.rest);
        b.or(others, new)
    });
    field.extract(b, old)
}

/// Replaces a bitwise `atomicrmw` by one on the whole word that leaves the other bits alone, and gives that one.
pub(super) fn widen(b: &mut Builder<'_, '_>, atomic: &Atomic, op: AtomicOp, word_bits: u32) -> Inst {
    let field = Field::locate(b, atomic, word_bits);
    let mut operand = field.place(b, atomic.value(b.editor), false, "ValOperand_Shifted");
    if op == AtomicOp::And {
        operand = b.named("AndOperand").or(operand, field.rest);
    }
    let wide = b.atomic_rmw(op, field.address, operand, field.cell(atomic).access);
    atomic.pass_metadata(b.editor, wide);
    let old = field.extract(b, wide.into());
    atomic.replace(b.editor, old);
    wide
}

/// Does an `atomicrmw` with the target's intrinsic, and gives its result.
pub(super) fn masked_modify(
    b: &mut Builder<'_, '_>,
    atomic: &Atomic,
    op: AtomicOp,
    field: &Field,
    target: &dyn Masked,
) -> Value {
    let signed = matches!(op, AtomicOp::Max | AtomicOp::Min);
    let operand = field.place(b, atomic.value(b.editor), signed, "ValOperand_Shifted");
    let old = target.modify(b, atomic, op, field, operand);
    field.extract(b, old)
}

/// Does a `cmpxchg` with the target's intrinsic, and gives its result.
pub(super) fn masked_exchange(b: &mut Builder<'_, '_>, atomic: &Atomic, field: &Field, target: &dyn Masked) -> Value {
    let expected = field.place(b, atomic.expected(b.editor), false, "CmpVal_Shifted");
    let new = field.place(b, atomic.value(b.editor), false, "NewVal_Shifted");
    let word = target.exchange(b, atomic, field, [expected, new]);
    let old = field.extract(b, word);
    atomic.outcome_with(b, old, |b| {
        let found = b.and(word, field.mask);
        b.named("Success").icmp(Predicate::Eq, expected, found)
    })
}

/// Does a `cmpxchg` with one on the whole word, and gives its result.
///
/// A strong one must not fail because the neighbours changed, so it tries again for as long as they do.
pub(super) fn exchange(b: &mut Builder<'_, '_>, atomic: &Atomic, word_bits: u32) -> Value {
    let names = ["partword.cmpxchg.loop", "partword.cmpxchg.failure"];
    let (head, [attempt, failure], end) = open_blocks(b, atomic, names, "partword.cmpxchg.end");
    let field = Field::locate(b, atomic, word_bits);
    let cell = field.cell(atomic);
    let [new, expected] = [atomic.value(b.editor), atomic.expected(b.editor)].map(|v| field.place(b, v, false, ""));
    let first = cell.guess(b);
    let first = b.and(first, field.rest);
    b.jump(attempt);

    b.position = Position::End(attempt);
    let neighbours = b.phi(field.word, &[(first, head)]);
    let (new, expected) = (b.or(neighbours, new), b.or(neighbours, expected));
    let outcome = atomic.exchange(b, [cell.address, expected, new], cell.access);
    let (word, success) = (b.extract_value(outcome, &[0]), b.extract_value(outcome, &[1]));
    if atomic.weak {
        b.jump(end);
        b.editor.erase_block(failure);
    } else {
        b.branch(success, end, failure);
        b.position = Position::End(failure);
        let found = b.and(word, field.rest);
        let changed = b.icmp(Predicate::Ne, neighbours, found);
        b.branch(changed, attempt, end);
        b.editor.add_incoming(neighbours, found, failure);
    }

    b.position = Position::Before(atomic.inst);
    let old = field.extract(b, word);
    atomic.outcome(b, old, success)
}
