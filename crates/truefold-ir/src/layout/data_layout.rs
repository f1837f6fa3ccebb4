//! What a `target datalayout` string says.

use super::Align;

/// The least alignment of a type, and the one that it is given when there is a choice.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(super) struct Alignments {
    pub abi: Align,
    pub preferred: Align,
}

impl Alignments {
    pub fn both(align: Align) -> Self {
        Self { abi: align, preferred: align }
    }
}

/// The pointers of one address space.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct PointerLayout {
    /// The width of a pointer.
    pub width: u32,
    /// The width of an offset, and of the address.
    pub index_width: u32,
    /// The least alignment.
    pub abi: Align,
    /// The alignment when there is a choice.
    pub preferred: Align,
    /// Whether a pointer's bits may change while it points to the same place.
    pub unstable: bool,
    /// Whether a pointer has state that is not in its bits.
    pub external_state: bool,
}

/// The alignment of a function's address.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct FunctionPointerAlign {
    /// What holds for any function.
    pub align: Align,
    /// Whether the function's own alignment holds too.
    pub follows_function: bool,
}

/// A parsed data layout. The default is that of the empty string.
#[derive(Clone, Debug)]
pub struct DataLayout {
    pub(super) text: String,
    /// Whether the most significant byte comes first.
    pub big_endian: bool,
    /// The natural alignment of the stack.
    pub stack_align: Option<Align>,
    /// The alignment of the addresses of functions.
    pub function_pointer_align: Option<FunctionPointerAlign>,
    /// The address space of functions.
    pub program_space: u32,
    /// The address space of `alloca`.
    pub alloca_space: u32,
    /// The address space of new global variables.
    pub globals_space: u32,
    /// Sorted by address space, and so space 0 is first.
    pub(super) pointers: Vec<(u32, PointerLayout)>,
    pub(super) space_names: Vec<(u32, String)>,
    /// Sorted by width, as are the next two.
    pub(super) ints: Vec<(u32, Alignments)>,
    pub(super) floats: Vec<(u32, Alignments)>,
    pub(super) vectors: Vec<(u32, Alignments)>,
    pub(super) aggregates: Alignments,
    pub(super) legal_ints: Vec<u32>,
}

impl Default for DataLayout {
    fn default() -> Self {
        let align = |bits: u32| Align::from_trailing_zeros((bits / 8).trailing_zeros());
        let natural = |bits| (bits, Alignments::both(align(bits)));
        let (abi, preferred) = (align(64), align(64));
        let pointer =
            PointerLayout { width: 64, index_width: 64, abi, preferred, unstable: false, external_state: false };
        Self {
            text: String::new(),
            big_endian: false,
            stack_align: None,
            function_pointer_align: None,
            program_space: 0,
            alloca_space: 0,
            globals_space: 0,
            pointers: vec![(0, pointer)],
            space_names: Vec::new(),
            ints: vec![natural(8), natural(16), natural(32), (64, Alignments { abi: align(32), preferred })],
            floats: [16, 32, 64, 128].map(natural).into(),
            vectors: [64, 128].map(natural).into(),
            aggregates: Alignments { abi: Align::ONE, preferred },
            legal_ints: Vec::new(),
        }
    }
}

impl DataLayout {
    /// The string that this was parsed from.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// The pointers of an address space. One that the layout does not mention is like space 0.
    #[inline]
    pub fn pointer(&self, address_space: u32) -> &PointerLayout {
        let listed = (address_space != 0).then(|| self.pointers.binary_search_by_key(&address_space, |entry| entry.0));
        &self.pointers[listed.and_then(Result::ok).unwrap_or(0)].1
    }

    /// Whether a pointer into this address space is more than an integer address.
    pub fn is_non_integral(&self, address_space: u32) -> bool {
        let pointer = self.pointer(address_space);
        pointer.unstable || pointer.external_state
    }

    /// The widths of the target's native integers.
    pub fn legal_ints(&self) -> &[u32] {
        &self.legal_ints
    }

    /// The address space that `addrspace("name")` means.
    pub fn named_space(&self, name: &[u8]) -> Option<u32> {
        match name {
            b"A" => Some(self.alloca_space),
            b"G" => Some(self.globals_space),
            b"P" => Some(self.program_space),
            _ => self.space_names.iter().find(|(_, known)| known.as_bytes() == name).map(|(space, _)| *space),
        }
    }

    /// The entry for the narrowest integer that is wide enough, or else the widest.
    #[inline]
    pub(super) fn int_alignments(&self, width: u32) -> Alignments {
        let at = self.ints.partition_point(|(listed, _)| *listed < width);
        self.ints[at.min(self.ints.len() - 1)].1
    }
}
