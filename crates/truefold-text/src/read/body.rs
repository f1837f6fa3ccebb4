//! A function's body: its blocks, and the names of its values.

use std::borrow::Cow;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use truefold_ir::{Block, Body, DebugRecord, Detail, Inst, Md, MdKind, Opcode, Operation, RecordKind, Type, Value};

use super::lexer::{Kind, Token};
use super::parser::{Key, Parser, Result, ensure, fault};
use super::typing::Operand;

/// A value that was used before its definition. Until then it stands as an argument past the last one.
struct Forward {
    first_use: Token,
    value: Option<Value>,
}

/// What each local name stands for, and its type.
type Local = Option<(Value, Type)>;

pub(super) struct BodyParser<'a, 's> {
    pub p: Parser<'a, 's>,
    pub body: Body,
    /// The operands of the instruction being read.
    pub operands: Vec<Value>,
    /// The numbered blocks, in order, for `blockaddress`.
    pub numbered_blocks: Vec<(u32, Block)>,
    /// Where each instruction starts, if the parser keeps offsets.
    pub offsets: Vec<(Inst, usize)>,
    pub signature: Type,
    numbered: Vec<Local>,
    /// The named values, and those with numbers too large for the table above.
    named: FxHashMap<Key<'a>, Local>,
    next_number: u64,
    forwards: Vec<Forward>,
    /// The instructions that use forward values, and whether the one being read does.
    waiting: Vec<Inst>,
    is_waiting: bool,
    /// The first mention of each block.
    block_uses: Vec<Token>,
}

impl<'a, 's> BodyParser<'a, 's> {
    /// Prepares for a body whose text ends at `end`.
    pub fn new(p: Parser<'a, 's>, mut body: Body, signature: Type, end: usize) -> Self {
        let lines = memchr::memchr_iter(b'\n', p.lexer.source.get(p.here()..end).unwrap_or_default()).count();
        body.reserve(lines, lines * 2, lines / 4);
        Self {
            numbered: vec![None; lines + body.args().len() + 1],
            p,
            body,
            operands: Vec::new(),
            numbered_blocks: Vec::new(),
            offsets: Vec::new(),
            signature,
            named: FxHashMap::default(),
            next_number: 0,
            forwards: Vec::new(),
            waiting: Vec::new(),
            is_waiting: false,
            block_uses: Vec::new(),
        }
    }

    /// Parses `{ ... }`, given the names of the arguments.
    pub fn parse(&mut self, args: &[Option<Token>]) -> Result<()> {
        for (position, &name) in args.iter().enumerate() {
            self.define(name, Value::arg(position), self.p.ctx.signature(self.signature).params()[position])?;
        }
        self.p.expect(b'{')?;
        self.block()?;
        while !self.p.at(b'}') && self.p.word() != b"uselistorder" {
            self.block()?;
        }
        while self.p.eat_word("uselistorder") {
            self.operand()?;
            self.p.use_list_indices()?;
        }
        self.p.expect(b'}')?;
        self.resolve_forwards()?;
        self.body.shrink_to_fit();
        Ok(())
    }

    fn resolve_forwards(&mut self) -> Result<()> {
        let values = self.forwards.iter().filter(|forward| forward.value.is_none()).map(|forward| forward.first_use);
        let blocks = self.block_uses.iter().enumerate().filter(|&(block, _)| !self.body.is_placed(Block::new(block)));
        if let Some(token) = values.chain(blocks.map(|(_, &token)| token)).min_by_key(|token| token.start) {
            return Err(fault(token.start, format_args!("use of undefined value '%{}'", self.p.key(token))));
        }
        let arg_count = self.body.args().len();
        for &inst in &self.waiting {
            for operand in self.body.operands_mut(inst) {
                let forward = operand.as_arg().and_then(|position| position.checked_sub(arg_count));
                *operand = forward.and_then(|forward| self.forwards[forward].value).unwrap_or(*operand);
            }
        }
        Ok(())
    }

    #[inline]
    fn entry(&mut self, key: Key<'a>) -> &mut Local {
        match key {
            Key::Number(number) if (number as usize) < self.numbered.len() => &mut self.numbered[number as usize],
            _ => self.named_entry(key),
        }
    }

    #[inline(never)]
    fn named_entry(&mut self, key: Key<'a>) -> &mut Local {
        self.named.entry(key).or_default()
    }

    /// Gives a value its name or number.
    #[inline]
    fn define(&mut self, name: Option<Token>, value: Value, ty: Type) -> Result<()> {
        let key = self.p.new_key(name, &mut self.next_number)?;
        if let Key::Name(name) = &key {
            self.body.set_name(value, name);
        }
        match self.entry(key).replace((value, ty)) {
            None => Ok(()),
            Some(earlier) => self.define_used(earlier, name.unwrap_or(self.p.lexer.token), (value, ty)),
        }
    }

