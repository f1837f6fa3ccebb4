//! The functions of the C library. Some are modelled; the others are only known to mean more than an unknown call.

use truefold_ir::{Align, AttrKind, AttrList, Context, Flags, Global, Intrinsic, MemoryKind, Opcode, Operation, Type};

use super::call::Site;
use super::promise::flags_of;
use super::scope::Breach;
use super::{Code, Lanes, Locals, Machine, Run, Span};
use crate::meaning::{Kind, Lane};
use crate::term::{ChoiceKind, Term};

/// How many bytes of a string are read, if they are not known.
const MAX_UNKNOWN_BYTES: u32 = 6;
/// How many bytes of a string are read at all.
const MAX_BYTES: u64 = 1 << 16;

/// Functions of `math.h` that no intrinsic stands for, less their `f` or `l`.
const MATH: &str = "acosh asinh atanh cabs cbrt cospi erf erfc expm1 fdim fmod frexp hypot ilogb lgamma log1p logb modf nan \
    nextafter nexttoward remainder remquo scalbln scalbn sincos sincospi sinpi tgamma fmax fmin fmaximum_num fminimum_num";

const OTHERS: &str = "abort abs aligned_alloc atexit atof atoi atol atoll bcmp bcopy bzero calloc exit _Exit ffs ffsl ffsll \
    fiprintf fls flsl flsll fprintf fputc fputs free fwrite iprintf isascii isdigit labs llabs malloc memalign memccpy \
    memchr memcmp memcpy memmove mempcpy memrchr memset perror posix_memalign printf putc putchar puts realloc reallocf \
    reallocarray siprintf snprintf sprintf stpcpy stpncpy strcat strchr strcmp strcpy strcspn strdup strlcat strlcpy \
    strlen strncat strncmp strncpy strndup strnlen strpbrk strrchr strspn strstr strtod strtof strtol strtold strtoll \
    strtoul strtoull toascii valloc vec_calloc vec_free vec_malloc vec_realloc vfprintf vsnprintf vsprintf wcslen";

/// Functions of C and POSIX to whose declarations passes add attributes.
const DECLARED: &str = "access bsearch chmod chown clearerr closedir ctermid execl execle execlp execv execvP execve execvp \
    execvpe fclose fdopen feof ferror fflush fgetc fgetpos fgets fileno flockfile fopen fork fread fscanf fseek fseeko \
    fsetpos fstat fstatvfs ftell ftello ftrylockfile funlockfile getc getchar getenv getitimer getlogin_r getpwnam gets \
    gettimeofday htonl htons lchown lstat memset_pattern16 memset_pattern4 memset_pattern8 mkdir mktime ntohl ntohs open \
    opendir pclose popen pread pvalloc pwrite qsort read readlink realpath remove rename rewind rmdir scanf setbuf \
    setitimer setvbuf sscanf stat statvfs strcasecmp strcoll strncasecmp strtok strtok_r strxfrm system times tmpfile \
    uname ungetc unlink unsetenv utime utimes vfscanf vprintf vscanf vsscanf write _exit _IO_getc _IO_putc _ZSt9terminatev";

/// The names that a function of `math.h` may have without its suffix.
fn stems(name: &str) -> impl Iterator<Item = &str> {
    [Some(name), name.strip_suffix(['f', 'l'])].into_iter().flatten()
}

fn math_intrinsic(name: &str) -> Option<Intrinsic> {
    const NAMES: &str = "acos asin atan atan2 ceil copysign cos cosh exp exp10 exp2 fabs floor fma ldexp log log10 log2 \
        nearbyint pow rint round roundeven sin sinh sqrt tan tanh trunc";
    stems(name).find_map(|stem| match stem {
        "fmin" => Some(Intrinsic::MINNUM),
        "fmax" => Some(Intrinsic::MAXNUM),
        _ => {
            NAMES.split(' ').find(|&known| known == stem).and_then(|stem| Intrinsic::from_name(format!("llvm.{stem}")))
        }
    })
}

