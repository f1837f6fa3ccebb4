//! Values and addresses that are defined whatever the variables hold.

use super::{Array, I32, I64, Program, Scalar, TYPES, Ty, number};

fn is_float(ty: Ty) -> bool {
    matches!(ty.scalar, Scalar::Float(_))
}

impl Program {
    pub(super) fn constant(&mut self, ty: Ty) -> String {
        let value = match self.rng.u8(..6) {
            0 => self.pick(&[0, 1, -1]),
            1 if !is_float(ty) => self.rng.i64(..) >> (64 - ty.width()),
            2 => self.rng.i64(-128..128),
            _ => self.rng.i64(0..12),
        };
        if is_float(ty) { format!("{:?}", value as f64 / 4.0) } else { value.to_string() }
    }

    /// No memory is ever accessed as two types, so each may have its own tag.
    fn type_tag(&self, ty: Ty) -> String {
        let tag = TYPES.iter().position(|&other| other == ty).filter(|_| self.has_type_tags);
        tag.map_or(String::new(), |tag| format!(", !tbaa !{}", tag + 1))
    }

    pub(super) fn load(&mut self, ty: Ty, address: &str) -> String {
        self.define(&format!("load {ty}, ptr {address}{}", self.type_tag(ty)))
    }

    pub(super) fn store(&mut self, ty: Ty, value: &str, address: &str) {
        self.line(&format!("store {ty} {value}, ptr {address}{}", self.type_tag(ty)));
    }

    /// A conversion that shows nothing of a NaN's bits.
    pub(super) fn convert(&mut self, value: &str, from: Ty, to: Ty) -> String {
        let cast = match (is_float(from), is_float(to), from.width() < to.width()) {
            _ if from == to => return value.into(),
            (true, false, _) => {
                return self.define(&format!("call {to} @llvm.fptosi.sat.{to}.{}({from} {value})", from.suffix()));
            }
            (false, true, _) => "sitofp",
            (true, true, true) => "fpext",
            (true, true, false) => "fptrunc",
            (false, false, true) => self.pick(&["sext", "zext"]),
            (false, false, false) => "trunc",
        };
        self.define(&format!("{cast} {from} {value} to {to}"))
    }

    pub(super) fn element_at(&mut self, array: &Array, index: &str) -> String {
        self.define(&format!("getelementptr inbounds {}, ptr {}, i64 {index}", array.element, array.address))
    }

    /// The address of an element: mostly one that moves with a loop.
    pub(super) fn element(&mut self, array: &Array) -> String {
        let skipped = usize::from(!self.in_kernel && self.one_in(5));
        let counter = self.scope.counters.iter().rev().nth(skipped).filter(|it| it.limit <= array.len).cloned();
        let index = match counter.filter(|_| self.in_kernel || !self.one_in(8)) {
            Some(counter) => {
                let (ty, last) = (counter.ty, counter.limit - 1);
                let mut index = self.load(ty, &counter.address);
                let offset = self.rng.u32(..array.len - last);
                index = match self.rng.u8(..if self.in_kernel { 16 } else { 10 }) {
                    0..3 => self.define(&format!("add nsw {ty} {index}, {}", offset.min(5))),
                    3 => self.define(&format!("sub nsw {ty} {}, {index}", last + offset)),
                    4 if 2 * last < array.len => self.define(&format!("mul nsw {ty} {index}, 2")),
                    _ => index,
                };
                self.convert(&index, ty, I64)
            }
            None if self.rng.bool() => self.rng.u32(..array.len.min(6)).to_string(),
            None => {
                let index = self.masked(I32, (1 << array.len.ilog2()) - 1);
                self.convert(&index, I32, I64)
            }
        };
        self.element_at(array, &index)
    }

    /// A value from zero to `mask`.
    pub(super) fn masked(&mut self, ty: Ty, mask: u32) -> String {
        let value = self.variable(ty);
        self.define(&format!("and {ty} {value}, {mask}"))
    }

    fn variable(&mut self, ty: Ty) -> String {
        let counters = self.scope.counters.iter().map(|it| (it.ty, it.address.clone()));
        let (held, address) = self.pick(&self.scope.scalars.iter().cloned().chain(counters).collect::<Vec<_>>());
        let value = self.load(held, &address);
        self.convert(&value, held, ty)
    }

    pub(super) fn value(&mut self, ty: Ty, depth: u32) -> String {
        match self.rng.u8(..if depth == 0 { 8 } else { 20 }) {
            0 | 1 => self.constant(ty),
            2..5 if !self.in_kernel || self.one_in(4) => self.variable(ty),
            2..8 => {
                let suits = |it: &&Array| !self.in_kernel || is_float(ty) || !is_float(it.element);
                let array = self.pick(&self.scope.arrays.iter().filter(suits).cloned().collect::<Vec<_>>());
                let address = self.element(&array);
                let value = self.load(array.element, &address);
                self.convert(&value, array.element, ty)
            }
            8 => {
                let (condition, yes, no) = (self.condition(depth - 1), self.value(ty, depth - 1), self.value(ty, 0));
                self.define(&format!("select i1 {condition}, {ty} {yes}, {ty} {no}"))
            }
            _ => {
                let first = self.value(ty, depth - 1);
                self.operation(ty, &first, depth - 1)
            }
        }
    }

    /// Something that is computed from `first`.
    pub(super) fn operation(&mut self, ty: Ty, first: &str, depth: u32) -> String {
        let (operator, second) = match self.rng.u8(..12) {
            _ if is_float(ty) => (self.pick(&["fadd", "fadd", "fsub", "fmul"]), self.value(ty, depth)),
            0 => (self.pick(&["shl", "lshr", "ashr"]), self.masked(ty, 7)),
            1 if !self.in_kernel => (self.pick(&["udiv", "urem", "sdiv", "srem"]), self.rng.u8(1..10).to_string()),
            2 => {
                let (name, second) = (self.pick(&["smin", "smax", "umin", "umax"]), self.value(ty, depth));
                return self.define(&format!("call {ty} @llvm.{name}.{ty}({ty} {first}, {ty} {second})"));
            }
            3 => {
                let (small, other) = (self.define(&format!("and {ty} {first}, 7")), self.masked(ty, 15));
                let operator = self.pick(&["add nsw", "add nuw nsw", "sub nsw", "mul nsw"]);
                return self.define(&format!("{operator} {ty} {small}, {other}"));
            }
            _ => (self.pick(&["add", "add", "add", "sub", "mul", "and", "or", "xor"]), self.value(ty, depth)),
        };
        self.define(&format!("{operator} {ty} {first}, {second}"))
    }

    pub(super) fn condition(&mut self, depth: u32) -> String {
        let ty = if self.one_in(6) { number(Scalar::Int(8)) } else { self.any_type() };
        let first = if is_float(ty) || self.rng.bool() { self.value(ty, depth) } else { self.masked(ty, 7) };
        let second = if self.rng.bool() { self.constant(ty) } else { self.value(ty, 0) };
        let compare = match is_float(ty) {
            true => format!("fcmp {}", self.pick(&["olt", "ogt", "oeq", "une", "uge"])),
            false => format!("icmp {}", self.pick(&["eq", "ne", "slt", "sgt", "ult", "ugt", "sle", "uge"])),
        };
        self.define(&format!("{compare} {ty} {first}, {second}"))
    }
}
