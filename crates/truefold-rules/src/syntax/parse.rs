//! The grammar of rule files.

use super::lex::{Token, TokenKind, tokens};
use super::{Clause, Definition, Expr, File, Notation, RuleText};
use crate::error::{Checked, Fault};

/// How deeply a term may nest, which bounds all recursion over terms.
const MAX_DEPTH: usize = 64;

/// Infix symbols from the loosest to the tightest, in Rust's order.
const PRECEDENCE: [&[&str]; 9] = [
    &["||"],
    &["&&"],
    &["==", "!=", "<u", "<=u", ">u", ">=u", "<s", "<=s", ">s", ">=s"],
    &["|"],
    &["^"],
    &["&"],
    &["<<", ">>u", ">>s"],
    &["+", "-"],
    &["*", "/u", "/s", "%u", "%s"],
];

const KEYWORDS: [&str; 9] = ["rule", "def", "for", "in", "priority", "if", "let", "when", "once"];

pub(crate) fn parse(text: &str) -> Checked<'_, File<'_>> {
    let mut parser = Parser { text, tokens: tokens(text)?, next: 0, depth: 0 };
    let mut file = File::default();
    loop {
        let mut about = Vec::new();
        while parser.peek().kind == TokenKind::Doc {
            about.push(parser.take().text);
        }
        if parser.peek().kind == TokenKind::End {
            return Ok(file);
        } else if parser.eat("def") {
            file.definitions.push(parser.definition()?);
        } else {
            file.rules.push(parser.rule(about.join(" "))?);
        }
    }
}

struct Parser<'a> {
    text: &'a str,
    tokens: Vec<Token<'a>>,
    next: usize,
    depth: usize,
}

