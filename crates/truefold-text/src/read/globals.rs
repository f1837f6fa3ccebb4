//! Variables, functions, aliases and ifuncs.
//!
//! Each is read in two steps, since they all may name each other: its [`Head`], which gives its name and its type, and
//! when all heads are known, the rest.

use truefold_ir::{
    AttrSet, CodeModel, Comdat, DllStorage, Function, Global, GlobalData, GlobalKind, Intrinsic, Linkage, Md, MdKind,
    Place, Sanitizer, Symbol, TlsModel, Type, UnnamedAddr, Variable, Visibility,
};

use super::body::{BodyParser, NumberedBody};
use super::calls::AttrSets;
use super::names::Key;
use super::parser::{Parser, Result, ensure, fault};
use super::token::{Kind, Token};
use super::types::Types;

/// As much of a global as can be read without knowing the others.
pub(super) struct Head {
    pub name: Token,
    pub data: GlobalData,
    /// Where the rest starts.
    rest: usize,
    /// Whether a variable has an initializer, or an alias states the type of its target.
    has_more: bool,
    /// Where the attachments of a declared function start.
    attachments: Option<usize>,
    /// Where the name of each parameter is.
    arg_names: Vec<Option<usize>>,
}

impl Head {
    fn new(name: Token, data: GlobalData, rest: usize) -> Self {
        Self { name, data, rest, has_more: false, attachments: None, arg_names: Vec::new() }
    }
}

impl Parser<'_, '_> {
    pub fn head(&mut self) -> Result<Head> {
        let mut head = match self.word() {
            b"define" => self.function_head(true)?,
            b"declare" => self.function_head(false)?,
            _ => self.value_head()?,
        };
        if let Key::Name(name) = self.key(head.name)
            && !name.is_empty()
        {
            if let GlobalKind::Function(function) = &mut head.data.kind {
                function.intrinsic = Intrinsic::from_name(&name);
            }
            head.data.name = Some(self.ctx.symbol(name));
        }
        Ok(head)
    }

    /// Linkage, preemption, visibility and DLL storage. Also tells whether a linkage was written.
    fn linkage(&mut self) -> Result<(GlobalData, bool)> {
        let mut data = GlobalData::new(None, Type::VOID, GlobalKind::Variable(Variable::default()));
        let (at, linkage) = (self.here(), self.keyword(Linkage::from_keyword));
        data.linkage = linkage.unwrap_or_default();
        data.dso_local = !self.eat_word("dso_preemptable") && self.eat_word("dso_local");
        data.visibility = self.keyword(Visibility::from_keyword).unwrap_or_default();
        data.dll_storage = self.keyword(DllStorage::from_keyword);
        let imports = data.dll_storage == Some(DllStorage::Import);
        ensure(!(data.dso_local && imports), at, "a dllimport global cannot be dso_local")?;
        let is_restricted = data.visibility != Visibility::Default;
        let is_plain = !is_restricted && data.dll_storage.is_none();
        ensure(is_plain || !data.linkage.is_local(), at, "a local global takes no visibility and no DLL storage")?;
        data.dso_local |= data.linkage.is_local() || is_restricted && data.linkage != Linkage::ExternWeak;
        Ok((data, linkage.is_some()))
    }

    fn global_name(&mut self) -> Result<Token> {
        let kind = if self.lexer.byte(self.here() + 1).is_ascii_digit() { Kind::GlobalNumber } else { Kind::Global };
        self.take(kind, "the name of a global")
    }

    fn value_head(&mut self) -> Result<Head> {
        let name = self.global_name()?;
        self.expect(b'=')?;
        let (mut data, has_linkage) = self.linkage()?;
        if self.eat_word("thread_local") {
            let model = |p: &mut Self| p.expect_keyword(TlsModel::from_keyword, "a model such as 'localexec'");
            data.thread_local = Some(if self.at(b'(') { self.parenthesized(model)? } else { TlsModel::GeneralDynamic });
        }
        data.unnamed_addr = self.keyword(UnnamedAddr::from_keyword);
        if let b"alias" | b"ifunc" = self.word() {
            return self.alias_head(name, data);
        }
        data.address_space = self.address_space()?.unwrap_or(0);
        let externally_initialized = self.eat_word("externally_initialized");
        let constant = self.eat_word("constant");
        if !constant && !self.eat_word("global") {
            return Err(self.expected("'global' or 'constant'"));
        }
        let at = self.here();
        data.ty = self.ty()?;
        let is_storable = super::types::is_storable(data.ty) && data.ty != Type::X86_AMX;
        self.require(is_storable, data.ty, "the type of a variable", at)?;
        data.kind = GlobalKind::Variable(Variable { constant, externally_initialized, ..Variable::default() });
        let has_more = !has_linkage || !matches!(data.linkage, Linkage::External | Linkage::ExternWeak);
        Ok(Head { has_more, ..Head::new(name, data, self.here()) })
    }

