//! What only the bitcode of an older LLVM holds.

use rustc_hash::FxHashMap;
use truefold_ir::metadata::{Field, NodeBuf, NodeKind};
use truefold_ir::{
    Block, Const, ConstKind, Context, Detail, Editor, Inst, Md, Module, Opcode, Operation, Position, Type, Value,
};

use super::constants::Values;
use crate::error::{Result, ensure};

/// Whether LLVM 22 has no constant expression for an operation.
pub fn is_retired(ctx: &Context, op: &Operation) -> bool {
    use Opcode::*;
    match (op.opcode, op.detail) {
        (_, Detail::Gep(indexed)) => ctx.is_scalable(indexed),
        (Trunc | PtrToInt | PtrToAddr | IntToPtr | BitCast | AddrSpaceCast, _) => false,
        (Add | Sub | Xor | ExtractElement | InsertElement | ShuffleVector, _) => false,
        _ => true,
    }
}

/// A shuffle's mask with `poison` where it had `undef`.
pub fn current_mask(ctx: &Context, mask: Const) -> Const {
    let current = |lane: Const| if ctx.is_undef(lane) { ctx.poison(ctx.const_type(lane)) } else { lane };
    match ctx.const_operands(mask) {
        lanes if lanes.iter().any(|&lane| ctx.is_undef(lane)) && ctx.fixed_lanes(ctx.const_type(mask)).is_some() => {
            match ctx.const_kind(mask) {
                ConstKind::Aggregate(_) => {
                    ctx.aggregate(ctx.const_type(mask), &Vec::from_iter(lanes.iter().copied().map(current)))
                }
                _ => mask,
            }
        }
        _ => current(mask),
    }
}

/// Turns the retired constant expressions of a function into instructions.
pub fn expand_expressions(editor: &mut Editor, values: &Values) -> Result {
    for block in editor.blocks().collect::<Vec<_>>() {
        let mut edges = FxHashMap::default();
        for inst in editor.items(block).collect::<Vec<_>>() {
            for position in 0..editor.operands(inst).len() {
                let operand = editor.operand(inst, position).as_const();
                let Some(constant) = operand.filter(|&constant| values.retired(constant).is_some()) else { continue };
                let (at, done) = match editor.opcode(inst) {
                    Opcode::Phi => edge(editor, &mut edges, inst, position)?,
                    _ => (inst, &mut FxHashMap::default()),
                };
                let value = expand(editor, values, constant, at, done);
                editor.set_operand(inst, position, value);
            }
        }
        for (from, (jump, _)) in edges {
            redirect(editor, from, block, editor.block_of(jump));
        }
    }
    Ok(())
}

/// For each predecessor, the jump that ends the new block on its edge, and what that block computes.
type Edges = FxHashMap<Block, (Inst, FxHashMap<Const, Value>)>;

/// An expression may divide by zero, so one in a phi is computed on its edge alone.
fn edge<'e>(
    editor: &mut Editor,
    edges: &'e mut Edges,
    phi: Inst,
    position: usize,
) -> Result<(Inst, &'e mut FxHashMap<Const, Value>)> {
    let (to, (_, from)) = (editor.block_of(phi), editor.incoming(phi).nth(position / 2).expect("arms are pairs"));
    let can_split = editor.terminator(from).is_some_and(|last| editor.opcode(last) != Opcode::IndirectBr);
    ensure!(can_split, "a phi has a retired constant expression on an edge that cannot be split");
    let (jump, done) = edges.entry(from).or_insert_with(|| {
        let block = editor.add_block("phi.constexpr", Some(to));
        let jump = editor.insert(Position::End(block), Operation::new(Opcode::Br, Type::VOID), &[to.into()]);
        (jump, FxHashMap::default())
    });
    Ok((*jump, done))
}

/// Sends every edge from one block to another through a third, which the phis then name once.
fn redirect(editor: &mut Editor, from: Block, to: Block, through: Block) {
    let terminator = editor.terminator(from).expect("it was checked");
    for position in 0..editor.operands(terminator).len() {
        if editor.operand(terminator, position) == to.into() {
            editor.set_operand(terminator, position, through);
        }
    }
    for phi in editor.phis(to).collect::<Vec<_>>() {
        let mut is_first = true;
        editor.retain_incoming(phi, |_, block| block != from || std::mem::take(&mut is_first));
    }
    editor.rename_incoming(to, from, through);
}

