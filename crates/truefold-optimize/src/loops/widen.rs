//! The part of `indvars` that makes a narrow variable as wide as the addresses that it indexes.
//!
//! ```text
//! %i = phi i32 [ 0, %entry ], [ %next, %loop ]         %i = phi i64 [ 0, %entry ], [ %next, %loop ]
//! %j = add nsw i32 %i, %row                       =>   %k = add nsw i64 %i, %row.wide
//! %k = sext i32 %j to i64
//! ```
//!
//! An extension moves up through each operator that is known not to wrap, until it meets invariants and phis.
//!
//! It widens to 64 bits only, and not on a GPU.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use truefold_analysis::induction::{Induction, View};
use truefold_ir::{Editor, Flags, Inst, Opcode, Position, Type, Value, require};

use super::shared::{LoopView, is_gpu};

const WIDE: Type = Type::I64;
/// How many operators an extension moves through.
const MAX_DEPTH: u32 = 6;

/// How a narrow value is made wide, in the order in which the values depend on each other.
#[derive(Clone, Copy)]
enum Recipe {
    Extend,
    /// A phi, and what each iteration adds: a constant of the wide type, or a narrow invariant.
    Variable(Value),
    /// An operator, with these flags. Without `nuw`, a constant counts as signed.
    Operator(Flags),
}

/// A narrow value, and whether it is extended by its sign.
type Key = (Value, bool);

struct Widener<'w> {
    view: &'w LoopView,
    induction: &'w mut Induction,
    recipes: FxHashMap<Key, Option<Recipe>>,
    wide: FxHashMap<Key, Value>,
    /// Each narrow phi with its wide one.
    variables: SmallVec<[(Inst, Inst); 2]>,
}

pub(super) fn widen(
    editor: &mut Editor<'_>,
    view: &LoopView,
    induction: &mut Induction,
    maybe_dead: &mut Vec<Inst>,
) -> Option<()> {
    let is_narrow = |phi| editor.ty(phi).int_width().is_some_and(|width| width <= 32);
    // A GPU has to add 64 bits in two halves.
    require(editor.ctx.is_legal_int(64) && !is_gpu(editor) && editor.phis(view.header).any(is_narrow))?;
    let (recipes, wide, variables) = Default::default();
    let mut widener = Widener { view, induction, recipes, wide, variables };
    let mut extensions = Vec::new();
    for inst in view.insts(editor).filter(|&inst| editor.ty(inst) == WIDE) {
        let signs: &[bool] = match editor.opcode(inst) {
            Opcode::SExt => &[true],
            Opcode::ZExt if editor.flags(inst).contains(Flags::NNEG) => &[true, false],
            Opcode::ZExt => &[false],
            _ => continue,
        };
        let narrow = Some(editor.operand(inst, 0)).filter(|&it| !view.is_invariant(editor, it));
        let mut keys = signs.iter().filter_map(|&signed| Some((narrow?, signed)));
        extensions.extend(keys.find(|&key| widener.plan(editor, key, MAX_DEPTH).is_some()).map(|key| (inst, key)));
    }
    let entrance = extensions.first().and_then(|_| view.make_entrance(editor))?;
    let compares = widener.plan_compares(editor);
    for (extension, key) in extensions {
        let wide = widener.build(editor, key, entrance);
        editor.replace_uses(extension, wide);
        maybe_dead.push(extension);
    }
    for (compare, signed) in compares {
        // A compare alone is no reason for a wide variable.
        let keys = [0, 1].map(|position| (editor.operand(compare, position), signed));
        if keys.iter().all(|&key| widener.has_variables_for(editor, key)) {
            let operands = keys.map(|key| widener.build(editor, key, entrance));
            editor.set_operands(compare, &operands);
            editor.set_flags(compare, Flags::NONE);
            maybe_dead.extend(keys.iter().filter_map(|key| key.0.as_inst()));
        }
    }
    for (narrow, wide) in std::mem::take(&mut widener.variables) {
        let steps = [narrow, wide].map(|phi| widener.induction.arms(editor, phi).and_then(|arms| arms.1.as_inst()));
        let pairs = [(Some(narrow), Some(wide)), (steps[0], steps[1])];
        for (narrow, wide) in pairs.into_iter().filter_map(|(narrow, wide)| narrow.zip(wide)) {
            let at =
                if editor.opcode(wide) == Opcode::Phi { editor.first_insertion_point(view.header)? } else { narrow };
            let ty = editor.ty(narrow);
            let low = editor.builder(Position::Before(at), None).trunc(wide, ty);
            editor.replace_uses(narrow, low);
            maybe_dead.extend([narrow].into_iter().chain(low.as_inst()));
        }
    }
    Some(())
}

