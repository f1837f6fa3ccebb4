//! `call`, `invoke` and `callbr`.

use std::borrow::Cow;

use smallvec::SmallVec;
use truefold_ir::{
    AttrSet, Bundle, Bundles, Call, CallingConv, ConstKind, Detail, InlineAsm, Opcode, Place, TailKind, Type,
};

use super::body::BodyParser;
use super::instructions::Shape;

use super::names::Key;
use super::parser::{Parser, Result, ensure};
use super::types::Types;

pub(super) type AttrSets = SmallVec<[AttrSet; 8]>;

/// A callee. All but a plain value need the call's signature, which only the arguments tell.
enum Callee<'a> {
    Value,
    Asm(InlineAsm),
    Undeclared(Cow<'a, [u8]>),
}

impl Parser<'_, '_> {
    /// A calling convention, if one is there.
    #[inline]
    pub fn calling_convention(&mut self) -> Result<CallingConv> {
        let word = self.word();
        let may_be_one = word.ends_with(b"cc") || word.starts_with(b"cc") || word.contains(&b'_');
        if may_be_one { self.rarer_convention() } else { Ok(CallingConv::C) }
    }

    fn rarer_convention(&mut self) -> Result<CallingConv> {
        let at = self.here();
        match self.word() {
            b"riscv_vls_cc" => {
                self.next();
                let bits = if self.at(b'(') { self.parenthesized(Self::u32)? } else { 128 };
                let is_known = bits.is_power_of_two() && (32..=65536).contains(&bits);
                ensure(is_known, at, "the vector length must be a power of two from 32 to 65536")?;
                Ok(CallingConv(112 + (bits / 32).ilog2() as u16))
            }
            [b'c', b'c', digits @ ..] if digits.iter().all(u8::is_ascii_digit) => {
                // The number may follow without a space.
                self.lexer.move_to(at + 2);
                Ok(CallingConv(self.unsigned(1023)? as u16))
            }
            _ => Ok(self.keyword(crate::conventions::convention_named).unwrap_or_default()),
        }
    }

    fn inline_asm(&mut self) -> Result<InlineAsm> {
        let [side_effects, align_stack, intel_dialect, unwinds] =
            ["sideeffect", "alignstack", "inteldialect", "unwind"].map(|word| self.eat_word(word));
        let text = self.symbol()?;
        self.expect(b',')?;
        let constraints = self.symbol()?;
        Ok(InlineAsm { signature: Type::VOID, text, constraints, side_effects, align_stack, intel_dialect, unwinds })
    }
}

