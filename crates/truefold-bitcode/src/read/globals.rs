//! Globals and comdats.

use std::cell::Cell;

use truefold_ir::{
    Comdat, ComdatKind, Const, Context, Global, GlobalData, GlobalKind, Intrinsic, Linkage, Symbol, Type, Visibility,
};

use super::constants::Values;
use crate::error::{Result, ensure, error};
use crate::record::global::{self, GlobalPort, MAX_FIELDS};
use crate::record::{Port, Reader, Tables};

/// The string table, which a file without names need not have.
pub struct Strings<'a> {
    table: Option<&'a [u8]>,
    /// How many more bytes names may have. They can overlap, and so be many times the table.
    room: Cell<usize>,
}

impl<'a> Strings<'a> {
    pub fn new(table: Option<&'a [u8]>, file_bytes: usize) -> Self {
        Self { table, room: file_bytes.saturating_mul(16).into() }
    }
}

/// Constants come after globals. Until [`resolve`], each that a global holds is only its number in a handle's form.
impl<'a> GlobalPort<'a> for Reader<'a, &Strings<'_>> {
    #[inline]
    fn name(&mut self, name: &mut Option<Symbol>) -> Result {
        let (offset, length) = (self.pass(0)? as usize, self.pass(0)? as usize);
        if length != 0 {
            let table = self.scope.table.ok_or_else(|| error!("the file ends before its string table"))?;
            let bytes = table.get(offset..).and_then(|rest| rest.get(..length));
            let bytes = bytes.ok_or_else(|| error!("a name lies outside the string table"))?;
            let room = self.scope.room.get().checked_sub(length);
            self.scope.room.set(room.ok_or_else(|| error!("the names are more than 16 times as long as the file"))?);
            *name = Some(self.ctx.symbol(bytes));
        }
        Ok(())
    }

    fn constant(&mut self, constant: &mut Const) -> Result {
        self.convert(constant, "value", |_| None, placeholder)
    }

    fn optional_constant(&mut self, constant: &mut Option<Const>) -> Result {
        self.convert(
            constant,
            "value",
            |_| None,
            |field| field.checked_sub(1).map_or(Some(None), |n| placeholder(n).map(Some)),
        )
    }
}

fn placeholder(number: u64) -> Option<Const> {
    (number < Const::MAX_COUNT as u64).then(|| Const::new(number as usize))
}

pub fn read_comdat(ctx: &Context, tables: &Tables, strings: &Strings, fields: &[u64]) -> Result<Comdat> {
    let mut comdat = Comdat { name: Symbol::new(0), kind: ComdatKind::Any };
    let mut io = Reader { ctx, tables, fields, scope: strings };
    global::comdat(&mut io, &mut comdat)?;
    io.finish().map(|()| comdat)
}

pub fn read(ctx: &Context, tables: &Tables, strings: &Strings, kind: GlobalKind, fields: &[u64]) -> Result<Global> {
    let mut padded = [0; MAX_FIELDS];
    padded.iter_mut().zip(fields).for_each(|(to, &from)| *to = from);
    let fields = if fields.len() < MAX_FIELDS { &padded } else { fields };
    let mut data = GlobalData::new(None, Type::VOID, kind);
    let mut io = Reader { ctx, tables, fields, scope: strings };
    global::layout(&mut io, &mut data)?;
    io.finish()?;

    let name = data.name.map_or(&[][..], |name| ctx.bytes(name));
    ensure!(!name.contains(&0), "the name of a global holds a zero byte");
    let is_hidden = data.visibility != Visibility::Default && data.linkage != Linkage::ExternWeak;
    data.dso_local |= data.linkage.is_local() || is_hidden;
    match &mut data.kind {
        GlobalKind::Function(function) => function.intrinsic = Intrinsic::from_name(name),
        GlobalKind::Variable(_) => ensure!(is_storable(data.ty), "a variable has a type that it cannot hold"),
        GlobalKind::Alias(_) | GlobalKind::IFunc(_) => {}
    }
    ctx.add_global(data).map_err(|_| error!("two globals are named @{}", name.escape_ascii()))
}

fn is_storable(ty: Type) -> bool {
    !ty.is_function() && ![Type::VOID, Type::LABEL, Type::METADATA, Type::TOKEN].contains(&ty)
}

/// Replaces the numbers that a global holds with the constants that they stand for.
pub fn resolve(data: &mut GlobalData, values: &Values) -> Result {
    let held = match &mut data.kind {
        GlobalKind::Variable(variable) => [variable.initializer.as_mut(), None, None],
        GlobalKind::Function(own) => [own.prefix.as_mut(), own.prologue.as_mut(), own.personality.as_mut()],
        GlobalKind::Alias(target) | GlobalKind::IFunc(target) => [Some(target), None, None],
    };
    held.into_iter().flatten().try_for_each(|held| values.current_constant(held.index() as u64).map(|c| *held = c))
}
