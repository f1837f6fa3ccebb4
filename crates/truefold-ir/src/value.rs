//! Values.

use crate::handle;

handle! {
    /// An interned constant.
    pub struct Const;
}
