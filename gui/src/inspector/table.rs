//! The rows of the model's tables: a name, a value, details that unfold, and a button to remove it.

use egui::collapsing_header::paint_default_icon;
use egui::{Button, Rect, Role, Sense, Ui, WidgetInfo, vec2};
use halfarrow_model::{Model, Value, edit};
use indexmap::IndexMap;

use super::Focus;
use super::form::{Form, section};
use super::names::Scope;
use crate::field::Field;

const ICON_WIDTH: f32 = 14.0;
const NAME_WIDTH: f32 = 68.0;
pub const GAP: f32 = 4.0;

/// One row. `table` is a key of the file.
#[derive(Clone, Copy)]
pub struct Entry<'a> {
    pub table: &'static str,
    pub index: usize,
    pub name: &'a str,
    pub has_details: bool,
}

impl Form<'_> {
    /// A table's title. Returns whether a row is to be added.
    pub(super) fn table_head(&mut self, ui: &mut Ui, title: &str, one: &str) -> bool {
        let mut is_clicked = false;
        section(ui, title, |ui| is_clicked = ui.small_button("Add").accessible_name(format!("Add {one}")).clicked());
        is_clicked
    }

    /// Adds a row under a free name, which is then ready to be typed over.
    pub(super) fn add(&mut self, ui: &Ui, table: &str, stem: &str, insert: impl FnOnce(&mut Model, String)) -> String {
        let model = self.document.model();
        let is_free = |name: &String| !model.elements.contains_key(name) && !is_taken(model, table, name);
        let name = (1_u64..).map(|number| format!("{stem}{number}")).find(is_free).unwrap_or_default();
        self.document.edit(|model| insert(model, name.clone()));
        self.focus_next(ui, &["names", table, &name]);
        name
    }

    /// `contents` is called for the middle of the row, with its width, and then with `None` if the details are shown.
    pub(super) fn entry(
        &mut self,
        ui: &mut Ui,
        entry: Entry,
        mut contents: impl FnMut(&mut Self, &mut Ui, Option<f32>),
    ) {
        let Entry { table, name, .. } = entry;
        let key = (table.to_owned(), name.to_owned());
        self.if_near(ui, (table, entry.index), name, |form, ui| {
            let is_unfolded = entry.has_details && form.inspector.unfolded.contains(&key);
            let row = ui.horizontal(|ui| {
                ui.spacing_mut().item_spacing.x = GAP;
                let is_turned = fold_button(ui, name, entry.has_details.then_some(is_unfolded));
                let field = Field::new(ui, "Name", name).of(name);
                let field = field.width(if table == "components" { 2.0 * NAME_WIDTH } else { NAME_WIDTH });
                let new_name = form.field(ui, &["names", table, name], Scope::Text, field);
                let width = value_width(ui);
                contents(form, ui, Some(width));
                (is_turned, new_name, remove_button(ui, name))
            });
            form.faults_at(ui, &["names", table, name]);
            if is_unfolded {
                ui.indent("details", |ui| contents(form, ui, None));
            }
            form.faults_at(ui, &[table, name]);

            let (is_turned, new_name, is_removed) = row.inner;
            if is_turned && !form.inspector.unfolded.remove(&key) {
                form.inspector.unfolded.insert(key);
            }
            if is_removed {
                form.attempt(&["names", table, name], name, |model| remove(model, table, name));
            } else if let Some(new) = new_name.filter(|new| new != name)
                && form.attempt(&["names", table, name], &new, |model| rename(model, table, name, &new))
                && is_unfolded
            {
                form.inspector.unfolded.insert((table.to_owned(), new));
            }
        });
    }

    /// Leaves only a row's room while it is far out of sight, so that thousands of them cost little.
    pub(super) fn if_near(
        &mut self,
        ui: &mut Ui,
        place: (&str, usize),
        name: &str,
        row: impl FnOnce(&mut Self, &mut Ui),
    ) {
        let id = ui.scope_id().with((place, "room"));
        let (height, was_typed_in) = ui.data(|data| data.get_temp(id)).unwrap_or((ui.spacing().interact_size.y, false));
        let is_wanted = matches!(&self.focus, Some(Focus::Path(path)) if path.iter().any(|key| key == name));
        let room = Rect::from_min_size(ui.cursor().min, vec2(1.0, height));
        if !(was_typed_in || is_wanted || ui.clip_rect().expand(400.0).intersects(room)) {
            ui.allocate_space(room.size());
            return;
        }
        let before = self.typed_in;
        let height = ui.push_id(place, |ui| row(self, ui)).response.rect.height();
        ui.data_mut(|data| data.insert_temp(id, (height, self.typed_in > before)));
    }

    /// States with a value each, and an empty row in which to type another. `noun` names the values.
    pub(super) fn pairs(
        &mut self,
        ui: &mut Ui,
        path: &[&str],
        noun: &str,
        scope: Scope,
        pairs: &mut IndexMap<String, Value>,
    ) {
        let rows = pairs.clone();
        for index in 0..=rows.len() {
            let (state, value) =
                rows.get_index(index).map_or(("", ""), |(state, value)| (state.as_str(), value.text()));
            let number = index + 1;
            let place = [path, &[state]].concat();
            let name_place = [&["names"], &place[..]].concat();
            let row = ui.horizontal(|ui| {
                ui.spacing_mut().item_spacing.x = GAP;
                let field =
                    Field::new(ui, format!("State {number}"), state).hint("a state").width(NAME_WIDTH + ICON_WIDTH);
                let new_state = self.field(ui, &name_place, Scope::States, field);
                ui.weak("=");
                let field =
                    Field::new(ui, format!("{noun} {number}"), value).hint(noun.to_lowercase()).width(value_width(ui));
                let new_value = self.field(ui, &place, scope, field);
                (
                    new_state,
                    new_value,
                    index < rows.len() && remove_button(ui, &format!("{noun} {number}").to_lowercase()),
                )
            });
            self.faults_at(ui, &name_place);
            self.faults_at(ui, &place);
            match row.inner {
                (.., true) => _ = pairs.shift_remove(state),
                (Some(new), ..) if new.is_empty() => _ = pairs.shift_remove(state),
                (Some(new), ..) if new != state && pairs.contains_key(&new) => {
                    self.attempt(&name_place, &new, |_| Err(format!("{new} has a row already.")));
                }
                (Some(new), ..) => {
                    let value = pairs.shift_remove(state).unwrap_or_else(|| Value::typed(""));
                    pairs.shift_insert(index.min(pairs.len()), new, value);
                }
                (_, Some(new), _) => _ = pairs.insert(state.to_owned(), Value::typed(&new)),
                _ => {}
            }
        }
    }
}

