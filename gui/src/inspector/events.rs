//! Events and assumptions.

use egui::Ui;
use halfarrow_model::{Event, Value};

use super::form::{Form, or_empty, remark, text_of, typed};
use super::names::Scope;
use super::table::Entry;
use crate::field::Field;

impl Form<'_> {
    pub(super) fn event_page(&mut self, ui: &mut Ui) {
        let model = self.model.clone();
        if self.table_head(ui, "Events", "an event") {
            let name = self.add(ui, "events", "event", |model, name| _ = model.events.insert(name, Event::default()));
            self.inspector.unfolded.insert(("events".to_owned(), name));
        }
        if model.events.is_empty() {
            remark(ui, "An event fires when its condition turns true. It sets states or ends the run.");
        }
        for (index, (name, event)) in model.events.iter().enumerate() {
            self.entry(ui, Entry { table: "events", index, name, has_details: true }, |form, ui, width| {
                let mut edited = event.clone();
                if let Some(width) = width {
                    let field = Field::new(ui, "Condition", text_of(event.when.as_ref())).of(name).width(width);
                    let field = field.hint("e.g. height < 0").tip(or_empty(&event.notes));
                    if let Some(text) = form.field(ui, &["events", name, "when"], Scope::Anything, field) {
                        edited.when = typed(text);
                    }
                } else {
                    form.event_details(ui, name, &mut edited);
                }
                if edited != *event {
                    form.document.edit(|model| model.events.insert(name.clone(), edited));
                }
            });
        }
        ui.separator();
        self.assumptions(ui);
    }

    fn event_details(&mut self, ui: &mut Ui, name: &str, event: &mut Event) {
        self.faults_at(ui, &["events", name, "when"]);
        ui.weak("Sets").on_hover_text("Every new value is worked out from just before the event.");
        self.pairs(ui, &["events", name, "set"], "New value", Scope::Anything, &mut event.set);
        ui.checkbox(&mut event.stop, "Ends the run");
        ui.checkbox(&mut event.at_start, "Can fire at the start")
            .on_hover_text("If the condition holds from the start, the event fires at t = 0.");
        let field = Field::new(ui, "Dwell", text_of(event.dwell.as_ref())).of(name).hint("none").unit(Some("s".into()));
        let field = field.tip("The least time between two firings.");
        if let Some(text) = self.row(ui, "Dwell", &["events", name, "dwell"], Scope::Parameters, field) {
            event.dwell = typed(text);
        }
        self.notes(ui, &["events", name], &mut event.notes);
    }

    fn assumptions(&mut self, ui: &mut Ui) {
        let model = self.model.clone();
        if self.table_head(ui, "Assumptions", "an assumption") {
            self.add(ui, "assumptions", "valid", |model, name| _ = model.assumptions.insert(name, Value::typed("")));
        }
        if model.assumptions.is_empty() {
            remark(ui, "Where the model holds. A run warns the first time that one is false.");
        }
        for (index, (name, condition)) in model.assumptions.iter().enumerate() {
            self.entry(ui, Entry { table: "assumptions", index, name, has_details: false }, |form, ui, width| {
                let field = Field::new(ui, "Condition", condition.text()).of(name).hint("e.g. abs(angle) < 0.2");
                let field = field.width(width.unwrap_or_default());
                if let Some(text) = form.field(ui, &["assumptions", name], Scope::Anything, field) {
                    form.document.edit(|model| model.assumptions.insert(name.clone(), Value::typed(&text)));
                }
            });
        }
    }
}
