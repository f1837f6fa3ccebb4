//! Operations on constants: vectors, aggregates, addresses, `undef` and poison, on top of [`crate::eval`].
//!
//! A result refines the operation. Flags that could only make it poison are ignored, and undefined behaviour
//! becomes poison.

mod address;
mod call;
mod cast;
mod compare;
mod load;
mod member;
mod operator;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

pub use address::{Address, address};
pub use call::call;
pub use load::{constant_initializer, load, load_from};

use crate::eval::{NoValue, Outcome, Scalar};
use crate::{AttrList, Const, ConstExpr, ConstKind, Context, DenormalMode, Opcode, Operation, Type};

/// The most members of a constant that an insertion is folded into. Each one copies them all, so a chain of
/// insertions into a longer constant is for the caller to fold as a whole.
pub const MAX_INSERTED_INTO: u64 = 128;

type Consts = SmallVec<[Const; 4]>;

/// The value of a pure operation, in any function. It may be a constant expression, but not a large one.
pub fn operation(ctx: &Context, op: &Operation, operands: &[Const]) -> Option<Const> {
    Folder { ctx, mode: DenormalMode::DYNAMIC, uses_layout: true }.fold_within_bounds(op, operands)
}

/// As [`operation`], in a function with these attributes, which say how it treats denormals.
pub fn operation_in(ctx: &Context, function: AttrList, op: &Operation, operands: &[Const]) -> Option<Const> {
    Folder::in_function(ctx, function, operands).fold_within_bounds(op, operands)
}

/// The constant that a reader makes of an expression. Only what holds in every data layout is folded.
pub fn expression(ctx: &Context, mut expr: ConstExpr) -> Const {
    let folder = Folder { ctx, mode: DenormalMode::IEEE, uses_layout: false };
    let folded = if expr.in_range.is_some() { None } else { folder.fold(&expr.op, &expr.operands) };
    folded.unwrap_or_else(|| {
        folder.spread_indices(&mut expr);
        ctx.constant(expr.op.ty, ConstKind::Expr(Box::new(expr)))
    })
}

/// A constant with each expression in it folded as far as the data layout allows.
#[inline]
pub fn constant(ctx: &Context, constant: Const) -> Const {
    let is_expr = |&part: &Const| matches!(ctx.const_kind(part), ConstKind::Expr(_));
    match ctx.const_kind(constant) {
        ConstKind::Expr(_) => {}
        ConstKind::Aggregate(lanes) if ctx.const_type(constant).is_vector() && lanes.iter().any(is_expr) => {}
        _ => return constant,
    }
    Folder { ctx, mode: DenormalMode::DYNAMIC, uses_layout: true }.refold(constant, 0, &mut FxHashMap::default())
}

#[derive(Clone, Copy)]
struct Folder<'a> {
    ctx: &'a Context,
    mode: DenormalMode,
    uses_layout: bool,
}

impl<'a> Folder<'a> {
    /// Deeper parts of an expression are left as they are.
    const MAX_DEPTH: u32 = 64;

    fn in_function(ctx: &'a Context, function: AttrList, operands: &[Const]) -> Self {
        let format = operands.first().and_then(|&first| ctx.scalar_type(ctx.const_type(first)).float_format());
        let mode = format.map_or(DenormalMode::DYNAMIC, |format| ctx.denormal_mode(function, format));
        Self { ctx, mode, uses_layout: true }
    }

    /// Constants share their parts but are written out in full, so a chain of folds could double one at each step.
    fn fold_within_bounds(self, op: &Operation, operands: &[Const]) -> Option<Const> {
        let is_old = |result| op.opcode == Opcode::ExtractValue || operands.contains(&result);
        self.fold(op, operands).filter(|&result| self.is_modest(result) || is_old(result))
    }

