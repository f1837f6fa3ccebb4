//! The numbers of unnamed globals and types, attribute groups and metadata nodes. All follow first use, as in LLVM.

use rayon::prelude::*;
use rustc_hash::FxHashMap;
use truefold_ir::metadata::{MdMap, NodeKind};
use truefold_ir::{
    AttrList, AttrSet, Block, BlockLabel, Body, ConstKind, Context, Global, GlobalKind, Intrinsic, Md, Module, Place,
    Type,
};

use super::locals::{Label, for_each_local};
use super::structs::StructFinder;
use super::survey::{Mention, Survey, attachments_of};

/// The globals of a module by kind, in the order that the kinds print.
#[derive(Default)]
pub(super) struct Contents<'a> {
    pub variables: Vec<Global>,
    pub aliases: Vec<Global>,
    pub ifuncs: Vec<Global>,
    pub functions: Vec<(Global, Option<&'a Body>)>,
}

impl<'a> Contents<'a> {
    pub fn new(module: &'a Module) -> Self {
        let mut bodies = vec![None; module.ctx.global_count()];
        module.bodies.iter().for_each(|body| bodies[body.function().index()] = Some(body));
        let mut contents = Self::default();
        for &global in &module.globals {
            match module.ctx.global(global).kind {
                GlobalKind::Variable(_) => contents.variables.push(global),
                GlobalKind::Alias(_) => contents.aliases.push(global),
                GlobalKind::IFunc(_) => contents.ifuncs.push(global),
                GlobalKind::Function(_) => contents.functions.push((global, bodies[global.index()])),
            }
        }
        contents
    }

    fn all_but_functions(&self) -> impl Iterator<Item = Global> {
        self.variables.iter().chain(&self.aliases).chain(&self.ifuncs).copied()
    }
}

/// The mark of metadata that has been met but is written in place.
const UNNUMBERED: u32 = u32::MAX;

/// All that is needed to spell anything outside a function's body. The methods that do so are beside their topics.
pub(super) struct Numbering<'a> {
    pub ctx: &'a Context,
    /// The identified structure types: the numbered ones, then the named.
    pub structs: Vec<Type>,
    pub groups: Vec<AttrSet>,
    pub nodes: Vec<Md>,
    /// Whether `gc.relocate` is declared, whose calls get a comment.
    pub has_relocations: bool,
    /// The version of LLVM whose spelling is used.
    pub llvm_version: u8,
    global_numbers: FxHashMap<Global, u32>,
    struct_numbers: FxHashMap<Type, u32>,
    group_numbers: FxHashMap<AttrSet, u32>,
    /// One more than each node's number.
    node_numbers: MdMap<u32>,
    /// The functions whose blocks have their addresses taken, with the numbers of those blocks.
    addressed: FxHashMap<Global, (&'a Body, FxHashMap<Block, u32>)>,
    metadata_has_types: bool,
}

impl<'a> Numbering<'a> {
    /// A numbering of nothing.
    pub fn new(ctx: &'a Context) -> Self {
        Self {
            ctx,
            structs: Vec::new(),
            groups: Vec::new(),
            nodes: Vec::new(),
            has_relocations: false,
            llvm_version: *crate::LLVM_VERSIONS.end(),
            global_numbers: FxHashMap::default(),
            struct_numbers: FxHashMap::default(),
            group_numbers: FxHashMap::default(),
            node_numbers: MdMap::default(),
            addressed: FxHashMap::default(),
            metadata_has_types: false,
        }
    }

    /// The numbering of a module that held only this function.
    pub fn of_function(ctx: &'a Context, body: &'a Body) -> Self {
        Self::of(ctx, &Contents { functions: vec![(body.function(), Some(body))], ..Contents::default() }, &[])
    }

    pub fn of_module(module: &'a Module, contents: &Contents<'a>) -> Self {
        let named: Vec<Md> = module.named_metadata.iter().flat_map(|(_, nodes)| nodes).copied().collect();
        Self::of(&module.ctx, contents, &named)
    }

