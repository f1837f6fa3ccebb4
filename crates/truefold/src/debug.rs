//! Debug information for a front end, from the compile unit down to variables.
//!
//! These are short ways to the usual nodes. [`DebugNode`] makes any other.
//!
//! ```
//! use truefold::{Module, Properties, Signature, Type};
//!
//! let mut module = Module::for_target("x86_64-linux-gnu")?;
//! let unit = module.add_compile_unit("twice.c", "/src", "my compiler", "DW_LANG_C11")?;
//! let int = unit.basic_type(module.context(), "int", 32, "DW_ATE_signed")?;
//! let scope = unit.subprogram(module.context(), "twice", 1, Some(int), &[int])?;
//! module.declare("twice", Signature::new(Type::I32, [Type::I32]))?;
//! module.define_with("twice", Properties::default().with_metadata("dbg", scope), |f| {
//!     f.set_source_position(2, 3, scope)?;
//!     let x = unit.parameter(f.context(), scope, "x", 1, int, 0)?;
//!     f.describe_value(x, f.arg(0)?)?;
//!     let sum = f.binary(truefold::Opcode::Add, f.arg(0)?, f.arg(0)?)?;
//!     f.ret(sum)
//! })?;
//! module.verify()?;
//! assert!(module.to_string().contains("!DILocation(line: 2, column: 3"));
//! # Ok::<(), truefold::Error>(())
//! ```

use crate::error::invalid;
use crate::{Context, DebugNode, Field, GlobalId, Metadata, Module, Node, Result, Type};

/// One source file, as a compiler sees it. Lines count from 1.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
#[non_exhaustive]
pub struct CompileUnit {
    /// Its `DICompileUnit`.
    pub node: Metadata,
    /// Its `DIFile`.
    pub file: Metadata,
}

/// Debug information.
impl Module {
    /// Adds a compile unit, and the module flags that debug information needs. `language` is one of DWARF's, such as
    /// `DW_LANG_C11`.
    pub fn add_compile_unit(
        &mut self,
        file: &str,
        directory: &str,
        producer: &str,
        language: &str,
    ) -> Result<CompileUnit> {
        const WARNING: u32 = 2;
        const MAX: u32 = 7;
        let context = self.context();
        let file = context.metadata(DebugNode::new("DIFile").with("filename", file).with("directory", directory))?;
        let unit = DebugNode::new("DICompileUnit").distinct().named("language", language).with("file", file);
        let node = context.metadata(unit.with("producer", producer).named("emissionKind", "FullDebug"))?;
        self.append_named_metadata("llvm.dbg.cu", [node])?;
        for (behaviour, name, number) in [(MAX, "Dwarf Version", 5), (WARNING, "Debug Info Version", 3)] {
            if self.flag(name).is_none() {
                let number = self.context().metadata(Node::Constant(self.context().int(Type::I32, number)?))?;
                self.add_flag(behaviour, name, number)?;
            }
        }
        Ok(CompileUnit { node, file })
    }

    /// Describes variables of the module, each by its name in the source, its line and its debug type.
    pub fn describe_globals(&mut self, unit: CompileUnit, variables: &[(GlobalId, &str, u32, Metadata)]) -> Result<()> {
        let Node::Debug(whole) = self.context().describe_metadata(unit.node)? else {
            return Err(invalid!("this compile unit has been replaced"));
        };
        let mut listed = match whole.field("globals") {
            Some(&Field::Metadata(list)) if let Node::Tuple(items) = self.context().describe_metadata(list)? => items,
            _ => Vec::new(),
        };
        for &(global, name, line, ty) in variables {
            let (context, properties) = (self.context(), self.properties(global)?);
            let variable =
                unit.entity("DIGlobalVariable", name, line).distinct().with("scope", unit.node).with("type", ty);
            let variable = context.metadata(variable.with("isLocal", properties.linkage.is_local()))?;
            let pair = DebugNode::new("DIGlobalVariableExpression").with("var", variable);
            let pair = context.metadata(pair.with("expr", context.metadata(Node::Expression(Vec::new()))?))?;
            self.set_properties(global, properties.with_metadata("dbg", pair))?;
            listed.push(Some(pair));
        }
        let listed = self.context().metadata(Node::Tuple(listed))?;
        self.define_node(unit.node, whole.with("globals", listed))
    }
}

impl CompileUnit {
    /// A type of numbers. `encoding` is one of DWARF's, such as `DW_ATE_signed` or `DW_ATE_float`.
    pub fn basic_type(self, context: Context<'_>, name: &str, bits: u64, encoding: &str) -> Result<Metadata> {
        context
            .metadata(DebugNode::new("DIBasicType").with("name", name).with("size", bits).named("encoding", encoding))
    }

