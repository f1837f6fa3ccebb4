//! The types that a form is proved at.

use std::collections::BTreeMap;
use std::fmt;

use truefold_ir::{FloatFormat, Type};
use truefold_rules::{Classes, Form, TypeVar, WidthRelation};

const WIDTHS: [u32; 12] = [1, 2, 3, 4, 5, 6, 7, 8, 16, 32, 64, 128];
const FORMATS: [FloatFormat; 6] = {
    use FloatFormat::*;
    [Half, BFloat, Single, Double, X86Fp80, Quad]
};
/// How many choices of types are listed before some are picked.
const MAX_CHOICES: usize = 20_000;

/// The type of a lane. A pointer may have any width, as data layouts allow.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Sort {
    Int(u32),
    Float(FloatFormat),
    Pointer(u32),
}

impl Sort {
    pub fn width(self) -> u32 {
        match self {
            Self::Int(width) | Self::Pointer(width) => width,
            Self::Float(format) => format.width(),
        }
    }

    pub fn ty(self) -> Type {
        match self {
            Self::Int(width) => Type::int(width),
            Self::Float(format) => Type::float(format),
            Self::Pointer(_) => Type::PTR,
        }
    }

    fn of(ty: Type) -> Self {
        ty.float_format().map_or(Self::Int(ty.int_width().unwrap_or(1)), Self::Float)
    }

    /// The width of the level that it is first tried at.
    fn level(self) -> u32 {
        if self.width() > 8 { self.width().next_power_of_two() } else { self.width() }
    }
}

impl fmt::Display for Sort {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Int(width) => write!(f, "i{width}"),
            Self::Float(format) => write!(f, "{format:?}").map(drop),
            Self::Pointer(width) => write!(f, "ptr ({width} bits)"),
        }
    }
}

/// Choices of types whose widest has one width.
pub(super) struct Level {
    pub width: u32,
    pub instances: Vec<Vec<Sort>>,
}

/// The widest level that is tried for a form. One that may have floats is always tried with the narrowest.
pub(super) fn reach(form: &Form, max_width: u32) -> u32 {
    let has_floats = form.types.iter().any(|var| var.classes.contains(Classes::FLOAT));
    if has_floats { max_width.max(16) } else { max_width }
}

/// The choices of types for a form, narrowest first. Of the many that several variables allow, some are picked.
pub(super) fn levels(form: &Form) -> Vec<Level> {
    let mut choices = vec![Vec::new()];
    for var in &form.types {
        let extend = |known: &Vec<Sort>| {
            candidates(var).into_iter().map(|sort| [&known[..], &[sort]].concat()).collect::<Vec<_>>()
        };
        choices =
            spread(choices.iter().flat_map(extend).filter(|sorts| widths_agree(form, sorts)).collect(), MAX_CHOICES);
    }
    let mut by_width = BTreeMap::<u32, Vec<Vec<Sort>>>::new();
    for sorts in choices {
        let free = sorts.iter().zip(&form.types).filter(|(_, var)| var.fixed.is_none());
        by_width.entry(free.map(|(sort, _)| sort.level()).max().unwrap_or(1)).or_default().push(sorts);
    }
    let is_usual =
        |sorts: &Vec<Sort>| sorts.iter().zip(&form.types).all(|(sort, var)| var.fixed.is_some() || sort.width() >= 8);
    let level = |(width, mut instances): (u32, Vec<Vec<Sort>>)| {
        if width > 8 && instances.iter().any(is_usual) {
            instances.retain(is_usual);
        }
        let has_floats = instances.iter().flatten().any(|sort| matches!(sort, Sort::Float(_)));
        Level {
            width,
            instances: spread(
                instances,
                if width <= 4 {
                    12
                } else if has_floats {
                    4
                } else {
                    2
                },
            ),
        }
    };
    by_width.into_iter().map(level).collect()
}

fn candidates(var: &TypeVar) -> Vec<Sort> {
    if let Some(fixed) = var.fixed {
        return vec![Sort::of(fixed.ty())];
    }
    // What holds for integers and floats of any kind cannot tell a pointer from them.
    let pointers = [2, 4, 8, 32, 64].map(Sort::Pointer).into_iter().filter(|_| var.classes != Classes::ANY);
    let all = WIDTHS.map(Sort::Int).into_iter().chain(FORMATS.map(Sort::Float)).chain(pointers);
    all.filter(|sort| var.admits(sort.ty())).collect()
}

/// Whether the types so far are as wide as they must be beside each other.
fn widths_agree(form: &Form, sorts: &[Sort]) -> bool {
    form.relations.iter().all(|&(first, relation, second)| {
        let Some((a, b)) = sorts.get(usize::from(first)).zip(sorts.get(usize::from(second))) else { return true };
        match relation {
            WidthRelation::Narrower => a.width() < b.width(),
            WidthRelation::NoWider => a.width() < b.width() || a == b,
            WidthRelation::AsWide => a.width() == b.width(),
        }
    })
}

/// At most `count` items, evenly spaced, with the first and the last.
fn spread<T: Clone>(items: Vec<T>, count: usize) -> Vec<T> {
    if items.len() <= count {
        return items;
    }
    (0..count).map(|step| items[step * (items.len() - 1) / (count - 1)].clone()).collect()
}
