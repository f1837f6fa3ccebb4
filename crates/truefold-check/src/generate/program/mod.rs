//! Whole random programs, written as a front end would: every local is in memory, and every loop tests first.
//!
//! They have no undefined behaviour and leave no choice open, so passes may not change what `@main` returns: a
//! checksum of the globals. Indices are masked or bounded by their loops, and recursion spends a parameter, `%fuel`.

mod expression;
mod statement;

use std::fmt::Write;

use fastrand::Rng;

use super::{Scalar, Ty};

const fn number(scalar: Scalar) -> Ty {
    Ty { scalar, lanes: 0 }
}

const I32: Ty = number(Scalar::Int(32));
const I64: Ty = number(Scalar::Int(64));
const TYPES: [Ty; 6] =
    [number(Scalar::Int(8)), number(Scalar::Int(16)), I32, I64, number(Scalar::Float(32)), number(Scalar::Float(64))];
const RECORD: &str = "{ i32, i16, i64 }";
const FIELDS: [Ty; 3] = [I32, TYPES[1], I64];
/// The elements of a large array, and how many of them an array parameter may use. The difference lets two overlap.
const ARRAY_LEN: u32 = 40;
const VIEW_LEN: u32 = 32;

#[derive(Clone)]
struct Array {
    address: String,
    element: Ty,
    len: u32,
    is_constant: bool,
}

/// A loop's counter, which stays below a limit.
#[derive(Clone)]
struct Counter {
    address: String,
    ty: Ty,
    limit: u32,
    /// Where `continue` and `break` go.
    exits: [String; 2],
}

/// What code can name.
#[derive(Clone, Default)]
struct Scope {
    scalars: Vec<(Ty, String)>,
    records: Vec<String>,
    arrays: Vec<Array>,
    counters: Vec<Counter>,
}

#[derive(Clone, Copy)]
enum Param {
    Scalar(Ty),
    Array(Ty),
    Record,
}

#[derive(Clone)]
struct Signature {
    result: Ty,
    params: Vec<Param>,
}

struct Program {
    rng: Rng,
    /// The types that the program keeps to.
    types: [Ty; 2],
    has_type_tags: bool,
    signatures: Vec<Signature>,
    /// The number of the function that is being written. It calls those before it freely, and others for fuel.
    current: usize,
    calls_left: u32,
    /// Whether this is the body of a loop that is meant for the vectorizer: it only computes on neighbouring elements.
    in_kernel: bool,
    scope: Scope,
    entry: String,
    body: String,
    names: u32,
}

/// The text of a module whose `i64 @main(i32, i32)` is defined for all arguments. The same seed gives the same text.
pub fn generate_program(seed: u64) -> String {
    let mut rng = Rng::with_seed(seed);
    let types = [TYPES[rng.usize(..4)], TYPES[rng.usize(..TYPES.len())]];
    let (has_type_tags, (signatures, current, calls_left, scope, entry, body, names)) =
        (rng.bool(), Default::default());
    Program { rng, types, has_type_tags, signatures, current, calls_left, in_kernel: false, scope, entry, body, names }
        .module()
}

impl Program {
    fn module(&mut self) -> String {
        let mut text = "target triple = \"x86_64-unknown-linux-gnu\"\ndeclare i32 @personality(...)\n".to_owned();
        text += &self.globals();
        self.signatures = (0..self.rng.usize(..5)).map(|_| self.signature()).collect();
        let globals = self.scope.clone();
        for number in 0..=self.signatures.len() {
            (self.current, self.calls_left, self.scope) = (number, 3, globals.clone());
            text += &if number < self.signatures.len() { self.function() } else { self.main(&globals) };
        }
        let processor = self.pick(&["x86-64", "haswell"]);
        _ = writeln!(text, "attributes #0 = {{ \"target-cpu\"=\"{processor}\" }}\n!0 = !{{!\"types\"}}");
        for (tag, ty) in (1..).zip(TYPES) {
            _ = writeln!(text, "!{tag} = !{{!1{tag}, !1{tag}, i64 0}}\n!1{tag} = !{{!\"{ty}\", !0, i64 0}}");
        }
        text
    }

    fn globals(&mut self) -> String {
        let mut text = String::new();
        for number in 0..self.rng.usize(2..5) {
            let (element, is_constant) = (self.types[number % 2], number > 1 && self.one_in(3));
            let values: Vec<_> = (0..ARRAY_LEN).map(|_| format!("{element} {}", self.constant(element))).collect();
            let (address, linkage) = (self.fresh("@array"), self.pick(&["", "internal "]));
            let kind = if is_constant { "constant" } else { "global" };
            _ = writeln!(text, "{address} = {linkage}{kind} [{ARRAY_LEN} x {element}] [{}]", values.join(", "));
            self.scope.arrays.push(Array { address, element, len: ARRAY_LEN, is_constant });
        }
        for _ in 0..self.rng.usize(1..4) {
            let (address, linkage, ty) = (self.fresh("@scalar"), self.pick(&["", "internal "]), self.any_type());
            _ = writeln!(text, "{address} = {linkage}global {ty} {}", self.constant(ty));
            self.scope.scalars.push((ty, address));
        }
        text
    }

