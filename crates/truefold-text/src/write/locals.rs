//! The names and numbers of a function's arguments, blocks and instructions.

use truefold_ir::{Body, Type, Value};

use super::text::Text;

/// What follows the `%` of a local value.
#[derive(Clone, Copy)]
pub(super) enum Label<'a> {
    Name(&'a [u8]),
    Number(u32),
}

impl Label<'_> {
    pub fn number(self) -> Option<u32> {
        if let Self::Number(number) = self { Some(number) } else { None }
    }

    #[inline]
    pub fn write(self, out: &mut Text) {
        match self {
            Self::Name(name) => out.name(name),
            Self::Number(number) => out.number(number),
        };
    }
}

/// Visits each local value in order, with its type and its label.
#[inline]
pub(super) fn for_each_local<'a>(body: &'a Body, mut visit: impl FnMut(Value, Type, Label<'a>)) {
    let mut count = 0;
    let mut label = |value: Value| {
        body.name(value).map(Label::Name).unwrap_or_else(|| {
            count += 1;
            Label::Number(count - 1)
        })
    };
    for (position, arg) in body.args().enumerate() {
        visit(arg, body.op(truefold_ir::Inst::new(position)).ty, label(arg));
    }
    for block in body.blocks() {
        visit(block.into(), Type::LABEL, label(block.into()));
        for item in body.items(block) {
            let ty = body.op(item).ty;
            if ty != Type::VOID {
                visit(item.into(), ty, label(item.into()));
            }
        }
    }
}
