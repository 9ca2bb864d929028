//! The questions that opening and saving ask. They are drawn here because the system's dialogs need a desktop portal.

use std::path::{Path, PathBuf};
use std::sync::mpsc;

use egui::{Align, Button, Context, Id, Key, Layout, Modal, TextEdit, Ui};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Choice {
    Yes,
    No,
    Cancel,
}

pub(super) fn ask_to_save(context: &Context, title: &str) -> Option<Choice> {
    ask(context, "Save your changes?", |ui| {
        ui.label(format!("{title} has changes that are not saved."));
        buttons(ui, &[("Save", Choice::Yes), ("Cancel", Choice::Cancel), ("Don't save", Choice::No)])
    })
}

pub(super) fn ask_to_replace(context: &Context, path: &Path) -> Option<Choice> {
    ask(context, "Replace the file?", |ui| {
        ui.label(format!("{} already exists.", path.display()));
        buttons(ui, &[("Replace", Choice::Yes), ("Cancel", Choice::Cancel)])
    })
}

fn ask(context: &Context, title: &str, contents: impl FnOnce(&mut Ui) -> Option<Choice>) -> Option<Choice> {
    let frame = egui::Frame::popup(&context.global_style()).inner_margin(16);
    let modal = Modal::new(Id::unique(title)).frame(frame).show(context, |ui| {
        ui.set_width(480.0);
        ui.spacing_mut().item_spacing.y = 10.0;
        ui.heading(title);
        contents(ui)
    });
    modal.inner.or_else(|| modal.should_close().then_some(Choice::Cancel))
}

/// From the right.
fn buttons(ui: &mut Ui, choices: &[(&str, Choice)]) -> Option<Choice> {
    let mut chosen = None;
    ui.allocate_ui_with_layout(egui::vec2(ui.available_width(), 26.0), Layout::right_to_left(Align::Center), |ui| {
        for &(title, choice) in choices {
            let mut button = Button::new(title).min_size(egui::vec2(72.0, 26.0));
            if choice == Choice::Yes {
                button = button.fill(ui.visuals().selection.bg_fill);
            }
            if ui.add(button).clicked() {
                chosen = Some(choice);
            }
        }
    });
    chosen
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Purpose {
    Open,
    Save,
}

pub(super) struct PathPrompt {
    pub purpose: Purpose,
    text: String,
    error: Option<String>,
    needs_focus: bool,
    browsing: Option<mpsc::Receiver<Option<PathBuf>>>,
    browsed: Option<PathBuf>,
    has_browsed_in_vain: bool,
}

impl PathPrompt {
    pub fn new(purpose: Purpose, path: &Path, error: Option<String>) -> Self {
        let verb = if purpose == Purpose::Open { "opened" } else { "saved" };
        let error = error.map(|error| format!("{} could not be {verb}.\n{error}", path.display()));
        let text = path.display().to_string();
        Self { purpose, text, error, needs_focus: true, browsing: None, browsed: None, has_browsed_in_vain: false }
    }

    pub fn path(&self) -> PathBuf {
        self.browsed.clone().unwrap_or_else(|| {
            // Windows copies a path with quotes around it.
            let typed = Path::new(self.text.trim().trim_matches('"'));
            let path = match (typed.strip_prefix("~"), std::env::home_dir()) {
                (Ok(rest), Some(home)) => home.join(rest),
                _ => typed.to_owned(),
            };
            if path.extension().is_none() && !path.exists() { path.with_extension("bg.json") } else { path }
        })
    }

    /// The system's dialog has itself asked before replacing a file.
    pub fn is_confirmed(&self) -> bool {
        self.browsed.is_some()
    }

    pub fn show(&mut self, context: &Context) -> Option<Choice> {
        match self.browsing.as_ref().map(mpsc::Receiver::try_recv) {
            None | Some(Err(mpsc::TryRecvError::Empty)) => {}
            Some(Ok(Some(path))) => {
                self.browsed = Some(path);
                return Some(Choice::Yes);
            }
            Some(_) => (self.browsing, self.has_browsed_in_vain) = (None, true),
        }
        let (title, verb) =
            if self.purpose == Purpose::Open { ("Open a model", "Open") } else { ("Save the model", "Save") };
        ask(context, title, |ui| {
            let is_entered = ui.horizontal(|ui| self.path_row(ui)).inner;
            if let Some(error) = &self.error {
                ui.colored_label(ui.visuals().error_fg_color, error);
            } else if self.has_browsed_in_vain {
                ui.weak("No file was chosen. If no dialog appeared, type the path.");
            }
            let choice = buttons(ui, &[(verb, Choice::Yes), ("Cancel", Choice::Cancel)]);
            choice.or(is_entered.then_some(Choice::Yes))
        })
    }

    fn path_row(&mut self, ui: &mut Ui) -> bool {
        let id = Id::unique("path");
        if !ui.is_sizing_pass() && std::mem::take(&mut self.needs_focus) {
            let name = self.text.rfind(std::path::is_separator).map_or(0, |slash| self.text[..=slash].chars().count());
            crate::field::focus(ui.ctx(), id, name..self.text.chars().count());
        }
        let field = ui.add(TextEdit::singleline(&mut self.text).id(id).desired_width(390.0)).accessible_name("Path");
        if ui.add_enabled(self.browsing.is_none(), Button::new("Browse…")).clicked() {
            self.browse(ui.ctx().clone());
        }
        field.lost_focus() && ui.input(|input| input.key_pressed(Key::Enter))
    }

    fn browse(&mut self, context: Context) {
        let (path, purpose) = (self.path(), self.purpose);
        let (sender, receiver) = mpsc::channel();
        self.browsing = Some(receiver);
        std::thread::spawn(move || {
            let folder = if path.is_dir() { &path } else { path.parent().unwrap_or(&path) };
            let dialog = rfd::FileDialog::new().add_filter("Bond graphs", &["json"]).set_directory(folder);
            let chosen = match purpose {
                Purpose::Open => dialog.pick_file(),
                Purpose::Save => {
                    dialog.set_file_name(path.file_name().unwrap_or_default().to_string_lossy()).save_file()
                }
            };
            if sender.send(chosen).is_ok() {
                context.request_repaint();
            }
        });
    }
}
