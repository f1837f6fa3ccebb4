//! Instructions that compute a value.

use super::{Generator, Scalar, Ty};

pub const OPERATORS: [&str; 22] = [
    "add", "add", "sub", "sub", "mul", "and", "and", "and", "or", "or", "xor", "xor", "shl", "shl", "lshr", "lshr",
    "ashr", "udiv", "sdiv", "urem", "srem", "mul",
];

impl Generator {
    /// A new instruction of this type, whose operands take less than `depth` levels.
    pub(super) fn instruction(&mut self, ty: Ty, depth: u32) -> String {
        let depth = depth - 1;
        let text = match (ty.scalar, self.rng.u8(..40)) {
            (Scalar::Pointer, 0..34) => self.address(depth),
            (_, 34..39) => {
                let mask = if self.one_in(5) { Ty::BOOL } else { ty.with(Scalar::Int(1)) };
                let flags = if let Scalar::Float(_) = ty.scalar { self.fast_math() } else { String::new() };
                let condition = self.value(mask, depth.max(1));
                let (yes, no) = (self.operand(ty, depth, 3), self.operand(ty, depth, 3));
                format!("select{flags} {mask} {condition}, {ty} {yes}, {ty} {no}")
            }
            (_, 39) => format!("freeze {ty} {}", self.value(ty, depth)),
            (Scalar::Int(8 | 16 | 32 | 64) | Scalar::Float(_), 0..6) if self.uses_memory => {
                format!("load {ty}, ptr {}, align 1", self.value(Ty::POINTER, depth.min(2)))
            }
            (_, 6..10) if self.int.lanes > 0 => self.lane_operation(ty, depth),
            (Scalar::Float(_), _) => self.float_operation(ty, depth),
            (Scalar::Int(1), 0..24) => self.compare(ty, depth),
            (Scalar::Int(1), _) => {
                let (first, second) = (self.value(ty, depth), self.operand(ty, depth, 8));
                let [yes, no] =
                    ["true", "false"].map(|it| if ty.lanes > 0 { format!("splat (i1 {it})") } else { it.into() });
                match self.rng.u8(..6) {
                    0 => format!("select {ty} {first}, {ty} {second}, {ty} {no}"),
                    1 => format!("select {ty} {first}, {ty} {yes}, {ty} {second}"),
                    _ => format!("{} {ty} {first}, {second}", self.pick(&["and", "or", "xor"])),
                }
            }
            (_, 10..15) => self.int_cast(ty, depth),
            (_, 15..19) => return self.int_intrinsic(ty, depth),
            _ => self.int_operator(ty, depth),
        };
        self.define(ty, &text)
    }

    /// Some of the flags, each with a space before it.
    pub(super) fn flags(&mut self, flags: &[&str], one_in: u32) -> String {
        flags.iter().filter(|_| self.one_in(one_in)).map(|flag| format!(" {flag}")).collect()
    }

    fn fast_math(&mut self) -> String {
        self.flags(&["nnan", "ninf", "nsz"], 4) + &self.flags(&["reassoc", "arcp"], 25)
    }

    fn int_operator(&mut self, ty: Ty, depth: u32) -> String {
        let operator = if self.one_in(2) { self.pick(&OPERATORS) } else { self.pick(&self.favourites.clone()) };
        let flags = match operator {
            "add" | "sub" | "mul" | "shl" => self.flags(&["nuw", "nsw"], 3),
            "lshr" | "ashr" | "udiv" | "sdiv" => self.flags(&["exact"], 3),
            "or" => self.flags(&["disjoint"], 4),
            _ => String::new(),
        };
        let is_shift = matches!(operator, "shl" | "lshr" | "ashr");
        let (first, second) = match self.rng.u8(..8) {
            0..4 if is_shift => (self.value(ty, depth), self.shift_amount(ty)),
            0..3 => (self.value(ty, depth), self.constant(ty)),
            4 => (self.constant(ty), self.value(ty, depth)),
            _ => (self.value(ty, depth), self.value(ty, depth)),
        };
        format!("{operator}{flags} {ty} {first}, {second}")
    }

