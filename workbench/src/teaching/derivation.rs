//! The derivation of each state equation, in words and lines of algebra.

use halfarrow_analysis::AnalysisSystem;
use halfarrow_analysis::equations::{Notation, state_equations};
use halfarrow_analysis::printing::{Line, Naming, Page, Section, Writer, latex_text, plain_text};
use halfarrow_core::derive::{Cause, Move, Owner, trace};
use halfarrow_core::graph::{BondId, ElementId, Graph, Mode, Role};
use halfarrow_core::system::{Integral, Origin};
use halfarrow_model::diagnostic::listed;
use halfarrow_symbolic::Expr;

use super::{capitalised, described, numbered};

#[derive(Clone, Debug)]
pub struct Derivation {
    pub state: String,
    /// The last one is the state equation, as it is printed everywhere else.
    pub steps: Vec<DerivationStep>,
}

#[derive(Clone, Debug)]
pub struct DerivationStep {
    pub text: String,
    pub elements: Vec<ElementId>,
    pub bonds: Vec<BondId>,
    /// By notation: the laws that are used, and then the state equation so far.
    lines: [Vec<Line>; 2],
}

impl DerivationStep {
    pub fn laws(&self, notation: Notation) -> &[Line] {
        self.lines(notation).split_last().map_or(&[], |lines| lines.1)
    }

    pub fn so_far(&self, notation: Notation) -> Option<&Line> {
        self.lines(notation).last()
    }

    fn lines(&self, notation: Notation) -> &[Line] {
        &self.lines[usize::from(notation == Notation::Latex)]
    }
}

impl Derivation {
    pub fn printed(&self, notation: Notation) -> String {
        let step = |(step, number): (&DerivationStep, usize)| {
            Section::new(format!("{number}. {}", step.text), step.lines(notation).to_vec())
        };
        let heading = Section::new(format!("The equation of `{}`", self.state), Vec::new());
        let sections = Vec::from_iter([heading].into_iter().chain(self.steps.iter().zip(1..).map(step)));
        if notation == Notation::Latex { latex_text(&sections) } else { plain_text(&sections).replace("\n\n", "\n") }
    }
}

/// One for each state, in energy variables. Efforts and flows go by their bonds' numbers.
pub fn derivations(graph: &Graph, mode: Option<&Mode>) -> Vec<Derivation> {
    const NOTATIONS: [Notation; 2] = [Notation::Text, Notation::Latex];
    let Some((system, moves)) = trace(graph, mode) else { return Vec::new() };
    let equations = state_equations(graph, &AnalysisSystem::from(&system));
    let results = NOTATIONS.map(|notation| equations.sections(notation).swap_remove(0).lines);
    let page = Page::with(system.arena.clone(), graph, &(&system).into(), Naming::Never, Vec::new(), Vec::new());
    let mut writers = NOTATIONS.map(|notation| page.writer(notation));
    let derivation = |(index, (state, moves)): (usize, (&Integral, Vec<Move>))| {
        let name = system.arena.name(state.symbol);
        let is_implicit = moves.iter().any(|step| matches!(step.cause, Cause::Dependent(_)));
        let is_numeric = moves.iter().any(|step| matches!(step.cause, Cause::Numeric));
        let step = |step: Move| DerivationStep {
            text: words(graph, state, &step),
            lines: writers.each_mut().map(|writer| lines(writer, &format!("der({name})"), &step)),
            elements: step.elements,
            bonds: step.bonds,
        };
        let mut steps = Vec::from_iter(moves.into_iter().map(step));
        let text = match is_implicit {
            true if system.order > 1 => {
                "With the other states' rates put in from their own equations, and its own collected on the left, this \
                 is the state equation."
            }
            true => "With the state's rate collected on the left, this is the state equation.",
            false if is_numeric => "With what is solved numerically left by its name, this is the state equation.",
            false => "Only states, inputs and parameters are left: this is the state equation.",
        };
        let lines = results.each_ref().map(|lines| vec![lines[index].clone()]);
        let elements = steps.first().map(|first| first.elements.clone()).unwrap_or_default();
        steps.push(DerivationStep { text: text.into(), elements, bonds: Vec::new(), lines });
        Derivation { state: name.into(), steps }
    };
    system.states().iter().zip(moves).enumerate().map(derivation).collect()
}

fn lines(writer: &mut Writer, rate: &str, step: &Move) -> Vec<Line> {
    let mut law = |&[left, right]: &[Expr; 2]| Line { left: writer.print(left), ..writer.line("", right) };
    let mut lines = Vec::from_iter(step.laws.iter().map(&mut law));
    lines.push(writer.line(rate, step.so_far));
    lines.dedup();
    lines
}

fn words(graph: &Graph, state: &Integral, step: &Move) -> String {
    let subject = |owner: Owner| match owner {
        Owner::Element(id) => described(graph, id),
        Owner::Signal(id) => format!("the signal `{}`", graph[id].name),
        other => format!("`{}`", other.name(graph)),
    };
    let principals = || {
        let principals = step.elements.iter().filter(|&&id| !graph[id].kind.is_junction());
        let names = listed(principals.map(|&id| &graph[id].name));
        if names.is_empty() { "these signals and junctions".into() } else { names }
    };
    capitalised(match step.cause {
        Cause::Rate => match state.origin {
            Origin::Store(variable) | Origin::Junction(variable) => {
                let [stored, rate] =
                    if variable.role == Role::Momentum { ["momentum", "effort"] } else { ["displacement", "flow"] };
                let owner = described(graph, variable.element);
                let bond = numbered(graph, &step.bonds);
                format!("the {stored} of {owner} is the integral of the {rate} on {bond}.")
            }
            _ => format!("the state is the integral of a variable of {}.", numbered(graph, &step.bonds)),
        },
        Cause::Law(Owner::Element(id)) => match graph[id].kind.shared() {
            Some(Role::Effort) => format!("the flows into {} equal the flows out.", described(graph, id)),
            Some(_) => format!("the efforts into {} equal the efforts out.", described(graph, id)),
            None if graph[id].kind.is_source() => format!("{} sets its bond's variable.", described(graph, id)),
            None => format!("the law of {}.", described(graph, id)),
        },
        Cause::Law(owner) => format!("the definition of {}.", subject(owner)),
        Cause::Shared(id) => {
            let variable = if graph[id].kind.shared() == Some(Role::Flow) { "flow" } else { "effort" };
            format!("All bonds of {} have one {variable}.", described(graph, id))
        }
        Cause::Dependent(Owner::Element(id)) if graph[id].kind.is_store() => {
            format!(
                "{} is in derivative causality: the graph ties it to the states and inputs, and the tie is differentiated.",
                described(graph, id)
            )
        }
        Cause::Dependent(owner) => format!("{} takes a rate, so what it reads is differentiated.", subject(owner)),
        Cause::Loop => format!("the laws of {} form an algebraic loop, and are solved together.", principals()),
        Cause::Numeric => {
            format!("the laws of {} have no closed form in this causality, and are solved numerically.", principals())
        }
        Cause::Rest => "the other laws are put in at once.".into(),
    })
}
