//! The record of an attribute group: the attributes of one place.

use truefold_ir::{
    Align, AttrKind, AttrPayload, AttrSet, Attribute, Captures, Context, FpClass, Int, MemoryEffects, MemoryKind,
    Place, Type,
};

use super::numbers::range;
use super::{Port, rotate_sign, unrotate_sign};
use crate::error::{Result, ensure, error};

// The forms of an attribute.
const FLAG: u64 = 0;
const INT: u64 = 1;
const KEY: u64 = 3;
const KEY_AND_VALUE: u64 = 4;
const TYPE: u64 = 6;
const RANGE: u64 = 7;
const RANGE_LIST: u64 = 8;

// Keywords that `captures` and `memory` have replaced.
const NO_CAPTURE: u64 = 11;
const ARGUMENT_MEMORY_ONLY: u64 = 45;
const INACCESSIBLE_MEMORY_ONLY: u64 = 49;
const INACCESSIBLE_OR_ARGUMENT_MEMORY_ONLY: u64 = 50;

/// The top byte of a `memory` payload is its version. Version zero has no `errnomem`.
const MEMORY_VERSION_1: u64 = 1 << 56;

const FUNCTION_PLACE: u32 = u32::MAX;

/// A numbered set of attributes, and where it applies.
#[derive(Default)]
pub struct Group {
    pub number: u64,
    place: u32,
    entries: Vec<Entry>,
}

/// An attribute, taken apart.
#[derive(Clone, Default)]
struct Entry {
    form: u64,
    code: u64,
    number: u64,
    ty: Option<Type>,
    key: Vec<u8>,
    value: Vec<u8>,
    range: Option<(Int, Int)>,
    offsets: Vec<[i64; 2]>,
}

impl Group {
    pub fn layout<'a>(&mut self, io: &mut impl Port<'a>) -> Result {
        io.field(&mut self.number)?;
        io.field(&mut self.place)?;
        io.rest(&mut self.entries, Entry::default(), |io, entry| entry.layout(io))
    }

    pub fn of(ctx: &Context, number: u64, place: Place, set: AttrSet) -> Self {
        let place = match place {
            Place::Function => FUNCTION_PLACE,
            Place::Result => 0,
            Place::Param(index) => index as u32 + 1,
        };
        Self { number, place, entries: ctx.attrs(set).iter().map(|attribute| Entry::of(ctx, attribute)).collect() }
    }

    pub fn build(self, ctx: &Context) -> Result<(Place, AttrSet)> {
        let place = match self.place {
            FUNCTION_PLACE => Place::Function,
            0 => Place::Result,
            number => Place::Param(number as usize - 1),
        };
        let (mut attributes, mut memory) = (Vec::new(), MemoryEffects::UNKNOWN);
        for entry in self.entries {
            match entry.old_memory_effects().filter(|_| place == Place::Function) {
                Some(effects) => memory = memory & effects,
                None => attributes.push(entry.build(ctx)?),
            }
        }
        attributes.extend((memory != MemoryEffects::UNKNOWN).then(|| memory.into()));
        Ok((place, ctx.attr_set(attributes)))
    }
}

