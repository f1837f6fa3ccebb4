//! Constants for the intrinsics of targets. A line here, or `Intrinsic::named` anywhere, makes one more.

use super::Intrinsic;

#[expect(missing_docs, reason = "each is the intrinsic that it spells")]
impl Intrinsic {
    pub const AMDGCN_BALLOT: Self = Self::named("llvm.amdgcn.ballot");
    pub const AMDGCN_CLASS: Self = Self::named("llvm.amdgcn.class");
    pub const AMDGCN_EXP2: Self = Self::named("llvm.amdgcn.exp2");
    pub const AMDGCN_FDIV_FAST: Self = Self::named("llvm.amdgcn.fdiv.fast");
    pub const AMDGCN_FRACT: Self = Self::named("llvm.amdgcn.fract");
    pub const AMDGCN_FREXP_EXP: Self = Self::named("llvm.amdgcn.frexp.exp");
    pub const AMDGCN_FREXP_MANT: Self = Self::named("llvm.amdgcn.frexp.mant");
    pub const AMDGCN_IS_PRIVATE: Self = Self::named("llvm.amdgcn.is.private");
    pub const AMDGCN_IS_SHARED: Self = Self::named("llvm.amdgcn.is.shared");
    pub const AMDGCN_LOG: Self = Self::named("llvm.amdgcn.log");
    pub const AMDGCN_MBCNT_HI: Self = Self::named("llvm.amdgcn.mbcnt.hi");
    pub const AMDGCN_MBCNT_LO: Self = Self::named("llvm.amdgcn.mbcnt.lo");
    pub const AMDGCN_MUL_I24: Self = Self::named("llvm.amdgcn.mul.i24");
    pub const AMDGCN_MUL_U24: Self = Self::named("llvm.amdgcn.mul.u24");
    pub const AMDGCN_MULHI_I24: Self = Self::named("llvm.amdgcn.mulhi.i24");
    pub const AMDGCN_MULHI_U24: Self = Self::named("llvm.amdgcn.mulhi.u24");
    pub const AMDGCN_RCP: Self = Self::named("llvm.amdgcn.rcp");
    pub const AMDGCN_READFIRSTLANE: Self = Self::named("llvm.amdgcn.readfirstlane");
    pub const AMDGCN_READLANE: Self = Self::named("llvm.amdgcn.readlane");
    pub const AMDGCN_RSQ: Self = Self::named("llvm.amdgcn.rsq");
    pub const AMDGCN_SQRT: Self = Self::named("llvm.amdgcn.sqrt");
    pub const AMDGCN_WORKITEM_ID_X: Self = Self::named("llvm.amdgcn.workitem.id.x");
    pub const AMDGCN_WORKITEM_ID_Y: Self = Self::named("llvm.amdgcn.workitem.id.y");
    pub const AMDGCN_WORKITEM_ID_Z: Self = Self::named("llvm.amdgcn.workitem.id.z");
}
