//! The numbers of everything that functions share.

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};
use truefold_ir::metadata::{Field, MdMap, NodeKind};
use truefold_ir::{
    AttrList, Attribute, BlockLabel, Body, Const, ConstKind, Context, Detail, Global, GlobalKind, Md, MdKind, Module,
    Type,
};

use super::survey::{self, Survey};
use crate::record::Tables;
use crate::record::constant::leaf_code;
use crate::record::types::TypeRecord;

/// The number of something that has none.
pub const UNNUMBERED: u32 = u32::MAX;

/// The number and the type of a value.
pub type Typed = (u32, Type);

pub struct Plan<'a> {
    pub module: &'a Module,
    pub ctx: &'a Context,
    pub tables: Tables,
    /// Every constant, so that no function needs a table of its own. Their numbers follow those of the globals.
    pub constants: Vec<Const>,
    /// By global, and by constant. Metadata as an operand has the number of that metadata.
    global_numbers: Vec<u32>,
    pub constant_numbers: Vec<Typed>,
    /// Metadata is numbered in this order: strings, constants, and nodes after the nodes that they need.
    pub md_strings: Vec<Md>,
    pub md_constants: Vec<Md>,
    pub md_nodes: Vec<Md>,
    /// One more than the number.
    md_numbers: MdMap<u32>,
    /// The position of each block whose address is taken.
    pub block_positions: FxHashMap<(Global, BlockLabel), u32>,
    /// For each function, the others that use addresses of its blocks.
    pub block_users: FxHashMap<Global, Vec<Global>>,
}

impl<'a> Plan<'a> {
    pub fn new(module: &'a Module, stretches: &[&[Body]]) -> Self {
        let survey = |bodies: &&[Body]| Survey::of(&module.ctx, bodies);
        let (mut planner, surveys) = rayon::join(
            || Planner::new(module),
            || stretches.par_iter().with_max_len(1).map(survey).collect::<Vec<_>>(),
        );
        let of_globals = planner.plan.constants.len();
        surveys.into_iter().for_each(|survey| planner.merge(survey));
        // Operands are numbered backwards, and the constants that bodies use first are mostly those that they use most.
        planner.plan.constants[of_globals..].reverse();
        planner.finish()
    }

    /// The count of the module's values.
    pub fn value_count(&self) -> u32 {
        (self.module.globals.len() + self.constants.len()) as u32
    }

    pub fn md_count(&self) -> u32 {
        (self.md_strings.len() + self.md_constants.len() + self.md_nodes.len()) as u32
    }

    pub fn global(&self, global: Global) -> Option<u32> {
        Some(self.global_numbers[global.index()]).filter(|&number| number != UNNUMBERED)
    }

    #[inline]
    pub fn constant(&self, constant: Const) -> Option<u32> {
        Some(self.constant_numbers[constant.index()].0).filter(|&number| number != UNNUMBERED)
    }

    #[inline]
    pub fn metadata(&self, md: Md) -> Option<u32> {
        self.md_numbers.get(md).checked_sub(1)
    }
}

/// The constants that a constant's record names by number, but for globals that it is not made of.
#[inline]
fn parts(ctx: &Context, constant: Const) -> &[Const] {
    let parts = ctx.const_operands(constant);
    if parts.is_empty() || leaf_code(ctx, constant).is_some() { &[] } else { parts }
}

struct Planner<'a> {
    plan: Plan<'a>,
    /// The types that have been reached, whether or not their parts have numbers yet.
    seen_types: FxHashSet<Type>,
    metadata_operands: Vec<(Const, Md)>,
    block_addresses: Vec<(Global, BlockLabel)>,
    constant_stack: Vec<Const>,
    md_stack: Vec<(Md, bool)>,
}

impl<'a> Planner<'a> {
    /// Lists what the globals and the named metadata need.
    fn new(module: &'a Module) -> Self {
        let ctx = &module.ctx;
        let mut global_numbers = vec![UNNUMBERED; ctx.global_count()];
        (0..).zip(&module.globals).for_each(|(number, global)| global_numbers[global.index()] = number);
        let (tables, constant_numbers) = (Tables::new(ctx), vec![(UNNUMBERED, Type::VOID); ctx.const_count()]);
        let (constants, md_strings, md_constants, md_nodes, md_numbers, block_positions, block_users) =
            Default::default();
        #[rustfmt::skip]
        let plan = Plan {
            module, ctx, tables, constants, global_numbers, constant_numbers, md_strings, md_constants, md_nodes,
            md_numbers, block_positions, block_users,
        };
        let (seen_types, metadata_operands, block_addresses, constant_stack, md_stack) = Default::default();
        let mut planner = Self { plan, seen_types, metadata_operands, block_addresses, constant_stack, md_stack };
        // The commonest types get the shortest numbers.
        [Type::PTR, Type::I32, Type::I64, Type::I8, Type::I1].into_iter().for_each(|ty| planner.ty(ty));
        module.globals.iter().for_each(|&global| planner.global(global));
        module.named_metadata.iter().flat_map(|(_, nodes)| nodes).for_each(|&node| planner.metadata(node));
        planner
    }

