//! Debug information in a function's body: locations and records.

use super::body::Checker;
use super::{Check, Locate, debug_expression};
use crate::metadata::{Field, Node, NodeKind};
use crate::{AttrKind, DebugRecord, Detail, GlobalData, Inst, Md, MdKind, Opcode, RecordKind, Type, Value};

/// What is known of the function being checked.
pub struct State {
    subprogram: Option<Md>,
    /// The scope and the `inlinedAt` of the last location that passed.
    last_place: [Option<Md>; 2],
    /// The variable that describes each of the source function's parameters.
    parameters: Vec<Option<Md>>,
}

impl State {
    pub fn new(function: &GlobalData) -> Self {
        Self { subprogram: subprogram_of(function), last_place: [None; 2], parameters: Vec::new() }
    }
}

fn subprogram_of(function: &GlobalData) -> Option<Md> {
    function.metadata.iter().find(|entry| entry.0 == MdKind::DBG).map(|entry| entry.1)
}

impl Checker<'_, '_> {
    /// The subprogram around a scope, or the one that a location has finally been inlined into.
    #[inline]
    fn subprogram_around(&mut self, start: Option<Md>) -> Check<Md> {
        let start = need!(start, "a debug scope is missing");
        match self.memory.subprograms.get(&start) {
            Some(&subprogram) => Ok(subprogram),
            None => self.climb_to_subprogram(start),
        }
    }

    fn climb_to_subprogram(&mut self, start: Md) -> Check<Md> {
        let mut path = smallvec::SmallVec::<[Md; 8]>::new();
        let mut current = start;
        let subprogram = loop {
            // Comparing with the node at the last power of two finds any cycle in linear time.
            let looped = !path.is_empty() && path[(1 << path.len().ilog2()) - 1] == current;
            require!(!looped, "debug scopes or inlined locations form a cycle");
            path.push(current);
            let node = need!(self.ctx.node(current), "a debug scope must be a node");
            if node.kind() == NodeKind::Subprogram {
                break current;
            }
            current = need!(node.get(Field::InlinedAt).or(node.get(Field::Scope)), "a debug scope is in no function");
            if let Some(&known) = self.memory.subprograms.get(&current) {
                break known;
            }
        };
        self.memory.subprograms.extend(path.into_iter().map(|md| (md, subprogram)));
        Ok(subprogram)
    }

    #[inline]
    pub fn check_location(&mut self, location: Md) -> Check {
        match self.ctx.plain_location(location).map(|plain| [Some(plain.scope), plain.inlined_at]) {
            Some(place) if place == self.debug.last_place => Ok(()),
            place => self.check_new_place(location, place),
        }
    }

    #[inline(never)]
    fn check_new_place(&mut self, location: Md, place: Option<[Option<Md>; 2]>) -> Check {
        let node = || self.ctx.node_of(location, NodeKind::Location);
        let place = place.or_else(|| node().map(|node| [node.get(Field::Scope), node.get(Field::InlinedAt)]));
        let place @ [scope, inlined_at] = need!(place, "!dbg must be a DILocation");
        let mut home = self.subprogram_around(scope).at_node(location)?;
        if inlined_at.is_some() {
            home = self.subprogram_around(inlined_at).at_node(location)?;
        }
        require!(self.debug.subprogram.is_none_or(|own| own == home), "a debug location belongs to another function");
        self.debug.last_place = place;
        Ok(())
    }

    /// Inlining needs the location of a call between functions that both have debug information.
    #[inline]
    pub fn check_call_location(&self, call: Inst) -> Check {
        if self.debug.subprogram.is_none() || self.body.location(call).is_some() {
            return Ok(());
        }
        let callee = self.body.callee(self.ctx, call).map(|callee| self.ctx.global(callee));
        let inlinable = callee
            .is_some_and(|it| !it.is_declaration() && !it.linkage.is_interposable() && subprogram_of(it).is_some());
        require!(!inlinable, "a call that could be inlined needs a debug location");
        Ok(())
    }

