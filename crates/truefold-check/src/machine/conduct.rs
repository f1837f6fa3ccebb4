//! What a function promises, and so what a call to it may do.
//!
//! An unknown callee is the same on both sides. It may do whatever the source's attributes allow; an attribute of the
//! target that forbids one of those deeds makes the target undefined.

use truefold_ir::{
    AttrKind, AttrList, AttrMask, Attribute, CaptureParts, Captures, Context, MemoryEffects, MemoryKind,
};

use crate::term::Term;

/// What is promised of one parameter.
#[derive(Clone, PartialEq, Eq)]
pub struct Parameter {
    pub kinds: AttrMask,
    pub captures: Captures,
    pub initializes: Vec<(i64, i64)>,
}

impl Parameter {
    pub fn has(&self, kind: AttrKind) -> bool {
        self.kinds.contains(kind)
    }
}

/// All that the attributes of a function, or of a call and its callee, promise of its behaviour.
#[derive(Clone, PartialEq, Eq)]
pub struct Promises {
    pub effects: MemoryEffects,
    pub kinds: AttrMask,
    pub params: Vec<Parameter>,
    /// Whether the result is `noalias`.
    pub is_fresh: bool,
}

/// Something that a callee may do.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Deed {
    Read(MemoryKind),
    Write(MemoryKind),
    Free,
    Synchronize,
    Unwind,
    Hang,
    /// Run for ever with no effect.
    Idle,
    Return,
    CallBack,
    Recurse,
    /// Return a pointer that is known elsewhere.
    ReturnOld,
    /// What it does with one of the pointers that it is given, which are counted across the arguments.
    With(usize, Handling),
}

/// Something that a callee may do with a pointer.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Handling {
    Read,
    Write,
    Free,
    /// Reach its memory by another way too.
    Alias,
    /// Capture one bit of [`CaptureParts`] in the result, or in another way.
    Give(CaptureParts),
    Keep(CaptureParts),
}

/// The right to write, which [`CaptureParts::PROVENANCE`] adds to the right to read.
pub const WRITE_PROVENANCE: CaptureParts = CaptureParts::PROVENANCE.difference(CaptureParts::READ_PROVENANCE);

impl Deed {
    /// The deeds of a callee that is given this many pointers.
    pub fn all(pointers: usize) -> impl Iterator<Item = Self> {
        use Deed::*;
        let kinds = MemoryKind::ALL.iter().filter(|&&kind| kind != MemoryKind::Argument);
        let whole = [Free, Synchronize, Unwind, Hang, Idle, Return, CallBack, Recurse, ReturnOld];
        let handlings = || {
            let parts = [8, 4, 2, 1].map(CaptureParts::from_bits_retain);
            let plain = [Handling::Write, Handling::Read, Handling::Free, Handling::Alias];
            plain.into_iter().chain(parts.map(Handling::Keep)).chain(parts.map(Handling::Give))
        };
        let each = (0..pointers).flat_map(move |pointer| handlings().map(move |how| With(pointer, how)));
        kinds.flat_map(|&kind| [Write(kind), Read(kind)]).chain(whole).chain(each)
    }

    /// Why it is undefined to promise the opposite.
    pub fn complaint(self) -> &'static str {
        match self {
            Self::Read(_) => "the callee may read memory that is promised not to be read",
            Self::Write(_) => "the callee may write memory that is promised not to be written",
            Self::Free | Self::With(_, Handling::Free) => "the callee may free memory, against a promise",
            Self::Synchronize => "the callee may synchronize, against nosync",
            Self::Unwind => "the callee may unwind, against nounwind",
            Self::Hang | Self::Idle => "the callee may never return, against a promise",
            Self::Return => "the callee may return, against noreturn",
            Self::CallBack | Self::Recurse => "the callee may call back, against a promise",
            Self::ReturnOld => "the callee may return a pointer that is known elsewhere, against noalias",
            Self::With(_, Handling::Read) => "the callee may read through a pointer, against a promise",
            Self::With(_, Handling::Write) => "the callee may write through a pointer, against a promise",
            Self::With(_, Handling::Alias) => "the callee may reach a noalias argument's memory by another way",
            Self::With(..) => "the callee may capture a pointer, against captures",
        }
    }
}

