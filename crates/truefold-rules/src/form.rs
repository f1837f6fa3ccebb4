//! A rewrite with everything written out and typed: what the combiner runs and the prover proves.

use serde::{Deserialize, Serialize};
use truefold_ir::{Context, Flags, Float, FloatFormat, Int, Type};

use crate::{Operator, Word};

/// The index of a [`Node`] in its [`Form`].
pub type Id = u8;

/// One pattern with its conditions and its result.
#[derive(Clone, PartialEq, Eq, Hash, Debug, Serialize, Deserialize)]
pub struct Form {
    /// The pattern's nodes, root first, and then the others.
    pub nodes: Vec<Node>,
    /// How many nodes the pattern has.
    pub matched: usize,
    /// The lane types that nodes refer to.
    pub types: Vec<TypeVar>,
    /// How the widths of types must relate.
    pub relations: Vec<(u8, WidthRelation, u8)>,
    /// Constant booleans that must be true in every lane.
    pub conditions: Vec<Id>,
    /// What replaces the root.
    pub result: Id,
    /// How many instructions the result makes.
    pub cost: usize,
}

/// A term.
#[derive(Clone, PartialEq, Eq, Hash, Debug, Serialize, Deserialize)]
pub struct Node {
    /// What it is.
    pub kind: Kind,
    /// Its operands.
    pub args: Vec<Id>,
    /// Its entry in [`Form::types`].
    pub ty: u8,
    /// Whether its value is known when the rule is applied.
    pub is_constant: bool,
    /// Its name in the rule, if it has one.
    pub name: String,
}

/// What a [`Node`] is.
#[derive(Clone, PartialEq, Eq, Hash, Debug, Serialize, Deserialize)]
pub enum Kind {
    /// In a pattern: any value.
    Value,
    /// In a pattern: an integer or float constant, whose lanes may differ or be poison.
    Constant {
        /// Whether a poison lane makes that lane of the root poison, so that any result will do there.
        absorbs: bool,
    },
    /// In a pattern: a constant that equals its operand in each lane that is not poison.
    Equal,
    /// In a pattern: an instruction.
    Match {
        /// Its operator.
        op: Operator,
        /// The bits of the [`Flags`] that it must have.
        flags: u16,
        /// Whether it must have one use.
        once: bool,
        /// Whether its operands must be in the order written.
        ordered: bool,
    },
    /// A constant that is no number.
    Special(Special),
    /// A number.
    Literal(Literal),
    /// An operation: computed if the node is constant, and otherwise built.
    Apply {
        /// Its operator.
        op: Operator,
        /// Its flags: the union of these.
        flags: Vec<FlagTerm>,
    },
    /// Whether all its operands, which are matched instructions, have the [`Flags`] with these bits.
    HasFlags(u16),
    /// A word of the vocabulary.
    Word(Word),
}

/// Some of a new instruction's flags.
#[derive(Clone, PartialEq, Eq, Hash, Debug, Serialize, Deserialize)]
pub struct FlagTerm {
    /// The bits of the flags that it can give.
    pub mask: u16,
    /// Matched instructions that must each have a flag for it to be given.
    pub from: Vec<Id>,
    /// A condition that must be true in every lane for any to be given.
    pub when: Option<Id>,
}

impl FlagTerm {
    /// The flags that it gives if its condition holds.
    #[inline]
    pub fn flags(&self, flags_of: impl Fn(Id) -> Flags) -> Flags {
        self.from.iter().fold(Flags::from_bits_retain(self.mask), |flags, &id| flags & flags_of(id))
    }
}

/// A constant that is no number.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug, Serialize, Deserialize)]
pub enum Special {
    /// `poison`
    Poison,
    /// `undef`
    Undef,
    /// `null`
    Null,
}

impl Special {
    /// The constant at a type.
    pub fn at(self, ctx: &Context, ty: Type) -> truefold_ir::Const {
        match self {
            Self::Poison => ctx.poison(ty),
            Self::Undef => ctx.undef(ty),
            Self::Null => ctx.zero(ty),
        }
    }
}

/// A number that takes the type that it is used at.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug, Serialize, Deserialize)]
pub enum Literal {
    /// An integer.
    Int(i64),
    /// The least signed integer.
    SignedMin,
    /// The greatest signed integer.
    SignedMax,
    /// The float nearest to the `f64` with these bits.
    Float(u64),
}

impl Literal {
    /// Its value as an integer.
    #[inline]
    pub fn int(self, width: u32) -> Int {
        match self {
            Self::Int(value) => Int::signed(width, value),
            Self::SignedMin => Int::signed_min(width),
            Self::SignedMax => Int::signed_max(width),
            Self::Float(_) => unreachable!("forms are typed"),
        }
    }

    /// Its value as a float.
    pub fn float(self, format: FloatFormat) -> Float {
        let Self::Float(bits) = self else { unreachable!("forms are typed") };
        Float::from_f64(format, f64::from_bits(bits))
    }
}

/// A set of kinds of lane type.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug, Serialize, Deserialize)]
pub struct Classes(pub(crate) u8);

impl Classes {
    /// Integers.
    pub const INT: Self = Self(1);
    /// Floats.
    pub const FLOAT: Self = Self(2);
    /// Pointers.
    pub const PTR: Self = Self(4);
    /// Every type, aggregates too.
    pub const ANY: Self = Self(15);