/// Whether a pass may know more attributes of a function by its name, though nothing else.
pub(super) fn has_known_attributes(name: &str) -> bool {
    let stem = name.trim_end_matches("_unlocked").trim_end_matches("64");
    DECLARED.split(' ').any(|known| known == stem || known == name)
}

/// Whether a pass may know what a call does by its callee's name, or by its being an allocator.
pub fn is_library(ctx: &Context, callee: Option<Global>, name: &str, lists: [AttrList; 2]) -> bool {
    let is_local = callee.is_some_and(|callee| ctx.global(callee).linkage.is_local());
    let is_named = || {
        ["__", "_Zn", "_Zd", "??2", "??3", "??_U", "??_V"].iter().any(|prefix| name.starts_with(prefix))
            || OTHERS.split(' ').any(|known| known == name.trim_end_matches("_unlocked"))
            || stems(name).any(|stem| MATH.split(' ').any(|known| known == stem))
            || math_intrinsic(name).is_some()
    };
    lists.iter().any(|&list| ctx.fn_attrs(list).has(AttrKind::AllocKind))
        || !name.starts_with("llvm.") && !is_local && is_named()
}

/// Whether a call in a function, with these attributes, may be taken for one to the library's function of that name.
pub fn is_builtin(code: Code<'_>, lists: [AttrList; 2], name: &str) -> bool {
    let has = |kind| lists.iter().any(|&list| code.ctx.fn_attrs(list).has(kind));
    let is_barred = |key: &&str| code.ctx.fn_attrs(code.attrs()).string(code.ctx, key).is_some();
    (!has(AttrKind::NoBuiltin) || has(AttrKind::Builtin))
        && !has(AttrKind::StrictFp)
        && !["no-builtins", &format!("no-builtin-{name}")].iter().any(is_barred)
}

