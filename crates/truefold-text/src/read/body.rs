//! A function's body: its blocks, and the names of its values.

use std::borrow::Cow;

use smallvec::SmallVec;
use truefold_ir::{
    Block, Body, DebugRecord, Detail, Global, Inst, Md, MdKind, Opcode, Operation, RecordKind, Type, Value,
};

use super::names::Key;
use super::names::Names;
use super::parser::{Parser, Result, ensure, fault};
use super::token::Kind;
use super::typing::Operand;

const MAX_ATTACHMENTS: usize = 1024;

/// A value that was used before its definition. Until then it stands as an argument past the last one.
struct Forward {
    first_use: usize,
    value: Option<Value>,
}

/// Parses one body after another, with the same tables.
pub(super) struct BodyParser<'a, 's> {
    pub p: Parser<'a, 's>,
    body: Body,
    /// The operands of the instruction being read.
    pub operands: Vec<Value>,
    /// The numbered blocks, in order, for `blockaddress`.
    numbered_blocks: Vec<(u32, Block)>,
    /// Where each instruction starts, if that is wanted.
    pub offsets: Option<Vec<(Inst, usize)>>,
    pub signature: Type,
    locals: Names<'a, (Value, Type)>,
    next_number: u64,
    forwards: Vec<Forward>,
    /// The instructions that use forward values, and whether the one being read does.
    waiting: Vec<Inst>,
    is_waiting: bool,
    /// The offset of the first mention of each block.
    block_uses: Vec<usize>,
}

/// A body, and the numbered blocks in it.
pub(super) type NumberedBody = (Body, Vec<(u32, Block)>);

fn no_body() -> Body {
    Body::new(Global::new(0), &[])
}

impl<'a, 's> BodyParser<'a, 's> {
    pub fn new(p: Parser<'a, 's>) -> Self {
        Self {
            p,
            body: no_body(),
            operands: Vec::new(),
            numbered_blocks: Vec::new(),
            offsets: None,
            signature: Type::VOID,
            locals: Names::default(),
            next_number: 0,
            forwards: Vec::new(),
            waiting: Vec::new(),
            is_waiting: false,
            block_uses: Vec::new(),
        }
    }

    /// Starts on a body whose text ends at `end`.
    fn reset(&mut self, function: Global, signature: Type, end: usize) {
        let params = self.p.ctx.signature(signature).params();
        let lines = memchr::memchr_iter(b'\n', self.p.lexer.source.get(self.p.here()..end).unwrap_or_default()).count();
        self.body = Body::new(function, params);
        self.body.reserve(lines, lines * 3, lines / 3);
        self.locals.reset(lines + params.len() + 1);
        (self.signature, self.next_number, self.is_waiting) = (signature, 0, false);
        self.operands.clear();
        self.numbered_blocks.clear();
        self.forwards.clear();
        self.waiting.clear();
        self.block_uses.clear();
    }

    /// Parses `{ ... }` up to `end`, given the offsets of the names of the arguments.
    pub fn parse(
        &mut self,
        function: Global,
        signature: Type,
        args: &[Option<usize>],
        end: usize,
    ) -> Result<NumberedBody> {
        self.reset(function, signature, end);
        for (position, (&at, &ty)) in args.iter().zip(self.p.ctx.signature(signature).params()).enumerate() {
            self.define(at.map(|at| self.p.key_at(at)), at.unwrap_or(self.p.here()), Value::arg(position), ty)?;
        }
        self.p.expect(b'{')?;
        self.block()?;
        while !self.p.at(b'}') && !self.p.lexer.is_word("uselistorder") {
            self.block()?;
        }
        while self.p.eat_word("uselistorder") {
            self.operand()?;
            self.p.use_list_indices()?;
        }
        self.p.expect(b'}')?;
        self.resolve_forwards()?;
        self.body.trim();
        Ok((std::mem::replace(&mut self.body, no_body()), self.numbered_blocks.clone()))
    }

