//! Every pass, by name.

use truefold_ir::{Context, Editor};

use super::{FunctionPass, Observer, Options, PassError, Pipeline, Step};
use truefold_combine::{Combine, Goal};
use truefold_lower::{AtomicExpand, CodegenPrepare, LowerAtomic};
use truefold_transform::Parameters;

/// What a pass is built from.
pub(crate) struct Setup<'a> {
    pub ctx: &'a Context,
    pub options: &'a Options,
    /// What stood between `<` and `>`.
    pub parameters: Vec<&'a str>,
}

const CLEANUP: Step<'static> = Step { name: "cleanup", about: "Runs the passes that a front end's output needs." };

struct Entry {
    name: &'static str,
    about: &'static str,
    /// opt's parameters for the pass. Each may also have `no-` before it, or `=VALUE` after it.
    parameters: &'static [&'static str],
    build: fn(&Setup<'_>) -> Result<Box<dyn FunctionPass>, String>,
}

const PASSES: &[Entry] = &[
    Entry {
        name: "amdgpu-codegenprepare",
        about: "Rewrites division and other arithmetic into what AMD's GPUs do well.",
        parameters: &[],
        build: |setup| {
            Ok(Box::new(CodegenPrepare::new(setup.ctx, &setup.options.amdgpu, setup.options.codegen_opt_level)?))
        },
    },
    Entry {
        name: "instcombine",
        about: "Rewrites instructions to fewer and more canonical ones.",
        // One run always reaches the fixed point, so these change nothing.
        parameters: &["verify-fixpoint", "max-iterations"],
        build: |setup| Ok(Box::new(Combine { catalogue: setup.options.catalogue.clone(), goal: Goal::Combine })),
    },
    Entry {
        name: "instsimplify",
        about: "Replaces instructions by values that exist already.",
        parameters: &[],
        build: |setup| Ok(Box::new(Combine { catalogue: setup.options.catalogue.clone(), goal: Goal::Simplify })),
    },
    Entry {
        name: "atomic-expand",
        about: "Rewrites the atomics that the target has no instruction for.",
        parameters: &[],
        build: |setup| Ok(Box::new(AtomicExpand::new(setup.ctx, setup.options.codegen_opt_level)?)),
    },
    Entry {
        name: "lower-atomic",
        about: "Turns atomics into plain code, for programs with one thread.",
        parameters: &[],
        build: |_| Ok(Box::new(LowerAtomic)),
    },
    Entry {
        name: "verify",
        about: "Checks that the function is valid IR.",
        // opt checks its cached analyses of these names.
        parameters: &["domtree", "loops", "memoryssa"],
        build: |_| Ok(Box::new(Verify)),
    },
];

/// The name of each pass, and what it does.
pub fn pass_names() -> impl Iterator<Item = Step<'static>> {
    let optimizing = truefold_optimize::passes().map(|entry| Step { name: entry.name, about: entry.about });
    PASSES.iter().map(|entry| Step { name: entry.name, about: entry.about }).chain(optimizing).chain([CLEANUP])
}

pub(super) fn add(pipeline: &mut Pipeline, name: &str, setup: &Setup<'_>) -> Result<(), String> {
    if name == CLEANUP.name {
        if let Some(parameter) = setup.parameters.first() {
            return Err(format!("unknown parameter '{parameter}' of pass '{name}'; it has none"));
        }
        let mut passes = super::parse::flatten(
            "sroa,early-cse<no-simplify>,simplifycfg,instcombine,early-cse<no-simplify>,simplifycfg",
        )?
        .into_iter();
        return passes.try_for_each(|(name, parameters)| add(pipeline, name, &Setup { parameters, ..*setup }));
    }
    // These manage LLVM's cached analyses. Here each pass works out what it needs.
    if matches!(name, "require" | "invalidate") && setup.parameters.len() == 1 {
        return Ok(());
    }
    let check = |known: &[&str]| {
        let is_known = |parameter: &str| {
            let key = parameter.split_once('=').map_or(parameter, |(key, _)| key);
            known.contains(&key.strip_prefix("no-").unwrap_or(key))
        };
        setup.parameters.iter().find(|parameter| !is_known(parameter)).map_or(Ok(()), |parameter| {
            let known = if known.is_empty() { "none".to_owned() } else { known.join(", ") };
            Err(format!("unknown parameter '{parameter}' of pass '{name}'; it has {known}"))
        })
    };
    if let Some(entry) = PASSES.iter().find(|entry| entry.name == name) {
        check(entry.parameters)?;
        pipeline.push(Step { name: entry.name, about: entry.about }, (entry.build)(setup)?);
    } else if let Some(entry) = truefold_optimize::passes().find(|entry| entry.name == name) {
        check(entry.parameters)?;
        let flags = setup.options.simplifycfg.iter().map(String::as_str).filter(|_| name == "simplifycfg");
        let parameters = Parameters(setup.parameters.iter().copied().chain(flags).collect());
        let setup = truefold_optimize::Setup {
            ctx: setup.ctx,
            catalogue: &setup.options.catalogue,
            tuning: Default::default(),
            parameters,
        };
        pipeline.push(Step { name: entry.name, about: entry.about }, (entry.build)(&setup)?);
    } else {
        let names: Vec<_> = pass_names().map(|pass| pass.name).collect();
        return Err(format!("unknown pass '{name}'; the passes are {}", names.join(", ")));
    }
    if setup.options.verify_each && name != "verify" {
        add(pipeline, "verify", &Setup { parameters: Vec::new(), ..*setup })?;
    }
    Ok(())
}

struct Verify;

impl FunctionPass for Verify {
    fn run(&self, editor: &mut Editor<'_>, _: &mut Observer<'_>) -> Result<(), PassError> {
        truefold_ir::verify_body(editor.ctx, editor).map_err(|error| PassError(error.cause().to_owned()))
    }

    fn is_required(&self) -> bool {
        true
    }
}
