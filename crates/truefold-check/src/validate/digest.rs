//! A hash of what IR means that is the same in every context, and ignores names and debug information.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::mem::discriminant;

use rustc_hash::FxHashMap;
use truefold_ir::{
    AttrList, Attribute, Const, ConstKind, Context, Detail, Global, GlobalKind, Inst, Md, MdKind, Operation, Type,
    TypeKind, Value,
};

use crate::machine::Code;
use crate::term::Key;

/// The metadata that the machine reads.
const MEANINGFUL: [MdKind; 7] = [
    MdKind::RANGE,
    MdKind::NONNULL,
    MdKind::NOUNDEF,
    MdKind::ALIGN,
    MdKind::DEREFERENCEABLE,
    MdKind::DEREFERENCEABLE_OR_NULL,
    MdKind::FPMATH,
];

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Item {
    Type(Type),
    Const(Const),
    Global(Global),
    Attrs(AttrList),
    Md(Md),
}

/// Each item is hashed as the number of its first mention, and its contents follow once.
pub struct Digest<'m> {
    ctx: &'m Context,
    hasher: DefaultHasher,
    numbers: FxHashMap<Item, usize>,
    pending: Vec<Item>,
}

impl<'m> Digest<'m> {
    fn of(ctx: &'m Context, start: impl FnOnce(&mut Self)) -> Key {
        let mut digest = Self { ctx, hasher: DefaultHasher::new(), numbers: FxHashMap::default(), pending: Vec::new() };
        start(&mut digest);
        while let Some(item) = digest.pending.pop() {
            digest.expand(item);
        }
        Key::new(digest.hasher.finish())
    }

    /// A function's type.
    pub fn of_signature(Code { ctx, body }: Code<'m>) -> Key {
        Self::of(ctx, |digest| digest.mention(Item::Type(ctx.global(body.function()).ty)))
    }

    /// What tells one kind of call from another, besides the values that it passes.
    pub fn of_call(Code { ctx, body }: Code<'m>, call: Inst) -> Key {
        Self::of(ctx, |digest| {
            body.bundles(ctx, call).for_each(|(tag, _)| digest.add(ctx.bytes(tag)));
            for constant in body.operands(call).iter().filter_map(|operand| operand.as_const()) {
                if matches!(ctx.const_kind(constant), ConstKind::InlineAsm(_) | ConstKind::Metadata(_)) {
                    digest.mention(Item::Const(constant));
                }
            }
        })
    }

    /// A whole function, with the declarations and the constant globals that it uses.
    pub fn of_function(code: Code<'m>) -> Key {
        let Code { ctx, body } = code;
        let values = body.blocks().flat_map(|block| body.insts(block).map(Value::from).chain([block.into()]));
        let numbers: FxHashMap<_, _> = body.args().chain(values).zip(0u32..).collect();
        Self::of(ctx, |digest| {
            digest.add(ctx.layout().text());
            digest.mention(Item::Type(ctx.global(body.function()).ty));
            digest.mention(Item::Attrs(code.attrs()));
            for inst in body.all_insts() {
                digest.operation(body.op(inst));
                digest.add(body.operands(inst).len());
                for operand in body.operands(inst) {
                    digest.add(numbers.get(operand));
                    operand.as_const().into_iter().for_each(|constant| digest.mention(Item::Const(constant)));
                }
                for &(kind, md) in
                    ctx.attachments(body.attachments(inst)).iter().filter(|it| MEANINGFUL.contains(&it.0))
                {
                    digest.add(kind);
                    digest.mention(Item::Md(md));
                }
            }
        })
    }

    fn add(&mut self, value: impl Hash) {
        value.hash(&mut self.hasher);
    }

    fn mention(&mut self, item: Item) {
        let next = self.numbers.len();
        let number = *self.numbers.entry(item).or_insert(next);
        self.pending.extend((number == next).then_some(item));
        self.add(number);
    }

    fn mention_all<T>(&mut self, items: impl IntoIterator<Item = T>, item: fn(T) -> Item) {
        items.into_iter().for_each(|it| self.mention(item(it)));
        self.add(usize::MAX);
    }

