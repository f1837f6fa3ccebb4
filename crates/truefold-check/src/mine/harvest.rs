//! Cuts small expressions out of functions.
//!
//! A cut is an instruction with some of those that give it its operands. All else that it uses is a variable.

use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};
use truefold_ir::{Body, Context, Flags, Inst, Opcode, Value};
use truefold_rules::OperatorKind;

use super::inputs::MAX_VARIABLES;
use super::term::{Kind, Term, arity};

/// What a cut computes, and which of its operations would outlive it since they have other users.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Expression {
    pub term: Term,
    pub shared: Vec<Term>,
}

impl Expression {
    /// The instructions that a term needs beside those that stay anyway.
    pub fn cost(&self, term: &Term) -> usize {
        term.parts().iter().filter(|part| part.is_operation() && !self.shared.contains(part)).count()
    }
}

/// The root comes first, and the others are in order.
pub(super) type Cut = SmallVec<[Inst; 6]>;

/// The cuts of one function, which grow by an instruction at a time.
pub(super) struct Harvest<'m> {
    ctx: &'m Context,
    body: &'m Body,
    use_counts: FxHashMap<Inst, usize>,
    pub cuts: Vec<Cut>,
}

impl<'m> Harvest<'m> {
    /// Starts with each instruction alone.
    pub fn new(ctx: &'m Context, body: &'m Body) -> Self {
        let mut harvest = Self { ctx, body, use_counts: FxHashMap::default(), cuts: Vec::new() };
        for inst in body.all_insts() {
            for operand in body.operands(inst).iter().filter_map(|operand| operand.as_inst()) {
                *harvest.use_counts.entry(operand).or_default() += 1;
            }
            if harvest.operator(inst).is_some() {
                harvest.cuts.push(smallvec![inst]);
            }
        }
        harvest
    }

    pub fn function_name(&self) -> String {
        String::from_utf8_lossy(self.ctx.global_name(self.body.function())).escape_debug().collect()
    }

    /// Replaces the cuts by those that have one more instruction, and none of `settled`.
    pub fn grow(&mut self, settled: &rustc_hash::FxHashSet<Inst>) {
        let (mut grown, mut seen) = (Vec::new(), rustc_hash::FxHashSet::default());
        for cut in self.cuts.iter().filter(|cut| !cut.iter().any(|inst| settled.contains(inst))) {
            let operands = cut.iter().flat_map(|&inst| self.body.arguments(inst)).filter_map(|value| value.as_inst());
            for next in operands.filter(|inst| !cut.contains(inst) && !settled.contains(inst)) {
                let mut larger = cut.clone();
                larger.push(next);
                larger[1..].sort_unstable_by_key(|&inst| Value::from(inst).slot());
                if self.operator(next).is_some() && seen.insert(larger.clone()) {
                    grown.push(larger);
                }
            }
        }
        self.cuts = grown;
    }

    pub fn expression(&self, cut: &Cut) -> Option<Expression> {
        let mut variables = Vec::new();
        let term = self.term(cut[0].into(), cut, &mut variables, cut.len())?;
        let shared = cut[1..].iter().filter(|&&inst| !self.dies(inst, cut));
        let shared: Option<Vec<_>> =
            shared.map(|&inst| self.term(inst.into(), cut, &mut variables, cut.len())).collect();
        Some(Expression { term, shared: shared? }).filter(|_| (1..=MAX_VARIABLES).contains(&variables.len()))
    }

    /// Whether an instruction goes when the root does.
    fn dies(&self, inst: Inst, cut: &Cut) -> bool {
        let uses = |user: Inst| self.body.operands(user).iter().filter(|&&operand| operand == inst.into()).count();
        let dying = cut.iter().filter(|&&user| uses(user) > 0 && (user == cut[0] || self.dies(user, cut)));
        dying.map(|&user| uses(user)).sum::<usize>() == self.use_counts[&inst]
    }

    /// `depth` ends the cycles that unreachable code may have.
    fn term(&self, value: Value, cut: &Cut, variables: &mut Vec<Value>, depth: usize) -> Option<Term> {
        let width = self.width(value)?;
        if value.is_const() {
            return Some(Term::number(width, self.ctx.as_int(value)?.to_u64()?));
        }
        let Some(inst) = value.as_inst().filter(|inst| cut.contains(inst)) else {
            if !variables.contains(&value) {
                variables.push(value);
            }
            return Some(Term { width, kind: Kind::Variable(variables.iter().position(|&other| other == value)?) });
        };
        let (op, depth) = (self.operator(inst)?, depth.checked_sub(1)?);
        let args = self.body.arguments(inst)[..arity(op)?].iter().map(|&arg| self.term(arg, cut, variables, depth));
        let flags = if let OperatorKind::Intrinsic(_) = op { Flags::NONE } else { self.body.flags(inst) };
        Some(Term { width, kind: Kind::Apply(op, flags, args.collect::<Option<_>>()?) })
    }

    fn operator(&self, inst: Inst) -> Option<OperatorKind> {
        let operation = self.body.op(inst);
        let op = match operation.opcode {
            Opcode::ICmp => OperatorKind::Compare(operation.predicate()?),
            Opcode::Call => OperatorKind::Intrinsic(self.body.intrinsic(self.ctx, inst)?),
            opcode => OperatorKind::Opcode(opcode),
        };
        arity(op).and(self.width(inst.into())).and_then(|_| self.width(self.body.operand(inst, 0))).and(Some(op))
    }

    fn width(&self, value: Value) -> Option<u32> {
        self.body.type_of(self.ctx, value).int_width().filter(|&width| width <= 64)
    }
}
