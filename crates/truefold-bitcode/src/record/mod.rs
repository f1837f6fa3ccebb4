//! What the fields of each record mean.
//!
//! A layout is a function that passes the parts of something through a [`Port`], in the order of the record's fields.
//! A [`Reader`] overwrites each part with the next field, and a [`Writer`] appends it to the record. So one function
//! serves both directions, and they cannot disagree.

pub mod attribute;
pub mod codes;
pub mod constant;
pub mod global;
pub mod instruction;
pub mod metadata;
mod numbers;
mod operator;
mod port;
mod tables;
pub mod types;

pub use numbers::{rotate_sign, unrotate_sign};
pub use port::{Codes, Port, Reader, Writer};
pub use tables::{Numbered, Tables};
