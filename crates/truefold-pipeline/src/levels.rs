//! The pipelines that have names, in the syntax of `-passes=`.

use truefold_optimize::Level;

/// `cleanup`
pub(crate) const CLEANUP: &str =
    "sroa,early-cse<no-simplify>,simplifycfg,instcombine,early-cse<no-simplify>,simplifycfg";

const O0: &str = "always-inline";

/// A full `instcombine` would take half as long again, and the back end does much of the same. But programs count on
/// the code behind `__builtin_constant_p` going.
const O1: &str = "
    globaldce, inferattrs,
    cgscc(devirt<2>(
        lower-expect, sroa, inline, sroa,
        unless-inlined(early-cse, simplifycfg<switch-range-to-icmp>, function-attrs))),
    elim-avail-extern, globaldce,
    function(
        lower-constant-intrinsics, instcombine<quick;only-changed>, loop-rotate, licm, loop-vectorize,
        simplifycfg<switch-range-to-icmp;switch-to-arithmetic;switch-to-lookup;forward-switch-cond;no-keep-loops;hoist-common-insts;sink-common-insts>,
        tailcallelim)";

/// The first group leaves SSA form for the module passes. The second makes each function small, for its callers'
/// sake. The third does what makes code larger, or harder to analyse, once no caller will copy it. A pass that comes
/// again with the same parameters starts from what has changed.
const O2: &str = "
    globaldce, inferattrs,
    function(lower-expect, sroa),
    ipsccp, globalopt, deadargelim,
    cgscc(devirt<3>(
        inline, sroa,
        unless-inlined(
            early-cse<no-simplify>, simplifycfg<switch-range-to-icmp>, instcombine<quick>,
            jump-threading, tailcallelim<no-mark>, reassociate,
            loop-rotate, licm, simple-loop-unswitch, simplifycfg<switch-range-to-icmp>,
            loop-idiom, indvars, loop-deletion, loop-unroll-full,
            memcpyopt, sroa, gvn<only-changed>, jump-threading, memcpyopt, dse, adce, licm,
            simplifycfg<switch-range-to-icmp;hoist-common-insts;sink-common-insts>, instcombine<quick>,
            function-attrs))),
    elim-avail-extern, globalopt, globaldce,
    function(
        lower-constant-intrinsics,
        loop-rotate, loop-vectorize,
        simplifycfg<switch-range-to-icmp;switch-to-arithmetic;switch-to-lookup;forward-switch-cond;no-keep-loops;hoist-common-insts;sink-common-insts>,
        loop-unroll, sroa, memcpyopt, slp-vectorizer, instcombine<quick;only-changed>, licm, tailcallelim,
        simplifycfg<switch-range-to-icmp;switch-to-arithmetic;switch-to-lookup;forward-switch-cond;no-keep-loops;hoist-common-insts;sink-common-insts>)";

/// The level and the pipeline that `default<NAME>` stands for.
pub(crate) fn default(name: &str) -> Option<(Level, &'static str)> {
    Some(match name {
        "O0" => (Level::O0, O0),
        "O1" => (Level::O1, O1),
        "O2" => (Level::O2, O2),
        "O3" => (Level::O3, O2),
        "Os" => (Level::Os, O2),
        "Oz" => (Level::Oz, O2),
        _ => return None,
    })
}
