//! Inputs, signals and their blocks.

use egui::{Button, Ui};
use halfarrow_core::graph::{InputId, SignalId, Term};
use halfarrow_model::edit::{Driven, Part};
use halfarrow_model::{Block, BlockKey, BlockKind, Holds, Signal, Value};

use super::form::{Form, choice, remark, section, text_of, titled, typed, word_choice};
use super::names::Scope;
use super::table::Entry;
use crate::field::Field;

/// `None` is an expression.
type Sort = Option<BlockKind>;

fn sorts() -> impl Iterator<Item = (Sort, String)> {
    [None].into_iter().chain(BlockKind::all().map(Some)).map(|sort| (sort, sort_name(sort).to_owned()))
}

fn sort_name(sort: Sort) -> &'static str {
    sort.map_or("expression", BlockKind::name)
}

fn purpose(sort: Sort) -> &'static str {
    sort.map_or("A name for an expression of variables, parameters and other signals.", |kind| {
        kind.description().purpose
    })
}

impl Form<'_> {
    pub(super) fn signal_page(&mut self, ui: &mut Ui) {
        self.inputs(ui);
        ui.separator();
        section(ui, "Signals", |ui| {
            let button = ui.small_button("Add").accessible_name("Add a signal");
            egui::Popup::menu(&button).show(|ui| {
                for (sort, title) in sorts() {
                    if ui.button(title).on_hover_text(purpose(sort)).clicked() {
                        let signal = converted(&Signal::Expression(Value::typed("")), sort);
                        let name = self.add(ui, "signals", "y", |model, name| _ = model.signals.insert(name, signal));
                        self.inspector.unfolded.extend(sort.map(|_| ("signals".to_owned(), name)));
                    }
                }
            });
        });
        let model = self.model.clone();
        if model.signals.is_empty() {
            remark(ui, "Sensors, controllers and data. An element whose value reads a signal is modulated by it.");
        }
        for (index, (name, signal)) in model.signals.iter().enumerate() {
            self.entry(ui, Entry { table: "signals", index, name, has_details: true }, |form, ui, width| {
                let mut edited = signal.clone();
                match width {
                    Some(width) => form.signal_summary(ui, name, &mut edited, width),
                    None => form.signal_details(ui, name, &mut edited),
                }
                if edited != *signal {
                    form.document.edit(|model| model.signals.insert(name.clone(), edited));
                }
            });
        }
    }

    fn inputs(&mut self, ui: &mut Ui) {
        if self.table_head(ui, "Inputs", "an input") {
            self.add(ui, "inputs", "u", |model, name| _ = model.inputs.insert(name, None));
        }
        let model = self.model.clone();
        if model.inputs.is_empty() {
            remark(ui, "Set points and other waveforms of t. A source is an input already, under its own name.");
        }
        for (index, (name, waveform)) in model.inputs.iter().enumerate() {
            self.entry(ui, Entry { table: "inputs", index, name, has_details: true }, |form, ui, width| {
                let Some(width) = width else { return form.waveform(ui, Driven::Input(name)) };
                let unit = form.analysis().and_then(|(graph, units)| {
                    let id = graph.inputs.iter().position(|known| known.name == form.full_name(name))?;
                    units.of_term(graph, &Term::Input(InputId(id)))
                });
                let field = Field::new(ui, "Value", text_of(waveform.as_ref())).of(name).hint("e.g. step(t - 1)");
                let field = field.unit(unit).width(width);
                if let Some(text) = form.field(ui, &["inputs", name], Scope::Parameters, field) {
                    form.document.edit(|model| model.inputs.insert(name.clone(), typed(text)));
                }
            });
        }
    }

    fn signal_summary(&mut self, ui: &mut Ui, name: &str, signal: &mut Signal, width: f32) {
        match signal {
            Signal::Expression(value) => {
                let unit = self.analysis().and_then(|(graph, units)| {
                    let id = graph.signals.iter().position(|known| known.name == self.full_name(name))?;
                    units.of_term(graph, &Term::Signal(SignalId(id)))
                });
                let field = Field::new(ui, "Value", value.text()).of(name).hint("e.g. shaft.f").unit(unit).width(width);
                if let Some(text) = self.field(ui, &["signals", name], Scope::Anything, field) {
                    *value = Value::typed(&text);
                }
            }
            Signal::Block(block) => {
                let read = block.values.get("input").or(block.values.get("file"));
                let text = format!("{}{}", block.kind.name(), read.map(|it| format!(" of {it}")).unwrap_or_default());
                let button = Button::new((text, egui::Atom::grow())).frame_when_inactive(false).truncate();
                let button = ui.add_sized([width, ui.spacing().interact_size.y], button);
                let key = ("signals".to_owned(), name.to_owned());
                if button.on_hover_text(block.notes.as_deref().unwrap_or(purpose(Some(block.kind)))).clicked()
                    && !self.inspector.unfolded.remove(&key)
                {
                    self.inspector.unfolded.insert(key);
                }
            }
        }
    }

    fn signal_details(&mut self, ui: &mut Ui, name: &str, signal: &mut Signal) {
        let mut sort = None;
        if let Signal::Block(block) = signal {
            sort = Some(block.kind);
            for key in block.kind.keys() {
                self.block_field(ui, name, block, key);
            }
            self.table_picture(ui, name);
            self.notes(ui, &["signals", name], &mut block.notes);
        }
        if self.document.wiring().node_of(&Part::Signal(name.into())).is_none()
            && ui.button("Show on the canvas").clicked()
        {
            self.document.show_signal(name);
        }
        if let Some(sort) = choice(ui, ("Type", purpose(sort)), (sort, sort_name(sort)), sorts()) {
            *signal = converted(signal, sort);
        }
    }

    pub(super) fn block_field(&mut self, ui: &mut Ui, name: &str, block: &mut Block, key: &BlockKey) {
        let value = block.values.get(key.name);
        if value.is_none() && !block.matrices.contains_key(key.name) && !(key.applies)(block) {
            return;
        }
        let title = key.title.map_or_else(|| key.name[..1].to_uppercase() + &key.name[1..], str::to_owned);
        let path = ["signals", name, key.name];
        let tip = key.meaning.replace('`', "");
        let new = match key.holds {
            Holds::Points => {
                return titled(ui, &title, |ui| ui.vertical(|ui| self.points(ui, name, &mut block.points)).inner);
            }
            Holds::Matrix => {
                return titled(ui, &title, |ui| ui.vertical(|ui| self.matrix(ui, name, block, key, &title)).inner);
            }
            Holds::Word(words) => {
                let word = word_choice(ui, (&title, &tip), value.map(Value::text), words);
                self.faults_at(ui, &path);
                word
            }
            holds => {
                let scope = match holds {
                    Holds::Signal => Scope::Anything,
                    Holds::Constant | Holds::Transfer => Scope::Parameters,
                    _ => Scope::Text,
                };
                // Where a key may be left out, the grey text is what then holds.
                let is_example = key.is_required || key.name == "file";
                let hint = format!("{}{}", if is_example { "e.g. " } else { "" }, key.example);
                let field = Field::new(ui, &title, text_of(value)).of(name).hint(hint).tip(tip);
                self.row(ui, &title, &path, scope, field)
            }
        };
        match new.map(typed) {
            Some(Some(value)) => _ = block.values.insert(key.name, value),
            Some(None) => _ = block.values.shift_remove(key.name),
            None => {}
        }
    }
}

/// Keeps what the two sorts have in common. An expression becomes a block's input, and the reverse.
fn converted(signal: &Signal, sort: Sort) -> Signal {
    let mut block = match signal {
        Signal::Block(block) => block.clone(),
        Signal::Expression(value) => {
            let values = typed(value.to_string()).map(|value| ("input", value)).into_iter().collect();
            Block { values, ..Block::new(BlockKind::Integrator) }
        }
    };
    let Some(kind) = sort else { return Signal::Expression(Value::typed(text_of(block.values.get("input")))) };
    block.values.retain(|name, _| kind.keys().iter().any(|key| key.name == *name && key.holds != Holds::Matrix));
    Signal::Block(Block { kind, points: vec![], matrices: Default::default(), ..block })
}