    /// Whether a constant, written out, is shallow and not much longer than the list of its own members.
    fn is_modest(self, constant: Const) -> bool {
        const MAX_DEPTH: u32 = 24;
        const ALLOWANCE: usize = 1024;
        const EXPRESSION: usize = 32;
        let members = self.ctx.const_operands(constant);
        if members.iter().all(|&member| self.ctx.const_operands(member).is_empty()) {
            return true;
        }
        let mut left = ALLOWANCE + 4 * EXPRESSION * members.len();
        let mut pending = SmallVec::<[(Const, u32); 8]>::from_slice(&[(constant, 0)]);
        while let Some((part, depth)) = pending.pop() {
            let inner = self.ctx.const_operands(part);
            let own = if matches!(self.ctx.const_kind(part), ConstKind::Expr(_)) { EXPRESSION } else { 0 };
            let Some(rest) = left.checked_sub(own + inner.len()).filter(|_| depth < MAX_DEPTH) else { return false };
            left = rest;
            pending.extend(inner.iter().map(|&inner| (inner, depth + 1)));
        }
        true
    }

    fn fold(self, op: &Operation, operands: &[Const]) -> Option<Const> {
        match (op.opcode, operands) {
            (Opcode::GetElementPtr, _) => self.gep(op, operands, None),
            (Opcode::Select, &[condition, yes, no]) => self.select(op.ty, condition, yes, no),
            (Opcode::Freeze, &[value]) => self.ctx.is_well_defined(value).then_some(value),
            (Opcode::FNeg, _) => self.lanewise(op.ty, operands, |ty, lane| match self.ctx.const_kind(lane[0]) {
                ConstKind::Float(float) => Some(self.ctx.float(ty, float.neg())),
                _ => self.ctx.is_undef_or_poison(lane[0]).then_some(lane[0]),
            }),
            (opcode, &[value]) if opcode.is_cast() => self.cast(opcode, value, op.ty),
            (opcode, &[a, b]) if opcode.is_binary() => self.binary(op, a, b),
            (opcode, &[a, b]) if opcode.is_compare() => self.compare(op.predicate()?, op.ty, a, b),
            _ => self.rearrange(op, operands),
        }
    }

    fn refold(self, constant: Const, depth: u32, done: &mut FxHashMap<Const, Const>) -> Const {
        let (ty, kind, parts) = (self.ty(constant), self.ctx.const_kind(constant), self.ctx.const_operands(constant));
        if parts.is_empty() || depth == Self::MAX_DEPTH {
            return constant;
        }
        if let Some(&folded) = done.get(&constant) {
            return folded;
        }
        let parts: Consts = parts.iter().map(|&part| self.refold(part, depth + 1, done)).collect();
        let folded = match kind {
            ConstKind::Expr(expr) if expr.in_range.is_some() => self.gep(&expr.op, &parts, expr.in_range.clone()),
            ConstKind::Expr(expr) => self.fold(&expr.op, &parts),
            ConstKind::Aggregate(_) => Some(self.ctx.aggregate(ty, &parts)),
            _ => None,
        };
        if depth > 0 {
            done.insert(constant, folded.unwrap_or(constant));
        }
        folded.unwrap_or(constant)
    }

    fn ty(self, constant: Const) -> Type {
        self.ctx.const_type(constant)
    }

    /// The expression that a constant is, if it has this opcode.
    fn expr(self, constant: Const, opcode: Opcode) -> Option<&'a ConstExpr> {
        match self.ctx.const_kind(constant) {
            ConstKind::Expr(expr) if expr.op.opcode == opcode => Some(expr),
            _ => None,
        }
    }

    fn unfolded(self, op: Operation, operands: &[Const]) -> Const {
        self.ctx.constant(op.ty, ConstKind::Expr(Box::new(ConstExpr { op, operands: operands.into(), in_range: None })))
    }

    fn scalar(self, constant: Const) -> Option<Scalar> {
        match self.ctx.const_kind(constant) {
            ConstKind::Int(int) => Some(int.clone().into()),
            ConstKind::Float(float) => Some((*float).into()),
            _ => None,
        }
    }

    fn outcome(self, ty: Type, outcome: Outcome) -> Option<Const> {
        match outcome {
            Ok(Scalar::Int(int)) => Some(self.ctx.int(ty, int)),
            Ok(Scalar::Float(float)) => Some(self.ctx.float(ty, float)),
            Err(NoValue::Poison | NoValue::Undefined) => Some(self.ctx.poison(ty)),
            Err(NoValue::Unknown) => None,
        }
    }

    /// Applies `fold` to each lane, giving it the result's lane type. An operand that is no vector goes to every lane.
    fn lanewise(self, ty: Type, operands: &[Const], fold: impl Fn(Type, &[Const]) -> Option<Const>) -> Option<Const> {
        let Some(vector) = self.ctx.as_vector(ty) else { return fold(ty, operands) };
        let each = |part: &dyn Fn(Const) -> Option<Const>| {
            let lane = operands.iter().map(|&whole| if self.ty(whole).is_vector() { part(whole) } else { Some(whole) });
            lane.collect::<Option<Consts>>()
        };
        if let Some(lane) = each(&|whole| self.ctx.splat_value(whole)) {
            return self.ctx.splat(ty, fold(vector.element, &lane)?);
        }
        let lane = |index: u32| fold(vector.element, &each(&|whole| self.ctx.member(whole, index.into()))?);
        let lanes: Consts = (0..self.ctx.fixed_lanes(ty)?).map(lane).collect::<Option<_>>()?;
        Some(self.ctx.aggregate(ty, &lanes))
    }
}

