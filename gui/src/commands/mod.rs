//! Everything that a menu or a key can ask for.

mod action;

use egui::{Button, Context, Key, KeyboardShortcut, Modifiers, Ui};
use halfarrow_exchange::export::Target;
use halfarrow_model::edit::{Part, Selection};
use halfarrow_model::examples;

pub use self::action::Action;
use crate::course::CourseCommand;
use crate::folding::Side;
use crate::help::Topic;
use crate::views::View;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Command {
    New,
    NewSchematic,
    Open,
    Import,
    OpenExample(&'static str),
    /// By its place in the list.
    OpenRecent(usize),
    ForgetRecent,
    Recover,
    /// Opens or closes the start page.
    StartPage,
    Save,
    SaveAs,
    Quit,
    Undo,
    Redo,
    Rename,
    EditValue,
    Reverse,
    Delete,
    SelectAll,
    Deselect,
    LayOut,
    Fit,
    ZoomIn,
    ZoomOut,
    /// Hides a panel, or shows it.
    Fold(Side),
    Help(Topic),
    /// Plays the run, or pauses it.
    Play,
    Learn(Lesson),
    Course(CourseCommand),
    Report,
    Export(Target),
    ExportSchematic(Target),
    /// Shows the library's window, or hides it.
    Library,
    /// Opens the instance that is selected.
    Enter,
    /// Goes back out of so many instances.
    Leave(usize),
    CopyComponent,
    View(View),
    /// Makes the graph that a schematic gives one to edit by hand.
    KeepGraph,
    Canvas(Action),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Lesson {
    Construction,
    Causality,
    Derivation,
}

impl Lesson {
    pub const ALL: [Self; 3] = [Self::Construction, Self::Causality, Self::Derivation];

    pub fn title(self) -> &'static str {
        ["Step from the schematic to the graph", "Step through causality", "Step through a derivation"][self as usize]
    }
}

const PLAIN: Modifiers = Modifiers::NONE;
const COMMAND: Modifiers = Modifiers::COMMAND;
const COMMAND_SHIFT: Modifiers = Modifiers::COMMAND.plus(Modifiers::SHIFT);

/// A menu shows a command's first shortcut. egui ignores an extra Shift, so those with Shift come before the rest.
const SHORTCUTS: [(Command, Modifiers, Key); 28] = [
    (Command::NewSchematic, COMMAND_SHIFT, Key::N),
    (Command::SaveAs, COMMAND_SHIFT, Key::S),
    (Command::Redo, COMMAND_SHIFT, Key::Z),
    (Command::New, COMMAND, Key::N),
    (Command::Open, COMMAND, Key::O),
    (Command::Save, COMMAND, Key::S),
    (Command::Quit, COMMAND, Key::Q),
    (Command::Undo, COMMAND, Key::Z),
    (Command::Redo, COMMAND, Key::Y),
    (Command::SelectAll, COMMAND, Key::A),
    (Command::LayOut, COMMAND, Key::L),
    (Command::Rename, PLAIN, Key::Enter),
    (Command::Rename, PLAIN, Key::F2),
    (Command::Reverse, PLAIN, Key::X),
    (Command::Delete, PLAIN, Key::Delete),
    (Command::Delete, PLAIN, Key::Backspace),
    (Command::Deselect, PLAIN, Key::Escape),
    (Command::Fit, PLAIN, Key::Home),
    (Command::ZoomIn, PLAIN, Key::Plus),
    (Command::ZoomIn, PLAIN, Key::Equals),
    (Command::ZoomOut, PLAIN, Key::Minus),
    (Command::Fold(Side::Palette), PLAIN, Key::F6),
    (Command::Fold(Side::Inspector), PLAIN, Key::F8),
    (Command::Fold(Side::Results), PLAIN, Key::F9),
    (Command::Play, PLAIN, Key::Space),
    (Command::Library, PLAIN, Key::L),
    (Command::Enter, PLAIN, Key::O),
    (Command::Help(Topic::Keys), PLAIN, Key::F1),
];

fn shortcuts() -> impl Iterator<Item = (Command, Modifiers, Key)> {
    SHORTCUTS
        .into_iter()
        .chain(Action::SHORTCUTS.map(|(action, modifiers, key)| (Command::Canvas(action), modifiers, key)))
}

impl Command {
    pub fn title(self) -> &'static str {
        match self {
            Self::New => "New",
            Self::NewSchematic => "New schematic",
            Self::Import => "Import…",
            Self::View(view) => view.title(),
            Self::KeepGraph => "Edit as a graph",
            Self::Open => "Open…",
            Self::OpenExample(name) => name,
            Self::OpenRecent(_) => "Open recent",
            Self::ForgetRecent => "Clear this list",
            Self::Recover => "Recover unsaved work…",
            Self::StartPage => "Start page",
            Self::Save => "Save",
            Self::SaveAs => "Save as…",
            Self::Quit => "Quit",
            Self::Undo => "Undo",
            Self::Redo => "Redo",
            Self::Rename => "Rename",
            Self::EditValue => "Edit value",
            Self::Reverse => "Reverse bond",
            Self::Delete => "Delete",
            Self::SelectAll => "Select all",
            Self::Deselect => "Select none",
            Self::LayOut => "Lay out automatically",
            Self::Fit => "Fit to window",
            Self::ZoomIn => "Zoom in",
            Self::ZoomOut => "Zoom out",
            Self::Fold(side) => side.title(),
            Self::Help(topic) => topic.title(),
            Self::Play => "Play or pause the run",
            Self::Learn(lesson) => lesson.title(),
            Self::Course(command) => command.title(),
            Self::Report => "Write a report…",
            Self::Export(target) | Self::ExportSchematic(target) => target.title(),
            Self::Library => "Library",
            Self::Enter => "Open the component",
            Self::Leave(_) => "Close the component",
            Self::CopyComponent => "Change a copy",
            Self::Canvas(action) => action.title(),
        }
    }

    /// Whether it works while a field is being typed in.
    fn is_global(self) -> bool {
        matches!(
            self,
            Self::New
                | Self::NewSchematic
                | Self::Open
                | Self::Save
                | Self::SaveAs
                | Self::Quit
                | Self::Fold(_)
                | Self::Help(_)
        )
    }

    /// Its first shortcut, as a menu shows it.
    pub fn keys(self, context: &Context) -> String {
        let shortcut = shortcuts().find(|(command, ..)| *command == self);
        let keys = shortcut.map(|(_, modifiers, key)| context.format_shortcut(&KeyboardShortcut::new(modifiers, key)));
        keys.unwrap_or_default()
    }

    pub fn button(self, ui: &mut Ui, is_enabled: bool, commands: &mut Vec<Command>) {
        self.titled_button(ui, self.title(), is_enabled, commands);
    }

    pub fn titled_button(self, ui: &mut Ui, title: &str, is_enabled: bool, commands: &mut Vec<Command>) {
        // "Del", so that the button does not read "Delete Delete".
        let keys = if self == Self::Delete { "Del".into() } else { self.keys(ui.ctx()) };
        let button = Button::new(title).shortcut_text(keys);
        if ui.add_enabled(is_enabled, button).accessible_name(title).clicked() {
            commands.push(self);
        }
    }
}

