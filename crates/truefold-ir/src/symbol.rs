//! Interned byte strings.

use crate::{Context, handle};

handle! {
    /// An interned string of any bytes.
    pub struct Symbol;
}

impl Context {
    /// Interns a string.
    #[inline]
    pub fn symbol(&self, bytes: impl AsRef<[u8]>) -> Symbol {
        let bytes = bytes.as_ref();
        Symbol::new(self.symbols.intern_with(bytes, || bytes.into()))
    }

    /// The symbol of a string, if it has been interned.
    #[inline]
    pub fn find_symbol(&self, bytes: impl AsRef<[u8]>) -> Option<Symbol> {
        self.symbols.find(bytes.as_ref()).map(Symbol::new)
    }

    /// The bytes of a symbol.
    #[inline]
    pub fn bytes(&self, symbol: Symbol) -> &[u8] {
        &self.symbols[symbol.index()]
    }
}
