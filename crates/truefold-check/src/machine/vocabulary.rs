//! The attributes and kinds of metadata that the machine knows. One that is not listed here must be the same on both
//! sides, or else nothing is proved.

use truefold_ir::{AttrKind, AttrList, Attribute, Context, Md, MdKind, Place};

use super::Unit;
use crate::term::Key;
use crate::validate::Digest;

/// What an attribute or a kind of metadata is to the validator.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Sense {
    /// It has no bearing on behaviour.
    Hint,
    /// The machine assumes it where the source has it, and shows it where the target has.
    Modelled,
    /// It tells how values are passed.
    Convention,
    /// It may be dropped, but not added.
    Promise,
    /// It may be neither dropped nor added.
    Other,
}

pub fn sense_of_attribute(ctx: &Context, attribute: &Attribute) -> Sense {
    use AttrKind::*;
    if let Attribute::String(key, _) = attribute {
        return match ctx.bytes(*key) {
            b"frame-pointer" | b"inline-remark" | b"min-legal-vector-width" | b"no-jump-tables" | b"tune-cpu" => {
                Sense::Hint
            }
            name if name.starts_with(b"function-inline-") => Sense::Hint,
            b"denormal-fp-math" | b"denormal-fp-math-f32" => Sense::Modelled,
            b"alloc-family" => Sense::Promise,
            _ => Sense::Other,
        };
    }
    match attribute.kind() {
        Some(
            AlwaysInline | Cold | Hot | ImmArg | InlineHint | MinSize | NoInline | NoMerge | NoProfile | NonLazyBind
            | OptDebug | OptForFuzzing | OptNone | OptSize | SkipProfile | StackProtect | StackProtectReq
            | StackProtectStrong,
        ) => Sense::Hint,
        Some(
            Align
            | Captures
            | Convergent
            | Dereferenceable
            | DereferenceableOrNull
            | Initializes
            | Memory
            | MustProgress
            | NoAlias
            | NoCallback
            | NoFpClass
            | NoFree
            | NoRecurse
            | NoReturn
            | NoSync
            | NoUndef
            | NoUnwind
            | NonNull
            | NullPointerIsValid
            | Range
            | ReadNone
            | ReadOnly
            | Returned
            | Speculatable
            | WillReturn
            | WriteOnly,
        ) => Sense::Modelled,
        Some(
            AlignStack | ByRef | ByVal | ElementType | InAlloca | InReg | Nest | NoExt | Preallocated | SignExt
            | StructRet | SwiftAsync | SwiftError | SwiftSelf | ZeroExt,
        ) => Sense::Convention,
        Some(
            AllocAlign
            | AllocKind
            | AllocPtr
            | AllocSize
            | Builtin
            | DeadOnReturn
            | DeadOnUnwind
            | NoCreateUndefOrPoison
            | NoDivergenceSource
            | Writable,
        ) => Sense::Promise,
        _ => Sense::Other,
    }
}

/// Whether a loop's metadata has a property.
pub fn loop_has(ctx: &Context, md: Md, property: &[u8]) -> bool {
    let name = |item: Option<Md>| ctx.md_as_string(ctx.node(item?)?.item(0)?);
    ctx.node(md).is_some_and(|node| node.items().any(|item| name(item) == Some(property)))
}

/// Metadata may always be dropped.
pub fn sense_of_metadata(ctx: &Context, kind: MdKind, md: Md) -> Sense {
    match ctx.md_kind_name(kind) {
        b"llvm.loop" if !loop_has(ctx, md, b"llvm.loop.parallel_accesses") => Sense::Hint,
        b"dbg" | b"prof" | b"unpredictable" | b"annotation" | b"nontemporal" | b"irr_loop" | b"nosanitize"
        | b"memprof" | b"callsite" | b"DIAssignID" | b"heapallocsite" | b"srcloc" | b"section_prefix"
        | b"pcsections" => Sense::Hint,
        b"range"
        | b"nonnull"
        | b"noundef"
        | b"align"
        | b"dereferenceable"
        | b"dereferenceable_or_null"
        | b"fpmath"
        | b"tbaa"
        | b"alias.scope"
        | b"noalias"
        | b"invariant.load" => Sense::Modelled,
        _ => Sense::Promise,
    }
}

/// An attribute whose meaning is not modelled, at its place.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Clause {
    key: Key,
    name: String,
    may_go: bool,
    /// Whether it tells how an argument is passed.
    pub passes_argument: bool,
}

impl Clause {
    /// One that stands for something besides an attribute.
    pub fn named(name: &str) -> Self {
        Self { key: Key::new(name), name: name.into(), may_go: false, passes_argument: false }
    }
}

/// The attributes of some lists that are neither hints nor modelled, in an order that all contexts agree on.
pub fn clauses(unit: &Unit<'_>, lists: &[AttrList]) -> Vec<Clause> {
    let (ctx, mut found) = (unit.ctx, Vec::new());
    for (place, set) in lists.iter().flat_map(|&list| ctx.attr_sets(list)) {
        for attribute in ctx.attrs(set).iter() {
            let is_slot = attribute.kind() == Some(AttrKind::Align) && ctx.attrs(set).has(AttrKind::ByVal);
            let sense = if is_slot { Sense::Other } else { sense_of_attribute(ctx, attribute) };
            let name = match attribute {
                _ if matches!(sense, Sense::Hint | Sense::Modelled) => continue,
                Attribute::String(key, _) => format!("\"{}\"", ctx.bytes(*key).escape_ascii()),
                _ => attribute.kind().map_or("", AttrKind::keyword).into(),
            };
            found.push(Clause {
                key: Key::new((place, Digest::of_attribute(unit, attribute))),
                name,
                may_go: sense == Sense::Promise,
                passes_argument: sense == Sense::Convention && matches!(place, Place::Param(_)),
            });
        }
    }
    found.sort_by_key(|clause| clause.key.number());
    found.dedup();
    found
}

/// The name of a clause that was added, or dropped though it must stay.
pub fn changed_clause<'c>(before: &'c [Clause], after: &'c [Clause]) -> Option<&'c str> {
    let added = after.iter().filter(|clause| !before.contains(clause));
    let dropped = before.iter().filter(|clause| !clause.may_go && !after.contains(clause));
    added.chain(dropped).next().map(|clause| clause.name.as_str())
}