/// Whether a plain key is meant for the canvas.
pub fn keys_are_free(context: &Context) -> bool {
    context.memory(|memory| memory.focused().is_none() && memory.top_modal_layer().is_none())
        && !context.any_popup_open()
}

/// What a key that was pressed by itself in this frame stands for.
pub fn typed_key<T>(ui: &Ui, meaning: impl Fn(Key) -> Option<T>) -> Option<T> {
    ui.input(|input| {
        input.events.iter().find_map(|event| match *event {
            egui::Event::Key { key, pressed: true, repeat: false, modifiers, .. }
                if !(modifiers.command || modifiers.alt) =>
            {
                meaning(key)
            }
            _ => None,
        })
    })
}

pub fn pressed(context: &Context, keys_are_free: bool) -> Vec<Command> {
    let allowed = shortcuts().filter(|(command, ..)| keys_are_free || command.is_global());
    context.input_mut(|input| {
        let presses = allowed.map(|(command, modifiers, key)| (command, input.count_and_consume_key(modifiers, key)));
        presses.flat_map(|(command, count)| std::iter::repeat_n(command, count)).collect()
    })
}

pub fn context_menu(ui: &mut Ui, selection: &Selection, is_schematic: bool, commands: &mut Vec<Command>) {
    Command::Rename.button(ui, selection.len() == 1, commands);
    if is_schematic {
        Command::Canvas(Action::Turn).button(ui, selection.iter().any(Part::is_node), commands);
        Command::Reverse.titled_button(ui, "Flip", selection.iter().any(Part::is_node), commands);
    } else {
        Command::Reverse.button(ui, selection.iter().any(|part| matches!(part, Part::Bond(_))), commands);
    }
    Command::Delete.button(ui, !selection.is_empty(), commands);
    ui.separator();
    Action::selection_menu(ui, selection, commands);
    Command::Canvas(Action::Group).button(ui, !is_schematic && selection.iter().any(Part::is_node), commands);
    ui.separator();
    Command::SelectAll.button(ui, true, commands);
    Command::Canvas(Action::Find).button(ui, true, commands);
    Command::LayOut.button(ui, true, commands);
    Command::Canvas(Action::Simplify).button(ui, !is_schematic, commands);
    Command::Canvas(Action::Check).button(ui, true, commands);
}

pub fn example_menu(ui: &mut Ui, commands: &mut Vec<Command>) {
    ui.style_mut().wrap_mode = Some(egui::TextWrapMode::Extend);
    ui.spacing_mut().item_spacing.y = 2.0;
    egui::ScrollArea::vertical().min_scrolled_height(0.8 * ui.ctx().content_rect().height()).show(ui, |ui| {
        for example in examples::all() {
            if ui.button(example.title()).clicked() {
                commands.push(Command::OpenExample(example.name));
            }
        }
    });
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::palette;

    #[test]
    fn each_tool_has_a_key_that_nothing_else_has() {
        let commands = shortcuts().filter(|&(_, modifiers, _)| modifiers == PLAIN).map(|(.., key)| key);
        let mut taken = std::collections::HashSet::<Key>::from_iter(commands);
        for tool in palette::columns().concat() {
            let has_key = matches!(tool, palette::Tool::Element(kind) if kind.description().shortcut.is_some());
            assert!(tool.shortcut().map_or(!has_key, |key| taken.insert(key)), "{tool:?}");
        }
    }
}
