//! What limits a pass: attributes, padded types, volatile and atomic accesses, and calls that unwind.

use std::fmt::Write;

use super::{Generator, Scalar, Ty};

const FUNCTION_ATTRIBUTES: [&str; 11] = [
    "sanitize_address",
    "sanitize_memory",
    "sanitize_thread",
    "noimplicitfloat",
    "null_pointer_is_valid",
    "optsize",
    "minsize",
    "mustprogress",
    "convergent",
    "\"no-builtins\"",
    "\"no-jump-tables\"=\"true\"",
];

const CALLEE_ATTRIBUTES: [&str; 9] = [
    "",
    "nounwind",
    "memory(none)",
    "memory(none) nounwind willreturn",
    "memory(none) nounwind willreturn speculatable",
    "memory(read) nounwind willreturn",
    "memory(argmem: readwrite) nounwind",
    "memory(none) nounwind willreturn convergent",
    "nomerge",
];

/// Types with bits that no value uses, or whose size is no power of two.
const ODD_TYPES: [&str; 16] = [
    "i1",
    "i13",
    "i24",
    "i48",
    "i96",
    "x86_fp80",
    "double",
    "ptr",
    "<3 x float>",
    "<3 x i8>",
    "<4 x i1>",
    "[3 x i24]",
    "{ i8, i64 }",
    "<{ i8, i32 }>",
    "{ ptr, i16, {} }",
    "{ x86_fp80, i1 }",
];

impl Generator {
    /// What follows the parameters of the function.
    pub(super) fn function_context(&mut self) -> String {
        self.declarations.insert("declare i32 @personality(...)".into());
        self.flags(&FUNCTION_ATTRIBUTES, 12) + " personality ptr @personality"
    }

    /// Perhaps a promise about a parameter or an argument, with a space before it.
    pub(super) fn promise(&mut self, ty: Ty) -> String {
        match (ty.scalar, self.rng.u8(..12)) {
            (_, 0 | 1) => " noundef".into(),
            (Scalar::Int(width @ 3..), 2) => {
                format!(" range(i{width} {}, {})", -self.rng.i32(0..3), self.rng.i32(1..4))
            }
            (Scalar::Float(_), 2..5) => {
                format!(" nofpclass({})", self.pick(&["nan", "inf", "nan inf", "nzero", "zero sub", "nnorm nsub ninf"]))
            }
            (Scalar::Pointer, 2..7) => self.pick(&[" nonnull", " noalias", " align 8 dereferenceable(32)"]).into(),
            _ => String::new(),
        }
    }

    pub(super) fn guarded_effect(&mut self, depth: u32) {
        match self.rng.u8(..10) {
            0..4 => self.pass_through_local(),
            4 | 5 => self.atomic_access(),
            6 => {
                let [to, from] = [(); 2].map(|()| self.value(Ty::POINTER, 1));
                let size = self.pick(&[2, 4, 8, 10]);
                let text = match self.rng.bool() {
                    true => format!("call void @llvm.memcpy.p0.p0.i64(ptr {to}, ptr {from}, i64 {size}, i1 true)"),
                    false => format!("call void @llvm.memset.p0.i64(ptr {to}, i8 0, i64 {size}, i1 true)"),
                };
                (0..self.rng.u8(1..3)).for_each(|_| self.line(&text));
            }
            _ => self.unknown_call(depth),
        }
    }

    fn perhaps_volatile(&mut self) -> String {
        self.flags(&["volatile"], 4)
    }

    /// Moves a value of an odd type into a new local, and out again.
    fn pass_through_local(&mut self) {
        let (local, ty) = (self.fresh("%m"), self.pick(&ODD_TYPES));
        let held = if self.one_in(4) { self.pick(&ODD_TYPES) } else { ty };
        _ = writeln!(self.entry, "  {local} = alloca {held}, align 8");
        if self.one_in(3) {
            self.line(&format!("call void @llvm.lifetime.start.p0(ptr {local})"));
        }
        let [from, to] = [(); 2].map(|()| self.value(Ty::POINTER, 1));
        for (from, to) in [(&from, &local), (&local, &to)] {
            if self.one_in(3) {
                let size = self.pick(&[1, 2, 3, 4, 6, 8, 10, 12, 16]);
                self.line(&format!("call void @llvm.memmove.p0.p0.i64(ptr {to}, ptr {from}, i64 {size}, i1 false)"));
            } else {
                let (value, load, store) = (self.fresh("%v"), self.perhaps_volatile(), self.perhaps_volatile());
                self.line(&format!("{value} = load{load} {ty}, ptr {from}, align 1"));
                self.line(&format!("store{store} {ty} {value}, ptr {to}, align 1"));
            }
        }
        self.values.push((Ty::POINTER, local));
    }

    fn atomic_access(&mut self) {
        let (pointer, volatile) = (self.value(Ty::POINTER, 1), self.perhaps_volatile());
        let int = Ty { scalar: Scalar::Int(self.pick(&[8, 32, 32, 64])), lanes: 0 };
        let align = int.width() / 8;
        match self.rng.u8(..6) {
            0 | 1 => {
                let order = self.pick(&["unordered", "monotonic", "acquire", "seq_cst"]);
                self.define(int, &format!("load atomic{volatile} {int}, ptr {pointer} {order}, align {align}"));
            }
            2 | 3 => {
                let (value, order) = (self.operand(int, 1, 2), self.pick(&["unordered", "monotonic", "release"]));
                self.line(&format!("store atomic{volatile} {int} {value}, ptr {pointer} {order}, align {align}"));
            }
            4 => {
                let (pair, old, new) = (self.fresh("%v"), self.operand(int, 1, 2), self.operand(int, 1, 2));
                self.line(&format!(
                    "{pair} = cmpxchg{volatile} ptr {pointer}, {int} {old}, {int} {new} acq_rel monotonic"
                ));
                self.define(int, &format!("extractvalue {{ {int}, i1 }} {pair}, 0"));
            }
            _ => {
                let order = self.pick(&["acquire", "release", "seq_cst"]);
                self.line(&format!("fence {order}"));
            }
        }
    }

    /// A call, or an `invoke` whose handler does a little and then resumes.
    fn unknown_call(&mut self, depth: u32) {
        let (kind, ty) = (self.rng.usize(..CALLEE_ATTRIBUTES.len()), self.int);
        self.declarations.insert(format!("declare {ty} @other{kind}({ty}, ptr) {}", CALLEE_ATTRIBUTES[kind]));
        let (value, pointer, promise) = (self.operand(ty, 1, 3), self.value(Ty::POINTER, 1), self.promise(ty));
        let access = self.pick(&["", "", " captures(none)", " readonly captures(none)", " noundef nonnull"]);
        let call = format!("{ty} @other{kind}({ty}{promise} {value}, ptr{access} {pointer})");
        if self.rng.bool() {
            self.define(ty, &format!("call {call}"));
            return;
        }
        let ([result, thrown, next, pad], known) =
            (["%v", "%v", "next", "pad"].map(|it| self.fresh(it)), self.values.len());
        self.line(&format!("{result} = invoke {call} to label %{next} unwind label %{pad}"));
        self.start_block(&pad);
        self.line(&format!("{thrown} = landingpad {{ ptr, i32 }} cleanup"));
        if depth > 0 && self.rng.bool() {
            self.statement(depth - 1);
        }
        self.line(&format!("resume {{ ptr, i32 }} {thrown}"));
        self.values.truncate(known);
        self.start_block(&next);
        self.values.push((ty, result));
    }
}
