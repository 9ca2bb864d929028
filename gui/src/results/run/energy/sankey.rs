//! The Sankey diagram, from a chosen time to that of the time bar.

use std::sync::{Arc, Weak};

use egui::{Color32, ColorImage, DragValue, Pos2, Rect, Role, Sense, TextureHandle, Ui, Vec2, WidgetInfo, pos2};
use halfarrow_draw::figures::{rounded, with_prefix};
use halfarrow_draw::ink::Theme;
use halfarrow_model::edit;
use halfarrow_sim::parse_time;
use halfarrow_workbench::balance::{EnergySnapshot, Sankey};
use halfarrow_workbench::power::Playback;
use kurbo::Size;

use crate::paint::Transform;
use crate::results::PanelContext;
use crate::results::chart::offer_picture;
use crate::results::page::offer_copy;
use crate::results::run::clock::Clock;
use crate::theme;

#[derive(Default)]
pub struct SankeyView {
    from: f64,
    drawn: Option<Drawn>,
}

/// egui fills only convex shapes, so the picture is a texture.
struct Drawn {
    playback: Weak<Playback>,
    source: ([usize; 2], Vec2, f32, Theme),
    texture: TextureHandle,
    heading: String,
    spots: Vec<(kurbo::Rect, String, String)>,
}

impl SankeyView {
    pub fn show(&mut self, ui: &mut Ui, context: &mut PanelContext, playback: &Arc<Playback>, clock: &mut Clock) {
        let end = playback.end();
        ui.horizontal(|ui| {
            time_field(ui, "From", &mut self.from, end);
            let mut to = clock.time.unwrap_or(end);
            if time_field(ui, "to", &mut to, end) {
                clock.time = Some(to);
            }
            if (self.from > 0.0 || to < end) && ui.button("Whole run").clicked() {
                (self.from, clock.time) = (0.0, None);
            }
        });
        let (rect, response) =
            ui.allocate_exact_size(ui.available_size().max(Vec2::new(200.0, 90.0)).floor(), Sense::CLICK);
        let source = (self.rows(playback, clock), rect.size(), ui.pixels_per_point(), theme::of(ui));
        if self
            .drawn
            .as_ref()
            .is_none_or(|drawn| drawn.source != source || drawn.playback.as_ptr() != Arc::as_ptr(playback))
        {
            self.drawn = draw(ui, playback, source);
        }
        let Some(drawn) = &self.drawn else { return };
        let corner = (rect.min * source.2).round() / source.2;
        let target = Rect::from_min_size(corner, drawn.texture.resolution_vec2() / source.2);
        ui.painter().image(drawn.texture.id(), target, Rect::from_min_max(Pos2::ZERO, pos2(1.0, 1.0)), Color32::WHITE);
        response.widget_info(|| WidgetInfo::labeled(Role::Image, true, &drawn.heading));
        let transform = Transform { origin: kurbo::Point::new(corner.x.into(), corner.y.into()), zoom: 1.0 };
        for (index, (spot, name, label)) in drawn.spots.iter().enumerate() {
            let spot = ui.interact(transform.rect(*spot), response.id.with(index), Sense::CLICK);
            spot.widget_info(|| WidgetInfo::labeled(Role::GraphicsSymbol, true, label));
            context.link.lit.extend(spot.hovered().then(|| name.clone()));
            if spot.on_hover_text(label).clicked() && !name.is_empty() {
                *context.selection = [edit::Part::Element(name.clone())].into();
            }
        }
    }

    pub fn menu(&self, ui: &mut Ui, context: &mut PanelContext, playback: &Playback, clock: &Clock) {
        let Some(sankey) = sankey(playback, self.rows(playback, clock)) else { return };
        offer_picture(ui, context, || sankey.sheet(Theme::Light));
        offer_copy(ui, "text", || sankey.text());
    }

    /// The earlier first.
    fn rows(&self, playback: &Playback, clock: &Clock) -> [usize; 2] {
        let [a, b] = [self.from, clock.time.unwrap_or(playback.end())].map(|time| playback.row_at(time));
        [a.min(b), a.max(b)]
    }
}

fn sankey(playback: &Playback, [from, to]: [usize; 2]) -> Option<Sankey> {
    let run = &playback.run;
    let audit = playback.run.audit.as_ref()?;
    let from = if from == 0 { EnergySnapshot::at_start(audit) } else { EnergySnapshot::at_row(run, audit, from) };
    Some(Sankey::new(&playback.analysis.graph, audit, &from, &EnergySnapshot::at_row(run, audit, to)))
}

fn draw(ui: &Ui, playback: &Arc<Playback>, source: ([usize; 2], Vec2, f32, Theme)) -> Option<Drawn> {
    let (rows, size, scale, theme) = source;
    let (picture, spots) = sankey(playback, rows)?.picture(Size::new(size.x.into(), size.y.into()), theme);
    let most = ui.input(|input| input.max_texture_side) as f32 / size.max_elem();
    let (size, bytes) = picture.pixels(scale.min(most).into())?;
    let texture =
        ui.ctx().load_texture("sankey", ColorImage::from_rgba_premultiplied(size, &bytes), Default::default());
    Some(Drawn { playback: Arc::downgrade(playback), source, texture, heading: picture.title, spots })
}

/// It is dragged, or typed with or without a unit. Returns whether it changed.
fn time_field(ui: &mut Ui, title: &str, time: &mut f64, end: f64) -> bool {
    ui.weak(title);
    let field = DragValue::new(time).range(0.0..=end).speed(end / 300.0).max_decimals(90).update_while_editing(false);
    let field = field.custom_formatter(|time, _| match time {
        1e-12..1e3 => with_prefix(time, "s"),
        _ => format!("{} s", rounded(time, 4)),
    });
    let field = field.custom_parser(|text| parse_time(text).ok());
    ui.add(field).accessible_name(format!("Sankey {}", title.to_lowercase())).changed()
}
