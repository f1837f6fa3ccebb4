//! `call`, `invoke` and `callbr`.

use truefold_ir::{Body, Call, CallingConv, Inst, Intrinsic, Opcode, Place, TailKind, Value};

use super::function::FunctionWriter;
use super::text::Text;

impl FunctionWriter<'_> {
    #[inline(never)]
    pub fn call(&mut self, out: &mut Text, body: &Body, inst: Inst, call: &Call) {
        let (numbering, ctx, op) = (self.numbering, self.numbering.ctx, body.op(inst));
        match (op.opcode, call.tail) {
            (Opcode::Call, TailKind::None) => out.put("call"),
            (Opcode::Call, TailKind::Tail) => out.put("tail call"),
            (Opcode::Call, tail) => out.put(tail.keyword()).put(" call"),
            (opcode, _) => out.put(opcode.keyword()),
        };
        self.put_flags(out, op.flags);
        if call.conv != CallingConv::C {
            out.convention(call.conv);
        }
        let Some((&callee, rest)) = body.operands(inst).split_first() else { return };
        let (arguments, mut rest) = rest.split_at(rest.len().min(call.arg_count as usize));
        let (result_set, sets) = (ctx.attr_set_at(call.attrs, Place::Result), ctx.param_attr_sets(call.attrs));
        self.attributes(out, result_set);
        let space = body.type_of(ctx, callee).address_space().unwrap_or(0);
        if (space != 0 || ctx.layout().program_space != 0) && op.opcode != Opcode::CallBr {
            out.address_space(space);
        }
        let signature = ctx.signature(call.signature);
        self.ty(out.put(" "), if signature.is_variadic() { call.signature } else { signature.result() });
        self.value(out.put(" "), body, callee);

        out.put("(").list(arguments.iter().enumerate(), |out, (position, &argument)| match sets.get(position) {
            Some(&set) if !set.is_empty() => {
                self.type_of(out, body, argument);
                self.attributes(out, set);
                self.value(out.put(" "), body, argument);
            }
            _ => self.typed(out, body, argument),
        });
        let forwards = call.tail == TailKind::MustTail && ctx.signature(ctx.global(body.function()).ty).is_variadic();
        out.end_parameters(forwards, arguments.len());
        if !call.attrs.is_empty() {
            self.group_references.put(out, call.attrs.index(), |out| numbering.group_reference(out, call.attrs));
        }
        if call.bundles.is_some() {
            out.put(" [ ").list(body.bundles(ctx, inst), |out, (tag, operands)| {
                self.typed_list(out.quoted(ctx.bytes(tag)).put("("), body, operands);
                out.put(")");
                rest = &rest[operands.len()..];
            });
            out.put(" ]");
        }
        self.call_targets(out, body, op.opcode, rest);
    }

    fn call_targets(&mut self, out: &mut Text, body: &Body, opcode: Opcode, targets: &[Value]) {
        let Some((&normal, others)) = targets.split_first() else { return };
        self.typed(out.put("\n          to "), body, normal);
        self.typed_list(out.put(if opcode == Opcode::Invoke { " unwind " } else { " [" }), body, others);
        out.put_if(opcode != Opcode::Invoke, "]");
    }

    /// Names the base and the derived pointer that a `gc.relocate` gives by their positions.
    #[cold]
    pub fn relocation_comment(&mut self, out: &mut Text, body: &Body, inst: Inst) {
        let ctx = self.numbering.ctx;
        let &[_, token, base, derived] = body.operands(inst) else { return };
        if body.intrinsic(ctx, inst) != Some(Intrinsic::EXPERIMENTAL_GC_RELOCATE) {
            return;
        }
        out.put_if(ctx.is_undef_or_poison(token) || ctx.is_zero(token), " ; (undef, undef)");
        let Some(token) = token.as_inst().filter(|&token| token.index() < body.slot_count()) else { return };
        let statepoint = if body.opcode(token) == Opcode::LandingPad { self.invoker(body, token) } else { Some(token) };
        let Some(statepoint) = statepoint else { return };
        let live = body.bundles(ctx, statepoint).find(|&(tag, _)| ctx.bytes(tag) == b"gc-live");
        let live = live.map_or(body.arguments(statepoint), |(_, operands)| operands);
        let pointer = |position| live.get(usize::try_from(ctx.as_int(position)?.to_u64()?).ok()?).copied();
        if let (Some(base), Some(derived)) = (pointer(base), pointer(derived)) {
            out.put(" ; (").list([base, derived], |out, pointer| self.value(out, body, pointer)).put(")");
        }
    }

    /// The `invoke` that unwinds to a landing pad.
    fn invoker(&self, body: &Body, pad: Inst) -> Option<Inst> {
        body.terminator(*self.predecessors(body)[body.parent(pad)?].first()?)
    }
}
