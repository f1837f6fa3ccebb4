//! Adding one module after another to a joined one.

use rustc_hash::{FxHashMap, FxHashSet};
use truefold_analysis::{Reference, References};
use truefold_ir::{
    Body, ComdatKind, Const, Function, Global, GlobalData, GlobalKind, Linkage, Module, Symbol, Type, UnnamedAddr,
    Variable, Visibility,
};

use crate::import::Importer;
use crate::resolve::{added_comdat_wins, added_wins};
use crate::types::{Structs, TypeMap};
use crate::{LinkError, flags};

/// A module that others are added to. After an error it must not be used further.
#[derive(Default)]
pub struct Linker {
    module: Module,
    /// By global. The module's own list is made at the end.
    bodies: FxHashMap<Global, Body>,
    structs: Structs,
    /// By name, the kind and the members of each comdat.
    comdats: FxHashMap<Symbol, (ComdatKind, Vec<Global>)>,
    /// The number for the next local global whose name is taken.
    next_number: usize,
    /// What differs between the modules and need not.
    pub warnings: Vec<String>,
}

/// What happens to a global of the added module.
#[derive(Clone, Copy, PartialEq)]
enum Fate {
    /// The joined module's global of its name stands for it.
    Yields,
    /// It is copied if something that is copied uses it.
    IfUsed,
    Copied,
}

impl Linker {
    /// Adds a valid module. With `only_needed`, it adds only the definitions that the joined module has declared, and
    /// what those use.
    pub fn add(&mut self, added: &Module, only_needed: bool) -> Result<(), LinkError> {
        self.adopt_target(added);
        let (from, references) = (&*added.ctx, References::new(added));
        let winners = self.choose_comdats(added)?;
        let mut fates = vec![Fate::IfUsed; from.global_count()];
        for &global in &added.globals {
            fates[global.index()] = self.fate(added, global, &winners, only_needed)?;
        }
        let is_wanted = wanted(added, &references, &fates);
        let mut globals = vec![None; from.global_count()];
        for &global in &added.globals {
            globals[global.index()] =
                self.namesake(added, global).or_else(|| is_wanted[global.index()].then(|| self.place(added, global)));
        }
        let is_copied = |global: Global| is_wanted[global.index()] && fates[global.index()] != Fate::Yields;

        let to = &*self.module.ctx;
        let (constants, attrs, nodes, unfilled, known) = Default::default();
        let types = TypeMap { from, to, structs: &mut self.structs, known };
        let mut importer = Importer { from, to, types, globals: &globals, constants, attrs, nodes, unfilled };
        let mut described = Vec::new();
        for (&global, new) in added.globals.iter().filter_map(|global| Some((global, globals[global.index()]?))) {
            let data = from.global(global);
            let is_defined = is_copied(global) || data.is_declaration();
            described.push((
                new,
                importer.describe(&if is_defined { data.clone() } else { declaration_of(data) }),
                is_copied(global),
            ));
        }
        for body in added.bodies.iter().filter(|body| is_copied(body.function())) {
            let function = globals[body.function().index()].expect("what is copied has a place");
            self.bodies.insert(function, importer.body(body, function));
        }
        let import_list = |(name, list): &(Symbol, Vec<_>)| {
            (importer.symbol(*name), list.iter().map(|&md| importer.metadata(md)).collect())
        };
        let lists: Vec<(Symbol, Vec<_>)> = added.named_metadata.iter().map(import_list).collect();
        importer.fill_nodes();

        described.into_iter().try_for_each(|(global, data, is_copied)| self.settle_global(global, data, is_copied))?;
        for (name, list) in lists {
            let (ctx, all) = (&*self.module.ctx, &mut self.module.named_metadata);
            match all.iter_mut().find(|(other, _)| *other == name) {
                Some((_, own)) if ctx.bytes(name) == b"llvm.module.flags" => {
                    *own = flags::join(ctx, own, &list, &mut self.warnings)?
                }
                Some((_, own)) => own.extend(list),
                None => all.push((name, list)),
            }
        }
        self.module.asm.extend(&added.asm);
        self.module.ctx.settle();
        Ok(())
    }

    /// The joined module.
    pub fn finish(mut self) -> Module {
        let ctx = &self.module.ctx;
        let defined =
            self.module.globals.iter().filter(|&&global| ctx.global(global).function().is_some_and(|it| it.defined));
        self.module.bodies = defined.filter_map(|function| self.bodies.remove(function)).collect();
        self.module.source_filename = b"linked".into();
        self.module.settle();
        self.module
    }

    fn adopt_target(&mut self, added: &Module) {
        let (ctx, from) = (&mut self.module.ctx, &added.ctx);
        if ctx.triple().text().is_empty() {
            ctx.set_triple(from.triple().clone());
        } else if !from.triple().text().is_empty() && from.triple().text() != ctx.triple().text() {
            let [own, other] = [ctx.triple(), from.triple()].map(|triple| triple.text().escape_ascii());
            self.warnings.push(format!("the target '{other}' differs from '{own}'"));
        }
        if ctx.layout().text().is_empty() {
            ctx.set_layout(from.layout().clone());
        } else if !from.layout().text().is_empty() && from.layout().text() != ctx.layout().text() {
            self.warnings.push(format!(
                "the data layout '{}' differs from '{}'",
                from.layout().text(),
                ctx.layout().text()
            ));
        }
    }

