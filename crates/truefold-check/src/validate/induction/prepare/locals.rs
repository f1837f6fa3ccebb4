//! A local that is only loaded and stored, in parts that do not overlap, is a set of variables.
//!
//! ```text
//! a: store i32 1, ptr %x
//! b: store i32 2, ptr %x     =>
//! c: %v = load i32, ptr %x        c: %v = phi i32 [1, %a], [2, %b]
//! ```

use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};
use truefold_ir::{AttrKind, Block, Body, Context, Detail, Editor, Inst, Opcode, Position, Type, Value, require};

use crate::machine::Code;

/// The most phis that are made for one function, before those that choose nothing go.
const MAX_PHIS: usize = 200_000;

/// A local that can be promoted.
struct Local {
    alloca: Inst,
    /// By offset, the type and the loads and stores of each part.
    parts: BTreeMap<i64, (Type, Vec<Inst>)>,
    markers: Vec<Inst>,
    addresses: Vec<Inst>,
}

type Uses = FxHashMap<Value, Vec<Inst>>;

impl Local {
    fn new(ctx: &Context, body: &Body, uses: &Uses, alloca: Inst) -> Option<Self> {
        let size = i64::try_from(body.allocated_size(ctx, alloca)?).ok().filter(|&size| size < 1 << 15)?;
        let mut local = Self { alloca, parts: BTreeMap::new(), markers: Vec::new(), addresses: Vec::new() };
        let mut pending = vec![(Value::from(alloca), 0i64)];
        while let Some((address, offset)) = pending.pop() {
            for &user in uses.get(&address).into_iter().flatten() {
                let (op, operands) = (body.op(user), body.operands(user));
                let ty = match (op.opcode, op.detail) {
                    (Opcode::GetElementPtr, Detail::Gep(ty)) if op.ty.is_ptr() => {
                        let step = ctx.constant_gep_offset(op.ty, ty, &operands[1..])?;
                        pending.push((user.into(), offset.checked_add(step)?));
                        local.addresses.push(user);
                        continue;
                    }
                    _ if body.is_lifetime_marker(ctx, user) => {
                        local.markers.push(user);
                        continue;
                    }
                    (Opcode::Load, _) => op.ty,
                    (Opcode::Store, _) if operands[0] != address => body.type_of(ctx, operands[0]),
                    _ => return None,
                };
                let part = local.parts.entry(offset).or_insert((ty, Vec::new()));
                require(part.0 == ty && op.access()?.is_plain())?;
                part.1.push(user);
            }
        }
        let end = local.parts.iter().try_fold(0, |end, (&offset, part)| {
            require(end <= offset)?;
            offset.checked_add(i64::try_from(ctx.store_size(part.0)?).ok()?)
        })?;
        (end <= size).then_some(local)
    }
}

fn promotable(Code { ctx, body }: Code<'_>) -> Vec<Local> {
    let allocas: Vec<_> = body.insts(body.entry()).filter(|&inst| body.opcode(inst) == Opcode::Alloca).collect();
    let is_address = |value: &Value| {
        value.as_inst().is_some_and(|it| matches!(body.opcode(it), Opcode::Alloca | Opcode::GetElementPtr))
    };
    let wrapped =
        |value: &Value| body.defined_by(*value, Opcode::LocalMetadata).map_or(&[][..], |it| body.operands(it));
    let mut uses = Uses::default();
    for inst in body.all_insts().take_while(|_| !allocas.is_empty()) {
        let operands = body.operands(inst).iter().flat_map(|it| wrapped(it).iter().chain([it]));
        operands.copied().filter(is_address).for_each(|address| uses.entry(address).or_default().push(inst));
    }
    allocas.into_iter().filter_map(|alloca| Local::new(ctx, body, &uses, alloca)).collect()
}

/// The size and the name of a local, by which it is guessed whether the target still has it.
type Traits = (Option<u64>, Option<Vec<u8>>);

fn traits(Code { ctx, body }: Code<'_>, local: &Local) -> Traits {
    (body.allocated_size(ctx, local.alloca), body.name(local.alloca).map(<[u8]>::to_vec))
}

