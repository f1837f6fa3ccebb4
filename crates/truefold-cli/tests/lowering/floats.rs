//! Floating-point sequences stay within their stated errors.

use crate::gpu::{self, Interpreted, WITHIN_AN_ULP};
use crate::tools::run_natively;

/// One expansion. `body` computes `%r` from `%x` and `%y`.
struct Case {
    name: &'static str,
    ty: &'static str,
    body: &'static str,
    /// The name of the true function in the driver.
    truth: &'static str,
    flushes: bool,
    ulps: f64,
}

const fn case(name: &'static str, truth: &'static str, ulps: f64, body: &'static str) -> Case {
    Case { name, ty: "float", body, truth, flushes: false, ulps }
}

const RECIPROCAL: Case = case("rcp", "reciprocal", 1.0, "%r = fdiv float 1.0, %x, !fpmath !{float 1.0}");
const QUOTIENT: Case = case("frexp_div", "quotient", 2.5, "%r = fdiv float %x, %y, !fpmath !{float 2.5}");
const ROOT: Case = case("scaled_sqrt", "root", 1.0, "%r = call float @llvm.sqrt(float %x), !fpmath !{float 2.0}");
const RSQ: Case = case(
    "scaled_rsq",
    "reciprocal_root",
    1.0,
    "%s = call contract float @llvm.sqrt(float %x)\n%r = fdiv contract float 1.0, %s, !fpmath !{float 1.0}",
);
const DOUBLE_RSQ: &str = "%s = call contract double @llvm.sqrt(double %x)\n%r = fdiv contract double 1.0, %s";
const NEGATIVE_DOUBLE_RSQ: &str =
    "%s = call contract double @llvm.sqrt(double %x)\n%n = fdiv contract double -1.0, %s\n%r = fneg double %n";

const CASES: &[Case] = &[
    RECIPROCAL,
    Case { name: "flushing_rcp", flushes: true, ..RECIPROCAL },
    Case {
        name: "negative_rcp",
        body: "%n = fdiv float -1.0, %x, !fpmath !{float 1.0}\n%r = fneg float %n",
        ..RECIPROCAL
    },
    QUOTIENT,
    Case { name: "fast_div", flushes: true, ..QUOTIENT },
    ROOT,
    Case { name: "flushing_sqrt", flushes: true, ..ROOT },
    RSQ,
    Case { name: "flushing_rsq", flushes: true, ..RSQ },
    Case { name: "double_rsq", ty: "double", body: DOUBLE_RSQ, ..RSQ },
    Case { name: "negative_double_rsq", ty: "double", body: NEGATIVE_DOUBLE_RSQ, ..RSQ },
    Case { ty: "half", ..case("half_log", "ln", 1.8125, "%r = call half @llvm.log(half %x), !fpmath !{float 1.8125}") },
    Case {
        ty: "half",
        ..case("half_log10", "lg", 1.8125, "%r = call half @llvm.log10(half %x), !fpmath !{float 1.8125}")
    },
];

/// A binary format of IEEE 754.
#[derive(Clone, Copy)]
struct Format {
    width: u32,
    precision: u32,
}

impl Format {
    fn min_exponent(self) -> i32 {
        2 - (1 << (self.width - self.precision - 1))
    }

    fn value(self, bits: u64) -> f64 {
        match self.width {
            64 => f64::from_bits(bits),
            32 => f32::from_bits(bits as u32).into(),
            _ => {
                let (exponent, fraction) = ((bits >> 10 & 31) as i32, (bits & 1023) as f64);
                let magnitude = match exponent {
                    0 => fraction * 2f64.powi(-24),
                    31 if fraction == 0.0 => f64::INFINITY,
                    31 => f64::NAN,
                    _ => (1024.0 + fraction) * 2f64.powi(exponent - 25),
                };
                if bits >> 15 & 1 == 1 { -magnitude } else { magnitude }
            }
        }
    }

    /// Whether a number rounds to an infinity.
    fn overflows(self, number: f64) -> bool {
        number.abs() >= (2.0 - 2f64.powi(-(self.precision as i32))) * 2f64.powi(1 - self.min_exponent())
    }
}

impl Case {
    fn format(&self) -> Format {
        match self.ty {
            "half" => Format { width: 16, precision: 11 },
            "float" => Format { width: 32, precision: 24 },
            _ => Format { width: 64, precision: 53 },
        }
    }

