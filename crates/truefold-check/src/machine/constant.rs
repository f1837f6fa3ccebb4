//! Constants as values, and as the bytes of a global.

use truefold_ir::{Block, BlockLabel, Const, ConstKind, Type, TypeKind};

use super::{Byte, Code, Lanes, Machine, Run, WILD, block_addresses, unsupported};
use crate::meaning::{Kind, Lane};
use crate::term::Term;

impl<'t> Machine<'t, '_> {
    /// A constant, as one more use sees it. The readers bound the depth of constants.
    pub fn constant(&mut self, constant: Const) -> Run<Lanes<'t>> {
        if let Some(lanes) = self.constants.get(&constant) {
            return Ok(lanes.clone());
        }
        let (ctx, terms) = (self.ctx, self.terms);
        let leaves = self.leaves(ctx.const_type(constant))?.into_iter();
        let lanes: Lanes<'t> = match ctx.const_kind(constant) {
            ConstKind::Int(value) => leaves.map(|_| Lane::int(terms.constant(value.clone()))).collect(),
            ConstKind::Float(value) => leaves.map(|_| Lane::float(terms.number(*value))).collect(),
            ConstKind::Zero => leaves.map(|ty| self.zero(ty)).collect(),
            ConstKind::Poison => leaves.map(|ty| self.poison(ty)).collect(),
            ConstKind::Undef => leaves.map(|ty| self.undef(ty)).collect(),
            ConstKind::Bytes(bytes) => bytes.iter().map(|&byte| Lane::int(terms.int(8, byte.into()))).collect(),
            ConstKind::Aggregate(members) => {
                members.iter().map(|&it| self.constant(it)).collect::<Run<Vec<_>>>()?.concat()
            }
            ConstKind::Global(global) | ConstKind::DsoLocalEquivalent(global) | ConstKind::NoCfi(global) => {
                vec![self.global_address(*global)?]
            }
            ConstKind::Expr(expr) => {
                let types: Vec<_> = expr.operands.iter().map(|&operand| ctx.const_type(operand)).collect();
                let operands = expr.operands.iter().map(|&operand| self.constant(operand)).collect::<Run<Vec<_>>>()?;
                let lanes = self.compute(&expr.op, &types, &operands)?;
                expr.in_range.iter().for_each(|bounds| self.mark_bounds(&lanes, bounds));
                lanes
            }
            ConstKind::BlockAddress(_, label) => {
                let bits = self.label_address(*label, self.width(ctx.const_type(constant)));
                vec![self.scalar(ctx.const_type(constant), bits)]
            }
            ConstKind::PtrAuth(_) => return unsupported("a ptrauth constant"),
            ConstKind::InlineAsm(_) | ConstKind::Metadata(_) => Vec::new(),
        };
        if !lanes.iter().any(|lane| lane.bits.taint().undef) {
            self.constants.insert(constant, lanes.clone());
        }
        Ok(lanes)
    }

    fn zero(&self, ty: Type) -> Lane<'t> {
        let lane = self.scalar(ty, self.terms.int(self.width(ty), 0));
        if ty.is_ptr() && self.allows_null(ty) {
            Lane { kind: Kind::Pointer(self.terms.int(64, WILD)), ..lane }
        } else {
            lane
        }
    }

    /// Whether an object may lie at address zero of this pointer type.
    pub(super) fn allows_null(&self, ty: Type) -> bool {
        self.null_is_valid || ty.address_space() != Some(0)
    }

    /// Does something with a value of this type, which may be a pointer into an address space that has objects at zero.
    pub(super) fn in_space_of<T>(&mut self, ty: Type, act: impl FnOnce(&mut Self) -> T) -> T {
        let null_was_valid = self.null_is_valid;
        self.null_is_valid |= self.ctx.scalar_type(ty).address_space().is_some_and(|space| space != 0);
        let result = act(self);
        self.null_is_valid = null_was_valid;
        result
    }

    pub(super) fn undef(&mut self, ty: Type) -> Lane<'t> {
        let bits = self.meaning.undef(self.width(ty));
        self.scalar(ty, bits)
    }

    /// A block's address is its label's number, which only the readers of one module agree on.
    fn label_address(&mut self, label: BlockLabel, width: u32) -> Term<'t> {
        self.doubt = self.doubt | self.terms.bool(!std::ptr::eq(self.ctx, self.setup.other.ctx));
        self.note_limit("blocks were given fixed addresses");
        self.terms.int(width, 16 * (u64::from(label.0) + 1))
    }

    pub(super) fn block_address(&mut self, code: Code<'_>, block: Block, width: u32) -> Option<Term<'t>> {
        let own = block_addresses(code.ctx, code.body).into_iter().find(|address| address.2 == block);
        own.map(|(_, label, _)| self.label_address(label, width))
    }

    /// One byte of a constant in memory.
    pub(super) fn constant_byte(&mut self, mut constant: Const, mut offset: u64) -> Run<Byte<'t>> {
        let ctx = self.ctx;
        loop {
            let ty = ctx.const_type(constant);
            let (index, start) = match ctx.type_kind(ty) {
                _ if ctx.store_size(ty).is_none_or(|size| offset >= size) => return Ok(self.undefined_byte()),
                _ if ctx.is_zero(constant) => return Ok(Byte::of(self.terms.int(8, 0))),
                TypeKind::Array(array) => {
                    let stride = self.stride(array.element)?;
                    (offset / stride, offset - offset % stride)
                }
                TypeKind::Struct(_) => {
                    let field = ctx.struct_layout(ty).and_then(|layout| layout.field_at(offset)).unwrap_or(0);
                    (field as u64, ctx.field_offset(ty, field).unwrap_or(0))
                }
                _ => {
                    let lanes = self.constant(constant)?;
                    return Ok(self.bytes_of(ty, &lanes)?[offset as usize]);
                }
            };
            let Some(member) = ctx.member(constant, index) else { return unsupported("an aggregate expression") };
            (constant, offset) = (member, offset - start);
        }
    }
}
