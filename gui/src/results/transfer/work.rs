//! Puts a question of linear analysis to the libraries, and writes the page.

use std::sync::Arc;

use halfarrow_analysis::equations::Notation;
use halfarrow_analysis::frequency::{Response, Sample, frequency_response};
use halfarrow_analysis::linearize::{LinearizeOptions, linearize};
use halfarrow_analysis::numeric::step_response;
use halfarrow_analysis::transfer::{
    Form, TransferFunction, add_usual_outputs, admittance, impedance, transfer_function_with, transfer_matrix,
};
use halfarrow_analysis::{linear, numeric, transfer};
use halfarrow_core::Analysis;
use halfarrow_core::graph::Role;
use halfarrow_core::system::At;
use halfarrow_draw::chart::{
    TransferPanel, bode_chart, end_units, margin_chart, nyquist_chart, source_units, transfer_chart,
};
use halfarrow_draw::figures::rounded;
use halfarrow_draw::formula::Owners;
use halfarrow_model::diagnostic::Diagnostic;
use halfarrow_sim::{parse_duration, parse_frequency};

use crate::results::options::{Options, existing, read};
use crate::results::page::Page;
use crate::study::Case;

const TITLE: &str = "Transfer function";

#[derive(Clone, Default, PartialEq)]
pub struct Question {
    pub view: View,
    pub options: Options,
    pub form: Form,
    pub sensitivities: Vec<String>,
    pub marks_margins: bool,
    /// As they were typed.
    pub frequencies: String,
    pub period: String,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum View {
    #[default]
    Function,
    Bode,
    Nyquist,
    Poles,
    Step,
    Modes,
}

/// Inputs come before outputs.
#[derive(Clone, PartialEq)]
pub enum Ends {
    One(String, String),
    Several(Vec<String>, Vec<String>),
    Impedance(String),
    Admittance(String),
}

type Written = Result<(), Diagnostic>;

impl Question {
    pub fn write(&self, page: &mut Page, case: &Case, ends: &Ends) -> Written {
        let (inputs, outputs) = match ends {
            Ends::One(input, output) => (std::slice::from_ref(input), std::slice::from_ref(output)),
            Ends::Several(inputs, outputs) => (&inputs[..], &outputs[..]),
            Ends::Impedance(source) | Ends::Admittance(source) => (std::slice::from_ref(source), &[][..]),
        };
        let analysis = &case.analyse(outputs);
        match (self.view, ends) {
            (View::Modes, _) => self.modes(page, analysis, inputs),
            (_, Ends::Several(..)) => self.matrix(page, analysis, inputs),
            (View::Bode | View::Nyquist, Ends::One(input, output)) => {
                let graph = &analysis.graph;
                let system = self.options.system(analysis, &mut page.diagnostics)?;
                let response = frequency_response(graph, &system, input, output, self.options.budget()?)?;
                self.response(page, case.title(), &response, end_units(graph, &analysis.units, input))
            }
            _ => self.function(page, case.title(), analysis, ends),
        }
    }

    fn transfer_options(&self, analysis: &Analysis) -> Result<transfer::Options, Diagnostic> {
        let budget = self.options.budget()?;
        let pade_order = self.options.pade_order.unwrap_or(linear::PADE_ORDER);
        let plain = transfer::Options { budget, pade_order, ..Default::default() };
        let sensitivities = existing(&self.sensitivities, &analysis.graph);
        let in_symbols = transfer::Options { form: self.form, routh: self.options.routh, sensitivities, ..plain };
        Ok(if self.view == View::Function { in_symbols } else { plain })
    }

    fn function(&self, page: &mut Page, title: &str, analysis: &Analysis, ends: &Ends) -> Written {
        let Analysis { graph, units, .. } = analysis;
        let options = &self.transfer_options(analysis)?;
        let system = &match self.view {
            View::Function => {
                self.options.system_in_symbols(analysis, &options.sensitivities, &mut page.diagnostics)?
            }
            _ => self.options.system(analysis, &mut page.diagnostics)?,
        };
        let (function, units) = match ends {
            Ends::One(input, output) => {
                (transfer_function_with(graph, system, input, output, options)?, end_units(graph, units, input))
            }
            Ends::Impedance(source) => (
                impedance(graph, system, source, options)?,
                source_units(graph, units, source, [Role::Flow, Role::Effort]),
            ),
            Ends::Admittance(source) => (
                admittance(graph, system, source, options)?,
                source_units(graph, units, source, [Role::Effort, Role::Flow]),
            ),
            Ends::Several(inputs, _) => return self.matrix(page, analysis, inputs),
        };
        page.diagnostics.extend(function.warnings.clone());
        if matches!(self.view, View::Bode | View::Nyquist) {
            return self.response(page, title, &Response::of(&function)?, units);
        } else if self.view == View::Function {
            write_function(page, &function, &Owners::new(graph));
            page.copies = vec![("text", function.text()), ("LaTeX", function.latex())];
        } else {
            let panel = if self.view == View::Step { TransferPanel::Step } else { TransferPanel::Poles };
            page.chart = Some(Arc::new(transfer_chart(title, &function, Some(panel), units)?));
            page.facts(function.facts());
        }
        match (self.view, &function.numeric) {
            (View::Step, Some(numeric)) if let Some(step) = step_response(numeric) => {
                let times = step.time.iter().map(|time| time + function.delay).collect();
                page.columns = vec![("t".into(), times), (function.names()[0].clone(), step.values)];
            }
            _ => page.copy_json(function.json(Notation::Text)),
        }
        Ok(())
    }

