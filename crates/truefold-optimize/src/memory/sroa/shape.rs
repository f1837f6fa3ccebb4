//! The type of a partition, and how the accesses to some of its bytes become operations on values.

use smallvec::SmallVec;
use truefold_ir::{Context, Editor, Type, TypeKind, require};

use super::bits::{can_convert, integer_of, is_bytes};
use super::partition::Partition;
use super::slices::Slice;

/// The most lanes of a vector that is made up for a partition.
const MAX_LANES: u64 = 1 << 16;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Shape {
    /// Each use stays as it is, for the sake of [poison](super::poison).
    Memory,
    /// Only an access to all the bytes leaves memory.
    Plain,
    /// Bytes are shifted into and out of one integer. If it is written in pieces, each value is frozen first, since
    /// poison would spoil the other bytes, and outlast the stores that replace it.
    Integer { freezes: bool },
    /// Lanes are inserted and extracted.
    Vector,
}

/// Chooses a type for some bytes of an alloca of type `allocated`.
pub(super) fn choose(editor: &Editor<'_>, partition: &Partition, allocated: Type) -> (Type, Shape) {
    let (ctx, size) = (editor.ctx, partition.size());
    let vector = vector_type(editor, partition).map(|ty| (ty, Shape::Vector));
    if let Some((ty, _)) = vector.filter(|&(ty, _)| ctx.scalar_type(ty).is_float() && ctx.fixed_lanes(ty) > Some(1)) {
        return (ty, Shape::Vector);
    }
    let widened = |ty: Type| {
        require(fits_an_integer(editor, partition, ty))?;
        let freezes = partition.is_written_in_pieces();
        // A vector's type would promise that its lanes keep their poison apart.
        let ty = if ty.is_vector() { integer_of(ctx.store_size(ty)?) } else { ty };
        (!freezes || !editor.policy().tracks_uninitialized()).then_some((ty, Shape::Integer { freezes }))
    };
    let spans = |&ty: &Type| ctx.alloc_size(ty) >= Some(size);
    let legal = u32::try_from(size.saturating_mul(8)).ok().filter(|&bits| ctx.is_legal_int(bits)).map(Type::int);

    let exact = partition.slices.iter().filter(|slice| partition.matches(slice) && !slice.is_bulk());
    let is_odd = |ty: Type| ty.int_width().is_some_and(|bits| bits % 8 != 0 || u64::from(bits / 8) > size);
    let mut types = exact.map(|slice| slice.ty).filter(|ty| !ty.is_some_and(is_odd));
    let integer = types.clone().flatten().find(|ty| ty.is_int()).filter(spans);
    let first = types.next().flatten();
    if let Some(common) = first.filter(|_| types.all(|ty| ty == first)).filter(spans) {
        return vector.or_else(|| widened(common)).unwrap_or((common, Shape::Plain));
    }
    let Some(mut member) = member_type(ctx, allocated, partition.start, size) else {
        return (integer.or(legal).unwrap_or_else(|| ctx.array_type(Type::I8, size)), Shape::Plain);
    };
    let is_float_or_vector = |ty: Type| ty.is_float() || ty.is_vector();
    if is_float_or_vector(member)
        && !editor.policy().may_use_floats()
        && !partition.slices.iter().any(|slice| slice.ty.is_some_and(is_float_or_vector))
    {
        member = ctx.array_type(Type::I8, size);
    }
    if matches!(ctx.type_kind(member), TypeKind::Array(array) if array.element.is_int()) {
        member = legal.unwrap_or(member);
    }
    widened(member).or(vector).or_else(|| widened(integer?)).unwrap_or((member, Shape::Plain))
}

/// The member of a type, or the run of members, that takes exactly these bytes.
fn member_type(ctx: &Context, mut ty: Type, mut offset: u64, size: u64) -> Option<Type> {
    loop {
        let whole = ctx.alloc_size(ty)?;
        if offset == 0 && whole == size {
            return Some(unwrapped(ctx, ty));
        }
        whole.checked_sub(offset).filter(|&rest| rest >= size)?;
        if let TypeKind::Struct(Some(body)) = ctx.type_kind(ty) {
            let offsets = &ctx.struct_layout(ty)?.offsets;
            let first = ctx.struct_layout(ty)?.field_at(offset)?;
            let inner = offset - offsets[first];
            if inner + size <= ctx.alloc_size(body.fields[first])? {
                (ty, offset) = (body.fields[first], inner);
                continue;
            }
            let end = offsets.partition_point(|&start| start < offset + size);
            let ends_there = offsets.get(end).copied().unwrap_or(whole) == offset + size;
            let run = (inner == 0 && ends_there).then(|| ctx.struct_type(&body.fields[first..end], body.packed));
            return run.filter(|&run| ctx.alloc_size(run) == Some(size));
        }
        let element = ctx.member_type(ty, 0)?;
        let stride = ctx.alloc_size(element).filter(|&stride| stride != 0)?;
        if offset % stride + size > stride {
            let is_run = offset.is_multiple_of(stride) && size.is_multiple_of(stride);
            return is_run.then(|| ctx.array_type(element, size / stride));
        }
        (ty, offset) = (element, offset % stride);
    }
}

/// A type without the arrays and structures around it that add nothing to its size.
fn unwrapped(ctx: &Context, mut ty: Type) -> Type {
    while ty.is_aggregate()
        && let Some(inner) = ctx.member_type(ty, ctx.struct_layout(ty).and_then(|l| l.field_at(0)).unwrap_or(0) as u64)
        && ctx.size_in_bits(inner) >= ctx.size_in_bits(ty)
    {
        ty = inner;
    }
    ty
}

