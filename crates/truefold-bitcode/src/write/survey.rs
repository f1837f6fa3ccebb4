//! What a stretch of bodies needs from the module's tables.

use std::hash::{BuildHasher, Hash};

use rustc_hash::FxBuildHasher;
use truefold_ir::{Attachments, AttrList, Body, Const, Context, Detail, Inst, Md, Opcode, Symbol, SyncScope, Type};

/// Things in order of first use. A small cache keeps out most repeats, which is cheaper than keeping out all.
pub struct Uses<T> {
    pub items: Vec<T>,
    recent: Box<[Option<T>; RECENT]>,
}

const RECENT: usize = 256;

impl<T: Copy> Default for Uses<T> {
    fn default() -> Self {
        Self { items: Vec::new(), recent: Box::new([None; RECENT]) }
    }
}

impl<T: Copy + Eq + Hash> Uses<T> {
    #[inline]
    fn add(&mut self, item: T) {
        let is_repeat = self.recent[FxBuildHasher.hash_one(item) as usize % RECENT].replace(item) == Some(item);
        // A branch on this would be guessed wrong too often.
        self.items.push(item);
        self.items.truncate(self.items.len() - usize::from(is_repeat));
    }
}

#[derive(Default)]
pub struct Survey {
    pub types: Uses<Type>,
    pub attrs: Uses<AttrList>,
    pub constants: Uses<Const>,
    pub attachments: Uses<Attachments>,
    pub metadata: Uses<Md>,
    pub scopes: Vec<SyncScope>,
    pub bundle_tags: Vec<Symbol>,
}

impl Survey {
    pub fn of(ctx: &Context, bodies: &[Body]) -> Self {
        let mut survey = Self::default();
        for body in bodies {
            body.prefetch();
            for block in body.blocks() {
                for item in body.items(block) {
                    survey.item(ctx, body, item);
                }
            }
        }
        survey
    }

    #[inline]
    fn item(&mut self, ctx: &Context, body: &Body, item: Inst) {
        let op = body.op(item);
        self.types.add(op.ty);
        each_constant(body, item, |constant| self.constants.add(constant));
        match op.detail {
            Detail::Gep(indexed) => self.types.add(indexed),
            Detail::Alloca(alloca) => self.types.add(alloca.allocated),
            Detail::Call(call) => {
                self.types.add(call.signature);
                self.attrs.add(call.attrs);
                if call.bundles.is_some() {
                    self.bundle_tags.extend(ctx.bundles(call.bundles).iter().map(|bundle| bundle.tag));
                }
            }
            Detail::Record(record) => {
                for md in [Some(record.variable), record.expression, body.location(item)].into_iter().flatten() {
                    self.metadata.add(md);
                }
                return;
            }
            Detail::Access(access) | Detail::CmpXchg { access, .. } | Detail::AtomicRmw(_, access)
                if access.scope.is_some() =>
            {
                self.scopes.push(access.scope);
            }
            _ => {}
        }
        if !body.attachments(item).is_empty() {
            self.attachments.add(body.attachments(item));
        }
        if let Some(location) = body.location(item).and_then(|location| ctx.location_parts(location)) {
            self.metadata.add(location.scope);
            location.inlined_at.inspect(|&call| self.metadata.add(call));
        }
    }
}

/// Visits the constants among the operands of an item, and among the values that its metadata arguments wrap.
#[inline]
pub fn each_constant(body: &Body, item: Inst, mut visit: impl FnMut(Const)) {
    let may_wrap = body.opcode(item).is_call() || body.opcode(item).is_pad();
    for &operand in body.operands(item) {
        if let Some(constant) = operand.as_const() {
            visit(constant);
        } else if may_wrap && let Some(wrapper) = body.defined_by(operand, Opcode::LocalMetadata) {
            body.operands(wrapper).iter().filter_map(|wrapped| wrapped.as_const()).for_each(&mut visit);
        }
    }
}
