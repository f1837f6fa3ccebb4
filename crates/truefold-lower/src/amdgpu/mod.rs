//! `amdgpu-codegenprepare`: rewrites what AMD's GPUs do badly, or not at all, into what they do well.
//!
//! ```text
//! %q = fdiv float 1.0, %x, !fpmath !{float 1.0}   =>   %q = call float @llvm.amdgcn.rcp.f32(float %x)
//!                                                      ; in a function that flushes denormals
//! ```
//!
//! Each file has one rewrite, and [`transforms`] says which are tried on an instruction. A float operation is rewritten
//! only within the error that its `!fpmath` allows; correctly rounded ones are left to the back end.

mod cast;
mod divergence;
mod divide;
mod fdiv;
mod fract;
mod lanes;
mod load;
mod log;
mod long_divide;
mod mbcnt;
mod mul24;
mod narrow;
mod options;
mod phi;
mod rsq;
mod select;
mod sqrt;

use rustc_hash::FxHashMap;
use truefold_analysis::{Facts, Known, Uniformity};
use truefold_ir::{
    Arch, Block, Builder, Context, DenormalMode, Editor, FloatFormat, FpClass, Inst, Intrinsic, MdKind, Opcode, Value,
};

pub use options::AmdGpuOptions;

use crate::target::Targets;
use crate::target::amdgpu::Gpu;
use truefold_transform::{FunctionPass, Observer, PassError, Step};

/// The pass.
pub struct CodegenPrepare {
    targets: Targets,
    options: AmdGpuOptions,
}

impl CodegenPrepare {
    /// The pass for a module, whose target must be `amdgcn`.
    pub fn new(ctx: &Context, options: &AmdGpuOptions, codegen_opt_level: u8) -> Result<Self, String> {
        if ctx.triple().arch != Arch::AmdGcn {
            let triple = ctx.triple().text().escape_ascii();
            return Err(format!(
                "amdgpu-codegenprepare needs an amdgcn triple, not '{triple}': give one with -mtriple"
            ));
        }
        Ok(Self { targets: Targets::new(ctx, codegen_opt_level)?, options: options.clone() })
    }
}

impl FunctionPass for CodegenPrepare {
    fn run(&self, editor: &mut Editor<'_>, observer: &mut Observer<'_>) -> Result<(), PassError> {
        let gpu = Gpu(self.targets.of_function(editor)?);
        let mut function = Function {
            gpu,
            options: &self.options,
            facts: None,
            uniformity: None,
            breakable: FxHashMap::default(),
            last_phis: FxHashMap::default(),
        };
        // Users go first, so that a pattern is seen whole before its parts are expanded.
        let work: Vec<_> = editor.all_insts().filter(|&inst| !transforms(editor, inst).is_empty()).collect();
        let mut replaced = Vec::new();
        for inst in work.into_iter().rev() {
            if editor.is_dead(inst) || observer.has_stopped() {
                continue;
            }
            for transform in transforms(editor, inst) {
                if let Some(value) = (transform.run)(&mut function, editor, inst) {
                    if value.as_inst().is_some_and(|new| new.index() > inst.index()) {
                        editor.take_name(value, inst);
                    }
                    editor.replace_uses(inst, value);
                    replaced.push(inst);
                    observer.report(transform.step, editor);
                    break;
                }
            }
        }
        replaced.into_iter().for_each(|inst| editor.erase_if_dead(inst));

        // Loops come last, since each would have the analyses look at the control flow anew.
        if self.options.expand_div64 && !self.options.disable_idiv_expansion {
            let long: Vec<_> = editor.all_insts().filter(|&inst| long_divide::applies(editor, inst)).collect();
            for inst in long.into_iter().rev() {
                if !observer.has_stopped() {
                    long_divide::expand(editor, inst);
                    observer.report(long_divide::STEP, editor);
                }
            }
        }
        Ok(())
    }
}

/// One rewrite. It gives the value that replaces an instruction, or changes nothing.
struct Transform {
    step: Step<'static>,
    run: fn(&mut Function<'_>, &mut Editor<'_>, Inst) -> Option<Value>,
}

