//! The Laplace transform of the response from the initial values, with every input at zero. It is the transfer function from an
//! impulse that puts each state where it starts.

use halfarrow_core::graph::{self, Graph};
use halfarrow_core::system::{Dynamics, Input, Origin, Parameter, RunSystem};
use halfarrow_model::diagnostic::{Code, Diagnostic};
use halfarrow_symbolic::{Arena, Expr, Substitution};

use crate::linear::{Values, close_linear_loops};
use crate::system::AnalysisSystem;

/// With that impulse as the last input. If the model starts at rest, each state starts at a symbol such as `m.p_0`.
pub fn with_initial_impulse(graph: &Graph, system: &RunSystem) -> Result<(Graph, AnalysisSystem), Diagnostic> {
    let mut driven = Dynamics::clone(system);
    let mut starts = starts(&mut driven.arena, system);
    let unknown = system.states().iter().zip(&starts).find(|pair| driven.arena.varies(*pair.1));
    let unknown = unknown.map(|pair| system.arena.name(pair.0.symbol));
    let filled =
        system.delays.iter().find(|delay| delay.initial != Expr::ZERO).map(|delay| &graph[delay.signal].name[..]);
    if let Some(name) = unknown.or(filled) {
        let message = format!("the initial value of `{name}` is no impulse in closed form, so there is no transform");
        return Err(Diagnostic::error(Code::Unsupported, message).with_hint("`simulate` gives the response"));
    }
    if starts.iter().all(|&start| start == Expr::ZERO) {
        for (start, state) in starts.iter_mut().zip(system.states()) {
            let symbol = driven.arena.parameter(&format!("{}_0", system.arena.name(state.symbol)));
            driven.parameters.push(Parameter { symbol, value: None, is_plain: true });
            *start = symbol.expr();
        }
    }
    let impulse = driven.arena.variable("initial values");
    for (state, start) in driven.integrals.iter_mut().zip(starts) {
        state.rate = driven.arena.dot([(Expr::ONE, state.rate), (start, impulse.expr())]);
    }
    driven.inputs.push(Input { symbols: vec![impulse], waveform: None });
    let input = graph::Input { name: "initial values".into(), waveform: None, source: None };
    Ok((graph.clone().with_ends(vec![input], Vec::new()), AnalysisSystem::from(system).with_dynamics(driven)))
}

/// By state, its value just after the start, by the rules of a run.
fn starts(arena: &mut Arena, system: &RunSystem) -> Vec<Expr> {
    let mut solved = close_linear_loops(arena, system).0;
    let mut numbers = Values::new(arena, system);
    let inputs = system.inputs.iter().flat_map(|input| &input.symbols).chain([&system.time]);
    let silence = Vec::from_iter(inputs.map(|&symbol| (symbol, Expr::ZERO)));
    let mut at = |arena: &mut Arena, values: &[Expr], expr: Expr| {
        let integrals = system.integrals.iter().map(|integral| integral.symbol).zip(values.iter().copied());
        let expr = solved.apply(arena, expr);
        Substitution::new(arena, silence.iter().copied().chain(integrals)).apply(arena, expr)
    };
    let given = Vec::from_iter(system.start().given.iter().map(|&given| at(arena, &[], given)));
    let mut before = given.clone();
    for tie in &system.start().ties {
        let is_contradicted = tie.checks.iter().any(|check| {
            let terms = Vec::from_iter(check.terms.iter().map(|&term| {
                let term = at(arena, &given, term);
                numbers.number(arena, term)
            }));
            terms.iter().sum::<f64>().abs() > 1e-9 * terms.iter().fold(0.0, |most, term| term.abs().max(most))
        });
        for &(follower, value) in &tie.followers {
            if !is_contradicted || !matches!(system.integrals[follower].origin, Origin::Store(_)) {
                before[follower] = at(arena, &given, value);
            }
        }
    }
    let mut after = before.clone();
    system.jump().after.iter().for_each(|&(integral, value)| after[integral] = at(arena, &before, value));
    after.truncate(system.order);
    after
}
