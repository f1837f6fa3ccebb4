//! Descriptions of targets: their processors, the features that matter to a pass, and their atomics.
//!
//! Each family is one file with a [`Family`], and one line of [`Family::of`].

mod aarch64;
pub(crate) mod amdgpu;
mod arm;
mod family;
mod hexagon;
mod loongarch;
mod masked;
mod mips;
mod nvptx;
mod options;
mod powerpc;
mod r600;
mod riscv;
mod sparc;
mod systemz;
mod wasm;
mod x86;

use std::sync::{PoisonError, RwLock};

use rustc_hash::FxHashMap;
use truefold_ir::{Arch, AttrSet, Context, Editor, Place, Triple};

use family::{Family, Features};
pub use options::TargetOptions;

use crate::atomic::Atomics;
use truefold_transform::PassError;

impl Family {
    fn of(arch: Arch) -> Option<&'static Self> {
        Some(match arch {
            Arch::AArch64 | Arch::AArch64Ilp32 => &aarch64::FAMILY,
            Arch::AmdGcn => &amdgpu::FAMILY,
            Arch::Arm | Arch::Thumb => &arm::FAMILY,
            Arch::Hexagon => &hexagon::FAMILY,
            Arch::LoongArch32 | Arch::LoongArch64 => &loongarch::FAMILY,
            Arch::Mips | Arch::Mips64 => &mips::FAMILY,
            Arch::Nvptx | Arch::Nvptx64 => &nvptx::FAMILY,
            Arch::PowerPc | Arch::PowerPc64 => &powerpc::FAMILY,
            Arch::R600 => &r600::FAMILY,
            Arch::RiscV32 | Arch::RiscV64 => &riscv::FAMILY,
            Arch::Sparc | Arch::SparcV9 => &sparc::FAMILY,
            Arch::SystemZ => &systemz::FAMILY,
            Arch::Wasm32 | Arch::Wasm64 => &wasm::FAMILY,
            Arch::X86 | Arch::X86_64 => &x86::FAMILY,
            _ => return None,
        })
    }
}

/// The processor that one function is compiled for.
#[derive(Clone, Copy)]
pub(crate) struct Target<'a> {
    family: &'static Family,
    features: Features,
    pub triple: &'a Triple,
    /// Whether the back end optimizes, and so keeps spills out of a load-linked loop.
    pub optimizes: bool,
}

impl<'a> Target<'a> {
    /// Whether it has a feature, which must have a row to itself in its family's table.
    pub fn has(&self, feature: &str) -> bool {
        self.family.contains(self.features, feature)
    }

    /// Its choices for atomics.
    pub fn atomics(self) -> Box<dyn Atomics + 'a> {
        (self.family.atomics)(self)
    }

    /// The error for something that it cannot do.
    pub fn refusal(&self, what: &str) -> PassError {
        PassError(format!("{} cannot do this {what}", self.family.name))
    }
}

/// The targets of a module's functions.
pub(crate) struct Targets {
    family: &'static Family,
    optimizes: bool,
    /// Few sets of function attributes differ, so each is read once.
    features: RwLock<FxHashMap<AttrSet, Features>>,
}

impl Targets {
    /// Finds the family of the module's triple.
    pub fn new(ctx: &Context, codegen_opt_level: u8) -> Result<Self, String> {
        let family = Family::of(ctx.triple().arch).ok_or_else(|| match ctx.triple().text() {
            [] => "the pass needs a target, and the module has no triple: give one with -mtriple".to_owned(),
            text => format!("there is no description of the target '{}'", text.escape_ascii()),
        })?;
        Ok(Self { family, optimizes: codegen_opt_level > 0, features: RwLock::default() })
    }

    /// The target that a function's `target-cpu` and `target-features` describe.
    pub fn of_function<'a>(&self, editor: &Editor<'a>) -> Result<Target<'a>, PassError> {
        let (ctx, family) = (editor.ctx, self.family);
        let attrs = ctx.attr_set_at(editor.function_attrs(), Place::Function);
        let known = self.features.read().unwrap_or_else(PoisonError::into_inner).get(&attrs).copied();
        let features = match known {
            Some(features) => features,
            None => {
                let text = |key| String::from_utf8_lossy(ctx.attrs(attrs).string(ctx, key).unwrap_or_default());
                let features = family.resolve(ctx.triple(), &text("target-cpu"), &text("target-features"))?;
                self.features.write().unwrap_or_else(PoisonError::into_inner).insert(attrs, features);
                features
            }
        };
        Ok(Target { family, features, triple: ctx.triple(), optimizes: self.optimizes })
    }
}
