//! Running rules: the table finds a pattern's shape, and this checks the rest and builds the result.

mod fit;
mod lanes;
pub(crate) mod oracle;
mod own;
mod plan;
mod words;

use smallvec::SmallVec;
use truefold_analysis::Facts;
use truefold_ir::eval::Outcome;
use truefold_ir::{Context, Editor, Flags, Inst, Opcode, Type, Value};
use truefold_rules::{Classes, Form, Id, Judge, Kind, Node, Operator, Word};
use truefold_transform::require;

use super::{Catalogue, Combiner, Goal};
pub use fit::{Fit, Nearness};
pub(super) use own::OwnRules;
pub use own::Referee;
use plan::Plan;
pub(super) use plan::weights_of;

impl Combiner<'_, '_> {
    /// Finds the best rule for `root`, with the facts that hold at `at`, and builds its result before `at`.
    /// Returns the form's rank with the result.
    #[inline]
    pub(super) fn apply_rule(&mut self, root: Inst, at: Inst, goal: Goal) -> Option<(usize, Value)> {
        let (catalogue, ed, facts) = (self.catalogue, &*self.ed, &mut self.facts);
        let limit = if goal == Goal::Combine { usize::MAX } else { catalogue.rules.simplification_count() };
        let mut search = Search { catalogue, ed, facts, at, keeps_denormals: self.keeps_denormals, best: None };
        catalogue.rules.find(ed, root, limit, &mut self.scratch, &mut search);
        let (rank, plan, types) = search.best?;
        if catalogue.own.as_ref().is_some_and(|own| !own.allows(ed, rank, &types)) {
            return None;
        }
        Some((rank, plan.carry_out(self.ed, at)))
    }
}

/// The search for the best rule.
struct Search<'s, 'a> {
    catalogue: &'s Catalogue,
    ed: &'s Editor<'a>,
    facts: &'s mut Facts,
    at: Inst,
    keeps_denormals: bool,
    /// A rank, what to build, and the lane type of each of the form's type variables.
    best: Option<(usize, Plan, SmallVec<[Type; 8]>)>,
}

impl Judge for Search<'_, '_> {
    #[inline]
    fn truth(&mut self, word: Word, values: [Value; 2], numbers: [u64; 2]) -> Option<bool> {
        oracle::truth(self.ed, self.facts, self.at, word, values, numbers)
    }

    #[inline]
    fn bound(&mut self, word: Word, value: Value) -> Option<(u32, u64)> {
        let known = self.facts.known_in_place(self.ed, value, self.at)?;
        Some((known.width(), oracle::bound(word, known) as u64))
    }

    #[inline(never)]
    fn accept(&mut self, rank: usize, form: &Form, values: &[Value]) -> bool {
        if !self.keeps_denormals && depends_on_denormals(form) || !self.catalogue.allows_rule(rank) {
            return false;
        }
        let Some(mut found) = Match::new(self.ed, self.facts, form, values, self.at) else { return false };
        let plan = found.plan().filter(|_| !contradicts_a_shared_zero(self.ed, form, values));
        let plan = plan.filter(|_| self.ed.policy().may_use_floats() || !brings_in_floats(form));
        plan.map(|plan| self.best = Some((rank, plan, found.types))).is_some()
    }
}

/// Whether a match looks through an `nsz` that others may see the effect of: see [`Form::overlooks_nsz`].
fn contradicts_a_shared_zero(ed: &Editor<'_>, form: &Form, values: &[Value]) -> bool {
    let inst = |id: usize| values[id].as_inst().filter(|_| matches!(form.nodes[id].kind, Kind::Match { .. }));
    let is_lax = |id: usize| inst(id).is_some_and(|inst| ed.flags(inst).contains(Flags::NSZ));
    !is_lax(0)
        && (1..form.matched).any(|id| is_lax(id) && form.overlooks_nsz(id as Id))
        && (1..form.matched).filter_map(inst).any(|inner| !ed.has_one_use(inner))
}

/// Whether the result computes with floats and the pattern does not. A `bitcast` computes nothing.
fn brings_in_floats(form: &Form) -> bool {
    let is_float = |ty: u8| form.types[usize::from(ty)].classes == Classes::FLOAT;
    let computes = |node: &Node| {
        let has_floats = is_float(node.ty) || node.args.iter().any(|&arg| is_float(form.node(arg).ty));
        has_floats && !node.is_constant && node.operator().is_some_and(|op| op != Operator::of_opcode(Opcode::BitCast))
    };
    let (matched, others) = form.nodes.split_at(form.matched);
    others.iter().any(computes) && !matched.iter().any(computes)
}

/// Whether a form compares floats or computes with float constants, which flushing denormals would change.
fn depends_on_denormals(form: &Form) -> bool {
    let is_float = |&arg: &Id| form.types[usize::from(form.node(arg).ty)].classes == Classes::FLOAT;
    form.nodes.iter().any(|node| {
        node.operator()
            .is_some_and(|op| (node.is_constant || op.predicate().is_some()) && node.args.iter().any(is_float))
    })
}

/// A pattern whose shape and types have matched.
struct Match<'m, 'a> {
    ctx: &'a Context,
    ed: &'m Editor<'a>,
    facts: &'m mut Facts,
    form: &'m Form,
    values: &'m [Value],
    at: Inst,
    types: SmallVec<[Type; 8]>,
    /// How many lanes must be looked at: one unless some constant's lanes differ.
    lanes: usize,
    /// What each word answered in each lane, since a rule that names an answer twice means the same one.
    answers: SmallVec<[(Id, usize, Outcome); 2]>,
}

impl<'m, 'a> Match<'m, 'a> {
    #[inline]
    fn new(ed: &'m Editor<'a>, facts: &'m mut Facts, form: &'m Form, values: &'m [Value], at: Inst) -> Option<Self> {
        let ctx = ed.ctx;
        let mut types: SmallVec<[Type; 8]> = SmallVec::new();
        let mut lanes = 1;
        for (node, &value) in form.nodes.iter().zip(values) {
            let full = ed.ty(value);
            // An overflow intrinsic is typed as its first field.
            let pair = full.is_struct() && matches!(node.kind, Kind::Match { op, .. } if op.gives_pair());
            let ty = ctx.scalar_type(if pair { ctx.member_type(full, 0)? } else { full });
            // Types are numbered in the order of the nodes.
            match types.get(usize::from(node.ty)) {
                Some(&earlier) => require(earlier == ty)?,
                None => types.push(form.types[types.len()].admits(ty).then_some(ty)?),
            }
            if node.is_constant && full.is_vector() {
                lanes = lanes.max(value.as_const().map_or(0, |constant| ctx.const_operands(constant).len()));
            }
        }
        for var in &form.types[types.len()..] {
            types.push(var.fixed?.ty());
        }
        let answers = SmallVec::new();
        form.widths_agree(ctx, &types).then_some(Self { ctx, ed, facts, form, values, at, types, lanes, answers })
    }

    fn value(&self, id: Id) -> Value {
        self.values[usize::from(id)]
    }

    fn lane_type(&self, id: Id) -> Type {
        self.types[usize::from(self.form.node(id).ty)]
    }
}
