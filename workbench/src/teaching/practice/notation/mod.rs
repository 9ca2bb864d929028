//! Reads answers as students write them by hand.

mod latex;
mod products;
#[cfg(test)]
mod tests;
mod vocabulary;

use std::ops::Range;

use halfarrow_model::diagnostic::excerpt;
use halfarrow_model::names::with_names_replaced;
use halfarrow_symbolic::{Token, parse_expression, tokens};
pub use vocabulary::{Vocabulary, value_text};

/// In characters. Splitting words takes the square of their length.
const MAX_LENGTH: usize = 4000;
/// A rate is looked for in so many characters of a side.
const MAX_LEFT: usize = 200;
const MAX_LINKS: usize = 8;

/// What was typed, as the program takes it.
#[derive(Clone, Debug, PartialEq)]
pub struct Reading {
    /// An expression in the model's own names.
    pub meaning: String,
    /// In the student's names and order.
    pub latex: String,
}

/// One state equation.
pub struct Equation {
    /// In the model's own names.
    pub state: String,
    pub rate: String,
    pub latex: String,
}

impl Vocabulary {
    /// The error is a clause that says why it cannot be read.
    pub fn read(&self, text: &str) -> Result<Reading, String> {
        if text.chars().count() > MAX_LENGTH {
            return Err(format!("it has more than {MAX_LENGTH} characters"));
        }
        let explicit = products::written_out(self, &without_braces(text.trim_end().trim_end_matches('.')))?;
        let tree = parse_expression(&explicit).map_err(|error| error.message)?;
        let meaning = with_names_replaced(&explicit, |name| self.meanings(name).first().cloned());
        Ok(Reading { meaning, latex: latex::of(&tree) })
    }

    /// It may start with `G(s) =`, and be given in several forms that are joined by `=`.
    pub fn read_function(&self, text: &str) -> Result<Vec<Reading>, String> {
        let links = Vec::from_iter(text.split(['=', '≈']));
        let is_name = |side: &str| matches!(Vec::from_iter(tokens(&side.replace("(s)", "")))[..], [(Token::Name, _)]);
        let is_label = links.len() > 1 && without_braces(links[0]).splitn(2, '/').all(is_name);
        links[usize::from(is_label)..].iter().take(MAX_LINKS).map(|link| self.read(link)).collect()
    }

    /// The rate may be one term among others, as in `L di/dt + R i = V`. Of a chain, the last link counts.
    pub fn read_equation(&self, line: &str) -> Result<Equation, String> {
        let unread = || {
            format!("`{}` does not start with the rate of a state; write `x' = …` or `dx/dt = …`", excerpt(line.trim()))
        };
        let (left, rest) = line.split_once('=').filter(|sides| sides.0.len() < MAX_LEFT).ok_or_else(unread)?;
        let mut sides = [left, rest.rsplit('=').next().unwrap_or(rest)].map(without_braces);
        let mut fault = None;
        let mut found = None;
        for (side, text) in sides.iter().enumerate() {
            for (span, name) in rates_in(text) {
                match self.variable(&name) {
                    Ok(state) => found = found.or(Some((side, span, name, state))),
                    Err(why) => _ = fault.get_or_insert(why),
                }
            }
        }
        let (side, span, name, state) = found.ok_or_else(|| fault.unwrap_or_else(unread))?;
        sides[side].replace_range(span, &format!(" der({name})"));
        let [left, right] = [self.read(&sides[0])?, self.read(&sides[1])?];
        let written = format!("der({state})");
        let rate = if left.meaning.trim() == written {
            right.meaning
        } else {
            let difference = format!("({}) - ({})", left.meaning, right.meaning);
            let [without, with] = ["0", "1"].map(|rate| difference.replace(&written, rate));
            format!("({without})/(({without}) - ({with}))")
        };
        Ok(Equation { state, rate, latex: format!("{} = {}", left.latex, right.latex) })
    }
}

/// Whether a line has the rate of anything, and so is meant as a state equation.
pub fn has_rate(line: &str) -> bool {
    line.contains('=') && line.split('=').any(|side| rates_in(&without_braces(side)).next().is_some())
}

