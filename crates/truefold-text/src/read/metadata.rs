//! Metadata. The fields of debug nodes come from their schema.

use std::sync::PoisonError;

use truefold_ir::metadata::dwarf::{self, Vocabulary};
use truefold_ir::metadata::{Field, FieldSpec, FieldType, MdBatch, NodeBuf, NodeKind, PlainLocation};
use truefold_ir::{Int, Md, MdKind, Symbol, Type};

use super::parser::{Parser, Result, ensure, fault};
use super::token::Kind;

const DEFINITION: u64 = dwarf::SUBPROGRAM_FLAG.of("Definition");

/// What the fields of a node said, beyond the node itself.
#[derive(Default)]
struct Seen {
    /// One bit for each [`Field`].
    fields: u128,
    /// The flags that the fields of a `DISubprogram` from before `spFlags` set and cleared.
    old_flags: u64,
    is_old_declaration: bool,
    is_negative: bool,
}

impl Seen {
    fn has(&self, field: Field) -> bool {
        self.fields >> field as u32 & 1 != 0
    }
}

impl Parser<'_, '_> {
    /// Metadata numbers are their own slots, but for those so large that a table of slots would dwarf the text.
    #[inline]
    pub fn slot(&self, number: u64) -> usize {
        let near = (self.lexer.source.len() / 8 + (1 << 16)).min(MdBatch::MAX_SLOTS / 2);
        if number < near as u64 { number as usize } else { near + self.far_slot(number as u32) }
    }

    #[cold]
    fn far_slot(&self, number: u32) -> usize {
        let mut slots = self.scope.far_slots.lock().unwrap_or_else(PoisonError::into_inner);
        let next = slots.len();
        *slots.entry(number).or_insert(next)
    }

    /// Parses `!N = node` up to `end`, and counts them.
    pub fn node_definitions(&mut self, end: usize) -> Result<(MdBatch, usize)> {
        let mut count = 0;
        self.batch = Some(MdBatch::default());
        while self.here() < end
            && let Some(number) = self.node_number()
        {
            self.expect(b'=')?;
            let distinct = self.eat_word("distinct");
            let node = self.node_literal(distinct)?;
            let slot = self.slot(number);
            self.batch.get_or_insert_default().bind(slot, node);
            count += 1;
        }
        self.finish(end)?;
        Ok((self.batch.take().unwrap_or_default(), count))
    }

    /// Takes `!N`.
    #[inline(always)]
    fn node_number(&mut self) -> Option<u64> {
        if !self.at(b'!') {
            return None;
        }
        self.short_number(1).map(u64::from).or_else(|| self.odd_node_number())
    }

    #[inline(never)]
    fn odd_node_number(&mut self) -> Option<u64> {
        (self.lexer.byte(self.here() + 1) <= b'9' && self.kind() == Kind::MdNumber).then(|| self.next().number)
    }

    /// `!name = !{!0, !1}`
    pub fn named_metadata(&mut self) -> Result<(Symbol, Vec<Md>)> {
        let (name, mut nodes) = (self.take(Kind::MdName, "the name of metadata")?, Vec::new());
        b"=!{".iter().try_for_each(|&mark| self.expect(mark))?;
        self.list(b'}', |p| {
            if p.kind() != Kind::MdNumber && p.lexer.text() != b"!DIExpression" {
                return Err(p.expected("the number of a node"));
            }
            p.node().map(|node| nodes.push(node))
        })?;
        Ok((self.ctx.symbol(name.spelling(self.lexer.source)), nodes))
    }

    /// `!name`, as the kind of an attachment.
    #[inline]
    pub fn md_kind(&mut self) -> Result<MdKind> {
        match self.first() {
            _ if self.eat_word("!dbg") => Ok(MdKind::DBG),
            _ if self.eat_word("!tbaa") => Ok(MdKind::TBAA),
            _ => self.rarer_md_kind(),
        }
    }

    fn rarer_md_kind(&mut self) -> Result<MdKind> {
        let token = self.take(Kind::MdName, "the name of an attachment")?;
        let kind = self.ctx.md_kind(token.spelling(self.lexer.source));
        if kind.fixed_number().is_none() && self.notes.custom_kinds.last() != Some(&kind) {
            self.notes.custom_kinds.push(kind);
        }
        Ok(kind)
    }

    /// A node, by its number or written out.
    #[inline]
    pub fn node(&mut self) -> Result<Md> {
        let at = self.here();
        match self.node_number() {
            Some(number) => self.numbered_node(number, at),
            None => self.nested(|p| p.node_literal(false)),
        }
    }

