//! What is known about a value, in words.

use truefold_analysis::Facts;
use truefold_ir::{Editor, FpClass, Inst, Value};

/// The known bits and the range of an integer, or the classes that a float is never in. Empty if nothing is known.
pub(super) fn describe(facts: &mut Facts, editor: &Editor<'_>, value: Value, at: Inst) -> String {
    let lane = editor.ctx.scalar_type(editor.ty(value));
    if lane.is_float() {
        let classes = facts.fp_classes(editor, value, at);
        let named = [
            ("NaN", FpClass::NAN),
            ("infinite", FpClass::INF),
            ("zero", FpClass::ZERO),
            ("negative", FpClass::NEGATIVE),
        ];
        let never: Vec<_> = named.iter().filter(|&&(_, class)| classes.never(class)).map(|&(name, _)| name).collect();
        return if never.is_empty() { String::new() } else { format!("never {}", never.join(", ")) };
    }
    let known = lane.is_int().then(|| facts.known(editor, value, at)).flatten();
    let Some(known) = known.filter(|known| !known.is_any()) else { return String::new() };
    let bit = |index| {
        if known.zeros() >> index & 1 == 1 {
            '0'
        } else if known.ones() >> index & 1 == 1 {
            '1'
        } else {
            '?'
        }
    };
    let bits: Vec<char> = (0..known.width()).rev().map(bit).collect();
    let run = |run: &[char]| if run.len() > 8 { format!("[{}x{}]", run.len(), run[0]) } else { run.iter().collect() };
    let bits: String = bits.chunk_by(|a, b| a == b).map(run).collect();
    let bits = if known.zeros() | known.ones() == 0 { String::new() } else { format!("bits {bits}, ") };
    let is_signed_tighter = known.smax().abs_diff(known.smin()) < known.umax() - known.umin();
    match is_signed_tighter {
        true => format!("{bits}from {} to {}", known.smin(), known.smax()),
        false => format!("{bits}from {} to {}", known.umin(), known.umax()),
    }
}
