//! Finds each definition once, and counts what its instances would add before any is written out.

use std::sync::Arc;

use halfarrow_model::data::MAX_FILE_BYTES;
use halfarrow_model::definition::Definition;
use halfarrow_model::diagnostic::{Code, Diagnostic};
use halfarrow_model::{Kind, MAX_ELEMENTS, Model, write_model};
use rustc_hash::FxHashMap;

pub(super) const MAX_DEPTH: usize = 32;

/// What each `type` names. A use that closes a cycle is an error here, so following these always ends.
#[derive(Default)]
pub(super) struct Definitions {
    /// By the identity of the definition that has the instance, and then by the instance's `type`.
    found: FxHashMap<(String, String), Result<Arc<Definition>, Diagnostic>>,
    /// By identity.
    sizes: FxHashMap<String, Size>,
    /// The definitions being counted: each one's identity and the type that named it.
    open: Vec<(String, String)>,
}

/// The counts double with each level of some models, so they are floats, which cannot overflow within [`MAX_DEPTH`].
#[derive(Clone, Copy, Default)]
struct Size {
    elements: f64,
    bonds: f64,
    /// Parameters, inputs, signals, events and assumptions.
    others: f64,
    instances: f64,
    /// Of the text of all instances, with their names in full.
    bytes: f64,
}

impl Definitions {
    /// Fails if the flat model would be past a limit.
    pub fn of(model: &Model, root: &Arc<Definition>) -> Result<Self, Diagnostic> {
        let mut definitions = Self::default();
        let Size { elements, bonds, others, instances, bytes } = definitions.count(model, root);
        // A bond through a port is written on both sides of it.
        if [elements, bonds / 2.0, others, instances].into_iter().any(|count| count > MAX_ELEMENTS as f64) {
            return Err(Diagnostic::too_many_elements());
        }
        if bytes > MAX_FILE_BYTES as f64 {
            let message = "with its components written out, the model is past the limit of 256 MB";
            return Err(Diagnostic::error(Code::Limit, message).with_hint("use fewer instances, or smaller ones"));
        }
        Ok(definitions)
    }

    pub fn get(&self, within: &Definition, component: &str) -> Result<Arc<Definition>, Diagnostic> {
        self.found[&(within.identity.clone(), component.to_owned())].clone()
    }

    fn count(&mut self, model: &Model, definition: &Arc<Definition>) -> Size {
        let Model { elements, bonds, parameters, inputs, signals, events, assumptions, .. } = model;
        let mut size = Size {
            elements: elements.values().filter(|element| !element.kind.is_hierarchy()).count() as f64,
            bonds: bonds.len() as f64,
            others: (parameters.len() + inputs.len() + signals.len() + events.len() + assumptions.len()) as f64,
            ..Size::default()
        };
        for (name, instance) in elements.iter().filter(|(_, element)| element.kind == Kind::Component) {
            let inner = self.size_of(definition, instance.component());
            // Each name within it grows by the instance's own, and a bond has two ends.
            let names = inner.elements + 2.0 * inner.bonds + inner.others + inner.instances;
            size.elements += inner.elements;
            size.bonds += inner.bonds;
            size.others += inner.others;
            size.instances += inner.instances + 1.0;
            size.bytes += inner.bytes + names * (name.len() + 1) as f64;
        }
        size
    }

    fn size_of(&mut self, within: &Arc<Definition>, component: &str) -> Size {
        let key = (within.identity.clone(), component.to_owned());
        if !self.found.contains_key(&key) {
            let found = within.find(component).and_then(|definition| self.enter(definition, component));
            self.found.insert(key.clone(), found);
        }
        self.found[&key].as_ref().map_or(Size::default(), |definition| self.sizes[&definition.identity])
    }

    /// Counts a definition that has not been counted yet.
    fn enter(&mut self, definition: Arc<Definition>, component: &str) -> Result<Arc<Definition>, Diagnostic> {
        if let Some(first) = self.open.iter().position(|(identity, _)| *identity == definition.identity) {
            let chain = Vec::from_iter(self.open[first..].iter().map(|(_, name)| name.as_str()).chain([component]));
            let message = format!("the component `{component}` contains itself: {}", chain.join(" → "));
            return Err(Diagnostic::error(Code::ComponentCycle, message).with_hint("take one of these instances out"));
        }
        if self.open.len() >= MAX_DEPTH {
            return Err(too_deep());
        }
        if !self.sizes.contains_key(&definition.identity) {
            self.open.push((definition.identity.clone(), component.into()));
            let mut size = self.count(&definition.model, &definition);
            self.open.pop();
            size.bytes += write_model(&super::copied_parts(&definition.model)).len() as f64;
            self.sizes.insert(definition.identity.clone(), size);
        }
        Ok(definition)
    }
}

pub(super) fn too_deep() -> Diagnostic {
    Diagnostic::error(Code::Limit, format!("components are nested more than {MAX_DEPTH} deep"))
}
