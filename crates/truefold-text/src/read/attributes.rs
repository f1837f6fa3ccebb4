//! Attributes, and the groups that functions and calls name them by.

use smallvec::SmallVec;
use truefold_ir::{
    Align, AllocKind, AttrKind, AttrPayload, AttrSet, Attribute, CaptureParts, Captures, FpClass, MemoryAccess,
    MemoryEffects, MemoryKind, Place,
};

use super::parser::{Parser, Result, ensure, fault};
use super::token::Kind;

/// The attributes of a function or a call, and the alignment that may be written among them.
#[derive(Clone, Copy, Default)]
pub(super) struct Group {
    pub set: AttrSet,
    pub align: Option<Align>,
}

type List = SmallVec<[Attribute; 8]>;

/// The effects that a function attribute from before `memory(...)` allows.
fn old_memory_effects(word: &[u8]) -> Option<MemoryEffects> {
    let only = |kind| MemoryEffects::only(kind, MemoryAccess::ReadWrite);
    Some(match word {
        b"readnone" => MemoryEffects::NONE,
        b"readonly" => MemoryEffects::READ,
        b"writeonly" => MemoryEffects::WRITE,
        b"argmemonly" => only(MemoryKind::Argument),
        b"inaccessiblememonly" => only(MemoryKind::Inaccessible),
        b"inaccessiblemem_or_argmemonly" => only(MemoryKind::Argument) | only(MemoryKind::Inaccessible),
        _ => return None,
    })
}

fn lookup<T: Copy>(words: &[(&str, T)], word: &[u8]) -> Option<T> {
    words.iter().find(|entry| entry.0.as_bytes() == word).map(|entry| entry.1)
}

impl Parser<'_, '_> {
    /// The attributes of a result, a parameter or an argument.
    #[inline]
    pub fn value_attributes(&mut self, place: Place) -> Result<AttrSet> {
        if self.may_be_attribute() { self.remembered_attributes(place) } else { Ok(AttrSet::EMPTY) }
    }

    #[inline]
    fn may_be_attribute(&self) -> bool {
        self.lexer.first.is_ascii_lowercase() || self.at(b'"')
    }

    fn remembered_attributes(&mut self, place: Place) -> Result<AttrSet> {
        self.remembered(
            |memos| if place == Place::Result { &mut memos.result_attributes } else { &mut memos.param_attributes },
            |text| memchr::memchr3(b'%', b'@', if place == Place::Result { b'\n' } else { b',' }, text),
            |p| p.attribute_list(place),
        )
    }

    fn attribute_list(&mut self, place: Place) -> Result<AttrSet> {
        let mut list = List::new();
        loop {
            let at = self.here();
            let attribute = match self.first() {
                b'"' => self.string_attribute()?,
                _ if let Some(kind) = self.keyword(AttrKind::from_keyword) => {
                    let holder = if place == Place::Result { "a result" } else { "a parameter" };
                    ensure(kind.allowed_at(place), at, format_args!("'{kind}' does not apply to {holder}"))?;
                    self.payload(kind)?
                }
                _ if self.eat_word("nocapture") => Captures::NONE.into(),
                _ if list.is_empty() => return Ok(AttrSet::EMPTY),
                _ => return Ok(self.ctx.attr_set(list)),
            };
            list.push(attribute);
        }
    }

    /// The attributes of a function, a call or a variable. Those of the groups that it names count most.
    #[inline]
    pub fn function_attributes(&mut self) -> Result<Group> {
        let named = if self.at_group() { self.named_group() } else { Group::default() };
        // After a call, the next instruction is the likeliest word.
        let is_next = || ["br", "store", "call", "ret"].iter().any(|word| self.lexer.is_word(word));
        if self.at_group() || self.may_be_attribute() && !is_next() {
            self.written_attributes(named)
        } else {
            Ok(named)
        }
    }

    #[inline]
    fn at_group(&self) -> bool {
        self.at(b'#') && self.lexer.byte(self.here() + 1).is_ascii_digit()
    }

    /// Takes `#N`. As in `opt`, a group that is not defined is empty.
    fn named_group(&mut self) -> Group {
        let number = self.short_number(1).unwrap_or_else(|| self.next().number as u32);
        self.scope.groups.get(&number).copied().unwrap_or_default()
    }

    pub fn merge_groups(&self, first: Group, second: Group) -> Group {
        Group { set: self.ctx.merge_attr_sets(first.set, second.set), align: second.align.or(first.align) }
    }

