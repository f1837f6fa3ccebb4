//! Global variables, functions, aliases and ifuncs, apart from the functions' bodies.

use std::sync::{PoisonError, RwLock};

use rustc_hash::{FxHashMap, FxHashSet};

use crate::table::Table;
use crate::{
    Align, AttrList, CallingConv, Const, ConstKind, Context, Intrinsic, Md, MdKind, Symbol, Type, handle, keywords,
};

handle! {
    /// A global variable, a function, an alias or an ifunc.
    pub struct Global;
}

keywords! {
    /// How a global is linked.
    #[derive(Default)]
    pub enum Linkage {
        #[default]
        External = "external",
        Private = "private",
        Internal = "internal",
        AvailableExternally = "available_externally",
        LinkOnce = "linkonce",
        LinkOnceOdr = "linkonce_odr",
        Weak = "weak",
        WeakOdr = "weak_odr",
        Common = "common",
        Appending = "appending",
        ExternWeak = "extern_weak",
    }
}

impl Linkage {
    /// Whether no other module can name the global.
    pub fn is_local(self) -> bool {
        matches!(self, Self::Private | Self::Internal)
    }

    /// Whether the linkage alone lets a different definition win. Passes ask [`Context::is_interposable`].
    pub fn is_interposable(self) -> bool {
        matches!(self, Self::LinkOnce | Self::Weak | Self::Common | Self::ExternWeak)
    }
}

keywords! {
    /// Who sees a global.
    #[derive(Default)]
    pub enum Visibility {
        #[default]
        Default = "default",
        Hidden = "hidden",
        Protected = "protected",
    }
}

keywords! {
    /// Which way a global crosses the border of a DLL.
    pub enum DllStorage {
        Import = "dllimport",
        Export = "dllexport",
    }
}

keywords! {
    /// How a thread-local global is reached.
    pub enum TlsModel {
        GeneralDynamic = "",
        LocalDynamic = "localdynamic",
        InitialExec = "initialexec",
        LocalExec = "localexec",
    }
}

keywords! {
    /// Where a global's address does not matter.
    pub enum UnnamedAddr {
        Global = "unnamed_addr",
        Local = "local_unnamed_addr",
    }
}

keywords! {
    /// How the linker chooses among comdats of one name.
    pub enum ComdatKind {
        Any = "any",
        ExactMatch = "exactmatch",
        Largest = "largest",
        NoDeduplicate = "nodeduplicate",
        SameSize = "samesize",
    }
}

keywords! {
    /// A variable's code model.
    pub enum CodeModel {
        Tiny = "tiny",
        Small = "small",
        Kernel = "kernel",
        Medium = "medium",
        Large = "large",
    }
}

keywords! {
    /// What a variable asks of the sanitizers.
    pub enum Sanitizer {
        NoAddress = "no_sanitize_address",
        NoHwAddress = "no_sanitize_hwaddress",
        Memtag = "sanitize_memtag",
        AddressDynInit = "sanitize_address_dyninit",
    }
}

/// A group of globals that the linker keeps or drops together.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct Comdat {
    /// The group's name.
    pub name: Symbol,
    /// How the linker chooses.
    pub kind: ComdatKind,
}

/// What every global has.
#[derive(Clone, Debug)]
pub struct GlobalData {
    /// Its name; `None` if it is numbered. Change it with [`Context::rename_global`].
    pub name: Option<Symbol>,
    /// The type of what it holds, which for a function is its signature.
    pub ty: Type,
    /// The address space that it lives in.
    pub address_space: u32,
    /// Its linkage.
    pub linkage: Linkage,
    /// Whether it resolves within this linkage unit.
    pub dso_local: bool,
    /// Its visibility.
    pub visibility: Visibility,
    /// Its DLL storage class.
    pub dll_storage: Option<DllStorage>,
    /// Its model, if it is thread-local.
    pub thread_local: Option<TlsModel>,
    /// Whether its address is insignificant.
    pub unnamed_addr: Option<UnnamedAddr>,
    /// Its section.
    pub section: Option<Symbol>,
    /// Its partition.
    pub partition: Option<Symbol>,
    /// Its comdat.
    pub comdat: Option<Comdat>,
    /// Its stated alignment.
    pub align: Option<Align>,
    /// Its metadata, in order. A kind may repeat.
    pub metadata: Vec<(MdKind, Md)>,
    /// What its kind has besides.
    pub kind: GlobalKind,
}

/// The kinds of global.
#[derive(Clone, Debug)]
pub enum GlobalKind {
    /// A variable or a constant.
    Variable(Variable),
    /// A function, defined or only declared.
    Function(Function),
    /// An alias of this address.
    Alias(Const),
    /// An ifunc with this resolver.
    IFunc(Const),
}

/// What only a global variable has.
#[derive(Clone, Debug, Default)]
pub struct Variable {
    /// Its first value; a declaration has none.
    pub initializer: Option<Const>,
    /// Whether it is never written.
    pub constant: bool,
    /// Whether something outside may change it before the program starts.
    pub externally_initialized: bool,
    /// Its code model.
    pub code_model: Option<CodeModel>,
    /// One bit for each [`Sanitizer`].
    pub sanitizers: u8,
    /// Its attributes, held as function attributes.
    pub attrs: AttrList,
}

