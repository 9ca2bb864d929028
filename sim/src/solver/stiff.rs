//! diffsol's implicit methods: variable-order BDF, and ESDIRK 3(4).
//!
//! Its time counts from the start of the leg, so that a fast transient late in a long run can be resolved.

use std::cell::RefCell;

use diffsol::{
    Bdf, BdfState, ConstantOp, FaerContext, FaerMat, FaerSparseLU, FaerSparseMat, FaerVec, Matrix, NonLinearOp,
    NonLinearOpJacobian, OdeBuilder, OdeEquations, OdeEquationsRef, OdeSolverMethod, OdeSolverState,
    OdeSolverStopReason, Op, RkState, Sdirk, Tableau, UnitCallable, Vector, VectorCommon,
};
use faer::sparse::SymbolicSparseColMat;

use super::{LEAST_STEP, Leg, Limits, Next, Stall, Step, Visit};
use crate::Solver;
use crate::machine::Machine;
use crate::numeric::{Pattern, are_finite};

type V = FaerVec<f64>;
type M = FaerSparseMat<f64>;

/// diffsol's error norm takes NaN for zero and would accept the step, so a rate with no value is given as this.
const HUGE: f64 = 1e150;

pub fn integrate(machine: &RefCell<Machine>, leg: &Leg, visit: Visit) -> Result<(), Stall> {
    let columns = Columns::new(&machine.borrow().program.jacobian.pattern);
    let equations = Equations { machine, leg, columns: &columns, context: FaerContext::default() };
    let mut problem = OdeBuilder::<M>::new().h0(leg.step).build_from_eqn(equations).map_err(|_| Stall)?;
    let options = &mut problem.ode_options;
    options.max_number_timesteps = usize::MAX;
    options.min_timestep = f64::MIN_POSITIVE;
    options.max_error_test_failures = 200;
    options.max_nonlinear_solver_failures = 100;
    options.min_timestep_shrink = Some(0.1);
    options.max_timestep_growth = Some(5.0);
    options.min_timestep_growth = Some(1.5);
    // An old Jacobian that is far too steep would let a diode stay off for good.
    if machine.borrow().program.jacobian.can_be_steep {
        options.update_rhs_jacobian_after_steps = 1;
    }

    // A solver borrows its tolerances, so new ones take a new solver, which goes on from the old one's state.
    let (mut limits, mut rk_state, mut bdf_state) = (leg.limits.clone(), None, None);
    loop {
        (problem.rtol, problem.atol) = (limits.rtol, V::from_slice(&limits.atol, FaerContext::default()));
        let (solver, max_step) = (FaerSparseLU::default(), limits.max_step);
        let outcome = if leg.method == Solver::Bdf {
            let state = bdf_state.map_or_else(|| BdfState::<V>::new_without_initialise(&problem), Ok);
            let mut method = state.and_then(|state| Bdf::<_, _>::new(&problem, state, solver)).map_err(|_| Stall)?;
            let outcome = drive(&mut method, equations, max_step, visit);
            bdf_state = Some(method.into_state());
            outcome
        } else {
            let state = rk_state.map_or_else(|| RkState::<V, FaerMat<f64>>::new_without_initialise(&problem), Ok);
            let method = state.and_then(|state| Sdirk::<_, _>::new(&problem, state, Tableau::esdirk34(), solver));
            let mut method = method.map_err(|_| Stall)?;
            let outcome = drive(&mut method, equations, max_step, visit);
            rk_state = Some(method.into_state());
            outcome
        };
        match outcome? {
            Some(new) => limits = new,
            None => return Ok(()),
        }
    }
}

/// Steps until the leg is over, or there are new limits.
fn drive<'a, 'b: 'a, 'c: 'b>(
    method: &mut impl OdeSolverMethod<'a, Equations<'b, 'c>>,
    Equations { machine, leg, context, .. }: Equations<'b, 'c>,
    max_step: f64,
    visit: Visit,
) -> Result<Option<Limits>, Stall> {
    let (span, mut between) = (leg.to - leg.from, V::zeros(leg.states.len(), context));
    let outcome = loop {
        let (start, wanted) = (method.state().t, method.state().h);
        let stop = if wanted > max_step && span - start > 1.001 * max_step { start + max_step } else { span };
        let Ok(reason) = method.set_stop_time(stop).and_then(|()| method.step()) else { break Err(Stall) };
        let (end, states) = (method.state().t, slice(method.state().y));
        if end - start <= (4.0 * f64::EPSILON * end).max(LEAST_STEP) || !are_finite(states) {
            break Err(Stall);
        }
        let is_last = stop == span && matches!(reason, OdeSolverStopReason::TstopReached);
        let (from, to) = (leg.from + start, if is_last { leg.to } else { leg.to.min(leg.from + end) });
        let mut interpolate = |time: f64, result: &mut [f64]| {
            let is_inside =
                time < to && method.interpolate_inplace((time - leg.from).clamp(start, end), &mut between).is_ok();
            result.copy_from_slice(if is_inside { slice(&between) } else { states });
        };
        match visit(&mut Step { from, to, length: end - start, states, interpolate: &mut interpolate }) {
            _ if to == leg.to => break Ok(None),
            Next::Continue => {}
            Next::Retune(limits) => break Ok(Some(limits)),
            Next::Leave => break Ok(None),
        }
    };
    let (counts, stats) = (method.get_statistics(), &mut machine.borrow_mut().stats);
    stats.rejected_steps += counts.number_of_error_test_failures + counts.number_of_nonlinear_solver_fails;
    stats.newton_iterations += counts.number_of_nonlinear_solver_iterations;
    outcome
}

