//! `alter`, `altermod` and `alterparam`, as changes to the cards. A key that a device lacks is refused when it is read.

use halfarrow_model::diagnostic::{Code, excerpt};

use super::unknown_value;
use super::variables::{Variables, number};
use crate::import::spice::cards::Card;
use crate::import::spice::deck::Body;
use crate::import::spice::{Fault, is_among, sources};

/// `text` is `name [key] = value` or `@name[key] = value`, where the `=` may be left out before a single value or a list.
pub fn device_or_model(body: &mut Body, command: &Card, text: &str, variables: &Variables) -> Result<(), Fault> {
    let malformed =
        || command.error(Code::Syntax, "write `alter name key = value`, or `alter @name[key] = [ values ]`");
    let text = text.to_lowercase();
    let before_list = text.ends_with(']').then(|| text.rfind('[').map(|place| text.split_at(place))).flatten();
    let (target, formula) =
        text.split_once('=').or(before_list).or(text.rsplit_once([' ', '\t'])).ok_or_else(malformed)?;
    let (name, key) = match Vec::from_iter(target.split(['@', '[', ']', ' ', '\t']).filter(|word| !word.is_empty()))[..]
    {
        [name] => (name, ""),
        [name, key] => (name, key),
        _ => return Err(malformed()),
    };
    let values = match formula.trim().strip_prefix('[') {
        Some(list) => list.trim_end_matches(']').split_whitespace().map(number).collect(),
        None => variables.evaluate(formula).map(|value| vec![value]),
    };
    let values = Vec::from_iter(values.ok_or_else(|| unknown_value(command))?.iter().map(|value| format!("{value:e}")));

    let model_name =
        |card: &Card| card.words.get(1).filter(|_| card.keyword() == ".model").map(|name| name.to_lowercase());
    let models = Vec::from_iter(body.cards.iter().filter_map(model_name));
    let is_for_model = command.keyword() == "altermod";
    // A model may be named by one of its devices.
    let device = body.cards.iter().find(|card| card.keyword() == name && !models.iter().any(|model| model == name));
    let of_device =
        device.and_then(|card| card.words.iter().skip(3).rfind(|word| models.contains(&word.to_lowercase())));
    let model = of_device.map_or(name.into(), |word| word.to_lowercase());
    let is_meant = |card: &&mut Card| match is_for_model {
        true => model_name(card).is_some_and(|name| name == model),
        false => card.keyword() == name && !name.starts_with(['.', 'x']),
    };
    let cards = Vec::from_iter(body.cards.iter_mut().filter(is_meant));
    if cards.is_empty() {
        let what = if is_for_model { "model" } else { "device" };
        return Err(command.error(Code::UnknownName, &format!("the top level has no {what} `{}`", excerpt(name))));
    }
    for card in cards {
        let is_changed = match &values[..] {
            _ if !is_for_model && name.starts_with(['v', 'i']) => change_source(card, key, &values),
            [value] if is_for_model => !key.is_empty() && set_key(card, key, value),
            [value] => change_device(card, key, value, &models),
            _ => false,
        };
        if !is_changed {
            return Err(command.unsupported("this change"));
        }
    }
    Ok(())
}

fn set_key(card: &mut Card, key: &str, value: &str) -> bool {
    card.keyed.retain(|pair| !pair.0.eq_ignore_ascii_case(key));
    card.keyed.push((key.into(), value.into()));
    true
}

fn change_source(card: &mut Card, key: &str, values: &[String]) -> bool {
    let key = if key.is_empty() { "dc" } else { key };
    if is_among("ac acmag acphase", key) {
        return set_key(card, "acmag", "1");
    } else if is_among(sources::WAVEFORMS, key) {
        let words = card.words.split_off(card.words.len().min(3));
        let parts = words.chunk_by(|_, next| !sources::is_keyword(next));
        card.words.extend(parts.filter(|part| !is_among(sources::WAVEFORMS, &part[0])).flatten().cloned());
    } else if key != "dc" {
        return false;
    }
    card.words.extend([key.into()].into_iter().chain(values.iter().cloned()));
    true
}

/// With no key, it is the device's main value that changes.
fn change_device(card: &mut Card, key: &str, value: &str, models: &[String]) -> bool {
    let main_keys = match card.keyword().chars().next() {
        Some('r') => "r res resistance",
        Some('c') => "c cap capacitance",
        Some('l') => "l ind inductance",
        Some('k') => "k coefficient",
        Some('e' | 'f' | 'g' | 'h') => return set_key(card, if key.is_empty() { "gain" } else { key }, value),
        Some('b') => return false,
        _ => return !key.is_empty() && set_key(card, key, value),
    };
    // ngspice has made a behavioural source of a part whose value varies, and no longer knows its name.
    let text = card.rest().to_lowercase();
    if ["v(", "i(", "time", "temper", "hertz"].iter().any(|mark| text.contains(mark)) {
        return false;
    } else if !key.is_empty() && !is_among(main_keys, key) {
        return set_key(card, key, value);
    }
    let words = card.words.split_off(card.words.len().min(3));
    card.words.extend(words.into_iter().filter(|word| models.contains(&word.to_lowercase())));
    set_key(card, &main_keys[..1], value)
}

/// `command` is `alterparam [subcircuit] name=value`.
pub fn parameter(source: &mut Body, command: &Card) -> Result<(), Fault> {
    let is_given = |card: &Card, name: &str| card.keyed.iter().any(|pair| pair.0.eq_ignore_ascii_case(name));
    let missing = |name| command.error(Code::UnknownName, &format!("there is no parameter `{}`", excerpt(name)));
    match (&command.words[1..], &command.keyed[..]) {
        ([], [(name, value)]) => {
            if !source.cards.iter().any(|card| card.keyword().starts_with(".param") && is_given(card, name)) {
                return Err(missing(name));
            }
            source.cards.push(command.with_text(&format!(".param {name}={value}")));
        }
        ([subcircuit], [(name, value)]) => {
            if !source.subcircuits.get(&subcircuit.to_lowercase()).is_some_and(|(head, _)| is_given(head, name)) {
                return Err(missing(name));
            }
            set_in_instances(source, subcircuit, name, value);
        }
        _ => return Err(command.error(Code::Syntax, "write `alterparam name=value`")),
    }
    Ok(())
}

fn set_in_instances(body: &mut Body, subcircuit: &str, name: &str, value: &str) {
    for card in body.cards.iter_mut().filter(|card| card.keyword().starts_with('x')) {
        if card.words.last().is_some_and(|word| word.eq_ignore_ascii_case(subcircuit)) {
            set_key(card, name, value);
        }
    }
    body.subcircuits.values_mut().for_each(|(_, inner)| set_in_instances(inner, subcircuit, name, value));
}
