//! The types that a form is proved at.

use std::fmt;

use truefold_ir::{Context, FloatFormat, Type};

/// The type of a lane, as a proof sees it. A pointer may have any width, as data layouts allow.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Debug)]
pub enum Sort {
    /// An integer of this width.
    Int(u32),
    /// A float.
    Float(FloatFormat),
    /// A pointer of this width.
    Pointer(u32),
}

impl Sort {
    /// The sort whose proofs cover a lane type. A rule can only select or freeze an aggregate or a `ppc_fp128`, and a
    /// proof for `fp128` covers that, with any fast-math flags.
    pub fn of(ctx: &Context, ty: Type) -> Self {
        if ty.is_ptr() { Self::Pointer(ctx.pointer_width(ty)) } else { Self::of_number(ty) }
    }

    /// The same for a type that is no pointer.
    pub fn of_number(ty: Type) -> Self {
        let format = ty.float_format().filter(|&format| format != FloatFormat::PpcDoubleDouble);
        ty.int_width().map_or(Self::Float(format.unwrap_or(FloatFormat::Quad)), Self::Int)
    }

    /// The number of its bits.
    pub fn width(self) -> u32 {
        match self {
            Self::Int(width) | Self::Pointer(width) => width,
            Self::Float(format) => format.width(),
        }
    }

    /// A type in IR that has it.
    pub fn ty(self) -> Type {
        match self {
            Self::Int(width) => Type::int(width),
            Self::Float(format) => Type::float(format),
            Self::Pointer(_) => Type::PTR,
        }
    }

    /// Whether it is an integer.
    pub fn is_int(self) -> bool {
        matches!(self, Self::Int(_))
    }
}

impl fmt::Display for Sort {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Int(width) => write!(f, "i{width}"),
            Self::Float(format) => write!(f, "{format}"),
            Self::Pointer(width) => write!(f, "ptr{width}"),
        }
    }
}
