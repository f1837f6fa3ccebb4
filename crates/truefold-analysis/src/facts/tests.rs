//! Facts against runs of the function: of generated loops with guards, before and after each of a series of edits.

use std::fmt::Write;

use fastrand::Rng;
use rustc_hash::FxHashMap;
use truefold_ir::eval::{self, NoValue, Scalar};
use truefold_ir::{Block, DenormalMode, Editor, Flags, Inst, Int, Intrinsic, Opcode, Position, Value};

use super::Facts;
use crate::{Known, Relation};

const OPERATORS: [&str; 22] = [
    "add",
    "add nsw",
    "add nuw",
    "sub",
    "sub nsw",
    "sub nuw",
    "mul",
    "mul nuw nsw",
    "and",
    "and",
    "or",
    "or disjoint",
    "xor",
    "shl",
    "shl nuw",
    "shl nsw",
    "lshr",
    "lshr exact",
    "ashr",
    "udiv",
    "urem",
    "srem",
];
const PREDICATES: [&str; 8] = ["eq", "ne", "ult", "ugt", "slt", "sgt", "samesign ult", "sge"];

/// Writes a function of two `i4`s. Values whose names begin with `v` feed no condition, and so may be edited at will.
struct Generator {
    rng: Rng,
    text: String,
    count: usize,
}

impl Generator {
    fn operand(&mut self, values: &[String]) -> String {
        match self.rng.u8(..4) {
            0 => self.rng.i8(-8..8).to_string(),
            1 => values[values.len() - 1].clone(),
            _ => values[self.rng.usize(..values.len())].clone(),
        }
    }

    fn define(&mut self, prefix: char, definition: String) -> String {
        self.count += 1;
        writeln!(self.text, "%{prefix}{} = {definition}", self.count).unwrap();
        format!("%{prefix}{}", self.count)
    }

    fn operator(&mut self, prefix: char, values: &[String]) -> String {
        let (operator, a, b) = (self.rng.choice(OPERATORS).unwrap(), self.operand(values), self.operand(values));
        self.define(prefix, format!("{operator} i4 {a}, {b}"))
    }

    fn condition(&mut self, subjects: &[String]) -> String {
        let left = if self.rng.bool() { self.operator('t', subjects) } else { self.operand(subjects) };
        let (predicate, right) = (self.rng.choice(PREDICATES).unwrap(), self.operand(subjects));
        let compare = self.define('c', format!("icmp {predicate} i4 {left}, {right}"));
        if self.rng.u8(..4) > 0 {
            return compare;
        }
        let (logic, other) = (self.rng.choice(["and", "or"]).unwrap(), self.condition(subjects));
        self.define('c', format!("{logic} i1 {compare}, {other}"))
    }

    /// Adds some instructions, and returns the last value.
    fn fill(&mut self, subjects: &[String], values: &mut Vec<String>) -> String {
        for _ in 0..3 {
            let (a, b) = (self.operand(values), self.operand(values));
            let value = match self.rng.u8(..12) {
                0 => {
                    let condition = self.condition(subjects);
                    writeln!(self.text, "call void @llvm.assume(i1 {condition})").unwrap();
                    continue;
                }
                1 | 2 => {
                    let condition = self.condition(subjects);
                    self.define('v', format!("select i1 {condition}, i4 {a}, i4 {b}"))
                }
                3 => {
                    let name = self.rng.choice(["umin", "smax", "uadd.sat", "ssub.sat"]).unwrap();
                    self.define('v', format!("call i4 @llvm.{name}.i4(i4 {a}, i4 {b})"))
                }
                _ => self.operator('v', values),
            };
            values.push(value);
        }
        values[values.len() - 1].clone()
    }

    fn function(seed: u64) -> String {
        let mut this = Self {
            rng: Rng::with_seed(seed),
            text: "define i4 @f(i4 noundef %x, i4 noundef %y) {\nentry:\n".into(),
            count: 0,
        };
        let mut subjects = vec!["%x".to_owned(), "%y".to_owned()];
        let mut values = subjects.clone();
        let start = this.fill(&subjects, &mut values);
        writeln!(this.text, "br label %head\nhead:\n%i = phi i4 [{start}, %entry], [%next, %join]").unwrap();
        [&mut subjects, &mut values].into_iter().for_each(|list| list.push("%i".into()));
        let (short, condition) = (this.fill(&subjects, &mut values), this.condition(&subjects));
        writeln!(this.text, "br i1 {condition}, label %side, label %join\nside:").unwrap();
        let long = this.fill(&subjects, &mut values.clone());
        writeln!(this.text, "br label %join\njoin:\n%j = phi i4 [{short}, %head], [{long}, %side]").unwrap();
        [&mut subjects, &mut values].into_iter().for_each(|list| list.push("%j".into()));
        let (next, condition) = (this.fill(&subjects, &mut values), this.condition(&subjects));
        writeln!(this.text, "%next = or i4 {next}, 0\nbr i1 {condition}, label %head, label %exit\nexit:").unwrap();
        let result = this.fill(&subjects, &mut values);
        this.text + &format!("ret i4 {result}\n}}\n")
    }
}

