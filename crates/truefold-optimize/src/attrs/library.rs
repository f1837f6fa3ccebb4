//! `inferattrs`: declarations of the C library's functions get the attributes that its standard implies.
//!
//! ```text
//! declare i64 @strlen(ptr)   =>   declare i64 @strlen(ptr readonly captures(none)) nounwind willreturn memory(argmem: read)
//! ```
//!
//! A declaration with another prototype is left alone, and so is a name for which any function has `no-builtin`.

use truefold_ir::{
    AllocKind, AttrKind, AttrList, Attribute, CallingConv, Captures, Context, Global, GlobalKind, MemoryAccess,
    MemoryEffects, MemoryKind, Module, Place, Type, require,
};

/// What a function does besides reading and writing through its arguments.
#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Nothing,
    /// It may set `errno`.
    Math,
    /// It may touch any memory, but does not unwind.
    System,
    /// It makes, moves or frees a heap block. The number is the first of the arguments that give the size.
    Heap(AllocKind, u32),
}

/// A function's kind and prototype. The result comes first: `v` is nothing, `i` any integer, `f` any float, and `.`
/// further arguments. A pointer is `r` if it is only read, `w` if only written and `b` if both; in capitals if the
/// function may keep or return it. `P` is any other pointer.
fn describe(name: &str) -> Option<(Kind, &'static str)> {
    use AllocKind as A;
    Some(match name {
        "strlen" => (Kind::Nothing, "ir"),
        "strnlen" => (Kind::Nothing, "iri"),
        "strcmp" | "strspn" | "strcspn" => (Kind::Nothing, "irr"),
        "strncmp" | "memcmp" | "bcmp" => (Kind::Nothing, "irri"),
        "strchr" | "strrchr" => (Kind::Nothing, "PRi"),
        "memchr" | "memrchr" => (Kind::Nothing, "PRii"),
        "strstr" | "strpbrk" => (Kind::Nothing, "PRr"),
        "strcpy" | "stpcpy" => (Kind::Nothing, "PWr"),
        "strncpy" | "stpncpy" | "memcpy" | "memmove" | "mempcpy" => (Kind::Nothing, "PWri"),
        "strcat" => (Kind::Nothing, "PBr"),
        "strncat" => (Kind::Nothing, "PBri"),
        "memset" => (Kind::Nothing, "PWii"),
        "malloc" => (Kind::Heap(A::ALLOC | A::UNINITIALIZED, 0), "Pi"),
        "calloc" => (Kind::Heap(A::ALLOC | A::ZEROED, 0), "Pii"),
        "realloc" => (Kind::Heap(A::REALLOC, 1), "Pbi"),
        "free" => (Kind::Heap(A::FREE, 0), "vb"),
        "atoi" | "atol" | "atoll" | "puts" => (Kind::System, "ir"),
        "atof" => (Kind::System, "fr"),
        "strtol" | "strtoll" | "strtoul" | "strtoull" => (Kind::System, "iRwi"),
        "strtod" | "strtof" => (Kind::System, "fRw"),
        "printf" => (Kind::System, "ir."),
        "sprintf" | "fprintf" => (Kind::System, "ibr."),
        "snprintf" => (Kind::System, "iwir."),
        "putchar" => (Kind::System, "ii"),
        "fputc" | "putc" => (Kind::System, "iib"),
        "fputs" => (Kind::System, "irb"),
        "fwrite" => (Kind::System, "iriib"),
        "fread" => (Kind::System, "ibiib"),
        "frexp" | "frexpf" | "modf" | "modff" => (Kind::Nothing, "ffw"),
        _ => (Kind::Math, math_prototype(name).or_else(|| math_prototype(name.strip_suffix(['f', 'l'])?))?),
    })
}

fn math_prototype(name: &str) -> Option<&'static str> {
    match name {
        "acos" | "acosh" | "asin" | "asinh" | "atan" | "atanh" | "cbrt" | "cos" | "cosh" | "erf" | "exp" | "exp2"
        | "expm1" | "log" | "log10" | "log1p" | "log2" | "logb" | "sin" | "sinh" | "sqrt" | "tan" | "tanh" => {
            Some("ff")
        }
        "atan2" | "fdim" | "fmod" | "hypot" | "pow" | "remainder" => Some("fff"),
        "ldexp" | "scalbn" => Some("ffi"),
        _ => None,
    }
}

