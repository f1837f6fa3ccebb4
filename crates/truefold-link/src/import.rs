//! Copying what belongs to one module into the tables of another.

use rustc_hash::FxHashMap;
use truefold_ir::{
    Access, Alloca, AttrList, AttrSet, Attribute, Body, Bundle, Call, Comdat, Const, ConstExpr, ConstKind, Context,
    DebugRecord, Detail, Function, Global, GlobalData, GlobalKind, InlineAsm, Inst, Md, Operation, Place, Symbol,
    Variable,
};

use crate::types::TypeMap;

pub(crate) struct Importer<'a> {
    pub from: &'a Context,
    pub to: &'a Context,
    pub types: TypeMap<'a>,
    /// By global of the source, what it has become, unless it is left out.
    pub globals: &'a [Option<Global>],
    pub constants: FxHashMap<Const, Const>,
    pub attrs: FxHashMap<AttrList, AttrList>,
    pub nodes: FxHashMap<Md, Md>,
    /// The distinct nodes that have a handle and no contents yet.
    pub unfilled: Vec<Md>,
}

impl Importer<'_> {
    pub fn symbol(&self, symbol: Symbol) -> Symbol {
        self.to.symbol(self.from.bytes(symbol))
    }

    pub fn constant(&mut self, constant: Const) -> Const {
        if let Some(&known) = self.constants.get(&constant) {
            return known;
        }
        let (from, to, ty) = (self.from, self.to, self.types.get(self.from.const_type(constant)));
        let parts: Box<[Const]> = from.const_operands(constant).iter().map(|&part| self.constant(part)).collect();
        // Only debug information can name a global that is left out.
        let of_global = |global: Global, make: &dyn Fn(Global) -> ConstKind| {
            self.globals[global.index()].map_or(ConstKind::Poison, make)
        };
        let kind = match from.const_kind(constant) {
            ConstKind::Aggregate(_) => ConstKind::Aggregate(parts),
            ConstKind::PtrAuth(_) => ConstKind::PtrAuth(parts.try_into().expect("it has as many parts as before")),
            &ConstKind::Global(global) => of_global(global, &ConstKind::Global),
            &ConstKind::DsoLocalEquivalent(global) => of_global(global, &ConstKind::DsoLocalEquivalent),
            &ConstKind::NoCfi(global) => of_global(global, &ConstKind::NoCfi),
            &ConstKind::BlockAddress(global, label) => {
                of_global(global, &|global| ConstKind::BlockAddress(global, label))
            }
            ConstKind::Expr(expr) => ConstKind::Expr(Box::new(ConstExpr {
                op: self.operation(expr.op),
                operands: parts,
                in_range: expr.in_range.clone(),
            })),
            ConstKind::InlineAsm(asm) => {
                let (signature, text, constraints) =
                    (self.types.get(asm.signature), self.symbol(asm.text), self.symbol(asm.constraints));
                ConstKind::InlineAsm(Box::new(InlineAsm { signature, text, constraints, ..**asm }))
            }
            &ConstKind::Metadata(md) => ConstKind::Metadata(self.metadata(md)),
            plain => plain.clone(),
        };
        let new = to.constant(ty, kind);
        self.constants.insert(constant, new);
        new
    }

    fn attr_list(&mut self, list: AttrList) -> AttrList {
        if let Some(&known) = self.attrs.get(&list) {
            return known;
        }
        let (from, to) = (self.from, self.to);
        let mut set = |set: AttrSet| {
            to.attr_set(from.attrs(set).iter().map(|attribute| match *attribute {
                Attribute::Type(kind, ty) => Attribute::Type(kind, self.types.get(ty)),
                Attribute::String(key, value) => Attribute::String(self.symbol(key), self.symbol(value)),
                _ => attribute.clone(),
            }))
        };
        let [function, result] = [Place::Function, Place::Result].map(|place| set(from.attr_set_at(list, place)));
        let new =
            to.attr_list(function, result, &from.param_attr_sets(list).iter().copied().map(set).collect::<Vec<_>>());
        self.attrs.insert(list, new);
        new
    }

    fn operation(&mut self, op: Operation) -> Operation {
        let (from, to) = (self.from, self.to);
        let scoped = |access: Access| Access { scope: access.scope.map(|scope| self.symbol(scope)), ..access };
        let detail = match op.detail {
            Detail::Gep(source) => Detail::Gep(self.types.get(source)),
            Detail::Indices(path) => Detail::Indices(to.intern_indices(from.indices(path))),
            Detail::Alloca(alloca) => Detail::Alloca(Alloca { allocated: self.types.get(alloca.allocated), ..alloca }),
            Detail::Access(access) => Detail::Access(scoped(access)),
            Detail::CmpXchg { access, failure, weak } => Detail::CmpXchg { access: scoped(access), failure, weak },
            Detail::AtomicRmw(how, access) => Detail::AtomicRmw(how, scoped(access)),
            Detail::Call(call) => {
                let bundles: Vec<_> =
                    from.bundles(call.bundles).iter().map(|it| Bundle { tag: self.symbol(it.tag), ..*it }).collect();
                let (signature, attrs) = (self.types.get(call.signature), self.attr_list(call.attrs));
                Detail::Call(Call { signature, attrs, bundles: to.intern_bundles(&bundles), ..call })
            }
            Detail::Record(record) => {
                let (variable, expression) =
                    (self.metadata(record.variable), record.expression.map(|it| self.metadata(it)));
                Detail::Record(DebugRecord { variable, expression, ..record })
            }
            plain @ (Detail::None
            | Detail::Compare(_)
            | Detail::LandingPad { .. }
            | Detail::CatchSwitch { .. }
            | Detail::LocalMetadata { .. }) => plain,
        };
        Operation { ty: self.types.get(op.ty), detail, ..op }
    }

    /// The body as that of `function`.
    pub fn body(&mut self, body: &Body, function: Global) -> Body {
        let mut body = body.compacted(self.from);
        body.set_function(function);
        for inst in (0..body.slot_count()).map(Inst::new) {
            *body.op_mut(inst) = self.operation(*body.op(inst));
            for operand in body.operands_mut(inst) {
                *operand = operand.as_const().map_or(*operand, |constant| self.constant(constant).into());
            }
            body.set_location(inst, body.location(inst).map(|location| self.metadata(location)));
            let attachments = self.attachments(self.from.attachments(body.attachments(inst)));
            body.set_attachments(inst, self.to.intern_attachments(&attachments));
        }
        body
    }

    /// The description of a global, with no name.
    pub fn describe(&mut self, data: &GlobalData) -> GlobalData {
        let kind = match &data.kind {
            GlobalKind::Variable(variable) => {
                let (initializer, attrs) =
                    (variable.initializer.map(|it| self.constant(it)), self.attr_list(variable.attrs));
                GlobalKind::Variable(Variable { initializer, attrs, ..*variable })
            }
            GlobalKind::Function(function) => {
                let [prefix, prologue, personality] =
                    [function.prefix, function.prologue, function.personality].map(|it| Some(self.constant(it?)));
                let (attrs, gc) = (self.attr_list(function.attrs), function.gc.map(|gc| self.symbol(gc)));
                GlobalKind::Function(Function { attrs, gc, prefix, prologue, personality, ..*function })
            }
            &GlobalKind::Alias(target) => GlobalKind::Alias(self.constant(target)),
            &GlobalKind::IFunc(resolver) => GlobalKind::IFunc(self.constant(resolver)),
        };
        GlobalData {
            name: None,
            ty: self.types.get(data.ty),
            section: data.section.map(|section| self.symbol(section)),
            partition: data.partition.map(|partition| self.symbol(partition)),
            comdat: data.comdat.map(|comdat| Comdat { name: self.symbol(comdat.name), ..comdat }),
            metadata: self.attachments(&data.metadata),
            kind,
            ..*data
        }
    }
}
