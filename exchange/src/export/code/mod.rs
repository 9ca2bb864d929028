//! A model as code that runs without Halfarrow.
//!
//! system + a reference run → [`plan::Plan`] → [`writer::Writer`] → one file for each language
//!
//! What does not depend on the model stands in `runtime`, as the text that goes into the file.

mod c;
mod domain;
mod expression;
mod matlab;
mod modelica;
mod names;
mod parts;
mod plan;
mod python;
mod relations;
mod start;
mod tuning;
mod writer;

use halfarrow_core::Analysis;
use halfarrow_core::system::System;
use halfarrow_model::Model;
use halfarrow_model::diagnostic::{Code, Diagnostic};
use halfarrow_sim::Progress;

use self::plan::Plan;
use self::start::reference_run_for_code;
use self::writer::Writer;
use super::Request;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Language {
    Python,
    /// Python whose values are SymPy's.
    SymPy,
    Matlab,
    C,
    Modelica,
}

pub fn write(
    (model, analysis, system): (&Model, &Analysis, &System),
    language: Language,
    request: &Request,
    warnings: &mut Vec<Diagnostic>,
    progress: Progress,
) -> Result<String, Vec<Diagnostic>> {
    let system = system.for_runs();
    let reference = reference_run_for_code(&analysis.graph, system, request.settings, progress)?;
    let plan = Plan::new(model, analysis, system, &reference, request.settings.from, language == Language::Modelica);
    let refuse = |what: &String| {
        let message = format!("{} cannot express {what}", language.title());
        Diagnostic::error(Code::Unsupported, message)
            .with_hint("take that out of a copy of the model, and export the copy")
    };
    let notes: Vec<String> = match language {
        Language::Modelica => plan
            .events_in_turn(&reference)
            .map(|[a, b]| format!("the order of the events `{a}` and `{b}` at one instant"))
            .into_iter()
            .collect(),
        _ => plan.delays.iter().map(|delay| format!("the delay `{}`", plan.arena.name(delay.symbol))).collect(),
    };
    if !(plan.obstacles.is_empty() && notes.is_empty()) {
        return Err(plan.obstacles.iter().chain(&notes).map(refuse).collect());
    }
    if plan.tuning.may_miss && language != Language::C {
        let message = format!("the model switches so briefly that {} may step over it", language.title());
        warnings.push(
            Diagnostic::warning(Code::UnstableStep, message).with_hint("compare its result with that of `simulate`"),
        );
    }
    let writer = Writer::new(&plan, language, model, request);
    let text = match language {
        Language::Python | Language::SymPy => python::write(&writer),
        Language::Matlab => matlab::write(&writer, warnings).map_err(|fault| vec![*fault])?,
        Language::C => c::write(&writer, warnings),
        Language::Modelica => modelica::write(&writer),
    };
    if writer.is_too_long.get() {
        let message = "a parameter's value or an input's waveform is too long to be written out";
        return Err(vec![Diagnostic::error(Code::Limit, message).with_hint("give parts of it names of their own")]);
    }
    Ok(text)
}

impl Language {
    fn title(self) -> &'static str {
        match self {
            Self::Python | Self::SymPy => "the Python script",
            Self::Matlab => "the MATLAB function",
            Self::C => "the C code",
            Self::Modelica => "the Modelica model",
        }
    }
}

/// Each item as lines of its own, with so many spaces before them.
fn lines(indent: usize, items: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    let indented = |item: &str| String::from_iter(item.lines().map(|line| format!("{:indent$}{line}\n", "")));
    items.into_iter().map(|item| indented(item.as_ref())).collect()
}

fn joined(items: impl IntoIterator<Item = impl AsRef<str>>, between: &str) -> String {
    Vec::from_iter(items.into_iter().map(|item| item.as_ref().to_owned())).join(between)
}
