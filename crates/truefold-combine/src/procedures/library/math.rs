//! The functions of `math.h`, and the intrinsics that stand for them.

use smallvec::SmallVec;
use truefold_ir::pattern::{any, intrinsic, unary};
use truefold_ir::{
    AttrKind, Attribute, DenormalKind, Editor, Flags, Float, FloatFormat, FpClass, Inst, Intrinsic, MemoryEffects,
    Opcode, Os, Place, Type, Value, eval,
};
use truefold_transform::require;

use super::{LibraryCall, functions};

/// How many instructions deep a sum of squares is followed.
const MAX_SQUARES: u8 = 6;

/// The functions that are their intrinsic, since they never set `errno`.
const EXACT: [(&str, Intrinsic); 11] = [
    ("fabs", Intrinsic::FABS),
    ("copysign", Intrinsic::COPYSIGN),
    ("ceil", Intrinsic::CEIL),
    ("floor", Intrinsic::FLOOR),
    ("trunc", Intrinsic::TRUNC),
    ("round", Intrinsic::ROUND),
    ("roundeven", Intrinsic::ROUNDEVEN),
    ("rint", Intrinsic::RINT),
    ("nearbyint", Intrinsic::NEARBYINT),
    ("fmin", Intrinsic::MINNUM),
    ("fmax", Intrinsic::MAXNUM),
];

/// The functions that are their intrinsic, but for `errno`.
const INEXACT: [(&str, Intrinsic); 11] = [
    ("pow", Intrinsic::POW),
    ("sqrt", Intrinsic::SQRT),
    ("exp", Intrinsic::EXP),
    ("exp2", Intrinsic::EXP2),
    ("exp10", Intrinsic::EXP10),
    ("log", Intrinsic::LOG),
    ("log2", Intrinsic::LOG2),
    ("log10", Intrinsic::LOG10),
    ("sin", Intrinsic::SIN),
    ("cos", Intrinsic::COS),
    ("ldexp", Intrinsic::LDEXP),
];

