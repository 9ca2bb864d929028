//! A system compiled once, to be run any number of times.

mod delays;
mod discrete;
pub mod jacobian;
pub mod outputs;
pub mod routine;
pub mod switches;

use halfarrow_core::graph::Graph;
use halfarrow_core::system::{Origin, System};
use halfarrow_symbolic::{Arena, Compiler, Derivative, Expr, Slot, Symbol};
use rustc_hash::FxHashSet;

use self::delays::Delays;
pub use self::discrete::Discrete;
use self::jacobian::Jacobian;
use self::routine::{Area, Block, Builder, Levels, Routine};
use self::switches::{Rewriter, Test};
use crate::{Measure, Statistic};

/// It holds no state of a run, so threads can share it.
pub struct Program<'a> {
    pub(crate) graph: &'a Graph,
    pub(crate) system: &'a System,
    pub(crate) compiler: Compiler,
    /// The parameters and inputs that a run reads and that have no value.
    pub(crate) missing: FxHashSet<Symbol>,
    pub(crate) time: Slot,
    /// Where the integrals begin in the memory; they lie side by side.
    pub(crate) first_integral: usize,
    /// 0 while the inputs are held for a steady state, and otherwise 1.
    pub(crate) moving: Slot,
    pub(crate) blocks: Vec<Block>,
    pub(crate) areas: Vec<Area>,
    pub(crate) rates: Routine,
    pub(crate) jacobian: Jacobian,
    /// By state: the stiffness or inverse inertance of a linear store, and otherwise zero.
    pub(crate) stiffnesses: Routine,
    /// By state: whether its rate is itself times something that varies, as a population's is.
    pub(crate) regrows: Vec<bool>,
    /// The values of the dependent integrals.
    pub(crate) dependents: Routine,
    /// Effort and flow, bond after bond.
    pub(crate) bonds: Routine,
    /// By store.
    pub(crate) energies: Routine,
    /// The margins of the system's ranges.
    pub(crate) ranges: Routine,
    /// The bases of roots, and for each how far below zero it may stray.
    pub(crate) roots: Routine,
    pub(crate) slacks: Vec<Slot>,
    /// The inputs and then the delays, each with its rates.
    pub(crate) inputs: Routine,
    pub(crate) outputs: Routine,
    pub(crate) output_names: Vec<String>,
    /// Whether each output is a multiple of one variable, and so cannot magnify the states' error.
    pub(crate) has_plain_outputs: bool,
    /// Each with its output.
    pub(crate) measures: Vec<(Measure, usize)>,
    /// The timed ones come first.
    pub(crate) switches: Vec<Switch>,
    pub(crate) timed_count: usize,
    /// The guards of the timed switches, and then their slopes.
    pub(crate) clocks: Routine,
    /// The guards of the other switches.
    pub(crate) guards: Routine,
    /// The angles whose sines, cosines or tangents those guards read.
    pub(crate) guard_angles: Routine,
    /// The angular frequencies of what drives the model.
    pub(crate) frequencies: Routine,
    pub(crate) is_driven: bool,
    pub(crate) discrete: Discrete,
    pub(crate) delays: Delays,
}

pub(crate) struct Switch {
    pub test: Test,
    pub guard: Slot,
    pub held: Slot,
    pub is_live: Slot,
    pub only_bends: bool,
    pub origin: Expr,
    /// The events whose conditions read it.
    pub events: Vec<usize>,
}

impl<'a> Program<'a> {
    pub fn compile(graph: &'a Graph, system: &'a System) -> Self {
        Self::measuring(graph, system.for_runs(), &[])
    }

