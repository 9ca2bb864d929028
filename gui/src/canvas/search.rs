//! Finds an element, a signal or a bond by its name.

use egui::{Align2, Area, Frame, Id, Key, Modifiers, Order, Rect, TextEdit, Ui, vec2};
use halfarrow_model::edit::Part;

use super::{Canvas, CanvasContext};
use crate::document::Document;

#[derive(Default)]
pub(super) struct Search {
    text: String,
    /// The row that Enter takes.
    row: usize,
    has_begun: bool,
}

impl Canvas {
    /// Returns whether it stays open.
    pub(super) fn show_search(
        &mut self,
        ui: &Ui,
        canvas: Rect,
        search: &mut Search,
        subject: &mut CanvasContext,
    ) -> bool {
        const ROWS: usize = 8;
        let area = Area::new(Id::unique("canvas search")).order(Order::Foreground).fade_in(false);
        let shown =
            area.pivot(Align2::RIGHT_TOP).fixed_pos(canvas.right_top() + vec2(-8.0, 8.0)).show(ui.ctx(), |ui| {
                let rows = Frame::popup(ui.style()).show(ui, |ui| {
                    let pressed = |key| ui.input_mut(|input| input.count_and_consume_key(Modifiers::NONE, key));
                    search.row = (search.row + pressed(Key::ArrowDown)).saturating_sub(pressed(Key::ArrowUp));
                    let field = TextEdit::singleline(&mut search.text).hint_text("Find by name").desired_width(200.0);
                    let field = ui.add(field).accessible_name("Find by name");
                    if !search.has_begun {
                        search.has_begun = !ui.is_sizing_pass();
                        field.request_focus();
                    }
                    let found = matches(subject.document, &search.text);
                    search.row = if field.changed() { 0 } else { search.row.min(found.len().saturating_sub(1)) };
                    let is_entered = field.lost_focus() && ui.input(|input| input.key_pressed(Key::Enter));
                    let mut chosen = found.get(search.row).filter(|_| is_entered);
                    for (row, entry) in found.iter().enumerate().skip((search.row + 1).saturating_sub(ROWS)).take(ROWS)
                    {
                        if ui.selectable_label(row == search.row, &entry.0).clicked() {
                            chosen = Some(entry);
                        }
                    }
                    match found.len() {
                        0 if !search.text.trim().is_empty() => _ = ui.weak("Nothing has such a name."),
                        count if count > ROWS => _ = ui.weak(format!("{count} found")),
                        _ => {}
                    }
                    if is_entered && chosen.is_none() {
                        field.request_focus();
                    }
                    chosen.map(|(_, part)| part.clone())
                });
                rows.inner
            });
        if let Some(part) = shown.inner {
            let place = match &part {
                _ if self.is_schematic => self.sheet.position_of(&part),
                Part::SchematicWire(_) | Part::Picture(_) => None,
                Part::Element(_) | Part::Signal(_) | Part::Wire(_) => {
                    self.drawing.diagram.wiring.node_of(&part).map(|node| self.drawing.positions[node])
                }
                Part::Bond(bond) => self.drawing.link_of(*bond).map(|link| {
                    let course = &self.drawing.scene.courses[link];
                    course[0].midpoint(course[1])
                }),
                Part::Note(note) => Some(self.drawing.scene.notes[*note].center()),
            };
            place.inspect(|&place| self.view.go_to(place));
            (*subject.selection, self.is_fitted) = ([part].into(), false);
            return false;
        }
        !(shown.response.clicked_elsewhere() || ui.input(|input| input.key_pressed(Key::Escape)))
    }
}

/// In any letter case. The very name comes first, then those that start so, then those that hold it.
fn matches(document: &Document, text: &str) -> Vec<(String, Part)> {
    let (model, wiring) = (document.model(), document.wiring());
    let named = (wiring.element_count..wiring.nodes.len()).filter(|&node| !wiring.is_unnamed(node));
    let signals = named.map(|node| (&wiring.nodes[node].key, wiring.nodes[node].form.name(), wiring.part(node)));
    let (text, wanted) = (text.trim(), text.trim().to_lowercase());
    let elements =
        model.elements.iter().map(|(name, element)| (name, element.kind.name(), Part::Element(name.clone())));
    let bonds =
        model.bonds.iter().zip(0..).filter_map(|(bond, index)| Some((bond.name.as_ref()?, "bond", Part::Bond(index))));
    let notes = model.layout.notes.iter().zip(0..).map(|(note, index)| (&note.text, "note", Part::Note(index)));
    let ranked = elements.chain(signals).chain(bonds).chain(notes).filter(|_| !text.is_empty()).filter_map(
        |(name, kind, part)| {
            let start = name.to_lowercase().find(&wanted)?;
            let shown: String = name.lines().next().unwrap_or_default().chars().take(28).collect();
            Some(((name != text, start > 0, name.len()), (format!("{shown} ({kind})"), part)))
        },
    );
    let mut ranked: Vec<_> = ranked.collect();
    ranked.sort_by_key(|(rank, _)| *rank);
    ranked.into_iter().map(|(_, entry)| entry).collect()
}
