//! Pointing the users of an alloca at its parts.

use std::ops::Range;

use rustc_hash::FxHashMap;
use truefold_analysis::evident::is_never_poison;
use truefold_ir::{
    Access, Align, Alloca, Builder, Detail, Editor, Flags, Inst, MdKind, Opcode, Position, Type, Use, Value,
};

use super::bits::{
    can_convert, convert, extract_bytes, extract_lanes, has_finer_lanes, insert_bytes, insert_lanes, integer_of,
    is_bytes,
};
use super::partition::Partition;
use super::shape::{self, Shape, lanes_type};
use super::slices::{Slice, accesses_through};
use super::{poison, relay, transfer};

use truefold_transform::piece_tags;

/// The alloca of a partition.
pub(super) struct Part {
    pub alloca: Inst,
    pub ty: Type,
    pub shape: Shape,
    pub align: Align,
    /// Whether it stays in memory for now, in the hope that its copies go.
    pub waits: bool,
    /// Whether what is copied into it is loaded as bytes, and frozen.
    pub loads_bytes: bool,
    /// Whether a reader would notice if poison spread within one of its lanes.
    is_read_finely: bool,
    /// Its bytes in the old alloca.
    pub start: u64,
    pub end: u64,
}

impl Part {
    /// Creates the alloca, unless the old one will do.
    pub fn new(editor: &mut Editor<'_>, old: Inst, partition: &Partition, may_wait: bool) -> Self {
        let Detail::Alloca(whole) = editor.op(old).detail else { unreachable!("only allocas are cut") };
        let (mut ty, mut shape) = shape::choose(editor, partition, whole.allocated);
        let may_wait = may_wait && partition.slices.iter().any(|slice| transfer::other_local(editor, slice).is_some());
        let loads_bytes = poison::may_spread(editor, partition, ty, shape, may_wait);
        let waits = loads_bytes && may_wait;
        if loads_bytes {
            let by_bytes = (!waits).then(|| poison::by_bytes(editor, partition, ty, shape)).flatten();
            (ty, shape) = by_bytes.unwrap_or((ty, Shape::Memory));
        }
        let is_read_finely = poison::fine_reads(editor, partition, ty).next().is_some();
        let (align, start, end) = (whole.align, partition.start, partition.end);
        let mut part = Self { alloca: old, ty, shape, align, waits, loads_bytes, is_read_finely, start, end };
        if ty != whole.allocated || partition.start != 0 {
            part.align = whole.align.at_offset(partition.start);
            if part.align <= editor.ctx.abi_align(ty) {
                part.align = editor.ctx.preferred_align(ty);
            }
            part.alloca = editor.insert_copy(Position::Before(old), old);
            let detail = Detail::Alloca(Alloca { allocated: ty, align: part.align, ..whole });
            editor.set_op(part.alloca, editor.op(old).with_detail(detail));
            if editor.name(old).is_some() {
                editor.derive_name(part.alloca, old, &format!(".sroa.{}", partition.start));
            }
        }
        part
    }

    pub fn size(&self) -> u64 {
        self.end - self.start
    }

    /// A pointer of type `pointer` to one of its bytes.
    pub fn address(&self, builder: &mut Builder<'_, '_>, offset: u64, pointer: Type) -> Value {
        let address = advance(builder, self.alloca.into(), offset);
        builder.addrspacecast(address, pointer)
    }

    /// Whether an access of some type to some bytes can be done by loading and storing the whole part.
    pub fn works_whole(&self, editor: &Editor<'_>, bytes: &Range<u64>, ty: Type) -> bool {
        match self.shape {
            Shape::Memory => false,
            Shape::Vector => true,
            Shape::Integer { .. } if ty.is_int() || is_bytes(editor.ctx, ty) => true,
            _ => *bytes == (0..self.size()) && can_convert(editor.ctx, self.ty, ty),
        }
    }

    /// The type in which some bytes leave or enter the part with the fewest casts.
    pub fn natural_type(&self, editor: &Editor<'_>, bytes: &Range<u64>) -> Type {
        match self.shape {
            _ if *bytes == (0..self.size()) => self.ty,
            Shape::Vector => lanes_type(editor.ctx, self.ty, self.lanes(editor, bytes).len() as u32),
            _ => integer_of(bytes.end - bytes.start),
        }
    }

    fn lanes(&self, editor: &Editor<'_>, bytes: &Range<u64>) -> Range<u32> {
        let lane = editor.ctx.store_size(editor.ctx.scalar_type(self.ty)).unwrap_or(1);
        (bytes.start / lane) as u32..(bytes.end / lane) as u32
    }

    fn load(&self, builder: &mut Builder<'_, '_>) -> Value {
        builder.load(self.ty, self.alloca, Access::plain(self.align)).into()
    }

    fn load_integer(&self, builder: &mut Builder<'_, '_>) -> Value {
        let whole = self.load(builder);
        convert(builder, whole, integer_of(builder.ctx().store_size(self.ty).unwrap_or(0)))
    }

