//! A system compiled once, to be run any number of times.

pub mod dae;
mod delays;
mod discrete;
pub mod exits;
pub mod features;
pub mod jacobian;
pub mod linear;
pub mod outputs;
mod rewrite;
pub mod routine;
pub mod switches;
mod variants;

use halfarrow_core::graph::Graph;
use halfarrow_core::system::{Dynamics, Origin, RunSystem, System, Update};
use halfarrow_symbolic::{Compiler, Derivative, Expr, Function, Node, Slot, Symbol};
use rustc_hash::FxHashSet;

use self::dae::Dae;
use self::delays::Delays;
pub use self::discrete::Discrete;
use self::exits::{ExitGuards, Exits};
use self::features::Shape;
use self::jacobian::Jacobian;
use self::linear::{Classifier, Linear};
use self::rewrite::{Flags, Rewriter};
use self::routine::{CompiledLoop, CompiledQuadrature, Routine, RoutineBuilder};
use self::switches::GuardTest;
use self::variants::Variants;
use crate::Measure;

/// It holds no state of a run, so threads can share it.
pub struct Program<'a> {
    pub(crate) graph: &'a Graph,
    pub(crate) system: &'a RunSystem,
    pub(crate) compiler: Compiler,
    /// The parameters and inputs that a run reads and that have no value.
    pub(crate) missing: FxHashSet<Symbol>,
    pub(crate) time: Slot,
    /// Where the integrals begin in the memory; they lie side by side.
    pub(crate) first_integral: usize,
    /// A flag that is 0 while the inputs are frozen to find a steady state, and otherwise 1.
    pub(crate) inputs_vary: Slot,
    /// A flag that is 1 while an implicit method supplies the algebraic variables of the [`Dae`], and 0 while they are
    /// computed from the states.
    pub(crate) is_given: Slot,
    pub(crate) blocks: Vec<CompiledLoop>,
    pub(crate) quadratures: Vec<CompiledQuadrature>,
    pub(crate) rates: Routine,
    pub(crate) jacobian: Jacobian,
    pub(crate) dae: Option<Dae>,
    /// Whether the rates are affine in the states between switchings.
    pub(crate) is_piecewise_linear: bool,
    /// Present if they are, and the forcing allows an exact solution.
    pub(crate) linear: Option<Linear>,
    /// The arguments of the functions that could hide a feature within a step. `shapes` has an entry for each.
    pub(crate) arguments: Routine,
    pub(crate) shapes: Vec<Shape>,
    /// The values of the dependent integrals.
    pub(crate) dependents: Routine,
    /// The effort and flow of each bond, interleaved.
    pub(crate) bonds: Routine,
    /// The unknowns of the loops that signals read.
    pub(crate) signal_loops: Routine,
    /// Only the means over a cycle read it, so it is empty unless the inputs have offsets.
    pub(crate) signals: Routine,
    /// The energy of each store.
    pub(crate) energies: Routine,
    /// The margins of the system's ranges.
    pub(crate) ranges: Routine,
    /// The arguments of roots and logarithms. `slacks` has the slots of each one's [`rewrite::Singularity::slack`] and
    /// width.
    pub(crate) singularities: Routine,
    pub(crate) slacks: Vec<(Slot, Option<Slot>)>,
    /// The inputs and then the delays, each with its rates.
    pub(crate) inputs: Routine,
    pub(crate) outputs: Routine,
    pub(crate) output_names: Vec<String>,
    /// If each output is a multiple of one state, and so cannot magnify the states' error: those states.
    pub(crate) output_states: Option<Vec<usize>>,
    /// Each measure, with the index of the output that it reads.
    pub(crate) measures: Vec<(Measure, usize)>,
    /// The first `timed_count` depend on time alone (time events). The others depend on the states (state events).
    pub(crate) switches: Vec<Switch>,
    pub(crate) timed_count: usize,
    /// The switches from this one on hold no piece. They watch for the end of a mode of the ideal switches.
    pub(crate) first_watcher: usize,
    /// Whether two jumps or events can happen at the same time, when at least one of them has to be located.
    pub(crate) has_simultaneous_events: bool,
    /// For each state: whether a guard or a sample reads it.
    pub(crate) affects_switching: Vec<bool>,
    /// The guards of the timed switches, and then their slopes.
    pub(crate) time_guards: Routine,
    /// Whether a timed guard reads one of the other switches.
    pub(crate) time_guards_read_switches: bool,
    /// The guards of the other switches.
    pub(crate) guards: Routine,
    /// The angular frequencies of what drives the model.
    pub(crate) frequencies: Routine,
    pub(crate) discrete: Discrete,
    pub(crate) delays: Delays,
    pub(crate) exits: Exits,
    variants: Variants,
}

