//! Compound units: products, quotients and powers of named ones.

use halfarrow_symbolic::Rational;
use num_traits::{One, ToPrimitive};

use super::Dimension;
use super::catalogue::{Scale, look_up, nearest, prefix_power};

/// With these bounds no unit is deep or its factor long.
const MAX_CHARACTERS: usize = 120;
const LARGEST_POWER: f64 = 24.0;
const MAX_BITS: u64 = 2000;

/// Products that data sheets write with no sign between the units. A prefix goes to the first, a power to the last.
const JOINED: &[(&str, &[&str])] = &[
    ("Nms", &["N", "m", "s"]),
    ("Nm", &["N", "m"]),
    ("Ncm", &["N", "cm"]),
    ("Nmm", &["N", "mm"]),
    ("Ns", &["N", "s"]),
    ("Vs", &["V", "s"]),
    ("As", &["A", "s"]),
    ("Ws", &["W", "s"]),
    ("Pas", &["Pa", "s"]),
    ("kgm", &["kg", "m"]),
    ("gcm", &["g", "cm"]),
];

/// Reads a unit whose typography has been made plain. An error is a sentence for the user.
pub(super) fn parse_unit(text: &str) -> Result<Scale, String> {
    if text.chars().count() > MAX_CHARACTERS {
        return Err(format!("a unit has at most {MAX_CHARACTERS} characters"));
    }
    if text.starts_with('/') {
        return Err(format!("a unit never starts with `/`: write `1{text}`"));
    }
    let mut reader = Reader { text, rest: text };
    let scale = reader.product()?;
    if reader.rest.is_empty() { Ok(scale) } else { Err(reader.unexpected()) }
}

struct Reader<'a> {
    text: &'a str,
    rest: &'a str,
}

impl<'a> Reader<'a> {
    fn product(&mut self) -> Result<Scale, String> {
        let mut scale = self.factor()?;
        let mut has_divided = false;
        loop {
            // `N.m` and `lbf-in` are products, but only with no space around the sign.
            let is_tied = self.rest.strip_prefix(['.', '-']).is_some_and(|rest| rest.starts_with(is_letter));
            self.rest = if is_tied { &self.rest[1..] } else { self.rest.trim_start() };
            if self.take("/") {
                has_divided = true;
                scale = times(scale, raised(self.factor()?, -1.0)?);
            } else if self.take("*") || self.rest.starts_with(|next| is_letter(next) || next == '(') {
                let factor = self.factor()?;
                if has_divided {
                    return Err(format!(
                        "`{}` is ambiguous, since a product follows `/`: bracket the denominator, as in `W/(m*K)`, or \
                         put the factors of the numerator first, as in `N*s/m`",
                        self.text
                    ));
                }
                scale = times(scale, factor);
            } else {
                return Ok(scale);
            }
        }
    }

    fn factor(&mut self) -> Result<Scale, String> {
        self.rest = self.rest.trim_start();
        if self.take("√") || self.take("sqrt") {
            return raised(self.factor()?, 0.5);
        }
        if self.take("(") {
            let inner = self.product()?;
            return if self.take(")") { raised(inner, self.power()?) } else { Err(self.unexpected()) };
        }
        if self.rest.strip_prefix('1').is_some_and(|rest| rest.trim_start().starts_with('/')) {
            self.take("1");
            return Ok(unity());
        }
        let start = self.rest;
        let name = self.take_while(|next| is_letter(next) || next.is_ascii_digit() || next == '_');
        if !name.starts_with(is_letter) {
            self.rest = start;
            return Err(self.unexpected());
        }
        // `m3` is what is left of m³ when it is copied out of a PDF.
        let (name, power) = match name.strip_suffix(['2', '3', '4', '5']) {
            Some(stem) => (stem, f64::from(name.as_bytes()[stem.len()] - b'0')),
            None => (name, self.power()?),
        };
        match look_up(name) {
            Some(scale) => raised(scale, power),
            None => joined(name, power).unwrap_or_else(|| Err(self.unknown(name))),
        }
    }

    /// `^2`, `^-1`, `^0.5` or `^(1/2)`; 1 if there is none.
    fn power(&mut self) -> Result<f64, String> {
        let Some(rest) = self.rest.trim_start().strip_prefix('^') else { return Ok(1.0) };
        self.rest = rest.trim_start();
        if !self.take("(") {
            return self.number();
        }
        let numerator = self.number()?;
        let denominator = if self.take("/") { self.number()? } else { 1.0 };
        if self.take(")") { Ok(numerator / denominator) } else { Err(self.unexpected()) }
    }

