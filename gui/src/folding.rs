//! Which panels are folded away, and the buttons that fold them.

use egui::{Button, Rect, StrokeKind, Ui, vec2};

use crate::commands::Command;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    Palette,
    Results,
    Inspector,
}

/// With less than this beside an assignment, the canvas would be a slit between the palette and the inspector.
const CRAMPED: f32 = 760.0;

#[derive(Default)]
pub struct Folding {
    /// By side.
    is_folded: [bool; 3],
    /// As they were before room ran short.
    with_room: Option<[bool; 3]>,
}

impl Side {
    pub const ALL: [Self; 3] = [Self::Palette, Self::Results, Self::Inspector];

    pub fn title(self) -> &'static str {
        ["Show or hide the palette", "Show or hide the results", "Show or hide the inspector"][self as usize]
    }

    /// Its part of a little window.
    fn part_of(self, window: Rect) -> Rect {
        match self {
            Self::Palette => window.split_left_right_at_fraction(0.35).0,
            Self::Results => window.split_top_bottom_at_fraction(0.6).1,
            Self::Inspector => window.split_left_right_at_fraction(0.65).1,
        }
    }
}

impl Folding {
    pub fn shows(&self, side: Side) -> bool {
        !self.is_folded[side as usize]
    }

    pub fn toggle(&mut self, side: Side) {
        self.is_folded[side as usize] ^= true;
    }

    pub fn unfold(&mut self, side: Side) {
        self.is_folded[side as usize] = false;
    }

    /// The side panels give way when the width runs short, and come back with it.
    pub fn follow_width(&mut self, width: f32) {
        match self.with_room {
            None if width < CRAMPED => {
                self.with_room = Some(self.is_folded);
                self.is_folded = Side::ALL.map(|side| side != Side::Results || !self.shows(side));
            }
            Some(before) if width >= CRAMPED => (self.is_folded, self.with_room) = (before, None),
            _ => {}
        }
    }

    /// From right to left.
    pub fn buttons(&self, ui: &mut Ui, commands: &mut Vec<Command>) {
        ui.scope(|ui| {
            ui.spacing_mut().item_spacing.x = 0.0;
            for side in Side::ALL.into_iter().rev() {
                let button = ui.add(Button::new("").min_size(vec2(24.0, 20.0)));
                let window = Rect::from_center_size(button.rect.center(), vec2(15.0, 12.0));
                let colour = ui.visuals().text_color();
                let fill = if self.shows(side) { colour } else { colour.gamma_multiply(0.15) };
                ui.painter().rect_filled(side.part_of(window), 1.0, fill);
                ui.painter().rect_stroke(window, 1.5, (1.0, colour), StrokeKind::Inside);
                let tip = format!("{} ({})", side.title(), Command::Fold(side).keys(ui.ctx()));
                let name = side.title().replace("Show or hide", if self.shows(side) { "Hide" } else { "Show" });
                commands
                    .extend(button.accessible_name(name).on_hover_text(tip).clicked().then_some(Command::Fold(side)));
            }
        });
    }
}
