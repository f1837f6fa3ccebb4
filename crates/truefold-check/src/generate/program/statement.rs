//! Assignments, branches, loops and calls.

use std::fmt::Write;

use super::{ARRAY_LEN, Array, Counter, I32, I64, Param, Program, RECORD, Ty, VIEW_LEN};

/// How often the body of a nest of loops may run, and how often a call.
const MAX_ROUNDS: u32 = 128;
const MAX_CALL_ROUNDS: u32 = 4;

impl Program {
    pub(super) fn statement(&mut self, depth: u32) {
        let rounds: u32 = self.scope.counters.iter().map(|counter| counter.limit).product();
        match self.rng.u8(..24) {
            0..7 if depth > 0 && rounds * 4 <= MAX_ROUNDS && (rounds == 1 || self.one_in(3)) => {
                self.any_loop(depth - 1, MAX_ROUNDS / rounds);
            }
            7..10 if depth > 0 => self.conditional(depth - 1),
            10 if depth > 0 => self.switch(depth - 1),
            11 | 12 if depth > 0 => self.block_with_aggregate(depth - 1),
            13..17 if rounds <= MAX_CALL_ROUNDS && self.calls_left > 0 && !self.signatures.is_empty() => {
                self.any_call()
            }
            17 if self.one_in(2) => self.leave_early(),
            18 if rounds <= MAX_CALL_ROUNDS => self.copy(),
            _ => self.assignment(),
        }
    }

    fn start(&mut self, label: &str) {
        _ = writeln!(self.body, "{label}:");
    }

    fn jump(&mut self, label: &str) {
        self.line(&format!("br label %{label}"));
    }

    fn branch(&mut self, condition: &str, yes: &str, no: &str) {
        self.line(&format!("br i1 {condition}, label %{yes}, label %{no}"));
    }

    fn statements(&mut self, depth: u32) {
        (0..self.pick(&[1, 1, 1, 2, 2, 3])).for_each(|_| self.statement(depth));
    }

    fn writable_array(&mut self, suits: impl Fn(&Array) -> bool) -> Option<Array> {
        let arrays: Vec<_> = self.scope.arrays.iter().filter(|it| !it.is_constant && suits(it)).cloned().collect();
        self.rng.choice(arrays)
    }

    fn place(&mut self) -> (Ty, String) {
        match self.writable_array(|_| true).filter(|_| self.rng.bool()) {
            Some(array) => (array.element, self.element(&array)),
            None => self.pick(&self.scope.scalars.clone()),
        }
    }

    fn assignment(&mut self) {
        let ((ty, address), depth) = (self.place(), self.rng.u32(..3));
        let value = if self.one_in(3) {
            let old = self.load(ty, &address);
            self.operation(ty, &old, depth)
        } else {
            self.value(ty, depth)
        };
        match self.one_in(30) {
            true => self.line(&format!("store volatile {ty} {value}, ptr {address}")),
            false => self.store(ty, &value, &address),
        }
    }

    fn conditional(&mut self, depth: u32) {
        let [second, yes, no, join] = ["and", "then", "else", "join"].map(|it| self.fresh(it));
        if self.one_in(3) {
            let (first, is_and) = (self.condition(1), self.rng.bool());
            self.branch(&first, if is_and { &second } else { &yes }, if is_and { &no } else { &second });
            self.start(&second);
        }
        let condition = self.condition(1);
        self.branch(&condition, &yes, &no);
        for (label, has_code) in [(yes, true), (no, self.rng.bool())] {
            self.start(&label);
            if has_code {
                self.statements(depth);
            }
            self.jump(&join);
        }
        self.start(&join);
    }

    /// Most of its cases set one variable, and some fall through.
    fn switch(&mut self, depth: u32) {
        let (value, join, (ty, address)) = (self.masked(I32, 7), self.fresh("join"), self.place());
        let labels: Vec<String> = (0..self.rng.u8(3..7)).map(|_| self.fresh("case")).collect();
        let mut numbers = [0, 1, 2, 3, 4, 5, 6, 7];
        self.rng.shuffle(&mut numbers);
        let cases: Vec<_> =
            numbers.iter().zip(&labels[1..]).map(|(case, to)| format!("i32 {case}, label %{to}")).collect();
        self.line(&format!("switch i32 {value}, label %{} [ {} ]", labels[0], cases.join(" ")));
        let is_table = self.rng.bool();
        for (index, label) in labels.iter().enumerate() {
            self.start(label);
            if is_table || self.rng.bool() {
                let constant = self.constant(ty);
                self.store(ty, &constant, &address);
            } else {
                self.statement(depth);
            }
            let next = labels.get(index + 1).filter(|_| self.one_in(6));
            self.jump(next.unwrap_or(&join));
        }
        self.start(&join);
    }

