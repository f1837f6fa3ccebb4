//! Small random functions, for testing passes. They favour flags, odd widths, poison lanes, extra uses, and operands
//! and constants that recur, since those are what rules match and get wrong.

mod constant;
mod context;
mod expression;
mod program;
mod statement;

use std::collections::BTreeSet;
use std::fmt::{self, Write};

use fastrand::Rng;

pub use program::generate_program;

/// The type of one lane.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Scalar {
    Int(u32),
    Float(u32),
    Pointer,
}

/// A scalar, or a vector if `lanes` is above zero.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Ty {
    scalar: Scalar,
    lanes: u32,
}

impl Ty {
    const BOOL: Self = Self { scalar: Scalar::Int(1), lanes: 0 };
    const POINTER: Self = Self { scalar: Scalar::Pointer, lanes: 0 };

    fn with(self, scalar: Scalar) -> Self {
        Self { scalar, ..self }
    }

    fn lane(self) -> Self {
        Self { lanes: 0, ..self }
    }

    fn width(self) -> u32 {
        let (Scalar::Int(width) | Scalar::Float(width)) = self.scalar else { return 64 };
        width
    }

    /// Its part in the name of an intrinsic.
    fn suffix(self) -> String {
        let letter = if let Scalar::Float(_) = self.scalar { 'f' } else { 'i' };
        let vector = if self.lanes > 0 { format!("v{}", self.lanes) } else { String::new() };
        format!("{vector}{letter}{}", self.width())
    }
}

impl fmt::Display for Ty {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.scalar {
            _ if self.lanes > 0 => write!(f, "<{} x {}>", self.lanes, self.lane()),
            Scalar::Int(width) => write!(f, "i{width}"),
            Scalar::Float(16) => f.write_str("half"),
            Scalar::Float(32) => f.write_str("float"),
            Scalar::Float(_) => f.write_str("double"),
            Scalar::Pointer => f.write_str("ptr"),
        }
    }
}

struct Generator {
    rng: Rng,
    /// The integer type and the floating-point type that most of the function works in.
    int: Ty,
    float: Ty,
    /// Its other integer width.
    other_width: u32,
    /// The operators that it keeps coming back to.
    favourites: [&'static str; 3],
    uses_floats: bool,
    uses_memory: bool,
    /// Whether it has what [limits a pass](context).
    uses_context: bool,
    params: Vec<(Ty, String)>,
    /// The values that may be used here.
    values: Vec<(Ty, String)>,
    constants: Vec<i128>,
    declarations: BTreeSet<String>,
    entry: String,
    body: String,
    block: String,
    names: u32,
}

/// The text of a valid module with one function, `@f`. The same seed gives the same text.
pub fn generate(seed: u64) -> String {
    let mut rng = Rng::with_seed(seed);
    let mut width = || [2, 3, 4, 5, 7, 8, 8, 8, 8, 8, 13, 16, 16, 32, 32, 33, 64, 128][rng.usize(..18)];
    let (int, other_width) = (Scalar::Int(width()), width());
    let lanes = [0, 0, 0, 0, 0, 2, 2, 3][rng.usize(..8)];
    let uses_context = rng.u8(..5) == 0;
    let mut generator = Generator {
        int: Ty { scalar: int, lanes },
        float: Ty { scalar: Scalar::Float(16 << rng.u32(..3)), lanes },
        other_width,
        favourites: [(); 3].map(|()| expression::OPERATORS[rng.usize(..expression::OPERATORS.len())]),
        uses_floats: rng.u8(..5) == 0,
        uses_memory: rng.u8(..if uses_context { 2 } else { 5 }) == 0,
        uses_context,
        rng,
        params: Vec::new(),
        values: Vec::new(),
        constants: Vec::new(),
        declarations: BTreeSet::new(),
        entry: String::new(),
        body: String::new(),
        block: "entry".into(),
        names: 0,
    };
    generator.function()
}

impl Generator {
    fn function(&mut self) -> String {
        let context = if self.uses_context { self.function_context() } else { String::new() };
        let count =
            if self.uses_memory || self.uses_context { self.rng.u8(2..7) } else { self.rng.u8(..6).saturating_sub(3) };
        (0..count).for_each(|_| self.statement(2));
        let (ty, depth) = (self.any_type(), self.rng.u32(2..5));
        let result = self.instruction(ty, depth);
        let params: Vec<_> = self.params.iter().map(|(_, text)| text.as_str()).collect();
        let declarations: String = self.declarations.iter().map(|line| format!("{line}\n")).collect();
        let (params, entry, body) = (params.join(", "), &self.entry, &self.body);
        format!(
            "target datalayout = \"n8:16:32:64\"\n{declarations}define {ty} @f({params}){context} {{\nentry:\n{entry}{body}  ret {ty} {result}\n}}\n"
        )
    }

    fn one_in(&mut self, count: u32) -> bool {
        self.rng.u32(..count) == 0
    }

    fn pick<T: Copy>(&mut self, items: &[T]) -> T {
        items[self.rng.usize(..items.len())]
    }

    fn any_type(&mut self) -> Ty {
        match self.rng.u8(..8) {
            0..3 => self.int.with(Scalar::Int(1)),
            3..7 if self.uses_floats => self.float,
            3 => self.int.with(Scalar::Int(self.other_width)),
            _ => self.int,
        }
    }

    fn fresh(&mut self, prefix: &str) -> String {
        self.names += 1;
        format!("{prefix}{}", self.names)
    }

    fn line(&mut self, text: &str) {
        _ = writeln!(self.body, "  {text}");
    }

    /// Adds an instruction, now and then with an extra use.
    fn define(&mut self, ty: Ty, text: &str) -> String {
        let name = self.fresh("%v");
        self.line(&format!("{name} = {text}"));
        self.values.push((ty, name.clone()));
        if self.one_in(14) {
            self.observe(ty, &name);
        }
        name
    }

    /// Passes a value to an unknown function.
    fn observe(&mut self, ty: Ty, value: &str) {
        let callee = format!("@use.{}", if ty.scalar == Scalar::Pointer { "ptr".into() } else { ty.suffix() });
        self.declarations.insert(format!("declare void {callee}({ty})"));
        self.line(&format!("call void {callee}({ty} {value})"));
    }

    /// A parameter. There are few of each type, so that they recur.
    fn parameter(&mut self, ty: Ty) -> String {
        let known: Vec<_> = (0..self.params.len()).filter(|&index| self.params[index].0 == ty).collect();
        if known.len() > self.rng.usize(..3) {
            return format!("%a{}", self.pick(&known));
        }
        let attribute = self.promise(ty);
        let name = format!("%a{}", self.params.len());
        self.params.push((ty, format!("{ty}{attribute} {name}")));
        name
    }

    /// A value that is no constant, and takes up to `depth` levels of new instructions.
    fn value(&mut self, ty: Ty, depth: u32) -> String {
        let known: Vec<_> = (0..self.values.len()).filter(|&index| self.values[index].0 == ty).collect();
        if !known.is_empty() && self.one_in(if depth == 0 { 3 } else { 6 }) {
            let index = self.pick(&known);
            return self.values[index].1.clone();
        }
        if depth == 0 || self.one_in(5) { self.parameter(ty) } else { self.instruction(ty, depth) }
    }

    /// A value or a constant.
    fn operand(&mut self, ty: Ty, depth: u32, constant_in: u32) -> String {
        if ty.scalar != Scalar::Pointer && self.one_in(constant_in) { self.constant(ty) } else { self.value(ty, depth) }
    }
}
