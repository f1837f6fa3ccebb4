//! A form over the reals, as questions for the solver.
//!
//! Whatever is no exact arithmetic, select or guard is a leaf, of which nothing is known. Algebra does not hold for
//! infinities and NaNs, as in `(x + y) - y`, or where a division by zero makes one. So the two sides need the same value
//! only where the leaves are finite. That excuse is for no leaf that a guard looks at, and never for poison.

use rustc_hash::FxHashMap;
use truefold_ir::{Flags, FpClass, Opcode};
use truefold_rules::{Form, Id, Kind, Literal, OperatorKind, Sort, Word};

use super::licence::{Algebra, is_named_rewrite, required, rounds};
use super::number::{Arithmetic, Number};

/// What is assumed, and each way in which the rule could then be wrong.
pub(super) struct Script {
    pub text: String,
    pub faults: [(String, &'static str); 3],
}

#[derive(Clone)]
struct Value {
    number: Number,
    poison: String,
    /// Whether it comes from exact arithmetic.
    is_computed: String,
    /// Whether it comes from an instruction whose own flags allow a rewrite.
    is_licensed: String,
    /// Whether it comes from an instruction with `nsz`.
    is_lax: String,
}

impl Value {
    fn plain(number: Number, poison: String) -> Self {
        let never = || "false".to_owned();
        Self { number, poison, is_computed: never(), is_licensed: never(), is_lax: never() }
    }

    fn is_true(&self) -> String {
        format!("(and {} (not {}))", self.number.is_negative, self.poison)
    }
}

/// Who looks at a node.
#[derive(Clone, Copy, PartialEq, Eq)]
enum View {
    Result,
    Pattern,
    Condition,
}

struct Writer<'f> {
    form: &'f Form,
    sorts: &'f [Sort],
    exact: &'f [bool],
    out: Arithmetic,
    view: View,
    /// If leaves may be `undef`: the pattern's first use of one sees what the result's use with this number does.
    pairing: Option<usize>,
    /// How often the result and the pattern have used each leaf.
    uses: FxHashMap<Id, [usize; 2]>,
    pinned: FxHashMap<Id, Value>,
    leaves: Vec<(Id, Number)>,
    guarded: Vec<bool>,
    /// Where the pattern has an infinity, and where a sum of it cancels, which leaves the sign of its zero to rounding.
    infinities: String,
    cancellations: String,
}

impl Script {
    pub fn new(form: &Form, sorts: &[Sort], exact: &[bool], pairing: Option<usize>) -> Self {
        let (out, uses, pinned, leaves, infinities, cancellations) = Default::default();
        let (view, guarded) = (View::Result, vec![false; form.nodes.len()]);
        let mut writer =
            Writer { form, sorts, exact, out, view, pairing, uses, pinned, leaves, guarded, infinities, cancellations };
        let after = writer.value(form.result, false);
        writer.view = View::Pattern;
        let before = writer.value(0, false);
        writer.view = View::Condition;
        for &condition in &form.conditions {
            let holds = writer.value(condition, true).is_true();
            writer.out.assume(&holds);
        }
        writer.out.assume(&format!("(not {})", before.poison));

        let free = writer.leaves.iter().filter(|(id, _)| !writer.guarded[usize::from(*id)]);
        let (finite, zero): (String, String) = free.map(|(_, leaf)| (leaf.is_finite(), leaf.is_zero())).unzip();
        let is_tame = format!("(and true {finite} (not (and (or false {zero}) (or false {}))))", writer.infinities);
        let (old, new) = (&before.number, &after.number);
        let is_same = format!("(ite {} {} (and (not {}) {}))", old.is_nan, new.is_nan, new.is_nan, old.equals(new));
        let differs =
            format!("(or (and {is_tame} (not {is_same})) (and {} (not {})))", after.is_computed, before.is_licensed);
        let is_free = format!("(or {} {})", before.is_lax, writer.cancellations);
        let flips =
            format!("(and {is_tame} {} (xor {} {}) (not {is_free}))", old.is_zero(), old.is_negative, new.is_negative);
        let faults = [
            (differs, "the result differs from the pattern even if nothing is rounded"),
            (after.poison, "the result can be poison where the pattern is not"),
            (flips, "the sign of a zero differs, and the root need not have `nsz`"),
        ];
        Self { text: writer.out.text, faults }
    }
}

impl Writer<'_> {
    fn unknown(&mut self, what: &str, id: Id) -> String {
        self.out.variable("Bool", format!("{what} {id}"))
    }

    fn sort(&self, id: Id) -> Sort {
        self.sorts[usize::from(self.form.node(id).ty)]
    }

