//! Reading a function.

use truefold_ir::{self as ir, AttrKind};

use super::{Block, Function, Inst, Value};
use crate::context::text;
use crate::error::invalid;
use crate::pattern::Pattern;
use crate::{Flags, GlobalId, Opcode, Predicate, Result, Signature, Type};

/// The function and its blocks.
///
/// ```
/// let module = truefold::Module::read(
///     "define i8 @f(i1 %c) nounwind {
///        br i1 %c, label %yes, label %end
///      yes:
///        br label %end
///      end:
///        %r = phi i8 [ 1, %0 ], [ 2, %yes ]
///        ret i8 %r
///      }",
/// )?;
/// module.inspect(|f| {
///     assert!(f.name() == "f" && f.has_attribute("nounwind") && f.signature().params.len() == f.args().len());
///     let [entry, yes, end] = f.blocks()[..] else { panic!() };
///     assert_eq!((f.block_name(entry), f.block_name(yes)), (None, Some("yes".into())));
///     assert_eq!((f.successors(entry), f.predecessors(yes)), (vec![yes, end], vec![entry]));
///     let phi = f.insts_in(end)[0];
///     assert_eq!((f.incoming(phi)[1].1, f.block_of(phi)), (yes, Some(end)));
/// });
/// # Ok::<(), truefold::Error>(())
/// ```
impl<'f> Function<'f> {
    /// Its name, with no `@`. Here as in all names, bytes that are no UTF-8 come as U+FFFD.
    pub fn name(&self) -> String {
        text(self.ctx().global_name(self.body().function()))
    }

    /// Its handle in the module, for [`Module::properties`](crate::Module::properties).
    pub fn id(&self) -> GlobalId {
        self.context.lift_global(self.body().function())
    }

    /// What it takes and returns.
    pub fn signature(&self) -> Signature {
        self.context.lift_signature(self.ctx().global(self.body().function()).ty)
    }

    /// Whether it has the function attribute with this keyword, such as `optnone`.
    pub fn has_attribute(&self, keyword: &str) -> bool {
        let declared = || self.ctx().global(self.body().function()).function().map(|it| it.attrs).unwrap_or_default();
        let attributes = self.ctx().fn_attrs(self.editor.get().map_or_else(declared, |editor| editor.function_attrs()));
        AttrKind::from_keyword(keyword.as_bytes()).is_some_and(|kind| attributes.has(kind))
    }

