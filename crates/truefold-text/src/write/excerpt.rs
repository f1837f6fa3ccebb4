//! Parts of a module as strings, for messages and reports.

use truefold_ir::{Attribute, Attrs, Body, Const, Context, Inst, Module, Type, Value, VerifyError};

use super::function::FunctionWriter;
use super::numbering::{Contents, Numbering};
use super::text::Text;

fn text(write: impl FnOnce(&mut Text)) -> String {
    let mut out = Text::default();
    write(&mut out);
    out.into_string()
}

/// A module's whole text, with no identifier.
pub fn module_text(module: &Module) -> String {
    let mut bytes = Vec::new();
    super::write_module(module, b"", &mut bytes).expect("a vector takes any bytes");
    String::from_utf8_lossy(&bytes).into_owned()
}

/// A type, such as `<4 x i32>`.
pub fn type_text(ctx: &Context, ty: Type) -> String {
    text(|out| Numbering::new(ctx).ty(out, ty))
}

/// One attribute of a set, such as `align 8`.
pub fn attribute_text(ctx: &Context, attrs: &Attrs, attribute: &Attribute) -> String {
    text(|out| Numbering::new(ctx).attribute(out, attrs, attribute))
}

/// A constant without its type, such as `splat (i32 1)`.
pub fn constant_text(ctx: &Context, constant: Const) -> String {
    text(|out| Numbering::new(ctx).constant(out, constant))
}

/// A function's definition. Its attribute groups and metadata are numbered as if it were alone in its module.
pub fn function_text(ctx: &Context, body: &Body) -> String {
    let numbering = Numbering::of_function(ctx, body);
    text(|out| FunctionWriter::new(&numbering).function(out, body.function(), Some(body)))
}

/// One instruction. This numbers the whole function: for more than one, use [`with_printer`].
pub fn instruction_text(ctx: &Context, body: &Body, inst: Inst) -> String {
    with_printer(ctx, body, |printer| printer.instruction(inst))
}

/// Numbers a function once, and lends a printer for any number of its parts.
pub fn with_printer<T>(ctx: &Context, body: &Body, print: impl FnOnce(&mut Printer<'_>) -> T) -> T {
    print(&mut Printer::new(&Numbering::of_function(ctx, body), body))
}

/// Spells the instructions and values of one function.
pub struct Printer<'a> {
    writer: FunctionWriter<'a>,
    body: &'a Body,
}

impl<'a> Printer<'a> {
    fn new(numbering: &'a Numbering<'a>, body: &'a Body) -> Self {
        let mut writer = FunctionWriter::new(numbering);
        writer.enter(body);
        Self { writer, body }
    }

    /// An instruction or a debug record, with no indentation before it.
    pub fn instruction(&mut self, inst: Inst) -> String {
        text(|out| self.writer.item(out, self.body, inst)).trim_start().to_owned()
    }

    /// A value or a block without its type, such as `%x`.
    pub fn value(&mut self, value: impl Into<Value>) -> String {
        text(|out| self.writer.value(out, self.body, value.into()))
    }

    /// A value or a block with its type, such as `i32 %x`.
    pub fn typed_value(&mut self, value: impl Into<Value>) -> String {
        text(|out| self.writer.typed(out, self.body, value.into()))
    }
}

/// The verifier's complaint, followed by the instruction and the metadata node that it is about.
pub fn describe_fault(module: &Module, error: &VerifyError) -> String {
    let mut numbering = Numbering::of_module(module, &Contents::new(module));
    numbering.add_metadata(error.metadata().as_slice());
    let mut lines = vec![error.to_string()];
    if let (Some(body), Some(inst)) = (error.global().and_then(|global| module.body(global)), error.inst()) {
        lines.push(Printer::new(&numbering, body).instruction(inst));
    }
    lines.extend(error.metadata().map(|md| text(|out| numbering.node_definition(out, md))));
    lines.join("\n  ")
}
