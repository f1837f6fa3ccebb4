//! Single instructions of a function that is changing, each in time that does not depend on the function's size.

use truefold_ir::{Body, Const, Inst, Module, Opcode, Type, Value};

use super::function::FunctionWriter;
use super::locals::Label;
use super::numbering::{Contents, Numbering};
use super::text::Text;

/// The numbers that a module's text gives to its unnamed globals and types, and to its attribute groups.
pub struct ModuleNumbers<'a>(Numbering<'a>);

impl<'a> ModuleNumbers<'a> {
    /// Numbers a module, in time proportional to its size.
    pub fn new(module: &'a Module) -> Self {
        Self(Numbering::of_module(module, &Contents::new(module)))
    }

    /// A printer for the module's functions, and for edited copies of them.
    pub fn printer(&self) -> LinePrinter<'_> {
        LinePrinter(FunctionWriter::new(&self.0))
    }
}

/// Spells instructions, with the names that the caller gives to local values. A name of digits is written as a number.
pub struct LinePrinter<'a>(FunctionWriter<'a>);

impl LinePrinter<'_> {
    /// The line that begins a definition, with the arguments as the body names or numbers them.
    pub fn heading(&mut self, body: &Body) -> String {
        let mut out = Text::default();
        self.0.enter(body);
        self.0.header(&mut out, body.function(), true);
        out.into_string().lines().last().unwrap_or_default().into()
    }

    /// A local value with this name, such as `%x`.
    pub fn local(name: &[u8]) -> String {
        let mut out = Text::default();
        label(name).write(out.put("%"));
        out.into_string()
    }

    /// A constant, without its type.
    pub fn constant(&self, constant: Const) -> String {
        let mut out = Text::default();
        self.0.numbering.constant(&mut out, constant);
        out.into_string()
    }

    /// An instruction, without its metadata.
    pub fn instruction(&mut self, body: &Body, inst: Inst, mut name: impl FnMut(Value) -> Vec<u8>) -> String {
        let ctx = self.0.numbering.ctx;
        let operands = body.operands(inst).iter().flat_map(|operand| {
            let wrapper = body.defined_by(*operand, Opcode::LocalMetadata);
            wrapper.map_or(std::slice::from_ref(operand), |wrapper| body.operands(wrapper))
        });
        let result = (body.op(inst).ty != Type::VOID).then_some(inst.into());
        for local in operands.copied().chain(result).filter(|value| !value.is_const()) {
            self.0.relabel(local, body.type_of(ctx, local), label(&name(local)));
        }
        let mut out = Text::default();
        self.0.bare_instruction(&mut out, body, inst);
        out.into_string()
    }
}

fn label(name: &[u8]) -> Label<'_> {
    let number = str::from_utf8(name).ok().and_then(|text| text.parse().ok().filter(|n: &u32| n.to_string() == text));
    number.map_or(Label::Name(name), Label::Number)
}
