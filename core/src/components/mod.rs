//! Submodels. Each instance is written out under its name, as `motor.J`, and the graph is built from that flat model.
//! Expressions stay as they were written, and are read in the [`Namespace`] of their instance.

mod count;
mod expand;
mod namespace;
mod ports;

use std::sync::Arc;

use halfarrow_model::definition::Definition;
use halfarrow_model::diagnostic::{Diagnostic, excerpt};
use halfarrow_model::names::{qualified, within};
use halfarrow_model::text::Text;
use halfarrow_model::{Model, text};
use indexmap::IndexMap;
use rustc_hash::{FxHashMap, FxHashSet};

pub(crate) use self::expand::expand;
pub use self::namespace::{Namespace, Slot};

#[derive(Debug, Default)]
pub struct Expansion {
    /// With no instance and no port. The bonds of the model itself come first, and keep their numbers.
    pub model: Model,
    /// By full name, each before those within it.
    pub instances: IndexMap<String, Instance>,
    /// By bond of `model`.
    pub(crate) routes: Vec<Route>,
    /// The instances that could not be written out, because of a fault that is reported.
    lost: Vec<String>,
    /// By parameter, input, element or block's key whose value comes from outside its instance: the instance that gives it.
    set_in: FxHashMap<String, String>,
    /// By event or assumption with a dot in its own name: the instance that has it.
    conditions_in: FxHashMap<String, String>,
    /// The RS elements whose heat port is open. Each has become an R, and its `e1` and `f1` are that R's `e` and `f`.
    pub(crate) cooled: FxHashSet<String>,
}

#[derive(Debug)]
pub struct Instance {
    pub definition: Arc<Definition>,
    /// The keys of its `set`.
    given: Vec<String>,
    /// Where it is in the model's file, if it is there.
    place: Option<Vec<String>>,
}

/// A bond that goes through ports is one bond, though it is written once on each side.
#[derive(Clone, Debug, Default)]
pub(crate) struct Route {
    /// Its other names: those of the ports, and those that it has beyond them.
    pub names: Vec<String>,
    /// Each instance that writes it, the outermost first, and its index there. The model itself is "".
    pub origins: Vec<(String, usize)>,
}

impl Expansion {
    /// The instances that hold `name`, the outermost first, each with what it is called there.
    fn holders<'a>(&'a self, name: &'a str) -> impl Iterator<Item = (&'a Instance, &'a str)> {
        name.match_indices('.').filter_map(|(at, _)| Some((self.instances.get(&name[..at])?, &name[at + 1..])))
    }

    pub(crate) fn is_lost(&self, name: &str) -> bool {
        self.lost.iter().any(|lost| within(name, lost).is_some())
    }

    /// Turns a place in the flat model into the one in the file that the user would mend.
    pub(crate) fn relocate(&self, diagnostic: &mut Diagnostic) {
        let [section, key, rest @ ..] = &diagnostic.path[..] else { return };
        let set_number = rest.first().map(|block_key| qualified(key, block_key));
        let set_number = set_number.filter(|number| section == "signals" && self.set_in.contains_key(number));
        let (name, inner_path) = match key.parse().ok().filter(|_| section == "bonds") {
            Some(index) => match self.routes.get::<usize>(index).map(|route| &route.origins[0]) {
                Some((scope, index)) if !scope.is_empty() => (qualified(scope, &index.to_string()), false),
                _ => return,
            },
            None if let Some(number) = set_number => (number, true),
            None => (
                key.clone(),
                section != "elements" || rest.first().is_some_and(|key| key == "value" || key == "inverse"),
            ),
        };
        let holders = Vec::from_iter(self.holders(&name));
        let Some(&(innermost, local)) = holders.last() else { return };
        let setter =
            holders.iter().position(|(holder, local)| inner_path && holder.given.iter().any(|key| key == local));
        let exact = match setter.map(|depth| holders[depth]) {
            Some((holder, local)) => {
                holder.place.as_ref().map(|place| [place, &["set".into(), local.into()][..]].concat())
            }
            None => innermost
                .definition
                .place
                .as_ref()
                .map(|place| [place, &[section.clone(), local.into()][..], rest].concat()),
        };
        if let Some(file) = innermost.definition.file.as_ref().filter(|_| exact.is_none() && setter.is_none()) {
            diagnostic.message = text![Text::place(format!("in `{}`, ", excerpt(file))), &diagnostic.message];
        }
        diagnostic.span = diagnostic.span.take().filter(|_| exact.is_some());
        diagnostic.path =
            exact.or_else(|| holders.iter().rev().find_map(|holder| holder.0.place.clone())).unwrap_or_default();
    }
}

/// What each instance gets a copy of.
fn copied_parts(model: &Model) -> Model {
    Model {
        parameters: model.parameters.clone(),
        inputs: model.inputs.clone(),
        elements: model.elements.clone(),
        bonds: model.bonds.clone(),
        signals: model.signals.clone(),
        events: model.events.clone(),
        assumptions: model.assumptions.clone(),
        ..Model::default()
    }
}
