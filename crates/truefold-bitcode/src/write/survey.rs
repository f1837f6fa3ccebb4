//! What a stretch of bodies needs from the module's tables.

use truefold_ir::metadata::Field;
use truefold_ir::{Attachments, Body, Const, Context, Detail, Inst, Md, Opcode, Value};

use crate::record::{Numbered, Tables};

/// Everything is listed in order of first use.
#[derive(Default)]
pub struct Survey {
    pub tables: Tables,
    pub constants: Numbered<Const>,
    pub attachments: Numbered<Attachments>,
    /// It may repeat itself.
    pub metadata: Vec<Md>,
    last_location: Option<Md>,
    last_scopes: [Option<Md>; 2],
}

impl Survey {
    pub fn of(ctx: &Context, bodies: &[Body]) -> Self {
        let mut survey = Self::default();
        for body in bodies {
            body.blocks().flat_map(|block| body.items(block)).for_each(|item| survey.item(ctx, body, item));
        }
        survey
    }

    #[inline]
    fn item(&mut self, ctx: &Context, body: &Body, item: Inst) {
        let (op, tables) = (body.op(item), &mut self.tables);
        tables.types.add(op.ty);
        self.constants.extend(constants(body, item));
        match op.detail {
            Detail::Gep(indexed) => tables.types.add(indexed),
            Detail::Alloca(alloca) => tables.types.add(alloca.allocated),
            Detail::Call(call) => {
                tables.types.add(call.signature);
                tables.attrs.add(call.attrs);
                tables.bundle_tags.extend(ctx.bundles(call.bundles).iter().map(|bundle| bundle.tag));
            }
            Detail::Record(record) => {
                self.metadata.push(record.variable);
                return self.metadata.extend(record.expression.into_iter().chain(body.location(item)));
            }
            _ => tables.scopes.extend(op.access().map(|access| access.scope).filter(Option::is_some)),
        }
        if !body.attachments(item).is_empty() {
            self.attachments.add(body.attachments(item));
        }
        if let Some(location) = body.location(item).filter(|&location| Some(location) != self.last_location) {
            let scopes = [Field::Scope, Field::InlinedAt].map(|field| ctx.node(location)?.get(field));
            if scopes != self.last_scopes {
                self.metadata.extend(scopes.into_iter().flatten());
            }
            (self.last_location, self.last_scopes) = (Some(location), scopes);
        }
    }
}

/// The constants among the operands of an item, and among the values that its metadata arguments wrap.
#[inline]
pub fn constants(body: &Body, item: Inst) -> impl Iterator<Item = Const> {
    let is_call = body.opcode(item).is_call() || body.opcode(item).is_pad();
    let unwrap = move |operand| unwrapped(body, operand, is_call);
    body.operands(item).iter().flat_map(unwrap).filter_map(|operand| operand.as_const())
}

#[inline]
fn unwrapped<'a>(body: &'a Body, operand: &'a Value, may_wrap: bool) -> &'a [Value] {
    match may_wrap.then(|| body.defined_by(*operand, Opcode::LocalMetadata)).flatten() {
        Some(wrapper) => body.operands(wrapper),
        None => std::slice::from_ref(operand),
    }
}