    fn resolve_forwards(&mut self) -> Result<()> {
        let values = self.forwards.iter().filter(|forward| forward.value.is_none()).map(|forward| forward.first_use);
        let blocks = self.block_uses.iter().enumerate().filter(|&(block, _)| !self.body.is_placed(Block::new(block)));
        if let Some(at) = values.chain(blocks.map(|(_, &at)| at)).min() {
            return Err(fault(at, format_args!("use of undefined value '%{}'", self.p.key_at(at))));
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

    /// Gives a value the name or number that is at `at`, or else the next number.
    #[inline(always)]
    fn define(&mut self, name: Option<Key<'a>>, at: usize, value: Value, ty: Type) -> Result<()> {
        let key = self.p.new_key(name, at, &mut self.next_number)?;
        if let Key::Name(name) = &key {
            self.body.set_name(value, name);
        }
        self.locals.insert(key, (value, ty)).map_or(Ok(()), |earlier| self.define_used(earlier, at, (value, ty)))
    }

    #[inline(never)]
    fn define_used(&mut self, (earlier, used_as): (Value, Type), at: usize, (value, ty): (Value, Type)) -> Result<()> {
        let forward = earlier.as_arg().and_then(|position| position.checked_sub(self.body.args().len()));
        let first_use = match (forward, earlier.as_block()) {
            (Some(forward), _) => {
                self.forwards[forward].value = Some(value);
                self.forwards[forward].first_use
            }
            (_, Some(block)) if !self.body.is_placed(block) => self.block_uses[block.index()],
            _ => return Err(fault(at, format_args!("'%{}' is defined twice", self.p.key_at(at)))),
        };
        self.p.same_type(ty, used_as, first_use)
    }

    #[inline]
    fn is_forward(&self, value: Value) -> bool {
        value.as_arg().is_some_and(|position| position >= self.body.args().len())
    }

    /// A value of a given type. The likeliest is a numbered one that has been defined.
    fn value(&mut self, ty: Type) -> Result<Value> {
        if self.p.at(b'%')
            && let Some((number, end)) = self.p.lexer.short_number(self.p.here() + 1)
            && let Some((value, found)) = self.locals.get_near(number)
            && found == ty
            && !self.is_forward(value)
        {
            self.p.lexer.move_to(end);
            return Ok(value);
        }
        self.any_value(ty)
    }

    #[inline(never)]
    fn any_value(&mut self, ty: Type) -> Result<Value> {
        if !self.p.at(b'%') {
            return self.p.constant(ty).map(Value::from);
        }
        let (at, key) = (self.p.here(), self.p.name()?);
        let Some((value, found)) = self.locals.get(&key) else { return self.forward(key, at, ty) };
        self.is_waiting |= self.is_forward(value);
        self.p.same_type(found, ty, at).map(|()| value)
    }

    #[inline(never)]
    fn forward(&mut self, key: Key<'a>, first_use: usize, ty: Type) -> Result<Value> {
        self.p.require(!ty.is_function(), ty, "the type of a value", first_use)?;
        let value = if ty == Type::LABEL {
            self.new_block(first_use).into()
        } else {
            self.is_waiting = true;
            self.forwards.push(Forward { first_use, value: None });
            Value::arg(self.body.args().len() + self.forwards.len() - 1)
        };
        self.locals.insert(key, (value, ty));
        Ok(value)
    }

    fn new_block(&mut self, first_use: usize) -> Block {
        self.block_uses.push(first_use);
        self.body.new_block()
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
    #[inline(always)]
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
        let token = self.p.lexer.token();
        let name = matches!(token.kind, Kind::Label | Kind::LabelNumber).then(|| self.p.key(token));
        if name.is_some() {
            self.p.lexer.move_to(token.end);
        }
        let key = self.p.new_key(name, token.start, &mut self.next_number)?;
        let block = match self.locals.get(&key) {
            None => self.new_block(token.start),
            Some((value, _)) if let Some(block) = value.as_block().filter(|&b| !self.body.is_placed(b)) => block,
            _ => return Err(fault(token.start, format_args!("'%{key}' already names a value or a block"))),
        };
        match &key {
            Key::Name(name) => self.body.set_name(block, name),
            Key::Number(number) => self.numbered_blocks.push((*number, block)),
        }
        self.locals.insert(key, (block.into(), Type::LABEL));
        self.body.append_block(block);
        Ok(block)
    }

    fn block(&mut self) -> Result<()> {
        let block = self.label()?;
        loop {
            let at = self.p.here();
            let inst = if self.p.eat(b'#') { self.debug_record(at)? } else { self.statement()? };
            self.body.append_inst(block, inst);
            if let Some(offsets) = &mut self.offsets {
                offsets.push((inst, at));
            }
            if self.body.opcode(inst).is_terminator() {
                return Ok(());
            }
        }
    }

    /// An instruction, with its name and its attachments.
    fn statement(&mut self) -> Result<Inst> {
        let (at, name) = (self.p.here(), if self.p.at(b'%') { Some(self.p.name()?) } else { None });
        if name.is_some() {
            self.p.expect(b'=')?;
        }
        let op = self.instruction()?;
        let inst = self.create(op, 0);
        if op.ty != Type::VOID {
            self.define(name, at, inst.into(), op.ty)?;
        } else if name.is_some() {
            return Err(fault(at, "an instruction with no result cannot have a name"));
        }
        if self.p.eat(b',') {
            self.attachments(inst)?;
        }
        Ok(inst)
    }

    /// What follows the comma after an instruction.
    #[inline(never)]
    fn attachments(&mut self, inst: Inst) -> Result<()> {
        let mut list = SmallVec::<[(MdKind, Md); 8]>::new();
        loop {
            ensure(list.len() < MAX_ATTACHMENTS, self.p.here(), "an instruction can have at most 1024 attachments")?;
            let (kind, node) = (self.p.md_kind()?, self.p.node()?);
            match list.iter_mut().find(|entry| entry.0 == kind) {
                _ if kind == MdKind::DBG => self.body.set_location(inst, Some(node)),
                Some(entry) => entry.1 = node,
                None => list.push((kind, node)),
            }
            if !self.p.eat(b',') {
                break;
            }
        }
        let (ctx, memo) = (self.p.ctx, &mut self.p.memos.attachments);
        let interned = match list[..] {
            [] => return Ok(()),
            [only] => memo.get(&only).unwrap_or_else(|| memo.keep(only, ctx.intern_attachments(&list))),
            _ => ctx.intern_attachments(&list),
        };
        self.body.set_attachments(inst, interned);
        Ok(())
    }

    /// Metadata that may name local values, which become operands. Returns whether it is a `DIArgList`.
    fn located(&mut self) -> Result<bool> {
        let local = |this: &mut Self| {
            let operand = this.operand()?;
            this.p.require(!matches!(operand.ty, Type::LABEL), operand.ty, "a value", operand.at)
        };
        match self.p.first() {
            _ if self.p.eat_word("!DIArgList") => {
                self.p.expect(b'(')?;
                self.list(b')', local).map(|()| true)
            }
            b'!' => self.push_metadata(Parser::metadata).map(|()| false),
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
