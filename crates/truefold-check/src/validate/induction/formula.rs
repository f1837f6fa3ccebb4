//! The formula of a slice, and its shape: slices of one shape have one answer.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::rc::Rc;

use rustc_hash::FxHashMap;
use truefold_ir::{AttrKind, Int, require};

use super::facts::Claim;
use super::graph::{Constraint, Graph, Id, Kind, Node};
use super::slice::{Premise, Slice};
use super::{Proof, SOURCE, TARGET};
use crate::decide::tighten;
use crate::machine::{Following, Lanes, Machine, NO_OBJECT, Setup, Span};
use crate::meaning::{self, Lane, is_in};
use crate::sat::{Validity, validity};
use crate::solver::Answer;
use crate::term::{Key, Op, Rewriter, Side, Term, Terms};

/// The steps that the built-in solver may take for one question.
const BUDGET: u64 = 6_000_000;
/// Those for one with a wide product or quotient, which it answers soon or never.
const ARITHMETIC_BUDGET: u64 = 150_000;
/// The share of its time for a function that another solver gets, for a question that is too hard for that one.
const SOLVER_SHARE: u32 = 2;

/// The nodes of a slice, each after its operands, and its shape.
pub struct Question {
    nodes: Vec<Id>,
    pub key: Key,
}

struct Numbering<'s> {
    graph: &'s Graph,
    slice: &'s Slice,
    nodes: Vec<Id>,
    numbers: FxHashMap<Id, usize>,
    hasher: DefaultHasher,
}

/// Whether a slice says what a node computes.
fn is_computed(slice: &Slice, id: Id, node: &Node) -> bool {
    node.operands.is_empty() || slice.open.contains(&id)
}

impl Numbering<'_> {
    fn number(&mut self, id: Id) -> usize {
        if let Some(&number) = self.numbers.get(&id) {
            return number;
        }
        let node = &self.graph[id];
        let computed = is_computed(self.slice, id, node).then(|| {
            (node.shape, node.flags, node.operands.iter().map(|&operand| self.number(operand)).collect::<Vec<_>>())
        });
        (0u8, node.sort.key, computed.filter(|_| !matches!(node.kind, Kind::Unknown))).hash(&mut self.hasher);
        self.numbers.insert(id, self.nodes.len());
        self.nodes.push(id);
        self.nodes.len() - 1
    }

    fn add_claim(&mut self, claim: Claim) {
        let numbers: Vec<_> = claim.nodes().into_iter().map(|id| self.number(id)).collect();
        (1u8, claim.map(|_| Id::default()), numbers).hash(&mut self.hasher);
    }

    fn add_premises(&mut self, premises: &[Premise]) {
        (2u8, premises.len()).hash(&mut self.hasher);
        for premise in premises {
            match premise {
                Premise::Holds(claim) => self.add_claim(*claim),
                Premise::Cases(selector, cases) => {
                    (3u8, self.number(*selector), cases.len()).hash(&mut self.hasher);
                    for (number, case) in cases {
                        number.hash(&mut self.hasher);
                        self.add_premises(case);
                    }
                }
            }
        }
    }
}

