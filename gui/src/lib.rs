//! Internal to Halfarrow: the editor. It has no physics or algebra of its own.
//!
//! A `Document` holds the model and its history, and an `Analyser` derives its equations on
//! another thread. Everything else is a view of those two.

mod analyser;
mod auto_layout;
mod breadcrumbs;
mod canvas;
mod commands;
mod course;
mod document;
mod editor;
mod field;
mod files;
mod folding;
mod help;
mod inside;
mod inspector;
mod lessons;
mod library;
mod link;
mod menus;
mod paint;
mod palette;
mod plot;
mod preferences;
mod problems;
mod results;
mod shares;
mod start;
mod stock;
mod task;
mod theme;
mod variables;
mod views;
mod widgets;

use std::path::PathBuf;

pub use editor::Editor;
use halfarrow_model::Model;
pub use link::{Link, Pick};

/// Opens the editor's window and returns when it is closed. `path` is where the model will be saved. With no
/// model the start page is shown, and over it why the file at `path` is none. The error says why there could be no window.
pub fn run(model: Option<Model>, path: Option<PathBuf>, is_practice: bool) -> Result<(), String> {
    const ADVICE: &str = "the other commands need no window: see `halfarrow help`";
    let is_set = |variable: &str| std::env::var_os(variable).is_some_and(|value| !value.is_empty());
    if cfg!(all(unix, not(target_os = "macos")))
        && !["DISPLAY", "WAYLAND_DISPLAY", "WAYLAND_SOCKET"].into_iter().any(is_set)
    {
        return Err(format!("there is no display for the editor, but {ADVICE}"));
    }
    let viewport = egui::ViewportBuilder::default()
        .with_app_id("halfarrow")
        .with_icon(icon())
        .with_inner_size([1360.0, 820.0])
        .with_min_inner_size([820.0, 400.0]);
    let options = eframe::NativeOptions {
        viewport,
        // The default menu takes Cmd+Q, and ends the program without asking about unsaved work.
        #[cfg(target_os = "macos")]
        event_loop_builder: Some(Box::new(|builder| {
            winit::platform::macos::EventLoopBuilderExtMacOS::with_default_menu(builder, false);
        })),
        ..Default::default()
    };
    let open = |context: &egui::Context| {
        let has_model = model.is_some();
        let mut model = model.unwrap_or_default();
        let mut file = path.clone().filter(|_| has_model);
        if (is_practice || file.is_none()) && model.assignment.as_ref().is_some_and(|it| !it.is_students()) {
            (model, file) = (files::for_student(model), None);
        }
        let mut editor = Editor::new(context, model, file);
        if let Some(folder) = preferences::folder() {
            editor.remember_in(context, &folder);
        }
        if is_practice {
            editor.practise();
        }
        if !has_model {
            editor.show_start_page();
            path.into_iter().for_each(|path| editor.open(context, path));
        }
        editor
    };
    eframe::run_native("Halfarrow", options, Box::new(|setup| Ok(Box::new(open(&setup.egui_ctx))))).map_err(|error| {
        // The cause comes last, after places in the window library's source.
        let error = error.to_string();
        let cause = error.rsplit(": ").next().unwrap_or_default();
        format!("the editor could not open a window on this display ({cause}), but {ADVICE}")
    })
}

fn icon() -> egui::IconData {
    eframe::icon_data::from_png_bytes(include_bytes!("../../packaging/halfarrow.png")).unwrap_or_default()
}

/// On a laptop the window's usual size would leave its foot under the task bar.
fn fill_small_screen(context: &egui::Context) {
    if context.input(|input| input.viewport().monitor_size).is_some_and(|size| size.y < 900.0) {
        context.send_viewport_cmd(egui::ViewportCommand::Maximized(true));
    }
}