    fn define_used(
        &mut self,
        (earlier, used_as): (Value, Type),
        name: Token,
        (value, ty): (Value, Type),
    ) -> Result<()> {
        let forward = earlier.as_arg().and_then(|position| position.checked_sub(self.body.args().len()));
        let first_use = match (forward, earlier.as_block()) {
            (Some(forward), _) => {
                self.forwards[forward].value = Some(value);
                self.forwards[forward].first_use
            }
            (_, Some(block)) if !self.body.is_placed(block) => self.block_uses[block.index()],
            _ => return Err(fault(name.start, format_args!("'%{}' is defined twice", self.p.key(name)))),
        };
        self.p.same_type(ty, used_as, first_use.start)
    }

    /// The value that the current token names.
    #[inline]
    fn local(&mut self, ty: Type) -> Result<Value> {
        let token = self.p.next();
        match *self.entry(self.p.key(token)) {
            Some((value, found)) => {
                self.is_waiting |= value.as_arg().is_some_and(|position| position >= self.body.args().len());
                self.p.same_type(found, ty, token.start).map(|()| value)
            }
            None => self.forward(token, ty),
        }
    }

    #[inline(never)]
    fn forward(&mut self, first_use: Token, ty: Type) -> Result<Value> {
        self.p.require(!ty.is_function(), ty, "the type of a value", first_use.start)?;
        let value = if ty == Type::LABEL {
            self.new_block(first_use).into()
        } else {
            self.is_waiting = true;
            self.forwards.push(Forward { first_use, value: None });
            Value::arg(self.body.args().len() + self.forwards.len() - 1)
        };
        *self.entry(self.p.key(first_use)) = Some((value, ty));
        Ok(value)
    }

    fn new_block(&mut self, first_use: Token) -> Block {
        self.block_uses.push(first_use);
        self.body.new_block()
    }

    /// A value of a given type.
    pub fn value(&mut self, ty: Type) -> Result<Value> {
        match self.p.kind() {
            Kind::Local | Kind::LocalNumber => self.local(ty),
            _ => self.p.constant(ty).map(Value::from),
        }
    }

    /// A value of a given type, which becomes the instruction's next operand.
    #[inline]
    pub fn push_value(&mut self, ty: Type) -> Result<Operand> {
        let (at, value) = (self.p.here(), self.value(ty)?);
        self.operands.push(value);
        Ok(Operand { value, ty, at })
    }

    /// A type and a value, which becomes the instruction's next operand.
    #[inline]
    pub fn operand(&mut self) -> Result<Operand> {
        let ty = self.p.ty()?;
        self.push_value(ty)
    }

    /// `label %block`, which becomes the instruction's next operand.
    pub fn target(&mut self) -> Result<()> {
        self.p.expect_word("label")?;
        self.push_value(Type::LABEL).map(drop)
    }

    /// Items with commas between, up to and including `close`.
    #[inline]
    pub fn list(&mut self, close: u8, mut item: impl FnMut(&mut Self) -> Result<()>) -> Result<()> {
        let mut more = !self.p.at(close);
        while more {
            item(self)?;
            more = self.p.eat(b',');
        }
        self.p.expect(close)
    }

    /// Makes an instruction of the operands from `first` on.
    #[inline]
    fn create(&mut self, op: Operation, first: usize) -> Inst {
        let inst = self.body.new_inst(op, &self.operands[first..]);
        self.operands.truncate(first);
        if self.is_waiting {
            self.waiting.push(inst);
            self.is_waiting = first != 0;
        }
        inst
    }

    fn label(&mut self) -> Result<Block> {
        let token = self.p.lexer.token;
        let name = matches!(token.kind, Kind::Label | Kind::LabelNumber).then(|| self.p.next());
        let key = self.p.new_key(name, &mut self.next_number)?;
        let earlier = *self.entry(key.clone());
        let block = match earlier {
            None => self.new_block(token),
            Some((value, _)) if let Some(block) = value.as_block().filter(|&b| !self.body.is_placed(b)) => block,
            _ => return Err(fault(token.start, format_args!("'%{key}' already names a value or a block"))),
        };
        match &key {
            Key::Name(name) => self.body.set_name(block, name),
            Key::Number(number) => self.numbered_blocks.push((*number, block)),
        }
        *self.entry(key) = Some((block.into(), Type::LABEL));
        self.body.append_block(block);
        Ok(block)
    }

    fn block(&mut self) -> Result<()> {
        let block = self.label()?;
        loop {
            let at = self.p.here();
            let inst = if self.p.eat(b'#') { self.debug_record(at)? } else { self.statement()? };
            self.body.append_inst(block, inst);
            if self.p.keeps_offsets {
                self.offsets.push((inst, at));
            }
            if self.body.opcode(inst).is_terminator() {
                return Ok(());
            }
        }
    }

