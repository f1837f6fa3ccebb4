//! Debug nodes, each checked against the nodes that it refers to directly.

use super::{Check, Locate, debug_expression};
use crate::metadata::NodeKind::{self, *};
use crate::metadata::dwarf::{ENCODING, FLAG, MACINFO, SUBPROGRAM_FLAG, TAG};
use crate::metadata::{Field, Node};
use crate::{Context, Md};

/// A set of the things that a field may hold: one bit for each kind of node, and three more.
type Kinds = u64;

const NULL: Kinds = 1 << 63;
const CONSTANT: Kinds = 1 << 62;
const STRING: Kinds = 1 << 61;

macro_rules! kinds {
    ($($kind:ident),*) => { (0 $(| 1 << $kind as u32)*) };
}

const TYPE: Kinds =
    kinds![BasicType, FixedPointType, StringType, SubrangeType, DerivedType, CompositeType, SubroutineType];
const LOCAL_SCOPE: Kinds = kinds![Subprogram, LexicalBlock, LexicalBlockFile];
const SCOPE: Kinds = TYPE | LOCAL_SCOPE | kinds![File, CompileUnit, Namespace, CommonBlock, Module];
const VARIABLE: Kinds = kinds![LocalVariable, GlobalVariable];
const TEMPLATE: Kinds = kinds![TemplateTypeParameter, TemplateValueParameter];
const MACRO: Kinds = kinds![Macro, MacroFile];
const COMPUTED: Kinds = VARIABLE | kinds![Expression];
const BOUND: Kinds = NULL | CONSTANT | COMPUTED;
const ENTITY: Kinds = SCOPE
    | VARIABLE
    | TEMPLATE
    | kinds![Subrange, GenericSubrange, Enumerator, Label, ObjCProperty, ImportedEntity, Generic];
const FILE: (Field, Kinds) = (Field::File, NULL | kinds![File]);
const IN_SCOPE: (Field, Kinds) = (Field::Scope, NULL | SCOPE);
const IN_FUNCTION: (Field, Kinds) = (Field::Scope, LOCAL_SCOPE);
const OF_TYPE: (Field, Kinds) = (Field::Type, NULL | TYPE);
const BASED: (Field, Kinds) = (Field::BaseType, NULL | TYPE);
const SIZED: (Field, Kinds) = (Field::Size, BOUND);

/// What each field of a kind of node may hold.
fn fields(kind: NodeKind) -> &'static [(Field, Kinds)] {
    use Field as F;
    const MEMBER_BOUND: Kinds = BOUND | kinds![DerivedType];
    match kind {
        Location => &[IN_FUNCTION, (F::InlinedAt, NULL | kinds![Location])],
        LocalVariable => &[IN_FUNCTION, FILE, (F::Type, NULL | TYPE & !kinds![SubroutineType])],
        LexicalBlock | LexicalBlockFile | Label => &[IN_FUNCTION, FILE],
        DerivedType => &[IN_SCOPE, FILE, BASED, SIZED],
        CompositeType => &[
            IN_SCOPE,
            FILE,
            BASED,
            SIZED,
            (F::VtableHolder, NULL | TYPE),
            (F::Discriminator, NULL | kinds![DerivedType]),
        ],
        Subprogram => &[
            IN_SCOPE,
            FILE,
            (F::Type, NULL | kinds![SubroutineType]),
            (F::ContainingType, NULL | TYPE),
            (F::Declaration, NULL | kinds![Subprogram]),
            (F::Unit, NULL | kinds![CompileUnit]),
        ],
        BasicType | FixedPointType => &[(F::Size, NULL | CONSTANT)],
        Subrange => &[(F::Count, BOUND), (F::LowerBound, BOUND), (F::UpperBound, BOUND), (F::Stride, BOUND)],
        GenericSubrange => &[
            (F::Count, NULL | COMPUTED),
            (F::LowerBound, COMPUTED),
            (F::UpperBound, NULL | COMPUTED),
            (F::Stride, COMPUTED),
        ],
        SubrangeType => &[
            BASED,
            SIZED,
            (F::LowerBound, MEMBER_BOUND),
            (F::UpperBound, MEMBER_BOUND),
            (F::Stride, BOUND),
            (F::Bias, BOUND),
        ],
        CompileUnit => &[(F::File, kinds![File])],
        Namespace => &[IN_SCOPE],
        CommonBlock => &[IN_SCOPE, (F::Declaration, NULL | kinds![GlobalVariable])],
        Macro | Module => &[(F::Name, STRING)],
        MacroFile => &[FILE],
        TemplateTypeParameter | TemplateValueParameter => &[OF_TYPE],
        GlobalVariable => &[IN_SCOPE, FILE, OF_TYPE, (F::Declaration, NULL | kinds![DerivedType])],
        GlobalVariableExpression => &[(F::Var, kinds![GlobalVariable]), (F::Expr, NULL | kinds![Expression])],
        ObjCProperty => &[FILE, OF_TYPE],
        ImportedEntity => &[IN_SCOPE, (F::Entity, NULL | ENTITY)],
        _ => &[],
    }
}

