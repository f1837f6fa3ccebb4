//! opt's flags that describe the processor. They work by giving every function attributes.

use rustc_hash::FxHashMap;
use truefold_ir::{Arch, AttrList, Context, DenormalKind, GlobalKind, Module, Place};

/// What to assume of functions that do not say.
#[derive(Clone, Debug, Default)]
pub struct TargetOptions {
    /// The processor, for functions with no `target-cpu`.
    pub processor: Option<String>,
    /// Changes such as `+lse`, which follow those of each function's `target-features`.
    pub features: Vec<String>,
    /// For functions with no `denormal-fp-math`.
    pub denormals: Option<DenormalKind>,
    /// For functions with no `denormal-fp-math-f32`.
    pub float_denormals: Option<DenormalKind>,
}

impl TargetOptions {
    /// Writes the options into the attributes of every function, which is where passes look.
    #[doc(hidden)]
    pub fn apply(&self, module: &mut Module) {
        let mut changed = FxHashMap::default();
        for &global in &module.globals {
            let Some(old) = module.ctx.global(global).function().map(|function| function.attrs) else { continue };
            let new = *changed.entry(old).or_insert_with(|| self.add_to(&module.ctx, old));
            if let GlobalKind::Function(function) = &mut module.ctx.global_mut(global).kind {
                function.attrs = new;
            }
        }
    }

    fn add_to(&self, ctx: &Context, list: AttrList) -> AttrList {
        let own = |key| ctx.fn_attrs(list).string(ctx, key);
        let has_target = ctx.triple().arch != Arch::Unknown;
        let mode = |kind: DenormalKind| format!("{kind},{kind}");
        let defaults = [
            ("target-cpu", self.processor.clone().filter(|name| has_target && !name.is_empty())),
            ("denormal-fp-math", self.denormals.map(mode)),
            ("denormal-fp-math-f32", self.float_denormals.map(mode)),
        ];
        let missing = defaults.into_iter().filter(|(key, _)| own(key).is_none());
        let mut added: Vec<_> = missing.filter_map(|(key, value)| Some(ctx.string_attr(key, value?))).collect();

        let signed =
            |name: &String| format!("{}{}", if name.starts_with(['+', '-']) { "" } else { "+" }, name.to_lowercase());
        let changes: Vec<_> = self.features.iter().filter(|name| !name.is_empty()).map(signed).collect();
        if has_target && !changes.is_empty() {
            let earlier = own("target-features").filter(|text| !text.is_empty());
            let all: Vec<&[u8]> = earlier.into_iter().chain(changes.iter().map(String::as_bytes)).collect();
            added.push(ctx.string_attr("target-features", all.join(&b',')));
        }
        added.into_iter().fold(list, |list, attribute| ctx.with_attr(list, Place::Function, attribute))
    }
}
