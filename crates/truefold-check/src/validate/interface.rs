//! Compares what two modules show besides their functions' bodies.

use rustc_hash::FxHashSet;
use truefold_ir::{
    AttrKind, Const, ConstKind, Global, GlobalData, GlobalKind, Linkage, Module, Place, Symbol, UnnamedAddr, require,
};
use truefold_text::constant_text;

use super::{Digest, Verdict};
use crate::machine::vocabulary::{Sense, changed_clause, clauses, sense_of_metadata};
use crate::machine::{Code, Unit};
use crate::term::Key;

/// A difference that is not known to be right.
pub struct Change {
    pub name: String,
    /// The source's global that it is in.
    pub global: Option<Global>,
    pub verdict: Verdict,
}

/// Whether no other module relies on a definition's being here.
pub fn may_go(linkage: Linkage) -> bool {
    linkage.is_local() || matches!(linkage, Linkage::LinkOnce | Linkage::LinkOnceOdr | Linkage::AvailableExternally)
}

fn first_of(differences: impl IntoIterator<Item = (&'static str, bool)>) -> Option<String> {
    differences.into_iter().find(|it| it.1).map(|it| it.0.into())
}

/// What has changed in how a function is called or compiled, and is not modelled.
pub fn changed_header([source, target]: &[Unit<'_>; 2], [before, after]: [Code<'_>; 2]) -> Option<String> {
    let (old, new) = (source.ctx.global(before.body.function()), target.ctx.global(after.body.function()));
    let (a, b) = (old.function()?, new.function()?);
    let differ = |a: Option<Const>, b: Option<Const>| {
        a.map(|it| Digest::of_constant(source, it)) != b.map(|it| Digest::of_constant(target, it))
    };
    // Each call is checked against its callee's convention.
    let has_known_callers = new.linkage.is_local() && !target.usage(after.body.function()).is_taken;
    first_of([
        ("the calling convention", a.conv != b.conv && !has_known_callers),
        ("the garbage collector", a.gc.map(|it| source.ctx.bytes(it)) != b.gc.map(|it| target.ctx.bytes(it))),
        ("the prefix or the prologue", differ(a.prefix, b.prefix) || differ(a.prologue, b.prologue)),
        ("the personality", a.personality.is_some() && b.personality.is_some() && differ(a.personality, b.personality)),
    ])
    .or_else(|| changed_clause(&clauses(source, &[a.attrs]), &clauses(target, &[b.attrs])).map(str::to_owned))
}

/// How the callers in other modules would now pass an argument or take the result wrongly, if they would.
pub fn changed_convention(codes: [Code<'_>; 2]) -> Option<String> {
    use AttrKind::{ByVal, InReg, Nest, SignExt, StructRet, SwiftError, SwiftSelf, ZeroExt};
    let [old, new] = codes.map(|code| code.ctx.global(code.body.function()));
    require(!old.linkage.is_local() && !new.linkage.is_local())?;
    if old.function()?.conv != new.function()?.conv {
        return Some("other modules call it by another convention".into());
    }
    let places = (0..codes[0].body.args().len()).map(Place::Param).chain([Place::Result]);
    let kinds = [ByVal, InReg, Nest, SignExt, StructRet, SwiftError, SwiftSelf, ZeroExt];
    places.flat_map(|place| kinds.map(|kind| (place, kind))).find_map(|(place, kind)| {
        let [had, has] = codes.map(|code| code.ctx.attrs(code.ctx.attr_set_at(code.attrs(), place)).has(kind));
        // It does no harm to extend a result, or not to rely on the extension of an argument.
        let is_harmless = matches!(kind, SignExt | ZeroExt) && has == (place == Place::Result);
        require(had != has && !is_harmless)?;
        let what = if place == Place::Result { "the result" } else { "an argument" };
        Some(format!("other modules pass {what} {} {}", if had { "with" } else { "without" }, kind.keyword()))
    })
}

pub fn compare(units: &[Unit<'_>; 2], [before, after]: [&Module; 2]) -> Vec<Change> {
    let [source, target] = units;
    let name = |unit: &Unit<'_>, global| String::from_utf8_lossy(unit.ctx.global_name(global)).into_owned();
    let has_changed_constructors = ["llvm.global_ctors"].iter().any(|name| {
        let list = |unit: &Unit<'_>| {
            Some(Digest::of_constant(unit, unit.ctx.global(unit.ctx.find_global(name)?).variable()?.initializer?))
        };
        list(source) != list(target)
    });
    let mut changes = Vec::new();
    for &global in &before.globals {
        let old = source.ctx.global(global);
        let verdict = match source.counterpart(global, target) {
            None if old.is_declaration() || may_go(old.linkage) => None,
            None => Some(Verdict::Unknown("it has no counterpart".into())),
            Some(other) => {
                // A constructor may have been run ahead of time, and only a local's own module reads it.
                let is_final = !has_changed_constructors && !may_go(old.linkage) && old.linkage != Linkage::Appending;
                let contents = changed_contents(units, old, target.ctx.global(other), is_final);
                contents.or_else(|| {
                    Some(Verdict::Unknown(format!("{} has changed", changed_property(units, global, other)?)))
                })
            }
        };
        changes.extend(verdict.map(|verdict| Change { name: name(source, global), global: Some(global), verdict }));
    }
    for &global in after.globals.iter().filter(|&&global| target.counterpart(global, source).is_none()) {
        let new = target.ctx.global(global);
        if !new.is_declaration() && !new.linkage.is_local() {
            let verdict = Verdict::Unknown("it is a new definition that other modules see".into());
            changes.push(Change { name: name(target, global), global: None, verdict });
        }
    }
    let whole = first_of([
        ("the module's assembly", before.asm != after.asm),
        ("the target", source.ctx.triple() != target.ctx.triple()),
        ("the data layout", source.ctx.layout().text() != target.ctx.layout().text()),
        ("a module flag or other named metadata", named_metadata(source, before) != named_metadata(target, after)),
    ]);
    let verdict = whole.map(|what| Verdict::Unknown(format!("{what} has changed")));
    changes.extend(verdict.map(|verdict| Change { name: "(module)".into(), global: None, verdict }));
    changes
}

/// The entries of a module's named metadata, but for those on debugging and profiles.
fn named_metadata(unit: &Unit<'_>, module: &Module) -> FxHashSet<Key> {
    const IGNORED: [&[u8]; 6] = [
        b"llvm.dbg.cu",
        b"llvm.ident",
        b"CG Profile",
        b"Debug Info Version",
        b"Dwarf Version",
        b"debug-info-assignment-tracking",
    ];
    let ctx = unit.ctx;
    let entries = module.named_metadata.iter().flat_map(|(name, all)| all.iter().map(|&md| (ctx.bytes(*name), md)));
    let flag = |md| ctx.md_as_string(ctx.node(md)?.item(1)?);
    let counts =
        |&(name, md): &(&[u8], _)| !IGNORED.contains(&name) && flag(md).is_none_or(|flag| !IGNORED.contains(&flag));
    entries.filter(counts).map(|(name, md)| Key::new((name, Digest::of_metadata(unit, md)))).collect()
}

fn changed_property([source, target]: &[Unit<'_>; 2], before: Global, after: Global) -> Option<String> {
    let (old, new, usage) = (source.ctx.global(before), target.ctx.global(after), target.usage(after));
    if old.is_declaration() && new.is_declaration() && !usage.is_mentioned {
        return None;
    }
    let is_local = old.linkage.is_local() && new.linkage.is_local();
    let is_dropped = old.linkage == Linkage::AvailableExternally && new.is_declaration();
    let differ =
        |a: Option<Symbol>, b: Option<Symbol>| a.map(|it| source.ctx.bytes(it)) != b.map(|it| target.ctx.bytes(it));
    let insignificance = |data: &GlobalData| data.unnamed_addr.map(|it| it == UnnamedAddr::Global);
    let may_matter = usage.is_taken || !is_local && insignificance(new) == Some(true);
    let metadata = |unit: &Unit<'_>, data: &GlobalData| -> FxHashSet<_> {
        let meaningful = data.metadata.iter().filter(|it| sense_of_metadata(unit.ctx, it.0, it.1) != Sense::Hint);
        meaningful.map(|it| (unit.ctx.md_kind_name(it.0).to_vec(), Digest::of_metadata(unit, it.1))).collect()
    };
    let comdat = |data: &GlobalData| (data.comdat.map(|it| it.name), data.comdat.map(|it| it.kind));
    first_of([
        (
            "the linkage",
            !is_local && !is_dropped && (old.linkage, old.is_declaration()) != (new.linkage, new.is_declaration()),
        ),
        (
            "the visibility",
            (old.visibility, old.dll_storage, old.dso_local) != (new.visibility, new.dll_storage, new.dso_local),
        ),
        ("the storage", (old.thread_local, old.address_space) != (new.thread_local, new.address_space)),
        ("the section", differ(old.section, new.section) || differ(old.partition, new.partition)),
        ("the comdat", differ(comdat(old).0, comdat(new).0) || comdat(old).1 != comdat(new).1),
        (
            "the alignment",
            match source.ctx.global_alignment(before).cmp(&target.ctx.global_alignment(after)) {
                std::cmp::Ordering::Less => new.is_declaration() || target.ctx.is_interposable(after),
                order => order.is_gt(),
            },
        ),
        ("unnamed_addr", insignificance(new) > insignificance(old) && may_matter),
        ("the metadata", !is_dropped && metadata(source, old) != metadata(target, new)),
    ])
    .or_else(|| match (&old.kind, &new.kind) {
        (GlobalKind::Variable(a), GlobalKind::Variable(b)) => first_of([
            ("the size", source.ctx.alloc_size(old.ty) != target.ctx.alloc_size(new.ty)),
            ("whether it is constant", a.constant != b.constant && (!is_local || b.constant && usage.is_written)),
            ("how it is initialized", a.externally_initialized != b.externally_initialized),
            ("how it is compiled", (a.code_model, a.sanitizers) != (b.code_model, b.sanitizers)),
            ("an attribute", clauses(source, &[a.attrs]) != clauses(target, &[b.attrs])),
        ]),
        (GlobalKind::Function(a), GlobalKind::Function(b)) => {
            first_of([("the calling convention", a.conv != b.conv && new.is_declaration())])
        }
        (GlobalKind::Alias(a), GlobalKind::Alias(b)) | (GlobalKind::IFunc(a), GlobalKind::IFunc(b)) => {
            first_of([("what it stands for", Digest::of_constant(source, *a) != Digest::of_constant(target, *b))])
        }
        _ => Some("the kind of global".into()),
    })
}

/// The verdict on a variable's initializer, unless the new one refines the old. If `is_final`, the rest of the program
/// can read just what it says.
fn changed_contents(
    [source, target]: &[Unit<'_>; 2],
    old: &GlobalData,
    new: &GlobalData,
    is_final: bool,
) -> Option<Verdict> {
    let (mut pending, mut verdict) = (vec![(old.variable()?.initializer?, new.variable()?.initializer?)], None);
    while let Some((a, b)) = pending.pop() {
        let types = [(source, a), (target, b)].map(|(unit, it)| Digest::of_type(unit, unit.ctx.const_type(it)));
        let is_free = source.ctx.is_poison(a) || source.ctx.is_undef(a) && !target.ctx.is_poison(b);
        if types[0] == types[1] && is_free || Digest::of_constant(source, a) == Digest::of_constant(target, b) {
            continue;
        }
        let count =
            source.ctx.member_count(source.ctx.const_type(a)).filter(|&it| types[0] == types[1] && it <= 1 << 16);
        let members = |index| source.ctx.member(a, index).zip(target.ctx.member(b, index));
        if let Some(members) = count.and_then(|count| (0..count).rev().map(members).collect::<Option<Vec<_>>>()) {
            pending.extend(members);
            continue;
        }
        let is_plain = |unit: &Unit<'_>, constant| match unit.ctx.const_kind(constant) {
            ConstKind::Int(_) | ConstKind::Float(_) | ConstKind::Zero | ConstKind::Undef | ConstKind::Poison => true,
            ConstKind::Global(global) => {
                let data = unit.ctx.global(*global);
                matches!(data.kind, GlobalKind::Variable(_) | GlobalKind::Function(_))
                    && !data.linkage.is_local()
                    && data.unnamed_addr != Some(UnnamedAddr::Global)
            }
            _ => false,
        };
        if is_final && types[0] == types[1] && is_plain(source, a) && is_plain(target, b) {
            let (a, b) = (constant_text(source.ctx, a), constant_text(target.ctx, b));
            return Some(Verdict::Wrong(format!("its initializer had {a} where it now has {b}")));
        }
        verdict = Some(Verdict::Unknown("the initializer has changed".into()));
    }
    verdict
}
