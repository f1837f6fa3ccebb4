//! Inferring lane types by unification.

use truefold_ir::FloatFormat;

use crate::{Classes, LaneType, TypeVar};

pub(super) const BOOL: TypeVar = fixed(LaneType::Int(1));
pub(super) const I32: TypeVar = fixed(LaneType::Int(32));

pub(super) const fn of_class(classes: Classes) -> TypeVar {
    TypeVar { classes, fixed: None, min_width: 1, width_step: 1 }
}

const fn fixed(ty: LaneType) -> TypeVar {
    let classes = if matches!(ty, LaneType::Int(_)) { Classes::INT } else { Classes::FLOAT };
    TypeVar { fixed: Some(ty), ..of_class(classes) }
}

/// What a letter of a signature stands for.
pub(super) fn of_letter(letter: u8) -> TypeVar {
    match letter {
        b'a' | b'b' => of_class(Classes::INT),
        b'f' | b'g' => of_class(Classes::FLOAT),
        b'n' | b'm' => of_class(Classes(Classes::INT.0 | Classes::FLOAT.0)),
        b'x' => of_class(Classes(Classes::INT.0 | Classes::PTR.0)),
        b'p' => of_class(Classes::PTR),
        b'1' | b'z' => BOOL,
        b'4' => I32,
        _ => of_class(Classes::ANY),
    }
}

/// What the name of a type or of a class of types stands for.
pub(super) fn named(name: &str) -> Option<TypeVar> {
    let float = |format: FloatFormat| fixed(LaneType::Float(format as u8));
    Some(match name {
        "int" => of_class(Classes::INT),
        "float" => of_class(Classes::FLOAT),
        "ptr" => of_class(Classes::PTR),
        "f16" => float(FloatFormat::Half),
        "f32" => float(FloatFormat::Single),
        "f64" => float(FloatFormat::Double),
        _ => fixed(LaneType::Int(name.strip_prefix('i')?.parse().ok().filter(|width| (1..=1024).contains(width))?)),
    })
}

/// Sets of type variables that are known to be the same type.
#[derive(Default)]
pub(super) struct Unifier {
    parents: Vec<usize>,
    pub vars: Vec<TypeVar>,
}

impl Unifier {
    pub fn fresh(&mut self, var: TypeVar) -> usize {
        self.parents.push(self.vars.len());
        self.vars.push(var);
        self.vars.len() - 1
    }

    pub fn root(&self, mut var: usize) -> usize {
        while self.parents[var] != var {
            var = self.parents[var];
        }
        var
    }

    /// Makes two variables the same, and says whether any type can then be both.
    #[must_use]
    pub fn unify(&mut self, first: usize, second: usize) -> bool {
        let (first, second) = (self.root(first), self.root(second));
        let (a, b) = (self.vars[first], self.vars[second]);
        let both = TypeVar {
            classes: Classes(a.classes.0 & b.classes.0),
            fixed: a.fixed.or(b.fixed),
            min_width: a.min_width.max(b.min_width),
            width_step: a.width_step.max(b.width_step),
        };
        self.parents[first.max(second)] = first.min(second);
        self.vars[first.min(second)] = both;
        both.classes.0 != 0 && [a.fixed, b.fixed].iter().flatten().all(|fixed| both.admits(fixed.ty()))
    }
}
