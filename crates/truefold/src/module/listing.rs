//! Keeping a module's list of globals in step with its bodies, in constant time for each global that is built.

use rustc_hash::FxHashMap;
use truefold_ir::{Global, Module};

/// An index of a module's globals. It must start afresh once a pass may have removed or moved any.
#[derive(Default)]
pub(crate) struct Listing {
    /// The places of the first so many globals.
    places: FxHashMap<Global, usize>,
    /// Once a declared function has been defined: a place before which all functions are defined, and from which
    /// on none is.
    boundary: Option<usize>,
}

impl Listing {
    /// Appends a global to those that are written, if it is missing, and returns its place.
    pub fn list(&mut self, module: &mut Module, global: Global) -> usize {
        let known = self.places.len();
        self.places.extend(module.globals[known..].iter().copied().zip(known..));
        *self.places.entry(global).or_insert_with(|| {
            module.globals.push(global);
            module.globals.len() - 1
        })
    }

    /// Lists a function whose body will be the last. Bodies come in the order of their globals.
    pub fn list_definition(&mut self, module: &mut Module, function: Global) {
        if self.list(module, function) + 1 < module.globals.len() && self.boundary.is_none() {
            let ctx = &module.ctx;
            let has_body = |global| global != function && ctx.global(global).function().is_some_and(|it| it.defined);
            module.globals.sort_by_key(|&global| !has_body(global));
            *self = Self { places: FxHashMap::default(), boundary: Some(module.bodies.len()) };
        }
        let Some(boundary) = self.boundary else { return };
        let place = self.list(module, function);
        let is_function = |&at: &usize| module.ctx.global(module.globals[at]).function().is_some();
        let first_free = (boundary..place).find(is_function).unwrap_or(place);
        module.globals.swap(first_free, place);
        self.places.extend([first_free, place].map(|at| (module.globals[at], at)));
        self.boundary = Some(first_free + 1);
    }
}
