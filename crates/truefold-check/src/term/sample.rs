//! Draws the inputs on which functions are likely to differ: boundary values, and values near their own constants.

use fastrand::Rng;
use truefold_ir::{Float, FloatFormat, Int};

use super::{ChoiceKind, Key, Model, Program, Role, Shape, Symbol, Term};

/// The value of a symbol that nothing cares about. It lets a run go as far as it can.
pub fn plain_value(symbol: &Symbol, width: u32) -> Int {
    match symbol.role {
        Role::Input(Shape::Base | Shape::Pointer) => address(symbol.key, width),
        Role::Input(Shape::Start) => Int::one(width),
        Role::Input(Shape::End) => Int::signed_max(width),
        _ => Int::zero(width),
    }
}

/// A well aligned address in the lower half of the space, far from that of any other key.
fn address(key: Key, width: u32) -> Int {
    let bits = width.min(40) - 1;
    let spread = Rng::with_seed(key.number()).u64(..) >> (64 - bits.max(1));
    Int::new(width, (spread >> (bits / 3)).max(1) << (bits / 3))
}

fn resize(value: &Int, width: u32, signed: bool) -> Int {
    match (width <= value.width(), signed) {
        (true, _) => value.trunc(width),
        (false, true) => value.sext(width),
        (false, false) => value.zext(width),
    }
}

/// A seeded source of inputs.
pub struct Sampler {
    rng: Rng,
    constants: Vec<Int>,
    /// What this run has drawn so far: inputs are often interesting when they are nearly equal.
    drawn: Vec<Int>,
    pointers: Vec<Int>,
    functions: Model,
    /// The bytes of the value in memory that is being read, the next one last, and the address of that one.
    bytes: (Vec<u8>, u64),
    /// What memory is read as next, if that is known.
    pub(super) expected: Option<(Shape, u32)>,
    /// Whether this run has no rare conditions.
    calm: bool,
    /// Whether its integers are small, so that loops end.
    modest: bool,
}

impl Sampler {
    /// A sampler that favours these constants.
    pub fn new(constants: Vec<Int>) -> Self {
        Self {
            rng: Rng::with_seed(1),
            constants,
            drawn: Vec::new(),
            pointers: Vec::new(),
            functions: Model::default(),
            bytes: Default::default(),
            expected: None,
            calm: true,
            modest: false,
        }
    }

