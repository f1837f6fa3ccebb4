//! Finds the first bad constant or metadata node that a module uses. This runs only once one is known to exist.

use super::{Check, Locate, constant, debug_node};
use crate::metadata::MdMap;
use crate::{Body, Const, ConstKind, Context, Detail, GlobalData, GlobalKind, Inst, Md, Module};

enum Item {
    Constant(Const),
    Metadata(Md),
}

struct Walk<'a> {
    ctx: &'a Context,
    constants: Vec<bool>,
    nodes: MdMap<bool>,
    pending: Vec<Item>,
}

pub fn check_all_in_use(module: &Module) -> Check {
    let ctx = &module.ctx;
    let constants = vec![false; ctx.const_count()];
    let mut walk = Walk { ctx, constants, nodes: MdMap::default(), pending: Vec::new() };
    for &global in &module.globals {
        walk.global(ctx.global(global)).in_global(ctx, global)?;
    }
    for body in &module.bodies {
        for item in body.blocks().flat_map(|block| body.items(block)) {
            walk.inst(body, item).at_inst(item).in_global(ctx, body.function())?;
        }
    }
    walk.pending.extend(module.named_metadata.iter().flat_map(|(_, nodes)| nodes).map(|&md| Item::Metadata(md)));
    walk.drain()
}

impl Walk<'_> {
    fn global(&mut self, data: &GlobalData) -> Check {
        for constant in constant::held_by(&data.kind) {
            // The list of used globals is the one place that may hold an intrinsic's address.
            let is_list = matches!(data.kind, GlobalKind::Variable(_)) && constant::is_used_list(self.ctx, data);
            let parts = if is_list { self.ctx.const_operands(constant) } else { &[constant] };
            self.pending.extend(parts.iter().map(|&part| Item::Constant(part)));
        }
        self.pending.extend(data.metadata.iter().map(|&(_, md)| Item::Metadata(md)));
        self.drain()
    }

    fn inst(&mut self, body: &Body, inst: Inst) -> Check {
        let record = if let Detail::Record(record) = body.op(inst).detail { Some(record) } else { None };
        let described = record.into_iter().flat_map(|record| record.expression.into_iter().chain([record.variable]));
        let attached = self.ctx.attachments(body.attachments(inst)).iter().map(|&(_, md)| md);
        self.pending.extend(described.chain(attached).chain(body.location(inst)).map(Item::Metadata));
        self.pending.extend(body.operands(inst).iter().filter_map(|operand| operand.as_const()).map(Item::Constant));
        self.drain()
    }

    fn drain(&mut self) -> Check {
        let ctx = self.ctx;
        while let Some(item) = self.pending.pop() {
            match item {
                Item::Constant(constant) if !std::mem::replace(&mut self.constants[constant.index()], true) => {
                    constant::check(ctx, constant)?;
                    self.pending.extend(ctx.const_operands(constant).iter().map(|&part| Item::Constant(part)));
                    if let ConstKind::Metadata(md) = *ctx.const_kind(constant) {
                        self.pending.push(Item::Metadata(md));
                    }
                }
                Item::Metadata(md) if !std::mem::replace(self.nodes.entry(md), true) => {
                    debug_node::check(ctx, md)?;
                    self.pending.extend(ctx.md_as_constant(md).map(Item::Constant));
                    self.pending
                        .extend(ctx.node(md).into_iter().flat_map(|node| node.references()).map(Item::Metadata));
                }
                _ => {}
            }
        }
        Ok(())
    }
}
