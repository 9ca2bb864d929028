//! What a run or a lesson shows on the canvas, and the figures at the pointer.

use std::sync::Arc;

use egui::{Align, Grid, Layout, Rect, RichText, Ui, vec2};
use halfarrow_draw::diagram::Overlay;
use halfarrow_model::edit::Part;
use halfarrow_workbench::power::{Legend, Playback, Reading};

use crate::theme;

#[derive(Clone, Default)]
pub struct Readings {
    pub overlay: Arc<Overlay>,
    pub legend: Legend,
    /// The run and the time to read figures from.
    pub moment: Option<(Arc<Playback>, f64)>,
}

impl Readings {
    pub(super) fn reading(&self, part: &Part) -> Option<Reading> {
        let (playback, time) = self.moment.as_ref()?;
        match part {
            Part::Element(name) => playback.element_reading(name, *time),
            Part::Bond(index) => playback.bond_reading(*index, *time),
            _ => None,
        }
    }

    /// From right to left. Bands are as wide as they are at this zoom.
    pub(super) fn show_legend(&self, ui: &mut Ui, zoom: f64) {
        for (ink, thickness, words) in self.legend.samples.iter().rev() {
            // Half of "100 W" would be another figure.
            if ui.available_width() < 32.0 + 6.5 * words.chars().count() as f32 {
                return;
            }
            ui.spacing_mut().item_spacing.x = 4.0;
            ui.label(RichText::new(words).small());
            ui.spacing_mut().item_spacing.x = 10.0;
            let (_, room) = ui.allocate_space(vec2(18.0, 12.0));
            let height = thickness.map_or(12.0, |thickness| (thickness * zoom) as f32);
            ui.painter().rect_filled(
                Rect::from_center_size(room.center(), vec2(18.0, height)),
                0.0,
                theme::colour(ui, *ink),
            );
        }
    }
}

pub(super) fn show_reading(ui: &mut Ui, reading: &Reading) {
    ui.label(theme::strong(&reading.title));
    Grid::new("reading").min_row_height(16.0).min_col_width(76.0).max_col_width(200.0).spacing([10.0, 2.0]).show(
        ui,
        |ui| {
            let rows = reading.rows.iter().map(|row| row.each_ref().map(RichText::new));
            for [name, quantity] in rows.chain(reading.sum.iter().map(|row| row.each_ref().map(theme::strong))) {
                ui.label(name);
                ui.allocate_ui_with_layout(vec2(96.0, 16.0), Layout::right_to_left(Align::Center), |ui| {
                    ui.label(quantity)
                });
                ui.end_row();
            }
        },
    );
    if !reading.remark.is_empty() {
        ui.weak(&reading.remark);
    }
}