    fn global(&mut self, global: Global) {
        let data = self.plan.ctx.global(global);
        self.ty(data.ty);
        self.plan.tables.sections.add(data.section);
        self.plan.tables.comdats.add(data.comdat);
        let (attrs, held) = match &data.kind {
            GlobalKind::Variable(own) => (own.attrs, [own.initializer, None, None]),
            GlobalKind::Function(own) => {
                self.plan.tables.collectors.add(own.gc);
                (own.attrs, [own.prefix, own.prologue, own.personality])
            }
            &GlobalKind::Alias(target) | &GlobalKind::IFunc(target) => (AttrList::EMPTY, [Some(target), None, None]),
        };
        self.attrs(attrs);
        held.into_iter().flatten().for_each(|constant| self.constant(constant));
        self.attachments(&data.metadata);
    }

    fn merge(&mut self, survey: Survey) {
        survey.types.items.into_iter().for_each(|ty| self.ty(ty));
        survey.attrs.items.into_iter().for_each(|attrs| self.attrs(attrs));
        self.plan.tables.scopes.extend(survey.scopes);
        self.plan.tables.bundle_tags.extend(survey.bundle_tags);
        survey.constants.items.into_iter().for_each(|constant| self.constant(constant));
        survey.attachments.items.into_iter().for_each(|list| self.attachments(self.plan.ctx.attachments(list)));
        survey.metadata.items.into_iter().for_each(|md| self.metadata(md));
    }

    /// Lists a type after its parts.
    #[inline]
    fn ty(&mut self, root: Type) {
        if self.seen_types.contains(&root) {
            return;
        }
        let mut stack = vec![(root, false)];
        while let Some((ty, has_parts)) = stack.pop() {
            if has_parts {
                self.plan.tables.types.add(ty);
            } else if self.seen_types.insert(ty) {
                stack.push((ty, true));
                stack.extend(TypeRecord::of(self.plan.ctx, ty).types.into_iter().rev().map(|part| (part, false)));
            }
        }
    }

    fn attrs(&mut self, list: AttrList) {
        let ctx = self.plan.ctx;
        if self.plan.tables.attrs.number(list).is_none() {
            self.plan.tables.attrs.add(list);
            for attribute in ctx.attr_sets(list).flat_map(|(_, set)| ctx.attrs(set).iter()) {
                if let &Attribute::Type(_, ty) = attribute {
                    self.ty(ty);
                }
            }
        }
    }

    fn attachments(&mut self, list: &[(MdKind, Md)]) {
        for &(kind, md) in list {
            self.plan.tables.kinds.add(Some(kind));
            self.metadata(md);
        }
    }

    /// Lists a constant, its parts and what they need. One that has its type in the plan is listed.
    fn constant(&mut self, root: Const) {
        let (ctx, mut next) = (self.plan.ctx, Some(root));
        while let Some(constant) = next.take().or_else(|| self.constant_stack.pop()) {
            if self.plan.constant_numbers[constant.index()].1 != Type::VOID {
                continue;
            }
            let (mut number, ty) = (UNNUMBERED, ctx.const_type(constant));
            self.ty(ty);
            match *ctx.const_kind(constant) {
                ConstKind::Global(global) => number = self.plan.global_numbers[global.index()],
                ConstKind::Metadata(md) => self.metadata_operands.push((constant, md)),
                ref kind => {
                    match *kind {
                        ConstKind::InlineAsm(ref asm) => self.ty(asm.signature),
                        ConstKind::Expr(ref expr) if let Detail::Gep(indexed) = expr.op.detail => self.ty(indexed),
                        ConstKind::BlockAddress(function, label) => self.block_addresses.push((function, label)),
                        _ => {}
                    }
                    self.plan.constants.push(constant);
                    self.constant_stack.extend(parts(ctx, constant).iter().rev());
                }
            }
            self.plan.constant_numbers[constant.index()] = (number, ty);
        }
    }