impl Widener<'_> {
    /// One wide phi serves both kinds of extension if the variable is never negative.
    fn canonical(&mut self, editor: &Editor<'_>, (value, signed): Key) -> Key {
        let is_variable = editor.defined_by(value, Opcode::Phi).is_some() && !self.view.is_invariant(editor, value);
        let sum = (!signed && is_variable).then(|| self.induction.sum(editor, value, View::Signed)).flatten();
        (value, signed || sum.is_some_and(|sum| self.induction.is_ordered(&0.into(), &sum)))
    }

    fn plan(&mut self, editor: &Editor<'_>, key: Key, depth: u32) -> Option<Recipe> {
        let key = self.canonical(editor, key);
        if let Some(&known) = self.recipes.get(&key) {
            return known;
        }
        let recipe = self.find_recipe(editor, key, depth);
        self.recipes.insert(key, recipe);
        recipe
    }

    fn find_recipe(&mut self, editor: &Editor<'_>, (value, signed): Key, depth: u32) -> Option<Recipe> {
        let Some(inst) = value.as_inst().filter(|_| !self.view.is_invariant(editor, value)) else {
            return Some(Recipe::Extend);
        };
        let width = editor.ty(value).int_width().filter(|&width| width <= 32 && depth > 0)?;
        let (flag, exact) = (if signed { Flags::NSW } else { Flags::NUW }, View::exact(signed));
        let operands = editor.operands(inst);
        let flags = match editor.opcode(inst) {
            Opcode::Phi if editor.parent(inst) == Some(self.view.header) => {
                editor.first_insertion_point(self.view.header)?;
                self.induction.arms(editor, inst)?.1.as_inst().filter(|&next| editor.opcode(next) != Opcode::Phi)?;
                if let Some(sum) = self.induction.sum(editor, value, exact) {
                    return Some(Recipe::Variable(editor.ctx.small_int(WIDE, sum.step().try_into().ok()?).into()));
                }
                let next = editor.defined_by(self.induction.arms(editor, inst)?.1, Opcode::Add)?;
                let step = editor.operands(next).iter().copied().find(|&it| self.view.is_invariant(editor, it))?;
                let advances = editor.flags(next).contains(flag) && editor.operands(next).contains(&value);
                return advances.then_some(Recipe::Variable(step));
            }
            Opcode::Or if editor.flags(inst).contains(Flags::DISJOINT) => flag,
            Opcode::Shl if !operands[1].is_const() => return None,
            Opcode::Add | Opcode::Sub | Opcode::Mul | Opcode::Shl if editor.flags(inst).contains(flag) => flag,
            Opcode::Add => {
                let amount = editor.ctx.as_int(operands[1])?.to_i128()?;
                let sum = self.induction.sum(editor, operands[0], exact)?.plus(amount)?;
                self.induction.fits(&sum, width, signed).then_some(Flags::NSW)?
            }
            _ => return None,
        };
        operands
            .iter()
            .all(|&it| self.plan(editor, (it, signed), depth - 1).is_some())
            .then_some(Recipe::Operator(flags))
    }

    /// The compares whose operands can both be made wide, each with the kind of extension that keeps its result.
    fn plan_compares(&mut self, editor: &Editor<'_>) -> Vec<(Inst, bool)> {
        let view = self.view;
        let plan = |compare: Inst| {
            let (how, operands) = (editor.op(compare).comparison()?, editor.operands(compare));
            editor.ty(operands[0]).int_width().filter(|_| operands.iter().any(|&it| !view.is_invariant(editor, it)))?;
            // Extending both by their signs keeps every order.
            let mut signs = [true, false].into_iter().filter(|&signed| signed || !how.predicate.is_signed());
            signs
                .find(|&signed| operands.iter().all(|&it| self.plan(editor, (it, signed), 2).is_some()))
                .map(|it| (compare, it))
        };
        view.insts(editor).filter_map(plan).collect()
    }

    /// Whether each phi that a planned value depends on has been made wide.
    fn has_variables_for(&mut self, editor: &Editor<'_>, key: Key) -> bool {
        let key = self.canonical(editor, key);
        match (self.recipes.get(&key).copied().flatten(), key.0.as_inst()) {
            _ if self.wide.contains_key(&key) => true,
            (Some(Recipe::Extend), _) => true,
            (Some(Recipe::Operator(_)), Some(inst)) => {
                editor.operands(inst).iter().all(|&operand| self.has_variables_for(editor, (operand, key.1)))
            }
            _ => false,
        }
    }

    fn build(&mut self, editor: &mut Editor<'_>, key: Key, entrance: Inst) -> Value {
        let key @ (value, signed) = self.canonical(editor, key);
        if let Some(&wide) = self.wide.get(&key) {
            return wide;
        }
        let extend = |editor: &mut Editor<'_>, value: Value, signed| {
            editor.builder(Position::Before(entrance), None).resize(value, WIDE, signed)
        };
        let wide = match (self.recipes[&key], value.as_inst()) {
            (Some(Recipe::Variable(step)), Some(phi)) => {
                let (start, next) = self.induction.arms(editor, phi).expect("a phi of the header");
                let (start, step) = (extend(editor, start, signed), extend(editor, step, signed));
                let next = next.as_inst().expect("a variable advances");
                let (preheader, latch) = (editor.block_of(entrance), self.view.latch(editor).expect("one latch"));
                let wide = editor.before(phi).phi(WIDE, &[(start, preheader)]);
                editor.derive_name(wide, phi, ".wide");
                let is_unsigned = |value: Value| editor.ctx.as_int(value).is_some_and(|int| !int.is_negative());
                let flags = Flags::NSW | Flags::NUW.when(is_unsigned(step) && (!signed || is_unsigned(start)));
                let advanced = editor.before(next).binary(Opcode::Add, flags, wide, step);
                editor.add_incoming(wide, advanced, latch);
                if !self.wide.contains_key(&(value, !signed)) {
                    self.variables.push((phi, wide));
                }
                wide.into()
            }
            (Some(Recipe::Operator(flags)), Some(inst)) => {
                let (left, right) = (editor.operand(inst, 0), editor.operand(inst, 1));
                let left = self.build(editor, (left, signed), entrance);
                let right = match right.is_const() {
                    true => extend(editor, right, flags == Flags::NSW),
                    false => self.build(editor, (right, signed), entrance),
                };
                let opcode = if editor.opcode(inst) == Opcode::Or { Opcode::Add } else { editor.opcode(inst) };
                self.step_of(editor, inst, opcode, left, right)
                    .unwrap_or_else(|| editor.before(inst).binary(opcode, flags, left, right))
            }
            _ => extend(editor, value, signed),
        };
        self.wide.insert(key, wide);
        wide
    }

    /// The step of a wide variable, if that is what the wide form of `narrow` would compute.
    fn step_of(&self, editor: &Editor<'_>, narrow: Inst, opcode: Opcode, left: Value, right: Value) -> Option<Value> {
        let before = editor.insts_before(narrow).next()?;
        (editor.opcode(before) == opcode && editor.operands(before) == [left, right]).then_some(before.into())
    }
}
