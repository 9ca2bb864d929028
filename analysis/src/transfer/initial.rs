//! The Laplace transform of the response from the initial values, with every input at zero. It is the transfer function from an
//! impulse that puts each state where it starts.

use halfarrow_core::graph::{self, Graph};
use halfarrow_core::system::{Dynamics, Input, Integral, Origin, Parameter, RunSystem};
use halfarrow_model::diagnostic::{Code, Diagnostic};
use halfarrow_symbolic::{Arena, Expr, Substitution, Symbol};

use crate::linear::{Values, close_linear_loops};
use crate::system::AnalysisSystem;

/// With that impulse as the last input. If the model starts at rest, each state starts at a symbol such as `m.p_0`.
pub fn with_initial_impulse(graph: &Graph, system: &RunSystem) -> Result<(Graph, AnalysisSystem), Diagnostic> {
    let mut driven = Dynamics::clone(system);
    let mut starts = starts(&mut driven.arena, system);
    let read = read_by_outputs(system);
    let refusal = |cause: String| {
        Err(Diagnostic::error(Code::Unsupported, format!("{cause}, so there is no transform"))
            .with_hint("`simulate` gives the response"))
    };
    if let Some(delay) = system.delays.iter().find(|delay| delay.initial != Expr::ZERO && read.contains(&delay.symbol))
    {
        return refusal(format!(
            "the delay `{}` has an initial value, which stands for its whole past",
            graph[delay.signal].name
        ));
    }
    for (state, start) in system.states().iter().zip(&mut starts) {
        if !read.contains(&state.symbol) {
            *start = Expr::ZERO;
        } else if driven.arena.varies(*start) {
            return refusal(format!("the initial value of `{}` has no closed form", system.arena.name(state.symbol)));
        }
    }
    let Some(unit) = constants_as_state(&mut driven, &read) else {
        return refusal("a law reads the time, and a transform takes only inputs and constants".into());
    };
    if unit.is_none() && starts.iter().all(|&start| start == Expr::ZERO) {
        for (start, state) in starts.iter_mut().zip(system.states()) {
            let symbol = driven.arena.parameter(&format!("{}_0", system.arena.name(state.symbol)));
            driven.parameters.push(Parameter { symbol, value: None, is_plain: true });
            *start = symbol.expr();
        }
    }
    starts.extend(unit.map(|_| Expr::ONE));
    let impulse = driven.arena.variable("initial values");
    for (state, start) in driven.integrals.iter_mut().zip(starts) {
        state.rate = driven.arena.dot([(Expr::ONE, state.rate), (start, impulse.expr())]);
    }
    driven.inputs.push(Input { symbols: vec![impulse], waveform: None });
    let input = graph::Input { name: "initial values".into(), waveform: None, source: None };
    Ok((graph.clone().with_ends(vec![input], Vec::new()), AnalysisSystem::from(system).with_dynamics(driven)))
}

/// The variables on which the outputs depend, however indirectly.
fn read_by_outputs(system: &Dynamics) -> Vec<Symbol> {
    let mut roots = system.outputs.clone();
    loop {
        let read = system.variables_read(&roots);
        let rates = system.states().iter().map(|state| (state.symbol, state.rate));
        let laws = rates.chain(system.delays.iter().map(|delay| (delay.symbol, delay.input)));
        let more = Vec::from_iter(laws.filter(|law| read.contains(&law.0) && !roots.contains(&law.1)).map(|law| law.1));
        if more.is_empty() {
            return read;
        }
        roots.extend(more);
    }
}

/// A constant in a law, such as a spring's natural length, acts as a step. So each is multiplied by one more state, which is 1
/// throughout. Gives that state if it is needed, and `None` if such a term changes with time.
fn constants_as_state(system: &mut Dynamics, read: &[Symbol]) -> Option<Option<Symbol>> {
    let mut arena = std::mem::take(&mut system.arena);
    let unit = arena.variable("1");
    let mut solved = close_linear_loops(&mut arena, system).0;
    let variables = read.iter().filter(|&&symbol| symbol != system.time);
    let mut at_rest = Substitution::new(&arena, variables.map(|&symbol| (symbol, Expr::ZERO)));
    let rates = system.integrals[..system.order].iter_mut().map(|state| (state.symbol, &mut state.rate));
    let laws = rates.chain(system.delays.iter_mut().map(|delay| (delay.symbol, &mut delay.input)));
    let mut origin = None;
    for expr in laws.filter(|law| read.contains(&law.0)).map(|law| law.1).chain(&mut system.outputs) {
        let whole = solved.apply(&mut arena, *expr);
        let constant = at_rest.apply(&mut arena, whole);
        (!arena.varies(constant)).then_some(())?;
        if constant != Expr::ZERO {
            *expr = arena.dot([(Expr::ONE, whole), (Expr::MINUS_ONE, constant), (constant, unit.expr())]);
            origin = Some(Origin::Differentiated);
        }
    }
    system.arena = arena;
    Some(origin.map(|origin| {
        system.integrals.insert(system.order, Integral { symbol: unit, origin, value: unit.expr(), rate: Expr::ZERO });
        system.order += 1;
        unit
    }))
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
