//! What exported code has to compute, in no language yet.

mod at_start;
mod corners;
mod hybrid;
mod obstacles;
mod plateaus;

use std::collections::{HashMap, HashSet};

use halfarrow_analysis::equations::StateSpace;
use halfarrow_analysis::linear::close_linear_loops;
use halfarrow_core::Analysis;
use halfarrow_core::graph::{InputId, ParameterId, SignalLaw, Term};
use halfarrow_core::system::{Delay, Implicit, Origin, RunSystem, Update};
use halfarrow_model::Model;
use halfarrow_sim::{Extent, ReferenceRun, StartFrom, output_units};
use halfarrow_symbolic::{Arena, Definitions, Derivative, Evaluator, Expr, Substitution, Symbol};

use super::start::starting_values;
use super::tuning::{Tuning, edges_in_time};

pub struct Plan {
    pub arena: Arena,
    pub time: Symbol,
    /// Those that are read, each after those that it reads.
    pub parameters: Vec<Named>,
    /// With the rates of them that are read. Their values are the waveforms.
    pub inputs: Vec<Named>,
    /// Their values are those at the start. A model with no state has a clock, so that a solver has something to do.
    pub states: Vec<Named>,
    pub has_only_a_clock: bool,
    pub rates: Vec<Expr>,
    /// Their values are those before the first sample.
    pub held: Vec<Named>,
    /// Each group is read together.
    pub samples: Vec<Vec<Sample>>,
    pub periods: Vec<Expr>,
    /// The model's own, in order, and then those that the code needs for itself.
    pub events: Vec<Event>,
    pub own_events: usize,
    pub delays: Vec<Delay>,
    /// Each with the sizes of its unknowns.
    pub loops: Vec<(Implicit, Vec<Extent>)>,
    pub outputs: Vec<Output>,
    /// Names for parts of the other expressions.
    pub signals: Vec<(String, Expr)>,
    /// With the names of its inputs.
    pub linear: Option<(StateSpace, Vec<Symbol>)>,
    /// The times of the edges that follow from the parameters.
    pub edges: Vec<Expr>,
    pub tuning: Tuning,
    /// What no exported code can do, each to follow "cannot express".
    pub obstacles: Vec<String>,
}

pub struct Named {
    pub symbol: Symbol,
    pub value: Expr,
    /// Its unit and notes.
    pub remark: String,
}

pub struct Output {
    pub name: String,
    pub value: Expr,
    pub unit: Option<String>,
}

pub struct Sample {
    pub target: Symbol,
    pub value: Expr,
    /// A place in [`Plan::periods`].
    pub period: usize,
}

/// It fires when `when` turns true.
pub struct Event {
    pub name: String,
    pub when: Expr,
    /// States and held values. What a jump makes of them is included.
    pub set: Vec<(Symbol, Expr)>,
    pub stops: bool,
    /// Whether a comparison in `when` is at its threshold, so that only the motion shows what holds just after.
    pub on_threshold: Expr,
    /// Whether it fires at t = 0, given that `when` holds then and just after.
    pub fires_at_start: Expr,
}