    fn matrix(&self, page: &mut Page, analysis: &Analysis, inputs: &[String]) -> Written {
        let mut graph = analysis.graph.clone();
        let options = self.transfer_options(analysis)?;
        let mut system = self.options.system_in_symbols(analysis, &options.sensitivities, &mut page.diagnostics)?;
        if graph.outputs.is_empty() {
            add_usual_outputs(&mut graph, &mut system);
        }
        let matrix = transfer_matrix(&graph, &system, inputs, &options)?;
        let owners = Owners::new(&graph);
        page.diagnostics.extend(matrix.warnings());
        for function in matrix.rows.iter().flatten() {
            let sections_in = |notation| {
                let mut sections = function.sections(notation);
                sections.retain(|section| !section.title.ends_with("-order form"));
                sections
            };
            page.sections(sections_in, TITLE, &owners);
        }
        page.copies = vec![("text", matrix.text()), ("LaTeX", matrix.latex())];
        page.copy_json(matrix.json(Notation::Text));
        Ok(())
    }

    fn response(&self, page: &mut Page, title: &str, response: &Response, units: [Option<String>; 2]) -> Written {
        let features = response.features()?;
        let sweep = if self.view == View::Nyquist { response.widest_sweep()? } else { response.sweep()? };
        let draw = match self.view {
            View::Nyquist => nyquist_chart,
            _ if self.marks_margins => margin_chart,
            _ => bode_chart,
        };
        let chart = draw(title, response, &features, &sweep, units.each_ref().map(Option::as_deref));
        page.facts(features.facts());
        page.heading("The margins are those of this response as the open loop of a unity negative feedback.");
        if !self.marks_margins || self.view == View::Nyquist {
            page.heading(&chart.caption);
        }
        page.chart = Some(Arc::new(chart));
        let column = |name: &str, of: fn(Sample) -> f64| (name.to_owned(), sweep.iter().copied().map(of).collect());
        page.columns = vec![
            column("omega", |sample| sample.omega),
            column("magnitude", Sample::magnitude),
            column("decibels", Sample::decibels),
            column("phase", Sample::phase),
        ];

        let typed = self.frequencies.split(';').filter(|_| self.view == View::Bode);
        let asked = typed.filter_map(|text| read("Table at", text, parse_frequency).transpose());
        let asked = response.at(&asked.collect::<Result<Vec<_>, _>>()?)?;
        if !asked.is_empty() {
            page.table(true, Sample::rows(&asked));
        }
        let samples = if asked.is_empty() { &sweep } else { &asked };
        page.diagnostics.extend(response.warnings(samples));
        page.copies.push(("text", response.text(&features, samples)));
        page.copy_json(response.json(&features, samples));
        Ok(())
    }

    fn modes(&self, page: &mut Page, analysis: &Analysis, inputs: &[String]) -> Written {
        let mut options = self.options.clone();
        options.at.get_or_insert(At::Initial);
        let system = options.system(analysis, &mut page.diagnostics)?;
        let options = LinearizeOptions {
            inputs: inputs.into(),
            period: read("Sampling period", &self.period, parse_duration)?,
            pade_order: options.pade_order.unwrap_or(numeric::PADE_ORDER),
            budget: options.budget()?,
        };
        let linear = linearize(&analysis.graph, &system, &options)?;
        page.diagnostics.extend(linear.warnings.clone());
        if !linear.modes.is_empty() {
            page.table(true, linear.mode_rows());
        }
        linear.verdicts().iter().for_each(|verdict| page.prose(verdict));
        if linear.depends_on_point || linear.at == Some(At::Steady) {
            let place = if linear.at == Some(At::Steady) { "the steady state" } else { "the initial values" };
            let point = linear.states.iter().zip(&linear.point);
            page.heading(&format!("Small signals about {place}"));
            page.table(
                false,
                point.filter_map(|(name, value)| Some([name.clone(), format!("= {}", rounded((*value)?, 6))])),
            );
        }
        page.heading(linear.form().trim_end());
        for (name, matrix, [rows, columns]) in linear.matrices() {
            let row = |(label, row): (&String, &Vec<f64>)| {
                Vec::from_iter([label.clone()].into_iter().chain(row.iter().take(100).map(|&entry| rounded(entry, 6))))
            };
            if !rows.is_empty() && !columns.is_empty() {
                page.table(true, [[&[name], columns].concat()].into_iter().chain(rows.iter().zip(matrix).map(row)));
            }
        }
        page.copies.push(("text", linear.text()));
        page.copy_json(linear.json());
        Ok(())
    }
}

/// The poles and zeros come straight after the function.
fn write_function(page: &mut Page, function: &TransferFunction, owners: &Owners) {
    let [latex, text] = [Notation::Latex, Notation::Text].map(|notation| function.sections(notation));
    let sections = |notation| if notation == Notation::Latex { &latex } else { &text };
    page.sections(|notation| sections(notation)[..1].into(), TITLE, owners);
    page.facts(function.facts());
    page.sections(|notation| sections(notation)[1..].into(), TITLE, owners);
}