    /// The global of the joined module that an added one is linked with.
    fn namesake(&self, added: &Module, global: Global) -> Option<Global> {
        let (ctx, data) = (&self.module.ctx, added.ctx.global(global));
        let own = ctx.find_global(added.ctx.bytes(data.name?))?;
        (!data.linkage.is_local() && !ctx.global(own).linkage.is_local()).then_some(own)
    }

    /// For each added comdat that meets one of its name, whether it wins. The members of a loser become declarations.
    fn choose_comdats(&mut self, added: &Module) -> Result<FxHashMap<Symbol, bool>, LinkError> {
        let (from, mut winners) = (&*added.ctx, FxHashMap::default());
        for comdat in added.globals.iter().filter_map(|&global| from.global(global).comdat) {
            let (ctx, name) = (&*self.module.ctx, from.bytes(comdat.name));
            let own = ctx
                .find_symbol(name)
                .and_then(|name| self.comdats.get_mut(&name))
                .filter(|_| !winners.contains_key(&comdat.name));
            let Some((kind, members)) = own else { continue };
            let leaders = [ctx, from].map(|ctx| ctx.find_global(name).map(|leader| (ctx, ctx.global(leader))));
            let contents =
                |side: usize| leaders[side].and_then(|(ctx, data)| Some(ctx.const_kind(data.variable()?.initializer?)));
            let is_plain = |kind: &truefold_ir::ConstKind| {
                !matches!(kind, truefold_ir::ConstKind::Aggregate(_) | truefold_ir::ConstKind::Expr(_))
            };
            let wins = added_comdat_wins([*kind, comdat.kind], leaders, || {
                contents(0) == contents(1) && contents(0).is_some_and(is_plain)
            });
            let wins = wins.map_err(|why| LinkError(format!("the comdat ${} {why}", name.escape_ascii())))?;
            winners.extend(wins.map(|wins| (comdat.name, wins)));
            for member in std::mem::take(members).into_iter().filter(|&member| {
                wins == Some(true) || {
                    members.push(member);
                    false
                }
            }) {
                let data = self.module.ctx.global_mut(member);
                *data = if data.linkage.is_local() {
                    GlobalData { comdat: None, ..data.clone() }
                } else {
                    declaration_of(data)
                };
            }
        }
        Ok(winners)
    }

    fn fate(
        &self,
        added: &Module,
        global: Global,
        winners: &FxHashMap<Symbol, bool>,
        only_needed: bool,
    ) -> Result<Fate, LinkError> {
        let (ctx, data) = (&*self.module.ctx, added.ctx.global(global));
        let comdat_wins = data.comdat.and_then(|comdat| winners.get(&comdat.name).copied());
        let Some(own) = self.namesake(added, global).map(|own| ctx.global(own)) else {
            let is_optional = data.is_declaration()
                || data.linkage.is_local()
                || matches!(data.linkage, Linkage::LinkOnce | Linkage::LinkOnceOdr | Linkage::AvailableExternally);
            return Ok(match data.linkage {
                Linkage::Appending => Fate::Copied,
                _ if comdat_wins == Some(false) && !data.linkage.is_local() => Fate::Yields,
                _ if is_optional || only_needed => Fate::IfUsed,
                _ => Fate::Copied,
            });
        };
        let wins = match comdat_wins {
            _ if own.linkage == Linkage::Appending && data.linkage == Linkage::Appending => Ok(true),
            _ if only_needed && !own.is_declaration() => Ok(false),
            Some(false) => Ok(false),
            _ => added_wins((ctx, own), (&added.ctx, data)),
        };
        let wins = wins.map_err(|why| LinkError(format!("@{} {why}", added.ctx.global_name(global).escape_ascii())))?;
        Ok(if wins { Fate::Copied } else { Fate::Yields })
    }

    /// A new global for an added one. Of two with one name, a local one gets a number.
    fn place(&mut self, added: &Module, global: Global) -> Global {
        let (ctx, data) = (&mut *self.module.ctx, added.ctx.global(global));
        let mut name = data.name.map(|name| ctx.symbol(added.ctx.bytes(name)));
        if let Some(holder) = data.name.and_then(|name| ctx.find_global(added.ctx.bytes(name))) {
            let free = loop {
                self.next_number += 1;
                let numbered = [added.ctx.global_name(global), format!(".{}", self.next_number).as_bytes()].concat();
                if ctx.find_global(&numbered).is_none() && added.ctx.find_global(&numbered).is_none() {
                    break Some(ctx.symbol(numbered));
                }
            };
            if data.linkage.is_local() {
                name = free
            } else {
                ctx.rename_global(holder, free).expect("the name is free")
            }
        }
        // It is as weak as can be, until its description is copied.
        let mut blank = GlobalData::new(name, Type::I8, GlobalKind::Variable(Variable::default()));
        (blank.address_space, blank.linkage, blank.unnamed_addr) =
            (data.address_space, Linkage::ExternWeak, Some(UnnamedAddr::Global));
        let new = ctx.add_global(blank).expect("the name is free");
        self.module.globals.push(new);
        new
    }

