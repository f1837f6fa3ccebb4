//! Which of two globals, or comdats, of one name the joined module keeps.

use truefold_ir::{ComdatKind, Context, GlobalData, Linkage};

/// A global in its module.
pub(crate) type Side<'a> = (&'a Context, &'a GlobalData);

fn size((ctx, data): Side<'_>) -> Option<u64> {
    data.variable().and_then(|_| ctx.alloc_size(data.ty))
}

/// How firmly a global holds its name.
fn strength(data: &GlobalData) -> u8 {
    match data.linkage {
        Linkage::ExternWeak => 0,
        _ if data.is_declaration() => 1,
        Linkage::AvailableExternally => 2,
        Linkage::LinkOnce | Linkage::LinkOnceOdr => 3,
        Linkage::Weak | Linkage::WeakOdr => 4,
        Linkage::Common => 5,
        _ => 6,
    }
}

/// Whether the added global takes the place of the one that is there.
pub(crate) fn added_wins(own: Side<'_>, added: Side<'_>) -> Result<bool, &'static str> {
    if own.1.address_space != added.1.address_space {
        return Err("lives in two address spaces");
    }
    match (own.1.linkage, added.1.linkage, strength(own.1), strength(added.1)) {
        (Linkage::Appending, ..) | (_, Linkage::Appending, ..)
            if !own.1.is_declaration() && !added.1.is_declaration() =>
        {
            Err("is appending in only one module")
        }
        (Linkage::Common, Linkage::Common, ..) => Ok(size(added) > size(own)),
        (.., 6, 6) => Err("is defined twice"),
        (.., held, claimed) => Ok(claimed > held),
    }
}

/// Whether the added comdat takes the place of the one that is there. `None` if both stay. Each comes with the global
/// of its name, and `have_same_contents` compares those.
pub(crate) fn added_comdat_wins(
    kinds: [ComdatKind; 2],
    leaders: [Option<Side<'_>>; 2],
    have_same_contents: impl FnOnce() -> bool,
) -> Result<Option<bool>, &'static str> {
    use ComdatKind::*;
    let sizes = || {
        leaders[0].and_then(size).zip(leaders[1].and_then(size)).ok_or("is chosen by its data, but names no variable")
    };
    match kinds {
        [Any, Any] => Ok(Some(false)),
        [NoDeduplicate, NoDeduplicate] => Ok(None),
        [Any | Largest, Any | Largest] => sizes().map(|(own, added)| Some(added > own)),
        [SameSize, SameSize] => {
            sizes().and_then(|(own, added)| (own == added).then_some(Some(false)).ok_or("has two sizes"))
        }
        [ExactMatch, ExactMatch] => {
            sizes().and_then(|_| have_same_contents().then_some(Some(false)).ok_or("has two contents"))
        }
        _ => Err("is chosen in two ways"),
    }
}
