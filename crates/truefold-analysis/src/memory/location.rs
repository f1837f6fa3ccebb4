//! The bytes that an access touches, and what their addresses alone say of two such sets.

use smallvec::SmallVec;
use truefold_ir::{Attachments, Detail, Editor, Flags, Inst, Intrinsic, Opcode, Value, require};

use super::pointer::{constant_offset, sole_object};

/// How many `getelementptr`s of an address are taken apart.
const MAX_STEPS: usize = 6;

/// Some bytes of memory.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Region {
    /// The first byte.
    pub address: Value,
    /// The number of bytes. If it is not known, the region may reach anywhere in its object.
    pub size: Option<u64>,
    /// The metadata of the access, which may give it a type and scopes.
    pub tags: Attachments,
}

impl Region {
    /// What a load, a store or an atomic accesses.
    pub fn of(editor: &Editor<'_>, inst: Inst) -> Option<Self> {
        let address = editor.address(inst)?;
        let value = match editor.opcode(inst) {
            Opcode::Store => editor.operand(inst, 0),
            Opcode::CmpXchg => editor.operand(inst, 1),
            _ => inst.into(),
        };
        Some(Self { address, size: editor.ctx.store_size(editor.ty(value)), tags: editor.attachments(inst) })
    }

    /// All of the object that a pointer points into.
    pub fn around(address: Value) -> Self {
        Self { address, size: None, tags: Attachments::NONE }
    }

    /// What a store, a `memset`, a `memcpy` or a `memmove` writes.
    pub fn written_by(editor: &Editor<'_>, inst: Inst) -> Option<Self> {
        match editor.intrinsic_of(inst) {
            Some(Intrinsic::MEMSET | Intrinsic::MEMCPY | Intrinsic::MEMMOVE) => Some(Self::of_bulk(editor, inst, 0)),
            _ => Self::of(editor, inst).filter(|_| editor.opcode(inst) == Opcode::Store),
        }
    }

    /// What a load, a `memcpy` or a `memmove` reads.
    pub fn read_by(editor: &Editor<'_>, inst: Inst) -> Option<Self> {
        match editor.intrinsic_of(inst) {
            Some(Intrinsic::MEMCPY | Intrinsic::MEMMOVE) => Some(Self::of_bulk(editor, inst, 1)),
            _ => Self::of(editor, inst).filter(|_| editor.opcode(inst) == Opcode::Load),
        }
    }

    fn of_bulk(editor: &Editor<'_>, call: Inst, side: usize) -> Self {
        let args = editor.arguments(call);
        let size = editor.ctx.as_int(args[2]).and_then(|length| length.to_u64());
        Self { address: args[side], size, tags: editor.attachments(call) }
    }
}

/// A [`Region`] with its address taken apart, for a pass that asks about it many times.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Location {
    /// The address, less what is constant.
    pub base: Value,
    /// The bytes from the base to the address.
    pub offset: i64,
    /// The number of bytes. If it is not known, the location may reach anywhere in its object.
    pub size: Option<u64>,
    /// The pointer that the address is derived from.
    pub object: Value,
    /// The metadata of the access.
    pub tags: Attachments,
}

impl Location {
    /// Takes a region's address apart.
    pub fn new(editor: &Editor<'_>, region: Region) -> Self {
        let (base, offset) = constant_offset(editor, region.address);
        Self { base, offset, size: region.size, object: sole_object(editor, base), tags: region.tags }
    }

    /// Where `inner` starts in this location, if all of it lies within.
    pub fn offset_of(&self, inner: &Self) -> Option<u64> {
        let start = u64::try_from(inner.offset.checked_sub(self.offset)?).ok().filter(|_| self.base == inner.base)?;
        (start.checked_add(inner.size?)? <= self.size?).then_some(start)
    }

