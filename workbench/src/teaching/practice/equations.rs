//! Marks state equations, in whatever states the student has chosen. Both sides of each become outputs of the model,
//! which puts them in terms of its own states.

use halfarrow_analysis::equations::in_closed_form;
use halfarrow_core::derive::derive_system;
use halfarrow_core::graph::{ElementId, Formula, Graph, Law, Role, SignalId, SignalLaw, Term, Variable};
use halfarrow_core::system::System;
use halfarrow_core::{Analysis, analyse};
use halfarrow_model::Model;
use halfarrow_model::diagnostic::{Code, listed};
use halfarrow_model::words::counted;
use halfarrow_symbolic::{Arena, Expr, Node, Substitution, Symbol, Tree};

use super::difference::{are_close, are_equal, flaw, put_in_numbers, redundant, spell_out};
use super::notation::{Equation, Vocabulary, equations_in, has_rate};
use super::{Mark, Verdict};

/// Each line takes an analysis of the model.
const MAX_LINES: usize = 100;
/// Signals are looked into by recursion.
const MAX_SIGNALS: usize = 32;

/// Gives a mark for each equation, and then one for them all. Each state has an equal share of the credit, and an equation
/// with one wrong term earns half of that.
pub fn mark_equations(model: &Model, graph: &Graph, system: &System, text: &str) -> (Vec<Mark>, Mark) {
    if system.lacks_a_mode() {
        return (Vec::new(), Mark::unread(super::SWITCHED, None));
    }
    let mut lines = equations_in(text);
    if lines.len() > MAX_LINES {
        return (Vec::new(), Mark::unread(&format!("there are more than {MAX_LINES} equations"), None));
    }
    // A heading, a definition or a constraint beside the equations does no harm.
    if lines.iter().any(|line| has_rate(line)) {
        lines.retain(|line| has_rate(line));
    }
    let vocabulary = Vocabulary::new(model, graph);
    let answers = Vec::from_iter(lines.iter().map(|line| Answer::read(model, &vocabulary, line)));
    let states = Vec::from_iter(answers.iter().flatten().map(|answer| answer.state.clone()));
    let mark = |answer: &Result<Answer, Mark>| answer.as_ref().map_err(Mark::clone)?.mark(model, system, &states);
    let marks = Vec::from_iter(answers.iter().map(|answer| mark(answer).unwrap_or_else(|mark| mark)));
    let credits = answers.iter().zip(&marks).filter(|(answer, _)| answer.is_ok()).map(|(_, mark)| mark.credit);
    let earned = independent_credit(model, &states, credits.collect());
    let whole = match marks.iter().map(|mark| mark.verdict).max() {
        Some(verdict @ (Verdict::Wrong | Verdict::Unmarked)) => {
            let right = marks.iter().filter(|mark| mark.verdict == Verdict::Right).count();
            Mark::new(verdict, format!("Right so far: {right} of {}.", counted(marks.len(), "equation")))
        }
        _ => mark_states(model, system.order, &states).unwrap_or_else(|mark| mark),
    };
    let credit =
        if whole.verdict == Verdict::Right { 1.0 } else { earned / lines.len().max(system.order).max(1) as f64 };
    (marks, whole.worth(credit))
}

/// The sum of the credits of states that are not tied to better ones.
fn independent_credit(model: &Model, states: &[String], credits: Vec<f64>) -> f64 {
    let Ok((system, mut arena, values)) = in_states(model, states) else { return 0.0 };
    let mut ranked = Vec::from_iter(credits.into_iter().zip(values));
    ranked.sort_by(|a, b| b.0.total_cmp(&a.0));
    let mut kept = Vec::new();
    ranked.retain(|&(_, value)| {
        kept.push(value);
        redundant(&mut arena, &system, &kept).is_empty() || kept.pop().is_none()
    });
    ranked.iter().map(|pair| pair.0).sum::<f64>() + 0.0
}

/// The values of the student's states in terms of the model's.
fn in_states(model: &Model, states: &[String]) -> Result<(System, Arena, Vec<Expr>), Mark> {
    let (_, system) = solved(model, states)?;
    let mut arena = system.arena.clone();
    let mut values = system.outputs.clone();
    in_closed_form(&mut arena, &system, &mut values);
    Ok((system, arena, values))
}

struct Answer {
    state: String,
    right: String,
}

impl Answer {
    fn read(model: &Model, vocabulary: &Vocabulary, line: &str) -> Result<Self, Mark> {
        let Equation { state, rate, .. } = vocabulary.read_equation(line).map_err(|why| Mark::unread(&why, None))?;
        solved(model, std::slice::from_ref(&state)).map(|_| Self { state, right: rate })
    }