    fn of(ctx: &'a Context, contents: &Contents<'a>, named: &[Md]) -> Self {
        let survey = |functions: &[(Global, Option<&'a Body>)]| {
            let mut survey = Survey::default();
            functions.iter().for_each(|&(function, body)| survey.function(ctx, ctx.global(function), body));
            survey
        };
        let run = (contents.functions.len() / (8 * rayon::current_num_threads())).max(16);
        let surveys: Vec<Survey<'a>> = contents.functions.par_chunks(run).with_max_len(1).map(survey).collect();

        let mut numbering = Self::new(ctx);
        for global in contents.all_but_functions().chain(contents.functions.iter().map(|&(global, _)| global)) {
            let data = ctx.global(global);
            if data.name.is_none() {
                numbering.global_numbers.insert(global, numbering.global_numbers.len() as u32);
            }
            let intrinsic = data.function().and_then(|function| function.intrinsic);
            numbering.has_relocations |= intrinsic == Some(Intrinsic::EXPERIMENTAL_GC_RELOCATE);
            let attrs = data.variable().map(|it| it.attrs).or(data.function().map(|it| it.attrs));
            numbering.add_group(ctx.attr_set_at(attrs.unwrap_or(AttrList::EMPTY), Place::Function));
        }
        surveys.iter().flat_map(|survey| &survey.groups).for_each(|&set| numbering.add_group(set));
        surveys.iter().flat_map(|survey| &survey.addressed).for_each(|body| numbering.add_addressed(body));

        let attached = contents.all_but_functions().flat_map(|global| attachments_of(ctx, ctx.global(global)));
        let mut outside: Vec<Md> = attached.map(|(_, md)| md).collect();
        outside.extend(named);
        numbering.add_metadata(&outside);
        surveys.iter().for_each(|survey| numbering.add_metadata(&survey.metadata));
        numbering.find_structs(contents, &surveys, named);
        numbering
    }

    fn add_group(&mut self, set: AttrSet) {
        if !set.is_empty() {
            self.group_numbers.entry(set).or_insert_with(|| {
                self.groups.push(set);
                self.groups.len() as u32 - 1
            });
        }
    }

    fn add_addressed(&mut self, body: &'a Body) {
        let mut numbers = FxHashMap::default();
        for_each_local(body, |value, _, label| numbers.extend(value.as_block().zip(label.number())));
        self.addressed.insert(body.function(), (body, numbers));
    }

    /// Numbers each node before those that it refers to.
    pub fn add_metadata(&mut self, roots: &[Md]) {
        let ctx = self.ctx;
        let mut pending = Vec::new();
        for &root in roots {
            let mut next = Some(root);
            while let Some(md) = next {
                let number = self.node_numbers.entry(md);
                if *number == 0 {
                    *number = UNNUMBERED;
                    if let Some(location) = ctx.plain_location(md) {
                        self.nodes.push(md);
                        *number = self.nodes.len() as u32;
                        pending.extend(location.inlined_at);
                        next = Some(location.scope);
                        continue;
                    } else if let Some(node) = ctx.node(md).filter(|node| node.kind() != NodeKind::Expression) {
                        self.nodes.push(md);
                        *number = self.nodes.len() as u32;
                        let is_new = |&md: &Md| md.as_symbol().is_none() && self.node_numbers.get(md) == 0;
                        node.references().rev().filter(is_new).for_each(|md| pending.push(md));
                    } else if let Some(constant) = ctx.md_as_constant(md) {
                        let is_expression = matches!(ctx.const_kind(constant), ConstKind::Expr(_));
                        self.metadata_has_types |= is_expression || ctx.const_type(constant).is_compound();
                    }
                }
                next = pending.pop();
            }
        }
    }

    fn find_structs(&mut self, contents: &Contents<'_>, surveys: &[Survey<'_>], named: &[Md]) {
        let ctx = self.ctx;
        let mut finder = StructFinder::new(ctx, self.metadata_has_types);
        for data in contents.all_but_functions().map(|global| ctx.global(global)) {
            finder.visit(Mention::Type(data.ty));
            let value = match &data.kind {
                GlobalKind::Alias(target) | GlobalKind::IFunc(target) => Some(*target),
                _ => data.variable().and_then(|variable| variable.initializer),
            };
            value.into_iter().for_each(|value| finder.visit(Mention::Constant(value)));
        }
        surveys.iter().flat_map(|survey| &survey.mentions).for_each(|&mention| finder.visit(mention));
        if self.metadata_has_types {
            // LLVM overlooks a type that only a global's attachment names, and prints what it cannot read back.
            named.iter().chain(&self.nodes).for_each(|&md| finder.visit(Mention::Metadata(md)));
        }
        self.structs = finder.found;
        self.structs.sort_by_key(|&ty| ctx.struct_name(ty).is_some());
        let numbered = self.structs.iter().take_while(|&&ty| ctx.struct_name(ty).is_none());
        self.struct_numbers = numbered.copied().zip(0..).collect();
    }

    pub fn global_number(&self, global: Global) -> Option<u32> {
        self.global_numbers.get(&global).copied()
    }

    pub fn struct_number(&self, ty: Type) -> Option<u32> {
        self.struct_numbers.get(&ty).copied()
    }

    /// The number of the group that holds a list's function attributes.
    pub fn group_number(&self, list: AttrList) -> Option<u32> {
        self.group_numbers.get(&self.ctx.attr_set_at(list, Place::Function)).copied()
    }

    #[inline]
    pub fn node_number(&self, md: Md) -> Option<u32> {
        Some(self.node_numbers.get(md).wrapping_sub(1)).filter(|&number| number < UNNUMBERED - 1)
    }

    /// The name or the number of the block that a `blockaddress` means.
    pub fn addressed_block(&self, function: Global, label: BlockLabel) -> Option<Label<'a>> {
        let (body, numbers) = self.addressed.get(&function)?;
        let block = body.labelled_block(label)?;
        body.name(block).map(Label::Name).or_else(|| numbers.get(&block).copied().map(Label::Number))
    }
}
