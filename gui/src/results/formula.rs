//! Displayed formulas, broken into lines to fit their panel.

use egui::{Role, Sense, Ui, WidgetInfo, vec2};
use halfarrow_core::equations::{Line, Section};
use halfarrow_exchange::math::{Typeset, typeset};
use halfarrow_exchange::scene::Ink;

use crate::{paint, theme};

const EM: f32 = 18.0;
/// A formula is shrunk this far to avoid a break.
const TIGHT_EM: f32 = 15.0;
const LEAST_EM: f32 = 12.0;

/// More than anyone reads in a panel; the command line prints them all.
const MOST_LINES: usize = 300;

/// Titled groups of equations.
#[derive(Default)]
pub struct Sheet {
    sections: Vec<(String, Vec<Formula>, usize)>,
}

impl Sheet {
    /// From the same sections in both notations. Slow enough to belong on a worker's thread.
    pub fn new(latex: Vec<Section>, text: Vec<Section>) -> Self {
        let section = |(latex, text): (Section, Section)| {
            let lines = latex.lines.iter().zip(&text.lines).take(MOST_LINES);
            let formulas = lines.map(|(latex, text)| Formula::new(latex, text.to_string())).collect();
            (text.title.replace('`', ""), formulas, latex.lines.len().saturating_sub(MOST_LINES))
        };
        Self { sections: latex.into_iter().zip(text).map(section).collect() }
    }

    /// The panel's own title is not repeated.
    pub fn show(&self, ui: &mut Ui, panel_title: &str) {
        for (title, formulas, left_out) in &self.sections {
            if title != panel_title {
                ui.weak(title);
            }
            formulas.iter().for_each(|formula| formula.show(ui));
            if *left_out > 0 {
                ui.weak(format!("and {left_out} more, which the command line prints"));
            }
        }
    }
}

struct Formula {
    /// A line may break between any two. `None` if it cannot be typeset, and then `text` is shown.
    pieces: Option<Vec<Typeset>>,
    /// In the model's own language, for screen readers and for copying.
    text: String,
    latex: String,
}

impl Formula {
    fn new(line: &Line, text: String) -> Self {
        let latex: Vec<String> = [line.opening() + "{}"].into_iter().chain(line.right.clone()).collect();
        // The empty group gives a piece's leading sign the space of an operator.
        let set =
            |(index, piece): (usize, &String)| typeset(&format!("{}{piece}", if index > 1 { "{}" } else { "" })).ok();
        Self { pieces: latex.iter().enumerate().map(set).collect(), text, latex: line.to_string() }
    }

    /// Whether no piece is too wide for the panel.
    fn fits(&self, ui: &Ui) -> bool {
        self.pieces.as_ref().is_some_and(|pieces| widest(pieces) * LEAST_EM <= ui.available_width())
    }

    fn show(&self, ui: &mut Ui) {
        match &self.pieces {
            None => _ = ui.monospace(&self.text),
            Some(pieces) if self.fits(ui) => self.show_lines(ui, pieces, ui.available_width()),
            Some(pieces) => {
                let area = egui::ScrollArea::horizontal().id_salt(&self.text);
                area.show(ui, |ui| self.show_lines(ui, pieces, widest(pieces) * LEAST_EM));
            }
        }
    }

    fn show_lines(&self, ui: &mut Ui, pieces: &[Typeset], width: f32) {
        let whole = pieces.iter().map(|piece| piece.size.width).sum::<f64>() as f32;
        let em = if whole * TIGHT_EM <= width { width / whole } else { (width / widest(pieces)).min(TIGHT_EM + 1.0) };
        let em = (2.0 * em.min(EM)).floor() / 2.0;

        let mut lines: Vec<Vec<(f32, &Typeset)>> = vec![];
        let mut x = f32::INFINITY;
        for piece in pieces {
            let advance = piece.size.width as f32 * em;
            if x + advance > width + 0.5 {
                x = if lines.is_empty() { 0.0 } else { (1.5 * em).min(width - advance).max(0.0) };
                lines.push(vec![]);
            }
            lines.last_mut().into_iter().for_each(|line| line.push((x, piece)));
            x += advance;
        }
        let mut placed = vec![];
        let mut top = 3.0;
        for line in lines {
            let above = line.iter().map(|(_, piece)| piece.baseline).fold(0.0, f64::max);
            let below = line.iter().map(|(_, piece)| piece.size.height - piece.baseline).fold(0.0, f64::max);
            placed.extend(
                line.into_iter().map(|(x, piece)| (vec2(x, top + (above - piece.baseline) as f32 * em), piece)),
            );
            top += (above + below) as f32 * em + 5.0;
        }

        let (rect, response) = ui.allocate_exact_size(vec2(width, top), Sense::CLICK);
        response.widget_info(|| WidgetInfo::labeled(Role::Math, true, &self.text));
        if ui.is_rect_visible(rect) {
            for (offset, piece) in placed {
                paint::formula(ui.painter(), piece, rect.min + offset, em, theme::colour(ui, Ink::Label));
            }
        }
        response.context_menu(|ui| {
            for (title, text) in [("Copy as text", &self.text), ("Copy as LaTeX", &self.latex)] {
                if ui.button(title).clicked() {
                    ui.ctx().copy_text(text.clone());
                }
            }
        });
    }
}

fn widest(pieces: &[Typeset]) -> f32 {
    pieces.iter().map(|piece| piece.size.width).fold(0.01, f64::max) as f32
}
