//! Constants and constant expressions.

use smallvec::SmallVec;
use truefold_ir::{
    BlockLabel, Const, ConstExpr, ConstKind, Detail, Flags, Float, FloatFormat, Global, Int, Opcode, Operation, Type,
    TypeKind,
};

use super::names::Key;
use super::parser::{Parser, Result, ensure, fault};
use super::token::Kind;
use super::typing::Operand;

/// No integer type has more decimal digits than this.
const MAX_DIGITS: usize = Type::MAX_INT_WIDTH as usize / 4;

type Consts = SmallVec<[Const; 8]>;

impl Parser<'_, '_> {
    /// A type and then a constant of it.
    pub fn typed_constant(&mut self) -> Result<Const> {
        let ty = self.ty()?;
        self.constant(ty)
    }

    /// A constant of a given type.
    #[inline]
    pub fn constant(&mut self, ty: Type) -> Result<Const> {
        let (at, is_negative) = (self.here(), self.at(b'-'));
        match self.first() {
            b'0'..=b'9' | b'-'
                if ty.is_int()
                    && let Some(magnitude) = self.short_number(is_negative.into()) =>
            {
                Ok(self.small_int(ty, if is_negative { -i64::from(magnitude) } else { magnitude.into() }))
            }
            b'@' => {
                let (address, found) = self.global_address()?;
                self.same_type(found, ty, at).map(|()| address)
            }
            _ => self.rarer_constant(ty),
        }
    }

    #[inline]
    pub fn small_int(&mut self, ty: Type, value: i64) -> Const {
        let memo = &mut self.memos.ints;
        memo.get(&(ty, value)).unwrap_or_else(|| memo.keep((ty, value), self.ctx.small_int(ty, value)))
    }

    /// An integer, wrapped to a width.
    #[inline]
    pub fn int(&mut self, width: u32) -> Result<Int> {
        let number = self.lexer.token().number;
        let int = match self.kind() {
            Kind::Number => Int::new(width, number),
            Kind::Negative => -&Int::new(width, number),
            _ => {
                let signed = matches!(self.lexer.text(), [b'-' | b's', ..]);
                return Ok(match self.narrowest_int()? {
                    int if int.width() >= width => int.trunc(width),
                    int if signed => int.sext(width),
                    int => int.zext(width),
                });
            }
        };
        self.next();
        Ok(int)
    }

    /// An integer in as few bits as hold it. One with a `-` or an `s` keeps its sign in the top bit.
    pub fn narrowest_int(&mut self) -> Result<Int> {
        let text = self.lexer.text();
        ensure(text.len() < MAX_DIGITS, self.here(), "this number is too long")?;
        let room = text.len() as u32 * 4 + 1;
        let int = match self.kind() {
            Kind::Number | Kind::Negative | Kind::LongNumber => Int::from_decimal(room, text),
            Kind::HexInt => Int::from_hex(room, &text[3..]),
            _ => None,
        };
        let int = int.ok_or_else(|| self.expected("an integer"))?;
        self.next();
        Ok(int.trunc(if text[0] == b'-' { int.significant_bits() } else { int.active_bits().max(1) }))
    }

    /// `@name`, with its type.
    #[inline]
    pub fn global_address(&mut self) -> Result<(Const, Type)> {
        if !self.at(b'@') {
            return Err(self.expected("the name of a global"));
        }
        let (at, key) = (self.here(), self.name()?);
        self.scope.globals.get(&key).ok_or_else(|| fault(at, format_args!("use of undefined value '@{key}'")))
    }

