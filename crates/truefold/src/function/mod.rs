//! One open function, and the handles that belong to it.

mod build;
mod calls;
mod constants;
mod control;
mod edit;
mod flow;
mod general;
mod known;
mod memory;
mod notes;
mod variables;
mod walk;

use std::cell::{Cell, OnceCell, RefCell};
use std::fmt;
use std::marker::PhantomData;

use truefold_analysis::Facts;
use truefold_ir::{self as ir, Body, Editor, Position};

use crate::error::{ensure, invalid};
use crate::{Context, Error, Result};
pub use flow::Loop;
pub use known::Known;
pub use notes::Record;
pub use variables::Variable;

/// Invariant in `'f`. Each closure that gets a function must take any `'f`, so no two functions agree on it.
type Brand<'f> = PhantomData<fn(&'f ()) -> &'f ()>;

/// A function that is open for reading or, through `&mut`, for change. It displays as its text form.
///
/// [`Module::define`](crate::Module::define), [`inspect`](crate::Module::inspect) and
/// [`run_pass`](crate::Module::run_pass) lend one. Lists come as vectors, so you can edit while you go through them.
/// A method that returns an `Err` has changed nothing.
pub struct Function<'f> {
    context: Context<'f>,
    /// The body, if it is only read.
    shared: Option<&'f Body>,
    /// For a body that is only read, this is made at the first question that needs use lists.
    editor: OnceCell<Editor<'f>>,
    /// Where new instructions go, and the debug location that they get.
    position: Option<(Position, Option<ir::Md>)>,
    /// Made at the first question, and again after a change to the control flow.
    facts: RefCell<Option<Facts>>,
    /// How long the editor's log was when the function was last known to be valid.
    verified_at: Cell<usize>,
    /// Whether something has changed that the log does not show.
    is_touched: bool,
    /// The allocas that stand for [`Variable`]s.
    variables: Vec<ir::Inst>,
    /// The globals that [`Self::string`] has made.
    strings: Vec<ir::Global>,
    /// The alloca that [`Self::entry_alloca`] made last.
    last_alloca: Option<ir::Inst>,
    brand: Brand<'f>,
}

/// What came of lending a function for change.
pub(crate) struct Edited {
    /// Whether it has changed, or why the change is refused.
    pub outcome: Result<bool>,
    /// The globals that were made for it, which are in no module's list yet.
    pub strings: Vec<ir::Global>,
}

macro_rules! handles {
    ($($(#[$doc:meta])* $name:ident,)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, PartialEq, Eq, Hash)]
        pub struct $name<'f>(ir::$name, Brand<'f>);

        impl $name<'_> {
            fn new(inner: impl Into<ir::$name>) -> Self {
                Self(inner.into(), PhantomData)
            }
        }

        impl fmt::Debug for $name<'_> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                self.0.fmt(f)
            }
        }
    )*};
}

handles! {
    /// An argument, a constant or an instruction's result, in the [`Function`] `'f`. Equal constants are equal values.
    Value,
    /// An instruction of the [`Function`] `'f`. One that was erased can still be read, but not used or changed.
    Inst,
    /// A basic block of the [`Function`] `'f`.
    Block,
}

impl<'f> From<Inst<'f>> for Value<'f> {
    fn from(inst: Inst<'f>) -> Self {
        Self::new(inst.0)
    }
}

impl<'f> Function<'f> {
    fn new(context: Context<'f>, shared: Option<&'f Body>, editor: OnceCell<Editor<'f>>) -> Self {
        let verified_at = Cell::new(editor.get().map_or(0, |editor| editor.changes().len()));
        let (position, facts, is_touched, variables, strings, last_alloca, brand) = Default::default();
        Self {
            context,
            shared,
            editor,
            position,
            facts,
            verified_at,
            is_touched,
            variables,
            strings,
            last_alloca,
            brand,
        }
    }

    pub(crate) fn read(context: Context<'f>, body: &'f Body) -> Self {
        Self::new(context, Some(body), OnceCell::new())
    }