/// Each instruction that ran, with its operands. `None` is poison.
type Trace = Vec<(Inst, Vec<Option<Int>>)>;

/// Runs a function for a few blocks. The result is `None` if its behaviour is undefined.
fn run(editor: &Editor<'_>, args: [u64; 2]) -> Option<Trace> {
    let mut values: FxHashMap<Value, Int> = editor.args().zip(args.map(|arg| Int::new(4, arg))).collect();
    let (mut block, mut from, mut trace) = (editor.entry(), None::<Block>, Trace::new());
    for _ in 0..20 {
        for inst in editor.insts(block) {
            let read = |value: Value| editor.ctx.as_int(value).or(values.get(&value)).cloned();
            let operands: Vec<_> = editor.arguments(inst).iter().map(|&operand| read(operand)).collect();
            let result = match editor.opcode(inst) {
                Opcode::Phi => read(editor.incoming_from(inst, from?)?),
                _ => evaluate(editor, inst, &operands)?,
            };
            match result {
                Some(result) => values.insert(inst.into(), result),
                None => values.remove(&inst.into()),
            };
            if editor.opcode(inst) != Opcode::Phi {
                trace.push((inst, operands));
            }
        }
        let end = editor.terminator(block)?;
        let next = match editor.conditional_branch(end) {
            Some((condition, yes, no)) => Some(if values.get(&condition)?.is_one() { yes } else { no }),
            None => editor.jump_target(end),
        };
        let Some(next) = next else { break };
        from = Some(std::mem::replace(&mut block, next));
    }
    Some(trace)
}

fn evaluate(editor: &Editor<'_>, inst: Inst, operands: &[Option<Int>]) -> Option<Option<Int>> {
    let (op, id) = (editor.op(inst), editor.intrinsic_of(inst));
    let scalars: Option<Vec<Scalar>> = operands.iter().map(|operand| operand.clone().map(Scalar::from)).collect();
    let outcome = match (op.opcode, id, scalars) {
        (Opcode::Select, ..) => {
            return Some(operands[0].as_ref().and_then(|c| operands[1 + usize::from(c.is_zero())].clone()));
        }
        (_, Some(Intrinsic::ASSUME), _) => return operands[0].as_ref()?.is_one().then_some(None),
        (opcode, _, None) if opcode.is_int_division() && operands[1].is_none() => return None,
        (Opcode::Br | Opcode::Ret, ..) | (_, _, None) => return Some(None),
        (_, Some(id), Some(args)) => eval::intrinsic(id, op.flags, op.ty, DenormalMode::IEEE, &args),
        (_, None, Some(args)) => eval::operation(op, op.ty, DenormalMode::IEEE, &args),
    };
    (outcome != Err(NoValue::Undefined)).then(|| outcome.ok().map(|scalar| scalar.bits()))
}

/// Checks all that is said of each instruction's operands on every input, and counts the facts that say something.
fn check(editor: &Editor<'_>, facts: &mut Facts, text: &str) -> usize {
    let mut claims = FxHashMap::default();
    for inst in editor.all_insts().filter(|&inst| editor.opcode(inst) != Opcode::Phi) {
        let operands = editor.arguments(inst).iter().copied().take_while(|operand| operand.as_block().is_none());
        let operands: Vec<_> = operands.collect();
        let each: Vec<_> =
            operands.iter().map(|&v| (facts.known(editor, v, inst), facts.is_not_poison(editor, v, inst))).collect();
        let relation = if let [a, b] = operands[..] { facts.relation(editor, a, b, inst) } else { Relation::all() };
        claims.insert(inst, (each, relation));
    }
    let mut informative = 0;
    for (inst, operands) in (0..256).filter_map(|input| run(editor, [input % 16, input / 16])).flatten() {
        let (each, relation) = &claims[&inst];
        let place = || format!("at {:?} with {operands:?} in\n{text}", editor.name(inst).map(String::from_utf8_lossy));
        for (&(known, not_poison), operand) in each.iter().zip(&operands) {
            let known = known.expect("every value is an integer");
            match operand {
                Some(number) => assert!(known.contains(number.low_word().into()), "{known} is wrong {}", place()),
                None => assert!(!not_poison, "there is poison {}", place()),
            }
            informative += usize::from(!known.is_any() && known.constant().is_none());
        }
        if let [Some(a), Some(b)] = &operands[..] {
            let (a, b) = (Known::of(a).unwrap(), Known::of(b).unwrap());
            let holds = [Relation::EQ, Relation::ULT, Relation::UGT, Relation::SLT, Relation::SGT]
                .into_iter()
                .all(|order| relation.decides(order).is_none_or(|claim| a.relation(&b).decides(order) == Some(claim)));
            assert!(holds, "{relation:?} is wrong {}", place());
        }
    }
    informative
}

