//! Regrouping the operands of associative and distributive operators, where a part then simplifies.

use truefold_ir::Opcode::{self, *};
use truefold_ir::{Flags, Inst, Operation, Value};
use truefold_transform::require;

use crate::{Combiner, On, Operands, Procedure, Rewrite, Stage, inversion};

const REORDERS: Flags = Flags::REASSOC.union(Flags::NSZ);
const CHAIN: Operands = Operands::made_by(&[Add, Sub, Mul, And, Or, Xor, FAdd, FMul]);
const INTEGER_CHAINS: On = On::Over(CHAIN, &On::Opcodes(&[Add, Sub, Mul, And, Or, Xor]));

pub(super) const PROCEDURES: &[Procedure] = &[
    Procedure {
        // xor (xor %x, %y), %y  =>  %x
        name: "regroup_to_value",
        about: "Regrouped, a chain of one operator, or of sums and differences, is a value that exists.",
        llvm: &["simplifyAssociativeBinOp"],
        on: INTEGER_CHAINS,
        stage: Stage::Simplify,
        run: regroup_to_value,
    },
    Procedure {
        // add (add %x, (not %y)), %y  =>  add %x, -1
        name: "reassociate",
        about: "Two operands of a chain of one operator are brought together if they simplify.",
        llvm: &["SimplifyAssociativeOrCommutative"],
        on: On::Over(CHAIN, &On::Opcodes(&[Add, Mul, And, Or, Xor, FAdd, FMul])),
        stage: Stage::Combine,
        run: reassociate,
    },
    Procedure {
        // and (or %x, (not %y)), %y  =>  and %x, %y
        name: "distribute",
        about: "An operator distributes over another, or a common factor comes out, if parts then simplify.",
        llvm: &["foldUsingDistributiveLaws", "tryFactorization"],
        on: INTEGER_CHAINS,
        stage: Stage::Combine,
        run: |cx, inst| factor(cx, inst).or_else(|| expand(cx, inst)),
    },
    Procedure {
        // add (sub <1, undef>, %v), <2, 3>  =>  sub <3, undef>, %v
        name: "gather_constants",
        about: "The constants of a sum and a difference combine, also where lanes of them are `undef`.",
        llvm: &[],
        on: On::Over(Operands::VECTOR, &On::Opcodes(&[Add, Sub])),
        stage: Stage::Combine,
        run: gather_constants,
    },
];

impl Combiner<'_, '_> {
    /// An existing value that a binary operator with no flags would give at `at`.
    pub(crate) fn simplify_binary(&mut self, opcode: Opcode, a: Value, b: Value, at: Inst) -> Option<Value> {
        self.simplify_operation(Operation::new(opcode, self.ed.ty(a)), &[a, b], at)
    }

    #[inline]
    fn operands_of(&self, value: Value, opcode: Opcode) -> Option<[Value; 2]> {
        self.ed.operands(self.ed.defined_by(value, opcode)?).try_into().ok()
    }
}

/// Each way to read `(kept op near) op far`: the inner instruction, and those three.
#[inline(always)]
fn groupings(cx: &Combiner<'_, '_>, inst: Inst) -> impl Iterator<Item = (Inst, [Value; 3])> + use<> {
    let (opcode, [a, b]) = (cx.ed.opcode(inst), [0, 1].map(|position| cx.ed.operand(inst, position)));
    let ways = |chain, far| {
        let inner = cx.ed.defined_by(chain, opcode).filter(|&inner| inner != inst)?;
        let [x, y] = [0, 1].map(|position| cx.ed.operand(inner, position));
        Some([(inner, [x, y, far]), (inner, [y, x, far])])
    };
    [ways(a, b), ways(b, a)].into_iter().flatten().flatten()
}

/// Whether two operands could simplify together: nothing is gained by asking about strangers.
fn are_related(cx: &Combiner<'_, '_>, a: Value, b: Value) -> bool {
    let parts =
        |value: Value| value.as_inst().filter(|&i| cx.ed.opcode(i).is_pure()).map_or(&[][..], |i| cx.ed.operands(i));
    let (of_a, of_b) = (parts(a), parts(b));
    let has_constant = |parts: &[Value]| parts.iter().any(|part| part.is_const());
    a == b
        || a.is_const() && (b.is_const() || has_constant(of_b))
        || b.is_const() && has_constant(of_a)
        || of_a.contains(&b)
        || of_b.contains(&a)
        || of_a.iter().any(|part| !part.is_const() && of_b.contains(part))
}

fn simplify_related(cx: &mut Combiner<'_, '_>, opcode: Opcode, a: Value, b: Value, at: Inst) -> Option<Value> {
    are_related(cx, a, b).then(|| cx.simplify_binary(opcode, a, b, at))?
}

fn regroup_to_value(cx: &mut Combiner<'_, '_>, inst: Inst) -> Option<Rewrite> {
    let opcode = cx.ed.opcode(inst);
    if opcode == Sub {
        return regroup_difference(cx, inst).map(Rewrite::from);
    }
    groupings(cx, inst).find_map(|(inner, [kept, near, far])| {
        let joined = simplify_related(cx, opcode, near, far, inst)?;
        Some(if joined == near { inner.into() } else { cx.simplify_binary(opcode, kept, joined, inst)?.into() })
    })
}