    /// Lends an open body to `change`, and verifies what that did.
    pub(crate) fn lend(
        module: u64,
        editor: &mut Editor<'f>,
        change: impl FnOnce(&mut Function<'_>) -> Result<()>,
    ) -> Edited {
        let (context, start) = (Context { inner: editor.ctx, module }, editor.changes().len());
        let stand_in = Editor::detached(editor.ctx, Body::new(editor.function(), &[]));
        let mut function = Self::new(context, None, std::mem::replace(editor, stand_in).into());
        let outcome = change(&mut function).map_err(|error| function.in_block(function.current_block(), error));
        let outcome = match outcome.and_then(|()| function.finish()) {
            Ok(()) => Ok(function.is_touched || function.editor().changes().len() > start),
            Err(Error::Invalid(cause)) => Err(invalid!("in @{}: {cause}", function.name())),
            Err(error) => Err(error),
        };
        *editor = function.editor.take().expect("it was open");
        Edited { outcome, strings: function.strings }
    }

    fn finish(&mut self) -> Result<()> {
        if self.is_touched {
            self.verified_at.set(usize::MAX);
        }
        self.verify().map(|()| self.promote_variables())
    }

    /// What makes and describes the types, constants and metadata of its module.
    pub fn context(&self) -> Context<'f> {
        self.context
    }

    fn ctx(&self) -> &'f ir::Context {
        self.context.inner
    }

    fn body(&self) -> &Body {
        self.shared.unwrap_or_else(|| self.editor())
    }

    fn editor(&self) -> &Editor<'f> {
        self.editor.get_or_init(|| Editor::detached(self.ctx(), self.shared.expect("it is open or shared").clone()))
    }

    fn edit(&mut self) -> &mut Editor<'f> {
        self.editor.get_mut().expect("only an open function is lent for change")
    }

    fn type_of(&self, value: impl Into<ir::Value>) -> ir::Type {
        self.body().type_of(self.ctx(), value)
    }

    /// Verifies the function, if it has changed since that was last done.
    fn verify(&self) -> Result<()> {
        let (body, now) = (self.body(), self.editor.get().map_or(0, |editor| editor.changes().len()));
        if self.verified_at.get() == now {
            return Ok(());
        }
        ir::verify_body(self.ctx(), body).map(|()| self.verified_at.set(now)).map_err(|fault| {
            let line =
                fault.inst().map(|inst| format!("\n  {}", truefold_text::instruction_text(self.ctx(), body, inst)));
            let unfinished = || body.blocks().find(|&block| body.terminator(block).is_none());
            let block = fault.inst().and_then(|inst| body.parent(inst)).or_else(unfinished);
            self.in_block(block.map(Block::new), invalid!("{}{}", fault.cause(), line.unwrap_or_default()))
        })
    }

    fn in_block(&self, block: Option<Block<'f>>, error: Error) -> Error {
        match (block, error) {
            (Some(block), Error::Invalid(cause)) if !cause.starts_with("in block ") => {
                let label = truefold_text::with_printer(self.ctx(), self.body(), |printer| printer.value(block.0));
                invalid!("in block {label}: {cause}")
            }
            (_, error) => error,
        }
    }

    fn live(&self, inst: Inst<'f>) -> Result<ir::Inst> {
        ensure!(self.body().parent(inst.0).is_some(), "this '{}' was erased", self.opcode(inst));
        Ok(inst.0)
    }

    /// A value that can be an operand.
    fn usable(&self, value: impl Into<Value<'f>>) -> Result<ir::Value> {
        let value = value.into();
        self.as_inst(value).map(|inst| self.live(inst)).transpose()?;
        ensure!(self.type_of(value.0) != ir::Type::VOID, "an instruction with no result cannot be an operand");
        Ok(value.0)
    }

    /// A value that can stand where one of type `expected` must.
    fn typed(&self, value: impl Into<Value<'f>>, expected: ir::Type) -> Result<ir::Value> {
        let value = self.usable(value)?;
        let found = self.type_of(value);
        ensure!(found == expected, "expected {}, found {}", self.context.lift(expected), self.context.lift(found));
        Ok(value)
    }

    /// The analyses follow edits to instructions, but not new blocks and edges.
    fn forget_facts(&mut self) {
        self.facts.take();
    }
}

impl fmt::Display for Function<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&truefold_text::function_text(self.ctx(), self.body()))
    }
}

impl fmt::Debug for Function<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Function").field("name", &self.name()).finish_non_exhaustive()
    }
}
