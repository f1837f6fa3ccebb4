//! Times every pass on generated modules, at one size and at ten times that.

use std::fs;
use std::path::Path;
use std::process::Command;
use std::time::Instant;

use crate::Result;
use crate::call_shapes::CALL_SHAPES;
use crate::shapes::{LEVEL_SHAPES, SHAPES};

/// Each is run on the input as it is, since one pass may leave the next little to do.
const PIPELINES: [&str; 4] = [
    "instcombine",
    "cleanup",
    "simplifycfg,early-cse",
    "mem2reg,instsimplify,dce,amdgpu-codegenprepare,atomic-expand,lower-atomic",
];
/// For the shapes that need a whole level.
const LEVELS: [&str; 2] = ["default<O1>", "default<O2>"];
const RUNS: usize = 2;
/// What ten times the input may cost.
const MAX_TIME_RATIO: f64 = 15.0;
const MAX_MEMORY_RATIO: f64 = 12.0;

/// Measures the shapes whose name contains `only`, with the release build. Each figure is that of the worst pipeline.
pub fn run(only: &str) -> Result<()> {
    let target = Path::new(env!("CARGO_MANIFEST_DIR")).join("../target");
    let (program, input) = (target.join("release/truefold"), target.join("shape.ll"));
    println!("{:16} {:>9} {:>8} {:>6} {:>8} {:>6}", "shape", "size", "seconds", "ratio", "MiB", "ratio");
    let mut is_linear = true;
    let all = SHAPES
        .iter()
        .map(|shape| (shape, &PIPELINES[..]))
        .chain(CALL_SHAPES.iter().chain(LEVEL_SHAPES).map(|shape| (shape, &LEVELS[..])));
    for (&(name, size, text), pipelines) in all.filter(|(shape, _)| shape.0.contains(only)) {
        let at = |size| -> Result<Vec<(f64, f64)>> {
            fs::write(&input, text(size))?;
            pipelines.iter().map(|passes| best_run(&program, passes, &input)).collect()
        };
        let (small, large) = (at(size / 10)?, at(size)?);
        let worst = |of: fn(&(f64, f64), &(f64, f64)) -> f64| {
            small.iter().zip(&large).map(|(a, b)| of(a, b)).fold(0.0, f64::max)
        };
        let (seconds, slower) = (worst(|_, large| large.0), worst(|small, large| large.0 / small.0));
        let (memory, larger) = (worst(|_, large| large.1), worst(|small, large| large.1 / small.1));
        println!("{name:16} {size:9} {seconds:8.3} {slower:6.1} {memory:8.0} {larger:6.1}");
        is_linear &= slower <= MAX_TIME_RATIO && larger <= MAX_MEMORY_RATIO;
    }
    if is_linear { Ok(()) } else { Err("some shape costs more than in line with its size".into()) }
}

fn best_run(program: &Path, passes: &str, input: &Path) -> Result<(f64, f64)> {
    let runs = (0..RUNS).map(|_| measure(program, passes, input)).collect::<Result<Vec<_>>>()?;
    Ok(runs.into_iter().fold((f64::MAX, f64::MAX), |best, run| (best.0.min(run.0), best.1.min(run.1))))
}

/// The seconds and the peak MiB of one run, which GNU time reports.
fn measure(program: &Path, passes: &str, input: &Path) -> Result<(f64, f64)> {
    let mut command = Command::new("time");
    command.args(["-f", "%M"]).arg(program).args(["opt", "-mcpu=gfx942", "-S", "-passes", passes]).arg(input);
    let start = Instant::now();
    let done = command.arg("-o").arg(input.with_extension("out")).output()?;
    let said = String::from_utf8_lossy(&done.stderr);
    let kibibytes: f64 = said.trim().parse().ok().filter(|_| done.status.success()).ok_or(said)?;
    Ok((start.elapsed().as_secs_f64(), kibibytes / 1024.0))
}
