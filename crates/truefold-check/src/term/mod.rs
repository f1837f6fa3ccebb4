//! Bit-vector formulas, shared and simplified as they are built. A truth value is a vector of one bit.

mod bits;
mod build;
mod float;
mod fold;
mod model;
mod rewrite;
mod sample;
mod symbol;

use std::cell::{Cell, RefCell};
use std::hash::{Hash, Hasher};

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use truefold_ir::{FloatFormat, Int};

pub use float::{FloatOp, Number, Round};
pub use model::{Model, Program};
pub use rewrite::Rewriter;
pub use sample::Sampler;
pub use symbol::{Choice, ChoiceKind, Key, Role, Shape, Side, Symbol};

/// What a term computes. Division and shifts are total, as in SMT-LIB.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Op {
    /// An index into the constants.
    Const(u32),
    /// A variable, or a function applied to the arguments: an index into the symbols.
    Symbol(u32),
    /// Its argument, where the model is less than sure of it. Proofs take it as it is; counterexamples may not
    /// depend on it.
    Loose,
    Not,
    And,
    Or,
    Xor,
    Add,
    Sub,
    Mul,
    UDiv,
    URem,
    SDiv,
    SRem,
    Shl,
    LShr,
    AShr,
    Eq,
    Ult,
    Slt,
    Ite,
    Concat,
    /// The bits from this one up.
    Extract(u32),
    SExt,
    /// Arithmetic on bit patterns. A NaN comes out as the preferred one.
    Float(FloatOp, FloatFormat),
}

/// What a term depends on.
#[derive(Clone, Copy, Default)]
pub struct Taint {
    /// A choice that the source makes.
    pub source_choice: bool,
    /// A choice of either side that is made once.
    pub fixed_choice: bool,
    /// A choice that each use makes anew.
    pub undef: bool,
    /// An [`Op::Loose`].
    pub loose: bool,
}

impl Taint {
    fn join(self, other: Self) -> Self {
        Self {
            source_choice: self.source_choice | other.source_choice,
            fixed_choice: self.fixed_choice | other.fixed_choice,
            undef: self.undef | other.undef,
            loose: self.loose | other.loose,
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Node {
    op: Op,
    width: u32,
    arity: u8,
    args: [u32; 3],
}

struct Tables {
    nodes: Vec<(Node, Taint)>,
    by_node: FxHashMap<Node, u32>,
    constants: Vec<Int>,
    by_constant: FxHashMap<Int, u32>,
    symbols: Vec<Symbol>,
    by_key: FxHashMap<Key, u32>,
}

impl Default for Tables {
    /// The two truth values come first, so that they need no look-up.
    fn default() -> Self {
        let constants = vec![Int::from_bool(false), Int::from_bool(true)];
        let node = |index| (Node { op: Op::Const(index), width: 1, arity: 0, args: [0; 3] }, Taint::default());
        let by_constant = constants.iter().cloned().zip(0..).collect();
        let (by_node, symbols, by_key) = Default::default();
        Self { nodes: vec![node(0), node(1)], by_node, constants, by_constant, symbols, by_key }
    }
}

/// The arena of terms. A term's arguments are older than the term.
#[derive(Default)]
pub struct Terms {
    tables: RefCell<Tables>,
    /// The values of the inputs, if they are known: formulas over them then fold to constants.
    inputs: Option<RefCell<(Model, Option<Sampler>)>>,
    /// How many simplifications are under way, one inside the other.
    depth: Cell<u32>,
    /// Whether products, quotients and conversions are taken of magnitudes, with the sign put back afterwards.
    splits_signs: bool,
    work: Cell<usize>,
}

/// A formula. Equal handles are the same formula.
#[derive(Clone, Copy)]
pub struct Term<'t> {
    terms: &'t Terms,
    id: u32,
}

/// The arguments of a term.
pub type Args<'t> = SmallVec<[Term<'t>; 3]>;

impl PartialEq for Term<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.id == other.id
    }
}

impl Eq for Term<'_> {}

impl Hash for Term<'_> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.id.hash(state);
    }
}

impl Terms {
    /// An arena in which floating-point operations that differ only in signs share their costly part.
    pub fn splitting_signs() -> Self {
        Self { splits_signs: true, ..Self::default() }
    }

    /// An arena in which every input has the value that `model` gives it, or else one that `sampler` draws.
    pub fn with_inputs(model: Model, sampler: Option<Sampler>) -> Self {
        Self { inputs: Some(RefCell::new((model, sampler))), ..Self::default() }
    }

    /// Whether every input has a value.
    pub fn is_concrete(&self) -> bool {
        self.inputs.is_some()
    }

