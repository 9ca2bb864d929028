//! State equations in text and LaTeX.

use halfarrow_core::system::{Quadrature, Update};
use halfarrow_model::diagnostic::listed;
use halfarrow_symbolic::{Expr, Notation};

use super::{Named, StateEquations};
use crate::printing::{Line, Section, Topic, Writer, latex_text, plain_text};

impl StateEquations {
    /// Those with no lines are remarks, such as a first one where the model has no state.
    pub fn sections(&self, notation: Notation) -> Vec<Section> {
        let content = &self.content;
        let arena = &self.page.arena;
        let writer = &mut self.page.writer(notation);
        let mut section = |title: &str, entries: &[Named]| {
            Section::new(title, entries.iter().map(|(name, value)| writer.line(name, *value)).collect())
        };
        let rates: Vec<Named> = content.rates.iter().map(|(name, rate)| (format!("der({name})"), *rate)).collect();
        let mut sections = vec![
            section("State equations", &rates).about(Topic::StateEquations),
            section("Dependent stores", &content.dependent),
            section("Signals", &content.signals).about(Topic::Signals),
            section("Outputs", &content.outputs).about(Topic::Outputs),
        ];
        for block in &content.implicit {
            let unknowns = listed(block.unknowns.iter().map(|&unknown| arena.name(unknown)));
            let residuals: Vec<Named> = block.residuals.iter().map(|&residual| ("0".into(), residual)).collect();
            sections.push(section(&format!("Solved numerically for {unknowns}"), &residuals));
        }
        let exits = content.exits.iter().map(|(switch, to, when)| {
            let words = if notation == Notation::Text {
                format!("{to}, when ")
            } else {
                format!("{}\\text{{, when }}", writer.name(to))
            };
            Line { left: writer.name(switch), right: vec![words, writer.print(*when)] }
        });
        sections.push(Section::new("The mode ends with", exits.collect()));
        let held = content.held.iter().map(|(name, update)| held_line(writer, name, update)).collect();
        sections.push(Section::new("Held values", held));
        let delayed = content.delays.iter().map(|delay| {
            let time = writer.print(delay.time);
            remarked_line(writer, arena.name(delay.symbol), delay.input, ", delayed by ", &time)
        });
        sections.push(Section::new("Delayed values", delayed.collect()));
        let integrals = content.quadratures.iter().map(|quadrature| integral_line(writer, quadrature)).collect();
        sections.push(Section::new("Integrated numerically", integrals));
        sections.extend(content.matrices.as_ref().map(|matrices| matrices.section(writer)));
        sections.extend(content.energy.iter().flat_map(|energy| energy.sections(writer)));
        sections.push(writer.operating_point());
        sections.retain(|section| !section.lines.is_empty());
        sections.extend(content.characteristic.iter().flat_map(|characteristic| characteristic.sections(writer)));
        sections.extend(Some(writer.definitions()).filter(|section| !section.lines.is_empty()));
        sections.extend(self.page.rounding().map(|words| Section::new(format!("Numbers stand {words}."), Vec::new())));
        if rates.is_empty() {
            sections.insert(0, Section::new("The model has no state.", Vec::new()));
        }
        if let Some(mode) = &content.mode {
            sections.insert(0, Section::new(format!("In the mode {}:", mode.replace(',', ", ")), Vec::new()));
        }
        sections
    }

    pub fn text(&self) -> String {
        plain_text(&self.sections(Notation::Text))
    }

    pub fn latex(&self) -> String {
        latex_text(&self.sections(Notation::Latex))
    }
}

fn held_line(writer: &mut Writer, name: &str, update: &Update) -> Line {
    let (value, words, period) = match *update {
        Update::Mode { initial } => (initial, ", until an event sets it", String::new()),
        Update::Sample { input, period } => (input, ", sampled every ", writer.print(period)),
    };
    remarked_line(writer, name, value, words, &period)
}

fn remarked_line(writer: &mut Writer, name: &str, value: Expr, words: &str, time: &str) -> Line {
    let mut line = writer.line(name, value);
    line.right.push(match writer.notation {
        Notation::Text => format!("{words}{time}"),
        Notation::Latex => format!("\\text{{{words}}}{time}"),
    });
    line
}

fn integral_line(writer: &mut Writer, integral: &Quadrature) -> Line {
    let [integrand, variable, upper] =
        [integral.integrand, integral.variable.expr(), integral.upper].map(|part| writer.print(part));
    let right = match writer.notation {
        Notation::Text => format!("the integral of {integrand} over {variable} up to {upper}"),
        Notation::Latex => format!("\\int^{{{upper}}} \\left({integrand}\\right)\\,d{variable}"),
    };
    Line { left: writer.print(integral.symbol.expr()), right: vec![right] }
}
