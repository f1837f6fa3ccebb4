//! Attributes and calling conventions.

use std::fmt;

use truefold_ir::{self as ir, AttrKind, AttrPayload, Place};

use super::{Context, Type};
use crate::Result;
use crate::error::invalid;

/// One attribute of a function, a call, a result or a parameter.
///
/// ```
/// use truefold::Attribute;
///
/// assert_eq!(Attribute::from("align 8"), Attribute::Keyword("align 8".into()));
/// ```
#[derive(Clone, PartialEq, Eq, Hash, Debug)]
#[non_exhaustive]
pub enum Attribute {
    /// One that holds no type, as the text form spells it: `nounwind`, `align 8` or `memory(argmem: read)`.
    Keyword(String),
    /// A keyword with a type, such as `byval` or `sret`.
    Typed(String, Type),
    /// `"key"="value"`. The value of a lone `"key"` is empty.
    Pair(Vec<u8>, Vec<u8>),
}

impl From<&str> for Attribute {
    fn from(text: &str) -> Self {
        Self::Keyword(text.into())
    }
}

/// All the attributes of a function or a call. Of two with one keyword or key in one place, the later counts.
#[derive(Clone, PartialEq, Eq, Hash, Debug, Default)]
pub struct Attributes {
    /// Those of the function or the call itself.
    pub function: Vec<Attribute>,
    /// Those of its result.
    pub result: Vec<Attribute>,
    /// Those of each parameter. The last ones are left out if they have none.
    pub params: Vec<Vec<Attribute>>,
}

impl Attributes {
    /// The attributes of one parameter, counting from zero, to change.
    pub fn param(&mut self, position: u16) -> &mut Vec<Attribute> {
        self.params.resize(self.params.len().max(usize::from(position) + 1), Vec::new());
        &mut self.params[usize::from(position)]
    }
}

/// A calling convention. The default is C's.
///
/// ```
/// use truefold::Convention;
///
/// assert_eq!(Convention::named("fastcc"), Some(Convention::FAST));
/// assert_eq!(Convention::numbered(91).unwrap().to_string(), "amdgpu_kernel");
/// ```
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug, Default)]
pub struct Convention(pub(crate) ir::CallingConv);

impl Convention {
    /// `ccc`
    pub const C: Self = Self(ir::CallingConv::C);
    /// `fastcc`
    pub const FAST: Self = Self(ir::CallingConv(8));
    /// `coldcc`
    pub const COLD: Self = Self(ir::CallingConv(9));
    /// `tailcc`
    pub const TAIL: Self = Self(ir::CallingConv(18));

    /// The convention with this keyword.
    pub fn named(keyword: &str) -> Option<Self> {
        truefold_text::convention_named(keyword.as_bytes()).map(Self)
    }

    /// `ccN`, for a number up to 1023.
    pub fn numbered(number: u16) -> Option<Self> {
        (number < 1024).then_some(Self(ir::CallingConv(number)))
    }
}

/// The keyword in the text form.
impl fmt::Display for Convention {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match truefold_text::convention_name(self.0) {
            Some(name) => f.pad(name),
            None => write!(f, "cc{}", self.0.0),
        }
    }
}

impl Context<'_> {
    pub(crate) fn lift_attributes(self, list: ir::AttrList) -> Attributes {
        let ctx = self.inner;
        let of_set = |set: ir::AttrSet| {
            let lift = |attribute: &ir::Attribute| match *attribute {
                ir::Attribute::Type(kind, ty) => Attribute::Typed(kind.keyword().into(), self.lift(ty)),
                ir::Attribute::String(key, value) => Attribute::Pair(ctx.bytes(key).into(), ctx.bytes(value).into()),
                _ => Attribute::Keyword(truefold_text::attribute_text(ctx, ctx.attrs(set), attribute)),
            };
            ctx.attrs(set).iter().map(lift).collect()
        };
        let [function, result] = [Place::Function, Place::Result].map(|place| of_set(ctx.attr_set_at(list, place)));
        Attributes { function, result, params: ctx.param_attr_sets(list).iter().copied().map(of_set).collect() }
    }

    /// Whether each attribute suits its place is for the verifier to say.
    pub(crate) fn lower_attributes(self, attributes: &Attributes) -> Result<ir::AttrList> {
        let of_set = |set: &Vec<Attribute>| {
            let lowered = set.iter().map(|attribute| self.lower_attribute(attribute));
            Ok(self.inner.attr_set(lowered.collect::<Result<Vec<_>>>()?))
        };
        let params = attributes.params.iter().map(of_set).collect::<Result<Vec<_>>>()?;
        Ok(self.inner.attr_list(of_set(&attributes.function)?, of_set(&attributes.result)?, &params))
    }

    fn lower_attribute(self, attribute: &Attribute) -> Result<ir::Attribute> {
        match attribute {
            Attribute::Keyword(text) => truefold_text::parse_attribute(self.inner, text)
                .map_err(|why| invalid!("in the attribute {text:?}: {why}")),
            Attribute::Typed(keyword, ty) => {
                let kind =
                    AttrKind::from_keyword(keyword.as_bytes()).filter(|kind| kind.payload() == AttrPayload::Type);
                let kind = kind.ok_or_else(|| invalid!("no attribute {keyword:?} takes a type"))?;
                Ok(ir::Attribute::Type(kind, self.lower(ty)?))
            }
            Attribute::Pair(key, value) => Ok(self.inner.string_attr(key, value)),
        }
    }
}
