//! The model's title, notes, parameters and components, and what it keeps for other programs.

use egui::{CollapsingHeader, Label, RichText, ScrollArea, Ui};
use halfarrow_core::graph::{ParameterId, Term};
use halfarrow_model::edit::Part;
use halfarrow_model::{Model, Parameter, RawJson, edit};

use super::form::{Form, filled, or_empty, remark, section, text_of, typed};
use super::names::Scope;
use super::table::{Entry, name_button, value_width};
use crate::field::Field;

impl Form<'_> {
    pub(super) fn whole_model(&mut self, ui: &mut Ui) {
        let model = self.model.clone();
        let title = Field::new(ui, "Title", or_empty(&model.name)).hint("Title");
        if let Some(text) = self.field(ui, &["name"], Scope::Text, title) {
            self.document.edit(|model| model.name = filled(text));
        }
        let notes =
            Field::new(ui, "Notes", or_empty(&model.notes)).multiline().hint("Assumptions, sources, range of validity");
        let height = if ui.memory(|memory| memory.has_focus(notes.id)) { 220.0 } else { 72.0 };
        let area = ScrollArea::vertical().max_height(height);
        if let Some(text) = area.show(ui, |ui| self.field(ui, &["notes"], Scope::Text, notes)).inner {
            self.document.edit(|model| model.notes = filled(text));
        }
        self.parameters(ui);
        self.element_values(ui, model.elements.keys());
        self.components(ui);
        if self.document.inside().definition().is_some() {
            return;
        }
        ui.separator();
        CollapsingHeader::new("For other programs").show(ui, |ui| {
            remark(ui, "Halfarrow keeps these in the file and does not read them.");
            self.json(ui, "$schema", model.schema.as_ref(), |model| &mut model.schema);
            self.json(ui, "meta", model.meta.as_ref(), |model| &mut model.meta);
        });
    }

    pub(super) fn parameters(&mut self, ui: &mut Ui) {
        let model = self.model.clone();
        ui.separator();
        if self.table_head(ui, "Parameters", "a parameter") {
            self.add(ui, "parameters", "k", |model, name| _ = model.parameters.insert(name, Parameter::default()));
        }
        for (index, (name, parameter)) in model.parameters.iter().enumerate() {
            self.entry(ui, Entry { table: "parameters", index, name, has_details: true }, |form, ui, width| {
                let mut edited = parameter.clone();
                if let Some(width) = width {
                    let unit = form.analysis().and_then(|(graph, units)| {
                        let id = graph.parameters.iter().position(|known| known.name == form.full_name(name))?;
                        units.of_term(graph, &Term::Parameter(ParameterId(id)))
                    });
                    let field = Field::new(ui, "Value", text_of(parameter.value.as_ref())).of(name).hint("a symbol");
                    let field = field.unit(unit).tip(or_empty(&parameter.notes)).width(width);
                    if let Some(text) = form.field(ui, &["parameters", name], Scope::Parameters, field) {
                        edited.value = typed(text);
                    }
                } else {
                    let field = Field::new(ui, "Unit", or_empty(&parameter.unit)).of(name).hint("any");
                    let field = field.tip("A value with a unit of another kind is then refused.");
                    if let Some(text) = form.row(ui, "Unit", &["parameters", name, "unit"], Scope::Text, field) {
                        (edited.unit, edited.like) = (filled(text), None);
                    }
                    let field =
                        Field::new(ui, "Unit like", text_of(parameter.like.as_ref())).of(name).hint("in.e/in.f");
                    let field =
                        field.tip("An expression whose unit it has, for a component that serves several domains.");
                    if let Some(text) = form.row(ui, "or like", &["parameters", name, "like"], Scope::Anything, field) {
                        (edited.unit, edited.like) = (None, typed(text));
                    }
                    form.notes(ui, &["parameters", name], &mut edited.notes);
                }
                if edited != *parameter {
                    form.document.edit(|model| model.parameters.insert(name.clone(), edited));
                }
            });
        }
    }

    fn components(&mut self, ui: &mut Ui) {
        let model = self.model.clone();
        if !model.components.is_empty() {
            ui.separator();
            section(ui, "Components", |_| {});
            let used = edit::types_used(&model);
            for (index, name) in model.components.keys().enumerate() {
                let count = used.iter().filter(|used_name| *used_name == name).count();
                let words =
                    ["not used", "used once"].get(count).map_or(format!("used {count} times"), |&phrase| phrase.into());
                self.entry(ui, Entry { table: "components", index, name, has_details: false }, |_, ui, width| {
                    let size = [width.unwrap_or_default(), ui.spacing().interact_size.y];
                    ui.add_sized(size, Label::new(RichText::new(&words).weak()));
                });
            }
        }
        self.faults_at(ui, &["components"]);
    }

    /// The values of these elements side by side, to be typed down the list.
    pub(super) fn element_values<'n>(&mut self, ui: &mut Ui, names: impl IntoIterator<Item = &'n String>) {
        let model = self.model.clone();
        let elements = names.into_iter().filter_map(|name| model.elements.get_full(name));
        let valued = elements
            .filter(|(.., element)| element.kind.takes_value() && element.law.is_empty() && element.energy.is_none());
        for (count, (index, name, element)) in valued.enumerate() {
            if count == 0 {
                ui.separator();
                section(ui, "Values of elements", |_| {});
            }
            self.if_near(ui, ("elements", index), name, |form, ui| {
                let path = ["elements", name, element.value_key()];
                ui.horizontal(|ui| {
                    let is_chosen = name_button(ui, name).accessible_name(format!("Select {name}")).clicked();
                    let (meaning, unit) = form.meaning_of_value(name);
                    let field = Field::new(ui, "Value", text_of(element.value.as_ref())).of(&format!("element {name}"));
                    let field = field.hint(meaning).tip(meaning).unit(unit).width(value_width(ui));
                    if let Some(text) = form.field(ui, &path, Scope::Anything, field) {
                        let domains = form.domains_of(name);
                        form.document.edit(|model| model.elements[index].type_value(name, &text, &domains));
                    }
                    if is_chosen {
                        *form.selection = [Part::Element(name.clone())].into();
                    }
                });
                form.faults_at(ui, &path);
            });
        }
    }

    fn json(&mut self, ui: &mut Ui, key: &str, json: Option<&RawJson>, place: fn(&mut Model) -> &mut Option<RawJson>) {
        let field = Field::new(ui, key, json.map_or("", RawJson::text)).multiline().hint("any JSON");
        if let Some(text) = self.row(ui, key, &[key], Scope::Text, field) {
            self.attempt(&[key], &text, |model| {
                *place(model) = filled(text.clone()).map(RawJson::typed).transpose()?;
                Ok(())
            });
        }
    }
}
