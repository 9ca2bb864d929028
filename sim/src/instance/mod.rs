//! A program with its memory: evaluates the model at a time and a state.

pub mod blame;
pub mod errors;
pub mod history;
mod implicit;
mod jacobian;
pub mod latch;

use halfarrow_core::graph::ParameterId;
use halfarrow_model::diagnostic::{Code, Diagnostic, listed};
use halfarrow_symbolic::{Slot, Symbol};

use self::history::History;
use self::implicit::{AreaSoFar, Solution};
use crate::numeric::{are_finite, largest};
use crate::program::Program;
use crate::program::routine::Routine;
use crate::{Failure, Stats};

/// The least width of a root's straight stretch, at which its slope does not overflow.
pub const NARROWEST: f64 = 1e-80;

#[derive(Clone)]
pub struct ModelInstance<'a> {
    pub program: &'a Program<'a>,
    pub memory: Vec<f64>,
    pub stats: Stats,
    /// While the inputs are held as they are just before t = 0: the time of the motion, which no formula reads.
    pub held_clock: Option<f64>,
    /// By delay.
    pub histories: Vec<History>,
    /// The last time and state at which the rates had no value.
    pub trouble: Option<(f64, Vec<f64>)>,
    /// By state and algebraic variable: a change that the solver cannot tell from rounding.
    pub uncertainty: Vec<f64>,
    /// Whether a block's unknowns stay as they are while they satisfy it to rounding. An implicit method may know
    /// them better than a flat law can tell.
    pub trusts_unknowns: bool,
    /// Whether every evaluation takes the pieces that its own guards give, as when events are not located.
    pub follows_guards: bool,
    /// By switch: how far its guard may be past the switching point before that counts.
    bands: Vec<f64>,
    /// Laid out as the memory is.
    errors: Vec<f64>,
    /// The first implicit block that had no solution since this was cleared.
    unsolved: Option<usize>,
    /// Whether the loops keep their given unknowns, although the auxiliaries are computed.
    skips_loops: bool,
    solutions: Vec<Solution<'a>>,
    areas: Vec<AreaSoFar>,
    /// By loop of the Jacobian that was last computed: its unknowns' derivatives, column after column.
    sensitivities: Vec<Vec<f64>>,
    gradient: Vec<f64>,
}

impl<'a> ModelInstance<'a> {
    pub fn new(program: &'a Program<'a>, parameters: &[(ParameterId, f64)]) -> Result<Self, Failure> {
        let mut instance = Self {
            program,
            memory: program.compiler.memory(),
            stats: Stats::default(),
            held_clock: None,
            histories: vec![],
            trouble: None,
            uncertainty: vec![0.0; program.variable_count()],
            trusts_unknowns: false,
            follows_guards: false,
            bands: vec![0.0; program.switches.len()],
            errors: vec![],
            unsolved: None,
            skips_loops: false,
            solutions: program.blocks.iter().map(Solution::new).collect(),
            areas: vec![AreaSoFar::default(); program.areas.len()],
            sensitivities: vec![],
            gradient: vec![],
        };
        for &(id, value) in parameters {
            let slot = program.compiler.find(program.system.parameters[id.0].symbol.expr());
            instance.set(slot.expect("every parameter has a slot"), value);
        }
        instance.require_values()?;
        program.compiler.setup().run(&mut instance.memory);
        instance.set(program.moving, 1.0);
        instance.set(program.is_given, 0.0);
        program.switches.iter().for_each(|switch| instance.set(switch.held, 0.0));
        for &(slack, width) in &program.slacks {
            instance.set(slack, 0.0);
            width.into_iter().for_each(|width| instance.set(width, NARROWEST));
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
        *self.held_clock.as_mut().unwrap_or(&mut self.memory[self.program.time.index()]) = time;
        self.memory[self.program.first_integral..][..integrals.len()].copy_from_slice(integrals);
        if !self.histories.is_empty() {
            self.recall();
        }
    }

    /// Sets the time and the states, and the algebraic variables if they follow. Otherwise those will be solved for.
    #[inline]
    pub fn load_variables(&mut self, time: f64, variables: &[f64]) {
        let (states, algebraic) = variables.split_at(self.program.system.order);
        self.load(time, states);
        if let Some(dae) = &self.program.dae {
            dae.slots.iter().zip(algebraic).for_each(|(&slot, &value)| self.set(slot, value));
            self.set(self.program.is_given, f64::from(!algebraic.is_empty()));
        }
    }

    /// From now on the algebraic variables follow from the states, starting from the values that they have.
    pub fn solve_algebraic(&mut self) {
        self.set(self.program.is_given, 0.0);
    }

    #[inline]
    fn is_given(&self, block: usize) -> bool {
        self.program.blocks[block].is_in_dae && (self.get(self.program.is_given) != 0.0 || self.skips_loops)
    }

    #[inline]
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

    #[inline]
    pub fn run(&mut self, routine: &Routine) {
        for &index in &routine.quadratures {
            self.integrate_area(index);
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

    /// Writes a routine's results, and says whether they are finite. A piece that is held past its switching point may
    /// have no value there, as in `if(x > 0, sqrt(x), 0)`; then the piece that the guard chooses stands in.
    #[inline]
    pub fn evaluate(&mut self, routine: &Routine, values: &mut [f64]) -> bool {
        let mut attempt = |instance: &mut Self| {
            instance.run(routine);
            values.iter_mut().zip(instance.results(routine)).for_each(|(value, result)| *value = result);
            are_finite(values)
        };
        (!self.follows_guards && attempt(self))
            || (!self.program.switches.is_empty() && self.on_own_pieces(self.time(), attempt))
    }

    /// The rates, and then the algebraic residuals if `variables` has more than the states.
    #[inline]
    pub fn rates(&mut self, time: f64, variables: &[f64], rates: &mut [f64]) -> bool {
        self.stats.evaluations += 1;
        self.load_variables(time, variables);
        let is_finite = self.evaluate(self.program.equations(variables.len()).0, rates);
        if !is_finite && self.trouble.is_none() {
            self.trouble = Some((time, self.states().to_vec()));
        }
        is_finite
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
        Err(error
            .with_hint(format!("give each a value in the model, or for one run with `--set {first}=VALUE`"))
            .into())
    }
}
