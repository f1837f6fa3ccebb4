//! 32-bit ARM and Thumb.

use truefold_ir::{Arch, AtomicOrdering, Builder, Editor, Flags, Intrinsic, Os, Triple, Type, Value};

use super::{Family, Target};
use crate::atomic::{Atomic, Atomics, Fencing, Kind, Linked, Strategy, call_on_element, join_halves, split_halves};

pub(super) static FAMILY: Family = Family {
    name: "ARM",
    features: &[
        ("thumb-mode", ""),
        ("mclass", ""),
        ("db", ""),
        ("acquire-release", ""),
        ("prefer-ishst", ""),
        ("atomics-32", ""),
        ("v6", ""),
        ("v8m", "v6"),
        ("v7", "v8m"),
        ("v6k v6m armv6 armv6j armv6k armv6kz", "v6"),
        ("v6t2 armv6t2", "v8m"),
        ("v8m.main v8.1m.main mve mve.fp", "v7"),
        ("v8", "v7 acquire-release"),
        ("armv6-m armv6s-m", "v6 db mclass thumb-mode"),
        ("armv7-a armv7-r armv7k armv7s armv7ve", "v7 db"),
        ("armv7-m armv7e-m", "v7 armv6-m"),
        ("armv8-m.base", "v8m acquire-release armv6-m"),
        ("armv8-m.main armv8.1-m.main", "v7 armv8-m.base"),
        (
            "armv8-a armv8-r armv8.1-a armv8.2-a armv8.3-a armv8.4-a armv8.5-a armv8.6-a armv8.7-a armv8.8-a armv8.9-a
             armv9-a armv9.1-a armv9.2-a armv9.3-a armv9.4-a armv9.5-a armv9.6-a armv9.7-a v8.1a v8.2a v8.3a v8.4a
             v8.5a v8.6a v8.7a v8.8a v8.9a v9a v9.1a v9.2a v9.3a v9.4a v9.5a v9.6a v9.7a",
            "v8 db",
        ),
    ],
    processors: &[
        (
            "generic arm710t arm720t arm7tdmi arm7tdmi-s arm8 arm810 arm9 arm920 arm920t arm922t arm926ej-s arm940t
             arm946e-s arm966e-s arm968e-s arm9e arm9tdmi arm10e arm10tdmi arm1020e arm1020t arm1022e ep9312 iwmmxt
             strongarm strongarm110 strongarm1100 strongarm1110 xscale",
            "",
        ),
        ("arm1136j-s arm1136jf-s arm1176jz-s arm1176jzf-s mpcore mpcorenovfp", "v6"),
        ("arm1156t2-s arm1156t2f-s", "v6t2"),
        (
            "cortex-a5 cortex-a7 cortex-a8 cortex-a9 cortex-a12 cortex-a15 cortex-a17 cortex-r4 cortex-r4f cortex-r5
             cortex-r7 cortex-r8 krait",
            "armv7-a",
        ),
        ("swift", "armv7-a prefer-ishst"),
        (
            "cortex-a32 cortex-a35 cortex-a53 cortex-a55 cortex-a57 cortex-a72 cortex-a73 cortex-a75 cortex-a76
             cortex-a76ae cortex-a77 cortex-a78 cortex-a78ae cortex-a78c cortex-a510 cortex-a710 cortex-r52
             cortex-r52plus cortex-x1 cortex-x1c cyclone exynos-m3 exynos-m4 exynos-m5 kryo neoverse-n1 neoverse-n2
             neoverse-v1",
            "armv8-a",
        ),
        ("cortex-m0 cortex-m0plus cortex-m1 sc000", "armv6-m"),
        ("cortex-m3 cortex-m4 cortex-m7 sc300", "armv7-m"),
        ("cortex-m23", "armv8-m.base"),
        ("cortex-m33 cortex-m35p cortex-m52 cortex-m55 cortex-m85 star-mc1 star-mc3", "armv8-m.main"),
    ],
    defaults,
    atomics: |target| Box::new(Arm(target)),
};

fn defaults(triple: &Triple) -> (&'static str, &'static str) {
    let version = triple.component(0).split_once('v').map_or("", |(_, version)| version.trim_end_matches("eb"));
    let architecture = match version {
        "6m" | "6sm" => "armv6-m",
        "6t2" => "v6t2",
        "7m" | "7em" => "armv7-m",
        "8m.base" => "armv8-m.base",
        "8m.main" | "8.1m.main" => "armv8-m.main",
        _ if version.starts_with('6') => "v6",
        _ if version.starts_with('7') => "armv7-a",
        _ if version.starts_with(['8', '9']) => "armv8-a",
        _ => "",
    };
    (if version == "7s" && triple.is_darwin() { "swift" } else { "generic" }, architecture)
}

struct Arm<'a>(Target<'a>);

/// The options of `dmb`.
const INNER_SHAREABLE_STORES: i64 = 10;
const INNER_SHAREABLE: i64 = 11;
const FULL_SYSTEM: i64 = 15;

