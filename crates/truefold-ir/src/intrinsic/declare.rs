//! Declaring intrinsics on demand.

use crate::{Context, Global, Intrinsic, Type};

impl Context {
    /// The declaration of an intrinsic with these types in its name, which is added if need be.
    ///
    /// # Panics
    /// If the types do not suit the intrinsic.
    pub fn declare_intrinsic(&self, intrinsic: Intrinsic, overloads: &[Type]) -> Global {
        let name = intrinsic.mangled_name(self, overloads);
        self.find_global(&name).unwrap_or_else(|| {
            let signature = intrinsic.function_type(self, overloads).expect("the types suit the intrinsic");
            self.declare_function(&name, signature, intrinsic.attributes(self, signature))
        })
    }
}