/// The transforms that may apply to an instruction, in the order that they are tried.
fn transforms(editor: &Editor<'_>, inst: Inst) -> &'static [Transform] {
    match editor.opcode(inst) {
        Opcode::Mul => &[select::FOLD, mul24::MULTIPLY, narrow::NARROW],
        Opcode::Add => &[select::FOLD, narrow::NARROW],
        Opcode::FDiv => &[fdiv::DIVIDE],
        opcode if opcode.is_int_division() => &[select::FOLD, divide::DIVIDE],
        opcode if opcode.is_binary() => &[select::FOLD],
        Opcode::Select => &[fract::TESTED],
        Opcode::Phi => &[phi::SPLIT],
        Opcode::Load => &[load::WIDEN],
        Opcode::AddrSpaceCast => &[cast::NON_NULL],
        Opcode::Call => match editor.intrinsic_of(inst) {
            Some(Intrinsic::SQRT) => &[sqrt::ROOT],
            Some(Intrinsic::LOG | Intrinsic::LOG10) => &[log::LOGARITHM],
            Some(Intrinsic::MINNUM | Intrinsic::MINIMUM | Intrinsic::MINIMUMNUM) => &[fract::UNTESTED],
            Some(Intrinsic::AMDGCN_MBCNT_LO | Intrinsic::AMDGCN_MBCNT_HI) => &[mbcnt::LANE_NUMBER],
            _ => &[],
        },
        _ => &[],
    }
}

/// What the transforms know about one function. Each analysis is made when it is first needed.
struct Function<'a> {
    gpu: Gpu<'a>,
    options: &'a AmdGpuOptions,
    facts: Option<Facts>,
    uniformity: Option<Uniformity>,
    /// Whether splitting a phi pays.
    breakable: FxHashMap<Inst, bool>,
    /// Where each block's next new phi goes.
    last_phis: FxHashMap<Block, Inst>,
}

impl Function<'_> {
    fn facts(&mut self, editor: &Editor<'_>) -> &mut Facts {
        self.facts.get_or_insert_with(|| Facts::new(editor))
    }

    fn known(&mut self, editor: &Editor<'_>, value: Value, at: Inst) -> Option<Known> {
        self.facts(editor).known(editor, value, at)
    }

    fn is_never(&mut self, editor: &Editor<'_>, value: Value, classes: FpClass, at: Inst) -> bool {
        self.facts(editor).fp_classes(editor, value, at).never(classes)
    }

    /// A value that a sequence can use more than once. Each use of `undef` could see another number.
    fn freeze_if_undef(&mut self, b: &mut Builder<'_, '_>, value: Value, at: Inst) -> Value {
        if self.facts(b.editor).is_not_undef(b.editor, value, at) { value } else { b.freeze(value) }
    }

    fn is_uniform(&mut self, editor: &Editor<'_>, inst: Inst) -> bool {
        self.uniformity.get_or_insert_with(|| divergence::analyse(self.gpu, editor)).is_uniform(inst)
    }

    /// Whether a `float` can go to an instruction that takes denormals for zero.
    fn may_flush(&mut self, editor: &Editor<'_>, value: Value, at: Inst) -> bool {
        flushes_floats(editor) || self.is_never(editor, value, FpClass::SUBNORMAL, at)
    }
}

/// Whether the function takes every denormal `float` for zero.
fn flushes_floats(editor: &Editor<'_>) -> bool {
    editor.ctx.denormal_mode(editor.function_attrs(), FloatFormat::Single) == DenormalMode::PRESERVE_SIGN
}

/// The error that an instruction's `!fpmath` allows.
fn allowed_ulps(editor: &Editor<'_>, inst: Inst) -> f64 {
    let ctx = editor.ctx;
    let stated = || ctx.md_as_constant(ctx.node(ctx.attachment(editor.attachments(inst), MdKind::FPMATH)?)?.item(0)?);
    stated().and_then(|ulps| ctx.as_float(ulps)).map_or(0.0, |ulps| ulps.to_f64())
}
