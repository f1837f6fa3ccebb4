//! From a tree to IR with debug information.

use std::collections::HashMap;
use std::path::Path;

use truefold::debug::CompileUnit;
use truefold::{
    Error, Function, Linkage, Metadata, Module, Opcode, Predicate, Properties, Result, Signature, Type, Value, Variable,
};

use crate::syntax::{Expression, Item, Kind, Place, Program, Statement};

struct Structure<'s> {
    ty: Type,
    described: Metadata,
    fields: &'s [&'s str],
}

/// What all functions share.
struct Shared<'s> {
    unit: CompileUnit,
    /// The debug type of every value.
    int: Metadata,
    structs: HashMap<&'s str, Structure<'s>>,
}

pub fn module(program: &Program<'_>, source: &Path, target: &str) -> Result<Module> {
    let mut module = Module::for_target(target)?;
    let unit = module.add_compile_unit(&source.to_string_lossy(), ".", "tiny", "DW_LANG_C11")?;
    let int = unit.basic_type(module.context(), "int", 64, "DW_ATE_signed")?;
    let mut shared = Shared { unit, int, structs: HashMap::new() };
    for Item { name, line, parts } in &program.structs {
        let ty = module.add_struct(name, Some(&vec![Type::I64; parts.len()]), false)?;
        let members: Vec<_> = parts.iter().map(|&field| (field, int)).collect();
        let described = unit.struct_type(module.context(), name, *line, &ty, &members)?;
        shared.structs.insert(name, Structure { ty, described, fields: parts });
    }

    module.declare("printf", Signature::new(Type::I32, [Type::PTR]).variadic())?;
    let (mut definitions, mut scopes) = (Vec::new(), Vec::new());
    for (Item { name, line, parts }, _) in &program.functions {
        module.declare(name, Signature::new(Type::I64, vec![Type::I64; parts.len()]))?;
        let scope = unit.subprogram(module.context(), name, *line, Some(int), &vec![int; parts.len()])?;
        let linkage = if *name == "main" { Linkage::External } else { Linkage::Internal };
        let mut properties = Properties::default().with_linkage(linkage).with_metadata("dbg", scope);
        properties.attributes.function.push("nounwind".into());
        definitions.push((module.global(name)?.id, properties));
        scopes.push(scope);
    }
    module.define_all(&definitions, |position, f| {
        let (item, body) = &program.functions[position];
        Generator { shared: &shared, f, scope: scopes[position], locals: HashMap::new() }.function(item, body)
    })?;
    Ok(module)
}

