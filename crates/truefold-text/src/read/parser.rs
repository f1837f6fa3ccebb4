//! The parser's state, and the steps that all its rules share.

use std::borrow::Cow;
use std::fmt;
use std::sync::Mutex;

use rustc_hash::FxHashMap;
use truefold_ir::metadata::MdBatch;
use truefold_ir::{Align, BlockLabel, ComdatKind, Const, Context, Global, Inst, MAX_NESTING, Md, MdKind, Symbol, Type};

use super::attributes::Group;
use super::lexer::{Lexer, is_name_byte};
use super::memo::Memos;
use super::names::{Key, Names};
use super::token::{Kind, Token};

/// An error, before its line and column are worked out.
#[derive(Debug)]
pub(super) struct Fault {
    pub offset: usize,
    pub message: String,
}

pub(super) type Result<T> = std::result::Result<T, Box<Fault>>;

#[cold]
#[inline(never)]
pub(super) fn fault(offset: usize, message: impl fmt::Display) -> Box<Fault> {
    Box::new(Fault { offset, message: message.to_string() })
}

/// Fails at `offset` unless `holds`.
#[inline]
pub(super) fn ensure(holds: bool, offset: usize, message: impl fmt::Display) -> Result<()> {
    if holds { Ok(()) } else { Err(fault(offset, message)) }
}

/// What the top level of the module defines. It is filled stage by stage, and only read within a stage.
#[derive(Default)]
pub(super) struct Scope<'a> {
    pub types: Names<'a, Type>,
    pub comdats: FxHashMap<Symbol, ComdatKind>,
    pub groups: FxHashMap<u32, Group>,
    pub globals: Names<'a, (Const, Type)>,
    /// The numbered metadata, by slot.
    pub nodes: Vec<Option<Md>>,
    /// The slots of metadata numbers that are too large to be their own.
    pub far_slots: Mutex<FxHashMap<u32, usize>>,
    /// The blocks that are named outside any global.
    pub block_addresses: Vec<BlockName<'a>>,
}

/// A function, the name of a block in it, the label that its address goes by, and the offset of the name.
pub(super) type BlockName<'a> = (Global, Key<'a>, Option<BlockLabel>, usize);

/// What a parser met that can only be settled once the whole module is read. The `usize`s are offsets.
#[derive(Default)]
pub(super) struct Notes<'a> {
    pub custom_kinds: Vec<MdKind>,
    pub block_addresses: Vec<BlockName<'a>>,
    pub undeclared_intrinsics: Vec<(Cow<'a, [u8]>, Inst, usize)>,
    pub debug_record: Option<usize>,
    pub debug_intrinsic: Option<usize>,
}

/// Parses entities on one thread.
pub(super) struct Parser<'a, 's> {
    pub lexer: Lexer<'a>,
    pub ctx: &'s Context,
    pub scope: &'s Scope<'a>,
    /// Where nodes go while the numbered ones have no handles yet.
    pub batch: Option<MdBatch>,
    pub notes: Notes<'a>,
    pub memos: Memos<'a>,
    /// How many rules that may come back to themselves are running.
    pub depth: usize,
}

impl<'a, 's> Parser<'a, 's> {
    pub fn new(source: &'a [u8], offset: usize, ctx: &'s Context, scope: &'s Scope<'a>) -> Self {
        Self {
            lexer: Lexer::new(source, offset),
            ctx,
            scope,
            batch: None,
            notes: Notes::default(),
            memos: Memos::default(),

            depth: 0,
        }
    }

    /// The kind of the current token. Rules that run often go by its first byte.
    #[inline]
    pub fn kind(&self) -> Kind {
        self.lexer.token().kind
    }

    /// The first byte of the current token.
    #[inline]
    pub fn first(&self) -> u8 {
        self.lexer.first
    }

    /// The offset of the current token.
    #[inline]
    pub fn here(&self) -> usize {
        self.lexer.at
    }

