//! When a formula that ignores `undef` proves a claim that does not.
//!
//! An argument or a load may be `undef`, or be computed from it, so that each use sees another value.
//! A formula gives all uses of an unknown one value. The source may choose so, and facts hold whatever it chooses. So the
//! formula covers all that the target can do if the target uses each such unknown at most once.

use rustc_hash::{FxHashMap, FxHashSet};
use truefold_ir::{AttrKind, ConstKind, Inst, Opcode, Value, require};

use super::Proof;
use super::facts::{Claim, Point};
use super::graph::{Id, Ids, Kind};
use super::slice::Slice;
use super::values::contains;
use crate::machine::{Code, is_library};
use crate::validate::versions::mentions;

/// The arguments and instructions of a function that may be `undef`. As in a run, that comes only from arguments, constants
/// and new objects: the rest of the program makes none of its own.
pub fn undef_values(code @ Code { ctx, body }: Code<'_>, undef_inputs: bool) -> FxHashSet<Value> {
    let is_open = |&(at, _): &(usize, Value)| undef_inputs && !ctx.param_attrs(code.attrs(), at).has(AttrKind::NoUndef);
    let mut found: FxHashSet<_> = body.args().enumerate().filter(is_open).map(|it| it.1).collect();
    let constants: FxHashSet<_> =
        body.all_insts().flat_map(|inst| body.operands(inst)).filter_map(|it| it.as_const()).collect();
    found.extend(
        constants.into_iter().filter(|&it| contains(ctx, it, |kind| matches!(kind, ConstKind::Undef))).map(Value::from),
    );
    let allocates = |inst: Inst| {
        let is_allocator = |callee| {
            let name = String::from_utf8_lossy(ctx.global_name(callee));
            body.op(inst).ty.is_ptr() && is_library(ctx, Some(callee), &name, body.call_attrs(ctx, inst))
        };
        body.opcode(inst) == Opcode::Alloca || body.callee(ctx, inst).is_some_and(is_allocator)
    };
    // A global may start as `undef` too.
    let is_blank = |global| {
        let initializer = ctx.global(global).variable().and_then(|it| it.initializer);
        initializer.is_some_and(|it| contains(ctx, it, |kind| matches!(kind, ConstKind::Undef)))
    };
    let mut is_in_memory = body.all_insts().any(allocates) || mentions(ctx, body).into_iter().any(is_blank);
    loop {
        let known = (found.len(), is_in_memory);
        for inst in body.all_insts() {
            let (opcode, takes_undef) = (body.opcode(inst), body.operands(inst).iter().any(|it| found.contains(it)));
            let is_defined = opcode == Opcode::Freeze || body.result_has(ctx, inst, AttrKind::NoUndef);
            is_in_memory |= takes_undef && body.may_write(ctx, inst);
            let gives_undef = if body.address(inst).is_some() {
                is_in_memory
            } else {
                takes_undef || is_in_memory && body.may_read(ctx, inst)
            };
            found.extend((gives_undef && !is_defined).then_some(Value::from(inst)));
        }
        if known == (found.len(), is_in_memory) {
            return found;
        }
    }
}

impl Proof<'_> {
    /// Whether the goal of a slice holds if its formula does.
    pub(super) fn allows_undef(&self, slice: &Slice, point: Point) -> bool {
        let is_allowed = |defined: &FxHashSet<Id>| {
            let used = self.undefs_used(slice.goal.subject(), slice, defined, &mut FxHashMap::default());
            used.is_some_and(|used| used.is_empty() || !matches!(slice.goal, Claim::Defined(_)))
        };
        is_allowed(&FxHashSet::default()) || is_allowed(&self.defined_at(point))
    }

    /// Nodes that the source shows not to be `undef`.
    fn defined_at(&self, point: Point) -> FxHashSet<Id> {
        let shown = self.facts.at(point).filter(|it| matches!(it, Claim::Defined(_) | Claim::Accessible(..)));
        shown.flat_map(|claim| std::iter::successors(Some(claim.subject()), |&id| self.told_apart(id))).collect()
    }

    /// An operand whose values all give the node other values, or poison.
    fn told_apart(&self, id: Id) -> Option<Id> {
        let node = &self.graph[id];
        let is_one_to_one = match node.kind {
            _ if node.base.is_some() => true,
            Kind::Operation(inst) => match self.codes[node.sort.side].body.opcode(inst) {
                Opcode::ZExt | Opcode::SExt => true,
                Opcode::Add | Opcode::Sub | Opcode::Xor => self.graph[node.operands[1]].support == 0,
                _ => false,
            },
            _ => false,
        };
        is_one_to_one.then(|| node.operands[0])
    }

    /// The unknowns of a slice that a node uses and that may be `undef`, unless it uses one twice.
    fn undefs_used(
        &self,
        id: Id,
        slice: &Slice,
        defined: &FxHashSet<Id>,
        done: &mut FxHashMap<Id, Ids>,
    ) -> Option<Ids> {
        let node = &self.graph[id];
        if !node.may_be_undef || defined.contains(&id) {
            return Some(Ids::new());
        }
        if !slice.open.contains(&id) {
            return Some([id][..].into());
        }
        if let Some(known) = done.get(&id) {
            return Some(known.clone());
        }
        let mut all = Ids::new();
        for &operand in &node.operands {
            for used in self.undefs_used(operand, slice, defined, done)? {
                match all.contains(&used) {
                    // Only one arm counts.
                    true => require(matches!(node.kind, Kind::Phi))?,
                    false => all.push(used),
                }
            }
        }
        done.insert(id, all.clone());
        Some(all)
    }
}