/// The fields that hold a tuple or nothing, and what its items may be.
fn lists(kind: NodeKind) -> &'static [(Field, Kinds)] {
    use Field as F;
    match kind {
        CompositeType => &[(F::Elements, !NULL), (F::TemplateParams, TEMPLATE)],
        SubroutineType => &[(F::Types, NULL | TYPE)],
        Subprogram => &[
            (F::TemplateParams, TEMPLATE),
            (F::RetainedNodes, kinds![LocalVariable, Label, ImportedEntity]),
            (F::ThrownTypes, TYPE),
        ],
        CompileUnit => &[
            (F::Enums, kinds![CompositeType]),
            (F::RetainedTypes, TYPE | kinds![Subprogram]),
            (F::Globals, kinds![GlobalVariableExpression]),
            (F::Imports, kinds![ImportedEntity]),
            (F::Macros, MACRO),
        ],
        MacroFile => &[(F::Nodes, MACRO)],
        _ => &[],
    }
}

macro_rules! tags {
    ($($name:literal),*) => { const { &[$(TAG.of($name)),*] } };
}

/// The tags that a kind of node may have, if it is limited.
fn tags(kind: NodeKind) -> Option<&'static [u64]> {
    Some(match kind {
        DerivedType => tags![
            "member",
            "pointer_type",
            "typedef",
            "const_type",
            "reference_type",
            "rvalue_reference_type",
            "inheritance",
            "ptr_to_member_type",
            "immutable_type",
            "volatile_type",
            "restrict_type",
            "atomic_type",
            "LLVM_ptrauth_type",
            "variable",
            "friend",
            "set_type",
            "template_alias"
        ],
        CompositeType => tags![
            "structure_type",
            "array_type",
            "union_type",
            "enumeration_type",
            "class_type",
            "variant_part",
            "variant",
            "namelist"
        ],
        BasicType => tags!["base_type", "unspecified_type", "string_type"],
        FixedPointType => tags!["base_type"],
        StringType => tags!["string_type"],
        TemplateValueParameter => {
            tags!["template_value_parameter", "GNU_template_template_param", "GNU_template_parameter_pack"]
        }
        ImportedEntity => tags!["imported_module", "imported_declaration"],
        _ => return None,
    })
}

#[inline]
fn kind_of(ctx: &Context, md: Option<Md>) -> Kinds {
    let Some(md) = md else { return NULL };
    ctx.node(md).map_or(if md.as_symbol().is_some() { STRING } else { CONSTANT }, |node| 1 << node.kind() as u32)
}

/// Checks any metadata.
#[inline]
pub fn check(ctx: &Context, md: Md) -> Check {
    if ctx.plain_location(md).is_some_and(|location| is_valid_place(ctx, location.scope, location.inlined_at)) {
        return Ok(());
    }
    let Some(node) = ctx.node(md).filter(|node| node.kind() != Tuple) else { return Ok(()) };
    check_node(ctx, md, node).at_node(md).in_debug_info()
}

/// The rules for a location, which most nodes are, without the tables.
#[inline]
fn is_valid_place(ctx: &Context, scope: Md, inlined_at: Option<Md>) -> bool {
    let in_code = |scope: Node<'_>| match scope.kind() {
        Subprogram => is_definition(scope),
        kind => matches!(kind, LexicalBlock | LexicalBlockFile),
    };
    ctx.node(scope).is_some_and(in_code) && kind_of(ctx, inlined_at) & (NULL | kinds![Location]) != 0
}

