//! `loop-idiom`: replaces the stores of a loop that fills or copies an array by one call.
//!
//! ```text
//!                                                        entry: %bytes = mul i64 %n, 4
//! loop: %at = getelementptr i32, ptr %a, i64 %i     =>          call void @llvm.memset(ptr %a, i8 0, i64 %bytes)
//!       store i32 0, ptr %at       ; %n iterations
//! ```
//!
//! In the same way `a[i] = b[i]` becomes a `memcpy`, and `a[i] = a[i + 1]` a `memmove`. Stores of one byte to all the fields
//! of a structure count as one. A loop with nothing left to do is deleted, so that the one around it gets its turn.
//!
//! The loop must have one exit with a trip count, and be unable to stop on the way. Nothing else in it may touch the
//! array, and the function must be allowed to call the C library. [`search`] takes loops that store nothing.

use smallvec::{SmallVec, smallvec};
use truefold_analysis::induction::{Count, Induction};
use truefold_analysis::memory::{Aliases, Region};
use truefold_ir::{
    Align, AttrKind, AttrList, Attribute, ConstKind, Editor, Flags, Inst, Int, Intrinsic, MdKind, Opcode, Place,
    Position, Type, Value, require,
};

use super::deletion::delete;
use super::search;
use super::shared::{Effects, LoopView, Recurrence, each_loop, expand_count, expand_value};

/// The most stores of a loop among which neighbours are looked for.
const MAX_FIELDS: usize = 32;

/// Bytes that one instruction sets, perhaps with a load before it.
struct Transfer {
    writer: Inst,
    target: (Value, Align),
    size: u64,
    source: Source,
}

#[derive(Clone, Copy, PartialEq)]
enum Source {
    Byte(Value),
    /// The instruction that reads, and where.
    Memory(Inst, (Value, Align)),
}

pub(super) fn run(editor: &mut Editor<'_>) {
    let mut aliases = Aliases::default();
    each_loop(editor, |editor, view| {
        require(search::replace(editor, view).is_none())?;
        let latch = view.latch(editor).filter(|_| view.is_innermost(editor))?;
        let always = view.blocks().iter().filter(|&&block| view.dominators.dominates(block, latch));
        let transfers: Vec<Transfer> =
            always.flat_map(|&block| editor.insts(block)).filter_map(|inst| transfer(editor, view, inst)).collect();
        require(!transfers.is_empty() && view.exits(editor).all(|(from, _)| from == latch))?;
        let mut effects = Some(Effects::new(editor, view)).filter(|effects| !effects.may_stop)?;
        let mut induction = view.induction(editor)?;
        // One iteration is better off without a call.
        let count = induction.only_limit().map(|limit| limit.count.clone()).filter(|it| it.as_constant() != Some(0))?;
        let mut finder =
            Finder { view, induction: &mut induction, effects: &mut effects, aliases: &mut aliases, count };
        let fields = &transfers[..transfers.len().min(MAX_FIELDS)];
        let replaced: Vec<_> = transfers.iter().filter_map(|it| finder.replace(editor, it, fields)).flatten().collect();
        require(!replaced.is_empty())?;
        for writer in replaced {
            let operands = SmallVec::<[Value; 5]>::from_slice(editor.operands(writer));
            operands.into_iter().for_each(|operand| editor.erase_if_dead(operand));
        }
        delete(editor, view)
    });
}

/// The byte that each byte of a value is.
fn repeated_byte(editor: &Editor<'_>, value: Value) -> Option<Value> {
    let ctx = editor.ctx;
    if editor.ty(value) == Type::I8 {
        return Some(value);
    }
    let bits = match ctx.as_const(value)? {
        ConstKind::Int(int) => int.clone(),
        ConstKind::Float(float) => {
            Int::from_u128(ctx.size_in_bits(ctx.scalar_type(editor.ty(value)))? as u32, float.bits())
        }
        ConstKind::Zero if editor.ty(value) == Type::PTR => Int::zero(8),
        _ => return None,
    };
    let byte = bits.le_bytes().next()?;
    (bits.width() % 8 == 0 && bits.le_bytes().all(|it| it == byte))
        .then(|| ctx.int(Type::I8, Int::new(8, byte.into())).into())
}

fn transfer(editor: &Editor<'_>, view: &LoopView, writer: Inst) -> Option<Transfer> {
    let ctx = editor.ctx;
    let place = |inst: Inst| {
        let access = editor.op(inst).access().filter(|access| access.is_plain())?;
        let is_ordinary = ctx.attachment(editor.attachments(inst), MdKind::NONTEMPORAL).is_none();
        Some((editor.address(inst)?, access.align)).filter(|_| is_ordinary)
    };
    let byte =
        |value: Value| repeated_byte(editor, value).filter(|_| view.is_invariant(editor, value)).map(Source::Byte);
    let (target, size, source) = if editor.opcode(writer) == Opcode::Store {
        let (value, ty) = (editor.operand(writer, 0), editor.ty(editor.operand(writer, 0)));
        let is_opaque = ctx.scalar_type(ty).address_space().is_some_and(|space| ctx.layout().is_non_integral(space));
        let size = ctx
            .store_size(ty)
            .filter(|&size| ctx.size_in_bits(ty) == Some(8 * size) && !is_opaque && !ty.is_aggregate());
        let load = editor.defined_by(value, Opcode::Load).filter(|_| !view.is_invariant(editor, value));
        (place(writer)?, size?, byte(value).or_else(|| Some(Source::Memory(load?, place(load?)?)))?)
    } else {
        let id = editor.intrinsic_of(writer).filter(|id| matches!(*id, Intrinsic::MEMSET | Intrinsic::MEMCPY))?;
        let args = Some(editor.arguments(writer)).filter(|_| !editor.is_volatile(writer))?;
        let attrs = editor.op(writer).call()?.attrs;
        let place = |position: usize| (args[position], ctx.param_attrs(attrs, position).align().unwrap_or(Align::ONE));
        let source = if id == Intrinsic::MEMSET { byte(args[1])? } else { Source::Memory(writer, place(1)) };
        (place(0), ctx.as_int(args[2])?.to_u64()?, source)
    };
    (size > 0 && !view.is_invariant(editor, target.0)).then_some(Transfer { writer, target, size, source })
}

