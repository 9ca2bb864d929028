//! The commands that work on the drawing, and their keys.

use egui::{Key, Modifiers, Ui};
use halfarrow_model::edit::{Axis, Part, Selection};

use super::Command;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Action {
    Cut,
    Copy,
    Paste,
    Duplicate,
    /// With no axis, to the nearer one.
    Align(Option<Axis>),
    SpaceEvenly,
    /// In steps of the grid.
    Nudge(i8, i8),
    Straighten,
    /// Turns parts of a schematic.
    Turn,
    /// Edits the note under the pointer, or starts one there.
    Note,
    Find,
    Simplify,
    Group,
    Check,
}

impl Action {
    /// egui ignores an extra Shift, so those with Shift come first.
    pub const SHORTCUTS: [(Self, Modifiers, Key); 19] = [
        (Self::Nudge(-5, 0), Modifiers::SHIFT, Key::ArrowLeft),
        (Self::Nudge(5, 0), Modifiers::SHIFT, Key::ArrowRight),
        (Self::Nudge(0, -5), Modifiers::SHIFT, Key::ArrowUp),
        (Self::Nudge(0, 5), Modifiers::SHIFT, Key::ArrowDown),
        (Self::Nudge(-1, 0), Modifiers::NONE, Key::ArrowLeft),
        (Self::Nudge(1, 0), Modifiers::NONE, Key::ArrowRight),
        (Self::Nudge(0, -1), Modifiers::NONE, Key::ArrowUp),
        (Self::Nudge(0, 1), Modifiers::NONE, Key::ArrowDown),
        (Self::Cut, Modifiers::COMMAND, Key::X),
        (Self::Copy, Modifiers::COMMAND, Key::C),
        (Self::Paste, Modifiers::COMMAND, Key::V),
        (Self::Duplicate, Modifiers::COMMAND, Key::D),
        (Self::Turn, Modifiers::COMMAND, Key::R),
        (Self::Find, Modifiers::COMMAND, Key::F),
        (Self::Simplify, Modifiers::COMMAND, Key::J),
        (Self::Group, Modifiers::COMMAND, Key::G),
        (Self::Align(None), Modifiers::NONE, Key::A),
        (Self::Note, Modifiers::NONE, Key::N),
        (Self::Check, Modifiers::NONE, Key::F7),
    ];

    pub fn title(self) -> &'static str {
        match self {
            Self::Cut => "Cut",
            Self::Copy => "Copy",
            Self::Paste => "Paste",
            Self::Duplicate => "Duplicate",
            Self::Align(None) => "Align",
            Self::Align(Some(Axis::Row)) => "Align in a row",
            Self::Align(Some(Axis::Column)) => "Align in a column",
            Self::SpaceEvenly => "Space evenly",
            Self::Nudge(..) => "Nudge",
            Self::Straighten => "Straighten bond",
            Self::Turn => "Turn",
            Self::Note => "Write a note",
            Self::Find => "Find…",
            Self::Simplify => "Simplify",
            Self::Group => "Group into a component",
            Self::Check => "Check",
        }
    }

    /// The part of a menu that works on the selection.
    pub fn selection_menu(ui: &mut Ui, selection: &Selection, commands: &mut Vec<Command>) {
        let elements = selection.iter().filter(|part| part.is_node()).count();
        let has_bond = selection.iter().any(|part| matches!(part, Part::Bond(_)));
        let can_copy =
            selection.iter().any(|part| !matches!(part, Part::Bond(_) | Part::Wire(_) | Part::SchematicWire(_)));
        for action in [Self::Cut, Self::Copy, Self::Paste, Self::Duplicate] {
            Command::Canvas(action).button(ui, can_copy || action == Self::Paste, commands);
        }
        ui.separator();
        ui.menu_button("Arrange", |ui| {
            for axis in [None, Some(Axis::Row), Some(Axis::Column)] {
                Command::Canvas(Self::Align(axis)).button(ui, elements > 1, commands);
            }
            Command::Canvas(Self::SpaceEvenly).button(ui, elements > 2, commands);
            match selection.iter().any(|part| matches!(part, Part::SchematicWire(_))) {
                true => Command::Canvas(Self::Straighten).titled_button(ui, "Straighten wire", true, commands),
                false => Command::Canvas(Self::Straighten).button(ui, has_bond, commands),
            }
        });
        Command::Canvas(Self::Note).button(ui, true, commands);
    }
}
