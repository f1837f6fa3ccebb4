//! Removes debug information.

use std::sync::atomic::{AtomicBool, Ordering};

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use crate::metadata::{NodeBuf, NodeKind};
use crate::{Body, Context, Inst, Md, MdKind, Module};

impl Module {
    /// Removes all debug information, and tells whether there was any.
    pub fn strip_debug_info(&mut self) -> bool {
        let (ctx, lists) = (&mut self.ctx, self.named_metadata.len());
        self.named_metadata
            .retain(|(name, _)| !ctx.bytes(*name).starts_with(b"llvm.dbg.") && ctx.bytes(*name) != b"llvm.gcov");
        let mut found = lists != self.named_metadata.len();
        for &global in &self.globals {
            found |= ctx.global_mut(global).metadata.extract_if(.., |entry| entry.0 == MdKind::DBG).count() > 0;
        }
        let (ctx, found) = (&*ctx, AtomicBool::new(found));
        // Whatever a body can have of debug information leads to a node that is no tuple.
        if ctx.par_nodes().any(|md| ctx.node_of(md, NodeKind::Tuple).is_none()) {
            self.bodies.par_iter_mut().for_each(|body| _ = found.fetch_or(strip_body(ctx, body), Ordering::Relaxed));
        }
        found.into_inner()
    }
}

impl Context {
    /// The kinds of an instruction's metadata that are debug information, besides its location.
    pub fn debug_attachment_kinds(&self) -> [MdKind; 2] {
        [MdKind::ASSIGN_ID, self.md_kind("heapallocsite")]
    }
}

fn strip_body(ctx: &Context, body: &mut Body) -> bool {
    let debug_kinds = ctx.debug_attachment_kinds();
    let (mut found, mut loops) = (false, FxHashMap::default());
    for item in body.blocks().flat_map(|block| body.items(block)).collect::<Vec<Inst>>() {
        found |= body.location(item).is_some();
        body.set_location(item, None);
        if body.is_record(item) {
            body.unlink_inst(item);
        }
        let mut list = ctx.filter_attachments(body.attachments(item), |kind, _| !debug_kinds.contains(&kind));
        if let Some(id) = ctx.attachment(list, MdKind::LOOP) {
            list = ctx.with_attachment(list, MdKind::LOOP, *loops.entry(id).or_insert_with(|| strip_loop(ctx, id, 8)));
        }
        body.set_attachments(item, list);
    }
    found
}

/// A loop's metadata without its locations, down to some depth, or none if that is all there is to it.
fn strip_loop(ctx: &Context, md: Md, depth: u32) -> Option<Md> {
    let Some(node) = ctx.node(md).filter(|_| depth > 0) else { return Some(md) };
    if node.kind() == NodeKind::Location {
        return None;
    }
    let names_itself = node.item(0) == Some(md);
    let old = node.items().skip(names_itself.into());
    let kept: Vec<_> =
        old.clone().filter_map(|item| item.map_or(Some(None), |it| strip_loop(ctx, it, depth - 1).map(Some))).collect();
    if old.eq(kept.iter().copied()) {
        return Some(md);
    }
    kept.first()?;
    let own = names_itself.then(|| ctx.reserve_node());
    let mut new = NodeBuf::new(NodeKind::Tuple);
    own.map(Some).into_iter().chain(kept).for_each(|item| _ = new.push_item(item));
    new.set_distinct(node.is_distinct());
    Some(own.filter(|&own| ctx.define_node(own, &new)).unwrap_or_else(|| ctx.add_node(&new)))
}
