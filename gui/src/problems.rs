//! Diagnostics, as the editor words them.

use egui::text::LayoutJob;
use egui::{Response, Sense, TextFormat, TextStyle, Ui};
use halfarrow_core::diagnostic::Diagnostic;

use crate::edit::{Part, Selection};

/// A click on one selects its elements.
pub fn list<'a>(ui: &mut Ui, diagnostics: impl Iterator<Item = &'a Diagnostic>, selection: &mut Selection) {
    const MOST: usize = 20;
    let mut diagnostics = diagnostics.fuse();
    for diagnostic in diagnostics.by_ref().take(MOST) {
        if describe(ui, diagnostic).clicked() && !diagnostic.elements.is_empty() {
            *selection = diagnostic.elements.iter().cloned().map(Part::Element).collect();
            ui.ctx().request_repaint();
        }
    }
    match diagnostics.count() {
        0 => {}
        rest => _ = ui.weak(format!("and {rest} more")),
    }
}

pub fn describe(ui: &mut Ui, diagnostic: &Diagnostic) -> Response {
    let visuals = ui.visuals();
    let (sign, colour) =
        if diagnostic.is_error() { ("✗", visuals.error_fg_color) } else { ("⚠", visuals.warn_fg_color) };
    let mut job = LayoutJob::default();
    append(&mut job, ui, &format!("{sign} {}", sentence(&diagnostic.message)), colour);
    if let Some(chain) = &diagnostic.chain {
        append(&mut job, ui, &format!("\n{chain}"), visuals.text_color());
    }
    if let Some(hint) = &diagnostic.hint {
        append(&mut job, ui, &format!("\n{}", sentence(hint)), visuals.weak_text_color());
    }
    ui.add(egui::Label::new(job).wrap().sense(Sense::CLICK))
}

/// Messages put names and expressions between backticks.
fn append(job: &mut LayoutJob, ui: &Ui, text: &str, colour: egui::Color32) {
    for (index, piece) in text.split('`').enumerate() {
        let mut font = TextStyle::Body.resolve(ui.style());
        if index % 2 == 1 {
            font.family = crate::theme::strong_family();
        }
        job.append(piece, 0.0, TextFormat::simple(font, colour));
    }
}

fn sentence(text: &str) -> String {
    // A message may start with a bare name, whose case matters.
    let is_word = |first: &str| first.len() > 1 && first.chars().all(|letter| letter.is_ascii_lowercase());
    let mut text = text.to_owned();
    if text.split(' ').next().is_some_and(|first| is_word(first) || first == "a") {
        text[..1].make_ascii_uppercase();
    }
    if !text.ends_with(['.', '?']) {
        text.push('.');
    }
    text
}

/// As a remark, in place of an error.
pub fn mention(ui: &mut Ui, diagnostic: &Diagnostic) {
    let mut job = LayoutJob::default();
    append(&mut job, ui, &sentence(&diagnostic.message), ui.visuals().weak_text_color());
    ui.add(egui::Label::new(job).wrap());
}