impl<'t> Machine<'t, '_> {
    /// The result of a call to a library function, if that is modelled.
    pub(super) fn library_call(&mut self, site: &Site<'t, '_>, locals: &Locals) -> Run<Option<Lanes<'t>>> {
        let (code @ Code { ctx, body }, inst, name, args) = (site.code, site.inst, site.name.as_str(), &site.args);
        let is_forbidden = !is_builtin(code, site.lists, name);
        let is_defined = site.callee.is_none_or(|callee| !ctx.global(callee).is_declaration());
        if args.iter().any(|arg| arg.len() != 1) || if self.setup.is_program { is_defined } else { is_forbidden } {
            return Ok(None);
        }
        if let Some(result) = self.heap_call(site, locals)? {
            return Ok(Some(result));
        }
        let (ty, flags, lanes) = (body.op(inst).ty, flags_of(code, inst), args.concat());
        let types: Vec<_> = body.arguments(inst).iter().map(|&arg| body.type_of(ctx, arg)).collect();
        if ty.is_float() {
            let result = match math_intrinsic(name) {
                Some(id) if Self::fits_math(id, ty, &types) => {
                    let any_zero = Flags::NSZ.when(matches!(id, Intrinsic::MINNUM | Intrinsic::MAXNUM));
                    self.meaning.intrinsic(id, flags | any_zero, ty, &lanes)
                }
                None if stems(name).any(|stem| stem == "fmod") && types == [ty, ty] => {
                    self.meaning.operation(&Operation::new(Opcode::FRem, ty).with_flags(flags), ty, &lanes)
                }
                _ => None,
            };
            let is_exact = stems(name).any(|it| {
                "fabs copysign fmin fmax floor ceil trunc round rint nearbyint roundeven"
                    .split(' ')
                    .any(|exact| exact == it)
            });
            if result.is_some() && !is_exact && site.promises.effects.writes() {
                self.heed_state(Breach::Possible, MemoryKind::Errno);
                self.partial.push(name.into());
            }
            return Ok(result.map(|lane| vec![lane]));
        }
        let letter = |ty: &Type| {
            if ty.is_ptr() {
                'p'
            } else if ty.int_width().is_some_and(|it| (16..=64).contains(&it)) {
                'i'
            } else {
                '-'
            }
        };
        let signature: String = types.iter().chain([&ty]).map(letter).collect();
        self.integer_call(name, &signature, ty, &lanes)
    }

    /// What is known of the result of `operator new`.
    pub(super) fn keep_allocation(&mut self, name: &str, args: &[Lanes<'t>], result: &[Lane<'t>]) {
        let is_new = name.starts_with("_Znw") || name.starts_with("_Zna");
        let (&[pointer], args) = (result, args.concat()) else { return };
        let size = match &args[..] {
            _ if self.setup.is_program || !matches!(pointer.kind, Kind::Pointer(_)) => return,
            [size, ..] if is_new => size.bits.resize(64, false),
            _ => return,
        };
        let (is_null, may_fail) = (pointer.bits.is_zero(), name.contains("nothrow"));
        self.fail_if(pointer.poison | (is_null & self.terms.bool(!may_fail)), "the allocator gives no object");
        self.require_access(Span { pointer, size, align: Align::ONE }, true, !is_null & !size.is_zero());
        if let Some(align) =
            args.get(1).filter(|_| name.contains("align_val")).and_then(|it| Align::from_bytes(it.bits.small_value()?))
        {
            let is_aligned = self.is_aligned(pointer, align);
            self.fail_if(!is_aligned, "the allocator gives no aligned object");
        }
    }

    fn fits_math(id: Intrinsic, ty: Type, types: &[Type]) -> bool {
        use Intrinsic as I;
        match id {
            I::LDEXP => matches!(types, [x, power] if *x == ty && power.is_int()),
            I::FMA => types == [ty; 3],
            I::ATAN2 | I::COPYSIGN | I::POW | I::MINNUM | I::MAXNUM => types == [ty; 2],
            _ => types == [ty],
        }
    }

    /// `signature` has `p` for a pointer and `i` for an integer, for each argument and then the result.
    fn integer_call(&mut self, name: &str, signature: &str, ty: Type, args: &[Lane<'t>]) -> Run<Option<Lanes<'t>>> {
        let terms = self.terms;
        let width = if ty == Type::VOID || signature.ends_with('-') { 64 } else { self.width(ty) };
        let number = |bits: Term<'t>| Lane::int(bits.resize(width, false)).poisoned_by(args);
        let result = match (name, signature, args) {
            ("abs" | "labs" | "llabs", "ii", &[x]) => {
                number(x.bits.sign().ite(-x.bits, x.bits)).poisoned_if(x.bits.eq(x.bits.signed_min()))
            }
            ("isascii", "ii", &[x]) => number(x.bits.ult(x.bits.like(128))),
            ("isdigit", "ii", &[x]) => number((x.bits - x.bits.like(48)).ult(x.bits.like(10))),
            ("toascii", "ii", &[x]) => number(x.bits.trunc(7)),
            ("ffs" | "ffsl" | "ffsll", "ii", &[x]) => {
                number(x.bits.is_zero().ite(terms.int(8, 0), x.bits.count_zeros(false).zext(8) + terms.int(8, 1)))
            }
            ("fls" | "flsl" | "flsll", "ii", &[x]) => {
                number(terms.int(8, x.bits.width().into()) - x.bits.count_zeros(true).zext(8))
            }
            ("memset", "piip", &[to, value, length]) => self.fill(to, value, length).map(|()| to)?,
            ("memcpy" | "memmove", "ppip", &[to, from, length]) => {
                self.copy(to, from, length, name == "memmove").map(|()| to)?
            }
            ("strlen", "pi", &[string]) => number(self.scan([string], None, |[byte]| byte.is_zero())?.0),
            ("strnlen", "pii", &[string, limit]) => {
                number(self.scan([string], Some(limit), |[byte]| byte.is_zero())?.0)
            }
            ("strcpy" | "stpcpy", "ppp", &[to, from]) => {
                let length = self.scan([from], None, |[byte]| byte.is_zero())?.0;
                self.copy(to, from, Lane::int(length + length.like(1)), false)?;
                if name == "strcpy" { to } else { Self::advanced(to, length.trunc(to.bits.width())) }
            }
            ("strchr", "pip", &[string, wanted]) | ("memchr", "piip", &[string, wanted, _]) => {
                let (wanted, limit) = (wanted.bits.trunc(8), args.get(2).copied());
                let stops = |[byte]: [Term<'t>; 1]| byte.eq(wanted) | (byte.is_zero() & terms.bool(limit.is_none()));
                let (offset, stopped, [byte]) = self.scan([string], limit, stops)?;
                let (found, null) = (Self::advanced(string, offset.trunc(width)), self.scalar(ty, terms.int(width, 0)));
                Lane::select(stopped & byte.eq(wanted), found, null).poisoned_if(args[1].poison)
            }
            ("strcmp", "ppi", &[a, b]) | ("strncmp" | "memcmp" | "bcmp", "ppii", &[a, b, _]) => {
                let (is_string, limit) = (name.starts_with("str"), args.get(2).copied());
                for (pointer, limit) in [a, b].into_iter().filter(|_| !is_string).filter_map(|it| Some((it, limit?))) {
                    let span = Span { pointer, size: limit.bits.resize(64, false), align: Align::ONE };
                    self.require_access(span, false, !span.size.is_zero());
                }
                let (_, stopped, [x, y]) =
                    self.scan([a, b], limit, |[x, y]| x.ne(y) | (x.is_zero() & terms.bool(is_string)))?;
                // Only the sign is specified, and for `bcmp` not even that.
                let difference = x.zext(width) - y.zext(width);
                let other = self.meaning.choose(ChoiceKind::Frozen, width, difference);
                let is_allowed = !other.is_zero() & (terms.bool(name == "bcmp") | other.sign().eq(difference.sign()));
                Lane::int((stopped & x.ne(y)).ite(is_allowed.ite(other, difference), difference.like(0)))
            }
            _ => return Ok(None),
        };
        Ok(Some(vec![result]))
    }

    /// Reads strings in step until `stops` holds of their bytes, or `limit` have been read. Gives the offset that it
    /// came to, whether `stops` held, and the bytes there.
    fn scan<const N: usize>(
        &mut self,
        strings: [Lane<'t>; N],
        limit: Option<Lane<'t>>,
        stops: impl Fn([Term<'t>; N]) -> Term<'t>,
    ) -> Run<(Term<'t>, Term<'t>, [Term<'t>; N])> {
        let terms = self.terms;
        self.require_defined(limit.as_slice(), "the length is poison or undef");
        let (mut going, mut stopped, mut unknown) = (terms.bool(true), terms.bool(false), 0);
        let (mut offset, mut last) = (terms.int(64, 0), [terms.int(8, 0); N]);
        for index in 0.. {
            let here = terms.int(64, index);
            offset = going.ite(here, offset);
            going = going & limit.map_or(going, |limit| here.ult(limit.bits.resize(64, false)));
            if going.is_false() || self.state.path.is_false() || unknown > MAX_UNKNOWN_BYTES || index == MAX_BYTES {
                break;
            }
            let mut bytes = last;
            for ((string, byte), last) in strings.into_iter().zip(&mut bytes).zip(&mut last) {
                let pointer = Self::advanced(string, here.trunc(string.bits.width()));
                self.make_access(Span { pointer, size: here.like(1), align: Align::ONE }, false, going);
                let found = self.fetch_bytes(pointer, 1, Align::ONE)?[0];
                self.fail_if(going & found.poison, "it reads poison");
                unknown += u32::from(!found.bits.is_const());
                (*byte, *last) = (found.bits, going.ite(found.bits, *last));
            }
            stopped = stopped | (going & stops(bytes));
            going = going & !stops(bytes);
        }
        self.cut_if(going);
        Ok((offset, stopped, last))
    }
}
