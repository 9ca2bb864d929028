//! A script's variables, which `set` makes of text, and its vectors, which `let` makes of numbers. `None` is an unknown value.

use std::collections::HashMap;

use halfarrow_sim::rounded;
use halfarrow_symbolic::{Atom, Tree, parse_expression};

use crate::import::spice::cards::Card;
use crate::import::spice::expression::token_length;
use crate::import::spice::number::Number;
use crate::import::spice::{DEEPEST, Dialect, is_among};

/// Those that mean the same in a script and in our expressions.
const FUNCTIONS: &str = "abs sqrt exp ln log log10 floor sinh cosh tanh";
/// These take degrees after `set units=degrees`.
const ANGLE_FUNCTIONS: &str = "sin cos tan atan";
const LONGEST_TEXT: usize = 10_000;

type Vectors = HashMap<String, Option<Vec<f64>>>;

/// Its maps are by name in lower case.
#[derive(Default)]
pub struct Variables {
    texts: HashMap<String, Option<String>>,
    /// Made before any analysis, and seen from every plot.
    constants: Vectors,
    /// Those of the current plot, once that is no longer the plot of constants.
    plot: Option<Vectors>,
}

impl Variables {
    /// Says whether the card is a command on variables, vectors or plots. Unless it `is_sure` to run, what it sets is unknown.
    pub fn obey(&mut self, card: &Card, is_sure: bool) -> bool {
        let text = self.substitute(&card.text).filter(|_| is_sure);
        let is_known = text.is_some();
        let text = text.unwrap_or_else(|| card.text.clone());
        let card = card.rewritten(text.clone());
        let names = &card.words[1..];
        match &*card.keyword() {
            "set" | "setcs" => {
                let flags = names.iter().map(|name| (name, "TRUE"));
                for (name, value) in flags.chain(card.keyed.iter().map(|(name, value)| (name, &**value))) {
                    let value = value.trim_matches(['(', ')', '"', ' ']);
                    let value = number(value).map_or(value.into(), |number| rounded(number, 6));
                    self.set(name, Some(&*value).filter(|_| is_known));
                    if name.eq_ignore_ascii_case("curplot") {
                        self.change_plot();
                    }
                }
            }
            "unset" => names.iter().for_each(|name| self.set(name, None)),
            "strcmp" => names.iter().take(1).for_each(|name| self.set(name, None)),
            "let" => {
                if let Some((target, formula)) = text["let".len()..].split_once('=') {
                    let (name, is_whole) = target.split_once('[').map_or((target, true), |(name, _)| (name, false));
                    let value = self.evaluate(formula).filter(|_| is_known && is_whole);
                    self.assign(name.trim(), value.map(|value| vec![value]));
                }
            }
            "compose" => {
                let values = match names {
                    [_, form, values @ ..] if is_known && form.eq_ignore_ascii_case("values") => {
                        // Two words may be one formula, as `1 -2` is.
                        values.iter().map(|word| number(word).filter(|_| !word.starts_with(['+', '-']))).collect()
                    }
                    _ => None,
                };
                names.iter().take(1).for_each(|name| self.assign(name, values.clone()));
            }
            "unlet" | "reshape" => names.iter().for_each(|name| self.assign(name, None)),
            "meas" => names.iter().skip(1).take(1).for_each(|name| self.assign(name, None)),
            "setplot" | "destroy" | "linearize" | "fft" | "spec" | "psd" | "load" => self.change_plot(),
            _ => return false,
        }
        true
    }

    pub fn set(&mut self, name: &str, value: Option<&str>) {
        self.texts.insert(name.to_lowercase(), value.map(String::from));
    }

    pub fn define_constant(&mut self, name: &str, value: Option<f64>) {
        self.constants.insert(name.to_lowercase(), value.map(|value| vec![value]));
    }

    pub fn change_plot(&mut self) {
        self.plot = Some(Vectors::new());
    }