    /// The true result, rounded to `double`.
    fn answer(&self, [x, y]: [f64; 2]) -> f64 {
        match self.truth {
            "reciprocal" => 1.0 / x,
            "quotient" => x / y,
            "root" => x.sqrt(),
            "reciprocal_root" => 1.0 / x.sqrt(),
            "ln" => x.ln(),
            _ => x.log10(),
        }
    }

    /// A function from the bits of two numbers to those of one, all as `i64`s.
    fn source(&self) -> String {
        let (Self { name, ty, body, .. }, width) = (self, self.format().width);
        let [narrow, widen] = if width == 64 { ["bitcast"; 2] } else { ["trunc", "zext"] };
        let mode = if self.flushes { "preserve-sign" } else { "ieee" };
        format!(
            "define i64 @{name}(i64 %a, i64 %b) \"denormal-fp-math-f32\"=\"{mode}\" {{\n\
             %a1 = {narrow} i64 %a to i{width}\n%x = bitcast i{width} %a1 to {ty}\n\
             %b1 = {narrow} i64 %b to i{width}\n%y = bitcast i{width} %b1 to {ty}\n{body}\n\
             %bits = bitcast {ty} %r to i{width}\n%wide = {widen} i{width} %bits to i64\nret i64 %wide\n}}\n"
        )
    }
}

fn expanded(processor: &str) -> String {
    let module = gpu::prepare(&format!("-mcpu={processor}"), &CASES.iter().map(Case::source).collect::<String>());
    let is_left = |line: &str| line.contains("!fpmath") && !(processor == "tahiti" && line.contains("half"));
    assert!(!module.lines().any(is_left), "an operation is left");
    module
}

#[test]
fn samples_are_accurate_in_the_interpreter() {
    let (module, mut random) = (expanded("gfx1100"), fastrand::Rng::with_seed(1));
    for model in WITHIN_AN_ULP.map(|bias| Interpreted::new(&module, bias)) {
        for case in CASES {
            let format = case.format();
            let (value, least) = (|bits: u64| format.value(bits), format.min_exponent());
            let (normal, sign) = (1 << (format.precision - 1), 1 << (format.width - 1));
            let special = [0, sign, 1, normal - 1, normal, sign - normal - 1, sign - normal];
            for x in special.into_iter().chain([(); 12].map(|()| random.u64(..sign))) {
                let operands = [x, random.u64(..sign)];
                let expected = case.answer(operands.map(value));
                let is_tiny = |number: f64| number != 0.0 && number.abs() < 2f64.powi(least);
                if case.flushes && [value(x), value(operands[1]), expected].into_iter().any(is_tiny) {
                    continue;
                }
                let actual = value(model.call(case.name, operands));
                let exponent = ((expected.to_bits() >> 52 & 0x7ff) as i32 - 1023).max(least);
                let error = (actual - expected).abs() / 2f64.powi(exponent + 1 - format.precision as i32);
                // For a double, the answer has two roundings of its own.
                let allowed = case.ulps + if format.width == 64 { 1.5 } else { 0.0 };
                let rounded = if format.overflows(expected) { f64::INFINITY.copysign(expected) } else { expected };
                let is_same = actual == rounded || actual.is_nan() && expected.is_nan();
                assert!(is_same || error <= allowed, "{} of {operands:x?}: {actual:e}, not {expected:e}", case.name);
            }
        }
    }
}

#[test]
#[ignore = "needs clang-22"]
fn every_sequence_is_accurate_on_the_cpu() {
    let row = |case: &Case| {
        let (Case { name, truth, ulps, .. }, width, precision) = (case, case.format().width, case.format().precision);
        format!("CASE({name}, {truth}, {width}, {precision}, {}, {ulps}) ", u8::from(case.flushes))
    };
    let (table, [down, up]) = (CASES.iter().map(row).collect::<String>(), WITHIN_AN_ULP);
    let program = format!("#define CASES {table}\n#define BIASES {down}, {up}\n{}", include_str!("native/floats.c"));
    for processor in ["tahiti", "gfx1100"] {
        let report = run_natively(&expanded(processor), &program).unwrap_or_else(|error| panic!("{error}"));
        println!("{processor}:\n{report}");
    }
}
