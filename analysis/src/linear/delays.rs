//! Delays in linear results: a factor `exp(-T*s)` where that is exact, and otherwise a Padé approximant.

use halfarrow_core::graph::Graph;
use halfarrow_core::system::{Delay, Dynamics, Implicit, Integral, Origin, Update};
use halfarrow_model::diagnostic::{Code, Diagnostic, listed};
use halfarrow_model::text;
use halfarrow_model::text::OptionId;
use halfarrow_symbolic::{Arena, Derivative, Expr, Probe, Residue, Symbol};
use rustc_hash::FxHashMap;

use super::{Obstacle, SYMBOLIC_BUDGET, Values, generic_probe, solve_linear_loops};
use crate::system::AnalysisSystem;

pub const PADE_ORDER: usize = 2;
pub const MAX_PADE_ORDER: usize = 12;
const MAX_RATES: usize = 12;

/// A system with no delays.
#[derive(Clone, Debug)]
pub struct Undelayed {
    pub system: AnalysisSystem,
    /// The time in the factor that was taken out.
    pub factor: Option<Expr>,
    /// The delays that are now approximants, each with its states among the last.
    pub approximated: Vec<String>,
    /// That they are.
    pub warning: Option<Diagnostic>,
}

/// A delay whose time varies is linear only about an operating point.
pub fn require_fixed_delays(graph: &Graph, system: &Dynamics) -> Result<(), Diagnostic> {
    let Some(delay) = system.delays.iter().find(|delay| system.arena.varies(delay.time)) else { return Ok(()) };
    let name = &graph[delay.signal].name;
    let fault = Diagnostic::error(
        Code::Nonlinear,
        format!("the time of the delay `{name}` varies, so the model is not linear"),
    );
    Err(fault.naming([name]).with_hint(text!["take small signals about a point with ", OptionId::OperatingPoint]))
}

/// A change in a delay's time moves its output by the input's rate, which is zero only at rest.
pub(super) fn moving_delays(graph: &Graph, system: &Dynamics) -> Option<Diagnostic> {
    let names = Vec::from_iter(
        system.delays.iter().filter(|delay| system.arena.varies(delay.time)).map(|delay| &graph[delay.signal].name),
    );
    let message =
        format!("the time of {} keeps its value at the point, which is exact only in a steady state", listed(&names));
    (!names.is_empty()).then(|| Diagnostic::warning(Code::Approximate, message).naming(names))
}

/// Every delay becomes its Padé approximant of that order.
pub fn approximate_delays(graph: &Graph, system: &AnalysisSystem, order: usize) -> Result<Undelayed, Diagnostic> {
    replaced(
        graph,
        system,
        system.without_run_blocks(),
        &vec![Some(order); system.delays.len()],
        "it has no finite set of states",
    )
}

/// For the response of one output to one input, and no other.
pub(crate) fn separate_delays(
    graph: &Graph,
    original: &AnalysisSystem,
    input: usize,
    output: usize,
    order: usize,
) -> Result<Undelayed, Diagnostic> {
    let mut system = original.without_run_blocks();
    let paths = Paths::new(&system, input, output);
    let mut probe = generic_probe(&system.arena, &system);
    let is_between = paths.between();
    let common = paths.common_delay(&mut system, &is_between, &mut probe);
    let mut times = Vec::new();
    let treatment = |(node, delay): (usize, &Delay)| {
        let is_factor = || {
            let is_cyclic = reached(&paths.readers, &paths.readers[node], usize::MAX)[node];
            !is_cyclic && !reached(&paths.readers, &[paths.input], node)[paths.input + 1]
        };
        is_between[node].then(|| match common.is_some() || is_factor() {
            true => {
                times.push(delay.time);
                0
            }
            false => order,
        })
    };
    let orders = Vec::from_iter(system.delays.iter().enumerate().map(treatment));
    let factor = common.unwrap_or_else(|| system.arena.sum(&times));
    let undelayed = replaced(graph, original, system, &orders, "inside a loop or beside another path it is no factor")?;
    Ok(Undelayed { factor: Some(factor).filter(|&time| time != Expr::ZERO), ..undelayed })
}

/// What reads what. The nodes are the delays, then the states, held values and loops, then the input and the output.
struct Paths {
    readers: Vec<Vec<usize>>,
    input: usize,
}