    /// `break`, `continue` or `return`, under a condition. `@main` always gets to its checksum.
    fn leave_early(&mut self) {
        let ([leave, stay], condition) = (["leave", "stay"].map(|it| self.fresh(it)), self.condition(1));
        self.branch(&condition, &leave, &stay);
        self.start(&leave);
        let exits: Vec<String> = self.scope.counters.iter().flat_map(|counter| counter.exits.clone()).collect();
        match (self.rng.choice(exits), self.signatures.get(self.current).map(|it| it.result)) {
            (Some(exit), _) if !self.one_in(4) => self.jump(&exit),
            (_, Some(result)) => {
                let value = self.value(result, 1);
                self.line(&format!("ret {result} {value}"));
            }
            _ => self.jump(&stay),
        }
        self.start(&stay);
    }

    fn any_loop(&mut self, depth: u32, most: u32) {
        let (ty, limit) = (self.pick(&[I32, I64]), self.pick(&[4, 4, 16, 16, 32]));
        let limit = limit.min(1 << most.ilog2());
        let count = if self.one_in(3) { self.rng.u32(1..=limit).to_string() } else { self.masked(ty, limit - 1) };
        let is_kernel = limit > 4 && self.rng.bool();
        self.counted_loop(
            ty,
            &count,
            limit,
            |program, _| if is_kernel { program.kernel() } else { program.statements(depth) },
        );
    }

    /// One or two stores or reductions, of which some are conditional.
    fn kernel(&mut self) {
        self.in_kernel = true;
        for _ in 0..self.pick(&[1, 1, 2]) {
            let join = self.one_in(5).then(|| self.fresh("join"));
            if let Some(join) = &join {
                let (condition, then) = (self.condition(0), self.fresh("then"));
                self.branch(&condition, &then, join);
                self.start(&then);
            }
            let depth = self.rng.u32(..3);
            if let Some(array) = self.writable_array(|it| it.len >= VIEW_LEN).filter(|_| !self.one_in(3)) {
                let (address, value) = (self.element(&array), self.value(array.element, depth));
                self.store(array.element, &value, &address);
            } else {
                let (ty, address) = self.pick(&self.scope.scalars.clone());
                let old = self.load(ty, &address);
                let new = self.operation(ty, &old, depth);
                self.store(ty, &new, &address);
            }
            if let Some(join) = &join {
                self.jump(join);
                self.start(join);
            }
        }
        self.in_kernel = false;
    }

    /// A loop whose counter takes values below `count`, which is at most `limit`.
    pub(super) fn counted_loop(&mut self, ty: Ty, count: &str, limit: u32, body: impl FnOnce(&mut Self, &Counter)) {
        let [test, inside, next, done] = ["test", "body", "next", "done"].map(|it| self.fresh(it));
        let counter = Counter { address: self.alloca(&ty.to_string()), ty, limit, exits: [next.clone(), done.clone()] };
        let (predicate, bound, step) = match self.rng.u8(..8) {
            _ if limit == ARRAY_LEN => ("slt", count, 1),
            0 | 1 => ("sge", "0", -1),
            2 => ("ne", count, 1),
            3 => ("ult", count, self.rng.i32(1..4)),
            _ => ("slt", count, 1),
        };
        let first = if step < 0 { self.define(&format!("sub nsw {ty} {count}, 1")) } else { "0".into() };
        self.store(ty, &first, &counter.address);
        self.jump(&test);
        self.start(&test);
        let now = self.load(ty, &counter.address);
        let goes_on = self.define(&format!("icmp {predicate} {ty} {now}, {bound}"));
        self.branch(&goes_on, &inside, &done);
        self.start(&inside);
        self.scope.counters.push(counter.clone());
        body(self, &counter);
        self.scope.counters.pop();
        self.jump(&next);
        self.start(&next);
        let (now, flag) = (self.load(ty, &counter.address), self.pick(&[" nsw", " nsw", ""]));
        let stepped = self.define(&format!("add{flag} {ty} {now}, {step}"));
        self.store(ty, &stepped, &counter.address);
        self.jump(&test);
        self.start(&done);
    }

