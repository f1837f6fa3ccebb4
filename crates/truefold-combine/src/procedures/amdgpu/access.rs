//! Loads and stores of buffers and images, which take a register for each component.

use smallvec::SmallVec;
use truefold_ir::{Editor, Inst, Intrinsic, Opcode, Type, Value};
use truefold_lower::Gpu;
use truefold_transform::require;

use super::super::vector::scalar_at;
use super::{Arguments, call_like, first_lanes, name_of, number};

/// How a load finds its components.
enum Layout {
    /// Side by side in memory, from the offset that is this argument.
    Bytes(usize),
    /// By a format, always from the first.
    Formatted,
    /// Those of an image that the first argument, a mask, names.
    Masked,
}

fn layout_of(name: &str) -> Option<Layout> {
    let image = |kind: &str| kind.starts_with("sample.") || kind.starts_with("load.") || kind.starts_with("get");
    let (family, rest) = name.split_once('.')?;
    match (family, rest.trim_start_matches("ptr.")) {
        ("raw" | "s", "buffer.load") => Some(Layout::Bytes(1)),
        ("struct", "buffer.load") => Some(Layout::Bytes(2)),
        ("raw" | "struct", "buffer.load.format" | "tbuffer.load") => Some(Layout::Formatted),
        ("image", kind) if image(kind) || kind.starts_with("msaa.load.x.") => Some(Layout::Masked),
        _ => None,
    }
}

/// The positions of the bits that are set, from the lowest.
fn ones(mask: u32) -> impl Iterator<Item = u32> + Clone {
    (0..u32::BITS).filter(move |bit| mask >> bit & 1 == 1)
}

/// Loads only the lanes that are read, and says whether that changed the call.
///
/// ```text
/// %v = <4 x float> buffer.load(%buffer, %offset)      =>    %x = float buffer.load(%buffer, %offset + 8)
/// %x = extractelement %v, 2
/// ```
pub(in super::super) fn trim_load(ed: &mut Editor<'_>, call: Inst, demanded: u128) -> Option<()> {
    let (ctx, name, whole) = (ed.ctx, name_of(ed, call)?, ed.ty(call));
    let (layout, count, lane) = (layout_of(name)?, ctx.fixed_lanes(whole)?, ctx.scalar_type(whole));
    let demanded = u32::try_from(demanded).ok().filter(|&lanes| lanes != 0 && count <= 16)?;
    let (first, end) = (demanded.trailing_zeros(), demanded.ilog2() + 1);
    let mut args = Arguments::from_slice(ed.arguments(call));
    let mut skipped = None;
    let kept: SmallVec<[u32; 4]> = match layout {
        // The scalar unit would load four words for three.
        Layout::Bytes(_) if name.starts_with("s.") && (first, end) == (1, 4) => (0..end).collect(),
        Layout::Bytes(offset) => {
            let bits = ctx.size_in_bits(lane).filter(|bits| bits % 8 == 0)?;
            skipped = (first > 0).then_some((offset, u64::from(first) * bits / 8));
            (first..end).collect()
        }
        Layout::Formatted => (0..end).collect(),
        Layout::Masked => {
            let components = ones(number(ed, args[0])? & 0xf).zip(0..count);
            let wanted = components.filter(|(_, lane)| demanded >> lane & 1 == 1);
            args[0] = ctx.small_int(Type::I32, wanted.clone().map(|(component, _)| 1 << component).sum()).into();
            wanted.map(|(_, lane)| lane).collect()
        }
    };
    require((1..count as usize).contains(&kept.len()))?;
    if let Some((offset, bytes)) = skipped {
        args[offset] = ed.before(call).add(args[offset], ctx.small_int(Type::I32, bytes as i64));
    }
    let ty = if kept.len() == 1 { lane } else { ctx.vector_type(lane, kept.len() as u32) };
    let id = ed.intrinsic_of(call)?;
    let narrow = call_like(ed, call, id, ty, &args);
    ed.take_name(narrow, call);
    let place = |lane| kept.iter().position(|&it| it == lane).map(|at| at as u32);
    let spread = match kept[..] {
        [only] => ed.before(call).insert_element(ctx.poison(whole), narrow, ctx.small_int(Type::I64, only.into())),
        _ => ed.before(call).shuffle(narrow, ctx.poison(ty), &(0..count).map(place).collect::<SmallVec<[_; 4]>>()),
    };
    ed.replace(call, spread);
    Some(())
}