/// Each stretch of text that could be one, with the name in it. One may begin within a word, as in `mv'`.
fn rates_in(text: &str) -> impl Iterator<Item = (Range<usize>, String)> {
    const MOST_TOKENS: usize = 7;
    let starts = text.char_indices().take(MAX_LEFT).filter(|(_, first)| first.is_alphabetic());
    starts.filter_map(|(start, _)| {
        let ends = Vec::from_iter(tokens(&text[start..]).take(MOST_TOKENS).map(|(_, span)| start + span.end));
        ends.into_iter().rev().find_map(|end| Some((start..end, differentiated(&text[start..end])?)))
    })
}

/// One to a line, or parted by `;` or `,`. Any numbers before them are left out.
pub fn equations_in(text: &str) -> Vec<&str> {
    let mut depth = 0_usize;
    let mut is_end = |character: char| {
        match character {
            '(' => depth += 1,
            ')' => depth = depth.saturating_sub(1),
            '\n' => depth = 0,
            _ => {}
        }
        matches!(character, '\n' | ';') || (character == ',' && depth == 0)
    };
    let mut lines: Vec<&str> = Vec::new();
    let mut start = 0;
    for (at, character) in text.char_indices().chain([(text.len(), '\n')]) {
        // A comma that no equation follows is a decimal one, which is reported when it is read.
        let opens =
            || text[at..].split(['\n', ';']).next().is_some_and(|rest| rest.contains('=') || rest.trim() == ",");
        let is_decimal = || text[at + 1..].starts_with(|next: char| next.is_ascii_digit());
        if is_end(character) && (character != ',' || (opens() && !is_decimal())) {
            lines.push(unnumbered(text[start..at].trim()));
            start = (at + 1).min(text.len());
        }
    }
    lines.retain(|line| !line.is_empty());
    lines
}

fn unnumbered(line: &str) -> &str {
    let digits = line.strip_prefix('(').unwrap_or(line);
    let rest = digits.trim_start_matches(|character: char| character.is_ascii_digit());
    let marked = rest.strip_prefix([')', '.', ':']).filter(|after| rest.len() < digits.len() && after.starts_with(' '));
    marked.map_or(line, str::trim_start)
}

/// `C_{tyre}` as `C_tyre`, and `s^{2}` as `s^(2)`.
fn without_braces(text: &str) -> String {
    let mut plain = String::new();
    let mut is_in_subscript = false;
    for character in text.chars() {
        match character {
            '{' if plain.ends_with('_') => is_in_subscript = true,
            '}' if is_in_subscript => is_in_subscript = false,
            '{' => plain.push('('),
            '}' => plain.push(')'),
            _ => plain.push(character),
        }
    }
    plain
}

/// The `x` of `der(x)`, `x'`, `dx/dt`, `d(x)/dt`, `d/dt x`, `x_dot`, `xdot` or `ẋ`.
fn differentiated(left: &str) -> Option<String> {
    const DOTTED: [(char, char); 6] = [('ṗ', 'p'), ('ẋ', 'x'), ('ḟ', 'f'), ('ė', 'e'), ('ẇ', 'w'), ('Ṫ', 'T')];
    let left = left.trim();
    let packed: String = left.chars().filter(|character| !character.is_whitespace()).collect();
    let undotted = || {
        let plain = |character| DOTTED.iter().find(|pair| pair.0 == character).map_or(character, |pair| pair.1);
        let name = left.replacen("_dot", "", 1).replacen("dot", "", 1).replace(['\u{307}', '\'', '′', '’'], "");
        let is_second = left.matches(['\u{307}', '\'', '′', '’']).count() > 1;
        Some(name.chars().map(plain).collect::<String>()).filter(|name| name != left && !is_second)
    };
    let inner = (packed.strip_prefix("der").filter(|rest| rest.starts_with('(')))
        .or_else(|| packed.strip_prefix("d/dt"))
        .or_else(|| packed.strip_prefix('d')?.strip_suffix("/dt"))
        .map(String::from)
        .or_else(undotted)?;
    let inner = inner.trim().trim_end_matches("(t)");
    let bare = inner.strip_prefix('(').and_then(|rest| rest.strip_suffix(')')).unwrap_or(inner);
    matches!(Vec::from_iter(tokens(bare))[..], [(Token::Name, _)]).then(|| bare.trim().into())
}
