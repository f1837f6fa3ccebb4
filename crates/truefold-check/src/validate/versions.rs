//! A module before and after a change.

use rustc_hash::FxHashMap;
use truefold_ir::{Body, Context, Global, Module};

use crate::machine::Code;

/// Two versions of a module, whose functions are compared with the bodies of their callees at hand.
pub struct Versions<'m> {
    sides: [(&'m Context, &'m [Body]); 2],
}

/// A function of the first version, and what stands for it in the second.
#[derive(Clone)]
pub struct Pair<'m> {
    /// Its name, or else its number.
    pub name: String,
    /// What it was.
    pub before: &'m Body,
    /// What it is, unless it is gone.
    pub after: Option<&'m Body>,
}

impl<'m> Versions<'m> {
    /// Two modules, which need not share a context.
    pub fn new(before: &'m Module, after: &'m Module) -> Self {
        Self { sides: [before, after].map(|module| (&*module.ctx, &module.bodies[..])) }
    }

    /// A module of which only the bodies have changed, from `originals`.
    pub fn of_bodies(originals: &'m [Body], module: &'m Module) -> Self {
        Self { sides: [(&module.ctx, originals), (&module.ctx, &module.bodies)] }
    }

    /// Each function that the first version defines, with its namesake.
    pub fn pairs(&self) -> Vec<Pair<'m>> {
        let [before, after] = self.sides.map(|(ctx, bodies)| {
            let mut numbers = 0..;
            let mut name = move |function: Global| match ctx.global_name(function) {
                [] => numbers.next().unwrap_or(0).to_string(),
                name => String::from_utf8_lossy(name).into_owned(),
            };
            bodies.iter().map(move |body| (name(body.function()), body))
        });
        let after: FxHashMap<_, _> = after.collect();
        before.map(|(name, before)| Pair { after: after.get(&name).copied(), name, before }).collect()
    }

    /// Whether two functions are the same but for names and debug information.
    pub fn are_identical(&self, before: &'m Body, after: &'m Body) -> bool {
        let [before, after] = self.codes(before, after);
        super::Validator::are_identical(before, after)
    }

    pub(super) fn codes(&self, before: &'m Body, after: &'m Body) -> [Code<'m>; 2] {
        [Code { ctx: self.sides[0].0, body: before }, Code { ctx: self.sides[1].0, body: after }]
    }
}