    fn number(&mut self) -> Result<f64, String> {
        let start = self.rest;
        let _sign = self.take("-") || self.take("+");
        self.take_while(|next| next.is_ascii_digit());
        if self.rest.strip_prefix('.').is_some_and(|rest| rest.starts_with(|next: char| next.is_ascii_digit())) {
            self.take(".");
            self.take_while(|next| next.is_ascii_digit());
        }
        let digits = &start[..start.len() - self.rest.len()];
        digits.parse().map_err(|_| format!("in the unit `{}`, `^` needs a number after it", self.text))
    }

    fn take(&mut self, expected: &str) -> bool {
        self.rest.strip_prefix(expected).map(|rest| self.rest = rest).is_some()
    }

    fn take_while(&mut self, accepts: impl Fn(char) -> bool) -> &'a str {
        let (taken, rest) = self.rest.split_at(self.rest.find(|next| !accepts(next)).unwrap_or(self.rest.len()));
        self.rest = rest;
        taken
    }

    fn unexpected(&self) -> String {
        match self.rest {
            "" => format!("the unit `{}` is incomplete", self.text),
            rest => format!("`{rest}` cannot be part of a unit; {IN_EXPRESSIONS}"),
        }
    }

    fn unknown(&self, name: &str) -> String {
        let is_alone = name == self.text;
        if name == "t" && is_alone {
            "`t` could be time or the tonne: write `*t` for a product with time, or `tonne`".into()
        } else if let Some(power) = prefix_power(name).filter(|power| is_alone && power % 3 == 0 && power.abs() <= 15) {
            format!(
                "`{name}` alone is ambiguous, since it is a prefix with no unit: add the unit, write `e{power}` for \
                 the factor, or write `*{name}` for a product with a parameter"
            )
        } else if let Some(known) = nearest(name) {
            format!("`{name}` is not a known unit; did you mean `{known}`?")
        } else if is_alone {
            format!("`{name}` is not a known unit, and there is no implicit product: to multiply, write `*{name}`")
        } else {
            format!("`{name}` is not a known unit; {IN_EXPRESSIONS}")
        }
    }
}

const IN_EXPRESSIONS: &str = "in an expression, a product needs `*` and a unit goes in brackets, as in `12[V]*step(t)`";

pub(super) fn is_letter(character: char) -> bool {
    character.is_alphabetic() || matches!(character, '°' | '%' | '√')
}

fn joined(name: &str, power: f64) -> Option<Result<Scale, String>> {
    JOINED.iter().find_map(|(symbol, parts)| {
        let first = look_up(&format!("{}{}", name.strip_suffix(symbol)?, parts[0]))?;
        let (last, middle) = parts[1..].split_last()?;
        let head = middle.iter().filter_map(|part| look_up(part)).fold(first, times);
        Some(raised(look_up(last)?, power).map(|last| times(head, last)))
    })
}

fn unity() -> Scale {
    Scale { factor: Rational::one(), pi_power: 0, dimension: Dimension::NONE, angle: 0.0, cycles: 0.0 }
}

fn times(a: Scale, b: Scale) -> Scale {
    Scale {
        factor: a.factor * b.factor,
        pi_power: a.pi_power + b.pi_power,
        dimension: a.dimension * b.dimension,
        angle: a.angle + b.angle,
        cycles: a.cycles + b.cycles,
    }
}

fn raised(scale: Scale, power: f64) -> Result<Scale, String> {
    let too_large = || format!("a unit's power is at most {LARGEST_POWER}");
    let dimension = scale.dimension.pow(power);
    let [angle, cycles] = [scale.angle * power, scale.cycles * power];
    let bits = scale.factor.numer().bits().max(scale.factor.denom().bits());
    let powers = dimension.0.into_iter().chain([power, f64::from(scale.pi_power) * power]);
    if !powers.into_iter().all(|power| power.abs() <= LARGEST_POWER) || bits as f64 * power.abs() > MAX_BITS as f64 {
        return Err(too_large());
    }
    if power.fract() == 0.0 {
        let power = power as i32;
        return Ok(Scale {
            factor: scale.factor.pow(power),
            pi_power: scale.pi_power * power,
            dimension,
            angle,
            cycles,
        });
    }
    // A root, such as that of a bar, is seldom rational. Fifteen digits keep those that are exact.
    let size = scale.factor.to_f64().unwrap_or(f64::NAN) * std::f64::consts::PI.powi(scale.pi_power);
    let factor = halfarrow_symbolic::decimal(&format!("{:.14e}", size.powf(power)));
    let factor = factor.filter(|factor| factor.numer().bits() > 0).ok_or_else(too_large)?;
    Ok(Scale { factor, pi_power: 0, dimension, angle, cycles })
}