    /// Lists metadata and all that it leads to.
    ///
    /// A reader can make a uniqued node only after its operands, but a distinct one at any time. So distinct nodes
    /// are listed when they are met, and their operands wait until no uniqued node does.
    #[inline]
    fn metadata(&mut self, root: Md) {
        if self.plan.md_numbers.get(root) != 0 {
            return;
        }
        let (ctx, mut distinct) = (self.plan.ctx, Vec::new());
        self.md_stack.push((root, false));
        loop {
            let Some((md, has_operands)) = self.md_stack.pop() else {
                let Some(node) = distinct.pop() else { return };
                self.push_operands(node);
                continue;
            };
            if has_operands {
                self.plan.md_nodes.push(md);
            } else if std::mem::replace(self.plan.md_numbers.entry(md), 1) == 0 {
                match (ctx.node(md), ctx.md_as_constant(md)) {
                    (Some(node), _) if node.is_distinct() => {
                        self.plan.md_nodes.push(md);
                        distinct.push(node);
                    }
                    (Some(node), _) => {
                        self.md_stack.push((md, true));
                        self.push_operands(node);
                    }
                    (None, Some(constant)) => {
                        self.plan.md_constants.push(md);
                        self.constant(constant);
                    }
                    (None, None) => self.plan.md_strings.push(md),
                }
            }
        }
    }

    #[inline]
    fn push_operands(&mut self, node: truefold_ir::metadata::Node) {
        // The record of an enumerator holds its value itself.
        let inline = (node.kind() == NodeKind::Enumerator).then(|| node.get(Field::Value)).flatten();
        let is_new = |&md: &Md| self.plan.md_numbers.get(md) == 0 && Some(md) != inline;
        node.references().rev().filter(is_new).for_each(|md| self.md_stack.push((md, false)));
    }

    fn finish(mut self) -> Plan<'a> {
        let operands = std::mem::take(&mut self.metadata_operands);
        operands.iter().for_each(|&(_, md)| self.metadata(md));
        let mut plan = self.plan;
        let all = plan.md_strings.iter().chain(&plan.md_constants).chain(&plan.md_nodes);
        (1..).zip(all).for_each(|(number, &md)| *plan.md_numbers.entry(md) = number);
        for (constant, md) in operands {
            plan.constant_numbers[constant.index()].0 = plan.md_numbers.get(md) - 1;
        }
        for (number, constant) in (plan.module.globals.len() as u32..).zip(&plan.constants) {
            plan.constant_numbers[constant.index()].0 = number;
        }
        // A reader ranks the kinds that it does not know in the order that it meets them.
        let mut kinds = std::mem::take(&mut plan.tables.kinds).items;
        kinds.sort_by_key(|kind| kind.map(|kind| plan.ctx.md_kind_order(kind)));
        plan.tables.kinds.extend(kinds);
        if !self.block_addresses.is_empty() {
            place_blocks(&mut plan, self.block_addresses);
        }
        plan
    }
}

fn place_blocks(plan: &mut Plan, addresses: Vec<(Global, BlockLabel)>) {
    let mut labels = FxHashMap::<Global, Vec<BlockLabel>>::default();
    addresses.into_iter().for_each(|(function, label)| labels.entry(function).or_default().push(label));
    for body in &plan.module.bodies {
        let Some(labels) = labels.get(&body.function()) else { continue };
        let positions: FxHashMap<_, _> = body.blocks().zip(0..).collect();
        let position = |&label| Some(((body.function(), label), *positions.get(&body.labelled_block(label)?)?));
        plan.block_positions.extend(labels.iter().filter_map(position));
    }
    let owners: Vec<_> = plan.module.bodies.par_iter().map(|body| addressed_functions(plan.ctx, body)).collect();
    for (user, owners) in plan.module.bodies.iter().map(Body::function).zip(owners) {
        owners.into_iter().for_each(|owner| plan.block_users.entry(owner).or_default().push(user));
    }
}

/// The other functions whose blocks a body names.
fn addressed_functions(ctx: &Context, body: &Body) -> FxHashSet<Global> {
    let (mut functions, mut seen, mut stack) = (FxHashSet::default(), FxHashSet::default(), Vec::new());
    for inst in body.all_insts() {
        survey::each_constant(body, inst, |constant| stack.push(constant));
        while let Some(constant) = stack.pop() {
            match *ctx.const_kind(constant) {
                ConstKind::BlockAddress(function, _) if function != body.function() => drop(functions.insert(function)),
                ConstKind::Aggregate(_) | ConstKind::Expr(_) | ConstKind::PtrAuth(_) if seen.insert(constant) => {
                    stack.extend(ctx.const_operands(constant));
                }
                _ => {}
            }
        }
    }
    functions
}