    /// One use of a node. A guard sees constants as they are computed, with rounding.
    fn value(&mut self, id: Id, in_guard: bool) -> Value {
        let (node, sort) = (self.form.node(id), self.sort(id));
        let known = |number| Value::plain(number, "false".into());
        match (&node.kind, sort) {
            (Kind::Equal, _) => self.value(node.args[0], in_guard),
            (&Kind::Literal(literal), Sort::Float(format)) => known(Number::of(literal.float(format).to_f64())),
            (&Kind::Literal(literal), Sort::Int(1)) => known(Number::truth(literal.int(1).is_one().to_string())),
            (&Kind::HasFlags(bits), _) => {
                let each: String =
                    Flags::from_bits_retain(bits).iter().map(|flag| self.all_have(&node.args, flag)).collect();
                known(Number::truth(format!("(and true {each})")))
            }
            (Kind::Word(Word::Pinned), _) if !in_guard => {
                let value = self.pinned.get(&id).cloned().unwrap_or_else(|| self.value(node.args[0], false));
                self.pinned.entry(id).or_insert(value).clone()
            }
            (Kind::Word(Word::Never), _) if let Some(classes) = self.classes(node.args[1]) => {
                let (subject, guess) = (self.value(node.args[0], true), self.unknown("answer", id));
                known(Number::truth(format!(
                    "(and {guess} (or {} (not {})))",
                    subject.poison,
                    subject.number.is_in(classes)
                )))
            }
            _ => self.operation(id, in_guard).unwrap_or_else(|| self.leaf(id, in_guard)),
        }
    }

    fn classes(&self, id: Id) -> Option<FpClass> {
        let node = self.form.node(id);
        match node.kind {
            Kind::Literal(Literal::Int(bits)) => Some(FpClass::from_bits_truncate(bits as u16)),
            Kind::Apply { op, ref flags } if op.kind() == OperatorKind::Opcode(Opcode::Or) && flags.is_empty() => {
                Some(self.classes(node.args[0])? | self.classes(node.args[1])?)
            }
            _ => None,
        }
    }

    fn leaf(&mut self, id: Id, in_guard: bool) -> Value {
        let form = self.form;
        let asks = |&condition: &Id| {
            form.node(condition).kind == Kind::Word(Word::NotUndef) && form.node(condition).args == [id]
        };
        let varies = !form.node(id).is_constant && !form.conditions.iter().any(asks);
        let [in_result, in_pattern] = self.uses.entry(id).or_default();
        let count = |uses: &mut usize| std::mem::replace(uses, *uses + 1);
        let choice = match (self.pairing.filter(|_| varies), self.view) {
            (Some(_), View::Result) => count(in_result),
            (Some(shift), View::Pattern) => (count(in_pattern) + shift) % (*in_result).max(1),
            _ => 0,
        };
        let number = self.out.any(&format!("{id} {choice}"));
        // What the result builds is no leaf of the pattern's algebra, and has no excuse.
        if form.is_matched(id) && matches!(self.sort(id), Sort::Float(_)) {
            self.leaves.push((id, number.clone()));
        }
        self.guarded[usize::from(id)] |= in_guard;
        let poison = match form.node(id).kind {
            Kind::Constant { absorbs: true } => "false".into(),
            _ => self.unknown(&format!("poison {choice}"), id),
        };
        Value::plain(number, poison)
    }