impl Plan {
    /// `locates_switches` says whether the language itself holds a comparison until its switching point is found.
    pub fn new(
        model: &Model,
        analysis: &Analysis,
        system: &RunSystem,
        reference: &ReferenceRun,
        from: StartFrom,
        locates_switches: bool,
    ) -> Self {
        let Analysis { graph, units, .. } = analysis;
        let mut arena = system.arena.clone();
        let mut numbers = Evaluator::default();
        for parameter in &system.parameters {
            let value = parameter.value.map_or(f64::NAN, |value| numbers.value(&arena, value));
            numbers.set(parameter.symbol, value);
        }
        let remark = |term: Option<Term>, notes: Option<&String>| {
            let unit = term.and_then(|term| units.of_term(graph, &term)).filter(|unit| unit != "1");
            Vec::from_iter(unit.into_iter().chain(notes.cloned())).join(". ")
        };
        let flat = graph.flat(model);
        let of_element = |id: Option<halfarrow_core::graph::ElementId>| flat.elements[id?.0].notes.as_ref();
        let parameters =
            graph.parameters.iter().zip(&system.parameters).enumerate().filter_map(|(at, (parameter, solved))| {
                let notes = flat
                    .parameters
                    .get(&parameter.name)
                    .and_then(|declared| declared.notes.as_ref())
                    .or(of_element(parameter.element));
                Some(Named {
                    symbol: solved.symbol,
                    value: solved.value?,
                    remark: remark(Some(Term::Parameter(ParameterId(at))), notes),
                })
            });
        let mut inputs = Vec::new();
        let mut by_time = Derivative::new(&arena, [(system.time, Expr::ONE)]);
        for (at, input) in system.inputs.iter().enumerate() {
            let (Some(mut value), mut remark) = (input.waveform, remark(Some(Term::Input(InputId(at))), None)) else {
                continue;
            };
            for &symbol in &input.symbols {
                inputs.push(Named { symbol, value, remark: std::mem::take(&mut remark) });
                value = by_time.apply(&mut arena, value);
            }
        }
        let starts = starting_values(&mut arena, system, &inputs, &mut numbers, reference);
        let states = system.states().iter().zip(starts).map(|(state, (value, note))| {
            let term = match state.origin {
                Origin::Store(variable) | Origin::Junction(variable) => Some(Term::Variable(variable)),
                Origin::Signal(_) | Origin::Differentiated => None,
            };
            Named { symbol: state.symbol, value, remark: remark(term, note.map(String::from).as_ref()) }
        });
        let held = system.discretes.iter().map(|discrete| {
            let value = if let Update::Mode { initial } = discrete.update { initial } else { Expr::ZERO };
            Named { symbol: discrete.symbol, value, remark: String::new() }
        });
        let outputs = reference.outputs.iter().cloned().zip(output_units(graph, units, system));
        let mut plan = Self {
            time: system.time,
            parameters: parameters.collect(),
            states: states.collect(),
            has_only_a_clock: system.order == 0,
            rates: system.states().iter().map(|state| state.rate).collect(),
            held: held.collect(),
            outputs: outputs.map(|((name, value), unit)| Output { name, value, unit }).collect(),
            signals: graph.signals.iter().map(|signal| signal.name.clone()).zip(system.signals.clone()).collect(),
            linear: StateSpace::find(&mut arena, graph, &system.into())
                .filter(|_| system.order > 0 && system.events.is_empty())
                .map(|space| (space, system.inputs.iter().map(|input| input.symbols[0]).collect())),
            delays: system.delays.clone(),
            tuning: Tuning::default(),
            edges: vec![],
            samples: vec![],
            periods: vec![],
            events: vec![],
            own_events: system.events.len(),
            loops: vec![],
            obstacles: vec![],
            inputs,
            arena,
        };
        if plan.has_only_a_clock {
            plan.states.push(Named { symbol: plan.arena.variable("clock"), value: Expr::ZERO, remark: "s".into() });
            plan.rates.push(Expr::ONE);
        }
        plan.add_samples(system);
        plan.add_events(system);
        plan.close_loops(system, reference);
        plan.solve_cornered_loops(&mut numbers);
        plan.drop_idle_blocks(analysis, system, &mut numbers);
        if !locates_switches {
            plan.hold_switches_of_events(&mut numbers);
        }
        plan.drop_unread();
        plan.find_obstacles(system, reference, from);
        let periods = Vec::from_iter(plan.periods.iter().map(|&period| numbers.value(&plan.arena, period)));
        let read = plan.all_read();
        plan.edges = edges_in_time(&mut plan.arena, &read, system.time);
        plan.edges.retain(|&edge| numbers.value(&plan.arena, edge).is_finite());
        // The reference run gives these as numbers.
        plan.edges.retain(|&edge| !Definitions::are_needed(&plan.arena, &[edge]));
        let known = Vec::from_iter(plan.edges.iter().map(|&edge| numbers.value(&plan.arena, edge)));
        plan.tuning = Tuning::new(reference, &periods, &known);
        if locates_switches {
            plan.count_firings();
            plan.arm_events_after_start();
            plan.compare_off_plateaus();
        }
        plan
    }

    pub fn is_hybrid(&self) -> bool {
        !self.held.is_empty() || !self.events.is_empty()
    }

    fn close_loops(&mut self, system: &RunSystem, reference: &ReferenceRun) {
        let unknowns = system.implicit.iter().flat_map(|block| block.unknowns.iter().copied());
        let met: HashMap<Symbol, Extent> = unknowns.zip(reference.course.unknowns.iter().copied()).collect();
        let size = |unknown| {
            met.get(unknown)
                .copied()
                .filter(|extent| extent.peak.is_normal())
                .unwrap_or(Extent { first: 0.0, peak: 1.0 })
        };
        let (solved, blocks) = close_linear_loops(&mut self.arena, system);
        self.loops = blocks.iter().map(|block| (block.clone(), block.unknowns.iter().map(size).collect())).collect();
        self.substitute(solved);
    }

