//! The time bar, and what the graph shows of the run at its time.

use std::sync::{Arc, Weak};

use egui::{Button, ComboBox, DragValue, Shape, Slider, Stroke, Ui, vec2};
use halfarrow_draw::figures::with_prefix;
use halfarrow_sim::parse_duration;
use halfarrow_workbench::power::{Legend, Playback};

use crate::canvas::Readings;

/// A run of any length plays in this many seconds at the usual speed.
const PLAYING_TIME: f64 = 12.0;
const SPEEDS: [(f64, &str); 7] =
    [(0.02, "0.02×"), (0.1, "0.1×"), (0.25, "0.25×"), (0.5, "0.5×"), (1.0, "1×"), (2.0, "2×"), (4.0, "4×")];

pub struct Clock {
    /// Also the plots' cursor. Until it is set, the run chooses.
    pub time: Option<f64>,
    pub shown: Shown,
    pub is_playing: bool,
    speed: f64,
    /// Kept from frame to frame, with what it is of.
    readings: Readings,
    source: Option<(Weak<Playback>, Option<f64>, Shown)>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Shown {
    Plain,
    Power,
    Activity,
}

impl Default for Clock {
    fn default() -> Self {
        Self {
            time: None,
            shown: Shown::Plain,
            is_playing: false,
            speed: 1.0,
            readings: Readings::default(),
            source: None,
        }
    }
}

impl Clock {
    pub fn play_or_pause(&mut self, playback: &Playback) {
        self.is_playing ^= true;
        if self.is_playing {
            self.time = Some(self.time.filter(|&time| time < playback.end()).unwrap_or(0.0));
            self.shown = Shown::Power;
        }
    }

    pub fn bar(&mut self, ui: &mut Ui, playback: Option<&Playback>) {
        self.advance(ui, playback);
        ui.add_enabled_ui(playback.is_some(), |ui| {
            ui.horizontal(|ui| {
                ui.spacing_mut().item_spacing.x = 2.0;
                for (shown, title, tip) in [
                    (Shown::Plain, "Plain", "Show the graph alone"),
                    (Shown::Power, "Power", "Show the power on each bond, and the energy in each element"),
                    (Shown::Activity, "Activity", "Colour the elements by the integral of their absolute power"),
                ] {
                    let button = ui.selectable_value(&mut self.shown, shown, title);
                    button.accessible_name(format!("{title} graph")).on_hover_text(tip);
                }
                ui.add_space(8.0);
                ui.spacing_mut().item_spacing.x = 6.0;
                if let (true, Some(playback)) = (self.play_button(ui), playback) {
                    self.play_or_pause(playback);
                }
                // A short bar goes without the speed, and then without the typed time.
                if ui.available_width() > 215.0 {
                    self.speed_list(ui);
                }
                self.slider(ui, playback);
            });
        });
    }

    fn advance(&mut self, ui: &Ui, playback: Option<&Playback>) {
        let (true, Some(time), Some(end)) = (self.is_playing, self.time, playback.map(Playback::end)) else {
            return self.is_playing = false;
        };
        // While the pointer holds a slider or a cursor, that has the time.
        let elapsed = if ui.ctx().dragged_id().is_some() { 0.0 } else { ui.input(|input| input.stable_dt.min(0.2)) };
        let next = time + f64::from(elapsed) * self.speed * end / PLAYING_TIME;
        (self.time, self.is_playing) = (Some(next.min(end)), next < end);
        ui.ctx().request_repaint();
    }

    fn play_button(&self, ui: &mut Ui) -> bool {
        let name = if self.is_playing { "Pause" } else { "Play" };
        let button = ui.add(Button::new("").min_size(vec2(30.0, 22.0))).accessible_name(name);
        let centre = button.rect.center();
        let colour = ui.visuals().text_color();
        if self.is_playing {
            for x in [-2.5, 2.5] {
                ui.painter().vline(centre.x + x, centre.y - 5.0..=centre.y + 5.0, (3.0, colour));
            }
        } else {
            let corners = [vec2(-4.0, -5.5), vec2(5.5, 0.0), vec2(-4.0, 5.5)].map(|corner| centre + corner);
            ui.painter().add(Shape::convex_polygon(corners.into(), colour, Stroke::NONE));
        }
        button.on_hover_text(format!("{name} (Space)")).clicked()
    }

    fn speed_list(&mut self, ui: &mut Ui) {
        let current = SPEEDS.iter().find(|speed| speed.0 == self.speed).map_or("", |speed| speed.1);
        let list = ComboBox::from_id_salt("speed").width(58.0).height(300.0).selected_text(current).show_ui(ui, |ui| {
            SPEEDS.into_iter().for_each(|(speed, title)| _ = ui.selectable_value(&mut self.speed, speed, title));
        });
        list.response.accessible_name("Speed").on_hover_text(format!("At 1× the whole run takes {PLAYING_TIME} s"));
    }

    fn slider(&mut self, ui: &mut Ui, playback: Option<&Playback>) {
        let end = playback.map_or(1.0, Playback::end);
        let mut time = playback.map_or(end, |playback| self.time_in(playback));
        let has_field = ui.available_width() > 140.0;
        ui.spacing_mut().slider_width = (ui.available_width() - if has_field { 112.0 } else { 0.0 }).max(40.0);
        let slider = Slider::new(&mut time, 0.0..=end).show_value(false).smart_aim(false).trailing_fill(true);
        let slider = ui.add(slider).accessible_name("Time");
        if slider.changed() {
            if self.time.is_none() && self.shown == Shown::Plain {
                self.shown = Shown::Power;
            }
            self.time = Some(time);
        }
        let Some(playback) = playback else { return };
        let shown = |time, _| with_prefix(playback.run.time[playback.row_at(time)], "s");
        let field = DragValue::new(&mut time).range(0.0..=end).speed(end / 2000.0).update_while_editing(false);
        let field = field.prefix("t = ").custom_formatter(shown).custom_parser(|text| parse_duration(text).ok());
        if has_field && ui.add(field).accessible_name("Exact time").on_hover_text("Click to type a time").changed() {
            self.time = Some(time);
        }
        if let Some(fault) = playback.run.audit.as_ref().and_then(|audit| audit.fault_time) {
            let rail = slider.rect.shrink2(vec2(slider.rect.height() / 2.5, 0.0));
            let x = egui::lerp(rail.x_range(), (fault / end) as f32);
            ui.painter().vline(x, slider.rect.y_range(), (2.0, ui.visuals().error_fg_color));
        }
    }

    pub fn time_in(&self, playback: &Playback) -> f64 {
        self.time.map_or(playback.telling_time, |time| time.clamp(0.0, playback.end()))
    }

    pub fn readings(&mut self, playback: &Arc<Playback>) -> Readings {
        let is_known = self.source.as_ref().is_some_and(|(known, time, shown)| {
            known.as_ptr() == Arc::as_ptr(playback) && (*time, *shown) == (self.time, self.shown)
        });
        if !is_known {
            let time = self.time_in(playback);
            let (overlay, legend) = match self.shown {
                Shown::Plain => (playback.with_mode(Default::default(), time), Default::default()),
                Shown::Power => (playback.power_overlay(time), playback.power_legend()),
                Shown::Activity => (playback.activity_overlay(), Legend::of_activity()),
            };
            let moment = (self.shown == Shown::Power).then(|| (playback.clone(), time));
            self.readings = Readings { overlay: Arc::new(overlay), legend, moment };
            self.source = Some((Arc::downgrade(playback), self.time, self.shown));
        }
        self.readings.clone()
    }
}
