//! The keys and gestures, at a glance.

use egui::{Grid, ScrollArea, Ui};

const ROWS: [(&str, &str); 26] = [
    ("Place an element", "Point and press 0, 1, E, F, R, C, I, T, G, H or M, or use the palette"),
    ("Place a component", "Press L, and drag one from the library"),
    ("Make, open a component", "Select and press Ctrl+G; double-click it, and Esc to go back"),
    ("Draw a bond", "Drag from one element to another"),
    ("Add a bonded element", "Drag from an element to empty canvas, and press the new one's key"),
    ("Place a signal node", "U input, S sum, K gain, P PID, / transfer function; the palette shows the rest"),
    ("Wire, measure, modulate", "Drag between nodes, from an element to a node, or from a node to an element"),
    ("Cut a loop, change a sign", "Click a wire; point at a wire into a sum and press X"),
    ("Draw a schematic", "Point and press a part's key, or L to find one; drag from a terminal to draw a wire"),
    ("Turn, flip a part", "T; X"),
    ("Insert into a bond", "Point at the bond and press an element's key"),
    ("Bend a bond", "Drag it"),
    ("Align, nudge", "A; the arrow keys"),
    ("Write a note", "Point and press N"),
    ("Name it, give a value", "Point and press Enter, then Tab; or double-click"),
    ("Move", "Shift-drag an element, or click it and then drag"),
    ("Reverse a bond", "Point at it and press X"),
    ("Delete", "Point or select, and press Delete"),
    ("Select several", "Shift-click, or Shift-drag a box"),
    ("Pan", "Drag the background"),
    ("Zoom", "Scroll, pinch, or press + and −"),
    ("Fit to window", "Home"),
    ("Hide the palette, inspector, results", "F6, F8, F9"),
    ("Play or pause the run", "Space"),
    ("Step through a lesson", "Page Down and Page Up"),
    ("Cancel", "Esc"),
];

pub fn show(ui: &mut Ui) {
    // The rest is for the heading and the button.
    let height = ui.ctx().content_rect().height() - 110.0;
    ScrollArea::vertical().min_scrolled_height(height).max_height(height).show(ui, |ui| {
        Grid::new("gestures").striped(true).min_row_height(18.0).spacing([24.0, 4.0]).show(ui, |ui| {
            for (aim, gesture) in ROWS {
                ui.label(aim);
                ui.label(super::with_own_keys(gesture));
                ui.end_row();
            }
        });
    });
}