impl<'a> Parser<'a> {
    fn peek(&self) -> Token<'a> {
        self.tokens[self.next]
    }

    fn take(&mut self) -> Token<'a> {
        let token = self.peek();
        self.next += usize::from(token.kind != TokenKind::End);
        token
    }

    fn sees(&self, text: &str) -> bool {
        self.peek().kind != TokenKind::Doc && self.peek().text == text
    }

    fn eat(&mut self, text: &str) -> bool {
        let found = self.sees(text);
        self.next += usize::from(found);
        found
    }

    fn expected<T>(&self, what: &str) -> Checked<'a, T> {
        Err(Fault::new(self.peek().text, format!("expected {what}")))
    }

    fn expect(&mut self, text: &str) -> Checked<'a, ()> {
        if self.eat(text) { Ok(()) } else { self.expected(&format!("`{text}`")) }
    }

    fn name(&mut self) -> Checked<'a, &'a str> {
        let is_name = self.peek().kind == TokenKind::Name && !KEYWORDS.contains(&self.peek().text);
        if is_name { Ok(self.take().text) } else { self.expected("a name") }
    }

    /// Items with commas between them, up to `close`.
    fn until<T>(&mut self, close: &str, item: impl Fn(&mut Self) -> Checked<'a, T>) -> Checked<'a, Vec<T>> {
        let mut items = Vec::new();
        while !self.eat(close) {
            items.push(item(self)?);
            if !self.eat(",") && !self.sees(close) {
                return self.expected(&format!("`,` or `{close}`"));
            }
        }
        Ok(items)
    }

    fn definition(&mut self) -> Checked<'a, Definition<'a>> {
        let name = self.name()?;
        let parameters = if self.eat("(") { self.until(")", Self::name)? } else { Vec::new() };
        self.expect("=")?;
        Ok(Definition { name, parameters, body: self.expr()? })
    }

    fn rule(&mut self, about: String) -> Checked<'a, RuleText<'a>> {
        let start = self.peek().text;
        if !self.eat("rule") {
            return self.expected("`rule` or `def`");
        }
        let name = self.name()?;
        if about.is_empty() {
            return Err(Fault::new(name, "a rule needs a sentence before it, after `///`"));
        }
        let mut loops = Vec::new();
        while self.eat("for") {
            let names = if self.eat("(") { self.until(")", Self::name)? } else { vec![self.name()?] };
            self.expect("in")?;
            loops.push((names, self.primary()?));
        }
        let priority = if self.eat("priority") { self.priority()? } else { 0 };
        let is_assumed = self.eat("assumed");
        self.expect(":")?;
        let mut clauses = vec![self.clause()?];
        while self.peek().kind == TokenKind::Name && !self.sees("rule") && !self.sees("def") {
            clauses.push(self.clause()?);
        }
        let last = self.tokens[self.next - 1].text;
        let offset = |piece: &str| piece.as_ptr().addr() - self.text.as_ptr().addr();
        let text = &self.text[offset(start)..offset(last) + last.len()];
        Ok(RuleText { name, about, text, loops, priority, is_assumed, clauses })
    }

    fn priority(&mut self) -> Checked<'a, i64> {
        let sign = if self.eat("-") { -1 } else { 1 };
        let Ok(size) = self.peek().text.parse::<i16>() else { return self.expected("a small integer") };
        self.take();
        Ok(sign * i64::from(size))
    }

    fn clause(&mut self) -> Checked<'a, Clause<'a>> {
        let mut clause = Clause { pattern: self.expr()?, steps: Vec::new(), arms: Vec::new() };
        loop {
            if self.eat("if") {
                clause.steps.push((None, self.expr()?));
            } else if self.eat("let") {
                let name = self.name()?;
                self.expect("=")?;
                clause.steps.push((Some(name), self.expr()?));
            } else {
                break;
            }
        }
        loop {
            let guard = if self.eat("when") { Some(self.expr()?) } else { None };
            self.expect("=>")?;
            let more = guard.is_some();
            clause.arms.push((guard, self.expr()?));
            if !(more && (self.sees("when") || self.sees("=>"))) {
                return Ok(clause);
            }
        }
    }

    fn expr(&mut self) -> Checked<'a, Expr<'a>> {
        self.infix(0)
    }

    fn deepen(&mut self) -> Checked<'a, ()> {
        self.depth += 1;
        if self.depth <= MAX_DEPTH { Ok(()) } else { self.expected(&format!("at most {MAX_DEPTH} levels of nesting")) }
    }

    fn infix(&mut self, loosest: usize) -> Checked<'a, Expr<'a>> {
        let depth = self.depth;
        let mut left = self.prefixed()?;
        while self.peek().kind == TokenKind::Symbol
            && let Some(level) = (loosest..PRECEDENCE.len()).find(|&l| PRECEDENCE[l].contains(&self.peek().text))
        {
            self.deepen()?;
            left = Expr::new(Notation::Symbol, self.take().text, vec![left, self.infix(level + 1)?]);
        }
        self.depth = depth;
        Ok(left)
    }

    fn prefixed(&mut self) -> Checked<'a, Expr<'a>> {
        self.deepen()?;
        let head = self.peek().text;
        let expr = if self.eat("-") || self.eat("~") || self.eat("!") {
            Expr::new(Notation::Symbol, head, vec![self.prefixed()?])
        } else if self.eat("once") {
            Expr::new(Notation::Once, head, vec![self.prefixed()?])
        } else {
            let term = self.primary()?;
            let symbol = self.peek().text;
            if term.as_name().is_some() && self.eat("@") {
                Expr::new(Notation::Binding, term.head, vec![self.prefixed()?])
            } else if self.eat(":") {
                Expr::new(Notation::Typed, symbol, vec![term, self.primary()?])
            } else {
                term
            }
        };
        self.depth -= 1;
        Ok(expr)
    }

    fn primary(&mut self) -> Checked<'a, Expr<'a>> {
        let Token { kind, text } = self.peek();
        if kind == TokenKind::Number {
            return Ok(Expr::new(Notation::Number, self.take().text, Vec::new()));
        }
        if self.eat("(") {
            let items = self.until(")", Self::expr)?;
            return Ok(<[_; 1]>::try_from(items).map_or_else(|all| Expr::new(Notation::List, text, all), |[one]| one));
        }
        let Ok(name) = self.name() else { return self.expected("a term") };
        let mut term = Expr::new(Notation::Name, name, Vec::new());
        while self.eat(".") {
            term.modifiers.push(self.name()?);
        }
        if self.eat("[") {
            term.flags = self.until("]", |p| Ok((p.expr()?, if p.eat("if") { Some(p.expr()?) } else { None })))?;
        }
        if self.eat("(") {
            (term.form, term.args) = (Notation::Call, self.until(")", Self::expr)?);
        }
        Ok(term)
    }
}
