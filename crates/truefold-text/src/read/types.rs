//! Types.

use memchr::memchr;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use truefold_ir::{Context, FloatFormat, MAX_NESTING, StructType, Symbol, TargetType, Type, TypeKind, VectorType};

use super::names::Key;
use super::parser::{Parser, Result, ensure, fault};
use super::token::Kind;

pub(super) type Types = SmallVec<[Type; 8]>;

/// Whether a structure or an array may hold this type.
pub(super) fn is_storable(ty: Type) -> bool {
    !matches!(ty, Type::VOID | Type::LABEL | Type::METADATA | Type::TOKEN) && !ty.is_function()
}

impl<'a> Parser<'a, '_> {
    /// `%name = type`, where `next` is the lowest free number.
    pub fn type_name(&mut self, next: &mut u64) -> Result<(Option<Symbol>, Key<'a>)> {
        let token = if self.kind() == Kind::LocalNumber { self.next() } else { self.take(Kind::Local, "a name")? };
        let key = if token.kind == Kind::Local {
            self.new_key(Some(self.key(token)), token.start, next)?
        } else {
            self.key(token)
        };
        self.expect(b'=')?;
        self.expect_word("type")?;
        Ok((if let Key::Name(name) = &key { Some(self.ctx.symbol(name)) } else { None }, key))
    }

    /// A type other than `void`.
    #[inline]
    pub fn ty(&mut self) -> Result<Type> {
        let at = self.here();
        let ty = self.result_type()?;
        ensure(ty != Type::VOID, at, "only a function's result can be void")?;
        Ok(ty)
    }

    /// Any type.
    pub fn result_type(&mut self) -> Result<Type> {
        let (ty, end) = match self.first() {
            b'i' if let Some((width @ 1..=Type::MAX_INT_WIDTH, end)) = self.lexer.short_number(self.here() + 1) => {
                (Type::int(width), end)
            }
            b'p' if self.lexer.has(self.here(), "ptr") => (Type::PTR, self.here() + 3),
            b'f' if self.lexer.has(self.here(), "float") => (Type::FLOAT, self.here() + 5),
            _ => return self.any_type(),
        };
        // Most often a value or a comma follows, and so nothing that belongs to the type.
        match self.lexer.window(end) {
            Some(&[b' ', first @ (b'%' | b'@' | b'0'..=b'9' | b'n' | b'[')]) => self.lexer.rest_on(end + 1, first),
            Some(&[b',', _]) => self.lexer.rest_on(end, b','),
            _ => return self.any_type(),
        }
        Ok(ty)
    }

    #[inline(never)]
    fn any_type(&mut self) -> Result<Type> {
        let ty = match self.first() {
            b'i' if let Some((width @ 1..=Type::MAX_INT_WIDTH, end)) = self.lexer.short_number(self.here() + 1) => {
                self.lexer.move_to(end);
                Type::int(width)
            }
            b'p' if self.eat_word("ptr") => {
                return if self.has_type_suffix() { self.pointer_suffixes() } else { Ok(Type::PTR) };
            }
            _ => self.rarer_type()?,
        };
        if self.has_type_suffix() { self.type_suffixes(ty) } else { Ok(ty) }
    }

    #[inline]
    fn has_type_suffix(&self) -> bool {
        self.at(b'(') || self.at(b'*') || self.lexer.is_word("addrspace")
    }

    #[inline(never)]
    fn pointer_suffixes(&mut self) -> Result<Type> {
        let ty = Type::ptr(self.address_space()?.unwrap_or(0));
        ensure(!self.at(b'*'), self.here(), "'ptr*' is no type: write 'ptr'")?;
        self.type_suffixes(ty)
    }

    fn rarer_type(&mut self) -> Result<Type> {
        let at = self.here();
        match self.first() {
            _ if self.eat_word("void") => Ok(Type::VOID),
            _ if self.eat_word("float") => Ok(Type::FLOAT),
            _ if self.eat_word("double") => Ok(Type::DOUBLE),
            _ if self.eat_word("target") => self.nested(Self::target_type),
            b'%' => {
                let key = self.name()?;
                self.scope.types.get(&key).ok_or_else(|| fault(at, format_args!("use of undefined type '%{key}'")))
            }
            b'[' => self.sequence_type(b']', Self::array_type),
            b'<' if !self.at_struct() => self.sequence_type(b'>', Self::vector_type),
            b'{' | b'<' => {
                let body = self.nested(Self::struct_body)?;
                Ok(self.ctx.struct_type(&body.fields, body.packed))
            }
            _ => self.simple_type().inspect(|_| _ = self.next()),
        }
    }

    /// The type that the current token is.
    fn simple_type(&self) -> Result<Type> {
        let token = self.lexer.token();
        match (token.kind, &self.lexer.source[token.start..token.end]) {
            (Kind::IntType, _) if (1..=Type::MAX_INT_WIDTH.into()).contains(&token.number) => {
                Ok(Type::int(token.number as u32))
            }
            (Kind::IntType, _) => Err(self.expected(format_args!("a width from 1 to {}", Type::MAX_INT_WIDTH))),
            (_, b"label") => Ok(Type::LABEL),
            (_, b"metadata") => Ok(Type::METADATA),
            (_, b"token") => Ok(Type::TOKEN),
            (_, b"x86_amx") => Ok(Type::X86_AMX),
            (_, word) => FloatFormat::from_keyword(word).map(Type::float).ok_or_else(|| self.expected("a type")),
        }
    }

    /// Whether `{` or `<{` is next.
    pub fn at_struct(&self) -> bool {
        let mut ahead = self.lexer;
        if self.at(b'<') {
            ahead.move_to(self.here() + 1);
        }
        ahead.first == b'{'
    }

    /// An array or a vector, of which `inside` parses all but the `close`.
    #[inline]
    fn sequence_type(&mut self, close: u8, inside: fn(&mut Self) -> Result<Type>) -> Result<Type> {
        let ty = self.remembered(|memos| &mut memos.sequences, |text| memchr(close, text), |p| p.nested(inside))?;
        self.expect(close).map(|()| ty)
    }

    /// A parameter list, or the `*` of LLVM 14 and before.
    #[inline(never)]
    fn type_suffixes(&mut self, mut ty: Type) -> Result<Type> {
        loop {
            let at = self.here();
            if self.at(b'(') {
                ty = self.nested(|p| p.function_type(ty))?;
            } else if self.at(b'*') || self.lexer.is_word("addrspace") {
                let is_pointee = is_storable(ty) && ty != Type::X86_AMX || ty.is_function();
                self.require(is_pointee, ty, "a type to point to", at)?;
                ty = Type::ptr(self.address_space()?.unwrap_or(0));
                self.expect(b'*')?;
            } else {
                return Ok(ty);
            }
        }
    }

    /// `addrspace(N)`, if it is there.
    #[inline]
    pub fn address_space(&mut self) -> Result<Option<u32>> {
        if self.eat_word("addrspace") { self.parenthesized(Self::address_space_number).map(Some) } else { Ok(None) }
    }

    fn address_space_number(&mut self) -> Result<u32> {
        if !self.at(b'"') {
            return Ok(self.unsigned(Type::MAX_ADDRESS_SPACE.into())? as u32);
        }
        let (at, layout) = (self.here(), self.ctx.layout());
        match &*self.string()? {
            b"A" => Ok(layout.alloca_space),
            b"G" => Ok(layout.globals_space),
            b"P" => Ok(layout.program_space),
            name => layout.named_space(name).ok_or_else(|| fault(at, "the data layout names no such address space")),
        }
    }

    fn member_type(&mut self, allows: impl Fn(Type) -> bool, what: &str) -> Result<Type> {
        let at = self.here();
        let ty = self.ty()?;
        self.require(allows(ty), ty, what, at)?;
        Ok(ty)
    }

    pub fn param_type(&mut self) -> Result<Type> {
        self.member_type(|ty| ty != Type::LABEL && !ty.is_function(), "the type of a parameter")
    }

    pub fn check_result_type(&self, ty: Type, at: usize) -> Result<()> {
        let is_result = !matches!(ty, Type::LABEL | Type::METADATA) && !ty.is_function();
        self.require(is_result, ty, "the type of a function's result", at)
    }

    /// A parenthesized list of what `param` parses. Returns whether it ends with `...`.
    pub fn params(&mut self, mut param: impl FnMut(&mut Self) -> Result<()>) -> Result<bool> {
        let mut variadic = false;
        self.expect(b'(')?;
        self.list(b')', |p| {
            ensure(!variadic, p.here(), "nothing can follow '...'")?;
            variadic = p.eat_ellipsis();
            if variadic { Ok(()) } else { param(p) }
        })?;
        Ok(variadic)
    }

    fn function_type(&mut self, result: Type) -> Result<Type> {
        self.check_result_type(result, self.here())?;
        let mut params = Types::new();
        let variadic = self.params(|p| p.param_type().map(|ty| params.push(ty)))?;
        Ok(self.ctx.function_type(result, &params, variadic))
    }

    fn array_type(&mut self) -> Result<Type> {
        self.next();
        let len = self.unsigned(u64::MAX)?;
        self.expect_word("x")?;
        let element = self.member_type(|ty| is_storable(ty) && ty != Type::X86_AMX, "the type of an element")?;
        Ok(self.ctx.array_type(element, len))
    }

    fn vector_type(&mut self) -> Result<Type> {
        let at = self.next().start;
        let scalable = self.eat_word("vscale");
        if scalable {
            self.expect_word("x")?;
        }
        let lanes = self.u32()?;
        ensure(lanes != 0, at, "a vector needs at least one lane")?;
        self.expect_word("x")?;
        let ctx = self.ctx;
        let is_lane = |ty: Type| match ctx.type_kind(ty) {
            TypeKind::Target(target) => ctx.target_type_info(target).can_be_lane,
            _ => ty.is_int() || ty.is_float() || ty.is_ptr(),
        };
        let element = self.member_type(is_lane, "the type of a lane")?;
        Ok(ctx.intern_vector_type(VectorType { element, lanes, scalable }))
    }

    /// `{ ... }` or `<{ ... }>`
    pub fn struct_body(&mut self) -> Result<StructType> {
        let (packed, mut fields) = (self.eat(b'<'), Types::new());
        self.expect(b'{')?;
        self.list(b'}', |p| p.member_type(is_storable, "the type of a field").map(|ty| fields.push(ty)))?;
        if packed {
            self.expect(b'>')?;
        }
        Ok(StructType { fields: fields[..].into(), packed })
    }

    fn target_type(&mut self) -> Result<Type> {
        let at = self.here();
        self.expect(b'(')?;
        let (name, mut types, mut ints) = (self.symbol()?, Vec::new(), Vec::new());
        while self.eat(b',') {
            if self.kind() == Kind::Number || !ints.is_empty() {
                ints.push(self.u32()?);
            } else {
                types.push(self.result_type()?);
            }
        }
        self.expect(b')')?;
        let counts = match self.ctx.bytes(name) {
            b"aarch64.svcount" => (0, 0),
            b"riscv.vector.tuple" => (1, 1),
            b"amdgcn.named.barrier" => (0, 1),
            _ => (types.len(), ints.len()),
        };
        let message = format_args!("this target type takes {} types and {} numbers", counts.0, counts.1);
        ensure(counts == (types.len(), ints.len()), at, message)?;
        Ok(self.ctx.target_type(TargetType { name, types: types.into(), ints: ints.into() }))
    }
}

