//! x86 and x86-64.

mod idioms;

use truefold_ir::{Arch, AtomicOp, Editor};

use super::{Family, Target};
use crate::atomic::{Atomic, Atomics, Kind, Strategy};

pub(super) static FAMILY: Family = Family {
    name: "x86",
    features: &[
        ("x87", ""),
        ("sse", ""),
        ("avx", "sse"),
        ("soft-float", ""),
        ("cx8", ""),
        ("cx16", "cx8"),
        ("sse2 sse3 ssse3 sse4.1 sse4.2 sse4a", "sse"),
        (
            "avx2 avx10.1 avx10.1-512 avx10.2 avx10.2-512 avx512bf16 avx512bitalg avx512bw avx512cd avx512dq avx512f
             avx512fp16 avx512ifma avx512vbmi avx512vbmi2 avx512vl avx512vnni avx512vp2intersect avx512vpopcntdq
             avxifma avxneconvert avxvnni avxvnniint8 avxvnniint16 f16c fma fma4 sha512 sm3 sm4 vaes vpclmulqdq xop",
            "avx",
        ),
    ],
    processors: &[
        ("c3 i386 i486 winchip-c6 winchip2", "x87"),
        ("lakemont", "cx8"),
        (
            "generic athlon athlon-tbird geode i586 i686 k6 k6-2 k6-3 pentium pentium-mmx pentium2 pentium_ii
             pentium_mmx pentium_pro pentiumpro",
            "x87 cx8",
        ),
        (
            "athlon-4 athlon-fx athlon-mp athlon-xp athlon64 c3-2 k8 opteron pentium-m pentium3 pentium3m pentium4
             pentium4m pentium_4 pentium_4_sse3 pentium_iii pentium_iii_no_xmm_regs pentium_m prescott x86-64 yonah",
            "x87 sse cx8",
        ),
        (
            "amdfam10 athlon64-sse3 atom atom_sse4_2 atom_sse4_2_movbe barcelona bonnell btver1 core2
             core_2_duo_sse4_1 core_2_duo_ssse3 core_aes_pclmulqdq core_i7_sse4_2 corei7 goldmont goldmont-plus
             goldmont_plus k8-sse3 nehalem nocona opteron-sse3 penryn silvermont slm tremont westmere x86-64-v2",
            "x87 sse cx16",
        ),
        (
            "alderlake arrowlake arrowlake-s arrowlake_s bdver1 bdver2 bdver3 bdver4 broadwell btver2 cannonlake
             cascadelake clearwaterforest cooperlake core-avx-i core-avx2 core_2nd_gen_avx core_3rd_gen_avx
             core_4th_gen_avx core_4th_gen_avx_tsx core_5th_gen_avx core_5th_gen_avx_tsx corei7-avx diamondrapids
             emeraldrapids gracemont grandridge graniterapids graniterapids-d graniterapids_d haswell icelake-client
             icelake-server icelake_client icelake_server ivybridge knl knm lunarlake meteorlake mic_avx512 novalake
             pantherlake raptorlake rocketlake sandybridge sapphirerapids sierraforest skx skylake skylake-avx512
             skylake_avx512 tigerlake wildcatlake x86-64-v3 x86-64-v4 znver1 znver2 znver3 znver4 znver5",
            "x87 avx cx16",
        ),
    ],
    defaults: |_| ("generic", ""),
    atomics: |target| Box::new(X86(target)),
};

struct X86<'a>(Target<'a>);

impl X86<'_> {
    fn register(&self) -> u32 {
        if self.0.triple.arch == Arch::X86_64 { 64 } else { 32 }
    }

    /// Whether a floating-point or vector register can move two general ones' worth at once.
    fn moves_double_words(&self, editor: &Editor<'_>) -> bool {
        let exists = if self.register() == 64 { self.0.has("avx") } else { self.0.has("sse") || self.0.has("x87") };
        exists && editor.policy().may_use_floats() && !self.0.has("soft-float")
    }
}

impl Atomics for X86<'_> {
    fn widest(&self) -> u32 {
        self.register() << u32::from(self.0.has(if self.register() == 64 { "cx16" } else { "cx8" }))
    }

    fn strategy(&self, editor: &Editor<'_>, atomic: &Atomic) -> Strategy<'_> {
        let fits = atomic.bits <= self.register();
        match atomic.kind {
            Kind::CmpXchg => Strategy::Native,
            Kind::Load | Kind::Store if fits || self.moves_double_words(editor) => Strategy::Native,
            Kind::Store => Strategy::Exchange,
            Kind::Rmw(op) if fits => idioms::find(editor, atomic, op).unwrap_or_else(|| match op {
                AtomicOp::Xchg | AtomicOp::Add | AtomicOp::Sub => Strategy::Native,
                // `lock and`, `lock or` and `lock xor` do not tell the old value.
                _ if atomic.kind.is_bitwise() && !editor.is_used(atomic.inst) => Strategy::Native,
                _ => Strategy::CompareExchange,
            }),
            Kind::Load | Kind::Rmw(_) => Strategy::CompareExchange,
        }
    }
}
