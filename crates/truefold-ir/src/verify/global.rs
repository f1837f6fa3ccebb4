//! Global variables, aliases, ifuncs, and what all globals share.

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Check, Locate, attachment, constant, function};
use crate::metadata::NodeKind;
use crate::{
    AttrList, CallingConv, Const, ConstKind, Context, DllStorage, Global, GlobalData, GlobalKind, Linkage, Md, MdKind,
    Module, ObjectFormat, Opcode, Sanitizer, Type, TypeKind, Variable, Visibility,
};

/// How many globals a thread checks at a time.
const BATCH: usize = 256;

/// The signatures with their attributes that have passed.
type Shapes = FxHashSet<(Type, AttrList, CallingConv, bool)>;

/// What relates globals to each other.
struct Relations<'a> {
    ctx: &'a Context,
    subprograms: FxHashSet<Md>,
    /// The constants under an alias: false while they are being visited, and then true.
    aliased: FxHashMap<Const, bool>,
}

pub fn check_all(module: &Module) -> Check {
    let (ctx, (subprograms, aliased)) = (&*module.ctx, Default::default());
    let check_batch = |shapes: &mut Shapes, batch: &[Global]| {
        batch.iter().find_map(|&global| check_alone(ctx, shapes, global).in_global(ctx, global).err())
    };
    let faults = module.globals.par_chunks(BATCH).map_init(Shapes::default, check_batch);
    faults.find_map_first(|fault| fault).map_or(Ok(()), Err)?;
    let mut relations = Relations { ctx, subprograms, aliased };
    module.globals.iter().try_for_each(|&global| relations.check(ctx.global(global)).in_global(ctx, global))?;
    let defined = module.globals.iter().filter(|&&global| ctx.global(global).function().is_some_and(|it| it.defined));
    require!(defined.copied().eq(module.bodies.iter().map(|body| body.function())), "each definition needs one body");
    let is_ifunc = |global: &&Global| matches!(ctx.global(**global).kind, GlobalKind::IFunc(_));
    module
        .globals
        .iter()
        .filter(is_ifunc)
        .try_for_each(|&ifunc| check_ifunc(ctx, ctx.global(ifunc)).in_global(ctx, ifunc))
}

/// Checks what a global says of itself. Its body, and the rules that span a module, are left to [`verify`](super::verify).
pub fn check_one(ctx: &Context, global: Global) -> Result<(), super::VerifyError> {
    let (data, (subprograms, aliased)) = (ctx.global(global), Default::default());
    check_alone(ctx, &mut Shapes::default(), global)?;
    Relations { ctx, subprograms, aliased }.check(data)
}

fn check_alone(ctx: &Context, shapes: &mut Shapes, global: Global) -> Check {
    let data = ctx.global(global);
    check_linkage(ctx, data)?;
    constant::held_by(&data.kind).try_for_each(|held| constant::check_role(constant::role(ctx, held)))?;
    for &(kind, md) in &data.metadata {
        attachment::check_on_global(ctx, global, kind, md).at_node(md)?;
    }
    match &data.kind {
        GlobalKind::Variable(variable) => check_variable(ctx, data, variable),
        GlobalKind::Function(function) => {
            let is_intrinsic = ctx.global_name(global).starts_with(b"llvm.");
            let shape = (data.ty, function.attrs, function.conv, is_intrinsic);
            if !shapes.contains(&shape) {
                function::check_shape(ctx, data.ty, function, is_intrinsic)?;
                shapes.insert(shape);
            }
            function::check(ctx, data, function, is_intrinsic)
        }
        GlobalKind::Alias(_) | GlobalKind::IFunc(_) => Ok(()),
    }
}