/// Computes a constant before an instruction. The reader's limit on nesting bounds the recursion.
fn expand(
    editor: &mut Editor,
    values: &Values,
    constant: Const,
    at: Inst,
    done: &mut FxHashMap<Const, Value>,
) -> Value {
    if values.retired(constant).is_none() {
        return constant.into();
    }
    if let Some(&value) = done.get(&constant) {
        return value;
    }
    let (ctx, ty) = (editor.ctx, editor.ty(constant));
    let parts = ctx.const_operands(constant).iter().map(|&part| expand(editor, values, part, at, done));
    let parts: Vec<_> = parts.collect();
    let mut insert = |op, operands: &[Value], name| {
        let inst = editor.insert(Position::Before(at), op, operands);
        editor.set_name(inst, name);
        inst.into()
    };
    let value = match ctx.const_kind(constant) {
        ConstKind::Expr(expr) => insert(expr.op, &parts, "constexpr"),
        _ => (0..).zip(parts).fold(ctx.poison(ty).into(), |whole, (index, part)| {
            if ty.is_vector() {
                let lane = ctx.small_int(Type::I32, index.into()).into();
                return insert(Operation::new(Opcode::InsertElement, ty), &[whole, part, lane], "constexpr.ins");
            }
            let op = Operation::new(Opcode::InsertValue, ty).with_detail(Detail::Indices(ctx.intern_indices(&[index])));
            insert(op, &[whole, part], "constexpr.ins")
        }),
    };
    done.insert(constant, value);
    value
}

/// Before LLVM 17 a compile unit listed the imports of its functions too. Now each function retains its own.
pub fn move_local_imports(module: &mut Module) {
    let ctx = &mut module.ctx;
    let units = module.named_metadata.iter().filter(|(name, _)| ctx.bytes(*name) == b"llvm.dbg.cu");
    for unit in units.flat_map(|(_, units)| units.clone()).collect::<Vec<_>>() {
        let (mut kept, mut moved) = (Vec::new(), FxHashMap::<Md, Vec<Md>>::default());
        for import in list(ctx, unit, Field::Imports) {
            match enclosing_subprogram(ctx, import) {
                Some(subprogram) => moved.entry(subprogram).or_default().push(import),
                None => kept.push(import),
            }
        }
        if !moved.is_empty() {
            set_list(ctx, unit, Field::Imports, kept);
        }
        for (subprogram, imports) in moved {
            set_list(
                ctx,
                subprogram,
                Field::RetainedNodes,
                [list(ctx, subprogram, Field::RetainedNodes), imports].concat(),
            );
        }
    }
}

fn list(ctx: &Context, owner: Md, field: Field) -> Vec<Md> {
    let tuple = ctx.node(owner).and_then(|owner| ctx.node(owner.get(field)?));
    tuple.into_iter().flat_map(|tuple| tuple.items().flatten()).collect()
}

fn set_list(ctx: &mut Context, owner: Md, field: Field, items: Vec<Md>) {
    if let Some(mut node) = ctx.node(owner).map(NodeBuf::from) {
        node.set(field, ctx.md_tuple(items));
        ctx.redefine_node(owner, &node);
    }
}

fn enclosing_subprogram(ctx: &Context, import: Md) -> Option<Md> {
    /// Ends a chain of scopes that is a cycle.
    const MAX_BLOCKS: usize = 1 << 12;
    let parent = |&md: &Md| ctx.node(md)?.get(Field::Scope);
    let is = |md, kind| ctx.node_of(md, kind).is_some();
    let mut scopes = std::iter::successors(parent(&import), parent).take(MAX_BLOCKS);
    let outermost = scopes.find(|&scope| !is(scope, NodeKind::LexicalBlock) && !is(scope, NodeKind::LexicalBlockFile));
    outermost.filter(|&scope| is(scope, NodeKind::Subprogram))
}
