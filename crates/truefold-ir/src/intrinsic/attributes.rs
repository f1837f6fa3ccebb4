//! The attributes of intrinsics.
//!
//! The table has the function's, the result's and each parameter's, apart by `|`: `nounwind memory=0|range=0,1024`.

use super::{Intrinsic, table};
use crate::{AttrKind, AttrList, Attribute, Context, Int, Place, Type};

impl Intrinsic {
    /// The attributes of the intrinsic's declaration, given its function type.
    pub fn attributes(self, ctx: &Context, function_type: Type) -> AttrList {
        let signature = ctx.signature(function_type);
        let params = signature.params().iter().enumerate().map(|(index, &ty)| (Place::Param(index), ty));
        let places = [(Place::Function, Type::VOID), (Place::Result, signature.result())].into_iter().chain(params);
        places.zip(table::attributes(self.index()).split('|')).fold(AttrList::EMPTY, |list, ((place, ty), words)| {
            let attributes = words.split_terminator(' ').filter_map(|word| attribute(word, ctx.lane_width(ty)));
            ctx.with_attr_set(list, place, ctx.attr_set(attributes))
        })
    }
}

fn attribute(word: &str, width: Option<u32>) -> Option<Attribute> {
    let Some((keyword, payload)) = word.split_once('=') else {
        return AttrKind::from_keyword(word.as_bytes()).map(Attribute::Flag);
    };
    let bound = |digits: &str| Some(Int::signed(width?, digits.parse().ok()?));
    Some(match payload.split_once(',') {
        Some((lower, upper)) => Attribute::Range(bound(lower)?, bound(upper)?),
        None => Attribute::Int(AttrKind::from_keyword(keyword.as_bytes())?, payload.parse().ok()?),
    })
}
