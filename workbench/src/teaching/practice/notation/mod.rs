//! Reads answers as students write them by hand.

mod latex;
mod products;
#[cfg(test)]
mod tests;
mod vocabulary;

use halfarrow_model::diagnostic::excerpt;
use halfarrow_model::names::with_names_replaced;
use halfarrow_symbolic::{Token, latex_name, parse_expression, tokens};
pub use vocabulary::{Vocabulary, value_text};

/// In characters. Splitting words takes the square of their length.
const MAX_LENGTH: usize = 4000;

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
        let explicit = products::written_out(self, &without_braces(text))?;
        let tree = parse_expression(&explicit).map_err(|error| error.message)?;
        let meaning = with_names_replaced(&explicit, |name| self.meanings(name).first().cloned());
        Ok(Reading { meaning, latex: latex::of(&tree) })
    }

    /// It may start with `G(s) =`.
    pub fn read_function(&self, text: &str) -> Result<Reading, String> {
        self.read(text.rsplit('=').next().unwrap_or_default())
    }

    /// The rate may have a factor, as in `L di/dt = V - R i`.
    pub fn read_equation(&self, line: &str) -> Result<Equation, String> {
        let unread = || {
            format!("`{}` does not start with the rate of a state; write `x' = …` or `dx/dt = …`", excerpt(line.trim()))
        };
        let (left, right) = line.split_once('=').filter(|sides| sides.0.len() < 200).ok_or_else(unread)?;
        let left = without_braces(left);
        let splits = left.char_indices().filter_map(|(at, _)| Some((at, differentiated(&left[at..])?)));
        let mut fault = None;
        for (at, name) in splits {
            let factor = left[..at].trim().trim_end_matches(['*', '·', '×']);
            let factor = (!factor.is_empty()).then(|| self.read(factor)).transpose();
            match (self.variable(&name), factor) {
                (Ok(state), Ok(factor)) => {
                    let right = self.read(right)?;
                    let dotted = latex_name(&format!("der({name})"));
                    let (rate, factor) = match factor {
                        Some(factor) => {
                            let is_sum = factor.latex.contains(['+', '-']) && !factor.latex.starts_with("\\frac");
                            let latex = if is_sum { latex::bracketed(&factor.latex) } else { factor.latex };
                            (format!("({})/({})", right.meaning, factor.meaning), latex + "\\,")
                        }
                        None => (right.meaning, String::new()),
                    };
                    return Ok(Equation { state, rate, latex: format!("{factor}{dotted} = {}", right.latex) });
                }
                (Err(why), _) | (_, Err(why)) => _ = fault.get_or_insert(why),
            }
        }
        Err(fault.unwrap_or_else(unread))
    }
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
        let opens = || text[at..].split(['\n', ';']).next().is_some_and(|rest| rest.contains('=') || rest.trim() == ",");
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