    /// `states` are all that the student has an equation for.
    fn mark(&self, model: &Model, plain: &System, states: &[String]) -> Result<Mark, Mark> {
        let outputs = [&[format!("der({})", self.state), self.right.clone()], states].concat();
        let (graph, system) = solved(model, &outputs)?;
        let formula = |index: usize| &graph.outputs[index].formula;
        let place = formula(0).leaves().find_map(element_of);
        let marked =
            |verdict, words: &str| Mark::new(verdict, format!("`der({})`: {words}.", self.state)).at(place, []);
        let chosen = Vec::from_iter((2..outputs.len()).flat_map(|index| formula(index).leaves()));
        if let Some(name) = stray(&graph, plain, &chosen, formula(1), &mut Vec::new()) {
            let words = format!("`{name}` is not a state, an input or a parameter, so there is more to put in");
            return Err(marked(Verdict::Wrong, &words));
        }

        let mut arena = system.arena.clone();
        let mut values = system.outputs.clone();
        in_closed_form(&mut arena, &system, &mut values);
        let arena = &mut arena;
        let mut expected = values[0];
        let mut given = values[1];
        let numeric = Vec::from_iter(system.implicit.iter().flat_map(|block| &block.unknowns).copied());
        if arena.variables(&[expected]).iter().any(|read| numeric.contains(read)) {
            return Err(marked(Verdict::Unmarked, "this rate has no closed form, so it cannot be marked"));
        }
        // An input that the answer does not name may be there as its waveform, as a weight is as `m*g`.
        let named = arena.variables(&[given]);
        let unnamed = system.inputs.iter().filter(|input| !input.symbols.iter().any(|symbol| named.contains(symbol)));
        let waveforms = unnamed
            .filter_map(|input| Some((input.symbols[0], input.waveform.filter(|&waveform| waveform != Expr::ZERO)?)));
        let mut driven = Substitution::new(arena, waveforms).apply(arena, expected);
        spell_out(arena, &system, &mut [&mut expected, &mut driven, &mut given]);
        if [expected, driven].into_iter().any(|expected| are_equal(arena, expected, given)) {
            return Ok(marked(Verdict::Right, "right"));
        }
        let has = |is_kind: fn(&Term) -> bool| formula(1).leaves().any(is_kind);
        let is_numeric =
            has(|term| matches!(term, Term::Quantity(_))) && !has(|term| matches!(term, Term::Parameter(_)));
        if is_numeric
            && put_in_numbers(arena, &system, &mut [&mut expected, &mut driven, &mut given])
            && [expected, driven].into_iter().any(|expected| are_equal(arena, expected, given))
        {
            return Ok(marked(Verdict::Right, "right, at this model's values"));
        }
        if [expected, driven].into_iter().any(|expected| is_rounded(arena, [expected, given])) {
            return Ok(marked(Verdict::Right, "right, but for rounding"));
        }
        let names =
            Vec::from_iter(states.iter().zip(&values[2..]).map(|(name, &value)| (name, arena.variables(&[value]))));
        let name_of = |arena: &Arena, variable: Symbol| {
            names.iter().find(|entry| entry.1 == [variable]).map_or(arena.name(variable), |entry| entry.0).to_owned()
        };
        let hints = [expected, driven].map(|expected| hints(arena, &system, [expected, given], name_of));
        // A weight written with the wrong sign would otherwise be called missing.
        let is_nearer = hints[1].len() < hints[0].len() || hints[1][0].contains("sign");
        let hints = &hints[usize::from(is_nearer)];
        let is_one_slip = hints.len() == 1 && !arena.variables(&[given]).is_empty();
        Ok(marked(Verdict::Wrong, &hints[0]).worth(if is_one_slip { 0.5 } else { 0.0 }))
    }
}

/// Whether the sides are smooth, and have terms that are all close.
fn is_rounded(arena: &mut Arena, sides: [Expr; 2]) -> bool {
    let is_piecewise = |&node: &Expr| matches!(arena.node(node), Node::Call(function, _) if function.is_piecewise());
    if arena.pending(&sides, |_| false).iter().any(is_piecewise) {
        return false;
    }
    let variables = arena.variables(&sides);
    let mut at_rest = Substitution::new(arena, variables.iter().map(|&variable| (variable, Expr::ZERO)));
    let slopes = Vec::from_iter(variables.iter().map(|&variable| sides.map(|side| arena.derivative(side, variable))));
    let constants = sides.map(|side| at_rest.apply(arena, side));
    slopes.into_iter().chain([constants]).all(|[expected, given]| are_close(arena, expected, given))
}

/// Units are not held against an answer: one in numbers has none, and a wrong one gets a better hint from its terms.
fn solved(model: &Model, outputs: &[String]) -> Result<(Graph, System), Mark> {
    let Analysis { graph, system, diagnostics, .. } = analyse(model, outputs);
    let system = match diagnostics.iter().find(|fault| fault.is_error() && fault.code != Code::UnitMismatch) {
        Some(fault) => return Err(Mark::refused(fault)),
        None => system.map_or_else(|| derive_system(&graph, None), Ok),
    };
    Ok((graph, system.map_err(|faults| Mark::refused(&faults[0]))?))
}

