//! Constants, locals and the instructions that only compute, as nodes.

use rustc_hash::{FxHashMap, FxHashSet};
use truefold_ir::{
    AttrKind, AttrList, Call, Const, ConstKind, Context, Detail, Flags, Inst, Intrinsic, Opcode, Operation, Place,
    TailKind, Type, Value, require,
};

use super::graph::{Id, Ids, Kind, Node, Sort};
use super::metadata::meaningful;
use super::{Proof, SOURCE, TARGET, attributes};
use crate::machine::Code;
use crate::term::Key;
use crate::validate::Digest;

/// The most phis that are looked through for the one value that they pass round.
const MAX_WEB: usize = 16;

/// The constants, operations and types of one side.
#[derive(Default)]
pub struct Values {
    constants: FxHashMap<Const, Id>,
    operations: FxHashMap<Operation, Key>,
    types: FxHashMap<Type, Key>,
    /// The nodes of the constants that are not modelled, by their digests. Only the source's table is used.
    opaque: FxHashMap<Key, Id>,
}

/// How an instruction that is no phi is treated.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    /// Its result follows from its operands.
    Function,
    /// It only computes, but has a choice or is not modelled, so each execution needs one in the source.
    Choice,
    /// A plain load.
    Load,
    /// An `llvm.assume` with no bundles.
    Assumption,
    /// Anything else, which both sides must do in the same order.
    Effect,
}

pub fn role(code @ Code { ctx, body }: Code<'_>, inst: Inst) -> Role {
    use Intrinsic as I;
    let op = body.op(inst);
    let is_exact = || !op.flags.intersects(Flags::FAST) && meaningful(code, inst).next().is_none();
    let has_undef_mask =
        || body.operand(inst, 2).as_const().is_none_or(|mask| contains(ctx, mask, |it| matches!(it, ConstKind::Undef)));
    match op.opcode {
        Opcode::Load if op.access().is_some_and(|access| access.is_plain()) => Role::Load,
        Opcode::ShuffleVector if has_undef_mask() => Role::Choice,
        opcode if opcode.is_int_division() && !is_exact() => Role::Effect,
        Opcode::Freeze | Opcode::FPExt | Opcode::FPTrunc => Role::Choice,
        opcode if opcode.is_pure() && (opcode.is_float_binary() || !is_exact()) => Role::Choice,
        opcode if opcode.is_pure() => Role::Function,
        _ => match body.intrinsic(ctx, inst).filter(|_| is_bare_call(code, inst)) {
            Some(I::ASSUME) => Role::Assumption,
            Some(I::ABS | I::CTLZ | I::CTTZ | I::CTPOP | I::BSWAP | I::BITREVERSE | I::FSHL | I::FSHR)
            | Some(I::UMIN | I::UMAX | I::SMIN | I::SMAX | I::UCMP | I::SCMP | I::FABS | I::COPYSIGN)
            | Some(I::EXPECT | I::UADD_SAT | I::SADD_SAT | I::USUB_SAT | I::SSUB_SAT)
            | Some(I::UADD_WITH_OVERFLOW | I::USUB_WITH_OVERFLOW | I::UMUL_WITH_OVERFLOW)
            | Some(I::SADD_WITH_OVERFLOW | I::SSUB_WITH_OVERFLOW | I::SMUL_WITH_OVERFLOW)
                if is_exact() =>
            {
                Role::Function
            }
            _ => Role::Effect,
        },
    }
}

/// Whether a call says no more than its callee does, but for hints and for constraints on its result.
fn is_bare_call(Code { ctx, body }: Code<'_>, inst: Inst) -> bool {
    let Some(call) = body.op(inst).call() else { return false };
    let declared = ctx.fn_attrs(body.call_attrs(ctx, inst)[1]);
    let is_idle = |place, attribute| match place {
        _ if attributes::is_hint(ctx, attribute) => true,
        Place::Result => attributes::constraint(attribute).is_some(),
        Place::Function => declared.iter().any(|it| it == attribute),
        Place::Param(_) => false,
    };
    call.bundles.is_none()
        && !body.call_has(ctx, inst, AttrKind::NoReturn)
        && call.conv == Default::default()
        && matches!(call.tail, TailKind::None | TailKind::Tail)
        && ctx.attr_sets(call.attrs).all(|(place, set)| ctx.attrs(set).iter().all(|it| is_idle(place, it)))
}

/// Whether a constant has a part that `test` accepts.
pub fn contains(ctx: &Context, constant: Const, test: fn(&ConstKind) -> bool) -> bool {
    let (mut pending, mut seen) = (vec![constant], FxHashSet::default());
    while let Some(part) = pending.pop() {
        if test(ctx.const_kind(part)) {
            return true;
        }
        pending.extend(ctx.const_operands(part).iter().filter(|&&operand| seen.insert(operand)));
    }
    false
}

