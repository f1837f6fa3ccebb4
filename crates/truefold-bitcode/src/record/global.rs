//! The records of globals and comdats.

use truefold_ir::{
    CallingConv, CodeModel, Comdat, ComdatKind, Const, DllStorage, Function, GlobalData, GlobalKind, Linkage, Symbol,
    TlsModel, UnnamedAddr, Variable, Visibility,
};

use super::codes::module;
use super::numbers::address_space;
use super::port::Plain;
use super::{Codes, Port};
use crate::error::{Result, ensure};

/// The fields of the longest of these records. Shorter ones read as if zeros followed.
pub const MAX_FIELDS: usize = 21;

/// What these records need besides a [`Port`].
pub trait GlobalPort<'a>: Port<'a> {
    /// Passes a string's offset and length in the string table. An empty string is none.
    fn name(&mut self, name: &mut Option<Symbol>) -> Result;

    /// Passes the number of a constant.
    fn constant(&mut self, constant: &mut Const) -> Result;

    /// Passes the number of a constant plus one, or zero.
    fn optional_constant(&mut self, constant: &mut Option<Const>) -> Result;
}

#[rustfmt::skip]
const LINKAGES: Codes<Linkage> = Codes("linkage", {
    use Linkage::*;
    &[
        (0, External), (2, Appending), (3, Internal), (7, ExternWeak), (8, Common), (9, Private),
        (12, AvailableExternally), (16, Weak), (17, WeakOdr), (18, LinkOnce), (19, LinkOnceOdr),
    ]
});

const VISIBILITIES: Codes<Visibility> =
    Codes("visibility", &[(0, Visibility::Default), (1, Visibility::Hidden), (2, Visibility::Protected)]);

const DLL_STORAGE: Codes<Option<DllStorage>> =
    Codes("DLL storage class", &[(0, None), (1, Some(DllStorage::Import)), (2, Some(DllStorage::Export))]);

const UNNAMED_ADDR: Codes<Option<UnnamedAddr>> =
    Codes("kind of unnamed_addr", &[(0, None), (1, Some(UnnamedAddr::Global)), (2, Some(UnnamedAddr::Local))]);

const TLS_MODELS: Codes<Option<TlsModel>> = Codes("thread-local model", {
    use TlsModel::*;
    &[(0, None), (1, Some(GeneralDynamic)), (2, Some(LocalDynamic)), (3, Some(InitialExec)), (4, Some(LocalExec))]
});

const CODE_MODELS: Codes<Option<CodeModel>> = Codes("code model", {
    use CodeModel::*;
    &[(0, None), (1, Some(Tiny)), (2, Some(Small)), (3, Some(Kernel)), (4, Some(Medium)), (5, Some(Large))]
});

const COMDAT_KINDS: Codes<ComdatKind> = Codes("kind of comdat", {
    use ComdatKind::*;
    &[(1, Any), (2, ExactMatch), (3, Largest), (4, NoDeduplicate), (5, SameSize)]
});

impl Plain for CallingConv {
    const NAME: &str = "calling convention";

    #[inline]
    fn encode(self) -> u64 {
        self.0.into()
    }

    #[inline]
    fn decode(field: u64) -> Option<Self> {
        (field < 1 << 10).then_some(Self(field as u16))
    }
}

pub fn comdat<'a>(io: &mut impl GlobalPort<'a>, comdat: &mut Comdat) -> Result {
    let mut name = Some(comdat.name);
    io.name(&mut name)?;
    comdat.name = name.unwrap_or_else(|| io.ctx().symbol(""));
    io.coded(&mut comdat.kind, &COMDAT_KINDS)
}

/// The code of a global's record.
pub fn code(kind: &GlobalKind) -> u32 {
    match kind {
        GlobalKind::Variable(_) => module::VARIABLE,
        GlobalKind::Function(_) => module::FUNCTION,
        GlobalKind::Alias(_) => module::ALIAS,
        GlobalKind::IFunc(_) => module::IFUNC,
    }
}

/// A global for a reader to fill, if records of this code describe one.
pub fn blank(code: u32) -> Option<GlobalKind> {
    match code {
        module::VARIABLE => Some(GlobalKind::Variable(Variable::default())),
        module::FUNCTION => Some(GlobalKind::Function(Function::default())),
        module::ALIAS => Some(GlobalKind::Alias(Const::new(0))),
        module::IFUNC => Some(GlobalKind::IFunc(Const::new(0))),
        _ => None,
    }
}

