//! SPICE's numbers and expressions, in our language.

use halfarrow_core::diagnostic::{Code, excerpt};

use super::Fault;
use super::cards::{Card, Dialect};
use super::circuit::{Circuit, Scope};

/// Longest first, each with its power of ten and our prefix for it.
const SCALES: [(&str, i32, &str); 11] = [
    ("meg", 6, "M"),
    ("t", 12, "T"),
    ("g", 9, "G"),
    ("k", 3, "k"),
    ("m", -3, "m"),
    ("u", -6, "u"),
    ("µ", -6, "u"),
    ("μ", -6, "u"),
    ("n", -9, "n"),
    ("p", -12, "p"),
    ("f", -15, "f"),
];

const SAME_FUNCTIONS: &str =
    "sin cos tan asin acos atan atan2 sinh cosh tanh exp ln log log10 sqrt abs sign floor min max if";
const OTHER_FUNCTIONS: [(&str, &str); 6] = [
    ("u", "step"),
    ("heaviside", "step"),
    ("uramp", "ramp"),
    ("sgn", "sign"),
    ("limit", "clamp"),
    ("ternary_fcn", "if"),
];

pub struct Number {
    digits: String,
    power: i32,
    prefix: &'static str,
    /// How another program would read it.
    doubt: Option<&'static str>,
}

impl Number {
    /// Letters after the scale are a unit, and mean nothing.
    pub fn read(word: &str) -> Option<Self> {
        let (sign, word) = word.strip_prefix('-').map_or(("", word.trim_start_matches('+')), |rest| ("-", rest));
        let (mantissa, rest) =
            word.split_at(word.find(|own: char| !own.is_ascii_digit() && own != '.').unwrap_or(word.len()));
        mantissa.parse::<f64>().ok()?;
        let exponent = rest.strip_prefix(['e', 'E']).map(|own| {
            let unsigned = own.strip_prefix(['+', '-']).unwrap_or(own);
            own.split_at(own.len() - unsigned.trim_start_matches(|own: char| own.is_ascii_digit()).len())
        });
        let (own_power, suffix) = exponent
            .and_then(|(power, suffix)| Some((i32::from(power.parse::<i16>().ok()?), suffix)))
            .unwrap_or((0, rest));
        let lower = suffix.to_lowercase();
        let (scale, power, prefix) = SCALES.into_iter().find(|own| lower.starts_with(own.0)).unwrap_or(("", 0, ""));
        let after = lower[scale.len()..].trim_start_matches(|own| scale.is_empty() && own == 'r');
        let unit = after.trim_start_matches(|own: char| own.is_ascii_digit());
        let decimals = &after[..after.len() - unit.len()];
        if !unit.chars().all(|own| own.is_ascii_alphabetic() || own == 'ω')
            || (!decimals.is_empty() && mantissa.contains('.'))
        {
            return None;
        }
        let point = if decimals.is_empty() { "" } else { "." };
        let zero = if mantissa.starts_with('.') { "0" } else { "" };
        let digits = format!("{sign}{zero}{}{point}{decimals}", mantissa.trim_end_matches('.'));
        if lower.starts_with("mil") {
            return Some(Self {
                digits: format!("{}", digits.parse::<f64>().ok()? * 254.0),
                power: own_power - 7,
                prefix: "",
                doubt: None,
            });
        }
        let doubt = match suffix {
            _ if !decimals.is_empty() => {
                Some("has its scale for a decimal point, as in LTspice; ngspice would drop the digits after it")
            }
            "M" => Some("is in thousandths, as in SPICE; for millions, write `meg`"),
            "F" => Some("is in femto, as in SPICE; for farads, leave the `F` off"),
            _ => None,
        };
        Some(Self { digits, power: own_power + power, prefix: if own_power == 0 { prefix } else { "" }, doubt })
    }

    pub fn bare(&self) -> String {
        if self.power == 0 { self.digits.clone() } else { format!("{}e{}", self.digits, self.power) }
    }

    fn with_unit(&self, unit: &str) -> String {
        if self.prefix.is_empty() {
            format!("{} {unit}", self.bare())
        } else {
            format!("{} {}{unit}", self.digits, self.prefix)
        }
    }
}

/// The value of a translated expression that is only a number.
pub fn number(text: &str) -> Option<f64> {
    text.parse().ok().filter(|value: &f64| value.is_finite() && !text.starts_with(char::is_alphabetic))
}

/// In brackets, unless it is a name or a number with no sign.
pub fn operand(text: &str) -> String {
    let is_whole = halfarrow_symbolic::is_name(text) || number(text).is_some_and(|value| value >= 0.0);
    if is_whole { text.into() } else { format!("({text})") }
}