/// Whether every use can work on the bits of one integer, and one of them takes all those bits.
fn fits_an_integer(editor: &Editor<'_>, partition: &Partition, ty: Type) -> bool {
    let ctx = editor.ctx;
    let Some(size) = ctx.store_size(ty).filter(|&size| (1..=u64::from(Type::MAX_INT_WIDTH / 8)).contains(&size)) else {
        return false;
    };
    let bits = size as u32 * 8;
    let is_whole = |slice: &Slice| (slice.start, slice.end) == (partition.start, partition.start + size);
    let fits = |slice: &Slice| {
        let suits = match slice.ty {
            Some(used) if slice.start < partition.start || ctx.store_size(used) > Some(size) => false,
            Some(used) if used.is_int() => used.int_width().is_some_and(|width| width % 8 == 0),
            Some(used) if is_whole(slice) => can_convert(ctx, ty, used),
            // This is what a copy from other memory has become. It is frozen, as any piece is.
            Some(used) => is_bytes(ctx, used) && slice.writes(),
            None => slice.divisible,
        };
        suits && slice.end - partition.start <= size && !slice.volatile
    };
    let takes_all = |slice: &Slice| is_whole(slice) && slice.ty.is_some_and(|t| !t.is_vector());
    let only_tails = || partition.slices.iter().all(|slice| slice.start < partition.start) && ctx.is_legal_int(bits);
    can_convert(ctx, ty, Type::int(bits))
        && partition.slices.iter().all(fits)
        && (partition.slices.iter().any(takes_all) || only_tails())
}

/// A vector type, suggested by a whole access, whose lanes every use respects.
fn vector_type(editor: &Editor<'_>, partition: &Partition) -> Option<Type> {
    let ctx = editor.ctx;
    let accesses = || partition.slices.iter().filter_map(|slice| Some((slice, slice.ty?)));
    let whole = accesses().filter(|(slice, ty)| ty.is_vector() && partition.matches(slice));
    let mut candidates: SmallVec<[Type; 4]> = SmallVec::new();
    whole.for_each(|(_, ty)| add_new(&mut candidates, ty));
    let bits = ctx.size_in_bits(*candidates.first()?).filter(|&bits| bits == partition.size() * 8)?;
    if candidates.iter().any(|&ty| ctx.size_in_bits(ty) != Some(bits)) {
        return None;
    }
    // A scalar of another size than the lanes suggests lanes of its own.
    for (_, ty) in accesses().filter(|(_, ty)| ty.is_int() || ty.is_float()) {
        let lane = ctx.size_in_bits(ty)?;
        let is_new = candidates.iter().any(|&known| ctx.size_in_bits(ctx.scalar_type(known)) != Some(lane));
        if is_new && lane < bits && bits % lane == 0 && bits / lane < MAX_LANES {
            add_new(&mut candidates, ctx.vector_type(ty, (bits / lane) as u32));
        }
    }
    let holds_pointers = |ty: &Type| ctx.scalar_type(*ty).is_ptr();
    if candidates.iter().any(holds_pointers) {
        candidates.retain(|ty| holds_pointers(ty));
    } else if candidates.len() > 1 {
        let as_integers = |ty| Some(ctx.with_scalar_type(ty, Type::int(ctx.size_in_bits(ctx.scalar_type(ty))? as u32)));
        candidates = candidates.into_iter().filter_map(as_integers).collect();
        candidates.sort_by_key(|&ty| ctx.fixed_lanes(ty));
    }
    candidates.into_iter().find(|&ty| partition.slices.iter().all(|slice| respects_lanes(editor, partition, slice, ty)))
}

fn add_new(types: &mut SmallVec<[Type; 4]>, ty: Type) {
    const MAX_CANDIDATES: usize = 16;
    if !types.contains(&ty) && types.len() < MAX_CANDIDATES {
        types.push(ty);
    }
}

fn respects_lanes(editor: &Editor<'_>, partition: &Partition, slice: &Slice, vector: Type) -> bool {
    let (ctx, share) = (editor.ctx, partition.share(slice));
    let Some(lane) = ctx.size_in_bits(ctx.scalar_type(vector)).filter(|bits| bits % 8 == 0).map(|bits| bits / 8) else {
        return false;
    };
    if share.start % lane != 0 || share.end % lane != 0 || slice.volatile {
        return false;
    }
    let bytes = share.end - share.start;
    let lanes = lanes_type(ctx, vector, (bytes / lane) as u32);
    match slice.ty {
        Some(_) if bytes < slice.end - slice.start => can_convert(ctx, lanes, Type::int(bytes as u32 * 8)),
        Some(ty) => can_convert(ctx, lanes, ty),
        None => slice.divisible && slice.is_bulk() && can_be_filled(ctx, lanes),
    }
}

/// The type of some lanes of a vector: one lane is a scalar.
pub(super) fn lanes_type(ctx: &Context, vector: Type, count: u32) -> Type {
    if count == 1 { ctx.scalar_type(vector) } else { ctx.vector_type(ctx.scalar_type(vector), count) }
}

/// Whether a value of this type can be made of bytes.
pub(super) fn can_be_filled(ctx: &Context, ty: Type) -> bool {
    let lane = ctx.scalar_type(ty);
    let bits = ctx.size_in_bits(lane).filter(|&bits| bits % 8 == 0 && (8..=Type::MAX_INT_WIDTH.into()).contains(&bits));
    bits.is_some_and(|bits| can_convert(ctx, Type::int(bits as u32), lane))
}
