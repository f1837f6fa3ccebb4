//! Floating-point sequences stay within their stated errors.

use crate::gpu::{self, WITHIN_AN_ULP};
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

impl Case {
    /// The bits of the type, and those of its significand.
    fn format(&self) -> (u32, u32) {
        match self.ty {
            "half" => (16, 11),
            "float" => (32, 24),
            _ => (64, 53),
        }
    }

    /// A function from the bits of two numbers to those of one, all as `i64`s.
    fn source(&self) -> String {
        let (Self { name, ty, body, .. }, (width, _)) = (self, self.format());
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
#[ignore = "needs clang-22"]
fn every_sequence_is_accurate_on_the_cpu() {
    let row = |case: &Case| {
        let (Case { name, truth, ulps, .. }, (width, precision)) = (case, case.format());
        format!("CASE({name}, {truth}, {width}, {precision}, {}, {ulps}) ", u8::from(case.flushes))
    };
    let (table, [down, up]) = (CASES.iter().map(row).collect::<String>(), WITHIN_AN_ULP);
    let program = format!("#define CASES {table}\n#define BIASES {down}, {up}\n{}", include_str!("native/floats.c"));
    for processor in ["tahiti", "gfx1100"] {
        let report = run_natively(&expanded(processor), &program).unwrap_or_else(|error| panic!("{error}"));
        println!("{processor}:\n{report}");
    }
}