/// The math function that a call of the library or of an intrinsic computes.
pub(super) fn name_of(ed: &Editor<'_>, inst: Inst) -> Option<&'static str> {
    match ed.intrinsic_of(inst) {
        Some(id) => INEXACT.iter().find(|entry| entry.1 == id).map(|entry| entry.0),
        None => functions::called(ed, Some(inst).filter(|&inst| ed.opcode(inst) == Opcode::Call)?),
    }
}

impl LibraryCall<'_, '_, '_> {
    pub fn flags(&self) -> Flags {
        self.cx.ed.flags(self.inst)
    }

    pub fn is_intrinsic(&self) -> bool {
        self.cx.ed.intrinsic_of(self.inst).is_some()
    }

    /// Whether the call leaves `errno` alone.
    pub fn is_pure(&self) -> bool {
        self.cx.ed.call_effects(self.ctx, self.inst) == MemoryEffects::NONE
    }

    /// Whether `errno` need not be set as it would have been: the call never sets it, or asks only for an approximation,
    /// whose errors are its own.
    pub fn may_lose_errno(&self, call: Inst) -> bool {
        !self.cx.ed.may_write(self.ctx, call) || self.cx.ed.flags(call).contains(Flags::AFN)
    }

    pub fn is_strict(&self) -> bool {
        self.cx.ed.policy().is_strict_float() || self.cx.ed.call_has(self.ctx, self.inst, AttrKind::StrictFp)
    }

    pub fn float(&self, number: f64) -> Value {
        let format = self.ctx.scalar_type(self.ty).float_format().expect("the result is a float");
        self.ctx.float(self.ty, Float::from_f64(format, number)).into()
    }

    pub fn is_never(&mut self, value: Value, classes: FpClass) -> bool {
        self.cx.facts.fp_classes(self.cx.ed, value, self.inst).never(classes)
    }

    /// Whether [`Self::apply`] can call a function.
    pub fn can_apply(&self, name: &str) -> bool {
        if self.is_pure() { !functions::is_own_math(self.cx.ed, name, self.ty) } else { self.function(name).is_some() }
    }

    /// Calls a function that has an intrinsic. It sets `errno` only if this call may.
    pub fn apply(&mut self, name: &str, args: &[Value]) -> Option<Value> {
        if !self.is_pure() {
            return self.call_named(name, args);
        }
        let id = INEXACT.iter().find(|entry| entry.0 == name)?.1;
        let types = [self.ty, self.cx.ed.ty(*args.last()?)];
        Some(self.intrinsic(id, &types[..if id == Intrinsic::LDEXP { 2 } else { 1 }], args))
    }

    /// The call, with one use, that gives an argument, if it has these flags; and its function.
    pub fn inner_call(&self, position: usize, flags: Flags) -> Option<(Inst, &'static str)> {
        let ed = &*self.cx.ed;
        let inner = self.args[position]
            .as_inst()
            .filter(|&inner| ed.has_one_use(inner) && (ed.flags(inner) & self.flags()).contains(flags))?;
        require(self.may_lose_errno(inner) && self.may_lose_errno(self.inst))?;
        Some((inner, name_of(ed, inner)?))
    }

    /// A copy of a call with another first argument.
    pub fn again(&mut self, call: Inst, argument: Value) -> Value {
        let copy = self.cx.ed.insert_copy(truefold_ir::Position::Before(self.inst), call);
        self.cx.ed.change_operand(copy, 1, argument);
        let attrs = self.cx.ed.op(copy).call().expect("it is a call").attrs;
        self.cx.ed.set_call_attrs(copy, self.ctx.without_promises(attrs, Place::Result));
        copy.into()
    }

    pub fn math(&mut self, name: &str) -> Option<Value> {
        let (ty, x) = (self.ty, self.args[0]);
        require(self.ctx.scalar_type(ty).is_float() && !self.is_strict())?;
        if let Some(constant) = self.of_constants(name) {
            return Some(constant);
        }
        if let Some(&(_, id)) = EXACT.iter().find(|entry| entry.0 == name) {
            let exact = self.intrinsic(id, &[ty], &self.args.clone());
            // C leaves open which zero is the lesser.
            self.cx.ed.add_flags(exact.as_inst()?, Flags::NSZ.when(matches!(name, "fmin" | "fmax")));
            return Some(exact);
        }
        let folded = match name {
            "pow" => self.power(),
            "exp2" => self.power_of_two(x),
            "sqrt" => self.root_of_exponential().or_else(|| self.root_without_error()),
            "log" | "log2" | "log10" => self.logarithm(name),
            "cos" | "cosh" => self.even_function(),
            "sin" | "sinh" | "tan" | "erf" => self.of_inverse(name).or_else(|| self.odd_function()),
            "atanh" | "asinh" => self.of_inverse(name),
            "fmod" => self.remainder(),
            "nan" => self.nan_with_payload(),
            "cabs" => self.magnitude(),
            _ => None,
        };
        folded.or_else(|| self.in_single_precision(name))
    }

    pub fn of_constants(&self, name: &str) -> Option<Value> {
        let args: SmallVec<[Float; 2]> = self.args.iter().map(|&arg| self.ctx.as_float(arg)).collect::<Option<_>>()?;
        let result = match (name, &args[..]) {
            _ if self.is_intrinsic() => return None,
            ("fdim", &[x, y]) if x.compare(y).is_some_and(|order| order.is_le()) => Float::zero(x.format()),
            ("fdim", &[x, y]) => {
                Some(x.sub(y)).filter(|result| !result.is_infinite() || x.is_infinite() || y.is_infinite())?
            }
            _ => eval::library_call(name.as_bytes(), &args)?,
        };
        Some(self.ctx.float(self.ty, result).into())
    }

    /// `nan` of nothing, or of a small number, which is its payload.
    fn nan_with_payload(&self) -> Option<Value> {
        let (format, string) = (self.ty.float_format()?, self.length(self.args[0]).and(self.string(self.args[0]))?);
        let payload = match str::from_utf8(&string).ok().filter(|text| !text.contains('+'))? {
            "" => 0,
            text if let Some(digits) = text.strip_prefix("0x") => u16::from_str_radix(digits, 16).ok()?,
            text => u16::from_str_radix(text, if text.starts_with('0') { 8 } else { 10 }).ok()?,
        };
        // Microsoft's library ignores the payload.
        require(payload == 0 || format != FloatFormat::PpcDoubleDouble && self.ctx.triple().os != Os::Windows)?;
        Some(self.ctx.float(self.ty, Float::from_bits(format, Float::nan(format).bits() | u128::from(payload))).into())
    }

    fn even_function(&mut self) -> Option<Value> {
        let (ed, x) = (&*self.cx.ed, self.args[0]);
        let magnitude = || ed.matches(x, intrinsic(Intrinsic::FABS)).map(|[inner]| inner);
        let signed = || ed.matches(x, intrinsic(Intrinsic::COPYSIGN)).map(|[inner, _]| inner);
        let inner = ed.matches(x, unary(Opcode::FNeg, any)).or_else(magnitude).or_else(signed)?;
        Some(self.again(self.inst, inner))
    }

    fn odd_function(&mut self) -> Option<Value> {
        let inner = self
            .cx
            .ed
            .matches(self.args[0], unary(Opcode::FNeg, any))
            .filter(|_| self.cx.ed.has_one_use(self.args[0]))?;
        let (like, opposite) = (self.inst, self.again(self.inst, inner));
        Some(self.build().fneg(like, opposite))
    }

    fn of_inverse(&mut self, name: &str) -> Option<Value> {
        let (inner, inverse) = self.inner_call(0, Flags::FAST)?;
        let undoes =
            matches!((name, inverse), ("tan", "atan") | ("sinh", "asinh") | ("asinh", "sinh") | ("atanh", "tanh"));
        undoes.then(|| self.cx.ed.arguments(inner)[0])
    }

    fn root_of_exponential(&mut self) -> Option<Value> {
        let (inner, _) =
            self.inner_call(0, Flags::REASSOC).filter(|(_, name)| matches!(*name, "exp" | "exp2" | "exp10"))?;
        let (like, exponent, half) = (self.inst, self.cx.ed.arguments(inner)[0], self.float(0.5));
        let halved = self.build().fmul(like, exponent, half);
        Some(self.in_stead_of(inner, halved))
    }

    /// ```text
    /// sqrt(fadd (fmul %x, %x), 1.0)  =>  llvm.sqrt(fadd (fmul %x, %x), 1.0)
    /// ```
    fn root_without_error(&mut self) -> Option<Value> {
        let (x, ed) = (self.args[0], &*self.cx.ed);
        require(!self.is_intrinsic() && !self.is_pure() && !functions::is_own_math(ed, "sqrt", self.ty))?;
        // The two uses of an `undef` in a square may differ. If that changed a `noundef` argument, the call would be undefined.
        let depth = if ed.param_has(self.ctx, self.inst, 0, AttrKind::NoUndef) { MAX_SQUARES } else { 0 };
        self.is_never_below_zero(x, depth).then(|| self.intrinsic(Intrinsic::SQRT, &[self.ty], &[x]))
    }

    /// Besides what is known, it takes a sum of squares that is at most `depth` instructions deep.
    fn is_never_below_zero(&mut self, value: Value, depth: u8) -> bool {
        if self.is_never(value, FpClass::NEGATIVE - FpClass::NEG_ZERO) {
            return true;
        }
        let (ed, Some((inst, depth))) = (&*self.cx.ed, value.as_inst().zip(depth.checked_sub(1))) else { return false };
        match (ed.opcode(inst), ed.intrinsic_of(inst), ed.arguments(inst)) {
            (Opcode::FMul, _, &[a, b]) => a == b,
            (Opcode::FPExt | Opcode::FPTrunc, _, &[a]) => self.is_never_below_zero(a, depth),
            (Opcode::FAdd, _, &[a, b]) => self.is_never_below_zero(a, depth) && self.is_never_below_zero(b, depth),
            (_, Some(Intrinsic::FMA | Intrinsic::FMULADD), &[a, b, c]) => a == b && self.is_never_below_zero(c, depth),
            _ => false,
        }
    }

    /// Calls an exponential anew with another exponent, and erases the old call.
    pub fn in_stead_of(&mut self, inner: Inst, exponent: Value) -> Value {
        let new = self.again(inner, exponent);
        self.cx.ed.erase(inner);
        new
    }

    fn logarithm(&mut self, name: &str) -> Option<Value> {
        let x = self.args[0];
        if let Some((inner, function)) = self.inner_call(0, Flags::FAST) {
            let parts = match (function, self.cx.ed.arguments(inner)) {
                ("pow", &[base, exponent]) => Some((base, exponent)),
                ("exp", &[exponent]) => Some((self.float(std::f64::consts::E), exponent)),
                ("exp2", &[exponent]) => Some((self.float(2.0), exponent)),
                ("exp10", &[exponent]) => Some((self.float(10.0), exponent)),
                _ => None,
            };
            if let Some((base, exponent)) = parts {
                let (like, of_base) = (self.inst, self.again(self.inst, base));
                self.cx.ed.erase(inner);
                return Some(self.build().fmul(like, exponent, of_base));
            }
        }
        let cannot_fail = self.flags().contains(Flags::NNAN | Flags::NINF) && self.may_lose_errno(self.inst)
            || self.is_never(x, FpClass::NEGATIVE | FpClass::ZERO | FpClass::SUBNORMAL);
        let id = INEXACT.iter().find(|entry| entry.0 == name && cannot_fail && !self.is_intrinsic())?.1;
        Some(self.intrinsic(id, &[self.ty], &[x]))
    }

    /// `fmod` is `frem` where it cannot fail.
    fn remainder(&mut self) -> Option<Value> {
        let (x, y, flags) = (self.args[0], self.args[1], self.flags());
        let flushes =
            self.ctx.denormal_mode(self.cx.ed.function_attrs(), self.ty.float_format()?).input != DenormalKind::Ieee;
        let zero = if flushes { FpClass::ZERO | FpClass::SUBNORMAL } else { FpClass::ZERO };
        require(
            flags.contains(Flags::NNAN) && self.may_lose_errno(self.inst)
                || self.is_never(x, FpClass::INF) && self.is_never(y, zero),
        )?;
        Some(self.build().binary(Opcode::FRem, flags, x, y))
    }

    /// `cabs`, where the parts of its argument are passed apart.
    fn magnitude(&mut self) -> Option<Value> {
        let (like, ty, x, y) = (self.inst, self.ty, self.args[0], self.args[1]);
        if let Some((_, other)) =
            [(x, y), (y, x)].into_iter().find(|&(part, _)| self.ctx.as_float(part).is_some_and(Float::is_zero))
        {
            return Some(self.intrinsic(Intrinsic::FABS, &[ty], &[other]));
        }
        require(self.flags().contains(Flags::FAST))?;
        let mut build = self.build();
        let (real, imaginary) = (build.fmul(like, x, x), build.fmul(like, y, y));
        let sum = build.fadd(like, real, imaginary);
        Some(self.intrinsic(Intrinsic::SQRT, &[ty], &[sum]))
    }

    /// A function of widened floats whose result is narrowed is called narrow: exactly for a root, or if it may be approximate.
    fn in_single_precision(&mut self, name: &str) -> Option<Value> {
        let (ctx, ed, single) = (self.ctx, &*self.cx.ed, Type::float(FloatFormat::Single));
        require(self.ty == Type::float(FloatFormat::Double) && (name == "sqrt" || self.flags().contains(Flags::FAST)))?;
        require(ed.users(self.inst).all(|user| ed.opcode(user) == Opcode::FPTrunc && ed.ty(user) == single))?;
        let narrow = |&arg: &Value| match ctx.as_float(arg).map(|wide| (wide, wide.convert(FloatFormat::Single).0)) {
            Some((wide, narrow)) => {
                (narrow.convert(FloatFormat::Double).0.bits() == wide.bits()).then(|| ctx.float(single, narrow).into())
            }
            None => ed.matches(arg, unary(Opcode::FPExt, any)).filter(|&source| ed.ty(source) == single),
        };
        require(!functions::is_own_math(ed, name, single))?;
        let args: SmallVec<[Value; 2]> = self.args.iter().map(narrow).collect::<Option<_>>()?;
        let result = match ed.intrinsic_of(self.inst) {
            Some(id) => self.intrinsic(id, &[single], &args),
            None => {
                let [own, declared] = ed.call_attrs(ctx, self.inst).map(|list| ctx.attr_set_at(list, Place::Function));
                let new = self.call(functions::declare(ed, name, single)?, &args);
                let is_of_effects = |attribute: &Attribute| {
                    use AttrKind::*;
                    matches!(attribute.kind(), Some(Memory | NoUnwind | WillReturn | NoFree | NoSync | MustProgress))
                };
                let effects = ctx.filter_attr_set(ctx.merge_attr_sets(declared, own), is_of_effects);
                let attrs = ctx.with_attr_set(Default::default(), Place::Function, effects);
                self.cx.ed.set_call_attrs(new.as_inst()?, attrs);
                new
            }
        };
        let ty = self.ty;
        Some(self.build().cast(Opcode::FPExt, Flags::NONE, result, ty))
    }
}