#[derive(Clone, Copy)]
enum Local<'a, 'f> {
    Number(Variable<'f>),
    /// The address of a structure.
    Struct(Value<'f>, &'a Structure<'a>),
}

struct Generator<'a, 'f> {
    shared: &'a Shared<'a>,
    f: &'a mut Function<'f>,
    scope: Metadata,
    locals: HashMap<&'a str, Local<'a, 'f>>,
}

impl<'a, 'f> Generator<'a, 'f> {
    fn function(mut self, item: &Item<'a>, body: &[Statement<'a>]) -> Result<()> {
        let Shared { unit, int, .. } = *self.shared;
        self.f.set_source_position(item.line, 0, self.scope)?;
        for ((position, name), value) in (0..).zip(&item.parts).zip(self.f.args()) {
            self.declare(name, unit.parameter(self.f.context(), self.scope, name, item.line, int, position)?, value)?;
        }
        self.statements(body)?;
        self.f.ret(self.f.zero(Type::I64)?)
    }

    fn declare(&mut self, name: &'a str, described: Metadata, value: Value<'f>) -> Result<()> {
        let variable = self.f.variable(Type::I64, name)?;
        self.locals.insert(name, Local::Number(variable));
        self.f.describe_variable(described, variable)?;
        self.f.assign(variable, value)
    }

    fn statements(&mut self, statements: &[Statement<'a>]) -> Result<()> {
        let outer = self.locals.clone();
        for statement in statements {
            self.statement(statement).map_err(|error| Error::custom(format!("line {}: {error}", statement.line)))?;
        }
        self.locals = outer;
        Ok(())
    }

    fn statement(&mut self, &Statement { line, ref kind }: &Statement<'a>) -> Result<()> {
        let (Shared { unit, int, structs }, context, scope) = (self.shared, self.f.context(), self.scope);
        self.f.set_source_position(line, 0, scope)?;
        match kind {
            Kind::Let(name, value) => {
                let value = self.expression(value)?;
                self.declare(name, unit.variable(context, scope, name, line, *int)?, value)
            }
            Kind::LetStruct(name, ty) => {
                let structure = structs.get(ty).ok_or_else(|| unknown(ty))?;
                let address = self.f.entry_alloca(structure.ty.clone())?;
                self.locals.insert(name, Local::Struct(address, structure));
                self.f.describe_address(unit.variable(context, scope, name, line, structure.described)?, address)?;
                self.f.store(self.f.zero(structure.ty.clone())?, address)
            }
            Kind::Assign(place, value) => match (self.expression(value)?, self.locals.get(place.0), place.1) {
                (value, Some(&Local::Number(variable)), None) => self.f.assign(variable, value),
                (value, ..) => self.field(place).and_then(|address| self.f.store(value, address)),
            },
            Kind::If(condition, body) | Kind::While(condition, body) => {
                let [test, inside, after] = ["test", "inside", "after"].map(|name| self.f.add_block(name));
                let (test, inside, after) = (test?, inside?, after?);
                self.f.jump(test)?;
                self.f.position_at_end(test);
                let value = self.expression(condition)?;
                let holds = self.f.compare(Predicate::Ne, value, self.f.zero(Type::I64)?)?;
                self.f.branch(holds, inside, after)?;
                self.f.position_at_end(inside);
                self.statements(body)?;
                self.f.jump(if matches!(kind, Kind::While(..)) { test } else { after })?;
                self.f.position_at_end(after);
                Ok(())
            }
            Kind::Print(label, value) => {
                let args = [self.f.string("%s %lld\n"), self.f.string(label), self.expression(value)?];
                self.f.call("printf", &args).map(drop)
            }
            Kind::Return(value) => {
                let (value, unreached) = (self.expression(value)?, self.f.add_block("unreached")?);
                self.f.ret(value).map(|()| self.f.position_at_end(unreached))
            }
        }
    }

    fn field(&mut self, &Place(name, field): &Place<'_>) -> Result<Value<'f>> {
        let Some(&Local::Struct(address, structure)) = self.locals.get(name) else { return Err(unknown(name)) };
        let position = (0..).zip(structure.fields).find(|(_, it)| Some(**it) == field);
        self.f.field_address(structure.ty.clone(), address, position.ok_or_else(|| unknown(field.unwrap_or(name)))?.0)
    }

    fn expression(&mut self, expression: &Expression<'_>) -> Result<Value<'f>> {
        match expression {
            &Expression::Number(number) => self.f.int(Type::I64, number.into()),
            Expression::Place(place) => match (self.locals.get(place.0), place.1) {
                (Some(&Local::Number(variable)), None) => self.f.value_of(variable),
                _ => self.field(place).and_then(|address| self.f.load(Type::I64, address)),
            },
            Expression::Call(name, args) => {
                let args = args.iter().map(|arg| self.expression(arg)).collect::<Result<Vec<_>>>()?;
                self.f.call(name, &args)
            }
            Expression::Binary(operator, operands) => {
                let (left, right) = (self.expression(&operands[0])?, self.expression(&operands[1])?);
                let opcode = match *operator {
                    "+" => Opcode::Add,
                    "-" => Opcode::Sub,
                    "*" => Opcode::Mul,
                    "/" => Opcode::SDiv,
                    "%" => Opcode::SRem,
                    _ => {
                        return self
                            .f
                            .compare(Predicate::Slt, left, right)
                            .and_then(|it| self.f.cast(Opcode::ZExt, it, Type::I64));
                    }
                };
                self.f.binary(opcode, left, right)
            }
        }
    }
}

fn unknown(name: &str) -> Error {
    Error::custom(format!("`{name}` is not known here"))
}