    #[inline]
    fn numbered_node(&self, number: u64, at: usize) -> Result<Md> {
        let slot = self.slot(number);
        let node =
            if self.batch.is_some() { Some(MdBatch::slot(slot)) } else { *self.scope.nodes.get(slot).unwrap_or(&None) };
        node.ok_or_else(|| fault(at, format_args!("use of undefined metadata '!{number}'")))
    }

    /// A node, a string or a constant.
    pub fn metadata(&mut self) -> Result<Md> {
        match self.kind() {
            Kind::Mark(b'!') if self.lexer.peek().kind == Kind::String => {
                self.next();
                Ok(Md::string(self.symbol()?))
            }
            Kind::MdNumber | Kind::MdName | Kind::Mark(b'!') => self.node(),
            _ => {
                let at = self.here();
                let ty = self.ty()?;
                ensure(ty != Type::METADATA, at, "metadata takes no type here")?;
                Ok(self.ctx.md_constant(self.constant(ty)?))
            }
        }
    }

    #[inline]
    fn metadata_or_null(&mut self) -> Result<Option<Md>> {
        let at = self.here();
        match self.node_number() {
            Some(number) => self.numbered_node(number, at).map(Some),
            None if self.eat_word("null") => Ok(None),
            None => self.metadata().map(Some),
        }
    }

    fn items(&mut self, node: &mut NodeBuf) -> Result<()> {
        self.expect(b'{')?;
        self.list(b'}', |p| p.metadata_or_null().map(|item| _ = node.push_item(item)))
    }

    fn node_literal(&mut self, distinct: bool) -> Result<Md> {
        if !distinct && let Some(location) = self.usual_location() {
            return Ok(match &mut self.batch {
                Some(batch) => batch.add_location(location),
                None => self.ctx.md_location(location),
            });
        }
        self.any_node_literal(distinct)
    }

    #[inline(never)]
    fn any_node_literal(&mut self, distinct: bool) -> Result<Md> {
        let (at, end) = (self.here(), self.lexer.name_end(self.here() + 1));
        let kind = match self.lexer.source.get(at..end) {
            Some(b"!") => Some(NodeKind::Tuple),

            Some([b'!', name @ ..]) => NodeKind::from_keyword(name),
            _ => None,
        };
        let kind = kind.ok_or_else(|| self.expected("a metadata node"))?;
        self.lexer.move_to(end);
        if kind == NodeKind::Expression && !distinct {
            let close = |text: &[u8]| memchr::memchr(b')', text);
            let expression =
                self.remembered(|memos| &mut memos.expressions, close, |p| Ok(p.ctx.add_node(&p.expression_node()?)))?;
            return self.expect(b')').map(|()| expression);
        }
        let mut node = NodeBuf::new(kind);
        node.set_distinct(distinct);
        match kind {
            NodeKind::Tuple => self.items(&mut node)?,
            NodeKind::Expression => {
                node = self.expression_node()?;
                self.expect(b')')?;
                node.set_distinct(true);
            }

            _ => self.fields(&mut node, at)?,
        }
        Ok(match &mut self.batch {
            Some(batch) => batch.add(&node),
            None => self.ctx.add_node(&node),
        })
    }

    /// Takes a location that is spelled just as LLVM does. Most nodes are such.
    #[inline]
    fn usual_location(&mut self) -> Option<PlainLocation> {
        let lexer = self.lexer;
        let (line, end) = lexer.number_after(lexer.at, "!DILocation(line: ")?;
        let optional = |end, text| lexer.number_after(end, text).unwrap_or((0, end));
        let (column, end) = optional(end, ", column: ");
        let (scope, end) = lexer.number_after(end, ", scope: !")?;
        let (inlined_at, end) =
            lexer.number_after(end, ", inlinedAt: !").map_or((None, end), |(number, end)| (Some(number), end));
        let (group, end) = optional(end, ", atomGroup: ");
        let (rank, end) = optional(end, ", atomRank: ");
        let reference = |number: u32| self.numbered_node(number.into(), end).ok();
        let (scope, inlined_at) = (reference(scope)?, inlined_at.map_or(Some(None), |at| reference(at).map(Some))?);
        let place = PlainLocation::new(line, column.try_into().ok()?, scope, inlined_at);
        let location = PlainLocation { atom_group: group.into(), atom_rank: rank.try_into().ok()?, ..place };
        (lexer.byte(end) == b')').then(|| self.lexer.move_to(end + 1)).and(Some(location))
    }

