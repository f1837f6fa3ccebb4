//! Convergence control tokens.

use rustc_hash::FxHashSet;

use super::body::Checker;
use super::{Check, Locate};
use crate::{AttrKind, Block, Inst, Intrinsic};

const ENTRY: Intrinsic = Intrinsic::EXPERIMENTAL_CONVERGENCE_ENTRY;
const ANCHOR: Intrinsic = Intrinsic::EXPERIMENTAL_CONVERGENCE_ANCHOR;
const LOOP: Intrinsic = Intrinsic::EXPERIMENTAL_CONVERGENCE_LOOP;

/// The headers of the loops around a block.
#[derive(Clone, Copy, Default)]
struct Loops {
    innermost: Option<Block>,
    /// For a header, that of the loop around its own.
    outer: Option<Block>,
}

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
        self.check_regions()
    }

    /// Regions must nest, and a token can enter a loop only through the loop's heart.
    fn check_regions(&self) -> Check {
        let (body, tree, loops) = (self.body, self.dominators(), self.natural_loops());
        // The tokens that may still be used when a block starts, from the oldest.
        let mut entering: Vec<Option<Vec<Inst>>> = vec![None; body.block_count()];
        for &block in tree.reverse_postorder() {
            let mut live = entering[block.index()].take().unwrap_or_default();
            for call in body.insts(block).filter(|&inst| body.opcode(inst).is_call()) {
                if let Some(token) = self.bundle(call, b"convergencectrl").and_then(|token| token[0].as_inst()) {
                    self.check_token_use(call, token, &mut live, &loops).at_inst(call)?;
                }
                live.extend(matches!(body.intrinsic(self.ctx, call), Some(ENTRY | ANCHOR | LOOP)).then_some(call));
            }
            for next in body.successors(block) {
                let kept = live.iter().copied().take_while(|&token| tree.dominates(body.block_of(token), next));
                match &mut entering[next.index()] {
                    Some(earlier) => {
                        let kept: FxHashSet<Inst> = kept.collect();
                        earlier.retain(|token| kept.contains(token));
                    }
                    none => *none = Some(kept.collect()),
                }
            }
        }
        Ok(())
    }

    fn check_token_use(&self, call: Inst, token: Inst, live: &mut Vec<Inst>, loops: &[Loops]) -> Check {
        let (block, home) = (self.body.block_of(call), self.body.block_of(token));
        let depth = need!(live.iter().rposition(|&it| it == token), "convergence regions overlap without nesting");
        live.truncate(depth + 1);
        let is_outside = |header: &Block| !self.dominators().dominates(*header, home);
        if let Some(header) = loops[block.index()].innermost.filter(is_outside) {
            let is_heart = self.body.intrinsic(self.ctx, call) == Some(LOOP) && header == block;
            let one_level = loops[header.index()].outer.filter(is_outside).is_none();
            require!(
                is_heart && one_level,
                "a token enters each loop through a 'convergence.loop' in the loop's header"
            );
        }
        Ok(())
    }

    fn natural_loops(&self) -> Vec<Loops> {
        let tree = self.dominators();
        let mut loops = vec![Loops::default(); self.body.block_count()];
        // For each block, the header of some loop that it has been found in.
        let mut joined: Vec<Option<Block>> = vec![None; loops.len()];
        for &header in tree.preorder().iter().rev() {
            let inside = |block| self.predecessors(block).iter().filter(move |&&from| tree.dominates(header, from));
            let mut pending: Vec<Block> = inside(header).copied().collect();
            while let Some(mut block) = pending.pop() {
                if !tree.is_reachable(block) {
                    continue;
                }
                loops[header.index()].innermost = Some(header);
                while block != header {
                    let Some(known) = joined[block.index()].replace(header) else {
                        let found = &mut loops[block.index()];
                        *(if found.innermost.is_some() { &mut found.outer } else { &mut found.innermost }) =
                            Some(header);
                        pending.extend(inside(block));
                        break;
                    };
                    block = known;
                }
            }
        }
        loops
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
