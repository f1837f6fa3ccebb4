//! Compiles an expression of `x` and `y`, such as `(x + y) * 8 - y * 8`, to optimized IR.

use std::iter::Peekable;
use std::str::Chars;

use truefold::{Error, Function, Module, Opcode, Result, Signature, Type, Value};

type Input<'a> = Peekable<Chars<'a>>;

/// The operators, from those that bind loosest.
const LEVELS: [&[(char, Opcode)]; 2] =
    [&[('+', Opcode::Add), ('-', Opcode::Sub)], &[('*', Opcode::Mul), ('/', Opcode::SDiv)]];

fn expression<'f>(input: &mut Input<'_>, f: &mut Function<'f>, level: usize) -> Result<Value<'f>> {
    let Some(operators) = LEVELS.get(level) else { return operand(input, f) };
    let mut left = expression(input, f, level + 1)?;
    while let Some(&(_, opcode)) = operators.iter().find(|(symbol, _)| input.next_if_eq(symbol).is_some()) {
        let right = expression(input, f, level + 1)?;
        left = f.binary(opcode, left, right)?;
    }
    Ok(left)
}

fn operand<'f>(input: &mut Input<'_>, f: &mut Function<'f>) -> Result<Value<'f>> {
    let digits: String = std::iter::from_fn(|| input.next_if(char::is_ascii_digit)).collect();
    if !digits.is_empty() {
        return f.int(Type::I64, digits.parse().map_err(Error::custom)?);
    }
    match input.next() {
        Some('x') => f.arg(0),
        Some('y') => f.arg(1),
        Some('(') => closed_by(Some(')'), input, f),
        _ => Err(Error::custom("expected a number, x, y or (")),
    }
}

fn closed_by<'f>(end: Option<char>, input: &mut Input<'_>, f: &mut Function<'f>) -> Result<Value<'f>> {
    let value = expression(input, f, 0)?;
    if input.next() == end { Ok(value) } else { Err(Error::custom("expected an operator, or a matching parenthesis")) }
}

fn main() -> Result<()> {
    let source = std::env::args().nth(1).ok_or(Error::custom("usage: expressions EXPRESSION"))?.replace(' ', "");
    let mut module = Module::new();
    module.define("f", Signature::new(Type::I64, [Type::I64; 2]), |f| {
        f.set_name(f.arg(0)?, "x")?;
        f.set_name(f.arg(1)?, "y")?;
        let value = closed_by(None, &mut source.chars().peekable(), f)?;
        f.ret(value)
    })?;
    module.optimize("instcombine")?;
    module.write_text(std::io::stdout())
}
