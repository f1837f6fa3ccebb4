//! What holds at each point of the source, if its behaviour is defined. A point has the facts of those that dominate it.

use truefold_ir::{Align, Block};

use super::graph::{Id, Ids};

/// A statement about values. It is meant for each choice of their `undef`s.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Claim {
    /// It is neither poison nor `undef`.
    Defined(Id),
    /// It is this number.
    Is(Id, usize),
    /// The division is not undefined.
    Safe(Id),
    /// This many bytes at a pointer with this alignment lie in its object, which may have ended its life since.
    Accessible(Id, u64, Align),
    /// The second refines the first.
    Refines(Id, Id),
    /// The second refines the low bits of the first.
    Narrows(Id, Id),
}

impl Claim {
    /// The same claim about other nodes.
    pub fn map(self, mut rename: impl FnMut(Id) -> Id) -> Self {
        match self {
            Self::Defined(id) => Self::Defined(rename(id)),
            Self::Is(id, number) => Self::Is(rename(id), number),
            Self::Safe(id) => Self::Safe(rename(id)),
            Self::Accessible(id, size, align) => Self::Accessible(rename(id), size, align),
            Self::Refines(old, new) => Self::Refines(rename(old), rename(new)),
            Self::Narrows(old, new) => Self::Narrows(rename(old), rename(new)),
        }
    }

    /// The node that it is about: of two, the second.
    pub fn subject(self) -> Id {
        match self {
            Self::Defined(id) | Self::Is(id, _) | Self::Safe(id) | Self::Accessible(id, ..) => id,
            Self::Refines(_, id) | Self::Narrows(_, id) => id,
        }
    }

    pub fn nodes(self) -> Ids {
        match self {
            Self::Refines(old, new) | Self::Narrows(old, new) => [old, new][..].into(),
            _ => [self.subject()][..].into(),
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Fact {
    Holds(Claim),
    /// The facts of one edge into this block hold: the one that its selector names.
    Joined(Block),
}

/// A number of facts in a row, which ends at the entry.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Point {
    count: u32,
    /// A node that is taken to be 1 as well.
    pub guard: Option<Id>,
}

impl Point {
    pub fn given(self, guard: Option<Id>) -> Self {
        Self { guard, ..self }
    }
}

/// Each fact, with the point before it.
#[derive(Default)]
pub struct Facts(Vec<(Fact, Point)>);

impl Facts {
    pub fn after(&mut self, point: Point, fact: Fact) -> Point {
        self.0.push((fact, point));
        Point { count: self.0.len() as u32, ..point }
    }

    /// The facts at a point, the latest first, each with the point before it. Those of `earlier` are left out.
    pub fn since(&self, earlier: Point, point: Point) -> impl Iterator<Item = (Fact, Point)> {
        let last = move |point: Point| (point.count != earlier.count).then(|| self.0[point.count as usize - 1]);
        std::iter::successors(last(point), move |&(_, before)| last(before))
    }

    pub fn at(&self, point: Point) -> impl Iterator<Item = Claim> {
        self.since(Point::default(), point)
            .filter_map(|it| if let Fact::Holds(claim) = it.0 { Some(claim) } else { None })
    }
}