    /// A pointer to a debug type, or to `void`.
    pub fn pointer_type(self, context: Context<'_>, pointee: Option<Metadata>) -> Result<Metadata> {
        let pointer = DebugNode::new("DIDerivedType").named("tag", "DW_TAG_pointer_type");
        let pointer = pointer.with("size", bits(context.layout(&Type::PTR)?.size)?);
        context.metadata(pointee.into_iter().fold(pointer, |pointer, pointee| pointer.with("baseType", pointee)))
    }

    /// An array that is laid out as `ty`, of elements with the debug type `element`.
    pub fn array_type(self, context: Context<'_>, ty: &Type, element: Metadata) -> Result<Metadata> {
        let &Type::Array(len, _) = ty else { return Err(invalid!("{ty} is no array")) };
        let bounds = context.tuple([context.metadata(DebugNode::new("DISubrange").with("count", len))?])?;
        let array = DebugNode::new("DICompositeType").named("tag", "DW_TAG_array_type").with("baseType", element);
        context.metadata(array.with("size", bits(context.layout(ty)?.size)?).with("elements", bounds))
    }

    /// A structure that is laid out as `ty`, with a name and a debug type for each field.
    pub fn struct_type(
        self,
        context: Context<'_>,
        name: &str,
        line: u32,
        ty: &Type,
        members: &[(&str, Metadata)],
    ) -> Result<Metadata> {
        let (layout, fields) = (context.layout(ty)?, context.fields(ty)?);
        crate::error::ensure!(members.len() == fields.len(), "{ty} has {} fields", fields.len());
        let member = |((&(name, described), field), &offset): ((&(&str, Metadata), &Type), &u64)| {
            let member =
                self.entity("DIDerivedType", name, line).named("tag", "DW_TAG_member").with("baseType", described);
            context.metadata(member.with("size", bits(context.layout(field)?.size)?).with("offset", bits(offset)?))
        };
        let members = members.iter().zip(&fields).zip(&layout.offsets).map(member).collect::<Result<Vec<_>>>()?;
        let whole = self.entity("DICompositeType", name, line).named("tag", "DW_TAG_structure_type");
        context.metadata(whole.with("size", bits(layout.size)?).with("elements", context.tuple(members)?))
    }

    /// The definition of a function, with the debug types of its result and parameters. Attach it as `dbg`.
    pub fn subprogram(
        self,
        context: Context<'_>,
        name: &str,
        line: u32,
        result: Option<Metadata>,
        params: &[Metadata],
    ) -> Result<Metadata> {
        let types =
            context.metadata(Node::Tuple([result].into_iter().chain(params.iter().copied().map(Some)).collect()))?;
        let ty = context.metadata(DebugNode::new("DISubroutineType").with("types", types))?;
        let node = self.entity("DISubprogram", name, line).distinct().with("scope", self.file).with("type", ty);
        let node = node.with("scopeLine", u64::from(line)).named("spFlags", "DISPFlagDefinition");
        context.metadata(node.named("flags", "DIFlagPrototyped").with("unit", self.node))
    }

    /// A block within a subprogram or another block.
    pub fn lexical_block(self, context: Context<'_>, scope: Metadata, line: u32, column: u16) -> Result<Metadata> {
        let block = DebugNode::new("DILexicalBlock").distinct().with("scope", scope).with("file", self.file);
        context.metadata(block.with("line", u64::from(line)).with("column", u64::from(column)))
    }

    /// A local variable with the debug type `ty`.
    pub fn variable(
        self,
        context: Context<'_>,
        scope: Metadata,
        name: &str,
        line: u32,
        ty: Metadata,
    ) -> Result<Metadata> {
        context.metadata(self.entity("DILocalVariable", name, line).with("scope", scope).with("type", ty))
    }

    /// The parameter at a position, counting from zero.
    pub fn parameter(
        self,
        context: Context<'_>,
        scope: Metadata,
        name: &str,
        line: u32,
        ty: Metadata,
        position: u16,
    ) -> Result<Metadata> {
        let variable = self.entity("DILocalVariable", name, line).with("scope", scope).with("type", ty);
        context.metadata(variable.with("arg", u64::from(position) + 1))
    }

    fn entity(self, kind: &str, name: &str, line: u32) -> DebugNode {
        DebugNode::new(kind).with("name", name).with("file", self.file).with("line", u64::from(line))
    }
}

fn bits(bytes: u64) -> Result<u64> {
    bytes.checked_mul(8).ok_or_else(|| invalid!("debug information cannot describe {bytes} bytes"))
}