pub(crate) struct Switch {
    pub test: GuardTest,
    pub guard: Slot,
    pub held: Slot,
    /// Whether the functions that it serves only change slope at the switching point, and do not jump.
    pub is_continuous: bool,
    /// Whether it goes on switching for ever, as a square wave does and a table does not.
    pub repeats: bool,
    /// The piecewise-linear loop that it is part of.
    pub block: Option<usize>,
    /// The piecewise function that it came from, before rewriting.
    pub origin: Expr,
    /// The events whose conditions read it.
    pub events: Vec<usize>,
}

impl Switch {
    pub fn is_discontinuous(&self) -> bool {
        !self.is_continuous || !self.events.is_empty()
    }
}

impl<'a> Program<'a> {
    pub fn compile(graph: &'a Graph, system: &'a System) -> Self {
        Self::measuring(graph, system.for_runs(), &[])
    }

    /// What each measure reads must be one of the graph's outputs. Its switching points are located, as the rates' are.
    pub fn measuring(graph: &'a Graph, system: &'a RunSystem, measures: &[Measure]) -> Self {
        let place = |measure: &Measure| graph.outputs.iter().position(|output| output.name == measure.output);
        let measures =
            Vec::from_iter(measures.iter().map(|measure| (measure.clone(), place(measure).expect("it is an output"))));
        let mut arena = system.arena.clone();
        let flags = Flags { inputs_vary: arena.variable("moving"), is_given: arena.variable("is_given") };
        let mut rewriter = Rewriter::new(&mut arena, system, flags);
        let can_be_zero = delays::bypass_zero_delays(&mut arena, &mut rewriter, system);
        let varying_times = system.delays.iter().map(|delay| delay.time).filter(|&time| system.arena.varies(time));
        let delayed = system.delays.iter().map(|delay| delay.input).chain(varying_times);
        let mut watched = Vec::from_iter(delayed.map(|expr| rewriter.apply(&mut arena, expr)));

        let rates: Vec<Expr> = system.states().iter().map(|state| rewriter.apply(&mut arena, state.rate)).collect();
        let dependents = system.integrals[system.order..].iter().map(|integral| integral.value);
        let dependents: Vec<Expr> = dependents.map(|value| rewriter.apply(&mut arena, value)).collect();
        let bonds = system.bonds.iter().flat_map(|pair| [pair.effort, pair.flow]);
        let bonds: Vec<Expr> = bonds.map(|value| rewriter.apply(&mut arena, value)).collect();
        let conditions = system.events.iter().map(|event| event.when).chain(system.assumptions.iter().copied());
        let conditions: Vec<Expr> = conditions.map(|condition| rewriter.condition(&mut arena, condition)).collect();
        for (_, output) in measures.iter().filter(|pair| pair.0.follows_waveform()) {
            rewriter.apply(&mut arena, system.outputs[*output]);
        }
        let exit_guards = ExitGuards::rewrite(&mut arena, &mut rewriter, system);
        let watchers = exit_guards.watchers(&mut arena);
        let mut signal_loops = Vec::new();
        if !system.implicit.is_empty() {
            // A loop with several solutions has a memory, so it is followed even if only a signal reads it.
            let unknowns = FxHashSet::from_iter(system.implicit.iter().flat_map(|block| &block.unknowns));
            let read = arena.variables(&system.signals).into_iter().filter(|symbol| unknowns.contains(symbol));
            signal_loops
                .extend(Vec::from_iter(read).into_iter().map(|symbol| rewriter.apply(&mut arena, symbol.expr())));
        }
        for block in system.implicit.iter().rev() {
            if block.unknowns.iter().any(|&unknown| rewriter.has_met(unknown)) {
                block.residuals.iter().for_each(|&residual| _ = rewriter.apply(&mut arena, residual));
            }
        }
        rewriter.affects_steps = false;
        let mut implicit = system.implicit.clone();
        let mut quadratures = system.quadratures.clone();
        let in_blocks = implicit.iter_mut().flat_map(|block| block.residuals.iter_mut().chain(&mut block.guesses));
        for expr in in_blocks
            .chain(quadratures.iter_mut().flat_map(|quadrature| [&mut quadrature.integrand, &mut quadrature.upper]))
        {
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
        let mut builder = RoutineBuilder::new(arena, compiler, implicit, &quadratures);
        let (output_names, outputs): (Vec<String>, Vec<Expr>) = match &graph.outputs[..] {
            [] => outputs::defaults(graph, system).into_iter().map(|(name, _, value)| (name, value)).unzip(),
            asked => (asked.iter().map(|output| output.name.clone()).collect(), system.outputs.clone()),
        };
        let states: Vec<Symbol> = system.states().iter().map(|state| state.symbol).collect();
        let output_states = scaled_states(&builder, &outputs, time, system.order);
        let outputs = builder.rewritten(&mut rewriter, outputs);
        let signals =
            builder.rewritten(&mut rewriter, system.signals.iter().copied().filter(|_| system.has_input_offsets()));
        let energies = builder.rewritten(&mut rewriter, system.stores.iter().map(|store| store.energy));
        let ranges = builder.rewritten(&mut rewriter, system.ranges().iter().map(|range| range.margin));
        let discrete = Discrete::compile(&mut builder, &mut rewriter, system, &rates, &conditions);

        let delays = Delays::compile(&mut builder, &mut rewriter, system, can_be_zero);

        let exits = exit_guards.compile(&mut builder, &mut rewriter, system);

        let mut found = std::mem::take(&mut rewriter.switches);
        found.sort_by_key(|switch| !switch.is_timed);
        let first_watcher = found.len();
        found.extend(watchers);
        let timed_count = found.partition_point(|switch| switch.is_timed);
        let guards: Vec<Expr> = found.iter().map(|switch| switch.guard).collect();
        let mut by_time = Derivative::new(&builder.arena, [(system.time, Expr::ONE)]);
        let mut slopes = |exprs: &[Expr]| -> Vec<Expr> {
            exprs.iter().map(|&expr| by_time.apply(&mut builder.arena, expr)).collect()
        };
        let time_guards = [&guards[..timed_count], &slopes(&guards[..timed_count])].concat();
        let frequencies = slopes(&rewriter.phases);
        let read_by = |&condition: &Expr| {
            let mut read = FxHashSet::from_iter(builder.dependencies(&[condition]).0);
            for switch in found.iter().rev() {
                if read.contains(&switch.held.expr()) {
                    read.extend(builder.dependencies(&[switch.guard]).0);
                }
            }
            read
        };
        let read_by_event = Vec::from_iter(conditions[..system.events.len()].iter().map(read_by));
        let switches = found.iter().map(|switch| Switch {
            test: switch.test,
            guard: builder.slot(switch.guard),
            held: builder.slot(switch.held.expr()),
            block: switch.block,
            repeats: switch.test == GuardTest::Floor
                && !matches!(builder.arena.node(switch.guard), Node::Call(Function::Place, _)),
            is_continuous: switch.is_continuous,
            origin: switch.origin,
            events: (0..system.events.len()).filter(|&at| read_by_event[at].contains(&switch.held.expr())).collect(),
        });
        let switches = Vec::from_iter(switches);
        let exits = exits.with_switches(&mut builder, system, &switches[..first_watcher]);
        let has_simultaneous_events = switches[timed_count..first_watcher].iter().any(Switch::is_discontinuous)
            && switches[..first_watcher].iter().filter(|switch| switch.is_discontinuous()).count() > 1;

        let read_by_time_guards = builder.arena.variables(&guards[..timed_count]);
        let time_guards_read_switches =
            found[timed_count..].iter().any(|switch| read_by_time_guards.binary_search(&switch.held).is_ok());
        let guards = &guards[timed_count..];
        let sampled = system.discretes.iter().filter_map(|held| match held.update {
            Update::Sample { input, .. } => Some(input),
            Update::Mode { .. } => None,
        });
        let read = FxHashSet::from_iter(builder.dependencies(&Vec::from_iter(sampled.chain(guards.iter().copied()))).0);
        let affects_switching = states.iter().map(|state| read.contains(&state.expr())).collect();
        watched.extend(rates.iter().chain(&bonds).chain(guards).chain(&signal_loops));
        let dae = Dae::compile(&mut builder, (&states, &rates), &watched, &rewriter.auxiliaries, flags);
        let jacobian = builder.jacobian(&rates, &states);
        let held = found.iter().map(|switch| switch.held).chain(system.discretes.iter().map(|held| held.symbol));
        let held = Vec::from_iter(held.chain([flags.inputs_vary]));
        let delayed = Vec::from_iter(system.delays.iter().flat_map(|delay| delay.symbols()));
        let mut classifier = Classifier::new(&builder, system.time, &held, &states, &delayed);
        let linear = (dae.is_none() && delayed.is_empty())
            .then(|| Linear::compile(&mut builder, &mut classifier, (&states, &rates), guards, &jacobian));
        let linear = linear.flatten();
        let (arguments, shapes): (Vec<Expr>, Vec<Shape>) = std::mem::take(&mut rewriter.features).into_iter().unzip();
        let slacks = rewriter.singularities.iter().map(|singularity| {
            (builder.slot(singularity.slack.expr()), singularity.width.map(|width| builder.slot(width.expr())))
        });
        let slacks = slacks.collect();
        let mut program = Self {
            graph,
            system,
            time,
            first_integral: time.index() + 1,
            inputs_vary: builder.slot(flags.inputs_vary.expr()),
            is_given: builder.slot(flags.is_given.expr()),
            quadratures: quadratures.iter().map(|quadrature| builder.quadrature(quadrature)).collect(),
            rates: builder.routine(&rates),
            jacobian,
            is_piecewise_linear: linear.is_some()
                || (dae.is_none() && classifier.forcings(&mut builder, &rates).is_some()),
            dae,
            linear,
            arguments: builder.routine(&arguments),
            shapes,
            singularities: builder
                .routine(&Vec::from_iter(rewriter.singularities.iter().map(|singularity| singularity.argument))),
            slacks,
            dependents: builder.routine(&dependents),
            bonds: builder.routine(&bonds),
            signal_loops: builder.routine(&signal_loops),
            signals,
            energies,
            ranges,
            outputs,
            output_names,
            output_states,
            measures,
            switches,
            timed_count,
            first_watcher,
            exits,
            variants: Variants::default(),
            has_simultaneous_events,
            affects_switching,
            time_guards_read_switches,
            time_guards: builder.routine(&time_guards),
            guards: builder.routine(guards),
            frequencies: builder.routine(&frequencies),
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

    /// Whether the states can change the equations, through a guard or a sample.
    pub(crate) fn has_state_events(&self) -> bool {
        !self.guards.results.is_empty() || !self.discrete.samples.is_empty() || self.system.has_switches
    }

    /// Whether the rates are continuous in the states, across every piecewise function.
    pub(crate) fn has_only_corners(&self) -> bool {
        !self.switches[self.timed_count..self.first_watcher].iter().any(Switch::is_discontinuous)
    }

    /// Whether a switching can make an integral jump, or can fail a consistency check.
    #[inline]
    pub(crate) fn can_jump(&self) -> bool {
        let Dynamics { integrals, order, .. } = &**self.system;
        let jump = self.system.jump();
        integrals.len() > *order || !(jump.after.is_empty() && jump.impulses.is_empty() && jump.checks.is_empty())
    }

    /// How many variables the implicit methods solve for.
    pub(crate) fn variable_count(&self) -> usize {
        self.system.order + self.dae.as_ref().map_or(0, |dae| dae.slots.len())
    }

    /// The residuals and their Jacobian, for a method that solves for `count` variables: the DAE, or only the rates.
    #[inline]
    pub(crate) fn equations(&self, count: usize) -> (&Routine, &Jacobian) {
        match &self.dae {
            Some(dae) if count > self.system.order => (&dae.residuals, &dae.jacobian),
            _ => (&self.rates, &self.jacobian),
        }
    }

    /// The symbols whose values [`Self::inputs`] computes, in the same order.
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

impl RoutineBuilder {
    fn rewritten(&mut self, rewriter: &mut Rewriter, roots: impl IntoIterator<Item = Expr>) -> Routine {
        let roots: Vec<Expr> = roots.into_iter().map(|root| rewriter.apply(&mut self.arena, root)).collect();
        self.routine(&roots)
    }
}

/// For each output, the state that it is a multiple of. `None` unless every output has one. The states' slots follow
/// that of `time`.
fn scaled_states(builder: &RoutineBuilder, outputs: &[Expr], time: Slot, order: usize) -> Option<Vec<usize>> {
    let state = |output: &Expr| {
        let mut varying = builder.arena.split_term(output).1.iter().filter(|&&factor| builder.arena.varies(factor));
        let only = *varying.next().filter(|_| varying.next().is_none())?;
        builder.compiler.find(only)?.index().checked_sub(time.index() + 1).filter(|&state| state < order)
    };
    outputs.iter().map(state).collect()
}

fn missing(system: &RunSystem, builder: &RoutineBuilder) -> FxHashSet<Symbol> {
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
