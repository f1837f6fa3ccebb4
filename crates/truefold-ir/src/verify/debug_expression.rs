//! `DIExpression`s.

use super::Check;
use crate::metadata::dwarf::OP;
use crate::metadata::{Field, Node, NodeKind};
use crate::{Context, Md};

const FRAGMENT: u64 = OP.of("LLVM_fragment");
const ENTRY_VALUE: u64 = OP.of("LLVM_entry_value");
const ARG: u64 = OP.of("LLVM_arg");
const STACK_VALUE: u64 = OP.of("stack_value");
const SWAP: u64 = OP.of("swap");

/// For each operation that LLVM supports, one more than the number of its arguments. LLVM's own follow DWARF's.
const LENGTHS: [u8; 0x108] = {
    let mut table = [0; 0x108];
    #[rustfmt::skip]
    let groups: [(u8, &[&str]); 3] = [
        (1, &[
            "deref", "xderef", "dup", "over", "swap", "rot", "plus", "minus", "mul", "div", "mod", "or", "and", "xor",
            "shl", "shr", "shra", "not", "neg", "abs", "eq", "ne", "gt", "ge", "lt", "le", "lit0", "stack_value",
            "push_object_address", "LLVM_implicit_pointer",
        ]),
        (2, &["constu", "consts", "plus_uconst", "deref_size", "regx", "LLVM_tag_offset", "LLVM_entry_value", "LLVM_arg"]),
        (3, &["bregx", "LLVM_fragment", "LLVM_convert", "LLVM_extract_bits_sext", "LLVM_extract_bits_zext"]),
    ];
    let mut group = 0;
    while group < groups.len() {
        let (length, mut names) = groups[group];
        while let [name, rest @ ..] = names {
            table[slot(OP.of(name))] = length;
            names = rest;
        }
        group += 1;
    }
    table
};

const fn slot(operation: u64) -> usize {
    match operation {
        ..0x100 => operation as usize,
        0x1000..0x1008 => operation as usize - 0xf00,
        _ => 0,
    }
}

/// What the uses of a valid expression need to know of it.
#[derive(Default)]
pub struct Shape {
    /// The offset and the size, in bits, of the part of the variable that it gives.
    fragment: Option<(u64, u64)>,
    pub is_entry_value: bool,
}

pub fn check(expression: Node<'_>) -> Check<Shape> {
    let (mut elements, mut shape) = (expression.elements(), Shape::default());
    let (mut at_start, mut is_value) = (true, false);
    while let Some(operation) = elements.next() {
        if (const { OP.of("reg0") }..=const { OP.of("breg31") }).contains(&operation) {
            break;
        }
        let count = need!(
            LENGTHS[slot(operation)].checked_sub(1),
            "a DIExpression has an operation that LLVM does not support"
        );
        require!(elements.len() >= count.into(), "an operation of a DIExpression lacks arguments");
        let [first, second] = [0, 1].map(|at| if at < count { elements.next().unwrap_or(0) } else { 0 });
        let placed = match operation {
            FRAGMENT => elements.len() == 0,
            _ if is_value => false,
            SWAP => expression.elements().len() > 1,
            ENTRY_VALUE => at_start && first == 1,
            _ => true,
        };
        require!(placed, "an operation of a DIExpression is out of place");
        shape.fragment = (operation == FRAGMENT).then_some((first, second));
        shape.is_entry_value |= operation == ENTRY_VALUE;
        is_value |= operation == STACK_VALUE;
        at_start &= (operation, first) == (ARG, 0);
    }
    Ok(shape)
}

impl Shape {
    /// A fragment must be a proper part of its variable.
    pub fn check_fragment(&self, ctx: &Context, variable: Node<'_>) -> Check {
        let Some((offset, size)) = self.fragment else { return Ok(()) };
        let Some(whole) = size_of_type(ctx, variable.get(Field::Type)) else { return Ok(()) };
        require!(offset.saturating_add(size) <= whole, "a fragment lies outside its variable");
        require!(size != whole, "a fragment covers its whole variable");
        Ok(())
    }
}

/// The size of the first type that states one, under a bounded number of typedefs and qualifiers.
fn size_of_type(ctx: &Context, ty: Option<Md>) -> Option<u64> {
    let base = |ty: &Node<'_>| ctx.node(ty.get(Field::BaseType).filter(|_| ty.kind() == NodeKind::DerivedType)?);
    let size = |ty: Node<'_>| ctx.md_scalar_int(ty.get(Field::Size))?.to_u64().filter(|&size| size != 0);
    std::iter::successors(ctx.node(ty?), base).take(64).find_map(size)
}
