//! Which names an expression of the flat model reads. Its text stays as it was written.

use std::borrow::Cow;

use halfarrow_model::names::{is_own_variable, is_quantity, qualified, with_names_replaced};
use halfarrow_symbolic::LOGIC_WORDS;

use super::Expansion;

/// What part of its owner an expression is, as far as that decides where it was written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Slot {
    /// The value of a parameter, an input or an element. A `set` outside the instance may have given it.
    Value,
    /// A `law`, an `energy`, an `on` or a mode, in which `e f p q` are the element's own.
    Law,
    /// Any part of an event or an assumption. Their names may have dots of their own.
    Condition,
    Other,
}

/// The instance in which an expression was written. It is empty for the model itself.
#[derive(Clone, Copy, Debug, Default)]
pub struct Namespace<'a> {
    instance: &'a str,
    is_law: bool,
}

impl Expansion {
    /// `owner` is a full name.
    pub fn namespace<'a>(&'a self, owner: &'a str, slot: Slot) -> Namespace<'a> {
        let recorded = match slot {
            Slot::Value => self.set_in.get(owner),
            Slot::Condition => self.conditions_in.get(owner),
            Slot::Law | Slot::Other => None,
        };
        let holder = || self.holders(owner).last().map_or("", |(_, local)| &owner[..owner.len() - local.len() - 1]);
        Namespace { instance: recorded.map_or_else(holder, String::as_str), is_law: slot == Slot::Law }
    }

    /// That of a block's key, which a `set` outside the instance may have given.
    pub fn key_namespace<'a>(&'a self, block: &'a str, key: &str) -> Namespace<'a> {
        match self.set_in.get(&qualified(block, key)) {
            Some(instance) => Namespace { instance, is_law: false },
            None => self.namespace(block, Slot::Other),
        }
    }
}

impl Namespace<'_> {
    /// A component reads nothing of the model around it, so every name but `t`, `s` and `pi` is its own.
    pub fn full_name<'n>(&self, name: &'n str) -> Cow<'n, str> {
        let stays = self.instance.is_empty() || is_universal(name) || (self.is_law && is_own_variable(name));
        if stays { name.into() } else { qualified(self.instance, name).into() }
    }

    /// For showing an expression outside its instance.
    pub fn with_full_names(&self, text: &str) -> String {
        if is_quantity(text) {
            text.into()
        } else {
            with_names_replaced(text, |name| Some(self.full_name(name).into()))
        }
    }
}

pub(super) fn is_universal(name: &str) -> bool {
    matches!(name, "t" | "s" | "pi" | "π") || LOGIC_WORDS.contains(&name)
}
