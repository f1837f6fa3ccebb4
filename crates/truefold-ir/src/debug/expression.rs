//! A `DIExpression`, taken apart so that it can be extended and cut.

use smallvec::SmallVec;

use crate::{Context, Md};

/// The numbers of the DWARF operations that passes read or write.
pub mod op {
    macro_rules! numbers {
        ($($name:ident = $text:literal,)*) => {$(
            #[doc = concat!("`DW_OP_", $text, "`")]
            pub const $name: u64 = crate::metadata::dwarf::OP.of($text);
        )*};
    }

    numbers! {
        DEREF = "deref", DEREF_SIZE = "deref_size", CONSTU = "constu", CONSTS = "consts", PLUS = "plus",
        PLUS_UCONST = "plus_uconst", MINUS = "minus", MUL = "mul", DIV = "div", MOD = "mod", AND = "and", OR = "or",
        XOR = "xor", SHL = "shl", SHR = "shr", SHRA = "shra", EQ = "eq", NE = "ne", GT = "gt", GE = "ge", LT = "lt",
        LE = "le", BREG0 = "breg0", BREG31 = "breg31", REGX = "regx", BREGX = "bregx", STACK_VALUE = "stack_value",
        FRAGMENT = "LLVM_fragment", CONVERT = "LLVM_convert", TAG_OFFSET = "LLVM_tag_offset", ARG = "LLVM_arg",
        ENTRY_VALUE = "LLVM_entry_value", EXTRACT_SEXT = "LLVM_extract_bits_sext",
        EXTRACT_ZEXT = "LLVM_extract_bits_zext",
    }
}

/// One operation and its arguments. Those that it does not take are zero.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Step(pub u64, pub u64, pub u64);

impl Step {
    /// An operation with no argument.
    pub const fn bare(operation: u64) -> Self {
        Self(operation, 0, 0)
    }

    /// An operation with one argument.
    pub const fn with(operation: u64, argument: u64) -> Self {
        Self(operation, argument, 0)
    }

    /// The steps that add a signed constant.
    pub fn offset(offset: i64) -> impl Iterator<Item = Self> {
        let steps = match offset {
            0 => [None, None],
            1.. => [Some(Self::with(op::PLUS_UCONST, offset as u64)), None],
            _ => [Some(Self::with(op::CONSTU, offset.unsigned_abs())), Some(Self::bare(op::MINUS))],
        };
        steps.into_iter().flatten()
    }
}

/// How many elements of an expression follow an operation as its arguments.
pub fn argument_count(operation: u64) -> usize {
    use op::*;
    match operation {
        FRAGMENT | CONVERT | EXTRACT_SEXT | EXTRACT_ZEXT | BREGX => 2,
        CONSTU | CONSTS | DEREF_SIZE | PLUS_UCONST | TAG_OFFSET | ENTRY_VALUE | ARG | REGX | BREG0..=BREG31 => 1,
        _ => 0,
    }
}

/// A range of a variable's bits.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct Fragment {
    /// The first bit.
    pub offset: u64,
    /// The number of bits.
    pub bits: u64,
}

/// How a variable is computed from the locations of a debug record.
#[derive(Clone, PartialEq, Eq, Debug, Default)]
pub struct Expression {
    /// The computation.
    pub steps: SmallVec<[Step; 6]>,
    /// Whether it gives the variable's value, rather than its place.
    pub stack_value: bool,
    /// The part of the variable that it is about, unless that is the whole.
    pub fragment: Option<Fragment>,
}

impl Expression {
    /// Takes a node apart. No node is the empty expression.
    pub fn read(ctx: &Context, node: Option<Md>) -> Self {
        let mut expression = Self::default();
        let Some(mut elements) = node.and_then(|md| ctx.node(md)).map(|node| node.elements()) else {
            return expression;
        };
        while let Some(operation) = elements.next() {
            let mut arguments = elements.by_ref().take(argument_count(operation));
            let (first, second) = (arguments.next().unwrap_or(0), arguments.next().unwrap_or(0));
            match operation {
                op::STACK_VALUE => expression.stack_value = true,
                op::FRAGMENT => expression.fragment = Some(Fragment { offset: first, bits: second }),
                _ => expression.steps.push(Step(operation, first, second)),
            }
        }
        expression
    }

    /// The elements of its node.
    pub fn elements(&self) -> impl Iterator<Item = u64> {
        let value = self.stack_value.then_some(Step::bare(op::STACK_VALUE));
        let fragment = self.fragment.map(|part| Step(op::FRAGMENT, part.offset, part.bits));
        let steps = self.steps.iter().copied().chain(value).chain(fragment);
        steps.flat_map(|step| [step.0, step.1, step.2].into_iter().take(1 + argument_count(step.0)))
    }

    /// Its node.
    pub fn intern(&self, ctx: &Context) -> Md {
        ctx.md_expression(self.elements())
    }

    /// Whether it names its locations by number. If not, it starts with its only one on the stack.
    pub fn names_locations(&self) -> bool {
        self.steps.iter().any(|step| step.0 == op::ARG)
    }

    /// Whether it starts by reading memory.
    pub fn starts_with_deref(&self) -> bool {
        self.steps.first() == Some(&Step::bare(op::DEREF))
    }

    /// Applies `steps` to one of the locations before anything else sees it.
    pub fn apply_to_location(&mut self, location: usize, steps: &[Step]) {
        let mut old = std::mem::take(&mut self.steps);
        if !old.iter().any(|step| step.0 == op::ARG) {
            old.insert_from_slice(0, steps);
            return old.into_iter().for_each(|step| self.push(step));
        }
        for step in old {
            self.push(step);
            if step == Step::with(op::ARG, location as u64) {
                steps.iter().for_each(|&step| self.push(step));
            }
        }
    }

    /// Appends a step, folding constants so that a long chain of offsets stays short.
    fn push(&mut self, step: Step) {
        use op::*;
        let (dropped, folded) = match (&self.steps[..], step) {
            (&[.., Step(PLUS_UCONST, a, _)], Step(PLUS_UCONST, b, _)) => {
                (1, a.checked_add(b).map(|sum| [Some(Step::with(PLUS_UCONST, sum)), None]))
            }
            (&[.., Step(CONSTU, a, _), Step(first, ..), Step(CONSTU, b, _)], Step(MUL, ..)) if first == MUL => {
                (3, a.checked_mul(b).map(|product| [Some(Step::with(CONSTU, product)), Some(step)]))
            }
            (&[.., Step(CONSTU, 1, _)], Step(MUL | DIV, ..)) => (1, Some([None, None])),
            (&[.., Step(CONSTU, 0, _)], Step(PLUS | MINUS | SHL | SHR, ..)) => (1, Some([None, None])),
            _ => (0, None),
        };
        match folded {
            Some(steps) => {
                self.steps.truncate(self.steps.len() - dropped);
                self.steps.extend(steps.into_iter().flatten());
            }
            None => self.steps.push(step),
        }
    }
}