    /// Its arguments.
    pub fn args(&self) -> Vec<Value<'f>> {
        self.body().args().map(Value::new).collect()
    }

    /// One argument, counting from zero.
    pub fn arg(&self, position: usize) -> Result<Value<'f>> {
        self.body().args().nth(position).map(Value::new).ok_or_else(|| invalid!("there is no argument {position}"))
    }

    /// Its blocks as they are written, the entry first.
    pub fn blocks(&self) -> Vec<Block<'f>> {
        self.body().blocks().map(Block::new).collect()
    }

    /// All its instructions as they are written. Debug records are not among them.
    pub fn insts(&self) -> Vec<Inst<'f>> {
        self.body().all_insts().map(Inst::new).collect()
    }

    /// The instructions of one block.
    pub fn insts_in(&self, block: Block<'f>) -> Vec<Inst<'f>> {
        self.body().insts(block.0).map(Inst::new).collect()
    }

    /// The name of a block, unless it is numbered.
    pub fn block_name(&self, block: Block<'f>) -> Option<String> {
        self.body().name(block.0).map(text)
    }

    /// The block of an instruction, unless that was erased.
    pub fn block_of(&self, inst: Inst<'f>) -> Option<Block<'f>> {
        self.body().parent(inst.0).map(Block::new)
    }

    /// The blocks that a block's terminator names, once for each edge.
    pub fn successors(&self, block: Block<'f>) -> Vec<Block<'f>> {
        self.body().successors(block.0).map(Block::new).collect()
    }

    /// The blocks that branch to a block, once for each edge.
    pub fn predecessors(&self, block: Block<'f>) -> Vec<Block<'f>> {
        let edges = self.editor().users(block.0).filter(|&user| self.body().opcode(user).is_terminator());
        edges.filter_map(|user| self.block_of(Inst::new(user))).collect()
    }

    /// The value that a phi takes from each block. Any other instruction has none.
    pub fn incoming(&self, phi: Inst<'f>) -> Vec<(Value<'f>, Block<'f>)> {
        let arms = (self.opcode(phi) == Opcode::Phi).then(|| self.body().incoming(phi.0));
        arms.into_iter().flatten().map(|(value, block)| (Value::new(value), Block::new(block))).collect()
    }
}

/// Instructions and values.
///
/// ```
/// use truefold::{Flags, Module, Opcode, Predicate, Type};
///
/// let module = Module::read(
///     "declare i8 @g()
///      define i1 @f() {
///        %x = call i8 @g()
///        %r = icmp samesign ult i8 %x, 10
///        ret i1 %r
///      }",
/// )?;
/// module.inspect(|f| {
///     let [call, test, _] = f.insts()[..] else { panic!() };
///     assert!(f.callee(call).unwrap() == "g" && f.has_side_effects(call) && f.users(call) == [test]);
///     assert_eq!((f.opcode(test), f.predicate(test), f.flags(test)), (Opcode::ICmp, Some(Predicate::Ult), Flags::SAMESIGN));
///     let x = f.operands(test)[0];
///     assert_eq!((f.as_inst(x), f.ty(x), f.value_name(x)), (Some(call), Type::I8, Some("x".into())));
///     assert_eq!(f.text(call), "%x = call i8 @g()");
/// });
/// # Ok::<(), truefold::Error>(())
/// ```
impl<'f> Function<'f> {
    /// What an instruction does.
    pub fn opcode(&self, inst: Inst<'f>) -> Opcode {
        Opcode::lift(self.body().opcode(inst.0)).expect("handles are made only for real instructions")
    }

    /// The flags of an instruction.
    pub fn flags(&self, inst: Inst<'f>) -> Flags {
        Flags(self.body().flags(inst.0))
    }

    /// What an `icmp` or an `fcmp` tests.
    pub fn predicate(&self, inst: Inst<'f>) -> Option<Predicate> {
        Predicate::lift(self.body().op(inst.0).comparison()?.predicate)
    }

    /// The operands of an instruction, in the order of its text, so a callee comes first. Blocks are left out.
    pub fn operands(&self, inst: Inst<'f>) -> Vec<Value<'f>> {
        self.operand_positions(inst.0).map(|position| Value::new(self.body().operand(inst.0, position))).collect()
    }

    /// The name of the global that a direct call calls.
    pub fn callee(&self, inst: Inst<'f>) -> Option<String> {
        self.body().callee(self.ctx(), inst.0).map(|callee| text(self.ctx().global_name(callee)))
    }

    /// Whether an instruction may write memory, throw or fail to return.
    pub fn has_side_effects(&self, inst: Inst<'f>) -> bool {
        self.body().has_side_effects(self.ctx(), inst.0)
    }

    /// The text of an instruction, for a message. This takes time in proportion to the function.
    pub fn text(&self, inst: Inst<'f>) -> String {
        truefold_text::instruction_text(self.ctx(), self.body(), inst.0)
    }

    /// The type of a value.
    pub fn ty(&self, value: impl Into<Value<'f>>) -> Type {
        self.context.lift(self.type_of(value.into().0))
    }

    /// The name of an argument, a result or a global, unless it is numbered.
    pub fn value_name(&self, value: impl Into<Value<'f>>) -> Option<String> {
        let (ctx, value) = (self.ctx(), value.into().0);
        let of_global = || Some(ctx.bytes(ctx.global(ctx.as_global(value)?).name?));
        self.body().name(value).or_else(of_global).map(text)
    }

    /// The instruction that computes a value.
    pub fn as_inst(&self, value: Value<'f>) -> Option<Inst<'f>> {
        value.0.as_inst().filter(|&inst| !self.body().opcode(inst).is_pseudo()).map(Inst::new)
    }

    /// The instructions of this function that use a value, once for each use. For a constant, this searches them all.
    pub fn users(&self, value: impl Into<Value<'f>>) -> Vec<Inst<'f>> {
        let (editor, value) = (self.editor(), value.into().0);
        if !value.is_const() {
            return editor.users(value).filter_map(|user| self.as_inst(Value::new(user))).collect();
        }
        let uses_in = |inst| editor.operands(inst).iter().filter(move |&&it| it == value).map(move |_| Inst::new(inst));
        editor.all_insts().flat_map(uses_in).collect()
    }

    /// What a [pattern](crate::pattern) captures of a value, if it matches.
    pub fn matches<T>(&self, value: impl Into<Value<'f>>, pattern: impl Pattern<'f, T>) -> Option<T> {
        pattern(self, value.into())
    }

    pub(crate) fn has_one_use(&self, value: Value<'f>) -> bool {
        !value.0.is_const() && self.editor().has_one_use(value.0)
    }

    /// Where those operands stand that are no blocks.
    pub(super) fn operand_positions(&self, inst: ir::Inst) -> impl Iterator<Item = usize> {
        let operands = self.body().operands(inst).iter().enumerate();
        operands.filter(|(_, operand)| operand.as_block().is_none()).map(|(position, _)| position)
    }
}
