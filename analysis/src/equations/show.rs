//! State equations in each form of output.

use halfarrow_core::system::{Quadrature, Update};
use halfarrow_model::diagnostic::{Diagnostic, listed};
use halfarrow_symbolic::{Expr, Notation};
use serde_json::{Map, Value, json};

use super::{Named, StateEquations};
use crate::printing::{Line, Section, Writer, latex_text, plain_text};

impl StateEquations {
    /// Those with no lines are remarks, such as a first one where the model has no state.
    pub fn sections(&self, notation: Notation) -> Vec<Section> {
        let content = &self.content;
        let arena = &self.page.arena;
        let writer = &mut self.page.writer(notation);
        let mut section = |title: &str, entries: &[Named]| Section {
            title: title.into(),
            lines: entries.iter().map(|(name, value)| writer.line(name, *value)).collect(),
        };
        let rates: Vec<Named> = content.rates.iter().map(|(name, rate)| (format!("der({name})"), *rate)).collect();
        let mut sections = vec![
            section("State equations", &rates),
            section("Dependent stores", &content.dependent),
            section("Signals", &content.signals),
            section("Outputs", &content.outputs),
        ];
        for block in &content.implicit {
            let unknowns = listed(block.unknowns.iter().map(|&unknown| arena.name(unknown)));
            let residuals: Vec<Named> = block.residuals.iter().map(|&residual| ("0".into(), residual)).collect();
            sections.push(section(&format!("Solved numerically for {unknowns}"), &residuals));
        }
        let held = content.held.iter().map(|(name, update)| held_line(writer, name, update)).collect();
        sections.push(Section { title: "Held values".into(), lines: held });
        let delayed = content.delays.iter().map(|delay| {
            let time = writer.print(delay.time);
            remarked_line(writer, arena.name(delay.symbol), delay.input, ", delayed by ", &time)
        });
        sections.push(Section { title: "Delayed values".into(), lines: delayed.collect() });
        let integrals = content.quadratures.iter().map(|quadrature| integral_line(writer, quadrature)).collect();
        sections.push(Section { title: "Integrated numerically".into(), lines: integrals });
        sections.extend(content.matrices.as_ref().map(|matrices| matrices.section(writer)));
        sections.extend(content.energy.iter().flat_map(|energy| energy.sections(writer)));
        sections.push(writer.operating_point());
        sections.retain(|section| !section.lines.is_empty());
        sections.extend(content.characteristic.iter().flat_map(|characteristic| characteristic.sections(writer)));
        sections.extend(Some(writer.definitions()).filter(|section| !section.lines.is_empty()));
        sections.extend(
            self.page.rounding().map(|words| Section { title: format!("Numbers stand {words}."), lines: Vec::new() }),
        );
        if rates.is_empty() {
            sections.insert(0, Section { title: "The model has no state.".into(), lines: Vec::new() });
        }
        sections
    }

    pub fn text(&self) -> String {
        plain_text(&self.sections(Notation::Text))
    }

    pub fn latex(&self) -> String {
        latex_text(&self.sections(Notation::Latex))
    }

    /// Fails only where the matrices, which it holds as full rows, have too many entries.
    pub fn json(&self, notation: Notation) -> Result<Map<String, Value>, Diagnostic> {
        let content = &self.content;
        let arena = &self.page.arena;
        let writer = &mut self.page.exact_writer(notation);
        let mut object = Map::new();
        object.insert("states".into(), content.rates.iter().map(|(name, _)| name.as_str()).collect());
        object.insert("inputs".into(), json!(content.inputs));
        object.insert("definitions".into(), writer.definitions_json());
        object.insert("derivatives".into(), content.rates.iter().map(|&(_, rate)| writer.print(rate)).collect());
        let named = [("dependent", &content.dependent), ("signals", &content.signals), ("outputs", &content.outputs)];
        for (key, entries) in named {
            object.insert(key.into(), entries.iter().map(|(name, value)| (name, writer.print(*value))).collect());
        }
        let implicit = content.implicit.iter().map(|block| {
            let unknowns: Vec<&str> = block.unknowns.iter().map(|&unknown| arena.name(unknown)).collect();
            json!({"unknowns": unknowns, "residuals": writer.list_json(&block.residuals), "elements": block.owners})
        });
        object.insert("implicit".into(), implicit.collect());
        let held = content.held.iter().map(|(name, update)| match *update {
            Update::Mode { initial } => (name, json!({"initial": writer.print(initial)})),
            Update::Sample { input, period } => {
                (name, json!({"input": writer.print(input), "period": writer.print(period)}))
            }
        });
        object.insert("held".into(), held.collect());
        let delayed = content.delays.iter().map(|delay| {
            let [input, time, initial] = [delay.input, delay.time, delay.initial].map(|part| writer.print(part));
            (arena.name(delay.symbol), json!({"input": input, "time": time, "initial": initial}))
        });
        object.insert("delayed".into(), delayed.collect());
        let integrals = content.quadratures.iter().map(|integral| {
            let [integrand, variable, upper] = parts(integral).map(|part| writer.print(part));
            (arena.name(integral.symbol), json!({"integrand": integrand, "variable": variable, "upper": upper}))
        });
        object.insert("integrals".into(), integrals.collect());
        if let Some(matrices) = &content.matrices {
            object.extend(matrices.json(writer)?);
        }
        object.extend(content.characteristic.iter().flat_map(|characteristic| characteristic.json(writer)));
        object.extend(writer.point_json());
        object.extend(content.energy.as_ref().map(|energy| ("energy".into(), energy.json(writer))));
        Ok(object)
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
    let [integrand, variable, upper] = parts(integral).map(|part| writer.print(part));
    let right = match writer.notation {
        Notation::Text => format!("the integral of {integrand} over {variable} up to {upper}"),
        Notation::Latex => format!("\\int^{{{upper}}} \\left({integrand}\\right)\\,d{variable}"),
    };
    Line { left: writer.print(integral.symbol.expr()), right: vec![right] }
}

fn parts(integral: &Quadrature) -> [Expr; 3] {
    [integral.integrand, integral.variable.expr(), integral.upper]
}
