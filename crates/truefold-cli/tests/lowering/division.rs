//! Integer division sequences give the right answers.

use crate::gpu::{self, AN_ULP_OFF, Interpreted, WITHIN_AN_ULP};
use crate::tools::run_natively;

/// An operation in a type of `width` bits, on operands that are extended from fewer.
#[derive(Clone, Copy, Debug)]
struct Case {
    op: &'static str,
    width: u32,
    bits: [u32; 2],
}

fn cases() -> Vec<Case> {
    let same = |width: u32, all: &'static [u32]| all.iter().map(move |&bits| (width, [bits; 2]));
    let shapes = [3, 8, 16, 23, 24, 25, 48].map(|width| (width, [width; 2])).into_iter();
    let shapes = shapes.chain(same(32, &[1, 8, 16, 22, 23, 24, 25, 31, 32]));
    let shapes = shapes.chain(same(64, &[8, 16, 22, 23, 24, 25, 31, 32, 33, 64]));
    let shapes = shapes.chain([(32, [22, 24]), (32, [23, 24]), (32, [24, 12]), (64, [32, 8]), (64, [8, 32])]);
    shapes.flat_map(|(width, bits)| ["udiv", "urem", "sdiv", "srem"].map(|op| Case { op, width, bits })).collect()
}

impl Case {
    fn name(self) -> String {
        format!("{}_{}_{}_{}", self.op, self.width, self.bits[0], self.bits[1])
    }

    fn is_signed(self) -> bool {
        self.op.starts_with('s')
    }

    /// Whether one multiplication gives the quotient. The other sequences need the hardware's full accuracy.
    fn goes_through_floats(self) -> bool {
        self.bits[0] <= 22 + u32::from(self.is_signed()) && self.bits[1] <= 24
    }

    fn biases(self) -> [i64; 2] {
        if self.goes_through_floats() { AN_ULP_OFF } else { WITHIN_AN_ULP }
    }

    /// The true result, unless it is undefined.
    fn answer(self, operands: [u64; 2]) -> Option<u64> {
        let [x, y] = [0, 1].map(|i| {
            let (high, spare) = (operands[i] << (64 - self.bits[i]), 64 - self.bits[i]);
            if self.is_signed() { i128::from(high as i64 >> spare) } else { i128::from(high >> spare) }
        });
        let is_defined = y != 0 && (x, y) != (-1 << (self.width - 1), -1);
        is_defined.then(|| if self.op.ends_with("rem") { x % y } else { x / y } as u64)
    }

    /// A function from two `i64`s to one.
    fn source(self) -> String {
        let Self { op, width, bits: [x, y] } = self;
        let resize = |value: &str, from: u32, to: u32| {
            let wider = if self.is_signed() { "sext" } else { "zext" };
            format!("{} i{from} %{value} to i{to}", ["trunc", "bitcast", wider][(to.cmp(&from) as i8 + 1) as usize])
        };
        let [a, b, x, y] = [resize("a", 64, x), resize("b", 64, y), resize("a1", x, width), resize("b1", y, width)];
        format!(
            "define i64 @{}(i64 %a, i64 %b) {{\n%a1 = {a}\n%b1 = {b}\n%x = {x}\n%y = {y}\n\
             %r = {op} i{width} %x, %y\n%wide = {}\nret i64 %wide\n}}\n",
            self.name(),
            resize("r", width, 64)
        )
    }
}

fn expanded(processor: &str, cases: &[Case]) -> String {
    let source: String = cases.iter().map(|case| case.source()).collect();
    let module = gpu::prepare(&format!("-mcpu={processor} -amdgpu-codegenprepare-expand-div64"), &source);
    assert!(cases.iter().all(|case| !module.contains(&format!("= {} ", case.op))), "a division is left");
    module
}

fn run_driver(module: &str, cases: &[Case]) -> Result<String, String> {
    let row = |case: &Case| {
        let (Case { op, width, bits: [x, y] }, [low, high]) = (case, case.biases());
        let [signed, remainder] = [case.is_signed(), op.ends_with("rem")].map(u8::from);
        format!("CASE({}, {signed}, {remainder}, {width}, {x}, {y}, {low}, {high}) ", case.name())
    };
    let table: String = cases.iter().map(row).collect();
    run_natively(module, &format!("#define CASES {table}\n{}", include_str!("native/division.c")))
}

#[test]
fn samples_are_right_in_the_interpreter() {
    let (cases, mut random) = (cases(), fastrand::Rng::with_seed(1));
    let module = expanded("gfx900", &cases);
    let models: Vec<_> =
        [AN_ULP_OFF, WITHIN_AN_ULP].concat().into_iter().map(|bias| (bias, Interpreted::new(&module, bias))).collect();
    for case in cases {
        let (top, largest) = (1 << (case.bits[0] - 1), u64::MAX >> (64 - case.bits[0]) >> u32::from(case.is_signed()));
        for (_, model) in models.iter().filter(|(bias, _)| case.biases().contains(bias)) {
            let divisor = random.u64(1..=1 << (case.bits[1] / 2));
            let multiple = largest - largest % divisor;
            let hard = [[top, u64::MAX], [12_679_043, 258_756], [8_386_259, 4_071], [multiple, divisor]];
            for operands in
                hard.into_iter().chain([[multiple.wrapping_sub(1), divisor], [random.u64(..), random.u64(..)]])
            {
                if let Some(answer) = case.answer(operands) {
                    assert_eq!(model.call(&case.name(), operands), answer, "{case:?} of {operands:?}");
                }
            }
        }
    }
}

#[test]
#[ignore = "needs clang-22"]
fn every_sequence_is_right_on_the_cpu() {
    // One has `mad`, and the other `fma`.
    for processor in ["gfx900", "gfx1100"] {
        println!("{processor}: {}", run_driver(&expanded(processor, &cases()), &cases()).unwrap());
    }
}

#[test]
#[ignore = "needs clang-22"]
fn one_more_bit_would_break_the_float_path() {
    let case = Case { op: "udiv", width: 32, bits: [22, 22] };
    let stretched = expanded("gfx1100", &[case]).replace("i22", "i23").replace("4194303", "8388607");
    let wider = Case { bits: [23, 23], ..case };
    let complaint = run_driver(&stretched.replace(&case.name(), &wider.name()), &[wider]).unwrap_err();
    assert!(complaint.contains("gives"), "{complaint}");
}
