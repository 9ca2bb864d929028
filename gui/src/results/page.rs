//! A result as it is read: formulas, tables and sentences, with a chart or without.

use std::sync::Arc;

use egui::{Grid, Label, Panel, ScrollArea, TextWrapMode, Ui};
use halfarrow_analysis::equations::Notation;
use halfarrow_analysis::linear::periodic_switch;
use halfarrow_analysis::printing::{Section, Topic};
use halfarrow_core::system::At;
use halfarrow_draw::chart::Chart;
use halfarrow_draw::formula::{Formula, Owners};
use halfarrow_model::diagnostic::{Code, Diagnostic};
use halfarrow_model::text::Text;
use halfarrow_workbench::job::{Answer, Outcome};

use super::PanelContext;
use crate::problems::CONTROLS;
use crate::widgets::{formula, scrolled};
use crate::{problems, shares};

/// More than anyone reads in a panel. A copy has them all.
const MAX_LINES: usize = 300;
const MAX_ROWS: usize = 60;
const MAX_COLUMNS: usize = 16;
/// From this width, words stand beside a chart and not under it.
const WIDE: f32 = 860.0;

/// Made on a worker's thread.
#[derive(Default)]
pub struct Page {
    pub diagnostics: Vec<Diagnostic>,
    pub chart: Option<Arc<Chart>>,
    /// The chart's numbers, under their headers.
    pub columns: Vec<(String, Vec<f64>)>,
    /// What the command line would print, under the name of each form.
    pub copies: Vec<(&'static str, String)>,
    blocks: Vec<Paragraph>,
    formula_count: usize,
}

enum Paragraph {
    Heading(String),
    Prose(String),
    Formula(Formula),
    /// Words under a label.
    Fact(String, String),
    Table {
        rows: Vec<Vec<String>>,
        has_header: bool,
    },
}

impl Page {
    /// What was written before a fault stays.
    pub fn written_by(write: impl FnOnce(&mut Self) -> Result<(), Diagnostic>) -> Self {
        let mut page = Self::default();
        if let Err(fault) = write(&mut page) {
            page.diagnostics.push(fault);
        }
        page
    }

    /// The answer, with the job's diagnostics put on the page.
    pub fn take<A>(&mut self, outcome: Outcome<A>) -> Option<A> {
        self.diagnostics.extend(outcome.diagnostics);
        outcome.answer
    }

    pub fn heading(&mut self, title: &str) {
        self.blocks.push(Paragraph::Heading(title.replace('`', "")));
    }

    pub fn prose(&mut self, text: impl Into<Text>) {
        self.blocks.push(Paragraph::Prose(with_minus_signs(&text.into().spelt(CONTROLS))));
    }

