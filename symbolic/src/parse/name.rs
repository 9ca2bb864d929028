//! Names: Unicode identifiers, with one spelling for those that look alike.

use std::borrow::Cow;

use unicode_normalization::UnicodeNormalization;

/// The words that are operators, so never names.
pub const LOGIC_WORDS: [&str; 3] = ["and", "or", "not"];

/// The spelling under which a name is known: without spaces around it, composed (so the ohm sign is an omega), with
/// the micro sign as mu and `R₁` as `R1`.
pub fn normal_name(name: &str) -> Cow<'_, str> {
    let name = name.trim_matches(is_space);
    if name.is_ascii() {
        return name.into();
    }
    let plain = |character| match character {
        '\u{b5}' => '\u{3bc}',
        '₀'..='₉' => char::from(b'0' + (u32::from(character) - u32::from('₀')) as u8),
        _ => character,
    };
    name.chars().filter(|&character| !is_invisible(character)).map(plain).nfc().collect::<String>().into()
}

pub fn is_name(text: &str) -> bool {
    text.starts_with(starts_name) && text.chars().all(continues_name) && !LOGIC_WORDS.contains(&text)
}

pub(super) fn starts_name(character: char) -> bool {
    character == '_' || unicode_ident::is_xid_start(character)
}

/// Unicode lets a middle dot continue an identifier, but here it multiplies.
pub(super) fn continues_name(character: char) -> bool {
    (unicode_ident::is_xid_continue(character) && !matches!(character, '\u{b7}' | '\u{387}'))
        || matches!(character, '₀'..='₉')
}

pub(super) fn is_space(character: char) -> bool {
    character.is_whitespace() || is_invisible(character)
}

pub fn is_invisible(character: char) -> bool {
    matches!(character, '\u{200b}' | '\u{2060}' | '\u{feff}')
}