    /// Whether two locations overlap, if their addresses settle that. A value that both use is taken to be the same
    /// in both, so they must not come from different iterations of a loop that defines it.
    pub(super) fn overlaps(&self, editor: &Editor<'_>, other: &Self) -> Option<bool> {
        let sizes = self.size.zip(other.size).map(|(own, theirs)| (i128::from(own), i128::from(theirs)));
        if self.base == other.base {
            let distance = i128::from(other.offset) - i128::from(self.offset);
            return Some(sizes.is_none_or(|(own, theirs)| -theirs < distance && distance < own));
        }
        let (own_size, other_size) = sizes.filter(|_| self.object == other.object)?;
        let (own, theirs) = (Sum::of(editor, self)?, Sum::of(editor, other)?);
        require(own.root == theirs.root)?;
        let distance = i128::from(theirs.constant.wrapping_sub(own.constant));
        // `a[i]` and a field before `a`.
        if own.terms.is_empty()
            && theirs.least.is_some_and(|least| i128::from(own.constant) + own_size <= least)
            && own.constant >= 0
            || theirs.terms.is_empty()
                && own.least.is_some_and(|least| i128::from(theirs.constant) + other_size <= least)
                && theirs.constant >= 0
        {
            return Some(false);
        }
        let mut difference = theirs;
        own.terms.iter().for_each(|&(index, stride)| difference.add(index, stride.wrapping_neg()));
        let strides = difference.terms.iter().fold(0, |bits, &(_, stride)| bits | stride);
        if strides == 0 {
            return Some(-other_size < distance && distance < own_size);
        }
        // `a[i].x` and `a[j].y`. Only a power of two divides the distance even if the sums wrap.
        let period = 1i128 << strides.trailing_zeros();
        let phase = distance.rem_euclid(period);
        (own_size <= phase && phase + other_size <= period).then_some(false)
    }
}

/// An address of 64 bits as `root + constant + index * stride + ...`, which wraps.
struct Sum {
    root: Value,
    constant: i64,
    terms: SmallVec<[(Value, i64); 4]>,
    /// The least distance from the root, if no step goes backwards.
    least: Option<i128>,
}

impl Sum {
    fn of(editor: &Editor<'_>, location: &Location) -> Option<Self> {
        let ctx = editor.ctx;
        require(ctx.index_width(editor.ty(location.base)) == 64)?;
        // The flags of the constant steps after the base are not at hand.
        let least = (location.offset == 0).then_some(0);
        let mut sum = Self { root: location.base, constant: location.offset, terms: SmallVec::new(), least };
        for _ in 0..MAX_STEPS {
            let Some(gep) = editor.defined_by(sum.root, Opcode::GetElementPtr) else { break };
            let (Detail::Gep(source), [base, indices @ ..]) = (editor.op(gep).detail, editor.operands(gep)) else {
                break;
            };
            let step = ctx.gep_offset(source, indices, |mut index, stride| {
                if let Some((inner, addend)) = plus_constant(editor, index) {
                    (index, sum.constant) = (inner, sum.constant.wrapping_add(addend.wrapping_mul(stride as i64)));
                }
                sum.add(index, stride as i64);
                Some(())
            })?;
            let goes_forwards = editor.flags(gep).contains(Flags::NUW) && step >= 0;
            sum.least = sum.least.filter(|_| goes_forwards).map(|least| least + i128::from(step));
            (sum.root, sum.constant) = (*base, sum.constant.wrapping_add(step));
        }
        Some(sum)
    }

    fn add(&mut self, index: Value, stride: i64) {
        match self.terms.iter_mut().find(|term| term.0 == index) {
            Some(term) => term.1 = term.1.wrapping_add(stride),
            None => self.terms.push((index, stride)),
        }
    }
}

/// An `i64` as another value and a constant that is added to it.
fn plus_constant(editor: &Editor<'_>, index: Value) -> Option<(Value, i64)> {
    let inst = index.as_inst().filter(|_| editor.ty(index).int_width() == Some(64))?;
    let opcode = editor.opcode(inst);
    require(opcode == Opcode::Add || opcode == Opcode::Or && editor.flags(inst).contains(Flags::DISJOINT))?;
    Some((editor.operand(inst, 0), editor.ctx.as_int(editor.operand(inst, 1))?.to_i64()?))
}
