//! A system's equations as people read them: collected by state and input, in text and LaTeX.

mod characteristic;
mod energy;
mod explicit;
mod matrices;
mod record;
mod show;
#[cfg(test)]
mod tests;

use characteristic::Characteristic;
use energy::EnergyBalance;
use halfarrow_core::graph::{Graph, Role, SignalId, Variable};
use halfarrow_core::system::{Delay, Dynamics, Exit, Implicit, Origin, Quadrature, Update};
use halfarrow_model::diagnostic::Diagnostic;
pub use halfarrow_symbolic::Notation;
use halfarrow_symbolic::{Arena, Collector, Expr, Function, Node, Substitution, Symbol};
use matrices::Matrices;
pub use matrices::StateSpace;
use rustc_hash::FxHashSet;

use crate::linear::{approximate_delays, close_linear_loops};
use crate::printing::{Naming, Page};
use crate::system::AnalysisSystem;

/// Up to this order, the matrices come with their characteristic polynomial.
const SHORT_ORDER: usize = 6;

/// The rate of each state, with the dependent stores, signals and outputs, and whatever else they read.
pub fn state_equations(graph: &Graph, system: &AnalysisSystem) -> StateEquations {
    let mut arena = system.arena.clone();
    let content = Content::gather(&mut arena, graph, system, None);
    content.finish(arena, graph, system)
}

/// What to give beside the state equations. All but the energy need a linear system with no delay.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Extras {
    /// A, B, C and D. With no outputs, the linear signals serve as such.
    pub matrices: bool,
    pub characteristic: bool,
    /// The Routh–Hurwitz conditions on the characteristic polynomial, and that too.
    pub routh: bool,
    /// The stored energy H, and its rate as the power supplied less the losses.
    pub energy: bool,
}

/// The same with more, within `budget` multiplications.
pub fn equations_with(
    graph: &Graph,
    system: &AnalysisSystem,
    extras: Extras,
    budget: usize,
) -> Result<StateEquations, Diagnostic> {
    let mut arena = system.arena.clone();
    let matrices = extras.matrices.then(|| Matrices::find(&mut arena, graph, system, budget)).transpose()?;
    let characteristic = (extras.characteristic || extras.routh)
        .then(|| Characteristic::find(&mut arena, graph, system, extras.routh, budget))
        .transpose()?;
    let energy = extras.energy.then(|| EnergyBalance::new(&mut arena, graph, system));
    let content = Content { matrices, characteristic, ..Content::gather(&mut arena, graph, system, energy) };
    Ok(content.finish(arena, graph, system))
}

/// As users get them. Where the extras cannot have delays, these are Padé approximants, with a warning.
pub fn equations_as_asked(
    graph: &Graph,
    system: &AnalysisSystem,
    extras: Extras,
    pade_order: usize,
    budget: usize,
) -> Result<(StateEquations, Option<Diagnostic>), Diagnostic> {
    let must_approximate = (extras.matrices || extras.characteristic || extras.routh) && !system.delays.is_empty();
    let undelayed = must_approximate.then(|| approximate_delays(graph, system, pade_order)).transpose()?;
    let system = undelayed.as_ref().map_or(system, |undelayed| &undelayed.system);
    let characteristic = extras.characteristic || (extras.matrices && (1..=SHORT_ORDER).contains(&system.order));
    let equations = equations_with(graph, system, Extras { characteristic, ..extras }, budget)?;
    Ok((equations, undelayed.and_then(|undelayed| undelayed.warning)))
}

#[derive(Clone, Debug)]
pub struct StateEquations {
    page: Page,
    content: Content,
}

type Named = (String, Expr);

#[derive(Clone, Debug)]
struct Content {
    mode: Option<String>,
    /// Each switch, the mode that it goes to, and the condition.
    exits: Vec<(String, String, Expr)>,
    inputs: Vec<String>,
    /// Under the names of their states.
    rates: Vec<Named>,
    dependent: Vec<Named>,
    signals: Vec<Named>,
    outputs: Vec<Named>,
    held: Vec<(String, Update)>,
    delays: Vec<Delay>,
    implicit: Vec<Implicit>,
    quadratures: Vec<Quadrature>,
    matrices: Option<Matrices>,
    characteristic: Option<Characteristic>,
    energy: Option<EnergyBalance>,
}