impl Relations<'_> {
    fn check(&mut self, data: &GlobalData) -> Check {
        match &data.kind {
            GlobalKind::Function(function) if function.defined => self.claim_subprogram(data).in_debug_info(),
            GlobalKind::Alias(target) => self.check_alias(data, *target),
            _ => Ok(()),
        }
    }

    fn claim_subprogram(&mut self, data: &GlobalData) -> Check {
        let mut own = data.metadata.iter().filter(|entry| entry.0 == MdKind::DBG);
        require!(own.all(|entry| self.subprograms.insert(entry.1)), "two functions have the same DISubprogram");
        Ok(())
    }

    fn check_alias(&mut self, data: &GlobalData, target: Const) -> Check {
        let ctx = self.ctx;
        let external = data.linkage == Linkage::AvailableExternally;
        require!(external || defines_symbol(data.linkage), "an alias cannot have '{}' linkage", data.linkage);
        require!(ctx.const_type(target) == Type::ptr(data.address_space), "an alias must have the type of its target");
        let named = matches!(ctx.const_kind(target), ConstKind::Global(_) | ConstKind::Expr(_));
        require!(named, "an alias must be of a global or a constant expression");
        if external {
            let linkage = ctx.as_global(target).map(|global| ctx.global(global).linkage);
            require!(linkage == Some(data.linkage), "an 'available_externally' alias needs a target that is so too");
        }
        let mut pending = vec![(target, false)];
        while let Some((constant, finished)) = pending.pop() {
            let reached = ctx.as_global(constant).map(|global| ctx.global(global));
            let elsewhere = reached.is_some_and(is_declaration_for_linker);
            require!(external || !elsewhere, "an alias must lead to a definition");
            match self.aliased.insert(constant, true) {
                _ if finished => continue,
                Some(true) => continue,
                Some(false) => fail!("aliases form a cycle"),
                None => _ = self.aliased.insert(constant, false),
            }
            pending.push((constant, true));
            pending.extend(ctx.const_operands(constant).iter().map(|&part| (part, false)));
            if let Some(GlobalData { kind: GlobalKind::Alias(next), linkage, .. }) = reached {
                require!(!linkage.is_interposable(), "an alias cannot lead to an alias that may be replaced");
                pending.push((*next, false));
            }
        }
        Ok(())
    }
}

fn defines_symbol(linkage: Linkage) -> bool {
    !matches!(linkage, Linkage::AvailableExternally | Linkage::Common | Linkage::Appending | Linkage::ExternWeak)
}

fn is_declaration_for_linker(data: &GlobalData) -> bool {
    data.is_declaration() || data.linkage == Linkage::AvailableExternally
}

fn check_linkage(ctx: &Context, data: &GlobalData) -> Check {
    let (linkage, visible) = (data.linkage, data.visibility == Visibility::Default);
    let external = matches!(linkage, Linkage::External | Linkage::ExternWeak);
    require!(external || !data.is_declaration(), "a declaration cannot have '{linkage}' linkage");
    let is_array = data.variable().is_some() && data.ty.is_array();
    require!(linkage != Linkage::Appending || is_array, "only an array can have 'appending' linkage");
    require!(data.comdat.is_none() || !is_declaration_for_linker(data), "a declaration cannot be in a comdat");
    match data.dll_storage {
        Some(DllStorage::Export) => {
            require!(data.visibility != Visibility::Hidden, "a hidden global cannot be exported")
        }
        Some(DllStorage::Import) => {
            let imported = visible && !data.dso_local && is_declaration_for_linker(data);
            require!(imported, "'dllimport' needs a declaration with default visibility that is not 'dso_local'");
        }
        None => {}
    }
    if let Some(comdat) = data.comdat.filter(|_| ctx.triple().format == ObjectFormat::Coff) {
        let leader = ctx.find_global(ctx.bytes(comdat.name)).map(|leader| ctx.global(leader).linkage);
        require!(leader != Some(Linkage::Private), "the global that a comdat is named for cannot be private");
    }
    Ok(())
}