impl Entry {
    fn layout<'a>(&mut self, io: &mut impl Port<'a>) -> Result {
        io.field(&mut self.form)?;
        if let KEY | KEY_AND_VALUE = self.form {
            io.terminated(&mut self.key)?;
            return if self.form == KEY { Ok(()) } else { io.terminated(&mut self.value) };
        }
        io.field(&mut self.code)?;
        match self.form {
            FLAG => Ok(()),
            INT => io.field(&mut self.number),
            TYPE => io.ty(self.ty.get_or_insert(Type::VOID)),
            RANGE => range(io, self.range.get_or_insert((Int::zero(1), Int::zero(1)))),
            RANGE_LIST => {
                let count = io.pass(self.offsets.len() as u64)?;
                io.fixed(64, "width of an offset")?;
                for index in 0..count as usize {
                    for bound in super::port::item(&mut self.offsets, index, &[0; 2]) {
                        *bound = unrotate_sign(io.pass(rotate_sign(*bound))?);
                    }
                }
                Ok(())
            }
            form => Err(error!("unknown form {form} of an attribute")),
        }
    }

    fn of(ctx: &Context, attribute: &Attribute) -> Self {
        let blank = Self { code: attribute.kind().map_or(0, AttrKind::code), ..Self::default() };
        match *attribute {
            Attribute::Flag(_) => Self { form: FLAG, ..blank },
            Attribute::Int(AttrKind::Memory, bits) => Self { form: INT, number: bits | MEMORY_VERSION_1, ..blank },
            Attribute::Int(_, number) => Self { form: INT, number, ..blank },
            Attribute::Type(_, ty) => Self { form: TYPE, ty: Some(ty), ..blank },
            Attribute::Range(ref lower, ref upper) => {
                Self { form: RANGE, range: Some((lower.clone(), upper.clone())), ..blank }
            }
            Attribute::Initializes(ref offsets) => {
                Self { form: RANGE_LIST, offsets: offsets.iter().map(|&pair| pair.into()).collect(), ..blank }
            }
            Attribute::String(key, value) => {
                let (key, value) = (ctx.bytes(key).to_vec(), ctx.bytes(value).to_vec());
                Self { form: if value.is_empty() { KEY } else { KEY_AND_VALUE }, key, value, ..blank }
            }
        }
    }

    /// What a function's attribute said before there was `memory`.
    fn old_memory_effects(&self) -> Option<MemoryEffects> {
        let only = |kind| MemoryEffects::only(kind, truefold_ir::MemoryAccess::ReadWrite);
        let (argument, inaccessible) = (only(MemoryKind::Argument), only(MemoryKind::Inaccessible));
        match (self.form, self.code, AttrKind::from_code(self.code)) {
            (FLAG, _, Some(AttrKind::ReadNone)) => Some(MemoryEffects::NONE),
            (FLAG, _, Some(AttrKind::ReadOnly)) => Some(MemoryEffects::READ),
            (FLAG, _, Some(AttrKind::WriteOnly)) => Some(MemoryEffects::WRITE),
            (FLAG, ARGUMENT_MEMORY_ONLY, _) => Some(argument),
            (FLAG, INACCESSIBLE_MEMORY_ONLY, _) => Some(inaccessible),
            (FLAG, INACCESSIBLE_OR_ARGUMENT_MEMORY_ONLY, _) => Some(argument | inaccessible),
            _ => None,
        }
    }

    fn build(self, ctx: &Context) -> Result<Attribute> {
        let Self { form, code, .. } = self;
        let kind = match (form, code) {
            (KEY | KEY_AND_VALUE, _) => return Ok(ctx.string_attr(self.key, self.value)),
            (FLAG, NO_CAPTURE) => return Ok(Captures::NONE.into()),
            _ => AttrKind::from_code(code).ok_or_else(|| error!("unknown attribute {code}"))?,
        };
        Ok(match (form, kind.payload(), self.ty, self.range) {
            (FLAG, AttrPayload::None, ..) => kind.into(),
            (FLAG, ..) if kind == AttrKind::UwTable => Attribute::Int(kind, 2),
            (INT, AttrPayload::Int, ..) => Attribute::Int(kind, payload(kind, self.number)?),
            (_, AttrPayload::Type, Some(ty), _) => Attribute::Type(kind, ty),
            (_, AttrPayload::Range, _, Some((lower, upper))) => {
                ensure!(lower != upper || lower.is_zero(), "a `range` has equal bounds");
                Attribute::Range(lower, upper)
            }
            (RANGE_LIST, AttrPayload::RangeList, ..) => {
                Attribute::Initializes(self.offsets.into_iter().map(Into::into).collect())
            }
            _ => return Err(error!("`{kind}` has the wrong kind of payload")),
        })
    }
}

/// Checks a number as the payload of an attribute, and brings it up to date.
fn payload(kind: AttrKind, number: u64) -> Result<u64> {
    let valid = match kind {
        AttrKind::Memory if number < 1 << 6 => return Ok(number | number >> 4 << 6),
        AttrKind::Memory if number ^ MEMORY_VERSION_1 <= MemoryEffects::UNKNOWN.bits() => {
            return Ok(number ^ MEMORY_VERSION_1);
        }
        AttrKind::Memory => false,
        AttrKind::Align | AttrKind::AlignStack => number.is_power_of_two() && number <= Align::MAX.bytes(),
        AttrKind::UwTable => number <= 2,
        AttrKind::Captures => Captures::from_bits(number).bits() == number,
        AttrKind::NoFpClass => number <= FpClass::all().bits().into(),
        AttrKind::AllocKind => number <= truefold_ir::AllocKind::all().bits(),
        _ => true,
    };
    ensure!(valid, "{number} is not a valid payload of `{kind}`");
    Ok(number)
}
