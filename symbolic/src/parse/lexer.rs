//! Cuts an expression into tokens. Signs pasted from a typeset page become the ones on a keyboard.

use std::ops::Range;

use super::name::{continues_name, is_space, starts_name};
use crate::Function;

const MINUS_SIGNS: [char; 5] = ['-', '−', '–', '‐', '‑'];
const RAISED: &str = "⁰¹²³⁴⁵⁶⁷⁸⁹⁻⁺";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Token {
    Number,
    /// With its dots: `J.p` is one name.
    Name,
    /// `[m/s]`, with the brackets.
    Unit,
    /// An exponent in raised digits.
    Raised,
    Plus,
    Minus,
    Times,
    Divide,
    Caret,
    Root,
    Open,
    Close,
    Comma,
    Equals,
    Comparison(Function),
    And,
    Or,
    Not,
    Unknown,
    End,
}

/// Each with its bytes. The text need not be well formed.
pub fn tokens(text: &str) -> impl Iterator<Item = (Token, Range<usize>)> {
    std::iter::successors(Some(next_token(text, 0)), |(_, span)| Some(next_token(text, span.end)))
        .take_while(|(token, _)| *token != Token::End)
}

/// The first token at or after `start`, and its bytes.
pub(super) fn next_token(text: &str, start: usize) -> (Token, Range<usize>) {
    let rest = text[start..].trim_start_matches(is_space);
    let start = text.len() - rest.len();
    let (token, after) = split_token(rest);
    (token, start..text.len() - after.len())
}

fn split_token(text: &str) -> (Token, &str) {
    use Function::*;
    let Some(first) = text.chars().next() else { return (Token::End, text) };
    let rest = &text[first.len_utf8()..];
    let token = match first {
        '0'..='9' => return (Token::Number, after_number(text)),
        '.' if rest.starts_with(is_digit) => return (Token::Number, after_number(text)),
        '*' if rest.starts_with('*') => return (Token::Caret, &rest[1..]),
        '<' if rest.starts_with('=') => return (Token::Comparison(LessEqual), &rest[1..]),
        '>' if rest.starts_with('=') => return (Token::Comparison(GreaterEqual), &rest[1..]),
        '=' if rest.starts_with('=') => return (Token::Comparison(Equal), &rest[1..]),
        '!' if rest.starts_with('=') => return (Token::Comparison(NotEqual), &rest[1..]),
        '[' => match rest.find(['[', ']']) {
            Some(end) if rest[end..].starts_with(']') => return (Token::Unit, &rest[end + 1..]),
            _ => Token::Unknown,
        },
        '+' => Token::Plus,
        '*' | '×' | '·' | '⋅' | '∙' | '•' | '∗' | '\u{387}' => Token::Times,
        '/' | '÷' | '∕' | '⁄' => Token::Divide,
        '^' => Token::Caret,
        '√' => Token::Root,
        '(' => Token::Open,
        ')' => Token::Close,
        ',' => Token::Comma,
        '=' => Token::Equals,
        '<' => Token::Comparison(Less),
        '>' => Token::Comparison(Greater),
        '≤' => Token::Comparison(LessEqual),
        '≥' => Token::Comparison(GreaterEqual),
        '≠' => Token::Comparison(NotEqual),
        _ if MINUS_SIGNS.contains(&first) => Token::Minus,
        _ if RAISED.contains(first) => return (Token::Raised, text.trim_start_matches(|next| RAISED.contains(next))),
        _ if starts_name(first) => return split_word(text),
        _ => Token::Unknown,
    };
    (token, rest)
}

fn split_word(text: &str) -> (Token, &str) {
    let mut rest = text.trim_start_matches(continues_name);
    while let Some(member) = rest.strip_prefix('.').filter(|member| member.starts_with(starts_name)) {
        rest = member.trim_start_matches(continues_name);
    }
    let token = match &text[..text.len() - rest.len()] {
        "and" => Token::And,
        "or" => Token::Or,
        "not" => Token::Not,
        _ => Token::Name,
    };
    (token, rest)
}

fn after_number(text: &str) -> &str {
    let mut rest = text.trim_start_matches(is_digit);
    if let Some(fraction) = rest.strip_prefix('.') {
        rest = fraction.trim_start_matches(is_digit);
    }
    let exponent = rest
        .strip_prefix(['e', 'E'])
        .map(|signed| signed.strip_prefix(|sign| sign == '+' || MINUS_SIGNS.contains(&sign)).unwrap_or(signed));
    exponent.filter(|digits| digits.starts_with(is_digit)).map_or(rest, |digits| digits.trim_start_matches(is_digit))
}

pub(super) fn is_digit(character: char) -> bool {
    character.is_ascii_digit()
}

/// A number or a raised exponent in ASCII.
pub(super) fn plain_digits(text: &str) -> String {
    let plain = |character| match RAISED.chars().zip("0123456789-+".chars()).find(|pair| pair.0 == character) {
        Some((_, lowered)) => lowered,
        None if MINUS_SIGNS.contains(&character) => '-',
        None => character.to_ascii_lowercase(),
    };
    if text.is_ascii() { text.to_ascii_lowercase() } else { text.chars().map(plain).collect() }
}