    fn int_cast(&mut self, ty: Ty, depth: u32) -> String {
        if self.uses_floats && self.one_in(2) {
            let from = ty.with(self.float.scalar);
            let cast =
                if from.width() == ty.width() && self.one_in(2) { "bitcast" } else { self.pick(&["fptoui", "fptosi"]) };
            return format!("{cast} {from} {} to {ty}", self.value(from, depth));
        }
        let width = self.pick(&[1, self.other_width, self.int.width(), self.other_width]);
        let from = ty.with(Scalar::Int(if width == ty.width() { (2 * width).min(127) } else { width }));
        let cast = match from.width() > ty.width() {
            true => format!("trunc{}", self.flags(&["nuw", "nsw"], 4)),
            false => self.pick(&["zext", "zext", "zext nneg", "sext", "sext"]).into(),
        };
        format!("{cast} {from} {} to {ty}", self.value(from, depth))
    }

    /// The text of a call to an intrinsic, which needs no declaration.
    fn call(&mut self, name: &str, flags: &str, ty: Ty, count: usize, depth: u32) -> String {
        let args: Vec<_> = (0..count)
            .map(|index| {
                let promise = if self.uses_context { self.promise(ty) } else { String::new() };
                format!("{ty}{promise} {}", self.operand(ty, depth, if index == 0 { 20 } else { 2 }))
            })
            .collect();
        let strict =
            if matches!(name, "abs" | "ctlz" | "cttz") { format!(", i1 {}", self.rng.bool()) } else { String::new() };
        format!("call{flags} {ty} @llvm.{name}.{}({}{strict})", ty.suffix(), args.join(", "))
    }

    fn int_intrinsic(&mut self, ty: Ty, depth: u32) -> String {
        let (names, count): (&[&str], _) = match self.rng.u8(..10) {
            0..3 => (&["umin", "umax", "smin", "smax"], 2),
            3 | 4 => (&["uadd.sat", "usub.sat", "sadd.sat", "ssub.sat"], 2),
            5 | 6 if ty.width().is_multiple_of(16) && self.one_in(3) => (&["bswap"], 1),
            5 | 6 => (&["abs", "abs", "ctpop", "ctlz", "cttz", "bitreverse"], 1),
            7 => (&["fshl", "fshr"], 3),
            8 => {
                let (name, first, second) =
                    (self.pick(&["ucmp", "scmp"]), self.value(ty, depth), self.operand(ty, depth, 3));
                return self
                    .define(ty, &format!("call {ty} @llvm.{name}.{0}.{0}({ty} {first}, {ty} {second})", ty.suffix()));
            }
            _ => {
                let field = self.with_overflow(ty, depth, 0);
                return self.define(ty, &field);
            }
        };
        let name = self.pick(names);
        let text = self.call(name, "", ty, count, depth);
        self.define(ty, &text)
    }

    fn with_overflow(&mut self, ty: Ty, depth: u32, field: u32) -> String {
        let (name, pair) = (self.pick(&["uadd", "sadd", "usub", "ssub", "umul", "smul"]), self.fresh("%v"));
        let (first, second) = (self.value(ty, depth), self.operand(ty, depth, 2));
        let both = format!("{{ {ty}, {} }}", ty.with(Scalar::Int(1)));
        self.line(&format!(
            "{pair} = call {both} @llvm.{name}.with.overflow.{}({ty} {first}, {ty} {second})",
            ty.suffix()
        ));
        format!("extractvalue {both} {pair}, {field}")
    }