    /// Attributes and names of groups, after the name of a `first` group.
    fn written_attributes(&mut self, first: Group) -> Result<Group> {
        let mut groups = SmallVec::<[Group; 2]>::from_slice(&[first]);
        let (mut list, mut align, mut memory) = (List::new(), None, MemoryEffects::UNKNOWN);
        loop {
            let at = self.here();
            match self.first() {
                _ if self.at_group() => groups.push(self.named_group()),
                b'"' => list.push(self.string_attribute()?),
                _ if let Some(effects) = self.keyword(old_memory_effects) => memory = memory & effects,
                _ if self.eat_word("align") => align = Some(self.attribute_alignment()?),
                _ if let Some(kind) = self.keyword(AttrKind::from_keyword) => {
                    ensure(
                        kind.allowed_at(Place::Function),
                        at,
                        format_args!("'{kind}' does not apply to a function"),
                    )?;
                    list.push(self.payload(kind)?);
                }
                _ => break,
            }
        }
        list.extend((memory != MemoryEffects::UNKNOWN).then(|| memory.into()));
        let align = groups.iter().rev().find_map(|group| group.align).or(align);
        if list.is_empty() && groups.len() == 1 {
            return Ok(Group { align, ..first });
        }
        let named = groups.iter().flat_map(|group| self.ctx.attrs(group.set).iter().cloned());
        Ok(Group { set: self.ctx.attr_set(list.into_iter().chain(named)), align })
    }

    /// `attributes #N = { ... }`
    pub fn group_definition(&mut self) -> Result<(u32, Group)> {
        let at = self.next().start;
        let number = self.take(Kind::Group, "the number of a group, such as #0")?.number as u32;
        self.expect(b'=')?;
        self.expect(b'{')?;
        ensure(self.kind() != Kind::Group, self.here(), "a group cannot name another group")?;
        let group = self.written_attributes(Group::default())?;
        self.expect(b'}')?;
        ensure(!group.set.is_empty() || group.align.is_some(), at, "this group has no attributes")?;
        Ok((number, group))
    }

    /// An attribute with a keyword, and then the end of the text.
    pub fn lone_attribute(&mut self) -> Result<Attribute> {
        let kind = self.expect_keyword(AttrKind::from_keyword, "an attribute")?;
        let attribute = self.payload(kind)?;
        ensure(self.kind() == Kind::End, self.here(), "more follows the attribute").map(|()| attribute)
    }

    fn string_attribute(&mut self) -> Result<Attribute> {
        let key = self.symbol()?;
        Ok(Attribute::String(key, if self.eat(b'=') { self.symbol()? } else { self.ctx.symbol("") }))
    }

    /// ` N`, `(N)`, or in a group `=N`.
    fn attribute_alignment(&mut self) -> Result<Align> {
        if !self.eat(b'=') && self.at(b'(') { self.parenthesized(Self::alignment) } else { self.alignment() }
    }

    /// What follows an attribute's keyword.
    #[inline]
    fn payload(&mut self, kind: AttrKind) -> Result<Attribute> {
        match kind {
            _ if kind.payload() == AttrPayload::None => Ok(kind.into()),
            AttrKind::Align | AttrKind::AlignStack => Ok(Attribute::Int(kind, self.attribute_alignment()?.bytes())),
            AttrKind::UwTable if !self.at(b'(') => Ok(Attribute::Int(kind, 2)),
            _ => self.parenthesized(|p| p.parenthesized_payload(kind)),
        }
    }

    fn parenthesized_payload(&mut self, kind: AttrKind) -> Result<Attribute> {
        let at = self.here();
        let second = |p: &mut Self| p.eat(b',').then(|| p.u32()).transpose();
        Ok(match kind {
            AttrKind::Dereferenceable | AttrKind::DereferenceableOrNull => {
                let bytes = self.unsigned(u64::MAX)?;
                ensure(bytes != 0, at, "the number of dereferenceable bytes cannot be zero")?;
                Attribute::Int(kind, bytes)
            }
            AttrKind::UwTable => {
                let code = |word: &[u8]| lookup(&[("sync", 1), ("async", 2)], word);
                Attribute::Int(kind, self.expect_keyword(code, "'sync' or 'async'")?)
            }
            AttrKind::AllocSize => {
                let (size, count) = (self.u32()?, second(self)?);
                ensure(count != Some(size), at, "allocsize cannot name one parameter twice")?;
                Attribute::alloc_size(size, count)
            }
            AttrKind::VScaleRange => {
                let min = self.u32()?;
                Attribute::vscale_range(min, second(self)?.or(Some(min)))
            }
            AttrKind::AllocKind => {
                let words = self.string()?;
                let kinds = words.split(|&byte| byte == b',').map(|word| lookup(&AllocKind::WORDS, word));
                kinds.collect::<Option<AllocKind>>().ok_or_else(|| fault(at, "this is no kind of allocation"))?.into()
            }
            AttrKind::Memory => self.memory_effects()?.into(),
            AttrKind::Captures => self.captures()?.into(),
            AttrKind::NoFpClass => self.float_classes()?.into(),
            AttrKind::Range => self.range()?,
            AttrKind::Initializes => self.initialized_ranges()?,
            _ => Attribute::Type(kind, self.ty()?),
        })
    }

