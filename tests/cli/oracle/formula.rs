//! The value of a rational expression, by precedence climbing.

use std::collections::HashMap;

use super::Field;
use crate::product::{Verdict, require};

pub type Values = HashMap<String, Field>;

/// `der(x)` is x times the value of `s`, as in a Laplace transform.
pub fn evaluate(text: &str, values: &Values) -> Verdict<Field> {
    let plain = text.replace(' ', "").replace("**", "^");
    let mut rest = &*plain;
    let value = climb(&mut rest, 0, values).map_err(|complaint| format!("{complaint} in `{text}`"))?;
    require!(rest.is_empty(), "`{rest}` is left over in `{text}`");
    Ok(value)
}

fn climb(rest: &mut &str, least: u8, values: &Values) -> Verdict<Field> {
    let mut left = if take(rest, "-") { -climb(rest, 3, values)? } else { operand(rest, values)? };
    let operators = [("+", 1, 2), ("-", 1, 2), ("*", 2, 3), ("/", 2, 3), ("^", 3, 3)];
    while let Some((sign, _, next)) = operators.into_iter().find(|&(sign, rank, _)| rank >= least && take(rest, sign)) {
        let right = climb(rest, next, values)?;
        require!(sign != "/" || right != Field::ZERO, "division by zero");
        left = match sign {
            "+" => left + right,
            "-" => left - right,
            "*" => left * right,
            "/" => left / right,
            _ => left.pow(right),
        };
    }
    Ok(left)
}

fn operand(rest: &mut &str, values: &Values) -> Verdict<Field> {
    let is_rate = take(rest, "der(");
    if is_rate || take(rest, "(") {
        let inner = climb(rest, 0, values)?;
        require!(take(rest, ")"), "an open bracket");
        return Ok(if is_rate { inner * values["s"] } else { inner });
    }
    if rest.starts_with(|next: char| next.is_ascii_digit()) {
        let digits = take_while(rest, |next| next.is_ascii_digit() || next == '.');
        let places = digits.split_once('.').map_or(0, |(_, fraction)| fraction.len());
        let mut power = -Field::new(places as u64);
        if take(rest, "e") {
            let sign = if !take(rest, "+") && take(rest, "-") { -Field::ONE } else { Field::ONE };
            power = power + sign * whole(take_while(rest, |next| next.is_ascii_digit()));
        }
        return Ok(whole(digits) * Field::new(10).pow(power));
    }
    let name = take_while(rest, |next| next.is_alphanumeric() || next == '_' || next == '.');
    values.get(name).copied().ok_or_else(|| format!("the unknown name `{name}`"))
}

fn whole(digits: &str) -> Field {
    let digits = digits.chars().filter_map(|digit| digit.to_digit(10));
    digits.fold(Field::ZERO, |sum, digit| sum * Field::new(10) + Field::new(digit.into()))
}

fn take(rest: &mut &str, expected: &str) -> bool {
    rest.strip_prefix(expected).map(|after| *rest = after).is_some()
}

fn take_while<'a>(rest: &mut &'a str, accepts: impl Fn(char) -> bool) -> &'a str {
    let taken;
    (taken, *rest) = rest.split_at(rest.find(|next| !accepts(next)).unwrap_or(rest.len()));
    taken
}