    fn alias_head(&mut self, name: Token, mut data: GlobalData) -> Result<Head> {
        let kind = if self.word() == b"alias" { GlobalKind::Alias } else { GlobalKind::IFunc };
        self.next();
        data.ty = self.ty()?;
        self.expect(b',')?;
        let at = self.here();
        let (ty, rest) = match self.word() {
            b"getelementptr" | b"bitcast" | b"addrspacecast" | b"inttoptr" => (self.expression_type()?, at),
            _ => (self.ty()?, self.here()),
        };
        data.address_space = ty.address_space().ok_or_else(|| self.wrong_type(ty, "a pointer", at))?;
        data.kind = kind(self.ctx.poison(ty));
        Ok(Head::new(name, data, rest))
    }

    /// The type of the address or the cast that starts here, found without reading its operands.
    fn expression_type(&mut self) -> Result<Type> {
        let is_cast = self.word() != b"getelementptr";
        while self.kind() == Kind::Word {
            if self.eat_word("inrange") { self.skip_brackets()? } else { _ = self.next() }
        }
        self.expect(b'(')?;
        self.ty()?;
        if !is_cast {
            self.expect(b',')?;
        }
        while is_cast && !self.eat_word("to") {
            match self.kind() {
                Kind::Mark(b'(') => self.skip_brackets()?,
                Kind::Mark(b')') | Kind::End | Kind::Invalid(_) => return Err(self.expected("'to'")),
                _ => _ = self.next(),
            }
        }
        self.ty()
    }

    fn function_head(&mut self, defined: bool) -> Result<Head> {
        let at = self.next().start;
        let attachments = (!defined && self.at(b'!')).then(|| self.here());
        while attachments.is_some() && self.eat_kind(Kind::MdName) {
            if self.next().kind != Kind::MdNumber {
                self.skip_brackets()?;
            }
        }
        let (mut data, _) = self.linkage()?;
        let is_allowed = match data.linkage {
            Linkage::External => true,
            Linkage::ExternWeak => !defined,
            Linkage::Appending | Linkage::Common => false,
            _ => defined,
        };
        let what = if defined { "definition" } else { "declaration" };
        ensure(is_allowed, at, format_args!("the {what} of a function cannot be {}", data.linkage))?;
        let (conv, result_attrs) = (self.calling_convention()?, self.value_attributes(Place::Result)?);
        let (result_at, result) = (self.here(), self.result_type()?);
        self.check_result_type(result, result_at)?;
        let name = self.global_name()?;

        let (mut params, mut param_attrs, mut arg_names) = (Types::new(), AttrSets::new(), Vec::new());
        let variadic = self.params(|p| {
            params.push(p.param_type()?);
            param_attrs.push(p.value_attributes(Place::Param(arg_names.len()))?);
            let at = p.here();
            arg_names.push(p.at(b'%').then(|| p.name()).transpose()?.map(|_| at));
            Ok(())
        })?;
        data.ty = self.ctx.function_type(result, &params, variadic);
        data.unnamed_addr = self.keyword(UnnamedAddr::from_keyword);
        data.address_space = self.address_space()?.unwrap_or(self.ctx.layout().program_space);
        let group = self.function_attributes()?;
        let attrs = self.ctx.attr_list(group.set, result_attrs, &param_attrs);
        data.align = group.align;
        data.kind = GlobalKind::Function(Function { defined, conv, attrs, ..Function::default() });
        Ok(Head { attachments, arg_names, ..Head::new(name, data, self.here()) })
    }

    /// Reads what follows a head, up to any body.
    fn properties(&mut self, head: &mut Head) -> Result<()> {
        if let Some(offset) = head.attachments {
            self.lexer.move_to(offset);
            self.global_attachments(&mut head.data.metadata)?;
        }
        self.lexer.move_to(head.rest);
        let data = &mut head.data;
        match &mut data.kind {
            GlobalKind::Variable(variable) => {
                variable.initializer = head.has_more.then(|| self.constant(data.ty)).transpose()?;
                self.variable_properties(data)?;
            }
            GlobalKind::Alias(target) | GlobalKind::IFunc(target) => {
                *target = self.constant(Type::ptr(data.address_space))?;
                self.alias_properties(data)?;
            }
            GlobalKind::Function(_) => self.function_properties(data)?,
        }
        if data.function().is_some_and(|function| function.defined) {
            self.global_attachments(&mut data.metadata)?;
        }
        Ok(())
    }

