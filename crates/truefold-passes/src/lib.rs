//! The optimization and lowering passes of truefold.
