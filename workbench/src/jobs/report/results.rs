//! The sections of a report that a solved model has. Each is the answer to a job.

use halfarrow_analysis::equations::Notation;
use halfarrow_analysis::explanation::Explanation;
use halfarrow_analysis::printing::Topic;
use halfarrow_analysis::transfer::{TransferFunction, with_usual_outputs};
use halfarrow_core::graph::{Graph, LoopFunction};
use halfarrow_core::system::At;
use halfarrow_draw::chart::Chart;
use halfarrow_draw::figures::{rounded, with_prefix};
use halfarrow_draw::ink::Theme;
use halfarrow_model::diagnostic::{Code, Diagnostic, Severity};
use halfarrow_model::text::Text;
use halfarrow_sim::{Audit, Run, Settings, StartFrom};
use indexmap::IndexSet;
use maud::{Markup, html};

use super::Report;
use super::parts::{figure, formulas, problems, prose, table};
use crate::balance::{
    EnergySnapshot, INSTANCE_HEADINGS, Sankey, activity_picture, balance_rows, energy_chart, instance_rows, ranking,
};
use crate::compiled::{Compiled, Derived};
use crate::ends::{offer, offer_among};
use crate::job::{Job, Outcome, Work};
use crate::jobs::bode::Bode;
use crate::jobs::check::Check;
use crate::jobs::equations::Equations;
use crate::jobs::simulate::{Recording, Simulate};
use crate::jobs::transfer::{Transfer, TransferAnswer};
use crate::options::{Ends, Symbols, View};

const MAX_FUNCTIONS: usize = 8;
/// A function whose text is longer, in bytes, is given in numbers.
const MAX_TEXT: usize = 4000;
const MAX_PANELS: usize = 12;
/// As many as a page has room for.
const PANELS_ON_A_SHEET: usize = 4;

pub struct Writer<'a, 'w> {
    pub model: &'a Compiled,
    pub derived: &'a Derived,
    pub request: &'a Report,
    pub work: &'a mut Work<'w>,
}

impl Writer<'_, '_> {
    pub fn structure(&self) -> Markup {
        let explanation = self.ask(&Check::default()).answer.and_then(|answer| answer.explanation());
        let Some(Explanation { headline, states, paragraphs, .. }) = explanation else { return html! {} };
        html! {
            p { (prose(&headline)) "." }
            (table(["State", "Meaning", "Unit"], &states))
            @for (heading, sentences) in paragraphs.iter().filter(|paragraph| !paragraph.1.is_empty()) {
                p { b { (heading) ". " } (prose(&Vec::from_iter(sentences.iter().map(Text::plain)).join(" "))) }
            }
        }
    }

    pub fn equations(&self) -> Markup {
        let job = Equations { outputs: self.request.outputs.clone(), ..Equations::default() };
        let Some(answer) = self.ask(&job).answer else { return html! {} };
        // An output that is a signal has its line already.
        let sections = |notation| {
            let mut sections = answer.sections(notation);
            let signals = sections.iter().filter(|section| section.topic == Topic::Signals);
            let signals = Vec::from_iter(signals.flat_map(|section| section.lines.clone()));
            sections.retain_mut(|section| {
                section.lines.retain(|line| section.topic != Topic::Outputs || !signals.contains(line));
                section.topic != Topic::Outputs || !section.lines.is_empty()
            });
            sections
        };
        html! { h2 { "State equations" } (formulas(sections, Some(Topic::StateEquations))) }
    }

    pub fn transfer_functions(&mut self) -> Markup {
        let pairs = self.ends();
        let functions = pairs.iter().take(MAX_FUNCTIONS).enumerate().map(|(index, ends)| {
            let (outcome, view) = self.linear_enough(ends);
            let faults = self.note(outcome.diagnostics);
            let found = outcome.answer.as_ref().and_then(TransferAnswer::function);
            let has_response = index == 0 && found.is_some() && self.derived.system().order > 0;
            let response = has_response.then(|| self.ask(&Bode { ends: ends.clone(), view: view.clone(), ..Bode::default() }).answer).flatten();
            let point = view.at.map(At::place);
            html! {
                section {
                    @match ends {
                        Ends::One { input, output } => h3 { "From " code { (input) } " to " code { (output) } },
                        _ => h3 { "The gain of the loop through " code { (ends.outputs().concat()) } },
                    }
                    (faults)
                    @if let Some(point) = point { p { "The model is not linear. This is for small signals about " (point) "." } }
                    @if let Some(found) = found { (function(found)) }
                }
                @if let Some(response) = response { (figure(&response.chart("Frequency response").picture(Theme::Light), "")) }
            }
        });
        html! {
            h2 { "Transfer functions" }
            @for function in functions { (function) }
            @if pairs.is_empty() { p { "The model has no input, or no output." } }
            @if pairs.len() > MAX_FUNCTIONS { p.remark { "And " (pairs.len() - MAX_FUNCTIONS) " more." } }
        }
    }

