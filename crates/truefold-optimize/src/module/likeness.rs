//! All that a constant or a function means, without its names and debug information, in a form that can be compared.

use rustc_hash::FxHashMap;
use truefold_ir::metadata::NodeKind;
use truefold_ir::{
    Align, AttrList, Body, CallingConv, Const, Context, Global, GlobalKind, Intrinsic, Md, MdKind, Operation, Symbol,
    Type, Value, ValueKind,
};

use super::twins::Survivors;

/// Equal only for globals that can stand in for each other.
#[derive(PartialEq, Eq, Hash)]
pub(super) struct Likeness(Vec<Token>);

#[derive(PartialEq, Eq, Hash)]
enum Token {
    Global(Type, u32, Option<Align>),
    Variable(AttrList, u8),
    /// The flag is for debug information, without which the calls of a function may lack a location.
    Function(AttrList, CallingConv, Option<Symbol>, bool),
    Inst(Operation),
    Const(Const),
    Argument(usize),
    /// An instruction or a block, by its place in the body.
    Local(u32),
    Itself,
    Kind(MdKind),
    Metadata(Md),
    /// An alias scope or a domain, by the order in which they are met.
    Scope(usize),
}

impl Likeness {
    pub fn of(ctx: &Context, global: Global, body: Option<&Body>, survivors: &mut Survivors) -> Self {
        let data = ctx.global(global);
        let mut tokens = vec![Token::Global(data.ty, data.address_space, data.align)];
        let is_described = data.metadata.iter().any(|it| it.0 == MdKind::DBG);
        let (head, constant) = match &data.kind {
            GlobalKind::Variable(it) => (Token::Variable(it.attrs, it.sanitizers), it.initializer),
            GlobalKind::Function(it) => (Token::Function(it.attrs, it.conv, it.gc, is_described), it.personality),
            GlobalKind::Alias(_) | GlobalKind::IFunc(_) => unreachable!("these are never merged"),
        };
        tokens.push(head);
        tokens.extend(constant.map(|it| Token::Const(survivors.constant(ctx, it))));
        let attached = data.metadata.iter().filter(|it| it.0 != MdKind::DBG);
        tokens.extend(attached.flat_map(|&(kind, md)| [Token::Kind(kind), Token::Metadata(md)]));
        let mut writer = Writer { ctx, tokens, scopes: FxHashMap::default() };
        body.inspect(|body| writer.body(body, survivors));
        Self(writer.tokens)
    }
}

struct Writer<'a> {
    ctx: &'a Context,
    tokens: Vec<Token>,
    scopes: FxHashMap<Md, usize>,
}

impl Writer<'_> {
    fn body(&mut self, body: &Body, survivors: &mut Survivors) {
        let (ctx, debug_kinds) = (self.ctx, self.ctx.debug_attachment_kinds());
        let locals = body.blocks().map(Value::from).chain(body.all_insts().map(Value::from));
        let places: FxHashMap<Value, u32> = locals.zip(0..).collect();
        for inst in body.all_insts() {
            self.tokens.push(Token::Inst(*body.op(inst)));
            let declares = body.intrinsic(ctx, inst) == Some(Intrinsic::EXPERIMENTAL_NOALIAS_SCOPE_DECL);
            for &operand in body.operands(inst) {
                if let Some(list) = ctx.as_metadata(operand).filter(|_| declares) {
                    self.scope_list(list);
                    continue;
                }
                self.tokens.push(match operand.kind() {
                    ValueKind::Const(it) if ctx.as_global(it) == Some(body.function()) => Token::Itself,
                    ValueKind::Const(it) => Token::Const(survivors.constant(ctx, it)),
                    ValueKind::Arg(position) => Token::Argument(position),
                    // A value wrapped as metadata has no place, and makes its function unlike any other.
                    _ => places.get(&operand).map_or_else(
                        || Token::Const(ctx.global_address(body.function())),
                        |&place| Token::Local(place),
                    ),
                });
            }
            for &(kind, md) in ctx.attachments(body.attachments(inst)) {
                match kind {
                    MdKind::LOOP => self.loop_hints(md),
                    MdKind::ALIAS_SCOPE | MdKind::NOALIAS => {
                        self.tokens.push(Token::Kind(kind));
                        self.scope_list(md);
                    }
                    _ if debug_kinds.contains(&kind) => {}
                    _ => self.tokens.extend([Token::Kind(kind), Token::Metadata(md)]),
                }
            }
        }
    }

    fn scope_list(&mut self, list: Md) {
        for scope in self.ctx.node(list).into_iter().flat_map(|list| list.items().flatten()) {
            for node in [scope].into_iter().chain(self.ctx.node(scope).and_then(|scope| scope.item(1))) {
                let next = self.scopes.len();
                self.tokens.push(Token::Scope(*self.scopes.entry(node).or_insert(next)));
            }
        }
    }

    /// A loop's node begins with itself, and may hold its place in the source.
    fn loop_hints(&mut self, id: Md) {
        let items = self.ctx.node(id).into_iter().flat_map(|node| node.items().skip(1).flatten());
        let hints = items.filter(|&it| self.ctx.node_of(it, NodeKind::Location).is_none());
        self.tokens.extend(hints.flat_map(|hint| [Token::Kind(MdKind::LOOP), Token::Metadata(hint)]));
    }
}