pub fn layout<'a>(io: &mut impl GlobalPort<'a>, data: &mut GlobalData) -> Result {
    io.name(&mut data.name)?;
    io.ty(&mut data.ty)?;
    let mut kind = data.kind.clone();
    match &mut kind {
        GlobalKind::Variable(own) => variable(io, data, own)?,
        GlobalKind::Function(own) => function(io, data, own)?,
        GlobalKind::Alias(target) => indirect(io, data, target, true)?,
        GlobalKind::IFunc(resolver) => indirect(io, data, resolver, false)?,
    }
    data.kind = kind;
    Ok(())
}

fn variable<'a>(io: &mut impl GlobalPort<'a>, data: &mut GlobalData, own: &mut Variable) -> Result {
    const EXPLICIT_TYPE: u64 = 2;
    let packed = io.pass(u64::from(data.address_space) << 2 | EXPLICIT_TYPE | u64::from(own.constant))?;
    ensure!(packed & EXPLICIT_TYPE != 0, "a variable does not state its type");
    (data.address_space, own.constant) = (address_space(packed >> 2)?, packed & 1 == 1);
    io.optional_constant(&mut own.initializer)?;
    io.coded(&mut data.linkage, &LINKAGES)?;
    placement(io, data)?;
    io.coded(&mut data.thread_local, &TLS_MODELS)?;
    io.coded(&mut data.unnamed_addr, &UNNAMED_ADDR)?;
    io.field(&mut own.externally_initialized)?;
    io.coded(&mut data.dll_storage, &DLL_STORAGE)?;
    io.listed(&mut data.comdat, "comdat", &io.tables().comdats)?;
    io.attrs(&mut own.attrs)?;
    io.field(&mut data.dso_local)?;
    io.name(&mut data.partition)?;
    io.convert(
        &mut own.sanitizers,
        "set of sanitizers",
        |&set| Some(set.into()),
        |set| (set < 16).then_some(set as u8),
    )?;
    io.coded(&mut own.code_model, &CODE_MODELS)
}

fn function<'a>(io: &mut impl GlobalPort<'a>, data: &mut GlobalData, own: &mut Function) -> Result {
    ensure!(data.ty.is_function(), "a function does not have a function type");
    io.field(&mut own.conv)?;
    own.defined = io.pass((!own.defined).into())? == 0;
    io.coded(&mut data.linkage, &LINKAGES)?;
    io.attrs(&mut own.attrs)?;
    placement(io, data)?;
    io.listed(&mut own.gc, "garbage collector", &io.tables().collectors)?;
    io.coded(&mut data.unnamed_addr, &UNNAMED_ADDR)?;
    io.optional_constant(&mut own.prologue)?;
    io.coded(&mut data.dll_storage, &DLL_STORAGE)?;
    io.listed(&mut data.comdat, "comdat", &io.tables().comdats)?;
    io.optional_constant(&mut own.prefix)?;
    io.optional_constant(&mut own.personality)?;
    io.field(&mut data.dso_local)?;
    data.address_space = address_space(io.pass(data.address_space.into())?)?;
    io.name(&mut data.partition)
}

fn placement<'a>(io: &mut impl Port<'a>, data: &mut GlobalData) -> Result {
    io.field(&mut data.align)?;
    io.listed(&mut data.section, "section", &io.tables().sections)?;
    io.coded(&mut data.visibility, &VISIBILITIES)
}

fn indirect<'a>(io: &mut impl GlobalPort<'a>, data: &mut GlobalData, target: &mut Const, is_alias: bool) -> Result {
    data.address_space = address_space(io.pass(data.address_space.into())?)?;
    io.constant(target)?;
    io.coded(&mut data.linkage, &LINKAGES)?;
    io.coded(&mut data.visibility, &VISIBILITIES)?;
    if is_alias {
        io.coded(&mut data.dll_storage, &DLL_STORAGE)?;
        io.coded(&mut data.thread_local, &TLS_MODELS)?;
        io.coded(&mut data.unnamed_addr, &UNNAMED_ADDR)?;
    }
    io.field(&mut data.dso_local)?;
    io.name(&mut data.partition)
}
