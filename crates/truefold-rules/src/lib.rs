//! The rule language of truefold: parser, type checker and compiler.
