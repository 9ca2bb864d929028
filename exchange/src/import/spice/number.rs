//! SPICE's numbers, with their scales and units.

use super::Dialect;

/// Longest first.
const SCALES: [(&str, f64); 12] = [
    ("meg", 1e6),
    ("mil", 25.4e-6),
    ("t", 1e12),
    ("g", 1e9),
    ("k", 1e3),
    ("m", 1e-3),
    ("u", 1e-6),
    ("µ", 1e-6),
    ("μ", 1e-6),
    ("n", 1e-9),
    ("p", 1e-12),
    ("f", 1e-15),
];

pub struct Number {
    pub value: f64,
    /// As in `4k7`.
    pub has_scale_for_point: bool,
    /// What its writer may have meant.
    pub doubt: Option<&'static str>,
}

impl Number {
    /// Letters after the scale are a unit, and mean nothing.
    pub fn read(word: &str, dialect: Dialect) -> Option<Self> {
        let (sign, word) = word.strip_prefix('-').map_or(("", word.trim_start_matches('+')), |rest| ("-", rest));
        let (mantissa, rest) =
            word.split_at(word.find(|c: char| !c.is_ascii_digit() && c != '.').unwrap_or(word.len()));
        mantissa.parse::<f64>().ok()?;
        let exponent = rest.strip_prefix(['e', 'E']).and_then(|rest| {
            let unsigned = rest.strip_prefix(['+', '-']).unwrap_or(rest);
            let (power, suffix) = rest.split_at(rest.len() - unsigned.trim_start_matches(is_digit).len());
            Some((power.parse::<i32>().ok()?, suffix))
        });
        let (power, suffix) = exponent.unwrap_or((0, rest));
        let lower = suffix.to_lowercase();
        let (scale, factor) = match SCALES.into_iter().find(|scale| lower.starts_with(scale.0)) {
            _ if dialect == Dialect::Lcapy && suffix == "M" => ("m", 1e6),
            found => found.unwrap_or(("", 1.0)),
        };
        let after = lower[scale.len()..].trim_start_matches(|c| scale.is_empty() && c == 'r');
        let unit = after.trim_start_matches(is_digit);
        let decimals = &after[..after.len() - unit.len()];
        if !unit.chars().all(|c| c.is_ascii_alphabetic() || c == 'ω') {
            return None;
        }
        let point = if decimals.is_empty() { "" } else { "." };
        let value = format!("{sign}{mantissa}{point}{decimals}e{power}").parse::<f64>().ok()? * factor;
        let doubt = match suffix {
            _ if dialect == Dialect::Lcapy => None,
            "M" | "MHz" | "Mohm" | "MOhm" | "MΩ" => Some("is in thousandths, as in SPICE; for millions, write `meg`"),
            "F" => Some("is in femto, as in SPICE; for farads, leave the `F` off"),
            _ => None,
        };
        value.is_finite().then_some(Self { value, has_scale_for_point: !decimals.is_empty(), doubt })
    }
}

fn is_digit(character: char) -> bool {
    character.is_ascii_digit()
}

pub fn is_number(word: &str) -> bool {
    Number::read(word, Dialect::Ngspice).is_some()
}
