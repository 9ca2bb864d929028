//! Pictures behind the drawing: how they come in, and how they are shown and taken hold of.

use std::io::{BufRead, Cursor, Seek};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use egui::{
    Align2, Color32, ColorImage, Context, FontId, Painter, Response, StrokeKind, TextureHandle, TextureOptions, Ui,
    pos2, vec2,
};
use halfarrow_model::edit::{self, Part, Selection};
use halfarrow_model::{Model, Picture};
use image::metadata::Orientation;
use image::{DynamicImage, ImageDecoder, ImageFormat, ImageReader, ImageResult, Limits, RgbImage};
use kurbo::{Point, Rect, Vec2};

use super::gesture::Gesture;
use super::overlay::announce;
use super::{Canvas, CanvasContext};
use crate::document::Document;
use crate::theme;

/// The longest side that is kept, in pixels. Every graphics card takes a texture of this size.
const MAX_SIDE: u32 = 2048;

/// Those on one canvas.
#[derive(Default)]
pub struct Pictures(Vec<Decoded>);

struct Decoded {
    index: usize,
    data: Arc<str>,
    texture: Option<TextureHandle>,
    rect: Rect,
}

impl Pictures {
    pub fn follow(&mut self, context: &Context, model: &Model, is_schematic: bool) {
        let old = std::mem::take(&mut self.0);
        let is_here = |picture: &Picture| is_schematic == (picture.is_on_schematic && model.schematic.is_some());
        for (index, picture) in model.layout.pictures.iter().enumerate().filter(|(_, picture)| is_here(picture)) {
            let known = old.iter().find(|it| Arc::ptr_eq(&it.data, &picture.data));
            let texture = known.map_or_else(|| texture(context, &picture.data), |it| it.texture.clone());
            let height = picture.width / texture.as_ref().map_or(2.0, |texture| texture.aspect_ratio().into());
            let rect = Rect::from_origin_size((picture.at[0], picture.at[1]), (picture.width, height));
            self.0.push(Decoded { index, data: picture.data.clone(), texture, rect });
        }
    }

    /// From back to front.
    pub fn boxes(&self) -> impl DoubleEndedIterator<Item = (Part, Rect)> {
        self.0.iter().map(|picture| (Part::Picture(picture.index), picture.rect))
    }

    pub fn at(&self, point: Point) -> Option<(Part, Rect)> {
        self.boxes().rfind(|(_, rect)| rect.contains(point))
    }

    /// Only one that is selected is taken hold of, so that a drag across a handout still pans.
    pub(super) fn grab(&self, start: Point, reach: f64, selection: &mut Selection) -> Option<Gesture> {
        let picture = self.0.iter().rfind(|it| {
            selection.contains(&Part::Picture(it.index)) && it.rect.inflate(reach, reach).contains(start)
        })?;
        let Rect { x1, y1, .. } = picture.rect;
        Some(match start.distance(Point::new(x1, y1)) < 1.5 * reach {
            true => Gesture::Resize { picture: picture.index, rect: picture.rect },
            false => Gesture::take(Part::Picture(picture.index), picture.rect.origin(), start, selection),
        })
    }
}

/// With its corner toward a point, and its shape the same.
pub(super) fn resized(rect: Rect, corner: Point) -> Rect {
    let width = (corner.x - rect.x0).max((corner.y - rect.y0) * rect.width() / rect.height()).max(20.0).round();
    rect.with_size(rect.size() * (width / rect.width()))
}

impl Canvas {
    pub(super) fn paint_pictures(&self, ui: &Ui, painter: &Painter, response: &Response, subject: &CanvasContext) {
        let transform = self.view.transform(response.rect);
        for Decoded { index, texture, rect, .. } in &self.pictures.0 {
            let is_selected = subject.selection.contains(&Part::Picture(*index));
            let rect = transform.rect(match self.gesture {
                Some(Gesture::Move { by, .. }) if is_selected => *rect + by,
                Some(Gesture::Resize { picture, rect }) if picture == *index => rect,
                _ => *rect,
            });
            let weak = ui.visuals().weak_text_color();
            // Faded, so that what is drawn over it stands out in either theme.
            let tint = Color32::WHITE.gamma_multiply(if ui.visuals().dark_mode { 0.45 } else { 0.7 });
            match texture {
                Some(texture) => {
                    _ = painter.image(
                        texture.id(),
                        rect,
                        egui::Rect::from_min_max(pos2(0.0, 0.0), pos2(1.0, 1.0)),
                        tint,
                    )
                }
                None => {
                    _ = painter.text(
                        rect.center(),
                        Align2::CENTER_CENTER,
                        "This picture cannot be read.",
                        FontId::default(),
                        weak,
                    )
                }
            }
            let edge = if is_selected { (1.5, theme::accent(ui)) } else { (1.0, weak.gamma_multiply(0.3)) };
            painter.rect_stroke(rect, 0.0, edge, StrokeKind::Outside);
            if is_selected {
                painter.rect_filled(egui::Rect::from_center_size(rect.max, vec2(9.0, 9.0)), 1.0, edge.1);
            }
            announce(ui, response, subject, Part::Picture(*index), rect, &|| format!("Picture {}", index + 1));
        }
    }

