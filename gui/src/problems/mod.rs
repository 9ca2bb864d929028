//! Diagnostics, as the editor words them.

mod controls;

pub use controls::CONTROLS;
use egui::text::LayoutJob;
use egui::{Response, Sense, TextFormat, TextStyle, Ui};
use halfarrow_model::diagnostic::Diagnostic;
use halfarrow_model::edit::{Part, Selection};
use halfarrow_model::text::Text;

/// A click on one selects its elements, or shows its field.
pub fn list<'a>(ui: &mut Ui, diagnostics: impl Iterator<Item = &'a Diagnostic>, selection: &mut Selection) {
    const MOST: usize = 20;
    let mut diagnostics = diagnostics.fuse();
    for diagnostic in diagnostics.by_ref().take(MOST) {
        let mut response = describe(ui, diagnostic);
        if !(diagnostic.elements.is_empty() && diagnostic.path.is_empty()) {
            response = response.on_hover_cursor(egui::CursorIcon::PointingHand);
        }
        if response.clicked() {
            select(ui, diagnostic, selection);
        }
    }
    match diagnostics.count() {
        0 => {}
        rest => _ = ui.weak(format!("and {rest} more")),
    }
}

pub fn select(ui: &Ui, diagnostic: &Diagnostic, selection: &mut Selection) {
    match &diagnostic.path[..] {
        [table, index, ..] if table == "bonds" => *selection = index.parse().into_iter().map(Part::Bond).collect(),
        [table, key, index] if table == "schematic" && key == "wires" => {
            *selection = index.parse().into_iter().map(Part::SchematicWire).collect();
        }
        [table, ..]
            if table != "elements" && table != "schematic" && (diagnostic.elements.len() < 2 || table != "signals") =>
        {
            ui.data_mut(|data| data.insert_temp(pointed_id(), diagnostic.path.clone()));
        }
        _ if diagnostic.elements.is_empty() => {}
        _ => *selection = diagnostic.elements.iter().cloned().map(Part::Element).collect(),
    }
    ui.ctx().request_repaint();
}

/// The place in the file of a problem that was clicked, where that is not on the canvas.
pub fn take_pointed(context: &egui::Context) -> Option<Vec<String>> {
    context.data_mut(|data| data.remove_temp(pointed_id()))
}

pub fn is_any_pointed(context: &egui::Context) -> bool {
    context.data(|data| data.get_temp::<Vec<String>>(pointed_id()).is_some())
}

fn pointed_id() -> egui::Id {
    egui::Id::unique("pointed problem")
}

pub fn colour(ui: &Ui, diagnostic: &Diagnostic) -> egui::Color32 {
    if diagnostic.is_error() { ui.visuals().error_fg_color } else { ui.visuals().warn_fg_color }
}

pub fn describe(ui: &mut Ui, diagnostic: &Diagnostic) -> Response {
    worded(ui, diagnostic, &diagnostic.message)
}

/// Without the "in the `value` of `R`," that the field itself makes plain.
pub fn beside_field(ui: &mut Ui, diagnostic: &Diagnostic) -> Response {
    worded(ui, diagnostic, &diagnostic.message.without_place())
}

fn worded(ui: &mut Ui, diagnostic: &Diagnostic, message: &Text) -> Response {
    let visuals = ui.visuals();
    let colour = colour(ui, diagnostic);
    let sign = if diagnostic.is_error() { "✗" } else { "⚠" };
    let mut job = LayoutJob::default();
    append(&mut job, ui, &format!("{sign} {}", sentence(message)), colour);
    if let Some(chain) = &diagnostic.chain {
        append(&mut job, ui, &format!("\n{chain}"), visuals.text_color());
    }
    if let Some(hint) = &diagnostic.hint {
        append(&mut job, ui, &format!("\n{}", sentence(hint)), visuals.weak_text_color());
    }
    ui.add(egui::Label::new(job).wrap().selectable(false).sense(Sense::CLICK))
}

pub fn with_names(ui: &Ui, text: &str, size: f32, colour: egui::Color32) -> LayoutJob {
    let mut job = LayoutJob::default();
    append(&mut job, ui, text, colour);
    job.sections.iter_mut().for_each(|section| section.format.font_id.size = size);
    job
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

fn sentence(text: &Text) -> String {
    // A message may start with a bare name, whose case matters.
    let is_word = |first: &str| first.len() > 1 && first.chars().all(|letter| letter.is_ascii_lowercase());
    let mut text = text.spelt(CONTROLS);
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