    #[inline(never)]
    fn rarer_constant(&mut self, ty: Type) -> Result<Const> {
        let (ctx, token) = (self.ctx, self.lexer.token());
        let (at, text) = (token.start, &self.lexer.source[token.start..token.end]);
        if let Some(known) = self.memos.literals.get(&(ty, text)) {
            self.lexer.move_to(token.end);
            return Ok(known);
        }
        let is_int = matches!(token.kind, Kind::Number | Kind::Negative | Kind::LongNumber | Kind::HexInt);
        let is_value = !ty.is_function() && !matches!(ty, Type::LABEL | Type::METADATA | Type::VOID);
        let simple = match text {
            _ if is_int && let Some(width) = ty.int_width() => ctx.int(ty, self.int(width)?),
            b"null" if ty.is_ptr() => ctx.zero(ty),
            b"none" if ty == Type::TOKEN => ctx.zero(ty),
            b"zeroinitializer" if is_value && self.has_zero(ty) => ctx.zero(ty),
            b"undef" if is_value => ctx.undef(ty),
            b"poison" if is_value => ctx.poison(ty),
            word @ (b"true" | b"false") if ty == Type::I1 => ctx.bool(word == b"true"),
            _ if let Some(float) = ty.float_format().and_then(|format| self.float(format)) => ctx.float(ty, float),
            _ => {
                let constant = self.nested(|p| p.compound_constant(ty))?;
                self.same_type(ctx.const_type(constant), ty, at)?;
                return Ok(constant);
            }
        };
        self.lexer.move_to(token.end);
        Ok(self.memos.literals.keep((ty, text), simple))
    }

    fn has_zero(&self, ty: Type) -> bool {
        let TypeKind::Target(target) = self.ctx.type_kind(ty) else { return ty != Type::X86_AMX };
        self.ctx.target_type_info(target).has_zero
    }

    /// The value of the current token, if it is a number that the format holds exactly.
    fn float(&self, format: FloatFormat) -> Option<Float> {
        use FloatFormat::*;
        let hex = |digits: &[u8]| u128::from_str_radix(str::from_utf8(digits).ok()?, 16).ok();
        let from_double = |bits: u64| Float::from_double_bits(format, bits).filter(|_| format.width() <= 64);
        // The wide formats are written as two numbers, of which only the first has a fixed length.
        let pair = |digits: &[u8], first: usize, second: usize| {
            let (head, tail) = digits.split_at_checked(first).unwrap_or((&[], digits));
            (tail.len() <= second).then(|| (hex(head).unwrap_or(0), hex(tail).unwrap_or(0)))
        };
        let bits = match (self.kind(), format, self.lexer.text()) {
            (Kind::Decimal, _, text) => return from_double(str::from_utf8(text).ok()?.parse::<f64>().ok()?.to_bits()),
            (Kind::HexFloat, Half, [_, _, b'H', digits @ ..]) | (Kind::HexFloat, BFloat, [_, _, b'R', digits @ ..]) => {
                hex(digits).filter(|&bits| bits <= 0xffff)
            }
            (Kind::HexFloat, X86Fp80, [_, _, b'K', digits @ ..]) => {
                pair(digits, 4, 16).map(|(high, low)| high << 64 | low)
            }
            (Kind::HexFloat, Quad, [_, _, b'L', digits @ ..])
            | (Kind::HexFloat, PpcDoubleDouble, [_, _, b'M', digits @ ..]) => {
                pair(digits, 16, 16).map(|(low, high)| high << 64 | low)
            }
            (Kind::HexFloat, _, [_, _, digits @ ..]) => return from_double(hex(digits)?.try_into().ok()?),
            _ => None,
        };
        Some(Float::from_bits(format, bits?))
    }

