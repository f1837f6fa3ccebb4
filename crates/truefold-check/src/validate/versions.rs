//! A module before and after a change.

use rustc_hash::{FxHashMap, FxHashSet};
use truefold_ir::{Body, Context, Global, Linkage, Module, Opcode, Value};

use super::induction::Answers;
use super::{Digest, Verdict, interface};
use crate::machine::{Code, Unit, globals_in};
use crate::term::Key;

/// Two versions of a module, whose functions are compared with the bodies of their callees at hand.
pub struct Versions<'m> {
    pub(super) units: [Unit<'m>; 2],
    bodies: [&'m [Body]; 2],
    /// Given if more than bodies may differ.
    modules: Option<[&'m Module; 2]>,
    /// What the proofs by induction have found out so far.
    pub(super) answers: Answers,
}

/// A function of the first version, and what stands for it in the second.
#[derive(Clone)]
pub struct Pair<'m> {
    /// Its name, or else its number.
    pub name: String,
    /// What it was.
    pub before: &'m Body,
    /// What it is, unless it is gone.
    pub after: Option<&'m Body>,
}

/// The globals that a function names.
pub(super) fn mentions(ctx: &Context, body: &Body) -> Vec<Global> {
    globals_in(ctx, body.all_insts().flat_map(|inst| body.operands(inst)).filter_map(|operand| operand.as_const()))
}

impl<'m> Versions<'m> {
    /// Two modules, which need not share a context.
    pub fn new(before: &'m Module, after: &'m Module) -> Self {
        if std::ptr::eq(before, after) {
            return Self::of_bodies(&before.bodies, after);
        }
        let modules = [before, after];
        let mut units = modules.map(|module| Unit::new(&module.ctx, &module.globals, &module.bodies));
        Unit::link(&mut units, modules.map(|module| &module.globals[..]));
        Self {
            units,
            bodies: modules.map(|module| &module.bodies[..]),
            modules: Some(modules),
            answers: Answers::default(),
        }
    }

    /// A module of which only the bodies have changed, from `originals`.
    pub fn of_bodies(originals: &'m [Body], module: &'m Module) -> Self {
        let bodies = [originals, &module.bodies];
        let units = bodies.map(|bodies| Unit::new(&module.ctx, &module.globals, bodies));
        Self { units, bodies, modules: None, answers: Answers::default() }
    }

    /// Two contexts, of whose modules nothing else is known.
    pub(super) fn bare(contexts: [&'m Context; 2]) -> Self {
        Self { units: contexts.map(Unit::bare), bodies: [&[], &[]], modules: None, answers: Answers::default() }
    }

    /// Each function that the first version defines, with its namesake.
    pub fn pairs(&self) -> Vec<Pair<'m>> {
        let [before, after] = [0, 1].map(|side| {
            let (ctx, mut numbers) = (self.units[side].ctx, 0..);
            let mut name = move |function: Global| match ctx.global_name(function) {
                [] => numbers.next().unwrap_or(0).to_string(),
                name => String::from_utf8_lossy(name).into_owned(),
            };
            self.bodies[side].iter().map(move |body| (name(body.function()), body))
        });
        let after: FxHashMap<_, _> = after.collect();
        before.map(|(name, before)| Pair { after: after.get(&name).copied(), name, before }).collect()
    }

    /// Whether two functions are the same but for names, hints and debug information.
    pub fn are_identical(&self, before: &Body, after: &Body) -> bool {
        Digest::of_function(&self.units[0], before) == Digest::of_function(&self.units[1], after)
    }

    /// The verdict on a function that the second version does not define.
    pub fn verdict_on_removed(&self, before: &Body) -> Verdict {
        let ([source, target], function) = (&self.units, before.function());
        let is_needed = source.counterpart(function, target).is_some_and(|it| target.usage(it).is_mentioned);
        match source.ctx.global(function).linkage {
            Linkage::AvailableExternally if self.modules.is_some() => Verdict::Proved,
            linkage if interface::may_go(linkage) && !is_needed && self.modules.is_some() => Verdict::Proved,
            _ => Verdict::Unknown("it has no counterpart".into()),
        }
    }

    /// The verdicts on some pairs in the light of each other and of the globals, followed by one for each other global
    /// that has changed in a way that is not known to be right.
    pub fn findings(&self, pairs: &[Pair<'m>], mut verdicts: Vec<Verdict>) -> Vec<(String, Verdict)> {
        let ctx = self.units[0].ctx;
        let name = |global| ctx.global_name(global).escape_ascii().to_string();
        let changes = self.modules.map_or(Vec::new(), |modules| interface::compare(&self.units, modules));
        let places: FxHashMap<_, _> = pairs.iter().enumerate().map(|(at, pair)| (pair.before.function(), at)).collect();
        let changed: FxHashMap<_, _> = changes.iter().filter_map(|it| Some((it.global?, &it.verdict))).collect();
        for (pair, verdict) in pairs.iter().zip(&mut verdicts).filter(|_| !changed.is_empty()) {
            let is_data = |global: &Global| changed.contains_key(global) && !places.contains_key(global);
            match (changed.get(&pair.before.function()), &*verdict) {
                (Some(&change), Verdict::Proved | Verdict::Vacuous | Verdict::Tested(_)) if pair.after.is_some() => {
                    *verdict = change.clone();
                }
                (_, Verdict::Proved) if let Some(global) = mentions(ctx, pair.before).into_iter().find(is_data) => {
                    *verdict = Verdict::Unknown(format!("it uses @{}, which has changed", name(global)));
                }
                _ => {}
            }
        }
        self.settle_reliance(pairs, &places, &mut verdicts);
        let others = changes.into_iter().filter(|it| it.global.is_none_or(|global| !places.contains_key(&global)));
        pairs.iter().map(|pair| pair.name.clone()).zip(verdicts).chain(others.map(|it| (it.name, it.verdict))).collect()
    }

    /// A proof trusts the new attributes of the functions that are called, so it stands only once theirs do.
    fn settle_reliance(&self, pairs: &[Pair<'m>], places: &FxHashMap<Global, usize>, verdicts: &mut [Verdict]) {
        let [source, target] = &self.units;
        let header = |unit: &Unit<'_>, body: &Body| Digest::of_header(unit, body.function());
        let is_renewed: Vec<_> = pairs
            .iter()
            .map(|it| it.after.is_some_and(|after| header(source, it.before) != header(target, after)))
            .collect();
        if self.modules.is_none() || !is_renewed.contains(&true) {
            return;
        }
        let (mut waiting, mut dependents) = (vec![Vec::new(); pairs.len()], vec![Vec::new(); pairs.len()]);
        for (at, pair) in pairs.iter().enumerate().filter(|it| verdicts[it.0].is_proved()) {
            let Some(after) = pair.after.filter(|after| !self.are_identical(pair.before, after)) else { continue };
            let named = mentions(target.ctx, after).into_iter().filter_map(|it| target.counterpart(it, source));
            for callee in named.chain(mentions(source.ctx, pair.before)).filter_map(|it| places.get(&it).copied()) {
                if callee != at && is_renewed[callee] && !waiting[at].contains(&callee) {
                    waiting[at].push(callee);
                    dependents[callee].push(at);
                }
            }
        }
        let mut ready: Vec<_> =
            (0..pairs.len()).filter(|&at| verdicts[at].is_proved() && waiting[at].is_empty()).collect();
        while let Some(callee) = ready.pop() {
            for &at in &dependents[callee] {
                waiting[at].retain(|&it| it != callee);
                ready.extend(waiting[at].is_empty().then_some(at));
            }
        }
        for (verdict, waiting) in verdicts.iter_mut().zip(waiting) {
            if let Some(&callee) = waiting.first() {
                *verdict = Verdict::Tested(format!("it is right if the new attributes of @{} are", pairs[callee].name));
            }
        }
    }

    /// Whether a function may have been fitted to its callers, which are all known, so that it need not be right for
    /// other arguments or for a caller that looks at all that it does.
    pub(super) fn may_be_specialized(&self, [before, after]: [Code<'m>; 2]) -> bool {
        let ([source, target], function) = (&self.units, before.body.function());
        let usage = source.usage(function);
        if self.modules.is_none() || !source.ctx.global(function).linkage.is_local() || usage.is_taken {
            return false;
        }
        let Code { ctx, body } = after;
        let is_emptied = body.all_insts().all(|inst| body.opcode(inst) == Opcode::Unreachable);
        let is_zapped =
            |inst| body.opcode(inst) == Opcode::Ret && body.operands(inst).iter().any(|&it| ctx.is_undef_or_poison(it));
        let uses = |body: &Body, arg| body.all_insts().any(|inst| body.operands(inst).contains(&arg));
        let calls = self.bodies[0].iter().flat_map(|caller| {
            let calls = caller.all_insts().filter(move |&inst| caller.callee(source.ctx, inst) == Some(function));
            calls.map(move |inst| caller.arguments(inst))
        });
        let calls: Vec<_> = calls.collect();
        let is_fitted = |(at, arg): (usize, Value)| {
            uses(before.body, arg) && (!uses(body, arg) || calls.iter().all(|args| args[at].is_const()))
        };
        is_emptied
            || !calls.is_empty()
                && (Digest::of_header(source, function) != Digest::of_header(target, body.function())
                    || body.all_insts().any(is_zapped)
                    || before.body.args().enumerate().any(is_fitted))
    }

    /// Whether two functions call the same ones, but for those that write nothing.
    pub(super) fn call_the_same_writers(&self, bodies: [&'m Body; 2]) -> bool {
        let [before, after] = [0, 1].map(|side| {
            let (unit, body) = (&self.units[side], bodies[side]);
            let writers = body.all_insts().filter(|&inst| body.may_write(unit.ctx, inst));
            writers
                .filter_map(|inst| body.callee(unit.ctx, inst))
                .filter(|&it| unit.defines(it))
                .map(|it| unit.key(it))
                .collect::<FxHashSet<_>>()
        });
        before == after
    }

    /// The defined functions that one side calls more often than the other, as it does those that were inlined.
    pub(super) fn uneven_callees(&self, bodies: [&'m Body; 2]) -> FxHashSet<Key> {
        /// The most instructions that are looked at on one side.
        const BUDGET: usize = 4000;
        let mut uneven = FxHashSet::default();
        loop {
            let mut balance = FxHashMap::<Key, i64>::default();
            for ((unit, body), step) in self.units.iter().zip(bodies).zip([1, -1]) {
                let (mut pending, mut spent) = (vec![body], 0);
                while let Some(body) = pending.pop().filter(|_| spent < BUDGET) {
                    spent += body.slot_count();
                    for callee in
                        body.all_insts().filter_map(|inst| body.callee(unit.ctx, inst)).filter(|&it| unit.defines(it))
                    {
                        match uneven.contains(&unit.key(callee)) {
                            true => pending.extend(unit.body(callee).filter(|_| callee != body.function())),
                            false => *balance.entry(unit.key(callee)).or_default() += step,
                        }
                    }
                }
            }
            balance.retain(|_, count| *count != 0);
            if balance.is_empty() || uneven.len() > BUDGET / 16 {
                return uneven;
            }
            uneven.extend(balance.into_keys());
        }
    }
}
