//! The sections of a report that a solved model has.

use halfarrow_analysis::equations::{Notation, state_equations};
use halfarrow_analysis::explanation::{Explanation, explain};
use halfarrow_analysis::frequency::frequency_response;
use halfarrow_analysis::linear::{SYMBOLIC_BUDGET, keep_symbols};
use halfarrow_analysis::transfer::{TransferFunction, add_usual_outputs, transfer_function};
use halfarrow_core::Analysis;
use halfarrow_core::graph::Graph;
use halfarrow_core::system::{At, States, System};
use halfarrow_draw::chart::{Chart, bode_chart, end_units};
use halfarrow_draw::figures::{rounded, with_prefix};
use halfarrow_draw::ink::Theme;
use halfarrow_model::diagnostic::{Code, Diagnostic, Severity};
use halfarrow_sim::{Audit, Program, Progress, Run, Settings, StartFrom, output_units};
use maud::{Markup, html};

use super::Request;
use super::parts::{figure, formulas, problems, prose, table};
use crate::balance::{
    EnergySnapshot, INSTANCE_HEADINGS, Sankey, activity_picture, balance_rows, energy_chart, instance_rows, ranking,
};
use crate::charts::{run_chart, settings_to_draw};
use crate::small_signal::system_for_analysis;

const MOST_FUNCTIONS: usize = 8;
/// A function whose text is longer, in bytes, is given in numbers.
const MOST_TEXT: usize = 4000;
const MOST_PANELS: usize = 12;

pub struct Writer<'a> {
    pub analysis: &'a Analysis,
    pub system: &'a System,
    pub request: &'a Request<'a>,
    pub diagnostics: &'a mut Vec<Diagnostic>,
}

impl Writer<'_> {
    pub fn structure(&self) -> Markup {
        let Explanation { headline, states, paragraphs, .. } =
            explain(&self.analysis.graph, &self.analysis.units, &mut self.system.clone());
        html! {
            p { (prose(&headline)) "." }
            (table(["State", "Meaning", "Unit"], &states))
            @for (heading, sentences) in paragraphs.iter().filter(|paragraph| !paragraph.1.is_empty()) {
                p { b { (heading) ". " } (prose(&sentences.join(" "))) }
            }
        }
    }

    pub fn equations(&self) -> Markup {
        let equations = state_equations(&self.analysis.graph, self.system);
        // An output that is a signal has its line already.
        let sections = |notation| {
            let mut sections = equations.sections(notation);
            let signals = Vec::from_iter(
                sections.iter().filter(|section| section.title == "Signals").flat_map(|section| section.lines.clone()),
            );
            sections.retain_mut(|section| {
                section.lines.retain(|line| section.title != "Outputs" || !signals.contains(line));
                section.title != "Outputs" || !section.lines.is_empty()
            });
            sections
        };
        html! { h2 { "State equations" } (formulas(sections, "State equations")) }
    }

    pub fn transfer_functions(&mut self) -> Markup {
        let mut graph = self.analysis.graph.clone();
        let mut system = self.system.clone();
        if graph.outputs.is_empty() {
            add_usual_outputs(&mut graph, &mut system);
        }
        let all = Vec::from_iter(graph.inputs.iter().map(|input| input.name.clone()));
        let inputs = if self.request.inputs.is_empty() { &all } else { self.request.inputs };
        let pairs = Vec::from_iter(
            inputs.iter().flat_map(|input| graph.outputs.iter().map(move |output| [input, &output.name])),
        );
        let functions = pairs.iter().take(MOST_FUNCTIONS).enumerate().map(|(index, &ends)| {
            let found = linear_enough(&graph, &system, ends);
            let faults = self.note(found.as_ref().map_or_else(|fault| vec![fault.clone()], |found| found.0.warnings.clone()));
            html! {
                section {
                    h3 { "From " code { (ends[0]) } " to " code { (ends[1]) } }
                    (faults)
                    @if let Ok((function, _, remark)) = &found { @if !remark.is_empty() { p { (remark) } } (self::function(function)) }
                }
                @if let (0, Ok((_, system, _))) = (index, &found) {
                    @if let Some(chart) = self.bode(&graph, system, ends) { (figure(&chart.picture(Theme::Light), "")) }
                }
            }
        });
        html! {
            h2 { "Transfer functions" }
            @for function in functions { (function) }
            @if pairs.is_empty() { p { "The model has no input, or no output." } }
            @if pairs.len() > MOST_FUNCTIONS { p.remark { "And " (pairs.len() - MOST_FUNCTIONS) " more." } }
        }
    }

    fn bode(&self, graph: &Graph, system: &System, [input, output]: [&String; 2]) -> Option<Chart> {
        let response =
            frequency_response(graph, system, input, output, SYMBOLIC_BUDGET).ok().filter(|_| system.order > 0)?;
        let units = end_units(graph, &self.analysis.units, input);
        let features = response.features().ok()?;
        let sweep = response.sweep().ok()?;
        Some(bode_chart("Frequency response", &response, &features, &sweep, units.each_ref().map(Option::as_deref)))
    }

    pub fn run_and_audit(&mut self, progress: Progress) -> Markup {
        let graph = &self.analysis.graph;
        let settings = Settings { audit: true, ..self.request.settings.clone() };
        let program = Program::compile(graph, self.system);
        let first = program.run(&settings, &mut |fraction| progress(0.5 * fraction));
        let detailed = settings_to_draw(&first, &settings);
        let run = if first.time.is_empty() {
            first
        } else {
            program.run(&detailed, &mut |fraction| progress(0.5 + 0.5 * fraction))
        };
        let faults = self.note(run.diagnostics.clone());
        let mut chart = run_chart("", &run, &output_units(graph, &self.analysis.units, self.system));
        let rest = chart.panels.split_off(chart.panels.len().min(MOST_PANELS)).len();
        // No more panels than a page has room for.
        let sheets = chart.panels.chunks(4).map(|panels| Chart { panels: panels.into(), ..chart.clone() });
        self.diagnostics.extend(run.audit.iter().flat_map(|audit| audit.diagnostics.clone()));
        html! {
            h2 { "Simulation" }
            (faults)
            @if !run.time.is_empty() { @for sheet in sheets { (figure(&sheet.picture(Theme::Light), "")) } }
            @if rest > 0 { p.remark { "And " (rest) " more plots." } }
            @if let Some(run_audit) = &run.audit { (audit(graph, &run, run_audit)) }
            section { h2 { "Settings" } (table([""; 2], &setting_rows(&settings, &run))) }
        }
    }

    /// What the model cannot have is said on the page, and is no fault of the report.
    fn note(&mut self, mut faults: Vec<Diagnostic>) -> Markup {
        let is_lack =
            |fault: &&mut Diagnostic| matches!(fault.code, Code::MissingValue | Code::Nonlinear | Code::NoSteadyState);
        faults.iter_mut().filter(is_lack).for_each(|fault| fault.severity = Severity::Warning);
        self.diagnostics
            .extend(Vec::from_iter(faults.iter().filter(|fault| !self.diagnostics.contains(fault)).cloned()));
        problems(&faults)
    }
}

