//! A formula on the screen: sized to its panel, with symbols that light their elements and are lit by them.

use egui::{Rect, Role, Sense, Ui, WidgetInfo, vec2};
use halfarrow_draw::formula::{Formula, Layout, Symbol};
use halfarrow_draw::ink::Ink;
use halfarrow_model::edit::{Part, Selection};
use kurbo::Point;

use crate::link::Link;
use crate::paint::{self, Transform};
use crate::theme;

const EM: f32 = 18.0;
/// A formula is shrunk this far to avoid a break.
const TIGHT_EM: f32 = 15.0;
/// And this far to avoid one inside a term.
const LEAST_EM: f32 = 13.0;

/// `index` is its place on the page.
pub fn show(ui: &mut Ui, formula: &Formula, index: usize, selection: &mut Selection, link: &mut Link) {
    if !formula.is_typeset() {
        ui.monospace(&formula.text);
        return;
    }
    let width = ui.available_width();
    let [whole, widest] = formula.widths().map(|ems| ems as f32);
    let halves = |em: f32| (2.0 * em).floor() / 2.0;
    let mut em = halves(match width / widest {
        _ if whole * TIGHT_EM <= width => (width / whole).min(EM),
        fitting @ LEAST_EM.. => fitting.min(TIGHT_EM + 1.0),
        _ => TIGHT_EM,
    });
    let layout = formula.lay_out((width / em).into());
    em = em.min(halves(width / layout.size.width as f32).max(LEAST_EM));
    if layout.size.width as f32 * em <= width + 0.5 {
        paint_lines(ui, formula, &layout, em, selection, link);
    } else {
        egui::ScrollArea::horizontal()
            .id_salt(index)
            .show(ui, |ui| paint_lines(ui, formula, &layout, em, selection, link));
    }
}

fn paint_lines(ui: &mut Ui, formula: &Formula, layout: &Layout, em: f32, selection: &mut Selection, link: &mut Link) {
    let size = vec2(layout.size.width as f32, layout.size.height as f32) * em + vec2(0.0, 8.0);
    let (rect, response) = ui.allocate_exact_size(size, Sense::CLICK);
    response.widget_info(|| WidgetInfo::labeled(Role::Math, true, &formula.text));
    if ui.is_rect_visible(rect) {
        let transform =
            Transform { origin: Point::new(rect.left().into(), (rect.top() + 3.0).into()), zoom: em.into() };
        let colour = theme::colour(ui, Ink::Label);
        for (number, &(corner, piece)) in layout.pieces.iter().enumerate() {
            for (place, &(symbol, spot)) in piece.spots.iter().enumerate() {
                let symbol = &formula.symbols[symbol];
                let spot = transform.rect(spot + corner.to_vec2()).expand(1.5);
                if light(ui, response.id.with((number, place)), symbol, spot, link) && response.clicked() {
                    *selection = symbol.elements.iter().cloned().map(Part::Element).collect();
                }
            }
            paint::formula(ui.painter(), &piece.typeset, transform.point(corner), em, colour);
        }
        for rule in layout.rules.iter().map(|&rule| transform.rect(rule)) {
            ui.painter().hline(rule.x_range(), rule.center().y, (1.0, colour));
        }
    }
    response.context_menu(|ui| {
        for (title, text) in [("Copy as text", &formula.text), ("Copy as LaTeX", &formula.latex)] {
            if ui.button(title).clicked() {
                ui.ctx().copy_text(text.clone());
            }
        }
    });
}

/// Returns whether the pointer is on it.
fn light(ui: &Ui, id: egui::Id, symbol: &Symbol, spot: Rect, link: &mut Link) -> bool {
    let is_pointed_at = ui.rect_contains_pointer(spot);
    if is_pointed_at {
        link.lit.extend(symbol.elements.iter().cloned());
    }
    let is_lit = is_pointed_at
        || link.pointed.as_ref().is_some_and(|element| {
            symbol
                .elements
                .iter()
                .any(|name| name == element || halfarrow_model::names::within(name, element).is_some())
        });
    if is_lit {
        ui.painter().rect_filled(spot, 3.0, theme::accent(ui).gamma_multiply(0.25));
    }
    let name = || format!("Symbol {}{}", symbol.name, if is_lit { ", lit" } else { "" });
    ui.interact(spot, id, Sense::hover()).widget_info(|| WidgetInfo::labeled(Role::Math, true, name()));
    is_pointed_at
}