    /// What each measure reads must be one of the graph's outputs. Its switching points are located, as the rates' are.
    pub(crate) fn measuring(graph: &'a Graph, system: &'a System, measures: &[Measure]) -> Self {
        let place = |measure: &Measure| graph.outputs.iter().position(|output| output.name == measure.output);
        let measures = Vec::from_iter(measures.iter().map(|own| (own.clone(), place(own).expect("it is an output"))));
        let mut arena = system.arena.clone();
        let moving = arena.variable("moving");
        let (mut levels, blocks) = (Levels::new(&system.implicit), system.implicit.iter().enumerate());
        let in_loops = blocks.flat_map(|(index, block)| levels.inside(&arena, &block.residuals, index)).collect();
        let mut rewriter = Rewriter::new(&mut arena, system, moving, in_loops);
        let can_vanish = delays::let_vanish(&mut arena, &mut rewriter, system);
        system.delays.iter().for_each(|delay| _ = rewriter.apply(&mut arena, delay.input));

        let rates: Vec<Expr> = system.states().iter().map(|state| rewriter.apply(&mut arena, state.rate)).collect();
        let dependents = system.integrals[system.order..].iter().map(|integral| integral.value);
        let dependents: Vec<Expr> = dependents.map(|value| rewriter.apply(&mut arena, value)).collect();
        let bonds = system.bonds.iter().flat_map(|pair| [pair.effort, pair.flow]);
        let bonds: Vec<Expr> = bonds.map(|value| rewriter.apply(&mut arena, value)).collect();
        let conditions = system.events.iter().map(|event| event.when).chain(system.assumptions.iter().copied());
        let conditions: Vec<Expr> = conditions.map(|condition| rewriter.condition(&mut arena, condition)).collect();
        for (_, output) in measures.iter().filter(|pair| pair.0.statistic != Statistic::Final) {
            rewriter.apply(&mut arena, system.outputs[*output]);
        }
        for block in system.implicit.iter().rev() {
            if block.unknowns.iter().any(|&unknown| rewriter.has_met(unknown)) {
                block.residuals.iter().for_each(|&residual| _ = rewriter.apply(&mut arena, residual));
            }
        }
        rewriter.is_watching = false;
        let (mut implicit, mut quadratures) = (system.implicit.clone(), system.quadratures.clone());
        let in_blocks = implicit.iter_mut().flat_map(|block| block.residuals.iter_mut().chain(&mut block.guesses));
        for expr in in_blocks.chain(quadratures.iter_mut().flat_map(|area| [&mut area.integrand, &mut area.upper])) {
            *expr = rewriter.apply(&mut arena, *expr);
        }

        let mut compiler = Compiler::default();
        let time = compiler.slot(&arena, system.time.expr());
        system.integrals.iter().for_each(|integral| _ = compiler.slot(&arena, integral.symbol.expr()));
        for parameter in &system.parameters {
            match parameter.value {
                Some(value) => compiler.define(&arena, parameter.symbol, value),
                None => _ = compiler.slot(&arena, parameter.symbol.expr()),
            }
        }
        let mut builder = Builder::new(arena, compiler, implicit, &quadratures);
        let (output_names, outputs): (Vec<String>, Vec<Expr>) = match &graph.outputs[..] {
            [] => outputs::defaults(graph, system).into_iter().map(|(name, _, value)| (name, value)).unzip(),
            asked => (asked.iter().map(|output| output.name.clone()).collect(), system.outputs.clone()),
        };
        let is_plain = |output: &Expr| {
            let arena = &builder.arena;
            let varying = Vec::from_iter(arena.split_term(output).1.iter().filter(|&&factor| arena.varies(factor)));
            varying.len() < 2
                && varying.iter().all(|&&factor| arena.as_symbol(factor).is_some())
                && system.implicit.is_empty()
        };
        let has_plain_outputs = outputs.iter().all(is_plain);
        let outputs = builder.rewritten(&mut rewriter, outputs);
        let energies = builder.rewritten(&mut rewriter, system.stores.iter().map(|store| store.energy));
        let ranges = builder.rewritten(&mut rewriter, system.ranges.iter().map(|range| range.margin));
        let discrete = Discrete::compile(&mut builder, &mut rewriter, system, &rates, &conditions);

        let delays = Delays::compile(&mut builder, &mut rewriter, system, can_vanish);

        let mut found = std::mem::take(&mut rewriter.switches);
        found.sort_by_key(|switch| !switch.is_timed);
        let timed_count = found.partition_point(|switch| switch.is_timed);
        let guards: Vec<Expr> = found.iter().map(|switch| switch.guard).collect();
        let mut by_time = Derivative::new(&builder.arena, [(system.time, Expr::ONE)]);
        let mut slopes = |exprs: &[Expr]| -> Vec<Expr> {
            exprs.iter().map(|&expr| by_time.apply(&mut builder.arena, expr)).collect()
        };
        let clocks = [&guards[..timed_count], &slopes(&guards[..timed_count])].concat();
        let frequencies = slopes(&rewriter.phases);
        let angles = switches::angles(&builder.arena, &guards[timed_count..]);
        let read_by_event = conditions[..system.events.len()].iter().map(|&condition| builder.gather(&[condition]).0);
        let read_by_event: Vec<FxHashSet<Expr>> = read_by_event.map(FxHashSet::from_iter).collect();
        let switches = found.iter().map(|switch| Switch {
            test: switch.test,
            guard: builder.slot(switch.guard),
            held: builder.slot(switch.held.expr()),
            is_live: builder.slot(switch.is_live.expr()),
            only_bends: switch.only_bends,
            origin: switch.origin,
            events: (0..system.events.len()).filter(|&at| read_by_event[at].contains(&switch.guard)).collect(),
        });
        let switches = switches.collect();

        let states: Vec<Symbol> = system.states().iter().map(|state| state.symbol).collect();
        let stiffnesses = stiffnesses(graph, system, &mut builder);
        let mut program = Self {
            graph,
            system,
            time,
            first_integral: time.index() + 1,
            moving: builder.slot(moving.expr()),
            areas: quadratures.iter().map(|quadrature| builder.area(quadrature)).collect(),
            rates: builder.routine(&rates),
            jacobian: builder.jacobian(&rates, &states),
            stiffnesses: builder.routine(&stiffnesses),
            regrows: regrowing(&mut builder.arena, &rates, &states),
            roots: builder.routine(&Vec::from_iter(rewriter.roots.iter().map(|root| root.0))),
            slacks: rewriter.roots.iter().map(|root| builder.slot(root.1.expr())).collect(),
            dependents: builder.routine(&dependents),
            bonds: builder.routine(&bonds),
            energies,
            ranges,
            outputs,
            output_names,
            has_plain_outputs,
            measures,
            switches,
            timed_count,
            clocks: builder.routine(&clocks),
            guards: builder.routine(&guards[timed_count..]),
            guard_angles: builder.routine(&angles),
            frequencies: builder.routine(&frequencies),
            is_driven: rewriter.is_driven || timed_count < guards.len(),
            discrete,
            delays,
            missing: missing(system, &builder),
            inputs: Routine::default(),
            blocks: vec![],
            compiler: Compiler::default(),
        };
        // After `missing`, since an input that nothing reads needs no value.
        program.inputs = builder.rewritten(&mut rewriter, program.input_symbols().map(Symbol::expr));
        Self { blocks: builder.blocks, compiler: builder.compiler, ..program }
    }

