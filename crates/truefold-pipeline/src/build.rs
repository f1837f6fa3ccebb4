//! From a description to stages.
//!
//! A module pass is a stage of its own. Function passes that follow each other share one, which goes by the call graph
//! if it stands in `cgscc(...)` or holds the inliner or `function-attrs`.

use truefold_ir::Context;
use truefold_optimize::{Level, MODULE_PASSES, Setup, Tuning};
use truefold_transform::{Parameters, Step};

use crate::parse::{Element, parse};
use crate::stage::{FunctionStage, ModuleStage, Pass, Stage};
use crate::{Options, OwnPass, levels, table};

pub(crate) struct Builder<'a> {
    pub ctx: &'a Context,
    pub options: &'a Options,
    pub stages: Vec<Stage>,
    /// Whether the next function pass may join the last stage.
    pub is_open: bool,
}

/// What an element stands in.
#[derive(Clone, Copy, Default)]
pub(crate) struct Scope {
    level: Level,
    by_call_graph: bool,
    is_in_function: bool,
    skips_drafts: bool,
}

impl Builder<'_> {
    pub fn add_all(&mut self, description: &str, scope: Scope) -> Result<(), String> {
        parse(description)?.iter().try_for_each(|element| self.add(element, scope))
    }

    fn add(&mut self, element: &Element<'_>, scope: Scope) -> Result<(), String> {
        let Element { name, parameters, nested } = element;
        let is_outermost = !scope.is_in_function && !scope.by_call_graph;
        let misplaced =
            || Err(format!("'{name}' works on the whole module, and cannot stand in function(...) or cgscc(...)"));
        match (*name, nested) {
            (_, Some(nested)) => self.add_group(element, nested, scope),
            _ if let Some((name, own)) = self.options.own_passes.iter().rfind(|own| own.0 == *name) => match own {
                OwnPass::OnFunctions(_) => self.add_pass(element, scope),
                OwnPass::OnModule if !is_outermost => misplaced(),
                OwnPass::OnModule => check_parameters(element, &[]).map(|()| self.add_stage(Stage::Own(name))),
            },
            // These manage LLVM's cached analyses. Here the editor does.
            ("require" | "invalidate", _) if parameters.0.len() == 1 => Ok(()),
            ("cleanup", _) => check_parameters(element, &[]).and_then(|()| self.add_all(levels::CLEANUP, scope)),
            ("default", _) if !is_outermost => misplaced(),
            ("default", _) => {
                let chosen = <[_; 1]>::try_from(&parameters.0[..]).ok().and_then(|[name]| levels::default(name));
                let (level, description) =
                    chosen.ok_or("'default' takes one of <O0>, <O1>, <O2>, <O3>, <Os> and <Oz>")?;
                self.add_all(description, Scope { level, ..scope })
            }
            _ => match MODULE_PASSES.iter().find(|entry| entry.name == *name) {
                Some(_) if !is_outermost => misplaced(),
                Some(entry) => {
                    check_parameters(element, entry.parameters)?;
                    let parameters = parameters.0.iter().map(|&parameter| parameter.into()).collect();
                    self.add_stage(Stage::Module(ModuleStage {
                        entry,
                        parameters,
                        verifies: self.options.verify_each,
                    }));
                    Ok(())
                }
                None => self.add_pass(element, scope),
            },
        }
    }

    fn add_stage(&mut self, stage: Stage) {
        self.stages.push(stage);
        self.is_open = false;
    }

    fn add_group(&mut self, group: &Element<'_>, nested: &[Element<'_>], mut scope: Scope) -> Result<(), String> {
        let mut repeats = 0;
        let is_own_stage = match group.name {
            "module" => false,
            "function" | "loop" | "loop-mssa" => {
                // All that came before is finished, as it is in opt.
                let follows_call_graph =
                    matches!(self.stages.last(), Some(Stage::Functions(last)) if last.by_call_graph);
                self.is_open &= scope.by_call_graph || !follows_call_graph;
                scope.is_in_function = true;
                false
            }
            "unless-inlined" if scope.by_call_graph => {
                scope.skips_drafts = true;
                false
            }
            "unless-inlined" => return Err("'unless-inlined(...)' must stand in cgscc(...)".into()),
            "cgscc" | "devirt" if !scope.is_in_function => {
                if group.name == "devirt" {
                    let count = group.parameters.0.first().and_then(|count| count.parse().ok());
                    repeats = count.ok_or("'devirt' needs a number of repeats up to 255, as in devirt<4>(...)")?;
                }
                !std::mem::replace(&mut scope.by_call_graph, true)
            }
            "cgscc" | "devirt" => return Err(format!("'{}(...)' cannot stand in function(...)", group.name)),
            name => {
                return Err(format!(
                    "'{name}(...)' is unknown; module, cgscc, devirt, unless-inlined, function, loop and loop-mssa nest"
                ));
            }
        };
        self.is_open &= !is_own_stage;
        nested.iter().try_for_each(|element| self.add(element, scope))?;
        if let Some(Stage::Functions(stage)) = self.stages.last_mut().filter(|_| self.is_open) {
            stage.repeats = stage.repeats.max(repeats);
        }
        self.is_open &= !is_own_stage;
        Ok(())
    }

    fn add_pass(&mut self, element: &Element<'_>, scope: Scope) -> Result<(), String> {
        let name = element.name;
        let flags = self.options.simplifycfg.iter().map(String::as_str).filter(|_| name == "simplifycfg");
        let parameters = Parameters(element.parameters.0.iter().copied().chain(flags).collect());
        let tuning = Tuning { level: scope.level, shuffle_seed: self.options.shuffle_seed };
        let setup = Setup { ctx: self.ctx, catalogue: &self.options.catalogue, tuning, parameters };
        if self.options.left_out.iter().any(|unwanted| unwanted == name) {
            return Ok(());
        }
        let (about, action) = table::build(element, &setup, self.options)?;
        let needs_call_graph = table::needs_call_graph(name);
        if needs_call_graph && scope.is_in_function {
            return Err(format!("'{name}' goes by the call graph, and cannot stand in function(...)"));
        }
        let joins = |last: &FunctionStage| last.by_call_graph || !needs_call_graph;
        if !self.is_open || !matches!(self.stages.last(), Some(Stage::Functions(last)) if joins(last)) {
            self.stages.push(Stage::Functions(FunctionStage::new(scope.by_call_graph || needs_call_graph)));
        }
        self.is_open = true;
        let Some(Stage::Functions(stage)) = self.stages.last_mut() else { unreachable!("one has just been made") };
        stage.push(Pass::new(about, action, scope.skips_drafts), format!("{name}{:?}{tuning:?}", setup.parameters));
        if self.options.verify_each && name != "verify" {
            self.add_all("verify", scope)?;
        }
        Ok(())
    }
}

/// Refuses a parameter that is not among `known`. Each of those may have `no-` before it, or `=VALUE` after it.
pub(crate) fn check_parameters(element: &Element<'_>, known: &[&str]) -> Result<(), String> {
    let is_known = |parameter: &str| {
        let key = parameter.split_once('=').map_or(parameter, |(key, _)| key);
        known.contains(&key.strip_prefix("no-").unwrap_or(key))
    };
    element.parameters.0.iter().find(|parameter| !is_known(parameter)).map_or(Ok(()), |parameter| {
        let known = if known.is_empty() { "none".to_owned() } else { known.join(", ") };
        Err(format!("unknown parameter '{parameter}' of pass '{}'; it has {known}", element.name))
    })
}

/// The names that stand for several passes.
pub(crate) const ALIASES: [Step<'static>; 1] =
    [Step { name: "cleanup", about: "Runs the passes that a front end's output needs." }];
