//! Convergence control tokens.

use super::body::Checker;
use super::{Check, Locate};
use crate::{AttrKind, Inst, Intrinsic};

const ENTRY: Intrinsic = Intrinsic::EXPERIMENTAL_CONVERGENCE_ENTRY;
const ANCHOR: Intrinsic = Intrinsic::EXPERIMENTAL_CONVERGENCE_ANCHOR;
const LOOP: Intrinsic = Intrinsic::EXPERIMENTAL_CONVERGENCE_LOOP;

impl Checker<'_, '_> {
    /// Checks a function in which some call makes or takes a token.
    pub fn check_convergence(&self) -> Check {
        let body = self.body;
        for block in body.blocks() {
            let mut first = true;
            for call in body.insts(block).filter(|&inst| body.opcode(inst).is_call()) {
                self.check_convergent_call(call, first).at_inst(call)?;
                first &= !body.call_has(self.ctx, call, AttrKind::Convergent);
            }
        }
        Ok(())
    }

    fn check_convergent_call(&self, call: Inst, first_in_block: bool) -> Check {
        let (ctx, body) = (self.ctx, self.body);
        let mut bundles = body.bundles(ctx, call).filter(|bundle| ctx.bytes(bundle.0) == b"convergencectrl");
        let token = bundles.next().map(|bundle| bundle.1);
        require!(bundles.next().is_none(), "a call can have only one \"convergencectrl\" bundle");
        if let Some(operands) = token {
            let made =
                matches!(operands, &[token] if matches!(self.intrinsic_behind(token), Some(ENTRY | ANCHOR | LOOP)));
            require!(made, "a \"convergencectrl\" bundle needs the token of a convergence intrinsic");
        }
        let intrinsic = body.intrinsic(ctx, call);
        if matches!(intrinsic, Some(ENTRY | ANCHOR)) {
            require!(token.is_none(), "an entry or an anchor takes no token");
        } else {
            let uncontrolled = token.is_none() && body.call_has(ctx, call, AttrKind::Convergent);
            require!(!uncontrolled, "in a function that uses tokens, every convergent call takes one");
        }
        require!(
            first_in_block || !matches!(intrinsic, Some(ENTRY | LOOP)),
            "this must be the first convergent call of its block"
        );
        if intrinsic == Some(ENTRY) {
            let at_entry =
                body.block_of(call) == body.entry() && ctx.fn_attrs(self.function.attrs).has(AttrKind::Convergent);
            require!(at_entry, "the entry token belongs in the entry block of a convergent function");
        }
        Ok(())
    }
}