impl Paths {
    fn new(system: &Dynamics, input: usize, output: usize) -> Self {
        let mut nodes: Vec<(Vec<Symbol>, Vec<Expr>)> = Vec::new();
        nodes.extend(system.delays.iter().map(|delay| (delay.symbols().collect(), vec![delay.input])));
        nodes.extend(system.states().iter().map(|state| (vec![state.symbol], vec![state.rate])));
        nodes.extend(system.discretes.iter().filter_map(|held| match held.update {
            Update::Sample { input, .. } => Some((vec![held.symbol], vec![input])),
            Update::Mode { .. } => None,
        }));
        nodes.extend(system.implicit.iter().map(|block| (block.unknowns.clone(), block.residuals.clone())));
        nodes.extend([(system.inputs[input].symbols.clone(), vec![]), (vec![], vec![system.outputs[output]])]);
        let places =
            nodes.iter().enumerate().flat_map(|(place, node)| node.0.iter().map(move |&symbol| (symbol, place)));
        let places = FxHashMap::from_iter(places);
        let mut readers = vec![Vec::new(); nodes.len()];
        for (place, (_, roots)) in nodes.iter().enumerate() {
            system
                .arena
                .variables(roots)
                .iter()
                .filter_map(|read| places.get(read))
                .for_each(|&at| readers[at].push(place));
        }
        Self { readers, input: nodes.len() - 2 }
    }

    fn between(&self) -> Vec<bool> {
        let mut reads = vec![Vec::new(); self.readers.len()];
        self.readers.iter().enumerate().for_each(|(at, all)| all.iter().for_each(|&reader| reads[reader].push(at)));
        let is_seen = reached(&reads, &[self.input + 1], usize::MAX);
        reached(&self.readers, &[self.input], usize::MAX).into_iter().zip(is_seen).map(|(a, b)| a && b).collect()
    }

    /// The delay from the input to the output, if it is the same by every way.
    fn common_delay(&self, system: &mut Dynamics, is_between: &[bool], probe: &mut Probe) -> Option<Expr> {
        let mut arrivals: Vec<Option<(Expr, Residue)>> = vec![None; self.readers.len()];
        let mut waiting = vec![(self.input, Expr::ZERO)];
        while let Some((node, time)) = waiting.pop() {
            let value = probe.value(&system.arena, time);
            if let Some((_, known)) = arrivals[node] {
                (known == value).then_some(())?;
                continue;
            }
            arrivals[node] = Some((time, value));
            let time = system.delays.get(node).map_or(time, |delay| system.arena.add(time, delay.time));
            waiting.extend(self.readers[node].iter().filter(|&&next| is_between[next]).map(|&next| (next, time)));
        }
        Some(arrivals[self.input + 1].map_or(Expr::ZERO, |arrival| arrival.0))
    }
}

fn reached(edges: &[Vec<usize>], starts: &[usize], avoiding: usize) -> Vec<bool> {
    let mut is_reached = vec![false; edges.len()];
    let mut waiting = starts.to_vec();
    while let Some(node) = waiting.pop() {
        if node != avoiding && !std::mem::replace(&mut is_reached[node], true) {
            waiting.extend(&edges[node]);
        }
    }
    is_reached
}

/// By delay, the order of its approximant: 0 passes the input on at once, and `None` passes nothing.
fn replaced(
    graph: &Graph,
    original: &AnalysisSystem,
    mut system: Dynamics,
    orders: &[Option<usize>],
    why: &str,
) -> Result<Undelayed, Diagnostic> {
    require_fixed_delays(graph, &system)?;
    let mut arena = std::mem::take(&mut system.arena);
    let (mut loops, unsolved) = solve_linear_loops(&mut arena, &system, SYMBOLIC_BUDGET);
    (system.implicit, system.arena) = (unsolved.into_iter().map(|(block, _)| block.clone()).collect(), arena);
    system.rewrite(|arena, expr| loops.apply(arena, expr));

    // The approximant divides by the time.
    let mut arena = system.arena.clone();
    let mut numbers = Values::new(&mut arena, &system);
    let mut left_out = Vec::new();
    let orders = Vec::from_iter(system.delays.iter().zip(orders).map(|(delay, &order)| {
        let is_nothing = order > Some(0) && numbers.number(&mut arena, delay.time) == 0.0;
        left_out.extend(is_nothing.then(|| &graph[delay.signal].name));
        if is_nothing { Some(0) } else { order }
    }));
    let mut delays = std::mem::take(&mut system.delays);
    let mut states = Vec::new();
    let mut approximated = Vec::new();
    let values = Vec::from_iter(delays.iter().zip(&orders).map(|(delay, order)| {
        approximated.extend(order.filter(|&order| order > 0).map(|_| graph[delay.signal].name.clone()));
        order.map_or(Expr::ZERO, |order| approximant(&mut system.arena, delay, order, &mut states))
    }));
    let first = system.order;
    system.order += states.len();
    system.integrals.splice(first..first, states);
    let owners = Vec::from_iter(delays.iter().map(|delay| graph[delay.signal].name.clone()));
    let mut block = Implicit { unknowns: Vec::new(), residuals: Vec::new(), guesses: Vec::new(), owners };
    // A delay's rate may need those of the delays before it.
    let mut values = Vec::from_iter(values.into_iter().map(|value| vec![value]));
    while let Some(next) = (0..delays.len()).find(|&at| values[at].len() <= delays[at].rates.len()) {
        if values[next].len() > MAX_RATES {
            let name = &graph[delays[next].signal].name;
            let message = format!("the delay `{name}` reads its own rate, so it has no approximant with states");
            return Err(Diagnostic::error(Code::Unsupported, message)
                .naming([name])
                .with_hint("filter the derivative"));
        }
        let rate = rate(&mut system, &mut delays, values[next][values[next].len() - 1]);
        values[next].push(rate);
    }
    for (symbol, value) in delays.iter().zip(values).flat_map(|(delay, values)| delay.symbols().zip(values)) {
        block.unknowns.push(symbol);
        block.residuals.push(system.arena.sub(symbol.expr(), value));
        block.guesses.push(Expr::ZERO);
    }
    let order = orders.iter().flatten().copied().max().unwrap_or_default();
    if !delays.is_empty() {
        system.implicit.insert(0, block);
        let mut arena = std::mem::take(&mut system.arena);
        let unsolved = solve_linear_loops(&mut arena, &system, SYMBOLIC_BUDGET).1;
        if unsolved.iter().any(|(block, why)| block.unknowns[0] == delays[0].symbol && *why == Obstacle::Budget) {
            let message = format!(
                "with an approximant of order {order}, the loop through {} has no solution",
                listed(&approximated)
            );
            let hint = text!["try ", OptionId::PadeOrder.with(order + 1)];
            return Err(Diagnostic::error(Code::Singular, message).naming(approximated).with_hint(hint));
        }
        system.arena = arena;
    }
    let warning = (!approximated.is_empty()).then(|| {
        let message =
            format!("the delay in {} is a Padé approximant of order {order}, since {why}", listed(&approximated));
        let hint = text![
            "it holds while the frequency in rad/s times the delay is below about the order; ",
            OptionId::PadeOrder,
            " raises that"
        ];
        Diagnostic::warning(Code::Approximate, message).naming(&approximated).with_hint(hint)
    });
    let warning = warning.or_else(|| {
        let message = format!("the delay in {} has the value 0, and is left out", listed(&left_out));
        (!left_out.is_empty()).then(|| Diagnostic::warning(Code::Approximate, message).naming(left_out))
    });
    Ok(Undelayed { system: original.with_dynamics(system), factor: None, approximated, warning })
}