    fn global_attachments(&mut self, list: &mut Vec<(MdKind, Md)>) -> Result<()> {
        while self.at(b'!') {
            list.push((self.md_kind()?, self.node()?));
        }
        Ok(())
    }

    /// A string that means nothing if it is empty.
    fn optional_symbol(&mut self) -> Result<Option<Symbol>> {
        let text = self.string()?;
        Ok((!text.is_empty()).then(|| self.ctx.symbol(text)))
    }

    /// Reads a property that functions and variables have in common, and tells whether there was one.
    fn object_property(&mut self, data: &mut GlobalData) -> Result<bool> {
        match self.first() {
            _ if self.eat_word("align") => data.align = Some(self.alignment()?),
            _ if self.eat_word("section") => data.section = self.optional_symbol()?,
            _ if self.eat_word("partition") => data.partition = self.optional_symbol()?,
            _ if self.lexer.is_word("comdat") => data.comdat = Some(self.comdat(data.name)?),
            _ => return Ok(false),
        }
        Ok(true)
    }

    fn comdat(&mut self, own_name: Option<Symbol>) -> Result<Comdat> {
        let at = self.next().start;
        let name = if self.at(b'(') { Some(self.parenthesized(Self::comdat_name)?) } else { own_name };
        let name = name.ok_or_else(|| fault(at, "a global with no name must name its comdat"))?;
        let kind = self.scope.comdats.get(&name).copied();
        let undefined =
            || fault(at, format_args!("use of undefined comdat '${}'", self.ctx.bytes(name).escape_ascii()));
        Ok(Comdat { name, kind: kind.ok_or_else(undefined)? })
    }

    pub fn comdat_name(&mut self) -> Result<Symbol> {
        let token = self.take(Kind::Comdat, "the name of a comdat")?;
        Ok(self.ctx.symbol(token.spelling(self.lexer.source)))
    }

    fn variable_properties(&mut self, data: &mut GlobalData) -> Result<()> {
        let (mut code_model, mut sanitizers) = (None, 0);
        while self.eat(b',') {
            if self.at(b'!') {
                data.metadata.push((self.md_kind()?, self.node()?));
            } else if self.object_property(data)? {
            } else if self.eat_word("code_model") {
                let at = self.here();
                code_model = CodeModel::from_keyword(&self.string()?);
                ensure(code_model.is_some(), at, "this is no code model")?;
            } else {
                sanitizers |= 1 << self.expect_keyword(Sanitizer::from_keyword, "a property of a variable")? as u8;
            }
        }
        let attrs = self.ctx.attr_list(self.function_attributes()?.set, AttrSet::EMPTY, &[]);
        if let GlobalKind::Variable(variable) = &mut data.kind {
            (variable.code_model, variable.sanitizers, variable.attrs) = (code_model, sanitizers, attrs);
        }
        Ok(())
    }

    fn alias_properties(&mut self, data: &mut GlobalData) -> Result<()> {
        while self.eat(b',') {
            if self.at(b'!') && matches!(data.kind, GlobalKind::IFunc(_)) {
                data.metadata.push((self.md_kind()?, self.node()?));
            } else {
                self.expect_word("partition")?;
                data.partition = self.optional_symbol()?;
            }
        }
        Ok(())
    }

    fn function_properties(&mut self, data: &mut GlobalData) -> Result<()> {
        while self.object_property(data)? {}
        if let GlobalKind::Function(function) = &mut data.kind {
            function.gc = self.eat_word("gc").then(|| self.optional_symbol()).transpose()?.flatten();
            let mut constant = |word| self.eat_word(word).then(|| self.typed_constant()).transpose();
            (function.prefix, function.prologue) = (constant("prefix")?, constant("prologue")?);
            function.personality = constant("personality")?;
        }
        Ok(())
    }
}

impl BodyParser<'_, '_> {
    /// Reads what follows a head, up to `end`.
    pub fn rest(&mut self, global: Global, head: &mut Head, end: usize) -> Result<Option<NumberedBody>> {
        self.p.properties(head)?;
        let is_defined = head.data.function().is_some_and(|function| function.defined);
        let body = is_defined.then(|| self.parse(global, head.data.ty, &head.arg_names, end)).transpose()?;
        self.p.finish(end).map(|()| body)
    }
}
