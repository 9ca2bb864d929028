use std::io::Write;

use halfarrow_core::derive::{Passivity, judge_passivity};
use halfarrow_core::diagnostic::listed;
use halfarrow_core::graph::{Block, ElementId, Graph, InputId, Kind, Role, Term, Variable};
use halfarrow_core::model::Model;
use halfarrow_core::system::{Integral, Origin};
use halfarrow_symbolic::Simplifier;
use serde::Serialize;

use crate::load::{ModelArgument, Solved, solve};
use crate::render::{harmless, table};
use crate::report::{Outcome, Report};

/// Explaining a dependent store walks its expression, which in a chain of them is as long as the chain.
const MOST_EXPLAINED: usize = 100;

/// Assign causality, list the states, explain dependent stores and algebraic loops, and say what is passive
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  halfarrow check geared-inertias\n  halfarrow check my-model.bg.json --json")]
pub struct Arguments {
    #[command(flatten)]
    model: ModelArgument,
}

#[derive(Serialize)]
struct StrokedBond<'a> {
    from: &'a str,
    to: &'a str,
    stroke: Option<&'a str>,
}

/// Sources are in neither list, nor are the junctions and two-ports, which only pass power on.
#[derive(Default, Serialize)]
struct Passivities<'a> {
    passive: Vec<&'a str>,
    doubtful: Vec<Doubt<'a>>,
}

#[derive(Serialize)]
struct Doubt<'a> {
    element: &'a str,
    reason: String,
}

pub fn run(arguments: Arguments, report: &mut Report) -> Outcome {
    let model = arguments.model.load(report)?;
    let mut solved = solve(&model, &[], report)?;
    if report.is_json() { print_json(&solved, report) } else { print_text(&model, &mut solved, report) }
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
    let dependent: Vec<Integral> = solved.system.dependent_stores().cloned().collect();
    let dependent = sentences(&dependent, |integral| explain_dependent(solved, integral));
    let Solved { graph, system, .. } = &*solved;
    let title = model.name.as_deref().filter(|name| !name.trim().is_empty());
    let title = title.map(|name| format!("{}: ", harmless(name))).unwrap_or_default();
    let (elements, bonds) = (counted(graph.elements.len(), "element"), counted(graph.bonds.len(), "bond"));
    let linearity = match &system.nonlinear[..] {
        [] => "linear".to_owned(),
        owners => format!("nonlinear or time-varying in {}", listed(owners)),
    };
    writeln!(report, "{title}{elements}, {bonds}, order {}, {linearity}", system.order)?;
    let states: Vec<_> = system.states().iter().map(|state| describe_state(solved, state)).collect();
    let inputs: Vec<_> = (0..graph.inputs.len()).map(|index| describe_input(solved, InputId(index))).collect();
    let sections = [
        (
            "States",
            if states.is_empty() {
                "  none: every variable follows the inputs at once\n".into()
            } else {
                table(&states)
            },
        ),
        ("Inputs", table(&inputs)),
        ("Dependent stores", dependent),
        ("Algebraic loops", sentences(&system.loops, |members| explain_loop(graph, members))),
        ("Passivity", Passivities::of(graph).text()),
        ("Causality (the stroke | is at the end that is given the effort)", strokes(solved)),
    ];
    for (heading, body) in sections.iter().filter(|(_, body)| !body.is_empty()) {
        write!(report, "\n{heading}\n{body}")?;
    }
    Ok(())
}

fn describe_state(Solved { graph, units, system, .. }: &Solved, state: &Integral) -> [String; 3] {
    let (meaning, term) = match state.origin {
        Origin::Store(variable) | Origin::Junction(variable) => {
            (units.describe_variable(graph, variable), Some(Term::Variable(variable)))
        }
        Origin::Signal(id) if matches!(graph[id].block, Block::Integrator { .. }) => {
            ("integrator", Some(Term::Signal(id)))
        }
        Origin::Signal(id) if matches!(graph[id].block, Block::Pid(_)) => ("state of a PID controller", None),
        Origin::Signal(_) => ("state of a transfer block", None),
        Origin::Differentiated => ("a variable whose rate is read", None),
    };
    let unit = term.and_then(|term| units.of_term(graph, &term));
    [system.arena.name(state.symbol).to_owned(), meaning.to_owned(), unit.unwrap_or_default()]
}

