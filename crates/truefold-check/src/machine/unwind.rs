//! Exceptions, and runs that never end. An exception is a number, which is also the first field of a landing pad.

use truefold_ir::{AttrKind, Block, Detail, Inst, Opcode};

use super::conduct::Promises;
use super::event::{Event, Sight, Vantage};
use super::flow::Frame;
use super::object::provenance;
use super::{Code, Lanes, Machine, Run, State, unsupported};
use crate::meaning::Lane;
use crate::term::{Shape, Term};
use crate::validate::Digest;

/// Where an exception goes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Unwinding {
    /// To the caller of the function that is checked.
    Out,
    /// To an `invoke`.
    Caught,
    Forbidden,
}

impl<'t, 'm> Machine<'t, 'm> {
    /// Throws an exception, if the run gets here and `condition` holds.
    pub(super) fn raise(&mut self, to: Unwinding, condition: Term<'t>, exception: Lane<'t>) {
        if (self.is_here() & condition).is_false() {
            return;
        }
        match to {
            Unwinding::Caught => {
                self.thrown.push(State { path: self.state.path & condition, exception: exception.bits, ..self.state });
                self.state.path = self.state.path & !condition;
                return self.start_visit();
            }
            Unwinding::Forbidden => self.fail_if(condition, "a nounwind function unwinds"),
            Unwinding::Out => {
                self.heed_exit(condition, Vantage::Unwind);
                let event = self.event("unwind", vec![exception]);
                let reads = Some(Sight::everything(self.terms, Vantage::Unwind));
                self.exits.push(Event { happens: event.happens & condition, reads, ..event });
            }
        }
        self.halted = self.halted | (self.state.path & condition);
    }

    /// Ends the run without a return or an exception, if it gets here and `condition` holds.
    pub(super) fn hang(&mut self, condition: Term<'t>) {
        if self.scopes.iter().any(|scope| scope.promises.has(AttrKind::WillReturn)) {
            self.fail_if(condition, "a willreturn function does not return");
        }
        // Passes take a function that must make progress, and writes nothing, to return.
        let must_end = |it: &Promises| it.has(AttrKind::MustProgress) && !it.effects.writes();
        if self.scopes.iter().any(|scope| must_end(&scope.promises)) {
            self.doubt_if(condition);
        }
        self.halted = self.halted | (self.state.path & condition);
    }

    pub(super) fn resume(&mut self, frame: &Frame<'t, 'm>, value: &[Lane<'t>]) -> Run<()> {
        if self.setup.is_program {
            return unsupported("resume");
        }
        let first = value.first().copied().unwrap_or(Lane::int(self.state.exception));
        self.doubt_if(first.poison | self.terms.bool(value.is_empty() || first.bits.width() != 64));
        let exception = Lane::int(first.bits.resize(64, false)).poisoned_if(first.poison);
        self.raise(frame.unwinding, self.terms.bool(true), exception);
        Ok(())
    }

    /// The number by which a landing pad tells a type.
    pub(super) fn type_number(&self, info: Lane<'t>) -> Term<'t> {
        self.terms.int(2, 1).concat(provenance(info).trunc(30))
    }

    /// Whether the exception enters a landing pad, and the number of the first clause that it matches.
    fn select(&mut self, Code { ctx, body }: Code<'_>, pad: Inst) -> Run<(Term<'t>, Term<'t>)> {
        let terms = self.terms;
        let mut enters = terms.bool(body.op(pad).detail == Detail::LandingPad { cleanup: true });
        let mut selector = terms.int(32, 0);
        for clause in body.operands(pad).iter().rev().filter_map(|clause| clause.as_const()) {
            let (number, is_sure) = match ctx.const_type(clause) {
                ty if ty.is_ptr() => {
                    let info = self.constant(clause)?[0];
                    (self.type_number(info), ctx.is_zero(clause))
                }
                ty => {
                    let filter = Digest::of_constant(self.setup.unit, clause).number() | 1 << 31;
                    (terms.int(32, filter), ctx.member_count(ty) == Some(0))
                }
            };
            // Only the personality routine knows which types are related.
            let matches =
                terms.bool(is_sure) | terms.input("catches", Shape::Int, 1, &[self.state.exception, number]).loose();
            (enters, selector) = (enters | matches, matches.ite(number, selector));
        }
        Ok((enters, selector))
    }

    pub(super) fn landing_pad(&mut self, code: Code<'_>, pad: Inst) -> Run<Lanes<'t>> {
        let known = [self.state.exception, self.select(code, pad)?.1.loose()];
        let mut lanes = self.outside_value("exception", code.body.op(pad).ty, &[self.state.exception])?;
        for (lane, bits) in lanes.iter_mut().zip(known) {
            *lane = Lane { poison: self.terms.bool(false), ..lane.with_bits(bits.resize(lane.bits.width(), false)) };
        }
        Ok(lanes)
    }

    /// Takes the exceptions that were thrown since there were `earlier` from the `invoke` that ends `block` to its
    /// landing pad, or past it.
    pub(super) fn catch(&mut self, frame: &mut Frame<'t, 'm>, block: Block, pad: Block, earlier: usize) -> Run<()> {
        let code = frame.code;
        let first = code.body.insts(pad).find(|&inst| code.body.opcode(inst) == Opcode::LandingPad);
        for state in self.thrown.split_off(earlier) {
            let Some(first) = first else { return unsupported("a funclet") };
            self.state = state;
            let enters = self.select(code, first)?.0;
            self.go_to(frame, block, pad, enters)?;
            self.raise(frame.unwinding, !enters, Lane::int(state.exception));
        }
        Ok(())
    }
}
