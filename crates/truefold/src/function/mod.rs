//! One open function, and the handles that belong to it.

mod build;
mod constants;
mod control;
mod edit;
mod known;
mod walk;

use std::cell::RefCell;
use std::fmt;
use std::marker::PhantomData;

use truefold_analysis::Facts;
use truefold_ir::{self as ir, Body, Editor, Position};

use crate::error::ensure;
use crate::types::Types;
use crate::{Error, Result};
pub use known::Known;

/// Invariant in `'f`. Each closure that gets a function must take any `'f`, so no two functions agree on it.
type Brand<'f> = PhantomData<fn(&'f ()) -> &'f ()>;

/// A function that is open for reading or, through `&mut`, for change. It displays as its text form.
///
/// [`Module::define`](crate::Module::define), [`inspect`](crate::Module::inspect) and
/// [`run_pass`](crate::Module::run_pass) lend one. Lists come as vectors, so you can edit while you go through them.
/// A method that returns an `Err` has changed nothing.
pub struct Function<'f> {
    editor: Editor<'f>,
    types: Types<'f>,
    /// Where new instructions go, and the debug location that they get.
    position: Option<(Position, Option<ir::Md>)>,
    /// Made at the first question, and again after a change to the control flow.
    facts: RefCell<Option<Facts>>,
    has_new_names: bool,
    brand: Brand<'f>,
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
    pub(crate) fn open(types: Types<'f>, body: &'f mut Body) -> Self {
        let (editor, facts) = (Editor::new(types.ctx, body), RefCell::default());
        Self { editor, types, position: None, facts, has_new_names: false, brand: PhantomData }
    }

    /// Lends a body to `change`, verifies what that did, and tells whether it did anything.
    pub(crate) fn edit(
        types: Types<'f>,
        body: &'f mut Body,
        change: impl FnOnce(&mut Function<'_>) -> Result<()>,
    ) -> Result<bool> {
        let mut function = Self::open(types, body);
        let outcome = change(&mut function).and_then(|()| match function.editor.changes() {
            [] => Ok(function.has_new_names),
            _ => function.verify().map(|()| true),
        });
        outcome.map_err(|error| match error {
            Error::Invalid(cause) => Error::Invalid(format!("in @{}: {cause}", function.name())),
            error => error,
        })
    }

    fn verify(&self) -> Result<()> {
        ir::verify_body(self.editor.ctx, &self.editor).map_err(|fault| {
            let place = fault.inst().map(|inst| format!("\n  {}", self.text(Inst::new(inst))));
            Error::Invalid(format!("{}{}", fault.cause(), place.unwrap_or_default()))
        })
    }

    fn live(&self, inst: Inst<'f>) -> Result<ir::Inst> {
        ensure!(!self.editor.is_erased(inst.0), "this '{}' was erased", self.opcode(inst));
        Ok(inst.0)
    }

    /// A value that can be an operand.
    fn usable(&self, value: impl Into<Value<'f>>) -> Result<ir::Value> {
        let value = value.into();
        self.as_inst(value).map(|inst| self.live(inst)).transpose()?;
        ensure!(self.editor.ty(value.0) != ir::Type::VOID, "an instruction with no result cannot be an operand");
        Ok(value.0)
    }

    /// A value that can stand where one of type `expected` must.
    fn typed(&self, value: impl Into<Value<'f>>, expected: ir::Type) -> Result<ir::Value> {
        let value = self.usable(value)?;
        let found = self.editor.ty(value);
        ensure!(found == expected, "expected {}, found {}", self.types.lift(expected), self.types.lift(found));
        Ok(value)
    }

    /// The analyses follow edits to instructions, but not new blocks and edges.
    fn forget_facts(&mut self) {
        self.facts.take();
    }
}

impl fmt::Display for Function<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&truefold_text::function_text(self.editor.ctx, &self.editor))
    }
}

impl fmt::Debug for Function<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Function").field("name", &self.name()).finish_non_exhaustive()
    }
}