    /// Makes a global what it is in both modules together.
    fn settle_global(&mut self, global: Global, mut added: GlobalData, is_copied: bool) -> Result<(), LinkError> {
        let ctx = &mut *self.module.ctx;
        let own = ctx.global(global).clone();
        if own.linkage == Linkage::Appending && added.linkage == Linkage::Appending {
            let members = |data: &GlobalData| {
                let list = data.variable().and_then(|variable| variable.initializer);
                (0..).map_while(|index| ctx.member(list?, index)).collect::<Vec<Const>>()
            };
            let element = ctx
                .member_type(own.ty, 0)
                .filter(|&it| Some(it) == ctx.member_type(added.ty, 0) && own.section == added.section);
            let element = element.ok_or_else(|| {
                LinkError(format!("the parts of @{} differ in type or section", ctx.global_name(global).escape_ascii()))
            })?;
            let all = [members(&own), members(&added)].concat();
            added.ty = ctx.array_type(element, all.len() as u64);
            if let GlobalKind::Variable(variable) = &mut added.kind {
                variable.initializer = Some(ctx.aggregate(added.ty, &all));
            }
        }
        let is_blank =
            own.linkage == Linkage::ExternWeak && own.unnamed_addr == Some(UnnamedAddr::Global) && own.ty == Type::I8;
        let (mut kept, other) =
            if is_copied || is_blank { (GlobalData { name: own.name, ..added }, own) } else { (own, added) };
        if !is_blank {
            // What either module relies on must hold.
            kept.visibility = [Visibility::Hidden, Visibility::Protected]
                .into_iter()
                .find(|it| [kept.visibility, other.visibility].contains(it))
                .unwrap_or_default();
            kept.dso_local |= kept.visibility != Visibility::Default && kept.linkage != Linkage::ExternWeak;
            kept.unnamed_addr = kept.unnamed_addr.zip(other.unnamed_addr).map(|(a, b)| a.max(b));
            if kept.linkage == Linkage::Common && other.linkage == Linkage::Common {
                kept.align = kept.align.max(other.align);
            }
            if let (GlobalKind::Variable(variable @ Variable { initializer: None, .. }), Some(theirs)) =
                (&mut kept.kind, other.variable())
            {
                variable.constant &= theirs.constant;
            }
        }
        if let Some(comdat) = kept.comdat.as_mut().filter(|_| is_copied) {
            let (kind, members) = self.comdats.entry(comdat.name).or_insert((comdat.kind, Vec::new()));
            comdat.kind = *kind;
            members.push(global);
        }
        *ctx.global_mut(global) = kept;
        Ok(())
    }
}

/// By global of the added module, whether the joined one needs a global for it.
fn wanted(added: &Module, references: &References, fates: &[Fate]) -> Vec<bool> {
    let from = &added.ctx;
    let mut used: Vec<[&[Reference]; 2]> = vec![[&[]; 2]; from.global_count()];
    added.globals.iter().zip(&references.of_globals).for_each(|(global, list)| used[global.index()][0] = list);
    added.bodies.iter().zip(&references.of_bodies).for_each(|(body, list)| used[body.function().index()][1] = list);
    let mut comdats: FxHashMap<Symbol, Vec<Global>> = FxHashMap::default();
    for &global in &added.globals {
        from.global(global).comdat.inspect(|comdat| comdats.entry(comdat.name).or_default().push(global));
    }
    let in_metadata: FxHashSet<_> = references.in_metadata.iter().collect();
    let is_root = |global: &Global| fates[global.index()] == Fate::Copied || in_metadata.contains(global);
    let (mut pending, mut is_wanted): (Vec<Global>, _) =
        (added.globals.iter().copied().filter(is_root).collect(), vec![false; from.global_count()]);
    while let Some(global) = pending.pop() {
        if !std::mem::replace(&mut is_wanted[global.index()], true) && fates[global.index()] != Fate::Yields {
            pending.extend(used[global.index()].into_iter().flatten().map(|reference| reference.global));
            pending.extend(
                from.global(global).comdat.and_then(|comdat| comdats.remove(&comdat.name)).into_iter().flatten(),
            );
        }
    }
    is_wanted
}

/// A declaration that stands for a definition in another module.
pub(crate) fn declaration_of(data: &GlobalData) -> GlobalData {
    let kind = match &data.kind {
        GlobalKind::Function(it) => {
            GlobalKind::Function(Function { conv: it.conv, attrs: it.attrs, gc: it.gc, ..Function::default() })
        }
        GlobalKind::Variable(it) => GlobalKind::Variable(Variable { initializer: None, ..*it }),
        _ if data.ty.is_function() => GlobalKind::Function(Function::default()),
        _ => GlobalKind::Variable(Variable::default()),
    };
    GlobalData { linkage: Linkage::External, comdat: None, metadata: Vec::new(), dll_storage: None, kind, ..*data }
}
