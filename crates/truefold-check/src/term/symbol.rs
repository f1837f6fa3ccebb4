//! Variables and unknown functions.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::rc::Rc;

use smallvec::SmallVec;
use truefold_ir::{FloatFormat, Int};

use super::{Args, Op, Taint, Term, Terms};

/// The name of a symbol, which is the same in every arena.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct Key(u64);

impl Key {
    /// The key that these parts spell.
    pub fn new(parts: impl Hash) -> Self {
        let mut hasher = DefaultHasher::new();
        parts.hash(&mut hasher);
        Self(hasher.finish())
    }

    pub fn number(self) -> u64 {
        self.0
    }
}

/// One of the two functions that are compared.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Side {
    Source,
    Target,
}

/// What an input stands for, and so which values are worth trying.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Shape {
    Int,
    Float(FloatFormat),
    /// A condition that ends a run early, such as an argument's being poison.
    Rare,
    /// The value of a pointer.
    Pointer,
    /// The address of an object.
    Base,
    /// The first address of an object that the caller owns.
    Start,
    /// The address past an object that the caller owns.
    End,
    /// A byte of memory. Its last argument is its address.
    Byte,
}

/// Why a function has a choice.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum ChoiceKind {
    /// `undef`, which each use chooses anew.
    Undef,
    /// An `undef` or a poison that was frozen.
    Frozen,
    /// The sign and payload of a NaN.
    Nan,
    /// One bit: whether a liberty, such as `nsz`, is taken.
    Liberty,
}

/// A value that a function may pick.
#[derive(Clone, Copy)]
pub struct Choice<'t> {
    pub side: Side,
    pub kind: ChoiceKind,
    /// What the choice is about. A choice of the other side about the same term is its likely counterpart.
    pub subject: Term<'t>,
}

/// Computes a function that the solver does not know, from its arguments joined into one integer.
pub type Definition = Rc<dyn Fn(&Int) -> Int>;

/// Who gives a symbol its value.
#[derive(Clone)]
pub enum Role {
    /// The caller, or the rest of the program.
    Input(Shape),
    /// A function. The number is the index of the choice's subject.
    Choice(Side, ChoiceKind, u32),
    /// Mathematics.
    Defined(Definition),
}

/// A variable or a function.
#[derive(Clone)]
pub struct Symbol {
    pub key: Key,
    pub role: Role,
}

impl Terms {
    /// A variable, or a function of any number of arguments.
    pub fn symbol<'t>(&'t self, key: Key, role: Role, width: u32, args: &[Term<'t>]) -> Term<'t> {
        let args: Args<'t> = match args {
            [first, second, rest @ ..] if rest.len() > 1 => [*first, *second, Term::join(rest)].into(),
            _ => args.into(),
        };
        let key = Key::new((key, width, args.iter().map(|arg| arg.width()).collect::<SmallVec<[u32; 3]>>()));
        let index = {
            let tables = &mut *self.tables.borrow_mut();
            *tables.by_key.entry(key).or_insert_with(|| {
                tables.symbols.push(Symbol { key, role });
                tables.symbols.len() as u32 - 1
            })
        };
        self.apply(index, width, &args)
    }

    /// An input, or a function of `args` that the rest of the program defines.
    pub fn input<'t>(&'t self, name: impl Hash, shape: Shape, width: u32, args: &[Term<'t>]) -> Term<'t> {
        self.symbol(Key::new(name), Role::Input(shape), width, args)
    }

    /// A value that a function may pick.
    pub fn choice<'t>(&'t self, name: impl Hash, width: u32, choice: Choice<'t>) -> Term<'t> {
        let Choice { side, kind, subject } = choice;
        self.symbol(Key::new((side, name)), Role::Choice(side, kind, subject.id), width, &[])
    }

    pub(super) fn symbol_at(&self, index: u32) -> Symbol {
        self.tables.borrow().symbols[index as usize].clone()
    }

    pub(super) fn apply<'t>(&'t self, index: u32, width: u32, args: &[Term<'t>]) -> Term<'t> {
        let symbol = self.symbol_at(index);
        let values = || args.iter().map(|arg| arg.value()).collect::<Option<SmallVec<[Int; 3]>>>();
        let mut taint = Taint::default();
        match &symbol.role {
            Role::Input(_) => {
                if let Some(inputs) = &self.inputs
                    && let Some(values) = values()
                {
                    return self.constant(match &mut *inputs.borrow_mut() {
                        (model, Some(sampler)) => {
                            model.get_or(&symbol, &values, || sampler.draw(&symbol, width, &values))
                        }
                        (model, None) => model.get(&symbol, width, &values),
                    });
                }
            }
            Role::Defined(compute) => {
                if let Some(values) = values() {
                    return self.constant(compute(&values[0]));
                }
            }
            Role::Choice(side, kind, _) => {
                taint.source_choice = *side == Side::Source;
                taint.undef = *kind == ChoiceKind::Undef;
                taint.fixed_choice = !taint.undef;
            }
        }
        self.intern(Op::Symbol(index), width, args, taint)
    }
}

impl<'t> Term<'t> {
    /// The symbol that it is or applies.
    pub fn symbol(self) -> Option<Symbol> {
        if let Op::Symbol(index) = self.op() { Some(self.terms.symbol_at(index)) } else { None }
    }

    /// The choice that it is.
    pub fn as_choice(self) -> Option<Choice<'t>> {
        let Role::Choice(side, kind, subject) = self.symbol()?.role else { return None };
        Some(Choice { side, kind, subject: self.terms.term(subject) })
    }

    /// The same value, marked as one that no counterexample may depend on.
    pub fn loose(self) -> Self {
        if self.op() == Op::Loose {
            return self;
        }
        self.terms.intern(Op::Loose, self.width(), &[self], Taint { loose: true, ..Taint::default() })
    }

    /// [`Self::loose`], if `condition` holds.
    pub fn loose_if(self, condition: bool) -> Self {
        if condition { self.loose() } else { self }
    }
}
