//! Finds where each top-level entity starts, so that they can be parsed in any order and in parallel.
//!
//! [`guess`] trusts the way that LLVM lays text out, and hardly looks at it. The parser checks that each entity ends
//! where the next starts, so a wrong guess fails to parse, and [`scan`] then finds the entities token by token.

use memchr::{memchr, memchr_iter, memmem};
use rayon::prelude::*;

use super::lexer::Lexer;
use super::token::Kind;

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(super) enum EntityKind {
    /// The target, the source's name, module assembly, or text that starts no entity.
    Setting,
    Type,
    Comdat,
    Attributes,
    /// A variable, an alias, an ifunc or a function.
    Global,
    NamedMetadata,
    /// A run of numbered metadata nodes.
    Nodes,
    UseListOrder,
    Summary,
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(super) struct Entity {
    pub kind: EntityKind,
    pub start: usize,
    /// Where the next entity starts.
    pub end: usize,
}

/// About how much text one thread takes of a run of nodes.
const RUN_BYTES: usize = 1 << 16;

/// About how much text one thread outlines.
const PIECE_BYTES: usize = 1 << 19;

struct Outline(Vec<Entity>, usize);

impl Outline {
    fn start(&mut self, kind: EntityKind, start: usize) {
        if let Some(last) = self.0.last_mut() {
            if (last.kind, kind) == (EntityKind::Nodes, EntityKind::Nodes) && start - last.start < RUN_BYTES {
                return;
            }
            last.end = start;
        }
        self.0.push(Entity { kind, start, end: self.1 });
    }

    /// Starts with whatever comes before the first entity, which should be nothing.
    fn new(source: &[u8], start: usize) -> Self {
        Self(vec![Entity { kind: EntityKind::Setting, start, end: source.len() }], source.len())
    }
}

#[inline]
fn keyword_kind(word: &[u8]) -> Option<EntityKind> {
    Some(match word {
        b"define" | b"declare" => EntityKind::Global,
        b"attributes" => EntityKind::Attributes,
        b"target" | b"source_filename" | b"module" => EntityKind::Setting,
        b"uselistorder" | b"uselistorder_bb" => EntityKind::UseListOrder,
        _ => return None,
    })
}

fn sigil_kind(text: &[u8]) -> Option<EntityKind> {
    Some(match text {
        [b'%', ..] => EntityKind::Type,
        [b'$', ..] => EntityKind::Comdat,
        [b'@', ..] => EntityKind::Global,
        [b'!', b'0'..=b'9' | ..=b' ', ..] => EntityKind::Nodes,
        [b'!', ..] => EntityKind::NamedMetadata,
        [b'^', ..] => EntityKind::Summary,
        _ => return None,
    })
}

/// The entities, if each starts a line and each function ends with a brace that starts a line.
pub(super) fn guess(source: &[u8], start: usize) -> Option<Vec<Entity>> {
    let cut_after = |from: usize| {
        let found = memmem::find(&source[from..source.len().min(from + PIECE_BYTES / 8)], b"\ndefine ");
        found.map(|offset| from + offset + 1)
    };
    let inner = (PIECE_BYTES..source.len()).step_by(PIECE_BYTES).filter_map(cut_after);
    let cuts: Vec<_> = [start].into_iter().chain(inner).chain([source.len()]).collect();
    let pieces =
        cuts.par_windows(2).map(|ends| guess_piece(&source[..ends[1]], ends[0])).collect::<Option<Vec<_>>>()?;
    Some(pieces.into_iter().flatten().filter(|entity| entity.start < entity.end).collect())
}

fn guess_piece(source: &[u8], mut at: usize) -> Option<Vec<Entity>> {
    let next_line = |at: usize| source.get(at..).and_then(|rest| memchr(b'\n', rest)).map(|length| at + length + 1);
    let mut outline = Outline::new(source, at);
    // Where a leap over nodes last fell on something else, before which there is no point in leaping again.
    let mut missed = 0;
    loop {
        let line = &source[at..];
        let word = &line[..line.iter().take_while(|&&byte| byte.is_ascii_lowercase() || byte == b'_').count()];
        let kind = sigil_kind(line).or_else(|| keyword_kind(word));
        if let Some(kind) = kind {
            outline.start(kind, at);
        }
        if word == b"define" {
            at += memchr_iter(b'}', line).find(|&brace| line[brace - 1] == b'\n')?;
        } else if kind == Some(EntityKind::Nodes) && at >= missed {
            match next_line(at + RUN_BYTES) {
                Some(far) if sigil_kind(&source[far..]) == kind => at = far - 1,
                far => missed = far.unwrap_or(source.len()),
            }
        }
        let Some(next) = next_line(at) else { return Some(outline.0) };
        at = next;
    }
}

/// The entities, however the text is laid out.
pub(super) fn scan(source: &[u8], at: usize) -> Vec<Entity> {
    let (mut outline, mut lexer) = (Outline::new(source, at), Lexer::new(source, at));
    let mut depth = 0usize;
    loop {
        let token = lexer.token();
        let text = &source[token.start..token.end];
        lexer.move_to(token.end);
        let kind = match token.kind {
            Kind::End | Kind::Invalid(_) => return outline.0,
            Kind::Mark(brace @ (b'{' | b'}')) => {
                depth = if brace == b'{' { depth + 1 } else { depth.saturating_sub(1) };
                None
            }
            // A missing brace should not hide the functions that follow.
            Kind::Word if keyword_kind(text) == Some(EntityKind::Global) => {
                depth = 0;
                Some(EntityKind::Global)
            }
            Kind::Word if depth == 0 && lexer.first != b'(' => keyword_kind(text),
            _ if depth == 0 && lexer.first == b'=' => sigil_kind(text),
            _ => None,
        };
        if let Some(kind) = kind {
            outline.start(kind, token.start);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pieces_join_to_what_a_scan_finds() {
        let function = |n| format!("@g{n} = global i8 0\n\n; A comment.\ndefine void @f{n}() {{\n  ret void\n}}\n");
        let source: String = (0..3 * PIECE_BYTES / 64).map(function).collect();
        assert_eq!(guess(source.as_bytes(), 0).unwrap(), scan(source.as_bytes(), 0)[1..]);
    }
}