    fn assign(&mut self, name: &str, values: Option<Vec<f64>>) {
        let name = name.to_lowercase();
        // As in `const.x`, which may be the vector `x`.
        if let Some((_, inner)) = name.rsplit_once('.') {
            return self.assign(inner, None);
        }
        let plot = self.plot.as_mut().filter(|_| !self.constants.contains_key(&name));
        plot.unwrap_or(&mut self.constants).insert(name, values);
    }

    fn vector(&self, name: &str) -> Option<&[f64]> {
        let name = name.to_lowercase();
        self.plot.iter().chain([&self.constants]).find_map(|vectors| vectors.get(&name))?.as_deref()
    }

    /// With `$name` and `$&name` put in. The second has six digits, as in ngspice.
    pub fn substitute(&self, text: &str) -> Option<String> {
        let mut parts = text.split('$');
        let mut result = parts.next()?.to_owned();
        for part in parts {
            let is_vector = part.starts_with('&');
            let part = &part[usize::from(is_vector)..];
            let (name, mut after) =
                part.split_at(part.find(|c: char| !c.is_alphanumeric() && c != '_').unwrap_or(part.len()));
            if after.starts_with(['[', '.', '(']) || result.len() > LONGEST_TEXT {
                return None;
            } else if result.ends_with('{') && after.starts_with('}') {
                result.pop();
                after = &after[1..];
            }
            result += &if is_vector {
                Vec::from_iter(self.vector(name)?.iter().map(|&value| rounded(value, 6))).join(" ")
            } else {
                self.texts.get(&name.to_lowercase())?.clone()?
            };
            result += after;
        }
        Some(result)
    }

    pub fn evaluate(&self, formula: &str) -> Option<f64> {
        if formula.matches('[').count() > DEEPEST {
            return None;
        }
        let text = self.translate(&formula.replace('"', "").to_lowercase())?;
        Some(value(&parse_expression(&text).ok()?, &text)?).filter(|value| value.is_finite())
    }

    /// Into our own language, with a number for each vector.
    fn translate(&self, formula: &str) -> Option<String> {
        let mut rest = formula.trim();
        let mut words = Vec::new();
        while !rest.is_empty() {
            let (token, after) = rest.split_at(token_length(rest));
            rest = after.trim_start();
            words.push(match token {
                "gt" => ">".into(),
                "lt" => "<".into(),
                "ge" => ">=".into(),
                "le" => "<=".into(),
                "eq" | "=" => "==".into(),
                "ne" | "<>" => "!=".into(),
                "&" | "&&" | "and" => "and".into(),
                "|" | "||" | "or" => "or".into(),
                _ if is_among("+ - * / ^ ( ) < > <= >= == !=", token) => token.into(),
                "length" => {
                    let name;
                    (name, rest) = rest.strip_prefix('(')?.split_once(')')?;
                    self.vector(name.trim())?.len().to_string()
                }
                _ if rest.starts_with('(') => {
                    let has_radians = is_among(ANGLE_FUNCTIONS, token) && !self.texts.contains_key("units");
                    (is_among(FUNCTIONS, token) || has_radians).then(|| token.into())?
                }
                _ if let Some(inside) = rest.strip_prefix('[') => {
                    let index;
                    (index, rest) = inside.split_once(']')?;
                    let index = self.evaluate(index).filter(|&index| index >= 0.0)?;
                    format!("({:e})", self.vector(token)?.get(index.round() as usize)?)
                }
                _ => match (number(token), self.vector(token)) {
                    (Some(value), _) | (_, Some(&[value])) => format!("({value:e})"),
                    _ if token == "pi" => format!("({})", std::f64::consts::PI),
                    _ => return None,
                },
            });
            rest = rest.trim_start();
        }
        Some(words.join(" "))
    }
}

pub fn number(word: &str) -> Option<f64> {
    Number::read(word, Dialect::Ngspice).filter(|number| !number.has_scale_for_point).map(|number| number.value)
}

/// `text` is what the tree was read from.
fn value(tree: &Tree<Atom>, text: &str) -> Option<f64> {
    tree.evaluate(&|atom| match atom {
        Atom::Number { span, .. } => text[span.clone()].parse().ok(),
        Atom::Name { .. } => None,
    })
}