    pub fn facts(&mut self, facts: impl IntoIterator<Item = (&'static str, String)>) {
        self.blocks
            .extend(facts.into_iter().map(|(label, words)| Paragraph::Fact(label.into(), with_minus_signs(&words))));
    }

    pub fn table(&mut self, has_header: bool, rows: impl IntoIterator<Item = impl IntoIterator<Item = String>>) {
        let mut rows = rows.into_iter();
        let cells = |row| {
            Vec::from_iter(
                Iterator::take(IntoIterator::into_iter(row), MAX_COLUMNS + 1)
                    .map(|cell: String| with_minus_signs(&cell)),
            )
        };
        let mut shown = Vec::from_iter(rows.by_ref().take(MAX_ROWS).map(cells));
        shown.iter_mut().filter_map(|row| row.get_mut(MAX_COLUMNS)).for_each(|cell| *cell = "…".into());
        self.blocks.push(Paragraph::Table { rows: shown, has_header });
        self.leave_out(rows.count());
    }

    /// The title of the `implied` section is left out.
    pub fn sections(&mut self, sections: impl Fn(Notation) -> Vec<Section>, implied: Topic, owners: &Owners) {
        for (latex, text) in sections(Notation::Latex).into_iter().zip(sections(Notation::Text)) {
            if text.topic != implied {
                self.heading(&text.title);
            }
            let count = text.lines.len().min(MAX_LINES - self.formula_count);
            let lines = latex.lines.iter().zip(&text.lines).take(count);
            self.blocks.extend(lines.map(|(latex, text)| Paragraph::Formula(Formula::new(latex, text, owners))));
            self.formula_count += count;
            self.leave_out(text.lines.len() - count);
        }
    }

    fn leave_out(&mut self, count: usize) {
        if count > 0 {
            self.heading(&format!("and {count} more, which a copy from the menu has"));
        }
    }

    pub fn copy_json(&mut self, answer: impl Answer) {
        let json = answer.into_record(CONTROLS).ok().and_then(|record| serde_json::to_string_pretty(&record).ok());
        self.copies.extend(json.map(|json| ("JSON", json)));
    }

    pub fn copy_menu(&self, ui: &mut Ui) {
        self.copies.iter().for_each(|(form, text)| offer_copy(ui, form, || text.clone()));
    }

    /// What it shows, with tabs between columns.
    pub fn text(&self) -> String {
        let line = |block: &Paragraph| match block {
            Paragraph::Heading(text) | Paragraph::Prose(text) => format!("{text}\n"),
            Paragraph::Formula(formula) => format!("{}\n", formula.text),
            Paragraph::Fact(label, words) => format!("{label}\t{words}\n"),
            Paragraph::Table { rows, .. } => rows.iter().map(|row| row.join("\t") + "\n").collect(),
        };
        self.blocks.iter().map(line).collect::<String>().replace('−', "-")
    }

    /// Where a law that is not linear stood in the way, offers the points to take small signals about.
    pub fn show_faults(&self, ui: &mut Ui, context: &mut PanelContext, at: &mut Option<At>) {
        faults(ui, &self.diagnostics, context);
        if *at != Some(At::Periodic) && self.diagnostics.iter().any(|fault| fault.code == Code::Nonlinear) {
            let checked = &context.case.checked;
            let is_periodic = checked
                .analysis
                .system
                .as_ref()
                .is_some_and(|system| periodic_switch(&checked.analysis.graph, system, &[], || true).is_some());
            let points = match at {
                _ if is_periodic => vec![At::Periodic],
                None => vec![At::Initial, At::Steady],
                Some(_) => return,
            };
            ui.horizontal_wrapped(|ui| {
                ui.label("Take small signals about");
                for point in points {
                    if ui.add(egui::Button::new(point.place()).wrap_mode(TextWrapMode::Extend)).clicked() {
                        *at = Some(point);
                        ui.ctx().request_repaint();
                    }
                }
            });
        }
    }

    pub fn show_blocks(&self, ui: &mut Ui, context: &mut PanelContext) {
        let labels = self
            .blocks
            .iter()
            .filter_map(|block| if let Paragraph::Fact(label, _) = block { Some(label.len()) } else { None });
        let indent = 7.0 * labels.max().unwrap_or(0) as f32 + 6.0;
        for (index, block) in self.blocks.iter().enumerate() {
            match block {
                Paragraph::Heading(title) => _ = ui.add(Label::new(egui::RichText::new(title).weak()).wrap()),
                Paragraph::Prose(text) => _ = ui.add(Label::new(text).wrap()),
                Paragraph::Formula(formula) => formula::show(ui, formula, index, context.selection, context.link),
                Paragraph::Fact(label, words) => {
                    ui.horizontal_top(|ui| {
                        let label = ui.weak(label);
                        ui.add_space((indent - label.rect.width()).max(0.0));
                        ui.add(Label::new(words).wrap());
                    });
                }
                Paragraph::Table { rows, has_header } => table(ui, index, rows, *has_header),
            }
        }
    }
}

/// A menu's entry.
pub fn offer_copy(ui: &mut Ui, form: &str, text: impl FnOnce() -> String) {
    if ui.button(format!("Copy all as {form}")).clicked() {
        ui.ctx().copy_text(text());
        ui.close();
    }
}

/// Fills the panel with a chart, which is told its height, and with the words about it.
pub fn chart_and_words(
    ui: &mut Ui,
    context: &mut PanelContext,
    chart: impl FnOnce(&mut Ui, &mut PanelContext, f32),
    words: impl FnOnce(&mut Ui, &mut PanelContext),
) {
    let height = ui.available_height();
    // The one panel of a narrow window is too low to have them under it.
    let is_alone = shares::is_narrow(ui.ctx()) && ui.available_width() >= 0.8 * WIDE;
    if ui.available_width() >= WIDE || is_alone {
        let frame = egui::Frame::new().inner_margin(egui::Margin { left: 14, ..Default::default() });
        let beside = Panel::right("words")
            .frame(frame)
            .show_separator_line(false)
            .resizable(false)
            .exact_size(if is_alone { 320.0 } else { 380.0 });
        beside.show(ui, |ui| scrolled(ui, |ui| words(ui, context)));
        return scrolled(ui, |ui| chart(ui, context, height));
    }
    scrolled(ui, |ui| {
        chart(ui, context, height);
        words(ui, context);
    });
}

fn table(ui: &mut Ui, index: usize, rows: &[Vec<String>], has_header: bool) {
    ScrollArea::horizontal().id_salt(index).show(ui, |ui| {
        ui.style_mut().wrap_mode = Some(TextWrapMode::Extend);
        Grid::new(index).min_col_width(0.0).min_row_height(16.0).spacing([14.0, 3.0]).show(ui, |ui| {
            for (number, row) in rows.iter().enumerate() {
                row.iter().for_each(|cell| _ = if has_header && number == 0 { ui.weak(cell) } else { ui.label(cell) });
                ui.end_row();
            }
        });
    });
}

/// A value that is not typed yet is no mistake, and nor is a nonlinear law.
pub fn faults(ui: &mut Ui, diagnostics: &[Diagnostic], context: &mut PanelContext) {
    let is_remark = |fault: &&Diagnostic| matches!(fault.code, Code::MissingValue | Code::Nonlinear);
    let (remarks, others): (Vec<_>, Vec<_>) = diagnostics.iter().partition(is_remark);
    if !diagnostics.is_empty() {
        ScrollArea::vertical().id_salt("faults").max_height(0.5 * ui.available_height()).show(ui, |ui| {
            remarks.iter().take(5).for_each(|fault| problems::mention(ui, fault));
            problems::list(ui, others.into_iter(), context.selection);
        });
    }
}

/// Hyphens in words stay.
fn with_minus_signs(text: &str) -> String {
    let mut characters = text.chars().filter(|&character| character != '`').peekable();
    let signed = std::iter::from_fn(|| match characters.next()? {
        '-' if characters.peek().is_none_or(char::is_ascii_digit) => Some('−'),
        other => Some(other),
    });
    signed.collect()
}