    fn memory_effects(&mut self) -> Result<MemoryEffects> {
        let (mut effects, mut has_kind) = (MemoryEffects::NONE, false);
        loop {
            let (at, name) = (self.here(), self.field_name());
            let access = self.expect_keyword(MemoryAccess::from_keyword, "'none', 'read', 'write' or 'readwrite'")?;
            effects = match name.map(MemoryKind::from_keyword) {
                None if has_kind => return Err(fault(at, "the access to all other memory must come first")),
                None => MemoryEffects::all(access),
                Some(None | Some(MemoryKind::Other)) => return Err(fault(at, "this is no kind of memory")),
                Some(Some(kind)) => effects.with(kind, access),
            };
            has_kind |= name.is_some();
            if !self.eat(b',') {
                return Ok(effects);
            }
        }
    }

    fn captures(&mut self) -> Result<Captures> {
        let (mut other, mut result) = (None, None);
        let mut parts = &mut other;
        let mut has_result = false;
        loop {
            let at = self.here();
            if let Some(name) = self.field_name() {
                ensure(name == b"ret" && !has_result, at, "captures takes 'ret:' once, and no other place")?;
                (parts, has_result) = (&mut result, true);
            }
            let is_none = self.eat_word("none");
            let known = |word: &[u8]| lookup(&CaptureParts::WORDS, word);
            let part = if is_none { CaptureParts::empty() } else { self.expect_keyword(known, "a part of a pointer")? };
            let mixes = parts.is_some_and(|earlier: CaptureParts| is_none || earlier.is_empty());
            ensure(!mixes, at, "'none' cannot be listed with anything else")?;
            *parts = Some(parts.unwrap_or(part) | part);
            if !self.eat(b',') {
                let other = other.unwrap_or(CaptureParts::empty());
                return Ok(Captures { other, result: result.unwrap_or(other) });
            }
        }
    }

    fn float_classes(&mut self) -> Result<FpClass> {
        if self.kind() == Kind::Number {
            return Ok(FpClass::from_bits_truncate(self.signed(1, FpClass::all().bits().into())? as u16));
        }
        let mut classes = FpClass::empty();
        while classes.is_empty() || !self.at(b')') {
            classes |= self.expect_keyword(|word| lookup(&FpClass::WORDS, word), "a class such as 'nan'")?;
        }
        Ok(classes)
    }

    fn range(&mut self) -> Result<Attribute> {
        let (at, ty) = (self.here(), self.ty()?);
        let width = ty.int_width().ok_or_else(|| self.wrong_type(ty, "an integer type", at))?;
        let bound = |p: &mut Self| {
            let start = p.lexer;
            let fits = p.narrowest_int()?.width() <= width;
            ensure(fits, start.at, format_args!("this number does not fit in {width} bits"))?;
            p.lexer = start;
            p.int(width)
        };
        let lower = bound(self)?;
        self.expect(b',')?;
        let upper = bound(self)?;
        ensure(lower != upper || lower.is_zero(), at, "the empty range is written 0, 0")?;
        Ok(Attribute::Range(lower, upper))
    }

    fn initialized_ranges(&mut self) -> Result<Attribute> {
        let mut ranges = Vec::<(i64, i64)>::new();
        while ranges.is_empty() || self.eat(b',') {
            let at = self.here();
            let (start, end) = self.parenthesized(|p| {
                let start = p.signed(i64::MIN, i64::MAX)?;
                p.expect(b',')?;
                Ok((start, p.signed(i64::MIN, i64::MAX)?))
            })?;
            let in_order = start < end && ranges.last().is_none_or(|last| last.1 < start);
            ensure(in_order, at, "these ranges must rise, and neither touch nor be empty")?;
            ranges.push((start, end));
        }
        Ok(Attribute::Initializes(ranges.into()))
    }
}