    /// Whether the rates are linear between edges in time, and nothing between those edges is wanted. The exponential
    /// costs more than steps do where there are many states, or the many short legs of a sampled model.
    pub(crate) fn suits_exact_solution(&self) -> bool {
        let System { order, delays, ranges, .. } = self.system;
        (self.jacobian.is_constant && !self.is_driven && delays.is_empty() && ranges.is_empty())
            && (*order <= 12 && self.discrete.samples.is_empty())
            && self.measures.iter().all(|(measure, _)| measure.statistic == Statistic::Final)
    }

    /// Those of [`Self::inputs`].
    pub(crate) fn input_symbols(&self) -> impl Iterator<Item = Symbol> {
        let inputs = self.system.inputs.iter().flat_map(|input| input.symbols.iter().copied());
        inputs.chain(self.system.delays.iter().flat_map(|delay| delay.symbols()))
    }

    pub(crate) fn state_name(&self, index: usize) -> &str {
        self.system.arena.name(self.system.integrals[index].symbol)
    }

    /// The element or signal that an integral belongs to.
    pub(crate) fn owner(&self, index: usize) -> Option<&str> {
        match self.system.integrals[index].origin {
            Origin::Store(variable) | Origin::Junction(variable) => Some(&self.graph[variable.element].name),
            Origin::Signal(signal) => Some(&self.graph[signal].name),
            Origin::Differentiated => None,
        }
    }
}

impl Builder {
    fn rewritten(&mut self, rewriter: &mut Rewriter, roots: impl IntoIterator<Item = Expr>) -> Routine {
        let roots: Vec<Expr> = roots.into_iter().map(|root| rewriter.apply(&mut self.arena, root)).collect();
        self.routine(&roots)
    }
}

fn stiffnesses(graph: &Graph, system: &System, builder: &mut Builder) -> Vec<Expr> {
    let arena = &builder.arena;
    let of_state = |state: &halfarrow_core::system::Integral| {
        let Origin::Store(variable) = state.origin else { return Expr::ZERO };
        let law = outputs::on_bond(graph, system, outputs::conjugate(variable)).1;
        let factors = arena.split_term(&law).1;
        let is_linear = factors.iter().copied().filter(|&factor| arena.varies(factor)).eq([state.symbol.expr()]);
        if is_linear { law } else { Expr::ZERO }
    };
    let laws: Vec<Expr> = system.states().iter().map(of_state).collect();
    laws.iter().zip(system.states()).map(|(&law, state)| builder.arena.div(law, state.symbol.expr())).collect()
}

fn regrowing(arena: &mut Arena, rates: &[Expr], states: &[Symbol]) -> Vec<bool> {
    // Each test walks a whole rate, and in a large model the rates can share most of their nodes.
    const MOST_STATES: usize = 50;
    let regrows = |(&rate, &state): (&Expr, &Symbol)| {
        if states.len() > MOST_STATES || arena.substitute(rate, state, Expr::ZERO) != Expr::ZERO {
            return false;
        }
        let slope = arena.derivative(rate, state);
        let growth = arena.substitute(slope, state, Expr::ZERO);
        let is_upright = |&node: &Expr| arena.split_factor(node).0 == Expr::ZERO && node != Expr::ZERO;
        arena.varies(growth) && !arena.pending(&[growth], |_| false).iter().any(is_upright)
    };
    rates.iter().zip(states).map(regrows).collect()
}

fn missing(system: &System, builder: &Builder) -> FxHashSet<Symbol> {
    let parameters = system.parameters.iter().filter(|parameter| parameter.value.is_none());
    let inputs = system.inputs.iter().filter(|input| input.waveform.is_none());
    let mut missing: FxHashSet<Symbol> =
        parameters.map(|parameter| parameter.symbol).chain(inputs.flat_map(|input| input.symbols.clone())).collect();
    if !missing.is_empty() {
        let mut read: FxHashSet<Symbol> = builder.arena.symbols(&builder.roots).into_iter().collect();
        for parameter in system.parameters.iter().rev() {
            if let Some(value) = parameter.value.filter(|_| read.contains(&parameter.symbol)) {
                read.extend(builder.arena.symbols(&[value]));
            }
        }
        missing.retain(|symbol| read.contains(symbol));
    }
    missing
}
