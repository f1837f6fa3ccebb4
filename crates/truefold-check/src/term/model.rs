//! Values for symbols, and terms evaluated on them.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use truefold_ir::Int;

use super::fold::{fold, fold_words};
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
    /// The place of its term.
    place: usize,
    op: Op,
    arity: usize,
    args: [usize; 3],
    /// Whether it and its arguments each fit a word.
    is_narrow: bool,
    symbol: Option<Symbol>,
}

/// A value for each term of a program. Most fit a word, and are never made into numbers.
struct Values {
    /// The width and the low bits.
    words: Vec<(u32, u64)>,
    wide: FxHashMap<usize, Int>,
}

impl Values {
    #[inline]
    fn get(&self, place: usize) -> Int {
        match self.words[place] {
            (width @ ..=64, word) => Int::new(width, word),
            _ => self.wide[&place].clone(),
        }
    }

    #[inline]
    fn set(&mut self, place: usize, value: Int) {
        self.words[place].1 = value.low_word();
        if value.width() > 64 {
            self.wide.insert(place, value);
        }
    }

    fn arguments(&self, step: &Step) -> [Int; 3] {
        [0, 1, 2].map(|at| if at < step.arity { self.get(step.args[at]) } else { Int::zero(1) })
    }
}

/// Terms laid out to be evaluated many times.
pub struct Program<'t> {
    terms: Vec<Term<'t>>,
    /// One for each term that is no constant.
    steps: Vec<Step>,
    values: Values,
}

impl<'t> Program<'t> {
    /// A program that computes these terms.
    pub fn new(roots: &[Term<'t>]) -> Self {
        let terms = Term::parts(roots, |_| true);
        let values = Values { words: terms.iter().map(|term| (term.width(), 0)).collect(), wide: FxHashMap::default() };
        let mut program = Self { steps: Vec::with_capacity(terms.len()), terms, values };
        for (place, term) in program.terms.iter().enumerate() {
            if let Some(value) = term.value() {
                program.values.set(place, value);
                continue;
            }
            let given = term.args();
            let args = [0, 1, 2].map(|position| given.get(position).map_or(place, |&arg| program.position(arg)));
            let is_narrow = args.iter().chain([&place]).all(|&at| program.values.words[at].0 <= 64);
            program.steps.push(Step {
                place,
                op: term.op(),
                arity: given.len(),
                args,
                is_narrow,
                symbol: term.symbol(),
            });
        }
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
        for step in &self.steps {
            let words = &mut self.values.words;
            let width = words[step.place].0;
            if step.is_narrow
                && let Some(word) = fold_words(step.op, width, step.args.map(|arg| words[arg]))
            {
                words[step.place].1 = word;
                continue;
            }
            let value = match &step.symbol {
                Some(symbol) if step.arity == 0 => read(self.terms[step.place], symbol, &[]),
                Some(symbol) => read(self.terms[step.place], symbol, &self.values.arguments(step)[..step.arity]),
                None => fold(step.op, width, self.values.arguments(step).each_ref()),
            };
            self.values.set(step.place, value);
        }
    }

    /// Computes every term in a model.
    pub fn run_in(&mut self, model: &mut Model) {
        self.run(|term, symbol, args| model.get(symbol, term.width(), args));
    }

    /// The values that the last run gave the symbols.
    pub fn model(&self) -> Model {
        let mut model = Model::default();
        for step in &self.steps {
            if let Some(symbol) = &step.symbol {
                model.get_or(symbol, &self.values.arguments(step)[..step.arity], || self.values.get(step.place));
            }
        }
        model
    }

    /// The value that the last run gave a term.
    pub fn value(&self, term: Term<'t>) -> Int {
        self.values.get(self.position(term))
    }

    /// Whether the last run made a condition true.
    pub fn holds(&self, condition: Term<'t>) -> bool {
        !self.value(condition).is_zero()
    }
}