type Writers = SmallVec<[Inst; 4]>;

struct Finder<'f> {
    view: &'f LoopView,
    induction: &'f mut Induction,
    effects: &'f mut Effects,
    aliases: &'f mut Aliases,
    count: Count,
}

impl Finder<'_> {
    /// A transfer and the fills that follow it in memory, if they reach exactly to where the next iteration starts.
    fn writers(
        &mut self,
        editor: &Editor<'_>,
        (first, target): (&Transfer, &Recurrence),
        others: &[Transfer],
    ) -> Option<Writers> {
        let (mut writers, mut size) = (smallvec![first.writer], i128::from(first.size));
        while size < target.step().abs() {
            require(matches!(first.source, Source::Byte(_)))?;
            let mut alike = others.iter().filter(|it| it.source == first.source && !editor.is_erased(it.writer));
            let next = alike.find(|other| {
                let place = Recurrence::of(editor, self.view, self.induction, other.target.0);
                let gap = place.filter(|it| it.base == target.base).and_then(|it| it.sum.minus(&target.sum));
                gap.and_then(|gap| gap.as_constant()) == Some(size)
            })?;
            writers.push(next.writer);
            size += i128::from(next.size);
        }
        (size == target.step().abs()).then_some(writers)
    }

    /// Returns the instructions that it has erased.
    fn replace(&mut self, editor: &mut Editor<'_>, transfer: &Transfer, others: &[Transfer]) -> Option<Writers> {
        let (ctx, writer) = (editor.ctx, Some(transfer.writer).filter(|&it| !editor.is_erased(it))?);
        let target = Recurrence::of(editor, self.view, self.induction, transfer.target.0)?;
        let (writers, size) = (self.writers(editor, (transfer, &target), others)?, target.step().abs());
        let written = target.region(editor.attachments(writer))?;
        let (mut id, mut name, mut source, mut own) = (Intrinsic::MEMSET, "memset", None, writers.clone());
        if let Source::Memory(reader, (address, _)) = transfer.source {
            let recurrence =
                Recurrence::of(editor, self.view, self.induction, address).filter(|it| it.step() == target.step())?;
            let read = recurrence.region(editor.attachments(reader))?;
            let lasting = |region| self.effects.lasting(editor, region);
            (id, name) = (Intrinsic::MEMCPY, "memcpy");
            if self.aliases.may_overlap(editor, lasting(read), lasting(written)) {
                // Each byte must be read before it is overwritten, and by nothing but the copy.
                let lead = recurrence.sum.minus(&target.sum)?.wrapped(target.ty.int_width()?).as_constant()?;
                let is_alone = reader == writer || editor.has_one_use(reader);
                require(lead * target.step().signum() >= size && is_alone && recurrence.ty == target.ty)?;
                (id, name) = (Intrinsic::MEMMOVE, "memmove");
                own.push(reader);
            }
            require(!self.effects.may_write(editor, self.aliases, read, &own))?;
            source = Some(recurrence);
        }
        require(editor.policy().may_call_library(name))?;
        for written in writers.iter().map(|&writer| Region { tags: editor.attachments(writer), ..written }) {
            require(!self.effects.may_write(editor, self.aliases, written, &own))?;
            require(!self.effects.may_read(editor, self.aliases, written, &own))?;
        }

        let entrance = self.view.make_entrance(editor)?;
        let mut builder = editor.builder(Position::Before(entrance), editor.location(writer));
        // A loop that runs backwards reaches its lowest address last.
        let lowest = (target.step() < 0).then(|| expand_count(&mut builder, &self.count, 0, target.ty));
        let to = expand_value(&mut builder, &target, lowest);
        let from = match (transfer.source, &source) {
            (Source::Byte(byte), _) => byte,
            (_, recurrence) => expand_value(&mut builder, recurrence.as_ref()?, lowest),
        };
        let trips = expand_count(&mut builder, &self.count, 1, target.ty);
        let length = builder.mul(trips, ctx.small_int(target.ty, size as i64));
        let overloads: SmallVec<[Type; 3]> =
            [builder.ty(to), builder.ty(from)].into_iter().filter(|ty| ty.is_ptr()).chain([target.ty]).collect();
        let call = builder.intrinsic(Flags::NONE, id, &overloads, &[to, from, length, ctx.bool(false).into()]);
        let aligned = |list, position, align: Align| {
            ctx.with_attr(list, Place::Param(position), Attribute::Int(AttrKind::Align, align.bytes()))
        };
        let mut attrs = aligned(AttrList::default(), 0, transfer.target.1);
        if let Source::Memory(_, (_, align)) = transfer.source {
            attrs = aligned(attrs, 1, align);
        }
        editor.set_call_attrs(call, attrs);
        writers.iter().for_each(|&writer| editor.erase(writer));
        Some(writers)
    }
}