/// `Q(-T*s)/Q(T*s)` in controllable canonical form, with time counted in delays.
fn approximant(arena: &mut Arena, delay: &Delay, order: usize, states: &mut Vec<Integral>) -> Expr {
    let name = arena.name(delay.symbol).to_owned();
    let symbols = Vec::from_iter((1..=order).map(|number| arena.variable(&format!("{name}.x{number}"))));
    let mut weights = vec![Expr::ONE; order + 1];
    for k in (0..order).rev() {
        let step = arena.ratio(((2 * order - k) * (k + 1)) as i64, (order - k) as i64);
        weights[k] = arena.mul(weights[k + 1], step);
    }
    let mut chain = Vec::from_iter(symbols.iter().map(|symbol| symbol.expr()));
    let feedback = arena.dot(weights.iter().copied().zip(chain.iter().copied()));
    chain.push(arena.sub(delay.input, feedback));
    for (&symbol, &next) in symbols.iter().zip(&chain[1..]) {
        let rate = arena.div(next, delay.time);
        states.push(Integral { symbol, origin: Origin::Signal(delay.signal), value: symbol.expr(), rate });
    }
    weights.iter_mut().skip(1).step_by(2).for_each(|weight| *weight = arena.neg(*weight));
    arena.dot(weights.into_iter().zip(chain))
}

/// A variable whose rate is not known gets a new symbol for it, which is linear only for an input or a delay.
fn rate(system: &mut Dynamics, delays: &mut [Delay], expr: Expr) -> Expr {
    let rates = Vec::from_iter(system.arena.variables(&[expr]).into_iter().map(|read| {
        let inputs = system.inputs.iter().flat_map(|input| input.symbols.windows(2).map(|pair| (pair[0], pair[1])));
        let mut chains = inputs.chain(delays.iter().flat_map(|delay| delay.symbols().zip(delay.rates.iter().copied())));
        let known = (chains.find(|pair| pair.0 == read).map(|pair| pair.1.expr()))
            .or_else(|| system.states().iter().find(|state| state.symbol == read).map(|state| state.rate))
            .or((read == system.time).then_some(Expr::ONE));
        drop(chains);
        let rate = known.unwrap_or_else(|| {
            let new = system.arena.variable(&format!("der({})", system.arena.name(read)));
            system
                .inputs
                .iter_mut()
                .filter(|input| input.symbols.contains(&read))
                .for_each(|input| input.symbols.push(new));
            delays
                .iter_mut()
                .filter(|delay| delay.symbols().any(|symbol| symbol == read))
                .for_each(|delay| delay.rates.push(new));
            new.expr()
        });
        (read, rate)
    }));
    Derivative::new(&system.arena, rates).apply(&mut system.arena, expr)
}