    fn operation(&mut self, op: &Operation) {
        let ctx = self.ctx;
        self.add((op.opcode, op.flags));
        self.mention(Item::Type(op.ty));
        self.add(op.access().map(|it| (it.align, it.volatile, it.ordering, it.scope.map(|scope| ctx.bytes(scope)))));
        match op.detail {
            Detail::Gep(ty) => self.mention(Item::Type(ty)),
            Detail::Indices(path) => self.add(ctx.indices(path)),
            Detail::Alloca(alloca) => {
                self.add((alloca.align, alloca.inalloca, alloca.swifterror));
                self.mention(Item::Type(alloca.allocated));
            }
            Detail::Access(_) => {}
            Detail::CmpXchg { failure, weak, .. } => self.add((failure, weak)),
            Detail::AtomicRmw(rmw, _) => self.add(rmw),
            Detail::Call(call) => {
                self.add((call.conv, call.tail));
                ctx.bundles(call.bundles).iter().for_each(|bundle| self.add((ctx.bytes(bundle.tag), bundle.len)));
                self.mention(Item::Type(call.signature));
                self.mention(Item::Attrs(call.attrs));
            }
            detail => self.add(detail),
        }
    }

    fn expand(&mut self, item: Item) {
        let ctx = self.ctx;
        match item {
            Item::Type(ty) => self.expand_type(ty),
            Item::Const(constant) => self.expand_constant(constant),
            Item::Global(global) => {
                let data = ctx.global(global);
                self.add((ctx.global_name(global), data.name.is_none().then_some(global), data.linkage, data.align));
                self.mention(Item::Type(data.ty));
                match &data.kind {
                    GlobalKind::Variable(it) => self.mention_all(it.initializer.filter(|_| it.constant), Item::Const),
                    GlobalKind::Function(function) => self.mention(Item::Attrs(function.attrs)),
                    GlobalKind::Alias(target) | GlobalKind::IFunc(target) => self.mention(Item::Const(*target)),
                }
            }
            Item::Attrs(list) => {
                for (place, attribute) in
                    ctx.attr_sets(list).flat_map(|(place, set)| ctx.attrs(set).iter().map(move |it| (place, it)))
                {
                    self.add((place, attribute.kind()));
                    match attribute {
                        Attribute::Type(_, ty) => self.mention(Item::Type(*ty)),
                        Attribute::String(key, value) => self.add((ctx.bytes(*key), ctx.bytes(*value))),
                        plain => self.add(plain),
                    }
                }
            }
            Item::Md(md) => {
                self.add(ctx.md_as_string(md));
                self.mention_all(ctx.md_as_constant(md), Item::Const);
                let tuple = ctx.node_of(md, truefold_ir::metadata::NodeKind::Tuple);
                self.mention_all(tuple.into_iter().flat_map(|node| node.items().flatten()), Item::Md);
            }
        }
    }

    fn expand_type(&mut self, ty: Type) {
        let kind = self.ctx.type_kind(ty);
        self.add(discriminant(&kind));
        match kind {
            TypeKind::Vector(vector) => {
                self.add((vector.lanes, vector.scalable));
                self.mention(Item::Type(vector.element));
            }
            TypeKind::Array(array) => {
                self.add(array.len);
                self.mention(Item::Type(array.element));
            }
            TypeKind::Struct(body) => {
                self.add(body.map(|body| body.packed));
                self.mention_all(body.iter().flat_map(|body| body.fields.iter().copied()), Item::Type);
            }
            TypeKind::Function(function) => {
                self.add(function.is_variadic());
                self.mention_all(function.params().iter().copied().chain([function.result()]), Item::Type);
            }
            TypeKind::Target(target) => {
                self.add((self.ctx.bytes(target.name), &target.ints));
                self.mention_all(target.types.iter().copied(), Item::Type);
            }
            _ => self.add(ty),
        }
    }

    fn expand_constant(&mut self, constant: Const) {
        let (ctx, kind) = (self.ctx, self.ctx.const_kind(constant));
        self.add(discriminant(kind));
        self.mention(Item::Type(ctx.const_type(constant)));
        self.mention_all(ctx.const_operands(constant).iter().copied(), Item::Const);
        match kind {
            ConstKind::Int(_) | ConstKind::Float(_) | ConstKind::Bytes(_) => self.add(kind),
            ConstKind::Global(global) | ConstKind::DsoLocalEquivalent(global) | ConstKind::NoCfi(global) => {
                self.mention(Item::Global(*global));
            }
            ConstKind::BlockAddress(function, label) => self.add((ctx.global_name(*function), label)),
            ConstKind::Expr(expr) => self.operation(&expr.op),
            ConstKind::InlineAsm(asm) => self.add((ctx.bytes(asm.text), ctx.bytes(asm.constraints), asm.side_effects)),
            ConstKind::Metadata(md) => self.mention(Item::Md(*md)),
            _ => {}
        }
    }
}
