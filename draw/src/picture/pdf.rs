//! A picture as one page of PDF. Text becomes outlines, so the page needs no fonts.

use kurbo::{BezPath, PathSeg, Point};
use pdf_writer::types::LineJoinStyle;
use pdf_writer::{Content, Filter, Finish, Pdf, Rect, Ref, TextStr};

use super::{Colour, Item, Picture};

/// The longest side of a page that readers accept, in points.
const LONGEST: f64 = 14_400.0;

impl Picture {
    pub(super) fn pdf(&self) -> Vec<u8> {
        let scale = (LONGEST / self.size.max_side()).min(1.0);
        let [width, height] = [self.size.width, self.size.height].map(|side| (scale * side) as f32);
        let mut content = Content::new();
        content.set_fill_rgb_of(self.background).rect(0.0, 0.0, width, height).fill_nonzero();
        content.transform([scale as f32, 0.0, 0.0, -scale as f32, 0.0, height]).set_line_join(LineJoinStyle::RoundJoin);
        for item in &self.items {
            match item {
                Item::Fill(path, colour) => content.set_fill_rgb_of(*colour).trace(path).fill_nonzero(),
                Item::Text(text) => content.set_fill_rgb_of(text.colour).trace(&super::outline(text)).fill_nonzero(),
                Item::Stroke(path, pen) => {
                    let [red, green, blue] = parts(pen.colour);
                    content.set_stroke_rgb(red, green, blue).set_line_width(pen.width as f32);
                    content.set_dash_pattern(pen.dashes.iter().copied(), 0.0).trace(path).stroke()
                }
            };
        }
        let [catalogue, tree, page, stream, information] = [1, 2, 3, 4, 5].map(Ref::new);
        let mut pdf = Pdf::new();
        pdf.catalog(catalogue).pages(tree);
        pdf.pages(tree).kids([page]).count(1);
        let mut only = pdf.page(page);
        only.parent(tree).media_box(Rect::new(0.0, 0.0, width, height)).contents(stream).resources();
        only.finish();
        pdf.stream(stream, &miniz_oxide::deflate::compress_to_vec_zlib(&content.finish(), 6))
            .filter(Filter::FlateDecode);
        pdf.document_info(information).title(TextStr(&self.title)).producer(TextStr("Halfarrow"));
        pdf.finish()
    }
}

trait Drawing {
    fn set_fill_rgb_of(&mut self, colour: Colour) -> &mut Self;
    fn trace(&mut self, path: &BezPath) -> &mut Self;
}

impl Drawing for Content {
    fn set_fill_rgb_of(&mut self, colour: Colour) -> &mut Self {
        let [red, green, blue] = parts(colour);
        self.set_fill_rgb(red, green, blue)
    }

    fn trace(&mut self, path: &BezPath) -> &mut Self {
        let short = |point: Point| [point.x, point.y].map(|part| ((100.0 * part).round() / 100.0) as f32);
        // A painting operator must follow a path, and a text of spaces has none.
        self.move_to(0.0, 0.0);
        let mut pen = None;
        for segment in path.segments() {
            let curve = segment.to_cubic();
            let [start, first, second, end] = [curve.p0, curve.p1, curve.p2, curve.p3].map(short);
            if pen.replace(end) != Some(start) {
                self.move_to(start[0], start[1]);
            }
            match segment {
                PathSeg::Line(_) => self.line_to(end[0], end[1]),
                _ => self.cubic_to(first[0], first[1], second[0], second[1], end[0], end[1]),
            };
        }
        self
    }
}

fn parts(colour: Colour) -> [f32; 3] {
    colour.map(|part| f32::from(part) / 255.0)
}
