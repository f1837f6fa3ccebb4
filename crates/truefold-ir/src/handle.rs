//! 32-bit handles into flat tables.

/// Declares a handle type. It stores its index plus one, or else above a tag, so that an `Option` of it takes four bytes.
///
/// Handles are not `Ord`: those of a [`Context`](crate::Context) are numbered by thread timing.
#[macro_export]
macro_rules! handle {
    ($(#[$doc:meta])* $vis:vis struct $name:ident;) => {
        $crate::handle! { $(#[$doc])* $vis struct $name(index << 0 | 1); }
    };
    ($(#[$doc:meta])* $vis:vis struct $name:ident(index << $shift:tt | $tag:expr);) => {
        $(#[$doc])*
        #[derive(Clone, Copy, PartialEq, Eq, Hash)]
        $vis struct $name(::std::num::NonZeroU32);

        impl $name {
            /// How many entries its table may have.
            pub const MAX_COUNT: usize = (u32::MAX >> $shift) as usize;

            /// The handle of a table's entry.
            #[inline]
            pub const fn new(index: usize) -> Self {
                assert!(index < Self::MAX_COUNT, "a table has outgrown its handles");
                Self(::std::num::NonZeroU32::new(((index as u32) << $shift) + $tag).expect("no tag is zero"))
            }

            /// The entry's place in its table.
            #[inline]
            pub const fn index(self) -> usize {
                (self.0.get() >> $shift) as usize - ($tag >> $shift) as usize
            }
        }

        impl $crate::entity::EntityRef for $name {
            #[inline]
            fn new(index: usize) -> Self {
                Self::new(index)
            }

            #[inline]
            fn index(self) -> usize {
                Self::index(self)
            }
        }

        impl ::std::fmt::Debug for $name {
            fn fmt(&self, f: &mut ::std::fmt::Formatter<'_>) -> ::std::fmt::Result {
                write!(f, "{}({})", stringify!($name), self.index())
            }
        }
    };
}

/// Declares an enum whose variants each have a keyword in the text form.
#[macro_export]
macro_rules! keywords {
    ($(#[$doc:meta])* $vis:vis enum $name:ident { $($(#[$meta:meta])* $variant:ident = $text:literal,)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Debug)]
        #[repr(u8)]
        $vis enum $name {
            $($(#[$meta])* #[doc = concat!("`", $text, "`")] $variant,)*
        }

        impl $name {
            /// Every variant, at the index that `as usize` gives.
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            /// The spelling in the text form.
            pub const fn keyword(self) -> &'static str {
                match self {
                    $(Self::$variant => $text,)*
                }
            }

            /// The variant that is spelled `word`.
            #[inline]
            pub fn from_keyword(word: &[u8]) -> Option<Self> {
                $(if word == $text.as_bytes() { return Some(Self::$variant); })*
                None
            }
        }

        impl ::std::fmt::Display for $name {
            fn fmt(&self, f: &mut ::std::fmt::Formatter<'_>) -> ::std::fmt::Result {
                f.write_str(self.keyword())
            }
        }
    };
}
