//! A program with its memory: evaluates the model at a time and a state.

pub mod blame;
pub mod history;
mod implicit;
mod jacobian;
pub mod latch;

use halfarrow_core::diagnostic::{Code, Diagnostic, listed};
use halfarrow_core::graph::ParameterId;
use halfarrow_symbolic::{Slot, Symbol};

use self::history::History;
use self::implicit::{AreaSoFar, Solution};
use crate::numeric::{are_finite, largest};
use crate::program::Program;
use crate::program::routine::Routine;
use crate::{Failure, Stats};

#[derive(Clone)]
pub struct Machine<'a> {
    pub program: &'a Program<'a>,
    pub memory: Vec<f64>,
    pub stats: Stats,
    /// While the inputs are held as they are just before t = 0: the time of the motion, which no formula reads.
    pub held_clock: Option<f64>,
    /// By delay.
    pub histories: Vec<History>,
    /// The last time and state at which the rates had no value.
    pub trouble: Option<(f64, Vec<f64>)>,
    /// By state: the solver cannot tell less than this from zero. Empty for a fixed-step method.
    pub negligible: Vec<f64>,
    /// Whether the last step was one of an implicit method, so much longer than the fastest mode that a result
    /// could magnify its error.
    pub is_step_stiff: bool,
    /// The first implicit block that had no solution since this was cleared.
    unsolved: Option<usize>,
    solutions: Vec<Solution<'a>>,
    areas: Vec<AreaSoFar>,
    /// By switch: whether it follows its guard at once, with no switching point located.
    pub is_released: Vec<bool>,
    /// By loop of the Jacobian that was last computed: its unknowns' derivatives, column after column.
    sensitivities: Vec<Vec<f64>>,
    gradient: Vec<f64>,
}

impl<'a> Machine<'a> {
    pub fn new(program: &'a Program<'a>, parameters: &[(ParameterId, f64)]) -> Result<Self, Failure> {
        let mut machine = Self {
            program,
            memory: program.compiler.memory(),
            stats: Stats::default(),
            held_clock: None,
            histories: vec![],
            trouble: None,
            negligible: vec![],
            is_step_stiff: false,
            unsolved: None,
            solutions: program.blocks.iter().map(Solution::new).collect(),
            areas: vec![AreaSoFar::default(); program.areas.len()],
            is_released: vec![false; program.switches.len()],
            sensitivities: vec![],
            gradient: vec![],
        };
        for &(id, value) in parameters {
            let slot = program.compiler.find(program.system.parameters[id.0].symbol.expr());
            machine.set(slot.expect("every parameter has a slot"), value);
        }
        machine.require_values()?;
        program.compiler.setup().run(&mut machine.memory);
        machine.set(program.moving, 1.0);
        program.slacks.iter().for_each(|&slack| machine.set(slack, 0.0));
        Ok(machine)
    }

    #[inline(always)]
    pub fn get(&self, slot: Slot) -> f64 {
        self.memory[slot.index()]
    }

    pub fn set(&mut self, slot: Slot, value: f64) {
        self.memory[slot.index()] = value;
    }

    /// NaN if no routine reads the symbol.
    pub fn symbol(&self, symbol: Symbol) -> f64 {
        self.program.compiler.find(symbol.expr()).map_or(f64::NAN, |slot| self.get(slot))
    }

    /// Every symbol of the system but the inputs and delays, as last computed.
    pub fn symbols(&self) -> Vec<(Symbol, f64)> {
        let system = self.program.system;
        let symbols = (system.parameters.iter().map(|parameter| parameter.symbol))
            .chain(system.integrals.iter().map(|integral| integral.symbol))
            .chain(system.discretes.iter().map(|discrete| discrete.symbol))
            .chain(system.delays.iter().flat_map(|delay| delay.symbols()))
            .chain(system.implicit.iter().flat_map(|block| block.unknowns.iter().copied()))
            .chain(system.quadratures.iter().map(|quadrature| quadrature.symbol));
        symbols.chain([system.time]).map(|symbol| (symbol, self.symbol(symbol))).collect()
    }

    /// Sets the time, and the states or all the integrals.
    pub fn load(&mut self, time: f64, integrals: &[f64]) {
        *self.held_clock.as_mut().unwrap_or(&mut self.memory[self.program.time.index()]) = time;
        self.memory[self.program.first_integral..][..integrals.len()].copy_from_slice(integrals);
        if !self.histories.is_empty() {
            self.recall();
        }
    }

    pub fn time(&self) -> f64 {
        self.held_clock.unwrap_or(self.get(self.program.time))
    }

    pub fn integrals(&self) -> &[f64] {
        &self.memory[self.program.first_integral..][..self.program.system.integrals.len()]
    }

    pub fn states(&self) -> &[f64] {
        &self.integrals()[..self.program.system.order]
    }

    pub fn set_integral(&mut self, index: usize, value: f64) {
        self.memory[self.program.first_integral + index] = value;
    }