impl Proof<'_> {
    pub(super) fn question(&self, slice: &Slice) -> Question {
        let (nodes, numbers, hasher) = Default::default();
        let (mut numbering, code) =
            (Numbering { graph: &self.graph, slice, nodes, numbers, hasher }, self.codes[SOURCE]);
        numbering.add_claim(slice.goal);
        numbering.add_premises(&slice.premises);
        let null_is_valid = code.ctx.fn_attrs(code.attrs()).has(AttrKind::NullPointerIsValid);
        Question { nodes: numbering.nodes, key: Key::new((numbering.hasher.finish(), null_is_valid)) }
    }

    /// Whether the premises of a slice imply its goal. `None` if it has no formula.
    pub(super) fn decide(&mut self, slice: &Slice, question: &Question) -> Option<Validity> {
        let (terms, units) = (Terms::default(), &self.versions.units);
        let machines = [(SOURCE, Side::Source), (TARGET, Side::Target)].map(|(at, side)| {
            let setup = Setup {
                side,
                unit: &units[at],
                other: &units[1 - at],
                is_program: false,
                following: Following::All,
                single_thread: false,
                certainties: Default::default(),
                traces: false,
                unroll: 0,
                max_steps: 0,
                max_terms: usize::MAX,
                max_work: usize::MAX,
            };
            Machine::new(&terms, self.codes[at], setup, Rc::default())
        });
        let (values, faults) = Default::default();
        let mut formula = Formula { graph: &self.graph, terms: &terms, machines, values, faults };
        for (number, &id) in question.nodes.iter().enumerate() {
            formula.add(number, id, is_computed(slice, id, &self.graph[id]))?;
        }
        let given =
            formula.premises(&slice.premises)? & terms.all(formula.machines.iter().map(Machine::objects_are_placed));
        let claim = tighten(&mut Rewriter::default(), !given | formula.claim(slice.goal)?);
        require(formula.machines.iter().all(|machine| machine.limit.is_none()))?;
        let is_hard = Term::parts(&[claim], |_| true).into_iter().any(is_wide_arithmetic);
        Some(match (validity(claim, if is_hard { ARITHMETIC_BUDGET } else { BUDGET }), &mut self.solver) {
            (Validity::Undecided, Some(solver)) => match solver.solve(!claim, self.options.timeout / SOLVER_SHARE) {
                Answer::Unsat => Validity::Valid,
                Answer::Sat(_) => Validity::Refutable,
                Answer::Unknown(_) => Validity::Undecided,
            },
            (answer, _) => answer,
        })
    }
}

/// Whether a term is a product or a quotient whose circuit is more than a few adders.
fn is_wide_arithmetic(term: Term<'_>) -> bool {
    let is_sparse = |factor: Int| factor.count_ones() <= 3;
    matches!(term.op(), Op::Mul | Op::UDiv | Op::URem | Op::SDiv | Op::SRem)
        && term.width() > 16
        && !term
            .arg(1)
            .value()
            .is_some_and(|it| if term.op() == Op::Mul { is_sparse(it) } else { it.is_power_of_two() })
}

struct Formula<'t, 'm> {
    graph: &'m Graph,
    terms: &'t Terms,
    machines: [Machine<'t, 'm>; 2],
    values: FxHashMap<Id, Lanes<'t>>,
    /// For each operation, whether it is undefined.
    faults: FxHashMap<Id, Term<'t>>,
}

/// Whether the second scalar may stand for the first in every use. A pointer must keep its object.
fn refines<'t>(old: Lane<'t>, new: Lane<'t>) -> Term<'t> {
    match (old.kind, new.kind) {
        (meaning::Kind::Pointer(first), meaning::Kind::Pointer(second)) => {
            let has_none = first.eq(first.terms().int(64, NO_OBJECT)) | old.bits.is_zero();
            old.is_refined_by(new.poisoned_if(first.ne(second) & !has_none))
        }
        _ => old.is_refined_by(new),
    }
}

