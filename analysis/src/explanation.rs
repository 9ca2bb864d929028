//! A model's structure in words: its states and inputs, what is tied to them, and what is passive.

use halfarrow_core::derive::{Passivity, judge_passivity};
use halfarrow_core::graph::{ElementId, Graph, InputId, Term, Variable};
use halfarrow_core::system::{Integral, Origin, System};
use halfarrow_core::units::Units;
use halfarrow_model::diagnostic::listed;
use halfarrow_model::text::{OptionId, Text};
use halfarrow_model::words::counted;
use halfarrow_model::{Memory, text};
use halfarrow_symbolic::{Arena, Simplifier};
use serde::{Deserialize, Serialize};

/// Explaining a dependent store walks its expression, which in a chain of them is as long as the chain.
const MAX_EXPLAINED: usize = 100;

/// What stands in place of an empty list of states.
pub const NO_STATE: &str = "none: every variable follows the inputs at once";

pub struct Explanation {
    pub headline: String,
    /// Each one's name, meaning and unit.
    pub states: Vec<[String; 3]>,
    pub inputs: Vec<[String; 3]>,
    /// Sentences under their headings. Some have none.
    pub paragraphs: [(&'static str, Vec<Text>); 3],
}

/// Sources are in neither list, nor are the junctions and two-ports, which only pass power on.
#[derive(Default, Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Passivities {
    /// For all positive parameter values.
    pub passive: Vec<String>,
    pub doubtful: Vec<Doubt>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Doubt {
    pub element: String,
    pub reason: String,
}

pub fn explain(graph: &Graph, units: &Units, system: &System) -> Explanation {
    let mut arena = system.arena.clone();
    let dependent = Vec::from_iter(system.dependent_stores());
    let dependent = sentences(&dependent, |integral| explain_dependent(&mut arena, graph, units, system, integral));
    let elements = counted(graph.elements.len(), "element");
    let bonds = counted(graph.bonds.len(), "bond");
    let linearity = match &system.nonlinear[..] {
        [] => "linear".to_owned(),
        owners => format!("nonlinear or time-varying in {}", listed(owners)),
    };
    Explanation {
        headline: format!("{elements}, {bonds}, order {}, {linearity}", system.order),
        states: system.states().iter().map(|state| describe_state(graph, units, system, state)).collect(),
        inputs: (0..graph.inputs.len()).map(|index| describe_input(graph, units, InputId(index))).collect(),
        paragraphs: [
            ("Dependent stores", dependent),
            ("Algebraic loops", sentences(&system.loops, |members| explain_loop(graph, members))),
            ("Passivity", Passivities::of(graph).sentences()),
        ],
    }
}

fn describe_state(graph: &Graph, units: &Units, system: &System, state: &Integral) -> [String; 3] {
    let (meaning, term) = match state.origin {
        Origin::Store(variable) | Origin::Junction(variable) => {
            (units.describe_variable(graph, variable), Some(Term::Variable(variable)))
        }
        Origin::Signal(id) => match graph[id].block.memory() {
            Memory::NumberedStates { noun } => (noun, None),
            Memory::State | Memory::Mode | Memory::PastInput | Memory::None => {
                (graph[id].block.kind().map_or("signal", |kind| kind.name()), Some(Term::Signal(id)))
            }
        },
        Origin::Differentiated => ("a variable whose rate is read", None),
    };
    let unit = term.and_then(|term| units.of_term(graph, &term));
    [system.arena.name(state.symbol).to_owned(), meaning.to_owned(), unit.unwrap_or_default()]
}

fn describe_input(graph: &Graph, units: &Units, id: InputId) -> [String; 3] {
    let meaning = graph[id]
        .source
        .and_then(|element| Some((element, graph[element].kind.imposed()?)))
        .map_or("signal", |(element, role)| units.describe_variable(graph, Variable { element, role, port: 0 }));
    [graph[id].name.clone(), meaning.to_owned(), units.of_term(graph, &Term::Input(id)).unwrap_or_default()]
}

fn explain_dependent(arena: &mut Arena, graph: &Graph, units: &Units, system: &System, integral: &Integral) -> String {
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
    let cause = if members.iter().all(|&id| graph[id].kind.is_resistor()) && members.len() > 1 {
        "no source or store fixes the causality of"
    } else {
        "efforts and flows depend on themselves, with no store between, through"
    };
    format!("{}{} {names}, so the equations there are solved together.", cause[..1].to_uppercase(), &cause[1..])
}

impl Passivities {
    pub fn of(graph: &Graph) -> Self {
        let mut lists = Self::default();
        for (element, verdict) in graph.elements.iter().zip(judge_passivity(graph)) {
            match verdict {
                Passivity::Passive => lists.passive.push(element.name.clone()),
                Passivity::Doubtful(reason) => lists.doubtful.push(Doubt { element: element.name.clone(), reason }),
                Passivity::Lossless | Passivity::Source => {}
            }
        }
        lists
    }

    fn sentences(&self) -> Vec<Text> {
        let verb = if self.passive.len() == 1 { "is" } else { "are" };
        let passive = (!self.passive.is_empty())
            .then(|| format!("{} {verb} passive for all positive parameter values.", listed(&self.passive)));
        let doubts =
            sentences(&self.doubtful, |doubt| format!("`{}` might not be passive: {}.", doubt.element, doubt.reason));
        passive.into_iter().map(Text::from).chain(doubts).collect()
    }
}

fn sentences<T>(items: &[T], explain: impl FnMut(&T) -> String) -> Vec<Text> {
    let rest = (items.len() > MAX_EXPLAINED).then(|| {
        let listing = OptionId::Json.if_offered(text![", which ", OptionId::Json, " lists"]);
        text![format!("… and {} more", items.len() - MAX_EXPLAINED), listing, "."]
    });
    items.iter().take(MAX_EXPLAINED).map(explain).map(Text::from).chain(rest).collect()
}
