//! opt's flags for the processor, and for the passes that depend on it.

use clap::builder::{BoolishValueParser, PossibleValuesParser, TypedValueParser};
use truefold::passes::{AmdGpuOptions, DenormalKind, Pipeline, TargetOptions};

#[derive(clap::Args)]
#[command(next_help_heading = "Target")]
pub struct Flags {
    /// The processor of each function that names none
    #[arg(long, value_name = "NAME")]
    mcpu: Option<String>,
    /// Features to add to each function, or to take away, such as +lse,-neon
    #[arg(long, value_name = "LIST", value_delimiter = ',', allow_hyphen_values = true)]
    mattr: Vec<String>,
    /// The back end's level of optimization; at 0, ARM and AArch64 keep cmpxchg
    #[arg(long, value_name = "0-3", default_value = "0", value_parser = clap::value_parser!(u8).range(..=3))]
    codegen_opt_level: u8,
    /// What happens to denormals in each function that does not say
    #[arg(long, value_name = "MODE", value_parser = denormal_kind())]
    denormal_fp_math: Option<DenormalKind>,
    /// The same, for float alone
    #[arg(long, value_name = "MODE", value_parser = denormal_kind())]
    denormal_fp_math_f32: Option<DenormalKind>,
    /// The old spelling of -passes=amdgpu-codegenprepare
    #[arg(long, conflicts_with = "passes", hide = true)]
    amdgpu_codegenprepare: bool,
    /// The old spelling of -passes=atomic-expand
    #[arg(long, conflicts_with = "passes", hide = true)]
    atomic_expand: bool,
    /// Split phis of vectors with more bits than this [default: 32]
    #[arg(long, value_name = "BITS", hide = true)]
    amdgpu_codegenprepare_break_large_phis_threshold: Option<u64>,
    #[command(flatten)]
    switches: Switches,
}

fn denormal_kind() -> impl TypedValueParser<Value = DenormalKind> {
    PossibleValuesParser::new(DenormalKind::ALL.iter().map(|kind| kind.keyword()))
        .try_map(|word| DenormalKind::from_keyword(word.as_bytes()).ok_or("no such mode"))
}

/// Declares a flag `-amdgpu-codegenprepare-NAME[=BOOL]` for each of these fields of [`AmdGpuOptions`].
macro_rules! switches {
    ($($(#[$doc:meta])* $field:ident = $name:literal,)*) => {
        #[derive(clap::Args)]
        struct Switches {$(
            $(#[$doc])*
            #[arg(long = concat!("amdgpu-codegenprepare-", $name), value_name = "BOOL", num_args = 0..=1)]
            #[arg(require_equals = true, default_missing_value = "true", value_parser = BoolishValueParser::new())]
            #[arg(hide = true)]
            $field: Option<bool>,
        )*}

        impl Switches {
            fn set(&self, options: &mut AmdGpuOptions) {
                $(options.$field = self.$field.unwrap_or(options.$field);)*
            }
        }
    };
}

switches! {
    /// Split large phis of vectors, where that pays [default: true]
    break_large_phis = "break-large-phis",
    /// Split them whether it pays or not
    force_break_large_phis = "force-break-large-phis",
    /// Use 24-bit multiplies [default: true]
    mul24 = "mul24",
    /// Expand 64-bit division into a loop
    expand_div64 = "expand-div64",
    /// Leave integer division alone
    disable_idiv_expansion = "disable-idiv-expansion",
    /// Leave fdiv alone
    disable_fdiv_expansion = "disable-fdiv-expansion",
    /// Widen small uniform loads from constant memory
    widen_constant_loads = "widen-constant-loads",
    /// Keep fract of what may be infinite, and fdiv that allows under 2.5 ulps [default: true]
    strict = "strict",
}

impl Flags {
    /// What the flags say about each function.
    pub fn target(&self) -> TargetOptions {
        TargetOptions {
            processor: self.mcpu.clone(),
            features: self.mattr.clone(),
            denormals: self.denormal_fp_math,
            float_denormals: self.denormal_fp_math_f32,
        }
    }

    /// The passes that the old flags ask for, or else `passes`, with what the other flags say to them.
    pub fn pipeline(&self, passes: &str) -> Pipeline {
        let mut pipeline = Pipeline::new(self.passes(passes));
        pipeline.codegen_opt_level = self.codegen_opt_level;
        self.switches.set(&mut pipeline.amdgpu);
        if let Some(bits) = self.amdgpu_codegenprepare_break_large_phis_threshold {
            pipeline.amdgpu.large_phi_bits = bits;
        }
        pipeline
    }

    fn passes<'a>(&self, passes: &'a str) -> &'a str {
        match (self.amdgpu_codegenprepare, self.atomic_expand) {
            (true, true) => "amdgpu-codegenprepare,atomic-expand",
            (true, false) => "amdgpu-codegenprepare",
            (false, true) => "atomic-expand",
            (false, false) => passes,
        }
    }
}
