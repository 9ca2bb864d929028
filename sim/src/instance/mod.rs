//! A model instance, in the sense of FMI: a compiled program with the memory of one run. It evaluates the model at a
//! time and a state.
//!
//! The *loaded point* is the time and the variables that were last written to that memory. Between switching points
//! each piecewise function is *held* on one piece. Its *guard* is the expression whose sign says which piece is right.

pub mod diagnose;
pub mod errors;
pub mod history;
mod implicit;
mod jacobian;
pub mod switching;

use std::sync::Arc;

use halfarrow_core::graph::{Mode, ParameterId};
use halfarrow_model::diagnostic::{Code, Diagnostic, listed};
use halfarrow_model::text;
use halfarrow_model::text::{OptionId, set_value};
use halfarrow_symbolic::{Slot, Symbol};

use self::history::History;
use self::implicit::{LoopSolver, RunningIntegral};
use crate::numeric::{are_finite, largest, spectrum};
use crate::program::Program;
use crate::program::routine::Routine;
use crate::{Failure, Stats};

/// The least width of the straight segment that regularises a root. A smaller one would overflow its slope.
pub const MIN_ROOT_WIDTH: f64 = 1e-80;

#[derive(Clone)]
pub struct ModelInstance<'a> {
    pub program: &'a Program<'a>,
    /// The program of the whole model. If it has ideal switches, `program` may be that of one mode.
    pub model: &'a Program<'a>,
    /// The values that replace the model's.
    pub parameters: Arc<[(ParameterId, f64)]>,
    /// The mode from which a run looks for its first, if it goes on from a steady or periodic state.
    pub earlier_mode: Option<Mode>,
    pub memory: Vec<f64>,
    pub stats: Stats,
    /// Set while the inputs are frozen at their values just before t = 0. It is then the solver's time, which no
    /// formula reads.
    pub pseudo_time: Option<f64>,
    /// Indexed by delay.
    pub histories: Vec<History>,
    /// The last time and state at which the rates had no value.
    pub failed_point: Option<(f64, Vec<f64>)>,
    /// For each state and algebraic variable, the size of a change that the solver cannot tell from rounding.
    pub uncertainty: Vec<f64>,
    /// Whether a block keeps its unknowns as long as they satisfy it to within rounding. An implicit method may have
    /// found them more accurately than a nearly flat law allows.
    pub keeps_valid_unknowns: bool,
    /// Whether every evaluation chooses the pieces from the guards anew, as it does when events are not located.
    pub follows_guards: bool,
    /// For each switch, its dead band: how far the guard may pass the switching point before the switch flips.
    bands: Vec<f64>,
    /// A bound on the error of each value in `memory`.
    errors: Vec<f64>,
    /// The first implicit block that had no solution since this was cleared.
    unsolved: Option<usize>,
    /// Whether the loops keep the unknowns that were supplied, while the auxiliary variables are computed from the
    /// states.
    skips_loops: bool,
    loop_solvers: Vec<LoopSolver<'a>>,
    quadratures: Vec<RunningIntegral>,
    /// By loop of the Jacobian that was last computed: its unknowns' derivatives, column after column.
    sensitivities: Vec<Vec<f64>>,
    gradient: Vec<f64>,
}

impl<'a> ModelInstance<'a> {
    pub fn new(program: &'a Program<'a>, parameters: &[(ParameterId, f64)]) -> Result<Self, Failure> {
        let instance = Self::with_values(program, program, parameters.into())?;
        if !program.system.has_switches || parameters.is_empty() {
            return Ok(instance);
        }
        let mut usual = program.compiler.memory();
        program.compiler.setup().run(&mut usual);
        let changed_zeros = Vec::from_iter(program.graph.switch_parameters().into_iter().filter_map(|id| {
            let slot = program.compiler.find(program.system.parameters[id.0].symbol.expr())?;
            ((instance.get(slot) == 0.0) != (usual[slot.index()] == 0.0)).then_some((id, instance.get(slot)))
        }));
        if changed_zeros.is_empty() {
            return Ok(instance);
        }
        let program = program.with_zeros(&changed_zeros)?;
        Self::with_values(program, program, [parameters, &changed_zeros].concat().into())
    }

