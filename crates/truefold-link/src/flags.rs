//! Joining `!llvm.module.flags`. Each flag is `!{behaviour, name, value}`, and its behaviour says how.

use truefold_ir::{Context, Md};

use crate::LinkError;

const ERROR: u64 = 1;
const WARNING: u64 = 2;
const REQUIRE: u64 = 3;
const OVERRIDE: u64 = 4;
const APPEND: u64 = 5;
const APPEND_UNIQUE: u64 = 6;
const MAX: u64 = 7;
const MIN: u64 = 8;

#[derive(Clone, Copy)]
struct Flag {
    behaviour: u64,
    name: Md,
    value: Md,
    whole: Md,
}

fn number(ctx: &Context, md: Md) -> Option<u64> {
    ctx.as_int(ctx.md_as_constant(md)?)?.to_u64()
}

impl Flag {
    fn read(ctx: &Context, whole: Md) -> Option<Self> {
        let node = ctx.node(whole)?;
        Some(Self { behaviour: number(ctx, node.item(0)?)?, name: node.item(1)?, value: node.item(2)?, whole })
    }

    fn with_value(self, ctx: &Context, value: Md) -> Self {
        let behaviour = ctx.node(self.whole).and_then(|node| node.item(0));
        Self { value, whole: ctx.md_tuple([behaviour, Some(self.name), Some(value)]), ..self }
    }

    /// What a flag that takes the least value comes to where one module lacks it.
    fn alone(self, ctx: &Context) -> Self {
        let zero =
            ctx.md_as_constant(self.value).filter(|_| self.behaviour == MIN).map(|it| ctx.zero(ctx.const_type(it)));
        zero.map_or(self, |zero| self.with_value(ctx, ctx.md_constant(zero)))
    }

    fn complaint(self, ctx: &Context, what: &str) -> String {
        format!("the module flag '{}' {what}", ctx.md_as_string(self.name).unwrap_or_default().escape_ascii())
    }
}

/// The flags of two modules together. Both lists are in the context of the joined module.
pub(crate) fn join(ctx: &Context, own: &[Md], added: &[Md], warnings: &mut Vec<String>) -> Result<Vec<Md>, LinkError> {
    let [own, added] = [own, added].map(|list| list.iter().filter_map(|&md| Flag::read(ctx, md)).collect::<Vec<_>>());
    let is_namesake = |a: &Flag, b: &Flag| {
        if a.behaviour == REQUIRE || b.behaviour == REQUIRE { a.whole == b.whole } else { a.name == b.name }
    };
    let mut joined = Vec::new();
    for flag in &own {
        joined.push(match added.iter().find(|other| is_namesake(flag, other)) {
            Some(&other) => join_two(ctx, *flag, other, warnings)?,
            None if added.is_empty() => *flag,
            None => flag.alone(ctx),
        });
    }
    let new = added.iter().filter(|flag| !own.iter().any(|other| is_namesake(flag, other)));
    joined.extend(new.map(|flag| if own.is_empty() { *flag } else { flag.alone(ctx) }));
    for flag in joined.iter().filter(|flag| flag.behaviour == REQUIRE) {
        let wanted = ctx.node(flag.value).map(|pair| (pair.item(0), pair.item(1)));
        if !joined.iter().any(|other| wanted == Some((Some(other.name), Some(other.value)))) {
            return Err(LinkError(flag.complaint(ctx, "requires a value that another flag does not have")));
        }
    }
    Ok(joined.into_iter().map(|flag| flag.whole).collect())
}

fn join_two(ctx: &Context, own: Flag, other: Flag, warnings: &mut Vec<String>) -> Result<Flag, LinkError> {
    let items = |flag: Flag| ctx.node(flag.value).into_iter().flat_map(|list| list.items());
    let differs = own.value != other.value;
    Ok(match (own.behaviour, other.behaviour) {
        (ERROR, ERROR) | (OVERRIDE, OVERRIDE) if differs => {
            return Err(LinkError(own.complaint(ctx, "has two values")));
        }
        (OVERRIDE, _) | (ERROR, ERROR) | (REQUIRE, REQUIRE) => own,
        (_, OVERRIDE) => other,
        (APPEND, APPEND) => own.with_value(ctx, ctx.md_tuple(items(own).chain(items(other)))),
        (APPEND_UNIQUE, APPEND_UNIQUE) => {
            let mut seen = rustc_hash::FxHashSet::default();
            own.with_value(ctx, ctx.md_tuple(items(own).chain(items(other)).filter(|&item| seen.insert(item))))
        }
        (WARNING | MAX, WARNING | MAX) | (WARNING | MIN, WARNING | MIN) => {
            if differs && (own.behaviour == WARNING || other.behaviour == WARNING) {
                warnings.push(own.complaint(ctx, "has two values"));
            }
            let (shape, [first, second]) =
                (if own.behaviour == WARNING { other } else { own }, [own, other].map(|it| number(ctx, it.value)));
            let takes_other = shape.behaviour == MAX && second > first || shape.behaviour == MIN && second < first;
            shape.with_value(ctx, if takes_other { other.value } else { own.value })
        }
        _ => return Err(LinkError(own.complaint(ctx, "has two behaviours"))),
    })
}