    /// Tells the sampler, if there is one, what the next bytes of memory will be read as.
    pub fn expect(&self, shape: Shape, width: u32) {
        if let Some((_, Some(sampler))) = self.inputs.as_ref().map(RefCell::borrow_mut).as_deref_mut() {
            sampler.expected = Some((shape, width));
        }
    }

    /// The number of terms.
    pub fn len(&self) -> usize {
        self.tables.borrow().nodes.len()
    }

    /// How often a term has been built, whether it was new or not.
    pub fn work(&self) -> usize {
        self.work.get()
    }

    /// A constant.
    pub fn constant(&self, value: Int) -> Term<'_> {
        let tables = &mut *self.tables.borrow_mut();
        let id = *tables.by_constant.entry(value).or_insert_with_key(|value| {
            let op = Op::Const(tables.constants.len() as u32);
            tables.constants.push(value.clone());
            tables.nodes.push((Node { op, width: value.width(), arity: 0, args: [0; 3] }, Taint::default()));
            tables.nodes.len() as u32 - 1
        });
        Term { terms: self, id }
    }

    /// A small constant, truncated to `width`.
    pub fn int(&self, width: u32, value: u64) -> Term<'_> {
        self.constant(Int::new(width, value))
    }

    /// A truth value.
    pub fn bool(&self, value: bool) -> Term<'_> {
        self.term(value.into())
    }

    /// Whether all of the conditions hold.
    pub fn all<'t>(&'t self, conditions: impl IntoIterator<Item = Term<'t>>) -> Term<'t> {
        conditions.into_iter().fold(self.bool(true), |all, condition| all & condition)
    }

    /// Whether any of the conditions holds.
    pub fn any<'t>(&'t self, conditions: impl IntoIterator<Item = Term<'t>>) -> Term<'t> {
        conditions.into_iter().fold(self.bool(false), |any, condition| any | condition)
    }

    fn term(&self, id: u32) -> Term<'_> {
        Term { terms: self, id }
    }

    /// Adds a term as it is.
    fn intern(&self, op: Op, width: u32, args: &[Term<'_>], own: Taint) -> Term<'_> {
        let mut node = Node { op, width, arity: args.len() as u8, args: [0; 3] };
        for (slot, arg) in node.args.iter_mut().zip(args) {
            *slot = arg.id;
        }
        let Tables { nodes, by_node, .. } = &mut *self.tables.borrow_mut();
        self.term(*by_node.entry(node).or_insert_with(|| {
            nodes.push((node, args.iter().fold(own, |taint, arg| taint.join(nodes[arg.index()].1))));
            nodes.len() as u32 - 1
        }))
    }
}

impl<'t> Term<'t> {
    fn node(self) -> Node {
        self.terms.tables.borrow().nodes[self.index()].0
    }

    /// The arena.
    pub fn terms(self) -> &'t Terms {
        self.terms
    }

    /// Its place in the arena.
    pub fn index(self) -> usize {
        self.id as usize
    }

    /// What it computes.
    pub fn op(self) -> Op {
        self.node().op
    }

    /// The number of its bits.
    pub fn width(self) -> u32 {
        self.node().width
    }

    /// One of its arguments.
    pub fn arg(self, position: usize) -> Self {
        self.terms.term(self.node().args[position])
    }

    /// Its arguments.
    pub fn args(self) -> Args<'t> {
        let node = self.node();
        node.args[..node.arity as usize].iter().map(|&id| self.terms.term(id)).collect()
    }

    /// What it depends on.
    pub fn taint(self) -> Taint {
        self.terms.tables.borrow().nodes[self.index()].1
    }

    /// Its value, if it is a constant.
    pub fn value(self) -> Option<Int> {
        let tables = self.terms.tables.borrow();
        let Op::Const(index) = tables.nodes[self.index()].0.op else { return None };
        Some(tables.constants[index as usize].clone())
    }

    /// Its value, if it is a constant below 2^64.
    pub fn small_value(self) -> Option<u64> {
        self.value()?.to_u64()
    }

    /// Whether it is a constant.
    pub fn is_const(self) -> bool {
        matches!(self.op(), Op::Const(_))
    }

    /// Whether it is the constant with every bit set.
    pub fn is_true(self) -> bool {
        self.id == 1 || self.constant_is(Int::is_all_ones)
    }

    /// Whether it is the constant zero.
    pub fn is_false(self) -> bool {
        self.id == 0 || self.constant_is(Int::is_zero)
    }

    fn constant_is(self, test: impl FnOnce(&Int) -> bool) -> bool {
        let tables = self.terms.tables.borrow();
        matches!(tables.nodes[self.index()].0.op, Op::Const(index) if test(&tables.constants[index as usize]))
    }

    /// A small constant of the same width.
    pub fn like(self, value: i64) -> Self {
        self.terms.constant(Int::signed(self.width(), value))
    }
}
