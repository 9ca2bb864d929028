//! The texts of a model that wires end in.

use std::ops::Range;

use halfarrow_symbolic::{Outline, outline};

use super::OPEN;
use crate::file::{Element, Model, Signal, Value};

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Slot {
    /// A signal's expression.
    Signal(String),
    /// A block, and one of its keys.
    Key(String, &'static str),
    /// An element's value.
    Value(String),
    /// An instance, and what it sets.
    Set(String, String),
    /// An element, and one of its [`Element::law_texts`].
    Law(String, usize),
    /// An event's condition.
    When(String),
}

/// Some bytes of a slot's text.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Excerpt {
    pub slot: Slot,
    pub span: Range<usize>,
}

impl Slot {
    /// Empty where the model has none.
    pub fn text<'a>(&self, model: &'a Model) -> &'a str {
        let value = match self {
            Self::Signal(name) | Self::Key(name, _) => match (model.signals.get(name), self) {
                (Some(Signal::Block(block)), Self::Key(_, key)) => block.values.get(key),
                (Some(Signal::Expression(value)), Self::Signal(_)) => Some(value),
                _ => None,
            },
            Self::Value(name) => model.elements[name].value.as_ref(),
            Self::Set(name, key) => model.elements[name].set.get(key),
            Self::Law(name, index) => return model.elements[name].law_texts().nth(*index).unwrap_or_default(),
            Self::When(name) => model.events[name].when.as_ref(),
        };
        value.map_or("", Value::text)
    }

    pub fn whole(self, model: &Model) -> Excerpt {
        Excerpt { span: 0..self.text(model).len(), slot: self }
    }

    /// A lone `?` clears a key, unless a block would then read something else, as a table reads time.
    pub fn set(&self, model: &mut Model, text: &str) {
        let value = Value::typed(text);
        let is_open = value.text() == OPEN;
        match self {
            Self::Signal(name) => model.signals[name] = Signal::Expression(value),
            Self::Key(name, key) => {
                let Signal::Block(block) = &mut model.signals[name] else { return };
                if is_open && *key != "input" {
                    block.values.shift_remove(key);
                } else {
                    block.values.insert(key, value);
                }
            }
            Self::Value(name) => model.elements[name].value = (!is_open).then_some(value),
            Self::Set(name, key) if is_open => _ = model.elements[name].set.shift_remove(key),
            Self::Set(name, key) => _ = model.elements[name].set.insert(key.clone(), value),
            Self::Law(name, index) => set_law_text(&mut model.elements[name], *index, value),
            Self::When(name) => model.events[name].when = Some(value),
        }
    }
}

fn set_law_text(element: &mut Element, index: usize, value: Value) {
    let of_modes = element.modes.values_mut().flat_map(|mode| &mut mode.law);
    let mut laws = Vec::from_iter(element.law.iter_mut().chain(of_modes));
    let Some(index) = index.checked_sub(laws.len()) else { return *laws[index] = value.text().into() };
    let of_modes = element.modes.values_mut().flat_map(|mode| mode.until.values_mut().chain(&mut mode.restitution));
    if let Some(old) = element.energy.iter_mut().chain(&mut element.on).chain(of_modes).nth(index) {
        *old = value;
    }
}

impl Excerpt {
    /// Without the brackets around it.
    pub fn text<'a>(&self, model: &'a Model) -> &'a str {
        let text = self.slot.text(model);
        &text[outline(text, self.span.clone()).1]
    }

    /// The new text is bracketed wherever its neighbours would otherwise bind into it.
    pub fn replace(&self, model: &mut Model, new: &str) {
        let text = self.slot.text(model);
        let (before, after) = (&text[..self.span.start], &text[self.span.end..]);
        let is_alone = before.trim_end().chars().next_back().is_none_or(|last| "(,".contains(last))
            && after.trim_start().chars().next().is_none_or(|next| "),".contains(next));
        let new = if is_alone { new.trim().into() } else { as_operand(new) };
        self.slot.set(model, &format!("{before}{new}{after}"));
    }
}

/// In brackets, if it is a sum of several terms or a condition.
pub fn as_operand(text: &str) -> String {
    let (outline, inner) = outline(text, 0..text.len());
    match outline {
        Outline::Sum(terms) if terms.len() > 1 => format!("({})", &text[inner]),
        Outline::Condition => format!("({})", &text[inner]),
        _ => text.trim().into(),
    }
}