    pub fn check_assign_id(&self, inst: Inst, id: Node<'_>) -> Check {
        let assigns = matches!(self.body.opcode(inst), Opcode::Alloca | Opcode::Store)
            || self.body.intrinsic(self.ctx, inst).is_some();
        require!(
            assigns && id.kind() == NodeKind::AssignId,
            "!DIAssignID must be a DIAssignID, on an alloca or a write"
        );
        Ok(())
    }

    #[inline(never)]
    pub fn check_record(&mut self, item: Inst) -> Check {
        let ctx = self.ctx;
        let Detail::Record(record) = self.body.op(item).detail else { fail!("a debug record describes nothing") };
        let location = need!(self.body.location(item), "a debug record needs a location");
        self.check_location(location)?;
        let [scope, inlined_at] = self.debug.last_place;
        let wanted = if record.kind == RecordKind::Label { NodeKind::Label } else { NodeKind::LocalVariable };
        let variable = need!(ctx.node_of(record.variable, wanted), "#{} needs a {wanted}", record.kind);
        let own_scope = variable.get(Field::Scope);
        let at_home = own_scope == scope || self.subprogram_around(own_scope)? == self.subprogram_around(scope)?;
        require!(at_home, "a debug record's location and its {wanted} are in different functions");
        if record.kind == RecordKind::Label {
            return Ok(());
        }
        self.check_described(item, record, variable)?;
        let position = variable.number(Field::Arg) as usize;
        if position > 0 && inlined_at.is_none() && self.debug.subprogram.is_some() {
            let parameters = &mut self.debug.parameters;
            parameters.resize(parameters.len().max(position), None);
            let unique = *parameters[position - 1].get_or_insert(record.variable) == record.variable;
            require!(unique, "two variables describe one parameter");
        }
        Ok(())
    }

    fn check_described(&self, item: Inst, record: DebugRecord, variable: Node<'_>) -> Check {
        let (ctx, mut values) = (self.ctx, self.body.operands(item));
        let node = |value: Value| ctx.node(ctx.as_metadata(value)?);
        let is_empty =
            |value| node(value).is_some_and(|node| node.kind() == NodeKind::Tuple && node.items().len() == 0);
        let is_location = |&value: &Value| self.type_of(value) != Type::METADATA || is_empty(value);
        if record.kind == RecordKind::Assign {
            let (rest, &[id, address, expression]) = need!(values.split_last_chunk(), "#dbg_assign lacks operands");
            let kinds = [id, expression].map(|value| node(value).map(Node::kind));
            let complete = kinds == [Some(NodeKind::AssignId), Some(NodeKind::Expression)] && is_location(&address);
            require!(complete, "#dbg_assign needs a DIAssignID, an address and a DIExpression");
            values = rest;
        }
        require!(
            (record.list || values.len() == 1) && values.iter().all(is_location),
            "a debug record must describe values"
        );
        let expression = record.expression.and_then(|expression| ctx.node_of(expression, NodeKind::Expression));
        let expression = need!(expression, "#{} needs a DIExpression", record.kind);
        if expression.elements().len() == 0 {
            return Ok(());
        }
        let shape = debug_expression::check(expression)?;
        if shape.is_entry_value {
            let is_async = |position| ctx.param_attrs(self.function.attrs, position).has(AttrKind::SwiftAsync);
            let preserved =
                values.first().is_some_and(|&it| ctx.is_undef_or_poison(it) || it.as_arg().is_some_and(is_async));
            require!(preserved, "only a 'swiftasync' argument has an entry value");
        }
        let artificial = variable.number(Field::Flags) & const { crate::metadata::dwarf::FLAG.of("Artificial") } != 0;
        if artificial { Ok(()) } else { shape.check_fragment(ctx, variable) }
    }
}