    /// A constant with parts. Its type is only `ty` if the text is right.
    fn compound_constant(&mut self, ty: Type) -> Result<Const> {
        let (ctx, at) = (self.ctx, self.here());
        match self.first() {
            b'[' | b'{' | b'<' => self.aggregate(ty),
            b'%' => Err(fault(at, "a local value cannot be used here")),
            _ if self.eat_word("c") => Ok(ctx.byte_array(&self.string()?)),
            _ if self.eat_word("splat") => self.splat(ty, at),
            _ if self.eat_word("blockaddress") => self.parenthesized(Self::block_address),
            _ if self.eat_word("ptrauth") => self.ptrauth(at),
            _ if self.eat_word("dso_local_equivalent") => {
                let (global, ty) = self.global()?;
                ensure(ctx.global(global).ty.is_function(), at, "dso_local_equivalent needs a function")?;
                Ok(ctx.constant(ty, ConstKind::DsoLocalEquivalent(global)))
            }
            _ if self.eat_word("no_cfi") => {
                self.global().map(|(global, ty)| ctx.constant(ty, ConstKind::NoCfi(global)))
            }
            _ if let Some(opcode) = self.keyword(Opcode::from_keyword) => self.expression(opcode, at),
            _ => Err(self.expected(format_args!("a value of type {}", self.show(ty)))),
        }
    }

    pub fn global(&mut self) -> Result<(Global, Type)> {
        let (address, ty) = self.global_address()?;
        Ok((self.ctx.as_global(address).expect("the scope holds globals"), ty))
    }

    fn aggregate(&mut self, ty: Type) -> Result<Const> {
        let (ctx, at) = (self.ctx, self.here());
        let (opening, closing): (&[u8], &[u8]) = match ctx.type_kind(ty) {
            TypeKind::Array(_) => (b"[", b"]"),
            TypeKind::Vector(vector) if !vector.scalable => (b"<", b">"),
            TypeKind::Struct(Some(body)) if body.packed => (b"<{", b"}>"),
            TypeKind::Struct(Some(_)) => (b"{", b"}"),
            _ => return Err(self.expected(format_args!("a value of type {}", self.show(ty)))),
        };
        opening.iter().try_for_each(|&mark| self.expect(mark))?;
        let mut members = Consts::new();
        self.list(closing[0], |p| {
            let (at, found) = (p.here(), p.ty()?);
            p.same_type(found, ctx.member_type(ty, members.len() as u64).unwrap_or(found), at)?;
            p.constant(found).map(|member| members.push(member))
        })?;
        closing[1..].iter().try_for_each(|&mark| self.expect(mark))?;
        if ctx.member_count(ty) != Some(members.len() as u64) {
            return Err(fault(at, format_args!("{} members do not make a {}", members.len(), self.show(ty))));
        }
        Ok(if ty.is_array() && members.is_empty() { ctx.poison(ty) } else { ctx.aggregate(ty, &members) })
    }

    fn splat(&mut self, ty: Type, at: usize) -> Result<Const> {
        let lane = self.parenthesized(Self::typed_constant)?;
        self.same_type(self.ctx.const_type(lane), self.ctx.scalar_type(ty), at)?;
        self.ctx.splat(ty, lane).ok_or_else(|| self.wrong_type(ty, "a vector", at))
    }

    /// `@function, %block`
    pub fn block_name(&mut self, is_address: bool) -> Result<(Global, Type, BlockLabel)> {
        let (function, ty) = self.global()?;
        self.expect(b',')?;
        if !matches!(self.kind(), Kind::Local | Kind::LocalNumber) {
            return Err(self.expected("the name of a block"));
        }
        let token = self.next();
        let key = self.key(token);
        // No name holds a zero byte, so this tells numbers from names.
        let symbol = match &key {
            Key::Name(name) => self.ctx.symbol(name),
            Key::Number(number) => self.ctx.symbol(format!("\0{number}")),
        };
        let label = BlockLabel(symbol.index() as u32);
        self.notes.block_addresses.push((function, key, is_address.then_some(label), token.start));
        Ok((function, ty, label))
    }

    fn block_address(&mut self) -> Result<Const> {
        let (function, ty, label) = self.block_name(true)?;
        Ok(self.ctx.constant(ty, ConstKind::BlockAddress(function, label)))
    }

