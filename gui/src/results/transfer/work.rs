//! Asks for the job that a view of linear analysis needs, and writes the page.

use std::sync::Arc;

use halfarrow_analysis::equations::Notation;
use halfarrow_analysis::frequency::Sample;
use halfarrow_analysis::printing::Topic;
use halfarrow_analysis::transfer::{Form, TransferFunction};
use halfarrow_draw::chart::TransferPanel;
use halfarrow_draw::figures::rounded;
use halfarrow_draw::formula::Owners;
use halfarrow_model::diagnostic::Diagnostic;
use halfarrow_sim::{parse_duration, parse_frequency};
use halfarrow_workbench::job::Readable;
use halfarrow_workbench::jobs::bode::{Bode, BodeChart, Frequencies};
use halfarrow_workbench::jobs::linearize::Linearize;
use halfarrow_workbench::jobs::transfer::{Found, Transfer};
use halfarrow_workbench::options::{Ends, Symbols};
use serde::{Deserialize, Serialize};

use crate::analyser::Case;
use crate::problems::CONTROLS;
use crate::results::options::{Options, existing, read};
use crate::results::page::Page;
use crate::task::Control;

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Question {
    #[serde(skip)]
    pub view: View,
    pub options: Options,
    pub form: Option<Form>,
    pub sensitivities: Vec<String>,
    pub marks_margins: bool,
    /// As they were typed.
    pub frequencies: String,
    pub period: String,
}

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum View {
    #[default]
    Function,
    Bode,
    Nyquist,
    Poles,
    Step,
    Modes,
    Locus,
}

type Written = Result<(), Diagnostic>;

/// What is being asked about, and by which task.
struct Subject<'a> {
    case: &'a Case,
    ends: Ends,
    control: &'a Control,
}

impl Question {
    pub fn write(&self, page: &mut Page, case: &Case, ends: Ends, control: &Control) -> Written {
        let subject = Subject { case, ends, control };
        match self.view {
            View::Function | View::Poles | View::Step => self.function(page, subject),
            View::Bode | View::Nyquist => self.response(page, subject),
            View::Modes | View::Locus => self.modes(page, subject),
        }
    }

    fn function(&self, page: &mut Page, Subject { case, ends, control }: Subject) -> Written {
        let graph = &case.checked.analysis.graph;
        let symbols = self.options.symbols(graph)?;
        let plain = Transfer { ends, view: self.options.view(), ..Transfer::default() };
        let job = match self.view {
            View::Function => {
                Transfer { form: self.form, sensitivities: existing(&self.sensitivities, graph), symbols, ..plain }
            }
            view => Transfer {
                symbols: Symbols { keep: None, routh: false, ..symbols },
                chart: Some(if view == View::Step { TransferPanel::Step } else { TransferPanel::Poles }),
                ..plain
            },
        };
        let Some(answer) = page.take(case.ask(&job, control)) else { return Ok(()) };
        if self.view == View::Function {
            write_formulas(page, &answer.found, &Owners::new(answer.derived.graph()));
            page.copies = vec![("text", answer.printed(Notation::Text)), ("LaTeX", answer.printed(Notation::Latex))];
        } else {
            page.chart = Some(Arc::new(answer.chart(case.title())?));
            page.facts(answer.function().into_iter().flat_map(TransferFunction::facts));
        }
        match (self.view == View::Step).then(|| answer.step_response().zip(answer.function())).flatten() {
            Some(([times, values], function)) => {
                page.columns = vec![("t".into(), times), (function.names()[0].clone(), values)];
            }
            None => page.copy_json(answer),
        }
        Ok(())
    }

    fn response(&self, page: &mut Page, Subject { case, ends, control }: Subject) -> Written {
        let typed = self.frequencies.split(';').filter(|_| self.view == View::Bode);
        let asked = typed.filter_map(|text| read("Table at", text, parse_frequency).transpose());
        let asked = asked.collect::<Result<Vec<_>, _>>()?;
        let job = Bode {
            ends,
            frequencies: if asked.is_empty() { Frequencies::Sweep } else { Frequencies::At(asked) },
            view: self.options.view(),
            chart: match self.view {
                View::Nyquist => BodeChart::Nyquist,
                _ if self.marks_margins => BodeChart::Margins,
                _ => BodeChart::Bode,
            },
            budget: self.options.budget()?,
        };
        let Some(answer) = page.take(case.ask(&job, control)) else { return Ok(()) };
        let chart = answer.chart(case.title());
        page.facts(answer.features.facts());
        answer.features.margins.iter().for_each(|margins| page.heading(&margins.origin()));
        if !answer.marks_margins() {
            page.heading(&chart.caption);
        }
        page.chart = Some(Arc::new(chart));
        let column =
            |name: &str, of: fn(Sample) -> f64| (name.to_owned(), answer.curve.iter().copied().map(of).collect());
        page.columns = vec![
            column("omega", |sample| sample.omega),
            column("magnitude", Sample::magnitude),
            column("decibels", Sample::decibels),
            column("phase", Sample::phase),
        ];
        if job.frequencies != Frequencies::Sweep {
            page.table(true, Sample::rows(&answer.samples));
        }
        page.copies.push(("text", Readable::text(&answer, CONTROLS)));
        page.copy_json(answer);
        Ok(())
    }

    fn modes(&self, page: &mut Page, Subject { case, ends, control }: Subject) -> Written {
        let job = Linearize {
            inputs: ends.inputs().into(),
            outputs: ends.outputs().into(),
            view: self.options.view(),
            sample: read("Sampling period", &self.period, parse_duration)?,
            pade_order: self.options.pade_order,
            budget: self.options.budget()?,
        };
        let Some(linear) = page.take(case.ask(&job, control)) else { return Ok(()) };
        if !linear.modes.is_empty() {
            page.table(true, linear.mode_rows());
        }
        linear.verdicts().iter().for_each(|verdict| page.prose(verdict));
        if let Some(place) = linear.place() {
            page.heading(&format!("Small signals about {place}"));
            page.table(
                false,
                linear.known_values().map(|(name, value)| [name.clone(), format!("= {}", rounded(value, 6))]),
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
        page.copies.push(("text", Readable::text(&linear, CONTROLS)));
        page.copy_json(linear);
        Ok(())
    }
}

fn write_formulas(page: &mut Page, found: &Found, owners: &Owners) {
    match found {
        // The poles and zeros come straight after the function.
        Found::Function(function) => {
            let [latex, text] = [Notation::Latex, Notation::Text].map(|notation| function.sections(notation));
            let sections = |notation| if notation == Notation::Latex { &latex } else { &text };
            page.sections(|notation| sections(notation)[..1].into(), Topic::TransferFunction, owners);
            page.facts(function.facts());
            page.sections(|notation| sections(notation)[1..].into(), Topic::TransferFunction, owners);
        }
        Found::Matrix(matrix) => {
            for function in matrix.rows.iter().flatten() {
                let sections = |notation| {
                    let mut sections = function.sections(notation);
                    sections.retain(|section| section.topic != Topic::StandardForm);
                    sections
                };
                page.sections(sections, Topic::TransferFunction, owners);
            }
        }
    }
}