    /// A `DIExpression`, from its opening parenthesis to just before the closing one.
    fn expression_node(&mut self) -> Result<NodeBuf> {
        let mut node = NodeBuf::new(NodeKind::Expression);
        self.expect(b'(')?;
        let mut more = !self.at(b')');
        while more {
            node.push_element(self.expression_element()?);
            more = self.eat(b',');
        }
        Ok(node)
    }

    fn expression_element(&mut self) -> Result<u64> {
        if self.kind() != Kind::Word {
            return self.unsigned(u64::MAX);
        }
        let number = |word: &[u8]| dwarf::OP.number(word).or_else(|| dwarf::ENCODING.number(word));
        Ok(self.expect_keyword(number, "a DW_OP_ or DW_ATE_ name")?.into())
    }

    fn fields(&mut self, node: &mut NodeBuf, at: usize) -> Result<()> {
        let kind = node.view().kind();
        let (specs, mut seen, mut next) = (kind.fields(), Seen::default(), 0);
        self.expect(b'(')?;
        self.list(b')', |p| {
            let at = p.here();
            let name = p.field_name().ok_or_else(|| p.expected("the name of a field"))?;
            // Fields mostly come in the schema's order, so the search starts after the last one.
            let is_named = |&place: &usize| {
                let keyword = specs[place].field.keyword().as_bytes();
                keyword.len() == name.len() && keyword.iter().eq(name)
            };
            let Some(place) = (next..specs.len()).find(is_named).or_else(|| (0..next).find(is_named)) else {
                return p.other_field(name, at, node, &mut seen);
            };
            let spec = &specs[place];
            if seen.has(spec.field) {
                return Err(fault(at, format_args!("the field '{}' is given twice", spec.field)));
            }
            (seen.fields, next) = (seen.fields | 1 << spec.field as u32, place + 1);
            p.field(spec, node, &mut seen)
        })?;
        match specs.iter().find(|spec| spec.required && !seen.has(spec.field)) {
            Some(missing) => Err(fault(at, format_args!("!{kind} needs the field '{}'", missing.field))),
            None => self.complete(node, &seen).map_err(|message| fault(at, message)),
        }
    }

    /// A field that is not in the schema.
    fn other_field(&mut self, name: &[u8], at: usize, node: &mut NodeBuf, seen: &mut Seen) -> Result<()> {
        let (kind, flags) = (node.view().kind(), &dwarf::SUBPROGRAM_FLAG);
        match (kind, name) {
            (NodeKind::Generic, b"operands") if node.view().items().len() == 0 => self.items(node)?,
            (NodeKind::Subprogram, b"isLocal") => seen.old_flags |= self.boolean()? * flags.of("LocalToUnit"),
            (NodeKind::Subprogram, b"isOptimized") => seen.old_flags |= self.boolean()? * flags.of("Optimized"),
            (NodeKind::Subprogram, b"isDefinition") => seen.is_old_declaration = self.boolean()? == 0,
            (NodeKind::Subprogram, b"virtuality") => seen.old_flags |= self.named(&dwarf::VIRTUALITY)?,
            _ => return Err(fault(at, format_args!("!{kind} has no field '{}'", name.escape_ascii()))),
        }
        Ok(())
    }

    fn boolean(&mut self) -> Result<u64> {
        let value = |word: &[u8]| [&b"false"[..], b"true"].iter().position(|&name| name == word);
        Ok(self.expect_keyword(value, "'true' or 'false'")? as u64)
    }

    fn named(&mut self, names: &Vocabulary) -> Result<u64> {
        if self.lexer.first.is_ascii_digit() {
            return self.unsigned(names.max.into());
        }
        let number = self.keyword(|word| names.number(word)).map(u64::from);
        number.ok_or_else(|| self.expected(format_args!("a name such as {}{}", names.prefix, names.entries[1].0)))
    }

    #[inline]
    fn field(&mut self, spec: &FieldSpec, node: &mut NodeBuf, seen: &mut Seen) -> Result<()> {
        let number = match spec.ty {
            FieldType::Unsigned(max) => self.unsigned(max)?,
            FieldType::Signed => self.signed(i32::MIN.into(), i32::MAX.into())? as u64,
            FieldType::Bool => self.boolean()?,
            FieldType::Named(names) => self.named(names)?,
            FieldType::Flags(names) => {
                let mut flags = self.named(names)?;
                while self.eat(b'|') {
                    flags |= self.named(names)?;
                }
                flags
            }
            _ => {
                seen.is_negative |= matches!(spec.ty, FieldType::Wide) && self.at(b'-');
                let md = self.metadata_field(spec, node.view().kind())?;
                node.set(spec.field, md);
                return Ok(());
            }
        };
        node.set_number(spec.field, number);
        Ok(())
    }

