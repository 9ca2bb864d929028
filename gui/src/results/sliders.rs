//! A slider for each number in the model. The results follow it, and the document changes when it is let go.

use std::collections::BTreeMap;
use std::sync::Arc;

use egui::{Align, Align2, Label, Layout, Pos2, ScrollArea, Slider, SliderClamping, Ui, Window, vec2};
use halfarrow_core::tuning::Tunable;

use crate::analyser::{Case, Checked};
use crate::document::{Document, Revision};

/// A slider reaches this factor each way from its middle.
const REACH: f64 = 10.0;
/// It fits over the inspector, and leaves the graph in view.
const WIDTH: f32 = 268.0;
const NAME_HEIGHT: f32 = 17.0;

#[derive(Default)]
pub struct Sliders {
    pub is_open: bool,
    /// It stands in for the value in that revision, until the analysis of the next has caught up.
    trial: Option<(Revision, Tunable)>,
    is_held: bool,
    /// By name, for those that have been moved. They stay as they are while a value is well inside its slider.
    middles: BTreeMap<String, f64>,
}

impl Sliders {
    /// The middles, if they are open.
    pub fn shown(&self) -> Option<BTreeMap<String, f64>> {
        self.is_open.then(|| self.middles.clone())
    }

    pub fn restore(&mut self, shown: Option<BTreeMap<String, f64>>) {
        self.is_open = shown.is_some();
        self.middles = shown.unwrap_or_default();
    }

    /// `corner` is where the lower right of their window starts.
    pub fn show(&mut self, ui: &Ui, corner: Pos2, document: &mut Document, checked: &Arc<Checked>) -> Case {
        let is_held = self.is_held;
        self.trial.take_if(|(revision, _)| !is_held && *revision != checked.revision);
        let mut case = Case { checked: checked.clone(), trial: self.trial.as_ref().map(|trial| trial.1.clone()) };
        let mut is_open = self.is_open;
        let mut moved = None;
        // It starts afresh in its corner when that moves with the window's size or scale.
        let id = egui::Id::unique(("sliders", ui.ctx().content_rect().size().round().to_string()));
        let window = Window::new("Sliders")
            .id(id)
            .open(&mut is_open)
            .collapsible(false)
            .resizable(false)
            .max_width(WIDTH + ui.spacing().window_margin.sum().x + 2.0);
        window
            // A first guess that was too high would be pushed down, over the plots.
            .default_height(40.0)
            .pivot(Align2::RIGHT_BOTTOM)
            .default_pos(corner - vec2(3.0, 3.0))
            .show(ui.ctx(), |ui| moved = self.rows(ui, &case));
        self.is_open = is_open;
        if let Some(tunable) = moved {
            case.trial = Some(tunable.clone());
            self.hold(checked, tunable);
        }
        if self.is_held && !ui.input(|input| input.pointer.primary_down()) {
            self.is_held = false;
            if let Some((revision, tunable)) = &mut self.trial {
                *revision = checked.revision;
                if checked.tunables.contains(tunable) && document.physics().0 == checked.revision {
                    self.trial = None;
                } else {
                    document.set_values(&[(tunable.name.clone(), tunable.text())]);
                }
            }
        }
        case
    }

    /// Tries a value until the pointer is let go.
    pub fn hold(&mut self, checked: &Checked, tunable: Tunable) {
        (self.trial, self.is_held) = (Some((checked.revision, tunable)), true);
    }

    /// Returns the one that was moved.
    fn rows(&mut self, ui: &mut Ui, case: &Case) -> Option<Tunable> {
        let tunables = Vec::from_iter(case.tunables());
        let mut moved = None;
        ui.set_width(WIDTH);
        if tunables.is_empty() {
            ui.weak("No parameter or source has a plain number as its value.");
        }
        // A long name, such as that of an instance's parameter, takes a line of its own.
        let is_stacked = tunables.iter().any(|tunable| tunable.name.chars().count() > 6);
        let name_width = if is_stacked { 0.0 } else { 44.0 };
        let line = ui.spacing().interact_size.y;
        ui.spacing_mut().slider_width = 154.0 - name_width;
        let height = if is_stacked { line + NAME_HEIGHT } else { line };
        let highest = (0.36 * ui.ctx().content_rect().height()).min(250.0);
        let list = ScrollArea::vertical().min_scrolled_height(highest).max_height(highest).auto_shrink([false, true]);
        list.show_rows(ui, height, tunables.len(), |ui, rows| {
            for &tunable in &tunables[rows] {
                ui.push_id(&tunable.name, |ui| {
                    let name = |ui: &mut Ui, size| {
                        ui.allocate_ui_with_layout(size, Layout::left_to_right(Align::Center), |ui| {
                            ui.set_min_size(size);
                            ui.add(Label::new(&tunable.name).truncate());
                        });
                    };
                    ui.spacing_mut().item_spacing.y = 0.0;
                    if is_stacked {
                        name(ui, vec2(ui.available_width(), NAME_HEIGHT));
                    }
                    ui.horizontal(|ui| {
                        if !is_stacked {
                            name(ui, vec2(name_width, line));
                        }
                        moved = self
                            .slider(ui, tunable)
                            .map(|number| Tunable { number, ..tunable.clone() })
                            .or(moved.take());
                        ui.add(Label::new(tunable.text()).truncate());
                    });
                });
            }
        });
        moved
    }

    /// It is logarithmic and keeps the sign, unless the value began at zero.
    fn slider(&mut self, ui: &mut Ui, tunable: &Tunable) -> Option<f64> {
        let place = |middle: f64| if middle == 0.0 { tunable.number } else { (tunable.number / middle).log(REACH) };
        let is_near = |&middle: &f64| self.is_held || (-0.99..=0.99).contains(&place(middle));
        let middle = self.middles.get(&tunable.name).copied().filter(is_near);
        if middle.is_none() {
            self.middles.remove(&tunable.name);
        }
        let middle = middle.unwrap_or(tunable.number);
        let mut place = place(middle);
        let slider =
            Slider::new(&mut place, -1.0..=1.0).show_value(false).smart_aim(false).clamping(SliderClamping::Edits);
        ui.add(slider).accessible_name(format!("Slider of {}", tunable.name)).changed().then_some(())?;
        self.middles.insert(tunable.name.clone(), middle);
        let number = if middle == 0.0 { place } else { middle * REACH.powf(place) };
        format!("{number:.2e}").parse().ok().filter(|&number: &f64| number.is_finite() && number != tunable.number)
    }
}