/// What only a function has.
#[derive(Clone, Debug, Default)]
pub struct Function {
    /// Whether the module has a body for it.
    pub defined: bool,
    /// The intrinsic that it is.
    pub intrinsic: Option<Intrinsic>,
    /// Its calling convention.
    pub conv: CallingConv,
    /// Its attributes.
    pub attrs: AttrList,
    /// Its garbage collector.
    pub gc: Option<Symbol>,
    /// Its prefix data.
    pub prefix: Option<Const>,
    /// Its prologue data.
    pub prologue: Option<Const>,
    /// Its personality routine.
    pub personality: Option<Const>,
}

impl GlobalData {
    /// An external global in address space zero, with nothing else said of it.
    pub fn new(name: Option<Symbol>, ty: Type, kind: GlobalKind) -> Self {
        Self {
            name,
            ty,
            address_space: 0,
            linkage: Linkage::External,
            dso_local: false,
            visibility: Visibility::Default,
            dll_storage: None,
            thread_local: None,
            unnamed_addr: None,
            section: None,
            partition: None,
            comdat: None,
            align: None,
            metadata: Vec::new(),
            kind,
        }
    }

    /// The function that it is.
    #[inline]
    pub fn function(&self) -> Option<&Function> {
        if let GlobalKind::Function(function) = &self.kind { Some(function) } else { None }
    }

    /// The variable that it is.
    #[inline]
    pub fn variable(&self) -> Option<&Variable> {
        if let GlobalKind::Variable(variable) = &self.kind { Some(variable) } else { None }
    }

    /// Whether it is defined in another module.
    pub fn is_declaration(&self) -> bool {
        match &self.kind {
            GlobalKind::Variable(variable) => variable.initializer.is_none(),
            GlobalKind::Function(function) => !function.defined,
            GlobalKind::Alias(_) | GlobalKind::IFunc(_) => false,
        }
    }
}

#[derive(Default)]
pub(crate) struct Globals {
    pub(crate) data: Table<GlobalData>,
    by_name: RwLock<FxHashMap<Symbol, Global>>,
    removed: FxHashSet<Global>,
}

impl Context {
    /// The description of a global.
    #[inline]
    pub fn global(&self, global: Global) -> &GlobalData {
        &self.globals.data[global.index()]
    }

    /// The description of a global, to change.
    pub fn global_mut(&mut self, global: Global) -> &mut GlobalData {
        self.globals.data.get_mut(global.index())
    }

    /// One more than the largest index of a global.
    pub fn global_count(&self) -> usize {
        self.globals.data.count()
    }

    /// The name of a global; empty if it is numbered.
    #[inline]
    pub fn global_name(&self, global: Global) -> &[u8] {
        self.global(global).name.map_or(&[], |name| self.bytes(name))
    }

    /// The global with this name.
    pub fn find_global(&self, name: impl AsRef<[u8]>) -> Option<Global> {
        let name = self.find_symbol(name)?;
        self.globals.by_name.read().unwrap_or_else(PoisonError::into_inner).get(&name).copied()
    }

    /// Adds a global, or gives as the error the one that already has its name.
    ///
    /// It is part of the module once it is in [`Module::globals`](crate::Module::globals). One that a pass adds
    /// is placed there by its first use.
    pub fn add_global(&self, data: GlobalData) -> Result<Global, Global> {
        let mut by_name = self.globals.by_name.write().unwrap_or_else(PoisonError::into_inner);
        let name = data.name;
        if let Some(&existing) = name.and_then(|name| by_name.get(&name)) {
            return Err(existing);
        }
        let global = Global::new(self.globals.data.push(data));
        by_name.extend(name.map(|name| (name, global)));
        Ok(global)
    }

    /// Renames a global, or gives as the error the one that already has that name.
    pub fn rename_global(&mut self, global: Global, name: Option<Symbol>) -> Result<(), Global> {
        let old = self.global(global).name;
        let by_name = self.globals.by_name.get_mut().unwrap_or_else(PoisonError::into_inner);
        if let Some(&existing) = name.and_then(|name| by_name.get(&name)).filter(|&&other| other != global) {
            return Err(existing);
        }
        old.map(|old| by_name.remove(&old));
        by_name.extend(name.map(|name| (name, global)));
        self.global_mut(global).name = name;
        Ok(())
    }

    /// Frees the name of a global that has left its module for good.
    pub fn retire_global(&mut self, global: Global) {
        self.rename_global(global, None).expect("any number of globals have no name");
        self.globals.removed.insert(global);
    }

    /// Whether a global has left its module.
    pub fn is_retired(&self, global: Global) -> bool {
        self.globals.removed.contains(&global)
    }

    /// Whether a constant is made of a global that has left its module.
    pub fn names_retired_global(&self, constant: Const) -> bool {
        !self.globals.removed.is_empty() && self.names_global(constant, |global| self.is_retired(global))
    }

    /// The global with this name, whatever its type, or else a new declaration of a function.
    pub fn declare_function(&self, name: impl AsRef<[u8]>, signature: Type, attrs: AttrList) -> Global {
        let name = name.as_ref();
        self.find_global(name).unwrap_or_else(|| {
            let function = Function { attrs, intrinsic: Intrinsic::from_name(name), ..Function::default() };
            let mut data = GlobalData::new(Some(self.symbol(name)), signature, GlobalKind::Function(function));
            data.address_space = self.layout().program_space;
            self.add_global(data).unwrap_or_else(|added_meanwhile| added_meanwhile)
        })
    }

    /// The address of a global.
    pub fn global_address(&self, global: Global) -> Const {
        self.constant(Type::ptr(self.global(global).address_space), ConstKind::Global(global))
    }
}