impl Content {
    fn gather(arena: &mut Arena, graph: &Graph, system: &AnalysisSystem, energy: Option<EnergyBalance>) -> Self {
        let name = |symbol: Symbol| system.arena.name(symbol).to_string();
        let signals = graph.signals.iter().map(|signal| signal.name.clone()).zip(system.signals.iter().copied());
        let signals =
            signals.enumerate().filter(|pair| !system.is_left_out(graph, SignalId(pair.0))).map(|pair| pair.1);
        let is_itself = |(text, value): &Named| arena.as_symbol(*value).is_some_and(|symbol| name(symbol) == *text);
        let mode = system.mode.as_ref().filter(|_| !graph.switched.is_empty());
        let exit = |exit: &Exit| {
            let to = &graph.modes(graph.switched[exit.switch])?.all[usize::from(exit.to)].name;
            (exit.when != Expr::ZERO).then(|| (graph.switch_name(exit.switch).to_owned(), to.clone(), exit.when))
        };
        let mut content = Self {
            mode: mode.map(|mode| graph.mode_text(mode)),
            exits: system.exits.iter().filter(|_| mode.is_some()).filter_map(exit).collect(),
            inputs: graph.inputs.iter().map(|input| input.name.clone()).collect(),
            rates: system.states().iter().map(|state| (name(state.symbol), state.rate)).collect(),
            dependent: system.dependent_stores().map(|store| (name(store.symbol), store.value)).collect(),
            signals: signals.filter(|signal| !is_itself(signal)).collect(),
            outputs: graph.outputs.iter().map(|output| output.name.clone()).zip(system.outputs.clone()).collect(),
            held: system.discretes.iter().map(|held| (name(held.symbol), held.update.clone())).collect(),
            delays: system.delays.clone(),
            implicit: Vec::new(),
            quadratures: Vec::new(),
            matrices: None,
            characteristic: None,
            energy,
        };
        if system.integrals.is_empty() && graph.signals.is_empty() && graph.outputs.is_empty() {
            content.outputs = resistor_variables(graph, system);
        }
        let (mut loops, unsolved) = close_loops(arena, system, content.expressions().collect());
        let mut collector = Collector::default();
        let mut read = FxHashSet::default();
        let mut tidy = |expr: &mut Expr, read: &mut FxHashSet<Expr>| {
            let explicit = loops.apply(arena, *expr);
            *expr = collector.tidy(arena, explicit);
            if !unsolved.is_empty() || !system.quadratures.is_empty() {
                read.extend(arena.pending(&[*expr], |node| !arena.varies(node) || read.contains(&node)));
            }
        };
        content.expressions().for_each(|expr| tidy(expr, &mut read));
        // Some serve only the start, a jump or the audit. Each reads only those before it.
        for quadrature in &system.quadratures {
            if read.contains(&quadrature.symbol.expr()) {
                let mut quadrature = quadrature.clone();
                tidy(&mut quadrature.integrand, &mut read);
                tidy(&mut quadrature.upper, &mut read);
                content.quadratures.push(quadrature);
            }
        }
        for block in unsolved.iter().rev() {
            if block.unknowns.iter().any(|unknown| read.contains(&unknown.expr())) {
                let mut block = block.clone();
                block.residuals.iter_mut().for_each(|residual| tidy(residual, &mut read));
                content.implicit.push(block);
            }
        }
        content.implicit.reverse();
        // One that is solved for numerically stands under that heading.
        content
            .dependent
            .retain(|(text, value)| arena.as_symbol(*value).is_none_or(|symbol| arena.name(symbol) != text));
        for (state, (_, rate)) in system.states().iter().zip(&mut content.rates) {
            if matches!(state.origin, Origin::Store(Variable { role: Role::Effort | Role::Flow, .. })) {
                *rate = over_shared_divisors(arena, *rate);
            }
        }
        content.exits.iter_mut().for_each(|exit| exit.2 = without_minus(arena, exit.2));
        content
    }

    fn finish(mut self, arena: Arena, graph: &Graph, system: &AnalysisSystem) -> StateEquations {
        let mut page = Page::with(arena, graph, system, Naming::WhereLong, self.expressions().collect(), Vec::new());
        self.characteristic.iter_mut().for_each(|characteristic| characteristic.arrange(&mut page));
        StateEquations { page, content: self }
    }