pub(super) fn simplify(ed: &mut Editor<'_>, call: Inst, name: &str) -> Option<()> {
    let (id, args) = without_default_argument(ed, call, name).or_else(|| without_default_components(ed, call, name))?;
    let simpler = call_like(ed, call, id, ed.ty(call), &args);
    if ed.is_used(call) {
        ed.replace_uses(call, simpler);
        ed.take_name(simpler, call);
    }
    ed.erase(call);
    Some(())
}

/// A mip level, a level of detail, a bias or an offset of zero has a form of its own that takes none.
fn without_default_argument(ed: &Editor<'_>, call: Inst, name: &str) -> Option<(Intrinsic, Arguments)> {
    let (args, name) = (ed.arguments(call), name.strip_prefix("image.")?);
    // The mask comes first, then the offset and the bias. The level comes before the resource and what follows it.
    let (mip, detail) = (args.len().checked_sub(4), args.len().checked_sub(6));
    let bias = Some(1 + usize::from(name.contains(".o.")));
    let forms = [(".mip.", ".", mip), (".l.", ".lz.", detail), (".b.", ".", bias), (".o.", ".", Some(1))];
    forms.into_iter().find_map(|(part, instead, position)| {
        let position = position.filter(|&at| name.contains(part) && ed.ctx.is_zero(args[at]))?;
        let id = Intrinsic::from_name(format!("llvm.amdgcn.image.{}", name.replacen(part, instead, 1)))?;
        let mut rest = Arguments::from_slice(args);
        rest.remove(position);
        let types: SmallVec<[Type; 8]> = rest.iter().map(|&arg| ed.ty(arg)).collect();
        id.match_type(ed.ctx, ed.ctx.function_type(ed.ty(call), &types, false)).map(|_| (id, rest))
    })
}

/// A formatted store fills in the components that it is not given.
fn without_default_components(ed: &mut Editor<'_>, call: Inst, name: &str) -> Option<(Intrinsic, Arguments)> {
    let is_image = name.starts_with("image.store.");
    require(is_image || name.ends_with("buffer.store.format") || name.ends_with("tbuffer.store"))?;
    let (ctx, mut args) = (ed.ctx, Arguments::from_slice(ed.arguments(call)));
    let (data, count) = (args[0], ctx.fixed_lanes(ed.ty(args[0]))?);
    let mask = if is_image { number(ed, args[1])? & 0xf } else { 0xf };
    let stored = Some(count.min(mask.count_ones())).filter(|&stored| stored > 0)?;
    let repeats_first = Gpu::of(ed)?.repeats_first_component()?;
    let is_default = |lane| {
        let scalar: Option<Value> = scalar_at(ed, data, lane);
        let is_filled_in = match repeats_first {
            true => scalar.is_some() && scalar == scalar_at(ed, data, 0) || is_same_lane(ed, data, lane),
            false => scalar.is_some_and(|it| ctx.is_zero(it)),
        };
        is_filled_in || scalar.is_some_and(|it| ctx.is_undef_or_poison(it))
    };
    let kept =
        Some((1..stored).rfind(|&lane| !is_default(lane)).map_or(1, |last| last + 1)).filter(|&it| it < count)?;
    args[0] = first_lanes(ed, call, data, kept);
    if is_image {
        args[1] = ctx.small_int(Type::I32, ones(mask).take(kept as usize).map(|bit| 1 << bit).sum()).into();
    }
    Some((ed.intrinsic_of(call)?, args))
}

/// Whether a shuffle takes a lane from where it takes its first.
fn is_same_lane(ed: &Editor<'_>, vector: Value, lane: u32) -> bool {
    let mask = ed.defined_by(vector, Opcode::ShuffleVector).and_then(|it| ed.operand(it, 2).as_const());
    mask.is_some_and(|mask| ed.ctx.member(mask, lane.into()) == ed.ctx.member(mask, 0))
}
