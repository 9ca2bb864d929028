//! Internal to Halfarrow: the editor. It has no physics or algebra of its own.
//!
//! A `Document` holds the model and its history, and `edit` has the functions that change it. A `Study` works out
//! the model's results on other threads. Everything else is a view of those two.

mod canvas;
mod commands;
mod document;
mod edit;
mod editor;
mod field;
mod files;
mod inspector;
mod link;
mod paint;
mod palette;
mod problems;
mod results;
mod study;
mod task;
mod theme;

use std::path::PathBuf;

use halfarrow_core::model::Model;

pub use editor::Editor;
pub use link::{Link, Pick};

/// Opens the editor's window and returns when it is closed. `path` is where the model will be saved.
/// The error says why there could be no window.
pub fn run(model: Model, path: Option<PathBuf>) -> Result<(), String> {
    const ADVICE: &str = "the other commands need no window: see `halfarrow --help`";
    let is_set = |variable: &str| std::env::var_os(variable).is_some_and(|value| !value.is_empty());
    if cfg!(all(unix, not(target_os = "macos")))
        && !["DISPLAY", "WAYLAND_DISPLAY", "WAYLAND_SOCKET"].into_iter().any(is_set)
    {
        return Err(format!("there is no display for the editor, but {ADVICE}"));
    }
    let viewport = egui::ViewportBuilder::default()
        .with_app_id("halfarrow")
        .with_inner_size([1360.0, 820.0])
        .with_min_inner_size([820.0, 520.0]);
    let options = eframe::NativeOptions { viewport, ..Default::default() };
    eframe::run_native("Halfarrow", options, Box::new(|setup| Ok(Box::new(Editor::new(&setup.egui_ctx, model, path)))))
        .map_err(|error| format!("the editor could not open a window on this display ({error}), but {ADVICE}"))
}