fn describe_input(Solved { graph, units, .. }: &Solved, id: InputId) -> [String; 3] {
    let meaning = graph[id].source.map_or("signal", |element| {
        let role = if graph[element].kind == Kind::Se { Role::Effort } else { Role::Flow };
        units.describe_variable(graph, Variable { element, role, port: 0 })
    });
    [graph[id].name.clone(), meaning.to_owned(), units.of_term(graph, &Term::Input(id)).unwrap_or_default()]
}

fn explain_dependent(Solved { graph, units, system, .. }: &mut Solved, integral: &Integral) -> String {
    let meaning = match integral.origin {
        Origin::Store(variable) => format!(
            "`{}` is in derivative causality and adds no state: its {}",
            graph[variable.element].name,
            units.describe_variable(graph, variable)
        ),
        _ => "it".to_owned(),
    };
    // An unknown with no closed form stands for whatever its equations read.
    let mut roots = vec![integral.value];
    let mut read = system.arena.variables(&roots);
    let is_explicit =
        !system.implicit.iter().any(|block| block.unknowns.iter().any(|unknown| read.binary_search(unknown).is_ok()));
    for block in system.implicit.iter().rev() {
        if block.unknowns.iter().any(|unknown| read.binary_search(unknown).is_ok()) {
            roots = read.iter().map(|symbol| symbol.expr()).chain(block.residuals.iter().copied()).collect();
            read = system.arena.variables(&roots);
            read.retain(|symbol| !block.unknowns.contains(symbol));
        }
    }
    let arena = &mut system.arena;
    let tie = match &read[..] {
        [] => "is held constant by the junctions".to_owned(),
        read => format!("follows from {}", listed(read.iter().map(|&symbol| arena.name(symbol)))),
    };
    let is_short = is_explicit && arena.pending(&[integral.value], |_| false).len() < 30;
    let formula = is_short.then(|| {
        let value = Simplifier::with_budget(10_000).simplify(arena, integral.value).unwrap_or(integral.value);
        format!(", as {} = {}", arena.name(integral.symbol), arena.text(value))
    });
    format!("{meaning} {tie}{}.", formula.unwrap_or_default())
}

fn explain_loop(graph: &Graph, members: &[ElementId]) -> String {
    let names = listed(members.iter().map(|&id| &graph[id].name));
    let cause = if members.iter().all(|&id| matches!(graph[id].kind, Kind::R | Kind::RS)) && members.len() > 1 {
        "no source or store fixes the causality of"
    } else {
        "efforts and flows depend on themselves, with no store between, through"
    };
    format!("{}{} {names}, so the equations there are solved together.", cause[..1].to_uppercase(), &cause[1..])
}

impl<'a> Passivities<'a> {
    fn of(graph: &'a Graph) -> Self {
        let mut lists = Self::default();
        for (element, verdict) in graph.elements.iter().zip(judge_passivity(graph)) {
            match verdict {
                Passivity::Passive => lists.passive.push(&element.name),
                Passivity::Doubtful(reason) => lists.doubtful.push(Doubt { element: &element.name, reason }),
                Passivity::Lossless | Passivity::Source => {}
            }
        }
        lists
    }

    fn text(&self) -> String {
        let passive = match self.passive.len() {
            0 => String::new(),
            1 => format!("  {} is passive for all positive parameter values.\n", listed(&self.passive)),
            _ => format!("  {} are passive for all positive parameter values.\n", listed(&self.passive)),
        };
        passive
            + &sentences(&self.doubtful, |doubt| format!("`{}` might not be passive: {}.", doubt.element, doubt.reason))
    }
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

fn sentences<T>(items: &[T], explain: impl FnMut(&T) -> String) -> String {
    let rest = (items.len() > MOST_EXPLAINED)
        .then(|| format!("… and {} more, which --json lists.", items.len() - MOST_EXPLAINED));
    items.iter().take(MOST_EXPLAINED).map(explain).chain(rest).map(|sentence| format!("  {sentence}\n")).collect()
}

fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
