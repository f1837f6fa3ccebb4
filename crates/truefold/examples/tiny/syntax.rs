//! From text to a tree. Every value is a 64-bit integer.

/// The operators, from those that bind loosest.
const LEVELS: [&[&str]; 3] = [&["<"], &["+", "-"], &["*", "/", "%"]];

#[derive(Default)]
pub struct Program<'s> {
    pub structs: Vec<Item<'s>>,
    pub functions: Vec<(Item<'s>, Vec<Statement<'s>>)>,
}

/// A structure with its fields, or a function with its parameters.
pub struct Item<'s> {
    pub name: &'s str,
    pub line: u32,
    pub parts: Vec<&'s str>,
}

pub struct Statement<'s> {
    pub line: u32,
    pub kind: Kind<'s>,
}

pub enum Kind<'s> {
    Let(&'s str, Expression<'s>),
    /// A structure whose fields start as zero.
    LetStruct(&'s str, &'s str),
    Assign(Place<'s>, Expression<'s>),
    If(Expression<'s>, Vec<Statement<'s>>),
    While(Expression<'s>, Vec<Statement<'s>>),
    Print(&'s str, Expression<'s>),
    Return(Expression<'s>),
}

/// A variable, or a field of one.
pub struct Place<'s>(pub &'s str, pub Option<&'s str>);

pub enum Expression<'s> {
    Number(i64),
    Place(Place<'s>),
    Call(&'s str, Vec<Self>),
    Binary(&'s str, Box<[Self; 2]>),
}

pub fn parse(text: &str) -> Result<Program<'_>, String> {
    let mut tokens: Vec<_> =
        text.lines().zip(1..).flat_map(|(line, number)| words(line).map(move |it| (it, number))).collect();
    tokens.reverse();
    let (mut parser, mut program) = (Parser { tokens, line: 1 }, Program::default());
    while !parser.tokens.is_empty() {
        match parser.next()? {
            "struct" => program.structs.push(parser.item("{", "}")?),
            "fn" => program.functions.push((parser.item("(", ")")?, parser.block()?)),
            other => return Err(parser.unexpected(other)),
        }
    }
    Ok(program)
}

fn words(mut line: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        line = line.trim_start();
        let end = match line.chars().next()? {
            '"' => line[1..].find('"').map(|close| close + 2),
            first if first.is_alphanumeric() => line.find(|c: char| !c.is_alphanumeric()),
            first => Some(first.len_utf8()),
        };
        let word;
        (word, line) = line.split_at(end.unwrap_or(line.len()));
        Some(word)
    })
}

struct Parser<'s> {
    /// Each with its line, the next one last.
    tokens: Vec<(&'s str, u32)>,
    line: u32,
}

impl<'s> Parser<'s> {
    fn unexpected(&self, word: &str) -> String {
        format!("{}: unexpected {word}", self.line)
    }

    fn next(&mut self) -> Result<&'s str, String> {
        let word;
        (word, self.line) = self.tokens.pop().ok_or_else(|| self.unexpected("end"))?;
        Ok(word)
    }

    fn eat(&mut self, word: &str) -> bool {
        self.tokens.pop_if(|token| token.0 == word).is_some()
    }

    fn expect(&mut self, word: &str) -> Result<(), String> {
        self.next().and_then(|found| if found == word { Ok(()) } else { Err(self.unexpected(found)) })
    }

    fn until<T>(&mut self, close: &str, one: fn(&mut Self) -> Result<T, String>) -> Result<Vec<T>, String> {
        std::iter::from_fn(|| (!self.eat(close)).then(|| one(self).inspect(|_| _ = self.eat(",")))).collect()
    }

    fn item(&mut self, open: &str, close: &str) -> Result<Item<'s>, String> {
        let (name, line) = (self.next()?, self.line);
        self.expect(open)?;
        Ok(Item { name, line, parts: self.until(close, Self::next)? })
    }

    fn block(&mut self) -> Result<Vec<Statement<'s>>, String> {
        self.expect("{").and_then(|()| self.until("}", Self::statement))
    }

    fn statement(&mut self) -> Result<Statement<'s>, String> {
        let (word, line) = (self.next()?, self.line);
        let kind = match word {
            "let" => match (self.next()?, self.next()?) {
                (name, "=") => Kind::Let(name, self.expression(0)?),
                (name, ":") => Kind::LetStruct(name, self.next()?),
                (_, other) => return Err(self.unexpected(other)),
            },
            "if" => Kind::If(self.expression(0)?, self.block()?),
            "while" => Kind::While(self.expression(0)?, self.block()?),
            "print" => Kind::Print(self.next()?.trim_matches('"'), self.expression(0)?),
            "return" => Kind::Return(self.expression(0)?),
            name => Kind::Assign(self.place(name)?, self.expect("=").and_then(|()| self.expression(0))?),
        };
        Ok(Statement { line, kind })
    }

    fn place(&mut self, name: &'s str) -> Result<Place<'s>, String> {
        Ok(Place(name, self.eat(".").then(|| self.next()).transpose()?))
    }

    fn expression(&mut self, level: usize) -> Result<Expression<'s>, String> {
        let Some(operators) = LEVELS.get(level) else {
            return match self.next()? {
                "(" => self.expression(0).and_then(|inner| self.expect(")").map(|()| inner)),
                word if let Ok(number) = word.parse() => Ok(Expression::Number(number)),
                name if self.eat("(") => Ok(Expression::Call(name, self.until(")", |it| it.expression(0))?)),
                name => self.place(name).map(Expression::Place),
            };
        };
        let mut left = self.expression(level + 1)?;
        while let Some(operator) = operators.iter().find(|operator| self.eat(operator)) {
            left = Expression::Binary(operator, Box::new([left, self.expression(level + 1)?]));
        }
        Ok(left)
    }
}