    /// A sensor has a delay and noise whether it uses them or not.
    fn drop_idle_blocks(&mut self, Analysis { graph, .. }: &Analysis, system: &RunSystem, numbers: &mut Evaluator) {
        for (signal, &value) in graph.signals.iter().zip(&system.signals) {
            let factors = system.arena.split_term(&value).1.iter().copied();
            let (draws, amplitude): (Vec<Expr>, Vec<Expr>) = factors.partition(|&factor| system.arena.varies(factor));
            if matches!(signal.block, SignalLaw::Noise { .. })
                && amplitude.iter().any(|&factor| numbers.value(&self.arena, factor) == 0.0)
            {
                let mut quiet = Substitution::default();
                draws.into_iter().for_each(|draw| quiet.replace(draw, Expr::ZERO));
                self.substitute(quiet);
            }
        }
        let is_idle = |arena: &Arena, delay: &Delay, numbers: &mut Evaluator| {
            let reads_itself = arena.variables(&[delay.input]).contains(&delay.symbol);
            !arena.varies(delay.time)
                && numbers.value(arena, delay.time) == 0.0
                && delay.rates.is_empty()
                && !reads_itself
        };
        while let Some(at) = self.delays.iter().position(|delay| is_idle(&self.arena, delay, numbers)) {
            let Delay { symbol, input, .. } = self.delays.remove(at);
            self.substitute(Substitution::new(&self.arena, [(symbol, input)]));
        }
    }

    fn substitute(&mut self, mut substitution: Substitution) {
        let mut arena = std::mem::take(&mut self.arena);
        self.roots().for_each(|expr| *expr = substitution.apply(&mut arena, *expr));
        let in_loops =
            self.loops.iter_mut().flat_map(|(block, _)| block.residuals.iter_mut().chain(&mut block.guesses));
        in_loops
            .chain(self.signals.iter_mut().map(|signal| &mut signal.1))
            .for_each(|expr| *expr = substitution.apply(&mut arena, *expr));
        self.arena = arena;
    }

    /// What the code computes for its own sake.
    fn roots(&mut self) -> impl Iterator<Item = &mut Expr> {
        let events = self.events.iter_mut().flat_map(|event| {
            event.set.iter_mut().map(|pair| &mut pair.1).chain([
                &mut event.when,
                &mut event.on_threshold,
                &mut event.fires_at_start,
            ])
        });
        (self.rates.iter_mut().chain(&mut self.periods).chain(events))
            .chain(self.states.iter_mut().chain(&mut self.held).map(|named| &mut named.value))
            .chain(self.samples.iter_mut().flatten().map(|sample| &mut sample.value))
            .chain(self.outputs.iter_mut().map(|output| &mut output.value))
            .chain(self.delays.iter_mut().flat_map(|delay| [&mut delay.input, &mut delay.time, &mut delay.initial]))
    }

    /// Every node that `roots` read, also by way of loops, inputs and parameters.
    pub fn reach(&self, roots: &[Expr]) -> HashSet<Expr> {
        let mut read = HashSet::new();
        let add = |read: &mut HashSet<Expr>, roots: &[Expr]| {
            let new = self.arena.pending(roots, |expr| read.contains(&expr));
            read.extend(new);
        };
        add(&mut read, roots);
        for (block, _) in self.loops.iter().rev() {
            if block.unknowns.iter().any(|unknown| read.contains(&unknown.expr())) {
                add(&mut read, &[&block.residuals[..], &block.guesses].concat());
            }
        }
        for named in self.inputs.iter().chain(self.parameters.iter().rev()) {
            if read.contains(&named.symbol.expr()) {
                add(&mut read, &[named.value]);
            }
        }
        read
    }

    /// In the arena's order.
    pub fn all_read(&self) -> Vec<Expr> {
        let given =
            self.parameters.iter().chain(&self.inputs).chain(&self.states).chain(&self.held).map(|named| named.value);
        let events = self.events.iter().flat_map(|event| {
            event.set.iter().map(|pair| pair.1).chain([event.when, event.on_threshold, event.fires_at_start])
        });
        let roots = (given.chain(events).chain(self.rates.iter().chain(&self.periods).copied()))
            .chain(self.samples.iter().flatten().map(|sample| sample.value))
            .chain(self.outputs.iter().map(|output| output.value))
            .chain(self.delays.iter().flat_map(|delay| [delay.input, delay.time]))
            .chain(self.loops.iter().flat_map(|entry| entry.0.residuals.iter().chain(&entry.0.guesses).copied()));
        self.arena.pending(&Vec::from_iter(roots), |_| false)
    }

    fn drop_unread(&mut self) {
        let mut roots = Vec::from_iter(self.roots().map(|expr| *expr));
        roots.extend(
            self.linear.iter().flat_map(|system| system.0.matrices.iter().flatten().flatten().map(|entry| entry.1)),
        );
        let read = self.reach(&roots);
        self.parameters.retain(|parameter| read.contains(&parameter.symbol.expr()));
        self.inputs.retain(|input| read.contains(&input.symbol.expr()));
        self.loops.retain(|(block, _)| block.unknowns.iter().any(|unknown| read.contains(&unknown.expr())));
    }
}
