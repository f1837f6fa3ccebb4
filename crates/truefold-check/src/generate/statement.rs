//! Effects and control flow.

use std::fmt::Write;

use super::{Generator, Scalar, Ty};

impl Generator {
    /// Adds something that has an effect, or branches `depth` levels deep.
    pub(super) fn statement(&mut self, depth: u32) {
        if self.uses_context && self.rng.bool() {
            return self.guarded_effect(depth);
        }
        match self.rng.u8(..16) {
            0 if self.uses_memory => self.copy_through_local(),
            1..9 if self.uses_memory => self.memory_effect(),
            0..6 | 9..12 if depth > 0 => self.branches(depth - 1),
            12 if depth > 0 => self.short_loop(depth - 1),
            14 if self.int.width() > 2 => self.compare_chain(),
            6 | 13 => {
                let condition = self.value(Ty::BOOL, 2);
                self.line(&format!("call void @llvm.assume(i1 {condition})"));
            }
            _ => {
                let ty = self.any_type();
                let value = self.value(ty, 2);
                self.observe(ty, &value);
            }
        }
    }

    fn memory_effect(&mut self) {
        if self.one_in(3) {
            let (local, ty) = (self.fresh("%m"), self.pick(&["i32", "i64", "[4 x i32]", "[32 x i8]", "{ i64, i64 }"]));
            _ = writeln!(self.entry, "  {local} = alloca {ty}, align 8");
            self.values.push((Ty::POINTER, local));
        }
        let (pointer, size) = (self.value(Ty::POINTER, 1), self.pick(&[0, 1, 2, 4, 4, 8, 8, 12]));
        let int = Ty { scalar: Scalar::Int(self.pick(&[8, 16, 32, 64])), lanes: 0 };
        let text = match self.rng.u8(..16) {
            0 => format!("call void @llvm.memset.p0.i64(ptr {pointer}, i8 {}, i64 {size}, i1 false)", self.integer(8)),
            1 | 2 => {
                let (name, from) = (self.pick(&["memcpy", "memmove"]), self.value(Ty::POINTER, 1));
                format!("call void @llvm.{name}.p0.p0.i64(ptr {pointer}, ptr {from}, i64 {size}, i1 false)")
            }
            3 => return self.observe(Ty::POINTER, &pointer),
            4 => {
                let operation = self.pick(&[
                    "xchg",
                    "add",
                    "sub",
                    "and",
                    "nand",
                    "or",
                    "xor",
                    "max",
                    "umin",
                    "uinc_wrap",
                    "usub_sat",
                ]);
                let text = format!("atomicrmw {operation} ptr {pointer}, {int} {} seq_cst", self.operand(int, 1, 2));
                self.define(int, &text);
                return;
            }
            5..8 => {
                self.define(int, &format!("load {int}, ptr {pointer}"));
                return;
            }
            _ => {
                let (ty, volatile) = (if self.int.width().is_multiple_of(8) { self.int } else { int }, self.one_in(12));
                format!(
                    "store {}{ty} {}, ptr {pointer}, align 1",
                    if volatile { "volatile " } else { "" },
                    self.operand(ty, 2, 3)
                )
            }
        };
        self.line(&text);
    }

    /// Copies bytes, one of them poison, into a local and out again, and uses the local as other types in between.
    fn copy_through_local(&mut self) {
        const TYPES: [&str; 8] = ["i64", "ptr", "double", "<2 x i32>", "<4 x i16>", "i32", "float", "i16"];
        let (local, ty) = (self.fresh("%m"), self.pick(&["i64", "ptr", "<2 x float>", "{ i32, i32 }", "[8 x i8]"]));
        _ = writeln!(self.entry, "  {local} = alloca {ty}, align 8");
        let (from, to) = (self.value(Ty::POINTER, 1), self.value(Ty::POINTER, 1));
        self.line(&format!("store i8 poison, ptr {from}"));
        self.line(&format!("call void @llvm.memmove.p0.p0.i64(ptr {local}, ptr {from}, i64 8, i1 false)"));
        for _ in 0..self.rng.u8(..3) {
            let (ty, value) = (self.pick(&TYPES), self.fresh("%v"));
            let (source, target) = if self.rng.bool() { (&local, &from) } else { (&from, &local) };
            self.line(&format!("{value} = load {ty}, ptr {source}, align 1"));
            self.line(&format!("store {ty} {value}, ptr {target}, align 1"));
        }
        let size = self.pick(&[2, 4, 8, 8]);
        self.line(&format!("call void @llvm.memmove.p0.p0.i64(ptr {to}, ptr {local}, i64 {size}, i1 false)"));
    }

    pub(super) fn start_block(&mut self, label: &str) {
        _ = writeln!(self.body, "{label}:");
        self.block = label.into();
    }