    /// Returns the current token and moves past it.
    #[inline]
    pub fn next(&mut self) -> Token {
        let token = self.lexer.token();
        self.lexer.move_to(token.end);
        token
    }

    #[cold]
    #[inline(never)]
    pub fn expected(&self, what: impl fmt::Display) -> Box<Fault> {
        let text = self.lexer.text();
        let found = text[..text.len().min(40)].escape_ascii();
        match self.kind() {
            Kind::Invalid(flaw) => fault(self.here(), flaw.message()),
            Kind::End => fault(self.here(), format_args!("expected {what}, but the file ends")),
            _ => fault(self.here(), format_args!("expected {what}, found '{found}'")),
        }
    }

    pub fn take(&mut self, kind: Kind, what: &str) -> Result<Token> {
        let token = self.lexer.token();
        if self.pass_if(token.kind == kind, token.end) { Ok(token) } else { Err(self.expected(what)) }
    }

    /// Whether the current token starts with this byte.
    #[inline]
    pub fn at(&self, mark: u8) -> bool {
        self.lexer.first == mark
    }

    /// Moves past the token that ends at `end`, if it was `found`.
    #[inline]
    fn pass_if(&mut self, found: bool, end: usize) -> bool {
        if found {
            self.lexer.move_to(end);
        }
        found
    }

    pub fn eat_kind(&mut self, kind: Kind) -> bool {
        let token = self.lexer.token();
        self.pass_if(token.kind == kind, token.end)
    }

    #[inline]
    pub fn eat(&mut self, mark: u8) -> bool {
        self.pass_if(self.at(mark), self.here() + 1)
    }

    #[inline]
    pub fn expect(&mut self, mark: u8) -> Result<()> {
        if self.eat(mark) { Ok(()) } else { Err(self.expected_mark(mark)) }
    }

    /// Takes a number that follows a sigil of `sigil` bytes, if it is a short one.
    #[inline]
    pub fn short_number(&mut self, sigil: usize) -> Option<u32> {
        let (number, end) = self.lexer.short_number(self.here() + sigil)?;
        self.lexer.move_to(end);
        Some(number)
    }

    #[cold]
    fn expected_mark(&self, mark: u8) -> Box<Fault> {
        self.expected(format_args!("'{}'", char::from(mark)))
    }

