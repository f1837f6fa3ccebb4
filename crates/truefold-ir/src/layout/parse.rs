//! Reads a data layout string.

use super::data_layout::Alignments;
use super::{Align, DataLayout, FunctionPointerAlign, PointerLayout};

/// Why a data layout string is not valid.
#[derive(Clone, PartialEq, Eq, Debug, thiserror::Error)]
#[error("in the data layout, at '{part}': {cause}")]
pub struct LayoutError {
    part: String,
    cause: &'static str,
}

type Parsed<T> = Result<T, &'static str>;

impl DataLayout {
    /// Reads the string of `target datalayout`.
    pub fn parse(text: impl AsRef<[u8]>) -> Result<Self, LayoutError> {
        let error = |part: &str, cause| LayoutError { part: part.escape_debug().to_string(), cause };
        let text = text.as_ref();
        let text = str::from_utf8(text).map_err(|_| error(&String::from_utf8_lossy(text), "it is not UTF-8"))?;
        let mut layout = Self { text: text.into(), ..Self::default() };
        let mut unstable = Vec::new();
        for part in text.split('-').filter(|_| !text.is_empty()) {
            match part.strip_prefix("ni") {
                Some(spaces) => non_integral_spaces(spaces).map(|spaces| unstable.extend(spaces)),
                None => layout.apply(part),
            }
            .map_err(|cause| error(part, cause))?;
        }
        for space in unstable {
            let pointer = PointerLayout { unstable: true, external_state: false, ..*layout.pointer(space) };
            set(&mut layout.pointers, space, pointer);
        }
        Ok(layout)
    }

    fn apply(&mut self, part: &str) -> Parsed<()> {
        let mut chars = part.chars();
        let letter = chars.next().ok_or("a specification is empty")?;
        let rest = chars.as_str();
        let fields: Vec<_> = rest.split(':').collect();
        match (letter, &fields[..]) {
            ('e' | 'E', [""]) => self.big_endian = letter == 'E',
            ('s', _) | ('m', ["", "e" | "l" | "m" | "o" | "x" | "w" | "a"]) => {}
            ('m', _) => return Err("the mangling must be one of m:e, m:l, m:m, m:o, m:x, m:w and m:a"),
            ('P', [space]) => self.program_space = address_space(space)?,
            ('A', [space]) => self.alloca_space = address_space(space)?,
            ('G', [space]) => self.globals_space = address_space(space)?,
            ('S', [bits]) => self.stack_align = Some(alignment(bits)?),
            ('F', [_]) => {
                let bits = rest.strip_prefix(['i', 'n']).ok_or("'F' must be followed by 'i' or 'n'")?;
                let follows_function = rest.starts_with('n');
                self.function_pointer_align = Some(FunctionPointerAlign { align: alignment(bits)?, follows_function });
            }
            ('n', widths) => self.legal_ints.extend(widths.iter().map(|bits| size(bits)).collect::<Parsed<Vec<_>>>()?),
            ('a', ["" | "0", abi, preferred @ ..]) if preferred.len() <= 1 => {
                self.aggregates = alignments(if *abi == "0" { "8" } else { abi }, preferred.first())?;
            }
            ('i' | 'f' | 'v', [bits, abi, preferred @ ..]) if preferred.len() <= 1 => {
                let (width, aligns) = (size(bits)?, alignments(abi, preferred.first())?);
                match letter {
                    'i' if width == 8 && aligns.abi != Align::ONE => return Err("i8 must be aligned to 8 bits"),
                    'i' => set(&mut self.ints, width, aligns),
                    'f' => set(&mut self.floats, width, aligns),
                    _ => set(&mut self.vectors, width, aligns),
                }
            }
            ('p', [head, bits, abi, more @ ..]) if more.len() <= 2 => self.apply_pointer(head, bits, abi, more)?,
            ('e' | 'E' | 'P' | 'A' | 'G' | 'S' | 'F' | 'a' | 'i' | 'f' | 'v' | 'p', _) => {
                return Err("the specification has the wrong fields");
            }
            _ => return Err("no specification starts with this letter"),
        }
        Ok(())
    }

    /// `p[flags][space][(name)]:size:abi[:preferred[:index]]`
    fn apply_pointer(&mut self, head: &str, bits: &str, abi: &str, more: &[&str]) -> Parsed<()> {
        let (head, name) = head.split_once('(').map_or((head, None), |(head, name)| (head, Some(name)));
        let number = head.trim_start_matches(['u', 'e']);
        let space = if number.is_empty() { 0 } else { address_space(number)? };
        let (unstable, external_state) = (head.contains('u'), head.contains('e'));
        if space == 0 && (unstable || external_state) {
            return Err("address space 0 must be integral");
        }
        if let Some(name) = name {
            let name = name.strip_suffix(')').filter(|name| !name.is_empty()).ok_or("expected a name and ')'")?;
            if matches!(name, "A" | "G" | "P") || self.named_space(name.as_bytes()).is_some() {
                return Err("the name of the address space is taken");
            }
            self.space_names.push((space, name.into()));
        }
        let (width, Alignments { abi, preferred }) = (size(bits)?, alignments(abi, more.first())?);
        let index_width = more.get(1).map_or(Ok(width), |bits| size(bits))?;
        if index_width > width {
            return Err("the index is wider than the pointer");
        }
        set(&mut self.pointers, space, PointerLayout { width, index_width, abi, preferred, unstable, external_state });
        Ok(())
    }
}

fn set<T>(table: &mut Vec<(u32, T)>, key: u32, value: T) {
    match table.binary_search_by_key(&key, |entry| entry.0) {
        Ok(at) => table[at].1 = value,
        Err(at) => table.insert(at, (key, value)),
    }
}

fn non_integral_spaces(fields: &str) -> Parsed<Vec<u32>> {
    let fields = fields.strip_prefix(':').ok_or("'ni' must be followed by ':' and an address space")?;
    let spaces = fields.split(':').map(address_space).collect::<Parsed<Vec<_>>>()?;
    if spaces.contains(&0) { Err("address space 0 must be integral") } else { Ok(spaces) }
}

fn number_below(digits: &str, limit: u32) -> Option<u32> {
    digits.parse().ok().filter(|&number| number < limit && !digits.starts_with('+'))
}

fn address_space(digits: &str) -> Parsed<u32> {
    number_below(digits, 1 << 24).ok_or("an address space must be a number below 2^24")
}

fn size(digits: &str) -> Parsed<u32> {
    number_below(digits, 1 << 24).filter(|&bits| bits > 0).ok_or("a size must be a number from 1 to 2^24 - 1")
}

fn alignment(digits: &str) -> Parsed<Align> {
    let bytes = number_below(digits, 1 << 16).filter(|bits| bits % 8 == 0).map(|bits| u64::from(bits / 8));
    bytes.and_then(Align::from_bytes).ok_or("an alignment must be a power of two from 8 to 32768 bits")
}

fn alignments(abi: &str, preferred: Option<&&str>) -> Parsed<Alignments> {
    let abi = alignment(abi)?;
    let preferred = preferred.map_or(Ok(abi), |bits| alignment(bits))?;
    if preferred < abi { Err("the preferred alignment is below the least") } else { Ok(Alignments { abi, preferred }) }
}