    fn compare(&mut self, result: Ty, depth: u32) -> String {
        if self.uses_floats && !self.one_in(4) {
            let ty = result.with(self.float.scalar);
            if self.one_in(6) {
                let (value, classes) = (self.value(ty, depth), self.rng.u32(..1024));
                return format!("call {result} @llvm.is.fpclass.{}({ty} {value}, i32 {classes})", ty.suffix());
            }
            let predicate = self.pick(&[
                "oeq", "ogt", "oge", "olt", "ole", "one", "ord", "uno", "ueq", "ugt", "uge", "ult", "ule", "une",
            ]);
            return format!(
                "fcmp{} {predicate} {ty} {}, {}",
                self.fast_math(),
                self.value(ty, depth),
                self.operand(ty, depth, 2)
            );
        }
        let ty = match self.rng.u8(..20) {
            0..5 if self.uses_memory && result.lanes == 0 => Ty::POINTER,
            5 => return self.with_overflow(result.with(self.int.scalar), depth, 1),
            6..9 => result.with(Scalar::Int(self.other_width)),
            _ => result.with(self.int.scalar),
        };
        let predicate =
            self.pick(&["eq", "eq", "ne", "ne", "ult", "ugt", "slt", "sgt", "ult", "slt", "ule", "uge", "sle", "sge"]);
        format!(
            "icmp{} {predicate} {ty} {}, {}",
            self.flags(&["samesign"], 8),
            self.value(ty, depth),
            self.operand(ty, depth, 2)
        )
    }

    fn float_operation(&mut self, ty: Ty, depth: u32) -> String {
        let flags = self.fast_math();
        let (names, count): (&[&str], _) = match self.rng.u8(..20) {
            0..3 => return format!("fneg{flags} {ty} {}", self.value(ty, depth)),
            3 | 4 => {
                let (from, cast) = (ty.with(self.int.scalar), self.pick(&["sitofp", "uitofp", "uitofp nneg"]));
                return format!("{cast} {from} {} to {ty}", self.value(from, depth));
            }
            5 => {
                let from = ty.with(Scalar::Float(if ty.width() == 32 { self.pick(&[16, 64]) } else { 32 }));
                let cast = if from.width() < ty.width() { "fpext" } else { "fptrunc" };
                return format!("{cast}{flags} {from} {} to {ty}", self.value(from, depth));
            }
            6..9 => (&["fabs", "fabs", "fabs", "sqrt", "floor", "ceil", "trunc", "rint"], 1),
            9..12 => (&["copysign", "copysign", "minnum", "maxnum", "minimum", "maximum"], 2),
            12 => (&["fma", "fmuladd"], 3),
            _ => {
                let operator = self.pick(&["fadd", "fadd", "fsub", "fsub", "fmul", "fmul", "fdiv"]);
                return format!(
                    "{operator}{flags} {ty} {}, {}",
                    self.operand(ty, depth, 6),
                    self.operand(ty, depth, 2)
                );
            }
        };
        let name = self.pick(names);
        self.call(name, &flags, ty, count, depth)
    }

    fn lane_operation(&mut self, ty: Ty, depth: u32) -> String {
        let vector = Ty { lanes: self.int.lanes, ..ty };
        let (first, index) = (self.operand(vector, depth, 8), self.rng.u32(..vector.lanes));
        if ty.lanes == 0 {
            return format!("extractelement {vector} {first}, i64 {index}");
        }
        if self.one_in(3) {
            return format!(
                "insertelement {ty} {first}, {} {}, i64 {index}",
                ty.lane(),
                self.operand(ty.lane(), depth, 4)
            );
        }
        let second = if self.one_in(2) { "poison".into() } else { self.operand(ty, depth, 3) };
        let mut lane = |own| match self.rng.u8(..8) {
            0 => "i32 poison".into(),
            1..4 => format!("i32 {}", own + ty.lanes * self.rng.u32(..2)),
            _ => format!("i32 {}", self.rng.u32(..2 * ty.lanes)),
        };
        let mask: Vec<String> = (0..ty.lanes).map(&mut lane).collect();
        format!("shufflevector {ty} {first}, {ty} {second}, <{} x i32> <{}>", ty.lanes, mask.join(", "))
    }

    fn address(&mut self, depth: u32) -> String {
        let flags = self.pick(&["", " inbounds", " inbounds", " nuw", " nusw", " inbounds nuw"]);
        let (element, base) = (self.pick(&["i8", "i8", "i16", "i32", "[2 x i32]"]), self.value(Ty::POINTER, depth));
        let index = self.int.lane();
        match self.one_in(3) {
            true => format!("getelementptr{flags} {element}, ptr {base}, {index} {}", self.value(index, depth.min(1))),
            false => format!("getelementptr{flags} {element}, ptr {base}, i64 {}", self.rng.i32(-1..4)),
        }
    }
}
