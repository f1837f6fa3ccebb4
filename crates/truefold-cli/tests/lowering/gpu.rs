//! The output of `amdgpu-codegenprepare`, joined to a model of the GPU so that a CPU can run it.

use truefold::check::Ending;
use truefold::{Module, Type};

use crate::tools::{opt, untargeted};

const ULP: i64 = 1 << 29;

/// Values of the model's `@bias`: the two neighbours of the true result, which is the hardware's stated accuracy.
pub const WITHIN_AN_ULP: [i64; 2] = [0, ULP - 1];
/// The two neighbours of the correctly rounded result, which is worse.
pub const AN_ULP_OFF: [i64; 2] = [ULP / 2 - ULP, ULP / 2 + ULP];

/// Runs the pass, and has the result call the model.
pub fn prepare(args: &str, module: &str) -> String {
    let prepared = opt(&format!("-mtriple=amdgcn-- -passes=amdgpu-codegenprepare {args}"), module);
    // The CPU's compiler must keep each operation as it is.
    let literal =
        [" fast ", " contract ", " arcp "].iter().fold(untargeted(&prepared), |text, flag| text.replace(flag, " "));
    literal.replace("@llvm.amdgcn.", "@gpu.") + include_str!("gpu.ll")
}

/// A prepared module, in the interpreter.
pub struct Interpreted(Module);

impl Interpreted {
    pub fn new(module: &str, bias: i64) -> Self {
        let text = module.replace(&format!("@bias = global i64 {}", ULP / 2), &format!("@bias = global i64 {bias}"));
        assert_ne!(text, module);
        Self(Module::read(text).unwrap())
    }

    /// Calls a function from two `i64`s to one.
    pub fn call(&self, name: &str, args: [u64; 2]) -> u64 {
        let values = args.map(|arg| self.0.context().int(Type::I64, arg.into()).unwrap());
        let ending = self.0.interpret(name, &values, 10_000).unwrap().ending;
        let result = if let Ending::Returned(text) = &ending { text.parse::<i128>().ok() } else { None };
        result.unwrap_or_else(|| panic!("{name}{args:x?}: {ending:?}")) as u64
    }
}