    /// A sampler that favours the constants among these terms.
    pub fn for_terms(terms: &[Term<'_>]) -> Self {
        Self::new(terms.iter().filter_map(|term| term.value()).filter(|value| value.width() > 1).collect())
    }

    /// Runs a program on new inputs, which [`Program::model`] then gives.
    pub fn run(&mut self, program: &mut Program<'_>) {
        self.restart();
        // A variable is read once. A function may be asked about one point twice.
        let mut functions = std::mem::take(&mut self.functions);
        functions.clear();
        program.run(|term, symbol, args| match args {
            [] => self.draw(symbol, term.width(), args),
            _ => functions.get_or(symbol, args, || self.draw(symbol, term.width(), args)),
        });
        self.functions = functions;
    }

    /// The same sampler at the start of the run with this number.
    pub fn seeded(mut self, seed: u64) -> Self {
        self.rng = Rng::with_seed(seed);
        (self.calm, self.modest) = (seed % 8 != 7, seed.is_multiple_of(2));
        self
    }

    /// Starts another run.
    pub fn restart(&mut self) {
        self.drawn.clear();
        self.pointers.clear();
        self.bytes.0.clear();
        self.calm = self.rng.u8(..4) > 0;
    }

    /// A value for a symbol.
    pub fn draw(&mut self, symbol: &Symbol, width: u32, args: &[Int]) -> Int {
        let shape = match symbol.role {
            Role::Input(shape) => shape,
            Role::Choice(_, ChoiceKind::Nan, _) => return Int::all_ones(width).lshr(self.rng.u32(..2)),
            Role::Choice(..) => Shape::Int,
            Role::Defined(_) => Shape::Base,
        };
        let value = match shape {
            Shape::Rare => return Int::new(width, (!self.calm && self.rng.u8(..3) == 0).into()),
            Shape::Byte => return self.byte(args),
            Shape::Start | Shape::End
                if !self.calm
                    && self.rng.bool()
                    && let Some(inside) = self.pointer(width) =>
            {
                let room = Int::new(width, self.small());
                return if shape == Shape::Start { inside - room } else { inside + room };
            }
            Shape::Base | Shape::Start | Shape::End => return plain_value(symbol, width),
            Shape::Pointer => self.address(width),
            Shape::Float(format) => self.float(format),
            Shape::Int if self.modest => Int::new(width, self.small() + self.small() + self.small()),
            Shape::Int => self.int(width),
        };
        self.drawn.push(value.clone());
        value
    }

    /// One of the pointers that this run has drawn.
    fn pointer(&mut self, width: u32) -> Option<Int> {
        self.rng.choice(&self.pointers).map(|pointer| resize(pointer, width, false))
    }

    fn address(&mut self, width: u32) -> Int {
        let value = match self.rng.u8(..16) {
            0 | 1 if !self.calm => self.int(width),
            2 | 3 if let Some(other) = self.pointer(width) => other + Int::new(width, 4 * self.small()),
            4 => Int::zero(width),
            _ => address(Key::new(self.rng.u64(..)), width),
        };
        self.pointers.push(value.clone());
        value
    }

    /// Bytes that are read in a row make up a likely value.
    fn byte(&mut self, args: &[Int]) -> Int {
        let at = args.last().map_or(0, Int::low_word);
        if self.bytes.0.is_empty() || self.bytes.1 != at {
            let unknown = [(Shape::Pointer, 64), (Shape::Int, 64), (Shape::Int, 32), (Shape::Int, 8)];
            let value = match self.expected.unwrap_or_else(|| unknown[self.rng.usize(..unknown.len())]) {
                (Shape::Pointer, width) => self.address(width),
                (Shape::Float(format), _) => self.float(format),
                (_, width) => self.int(width),
            };
            self.bytes.0 = value.le_bytes().collect();
            self.bytes.0.reverse();
        }
        self.bytes.1 = at.wrapping_add(1);
        Int::new(8, self.bytes.0.pop().unwrap_or(0).into())
    }

    fn small(&mut self) -> u64 {
        let bits = self.rng.u32(..6);
        self.rng.u64(..1 << bits)
    }

    fn earlier(&mut self, width: u32) -> Option<Int> {
        let value = self.rng.choice(&self.drawn)?;
        Some(resize(value, width, self.rng.bool()))
    }

    fn constant(&mut self, width: u32) -> Option<Int> {
        let value = self.rng.choice(&self.constants)?;
        Some(resize(value, width, self.rng.bool()))
    }

    fn random(&mut self, width: u32) -> Int {
        if width <= 64 {
            return Int::new(width, self.rng.u64(..));
        }
        Int::from_words(width, &(0..width.div_ceil(64)).map(|_| self.rng.u64(..)).collect::<Vec<_>>())
    }

    /// An integer.
    pub fn int(&mut self, width: u32) -> Int {
        if width <= 3 {
            return Int::new(width, self.rng.u64(..8));
        }
        let place = self.rng.u32(..width);
        let value = match self.rng.u8(..16) {
            0 | 1 => return Int::zero(width),
            2 | 3 => return Int::new(width, place.into()),
            4 => Int::new(width, self.small()),
            5 => Int::signed_min(width),
            6 => Int::one_bit(width, place),
            7..=9 if let Some(constant) = self.constant(width) => constant,
            10 if let (Some(a), Some(b)) = (self.constant(width), self.constant(width)) => match self.rng.u8(..4) {
                0 => a + b,
                1 => a - b,
                2 => a ^ b,
                _ => a.shl(place),
            },
            11 | 12 if let Some(other) = self.earlier(width) => other,
            13 => self.random(width).ashr(place),
            _ => self.random(width),
        };
        match self.rng.u8(..10) {
            0 => value + Int::one(width),
            1 | 2 => value - Int::one(width),
            3 => -value,
            4 => !value,
            _ => value,
        }
    }

    /// The bits of a floating-point number.
    pub fn float(&mut self, format: FloatFormat) -> Int {
        let width = format.width();
        let power = |exponent| Float::one(format).scale(exponent);
        let value = match self.rng.u8(..16) {
            0 | 1 => Float::zero(format),
            2 => Float::infinity(format),
            3 => Float::nan(format),
            4 => power(format.min_exponent() - self.rng.i32(0..format.precision() as i32)),
            5 => power(if self.rng.bool() { format.min_exponent() } else { format.max_exponent() }),
            6 => power(self.rng.i32(-2..66)),
            7 | 8 => Float::from_f64(format, self.small() as f64 / 2.0),
            9 => Float::from_f64(format, self.rng.f64() * 8.0),
            10 | 11 if let Some(constant) = self.constant(width) => return constant,
            12 | 13 if let Some(other) = self.earlier(width) => {
                return if self.rng.u8(..4) == 0 { other ^ Int::signed_min(width) } else { other };
            }
            _ => return self.random(width),
        };
        let step = if self.rng.u8(..4) == 0 { self.rng.i64(-1..=1) } else { 0 };
        value.with_sign(self.rng.bool()).to_int_bits() + Int::signed(width, step)
    }
}
