//! The instance that is open on the canvas, and the way from its component back into the model.

use std::sync::Arc;

use egui::{Button, Ui};
use halfarrow_core::components::{Definition, drawn_as};
use halfarrow_core::data::Files;
use halfarrow_core::diagnostic::Diagnostic;
use halfarrow_core::graph::Kind;
use halfarrow_core::model::Model;

use crate::commands::Command;
use crate::document::Document;
use crate::{edit, theme};

/// The instances on the way in, the outermost first.
#[derive(Clone, Default)]
pub struct Inside(Vec<(String, Arc<Definition>)>);

impl Inside {
    /// As far as the names still lead.
    pub fn find<'a>(root: &Model, files: &Files, names: impl IntoIterator<Item = &'a str>) -> Self {
        let mut steps: Vec<(String, Arc<Definition>)> = Vec::new();
        for name in names {
            let outer = steps.last().map_or_else(|| Definition::root(root, files), |step| step.1.clone());
            let holder = if steps.is_empty() { root } else { &outer.model };
            let instance = holder.elements.get(name).filter(|element| element.kind == Kind::Component);
            let Some(definition) = instance.and_then(|instance| outer.find(instance.component()).ok()) else { break };
            steps.push((name.into(), definition));
        }
        Self(steps)
    }

    pub fn names(&self) -> impl ExactSizeIterator<Item = &str> {
        self.0.iter().map(|step| step.0.as_str())
    }

    /// The instance's full name, or "" for the model itself.
    pub fn scope(&self) -> String {
        Vec::from_iter(self.names()).join(".")
    }

    pub fn definition(&self) -> Option<&Arc<Definition>> {
        self.0.last().map(|step| &step.1)
    }

    /// A library part and another file are only shown.
    pub fn can_edit(&self) -> bool {
        self.definition().is_none_or(|definition| definition.place.is_some())
    }

    /// The model with the open component replaced.
    pub fn written_back(&self, root: &Model, edited: Model) -> Model {
        let Some(open) = self.definition() else { return edited };
        let (mut root, mut prefixes) = (root.clone(), vec![String::new()]);
        // A name that has changed is followed outward, through each instance of the components on the way.
        for depth in (0..self.0.len()).rev() {
            let outer = depth.checked_sub(1).map_or(Some(&[][..]), |outer| self.0[outer].1.place.as_deref());
            let Some(holder) = outer.and_then(|place| written_at(&mut root, place)) else { break };
            let component = holder.elements.get(&self.0[depth].0).map_or("", |own| own.component());
            let instances = holder.elements.iter().filter(|pair| pair.1.component() == component);
            prefixes =
                instances.flat_map(|(name, _)| prefixes.iter().map(move |rest| format!("{name}.{rest}"))).collect();
            edit::follow_renaming_within(holder, &prefixes, [&open.model, &edited]);
        }
        if let Some(component) = open.place.as_deref().and_then(|place| written_at(&mut root, place)) {
            *component = edited;
        }
        root
    }

    /// The model with a copy of the open library part or file in its place, if its instance can be changed.
    pub fn with_copy(&self, root: &Model) -> Option<Model> {
        let ((name, definition), outer) = self.0.split_last()?;
        let mut root = root.clone();
        let holder = written_at(&mut root, outer.last().map_or(Some(&[][..]), |outer| outer.1.place.as_deref())?)?;
        let stem = format!(
            "My{}",
            name.chars().take(1).flat_map(char::to_uppercase).chain(name.chars().skip(1)).collect::<String>()
        );
        let mut names = [stem.clone()].into_iter().chain((2..).map(|number| format!("{stem}{number}")));
        let component = names.find(|name| !holder.components.contains_key(name))?;
        let copy =
            Model { simulation: Default::default(), schema: None, meta: None, ..Model::clone(&definition.model) };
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

/// The way back out, above the canvas.
pub fn bar(ui: &mut Ui, document: &Document, commands: &mut Vec<Command>) {
    let inside = document.inside();
    ui.horizontal(|ui| {
        let count = inside.0.len();
        for (depth, name) in ["Whole model"].into_iter().chain(inside.names()).enumerate() {
            if depth == count {
                ui.label(theme::strong(name));
            } else {
                commands.extend(ui.add(Button::new(name)).clicked().then_some(Command::Leave(count - depth)));
                ui.weak("›");
            }
        }
        let Some(definition) = inside.definition() else { return };
        let component = definition.place.as_ref().and_then(|place| place.last());
        ui.weak(match (component, &definition.file) {
            (Some(component), _) => format!("A change here is a change to every {component}."),
            (None, Some(file)) => format!("It is in {file}, and cannot be changed here."),
            (None, None) => "It is a part of the library, and cannot be changed.".into(),
        });
        if component.is_none() && inside.0.iter().rev().nth(1).is_none_or(|outer| outer.1.place.is_some()) {
            Command::CopyComponent.button(ui, true, commands);
        }
    });
}
