//! The parts of a schematic that can be placed: their palette, their menu and their keys.

use egui::{
    Align2, Button, CollapsingHeader, Color32, FontId, Key, Painter, Role, ScrollArea, Sense, Stroke, TextEdit, Ui,
    WidgetInfo, vec2,
};
use halfarrow_draw::ink::Ink;
use halfarrow_model::edit::Stock;
use halfarrow_model::library;
use halfarrow_model::units::Domain;
use indexmap::IndexMap;
use kurbo::{BezPath, PathEl, Point, Shape as _};

use crate::document::Document;
use crate::paint::{Transform, to_point};
use crate::{commands, theme};

/// By the name of a symbol.
const KEYS: [(&str, Key); 14] = [
    ("resistor", Key::R),
    ("capacitor", Key::C),
    ("inductor", Key::I),
    ("voltage-source", Key::V),
    ("ground", Key::G),
    ("ideal-diode", Key::D),
    ("ideal-switch", Key::S),
    ("mass", Key::M),
    ("spring", Key::K),
    ("damper", Key::B),
    ("force", Key::F),
    ("velocity", Key::U),
    ("wall", Key::W),
    ("inertia", Key::J),
];

#[derive(Default)]
pub struct Palette {
    search: String,
    /// Whether the search is to get the keyboard.
    pub wants_focus: bool,
}

impl Palette {
    /// A click takes up a part, to be put down by a click on the canvas; one can also be dragged there.
    pub fn show(&mut self, ui: &mut Ui, document: &Document, in_hand: &mut Option<Stock>) {
        let field = TextEdit::singleline(&mut self.search).hint_text("Find a part (L)").desired_width(f32::INFINITY);
        let field = ui.add(field).accessible_name("Find a part");
        if std::mem::take(&mut self.wants_focus) {
            field.request_focus();
        }
        let wanted = self.search.trim().to_lowercase();
        let mut all = Stock::all(&document.definition());
        ui.spacing_mut().item_spacing = vec2(2.0, 2.0);
        if wanted.is_empty() {
            let mut groups = IndexMap::<_, Vec<_>>::from_iter(GROUPS.map(|title| (title, Vec::new())));
            all.into_iter().for_each(|stock| groups.entry(group(&stock)).or_default().push(stock));
            ScrollArea::vertical().auto_shrink(false).show(ui, |ui| {
                for (title, stocks) in groups.iter().filter(|(_, stocks)| !stocks.is_empty()) {
                    CollapsingHeader::new(*title)
                        .default_open(true)
                        .show_unindented(ui, |ui| tiles(ui, stocks, in_hand));
                }
            });
            return;
        }
        let place = |stock: &Stock| {
            let words =
                format!("{} {} {}", stock.title, stock.placement.symbol.as_deref().unwrap_or_default(), group(stock));
            words.to_lowercase().find(&wanted)
        };
        all.retain(|stock| place(stock).is_some());
        all.sort_by_cached_key(|stock| (place(stock), stock.title.len()));
        if all.is_empty() {
            ui.weak("No part has such a name.");
        }
        ScrollArea::vertical().auto_shrink(false).show(ui, |ui| tiles(ui, &all, in_hand));
        if field.lost_focus() && ui.input(|input| input.key_pressed(Key::Enter) || input.key_pressed(Key::Escape)) {
            *in_hand = all.into_iter().next().filter(|_| ui.input(|input| input.key_pressed(Key::Enter)));
            self.search.clear();
        }
    }
}

const GROUPS: [&str; 8] =
    ["Your own", "Electrical", "Translation", "Rotation", "Fluid", "Thermal", "Transducers", "Other"];

fn group(stock: &Stock) -> &'static str {
    let mut domains = stock.domains();
    // Many parts have a terminal for their losses.
    if domains.len() > 1 {
        domains.retain(|&domain| domain != Domain::Thermal);
    }
    GROUPS[match domains[..] {
        _ if stock.placement.symbol.is_none() => 0,
        [Domain::Electrical] => 1,
        [Domain::Translation] => 2,
        [Domain::Rotation] => 3,
        [Domain::Hydraulic | Domain::Pneumatic | Domain::Acoustic] => 4,
        [Domain::Thermal] => 5,
        [_, _, ..] => 6,
        _ => 7,
    }]
}

fn key(stock: &Stock) -> Option<Key> {
    KEYS.iter().find(|row| stock.placement.symbol.as_deref() == Some(row.0)).map(|row| row.1)
}

