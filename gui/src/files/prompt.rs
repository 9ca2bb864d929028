//! The choice of a file: typed, picked from its folder's list, or from the system's dialog.

use std::fs;
use std::path::{MAIN_SEPARATOR, Path, PathBuf};
use std::sync::mpsc;

use egui::text::CCursorRange;
use egui::{Button, Context, Id, Key, ScrollArea, TextEdit, Ui};
use halfarrow_exchange::import::{ENDINGS, is_foreign};

use super::dialog::{Choice, ask, buttons};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Purpose {
    Open,
    Import,
    Save,
    /// Of students' files.
    Folder,
    /// Of a result, to a file with this ending.
    Export(&'static str),
}

impl Purpose {
    fn ending(self) -> &'static str {
        if let Self::Export(ending) = self { ending } else { "json" }
    }

    /// Those of the files that are listed.
    fn endings(self) -> Vec<&'static str> {
        let own = (self != Self::Import).then(|| self.ending());
        own.into_iter().chain(ENDINGS.concat().into_iter().filter(|_| self.reads())).collect()
    }

    pub fn reads(self) -> bool {
        matches!(self, Self::Open | Self::Import)
    }
}

pub(super) struct PathPrompt {
    pub purpose: Purpose,
    text: String,
    /// The folder that was put before the name, for as long as the text begins with it.
    offered: String,
    error: Option<String>,
    needs_focus: bool,
    browsing: Option<mpsc::Receiver<Option<PathBuf>>>,
    browsed: Option<PathBuf>,
    has_browsed_in_vain: bool,
    /// The folder that the text names, and the folders and models in it.
    listing: (PathBuf, Vec<String>),
}

impl PathPrompt {
    pub fn new(purpose: Purpose, path: &Path, error: Option<String>) -> Self {
        let verb = match purpose {
            Purpose::Open | Purpose::Import => "opened",
            Purpose::Folder => "marked",
            Purpose::Save | Purpose::Export(_) => "saved",
        };
        let error = error.map(|error| format!("{} could not be {verb}.\n{error}", path.display()));
        let text = path.display().to_string();
        let (offered, browsing, browsed, listing) = Default::default();
        Self {
            purpose,
            text,
            offered,
            error,
            needs_focus: true,
            browsing,
            browsed,
            has_browsed_in_vain: false,
            listing,
        }
    }

    pub fn path(&self) -> PathBuf {
        let mut path = self.browsed.clone().unwrap_or_else(|| self.typed());
        let ends_in = |wanted: &str| path.extension().is_some_and(|ending| ending.eq_ignore_ascii_case(wanted));
        let lacking = match self.purpose {
            purpose if ends_in(purpose.ending()) => None,
            Purpose::Export(ending) => Some(ending),
            Purpose::Import | Purpose::Folder => None,
            Purpose::Open if path.exists() => None,
            _ if path.exists() && !is_foreign(&path) => None,
            _ => Some(if ends_in("bg") { "json" } else { "bg.json" }),
        };
        lacking.inspect(|ending| _ = path.add_extension(ending));
        path
    }

    fn typed(&self) -> PathBuf {
        let typed = Path::new(unquoted(&self.text));
        match (typed.strip_prefix("~"), std::env::home_dir()) {
            (Ok(rest), Some(home)) => home.join(rest),
            _ => typed.to_owned(),
        }
    }

    /// The system's dialog has itself asked before replacing a file.
    pub fn is_confirmed(&self) -> bool {
        self.browsed == Some(self.path())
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
        let (title, verb) = match self.purpose {
            Purpose::Open => ("Open a model", "Open"),
            Purpose::Import => ("Import a netlist or a BondGraphTools file", "Import"),
            Purpose::Save => ("Save the model", "Save"),
            Purpose::Folder => ("Mark a folder of students' files", "Mark"),
            Purpose::Export(_) => ("Write to a file", "Export"),
        };
        ask(context, title, |ui| {
            let is_entered = ui.horizontal(|ui| self.path_row(ui)).inner;
            let is_picked = self.list(ui);
            if let Some(error) = &self.error {
                ui.colored_label(ui.visuals().error_fg_color, error);
            } else if self.has_browsed_in_vain {
                ui.weak("No file was chosen. If no dialog appeared, type the path.");
            }
            let choice = buttons(ui, &[(verb, Choice::Yes), ("Cancel", Choice::Cancel)]);
            choice.or((is_entered || is_picked).then_some(Choice::Yes))
        })
        .filter(|&choice| choice != Choice::Yes || self.purpose == Purpose::Folder || !self.enter_folder())
    }

    /// Whether the text named a folder, whose list is then shown.
    fn enter_folder(&mut self) -> bool {
        let folder = self.typed();
        if folder.is_dir() {
            (self.text, self.needs_focus) = (folder.join("").display().to_string(), true);
        }
        folder.is_dir()
    }