/// The allocas that are dead until their `llvm.lifetime.start`.
pub fn starting_dead(Code { ctx, body }: Code<'_>) -> FxHashSet<Value> {
    let starts = body.all_insts().filter(|&inst| body.intrinsic(ctx, inst) == Some(Intrinsic::LIFETIME_START));
    starts.map(|inst| body.arguments(inst)[0]).collect()
}

/// The allocas of a fixed size that last as long as the function, each with what its partner must share with it.
fn locals(code @ Code { ctx, body }: Code<'_>) -> Vec<(Inst, (u64, Type, bool))> {
    let starting_dead = starting_dead(code);
    let local = |inst| {
        let Detail::Alloca(alloca) = body.op(inst).detail else { return None };
        require(!alloca.inalloca && !alloca.swifterror && meaningful(code, inst).next().is_none())?;
        let size = body.allocated_size(ctx, inst).filter(|&size| size > 0 && size < 1 << 31)?;
        require(size >> (ctx.index_width(body.op(inst).ty).min(64) - 1) == 0)?;
        Some((inst, (size, body.op(inst).ty, starting_dead.contains(&inst.into()))))
    };
    let is_lasting = |&inst: &Inst| body.intrinsic(ctx, inst) != Some(Intrinsic::STACKSAVE);
    body.insts(body.entry()).take_while(is_lasting).filter_map(local).collect()
}

