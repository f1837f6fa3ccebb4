//! Taking globals out of a module.

use rayon::prelude::*;

use crate::{Body, Global, Inst, Module};

impl Module {
    /// Removes globals, with their bodies. Only debug information and other removed globals may still use them.
    pub fn remove_globals(&mut self, removed: &[Global]) {
        if removed.is_empty() {
            return;
        }
        let mut marks = vec![false; self.ctx.global_count()];
        for &global in removed {
            marks[global.index()] = true;
            self.ctx.retire_global(global);
        }
        let is_removed = |global: Global| marks[global.index()];
        self.globals.retain(|&global| !is_removed(global));
        self.bodies.retain(|body| !is_removed(body.function()));
        self.ctx.forget_in_metadata(is_removed);
        let ctx = &*self.ctx;
        let forget_in_records = |body: &mut Body| {
            for item in (0..body.slot_count()).map(Inst::new) {
                if body.is_record(item) {
                    for operand in body.operands_mut(item) {
                        if let Some(constant) = operand.as_const().filter(|&it| ctx.names_global(it, is_removed)) {
                            *operand = ctx.poison(ctx.const_type(constant)).into();
                        }
                    }
                }
            }
        };
        self.bodies.par_iter_mut().for_each(forget_in_records);
    }
}