impl Circuit<'_> {
    fn number(&self, word: &str) -> Option<Number> {
        match word.strip_suffix('M').filter(|_| self.deck.dialect == Dialect::Lcapy) {
            Some(digits) => Number::read(&format!("{digits}meg")),
            None => Number::read(word),
        }
    }

    /// A number gets the unit.
    pub fn quantity(&mut self, word: &str, unit: &str, at: (&Card, &Scope)) -> Result<String, Fault> {
        let bare = self.expression(word, at)?;
        Ok(self.number(word).map_or(bare, |own| own.with_unit(unit)))
    }

    /// A name that no `.param` gives is a symbol with no value.
    pub fn expression(&mut self, word: &str, (card, scope): (&Card, &Scope)) -> Result<String, Fault> {
        let refuse = |why: &str| card.error(Code::Syntax, &format!("`{}` {why}", excerpt(word)));
        let whole = word
            .strip_prefix('{')
            .and_then(|own| own.strip_suffix('}'))
            .filter(|own| !own.contains('{'))
            .unwrap_or(word);
        // By open bracket: whether it is that of `pow`.
        let (mut text, mut rest, mut brackets) = (String::new(), whole.trim(), Vec::new());
        let mut reads_circuit = false;
        while let Some(first) = rest.chars().next() {
            let (token, after) = rest.split_at(token_length(rest, first));
            let (lower, call) = (token.to_lowercase(), after.trim_start().strip_prefix('('));
            rest = after.trim_start();
            text += &match (&*lower, call) {
                _ if first.is_ascii_digit() || first == '.' => {
                    let number = self.number(token).ok_or_else(|| refuse("is not a number"))?;
                    self.warnings
                        .extend(number.doubt.map(|doubt| card.warning(&format!("`{}` {doubt}", excerpt(token)))));
                    number.bare()
                }
                ("v" | "i", Some(inside)) => {
                    let (names, after) = inside.split_once(')').ok_or_else(|| refuse("lacks a `)`"))?;
                    (rest, reads_circuit) = (after.trim_start(), true);
                    match (&*lower, &Vec::from_iter(names.split(',').map(str::trim))[..]) {
                        ("v", [only]) => self.voltage([only, "0"], (card, scope)),
                        ("v", [plus, minus]) => self.voltage([plus, minus], (card, scope)),
                        ("i", [device]) => self.current(device, (card, scope)),
                        _ => return Err(refuse("has too many names in its brackets")),
                    }
                }
                ("pow", Some(inside)) => {
                    rest = inside.trim_start();
                    brackets.push(true);
                    "((".into()
                }
                (_, Some(_)) if is_letter(first) => {
                    let renamed = OTHER_FUNCTIONS.into_iter().find(|own| own.0 == lower).map(|own| own.1);
                    let known = renamed.or_else(|| SAME_FUNCTIONS.split(' ').find(|own| *own == lower));
                    known
                        .ok_or_else(|| {
                            card.error(Code::Unsupported, &format!("the function `{}` is not known", excerpt(token)))
                        })?
                        .into()
                }
                _ if is_letter(first) => self.symbol(token, scope),
                ("(" | "{", _) => {
                    brackets.push(false);
                    "(".into()
                }
                (")" | "}", _) => {
                    if brackets.pop().ok_or_else(|| refuse("closes a bracket that is not open"))? { "))" } else { ")" }
                        .into()
                }
                (",", _) => if brackets.last() == Some(&true) { ")^(" } else { ", " }.into(),
                ("**", _) => "^".into(),
                ("&&", _) => " and ".into(),
                ("||", _) => " or ".into(),
                ("+", _) if text.is_empty() => String::new(),
                ("+" | "-" | "*" | "/" | "^" | "<" | ">" | "<=" | ">=" | "==" | "!=", _) => token.into(),
                _ => return Err(refuse(&format!("has `{}`, which is not known", excerpt(token)))),
            };
            // Two values in a row must not run together into one.
            if (first.is_alphanumeric() || first == '_')
                && call.is_none()
                && rest.starts_with(|next: char| next.is_alphanumeric() || next == '.')
            {
                return Err(refuse("has two values with no operator between them"));
            }
        }
        if text.is_empty() || !brackets.is_empty() || text.ends_with(['+', '-', '*', '/', '^']) {
            return Err(refuse("is not a whole expression"));
        }
        let is_plain = |piece: &str| piece.chars().all(|own| own.is_alphanumeric() || "_.".contains(own));
        let exponents = Vec::from_iter(text.split('^').skip(1));
        if exponents.iter().rev().skip(1).any(|own| is_plain(own)) {
            return Err(refuse("has a power of a power, which programs group in different ways; add brackets"));
        }
        let is_even = |rest: &str| {
            rest.trim_start_matches('(')
                .split(|own: char| !own.is_ascii_digit() && own != '.')
                .next()
                .and_then(number)
                .is_some_and(|own| own % 2.0 == 0.0)
        };
        if reads_circuit && !exponents.into_iter().all(is_even) {
            self.warnings
                .push(card.warning("a power keeps the sign of its base, as in LTspice; ngspice takes the base's size"));
        }
        Ok(text)
    }
}

fn is_letter(character: char) -> bool {
    character.is_alphabetic() || character == '_'
}

fn token_length(text: &str, first: char) -> usize {
    if !(first.is_alphanumeric() || "_.".contains(first)) {
        return if ["**", "<=", ">=", "==", "!=", "&&", "||"].iter().any(|own| text.starts_with(own)) {
            2
        } else {
            first.len_utf8()
        };
    }
    let is_exponent = |at: usize| {
        !is_letter(first) && text[..at].strip_suffix(['e', 'E']).is_some_and(|digits| digits.parse::<f64>().is_ok())
    };
    let ends = |&(at, own): &(usize, char)| {
        !(own.is_alphanumeric() || "_.".contains(own) || ("+-".contains(own) && is_exponent(at)))
    };
    text.char_indices().find(ends).map_or(text.len(), |pair| pair.0)
}