impl Proof<'_> {
    pub(super) fn sort(&mut self, side: usize, ty: Type) -> Sort {
        let unit = &self.versions.units[side];
        Sort { side, ty, key: *self.values[side].types.entry(ty).or_insert_with(|| Digest::of_type(unit, ty)) }
    }

    /// A new unknown for the result of an instruction.
    pub(super) fn unknown(&mut self, side: usize, inst: Inst) -> Id {
        let sort = self.sort(side, self.codes[side].body.op(inst).ty);
        self.graph.unknown(sort, side == TARGET || self.undefs.contains(&inst.into()))
    }

    pub(super) fn define(&mut self, side: usize, value: impl Into<Value>, id: Id) {
        let nodes = if side == SOURCE { &mut self.nodes } else { &mut self.cursor.values };
        nodes.set(value.into().slot().expect("it is an argument or an instruction"), Some(id));
    }

    /// The node of an argument or an instruction. In the target, it is the cursor's.
    fn defined(&self, side: usize, value: Value) -> Option<Id> {
        if side == SOURCE { &self.nodes } else { &self.cursor.values }.get(value.slot()?)
    }

    pub(super) fn value(&mut self, side: usize, value: impl Into<Value>) -> Option<Id> {
        let value = value.into();
        value.as_const().map(|constant| self.constant(side, constant)).or_else(|| self.defined(side, value))
    }

    /// The operands of an instruction that are no blocks.
    pub(super) fn operands(&mut self, side: usize, inst: Inst) -> Option<Ids> {
        let operands = self.codes[side].body.operands(inst).iter().filter(|it| it.as_block().is_none());
        operands.map(|&operand| self.value(side, operand)).collect()
    }

    fn constant(&mut self, side: usize, constant: Const) -> Id {
        if let Some(&id) = self.values[side].constants.get(&constant) {
            return id;
        }
        let (ctx, shape) = (self.codes[side].ctx, Digest::of_constant(&self.versions.units[side], constant));
        let sort = self.sort(side, ctx.const_type(constant));
        let is_opaque = |kind: &ConstKind| match kind {
            ConstKind::Expr(expr) => expr.in_range.is_some(),
            ConstKind::Undef | ConstKind::BlockAddress(..) | ConstKind::DsoLocalEquivalent(_) => true,
            kind => matches!(kind, ConstKind::NoCfi(_)),
        };
        let id = match contains(ctx, constant, is_opaque) {
            true => *self.values[SOURCE].opaque.entry(shape).or_insert_with(|| self.graph.unknown(sort, true)),
            false => self.graph.add(Node::new(Kind::Constant(constant), sort, shape, Ids::new())),
        };
        self.values[side].constants.insert(constant, id);
        id
    }

    /// What an instruction does, but for what the target may weaken: flags, attributes, `tail` and a plain alignment.
    pub(super) fn shape(&mut self, side: usize, inst: Inst) -> Key {
        let (unit, op) = (&self.versions.units[side], self.codes[side].body.op(inst));
        let detail = match op.detail {
            Detail::Access(access) if access.is_plain() => Detail::None,
            Detail::Call(call) => {
                let tail = if call.tail == TailKind::Tail { TailKind::None } else { call.tail };
                Detail::Call(Call { attrs: AttrList::EMPTY, tail, ..call })
            }
            detail => detail,
        };
        let op = op.with_flags(Flags::NONE).with_detail(detail);
        *self.values[side].operations.entry(op).or_insert_with(|| Digest::of_operation(unit, &op))
    }

    /// The node of an instruction with [`Role::Function`].
    pub(super) fn function(&mut self, side: usize, inst: Inst) -> Option<Id> {
        let values = self.codes[side].body.arguments(inst).iter();
        let operands = values.map(|&value| self.value(side, value)).collect::<Option<Ids>>()?;
        Some(self.function_of(side, inst, operands))
    }

    /// The same, for these operands. Those that are constants must be the instruction's own.
    pub(super) fn function_of(&mut self, side: usize, inst: Inst, operands: Ids) -> Id {
        let Code { ctx, body } = self.codes[side];
        let (op, values) = (body.op(inst), body.arguments(inst));
        let (sort, mut shape) = (self.sort(side, op.ty), self.shape(side, inst));
        let attrs = op.call().map(|call| ctx.result_attrs(call.attrs));
        let constraints = attrs.into_iter().flat_map(attributes::constraints);
        match body.intrinsic(ctx, inst) {
            Some(Intrinsic::EXPECT) => return self.graph.constrained(operands[0], constraints),
            Some(intrinsic) => shape = Key::new((shape, intrinsic.name())),
            None => {}
        }
        let base = match op.detail {
            Detail::Gep(ty) if op.ty.is_ptr() => ctx.constant_gep_offset(op.ty, ty, &values[1..]).map(|step| {
                let (base, offset) = self.graph.place(operands[0]);
                (base, offset.wrapping_add(step))
            }),
            _ => None,
        };
        let id =
            self.graph.add(Node { flags: op.flags, base, ..Node::new(Kind::Operation(inst), sort, shape, operands) });
        self.graph.constrained(id, constraints)
    }

    /// Gives each local of the target the address of one of the source, which may be aligned better than it asks.
    pub(super) fn pair_locals(&mut self) -> Option<()> {
        let [before, after] = self.codes.map(|code| code.body);
        let align = |side: usize, inst| match [before, after][side].op(inst).detail {
            Detail::Alloca(alloca) => alloca.align,
            _ => unreachable!("it is an alloca"),
        };
        let [mut olds, news] = self.codes.map(locals);
        let mut pairs = Vec::new();
        for (new, traits) in news {
            let fits = |at: &usize| olds[*at].1 == traits && align(SOURCE, olds[*at].0) <= align(TARGET, new);
            let best = (0..olds.len()).filter(fits).min_by_key(|&at| before.name(olds[at].0) != after.name(new))?;
            pairs.push((olds.remove(best).0, Some(new), traits));
        }
        for (old, new, (size, ty, _)) in pairs.into_iter().chain(olds.into_iter().map(|it| (it.0, None, it.1))) {
            let (sort, align) = (self.sort(SOURCE, ty), new.map_or(align(SOURCE, old), |new| align(TARGET, new)));
            let id = self.graph.fresh(Node::new(Kind::Local(size, align), sort, Key::new((size, align)), Ids::new()));
            self.define(SOURCE, old, id);
            new.into_iter().for_each(|new| self.define(TARGET, new, id));
        }
        Some(())
    }

    /// Whether an instruction is a local that has its address from the start.
    pub(super) fn is_local(&self, side: usize, inst: Inst) -> bool {
        self.codes[side].body.opcode(inst) == Opcode::Alloca
            && self.defined(side, inst.into()).is_some_and(|id| matches!(self.graph[id].kind, Kind::Local(..)))
    }

    /// The value of a phi that, with some others, only passes one value round.
    pub(super) fn only_value(&mut self, side: usize, phi: Inst) -> Option<Id> {
        let body = self.codes[side].body;
        let (mut web, mut only, mut next) = (vec![phi], None, 0);
        while let Some(&member) = web.get(next) {
            require(next < MAX_WEB && body.flags(member).is_empty())?;
            for (value, _) in body.incoming(member) {
                let is_known = self.defined(side, value).is_some();
                match body.defined_by(value, Opcode::Phi) {
                    Some(other) if web.contains(&other) => {}
                    Some(other) if !is_known => web.push(other),
                    _ => require(*only.get_or_insert(value) == value)?,
                }
            }
            next += 1;
        }
        self.value(side, only?)
    }
}
