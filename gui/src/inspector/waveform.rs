//! The picker for the waveform of a source or an input, with its settings and a preview.

use egui::Ui;
use halfarrow_draw::chart::{Axis, Chart, Panel, Series, preview};
use halfarrow_model::Signal;
use halfarrow_model::edit::{self, Drive, Driven};
use halfarrow_model::waveform::Waveform;

use super::form::{Form, choice};
use super::names::Scope;
use crate::field::Field;
use crate::plot;

impl Form<'_> {
    pub(super) fn waveform(&mut self, ui: &mut Ui, driven: Driven) {
        let model = self.model.clone();
        let text = driven.text(&model).trim();
        let drive = edit::drive_of(&model, driven);
        let (Driven::Source(mut name) | Driven::Input(mut name)) = driven;
        let label = ("Waveform", "Writes the value from a few settings.");
        let chosen = choice(ui, label, (drive, drive.name()), Drive::all().map(|it| (it, it.name().to_owned())));
        if let Some(mut waveform) = Waveform::read(text) {
            for index in 0..waveform.settings.len() {
                let (title, value) = waveform.settings[index].clone();
                let is_optional = waveform.is_optional(title);
                let hint = if ["Amplitude", "Per time"].contains(&title) { "1" } else { "0" };
                let field = Field::new(ui, title, &value).hint(if is_optional { hint } else { "" });
                let typed = self.row(ui, title, &["waveforms", name, title], Scope::Parameters, field);
                if let Some(typed) = typed.filter(|typed| is_optional || !typed.is_empty()) {
                    waveform.settings[index].1 = typed;
                    self.document.edit(|model| driven.set_text(model, &waveform.text()));
                }
            }
        } else if let (Driven::Source(_), Drive::Noise | Drive::Data, Some(Signal::Block(before))) =
            (driven, drive, model.signals.get(text))
        {
            name = text;
            let mut block = before.clone();
            for key in before.kind.keys().iter().filter(|key| key.name != "input") {
                self.block_field(ui, name, &mut block, key);
            }
            self.table_picture(ui, name);
            if block != *before {
                self.document.edit(|model| model.signals[name] = Signal::Block(block));
            }
        }
        self.preview(ui, name);
        if let Some(drive) = chosen {
            self.document.edit(|model| edit::set_drive(model, driven, drive));
        }
    }

    /// A constant needs none.
    fn preview(&self, ui: &mut Ui, name: &str) {
        let points = self.analysis().and_then(|(graph, _)| preview(graph, &self.full_name(name)));
        let Some(points) = points.filter(|points| points.iter().any(|point| point.y != points[0].y)) else { return };
        let x = Axis { label: "t".into(), unit: Some("s".into()), ..Axis::default() };
        let panel = Panel { x, series: vec![Series::curve("", 0, points)], ..Panel::default() };
        small_plot(ui, panel, &format!("Preview of {name}"));
    }
}

pub(super) fn small_plot(ui: &mut Ui, panel: Panel, name: &str) {
    let chart = Chart { panels: vec![panel], ..Chart::default() };
    let x_title = plot::show(ui, &chart, 0, name, 90.0, &mut [None; 2]).1.x.title;
    ui.add_space(plot::TICKS - ui.spacing().item_spacing.y);
    if !x_title.is_empty() {
        ui.vertical_centered(|ui| ui.weak(x_title));
    }
}