    fn ptrauth(&mut self, at: usize) -> Result<Const> {
        let (ctx, mut given) = (self.ctx, Consts::new());
        self.expect(b'(')?;
        self.list(b')', |p| p.typed_constant().map(|part| given.push(part)))?;
        ensure((2..=5).contains(&given.len()), at, "ptrauth takes two to five operands")?;
        let part = |at: usize, ty: Type| given.get(at).copied().unwrap_or_else(|| ctx.zero(ty));
        let parts = [given[0], given[1], part(2, Type::I64), part(3, Type::PTR), part(4, Type::PTR)];
        let types = parts.map(|part| ctx.const_type(part));
        let has_numbers = types[1..3] == [Type::I32, Type::I64] && parts[1..3].iter().all(|&n| ctx.as_int(n).is_some());
        let has_pointers = [0, 3, 4].iter().all(|&at| types[at].is_ptr());
        ensure(has_numbers && has_pointers, at, "ptrauth takes a pointer, an i32, an i64 and two more pointers")?;
        Ok(ctx.constant(types[0], ConstKind::PtrAuth(Box::new(parts))))
    }

    fn constant_operand(&mut self) -> Result<Operand> {
        let at = self.here();
        let constant = self.typed_constant()?;
        Ok(Operand { value: constant.into(), ty: self.ctx.const_type(constant), at })
    }

    fn expression(&mut self, opcode: Opcode, at: usize) -> Result<Const> {
        use Opcode::*;
        let count = match opcode {
            Trunc | PtrToInt | PtrToAddr | IntToPtr | BitCast | AddrSpaceCast => 1,
            Add | Sub | Xor | ExtractElement => 2,
            InsertElement | ShuffleVector => 3,
            GetElementPtr => usize::MAX,
            _ => return Err(fault(at, format_args!("LLVM 22 has no '{opcode}' constant expression"))),
        };
        let flags = if opcode == Trunc { Flags::NONE } else { self.flags(opcode) };
        let in_range = opcode == GetElementPtr && self.eat_word("inrange");
        let in_range = in_range.then(|| self.parenthesized(Self::in_range)).transpose()?;
        self.expect(b'(')?;
        let source = (opcode == GetElementPtr).then(|| self.ty().and_then(|ty| self.expect(b',').map(|()| ty)));
        let source = source.transpose()?;
        let mut operands = vec![self.constant_operand()?];
        while operands.len() < count && (source.is_none() || self.at(b',')) {
            self.expect(b',')?;
            operands.push(self.constant_operand()?);
        }
        let is_scalable = source.is_some_and(|source| self.ctx.is_scalable(source));
        ensure(!is_scalable, at, "a constant address cannot step over a scalable type")?;
        let op = match source {
            Some(source) => Operation::new(opcode, self.gep_type(source, &operands)?).with_detail(Detail::Gep(source)),
            None if opcode.is_cast() => Operation::new(opcode, self.cast_target(opcode, operands[0])?),
            None => Operation::new(opcode, self.plain_type(opcode, &mut operands)?),
        };
        self.expect(b')')?;
        let in_range = in_range.map(|bounds| self.index_bounds(bounds, operands[0])).transpose()?;
        let operands = operands.iter().filter_map(|operand| operand.value.as_const()).collect();
        Ok(truefold_ir::fold::expression(self.ctx, ConstExpr { op: op.with_flags(flags), operands, in_range }))
    }

    fn in_range(&mut self) -> Result<(Int, Int)> {
        let start = self.int(128)?;
        self.expect(b',')?;
        Ok((start, self.int(128)?))
    }

    fn index_bounds(&self, (start, end): (Int, Int), base: Operand) -> Result<(Int, Int)> {
        let width = self.ctx.index_width(base.ty);
        let [start, end] = [start, end].map(|bound| if width <= 128 { bound.trunc(width) } else { bound.sext(width) });
        ensure(start.cmp_signed(&end).is_lt(), base.at, "inrange must end after it starts")?;
        Ok((start, end))
    }
}