    /// The most telling come first. With no outputs given, the first is the one that the editor offers.
    fn ends(&self) -> Vec<Ends> {
        let (graph, system) = (self.derived.graph(), self.derived.system());
        let mut pairs = if graph.outputs.is_empty() {
            let (graph, system) = with_usual_outputs(graph, &system.into());
            offer_among(&graph, &system).pairs
        } else {
            offer_among(graph, system).pairs
        };
        let inputs = &self.request.inputs;
        if !inputs.is_empty() {
            // An input that the model lacks stays, so that its section says so.
            let outputs = IndexSet::<String>::from_iter(pairs.iter().map(|pair| pair.1.clone()));
            pairs.retain(|pair| inputs.contains(&pair.0));
            pairs.extend(inputs.iter().flat_map(|input| outputs.iter().map(|output| (input.clone(), output.clone()))));
        } else if self.request.outputs == self.model.outputs(&[]) {
            let first = offer(self.model);
            if let Some(cut) = first.cut {
                return vec![Ends::Loop { cut, function: LoopFunction::Gain }];
            }
            pairs.splice(..0, first.pairs.into_iter().take(1));
        }
        let pairs = IndexSet::<(String, String)>::from_iter(pairs);
        pairs.into_iter().map(|(input, output)| Ends::One { input, output }).collect()
    }

    /// The function of the model itself, or else of its small signals.
    fn linear_enough(&self, ends: &Ends) -> (Outcome<TransferAnswer>, View) {
        let about = |at| {
            let view = View { at, ..View::default() };
            let job = Transfer { ends: ends.clone(), view: view.clone(), ..Transfer::default() };
            let outcome = self.ask(&job);
            let is_long = outcome.answer.as_ref().and_then(TransferAnswer::function).is_some_and(is_long);
            let symbols = Symbols { keep: Some(Vec::new()), ..Symbols::default() };
            let in_numbers = is_long.then(|| self.ask(&Transfer { symbols, ..job }));
            (in_numbers.filter(|outcome| outcome.answer.is_some()).unwrap_or(outcome), view)
        };
        let whole = about(None);
        let is_nonlinear = whole.0.diagnostics.iter().any(|fault| fault.is_error() && fault.code == Code::Nonlinear);
        let points = [At::Steady, At::Initial, At::Periodic].into_iter().filter(|_| is_nonlinear);
        points.map(|at| about(Some(at))).find(|(outcome, _)| outcome.answer.is_some()).unwrap_or(whole)
    }

    /// The `settings` are shown if the run cannot start.
    pub fn run_and_audit(&mut self, settings: Settings) -> Markup {
        let Report { outputs, run, audit_tolerance, .. } = self.request.clone();
        let recording = Recording { audit: true, audit_tolerance, ..Recording::default() };
        let outcome = self.ask(&Simulate { outputs, run, recording, draws_detail: true, ..Simulate::default() });
        let faults = self.note(outcome.diagnostics);
        let answer = outcome.answer.as_ref();
        let mut chart = answer.map(|answer| answer.chart("")).unwrap_or_default();
        let rest = chart.panels.split_off(chart.panels.len().min(MAX_PANELS)).len();
        let sheets =
            chart.panels.chunks(PANELS_ON_A_SHEET).map(|panels| Chart { panels: panels.into(), ..chart.clone() });
        let no_run = Run::default();
        let (run, settings) = answer.map_or((&no_run, &settings), |answer| (answer.drawn(), &answer.settings));
        self.work.report(run.audit.iter().flat_map(|audit| audit.diagnostics.clone()));
        html! {
            h2 { "Simulation" }
            (faults)
            @for sheet in sheets { (figure(&sheet.picture(Theme::Light), "")) }
            @if rest > 0 { p.remark { "And " (rest) " more plots." } }
            @if let Some(found) = &run.audit { (audit(self.derived.graph(), run, found)) }
            section { h2 { "Settings" } (table([""; 2], &setting_rows(settings, run))) }
        }
    }

    /// The model's warnings stand at the top of the page, and are not repeated.
    fn ask<J: Job>(&self, job: &J) -> Outcome<J::Answer> {
        self.model
            .ask(job, self.work.watcher)
            .beyond(&self.model.diagnostics)
            .beyond(&self.derived.analysis.diagnostics)
    }

