//! Hexagon.

use truefold_ir::{AtomicOrdering, Builder, Editor, Flags, Intrinsic, Predicate, Type, Value};

use super::Family;
use crate::atomic::{Atomic, Atomics, Linked, Strategy, from_integer, integer_like, to_integer};

pub(super) static FAMILY: Family = Family {
    name: "Hexagon",
    features: &[],
    processors: &[(
        "generic hexagonv5 hexagonv55 hexagonv60 hexagonv62 hexagonv65 hexagonv66 hexagonv67 hexagonv67t hexagonv68
         hexagonv69 hexagonv71 hexagonv71t hexagonv73 hexagonv75 hexagonv79 hexagonv81",
        "",
    )],
    defaults: |_| ("generic", ""),
    atomics: |_| Box::new(Hexagon),
};

struct Hexagon;

impl Atomics for Hexagon {
    fn widest(&self) -> u32 {
        64
    }

    fn narrowest(&self) -> u32 {
        32
    }

    fn strategy(&self, _: &Editor<'_>, atomic: &Atomic) -> Strategy<'_> {
        if atomic.only_moves() { Strategy::Native } else { Strategy::Linked(self) }
    }
}

/// Each is for `[32, 64]` bits.
const LOAD: [Intrinsic; 2] =
    [Intrinsic::named("llvm.hexagon.L2.loadw.locked"), Intrinsic::named("llvm.hexagon.L4.loadd.locked")];
const STORE: [Intrinsic; 2] =
    [Intrinsic::named("llvm.hexagon.S2.storew.locked"), Intrinsic::named("llvm.hexagon.S4.stored.locked")];

impl Linked for Hexagon {
    fn load(&self, b: &mut Builder<'_, '_>, ty: Type, address: Value, _: AtomicOrdering) -> Value {
        let (id, address) = (LOAD[usize::from(integer_like(b, ty) == Type::I64)], b.addrspacecast(address, Type::PTR));
        let bits = b.named("larx").intrinsic(Flags::NONE, id, &[], &[address]);
        from_integer(b, bits.into(), ty)
    }

    fn store(&self, b: &mut Builder<'_, '_>, value: Value, address: Value, _: AtomicOrdering) -> Value {
        let (bits, address) = (to_integer(b, value), b.addrspacecast(address, Type::PTR));
        let id = STORE[usize::from(b.ty(bits) == Type::I64)];
        let stored = b.named("stcx").intrinsic(Flags::NONE, id, &[], &[address, bits]);
        let failed = b.icmp(Predicate::Eq, stored, b.ctx().zero(Type::I32));
        b.zext(failed, Type::I32)
    }
}
