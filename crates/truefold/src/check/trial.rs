//! Trying passes on generated code.

use truefold_check::{Code, Ending, Verdict, Versions, generate, generate_program};
use truefold_ir::Body;

use super::Validator;
use super::staged::bisect;
use crate::error::invalid;
use crate::passes::Pipeline;
use crate::{Module, Result, Type};

/// The most instructions that a generated program may run. Its optimized form gets four times as many.
const MAX_STEPS: u64 = 100_000;
const NEED_A_GPU: [&str; 2] = ["amdgpu-codegenprepare", "atomic-expand"];

/// What is generated.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Subject {
    /// One small function, which the validator judges.
    Function,
    /// A program with calls, globals and loops over arrays, which is run.
    Program,
}

impl Subject {
    /// The text that a seed gives.
    pub fn generate(self, seed: u64) -> String {
        if self == Self::Program { generate_program(seed) } else { generate(seed) }
    }
}

/// One pipeline on the code of one seed. Running the passes is a step of its own, so that it can be timed.
pub struct Trial {
    subject: Subject,
    seed: u64,
    pipeline: Pipeline,
    module: Module,
    text: String,
}

impl Trial {
    /// Generates the code, unless it does not suit the target that the passes need.
    pub fn new(subject: Subject, seed: u64, pipeline: Pipeline) -> Result<Option<Self>> {
        let mut text = subject.generate(seed);
        if subject == Subject::Function && NEED_A_GPU.iter().any(|pass| pipeline.passes.contains(pass)) {
            // Its locals lie in another address space.
            if text.contains("alloca") {
                return Ok(None);
            }
            text.insert_str(0, "target triple = \"amdgcn-amd-amdhsa\"\n");
        }
        let module = Module::read(text.clone()).map_err(|error| invalid!("seed {seed}: {error}"))?;
        pipeline.build(module.id, &module.inner.ctx)?;
        Ok(Some(Self { subject, seed, pipeline, module, text }))
    }

    /// Runs the passes. The error is the verdict, if they fail, warn or leave invalid IR.
    pub fn optimize(mut self) -> Result<Self, Verdict> {
        self.module.run(&self.pipeline).map_err(|error| Verdict::Wrong(error.to_string()))?;
        self.module.take_warnings().into_iter().next().map_or(Ok(self), |warning| Err(Verdict::Wrong(warning)))
    }

    /// The verdict on what the passes did, unless they left a function alone.
    pub fn judge(&self, validator: &Validator) -> Result<Option<Verdict>> {
        // Passes may also remove declarations and add attributes, so the bodies alone would not tell what it was.
        let original = Module::read(self.text.clone())?;
        if self.subject == Subject::Program {
            return compare_runs(self.seed, &original, &self.module).map(Some);
        }
        let (module, validator, before) = (&self.module.inner, &validator.0, &original.inner.bodies[0]);
        let (ctx, versions) = (&*original.inner.ctx, Versions::new(&original.inner, module));
        let Some(after) = module.bodies.first().filter(|after| !versions.are_identical(before, after)) else {
            return Ok(None);
        };
        Ok(Some(match validator.check_in(&versions, before, after) {
            Verdict::Wrong(story) => {
                let stages = self.pipeline.build(original.id, ctx)?;
                let check = |before: &Body, after: &Body| {
                    validator.check(Code { ctx, body: before }, Code { ctx, body: after })
                };
                Verdict::Wrong(
                    bisect(ctx, before, &|editor, observer| stages.run_function(editor, observer), &check)
                        .unwrap_or(story),
                )
            }
            verdict => verdict,
        }))
    }
}

/// Runs two versions of a program on arguments that are drawn from the seed.
fn compare_runs(seed: u64, before: &Module, after: &Module) -> Result<Verdict> {
    let scattered = seed.wrapping_add(1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    let mut verdict = Verdict::Unknown("no run came to an end".into());
    for args @ [x, y] in [[scattered >> 33 | 1, scattered >> 9], [scattered >> 60, 31]].map(|it| it.map(|n| n as i32)) {
        let ending = |module: &Module, steps| {
            let [x, y] = args.map(|it| module.context().int(Type::I32, it.into()).ok());
            Some(module.interpret("main", &[x?, y?], steps).ok()?.ending)
        };
        let expected = match ending(before, MAX_STEPS) {
            Some(Ending::Returned(value)) => value,
            Some(Ending::Undefined(story)) => return Err(invalid!("seed {seed}: {story}")),
            _ => continue,
        };
        let found = match ending(after, 4 * MAX_STEPS) {
            Some(Ending::Returned(value)) if value == expected => {
                verdict = Verdict::Tested("a program is only run".into());
                continue;
            }
            Some(Ending::Stopped(why)) if why.contains("not supported") => return Ok(Verdict::Unsupported(why)),
            Some(Ending::Returned(what) | Ending::Undefined(what) | Ending::Stopped(what)) => what,
            None => "it is gone".into(),
        };
        return Ok(Verdict::Wrong(format!("@main({x}, {y}) gave {expected}, and now: {found}")));
    }
    Ok(verdict)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_declaration_that_goes_with_its_last_call_is_no_finding() {
        let validator = Validator::new(crate::check::CheckOptions { solver: None, ..Default::default() });
        let trials =
            (0..40).filter_map(|seed| Trial::new(Subject::Function, seed, Pipeline::new("default<O2>")).unwrap());
        for verdict in trials.filter_map(|trial| trial.optimize().unwrap().judge(&validator).unwrap()) {
            assert!(!matches!(verdict, Verdict::Wrong(_)), "{verdict}");
        }
    }

    #[test]
    fn a_changed_checksum_is_wrong() {
        let text = generate_program(0);
        let [before, after] = [&text, &text.replace("mul i64", "xor i64")].map(|it| Module::read(it).unwrap());
        assert!(matches!(compare_runs(0, &before, &before), Ok(Verdict::Tested(_))));
        assert!(matches!(compare_runs(0, &before, &after), Ok(Verdict::Wrong(_))));
    }
}
