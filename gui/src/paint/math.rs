//! Paints a typeset formula.

use egui::text::LayoutJob;
use egui::{Color32, ColorImage, FontFamily, FontId, Id, Painter, Pos2, Rect, TextFormat, TextureHandle, pos2, vec2};
use halfarrow_draw::math::{Mark, Typeset};
use halfarrow_draw::picture::stencil;
use kurbo::{Affine, BezPath, Shape as _};

/// `corner` is the top left, and `em` the size of the font.
pub fn formula(painter: &Painter, formula: &Typeset, corner: Pos2, em: f32, colour: Color32) {
    let scale = painter.pixels_per_point();
    let place = |x: f64, y: f64| corner + vec2(x as f32, y as f32) * em;
    let visible = painter.clip_rect().expand(3.0 * em);
    for (index, mark) in formula.marks.iter().enumerate() {
        match mark {
            Mark::Glyph { at, .. } if !visible.contains(place(at.x, at.y)) => {}
            Mark::Glyph { at, size, font, character } => {
                let family = font.map_or(FontFamily::Proportional, |name| FontFamily::Name(name.into()));
                glyph(
                    painter,
                    *character,
                    place(at.x, at.y),
                    FontId::new(font_size(em * *size as f32), family),
                    colour,
                );
            }
            Mark::Rule(rule) => {
                // On whole pixels, or rules of the same thickness would differ in darkness.
                let rule = Rect::from_min_max(place(rule.x0, rule.y0), place(rule.x1, rule.y1));
                let height = (rule.height() * scale).round().max(1.0) / scale;
                let top = ((rule.center().y - height / 2.0) * scale).round() / scale;
                painter.rect_filled(Rect::from_x_y_ranges(rule.x_range(), top..=top + height), 0.0, colour);
            }
            Mark::Outline(path) => outline(painter, Id::unique((&formula.latex, index)), path, corner, em, colour),
        }
    }
}

/// Each size takes room in the font atlas, so a smooth zoom uses only some.
pub(super) fn font_size(size: f32) -> f32 {
    (size * 4.0).round() / 4.0
}

fn glyph(painter: &Painter, character: char, baseline: Pos2, font: FontId, colour: Color32) {
    // egui starts a text on a whole pixel, but can indent it by a fraction of one.
    let scale = painter.pixels_per_point();
    let left = (baseline.x * scale).floor() / scale;
    let mut job = LayoutJob::default();
    job.append(character.encode_utf8(&mut [0; 4]), font_size(baseline.x - left), TextFormat::simple(font, colour));
    let galley = painter.layout_job(job);
    let ascent = galley.rows.first().and_then(|row| Some(row.pos.y + row.glyphs.first()?.pos.y));
    painter.galley(pos2(left, baseline.y - ascent.unwrap_or(0.0)), galley, colour);
}

/// egui fills only convex shapes, so a tall bracket becomes a small texture.
fn outline(painter: &Painter, id: Id, path: &BezPath, corner: Pos2, em: f32, colour: Color32) {
    let context = painter.ctx();
    let scale = painter.pixels_per_point();
    let pixels_per_em = f64::from(em * scale);
    let bounds = path.bounding_box().scale_from_origin(pixels_per_em).expand();
    let offset = vec2(bounds.x0 as f32, bounds.y0 as f32);
    let size = vec2(bounds.width() as f32, bounds.height() as f32);
    let target = Rect::from_min_size(((corner.to_vec2() * scale).round() + offset).to_pos2() / scale, size / scale);
    if size.min_elem() < 1.0 || !painter.clip_rect().intersects(target) {
        return;
    }
    let known = context.data(|data| data.get_temp::<(f64, TextureHandle)>(id));
    let texture = known.filter(|(made_for, _)| *made_for == pixels_per_em).map(|(_, texture)| texture);
    let texture = texture.or_else(|| {
        let capped = kurbo::Size::new(bounds.width().min(2048.0), bounds.height().min(2048.0));
        let shrink = Affine::scale_non_uniform(capped.width / bounds.width(), capped.height / bounds.height());
        let transform = shrink * Affine::translate((-bounds.x0, -bounds.y0)) * Affine::scale(pixels_per_em);
        let (size, bytes) = stencil(path, transform, capped)?;
        let image = ColorImage::from_rgba_premultiplied(size, &bytes);
        let texture = context.load_texture("outline", image, egui::TextureOptions::LINEAR);
        context.data_mut(|data| data.insert_temp(id, (pixels_per_em, texture.clone())));
        Some(texture)
    });
    let Some(texture) = texture else { return };
    painter.image(texture.id(), target, Rect::from_min_max(Pos2::ZERO, pos2(1.0, 1.0)), colour);
}
