//! The Sankey diagram, from a chosen time to that of the time bar.

use std::sync::Arc;

use egui::{Color32, ColorImage, DragValue, Pos2, Rect, Role, Sense, TextureHandle, Ui, Vec2, WidgetInfo, pos2};
use halfarrow_draw::figures::{rounded, with_prefix};
use halfarrow_draw::ink::Theme;
use halfarrow_model::edit;
use halfarrow_sim::parse_time;
use halfarrow_workbench::balance::Sankey;
use halfarrow_workbench::jobs::energy::Energy;
use halfarrow_workbench::power::Playback;
use kurbo::Size;

use crate::analyser::Case;
use crate::paint::Transform;
use crate::results::PanelContext;
use crate::results::chart::offer_picture;
use crate::results::page::offer_copy;
use crate::results::run::clock::Clock;
use crate::results::run::work::Options;
use crate::task::Task;
use crate::theme;

#[derive(Default)]
pub struct SankeyView {
    from: f64,
    /// For an interval whose ends are not on rows of the run.
    pub exact: Task<(Case, Options, [f64; 2]), Option<Sankey>>,
    drawn: Option<Drawn>,
}

/// egui fills only convex shapes, so the picture is a texture.
struct Drawn {
    sankey: Sankey,
    /// The size, the pixels in a point, and the theme.
    look: (Vec2, f32, Theme),
    texture: TextureHandle,
    heading: String,
    spots: Vec<(kurbo::Rect, String, String)>,
}

impl SankeyView {
    pub fn show(
        &mut self,
        ui: &mut Ui,
        context: &mut PanelContext,
        playback: &Arc<Playback>,
        options: &Options,
        clock: &mut Clock,
    ) {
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
        let look = (rect.size(), ui.pixels_per_point(), theme::of(ui));
        let Some(sankey) = self.sankey(ui, &context.case, playback, options, clock) else { return };
        if self.drawn.as_ref().is_none_or(|drawn| drawn.look != look || drawn.sankey != sankey) {
            self.drawn = draw(ui, sankey, look);
        }
        let Some(drawn) = &self.drawn else { return };
        let corner = (rect.min * look.1).round() / look.1;
        let target = Rect::from_min_size(corner, drawn.texture.resolution_vec2() / look.1);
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

    pub fn menu(&self, ui: &mut Ui, context: &mut PanelContext) {
        let Some(Drawn { sankey, .. }) = &self.drawn else { return };
        offer_picture(ui, context, || sankey.sheet(Theme::Light));
        offer_copy(ui, "text", || sankey.text());
    }

    /// Ends between rows take runs of their own. Until those are done, and while anything moves, the nearest rows serve.
    fn sankey(
        &mut self,
        ui: &Ui,
        case: &Case,
        playback: &Playback,
        options: &Options,
        clock: &Clock,
    ) -> Option<Sankey> {
        let to = clock.time.unwrap_or(f64::INFINITY);
        let times = [self.from.min(to), self.from.max(to)].map(|time| time.min(playback.end()));
        let nearest = playback.sankey_at_rows(times)?;
        let is_moving = clock.is_playing || ui.input(|input| input.pointer.is_decidedly_dragging());
        let is_known =
            self.exact.answer().and_then(|exact| exact.as_ref().as_ref()).is_some_and(|exact| exact.times == times);
        if nearest.times == times || case.trial.is_some() || (is_moving && !is_known) {
            self.exact = Task::default();
            return Some(nearest);
        }
        let key = (case.clone(), options.clone(), times);
        let (case, options, _) = key.clone();
        self.exact.ask(ui.ctx(), key, move |control| {
            let tolerance = options.audit_tolerance().ok()?;
            let job = Energy { between: Some(times), tolerance, run: options.run().ok()?, ..Energy::default() };
            Some(case.ask(&job, control).answer?.sankey)
        });
        Some(self.exact.current().and_then(|exact| Option::clone(exact)).unwrap_or(nearest))
    }
}

fn draw(ui: &Ui, sankey: Sankey, look: (Vec2, f32, Theme)) -> Option<Drawn> {
    let (size, scale, theme) = look;
    let (picture, spots) = sankey.picture(Size::new(size.x.into(), size.y.into()), theme);
    let most = ui.input(|input| input.max_texture_side) as f32 / size.max_elem();
    let (size, bytes) = picture.pixels(scale.min(most).into())?;
    let texture =
        ui.ctx().load_texture("sankey", ColorImage::from_rgba_premultiplied(size, &bytes), Default::default());
    Some(Drawn { sankey, look, texture, heading: picture.title, spots })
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