/// In a row without a name field, what lines its value up with the others'.
pub fn name_button(ui: &mut Ui, name: &str) -> egui::Response {
    ui.spacing_mut().item_spacing.x = GAP;
    ui.add_space(ICON_WIDTH + GAP);
    let button = Button::new((name, egui::Atom::grow())).frame_when_inactive(false).truncate();
    ui.add_sized([NAME_WIDTH, ui.spacing().interact_size.y], button)
}

/// What is left of a row, less the button to remove it.
pub fn value_width(ui: &Ui) -> f32 {
    ui.available_width() - ICON_WIDTH - 2.0 * GAP - 4.0
}

pub fn remove_button(ui: &mut Ui, name: &str) -> bool {
    ui.spacing_mut().button_padding.x = GAP;
    let title = format!("Remove {name}");
    ui.add(Button::new("×").frame_when_inactive(false)).accessible_name(&title).on_hover_text(title).clicked()
}

/// `is_unfolded` is `None` for a row that has no details.
fn fold_button(ui: &mut Ui, name: &str, is_unfolded: Option<bool>) -> bool {
    let sense = if is_unfolded.is_some() { Sense::click() } else { Sense::hover() };
    let (_, response) = ui.allocate_exact_size(vec2(ICON_WIDTH, ICON_WIDTH), sense);
    let Some(is_unfolded) = is_unfolded else { return false };
    response.widget_info(|| WidgetInfo::selected(Role::Button, true, is_unfolded, format!("Details of {name}")));
    paint_default_icon(ui, f32::from(u8::from(is_unfolded)), &response);
    response.on_hover_text("Details and notes").clicked()
}

fn is_taken(model: &Model, table: &str, name: &str) -> bool {
    match table {
        "events" => model.events.contains_key(name),
        "assumptions" => model.assumptions.contains_key(name),
        _ => edit::has_symbol(model, name),
    }
}

fn remove(model: &mut Model, table: &str, name: &str) -> Result<(), String> {
    match table {
        "components" => edit::remove_component(model, name)?,
        "parameters" => _ = model.parameters.shift_remove(name),
        "inputs" => _ = model.inputs.shift_remove(name),
        "signals" => _ = model.signals.shift_remove(name),
        "events" => _ = model.events.shift_remove(name),
        _ => _ = model.assumptions.shift_remove(name),
    }
    Ok(())
}

/// No expression reads an event or an assumption, so their names may be any text.
fn rename(model: &mut Model, table: &str, old: &str, new: &str) -> Result<(), String> {
    match table {
        "events" | "assumptions" if new.is_empty() => return Err("It needs a name.".into()),
        "events" | "assumptions" if is_taken(model, table, new) => return Err(format!("Another is named {new}.")),
        "events" => edit::rename_key(&mut model.events, old, new),
        "assumptions" => edit::rename_key(&mut model.assumptions, old, new),
        "components" => edit::rename_component(model, old, new)?,
        _ => edit::rename_symbol(model, old, new)?,
    }
    Ok(())
}
