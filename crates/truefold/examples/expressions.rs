//! Compiles an expression of `x` and `y`, such as `(x + y) * 8 - y * 8`, to optimized IR.

use std::error::Error;
use std::iter::Peekable;
use std::str::Chars;

use truefold::ir::{Builder, Flags, Module, Opcode, Type, Value};

type Input<'a> = Peekable<Chars<'a>>;

/// The operators, from those that bind loosest.
const LEVELS: [&[(char, Opcode)]; 2] =
    [&[('+', Opcode::Add), ('-', Opcode::Sub)], &[('*', Opcode::Mul), ('/', Opcode::SDiv)]];

fn expression(input: &mut Input<'_>, build: &mut Builder<'_, '_>, level: usize) -> Option<Value> {
    let Some(operators) = LEVELS.get(level) else { return operand(input, build) };
    let mut left = expression(input, build, level + 1)?;
    while let Some(&(_, opcode)) = operators.iter().find(|(symbol, _)| input.next_if_eq(symbol).is_some()) {
        let right = expression(input, build, level + 1)?;
        left = build.binary(opcode, Flags::NONE, left, right);
    }
    Some(left)
}

fn operand(input: &mut Input<'_>, build: &mut Builder<'_, '_>) -> Option<Value> {
    let digits: String = std::iter::from_fn(|| input.next_if(char::is_ascii_digit)).collect();
    if !digits.is_empty() {
        return Some(build.ctx().small_int(Type::I64, digits.parse().ok()?).into());
    }
    match input.next()? {
        'x' => Some(Value::arg(0)),
        'y' => Some(Value::arg(1)),
        '(' => expression(input, build, 0).filter(|_| input.next() == Some(')')),
        _ => None,
    }
}

fn main() -> Result<(), Box<dyn Error>> {
    let source = std::env::args().nth(1).ok_or("usage: expressions EXPRESSION")?.replace(' ', "");
    let (mut module, mut input, mut value) = (Module::default(), source.chars().peekable(), None);
    truefold::define(&mut module, "f", Type::I64, &[Type::I64; 2], |build| {
        value = expression(&mut input, build, 0).filter(|_| input.peek().is_none());
        build.ret(value);
    })?;
    value.ok_or("expected numbers, x, y, + - * / and parentheses")?;
    truefold::optimize(&mut module, "instcombine")?;
    Ok(truefold::write_text(&module, std::io::stdout())?)
}