    /// Returns whether a file was picked to be opened.
    fn list(&mut self, ui: &mut Ui) -> bool {
        let typed = std::path::absolute(self.typed()).unwrap_or_default();
        let (folder, name) = match self.text.ends_with(std::path::is_separator) {
            true => (typed.as_path(), Default::default()),
            false => (typed.parent().unwrap_or(&typed), typed.file_name().unwrap_or_default()),
        };
        if self.listing.0 != folder {
            self.listing = (folder.to_owned(), entries(folder, &self.purpose.endings()));
        }
        let mut picked = None;
        ui.spacing_mut().item_spacing.y = 0.0;
        let list = ScrollArea::vertical().min_scrolled_height(180.0).max_height(180.0).auto_shrink(false);
        list.show_rows(ui, ui.spacing().interact_size.y, self.listing.1.len(), |ui, rows| {
            for entry in &self.listing.1[rows] {
                let button = Button::selectable(name == entry.as_str(), (entry.as_str(), egui::Atom::grow()));
                if ui.add(button.truncate().min_size(egui::vec2(ui.available_width(), 0.0))).clicked() {
                    picked = Some(entry);
                }
            }
        });
        ui.spacing_mut().item_spacing.y = 10.0;
        ui.add_space(10.0);
        let Some(entry) = picked else { return false };
        let is_folder = entry.ends_with(MAIN_SEPARATOR);
        if !is_folder && self.purpose == Purpose::Folder {
            return false;
        }
        let path = if entry.starts_with("..") { folder.parent().unwrap_or(folder).into() } else { folder.join(entry) };
        let kept_name =
            if matches!(self.purpose, Purpose::Save | Purpose::Export(_)) { name } else { Default::default() };
        self.text = if is_folder { path.join(kept_name) } else { path }.display().to_string();
        (self.needs_focus, self.error) = (true, None);
        !is_folder && self.purpose.reads()
    }

    fn path_row(&mut self, ui: &mut Ui) -> bool {
        let id = Id::unique("path");
        if !ui.is_sizing_pass() && std::mem::take(&mut self.needs_focus) {
            self.offered = self.text.trim_end_matches(|letter| !std::path::is_separator(letter)).into();
            crate::field::focus(ui.ctx(), id, self.offered.chars().count()..self.text.chars().count());
        }
        let field = ui.add(TextEdit::singleline(&mut self.text).id(id).desired_width(390.0)).accessible_name("Path");
        if field.changed() {
            self.drop_offered_folder(ui.ctx(), id);
        }
        if ui.add_enabled(self.browsing.is_none(), Button::new("Browse…")).clicked() {
            self.browse(ui.ctx().clone());
        }
        field.lost_focus() && ui.input(|input| input.key_pressed(Key::Enter))
    }

    /// A full path that is typed or pasted over the name takes the place of the folder too.
    fn drop_offered_folder(&mut self, context: &Context, field: Id) {
        match self.text.strip_prefix(&self.offered) {
            Some(name) if is_full_path(name) && !self.offered.is_empty() => {
                let Some(mut state) = TextEdit::load_state(context, field) else { return };
                let dropped = std::mem::take(&mut self.offered).chars().count();
                let caret = state.cursor.char_range().map(|range| CCursorRange::one(range.primary - dropped));
                state.cursor.set_char_range(caret);
                state.store(context, field);
                self.text = name.into();
                context.request_repaint();
            }
            Some(_) => {}
            None => self.offered.clear(),
        }
    }

    fn browse(&mut self, context: Context) {
        let path = self.path();
        let purpose = self.purpose;
        let (sender, receiver) = mpsc::channel();
        self.browsing = Some(receiver);
        std::thread::spawn(move || {
            let folder = if path.is_dir() { &path } else { path.parent().unwrap_or(&path) };
            let kind = if let Purpose::Export(ending) = purpose { ending } else { "Bond graphs" };
            let dialog = rfd::FileDialog::new().add_filter(kind, &purpose.endings()).set_directory(folder);
            let chosen = match purpose {
                Purpose::Open | Purpose::Import => dialog.pick_file(),
                Purpose::Folder => dialog.pick_folder(),
                Purpose::Save | Purpose::Export(_) => {
                    dialog.set_file_name(path.file_name().unwrap_or_default().to_string_lossy()).save_file()
                }
            };
            if sender.send(chosen).is_ok() {
                context.request_repaint();
            }
        });
    }
}

/// Windows and terminals copy a path with quotes around it.
fn unquoted(text: &str) -> &str {
    let text = text.trim().trim_matches('"');
    text.strip_prefix('\'').and_then(|text| text.strip_suffix('\'')).unwrap_or(text)
}

fn is_full_path(text: &str) -> bool {
    let text = text.trim_start_matches([' ', '"', '\'']);
    Path::new(text.strip_prefix('~').unwrap_or(text)).has_root()
}

/// Folders first, each with a separator after its name.
fn entries(folder: &Path, endings: &[&str]) -> Vec<String> {
    let named = fs::read_dir(folder).into_iter().flatten().flatten().filter_map(|entry| {
        let name = entry.file_name().into_string().ok().filter(|name| !name.starts_with('.'))?;
        match entry.path().is_dir() {
            true => Some(format!("{name}{MAIN_SEPARATOR}")),
            false => endings.iter().any(|ending| name.to_lowercase().ends_with(&format!(".{ending}"))).then_some(name),
        }
    });
    let mut names: Vec<String> = folder.parent().map(|_| format!("..{MAIN_SEPARATOR}")).into_iter().collect();
    let first = names.len();
    names.extend(named);
    names[first..].sort_by_cached_key(|name| (!name.ends_with(MAIN_SEPARATOR), name.to_lowercase()));
    names
}
