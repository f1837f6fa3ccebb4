//! Splitting rule text into tokens.

use crate::error::{Checked, Fault};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum TokenKind {
    Name,
    Number,
    Symbol,
    /// A `///` comment, less its slashes.
    Doc,
    End,
}

#[derive(Clone, Copy)]
pub(super) struct Token<'a> {
    pub kind: TokenKind,
    pub text: &'a str,
}

/// Symbols that a `u` or an `s` must follow, longest first.
const SIGNED_SYMBOLS: [&str; 7] = [">>", "<=", ">=", "<", ">", "/", "%"];
const SYMBOLS: [&str; 23] = [
    "=>", "==", "!=", "&&", "||", "<<", "(", ")", "[", "]", ",", ":", ".", "@", "=", "+", "-", "*", "&", "|", "^", "~",
    "!",
];

fn is_word(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_'
}

pub(super) fn tokens(text: &str) -> Checked<'_, Vec<Token<'_>>> {
    let mut tokens = Vec::new();
    let mut rest = text.trim_start_matches('\u{feff}').trim_ascii_start();
    while let Some(first) = rest.chars().next() {
        let run = |test: fn(char) -> bool| rest.find(|c| !test(c)).unwrap_or(rest.len());
        let (kind, len) = match first {
            '/' if rest.starts_with("//") => (TokenKind::Doc, run(|c| c != '\n' && c != '\r')),
            '0'..='9' => (TokenKind::Number, run(|c| is_word(c) || c == '.')),
            _ if is_word(first) => (TokenKind::Name, run(is_word)),
            _ => (TokenKind::Symbol, symbol_len(rest)?),
        };
        let text = &rest[..len];
        if kind != TokenKind::Doc {
            tokens.push(Token { kind, text });
        } else if let Some(doc) = text.strip_prefix("///") {
            tokens.push(Token { kind, text: doc.trim() });
        }
        rest = rest[len..].trim_ascii_start();
    }
    tokens.push(Token { kind: TokenKind::End, text: &text[text.trim_ascii_end().len()..][..0] });
    Ok(tokens)
}

fn symbol_len(rest: &str) -> Checked<'_, usize> {
    if let Some(symbol) = SYMBOLS.iter().find(|&symbol| rest.starts_with(symbol)) {
        return Ok(symbol.len());
    }
    let Some(symbol) = SIGNED_SYMBOLS.iter().find(|&symbol| rest.starts_with(symbol)) else {
        return Err(Fault::new(rest, "this character has no meaning in a rule"));
    };
    match rest[symbol.len()..].strip_prefix(['u', 's']) {
        Some(after) if !after.starts_with(is_word) => Ok(symbol.len() + 1),
        _ => Err(Fault::new(rest, format!("say whether this is unsigned or signed: `{symbol}u` or `{symbol}s`"))),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_comment_ends_at_any_kind_of_line_end() {
        for end in ["\n", "\r\n", "\r"] {
            let text = format!("// a remark{end}rule");
            assert_eq!(tokens(&text).ok().map(|tokens| tokens[0].text), Some("rule"));
        }
    }
}
