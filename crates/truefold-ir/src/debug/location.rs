//! Debug locations for instructions that stand for several, or for none.

use std::iter::successors;

use smallvec::SmallVec;

use super::MAX_CHAIN;
use crate::metadata::{Field, Node, NodeKind, PlainLocation};
use crate::{Context, Md};

impl Context {
    /// A location in the same scope that claims no line.
    pub fn without_line(&self, location: Option<Md>) -> Option<Md> {
        let node = self.node(location?)?;
        Some(self.md_location(PlainLocation::new(0, 0, node.get(Field::Scope)?, node.get(Field::InlinedAt))))
    }

    /// The location of one instruction that does the work of two: all that theirs agree on.
    pub fn merge_locations(&self, first: Option<Md>, second: Option<Md>) -> Option<Md> {
        if first == second {
            return first;
        }
        let (first_frames, second_frames) = (self.frames(first?), self.frames(second?));
        let mut merged = None;
        for (&a, &b) in first_frames.iter().rev().zip(second_frames.iter().rev()) {
            let Some(scope) = self.common_scope(a, b) else { break };
            let shared = |field| if a.number(field) == b.number(field) { a.number(field) } else { 0 };
            let line = shared(Field::Line) as u32;
            let column = if line == 0 { 0 } else { shared(Field::Column) as u16 };
            merged = Some(self.md_location(PlainLocation::new(line, column, scope, merged)));
        }
        merged.or_else(|| self.without_line(first))
    }

    /// A location, then each call that it was inlined at.
    fn frames(&self, location: Md) -> SmallVec<[Node<'_>; 8]> {
        successors(self.node(location), |node| self.node(node.get(Field::InlinedAt)?)).take(MAX_CHAIN).collect()
    }

    /// The innermost scope that holds two locations, if they are in one subprogram.
    fn common_scope(&self, first: Node<'_>, second: Node<'_>) -> Option<Md> {
        let outer = |&scope: &Md| self.node(scope).filter(|n| n.kind() != NodeKind::Subprogram)?.get(Field::Scope);
        let scopes = |location: Node<'_>| -> SmallVec<[Md; 16]> {
            successors(location.get(Field::Scope), outer).take(MAX_CHAIN).collect()
        };
        let (first, second) = (scopes(first), scopes(second));
        first.iter().rev().zip(second.iter().rev()).take_while(|(a, b)| a == b).last().map(|(&scope, _)| scope)
    }
}