    fn signature(&mut self) -> Signature {
        let param = |program: &mut Self| match program.rng.u8(..8) {
            0..3 => Param::Array(program.pick(&program.types.clone())),
            3 => Param::Record,
            _ => Param::Scalar(program.any_type()),
        };
        Signature { result: self.any_type(), params: (0..self.rng.u8(..5)).map(|_| param(self)).collect() }
    }

    fn function(&mut self) -> String {
        let Signature { result, params } = self.signatures[self.current].clone();
        let mut list = "i32 noundef %fuel".to_owned();
        for param in params {
            let address = self.fresh("%p");
            _ = write!(list, ", {} {address}", param.text());
            match param {
                Param::Scalar(ty) => _ = self.local(ty, &address),
                Param::Array(element) => {
                    self.scope.arrays.push(Array { address, element, len: VIEW_LEN, is_constant: false })
                }
                Param::Record => self.add_record(address),
            }
        }
        self.statements_with_locals();
        let value = self.value(result, 2);
        self.line(&format!("ret {result} {value}"));
        let linkage = self.pick(&["internal ", "internal ", "internal ", "", "linkonce_odr ", "weak "]);
        let hint = self.pick(&["", "", "", "noinline", "noinline", "alwaysinline", "inlinehint", "cold", "optsize"]);
        self.finish(&format!("{linkage}{result} @f{}({list}) {hint}", self.current))
    }

    fn main(&mut self, globals: &Scope) -> String {
        self.line("%fuel = and i32 %x, 1");
        for argument in ["%x", "%y"] {
            self.local(I32, argument);
        }
        self.statements_with_locals();
        (0..self.signatures.len()).rev().take(2).for_each(|callee| self.call(callee, "%fuel"));
        let sum = self.local(I64, "0");
        let scalars = self.scope.scalars.clone();
        scalars.iter().for_each(|(ty, address)| self.add_to_checksum(&sum, *ty, address));
        for array in globals.arrays.iter().filter(|array| !array.is_constant) {
            self.counted_loop(I64, &ARRAY_LEN.to_string(), ARRAY_LEN, |program, counter| {
                let index = program.load(I64, &counter.address);
                let address = program.element_at(array, &index);
                program.add_to_checksum(&sum, array.element, &address);
            });
        }
        let sum = self.load(I64, &sum);
        self.line(&format!("ret i64 {sum}"));
        self.finish("i64 @main(i32 noundef %x, i32 noundef %y)")
    }

    fn add_to_checksum(&mut self, sum: &str, ty: Ty, address: &str) {
        let (old, value) = (self.load(I64, sum), self.load(ty, address));
        let (scaled, value) = (self.define(&format!("mul i64 {old}, 31")), self.convert(&value, ty, I64));
        let new = self.define(&format!("add i64 {scaled}, {value}"));
        self.store(I64, &new, sum);
    }

    fn statements_with_locals(&mut self) {
        for _ in 0..self.rng.u8(1..4) {
            let ty = self.any_type();
            let first = self.constant(ty);
            self.local(ty, &first);
        }
        (0..self.rng.u8(1..5)).for_each(|_| self.statement(3));
    }

    fn finish(&mut self, head: &str) -> String {
        let (entry, body) = (std::mem::take(&mut self.entry), std::mem::take(&mut self.body));
        let personality = if body.contains("landingpad") { " personality ptr @personality" } else { "" };
        format!("define {head} #0{personality} {{\nentry:\n{entry}{body}}}\n")
    }

    fn alloca(&mut self, ty: &str) -> String {
        let address = self.fresh("%local");
        _ = writeln!(self.entry, "  {address} = alloca {ty}, align 8");
        address
    }

    /// A new variable in scope, with its first value.
    fn local(&mut self, ty: Ty, first: &str) -> String {
        let address = self.alloca(&ty.to_string());
        self.store(ty, first, &address);
        self.scope.scalars.push((ty, address.clone()));
        address
    }

    fn add_record(&mut self, address: String) {
        for (index, ty) in FIELDS.into_iter().enumerate() {
            let field = self.define(&format!("getelementptr inbounds {RECORD}, ptr {address}, i32 0, i32 {index}"));
            self.scope.scalars.push((ty, field));
        }
        self.scope.records.push(address);
    }

    fn one_in(&mut self, count: u32) -> bool {
        self.rng.u32(..count) == 0
    }

    fn pick<T: Clone>(&mut self, items: &[T]) -> T {
        items[self.rng.usize(..items.len())].clone()
    }

    fn any_type(&mut self) -> Ty {
        self.pick(&[self.types[0], self.types[1], I32])
    }

    fn fresh(&mut self, prefix: &str) -> String {
        self.names += 1;
        format!("{prefix}{}", self.names)
    }

    fn line(&mut self, text: &str) {
        _ = writeln!(self.body, "  {text}");
    }

    fn define(&mut self, text: &str) -> String {
        let name = self.fresh("%v");
        self.line(&format!("{name} = {text}"));
        name
    }
}

impl Param {
    fn text(self) -> String {
        match self {
            Self::Scalar(ty) => format!("{ty} noundef"),
            Self::Array(_) => "ptr noundef".into(),
            Self::Record => format!("ptr byval({RECORD}) align 8"),
        }
    }
}