    /// Whether it holds all of `other`.
    #[inline]
    pub fn contains(self, other: Self) -> bool {
        self.0 & other.0 == other.0
    }
}

/// A lane type that a rule names.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug, Serialize, Deserialize)]
pub enum LaneType {
    /// An integer of this width.
    Int(u32),
    /// The float whose format has this index.
    Float(u8),
}

impl LaneType {
    /// The type in IR.
    #[inline]
    pub fn ty(self) -> Type {
        match self {
            Self::Int(width) => Type::int(width),
            Self::Float(format) => Type::float(FloatFormat::ALL[usize::from(format)]),
        }
    }

    /// The width of a number, or of a pointer that is an address and nothing more.
    #[inline]
    pub fn plain_width(ctx: &Context, ty: Type) -> Option<u32> {
        let Some(space) = ty.address_space() else { return ty.int_width().or(ty.float_format().map(|f| f.width())) };
        let pointer = ctx.layout().pointer(space);
        (pointer.width == pointer.index_width && !ctx.layout().is_non_integral(space)).then_some(pointer.width)
    }
}

/// What a form asks of one of its lane types.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug, Serialize, Deserialize)]
pub struct TypeVar {
    /// The kinds of type that it may be.
    pub classes: Classes,
    /// The type that it is, if the rule leaves no choice. Otherwise a node of the pattern has it.
    pub fixed: Option<LaneType>,
    /// The least width at which each integer literal fits, as signed or as unsigned.
    pub min_width: u32,
    /// What an integer's width must be a multiple of.
    pub width_step: u32,
}

impl TypeVar {
    /// Whether a lane type will do. No rule computes with `ppc_fp128`, which no proof covers.
    #[inline]
    pub fn admits(&self, ty: Type) -> bool {
        let fits = match ty.int_width() {
            Some(width) => {
                let stepped = self.width_step == 1 || width.is_multiple_of(self.width_step);
                self.classes.contains(Classes::INT) && width >= self.min_width && stepped
            }
            None if ty.is_ptr() => self.classes.contains(Classes::PTR),
            None => {
                let is_ieee = ty.float_format().is_some_and(|format| format != FloatFormat::PpcDoubleDouble);
                self.classes.contains(if is_ieee { Classes::FLOAT } else { Classes::ANY })
            }
        };
        fits && self.fixed.is_none_or(|fixed| fixed.ty() == ty)
    }
}

/// How the widths of two types relate.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug, Serialize, Deserialize)]
pub enum WidthRelation {
    /// The first is narrower.
    Narrower,
    /// The first is narrower, or the same type.
    NoWider,
    /// They are as wide.
    AsWide,
}

impl Form {
    /// A node.
    #[inline]
    pub fn node(&self, id: Id) -> &Node {
        &self.nodes[usize::from(id)]
    }

    /// Whether a node is part of the pattern.
    #[inline]
    pub fn is_matched(&self, id: Id) -> bool {
        usize::from(id) < self.matched
    }

    /// Whether lane types, one for each of [`Self::types`], are as wide as they must be beside each other.
    #[inline]
    pub fn widths_agree(&self, ctx: &Context, types: &[Type]) -> bool {
        self.relations.iter().all(|&(first, relation, second)| {
            let (first, second) = (types[usize::from(first)], types[usize::from(second)]);
            let Some((a, b)) = LaneType::plain_width(ctx, first).zip(LaneType::plain_width(ctx, second)) else {
                return false;
            };
            match relation {
                WidthRelation::Narrower => a < b,
                WidthRelation::NoWider => a < b || first == second,
                WidthRelation::AsWide => a == b,
            }
        })
    }

    /// Which nodes can be reached from `start` through the operands of those that `descends` accepts.
    pub fn reachable(&self, start: Id, descends: impl Fn(&Node) -> bool) -> Vec<bool> {
        let mut reached = vec![false; self.nodes.len()];
        let mut pending = vec![start];
        while let Some(id) = pending.pop() {
            if !std::mem::replace(&mut reached[usize::from(id)], true) && descends(self.node(id)) {
                pending.extend(&self.node(id).args);
            }
        }
        reached
    }

    /// Whether `part` is the node `whole`, or is among what that is made of.
    pub fn contains(&self, whole: Id, part: Id) -> bool {
        whole == part || self.node(whole).args.iter().any(|&arg| self.contains(arg, part))
    }

    /// The operator of each node that has one.
    pub fn operators(&self) -> impl Iterator<Item = Operator> {
        self.nodes.iter().filter_map(Node::operator)
    }

    /// Whether the pattern asks for a flag that allows what IEEE 754 does not, so that it is proved over the reals.
    pub fn is_over_reals(&self) -> bool {
        let rewrites = |bits| Flags::from_bits_retain(bits).intersects(Flags::REWRITING);
        self.nodes.iter().any(|node| matches!(node.kind, Kind::Match { flags, .. } if rewrites(flags)))
    }
}

impl Node {
    /// The operator that it matches or applies.
    #[inline]
    pub fn operator(&self) -> Option<Operator> {
        match self.kind {
            Kind::Match { op, .. } | Kind::Apply { op, .. } => Some(op),
            _ => None,
        }
    }

    /// Whether applying the rule makes something for it, if the result reaches it.
    pub fn is_built(&self) -> bool {
        !self.is_constant && matches!(self.kind, Kind::Apply { .. } | Kind::Word(_))
    }
}
