//! Joining modules, and cutting one into parts.

use super::Module;
use crate::Result;
use crate::error::{ensure, invalid};

/// Joins modules one by one, so that each can be freed before the next is read.
#[derive(Default)]
pub struct Linker {
    inner: truefold_link::Linker,
    has_failed: bool,
}

impl Linker {
    /// Adds a module, or with `only_needed` what the modules before it need of it. Returns warnings about what differs
    /// between them and need not. After an error the linker refuses all else.
    pub fn add(&mut self, module: &Module, only_needed: bool) -> Result<Vec<String>> {
        module.verify()?;
        ensure!(!std::mem::replace(&mut self.has_failed, true), "an earlier module could not be added");
        self.inner.add(&module.inner, only_needed).map_err(|error| invalid!("{error}"))?;
        self.has_failed = false;
        Ok(std::mem::take(&mut self.inner.warnings))
    }

    /// The joined module.
    pub fn finish(self) -> Result<Module> {
        ensure!(!self.has_failed, "an earlier module could not be added");
        let mut module = Module::around(self.inner.finish());
        module.change();
        module.verify().map_err(|error| invalid!("the joined module is not valid: {error}"))?;
        Ok(module)
    }
}

impl std::fmt::Debug for Linker {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Linker").finish_non_exhaustive()
    }
}

/// Linking.
impl Module {
    /// Joins modules into one, by LLVM's rules for linkage, comdats, types and module flags.
    ///
    /// ```
    /// use truefold::Module;
    /// let program = Module::read("declare i8 @one() define i8 @main() { %x = call i8 @one() ret i8 %x }")?;
    /// let library = Module::read("define i8 @one() { ret i8 1 } define i8 @two() { ret i8 2 }")?;
    /// assert_eq!(Module::link([&program, &library], [])?.inspect(|f| f.name()), ["one", "main", "two"]);
    /// assert_eq!(Module::link([&program], [&library])?.inspect(|f| f.name()), ["one", "main"]);
    /// # Ok::<(), truefold::Error>(())
    /// ```
    ///
    /// From each of `libraries` it takes only what the modules before it need.
    pub fn link<'m>(
        modules: impl IntoIterator<Item = &'m Self>,
        libraries: impl IntoIterator<Item = &'m Self>,
    ) -> Result<Self> {
        let (mut linker, mut warnings) = (Linker::default(), Vec::new());
        let all = modules.into_iter().map(|it| (it, false)).chain(libraries.into_iter().map(|it| (it, true)));
        for (module, only_needed) in all {
            warnings.extend(linker.add(module, only_needed)?);
        }
        Ok(Self { warnings, ..linker.finish()? })
    }

    /// Cuts a whole program into at most `count` parts, which a back end can compile at the same time, and gives the bitcode
    /// of each to `take`. Local globals may become hidden ones, so the parts must go into one executable or library.
    pub fn into_parts(mut self, count: usize, mut take: impl FnMut(Vec<u8>) -> Result<()>) -> Result<()> {
        self.verify()?;
        truefold_link::for_each_part(&mut self.inner, count.max(1), |part| {
            let mut bitcode = Vec::new();
            truefold_bitcode::write(part, &mut bitcode)?;
            take(bitcode)
        })
    }
}