impl Promises {
    /// What some lists promise together, with what follows from that.
    pub fn new(lists: &[(&Context, AttrList)], count: usize) -> Self {
        use AttrKind::{
            Convergent, DeadOnReturn, DeadOnUnwind, Initializes, MustProgress, NoAlias, NoCallback, NoFree, NoRecurse,
            NoReturn, NoSync, NoUnwind, ReadNone, ReadOnly, Returned, Speculatable, WillReturn, Writable, WriteOnly,
        };
        const OF_FUNCTION: AttrMask = AttrMask::of(&[
            Convergent,
            MustProgress,
            NoCallback,
            NoFree,
            NoRecurse,
            NoReturn,
            NoSync,
            NoUnwind,
            Speculatable,
            WillReturn,
        ]);
        const OF_PARAMETER: AttrMask = AttrMask::of(&[
            DeadOnReturn,
            DeadOnUnwind,
            NoAlias,
            NoFree,
            ReadNone,
            ReadOnly,
            Returned,
            Writable,
            WriteOnly,
        ]);
        let plain = Parameter { kinds: AttrMask::EMPTY, captures: Captures::ALL, initializes: Vec::new() };
        let (mut effects, mut kinds, mut params) = (MemoryEffects::UNKNOWN, AttrMask::EMPTY, vec![plain; count]);
        for &(ctx, list) in lists {
            effects = effects & ctx.fn_attrs(list).memory();
            kinds = kinds | (ctx.fn_attrs(list).kinds() & OF_FUNCTION);
            for (param, &set) in params.iter_mut().zip(ctx.param_attr_sets(list)) {
                let attrs = ctx.attrs(set);
                param.kinds = param.kinds | (attrs.kinds() & OF_PARAMETER);
                param.captures = Captures::from_bits(param.captures.bits() & attrs.captures().bits());
                if let Some(Attribute::Initializes(ranges)) = attrs.get(Initializes) {
                    param.initializes.extend(ranges);
                    param.initializes.dedup();
                }
            }
        }
        if kinds.contains(Speculatable) {
            (effects, kinds) = (effects & MemoryEffects::READ, kinds | WillReturn | NoUnwind);
        }
        for (kind, follows) in [(NoFree, !effects.writes()), (MustProgress, kinds.contains(WillReturn))] {
            kinds = if follows { kinds | kind } else { kinds };
        }
        let is_fresh = lists.iter().any(|&(ctx, list)| ctx.result_attrs(list).has(NoAlias));
        Self { effects, kinds, params, is_fresh }
    }

    pub fn has(&self, kind: AttrKind) -> bool {
        self.kinds.contains(kind)
    }

    /// The parameter that is the result.
    pub fn returned(&self) -> Option<usize> {
        self.params.iter().position(|param| param.has(AttrKind::Returned))
    }

    /// Whether a deed is allowed. `position` gives the parameter that a pointer is passed in.
    pub fn allow(&self, deed: Deed, position: impl Fn(usize) -> usize) -> bool {
        use AttrKind::*;
        match deed {
            Deed::Read(kind) => self.effects.access(kind).reads(),
            Deed::Write(kind) => self.effects.access(kind).writes(),
            Deed::Free => !self.has(NoFree) && self.effects.access(MemoryKind::Other).writes(),
            Deed::Synchronize => !self.has(NoSync) && (self.effects != MemoryEffects::NONE || self.has(Convergent)),
            Deed::Unwind => !self.has(NoUnwind),
            Deed::Hang => !self.has(WillReturn),
            Deed::Idle => !self.has(MustProgress),
            Deed::Return => !self.has(NoReturn),
            Deed::CallBack => !self.has(NoCallback),
            Deed::Recurse => !self.has(NoCallback) && !self.has(NoRecurse),
            Deed::ReturnOld => !self.is_fresh,
            Deed::With(pointer, how) => self.allow_handling(position(pointer), how),
        }
    }

    pub fn allow_handling(&self, position: usize, how: Handling) -> bool {
        use AttrKind::*;
        let (param, access) = (&self.params[position], self.effects.access(MemoryKind::Argument));
        let writes = access.writes() && !param.has(ReadNone) && !param.has(ReadOnly);
        match how {
            Handling::Read => access.reads() && !param.has(ReadNone) && !param.has(WriteOnly),
            Handling::Write => writes,
            Handling::Free => writes && !param.has(NoFree) && !self.has(NoFree),
            Handling::Alias => !param.has(NoAlias),
            Handling::Give(part) => param.captures.result.contains(part),
            Handling::Keep(part) => param.captures.other.contains(part),
        }
    }
}

/// For each of [`Deed::all`], whether a callee may do it.
#[derive(Clone, PartialEq, Eq)]
pub struct Conduct<'t>(pub Vec<(Deed, Term<'t>)>);

impl<'t> Conduct<'t> {
    pub fn may(&self, deed: Deed) -> Term<'t> {
        self.0.iter().find(|entry| entry.0 == deed).expect("every deed is listed").1
    }

    /// Whether it may do one of the deeds that `test` accepts.
    pub fn may_any(&self, test: impl Fn(Deed) -> bool) -> Term<'t> {
        self.0[0].1.terms().any(self.0.iter().filter(|entry| test(entry.0)).map(|entry| entry.1))
    }

    pub fn writes(&self) -> Term<'t> {
        self.may_any(|deed| matches!(deed, Deed::Write(_) | Deed::With(_, Handling::Write)))
    }

    /// A callee that writes nothing can keep a pointer only in its result, and tell of the address by how it ends.
    pub fn limit_captures(&mut self, has_result: bool) {
        let writes = self.writes();
        let holds = writes | if has_result { writes.like(1).loose() } else { writes };
        let tells = writes | writes.like(has_result.into()) | self.may(Deed::Unwind) | self.may(Deed::Hang);
        for (deed, may) in &mut self.0 {
            if let Deed::With(_, Handling::Keep(part)) = deed {
                *may = *may & if CaptureParts::ADDRESS.contains(*part) { tells } else { holds };
            }
        }
    }

    pub fn reads(&self) -> Term<'t> {
        self.may_any(|deed| matches!(deed, Deed::Read(_) | Deed::With(_, Handling::Read)))
    }
}
