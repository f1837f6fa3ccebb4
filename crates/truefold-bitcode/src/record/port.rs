//! The two directions in which a layout can be followed.

use std::hash::Hash;

use truefold_ir::{AttrList, Context, Type, require};

use super::{Numbered, Tables};
use crate::Error;
use crate::error::{Result, ensure, error};

/// The numbers of an enumeration, and what to call it in a message.
pub struct Codes<T: 'static>(pub &'static str, pub &'static [(u64, T)]);

/// Something that is stored in one field.
pub trait Plain: Copy {
    const NAME: &str;
    fn encode(self) -> u64;
    fn decode(field: u64) -> Option<Self>;
}

#[cold]
pub fn invalid(what: &str, field: u64) -> Error {
    error!("{field} is not a valid {what}")
}

/// One side of a record. See the [module](super).
pub trait Port<'a>: Sized {
    const READS: bool;

    fn ctx(&self) -> &'a Context;

    fn tables(&self) -> &'a Tables;

    /// A writer appends `field` and returns it. A reader returns the next field.
    fn pass(&mut self, field: u64) -> Result<u64>;

    /// Whether an optional part is present: a writer says so if it is `wanted`, and a reader if it has the fields.
    fn has(&self, fields: usize, wanted: bool) -> bool;

    /// Passes a part as one field.
    #[inline]
    fn convert<T>(
        &mut self,
        part: &mut T,
        what: &str,
        encode: impl FnOnce(&T) -> Option<u64>,
        decode: impl FnOnce(u64) -> Option<T>,
    ) -> Result {
        if Self::READS {
            let field = self.pass(0)?;
            *part = decode(field).ok_or_else(|| invalid(what, field))?;
        } else {
            self.pass(encode(part).ok_or_else(|| error!("bitcode has no number for this {what}"))?)?;
        }
        Ok(())
    }

    #[inline]
    fn field<T: Plain>(&mut self, part: &mut T) -> Result {
        self.convert(part, T::NAME, |part| Some(part.encode()), T::decode)
    }

    /// Passes a field that has only one valid value.
    fn fixed(&mut self, field: u64, what: &str) -> Result {
        self.convert(&mut (), what, |()| Some(field), |found| require(found == field))
    }

    #[inline]
    fn coded<T: Copy + PartialEq>(&mut self, part: &mut T, Codes(what, codes): &Codes<T>) -> Result {
        let encode = |part: &T| codes.iter().find(|entry| entry.1 == *part).map(|entry| entry.0);
        let decode = |field: u64| {
            let in_place = codes.get(field as usize).filter(|entry| entry.0 == field);
            in_place.or_else(|| codes.iter().find(|entry| entry.0 == field)).map(|entry| entry.1)
        };
        self.convert(part, what, encode, decode)
    }

    #[inline]
    fn listed<T: Copy + Eq + Hash>(&mut self, part: &mut T, what: &str, list: &Numbered<T>) -> Result {
        self.convert(part, what, |&part| list.number(part).map(u64::from), |field| list.get(field))
    }

    #[inline]
    fn ty(&mut self, ty: &mut Type) -> Result {
        self.listed(ty, "type", &self.tables().types)
    }

    #[inline]
    fn attrs(&mut self, attrs: &mut AttrList) -> Result {
        self.listed(attrs, "attribute list", &self.tables().attrs)
    }

    /// Passes the items of a list, which fill the rest of the record. A reader starts each as `blank`.
    #[inline]
    fn rest<T: Clone>(&mut self, list: &mut Vec<T>, blank: T, each: impl Fn(&mut Self, &mut T) -> Result) -> Result {
        let mut index = 0;
        while self.has(1, index < list.len()) {
            each(self, item(list, index, &blank))?;
            index += 1;
        }
        Ok(())
    }

    /// Passes the length of a list, and then its items.
    fn counted<T: Clone>(&mut self, list: &mut Vec<T>, blank: T, each: impl Fn(&mut Self, &mut T) -> Result) -> Result {
        (0..self.pass(list.len() as u64)?).try_for_each(|index| each(self, item(list, index as usize, &blank)))
    }

    /// Passes a string and the zero that ends it.
    fn terminated(&mut self, text: &mut Vec<u8>) -> Result {
        for index in 0.. {
            let mut byte = text.get(index).copied().unwrap_or(0);
            self.field(&mut byte)?;
            if byte == 0 {
                ensure!(index == text.len(), "bitcode cannot hold a zero byte in an attribute");
                break;
            }
            *item(text, index, &0) = byte;
        }
        Ok(())
    }
}

/// An item of a list, which is new if it is one past the end.
#[inline]
pub fn item<'l, T: Clone>(list: &'l mut Vec<T>, index: usize, blank: &T) -> &'l mut T {
    if index == list.len() {
        list.push(blank.clone());
    }
    &mut list[index]
}

/// Takes the fields of a record. Its scope knows what the numbers of values and metadata stand for.
pub struct Reader<'a, S = ()> {
    pub ctx: &'a Context,
    pub tables: &'a Tables,
    pub fields: &'a [u64],
    pub scope: S,
}

impl<S> Reader<'_, S> {
    /// Refuses fields that the layout did not take: a later LLVM means something by them.
    #[inline]
    pub fn finish(self) -> Result {
        ensure!(self.fields.iter().all(|&field| field == 0), "a record has fields of unknown meaning");
        Ok(())
    }
}

impl<'a, S> Port<'a> for Reader<'a, S> {
    const READS: bool = true;

    #[inline]
    fn ctx(&self) -> &'a Context {
        self.ctx
    }

    #[inline]
    fn tables(&self) -> &'a Tables {
        self.tables
    }

    #[inline]
    fn pass(&mut self, _: u64) -> Result<u64> {
        self.fields.split_off_first().copied().ok_or_else(too_short)
    }

    #[inline]
    fn has(&self, fields: usize, _: bool) -> bool {
        self.fields.len() >= fields
    }
}

#[cold]
fn too_short() -> Error {
    error!("a record has too few fields")
}

/// Collects the fields of a record. Its scope knows the numbers of values and metadata.
pub struct Writer<'a, S = ()> {
    pub ctx: &'a Context,
    pub tables: &'a Tables,
    pub fields: &'a mut Vec<u64>,
    pub scope: S,
}

impl<'a, S> Port<'a> for Writer<'a, S> {
    const READS: bool = false;

    #[inline]
    fn ctx(&self) -> &'a Context {
        self.ctx
    }

    #[inline]
    fn tables(&self) -> &'a Tables {
        self.tables
    }

    #[inline]
    fn pass(&mut self, field: u64) -> Result<u64> {
        self.fields.push(field);
        Ok(field)
    }

    #[inline]
    fn has(&self, _: usize, wanted: bool) -> bool {
        wanted
    }
}