    pub(super) fn paste_picture(&mut self, pixels: &ColorImage, subject: &mut CanvasContext) {
        let over_white =
            |colour: &Color32| [colour.r(), colour.g(), colour.b()].map(|it| it.saturating_add(255 - colour.a()));
        let bytes = pixels.pixels().iter().flat_map(over_white).collect();
        if let Some(image) = RgbImage::from_raw(pixels.width() as u32, pixels.height() as u32, bytes) {
            self.add_picture(Ok(image.into()), subject);
        }
    }

    pub(super) fn open_picture(&mut self, path: &Path, subject: &mut CanvasContext) {
        self.add_picture(ImageReader::open(path).map_err(Into::into).and_then(decode), subject);
    }

    fn add_picture(&mut self, image: ImageResult<DynamicImage>, subject: &mut CanvasContext) {
        let encoded = image.and_then(|image| Ok((encode(&image)?, image.width(), image.height())));
        let added =
            encoded.map_err(|why| format!("The picture cannot be read: {why}")).and_then(|(data, width, height)| {
                let room = self.rect.map_or(400.0, |rect| 0.7 * f64::from(rect.size().min_elem())) / self.view.zoom;
                let size = Vec2::new(width.into(), height.into()) * (room / f64::from(width.max(height))).min(1.0);
                let at = halfarrow_model::snap(self.place() - size / 2.0);
                let picture = Picture {
                    data: data.into(),
                    at: [at.x, at.y],
                    width: size.x.ceil(),
                    is_on_schematic: self.is_schematic,
                };
                subject.document.edit(|model| edit::add_pictures(model, vec![picture]))
            });
        let outcome = added.map(|added| *subject.selection = added);
        self.report(subject.document, outcome);
    }

    pub(super) fn resize_picture(document: &mut Document, picture: usize, width: f64) {
        document.edit(|model| model.layout.pictures.get_mut(picture).map(|picture| picture.width = width.round()));
    }
}

/// The file that was dropped in this frame, if it is a picture.
pub fn dropped_picture(context: &Context) -> Option<PathBuf> {
    let path = context.input(|input| input.raw.dropped_files.first().map(|file| file.path().to_owned()))?;
    ImageFormat::from_path(&path).is_ok().then_some(path)
}

/// Upright, on white, and no larger than is kept.
fn decode(reader: ImageReader<impl BufRead + Seek>) -> ImageResult<DynamicImage> {
    let mut limits = Limits::default();
    (limits.max_image_width, limits.max_image_height) = (Some(10_000), Some(10_000));
    let mut reader = reader.with_guessed_format()?;
    reader.limits(limits);
    let mut decoder = reader.into_decoder()?;
    let orientation = decoder.orientation().unwrap_or(Orientation::NoTransforms);
    let mut image = shrunk(&DynamicImage::from_decoder(decoder)?, MAX_SIDE);
    image.apply_orientation(orientation);
    let mut paper = image::RgbaImage::from_pixel(image.width(), image.height(), [255; 4].into());
    image::imageops::overlay(&mut paper, &image, 0, 0);
    Ok(DynamicImage::from(paper).into_rgb8().into())
}

fn shrunk(image: &DynamicImage, side: u32) -> DynamicImage {
    if image.width().max(image.height()) > side { image.thumbnail(side, side) } else { image.clone() }
}

/// As PNG, which keeps lines sharp, or else as a JPEG that is small enough.
fn encode(image: &DynamicImage) -> ImageResult<String> {
    let mut text = String::new();
    for (format, side) in
        [(ImageFormat::Png, MAX_SIDE), (ImageFormat::Jpeg, MAX_SIDE), (ImageFormat::Jpeg, MAX_SIDE / 3)]
    {
        let mut bytes = Cursor::new(Vec::new());
        shrunk(image, side).write_to(&mut bytes, format)?;
        text = BASE64_STANDARD.encode(bytes.into_inner());
        if text.len() <= Picture::MAX_LENGTH {
            break;
        }
    }
    Ok(text)
}

fn texture(context: &Context, data: &str) -> Option<TextureHandle> {
    let image = decode(ImageReader::new(Cursor::new(BASE64_STANDARD.decode(data).ok()?))).ok()?.into_rgb8();
    let pixels = ColorImage::from_rgb([image.width() as usize, image.height() as usize], &image);
    let options = TextureOptions::LINEAR.with_mipmap_mode(Some(egui::TextureFilter::Linear));
    Some(context.load_texture("picture", pixels, options))
}