    /// A new instance of the same model with the same values, which runs `program`.
    pub fn sibling(&self, program: &'a Program<'a>) -> Result<Self, Failure> {
        Self::with_values(program, self.model, self.parameters.clone())
    }

    fn with_values(
        program: &'a Program<'a>,
        model: &'a Program<'a>,
        parameters: Arc<[(ParameterId, f64)]>,
    ) -> Result<Self, Failure> {
        let mut instance = Self {
            program,
            model,
            parameters: parameters.clone(),
            earlier_mode: None,
            memory: program.compiler.memory(),
            stats: Stats::default(),
            pseudo_time: None,
            histories: vec![],
            failed_point: None,
            uncertainty: vec![0.0; program.variable_count()],
            keeps_valid_unknowns: false,
            follows_guards: false,
            bands: vec![0.0; program.switches.len()],
            errors: vec![],
            unsolved: None,
            skips_loops: false,
            loop_solvers: program.blocks.iter().map(LoopSolver::new).collect(),
            quadratures: vec![RunningIntegral::default(); program.quadratures.len()],
            sensitivities: vec![],
            gradient: vec![],
        };
        for &(id, value) in parameters.iter() {
            let slot = program.compiler.find(program.system.parameters[id.0].symbol.expr());
            instance.set(slot.expect("every parameter has a slot"), value);
        }
        instance.require_values()?;
        program.compiler.setup().run(&mut instance.memory);
        instance.set(program.inputs_vary, 1.0);
        instance.set(program.is_given, 0.0);
        program.switches.iter().for_each(|switch| instance.set(switch.held, 0.0));
        program.system.switching().rebound_symbols.iter().for_each(|&(_, symbol)| instance.set_symbol(symbol, 0.0));
        instance.bands[program.first_watcher..].fill(f64::INFINITY);
        for &(slack, width) in &program.slacks {
            instance.set(slack, 0.0);
            width.into_iter().for_each(|width| instance.set(width, MIN_ROOT_WIDTH));
        }
        Ok(instance)
    }

    #[inline(always)]
    pub fn get(&self, slot: Slot) -> f64 {
        self.memory[slot.index()]
    }

    #[inline(always)]
    pub fn set(&mut self, slot: Slot, value: f64) {
        self.memory[slot.index()] = value;
    }

    /// NaN if no routine reads the symbol.
    pub fn symbol(&self, symbol: Symbol) -> f64 {
        self.program.compiler.find(symbol.expr()).map_or(f64::NAN, |slot| self.get(slot))
    }

