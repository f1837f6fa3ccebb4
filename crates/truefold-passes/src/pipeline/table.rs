//! Every pass, by name.

use truefold_ir::{Context, Editor};

use super::{FunctionPass, Observer, Options, PassError, Pipeline, Step};
use crate::cleanup::{self, CfgSettings, Cleanup};
use crate::combine::{Combine, Goal};

/// What a pass is built from.
pub(crate) struct Setup<'a> {
    pub ctx: &'a Context,
    pub options: &'a Options,
    /// What stood between `<` and `>`.
    pub parameters: Vec<&'a str>,
}

impl Setup<'_> {
    /// Whether a parameter was last given as `name` rather than as `no-name`.
    pub fn is_on(&self, name: &str, default: bool) -> bool {
        let last = self.parameters.iter().rfind(|given| given.strip_prefix("no-").unwrap_or(given) == name);
        last.map_or(default, |&given| given == name)
    }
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
        build: |setup| Ok(Box::new(crate::amdgpu::CodegenPrepare::new(setup.ctx, setup.options)?)),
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
        build: |setup| {
            Ok(Box::new(crate::atomic::AtomicExpand(crate::target::Targets::new(setup.ctx, setup.options)?)))
        },
    },
    Entry {
        name: "lower-atomic",
        about: "Turns atomics into plain code, for programs with one thread.",
        parameters: &[],
        build: |_| Ok(Box::new(crate::atomic::LowerAtomic)),
    },
    Entry {
        name: "dce",
        about: "Erases instructions that have no use and no effect.",
        parameters: &[],
        build: |_| Ok(Box::new(Cleanup::Dce)),
    },
    Entry {
        name: "mem2reg",
        about: "Turns allocas that are only loaded and stored into SSA values.",
        parameters: &[],
        build: |_| Ok(Box::new(Cleanup::Mem2Reg)),
    },
    Entry {
        name: "sroa",
        about: "Cuts allocas into scalars and vectors, and turns those into SSA values.",
        parameters: &["preserve-cfg", "modify-cfg"],
        build: |setup| Ok(Box::new(Cleanup::Sroa { may_add_blocks: !setup.is_on("preserve-cfg", false) })),
    },
    Entry {
        name: "early-cse",
        about: "Reuses what was computed or loaded before, and erases stores that are overwritten.",
        parameters: &["simplify", "memssa"],
        build: |setup| {
            let simplifications = setup.is_on("simplify", true).then(|| setup.options.catalogue.clone());
            Ok(Box::new(Cleanup::EarlyCse { simplifications }))
        },
    },
    Entry {
        name: "simplifycfg",
        about: "Removes and merges blocks and branches.",
        parameters: CfgSettings::PARAMETERS,
        build: |setup| Ok(Box::new(Cleanup::SimplifyCfg(CfgSettings::new(setup)?))),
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
    PASSES.iter().map(|entry| Step { name: entry.name, about: entry.about }).chain([CLEANUP])
}

pub(super) fn add(pipeline: &mut Pipeline, name: &str, setup: &Setup<'_>) -> Result<(), String> {
    if name == CLEANUP.name {
        if let Some(parameter) = setup.parameters.first() {
            return Err(format!("unknown parameter '{parameter}' of pass '{name}'; it has none"));
        }
        let mut passes = super::parse::flatten(cleanup::PIPELINE)?.into_iter();
        return passes.try_for_each(|(name, parameters)| add(pipeline, name, &Setup { parameters, ..*setup }));
    }
    // These manage LLVM's cached analyses. Here each pass works out what it needs.
    if matches!(name, "require" | "invalidate") && setup.parameters.len() == 1 {
        return Ok(());
    }
    let entry = PASSES.iter().find(|entry| entry.name == name).ok_or_else(|| {
        let names: Vec<_> = pass_names().map(|pass| pass.name).collect();
        format!("unknown pass '{name}'; the passes are {}", names.join(", "))
    })?;
    for parameter in &setup.parameters {
        let key = parameter.split_once('=').map_or(*parameter, |(key, _)| key);
        if !entry.parameters.contains(&key.strip_prefix("no-").unwrap_or(key)) {
            let known = if entry.parameters.is_empty() { "none".to_owned() } else { entry.parameters.join(", ") };
            return Err(format!("unknown parameter '{parameter}' of pass '{name}'; it has {known}"));
        }
    }
    pipeline.push(Step { name: entry.name, about: entry.about }, (entry.build)(setup)?);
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