    /// Reads some bytes as a type for which it [works whole](Self::works_whole).
    pub fn read(&self, builder: &mut Builder<'_, '_>, bytes: Range<u64>, ty: Type) -> Value {
        let value = match self.shape {
            Shape::Vector => {
                let (whole, lanes) = (self.load(builder), self.lanes(builder.editor, &bytes));
                extract_lanes(builder, whole, lanes)
            }
            Shape::Integer { .. } if ty.is_int() => {
                let whole = self.load_integer(builder);
                let read = extract_bytes(builder, whole, bytes);
                builder.zext(read, ty)
            }
            _ => self.load(builder),
        };
        convert(builder, value, ty)
    }

    /// Whether a value must be frozen before it is written, so that its poison spoils no other bytes.
    fn freezes(&self, editor: &Editor<'_>, written: Value) -> bool {
        let ty = editor.ty(written);
        let joins_lanes = ty.is_vector() && self.is_read_finely && has_finer_lanes(editor.ctx, ty, self.ty);
        (joins_lanes || self.shape == Shape::Integer { freezes: true }) && !is_never_poison(editor, written)
    }

    /// Writes some bytes from a type for which it [works whole](Self::works_whole).
    pub fn write(&self, builder: &mut Builder<'_, '_>, bytes: Range<u64>, mut value: Value) {
        if self.freezes(builder.editor, value) {
            value = builder.freeze(value);
        }
        if self.shape == Shape::Vector && bytes != (0..self.size()) {
            let (natural, lanes) = (self.natural_type(builder.editor, &bytes), self.lanes(builder.editor, &bytes));
            let (new, whole) = (convert(builder, value, natural), self.load(builder));
            value = insert_lanes(builder, whole, new, lanes);
        } else if !can_convert(builder.ctx(), builder.ty(value), self.ty) {
            let (piece, whole) =
                (convert(builder, value, integer_of(bytes.end - bytes.start)), self.load_integer(builder));
            value = insert_bytes(builder, whole, piece, bytes.start);
        }
        let value = convert(builder, value, self.ty);
        builder.store(value, self.alloca, Access::plain(self.align));
    }
}

/// A pointer some bytes further on in the same object.
pub(super) fn advance(builder: &mut Builder<'_, '_>, pointer: Value, offset: u64) -> Value {
    if offset == 0 {
        return pointer;
    }
    let index = builder.ctx().small_int(builder.ctx().index_type(builder.ty(pointer)), offset as i64);
    builder.gep(Flags::INBOUNDS | Flags::NUSW, Type::I8, pointer, &[index.into()])
}

/// The users of a part, once they are rewritten.
pub(super) struct Users {
    /// The phis and selects among them.
    pub merges: Vec<Inst>,
    /// Whether each loads or stores the whole part as its own type.
    pub are_promotable: bool,
}

/// Rewrites the users of one alloca.
pub(super) struct Rewriter {
    pub old: Inst,
    /// Users that have been replaced, and go once every part has seen them.
    pub replaced: Vec<Inst>,
    /// For each load that is cut, what its pieces so far add up to.
    assembled: FxHashMap<Inst, Value>,
    /// Allocas on the other side of a copy that has been cut.
    pub copied_with: Vec<Inst>,
}

impl Rewriter {
    pub fn new(old: Inst) -> Self {
        Self { old, replaced: Vec::new(), assembled: FxHashMap::default(), copied_with: Vec::new() }
    }

    /// Rewrites the users of one part.
    pub fn rewrite(&mut self, editor: &mut Editor<'_>, part: &Part, slices: &[Slice]) -> Users {
        let (mut merges, mut are_promotable) = (Vec::new(), true);
        for slice in slices {
            let bytes = slice.start.max(part.start) - part.start..slice.end.min(part.end) - part.start;
            are_promotable &= match slice.ty {
                Some(ty) => self.access(editor, part, slice, ty, bytes),
                None if slice.is_bulk() => transfer::rewrite(self, editor, part, slice, bytes),
                None => {
                    redirect_merge(editor, part, slice.used, bytes.start);
                    merges.push(slice.used.user);
                    false
                }
            };
        }
        merges.sort_unstable_by_key(|merge| merge.index());
        merges.dedup();
        Users { merges, are_promotable }
    }

    pub fn finish(&mut self, editor: &mut Editor<'_>) {
        for user in std::mem::take(&mut self.replaced) {
            if let Some(value) = self.assembled.remove(&user) {
                editor.replace(user, value);
            }
            editor.erase(user);
        }
    }