/// Checks that none of the types, each defined at its offset, holds itself or nests too deep.
pub(super) fn check_nesting(ctx: &Context, mut defined: impl Iterator<Item = (Type, usize)>) -> Result<()> {
    /// The depth of a type, unless it is more than `room`. That of a type which holds itself has no end.
    fn depth(ctx: &Context, ty: Type, room: usize, known: &mut FxHashMap<Type, usize>) -> Option<usize> {
        if ty.is_int() || ty.is_ptr() {
            return Some(0);
        }
        if let Some(&depth) = known.get(&ty) {
            return Some(depth).filter(|&depth| depth <= room);
        }
        let parts = match &ctx.type_kind(ty) {
            TypeKind::Array(array) => Types::from_slice(&[array.element]),
            TypeKind::Struct(Some(body)) => Types::from_slice(&body.fields),
            TypeKind::Target(target) => Types::from_slice(&target.types),
            _ => return Some(0),
        };
        let deepest = (parts.into_iter())
            .try_fold(0, |deepest, part| Some(deepest.max(1 + depth(ctx, part, room.checked_sub(1)?, known)?)))?;
        known.insert(ty, deepest);
        Some(deepest)
    }
    let mut known = FxHashMap::default();
    let message = format_args!("this type holds itself, or is nested more than {MAX_NESTING} deep");
    defined.try_for_each(|(ty, at)| ensure(depth(ctx, ty, MAX_NESTING, &mut known).is_some(), at, message))
}
