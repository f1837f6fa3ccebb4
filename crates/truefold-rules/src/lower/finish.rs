//! The checks and summaries that need a whole form.

use truefold_ir::Opcode;

use super::{Lowering, types};
use crate::error::{Checked, Fault};
use crate::{Classes, Form, Id, Kind, Node, Operator, OperatorKind, TypeVar, Word};

const SELECT: Operator = Operator::of_opcode(Opcode::Select);
const FREEZE: Operator = Operator::of_opcode(Opcode::Freeze);

impl<'a> Lowering<'a> {
    pub(super) fn finish(mut self, conditions: Vec<Id>, result: Id) -> Checked<'a, Form> {
        for (id, node) in self.nodes.iter().enumerate() {
            self.misuse(id, node).map_or(Ok(()), |cause| Err(Fault::new(self.origins[id].0, cause)))?;
        }
        if result == 0 || self.nodes.iter().any(|node| node.is_built() && node.args.contains(&0)) {
            return Err(Fault::new(self.origins[usize::from(result)].0, "a result cannot use what it replaces"));
        }
        let (roots, types) = self.settle_types()?;
        let index = |var| roots.iter().position(|&root| root == self.unifier.root(var)).unwrap_or_default() as u8;
        self.nodes.iter_mut().zip(&self.origins).for_each(|(node, &(_, var))| node.ty = index(var));
        let relations = self.relations.iter().map(|&(a, relation, b)| (index(a), relation, index(b))).collect();
        let mut form = Form { nodes: self.nodes, matched: self.matched, types, relations, conditions, result, cost: 0 };

        let reached = form.reachable(result, Node::is_built);
        let made = || form.nodes.iter().zip(&reached).filter(|&(node, &reached)| reached && node.is_built());
        let may_trap = made().any(|(node, _)| node.operator().is_some_and(Operator::may_trap));
        form.cost = made().count();
        if !may_trap {
            mark_absorbing_constants(&mut form);
        }
        Ok(form)
    }

    fn misuse(&self, id: usize, node: &Node) -> Option<&'static str> {
        let gives_pair = |&arg: &Id| self.node(arg).operator().is_some_and(Operator::gives_pair);
        let takes_pair = matches!(node.operator().map(Operator::kind), Some(OperatorKind::Field(_)));
        let is_literal = |arg: Id| match &self.node(arg).kind {
            Kind::Equal => matches!(self.node(self.node(arg).args[0]).kind, Kind::Literal(_)),
            Kind::Value => self.is_literal_operand(arg),
            kind => matches!(kind, Kind::Literal(_)),
        };
        if let Kind::Word(word) = node.kind {
            let asks_of_type = matches!(word, Word::Width | Word::IsScalar | Word::IsLegal | Word::WorthResizing);
            return (node.args.contains(&0) && !asks_of_type && word != Word::OneUse)
                .then_some("only the type and the uses of the root can be asked about");
        }
        let op = node.operator()?;
        if node.args.iter().any(|arg| gives_pair(arg) != takes_pair) || id == 0 && op.gives_pair() {
            Some("an overflow intrinsic goes in `wrapped(...)` or `overflowed(...)`, which take nothing else")
        } else if node.args.iter().enumerate().any(|(position, &arg)| op.takes_literal(position) && !is_literal(arg)) {
            Some("the last operand must be `true`, `false`, or a name that the pattern binds in such a place")
        } else if op == FREEZE && id > 0 && matches!(node.kind, Kind::Match { once: false, .. }) {
            Some("a matched `freeze` must be `once`, since its other users rely on its choice")
        } else if op.kind() == OperatorKind::Member && id >= self.matched {
            Some("`member` is only for patterns")
        } else if node.is_constant && (op == FREEZE || op.gives_pair()) {
            Some("this operator does not compute with constants")
        } else {
            None
        }
    }

    fn is_literal_operand(&self, id: Id) -> bool {
        let takes = |node: &Node| node.operator().is_some_and(|op| op.takes_literal(1)) && node.args[1] == id;
        self.nodes[..self.matched].iter().any(takes)
    }

    /// The distinct type variables. One that the pattern does not decide, and only constants have, is `i32`.
    fn settle_types(&self) -> Checked<'a, (Vec<usize>, Vec<TypeVar>)> {
        let (mut roots, mut settled) = (Vec::new(), Vec::new());
        let root_of = |id: usize| self.unifier.root(self.origins[id].1);
        for (id, &(at, _)) in self.origins.iter().enumerate() {
            if roots.contains(&root_of(id)) {
                continue;
            }
            let mut var = self.unifier.vars[root_of(id)];
            if id >= self.matched && var.fixed.is_none() {
                let only_constants =
                    (id..self.nodes.len()).all(|n| root_of(n) != root_of(id) || self.nodes[n].is_constant);
                if !only_constants || !var.classes.contains(Classes::INT) {
                    return Err(Fault::new(at, "nothing decides this term's type: add `: type(x)`"));
                }
                var = types::I32;
            }
            roots.push(root_of(id));
            settled.push(var);
        }
        Ok((roots, settled))
    }
}

/// Marks the constants whose poison always reaches the root.
fn mark_absorbing_constants(form: &mut Form) {
    let mut pending = vec![0];
    while let Some(id) = pending.pop() {
        let node = &mut form.nodes[usize::from(id)];
        match &mut node.kind {
            Kind::Constant { absorbs } => *absorbs = true,
            Kind::Match { op: SELECT, .. } => pending.push(node.args[0]),
            Kind::Match { op, .. } if *op != FREEZE => pending.extend(&node.args),
            _ => {}
        }
    }
}
