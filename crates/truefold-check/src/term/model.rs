//! Values for symbols, and terms evaluated on them.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use truefold_ir::Int;

use super::fold::fold;
use super::sample::plain_value;
use super::{Key, Op, Rewriter, Role, Symbol, Term};

/// The values of variables and of functions at some points. It grows as it is asked about others.
#[derive(Clone, Default)]
pub struct Model {
    values: FxHashMap<(Key, SmallVec<[Int; 2]>), Int>,
}

impl Model {
    /// The value of a symbol at `args`. If it has none yet, it gets a plain one.
    pub fn get(&mut self, symbol: &Symbol, width: u32, args: &[Int]) -> Int {
        self.get_or(symbol, args, || plain_value(symbol, width))
    }

    /// The value of a symbol at `args`. If it has none yet, `pick` gives it one.
    pub fn get_or(&mut self, symbol: &Symbol, args: &[Int], pick: impl FnOnce() -> Int) -> Int {
        if let Role::Defined(compute) = &symbol.role {
            return compute(&args[0]);
        }
        self.values.entry((symbol.key, args.into())).or_insert_with(pick).clone()
    }

    /// A term with these values in place of its symbols. What is loose or the source's choice stays open.
    pub fn settle<'t>(&mut self, term: Term<'t>) -> Term<'t> {
        let mut value = |part: Term<'t>| {
            let symbol = part.symbol().filter(|_| !part.taint().source_choice)?;
            let args: Option<Vec<_>> = part.args().iter().map(|arg| arg.value()).collect();
            Some(part.terms.constant(self.get(&symbol, part.width(), &args?)))
        };
        Rewriter::default().rewrite(term, |part| !part.is_const(), |part| value(part).unwrap_or(part))
    }

    /// Forgets every value.
    pub fn clear(&mut self) {
        self.values.clear();
    }
}

struct Step {
    op: Op,
    width: u32,
    arity: usize,
    args: [usize; 3],
    symbol: Option<Symbol>,
}

/// Terms laid out to be evaluated many times.
pub struct Program<'t> {
    terms: Vec<Term<'t>>,
    steps: Vec<Step>,
    values: Vec<Int>,
}

impl<'t> Program<'t> {
    /// A program that computes these terms.
    pub fn new(roots: &[Term<'t>]) -> Self {
        let terms = Term::parts(roots, |_| true);
        let values = terms.iter().map(|term| term.value().unwrap_or_else(|| Int::zero(1))).collect();
        let mut program = Self { terms, steps: Vec::new(), values };
        let step = |term: &Term<'t>| {
            let given = term.args();
            let args = [0, 1, 2].map(|position| given.get(position).map_or(0, |&arg| program.position(arg)));
            Step { op: term.op(), width: term.width(), arity: given.len(), args, symbol: term.symbol() }
        };
        program.steps = program.terms.iter().map(step).collect();
        program
    }

    fn position(&self, term: Term<'t>) -> usize {
        self.terms.binary_search_by_key(&term.id, |term| term.id).expect("the term is in the program")
    }

    /// Every term that it computes, each after its arguments.
    pub fn terms(&self) -> &[Term<'t>] {
        &self.terms
    }

    /// Computes every term. `read` gives the value of a symbol's term, from the symbol and its arguments.
    pub fn run(&mut self, mut read: impl FnMut(Term<'t>, &Symbol, &[Int]) -> Int) {
        for (index, step) in self.steps.iter().enumerate() {
            let [a, b, c] = step.args;
            let args = [&self.values[a], &self.values[b], &self.values[c]];
            self.values[index] = match (&step.symbol, step.op) {
                (_, Op::Const(_)) => continue,
                (Some(symbol), _) => {
                    let args: SmallVec<[Int; 3]> = args[..step.arity].iter().map(|&arg| arg.clone()).collect();
                    read(self.terms[index], symbol, &args)
                }
                (None, op) => fold(op, step.width, args),
            };
        }
    }

    /// Computes every term in a model.
    pub fn run_in(&mut self, model: &mut Model) {
        self.run(|term, symbol, args| model.get(symbol, term.width(), args));
    }

    /// The values that the last run gave the symbols.
    pub fn model(&self) -> Model {
        let mut model = Model::default();
        for (step, value) in self.steps.iter().zip(&self.values) {
            if let Some(symbol) = &step.symbol {
                let args: Vec<_> = step.args[..step.arity].iter().map(|&arg| self.values[arg].clone()).collect();
                model.get_or(symbol, &args, || value.clone());
            }
        }
        model
    }

    /// The value that the last run gave a term.
    pub fn value(&self, term: Term<'t>) -> &Int {
        &self.values[self.position(term)]
    }

    /// Whether the last run made a condition true.
    pub fn holds(&self, condition: Term<'t>) -> bool {
        !self.value(condition).is_zero()
    }
}
