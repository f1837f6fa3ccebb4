//! The passes on functions, by name. `truefold-optimize` lists its own.

use std::sync::Arc;

use truefold_combine::{Combine, Goal};
use truefold_ir::{Editor, Inst, Opcode, fold, require};
use truefold_lower::{AtomicExpand, CodegenPrepare, InferAddressSpaces, LowerAtomic};
use truefold_optimize::{Inliner, MODULE_PASSES, Setup};
use truefold_transform::{FunctionPass, Observer, PassError, Step};

use crate::build::{ALIASES, check_parameters};
use crate::parse::Element;
use crate::stage::Action;
use crate::{Options, OwnPass};

struct Entry {
    name: &'static str,
    about: &'static str,
    parameters: &'static [&'static str],
    build: fn(&Setup<'_>, &Options) -> Result<Action, String>,
}

fn pass(pass: impl FunctionPass + 'static) -> Result<Action, String> {
    Ok(Action::Transform(Arc::new(pass)))
}

const PASSES: &[Entry] = &[
    Entry {
        name: "always-inline",
        about: "Inlines the calls that are marked alwaysinline.",
        parameters: &[],
        build: |setup, _| Ok(Action::Inline(Inliner { only_mandatory: true, tuning: setup.tuning })),
    },
    Entry {
        name: "amdgpu-codegenprepare",
        about: "Rewrites division and other arithmetic into what AMD's GPUs do well.",
        parameters: &[],
        build: |setup, options| pass(CodegenPrepare::new(setup.ctx, &options.amdgpu, options.codegen_opt_level)?),
    },
    Entry {
        name: "atomic-expand",
        about: "Rewrites the atomics that the target has no instruction for.",
        parameters: &[],
        build: |setup, options| pass(AtomicExpand::new(setup.ctx, options.codegen_opt_level)?),
    },
    Entry {
        name: "inline",
        about: "Replaces calls by the bodies of their callees, where that pays.",
        parameters: &["only-mandatory"],
        build: |setup, _| {
            Ok(Action::Inline(Inliner {
                only_mandatory: setup.parameters.is_on("only-mandatory", false),
                tuning: setup.tuning,
            }))
        },
    },
    Entry {
        name: "infer-address-spaces",
        about: "Moves a GPU's accesses from flat pointers to the address space that they are in.",
        parameters: &[],
        build: |_, _| pass(InferAddressSpaces),
    },
    Entry {
        name: "instcombine",
        about: "Rewrites instructions to fewer and more canonical ones.",
        // One run always reaches the fixed point, so the first two change nothing.
        parameters: &["verify-fixpoint", "max-iterations", "only-changed", "quick"],
        build: |setup, _| {
            let is_quick = setup.parameters.is_on("quick", false);
            let combine = Combine { catalogue: setup.catalogue.clone(), goal: Goal::Combine, is_quick };
            if setup.parameters.is_on("only-changed", false) { pass(OnlyChanged(combine)) } else { pass(combine) }
        },
    },
    Entry {
        name: "instsimplify",
        about: "Replaces instructions by values that exist already.",
        parameters: &[],
        build: |setup, _| pass(Combine { catalogue: setup.catalogue.clone(), goal: Goal::Simplify, is_quick: false }),
    },
    Entry {
        name: "lower-atomic",
        about: "Turns atomics into plain code, for programs with one thread.",
        parameters: &[],
        build: |_, _| pass(LowerAtomic),
    },
    Entry {
        name: "verify",
        about: "Checks that the function is valid IR.",
        // opt checks its cached analyses of these names.
        parameters: &["domtree", "loops", "memoryssa"],
        build: |_, _| pass(Verify),
    },
];

/// The name of each pass, and what it does, in the order of the alphabet.
pub fn pass_names() -> impl Iterator<Item = Step<'static>> {
    let own = PASSES.iter().map(|entry| Step { name: entry.name, about: entry.about });
    let optimizing = truefold_optimize::passes().map(|entry| Step { name: entry.name, about: entry.about });
    let on_modules = MODULE_PASSES.iter().map(|entry| Step { name: entry.name, about: entry.about });
    let mut all: Vec<_> = own.chain(optimizing).chain(on_modules).chain(ALIASES).collect();
    all.sort_by_key(|step| step.name);
    all.into_iter()
}

/// Whether a pass needs its function's callees to be finished.
pub(crate) fn needs_call_graph(name: &str) -> bool {
    matches!(name, "inline" | "always-inline" | "function-attrs")
}

pub(crate) fn build(
    element: &Element<'_>,
    setup: &Setup<'_>,
    options: &Options,
) -> Result<(Step<'static>, Action), String> {
    if let Some((name, OwnPass::OnFunctions(pass))) = options.own_passes.iter().rfind(|own| own.0 == element.name) {
        check_parameters(element, &[])?;
        Ok((Step { name, about: "A pass of your own." }, Action::Transform(pass.clone())))
    } else if let Some(entry) = PASSES.iter().find(|entry| entry.name == element.name) {
        check_parameters(element, entry.parameters)?;
        Ok((Step { name: entry.name, about: entry.about }, (entry.build)(setup, options)?))
    } else if let Some(entry) = truefold_optimize::passes().find(|entry| entry.name == element.name) {
        check_parameters(element, entry.parameters)?;
        Ok((Step { name: entry.name, about: entry.about }, Action::Transform((entry.build)(setup)?.into())))
    } else {
        let names: Vec<_> = pass_names().map(|pass| pass.name).collect();
        Err(format!(
            "unknown pass '{}'; the passes are {}, and default<O0> to default<Oz>",
            element.name,
            names.join(", ")
        ))
    }
}

/// `instcombine` on a function that an earlier stage has left combined. It starts from what this stage has changed, and
/// from the loads of variables that have become constant since.
struct OnlyChanged(Combine);

impl FunctionPass for OnlyChanged {
    fn run(&self, editor: &mut Editor<'_>, observer: &mut Observer<'_>) -> Result<(), PassError> {
        let known = |load: Inst| {
            require(editor.opcode(load) == Opcode::Load && editor.op(load).access()?.is_plain())?;
            require(!editor.policy().is_memory_sanitized())?;
            Some((load, fold::load(editor.ctx, editor.ty(load), editor.operand(load, 0).as_const()?)?))
        };
        let loads: Vec<_> = editor.all_insts().filter_map(known).collect();
        loads.into_iter().for_each(|(load, value)| editor.replace(load, value));
        if editor.changes().is_empty() { Ok(()) } else { self.resume(editor, observer, 0) }
    }

    fn resume(&self, editor: &mut Editor<'_>, observer: &mut Observer<'_>, since: usize) -> Result<(), PassError> {
        self.0.resume(editor, observer, since)
    }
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
