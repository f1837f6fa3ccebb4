//! Division of up to 64 bits as a loop that finds one bit of the quotient at a time.
//!
//! ```text
//! %q = udiv i64 %x, %y   =>   loop: ; shift, compare and subtract
//!                             end:  %q = phi i64 ...
//! ```
//!
//! It runs only with the option `expand-div64`.

use truefold_ir::{Builder, Editor, Flags, Inst, Intrinsic, Position, Predicate, Type, Value};

use super::Step;
use super::divide::Division;
use super::lanes::call;

pub(super) const STEP: Step<'static> = Step { name: "expand_long_division", about: "Divides in a loop." };

/// Whether an instruction is a scalar division that needs the loop.
pub(super) fn applies(editor: &Editor<'_>, inst: Inst) -> bool {
    editor.opcode(inst).is_int_division()
        && matches!(editor.ty(inst).int_width(), Some(33..=64))
        && editor.is_used(inst)
}

pub(super) fn expand(editor: &mut Editor<'_>, at: Inst) {
    let (division, ty) = (Division::of(editor.opcode(at)), editor.ty(at));
    let b = &mut editor.before(at);
    let pair = [0, 1].map(|position| b.resize(b.editor.operand(at, position), Type::I64, division.signed));
    let result = if division.signed { signed(b, division, pair, at) } else { unsigned(b, division, pair, at) };
    let result = b.trunc(result, ty);
    editor.replace(at, result);
}

fn long(b: &Builder<'_, '_>, value: i64) -> Value {
    b.ctx().small_int(Type::I64, value).into()
}

fn signed(b: &mut Builder<'_, '_>, division: Division, pair: [Value; 2], at: Inst) -> Value {
    let pair = pair.map(|operand| b.freeze(operand));
    let signs = pair.map(|operand| b.ashr(operand, long(b, 63)));
    let (magnitudes, sign) = if division.remainder {
        let flipped = [0, 1].map(|i| b.xor(pair[i], signs[i]));
        ([0, 1].map(|i| b.sub(flipped[i], signs[i])), signs[0])
    } else {
        let magnitudes = [0, 1].map(|i| {
            let flipped = b.xor(signs[i], pair[i]);
            b.sub(flipped, signs[i])
        });
        (magnitudes, b.xor(signs[1], signs[0]))
    };
    let magnitude = unsigned(b, division, magnitudes, at);
    let flipped = b.xor(magnitude, sign);
    b.sub(flipped, sign)
}

fn unsigned(b: &mut Builder<'_, '_>, division: Division, pair: [Value; 2], at: Inst) -> Value {
    if !division.remainder {
        return quotient(b, pair, at);
    }
    let [x, y] = pair.map(|operand| b.freeze(operand));
    let quotient = quotient(b, [x, y], at);
    let multiple = b.mul(y, quotient);
    b.sub(x, multiple)
}

fn quotient(b: &mut Builder<'_, '_>, [x, y]: [Value; 2], at: Inst) -> Value {
    let [zero, one, top, minus_one] = [0, 1, 63, -1].map(|value| long(b, value));
    let yes = Value::from(b.ctx().bool(true));
    let head = b.editor.block_of(at);
    let end = b.editor.split_block(at, "udiv-end");
    let [exit, body, preheader, align] =
        ["udiv-loop-exit", "udiv-do-while", "udiv-preheader", "udiv-bb1"].map(|n| b.editor.add_block(n, Some(end)));

    // The answer is 0 if the divisor is longer than the dividend, and the dividend if it is 63 bits shorter.
    b.position = Position::End(head);
    let [y, x] = [y, x].map(|operand| b.freeze(operand));
    let [no_divisor, no_dividend] = [y, x].map(|operand| b.icmp(Predicate::Eq, operand, zero));
    let has_zero = b.or(no_divisor, no_dividend);
    let zeros = [y, x].map(|operand| call(b, Flags::NONE, Intrinsic::CTLZ, &[operand, yes]));
    let excess = b.sub(zeros[0], zeros[1]);
    let is_longer = b.icmp(Predicate::Ugt, excess, top);
    let gives_zero = b.select(has_zero, yes, is_longer);
    let is_unit = b.icmp(Predicate::Eq, excess, top);
    let early = b.select(gives_zero, zero, x);
    let is_done = b.select(gives_zero, yes, is_unit);
    b.branch(is_done, end, align);

    b.position = Position::End(align);
    let steps = b.add(excess, one);
    let spare = b.sub(top, excess);
    let first_low = b.shl(x, spare);
    let no_steps = b.icmp(Predicate::Eq, steps, zero);
    b.branch(no_steps, exit, preheader);

    b.position = Position::End(preheader);
    let first_high = b.lshr(x, steps);
    let limit = b.add(y, minus_one);
    b.jump(body);

    // The pair (high, low) shifts left. The remainder grows in `high`, and the quotient in `low`.
    b.position = Position::End(body);
    let phis = [zero, steps, first_high, first_low].map(|first| b.phi(Type::I64, &[(first, preheader)]));
    let [bit, count, high, low] = phis;
    let (doubled, carried) = (b.shl(high, one), b.lshr(low, top));
    let high = b.or(doubled, carried);
    let doubled = b.shl(low, one);
    let low = b.or(bit, doubled);
    let room = b.sub(limit, high);
    let fits = b.ashr(room, top);
    let (bit, taken) = (b.and(fits, one), b.and(fits, y));
    let (high, count) = (b.sub(high, taken), b.add(count, minus_one));
    let is_last = b.icmp(Predicate::Eq, count, zero);
    b.branch(is_last, exit, body);
    for (phi, next) in phis.into_iter().zip([bit, count, high, low]) {
        b.editor.add_incoming(phi, next, body);
    }

    b.position = Position::End(exit);
    let [bit, low] =
        [(zero, bit), (first_low, low)].map(|(none, some)| b.phi(Type::I64, &[(none, align), (some, body)]));
    let doubled = b.shl(low, one);
    let late = b.or(bit, doubled);
    b.jump(end);

    b.position = Position::Start(end);
    let result = b.phi(Type::I64, &[(late, exit), (early, head)]);
    b.position = Position::Before(at);
    result.into()
}
