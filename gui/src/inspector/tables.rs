//! Parameters, inputs, signals and the settings of a run.

use egui::{Button, ComboBox, Ui};
use halfarrow_core::model::{Block, BlockKind, Holds, Model, Parameter, Signal, Simulation, Value};

use super::{Focus, Form, TITLE_WIDTH, row, section, text_of, typed, value_row};
use crate::edit;
use crate::field::Field;

const REMOVE_WIDTH: f32 = 40.0;

impl Form<'_> {
    pub(super) fn parameters(&mut self, ui: &mut Ui) {
        let model = self.model.clone();
        section(ui, "Parameters", |ui| {
            if ui.small_button("Add").accessible_name("Add a parameter").clicked() {
                self.add("k", |model, name| _ = model.parameters.insert(name, Parameter::default()));
            }
        });
        for (index, (name, parameter)) in model.parameters.iter().enumerate() {
            self.entry(ui, ("parameters", index), name, |ui, form| {
                if let Some(value) = value_field(ui, name, parameter.value.as_ref(), "a symbol") {
                    form.document.edit(|model| model.parameters[index].value = value);
                }
            });
        }
    }

    pub(super) fn inputs(&mut self, ui: &mut Ui) {
        let model = self.model.clone();
        section(ui, "Inputs", |ui| {
            if ui.small_button("Add").accessible_name("Add an input").clicked() {
                self.add("u", |model, name| _ = model.inputs.insert(name, None));
            }
        });
        for (index, (name, waveform)) in model.inputs.iter().enumerate() {
            self.entry(ui, ("inputs", index), name, |ui, form| {
                if let Some(value) = value_field(ui, name, waveform.as_ref(), "step(t - 1)") {
                    form.document.edit(|model| model.inputs[index] = value);
                }
            });
        }
    }

    pub(super) fn signals(&mut self, ui: &mut Ui) {
        let model = self.model.clone();
        section(ui, "Signals", |ui| {
            let button = ui.small_button("Add").accessible_name("Add a signal");
            egui::Popup::menu(&button).show(|ui| {
                let blocks = BlockKind::ALL.map(|kind| (kind.name(), Signal::Block(Block::new(kind))));
                for (title, signal) in [("expression", Signal::Expression(Value::typed("")))].into_iter().chain(blocks)
                {
                    if ui.button(title).clicked() {
                        self.add("y", |model, name| _ = model.signals.insert(name, signal));
                    }
                }
            });
        });
        for (index, (name, signal)) in model.signals.iter().enumerate() {
            let mut edited = signal.clone();
            self.entry(ui, ("signals", index), name, |ui, _| match &mut edited {
                Signal::Expression(value) => {
                    if let Some(new) = value_field(ui, name, Some(value), "shaft.f") {
                        *value = Value::typed(text_of(new.as_ref()));
                    }
                }
                Signal::Block(block) => type_name(ui, block.kind.name()),
            });
            if let Signal::Block(block) = &mut edited {
                ui.indent(("block", index), |ui| block_fields(ui, block));
            }
            if edited != *signal {
                self.document.edit(|model| model.signals.get_index_mut(index).map(|(_, signal)| *signal = edited));
            }
        }
    }

    pub(super) fn run_settings(&mut self, ui: &mut Ui) {
        let mut run = self.model.simulation.clone();
        section(ui, "Run", |_| {});
        if let Some(value) = value_row(ui, "Stop time", run.stop.as_ref(), "automatic") {
            run.stop = value;
        }
        choice_row(ui, "From", &mut run.from, Simulation::STARTS);
        choice_row(ui, "Solver", &mut run.solver, Simulation::SOLVERS);
        if let Some(value) = value_row(ui, "Step", run.step.as_ref(), "for a fixed-step solver") {
            run.step = value;
        }
        if run != self.model.simulation {
            self.document.edit(|model| model.simulation = run);
        }
    }

    fn add(&mut self, stem: &str, insert: impl FnOnce(&mut Model, String)) {
        let name = edit::free_name(&self.model, stem);
        self.document.edit(|model| insert(model, name.clone()));
        self.inspector.focus = Some(Focus::Row(name));
    }

    /// A row with a name, whatever `middle` adds, and a button to remove it. `place` is its table and index.
    fn entry(&mut self, ui: &mut Ui, place: (&str, usize), name: &str, middle: impl FnOnce(&mut Ui, &mut Self)) {
        ui.push_id(place, |ui| {
            ui.horizontal(|ui| {
                let is_new = self.focus == Some(Focus::Row(name.to_owned()));
                let field = Field::new(ui, "Name", name).of(name).width(TITLE_WIDTH).focused_if(is_new);
                if let Some(new) = field.show(ui).filter(|new| new != name) {
                    self.inspector.refusal = self.document.edit(|model| edit::rename_symbol(model, name, &new)).err();
                }
                middle(ui, self);
                if ui
                    .add(Button::new("×").frame_when_inactive(false))
                    .accessible_name(format!("Remove {name}"))
                    .clicked()
                {
                    self.document.edit(|model| match place.0 {
                        "parameters" => _ = model.parameters.shift_remove(name),
                        "inputs" => _ = model.inputs.shift_remove(name),
                        _ => _ = model.signals.shift_remove(name),
                    });
                }
            });
            self.problems_at(ui, place.0, name);
        });
    }
}