    /// A branch or a switch whose arms meet in a phi.
    fn branches(&mut self, depth: u32) {
        let (ty, join) = (self.any_type(), self.fresh("join"));
        let arms: Vec<_> = (0..self.pick(&[2, 2, 2, 2, 2, 2, 3, 3, 5])).map(|_| self.fresh("arm")).collect();
        let text = if let [yes, no] = &arms[..] {
            format!("br i1 {}, label %{yes}, label %{no}", self.value(Ty::BOOL, 2))
        } else {
            let (int, first) = (self.int.lane(), self.integer(self.int.width()));
            // Patterns of two bits fit each width.
            let shift = if int.width() > 4 { self.pick(&[0, 0, 2]) } else { 0 };
            let case = |(arm, step): (&String, i128)| {
                let unused = 128 - int.width();
                format!("{int} {}, label %{arm} ", (first ^ step << shift) << unused >> unused)
            };
            let cases: String = arms[1..].iter().zip(0..).map(case).collect();
            format!("switch {int} {}, label %{} [ {cases}]", self.value(int, 2), arms[0])
        };
        self.line(&text);
        let (mut incoming, known) = (Vec::new(), self.values.len());
        let (is_table, last_effect) = (arms.len() > 3 && self.rng.bool(), self.one_in(5));
        for arm in &arms {
            self.start_block(arm);
            if !is_table && self.one_in(3) {
                self.statement(depth);
            }
            let depth = self.rng.u32(..3);
            let value = self.operand(ty, depth, if is_table { 1 } else { 3 });
            if last_effect {
                self.observe(ty, &value);
            }
            incoming.push(format!("[ {value}, %{} ]", self.block));
            self.line(&format!("br label %{join}"));
            self.values.truncate(known);
        }
        self.start_block(&join);
        let phi = self.define(ty, &format!("phi {ty} {}", incoming.join(", ")));
        self.use_soon(ty, phi);
    }

    /// Compares of one value with constants, in one condition or in a branch each. The value may have few bits that
    /// vary, so that the compares are defined though those bits are `undef`.
    fn compare_chain(&mut self) {
        let (int, join) = (self.int.lane(), self.fresh("join"));
        let mut tested = self.value(int, 1);
        if self.rng.bool() {
            let (few, offset) = (self.define(int, &format!("and {int} {tested}, 1")), self.value(int, 0));
            tested = self.define(int, &format!("add {int} {few}, {offset}"));
        }
        let (links, mut any) = (self.rng.u8(2..5), None);
        for link in (0..links).rev() {
            let text = format!("icmp eq {int} {tested}, {}", self.integer(int.width()));
            let known = self.values.len();
            let mut condition = self.define(Ty::BOOL, &text);
            if let Some(earlier) = any.take() {
                condition = self.define(Ty::BOOL, &format!("or i1 {earlier}, {condition}"));
            }
            self.values.truncate(known);
            if link > 0 && self.rng.bool() {
                any = Some(condition);
                continue;
            }
            let [arm, next] = ["arm", "next"].map(|prefix| self.fresh(prefix));
            self.line(&format!("br i1 {condition}, label %{arm}, label %{next}"));
            self.start_block(&arm);
            self.observe(int, &link.to_string());
            self.line(&format!("br label %{join}"));
            self.start_block(&next);
        }
        self.line(&format!("br label %{join}"));
        self.start_block(&join);
    }

    /// A loop of a few rounds that carries one value.
    fn short_loop(&mut self, depth: u32) {
        let [head, latch, exit, count, carried] =
            ["head", "latch", "exit", "%count", "%carried"].map(|prefix| self.fresh(prefix));
        let (ty, rounds) = (self.int, self.rng.u8(1..5));
        let (first, before) = (self.operand(ty, 1, 2), self.block.clone());
        self.line(&format!("br label %{head}"));
        self.start_block(&head);
        self.line(&format!("{count} = phi i8 [ 0, %{before} ], [ {count}.next, %{latch} ]"));
        self.line(&format!("{carried} = phi {ty} [ {first}, %{before} ], [ {carried}.next, %{latch} ]"));
        self.use_soon(ty, carried.clone());
        if self.one_in(3) {
            self.statement(depth);
        }
        let (operator, step) = (
            self.pick(&["add", "add nsw", "add nuw", "mul", "and", "or", "xor", "shl", "lshr", "ashr"]),
            self.operand(ty, 1, 2),
        );
        self.line(&format!("br label %{latch}"));
        self.start_block(&latch);
        self.line(&format!("{carried}.next = {operator} {ty} {carried}, {step}"));
        self.line(&format!("{count}.next = add i8 {count}, 1"));
        self.line(&format!("{count}.again = icmp ult i8 {count}.next, {rounds}"));
        self.line(&format!("br i1 {count}.again, label %{head}, label %{exit}"));
        self.start_block(&exit);
    }

    /// Makes a value a likely operand.
    fn use_soon(&mut self, ty: Ty, value: String) {
        self.values.extend(std::iter::repeat_n((ty, value), 4));
    }
}