impl<'t> Formula<'t, '_> {
    fn add(&mut self, number: usize, id: Id, is_computed: bool) -> Option<()> {
        let (node, terms) = (&self.graph[id], self.terms);
        let operands: Vec<_> = node.operands.iter().filter(|_| is_computed).map(|it| self.values[it].clone()).collect();
        let machine = &mut self.machines[node.sort.side];
        let lanes = match if is_computed { &node.kind } else { &Kind::Unknown } {
            Kind::Unknown => machine.outside_value(("node", number), node.sort.ty, &[]).ok()?,
            Kind::Constant(constant) => machine.constant(*constant).ok()?,
            Kind::Local(size, align) => vec![machine.local(number, node.sort.ty, *size, *align)],
            Kind::Operation(inst) => {
                let (lanes, fault) = machine.evaluate(*inst, &operands).ok()?;
                self.faults.insert(id, fault);
                lanes
            }
            Kind::Constrained(constraint) => {
                let constrain = |&lane: &Lane<'t>| {
                    Some(lane.poisoned_if(match constraint {
                        Constraint::NonZero => lane.bits.is_zero(),
                        Constraint::Aligned(align) => !machine.is_aligned(lane, *align),
                        Constraint::Within(ranges) => {
                            !terms.any(ranges.iter().map(|it| lane.bits.in_range(&it.0, &it.1)))
                        }
                        Constraint::NotOfClass(classes) => is_in(lane, *classes)?,
                    }))
                };
                operands[0].iter().map(constrain).collect::<Option<_>>()?
            }
            Kind::Phi => {
                let (selector, (last, arms)) = (operands[0][0].bits, operands[1..].split_last()?);
                arms.iter().enumerate().rfold(last.clone(), |rest, (at, arm)| {
                    let is_taken = selector.eq(selector.like(at as i64));
                    arm.iter().zip(rest).map(|(&lane, other)| Lane::select(is_taken, lane, other)).collect()
                })
            }
            Kind::Route(numbers) => {
                let number = |at: usize| terms.int(32, numbers[at] as u64);
                let Some((value, cases)) = operands.split_first().map(|it| (it.0[0], it.1)) else {
                    self.values.insert(id, vec![Lane::int(number(0))]);
                    return Some(());
                };
                let choose =
                    |rest, (at, case): (usize, &Lanes<'t>)| value.bits.eq(case[0].bits).ite(number(at + 1), rest);
                let route = match cases.len() + 1 == numbers.len() {
                    true => cases.iter().enumerate().fold(number(0), choose),
                    false => value.bits.ite(number(0), number(1)),
                };
                vec![Lane::int(route).poisoned_if(value.poison)]
            }
        };
        // A token has no scalars, and yet two differ.
        require(!lanes.is_empty())?;
        if operands.is_empty() {
            let [source, target] = &mut self.machines;
            source.objects.adopt(&target.objects);
            target.objects.adopt(&source.objects);
        }
        self.values.insert(id, lanes);
        Some(())
    }

    fn claim(&mut self, claim: Claim) -> Option<Term<'t>> {
        let (terms, lanes) = (self.terms, &self.values[&claim.subject()]);
        Some(match claim {
            Claim::Defined(_) => !terms.any(lanes.iter().map(|lane| lane.poison)),
            Claim::Is(_, number) => !lanes[0].poison & lanes[0].bits.eq(lanes[0].bits.like(number as i64)),
            Claim::Safe(id) => !*self.faults.get(&id)?,
            Claim::Accessible(id, size, align) => {
                let span = Span { pointer: lanes[0], size: terms.int(64, size), align };
                self.machines[SOURCE].is_accessible(self.graph[id].sort.ty, span)
            }
            Claim::Refines(old, _) => {
                terms.all(self.values[&old].iter().zip(lanes).map(|(&old, &new)| refines(old, new)))
            }
            Claim::Narrows(old, _) => {
                let old = self.values[&old][0];
                old.with_bits(old.bits.resize(lanes[0].bits.width(), false)).is_refined_by(lanes[0])
            }
        })
    }

    fn premises(&mut self, premises: &[Premise]) -> Option<Term<'t>> {
        premises.iter().try_fold(self.terms.bool(true), |all, premise| match premise {
            Premise::Holds(claim) => Some(all & self.claim(*claim)?),
            Premise::Cases(selector, cases) => {
                let selector = self.values[selector][0].bits;
                let any = cases.iter().try_fold(self.terms.bool(false), |any, (at, case)| {
                    Some(any | (selector.eq(selector.like(*at as i64)) & self.premises(case)?))
                });
                Some(all & any?)
            }
        })
    }
}