    /// It has no effect if no routine reads the symbol.
    pub fn set_symbol(&mut self, symbol: Symbol, value: f64) {
        self.program.compiler.find(symbol.expr()).into_iter().for_each(|slot| self.set(slot, value));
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
    #[inline]
    pub fn load(&mut self, time: f64, integrals: &[f64]) {
        *self.pseudo_time.as_mut().unwrap_or(&mut self.memory[self.program.time.index()]) = time;
        self.memory[self.program.first_integral..][..integrals.len()].copy_from_slice(integrals);
        if !self.histories.is_empty() {
            self.read_delays();
        }
    }

    /// Sets the time and the states, and the algebraic variables if `variables` has them too. Otherwise they are solved
    /// for when needed.
    #[inline]
    pub fn load_variables(&mut self, time: f64, variables: &[f64]) {
        let (states, algebraic) = variables.split_at(self.program.system.order);
        self.load(time, states);
        if let Some(dae) = &self.program.dae {
            dae.slots.iter().zip(algebraic).for_each(|(&slot, &value)| self.set(slot, value));
            self.set(self.program.is_given, f64::from(!algebraic.is_empty()));
            if self.program.delays.any_varies && !self.histories.is_empty() {
                self.read_delays();
            }
        }
    }

    /// From now on, the algebraic variables are solved for from the states, with their present values as the first
    /// guess.
    pub fn solve_algebraic(&mut self) {
        self.set(self.program.is_given, 0.0);
    }

    #[inline]
    fn is_given(&self, block: usize) -> bool {
        self.program.blocks[block].is_in_dae && (self.get(self.program.is_given) != 0.0 || self.skips_loops)
    }

    #[inline]
    pub fn time(&self) -> f64 {
        self.pseudo_time.unwrap_or(self.get(self.program.time))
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
    pub fn update_dependents(&mut self) {
        let program = self.program;
        self.run(&program.dependents);
        for (index, &slot) in (program.system.order..).zip(&program.dependents.results) {
            self.set_integral(index, self.get(slot));
        }
    }

    #[inline]
    pub fn run(&mut self, routine: &Routine) {
        for &index in &routine.quadratures {
            self.integrate_quadrature(index);
        }
        for (block, tape) in &routine.stages {
            if let Some(index) = block.filter(|&index| !self.is_given(index)) {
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

    /// Writes a routine's results, and returns whether they are finite. A held piece may be undefined past its
    /// switching point, as in `if(x > 0, sqrt(x), 0)`; the piece that the guard chooses is then used instead.
    #[inline]
    pub fn evaluate(&mut self, routine: &Routine, values: &mut [f64]) -> bool {
        let mut attempt = |instance: &mut Self| {
            instance.run(routine);
            values.iter_mut().zip(instance.results(routine)).for_each(|(value, result)| *value = result);
            are_finite(values)
        };
        (!self.follows_guards && attempt(self))
            || (!self.program.switches.is_empty() && self.with_consistent_switches(self.time(), attempt))
    }

    /// The rates, and then the algebraic residuals if `variables` has more than the states.
    #[inline]
    pub fn rates(&mut self, time: f64, variables: &[f64], rates: &mut [f64]) -> bool {
        self.stats.evaluations += 1;
        self.load_variables(time, variables);
        let is_finite = self.evaluate(self.program.equations(variables.len()).0, rates);
        if !is_finite && self.failed_point.is_none() {
            self.failed_point = Some((time, self.states().to_vec()));
        }
        is_finite
    }

    /// A copy that is a short way on from the start of a run of length `span`.
    pub fn just_after(&self, span: f64) -> Self {
        /// The look-ahead step, as a fraction of the run or of the fastest time constant, whichever is shorter.
        const LOOK_AHEAD: f64 = 1e-4;
        /// The number of Euler steps. Each brings in one more derivative.
        const STEPS: usize = 4;
        let program = self.program;
        let mut probe = self.clone();
        let mut slopes = vec![0.0; program.jacobian.pattern.columns.len()];
        probe.jacobian(&program.jacobian, &mut slopes);
        let fastest_rate = spectrum::spectral_radius(&program.jacobian.pattern, &slopes);
        let step = LOOK_AHEAD / largest([span.recip(), fastest_rate, probe.max_frequency()]);
        for count in 1..=STEPS {
            let rates = probe.values(&program.rates);
            let states = Vec::from_iter(probe.states().iter().zip(rates).map(|(state, rate)| state + step * rate));
            probe.load(count as f64 * step, &states);
        }
        probe
    }

    /// The highest angular frequency among the sines and cosines of time.
    pub fn max_frequency(&mut self) -> f64 {
        self.run(&self.program.frequencies);
        largest(
            self.results(&self.program.frequencies)
                .filter(|frequency| frequency.is_finite() && self.pseudo_time.is_none()),
        )
    }

    fn require_values(&self) -> Result<(), Failure> {
        let Program { graph, system, missing, .. } = self.program;
        let mut names = Vec::new();
        let mut elements = Vec::new();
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
        let for_one_run = OptionId::Set.if_offered(text![", or for one run with ", set_value(first)]);
        Err(error.with_hint(text!["give each a value in the model", for_one_run]).into())
    }
}
