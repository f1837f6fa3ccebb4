//! Constants for the intrinsics of targets. A line here, or `Intrinsic::named` anywhere, makes one more.

use super::Intrinsic;

#[expect(missing_docs, reason = "each is the intrinsic that it spells")]
impl Intrinsic {
    pub const AMDGCN_FDIV_FAST: Self = Self::named("llvm.amdgcn.fdiv.fast");
    pub const AMDGCN_FRACT: Self = Self::named("llvm.amdgcn.fract");
    pub const AMDGCN_FREXP_EXP: Self = Self::named("llvm.amdgcn.frexp.exp");
    pub const AMDGCN_IS_PRIVATE: Self = Self::named("llvm.amdgcn.is.private");
    pub const AMDGCN_IS_SHARED: Self = Self::named("llvm.amdgcn.is.shared");
    pub const AMDGCN_MBCNT_HI: Self = Self::named("llvm.amdgcn.mbcnt.hi");
    pub const AMDGCN_MBCNT_LO: Self = Self::named("llvm.amdgcn.mbcnt.lo");
    pub const AMDGCN_MUL_I24: Self = Self::named("llvm.amdgcn.mul.i24");
    pub const AMDGCN_MUL_U24: Self = Self::named("llvm.amdgcn.mul.u24");
    pub const AMDGCN_RCP: Self = Self::named("llvm.amdgcn.rcp");
    pub const AMDGCN_RSQ: Self = Self::named("llvm.amdgcn.rsq");
    pub const AMDGCN_SQRT: Self = Self::named("llvm.amdgcn.sqrt");
    pub const AMDGCN_WORKITEM_ID_X: Self = Self::named("llvm.amdgcn.workitem.id.x");
    pub const AMDGCN_WORKITEM_ID_Y: Self = Self::named("llvm.amdgcn.workitem.id.y");
    pub const AMDGCN_WORKITEM_ID_Z: Self = Self::named("llvm.amdgcn.workitem.id.z");
}