/// Which locals of a source are promoted: those of which the target has nothing alike that could be.
pub struct Plan {
    kept: FxHashSet<Traits>,
}

impl Plan {
    pub fn new(target: Code<'_>) -> Self {
        Self { kept: promotable(target).iter().map(|local| traits(target, local)).collect() }
    }

    fn locals(&self, code @ Code { ctx, body }: Code<'_>) -> Vec<Local> {
        // After a second return, memory has later values than variables would.
        let returns_twice = |inst| body.opcode(inst).is_call() && body.call_has(ctx, inst, AttrKind::ReturnsTwice);
        let locals = if body.all_insts().any(returns_twice) { Vec::new() } else { promotable(code) };
        locals.into_iter().filter(|local| !self.kept.contains(&traits(code, local))).collect()
    }

    pub fn is_empty(&self, source: Code<'_>) -> bool {
        self.locals(source).is_empty()
    }

    pub fn apply(&self, editor: &mut Editor<'_>) {
        editor.remove_unreachable_blocks();
        let mut phi_count = 0;
        for local in self.locals(Code { ctx: editor.ctx, body: editor }) {
            if phi_count > MAX_PHIS {
                break;
            }
            for (ty, accesses) in local.parts.values() {
                let (last_writes, phis, made) = Default::default();
                phi_count += Variable { editor, ty: *ty, last_writes, phis, made }.promote(accesses, &local.markers);
            }
            let remains = local.markers.iter().chain(local.addresses.iter().rev()).chain([&local.alloca]);
            remains.for_each(|&inst| editor.erase(inst));
        }
    }
}

/// One part of a local, on its way into SSA form.
struct Variable<'e, 'a> {
    editor: &'e mut Editor<'a>,
    ty: Type,
    /// The last store or lifetime marker of each block.
    last_writes: FxHashMap<Block, Inst>,
    phis: FxHashMap<Block, Inst>,
    /// The same phis, in order.
    made: Vec<Inst>,
}

impl Variable<'_, '_> {
    /// Gives each load the value that was stored last. Returns the number of phis that this took.
    fn promote(mut self, accesses: &[Inst], markers: &[Inst]) -> usize {
        let (editor, mut insts) = (&*self.editor, [accesses, markers].concat());
        insts.sort_by(|&a, &b| {
            let by_block = editor.block_of(a).index().cmp(&editor.block_of(b).index());
            by_block.then_with(|| editor.comes_before(b, a).cmp(&editor.comes_before(a, b)))
        });
        for inst in insts {
            let block = self.editor.block_of(inst);
            if self.editor.opcode(inst) == Opcode::Load {
                let value = self.latest(block);
                self.editor.replace_uses(inst, value);
            } else {
                self.last_writes.insert(block, inst);
            }
        }
        let mut count = 0;
        while let Some(&phi) = self.made.get(count) {
            for from in self.editor.predecessors(self.editor.block_of(phi)).collect::<Vec<_>>() {
                let value = self.latest(from);
                self.editor.add_incoming(phi, value, from);
            }
            count += 1;
        }
        accesses.iter().for_each(|&inst| self.editor.erase(inst));
        self.drop_idle_phis();
        count
    }

    /// Its value after the writes of a block that have been seen so far.
    fn latest(&mut self, block: Block) -> Value {
        let (undef, editor) = (self.editor.ctx.undef(self.ty).into(), &mut *self.editor);
        match self.last_writes.get(&block) {
            Some(&store) if editor.opcode(store) == Opcode::Store => editor.operand(store, 0),
            Some(_) => undef,
            None if block == editor.entry() => undef,
            None => Value::from(*self.phis.entry(block).or_insert_with(|| {
                let phi = editor.builder(Position::Start(block), None).phi(self.ty, &[]);
                self.made.push(phi);
                phi
            })),
        }
    }

    fn drop_idle_phis(mut self) {
        while let Some(phi) = self.made.pop() {
            let editor = &*self.editor;
            if !editor.is_erased(phi)
                && let Some(value) = editor.sole_incoming(phi)
            {
                self.made
                    .extend(editor.users(phi).filter(|&user| self.phis.get(&editor.block_of(user)) == Some(&user)));
                self.editor.replace(phi, value);
            }
        }
    }
}
