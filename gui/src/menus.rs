//! The menu bar, and the help on keys and gestures.

use std::path::PathBuf;

use egui::{Context, Ui};
use halfarrow_exchange::export::Target;
use halfarrow_model::Model;
use halfarrow_model::edit::Selection;

use crate::canvas::Options;
use crate::commands::{Command, Lesson, context_menu, example_menu};
use crate::document::Document;
use crate::preferences;

pub fn file_menu(ui: &mut Ui, recent: &[PathBuf], model: Option<&Model>, commands: &mut Vec<Command>) {
    let has_model = model.is_some();
    ui.menu_button("File", |ui| {
        Command::New.button(ui, true, commands);
        Command::NewSchematic.button(ui, true, commands);
        Command::Open.button(ui, true, commands);
        Command::Import.button(ui, true, commands);
        preferences::recent_menu(ui, recent, commands);
        Command::StartPage.button(ui, has_model, commands);
        Command::Recover.button(ui, true, commands);
        ui.separator();
        Command::Save.button(ui, has_model, commands);
        Command::SaveAs.button(ui, has_model, commands);
        Command::Report.button(ui, has_model, commands);
        ui.menu_button("Export as", |ui| {
            if model.is_some_and(|model| model.schematic.is_some()) {
                for target in Target::ALL.into_iter().filter(|target| target.can_show_schematic()) {
                    let title = target.title().replace("graph", "schematic");
                    Command::ExportSchematic(target).titled_button(ui, &title, true, commands);
                }
                ui.separator();
            }
            Target::ALL.into_iter().for_each(|target| Command::Export(target).button(ui, has_model, commands))
        });
        ui.separator();
        Command::Quit.button(ui, true, commands);
    });
}

pub fn other_menus(
    ui: &mut Ui,
    document: &Document,
    selection: &Selection,
    is_schematic: bool,
    commands: &mut Vec<Command>,
) {
    ui.menu_button("Edit", |ui| {
        Command::Undo.button(ui, document.can_undo(), commands);
        Command::Redo.button(ui, document.can_redo(), commands);
        ui.separator();
        context_menu(ui, selection, is_schematic, commands);
        if let Some(schematic) = &document.model().schematic {
            Command::KeepGraph.button(ui, !schematic.has_own_graph, commands);
        }
    });
    ui.menu_button("View", |ui| {
        for command in
            [Command::Fit, Command::ZoomIn, Command::ZoomOut, Command::Inspector, Command::Library, Command::Play]
        {
            command.button(ui, true, commands);
        }
        ui.separator();
        Options::menu(ui);
        ui.separator();
        preferences::look_menu(ui);
    });
    ui.menu_button("Learn", |ui| {
        Lesson::ALL.into_iter().for_each(|lesson| Command::Learn(lesson).button(ui, true, commands));
        crate::course::menu(ui, document.root(), commands);
    });
    ui.menu_button("Examples", |ui| example_menu(ui, commands));
    ui.menu_button("Help", |ui| Command::Help.button(ui, true, commands));
}

/// Returns whether it was closed.
pub fn help(context: &Context) -> bool {
    const ROWS: [(&str, &str); 25] = [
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
        ("Play or pause the run", "Space"),
        ("Step through a lesson", "Page Down and Page Up"),
        ("Cancel", "Esc"),
    ];
    let modal = egui::Modal::new(egui::Id::unique("help")).show(context, |ui| {
        ui.heading(Command::Help.title());
        egui::Grid::new("gestures").striped(true).spacing([24.0, 4.0]).show(ui, |ui| {
            for (aim, gesture) in ROWS {
                ui.label(aim);
                ui.label(gesture);
                ui.end_row();
            }
        });
        ui.button("Close").clicked()
    });
    modal.inner || modal.should_close()
}
