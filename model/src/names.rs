//! Names in the text of expressions, and the dotted names of what is within an instance.

use std::ops::Range;

use halfarrow_symbolic::names_in;

use crate::units::{parse_quantity, split_quantity};

/// The names that a value or law reads, with their bytes. The `V` of the quantity `12 V` is no name.
pub fn names_read(text: &str) -> Vec<(String, Range<usize>)> {
    if is_quantity(text) { Vec::new() } else { names_in(text) }
}

/// The text with each name that `new` has another for replaced. Spacing stays, and the text need not be well formed.
pub fn with_names_replaced(text: &str, new: impl Fn(&str) -> Option<String>) -> String {
    let mut text = text.to_owned();
    for (name, span) in names_in(&text).into_iter().rev() {
        new(&name).inspect(|new| text.replace_range(span, new));
    }
    text
}

/// Also one with a faulty unit, which is reported when it is read.
pub fn is_quantity(text: &str) -> bool {
    !text.contains(['=', '<', '>']) && parse_quantity(text).is_some()
}

/// A value as an expression must have it: `12[V]` for `12 V`.
pub fn in_expression(value: &str) -> String {
    match split_quantity(value).filter(|(_, unit)| !unit.is_empty()) {
        Some((size, unit)) => {
            // The digits stay as they were typed, where they are a plain number.
            let typed = value.trim().strip_suffix(&unit).map(str::trim).filter(|digits| digits.parse() == Ok(size));
            format!("{}[{}]", typed.map_or_else(|| size.to_string(), String::from), unit.trim_matches(['[', ']']))
        }
        None => value.trim().into(),
    }
}

/// Whether a law could mean its element's own variable by this name, as by `e` or `q2`.
pub fn is_own_variable(name: &str) -> bool {
    matches!(name.trim_end_matches(|character: char| character.is_ascii_digit()), "e" | "f" | "p" | "q")
}

/// Whether what follows a dot could be a block's state or further output, as `x1` and `y2` are.
pub fn is_block_state(member: &str) -> bool {
    member.strip_prefix(['x', 'y']).is_some_and(|number| number.parse::<u32>().is_ok())
}

/// What `name` is called in the instance `scope`, if it is within that: `J.p` for `motor.J.p` in `motor`.
pub fn within<'a>(name: &'a str, scope: &str) -> Option<&'a str> {
    if scope.is_empty() { Some(name) } else { name.strip_prefix(scope)?.strip_prefix('.') }
}

/// The element that is drawn for `name` in the instance `scope`: itself, or the instance that holds it.
pub fn drawn_as<'a>(name: &'a str, scope: &str) -> Option<&'a str> {
    within(name, scope)?.split('.').next()
}

pub fn qualified(scope: &str, name: &str) -> String {
    if scope.is_empty() { name.into() } else { format!("{scope}.{name}") }
}
