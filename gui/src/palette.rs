//! The elements and signal nodes that can be placed, and the strips of buttons for them.

use egui::{Align2, FontId, Key, Role, Sense, Ui, WidgetInfo, vec2};
use halfarrow_draw::diagram::{stencil_symbol, symbol};
use halfarrow_draw::ink::Ink;
use halfarrow_draw::math::Typesetter;
use halfarrow_model::edit::Stencil;
use halfarrow_model::{BlockKind, Kind};

use crate::commands::Command;
use crate::{paint, theme};

pub const WIDTH: f32 = 140.0;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tool {
    Element(Kind),
    Signal(Stencil),
}

/// The stencils that have a key, with their titles. Any other goes by its own name.
const SIGNAL_KEYS: [(Stencil, Key, &str); 12] = [
    (Stencil::Input, Key::U, "Input signal"),
    (Stencil::Sum, Key::S, "Sum"),
    (Stencil::Gain, Key::K, "Gain"),
    (Stencil::Block(BlockKind::Pid), Key::P, "PID controller"),
    (Stencil::Block(BlockKind::Transfer), Key::Slash, "Transfer function"),
    (Stencil::Block(BlockKind::Integrator), Key::J, "Integrator"),
    (Stencil::Limit, Key::V, "Limit"),
    (Stencil::Block(BlockKind::Delay), Key::D, "Delay"),
    (Stencil::Block(BlockKind::Sample), Key::Z, "Sample and hold"),
    (Stencil::Block(BlockKind::Table), Key::B, "Table"),
    (Stencil::Block(BlockKind::Noise), Key::Q, "Noise"),
    (Stencil::Expression, Key::Y, "Expression"),
];

/// The kinds that can be placed, junctions first.
pub fn kinds() -> impl Iterator<Item = Kind> {
    Kind::elements().filter(|kind| kind.is_junction()).chain(Kind::elements().filter(|kind| !kind.is_junction()))
}

/// The elements, and the signal nodes.
pub fn columns() -> [Vec<Tool>; 2] {
    let mut stencils = Vec::from_iter(Stencil::all());
    stencils.sort_by_key(|&stencil| SIGNAL_KEYS.iter().position(|row| row.0 == stencil).unwrap_or(usize::MAX));
    [kinds().map(Tool::Element).collect(), stencils.into_iter().map(Tool::Signal).collect()]
}

impl Tool {
    /// The key that places one at the pointer.
    pub fn shortcut(self) -> Option<Key> {
        match self {
            Self::Element(kind) => Key::from_name(kind.description().shortcut?),
            Self::Signal(stencil) => SIGNAL_KEYS.iter().find(|row| row.0 == stencil).map(|row| row.1),
        }
    }

    pub fn title(self) -> String {
        let name = match self {
            Self::Element(kind) => kind.description().title,
            Self::Signal(stencil) if let Some(row) = SIGNAL_KEYS.iter().find(|row| row.0 == stencil) => row.2,
            Self::Signal(Stencil::Block(kind)) => kind.name(),
            Self::Signal(Stencil::Part(name)) => name,
            Self::Signal(_) => "Signal",
        };
        name[..1].to_uppercase() + &name[1..]
    }

    pub fn purpose(self) -> &'static str {
        match self {
            Self::Element(kind) => kind.description().law,
            Self::Signal(Stencil::Input) => "A set point, or another waveform of time.",
            Self::Signal(Stencil::Sum) => "Adds and subtracts. X changes the sign of a wire into it.",
            Self::Signal(Stencil::Gain) => "Multiplies by a constant.",
            Self::Signal(Stencil::Limit) => "Holds its input between two values.",
            Self::Signal(Stencil::Expression) => "Any function of signals, variables and parameters.",
            Self::Signal(Stencil::Block(kind)) => kind.description().purpose,
            Self::Signal(Stencil::Part(_)) => "A part of the library, with a lag, a delay, noise and rounding.",
        }
    }
}

/// A click takes up a tool, to be put down by a click on the canvas; one can also be dragged there.
pub fn show(ui: &mut Ui, in_hand: &mut Option<Tool>, typesetter: &mut Typesetter, commands: &mut Vec<Command>) {
    ui.spacing_mut().item_spacing = vec2(7.0, 2.0);
    let columns = columns();
    let rows = (columns[0].len() + 1).max(columns[1].len());
    let height = (ui.available_height() / rows as f32 - 2.0).clamp(16.0, 32.0);
    ui.painter().vline(
        ui.max_rect().center().x,
        ui.clip_rect().y_range(),
        ui.visuals().widgets.noninteractive.bg_stroke,
    );
    ui.columns_const(|[elements, signals]| {
        columns[0].iter().for_each(|&tool| button(elements, tool, height, in_hand, typesetter));
        columns[1].iter().for_each(|&tool| button(signals, tool, height, in_hand, typesetter));
        let library = elements.add_sized([elements.available_width(), height], egui::Button::new("Library").small());
        let library = library.on_hover_text("Motors, gears, valves and more (L)");
        commands.extend(library.clicked().then_some(Command::Library));
    });
}

fn button(ui: &mut Ui, tool: Tool, height: f32, in_hand: &mut Option<Tool>, typesetter: &mut Typesetter) {
    let title = tool.title();
    let (rect, response) = ui.allocate_exact_size(vec2(ui.available_width(), height), Sense::click_and_drag());
    let is_in_hand = *in_hand == Some(tool);
    response.widget_info(|| WidgetInfo::selected(Role::Button, true, is_in_hand, &title));
    if response.clicked() {
        *in_hand = (!is_in_hand).then_some(tool);
    }
    response.dnd_set_drag_payload(tool);
    if is_in_hand || response.hovered() || response.has_focus() {
        ui.painter().rect_filled(rect, 4.0, ui.style().interact_selectable(&response, is_in_hand).weak_bg_fill);
    }
    let (latex, em) = match tool {
        Tool::Element(kind) => (symbol(kind, false), 16.0),
        Tool::Signal(stencil) => (stencil_symbol(stencil), 14.5),
    };
    if let Some(formula) = typesetter.set(&latex) {
        let corner = rect.left_center() + vec2(6.0, (0.34 - formula.baseline as f32) * em);
        paint::formula(ui.painter(), &formula, corner, em, theme::colour(ui, Ink::Label));
    }
    let mut tip = format!("{title}: {}", tool.purpose());
    if let Tool::Element(kind) = tool
        && let examples @ [_, ..] = &kind.examples()[..]
    {
        tip += &format!("\nFor example: {}.", examples.join(", "));
    }
    if let Some(key) = tool.shortcut().map(Key::symbol_or_name) {
        let at = rect.right_center() - vec2(5.0, 0.0);
        let font = FontId::proportional(10.5);
        ui.painter().text(at, Align2::RIGHT_CENTER, key, font, theme::colour(ui, Ink::Caption));
        tip += &format!("\nPress {key} to place one at the pointer.");
    }
    response.on_hover_text(tip);
}