pub(crate) fn run(module: &mut Module) -> bool {
    let ctx = &*module.ctx;
    // One function that opts out of a name is enough to doubt what the name means.
    let mut users: Vec<Global> = module.bodies.iter().map(|body| body.function()).collect();
    users.dedup_by_key(|&mut user| ctx.global(user).function().map(|it| ctx.attr_set_at(it.attrs, Place::Function)));
    let described = |&global: &Global| Some((global, attributes(ctx, global, &users)?));
    let changed: Vec<_> = module.globals.iter().filter_map(described).collect();
    for &(global, attrs) in &changed {
        if let GlobalKind::Function(function) = &mut module.ctx.global_mut(global).kind {
            function.attrs = attrs;
        }
    }
    !changed.is_empty()
}

fn attributes(ctx: &Context, global: Global, users: &[Global]) -> Option<AttrList> {
    let function = ctx.global(global).function().filter(|it| !it.defined && it.conv == CallingConv::C)?;
    let name = str::from_utf8(ctx.global_name(global)).ok()?;
    let (kind, prototype) = describe(name)?;
    let (signature, own) = (ctx.signature(ctx.global(global).ty), ctx.fn_attrs(function.attrs));
    let letters = prototype.trim_end_matches('.').as_bytes();
    let suits = |(letter, ty): (&u8, Type)| match letter {
        b'v' => ty == Type::VOID,
        b'i' => ty.is_int(),
        b'f' => ty.is_float(),
        _ => ty.is_ptr(),
    };
    let is_the_librarys = signature.is_variadic() == prototype.ends_with('.')
        && letters.len() == signature.params().len() + 1
        && letters.iter().zip([signature.result()].into_iter().chain(signature.params().iter().copied())).all(suits)
        && !own.has(AttrKind::NoBuiltin)
        && !own.has(AttrKind::OptNone)
        && users.iter().chain([&global]).all(|&user| ctx.policy(user).knows_library(name));
    require(is_the_librarys)?;

    let mut list = function.attrs;
    let mut add = |place, attribute: Attribute| {
        let has = attribute.kind().is_some_and(|kind| ctx.attrs(ctx.attr_set_at(list, place)).has(kind));
        list = if has { list } else { ctx.with_attr(list, place, attribute) };
    };
    let mut effects = MemoryEffects::NONE;
    for (position, letter) in letters[1..].iter().enumerate() {
        let (access, limit) = match letter.to_ascii_lowercase() {
            b'r' => (MemoryAccess::Read, Some(AttrKind::ReadOnly)),
            b'w' => (MemoryAccess::Write, Some(AttrKind::WriteOnly)),
            b'b' => (MemoryAccess::ReadWrite, None),
            _ => continue,
        };
        effects = effects | MemoryEffects::only(MemoryKind::Argument, access);
        if let Some(limit) = limit.filter(|_| !says_how_it_is_used(ctx, function.attrs, position)) {
            add(Place::Param(position), limit.into());
        }
        if letter.is_ascii_lowercase() {
            add(Place::Param(position), Captures::NONE.into());
        }
    }
    let errno = MemoryEffects::only(MemoryKind::Errno, MemoryAccess::Write);
    add(Place::Function, AttrKind::NoUnwind.into());
    match kind {
        Kind::System => return Some(list).filter(|&list| list != function.attrs),
        Kind::Nothing | Kind::Math => {
            [AttrKind::NoFree, AttrKind::NoCallback].into_iter().for_each(|kind| add(Place::Function, kind.into()));
            effects = if kind == Kind::Math { effects | errno } else { effects };
        }
        Kind::Heap(role, size) => {
            effects = effects | errno | MemoryEffects::only(MemoryKind::Inaccessible, MemoryAccess::ReadWrite);
            add(Place::Function, role.into());
            add(Place::Function, ctx.string_attr("alloc-family", "malloc"));
            match role.contains(AllocKind::ALLOC) {
                true => add(Place::Function, AttrKind::NoFree.into()),
                false => add(Place::Param(0), AttrKind::AllocPtr.into()),
            }
            if role != AllocKind::FREE {
                add(Place::Result, AttrKind::NoAlias.into());
                add(Place::Function, Attribute::alloc_size(size, role.contains(AllocKind::ZEROED).then_some(1)));
            }
        }
    }
    add(Place::Function, AttrKind::WillReturn.into());
    // Where the environment matters, math also reads the rounding mode and raises exceptions.
    let is_strict = kind == Kind::Math && users.iter().any(|&user| ctx.policy(user).is_strict_float());
    if !is_strict && !ctx.attr_kinds(list).contains(AttrKind::Writable) {
        list = ctx.with_attr(list, Place::Function, effects & own.memory());
    }
    Some(list).filter(|&list| list != function.attrs)
}

fn says_how_it_is_used(ctx: &Context, list: AttrList, position: usize) -> bool {
    use AttrKind::{ReadNone, ReadOnly, Writable, WriteOnly};
    [ReadNone, ReadOnly, WriteOnly, Writable].into_iter().any(|kind| ctx.param_attrs(list, position).has(kind))
}
