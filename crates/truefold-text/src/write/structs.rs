//! Finds the identified structure types that a module uses, in the order that LLVM lists them.

use rustc_hash::FxHashSet;
use truefold_ir::metadata::MdMap;
use truefold_ir::{Attribute, ConstKind, Context, Detail, Type, TypeKind};

use super::survey::{Mention, Seen};

pub(super) struct StructFinder<'a> {
    ctx: &'a Context,
    /// Whether any metadata holds a constant that is worth the walk to it.
    search_metadata: bool,
    pub found: Vec<Type>,
    pending: Vec<Mention>,
    seen_types: FxHashSet<Type>,
    seen_constants: Seen,
    seen_lists: Seen,
    seen_metadata: MdMap<bool>,
}

impl<'a> StructFinder<'a> {
    pub fn new(ctx: &'a Context, search_metadata: bool) -> Self {
        let (found, pending, seen_types, seen_constants, seen_lists, seen_metadata) = Default::default();
        Self { ctx, search_metadata, found, pending, seen_types, seen_constants, seen_lists, seen_metadata }
    }

    pub fn visit(&mut self, mention: Mention) {
        let ctx = self.ctx;
        self.pending.push(mention);
        while let Some(mention) = self.pending.pop() {
            match mention {
                Mention::Type(ty) => self.visit_type(ty),
                Mention::Constant(constant) if self.seen_constants.insert(constant.index()) => {
                    self.visit_type(ctx.const_type(constant));
                    match ctx.const_kind(constant) {
                        ConstKind::Metadata(md) => self.pending.push(Mention::Metadata(*md)),
                        ConstKind::Expr(expr) if let Detail::Gep(ty) = expr.op.detail => self.visit_type(ty),
                        _ => {}
                    }
                    self.pending.extend(ctx.const_operands(constant).iter().rev().copied().map(Mention::Constant));
                }
                Mention::Attributes(list) if self.seen_lists.insert(list.index()) => {
                    for attribute in ctx.attr_sets(list).flat_map(|(_, set)| ctx.attrs(set).iter()) {
                        if let Attribute::Type(_, ty) = *attribute {
                            self.visit_type(ty);
                        }
                    }
                }
                Mention::Metadata(md) if self.search_metadata && !self.seen_metadata.get(md) => {
                    *self.seen_metadata.entry(md) = true;
                    self.pending.extend(ctx.md_as_constant(md).map(Mention::Constant));
                    let references = ctx.node(md).into_iter().flat_map(|node| node.references().rev());
                    self.pending.extend(references.map(Mention::Metadata));
                }
                _ => {}
            }
        }
    }

    /// A type counts as seen once it is waiting, which gives a slightly different order from a plain descent.
    fn visit_type(&mut self, ty: Type) {
        if !ty.is_compound() || !self.seen_types.insert(ty) {
            return;
        }
        let mut waiting = vec![ty];
        while let Some(ty) = waiting.pop() {
            self.found.extend(ty.is_identified_struct().then_some(ty));
            let mut wait_for = |parts: &[Type]| {
                waiting.extend(parts.iter().rev().filter(|&&part| part.is_compound() && self.seen_types.insert(part)));
            };
            match self.ctx.type_kind(ty) {
                TypeKind::Vector(vector) => wait_for(&[vector.element]),
                TypeKind::Array(array) => wait_for(&[array.element]),
                TypeKind::Struct(Some(body)) => wait_for(&body.fields),
                TypeKind::Target(target) => wait_for(&target.types),
                TypeKind::Function(signature) => {
                    wait_for(signature.params());
                    wait_for(&[signature.result()]);
                }
                _ => {}
            }
        }
    }
}