    /// What the model cannot have is said on the page, and is no fault of the report.
    fn note(&mut self, mut faults: Vec<Diagnostic>) -> Markup {
        let is_lack =
            |fault: &&mut Diagnostic| matches!(fault.code, Code::MissingValue | Code::Nonlinear | Code::NoSteadyState);
        faults.iter_mut().filter(is_lack).for_each(|fault| fault.severity = Severity::Warning);
        self.work.report_new(faults.iter().cloned());
        problems(&faults)
    }
}

fn is_long(function: &TransferFunction) -> bool {
    let lines = function.sections(Notation::Text).into_iter().flat_map(|section| section.lines);
    lines.map(|line| line.right.concat().len()).sum::<usize>() > MAX_TEXT
}

fn function(function: &TransferFunction) -> Markup {
    let sections = |notation: Notation| function.sections(notation);
    let facts = function.facts().into_iter();
    html! {
        (formulas(|notation| sections(notation)[..1].into(), Some(Topic::TransferFunction)))
        (table([""; 2], &Vec::from_iter(facts.map(|(label, words)| [label.into(), words.replace('`', "").replace('-', "−")]))))
        (formulas(|notation| sections(notation)[1..].into(), None))
    }
}

fn audit(graph: &Graph, run: &Run, audit: &Audit) -> Markup {
    let sankey = Sankey::new(graph, audit, &EnergySnapshot::at_start(audit), &EnergySnapshot::at_end(run, audit));
    let chart = Chart { title: String::new(), caption: String::new(), ..energy_chart("", graph, run, audit) };
    let instances = instance_rows(graph, audit);
    let left_out = halfarrow_model::diagnostic::listed(audit.left_out.iter().map(|&id| &graph[id].name));
    html! {
        section {
            h2 { "Energy audit" }
            @if audit.has_failed() { p.problem.error { b { "The audit fails." } } } @else { p { b { (prose(&audit.verdict)) } } }
            (problems(&audit.diagnostics))
            (table(["", ">Energy", ">Share"], &balance_rows(graph, audit).into_iter().map(|row| row.map(|cell| cell.trim_end().replace('-', "−"))).collect::<Vec<_>>()))
            @if !instances.is_empty() { (table(INSTANCE_HEADINGS, &instances)) }
            @if !left_out.is_empty() { p { "Left out, since their effort times flow is not a power: " (prose(&left_out)) "." } }
        }
        (figure(&chart.picture(Theme::Light), "Stored energy is computed from the states, and supply and loss are integrated from the bonds. The residual is what they leave unexplained."))
        (figure(&sankey.sheet(Theme::Light), ""))
        (figure(&activity_picture(graph, &ranking(audit), 760.0, Theme::Light), ""))
    }
}

fn setting_rows(settings: &Settings, run: &Run) -> Vec<[String; 2]> {
    let seconds = |time: f64| format!("{} s", rounded(time, 10));
    let methods = Vec::from_iter(run.stats.methods.iter().map(|method| method.name())).join(", ");
    let is_fixed = settings.solver.fixed_order().is_some();
    let by_state = settings.state_atol.iter().map(|(name, atol)| format!("{name}: {atol:e}"));
    let atol = Vec::from_iter(settings.atol.map(|atol| format!("{atol:e}")).into_iter().chain(by_state)).join(", ");
    let chosen = if settings.stop.is_none() { ", chosen to suit the model" } else { "" };
    let rows = [
        ("Halfarrow", Some(env!("CARGO_PKG_VERSION").into())),
        ("Stop time", (run.stop > 0.0).then(|| seconds(run.stop) + chosen)),
        (
            "Start",
            Some(String::from(match settings.from {
                StartFrom::Initial => "the initial values",
                StartFrom::Steady => "the steady state",
                StartFrom::Periodic => "the periodic state",
            })),
        ),
        ("Solver", Some(settings.solver.name().into())),
        ("Step", settings.step.filter(|_| is_fixed).map(seconds)),
        ("Longest step", settings.max_step.map(|step| with_prefix(step, "s"))),
        ("Relative tolerance", (!is_fixed).then(|| format!("{:e}", settings.rtol))),
        (
            "Absolute tolerance",
            (!is_fixed).then(|| if atol.is_empty() { "from each state's size".into() } else { atol }),
        ),
        ("Events", (!settings.locate_events).then(|| "not located".into())),
        ("Steps taken", (!methods.is_empty()).then(|| format!("{}, by {methods}", run.stats.accepted_steps))),
        ("Audit tolerance", Some(settings.audit_tolerance.to_string())),
    ];
    rows.into_iter().filter_map(|(name, value)| Some([name.into(), value?])).collect()
}
