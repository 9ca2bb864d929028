//! The instance that is open on the canvas, and the way from its component back into the model.

use std::sync::Arc;

use halfarrow_model::data::Files;
use halfarrow_model::definition::Definition;
use halfarrow_model::diagnostic::Diagnostic;
use halfarrow_model::names::{drawn_as, within};
use halfarrow_model::{Kind, Model, Value, edit};
use indexmap::IndexMap;

/// The instances on the way in, the outermost first.
#[derive(Clone, Default)]
pub struct Inside(Vec<OpenInstance>);

#[derive(Clone)]
struct OpenInstance {
    name: String,
    definition: Arc<Definition>,
    set: IndexMap<String, Value>,
}

impl Inside {
    /// As far as the names still lead.
    pub fn find<'a>(root: &Model, files: &Files, names: impl IntoIterator<Item = &'a str>) -> Self {
        let mut steps: Vec<OpenInstance> = Vec::new();
        for name in names {
            let outer = steps.last().map_or_else(|| Definition::root(root, files), |step| step.definition.clone());
            let holder = if steps.is_empty() { root } else { &outer.model };
            let Some(instance) = holder.elements.get(name).filter(|element| element.kind == Kind::Component) else {
                break;
            };
            let Ok(definition) = outer.find(instance.component()) else { break };
            steps.push(OpenInstance { name: name.into(), definition, set: instance.set.clone() });
        }
        Self(steps)
    }

    pub fn names(&self) -> impl ExactSizeIterator<Item = &str> {
        self.0.iter().map(|step| step.name.as_str())
    }

    /// The instance's full name, or "" for the model itself.
    pub fn scope(&self) -> String {
        Vec::from_iter(self.names()).join(".")
    }

    pub fn definition(&self) -> Option<&Arc<Definition>> {
        self.0.last().map(|step| &step.definition)
    }

    /// What the instances on the way set in the open one, by its own names. The outermost has the last word.
    pub fn given(&self) -> IndexMap<&str, &Value> {
        let mut given = IndexMap::new();
        for (depth, step) in self.0.iter().enumerate().rev() {
            let scope = Vec::from_iter(self.names().skip(depth + 1)).join(".");
            given.extend(step.set.iter().filter_map(|(key, value)| Some((within(key, &scope)?, value))));
        }
        given
    }

    pub fn is_within(&self, component: &Arc<Model>) -> bool {
        self.0.iter().any(|step| Arc::ptr_eq(&step.definition.model, component))
    }

    /// A library part and another file are only shown.
    pub fn can_edit(&self) -> bool {
        self.definition().is_none_or(|definition| definition.place.is_some())
    }

    /// Whether the open instance is written in the model's file, where its `type` can be changed.
    pub fn can_edit_instance(&self) -> bool {
        self.0.iter().rev().nth(1).is_none_or(|outer| outer.definition.place.is_some())
    }

    /// The model with the open component replaced.
    pub fn written_back(&self, root: &Model, edited: Model) -> Model {
        let Some(open) = self.definition() else { return edited };
        let mut root = root.clone();
        let place = open.place.as_deref().unwrap_or_default();
        if let Some(component) = written_at(&mut root, place).filter(|_| !place.is_empty()) {
            *component = edited.clone();
            edit::follow_outward(&mut root, place, [&open.model, &edited]);
        }
        root
    }

    /// The model with a copy of the open library part or file in its place, if its instance can be changed.
    pub fn with_copy(&self, root: &Model) -> Option<Model> {
        let (OpenInstance { name, definition, .. }, outer) = self.0.split_last()?;
        let known =
            outer.last().map_or_else(|| Definition::root(root, &Files::default()), |level| level.definition.clone());
        let mut root = root.clone();
        let holder = written_at(&mut root, known.place.as_deref()?)?;
        let stem = format!(
            "My{}",
            name.chars().take(1).flat_map(char::to_uppercase).chain(name.chars().skip(1)).collect::<String>()
        );
        let mut names = [stem.clone()].into_iter().chain((2..).map(|number| format!("{stem}{number}")));
        let component = names.find(|name| !edit::mentions(holder, name))?;
        let mut copy =
            Model { simulation: Default::default(), schema: None, meta: None, ..Model::clone(&definition.model) };
        edit::keep_library_types(&mut copy, &known);
        // Its wires end at the terminals of the library's symbol.
        if holder.schematic.is_some() && halfarrow_model::schematic::symbols().contains_key(&definition.identity) {
            copy.symbol.get_or_insert(halfarrow_model::schematic::SymbolChoice::BuiltIn(definition.identity.clone()));
        }
        copy.rename_files(&|file| definition.beside(file));
        holder.elements.get_mut(name)?.spelling = Some(component.as_str().into());
        holder.components.insert(component, Arc::new(copy));
        Some(root)
    }

    /// A fault in the names and places of what is on the canvas. `None` if it lies elsewhere.
    pub fn localized(&self, fault: &Diagnostic) -> Option<Diagnostic> {
        let scope = self.scope();
        let mut elements =
            Vec::from_iter(fault.elements.iter().filter_map(|name| Some(drawn_as(name, &scope)?.to_owned())));
        elements.dedup();
        let place = self.definition().map_or(Some(&[][..]), |definition| definition.place.as_deref());
        let path = place.and_then(|place| fault.path.strip_prefix(place));
        (path.is_some() || !elements.is_empty()).then(|| Diagnostic {
            elements,
            path: path.unwrap_or_default().into(),
            ..fault.clone()
        })
    }
}

fn written_at<'a>(root: &'a mut Model, place: &[String]) -> Option<&'a mut Model> {
    place.iter().skip(1).step_by(2).try_fold(root, |model, name| model.components.get_mut(name).map(Arc::make_mut))
}