fn slice(vector: &V) -> &[f64] {
    vector.inner().col_as_slice(0)
}

fn slice_mut(vector: &mut V) -> &mut [f64] {
    vector.inner_mut().col_as_slice_mut(0)
}

/// The Jacobian's pattern by columns, as diffsol wants it.
struct Columns {
    sparsity: SymbolicSparseColMat<usize>,
    /// For each entry, its place in the pattern by rows.
    places: Vec<usize>,
    by_rows: RefCell<Vec<f64>>,
}

impl Columns {
    fn new(pattern: &Pattern) -> Self {
        let size = pattern.size();
        let entries = (0..size).flat_map(|row| pattern.row(row).map(move |(place, column)| (column, row, place)));
        let mut entries: Vec<(usize, usize, usize)> = entries.collect();
        entries.sort_unstable();
        let starts = (0..=size).map(|column| entries.partition_point(|entry| entry.0 < column)).collect();
        let (rows, places) = entries.iter().map(|entry| (entry.1, entry.2)).unzip();
        let sparsity = SymbolicSparseColMat::new_checked(size, size, starts, None, rows);
        Self { sparsity, places, by_rows: RefCell::new(vec![0.0; entries.len()]) }
    }
}

/// One type plays every part that diffsol asks for, so that its generics compile once.
#[derive(Clone, Copy)]
struct Equations<'a, 'b> {
    machine: &'a RefCell<Machine<'b>>,
    leg: &'a Leg,
    columns: &'a Columns,
    context: FaerContext,
}

impl Equations<'_, '_> {
    fn jacobian_by_rows(&self, states: &V, time: f64, values: &mut [f64]) {
        let machine = &mut *self.machine.borrow_mut();
        machine.load(self.leg.from + time, slice(states));
        machine.jacobian(&machine.program.jacobian, values);
    }
}

impl Op for Equations<'_, '_> {
    type T = f64;
    type V = V;
    type M = M;
    type C = FaerContext;

    fn context(&self) -> &FaerContext {
        &self.context
    }

    fn nstates(&self) -> usize {
        self.leg.states.len()
    }

    fn nout(&self) -> usize {
        self.leg.states.len()
    }

    fn nparams(&self) -> usize {
        0
    }
}

impl NonLinearOp for Equations<'_, '_> {
    fn call_inplace(&self, states: &V, time: f64, rates: &mut V) {
        let rates = slice_mut(rates);
        if self.machine.borrow_mut().rates(self.leg.from + time, slice(states), rates) {
            rates.iter_mut().for_each(|rate| *rate = rate.clamp(-HUGE, HUGE));
        } else {
            rates.fill(HUGE);
        }
    }
}

impl NonLinearOpJacobian for Equations<'_, '_> {
    fn jac_mul_inplace(&self, states: &V, time: f64, vector: &V, product: &mut V) {
        let program = self.machine.borrow().program;
        let pattern = &program.jacobian.pattern;
        let mut values = vec![0.0; pattern.columns.len()];
        self.jacobian_by_rows(states, time, &mut values);
        pattern.multiply(&values, slice(vector), slice_mut(product));
    }

    fn jacobian_inplace(&self, states: &V, time: f64, matrix: &mut M) {
        let columns = self.columns;
        let by_rows = &mut *columns.by_rows.borrow_mut();
        self.jacobian_by_rows(states, time, by_rows);
        for (value, &place) in matrix.inner_mut()[0].val_mut().iter_mut().zip(&columns.places) {
            *value = by_rows[place];
        }
    }

    fn jacobian_sparsity(&self) -> Option<SymbolicSparseColMat<usize>> {
        Some(self.columns.sparsity.clone())
    }
}

impl ConstantOp for Equations<'_, '_> {
    fn call_inplace(&self, _time: f64, states: &mut V) {
        slice_mut(states).copy_from_slice(&self.leg.states);
    }
}

impl OdeEquationsRef<'_> for Equations<'_, '_> {
    type Mass = UnitCallable<M>;
    type Rhs = Self;
    type Root = Self;
    type Init = Self;
    type Out = Self;
    type Reset = Self;
}

impl OdeEquations for Equations<'_, '_> {
    fn rhs(&self) -> Self {
        *self
    }

    fn mass(&self) -> Option<UnitCallable<M>> {
        None
    }

    fn init(&self) -> Self {
        *self
    }

    fn set_params(&mut self, _parameters: &V) {}

    fn get_params(&self, _parameters: &mut V) {}
}