impl<'a> BodyParser<'a, '_> {
    pub fn call(&mut self, opcode: Opcode, tail: TailKind) -> Result<Shape> {
        let ctx = self.p.ctx;
        let (conv, result_attrs) = (self.p.calling_convention()?, self.p.value_attributes(Place::Result)?);
        let pointer = Type::ptr(self.p.address_space()?.unwrap_or(ctx.layout().program_space));
        let (type_at, stated) = (self.p.here(), self.p.result_type()?);
        let (at, callee) = (self.p.here(), self.callee(pointer)?);

        let (mut types, mut arg_attrs) = (Types::new(), AttrSets::new());
        self.arguments(stated, tail, &mut types, &mut arg_attrs)?;
        let signature = if stated.is_function() {
            stated
        } else {
            self.p.check_result_type(stated, type_at)?;
            ctx.function_type(stated, &types, false)
        };
        let (attrs_at, group) = (self.p.here(), self.p.function_attributes()?);
        ensure(group.align.is_none(), attrs_at, "a call cannot have an alignment")?;
        let bundles = if self.p.at(b'[') { self.bundles()? } else { None };
        if opcode != Opcode::Call {
            self.call_targets(opcode)?;
        }
        match callee {
            Callee::Value => {}
            Callee::Asm(asm) => {
                let asm = ConstKind::InlineAsm(Box::new(InlineAsm { signature, ..asm }));
                self.operands[0] = ctx.constant(Type::PTR, asm).into();
            }
            Callee::Undeclared(name) => self.note_undeclared(name, at),
        }
        let attrs = ctx.attr_list(group.set, result_attrs, &arg_attrs);
        let call = Call { signature, attrs, bundles, arg_count: types.len() as u32, conv, tail };
        Ok((if stated.is_function() { ctx.signature(stated).result() } else { stated }, Detail::Call(call)))
    }

    /// Pushes the callee, or something that stands in for it.
    #[inline]
    fn callee(&mut self, pointer: Type) -> Result<Callee<'a>> {
        let at = self.p.here();
        let may_be_intrinsic = self.p.lexer.has(at, "@llvm.") || self.p.lexer.has(at, "@\"llvm.");
        if may_be_intrinsic && self.p.lexer.has(at, "@llvm.dbg.") {
            self.p.notes.debug_intrinsic.get_or_insert(at);
        }
        let callee = match self.p.first() {
            _ if self.p.eat_word("asm") => Callee::Asm(self.p.inline_asm()?),
            b'@' if may_be_intrinsic => match self.p.name()? {
                key if let Some((address, found)) = self.p.scope.globals.get(&key) => {
                    self.operands.push(address.into());
                    return self.p.same_type(found, pointer, at).map(|()| Callee::Value);
                }
                Key::Name(name) => Callee::Undeclared(name),
                Key::Number(_) => unreachable!("the name starts with a letter"),
            },
            _ => return self.push_value(pointer).map(|_| Callee::Value),
        };
        self.operands.push(self.p.ctx.poison(pointer).into());
        Ok(callee)
    }

    /// The parenthesized arguments, which must suit `stated` if that is a function type.
    #[inline]
    fn arguments(&mut self, stated: Type, tail: TailKind, types: &mut Types, attrs: &mut AttrSets) -> Result<()> {
        let (ctx, open) = (self.p.ctx, self.p.here());
        let signature = stated.is_function().then(|| ctx.signature(stated));
        let mut forwards = false;
        self.p.expect(b'(')?;
        self.list(b')', |this| {
            let at = this.p.here();
            ensure(!forwards, at, "nothing can follow '...'")?;
            forwards = this.p.eat_ellipsis();
            if forwards {
                return Ok(());
            }
            let ty = this.p.ty()?;
            this.p.require(!ty.is_function(), ty, "the type of an argument", at)?;
            match signature.map(|signature| (signature.params().get(types.len()), signature.is_variadic())) {
                Some((Some(&param), _)) => this.p.same_type(ty, param, at)?,
                Some((None, variadic)) => ensure(variadic, at, "this is one argument too many")?,
                None => {}
            }
            attrs.push(this.p.value_attributes(Place::Param(types.len()))?);
            types.push(ty);
            this.argument(ty)
        })?;
        let must_forward = tail == TailKind::MustTail && ctx.signature(self.signature).is_variadic();
        ensure(forwards == must_forward, open, "'...' ends a musttail call in a variadic function, and no other")?;
        let has_all = signature.is_none_or(|signature| signature.params().len() <= types.len());
        ensure(has_all, open, "this call has too few arguments")
    }

    /// A value or metadata, which becomes the instruction's next operand.
    #[inline(always)]
    pub fn argument(&mut self, ty: Type) -> Result<()> {
        if ty == Type::METADATA { self.metadata_operand() } else { self.push_value(ty).map(drop) }
    }

    fn bundles(&mut self) -> Result<Option<Bundles>> {
        let (at, mut bundles) = (self.p.next().start, SmallVec::<[Bundle; 4]>::new());
        self.list(b']', |this| {
            let (tag, first) = (this.p.symbol()?, this.operands.len());
            this.p.expect(b'(')?;
            this.list(b')', |this| this.p.ty().and_then(|ty| this.argument(ty)))?;
            bundles.push(Bundle { tag, len: (this.operands.len() - first) as u32 });
            Ok(())
        })?;
        ensure(!bundles.is_empty(), at, "a list of operand bundles cannot be empty")?;
        Ok(self.p.ctx.intern_bundles(&bundles))
    }

    fn call_targets(&mut self, opcode: Opcode) -> Result<()> {
        self.p.expect_word("to")?;
        self.target()?;
        if opcode == Opcode::Invoke {
            self.p.expect_word("unwind")?;
            return self.target();
        }
        self.p.expect(b'[')?;
        self.list(b']', Self::target)
    }
}