#[inline(never)]
fn check_node(ctx: &Context, md: Md, node: Node<'_>) -> Check {
    let kind = node.kind();
    for &(field, allowed) in fields(kind) {
        require!(kind_of(ctx, node.get(field)) & allowed != 0, "the '{field}' of a {kind} is not valid");
    }
    if matches!(kind, Location | LexicalBlock | LexicalBlockFile) {
        let scope = node.get(Field::Scope).and_then(|scope| ctx.node_of(scope, Subprogram));
        require!(scope.is_none_or(is_definition), "the scope of a {kind} is a function that is only declared");
        return Ok(());
    }
    for &(field, allowed) in lists(kind) {
        let Some(list) = node.get(field) else { continue };
        let list = need!(ctx.node_of(list, Tuple), "the '{field}' of a {kind} must be a tuple");
        require!(
            list.items().all(|item| kind_of(ctx, item) & allowed != 0),
            "the '{field}' of a {kind} has an invalid item"
        );
    }
    require!(tags(kind).is_none_or(|tags| tags.contains(&node.number(Field::Tag))), "a {kind} cannot have this tag");
    let references = const { FLAG.of("LValueReference") | FLAG.of("RValueReference") };
    let passings = const { FLAG.of("TypePassByValue") | FLAG.of("TypePassByReference") };
    if matches!(kind, CompositeType | SubroutineType | Subprogram) {
        let has_both = |pair| node.number(Field::Flags) & pair == pair;
        require!(!has_both(references) && !has_both(passings), "the flags of a {kind} contradict each other");
    }
    match kind {
        Expression => debug_expression::check(node).map(drop),
        DerivedType => check_derived_type(ctx, node),
        CompositeType => check_composite_type(ctx, node),
        Subprogram => check_subprogram(ctx, md, node),
        CompileUnit => check_unit(ctx, node),
        GlobalVariableExpression => match [Field::Var, Field::Expr].map(|field| ctx.node(node.get(field)?)) {
            [Some(variable), Some(expression)] => debug_expression::check(expression)?.check_fragment(ctx, variable),
            _ => Ok(()),
        },
        _ => check_other(ctx, node),
    }
}

fn is_definition(subprogram: Node<'_>) -> bool {
    subprogram.number(Field::SpFlags) & const { SUBPROGRAM_FLAG.of("Definition") } != 0
}

fn has_tag(node: Node<'_>, tags: &[u64]) -> bool {
    tags.contains(&node.number(Field::Tag))
}

fn check_derived_type(ctx: &Context, node: Node<'_>) -> Check {
    let extra = kind_of(ctx, node.get(Field::ExtraData));
    require!(
        !has_tag(node, tags!["ptr_to_member_type"]) || extra & (NULL | TYPE) != 0,
        "a pointer to member needs a class"
    );
    let is_static = node.number(Field::Flags) & const { FLAG.of("StaticMember") } != 0;
    require!(is_static || !has_tag(node, tags!["variable"]), "only a static member is tagged as a variable");
    let points = || has_tag(node, tags!["pointer_type", "reference_type", "rvalue_reference_type"]);
    require!(
        node.number(Field::DwarfAddressSpace) == u32::MAX.into() || points(),
        "only a pointer or a reference has an address space"
    );
    if let Some(base) =
        node.get(Field::BaseType).filter(|_| has_tag(node, tags!["set_type"])).and_then(|base| ctx.node(base))
    {
        let countable = matches!(
            ENCODING.name(base.number(Field::Encoding)),
            Some("unsigned" | "signed" | "unsigned_char" | "signed_char" | "boolean")
        );
        require!(
            countable || base.kind() == SubrangeType || has_tag(base, tags!["enumeration_type"]),
            "a set needs a discrete base type"
        );
    }
    Ok(())
}

fn check_composite_type(ctx: &Context, node: Node<'_>) -> Check {
    let (flags, has) = (node.number(Field::Flags), |field| node.get(field).is_some());
    require!(
        flags & const { FLAG.of("ReservedBit4") } == 0,
        "a DICompositeType has a flag that is no longer supported"
    );
    if flags & const { FLAG.of("Vector") } != 0 {
        let elements = node.get(Field::Elements).and_then(|list| ctx.node(list)).filter(|list| list.items().len() == 1);
        let ranged = elements.is_some_and(|list| kind_of(ctx, list.item(0)) & kinds![Subrange, SubrangeType] != 0);
        require!(ranged, "a vector type needs exactly one subrange");
    }
    require!(
        !has(Field::Discriminator) || has_tag(node, tags!["variant_part"]),
        "only a variant part has a discriminator"
    );
    if has_tag(node, tags!["array_type"]) {
        require!(has(Field::BaseType), "an array type needs a base type");
    } else if let Some(field) =
        [Field::DataLocation, Field::Associated, Field::Allocated, Field::Rank].into_iter().find(|&it| has(it))
    {
        fail!("only an array type can have '{field}'");
    }
    Ok(())
}

