//! Finds the places of faults that show only after their text has been read, by reading it again.

use std::iter::from_fn;

use rustc_hash::FxHashSet;
use truefold_ir::{Global, Inst, Md, VerifyError};

use super::body::BodyParser;
use super::module::Reader;
use super::outline::EntityKind;
use super::parser::{Fault, fault};
use super::token::{Kind, Token};

impl Reader<'_> {
    /// Each `!N` among the numbered nodes: its token, its slot, and whether it is being defined.
    fn node_numbers(&self) -> impl Iterator<Item = (Token, usize, bool)> {
        let numbers = self.of_kind(EntityKind::Nodes).into_iter().flat_map(|run| {
            let mut p = self.parser(run.start);
            from_fn(move || {
                let token = (p.here() < run.end).then(|| p.next())?;
                Some((token.kind == Kind::MdNumber).then(|| (token, p.slot(token.number), p.at(b'='))))
            })
        });
        numbers.flatten()
    }

    pub fn undefined_node(&self, undefined: usize) -> Box<Fault> {
        let (token, ..) = self.node_numbers().find(|&(_, slot, _)| slot == undefined).expect("a node uses the slot");
        fault(token.start, format_args!("use of undefined metadata '!{}'", token.number))
    }

    pub fn repeated_node(&self) -> Box<Fault> {
        let mut defined = FxHashSet::default();
        let repeated = self.node_numbers().find(|&(_, slot, defines)| defines && !defined.insert(slot));
        let (token, ..) = repeated.expect("there are more definitions than nodes");
        fault(token.start, format_args!("'!{}' is defined twice", token.number))
    }

    /// The offset of what the verifier objects to, if the text has it.
    pub fn locate(&self, error: &VerifyError) -> Option<usize> {
        let inst = || self.inst_offset(error.global()?, error.inst()?);
        let global = || Some(self.of_kind(EntityKind::Global).get(error.global()?.index())?.start);
        inst().or_else(|| self.node_offset(error.metadata()?)).or_else(global)
    }

    fn node_offset(&self, node: Md) -> Option<usize> {
        let is_it = |&(_, slot, defines): &(Token, usize, bool)| defines && self.scope.nodes[slot] == Some(node);
        self.node_numbers().find(is_it).map(|(token, ..)| token.start)
    }

    fn inst_offset(&self, function: Global, inst: Inst) -> Option<usize> {
        let entity = *self.of_kind(EntityKind::Global).get(function.index())?;
        let mut p = self.parser(entity.start);
        let mut head = p.head().ok()?;
        let mut parser = BodyParser::new(p);
        parser.offsets = Some(Vec::new());
        parser.rest(function, &mut head, entity.end).ok()?;
        parser.offsets?.iter().find(|entry| entry.0 == inst).map(|entry| entry.1)
    }
}