/// The function of the system itself, or else of its small signals, with the system that it is of and words for that.
fn linear_enough(
    graph: &Graph,
    system: &System,
    [input, output]: [&String; 2],
) -> Result<(TransferFunction, System, &'static str), Diagnostic> {
    let about = |at, remark| {
        let (system, warnings) = system_for_analysis(graph, system.clone(), States::Energy, at)?;
        let mut function = transfer_function(graph, &system, input, output)?;
        let lines = function.sections(Notation::Text).into_iter().flat_map(|section| section.lines);
        if lines.map(|line| line.right.concat().len()).sum::<usize>() > MOST_TEXT
            && let Ok((in_numbers, _)) = keep_symbols(graph, &system, &[])
        {
            function = transfer_function(graph, &in_numbers, input, output)?;
        }
        function.warnings.extend(warnings);
        Ok((function, system, remark))
    };
    about(None, "").or_else(|fault: Diagnostic| match fault.code {
        Code::Nonlinear => {
            about(Some(At::Steady), "The model is not linear. This is for small signals about its steady state.")
                .or_else(|_| {
                    about(
                        Some(At::Initial),
                        "The model is not linear. This is for small signals about its initial values.",
                    )
                })
                .map_err(|_| fault)
        }
        _ => Err(fault),
    })
}

fn function(function: &TransferFunction) -> Markup {
    let sections = |notation: Notation| function.sections(notation);
    let facts = function.facts().into_iter();
    html! {
        (formulas(|notation| sections(notation)[..1].into(), "Transfer function"))
        (table([""; 2], &Vec::from_iter(facts.map(|(label, words)| [label.into(), words.replace('`', "").replace('-', "−")]))))
        (formulas(|notation| sections(notation)[1..].into(), ""))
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
            Some(if settings.from == StartFrom::Steady { "the steady state" } else { "the initial values" }.into()),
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