    fn expressions(&mut self) -> impl Iterator<Item = &mut Expr> {
        let named = [&mut self.rates, &mut self.dependent, &mut self.signals, &mut self.outputs].into_iter().flatten();
        let held = self.held.iter_mut().flat_map(|(_, update)| match update {
            Update::Mode { initial } => vec![initial],
            Update::Sample { input, period } => vec![input, period],
        });
        named
            .map(|(_, value)| value)
            .chain(held)
            .chain(self.exits.iter_mut().map(|exit| &mut exit.2))
            .chain(self.delays.iter_mut().flat_map(|delay| [&mut delay.input, &mut delay.time, &mut delay.initial]))
            .chain(self.implicit.iter_mut().flat_map(|block| &mut block.residuals))
            .chain(self.quadratures.iter_mut().flat_map(|integral| [&mut integral.integrand, &mut integral.upper]))
            .chain(self.matrices.iter_mut().flat_map(Matrices::expressions))
            .chain(self.characteristic.iter_mut().flat_map(Characteristic::expressions))
            .chain(self.energy.iter_mut().flat_map(EnergyBalance::expressions))
    }
}

/// Writes `-x > y` as `x < -y`.
fn without_minus(arena: &mut Arena, condition: Expr) -> Expr {
    let Node::Call(function @ (Function::Less | Function::Greater), sides) = arena.node(condition).clone() else {
        return condition;
    };
    if !arena.terms_of(&sides[0]).iter().all(|&term| arena.has_minus(term)) {
        return condition;
    }
    let negated = [sides[0], sides[1]].map(|side| arena.neg(side));
    arena.call(if function == Function::Less { Function::Greater } else { Function::Less }, &negated)
}

/// Solves the loops that `readers` read, as far as they have closed forms.
pub fn in_closed_form(arena: &mut Arena, system: &Dynamics, readers: &mut [Expr]) {
    close_loops(arena, system, readers.iter_mut().collect());
}

/// Returns the solution of the linear loops, and the other blocks.
fn close_loops(arena: &mut Arena, system: &Dynamics, mut readers: Vec<&mut Expr>) -> (Substitution, Vec<Implicit>) {
    let (mut loops, mut unsolved) = close_linear_loops(arena, system);
    let residuals = unsolved.iter_mut().flat_map(|block| &mut block.residuals);
    readers.iter_mut().map(|reader| &mut **reader).chain(residuals).for_each(|expr| *expr = loops.apply(arena, *expr));
    if !unsolved.is_empty() {
        let read_otherwise =
            Vec::from_iter(system.quadratures.iter().flat_map(|quadrature| [quadrature.integrand, quadrature.upper]));
        explicit::solve_on_paper(arena, &unsolved, readers, read_otherwise);
    }
    (loops, unsolved)
}

/// `(V - R*i)/L`, as the rate of an effort or a flow is written.
fn over_shared_divisors(arena: &mut Arena, sum: Expr) -> Expr {
    let terms = arena.terms_of(&sum).to_vec();
    let is_shared = |factor: &Expr| {
        arena.split_factor(*factor).1 == Expr::MINUS_ONE
            && terms.iter().all(|term| arena.split_term(term).1.contains(factor))
    };
    let mut shared = Vec::from_iter(arena.split_term(&terms[0]).1.iter().copied().filter(is_shared));
    if shared.is_empty() || terms.len() == 1 {
        return sum;
    }
    let divisor = arena.product(&shared);
    let rests = Vec::from_iter(terms.into_iter().map(|term| arena.div(term, divisor)));
    shared.push(arena.sum(&rests));
    arena.product(&shared)
}

/// What there is to show of a model with no store, when nothing else is asked for.
fn resistor_variables(graph: &Graph, system: &AnalysisSystem) -> Vec<Named> {
    let mut variables = Vec::new();
    for element in graph.element_ids().filter(|&id| graph[id].kind.is_plain_resistor()) {
        for (port, bond) in graph[element].ports.iter().enumerate() {
            let pair = system.bonds[bond.0];
            let named = |(role, value)| (graph.variable_name(Variable { element, role, port }), value);
            variables.extend([(Role::Effort, pair.effort), (Role::Flow, pair.flow)].map(named));
        }
    }
    variables
}
