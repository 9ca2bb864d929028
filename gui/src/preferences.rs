//! What is remembered from one start to the next: the choices of the View menu, and the recent files.

use std::path::{Path, PathBuf};

use egui::{Context, ThemePreference, Ui};
use etcetera::BaseStrategy;
use serde::{Deserialize, Serialize};

use crate::canvas::Options;
use crate::commands::Command;
use crate::files::disk;

const MAX_RECENT: usize = 10;
const THEMES: [(ThemePreference, &str, &str); 3] = [
    (ThemePreference::System, "system", "System theme"),
    (ThemePreference::Light, "light", "Light"),
    (ThemePreference::Dark, "dark", "Dark"),
];

#[derive(Default)]
pub struct Preferences {
    /// `None` if they are forgotten with the window.
    file: Option<PathBuf>,
    recent: Vec<PathBuf>,
    /// The window's theme, scale, file and canvas as they were last noted.
    noted: (Option<ThemePreference>, Option<f32>, Option<PathBuf>, Option<Options>),
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct Stored {
    theme: String,
    scale: Option<f32>,
    canvas: Options,
    /// The latest first.
    recent: Vec<PathBuf>,
}

/// Where preferences and unsaved work are kept.
pub fn folder() -> Option<PathBuf> {
    let chosen = std::env::var_os("HALFARROW_DATA_DIR").filter(|folder| !folder.is_empty());
    chosen.map(PathBuf::from).or_else(|| Some(etcetera::choose_base_strategy().ok()?.data_dir().join("halfarrow")))
}

impl Preferences {
    pub fn load(context: &Context, file: PathBuf) -> Self {
        let stored = read(&file);
        if let Some(&(theme, ..)) = THEMES.iter().find(|(_, word, _)| *word == stored.theme) {
            context.set_theme(theme);
        }
        if let Some(scale) = stored.scale {
            context.options_mut(|options| options.zoom_factor = scale.clamp(0.5, 3.0));
        }
        stored.canvas.store(context);
        Self { file: Some(file), recent: stored.recent, noted: Default::default() }
    }

    /// Called on every frame, with the file that is open. Whatever has changed is stored.
    pub fn follow(&mut self, context: &Context, open: Option<&Path>) {
        let theme = context.options(|options| options.theme_preference);
        let scale = context.zoom_factor();
        if self.noted.0.replace(theme).is_some_and(|last| last != theme) {
            let word = THEMES.iter().find(|(known, ..)| *known == theme).map_or("", |(_, word, _)| word);
            self.change(|stored| stored.theme = word.into());
        }
        if self.noted.1.replace(scale).is_some_and(|last| last != scale) {
            self.change(|stored| stored.scale = Some(scale));
        }
        let canvas = Options::of(context);
        if self.noted.3.replace(canvas).is_some_and(|last| last != canvas) {
            self.change(|stored| stored.canvas = canvas);
        }
        if self.noted.2.as_deref() != open {
            self.noted.2 = open.map(Path::to_owned);
            let Some(path) = open.and_then(|path| std::path::absolute(path).ok()) else { return };
            self.change(|stored| {
                stored.recent.retain(|known| *known != path);
                stored.recent.insert(0, path);
                stored.recent.truncate(MAX_RECENT);
            });
        }
    }

    pub fn recent(&self) -> &[PathBuf] {
        &self.recent
    }

    pub fn forget_recent(&mut self) {
        self.change(|stored| stored.recent.clear());
    }

    /// The file is read first, so that what other windows have stored stays.
    fn change(&mut self, change: impl FnOnce(&mut Stored)) {
        let unstored = || Stored { recent: self.recent.clone(), ..Stored::default() };
        let mut stored = self.file.as_deref().map_or_else(unstored, read);
        change(&mut stored);
        if let (Some(file), Ok(text)) = (&self.file, serde_json::to_string_pretty(&stored)) {
            // A theme that is forgotten is not worth a message.
            _ = file.parent().map(std::fs::create_dir_all);
            _ = disk::write(file, &text);
        }
        self.recent = stored.recent;
    }
}

fn read(file: &Path) -> Stored {
    disk::read_text(file).ok().and_then(|text| serde_json::from_str(&text).ok()).unwrap_or_default()
}

/// The theme and the scale, for the View menu.
pub fn look_menu(ui: &mut Ui) {
    let current = ui.ctx().options(|options| options.theme_preference);
    for (theme, _, title) in THEMES {
        if ui.radio(current == theme, title).clicked() {
            ui.ctx().set_theme(theme);
        }
    }
    ui.separator();
    ui.menu_button("Scale of the window", |ui| {
        for (scale, title) in [(1.0, "100 %"), (1.25, "125 %"), (1.5, "150 %, for a projector"), (2.0, "200 %")] {
            if ui.radio(ui.ctx().zoom_factor() == scale, title).clicked() {
                ui.ctx().set_zoom_factor(scale);
            }
        }
        ui.separator();
        egui::gui_zoom::zoom_menu_buttons(ui);
    });
}

pub fn recent_menu(ui: &mut Ui, recent: &[PathBuf], commands: &mut Vec<Command>) {
    ui.add_enabled_ui(!recent.is_empty(), |ui| {
        ui.menu_button("Open recent", |ui| {
            ui.set_width(380.0);
            recent_list(ui, recent, commands);
            ui.separator();
            Command::ForgetRecent.button(ui, true, commands);
        });
    });
}

pub fn recent_list(ui: &mut Ui, recent: &[PathBuf], commands: &mut Vec<Command>) {
    use egui::AtomExt;
    for (index, path) in recent.iter().enumerate() {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let folder = path.parent().and_then(Path::file_name).unwrap_or_default().to_string_lossy();
        let folder = egui::RichText::new(folder).weak().atom_shrink(true);
        let button = egui::Button::new((name.as_ref(), egui::Atom::grow(), folder)).frame_when_inactive(false);
        let button = ui.add(button.truncate().min_size(egui::vec2(ui.available_width(), 0.0)));
        if button.accessible_name(name.as_ref()).on_hover_text(path.display().to_string()).clicked() {
            commands.push(Command::OpenRecent(index));
        }
    }
}