fn check_variable(ctx: &Context, data: &GlobalData, variable: &Variable) -> Check {
    require!(super::operation::is_data(data.ty) && data.ty != Type::TOKEN, "a variable cannot have this type");
    if let Some(initializer) = variable.initializer {
        require!(ctx.const_type(initializer) == data.ty, "the initializer does not have the variable's type");
        require!(ctx.is_sized(data.ty), "an initializer needs a sized type");
        let blank = ctx.is_zero(initializer) && !variable.constant && data.comdat.is_none();
        require!(
            data.linkage != Linkage::Common || blank,
            "a 'common' variable must be zero, not constant, and in no comdat"
        );
    }
    require!(!ctx.is_scalable(data.ty), "a variable cannot hold a scalable type");
    require!(!ctx.holds_target_type(data.ty, |info| !info.can_be_global), "a variable cannot hold this target type");
    let tagged = variable.sanitizers >> Sanitizer::Memtag as u8 & 1 != 0;
    require!(!tagged || data.section.is_none(), "a variable with 'sanitize_memtag' cannot have a section");
    if constant::is_used_list(ctx, data) || constant::is_constructor_list(ctx, data) {
        check_reserved(ctx, data, variable)?;
    }
    let check_description = |md| {
        let described = ctx.node_of(md, NodeKind::GlobalVariableExpression).is_some();
        require!(described, "a variable's !dbg must be a DIGlobalVariableExpression");
        Ok(())
    };
    let mut descriptions = data.metadata.iter().filter(|entry| entry.0 == MdKind::DBG);
    descriptions.try_for_each(|entry| check_description(entry.1).in_debug_info())
}

/// `llvm.used`, `llvm.global_ctors` and their kin.
fn check_reserved(ctx: &Context, data: &GlobalData, variable: &Variable) -> Check {
    require!(data.is_declaration() || data.linkage == Linkage::Appending, "this variable needs 'appending' linkage");
    let TypeKind::Array(array) = ctx.type_kind(data.ty) else { return Ok(()) };
    if constant::is_constructor_list(ctx, data) {
        let function = Type::ptr(ctx.layout().program_space);
        let fields = if let TypeKind::Struct(Some(body)) = ctx.type_kind(array.element) { &*body.fields } else { &[] };
        let fits = matches!(*fields, [Type::I32, second, third] if second == function && third.is_ptr());
        require!(fits, "each entry must be a priority, a function and a pointer");
    } else if let Some(list) = variable.initializer {
        let is_named =
            |&member: &Const| ctx.as_global(strip_casts(ctx, member)).is_some_and(|it| ctx.global(it).name.is_some());
        let listed = matches!(ctx.const_kind(list), ConstKind::Aggregate(members) if members.iter().all(is_named));
        require!(array.element.is_ptr() && (listed || array.len == 0), "each entry must be a named global");
    }
    Ok(())
}

fn strip_casts(ctx: &Context, mut constant: Const) -> Const {
    while let ConstKind::Expr(expr) = ctx.const_kind(constant) {
        let stays =
            expr.op.opcode == Opcode::GetElementPtr && expr.operands[1..].iter().all(|&index| ctx.is_zero(index));
        if !stays && !matches!(expr.op.opcode, Opcode::BitCast | Opcode::AddrSpaceCast) {
            break;
        }
        constant = expr.operands[0];
    }
    constant
}

/// Runs once aliases are known to have no cycle.
fn check_ifunc(ctx: &Context, data: &GlobalData) -> Check {
    require!(defines_symbol(data.linkage), "an ifunc cannot have '{}' linkage", data.linkage);
    let plain = data.metadata.iter().all(|entry| !matches!(entry.0, MdKind::DBG | MdKind::PROF));
    require!(plain, "an ifunc cannot have !dbg or !prof");
    let target = |data: &GlobalData| constant::held_by(&data.kind).next();
    require!(
        target(data).map(|it| ctx.const_type(it)) == Some(Type::ptr(data.address_space)),
        "the resolver has the wrong type"
    );
    let follow = |data: &GlobalData| Some(ctx.global(ctx.as_global(strip_casts(ctx, target(data)?))?));
    let mut chain = std::iter::successors(follow(data), |data| follow(data));
    let resolver = chain.find(|data| !matches!(data.kind, GlobalKind::Alias(_)));
    let resolver = need!(resolver.filter(|data| data.function().is_some()), "an ifunc's resolver must be a function");
    require!(!is_declaration_for_linker(resolver), "an ifunc's resolver must be defined");
    require!(ctx.signature(resolver.ty).result().is_ptr(), "an ifunc's resolver must return a pointer");
    Ok(())
}