fn element_of(term: &Term) -> Option<ElementId> {
    if let Term::Variable(variable) = term { Some(variable.element) } else { None }
}

/// The first thing in a right-hand side that a finished derivation would have replaced.
fn stray(
    graph: &Graph,
    plain: &System,
    chosen: &[&Term],
    formula: &Formula,
    seen: &mut Vec<SignalId>,
) -> Option<String> {
    let is_state = |name: &str| plain.states().iter().any(|state| plain.arena.name(state.symbol) == name);
    let neighbours = |id: ElementId| graph[id].ports.iter().map(move |&bond| graph[graph[bond].other_end(id)].kind);
    match formula {
        Tree::Leaf(term) if chosen.contains(&term) => None,
        // A source that an input drives is as good as that input.
        &Tree::Leaf(Term::Variable(Variable { element, role, .. }))
            if let Law::Value(value) = &graph[element].law
                && graph[element].kind.imposed() == Some(role)
                && value.leaves().all(|term| !matches!(term, Term::Variable(_) | Term::Bond(..) | Term::Signal(_))) =>
        {
            None
        }
        &Tree::Leaf(Term::Variable(variable)) => {
            let kind = graph[variable.element].kind;
            let is_of_store = match variable.role {
                Role::Displacement | Role::Momentum => kind.is_store(),
                role @ (Role::Effort | Role::Flow) if kind.is_store() => {
                    halfarrow_core::causality::is_inertial(graph, variable.element, variable.port)
                        == (role == Role::Flow)
                }
                role if kind.shared() == Some(role) => {
                    neighbours(variable.element).any(|kind| kind.co_energy_variable() == Some(role))
                }
                _ => false,
            };
            Some(graph.variable_name(variable)).filter(|name| !is_of_store && !is_state(name))
        }
        &Tree::Leaf(Term::Bond(bond, role)) => Some(format!("{}.{}", graph[bond].name.as_ref()?, role.name())),
        // A signal is as good as what it reads. Each is looked into once, since they may read each other in a ring.
        &Tree::Leaf(Term::Signal(id)) => match &graph[id].block {
            SignalLaw::Expression(formula) if seen.len() > MAX_SIGNALS || !seen.contains(&id) => {
                seen.push(id);
                let is_stray = seen.len() > MAX_SIGNALS || stray(graph, plain, chosen, formula, seen).is_some();
                is_stray.then(|| graph[id].name.clone())
            }
            _ => None,
        },
        Tree::Rate(inner)
            if inner.leaves().any(|term| {
                matches!(term, Term::Variable(_) | Term::Bond(..) | Term::Signal(_) | Term::Memory(..))
            }) =>
        {
            Some("der(…)".into())
        }
        branch => branch.children().iter().find_map(|child| stray(graph, plain, chosen, child, seen)),
    }
}

/// One for each term that differs, by the variable that it reads, and at least one.
fn hints(
    arena: &mut Arena,
    system: &System,
    sides: [Expr; 2],
    name_of: impl Fn(&Arena, Symbol) -> String,
) -> Vec<String> {
    let opposite = arena.neg(sides[1]);
    let mut variables = arena.variables(&sides);
    if variables.len() != 1 && are_equal(arena, sides[0], opposite) {
        return vec!["every term has the wrong sign".into()];
    }
    variables.sort_by_key(|&variable| !system.states().iter().any(|state| state.symbol == variable));
    let hint = |variable: Symbol| {
        let [expected, given] = sides.map(|side| arena.derivative(side, variable));
        flaw(arena, expected, given).map(|words| format!("the term in `{}` {words}", name_of(arena, variable)))
    };
    let hints = Vec::from_iter(variables.into_iter().filter_map(hint));
    if hints.is_empty() {
        vec!["a constant term, or the point at which a law switches, is wrong".into()]
    } else {
        hints
    }
}

/// The equations are each right. Are these the states of the model?
fn mark_states(model: &Model, order: usize, states: &[String]) -> Result<Mark, Mark> {
    let (system, mut arena, values) = in_states(model, states)?;
    let tied = redundant(&mut arena, &system, &values);
    let has = format!("the model has {}", counted(order, "state"));
    Ok(match (tied.len(), states.len()) {
        (1, _) => Mark::new(Verdict::Wrong, format!("`{}` is no state: the inputs alone fix it.", states[tied[0]])),
        (2.., _) => {
            let names = listed(tied.iter().map(|&index| &states[index]));
            Mark::new(Verdict::Wrong, format!("{names} are tied to each other, so they cannot all be states."))
        }
        _ if system.order > order => {
            Mark::new(Verdict::Wrong, format!("One of these is an integral that nothing reads: {has}."))
        }
        (_, count) if count < order => Mark::new(Verdict::Unfinished, format!("Nothing is wrong so far, but {has}.")),
        (_, 0) => Mark::new(Verdict::Right, "Right: the model has no state, and so no state equation."),
        _ => Mark::new(Verdict::Right, "The state equations are right."),
    })
}