    /// An instruction, with its name and its attachments.
    fn statement(&mut self) -> Result<Inst> {
        let name = matches!(self.p.kind(), Kind::Local | Kind::LocalNumber).then(|| self.p.next());
        if name.is_some() {
            self.p.expect(b'=')?;
        }
        let op = self.instruction()?;
        let inst = self.create(op, 0);
        match name {
            _ if op.ty != Type::VOID => self.define(name, inst.into(), op.ty)?,
            Some(name) => return Err(fault(name.start, "an instruction with no result cannot have a name")),
            None => {}
        }
        if self.p.eat(b',') {
            self.attachments(inst)?;
        }
        Ok(inst)
    }

    fn attachments(&mut self, inst: Inst) -> Result<()> {
        let mut list = SmallVec::<[(MdKind, Md); 8]>::new();
        loop {
            let (kind, node) = (self.p.md_kind()?, self.p.node()?);
            match list.iter_mut().find(|entry| entry.0 == kind) {
                _ if kind == MdKind::DBG => self.body.set_location(inst, Some(node)),
                Some(entry) => entry.1 = node,
                None => list.push((kind, node)),
            }
            if !self.p.eat(b',') {
                self.body.set_attachments(inst, self.p.ctx.intern_attachments(&list));
                return Ok(());
            }
        }
    }

    /// Metadata that may name local values, which become operands. Returns whether it is a `DIArgList`.
    fn located(&mut self) -> Result<bool> {
        let local = |this: &mut Self| {
            let operand = this.operand()?;
            this.p.require(!matches!(operand.ty, Type::LABEL), operand.ty, "a value", operand.at)
        };
        match self.p.kind() {
            Kind::MdName if self.p.lexer.text() == b"!DIArgList" => {
                self.p.next();
                self.p.expect(b'(')?;
                self.list(b')', local).map(|()| true)
            }
            Kind::MdName | Kind::MdNumber | Kind::Mark(b'!') => self.push_metadata(Parser::metadata).map(|()| false),
            _ => local(self).map(|()| false),
        }
    }

    fn push_metadata(&mut self, rule: fn(&mut Parser<'a, 's>) -> Result<Md>) -> Result<()> {
        let md = rule(&mut self.p)?;
        self.operands.push(self.p.ctx.metadata_operand(md).into());
        Ok(())
    }

    /// What follows the type `metadata`, which becomes the instruction's next operand.
    pub fn metadata_operand(&mut self) -> Result<()> {
        let (ctx, first) = (self.p.ctx, self.operands.len());
        let list = self.located()?;
        match self.operands[first..] {
            [value] if !list && ctx.as_metadata(value).is_some() => {}
            [value] if !list && let Some(constant) = value.as_const() => {
                self.operands[first] = ctx.metadata_operand(ctx.md_constant(constant)).into();
            }
            _ => {
                let op = Operation::new(Opcode::LocalMetadata, Type::METADATA);
                let wrapper = self.create(op.with_detail(Detail::LocalMetadata { list }), first);
                self.operands.push(wrapper.into());
            }
        }
        Ok(())
    }

    fn debug_record(&mut self, at: usize) -> Result<Inst> {
        self.p.notes.debug_record.get_or_insert(at);
        let kind = self.p.expect_keyword(RecordKind::from_keyword, "a kind of debug record")?;
        let node = |this: &mut Self| this.p.expect(b',').and_then(|()| this.p.node());
        self.p.expect(b'(')?;
        let record = match kind {
            RecordKind::Label => DebugRecord { kind, list: false, variable: self.p.node()?, expression: None },
            _ => DebugRecord { kind, list: self.located()?, variable: node(self)?, expression: Some(node(self)?) },
        };
        if kind == RecordKind::Assign {
            self.p.expect(b',')?;
            self.push_metadata(Parser::node)?;
            self.p.expect(b',')?;
            ensure(!self.located()?, at, "the address of an assignment cannot be a list")?;
            self.p.expect(b',')?;
            self.push_metadata(Parser::node)?;
        }
        let location = node(self)?;
        self.p.expect(b')')?;
        let inst = self.create(Operation::new(Opcode::DebugRecord, Type::VOID).with_detail(Detail::Record(record)), 0);
        self.body.set_location(inst, Some(location));
        Ok(inst)
    }

    /// Notes that the instruction being read calls an intrinsic that has no declaration.
    pub fn note_undeclared(&mut self, name: Cow<'a, [u8]>, at: usize) {
        self.p.notes.undeclared_intrinsics.push((name, Inst::new(self.body.slot_count()), at));
    }
}
