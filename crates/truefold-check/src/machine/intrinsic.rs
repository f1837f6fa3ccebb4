//! The intrinsics that are not arithmetic on one lane.

use truefold_ir::eval::{Reducer, reducer};
use truefold_ir::{Align, Flags, FpClass, Inst, Intrinsic, Opcode, Operation, Type};

use super::compute::lane_of;
use super::memory::Content;
use super::object::{Class, provenance};
use super::promise::flags_of;
use super::{Code, Lanes, Machine, Run, Span};
use crate::meaning::{Lane, is_in};
use crate::term::{ChoiceKind, Term};

const AMDGCN_CAST: Intrinsic = Intrinsic::named("llvm.amdgcn.addrspacecast.nonnull");

impl<'t> Machine<'t, '_> {
    /// The result of a call to an intrinsic, if that is modelled. `operands` are all of the instruction's.
    pub(super) fn intrinsic(
        &mut self,
        code: Code<'_>,
        inst: Inst,
        id: Intrinsic,
        args: &[Lanes<'t>],
        operands: &[Lanes<'t>],
    ) -> Run<Option<Lanes<'t>>> {
        use Intrinsic as I;
        let (ty, flags) = (code.body.op(inst).ty, flags_of(code, inst));
        let index = |lanes: &Lanes<'t>| lanes[0].bits.value().and_then(|index| index.to_i64()).unwrap_or(0);
        match (id, args) {
            (I::ASSUME, [condition]) => {
                return Ok(self.assume(code, inst, condition[0], &operands[2..]).then(Vec::new));
            }
            (I::DONOTHING | I::SIDEEFFECT | I::PREFETCH | I::FAKE_USE, _) => {}
            (I::EXPERIMENTAL_NOALIAS_SCOPE_DECL, _) if !self.setup.is_program => {
                let list = self.ctx.as_metadata(code.body.arguments(inst)[0]).and_then(|list| self.ctx.node(list));
                let here = self.is_here();
                self.footprint
                    .declarations
                    .extend(list.iter().flat_map(|list| list.items().flatten()).map(|it| (it, here)));
            }
            (I::EXPERIMENTAL_NOALIAS_SCOPE_DECL, _) => {}
            (I::EH_TYPEID_FOR, [info]) => return Ok(Some(vec![Lane::int(self.type_number(info[0]))])),
            (I::LIFETIME_START | I::LIFETIME_END, [pointer]) => {
                self.mark_lifetime(pointer[0], id == I::LIFETIME_START)?
            }
            (I::MEMSET | I::MEMSET_INLINE | I::MEMCPY | I::MEMCPY_INLINE | I::MEMMOVE, _)
            | (I::EXPERIMENTAL_MEMSET_PATTERN | I::MEMSET_ELEMENT_UNORDERED_ATOMIC, _)
            | (I::MEMCPY_ELEMENT_UNORDERED_ATOMIC | I::MEMMOVE_ELEMENT_UNORDERED_ATOMIC, _) => {
                let is_modelled = self.transfer(code, inst, id, args)?;
                // If not, a pass may still know what it writes.
                self.doubt_if(self.terms.bool(!is_modelled));
                return Ok(is_modelled.then(Vec::new));
            }
            (I::STACKSAVE, _) => return Ok(Some(vec![self.save_stack(ty)])),
            (I::STACKRESTORE, [saved]) => return Ok(self.restore_stack(saved[0]).map(|()| Vec::new())),
            (I::OBJECTSIZE, [pointer, is_least, null_is_unknown, _]) => {
                let [is_least, null_is_unknown] = [is_least, null_is_unknown].map(|it| it[0].bits.is_true());
                return Ok(Some(vec![Lane::int(self.object_size(
                    pointer[0],
                    self.width(ty),
                    is_least,
                    null_is_unknown,
                ))]));
            }
            (I::MASKED_LOAD | I::MASKED_GATHER | I::MASKED_EXPANDLOAD, [pointers, mask, others]) => {
                return self.masked(code, inst, 0, pointers, mask, others);
            }
            (I::MASKED_STORE | I::MASKED_SCATTER | I::MASKED_COMPRESSSTORE, [values, pointers, mask]) => {
                return self.masked(code, inst, 1, pointers, mask, values);
            }
            (I::EXPECT | I::EXPECT_WITH_PROBABILITY | I::THREADLOCAL_ADDRESS, [value, ..]) => {
                return Ok(Some(value.clone()));
            }
            (I::LAUNDER_INVARIANT_GROUP | I::STRIP_INVARIANT_GROUP, [value]) => return Ok(Some(value.clone())),
            (AMDGCN_CAST, [pointer]) => {
                let from = code.body.type_of(self.ctx, code.body.arguments(inst)[0]);
                return Ok(from.is_ptr().then(|| vec![self.cast_pointer(Opcode::AddrSpaceCast, from, ty, pointer[0])]));
            }
            // A program runs as the first work item, and its flat addresses all work as global ones.
            (
                I::AMDGCN_WORKITEM_ID_X
                | I::AMDGCN_WORKITEM_ID_Y
                | I::AMDGCN_WORKITEM_ID_Z
                | I::AMDGCN_IS_PRIVATE
                | I::AMDGCN_IS_SHARED,
                _,
            ) if self.setup.is_program => return Ok(Some(vec![Lane::int(self.terms.int(self.width(ty), 0))])),
            (I::AMDGCN_MBCNT_LO | I::AMDGCN_MBCNT_HI, [_, start]) if self.setup.is_program => {
                return Ok(Some(start.clone()));
            }
            (I::IS_CONSTANT, _) => {
                let any = self.meaning.choose(ChoiceKind::Liberty, 1, self.terms.bool(false));
                return Ok(Some(vec![Lane::int(any)]));
            }
            (I::VSCALE, _) => {
                let vscale = self.terms.int(64, self.note_vscale().into());
                let width = self.width(ty);
                return Ok(Some(vec![Lane::int(vscale.resize(width, false)).poisoned_if(!vscale.fits(width, false))]));
            }
            (I::STEPVECTOR, _) => {
                let steps = (0..).zip(self.leaves(ty)?);
                return Ok(Some(steps.map(|(step, ty)| Lane::int(self.terms.int(self.width(ty), step))).collect()));
            }
            (I::PTRMASK, [pointers, _]) => {
                let mask = |index| {
                    let (pointer, mask) = (pointers[index], lane_of(args, index)[1]);
                    let kept = !(!mask.bits).zext(pointer.bits.width());
                    Lane { bits: pointer.bits & kept, ..pointer }.poisoned_if(mask.poison)
                };
                return Ok(Some((0..pointers.len()).map(mask).collect()));
            }
            (I::VECTOR_REVERSE, [vector]) => return Ok(Some(vector.iter().rev().copied().collect())),
            (I::VECTOR_EXTRACT, [vector, first]) => {
                let (first, count) = (index(first) as usize * self.scale(ty) as usize, self.leaves(ty)?.len());
                return Ok(vector.get(first..first + count).map(<[_]>::to_vec));
            }
            (I::VECTOR_INSERT, [vector, part, first]) => {
                let first = index(first) as usize
                    * self.scale(code.body.type_of(self.ctx, code.body.arguments(inst)[1])) as usize;
                return Ok(vector.get(first + part.len()..).map(|rest| [&vector[..first], part, rest].concat()));
            }
            _ => return self.arithmetic(id, flags, ty, args),
        }
        Ok(Some(Vec::new()))
    }

    /// An intrinsic that works lane by lane, or combines the lanes.
    pub(super) fn arithmetic(
        &mut self,
        id: Intrinsic,
        flags: Flags,
        ty: Type,
        args: &[Lanes<'t>],
    ) -> Run<Option<Lanes<'t>>> {
        let leaves = self.leaves(ty)?;
        if let Some(reducer) = reducer(id) {
            let mut lanes = args.concat().into_iter();
            let first = lanes.next().map(|first| self.meaning.with_fast_math(flags, first));
            let combine = |sum, lane| match reducer {
                Reducer::Operator(opcode) => {
                    self.meaning.operation(&Operation::new(opcode, ty).with_flags(flags), ty, &[sum, lane])
                }
                Reducer::Intrinsic(id) => self.meaning.intrinsic(id, flags, ty, &[sum, lane]),
            };
            let Some(result) = first.and_then(|first| lanes.try_fold(first, combine)) else { return Ok(None) };
            // With a signalling NaN, the least or the greatest depends on an order that is not specified.
            let is_extreme = matches!(id, Intrinsic::VECTOR_REDUCE_FMIN | Intrinsic::VECTOR_REDUCE_FMAX);
            let signals = args[0].iter().filter(|_| is_extreme).filter_map(|&lane| is_in(lane, FpClass::SNAN));
            return Ok(Some(vec![Lane::select(self.terms.any(signals), result.map_terms(Term::loose), result)]));
        }
        if leaves.is_empty() || args.iter().any(Vec::is_empty) {
            return Ok(None);
        }
        if ty.is_struct() {
            let count = leaves.len() / 2;
            let pair = |index| self.meaning.intrinsic_pair(id, leaves[count], &lane_of(args, index));
            let pairs: Option<Vec<_>> = (0..count).map(pair).collect();
            let field =
                |pairs: &[[Lane<'t>; 2]], field: usize| pairs.iter().map(|pair| pair[field]).collect::<Lanes<'t>>();
            return Ok(pairs.filter(|_| count > 0).map(|pairs| [field(&pairs, 0), field(&pairs, 1)].concat()));
        }
        Ok(leaves
            .iter()
            .enumerate()
            .map(|(index, &ty)| self.meaning.intrinsic(id, flags, ty, &lane_of(args, index)))
            .collect())
    }

    /// `llvm.assume`. Returns whether its bundles are all modelled.
    fn assume(&mut self, code: Code<'_>, inst: Inst, condition: Lane<'t>, mut bundled: &[Lanes<'t>]) -> bool {
        self.fail_if(condition.poison | !condition.bits, "the assumption does not hold");
        for (tag, values) in code.body.bundles(self.ctx, inst) {
            let lanes = bundled.split_off(..values.len()).expect("each bundle has its operands").concat();
            let broken = match (self.ctx.bytes(tag), &lanes[..]) {
                (b"ignore" | b"cold", _) => continue,
                (b"nonnull", [pointer]) => pointer.poison | pointer.bits.is_zero(),
                (b"noundef", [value]) => self.meaning.is_ill_defined(*value),
                (b"align", [pointer, align, offset @ ..]) => {
                    let width = pointer.bits.width();
                    let address = offset.iter().fold(pointer.bits, |address, it| address - it.bits.resize(width, true));
                    let (align, one) = (align.bits.resize(width, false), address.like(1));
                    let is_power = (align & (align - one)).is_zero();
                    pointer.poison | (is_power & !(address & (align - one)).is_zero())
                }
                (b"dereferenceable", [pointer, size]) => {
                    let span = Span { pointer: *pointer, size: size.bits.resize(64, false), align: Align::ONE };
                    self.require_access(span, false, !span.size.is_zero());
                    continue;
                }
                // The call stays an event, so that the target cannot add one.
                (b"separate_storage", [first, second]) if self.source.is_none() => {
                    self.footprint.separations.push((self.is_here(), [*first, *second].map(provenance)));
                    self.doubt_if(self.terms.bool(true));
                    return false;
                }
                _ => return false,
            };
            self.fail_if(broken, "the assumption does not hold");
        }
        true
    }

    fn mark_lifetime(&mut self, pointer: Lane<'t>, starts: bool) -> Run<()> {
        let id = provenance(pointer);
        let local = self.objects.get(id).filter(|object| object.class == Class::Local).and_then(|object| object.size);
        let Some((size, id)) = local.zip(id.small_value()) else { return Ok(()) };
        self.set_alive(id, self.state.path, starts);
        self.write(Span { pointer, size: size.zext(64), align: Align::ONE }, Content::Undef)
    }

    /// A masked access, whose pointer or pointers are the argument at `position`: 0 for a load, and 1 for a store.
    fn masked(
        &mut self,
        code: Code<'_>,
        inst: Inst,
        position: usize,
        pointers: &[Lane<'t>],
        mask: &[Lane<'t>],
        values: &[Lane<'t>],
    ) -> Run<Option<Lanes<'t>>> {
        let Code { ctx, body } = code;
        let ty = ctx.scalar_type(body.type_of(ctx, body.arguments(inst)[if position == 0 { 2 } else { 0 }]));
        if !self.width(ty).is_multiple_of(8) {
            return Ok(None);
        }
        let (size, mut loaded) = (u64::from(self.width(ty) / 8), Vec::new());
        let is_packed =
            matches!(body.intrinsic(ctx, inst), Some(Intrinsic::MASKED_EXPANDLOAD | Intrinsic::MASKED_COMPRESSSTORE));
        let (mut offset, step) = (pointers[0].bits.like(0), pointers[0].bits.like(size as i64));
        for (index, (enabled, &value)) in mask.iter().zip(values).enumerate() {
            let pointer = pointers.get(index).copied().unwrap_or_else(|| Self::advanced(pointers[0], offset));
            let span = Span { pointer, size: self.terms.int(64, size), align: Align::ONE };
            let is_enabled = self.meaning.freeze(*enabled).bits;
            offset = offset + if is_packed { is_enabled.ite(step, step.like(0)) } else { step };
            self.make_access(span, position == 1, is_enabled);
            if position == 0 {
                let found = self.load(ty, span)?[0];
                loaded.push(Lane::select(is_enabled, found, value).poisoned_if(enabled.poison));
            } else if !is_enabled.is_false() {
                self.store(ty, Span { size: is_enabled.ite(span.size, span.size.like(0)), ..span }, &[value])?;
            }
        }
        Ok(Some(loaded))
    }
}