fn value_field(ui: &mut Ui, name: &str, value: Option<&Value>, hint: &str) -> Option<Option<Value>> {
    let width = ui.available_width() - REMOVE_WIDTH;
    Field::new(ui, "Value", text_of(value)).of(name).hint(hint).width(width).show(ui).map(typed)
}

fn type_name(ui: &mut Ui, name: &str) {
    let right = ui.cursor().left() + ui.available_width() - REMOVE_WIDTH;
    let label = ui.weak(name);
    ui.add_space((right - label.rect.right()).max(0.0));
}

fn block_fields(ui: &mut Ui, block: &mut Block) {
    for key in block.kind.keys() {
        let title = match key.name {
            "value" => "Function".to_owned(),
            name => name[..1].to_uppercase() + &name[1..],
        };
        let mut value = block.values.get(key.name).cloned();
        match key.holds {
            Holds::Points => points_row(ui, &title, &mut block.points, key.example),
            Holds::Word(words) => {
                let mut word = value.as_ref().map(|value| value.text().to_owned());
                choice_row(ui, &title, &mut word, words);
                value = word.as_deref().map(Value::typed);
            }
            _ => value = value_row(ui, &title, value.as_ref(), key.example).unwrap_or(value),
        }
        match value {
            Some(value) => _ = block.values.insert(key.name, value),
            None => _ = block.values.shift_remove(key.name),
        }
    }
}

/// Rows are parted by semicolons. Whatever follows a row's first comma is its output, so nothing typed is dropped.
fn points_row(ui: &mut Ui, title: &str, points: &mut Vec<[Value; 2]>, hint: &str) {
    let text = Vec::from_iter(points.iter().map(|[x, y]| format!("{x}, {y}"))).join("; ");
    if let Some(new) = value_row(ui, title, typed(text).as_ref(), hint) {
        let rows = text_of(new.as_ref()).split(';').filter(|row| !row.trim().is_empty());
        let pairs = rows.map(|row| row.split_once(',').unwrap_or((row, "")));
        *points = pairs.map(|(x, y)| [x, y].map(Value::typed)).collect();
    }
}

/// The first of `words` is the default.
fn choice_row(ui: &mut Ui, title: &str, chosen: &mut Option<String>, words: &[&str]) {
    let current = chosen.clone().unwrap_or_else(|| words[0].to_owned());
    let list = |ui: &mut Ui| {
        for &word in words {
            if ui.selectable_label(word == current, word).clicked() && word != current {
                *chosen = Some(word.to_owned());
            }
        }
    };
    row(ui, title, |ui| {
        let choices = ComboBox::from_id_salt(title).width(ui.available_width()).height(400.0).selected_text(&current);
        choices.show_ui(ui, list).response.accessible_name(title)
    });
}
