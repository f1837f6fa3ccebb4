//! The intrinsics that fill or copy a block of memory.

use truefold_ir::{Align, AtomicOrdering, AttrKind, Inst, Intrinsic, MemoryKind, Type};

use super::scope::Breach;
use super::{Byte, Code, Lanes, Machine, Run, Span};
use crate::meaning::Lane;

/// The most elements that are accessed one by one.
const MAX_ELEMENTS: u64 = 64;

impl<'t> Machine<'t, '_> {
    /// Makes a call to such an intrinsic, and tells whether it is modelled.
    pub(super) fn transfer(&mut self, code: Code<'_>, inst: Inst, id: Intrinsic, args: &[Lanes<'t>]) -> Run<bool> {
        use Intrinsic as I;
        let [to, from, length, last] = args else { return Ok(false) };
        let (to, length, last) = (to[0], length[0], last[0].bits);
        let type_at = |position: usize| code.body.type_of(code.ctx, code.body.arguments(inst)[position]);
        let count = |size: u64| {
            let bytes = length.bits.small_value().filter(|_| length.poison.is_false())?;
            (bytes.is_multiple_of(size) && bytes / size <= MAX_ELEMENTS).then_some(bytes / size)
        };
        match id {
            I::MEMSET | I::MEMSET_INLINE | I::MEMCPY | I::MEMCPY_INLINE | I::MEMMOVE => {
                let is_fill = matches!(id, I::MEMSET | I::MEMSET_INLINE);
                if !last.is_false() && !self.setup.is_program {
                    if !self.setup.certainties.volatile_blocks {
                        return Ok(false);
                    }
                    self.announce_volatile_block(is_fill, vec![to, from[0], length]);
                }
                // The run allows null in all of them if it does in one.
                let null_is_valid = code.ctx.fn_attrs(code.attrs()).has(AttrKind::NullPointerIsValid);
                for (position, pointer) in [to, from[0]].into_iter().enumerate() {
                    let is_barred =
                        self.terms.bool(self.null_is_valid && !null_is_valid && type_at(position) == Type::ptr(0));
                    self.fail_if(is_barred & pointer.bits.is_zero() & !length.bits.is_zero(), "the pointer is null");
                }
                if is_fill {
                    self.fill(to, from[0], length)?
                } else {
                    self.copy(to, from[0], length, id == I::MEMMOVE)?
                }
            }
            I::EXPERIMENTAL_MEMSET_PATTERN => {
                let Some(count) = count(1).filter(|_| last.is_false()) else { return Ok(false) };
                let (ty, stride) = (type_at(1), self.stride(type_at(1))?);
                for index in 0..count {
                    let at = Self::advanced(to, to.bits.like((index * stride) as i64));
                    let span = self.checked_span(ty, at, Align::ONE, true)?;
                    let mut value = from.clone();
                    self.meaning.another_use_of_all(&mut value);
                    self.store(ty, span, &value)?;
                }
            }
            _ => {
                let size = last.small_value().filter(|size| size.is_power_of_two());
                let Some((size, count)) = size.and_then(|size| Some((size, count(size)?))) else { return Ok(false) };
                self.transfer_atomically(id, [to, from[0]], size, count)?;
            }
        }
        Ok(true)
    }

    /// Makes a volatile fill or copy an event. It is then run as a plain one, which is not all that it may be.
    fn announce_volatile_block(&mut self, is_fill: bool, args: Lanes<'t>) {
        let has_bytes = !args[2].bits.is_zero();
        self.note_limit("a volatile fill or copy was taken to stay inside its objects");
        self.heed_synchronizing(true);
        self.heed_state(Breach::Possible, MemoryKind::Inaccessible);
        self.add_event(self.event(("volatile block", is_fill), args), has_bytes);
    }

    /// A fill or a copy whose elements of `size` bytes are each an unordered access.
    fn transfer_atomically(&mut self, id: Intrinsic, [to, from]: [Lane<'t>; 2], size: u64, count: u64) -> Run<()> {
        let (terms, align) = (self.terms, Align::from_trailing_zeros(size.trailing_zeros()));
        let element = |base: Lane<'t>, index: u64| {
            let pointer = Self::advanced(base, base.bits.like((index * size) as i64));
            Span { pointer, size: terms.int(64, size), align }
        };
        if !self.setup.single_thread {
            self.claims.ordering = AtomicOrdering::Unordered;
        }
        let mut elements = Vec::new();
        for index in 0..count {
            elements.push(if id == Intrinsic::MEMSET_ELEMENT_UNORDERED_ATOMIC {
                vec![Byte { poison: from.poison, ..Byte::of(from.bits) }; size as usize]
            } else {
                self.make_access(element(from, index), false, terms.bool(true));
                self.fetch_bytes(element(from, index).pointer, size, align)?
            });
        }
        if id == Intrinsic::MEMCPY_ELEMENT_UNORDERED_ATOMIC {
            self.require_apart(to, from, terms.int(64, count * size));
        }
        for (index, bytes) in (0..).zip(elements) {
            self.make_access(element(to, index), true, terms.bool(true));
            self.store_bytes(element(to, index), bytes)?;
        }
        Ok(())
    }
}