impl Context {
    /// The constant that a vector has in every lane.
    pub fn splat_value(&self, vector: Const) -> Option<Const> {
        match self.const_kind(vector) {
            ConstKind::Aggregate(lanes) => lanes.iter().all(|&lane| lane == lanes[0]).then_some(lanes[0]),
            ConstKind::Expr(shuffle) if shuffle.op.opcode == Opcode::ShuffleVector => {
                let ConstKind::Expr(insert) = self.const_kind(shuffle.operands[0]) else { return None };
                let at_first = insert.op.opcode == Opcode::InsertElement && self.is_zero(insert.operands[2]);
                (at_first && self.is_zero(shuffle.operands[2])).then(|| insert.operands[1])
            }
            _ => self.member(vector, 0),
        }
    }

    /// The vector of type `ty` with `lane` in every lane. It is `None` if `ty` is no vector.
    pub fn splat(&self, ty: Type, lane: Const) -> Option<Const> {
        let vector = self.as_vector(ty)?;
        Some(match self.const_kind(lane) {
            kind @ (ConstKind::Int(_)
            | ConstKind::Float(_)
            | ConstKind::Zero
            | ConstKind::Undef
            | ConstKind::Poison) => self.constant(ty, kind.clone()),
            _ if !vector.scalable => self.aggregate(ty, &vec![lane; vector.lanes as usize]),
            _ => {
                let folder = Folder { ctx: self, mode: DenormalMode::IEEE, uses_layout: false };
                let (poison, mask) = (self.poison(ty), self.zero(self.with_scalar_type(ty, Type::I32)));
                let first =
                    folder.unfolded(Operation::new(Opcode::InsertElement, ty), &[poison, lane, self.zero(Type::I64)]);
                folder.unfolded(Operation::new(Opcode::ShuffleVector, ty), &[first, poison, mask])
            }
        })
    }

    /// Whether no part of a constant is `undef` or may be poison.
    pub fn is_well_defined(&self, constant: Const) -> bool {
        !self.any_part(constant, |part| self.is_undef(part) || self.may_be_poison_itself(part))
    }

    /// Whether a constant is poison, or is an expression that may give poison though its operands are not.
    pub fn may_be_poison_itself(&self, constant: Const) -> bool {
        match self.const_kind(constant) {
            ConstKind::Expr(expr) => match expr.op.opcode {
                Opcode::ExtractElement | Opcode::InsertElement | Opcode::ShuffleVector | Opcode::AddrSpaceCast => true,
                _ => !expr.op.flags.is_empty() && !address(self, constant).is_inside_global(self, true),
            },
            kind => *kind == ConstKind::Poison,
        }
    }

    /// Whether a constant, or any that it is made of, passes a test.
    pub fn any_part(&self, constant: Const, test: impl Fn(Const) -> bool) -> bool {
        let (mut pending, mut seen) = (Consts::from_slice(&[constant]), rustc_hash::FxHashSet::default());
        while let Some(part) = pending.pop() {
            if test(part) {
                return true;
            }
            let parts = self.const_operands(part);
            if !parts.is_empty() && (part == constant || seen.insert(part)) {
                pending.extend_from_slice(parts);
            }
        }
        false
    }
}