    /// Rewrites a load or a store. Says whether what it leaves allows the part to be promoted.
    fn access(
        &mut self,
        editor: &mut Editor<'_>,
        part: &Part,
        slice: &Slice,
        own_type: Type,
        bytes: Range<u64>,
    ) -> bool {
        let user = slice.used.user;
        let access = editor.op(user).access().expect("a load or a store");
        let size = bytes.end - bytes.start;
        let is_cut = size < slice.end - slice.start;
        let overhangs = slice.divisible && editor.ctx.store_size(own_type) > Some(size);
        let ty = if is_cut || overhangs { integer_of(size) } else { own_type };
        let works_whole = !access.volatile && part.works_whole(editor, &bytes, ty);
        let is_promotable = works_whole || !access.volatile && ty == part.ty && bytes.start == 0;
        let access = Access { align: part.align.at_offset(bytes.start), ..access };
        let pointer =
            editor.ty(if access.volatile { editor.operand(user, slice.used.position) } else { part.alloca.into() });
        let is_frozen = editor.opcode(user) == Opcode::Store && part.freezes(editor, editor.operand(user, 0));
        if ty == own_type && (!works_whole || ty == part.ty && bytes.start == 0 && !is_frozen) {
            let address = part.address(&mut editor.before(user), bytes.start, pointer);
            editor.set_operand(user, slice.used.position, address);
            tag_as_scalar(editor, user, size);
            editor.set_op(user, editor.op(user).with_detail(Detail::Access(access)));
            return is_promotable;
        }
        // Where these bytes are in the value that the user moves.
        let skipped = part.start + bytes.start - slice.start;
        let tags = piece_tags(editor, user, skipped..skipped + size, false);
        let is_inside = editor.ctx.store_size(own_type) == Some(slice.end - slice.start);
        let partner = (is_cut && is_inside).then(|| relay::partner(editor, user, self.old)).flatten();
        let builder = &mut editor.before(user);
        if builder.editor.opcode(user) == Opcode::Store {
            let mut value = builder.editor.operand(user, 0);
            if let Some(load) = partner {
                value = relay::piece(builder.editor, load, skipped..skipped + size, None).into();
            } else if ty != own_type {
                value = extract_bytes(builder, value, skipped..skipped + size);
            }
            if works_whole {
                part.write(builder, bytes, value);
            } else {
                let address = part.address(builder, bytes.start, pointer);
                let store = builder.store(value, address, Access::plain(access.align));
                builder.editor.set_attachments(store, tags);
            }
        } else {
            let mut value = if works_whole {
                part.read(builder, bytes, ty)
            } else {
                let address = part.address(builder, bytes.start, pointer);
                let load = builder.load(ty, address, Access::plain(access.align));
                builder.editor.set_attachments(load, tags);
                load.into()
            };
            let is_needed = builder.editor.is_used(user);
            if let Some(store) = partner {
                relay::piece(builder.editor, store, skipped..skipped + size, Some(value));
            } else if ty != own_type && is_needed {
                let so_far = self.assembled.get(&user).copied().unwrap_or_else(|| builder.ctx().undef(own_type).into());
                value = insert_bytes(builder, so_far, value, skipped);
            }
            self.assembled.extend((partner.is_none() && (is_needed || ty == own_type)).then_some((user, value)));
        }
        self.replaced.push(user);
        self.replaced.extend(partner);
        is_promotable
    }
}

/// Alias analysis reads only the `!tbaa` of a load or a store, so a list of fields makes way for that.
fn tag_as_scalar(editor: &mut Editor<'_>, access: Inst, size: u64) {
    let (ctx, all) = (editor.ctx, editor.attachments(access));
    if ctx.attachment(all, MdKind::TBAA_STRUCT).is_some() {
        let tag = ctx.attachment(piece_tags(editor, access, 0..size, false), MdKind::TBAA);
        let rest = ctx.with_attachment(all, MdKind::TBAA_STRUCT, None);
        editor.set_attachments(access, ctx.with_attachment(rest, MdKind::TBAA, tag));
    }
}

/// Gives a phi or a select the address in the part, which may be less aligned than the old one.
fn redirect_merge(editor: &mut Editor<'_>, part: &Part, Use { user, position }: Use, offset: u64) {
    let (old, ty) = (editor.operand(user, position), editor.ty(user));
    let address = match editor.opcode(user) {
        Opcode::Select => part.address(&mut editor.before(user), offset, ty),
        _ => {
            // A block may be named by several arms, which must agree: an earlier one may have been given the address.
            let from = editor.operand(user, position + 1);
            let done =
                editor.incoming(user).find(|&(value, block)| from == block.into() && value != old).map(|arm| arm.0);
            let at = old.as_inst().filter(|&old| editor.opcode(old) != Opcode::Alloca);
            let at = at.map_or(Position::After(part.alloca), Position::Before);
            done.unwrap_or_else(|| part.address(&mut editor.builder(at, None), offset, ty))
        }
    };
    editor.set_operand(user, position, address);
    for inst in accesses_through(editor, user).unwrap_or_default() {
        if let Detail::Access(access) = editor.op(inst).detail {
            let align = access.align.min(part.align.at_offset(offset));
            editor.set_op(inst, editor.op(inst).with_detail(Detail::Access(Access { align, ..access })));
        }
    }
}
