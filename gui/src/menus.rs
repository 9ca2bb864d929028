//! The menu bar.

use std::path::PathBuf;

use egui::Ui;
use halfarrow_exchange::export::Target;
use halfarrow_model::Model;
use halfarrow_model::edit::Selection;

use crate::canvas::Options;
use crate::commands::{Command, Lesson, context_menu, example_menu};
use crate::document::Document;
use crate::folding::Side;
use crate::help::Topic;
use crate::preferences;
use crate::widgets::long_menu;

pub fn file_menu(ui: &mut Ui, recent: &[PathBuf], model: Option<&Model>, commands: &mut Vec<Command>) {
    let has_model = model.is_some();
    menu(ui, "File", |ui| {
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
        menu(ui, "Export as", |ui| {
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
    menu(ui, "Edit", |ui| {
        Command::Undo.button(ui, document.can_undo(), commands);
        Command::Redo.button(ui, document.can_redo(), commands);
        ui.separator();
        context_menu(ui, selection, is_schematic, commands);
        if let Some(schematic) = &document.model().schematic {
            Command::KeepGraph.button(ui, !schematic.has_own_graph, commands);
        }
    });
    menu(ui, "View", |ui| {
        for command in [Command::Fit, Command::ZoomIn, Command::ZoomOut, Command::Library, Command::Play] {
            command.button(ui, true, commands);
        }
        ui.menu_button("Panels", |ui| {
            Side::ALL.into_iter().for_each(|side| Command::Fold(side).button(ui, true, commands))
        });
        ui.separator();
        Options::menu(ui);
        ui.separator();
        preferences::look_menu(ui);
    });
    menu(ui, "Learn", |ui| {
        Lesson::ALL.into_iter().for_each(|lesson| Command::Learn(lesson).button(ui, true, commands));
        crate::course::menu(ui, document.root(), commands);
    });
    ui.menu_button("Examples", |ui| example_menu(ui, commands));
}

pub fn help_menu(ui: &mut Ui, commands: &mut Vec<Command>) {
    ui.menu_button("Help", |ui| {
        Topic::ALL.into_iter().for_each(|topic| Command::Help(topic).button(ui, true, commands))
    });
}

fn menu(ui: &mut Ui, title: &str, entries: impl FnOnce(&mut Ui)) {
    ui.menu_button(title, |ui| long_menu(ui, entries));
}