    /// `None` if the node is a leaf.
    fn operation(&mut self, id: Id, in_guard: bool) -> Option<Value> {
        let (form, node) = (self.form, self.form.node(id));
        let (kind, algebra) = (node.operator()?.kind(), Algebra::of(node));
        let is_float = |&id: &Id| matches!(self.sort(id), Sort::Float(_));
        let is_logic = self.sort(id) == Sort::Int(1) && kind == OperatorKind::Opcode(Opcode::Xor);
        let is_compare = matches!(kind, OperatorKind::Compare(predicate) if !predicate.is_int());
        let is_exact = !form.is_matched(id) || self.exact[usize::from(id)];
        if rounds(node) && (!is_exact || in_guard && !node.is_constant) {
            // A guard knows nothing of it, which is another matter than what the result knows.
            let key = format!("seen {id} {}", self.out.text.len());
            return (is_exact && in_guard).then(|| Value::plain(self.out.any(&key), self.unknown(&key, id)));
        }
        if !(is_logic || is_compare || algebra.is_some() && (is_float(&id) || self.sort(id) == Sort::Int(1))) {
            return None;
        }
        let is_select = algebra == Some(Algebra::Select);
        let operand =
            |(position, &arg): (usize, &Id)| self.value(arg, in_guard || is_compare || is_select && position == 0);
        let args: Vec<Value> = node.args.iter().enumerate().map(operand).collect();
        let [nnan, ninf, nsz] = [Flags::NNAN, Flags::NINF, Flags::NSZ].map(|flag| self.has(id, flag));
        // The pattern makes its choices as the result needs them, but for those that others see too.
        let is_ours = form.is_matched(id) && (!form.outliving()[usize::from(id)] || form.overlooks_nsz(id));
        let mut flips = |what| {
            if is_ours || node.is_constant { "false".into() } else { format!("(and {nsz} {})", self.unknown(what, id)) }
        };
        let (result_flips, divisor_flips) = (flips("flips"), flips("divisor flips"));
        let number = match (algebra, kind) {
            (Some(algebra), _) => self.compute(algebra, &args, &divisor_flips),
            (_, OperatorKind::Compare(predicate)) => Number::truth(args[0].number.compare(predicate, &args[1].number)),
            _ => Number::truth(format!("(xor {} {})", args[0].number.is_negative, args[1].number.is_negative)),
        };
        let number =
            if rounds(node) && in_guard { self.out.rounded(&number, &format!("rounded {id}")) } else { number };
        let has_zeros = matches!(self.sort(id), Sort::Float(_));
        let number = self.out.name(if has_zeros { number.with_other_zero(&result_flips) } else { number });

        let pass_on = |field: fn(&Value) -> &String| match is_select {
            true => format!("(ite {} {} {})", args[0].number.is_negative, field(&args[1]), field(&args[2])),
            false => field(&args[0]).clone(),
        };
        let mut poison: String =
            args[..if is_select { 1 } else { args.len() }].iter().map(|arg| format!("{} ", arg.poison)).collect();
        poison += &pass_on(|value| &value.poison);
        for checked in args.iter().filter(|_| !is_select).map(|arg| &arg.number).chain([&number]) {
            poison += &format!(" (and {nnan} {}) (and {ninf} {})", checked.is_nan, checked.is_infinite);
        }
        if form.is_matched(id) && form.observed()[usize::from(id)] {
            poison += &format!(" {}", self.unknown("hidden poison", id));
        }
        let poison = self.out.define("Bool", format!("(or {poison})"));
        let is_lax =
            format!("(or {nsz} {})", if rounds(node) { "false".into() } else { pass_on(|value| &value.is_lax) });
        if !rounds(node) {
            let (is_computed, is_licensed) = (pass_on(|value| &value.is_computed), pass_on(|value| &value.is_licensed));
            return Some(Value { number, poison, is_computed, is_licensed, is_lax });
        }
        if self.view == View::Pattern && !node.is_constant {
            self.infinities += &format!(" {}", number.is_infinite);
            if matches!(algebra, Some(Algebra::Add | Algebra::Sub)) {
                self.cancellations += &format!("(and {} (not {}))", number.is_zero(), args[0].number.is_zero());
            }
        }
        let is_licensed = (required(node).contains(Flags::REASSOC) || is_named_rewrite(form)).to_string();
        Some(Value { number, poison, is_computed: "true".into(), is_licensed, is_lax })
    }

    fn compute(&mut self, algebra: Algebra, args: &[Value], divisor_flips: &str) -> Number {
        let [a, b, c] = [0, 1, 2].map(|position| &args[position.min(args.len() - 1)].number);
        match algebra {
            Algebra::Add => self.out.add(a, b),
            Algebra::Sub => self.out.add(a, &b.negated()),
            Algebra::Mul => self.out.mul(a, b),
            Algebra::Div => self.out.div(a, &b.with_other_zero(divisor_flips)),
            Algebra::MulAdd => {
                let product = self.out.mul(a, b);
                self.out.add(&product, c)
            }
            Algebra::Sqrt => self.out.sqrt(a),
            Algebra::Neg => a.negated(),
            Algebra::Abs => a.abs(),
            Algebra::Select => Number::select(&a.is_negative, b, c),
        }
    }

    /// Whether a node has a flag.
    fn has(&mut self, id: Id, flag: Flags) -> String {
        let node = self.form.node(id);
        let Kind::Apply { flags, .. } = &node.kind else {
            let takes_floats = [id].iter().chain(&node.args).any(|&id| matches!(self.sort(id), Sort::Float(_)));
            let is_allowed = node.operator().is_some_and(|op| op.allowed_flags().contains(flag));
            return match required(node).contains(flag) {
                false if is_allowed && (takes_floats || !Flags::FAST.contains(flag)) => {
                    self.unknown(&format!("flag {}", flag.bits()), id)
                }
                is_required => is_required.to_string(),
            };
        };
        let mut ways = String::new();
        for term in flags.iter().filter(|term| term.mask & flag.bits() != 0) {
            let view = std::mem::replace(&mut self.view, View::Condition);
            let wanted = term.when.map_or("true".into(), |condition| self.value(condition, true).is_true());
            self.view = view;
            ways += &format!("(and {wanted} {})", self.all_have(&term.from, flag));
        }
        format!("(or false {ways})")
    }

    fn all_have(&mut self, ids: &[Id], flag: Flags) -> String {
        format!("(and true {})", ids.iter().map(|&id| self.has(id, flag)).collect::<Vec<_>>().join(" "))
    }
}