    /// Computes the dependent integrals from the states.
    pub fn follow_states(&mut self) {
        let program = self.program;
        self.run(&program.dependents);
        for (index, &slot) in (program.system.order..).zip(&program.dependents.results) {
            self.set_integral(index, self.get(slot));
        }
    }

    pub fn run(&mut self, routine: &Routine) {
        for &index in &routine.quadratures {
            self.integrate_area(index);
        }
        for (block, tape) in &routine.stages {
            if let Some(index) = *block {
                self.solve_block(index);
            }
            tape.run(&mut self.memory);
        }
    }

    pub fn results(&self, routine: &Routine) -> impl Iterator<Item = f64> {
        routine.results.iter().map(|&slot| self.get(slot))
    }

    pub fn values(&mut self, routine: &Routine) -> Vec<f64> {
        self.run(routine);
        self.results(routine).collect()
    }

    /// Writes a routine's results, and says whether they are finite. A piece that is held past its switching point may
    /// have no value there, as in `if(x > 0, sqrt(x), 0)`; then the piece that the guard chooses stands in.
    pub fn evaluate(&mut self, routine: &Routine, values: &mut [f64]) -> bool {
        let mut attempt = |machine: &mut Self| {
            machine.run(routine);
            values.iter_mut().zip(machine.results(routine)).for_each(|(value, result)| *value = result);
            are_finite(values)
        };
        attempt(self) || (!self.program.switches.is_empty() && self.while_live(0, attempt))
    }

    /// The same for a point between steps. As a tank runs empty, the solver's error can leave its level just below
    /// zero, where its laws have no value; then zero stands in.
    pub fn evaluate_between(&mut self, routine: &Routine, values: &mut [f64]) -> bool {
        if self.evaluate(routine, values) {
            return true;
        }
        let (time, states) = (self.time(), self.states().to_vec());
        let cleared = states.iter().zip(&self.negligible).map(|(&x, &least)| if x.abs() <= least { 0.0 } else { x });
        let attempts = [cleared.collect(), states];
        attempts.iter().any(|states| {
            self.load(time, states);
            self.evaluate(routine, values)
        })
    }

    pub fn rates(&mut self, time: f64, states: &[f64], rates: &mut [f64]) -> bool {
        self.stats.evaluations += 1;
        self.load(time, states);
        let is_finite = self.evaluate(&self.program.rates, rates);
        if !is_finite && self.trouble.is_none() {
            self.trouble = Some((time, states.to_vec()));
        }
        is_finite
    }

    /// Lets the base of each root stray below zero by what the states' errors could move it, with room to spare.
    pub fn forgive_roots(&mut self, error: impl Fn(usize) -> f64) {
        let program = self.program;
        if !program.slacks.is_empty() {
            for (spread, &slack) in self.spreads(&program.roots, error).into_iter().zip(&program.slacks) {
                self.set(slack, self.get(slack).max(30.0 * spread));
            }
        }
    }

    /// How far errors of this size in the loaded states can move each result of a routine.
    pub fn spreads(&mut self, routine: &Routine, error: impl Fn(usize) -> f64) -> Vec<f64> {
        let (time, states) = (self.time(), self.states().to_vec());
        // Two irregular nudges, so that those of a difference of states cannot cancel in both.
        let [first, second, own] = [1.0_f64, 2.3, 0.0].map(|pace| {
            let nudged = |state: usize| states[state] + error(state) * (pace * (state + 1) as f64).sin();
            self.load(time, &Vec::from_iter((0..states.len()).map(nudged)));
            self.values(routine)
        });
        (0..own.len()).map(|at| (first[at] - own[at]).abs().max((second[at] - own[at]).abs())).collect()
    }

    /// The highest angular frequency among the sines and cosines of time.
    pub fn top_frequency(&mut self) -> f64 {
        self.run(&self.program.frequencies);
        largest(
            self.results(&self.program.frequencies)
                .filter(|frequency| frequency.is_finite() && self.held_clock.is_none()),
        )
    }

    fn require_values(&self) -> Result<(), Failure> {
        let Program { graph, system, missing, .. } = self.program;
        let (mut names, mut elements) = (Vec::new(), Vec::new());
        for (parameter, solved) in graph.parameters.iter().zip(&system.parameters) {
            if missing.contains(&solved.symbol) && self.symbol(solved.symbol).is_nan() {
                names.push(&parameter.name);
                elements.extend(parameter.element);
            }
        }
        for (input, solved) in graph.inputs.iter().zip(&system.inputs) {
            if solved.symbols.iter().any(|symbol| missing.contains(symbol)) {
                names.push(&input.name);
                elements.extend(input.source);
            }
        }
        let Some(first) = names.first() else { return Ok(()) };
        let verb = if names.len() == 1 { "has" } else { "have" };
        let message = format!("a run needs numbers, and {} {verb} no value", listed(&names));
        let error = Diagnostic::error(Code::MissingValue, message).naming(elements.iter().map(|&id| &graph[id].name));
        Err(error
            .with_hint(format!("give each a value in the model, or for one run with `--set {first}=VALUE`"))
            .into())
    }
}