    /// The current keyword; empty if the token is none.
    #[inline]
    pub fn word(&self) -> &'a [u8] {
        self.lexer.word()
    }

    #[inline]
    pub fn eat_word(&mut self, word: &str) -> bool {
        self.pass_if(self.lexer.is_word(word), self.here() + word.len())
    }

    #[inline]
    pub fn expect_word(&mut self, word: &str) -> Result<()> {
        if self.eat_word(word) { Ok(()) } else { Err(self.expected_word(word)) }
    }

    #[cold]
    fn expected_word(&self, word: &str) -> Box<Fault> {
        self.expected(format_args!("'{word}'"))
    }

    /// Takes the current keyword if `meaning` knows it.
    #[inline]
    pub fn keyword<T>(&mut self, meaning: impl FnOnce(&[u8]) -> Option<T>) -> Option<T> {
        let word = self.word();
        let found = if word.is_empty() { None } else { meaning(word) };
        self.pass_if(found.is_some(), self.here() + word.len());
        found
    }

    /// Takes the current keyword if it is that of one of a few choices. This is quicker than finding its end.
    #[inline]
    pub fn one_of<T: Copy>(&mut self, choices: &[T], keyword: impl Fn(T) -> &'static str) -> Option<T> {
        choices.iter().copied().find(|&choice| self.eat_word(keyword(choice)))
    }

    #[inline]
    pub fn expect_keyword<T>(&mut self, meaning: impl FnOnce(&[u8]) -> Option<T>, what: &str) -> Result<T> {
        self.keyword(meaning).ok_or_else(|| self.expected(what))
    }

    /// Takes `name:` or `name :`, and returns the name.
    #[inline]
    pub fn field_name(&mut self) -> Option<&'a [u8]> {
        let (start, end) = (self.here(), self.lexer.name_end(self.here()));
        let colon = if self.lexer.byte(end) == b':' { end } else { Lexer::new(self.lexer.source, end).at };
        self.pass_if(end > start && self.lexer.byte(colon) == b':', colon + 1).then(|| &self.lexer.source[start..end])
    }

    /// An unsigned number no larger than `max`.
    #[inline]
    pub fn unsigned(&mut self, max: u64) -> Result<u64> {
        match self.lexer.short_number(self.here()) {
            Some((number, end)) if self.pass_if(u64::from(number) <= max, end) => Ok(number.into()),
            _ => self.long_unsigned(max),
        }
    }

    #[inline(never)]
    fn long_unsigned(&mut self, max: u64) -> Result<u64> {
        let number = match (self.kind(), self.lexer.text()) {
            (Kind::Number, _) => Some(self.lexer.token().number),
            (Kind::HexInt, [b'u', _, _, hex @ ..]) => u64::from_str_radix(&String::from_utf8_lossy(hex), 16).ok(),
            _ => None,
        };
        let number = number.filter(|&number| number <= max);
        self.pass_if(number.is_some(), self.lexer.token().end);
        number.ok_or_else(|| self.expected(format_args!("a number from 0 to {max}")))
    }

    #[inline]
    pub fn u32(&mut self) -> Result<u32> {
        Ok(self.unsigned(u32::MAX.into())? as u32)
    }

    /// A signed number from `min` to `max`.
    pub fn signed(&mut self, min: i64, max: i64) -> Result<i64> {
        let number = match self.kind() {
            Kind::Number => i64::try_from(self.lexer.token().number).ok(),
            Kind::Negative => 0i64.checked_sub_unsigned(self.lexer.token().number),
            _ => None,
        };
        let number = number.filter(|number| (min..=max).contains(number));
        self.pass_if(number.is_some(), self.lexer.token().end);
        number.ok_or_else(|| self.expected(format_args!("a number from {min} to {max}")))
    }

    /// A number of bytes to align to.
    #[inline]
    pub fn alignment(&mut self) -> Result<Align> {
        let at = self.here();
        let align = Align::from_bytes(self.unsigned(u64::MAX)?);
        align.ok_or_else(|| fault(at, "an alignment must be a power of two, and at most 4294967296"))
    }

    pub fn string(&mut self) -> Result<Cow<'a, [u8]>> {
        let token = self.take(Kind::String, "a string")?;
        Ok(token.spelling(self.lexer.source))
    }

    pub fn symbol(&mut self) -> Result<Symbol> {
        Ok(self.ctx.symbol(self.string()?))
    }

    /// The name or number in a token that has one.
    pub fn key(&self, token: Token) -> Key<'a> {
        match token.kind {
            Kind::LocalNumber | Kind::GlobalNumber | Kind::LabelNumber => Key::Number(token.number as u32),
            _ => Key::Name(token.spelling(self.lexer.source)),
        }
    }

    /// The name or number in the token at an offset.
    pub fn key_at(&self, at: usize) -> Key<'a> {
        self.key(Lexer::new(self.lexer.source, at).token())
    }

    /// Takes the name or number that follows the current sigil.
    #[inline]
    pub fn name(&mut self) -> Result<Key<'a>> {
        self.short_number(1).map_or_else(|| self.longer_name(), |number| Ok(Key::Number(number)))
    }

    #[inline(never)]
    fn longer_name(&mut self) -> Result<Key<'a>> {
        let (start, first) = (self.here() + 1, self.lexer.byte(self.here() + 1));
        if is_name_byte(first) && !first.is_ascii_digit() {
            let end = self.lexer.name_end(start);
            self.lexer.move_to(end);
            return Ok(Key::Name(self.lexer.source[start..end].into()));
        }
        match self.next() {
            Token { kind: Kind::Invalid(flaw), start, .. } => Err(fault(start, flaw.message())),
            token => Ok(self.key(token)),
        }
    }

    /// The key that is defined at `at`, where `next` is the lowest free number. No name, or an empty one, takes that.
    #[inline(always)]
    pub fn new_key(&self, key: Option<Key<'a>>, at: usize, next: &mut u64) -> Result<Key<'a>> {
        let number = match key {
            Some(Key::Name(name)) if !name.is_empty() => {
                let is_quoted = self.lexer.byte(at) == b'"' || self.lexer.byte(at + 1) == b'"';
                ensure(!(is_quoted && name.contains(&0)), at, "a name cannot hold a zero byte")?;
                return Ok(Key::Name(name));
            }
            Some(Key::Number(number)) => number,
            _ => *next as u32,
        };
        if u64::from(number) < *next {
            return Err(fault(at, format_args!("numbers must rise: this one must be {next} or more")));
        }
        *next = u64::from(number) + 1;
        Ok(Key::Number(number))
    }

    /// Takes `...`.
    #[inline]
    pub fn eat_ellipsis(&mut self) -> bool {
        self.at(b'.') && self.eat_kind(Kind::Ellipsis)
    }

    /// Items with commas between, up to and including `close`.
    #[inline]
    pub fn list(&mut self, close: u8, mut item: impl FnMut(&mut Self) -> Result<()>) -> Result<()> {
        if self.eat(close) {
            return Ok(());
        }
        loop {
            item(self)?;
            if !self.eat(b',') {
                return self.expect(close);
            }
        }
    }

    pub fn parenthesized<T>(&mut self, inside: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.expect(b'(')?;
        let inside = inside(self)?;
        self.expect(b')')?;
        Ok(inside)
    }

    /// Runs a rule that may come back to itself.
    #[inline]
    pub fn nested<T>(&mut self, rule: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        ensure(self.depth < MAX_NESTING, self.here(), format_args!("nested more than {MAX_NESTING} deep"))?;
        self.depth += 1;
        let result = rule(self);
        self.depth -= 1;
        result
    }

    /// Moves past a bracket and all up to its partner.
    pub fn skip_brackets(&mut self) -> Result<()> {
        let mut depth = 0usize;
        loop {
            match self.kind() {
                Kind::Mark(b'(' | b'{') => depth += 1,
                _ if depth == 0 => return Err(self.expected("'('")),
                Kind::Mark(b')' | b'}') => depth -= 1,
                Kind::End | Kind::Invalid(_) => return Err(self.expected("a closing bracket")),
                _ => {}
            }
            self.next();
            if depth == 0 {
                return Ok(());
            }
        }
    }

    /// Checks that an entity took all the text up to `end`, and no more.
    pub fn finish(&self, end: usize) -> Result<()> {
        if self.here() == end { Ok(()) } else { Err(self.expected("a top-level entity")) }
    }

    /// Fails at `offset` unless two types are the same.
    #[inline]
    pub fn same_type(&self, found: Type, wanted: Type, offset: usize) -> Result<()> {
        if found == wanted { Ok(()) } else { Err(self.wrong_type(found, self.show(wanted), offset)) }
    }

    #[cold]
    pub fn wrong_type(&self, found: Type, wanted: impl fmt::Display, offset: usize) -> Box<Fault> {
        fault(offset, format_args!("expected {wanted}, but the type here is {}", self.show(found)))
    }

    /// Fails at `offset`, where a value of type `found` is, unless `holds`.
    #[inline]
    pub fn require(&self, holds: bool, found: Type, wanted: &str, offset: usize) -> Result<()> {
        if holds { Ok(()) } else { Err(self.wrong_type(found, wanted, offset)) }
    }

    #[cold]
    pub fn show(&self, ty: Type) -> String {
        format!("'{}'", crate::type_text(self.ctx, ty))
    }
}
