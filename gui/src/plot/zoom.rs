//! The part of a panel that is in view, and the gestures that change it.

use egui::{CursorIcon, Id, PointerButton, Rect, Response, Ui};
use halfarrow_draw::chart::View;

/// Floating point has no ticks for a narrower view, as a part of its distance from zero.
const NARROWEST: f64 = 1e-13;

pub struct Zoom {
    /// By axis, where its ends are remembered once they are moved. Panels that share an x axis have one id for it.
    pub ids: [Id; 2],
    pub whole: View,
}

impl Zoom {
    pub fn view(&self, ui: &Ui) -> View {
        [0, 1].map(|axis| ui.data(|data| data.get_temp(self.ids[axis])).unwrap_or(self.whole[axis]))
    }

    /// Gives the box that is being dragged out. Only a map scrolls along both axes, and pans by the primary button.
    pub fn follow(&self, ui: &Ui, response: &Response, is_map: bool) -> Option<Rect> {
        let frame = response.rect;
        if response.double_clicked() {
            ui.data_mut(|data| self.ids.iter().for_each(|&id| data.remove::<[f64; 2]>(id)));
            ui.ctx().request_repaint();
        }
        if response.dragged_by(if is_map { PointerButton::Primary } else { PointerButton::Middle }) {
            ui.ctx().set_cursor_icon(CursorIcon::Grabbing);
            self.show_area(ui, frame, frame.translate(-response.drag_delta()));
        }
        if let Some(pointer) = ui.input(|input| input.pointer.hover_pos()).filter(|_| response.contains_pointer()) {
            let mut factor = ui.input(|input| input.zoom_delta_2d());
            factor.y = if is_map { factor.y } else { 1.0 };
            let [min, max] =
                [frame.min, frame.max].map(|end| end + (pointer - end) * (factor - egui::Vec2::ONE) / factor);
            self.show_area(ui, frame, Rect { min, max });
        }
        // The origin of a press is forgotten by the time of its release.
        if response.drag_started_by(PointerButton::Secondary) {
            let origin = ui.input(|input| input.pointer.press_origin())?;
            ui.data_mut(|data| data.insert_temp(response.id, origin));
        }
        let area =
            || Some(Rect::from_two_pos(ui.data(|data| data.get_temp(response.id))?, response.interact_pointer_pos()?));
        if response.drag_stopped_by(PointerButton::Secondary) {
            self.show_area(ui, frame, area().filter(Rect::is_positive)?);
        }
        response.dragged_by(PointerButton::Secondary).then(area)?
    }

    /// Makes what is in this area of the screen fill the frame.
    fn show_area(&self, ui: &Ui, frame: Rect, area: Rect) {
        let across = [area.left(), area.right()].map(|x| (x - frame.left()) / frame.width());
        let up = [area.bottom(), area.top()].map(|y| (frame.bottom() - y) / frame.height());
        for ((id, [low, high]), fractions) in self.ids.into_iter().zip(self.view(ui)).zip([across, up]) {
            let ends = fractions.map(|fraction| low + f64::from(fraction) * (high - low));
            let length = ends[1] - ends[0];
            if fractions != [0.0, 1.0] && length.is_normal() && length > NARROWEST * ends[0].abs() {
                ui.data_mut(|data| data.insert_temp(id, ends));
                // The panels above this one are drawn already.
                ui.ctx().request_repaint();
            }
        }
    }
}