impl Arm<'_> {
    fn is_thumb(&self) -> bool {
        self.0.triple.arch == Arch::Thumb || self.0.has("thumb-mode")
    }

    /// The widest `ldrex`.
    fn widest_exclusive(&self) -> u32 {
        match self.0.has("mclass") {
            true if self.0.has("v8m") => 32,
            false if self.0.has(if self.is_thumb() { "v7" } else { "v6" }) => 64,
            _ => 0,
        }
    }

    fn barrier(&self, b: &mut Builder<'_, '_>, option: i64) {
        let number = |value| Value::from(b.ctx().small_int(Type::I32, value));
        if self.0.has("db") {
            let option = number(if self.0.has("mclass") { FULL_SYSTEM } else { option });
            b.intrinsic(Flags::NONE, const { Intrinsic::named("llvm.arm.dmb") }, &[], &[option]);
        } else {
            // Before `dmb`, the barrier was a write to coprocessor 15.
            let args = [15, 0, 0, 7, 10, 5].map(number);
            b.intrinsic(Flags::NONE, const { Intrinsic::named("llvm.arm.mcr") }, &[], &args);
        }
    }
}

impl Atomics for Arm<'_> {
    fn widest(&self) -> u32 {
        // Linux's kernel does the work for processors that cannot.
        if self.0.triple.os == Os::Linux || self.0.has("v6") && !self.0.has("mclass") {
            return 64;
        }
        if self.0.has("atomics-32") { 32 } else { self.widest_exclusive() }
    }

    fn strategy(&self, _: &Editor<'_>, atomic: &Atomic) -> Strategy<'_> {
        match atomic.kind {
            kind if kind.is_float_arithmetic() => Strategy::CompareExchange,
            kind if atomic.bits > self.widest_exclusive() && kind.is_bounded() => Strategy::CompareExchange,
            _ if atomic.bits > self.widest_exclusive() => Strategy::Native,
            Kind::Load if atomic.bits == 64 => Strategy::LinkedLoad(self),
            Kind::Store if atomic.bits == 64 => Strategy::Exchange,
            Kind::Rmw(_) | Kind::CmpXchg if self.0.optimizes => Strategy::Linked(self),
            Kind::Rmw(_) => Strategy::CompareExchange,
            _ => Strategy::Native,
        }
    }

    fn fencing(&self, _: &Atomic) -> Fencing {
        let has_barrier = self.0.has("db") || self.0.has("v6") && !self.is_thumb();
        Fencing::around_if(has_barrier && !(self.0.has("acquire-release") && self.0.optimizes))
    }

    fn leading_fence(&self, b: &mut Builder<'_, '_>, atomic: &Atomic, ordering: AtomicOrdering) {
        if ordering.releases() && atomic.stores() {
            self.barrier(b, if self.0.has("prefer-ishst") { INNER_SHAREABLE_STORES } else { INNER_SHAREABLE });
        }
    }

    fn trailing_fence(&self, b: &mut Builder<'_, '_>, _: &Atomic, ordering: AtomicOrdering) {
        if ordering.acquires() {
            self.barrier(b, INNER_SHAREABLE);
        }
    }
}

/// Each is `[relaxed, ordered]`.
const LOAD: [Intrinsic; 2] = [Intrinsic::named("llvm.arm.ldrex"), Intrinsic::named("llvm.arm.ldaex")];
const LOAD_PAIR: [Intrinsic; 2] = [Intrinsic::named("llvm.arm.ldrexd"), Intrinsic::named("llvm.arm.ldaexd")];
const STORE: [Intrinsic; 2] = [Intrinsic::named("llvm.arm.strex"), Intrinsic::named("llvm.arm.stlex")];
const STORE_PAIR: [Intrinsic; 2] = [Intrinsic::named("llvm.arm.strexd"), Intrinsic::named("llvm.arm.stlexd")];

impl Linked for Arm<'_> {
    fn load(&self, b: &mut Builder<'_, '_>, ty: Type, address: Value, ordering: AtomicOrdering) -> Value {
        let ordered = usize::from(ordering.acquires());
        if ty == Type::I64 {
            let address = b.addrspacecast(address, Type::PTR);
            let pair = b.named("lohi").intrinsic(Flags::NONE, LOAD_PAIR[ordered], &[], &[address]);
            return join_halves(b, pair, self.0.triple.is_big_endian());
        }
        let register = call_on_element(b, LOAD[ordered], &[address], ty);
        b.trunc(register, ty)
    }

    fn store(&self, b: &mut Builder<'_, '_>, value: Value, address: Value, ordering: AtomicOrdering) -> Value {
        let (ordered, ty) = (usize::from(ordering.releases()), b.ty(value));
        if ty == Type::I64 {
            let (mut halves, address) = (split_halves(b, value, ["lo", "hi"]), b.addrspacecast(address, Type::PTR));
            if self.0.triple.is_big_endian() {
                halves.reverse();
            }
            return b.intrinsic(Flags::NONE, STORE_PAIR[ordered], &[], &[halves[0], halves[1], address]).into();
        }
        let register = b.zext(value, Type::I32);
        call_on_element(b, STORE[ordered], &[register, address], ty)
    }

    fn clear(&self, b: &mut Builder<'_, '_>) {
        if self.0.has("v7") {
            b.intrinsic(Flags::NONE, const { Intrinsic::named("llvm.arm.clrex") }, &[], &[]);
        }
    }
}
