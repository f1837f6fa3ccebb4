//! Text that is put together once and copied many times.

use super::text::Text;

/// Most pieces are no longer than this, and are copied at this size.
const STRIDE: usize = 32;

/// Where a piece of text lies in a [`Pool`]. The default is a piece that has not been made.
#[derive(Clone, Copy, Default)]
pub(super) struct Span {
    start: u32,
    end: u32,
}

impl Span {
    #[inline]
    pub fn is_made(self) -> bool {
        self.end != 0
    }
}

/// `type value`, as an operand is written in full.
#[derive(Clone, Copy, Default)]
pub(super) struct Operand {
    whole: Span,
    value_start: u32,
}

/// A part of an [`Operand`].
#[derive(Clone, Copy)]
pub(super) enum Part {
    Whole,
    Value,
    /// The value without its sigil.
    Label,
}

impl Operand {
    #[inline]
    pub fn part(self, part: Part) -> Span {
        match part {
            Part::Whole => self.whole,
            Part::Value => Span { start: self.value_start, end: self.whole.end },
            Part::Label => Span { start: self.value_start + 1, end: self.whole.end },
        }
    }
}

/// Pieces of text, end to end.
#[derive(Default)]
pub(super) struct Pool(Text);

impl Pool {
    pub fn clear(&mut self) {
        self.0.0.clear();
    }

    #[inline]
    fn mark(&self) -> u32 {
        self.0.len().try_into().expect("the distinct operands of a module spell less than 4 GiB")
    }

    /// Keeps what `spell` writes.
    #[inline]
    pub fn add(&mut self, spell: impl FnOnce(&mut Text)) -> Span {
        let start = self.mark();
        spell(&mut self.0);
        Span { start, end: self.mark() }
    }

    /// Keeps a type and a value, with a space between them.
    #[inline]
    pub fn add_operand(&mut self, ty: impl FnOnce(&mut Text), value: impl FnOnce(&mut Text)) -> Operand {
        let start = self.add(ty).start;
        self.0.put(" ");
        let value = self.add(value);
        Operand { whole: Span { start, end: value.end }, value_start: value.start }
    }

    /// Copies a piece to the output.
    #[inline(always)]
    pub fn paste(&self, out: &mut Text, span: Span) {
        let (rest, len) = (&self.0.0[span.start as usize..], (span.end - span.start) as usize);
        match rest.first_chunk::<STRIDE>() {
            Some(bytes) if len <= STRIDE => out.put_prefix(bytes, len),
            _ => out.put(&rest[..len]),
        };
    }
}

/// The text of each entry of a table, made when it is first needed.
#[derive(Default)]
pub(super) struct Memo {
    pool: Pool,
    spans: Vec<Span>,
}

impl Memo {
    /// Writes the text of the entry at `index`, which `spell` is asked for once.
    #[inline(always)]
    pub fn put(&mut self, out: &mut Text, index: usize, spell: impl FnOnce(&mut Text)) {
        let known = self.spans.get(index).copied().filter(|span| span.is_made());
        let span = known.unwrap_or_else(|| self.make(index, spell));
        self.pool.paste(out, span);
    }

    #[cold]
    fn make(&mut self, index: usize, spell: impl FnOnce(&mut Text)) -> Span {
        self.spans.resize(self.spans.len().max(index + 1), Span::default());
        self.spans[index] = self.pool.add(spell);
        self.spans[index]
    }
}
