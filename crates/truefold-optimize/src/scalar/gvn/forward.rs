//! Taking a load's value from an earlier access to the same bytes.
//!
//! ```text
//! store i32 %x, ptr %p
//! %low = load i8, ptr %p   =>   %low = trunc i32 %x to i8      ; on a little-endian target
//! ```

use truefold_analysis::memory::{Location, Region};
use truefold_ir::{Const, Context, Editor, Inst, Intrinsic, MdKind, Opcode, Position, Type, Value, fold, require};

/// The most bytes that are taken from a `memset`.
const MAX_FILLED: u64 = 64;

/// Where the value of a load can be had.
#[derive(Clone, Copy)]
pub(super) enum AvailableValue {
    Load(Inst),
    /// The value of a store, from this byte on.
    Store(Inst, u64),
    Constant(Const),
}

/// Whether a type is a number whose bits fill its bytes. Such a value is poison as a whole or not at all.
fn is_whole_number(ctx: &Context, ty: Type) -> bool {
    (ty.is_int() || ty.is_float())
        && ctx
            .size_in_bits(ty)
            .is_some_and(|bits| bits.is_power_of_two() && (8..=64).contains(&bits) || ty == Type::I128)
}

/// Whether a type is the bytes of a whole number, each of which may be poison alone.
fn is_bytes_of(ctx: &Context, bytes: Type, number: Type) -> bool {
    ctx.scalar_type(bytes) == Type::I8
        && is_whole_number(ctx, number)
        && ctx.fixed_lanes(bytes).is_some_and(|lanes| Some(lanes.into()) == ctx.store_size(number))
}

fn is_noundef(editor: &Editor<'_>, load: Inst) -> bool {
    editor.ctx.attachment(editor.attachments(load), MdKind::NOUNDEF).is_some()
}

/// Whether an earlier load gives all that a load of a type would, poison included.
pub(super) fn is_same_load(editor: &Editor<'_>, earlier: Inst, want: Type) -> bool {
    let (ctx, have) = (editor.ctx, editor.ty(earlier));
    have == want
        || is_whole_number(ctx, have) && is_whole_number(ctx, want) && ctx.store_size(have) == ctx.store_size(want)
        || is_bytes_of(ctx, have, want)
        || is_bytes_of(ctx, want, have) && is_noundef(editor, earlier)
}

impl AvailableValue {
    /// What a write leaves at a location, as a value of type `ty`. Pointers and integers do not stand for each other,
    /// since an integer has no provenance.
    pub fn of_write(editor: &Editor<'_>, write: Inst, location: &Location, ty: Type) -> Option<Self> {
        let ctx = editor.ctx;
        require(!editor.is_erased(write) && !editor.is_volatile(write))?;
        let offset = Location::new(editor, Region::written_by(editor, write)?).offset_of(location)?;
        let read = |contents: Const, offset: u64| {
            let has_provenance = |part| ctx.scalar_type(ctx.const_type(part)).is_ptr() && !ctx.is_zero(part);
            let value = fold::load_from(ctx, ty, contents, Some(offset.try_into().ok()?))?;
            (!ctx.any_part(value, has_provenance)).then_some(Self::Constant(value))
        };
        if editor.opcode(write) == Opcode::Store {
            let stored = editor.operand(write, 0);
            let have = editor.ty(stored);
            editor.op(write).access().filter(|access| access.is_unordered())?;
            let is_lane = ctx.fixed_lanes(have).is_some() && ctx.scalar_type(have) == ty && is_whole_number(ctx, ty);
            let fits = have == ty
                || is_whole_number(ctx, have) && is_whole_number(ctx, ty)
                || is_bytes_of(ctx, have, ty)
                || is_bytes_of(ctx, ty, have)
                || is_lane && offset % ctx.store_size(ty)? == 0;
            return if fits { Some(Self::Store(write, offset)) } else { read(stored.as_const()?, offset) };
        }
        let from = editor.arguments(write)[1];
        if editor.intrinsic_of(write) == Some(Intrinsic::MEMSET) {
            let (byte, size) = (ctx.as_int(from)?.to_u64()? as u8, location.size.filter(|&size| size <= MAX_FILLED)?);
            return read(ctx.byte_array(&vec![byte; size as usize]), 0);
        }
        let (global, start) = truefold_analysis::memory::constant_offset(editor, from);
        let contents = fold::constant_initializer(ctx, ctx.as_global(global)?)?;
        fold::load_from(ctx, ty, contents, Some(start.checked_add_unsigned(offset)?)).map(Self::Constant)
    }

    pub fn is_undef(self, editor: &Editor<'_>) -> bool {
        match self {
            Self::Load(_) => false,
            Self::Store(store, _) => editor.ctx.is_undef_or_poison(editor.operand(store, 0)),
            Self::Constant(constant) => editor.ctx.is_undef_or_poison(constant),
        }
    }

    /// The value for `load`. Any instructions that it takes go to `at`.
    pub fn materialize(self, editor: &mut Editor<'_>, load: Inst, at: Position) -> Value {
        let (ctx, ty, location) = (editor.ctx, editor.ty(load), editor.location(load));
        let (value, offset) = match self {
            Self::Constant(constant) => return constant.into(),
            Self::Store(store, offset) => (editor.operand(store, 0), offset),
            Self::Load(earlier) if editor.ty(earlier) == ty => {
                editor.stand_in(earlier, load);
                (earlier.into(), 0)
            }
            // What it claims of its value is true, or else it is undefined.
            Self::Load(earlier) if is_bytes_of(ctx, ty, editor.ty(earlier)) => (earlier.into(), 0),
            Self::Load(earlier) => {
                let says_nothing_of_value = |kind, _| {
                    matches!(kind, MdKind::TBAA | MdKind::ALIAS_SCOPE | MdKind::NOALIAS | MdKind::ACCESS_GROUP)
                };
                editor.set_attachments(
                    earlier,
                    ctx.filter_attachments(editor.attachments(earlier), says_nothing_of_value),
                );
                editor.stand_in(earlier, load);
                (earlier.into(), 0)
            }
        };
        let (have, mut builder) = (editor.ty(value), editor.builder(at, location));
        let [whole, part] = [have, ty].map(|ty| ctx.store_size(ty).unwrap_or(0));
        if whole == part {
            return builder.bitcast(value, ty);
        } else if have.is_vector() {
            return builder.extract_element(value, ctx.small_int(Type::I64, (offset / part) as i64));
        }
        let bits = builder.bitcast(value, Type::int(8 * whole as u32));
        let skipped = if ctx.layout().big_endian { whole - part - offset } else { offset };
        let shifted =
            if skipped == 0 { bits } else { builder.lshr(bits, ctx.small_int(builder.ty(bits), 8 * skipped as i64)) };
        let narrow = builder.trunc(shifted, Type::int(8 * part as u32));
        builder.bitcast(narrow, ty)
    }
}