/// The part whose key was pressed in this frame.
pub fn typed(ui: &Ui, document: &Document) -> Option<Stock> {
    let pressed = commands::typed_key(ui, |pressed| KEYS.iter().any(|row| row.1 == pressed).then_some(pressed))?;
    Stock::all(&document.definition()).into_iter().find(|stock| key(stock) == Some(pressed))
}

/// Of the parts that a wire of this domain can end at.
pub fn menu(ui: &mut Ui, document: &Document, domain: Option<Domain>) -> Option<Stock> {
    let mut fitting = Stock::all(&document.definition());
    fitting.retain(|stock| stock.terminal_for(domain).is_some());
    fitting.sort_by_key(|stock| (key(stock).is_none(), stock.domains() != Vec::from_iter(domain)));
    ui.set_width(210.0);
    let list = ScrollArea::vertical().max_height(330.0).min_scrolled_height(330.0).show(ui, |ui| {
        let is_clicked = |stock: &Stock| {
            let button = Button::new(&stock.title).shortcut_text(key(stock).map_or("", Key::symbol_or_name));
            ui.add(button).accessible_name(format!("Add: {}", stock.title)).clicked()
        };
        fitting.into_iter().filter(is_clicked).last()
    });
    list.inner
}

fn tiles(ui: &mut Ui, stocks: &[Stock], in_hand: &mut Option<Stock>) {
    let width = (ui.available_width() - 8.0) / 3.0;
    for row in stocks.chunks(3) {
        ui.horizontal(|ui| row.iter().for_each(|stock| tile(ui, stock, width, in_hand)));
    }
}

fn tile(ui: &mut Ui, stock: &Stock, width: f32, in_hand: &mut Option<Stock>) {
    let (rect, response) = ui.allocate_exact_size(vec2(width, 34.0), Sense::click_and_drag());
    let is_in_hand = in_hand.as_ref().is_some_and(|held| held.title == stock.title && held.symbol == stock.symbol);
    response.widget_info(|| WidgetInfo::selected(Role::Button, true, is_in_hand, &stock.title));
    if response.clicked() {
        *in_hand = (!is_in_hand).then(|| stock.clone());
    }
    if !ui.is_rect_visible(rect) {
        return;
    }
    response.dnd_set_drag_payload(stock.clone());
    if is_in_hand || response.hovered() || response.has_focus() {
        ui.painter().rect_filled(rect, 4.0, ui.style().interact_selectable(&response, is_in_hand).weak_bg_fill);
    }
    let art = [&stock.symbol.line, &stock.symbol.moving, &stock.symbol.fill];
    let bounds =
        BezPath::from_iter(art.into_iter().flat_map(|data| BezPath::from_svg(data).unwrap_or_default())).bounding_box();
    let zoom = (f64::from(width - 9.0) / bounds.width()).min(28.0 / bounds.height()).min(0.7);
    let transform = Transform { origin: to_point(rect.center()) - bounds.center().to_vec2() * zoom, zoom };
    paint(ui.painter(), stock, transform, theme::colour(ui, Ink::Label));
    let key = key(stock).map(Key::symbol_or_name);
    if let Some(key) = key {
        let colour = theme::colour(ui, Ink::Caption);
        ui.painter().text(rect.right_bottom(), Align2::RIGHT_BOTTOM, key, FontId::proportional(9.5), colour);
    }
    response.on_hover_ui(|ui| {
        ui.label(theme::strong(&stock.title));
        let notes = library::find(&stock.symbol.element).and_then(|part| part.model().notes.clone());
        notes.map(|notes| ui.label(notes.replace('`', "")));
        key.map(|key| ui.weak(format!("Press {key} to place one at the pointer.")));
    });
}

/// Its symbol alone, about the origin.
pub fn paint(painter: &Painter, stock: &Stock, transform: Transform, colour: Color32) {
    for (data, is_filled) in [(&stock.symbol.line, false), (&stock.symbol.moving, false), (&stock.symbol.fill, true)] {
        let path = stock.placement.transform(Point::ZERO) * BezPath::from_svg(data).unwrap_or_default();
        for piece in path.elements().chunk_by(|_, next| !matches!(next, PathEl::MoveTo(_))) {
            let mut points = Vec::new();
            kurbo::flatten(piece.iter().copied(), 0.1, |it| {
                points.extend(it.end_point().map(|at| transform.point(at)))
            });
            let stroke = Stroke::new(transform.length(1.5).max(1.0), colour);
            painter.add(match piece.last() {
                _ if is_filled => egui::Shape::convex_polygon(points, colour, Stroke::NONE),
                Some(PathEl::ClosePath) => egui::Shape::closed_line(points, stroke),
                _ => egui::Shape::line(points, stroke),
            });
        }
    }
}