fn check_subprogram(ctx: &Context, md: Md, node: Node<'_>) -> Check {
    let has = |field| node.get(field).is_some();
    require!(has(Field::File) || node.number(Field::Line) == 0, "a DISubprogram with a line needs a file");
    let declaration = node.get(Field::Declaration).and_then(|declaration| ctx.node(declaration));
    require!(!declaration.is_some_and(is_definition), "the declaration of a DISubprogram is a definition");
    if is_definition(node) {
        require!(
            node.is_distinct() && has(Field::Unit),
            "a DISubprogram that defines must be distinct and have a unit"
        );
        let shared = node.get(Field::Scope).and_then(|scope| ctx.node_of(scope, CompositeType)?.get(Field::Identifier));
        require!(
            shared.is_none() || declaration.is_some(),
            "a method of a type with an identifier needs a declaration"
        );
    } else {
        require!(
            !has(Field::Unit) && !has(Field::Declaration),
            "a DISubprogram that only declares has no unit or declaration"
        );
        let described = node.number(Field::Flags) & const { FLAG.of("AllCallsDescribed") } != 0;
        require!(!described, "only a definition can have all its calls described");
    }
    let retained = node.get(Field::RetainedNodes).and_then(|list| ctx.node(list));
    for item in retained.into_iter().flat_map(|list| list.items()).filter_map(|item| ctx.node(item?)) {
        // Bounded, so that neither a cycle nor absurd nesting can make this slow. Uses are checked in full.
        let outer = |&scope: &Md| {
            ctx.node(scope).filter(|it| matches!(it.kind(), LexicalBlock | LexicalBlockFile))?.get(Field::Scope)
        };
        let outermost = std::iter::successors(item.get(Field::Scope), outer).take(64).last();
        let own = outermost == Some(md) || kind_of(ctx, outermost) & kinds![LexicalBlock, LexicalBlockFile] != 0;
        require!(own, "a DISubprogram retains a node that belongs elsewhere");
    }
    Ok(())
}

fn check_unit(ctx: &Context, node: Node<'_>) -> Check {
    require!(node.is_distinct(), "a DICompileUnit must be distinct");
    let named = node.get(Field::File).and_then(|file| ctx.node(file)?.get(Field::Filename)).is_some();
    require!(named, "the file of a DICompileUnit needs a name");
    let items = |field| {
        node.get(field)
            .and_then(|list| ctx.node(list))
            .into_iter()
            .flat_map(|list| list.items())
            .filter_map(|item| ctx.node(item?))
    };
    require!(
        items(Field::Enums).all(|ty| has_tag(ty, tags!["enumeration_type"])),
        "a DICompileUnit lists an enum that is none"
    );
    require!(!items(Field::RetainedTypes).any(is_definition), "a DICompileUnit cannot retain a function's definition");
    Ok(())
}

fn check_other(ctx: &Context, node: Node<'_>) -> Check {
    let (kind, has) = (node.kind(), |field| node.get(field).is_some());
    let (holds, demand) = match kind {
        Subrange => {
            let count = ctx.md_scalar_int(node.get(Field::Count));
            let counted = count.is_none_or(|count| !count.is_negative() || count.is_all_ones());
            (
                counted && !(has(Field::Count) && has(Field::UpperBound)),
                "has a count of -1 or more, or an upper bound, but not both",
            )
        }
        GenericSubrange => {
            (!(has(Field::Count) && has(Field::UpperBound)), "cannot have both a count and an upper bound")
        }
        GlobalVariable => {
            (has(Field::Type) || node.number(Field::IsDefinition) == 0, "needs a type if it is a definition")
        }
        File => {
            let digits = node.get(Field::Checksum).and_then(|sum| ctx.md_as_string(sum)).unwrap_or_default();
            let length = [0, 32, 40, 64].get(node.number(Field::ChecksumKind) as usize);
            (
                length == Some(&digits.len()) && digits.iter().all(u8::is_ascii_hexdigit),
                "needs a checksum of the stated kind",
            )
        }
        FixedPointType => (
            matches!(ENCODING.name(node.number(Field::Encoding)), Some("signed_fixed" | "unsigned_fixed")),
            "needs a fixed-point encoding",
        ),
        Macro => {
            (matches!(MACINFO.name(node.number(Field::Type)), Some("define" | "undef")), "must define or undefine")
        }
        MacroFile => (MACINFO.name(node.number(Field::Type)) == Some("start_file"), "must start a file"),
        AssignId => (node.is_distinct(), "must be distinct"),
        Generic => (node.number(Field::Tag) != 0, "needs a tag"),
        _ => return Ok(()),
    };
    require!(holds, "a {kind} {demand}");
    Ok(())
}