    #[inline]
    fn metadata_field(&mut self, spec: &FieldSpec, kind: NodeKind) -> Result<Option<Md>> {
        let (ctx, at) = (self.ctx, self.here());
        let is_number = !self.at(b'!')
            && !self.at(b'"')
            && matches!(self.kind(), Kind::Number | Kind::Negative | Kind::LongNumber | Kind::HexInt);
        let constant = |int: Int| Some(ctx.md_constant(ctx.int(Type::int(int.width()), int)));
        Ok(match spec.ty {
            FieldType::Text | FieldType::Source => {
                let text = self.string()?;
                let is_needed = (kind, spec.field) == (NodeKind::GlobalVariable, Field::Name);
                ensure(!(is_needed && text.is_empty()), at, "this name cannot be empty")?;
                (!text.is_empty() || matches!(spec.ty, FieldType::Source)).then(|| ctx.md_string(text))
            }
            FieldType::Wide => constant(self.narrowest_int()?),
            FieldType::Extent if is_number => constant(Int::new(64, self.unsigned(u64::MAX)?)),
            FieldType::Bound if is_number => {
                let min = if spec.field == Field::Count { -1 } else { i64::MIN };
                constant(Int::signed(64, self.signed(min, i64::MAX)?))
            }
            FieldType::ExpressionBound if is_number => {
                Some(ctx.md_expression([const { dwarf::OP.of("consts") }, self.signed(i64::MIN, i64::MAX)? as u64]))
            }
            _ => {
                let md = self.metadata_or_null()?;
                let may_be_null = !matches!(spec.ty, FieldType::NonNull) && spec.field != Field::Count;
                ensure(md.is_some() || may_be_null, at, format_args!("'{}' cannot be null", spec.field))?;
                md
            }
        })
    }

    /// Applies the rules that concern more than one field.
    #[inline]
    fn complete(&self, node: &mut NodeBuf, seen: &Seen) -> std::result::Result<(), &'static str> {
        use Field::*;
        let view = node.view();
        let distinct = view.is_distinct();
        match view.kind() {
            NodeKind::AssignId | NodeKind::CompileUnit if !distinct => return Err("this node must be 'distinct'"),
            NodeKind::CompileUnit if seen.has(Language) == seen.has(SourceLanguageName) => {
                return Err("a compile unit needs either 'language' or 'sourceLanguageName'");
            }
            NodeKind::CompileUnit if seen.has(SourceLanguageVersion) && seen.has(Language) => {
                return Err("'sourceLanguageVersion' needs 'sourceLanguageName'");
            }
            NodeKind::File if seen.has(ChecksumKind) != seen.has(Checksum) => {
                return Err("'checksumkind' and 'checksum' must come together");
            }
            NodeKind::Subprogram => {
                let old_flags = seen.old_flags | if seen.is_old_declaration { 0 } else { DEFINITION };
                let flags = if seen.has(SpFlags) { view.number(SpFlags) } else { old_flags };
                if flags & DEFINITION != 0 && !distinct {
                    return Err("the definition of a subprogram must be 'distinct'");
                }
                node.set_number(SpFlags, flags);
            }
            NodeKind::Enumerator if view.number(IsUnsigned) != 0 && seen.is_negative => {
                return Err("an unsigned enumerator cannot be negative");
            }
            NodeKind::Enumerator if view.number(IsUnsigned) == 0 && !seen.is_negative => {
                let ctx = self.ctx;
                let value = view.get(Value).and_then(|md| ctx.as_int(ctx.md_as_constant(md)?));
                if let Some(wider) = value.filter(|int| int.is_negative()).map(|int| int.zext(int.width() + 1)) {
                    node.set(Value, ctx.md_constant(ctx.int(truefold_ir::Type::int(wider.width()), wider)));
                }
            }
            NodeKind::DerivedType if view.number(PtrAuthKey) == 0 => {
                let options = [PtrAuthIsAddressDiscriminated, PtrAuthIsaPointer, PtrAuthAuthenticatesNullValues];
                options.into_iter().chain([PtrAuthExtraDiscriminator]).for_each(|field| _ = node.set_number(field, 0));
            }
            _ => {}
        }
        Ok(())
    }
}
