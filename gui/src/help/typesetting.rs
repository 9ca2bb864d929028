//! The blocks of a page on the screen.

use std::collections::HashMap;

use egui::{Align, ColorImage, Frame, Image, Label, Layout, RichText, ScrollArea, TextureHandle, Ui, vec2};

use super::pages::{self, Block, Span, plain};
use crate::theme;

const LINE: f32 = 18.0;
const INDENT: f32 = 22.0;
const GUTTER: f32 = 12.0;

#[derive(Default)]
pub struct Typesetting {
    /// By path. `None` for a picture that the program does not have.
    pictures: HashMap<String, Option<TextureHandle>>,
    pub clicked: Option<String>,
}

impl Typesetting {
    pub fn block(&mut self, ui: &mut Ui, block: &Block) {
        ui.spacing_mut().interact_size.y = LINE;
        match block {
            Block::Heading { level, text } => {
                ui.add_space(6.0);
                ui.label(theme::strong(text).size([21.0, 17.0, 14.0][level.min(&3) - 1]));
            }
            Block::Paragraph { spans, depth, marker } => {
                ui.horizontal_top(|ui| {
                    ui.spacing_mut().item_spacing.x = 0.0;
                    let marked = if marker.is_empty() { 0.0 } else { ui.label(marker).rect.width() };
                    ui.add_space((*depth as f32 * INDENT - marked).max(0.0));
                    self.spans(ui, spans, ui.available_width(), false);
                });
            }
            Block::Code(text) => {
                Frame::new().fill(ui.visuals().extreme_bg_color).corner_radius(4).inner_margin(8).show(ui, |ui| {
                    let lines = ScrollArea::horizontal().auto_shrink([false, true]);
                    lines.show(ui, |ui| ui.add(Label::new(RichText::new(text).monospace()).extend()));
                });
            }
            Block::Table(rows) => self.table(ui, rows),
            Block::Picture { path, caption } => {
                if let Some(texture) = self.pictures.entry(path.clone()).or_insert_with(|| load(ui, path)) {
                    ui.add(Image::new(&*texture).max_width(ui.available_width()).alt_text(caption));
                    ui.weak(caption);
                }
            }
        }
    }

    fn spans(&mut self, ui: &mut Ui, spans: &[Span], width: f32, is_header: bool) {
        let flowing = Layout::left_to_right(Align::BOTTOM).with_main_wrap(true);
        ui.allocate_ui_with_layout(vec2(width, LINE), flowing, |ui| {
            ui.set_width(width);
            ui.spacing_mut().item_spacing = vec2(0.0, 0.0);
            for span in spans {
                let mut text =
                    if span.is_strong || is_header { theme::strong(&span.text) } else { RichText::new(&span.text) };
                text = if span.is_code { text.code() } else { text };
                text = if span.is_emphasised { text.italics() } else { text };
                match &span.link {
                    Some(link) if ui.link(text.clone()).clicked() => self.clicked = Some(link.clone()),
                    Some(_) => {}
                    None => _ = ui.label(text),
                }
            }
        });
    }

    fn table(&mut self, ui: &mut Ui, rows: &[Vec<Vec<Span>>]) {
        let widths = column_widths(rows, ui.available_width());
        ui.spacing_mut().item_spacing = vec2(GUTTER, 1.0);
        for (number, row) in rows.iter().enumerate() {
            ui.horizontal_top(|ui| {
                row.iter().zip(&widths).for_each(|(cell, &width)| self.spans(ui, cell, width, number == 0));
            });
            ui.separator();
        }
    }
}

/// Each column has room for its longest word, and the rest goes to those with long cells.
fn column_widths(rows: &[Vec<Vec<Span>>], width: f32) -> Vec<f32> {
    const LETTER: f32 = 8.0;
    const LONGEST_WORD: usize = 18;
    let lengths = |column: usize| {
        let cells = Vec::from_iter(rows.iter().filter_map(|row| row.get(column)).map(|cell| plain(cell)));
        let word = cells.iter().flat_map(|cell| cell.split(' ')).map(|word| word.chars().count()).max()?;
        let cell = cells.iter().map(|cell| cell.chars().count()).max()?;
        Some([LETTER * word.clamp(1, LONGEST_WORD) as f32, ((cell - word + 1) as f32).powf(0.7)])
    };
    let columns = Vec::from_iter((0..).map_while(lengths));
    let [least, weights] = [0, 1].map(|part| columns.iter().map(|column| column[part]).sum::<f32>());
    let room = width - GUTTER * columns.len() as f32;
    let spare = (room - least).max(0.0);
    columns.iter().map(|[word, weight]| word * (room / least).min(1.0) + spare * weight / weights).collect()
}

fn load(ui: &Ui, path: &str) -> Option<TextureHandle> {
    let side = ui.input(|input| input.max_texture_side) as u32;
    let mut picture = image::load_from_memory(pages::file(path)?).ok()?;
    if picture.width().max(picture.height()) > side {
        picture = picture.thumbnail(side, side);
    }
    let size = [picture.width(), picture.height()].map(|length| length as usize);
    let pixels = ColorImage::from_rgba_unmultiplied(size, &picture.into_rgba8());
    let smooth = egui::TextureOptions::LINEAR.with_mipmap_mode(Some(egui::TextureFilter::Linear));
    Some(ui.ctx().load_texture(path, pixels, smooth))
}