    /// A new local with all its bytes cleared.
    fn cleared(&mut self, ty: &str, bytes: u32) -> String {
        let address = self.alloca(ty);
        self.line(&format!("call void @llvm.lifetime.start.p0(ptr {address})"));
        self.line(&format!("call void @llvm.memset.p0.i64(ptr {address}, i8 0, i64 {bytes}, i1 false)"));
        address
    }

    fn block_with_aggregate(&mut self, depth: u32) {
        let outer = self.scope.clone();
        let address = if self.rng.bool() {
            let address = self.cleared(RECORD, 16);
            self.add_record(address.clone());
            address
        } else {
            let (element, len) = (self.pick(&self.types.clone()), self.pick(&[4, 4, ARRAY_LEN]));
            let address = self.cleared(&format!("[{len} x {element}]"), len * element.width() / 8);
            let array = Array { address: address.clone(), element, len, is_constant: false };
            self.scope.arrays.extend([array.clone(), array]);
            address
        };
        (0..self.rng.u8(2..5)).for_each(|_| self.statement(depth));
        self.line(&format!("call void @llvm.lifetime.end.p0(ptr {address})"));
        self.scope = outer;
    }

    fn copy(&mut self) {
        let (to, from, bytes) = if self.scope.records.len() > 1 {
            let records = self.scope.records.clone();
            (self.pick(&records), self.pick(&records), 16)
        } else {
            let from = self.pick(&self.scope.arrays.clone());
            let Some(to) = self.writable_array(|it| it.element == from.element) else { return };
            let count = self.pick(&[1, 2, 3, from.len.min(to.len)]);
            let [target, source] = [&to, &from].map(|array| {
                let offset = self.rng.u32(..=(array.len - count).min(3));
                self.element_at(array, &offset.to_string())
            });
            (target, source, count * to.element.width() / 8)
        };
        self.line(&format!("call void @llvm.memmove.p0.p0.i64(ptr {to}, ptr {from}, i64 {bytes}, i1 false)"));
    }

    fn any_call(&mut self) {
        self.calls_left -= 1;
        let callee = self.rng.usize(..self.signatures.len());
        if callee < self.current {
            return self.call(callee, "%fuel");
        }
        let ([recur, join], has_fuel) =
            (["recur", "join"].map(|it| self.fresh(it)), self.define("icmp sgt i32 %fuel, 0"));
        self.branch(&has_fuel, &recur, &join);
        self.start(&recur);
        let less = self.define("sub nsw i32 %fuel, 1");
        self.call(callee, &less);
        self.jump(&join);
        self.start(&join);
    }

    pub(super) fn call(&mut self, callee: usize, fuel: &str) {
        let signature = self.signatures[callee].clone();
        let mut args = format!("i32 noundef {fuel}");
        for param in signature.params {
            let value = match param {
                Param::Scalar(ty) => self.value(ty, 1),
                Param::Record => self.scope.records.last().cloned().unwrap_or_else(|| self.cleared(RECORD, 16)),
                Param::Array(element) => {
                    let array = self.writable_array(|it| it.element == element && it.len >= VIEW_LEN);
                    let array = array.expect("each type has a global array");
                    let offset = self.pick(&[0, 0, 1, 3, 8]).min(array.len - VIEW_LEN);
                    self.element_at(&array, &offset.to_string())
                }
            };
            _ = write!(args, ", {} {value}", param.text());
        }
        let (result, mut target) = (signature.result, format!("@f{callee}"));
        if self.one_in(6) {
            let slot = self.alloca("ptr");
            self.line(&format!("store ptr {target}, ptr {slot}"));
            target = self.define(&format!("load ptr, ptr {slot}"));
        }
        let value = if self.one_in(5) {
            let [next, pad] = ["next", "pad"].map(|it| self.fresh(it));
            let value = self.define(&format!("invoke {result} {target}({args}) to label %{next} unwind label %{pad}"));
            self.start(&pad);
            let thrown = self.define("landingpad { ptr, i32 } cleanup");
            self.assignment();
            self.line(&format!("resume {{ ptr, i32 }} {thrown}"));
            self.start(&next);
            value
        } else {
            self.define(&format!("call {result} {target}({args})"))
        };
        if callee == self.current && self.one_in(3) {
            let rest = self.fresh("unreached");
            self.line(&format!("ret {result} {value}"));
            self.start(&rest);
        } else if !self.one_in(5) {
            let (ty, address) = self.place();
            let value = self.convert(&value, result, ty);
            self.store(ty, &value, &address);
        }
    }
}
