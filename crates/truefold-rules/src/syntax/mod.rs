//! Rule files as they are written. Every name is a slice of the text, and so also a place in it.

mod lex;
mod parse;

pub(crate) use parse::parse;

#[derive(Default)]
pub(crate) struct File<'a> {
    pub rules: Vec<RuleText<'a>>,
    pub definitions: Vec<Definition<'a>>,
}

/// `def name(parameters) = body`
pub(crate) struct Definition<'a> {
    pub name: &'a str,
    pub parameters: Vec<&'a str>,
    pub body: Expr<'a>,
}

pub(crate) struct RuleText<'a> {
    pub name: &'a str,
    pub about: String,
    pub text: &'a str,
    /// Each `for names in list`.
    pub loops: Vec<(Vec<&'a str>, Expr<'a>)>,
    pub priority: i64,
    pub is_assumed: bool,
    pub clauses: Vec<Clause<'a>>,
}

/// A pattern and what becomes of it.
pub(crate) struct Clause<'a> {
    pub pattern: Expr<'a>,
    /// Each `let name = value`, and with no name each `if condition`.
    pub steps: Vec<(Option<&'a str>, Expr<'a>)>,
    /// Each `when condition => result`.
    pub arms: Vec<(Option<Expr<'a>>, Expr<'a>)>,
}

/// A term of a pattern, a condition or a result: `head.modifiers[flags](args)`.
#[derive(Clone)]
pub(crate) struct Expr<'a> {
    pub at: &'a str,
    pub form: Notation,
    pub head: &'a str,
    pub modifiers: Vec<&'a str>,
    /// Each `flags if condition`.
    pub flags: Vec<(Expr<'a>, Option<Expr<'a>>)>,
    pub args: Vec<Expr<'a>>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Notation {
    /// A name with no arguments.
    Name,
    /// A name with arguments.
    Call,
    /// A number, whose digits are the head.
    Number,
    /// A prefix or infix symbol, which is the head.
    Symbol,
    /// `head @ args[0]`
    Binding,
    /// `once args[0]`
    Once,
    /// `args[0]: args[1]`
    Typed,
    /// `(args...)`
    List,
}

impl<'a> Expr<'a> {
    pub fn new(form: Notation, head: &'a str, args: Vec<Self>) -> Self {
        Self { at: head, form, head, modifiers: Vec::new(), flags: Vec::new(), args }
    }

    /// The name that this is, if it is nothing more.
    pub fn as_name(&self) -> Option<&'a str> {
        (self.form == Notation::Name && self.modifiers.is_empty() && self.flags.is_empty()).then_some(self.head)
    }
}
