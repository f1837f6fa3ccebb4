//! `truefold fuzz`

use std::process::ExitCode;

use truefold_check::{Code, Validator, Verdict, generate};
use truefold_pipeline::{Options, Pipeline};

use crate::check::{Flags, summary};
use crate::checked::{blame, warn_of_solver};
use crate::{Failure, output};

/// The seeds whose results are gathered before any is printed.
const BATCH: u64 = 256;
const NEED_A_GPU: [&str; 2] = ["amdgpu-codegenprepare", "atomic-expand"];

#[derive(clap::Args)]
pub struct Args {
    /// A pipeline to try on each function; may be repeated [default: each pass alone]
    #[arg(short, long, value_name = "LIST")]
    passes: Vec<String>,
    /// The seed of the first function
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u32,
    /// How many functions to try
    #[arg(long, value_name = "N", default_value_t = 1000)]
    count: u32,
    /// Print the function that the seed gives, and try nothing
    #[arg(long)]
    print: bool,
    #[command(flatten)]
    flags: Flags,
}

/// What a pipeline makes of one generated function, unless it leaves it alone.
fn attempt(seed: u64, passes: &str, validator: &Validator) -> Result<Option<Verdict>, Failure> {
    let mut text = generate(seed);
    if NEED_A_GPU.iter().any(|pass| passes.contains(pass)) {
        // Its locals lie in another address space.
        if text.contains("alloca") {
            return Ok(None);
        }
        text.insert_str(0, "target triple = \"amdgcn-amd-amdhsa\"\n");
    }
    let mut module = truefold_text::parse(text).map_err(|error| Failure::new(format!("seed {seed}: {error}")))?;
    let (pipeline, original) = (Pipeline::parse(passes, &module.ctx, &Options::default())?, module.bodies[0].clone());
    let complaint = match pipeline.run(&mut module) {
        Ok(warnings) => warnings.into_iter().next(),
        Err(error) => Some(error.to_string()),
    };
    let invalid = || truefold_ir::verify(&module).err().map(|error| truefold_text::describe_fault(&module, &error));
    if let Some(complaint) = complaint.or_else(invalid) {
        return Ok(Some(Verdict::Wrong(complaint)));
    }
    let [before, after] = [&original, &module.bodies[0]].map(|body| Code { ctx: &module.ctx, body });
    Ok((!Validator::are_identical(before, after)).then(|| match validator.check(before, after) {
        Verdict::Wrong(story) => Verdict::Wrong(blame(&module.ctx, &original, &pipeline, validator).unwrap_or(story)),
        verdict => verdict,
    }))
}

pub fn run(args: &Args) -> Result<ExitCode, Failure> {
    let (first, end) = (u64::from(args.seed), u64::from(args.seed) + u64::from(args.count));
    if args.print {
        output::write_to("-".as_ref(), |out| out.write_all(generate(first).as_bytes()))?;
        return Ok(ExitCode::SUCCESS);
    }
    let pipelines: Vec<&str> = match &args.passes[..] {
        [] => truefold_pipeline::pass_names().map(|pass| pass.name).collect(),
        given => given.iter().map(String::as_str).collect(),
    };
    let (usual, alone, mut verdicts) = (args.flags.validator(), args.flags.on_one_thread().validator(), Vec::new());
    // A lowering of atomics refines them only where no other thread looks.
    let validator = |passes: &str| if passes.contains("atomic") { &alone } else { &usual };
    for start in (first..end).step_by(BATCH as usize) {
        let cases: Vec<_> = (start..end.min(start + BATCH))
            .flat_map(|seed| pipelines.iter().map(move |&passes| (seed, passes)))
            .collect();
        for ((seed, passes), outcome) in
            cases.iter().zip(output::in_parallel(&cases, |&(seed, passes)| attempt(seed, passes, validator(passes))))
        {
            let Some(verdict) = outcome? else { continue };
            if let Verdict::Wrong(_) = verdict {
                output::write_to("-".as_ref(), |out| writeln!(out, "seed {seed}, {passes}: {verdict}"))?;
            }
            verdicts.push(verdict);
        }
    }
    warn_of_solver(&verdicts);
    output::write_to("-".as_ref(), |out| writeln!(out, "{} changes: {}", verdicts.len(), summary(verdicts.iter())))?;
    Ok(ExitCode::from(u8::from(verdicts.iter().any(|verdict| matches!(verdict, Verdict::Wrong(_))))))
}
