use std::io::Write;

use halfarrow_analysis::explanation::{Explanation, NO_STATE, Passivities, explain};
use halfarrow_core::analyse;
use halfarrow_core::graph::{ElementId, Graph};
use halfarrow_core::system::Integral;
use halfarrow_draw::plain::{harmless, table};
use halfarrow_model::Model;
use halfarrow_workbench::teaching::{StrokeStep, stroke_steps};
use serde::Serialize;
use serde_json::json;

use crate::load::{ModelArgument, Solved, accept};
use crate::report::{Outcome, Report};

/// Assign causality, list the states, explain dependent stores and algebraic loops, and say what is passive
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  halfarrow check geared-inertias --explain\n  halfarrow check my-model.bg.json --json"
)]
pub struct Arguments {
    #[command(flatten)]
    model: ModelArgument,
    /// Also give the strokes in the order in which they are placed, each with its rule
    #[arg(long)]
    explain: bool,
}

#[derive(Serialize)]
struct StrokedBond<'a> {
    from: &'a str,
    to: &'a str,
    stroke: Option<&'a str>,
}

pub fn run(arguments: Arguments, report: &mut Report) -> Outcome {
    let model = arguments.model.load(report)?;
    let analysis = analyse(&model, &[]);
    // The steps show how a conflict comes about, so they are given for that too.
    let steps = arguments.explain.then(|| (stroke_steps(&analysis.graph, &analysis.causality), analysis.graph.clone()));
    let solved = accept(analysis, report).and_then(|mut solved| match report.is_json() {
        true => print_json(&solved, report),
        false => print_text(&model, &mut solved, report),
    });
    steps.map(|(steps, graph)| print_steps(&graph, &steps, report)).transpose()?;
    solved
}

fn print_steps(graph: &Graph, steps: &[StrokeStep], report: &mut Report) -> Outcome {
    if report.is_json() {
        let object = |step: &StrokeStep| {
            let because = Vec::from_iter(step.because.iter().map(|&bond| graph[bond].number));
            let [stroke, element] = [step.stroke, step.element].map(|id| &graph[id].name);
            json!({"bond": graph[step.bond].number, "stroke": stroke, "rule": step.rule, "element": element, "because": because, "text": step.text})
        };
        return Ok(report.field("steps", Vec::from_iter(steps.iter().map(object)))?);
    }
    writeln!(report, "\nThe strokes, in order")?;
    Ok(steps.iter().zip(1..).try_for_each(|(step, number)| writeln!(report, "{number:>4}. {}", step.text))?)
}

fn print_json(Solved { graph, causality, system, .. }: &Solved, report: &mut Report) -> Outcome {
    let variable = |integral: &Integral| system.arena.name(integral.symbol);
    let element = |id: ElementId| graph[id].name.as_str();
    let loops: Vec<Vec<_>> =
        system.loops.iter().map(|members| members.iter().copied().map(element).collect()).collect();
    let bonds = graph.bonds.iter().zip(&causality.strokes).map(|(bond, stroke)| StrokedBond {
        from: element(bond.from),
        to: element(bond.to),
        stroke: stroke.map(element),
    });
    report.field("order", system.order)?;
    report.field("states", system.states().iter().map(variable).collect::<Vec<_>>())?;
    report.field("dependent", system.dependent_stores().map(variable).collect::<Vec<_>>())?;
    report.field("loops", loops)?;
    report.field("bonds", bonds.collect::<Vec<_>>())?;
    Ok(report.field("passivity", Passivities::of(graph))?)
}

fn print_text(model: &Model, solved: &mut Solved, report: &mut Report) -> Outcome {
    let Explanation { headline, states, inputs, paragraphs } =
        explain(&solved.graph, &solved.units, &mut solved.system);
    let title = model.name.as_deref().filter(|name| !name.trim().is_empty());
    writeln!(report, "{}{headline}", title.map(|name| format!("{}: ", harmless(name))).unwrap_or_default())?;
    let states = if states.is_empty() { format!("  {NO_STATE}\n") } else { table(&states) };
    let indented = |sentences: Vec<String>| sentences.iter().map(|sentence| format!("  {sentence}\n")).collect();
    let sections = [("States", states), ("Inputs", table(&inputs))]
        .into_iter()
        .chain(paragraphs.map(|(heading, sentences)| (heading, indented(sentences))))
        .chain([("Causality (the stroke | is at the end that is given the effort)", strokes(solved))]);
    for (heading, body) in sections.filter(|(_, body)| !body.is_empty()) {
        write!(report, "\n{heading}\n{body}")?;
    }
    Ok(())
}

fn strokes(Solved { graph, causality, .. }: &Solved) -> String {
    let rows = graph.bonds.iter().zip(&causality.strokes).map(|(bond, stroke)| {
        let arrow = match stroke {
            Some(end) if *end == bond.to => " ──⇀|",
            Some(_) => "|──⇀ ",
            None => " ──⇀ ",
        };
        [bond.number.to_string(), graph[bond.from].name.clone(), arrow.to_owned(), graph[bond.to].name.clone()]
    });
    table(&rows.collect::<Vec<_>>())
}
