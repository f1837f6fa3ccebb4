//! Branches that can only go one way.

use truefold_analysis::{Range, Relation};
use truefold_ir::{Block, ConstKind, Editor, Flags, Opcode, Predicate, Value, pattern};

use super::edges::distinct;
use super::{Cfg, require};

/// How deep conditions are taken apart.
const MAX_DEPTH: u32 = 4;

impl Cfg<'_, '_> {
    /// ```text
    /// br i1 true, label %a, label %b   =>   br label %a
    /// ```
    pub(super) fn fold_certain_branch(&mut self, block: Block) -> Option<()> {
        match self.ed.opcode(self.end(block)) {
            Opcode::Br => require(self.ed.fold_terminator(block)),
            Opcode::Switch => require(self.ed.fold_terminator(block)).or_else(|| self.trim_switch(block)),
            Opcode::IndirectBr => {
                let target = self.addressed_block(self.ed.operand(self.end(block), 0))?;
                if self.goes_to(block, target) {
                    self.ed.jump_instead(block, target);
                } else {
                    self.ed.narrow_terminator(block, Opcode::Unreachable, &[]);
                }
                Some(())
            }
            _ => None,
        }
    }

    /// The block of this function that a `blockaddress` names.
    pub(super) fn addressed_block(&self, address: Value) -> Option<Block> {
        match *self.ctx.as_const(address)? {
            ConstKind::BlockAddress(function, label) if function == self.ed.function() => self.ed.labelled_block(label),
            _ => None,
        }
    }

    /// An `indirectbr` needs each target once, and none whose address nobody has.
    pub(super) fn trim_indirect_branch(&mut self, block: Block) -> Option<()> {
        let targets = distinct(self.ed.successors(block).filter(|&target| self.ed.is_address_taken(target)));
        let address = self.ed.operand(self.end(block), 0);
        match targets[..] {
            [] => self.ed.narrow_terminator(block, Opcode::Unreachable, &[]),
            [only] => self.ed.jump_instead(block, only),
            _ => {
                require(targets.len() < self.ed.successors(block).count())?;
                let operands: Vec<Value> = [address].into_iter().chain(targets.into_iter().map(Value::from)).collect();
                self.ed.narrow_terminator(block, Opcode::IndirectBr, &operands)
            }
        };
        Some(())
    }

    /// A jump to a block that an `indirectbr` does not list is undefined.
    ///
    /// ```text
    /// indirectbr ptr (select %c, blockaddress(%a), blockaddress(%b)), [%a, %b]   =>   br i1 %c, label %a, label %b
    /// ```
    pub(super) fn branch_for_selected_address(&mut self, block: Block) -> Option<()> {
        let select = self.ed.defined_by(self.ed.operand(self.end(block), 0), Opcode::Select)?;
        let &[condition, yes, no] = self.ed.operands(select) else { return None };
        let targets = [self.addressed_block(yes)?, self.addressed_block(no)?];
        match targets.map(|target| self.goes_to(block, target).then_some(target)) {
            [Some(yes), Some(no)] if yes != no => {
                self.ed.narrow_terminator(block, Opcode::Br, &[condition, yes.into(), no.into()])
            }
            [Some(only), _] | [_, Some(only)] => self.ed.jump_instead(block, only),
            [None, None] => self.ed.narrow_terminator(block, Opcode::Unreachable, &[]),
        };
        Some(())
    }

    /// Folds a branch that the branch just before it decides.
    ///
    /// ```text
    ///    br i1 (%x < 4), label %b, label %out    =>      br i1 (%x < 4), label %b, label %out
    /// b: br i1 (%x < 9), label %yes, label %no        b: br label %yes
    /// ```
    pub(super) fn fold_implied_branch(&mut self, block: Block) -> Option<()> {
        let (condition, yes, no) = self.branch(block)?;
        let (known, taken, _) = self.branch(self.ed.single_predecessor(block).filter(|&from| from != block)?)?;
        let truth = implies(self.ed, known, taken == block, condition, MAX_DEPTH)?;
        self.ed.jump_instead(block, if truth { yes } else { no });
        Some(())
    }
}

/// The value of `other` where `known` is `truth`, from their shapes alone: cached facts do not survive new edges.
fn implies(editor: &Editor<'_>, known: Value, truth: bool, other: Value, depth: u32) -> Option<bool> {
    if known == other {
        return Some(truth);
    }
    if let Some(decided) = compare_implies(editor, known, truth, other) {
        return Some(decided);
    }
    let depth = depth.checked_sub(1)?;
    let negated = |value| editor.matches(value, pattern::not(pattern::any));
    if let Some(inner) = negated(known) {
        return implies(editor, inner, !truth, other, depth);
    }
    if let Some(inner) = negated(other) {
        return implies(editor, known, truth, inner, depth).map(|decided| !decided);
    }
    let parts = |value, is_and| editor.matches(value, pattern::logical(if is_and { Opcode::And } else { Opcode::Or }));
    let by_known = parts(known, truth)
        .and_then(|(a, b)| [a, b].into_iter().find_map(|part| implies(editor, part, truth, other, depth)));
    by_known.or_else(|| {
        [true, false].into_iter().find_map(|is_and| {
            let decided =
                <[Value; 2]>::from(parts(other, is_and)?).map(|part| implies(editor, known, truth, part, depth));
            decided.contains(&Some(!is_and)).then_some(!is_and).or((decided == [Some(is_and); 2]).then_some(is_and))
        })
    })
}

/// Whether an upper bound on `sum` is one on `value` too: `%x + 1 < %n` gives `%x < %n` if the sum does not wrap.
fn is_bounded_by_sum(editor: &Editor<'_>, value: Value, sum: Value, bound: Predicate) -> bool {
    editor.defined_by(sum, Opcode::Add).filter(|&add| editor.operand(add, 0) == value).is_some_and(|add| match bound {
        Predicate::Ult | Predicate::Ule => editor.flags(add).contains(Flags::NUW),
        Predicate::Slt | Predicate::Sle => {
            editor.flags(add).contains(Flags::NSW)
                && editor.ctx.as_int(editor.operand(add, 1)).is_some_and(|step| !step.is_negative())
        }
        _ => false,
    })
}

fn compare_implies(editor: &Editor<'_>, known: Value, truth: bool, other: Value) -> Option<bool> {
    let (known, other) = (known.as_inst()?, other.as_inst()?);
    let (first, mut second) = (editor.op(known).comparison()?, editor.op(other).comparison()?);
    let (&[a, b], &[mut c, mut d]) = (editor.operands(known), editor.operands(other)) else { return None };
    let predicate = if truth { first.predicate } else { first.predicate.inverse() };
    if b == d && is_bounded_by_sum(editor, c, a, predicate) {
        return Relation::when(predicate.into(), true).decides(second.predicate.into());
    }
    if a != c {
        (c, d, second) = (d, c, second.swapped());
    }
    require(a == c)?;
    if !first.predicate.is_int() {
        let held = predicate.outcomes();
        let within = |predicate: Predicate| b == d && held & !predicate.outcomes() == 0;
        return within(second.predicate).then_some(true).or(within(second.predicate.inverse()).then_some(false));
    }
    let held = Relation::when(first, truth);
    if b == d {
        return held.decides(second.predicate.into());
    }
    let possible = Range::satisfying(predicate.into(), editor.ctx.as_int(b)?);
    let wanted = Range::satisfying(second.predicate.into(), editor.ctx.as_int(d)?);
    wanted.includes(&possible).then_some(true).or((!wanted.intersects(&possible)).then_some(false))
}