/// Changes what one value is: by its flags, an operand, its place, or by putting another in its stead.
fn edit(editor: &mut Editor<'_>, rng: &mut Rng) {
    let is_free =
        |&inst: &Inst| editor.name(inst).is_some_and(|name| name[0] == b'v') && editor.opcode(inst).is_int_binary();
    let Some(inst) = rng.choice(editor.all_insts().filter(is_free).collect::<Vec<_>>()) else { return };
    let constant = editor.ctx.small_int(editor.ty(inst), rng.i64(-8..8));
    match rng.u8(..6) {
        0 => editor.set_flags(inst, Flags::NONE),
        1 => editor.add_flags(inst, editor.opcode(inst).allowed_flags()),
        2 => editor.set_operand(inst, rng.usize(..2), constant),
        3 => editor.swap_operands(inst, 0, 1),
        4 => {
            editor.set_operands(inst, &[Value::arg(0), Value::arg(1)]);
            let first = editor.insts(editor.entry()).next().filter(|&first| first != inst);
            first.into_iter().for_each(|first| editor.move_to(inst, Position::Before(first)));
        }
        _ => {
            let operand = editor.operand(inst, 0);
            let other = editor.before(inst).add(operand, constant);
            editor.replace(inst, other);
        }
    }
}

fn with_function(text: &str, test: impl FnOnce(&mut Editor<'_>)) {
    let mut module = truefold_text::parse(text).unwrap_or_else(|error| panic!("{error:?} in\n{text}"));
    test(&mut Editor::new(&module.ctx, &mut module.bodies[0]));
}

#[test]
fn facts_hold_through_edits() {
    let mut informative = 0;
    for seed in 0..std::env::var("FACT_SEEDS").map_or(20, |seeds| seeds.parse().unwrap()) {
        let (text, mut rng) = (Generator::function(seed), Rng::with_seed(seed));
        with_function(&text, |editor| {
            let mut facts = Facts::new(editor);
            for round in 0..5 {
                informative +=
                    check(editor, &mut facts, &format!("{text}of seed {seed}, after {round} rounds of edits"));
                (0..=round).for_each(|_| edit(editor, &mut rng));
            }
        });
    }
    assert!(informative > 10_000, "only {informative} facts were put to the test");
}

/// What is known of the value that a function returns.
fn result(editor: &Editor<'_>, facts: &mut Facts) -> Known {
    let ret = editor.all_insts().find(|&inst| editor.opcode(inst) == Opcode::Ret).unwrap();
    facts.known(editor, editor.operand(ret, 0), ret).unwrap()
}

#[test]
fn a_long_chain_is_followed_to_its_start_and_again_after_an_edit() {
    let steps: String = (0..20_000).map(|step| format!("%v{} = add i32 %v{step}, 48\n", step + 1)).collect();
    with_function(&format!("define i32 @f(i32 %x) {{\n%v0 = shl i32 %x, 4\n{steps}ret i32 %v20000\n}}"), |editor| {
        let mut facts = Facts::new(editor);
        assert_eq!(result(editor, &mut facts).trailing_zeros(), 4);
        let first = editor.all_insts().next().unwrap();
        editor.set_operand(first, 1, editor.ctx.small_int(editor.ty(first), 2));
        assert_eq!(result(editor, &mut facts).trailing_zeros(), 2);
    });
}

#[test]
fn a_counter_keeps_its_sign_and_alignment_round_a_loop() {
    let text = "define i32 @f(i1 %again) {\nentry:\nbr label %loop\nloop:\n%i = phi i32 [8, %entry], [%next, %loop]
        %next = add nsw i32 %i, 4\nbr i1 %again, label %loop, label %exit\nexit:\nret i32 %i\n}";
    with_function(text, |editor| {
        let known = result(editor, &mut Facts::new(editor));
        assert!(known.is_non_negative() && known.is_non_zero() && known.trailing_zeros() == 2, "{known}");
    });
}

#[test]
fn uses_of_what_may_be_undef_are_unrelated() {
    for (attribute, is_power_of_two) in [("noundef", true), ("", false)] {
        let text = format!("define i8 @f(i8 {attribute} %x) {{\n%n = sub i8 0, %x\n%r = and i8 %x, %n\nret i8 %r\n}}");
        with_function(&text, |editor| {
            assert_eq!(result(editor, &mut Facts::new(editor)).is_power_of_two(true), is_power_of_two);
        });
    }
}