fn regroup_difference(cx: &mut Combiner<'_, '_>, inst: Inst) -> Option<Value> {
    let [a, b] = cx.operands_of(inst.into(), Sub)?;
    // Each way computes `(first - second) op third`.
    let of_sum = cx.operands_of(a, Add).map(|[x, y]| [(y, b, Add, x), (x, b, Add, y)]);
    let less_sum = cx.operands_of(b, Add).map(|[y, z]| [(a, y, Sub, z), (a, z, Sub, y)]);
    let less_difference = cx.operands_of(b, Sub).map(|[x, y]| (a, x, Add, y));
    [of_sum, less_sum].into_iter().flatten().flatten().chain(less_difference).find_map(|(first, second, op, third)| {
        let difference = simplify_related(cx, Sub, first, second, inst)?;
        cx.simplify_binary(op, difference, third, inst)
    })
}

fn reassociate(cx: &mut Combiner<'_, '_>, inst: Inst) -> Option<Rewrite> {
    let op = *cx.ed.op(inst);
    groupings(cx, inst).find_map(|(inner, [kept, near, far])| {
        let shared = op.flags & cx.ed.flags(inner);
        require(!op.opcode.is_float_binary() || shared.contains(REORDERS))?;
        require(are_related(cx, near, far))?;
        let joined = cx.simplify_operation(op.with_flags(shared & Flags::FAST), &[near, far], inst)?;
        let flags = shared & (Flags::FAST | Flags::NUW.when(op.opcode == Add));
        Some(cx.ed.before(inst).binary(op.opcode, flags, kept, joined).into())
    })
}

/// Whether `x outer (y inner z)` is `(x outer y) inner (x outer z)`.
fn distributes(outer: Opcode, inner: Opcode) -> bool {
    matches!((outer, inner), (And, Or | Xor) | (Or, And) | (Mul, Add | Sub))
}

/// `(x * y) + (x * z)` is `x * (y + z)`, at no cost if the sum simplifies.
fn factor(cx: &mut Combiner<'_, '_>, inst: Inst) -> Option<Rewrite> {
    let (opcode, [a, b]) = (cx.ed.opcode(inst), [0, 1].map(|position| cx.ed.operand(inst, position)));
    let inner = cx.ed.opcode(a.as_inst()?);
    require(distributes(inner, opcode))?;
    let ([w, x], [y, z]) = (cx.operands_of(a, inner)?, cx.operands_of(b, inner)?);
    let ways = [(w, x, y, z), (w, x, z, y), (x, w, y, z), (x, w, z, y)];
    let (common, left, _, right) = ways.into_iter().find(|way| way.0 == way.2)?;
    let joined = cx.simplify_binary(opcode, left, right, inst)?;
    Some(cx.ed.before(inst).binary(inner, Flags::NONE, common, joined).into())
}

/// `(x | y) & z` is `(x & z) | (y & z)`, which pays if both halves simplify or one vanishes.
fn expand(cx: &mut Combiner<'_, '_>, inst: Inst) -> Option<Rewrite> {
    let (opcode, [a, b]) = (cx.ed.opcode(inst), [0, 1].map(|position| cx.ed.operand(inst, position)));
    [(a, b), (b, a)].into_iter().find_map(|(compound, z)| {
        let inner = cx.ed.opcode(compound.as_inst()?);
        // Each half would be free to take an `undef` for something else.
        let has_undef = || z.as_const().is_some_and(|z| cx.ctx.any_part(z, |part| cx.ctx.is_undef(part)));
        require(distributes(opcode, inner) && !has_undef())?;
        let [x, y] = cx.operands_of(compound, inner)?;
        let halves = [x, y].map(|half| simplify_related(cx, opcode, half, z, inst));
        let identity = Value::from(cx.ctx.small_int(cx.ed.ty(z), if inner == And { -1 } else { 0 }));
        let (opcode, left, right) = match halves {
            [Some(left), Some(right)] => (inner, left, right),
            [Some(left), None] if left == identity && inner != Sub => (opcode, y, z),
            [None, Some(right)] if right == identity => (opcode, x, z),
            _ => return None,
        };
        Some(cx.ed.before(inst).binary(opcode, Flags::NONE, left, right).into())
    })
}

fn gather_constants(cx: &mut Combiner<'_, '_>, inst: Inst) -> Option<Rewrite> {
    require(cx.ed.ty(inst).is_vector())?;
    let (opcode, [a, b]) = (cx.ed.opcode(inst), [0, 1].map(|position| cx.ed.operand(inst, position)));
    let (first, second, subtracted) = match opcode {
        Add => cx.operands_of(a, Sub).map(|[constant, x]| (constant, b, x))?,
        _ => cx.operands_of(b, Add).map(|[x, constant]| (a, constant, x))?,
    };
    require(inversion::is_plain(cx.ed, first) && inversion::is_plain(cx.ed, second))?;
    let mut build = cx.ed.before(inst);
    let constant = build.binary(opcode, Flags::NONE, first, second);
    Some(build.sub(constant, subtracted).into())
}
