//! Local searches in the unit cube, by the methods of the crate `basin`.
//!
//! Powell's COBYLA needs no slopes, so it copes with corners and with runs that fail. Kraft's SLSQP then follows a narrow
//! valley to its end, where the measures are smooth. Where they jump, as a settling time does, the simplex of Nelder and
//! Mead creeps along the edge.

use std::cell::RefCell;

use basin::{
    BoundedFiniteDiff, BoxBounds, Cobyla, ConstraintDescription, ConstraintSet, ConstraintSolveError, Constraints,
    CostFunction, EvaluationKind, Executor, NelderMead, NoLinearConstraints, NoNonlinearBlock, NonlinearBlock,
    NonlinearBlocks, NonlinearInequalityValues, SelectedFirstOrderState, SelectedState, SimplexProgress, Slsqp,
};

use super::search::{Evaluate, Scales, Score, Trial};
use crate::Progress;

/// The methods aim this far inside each limit, as a fraction of its scale, since they end on either side of their aim.
const MARGIN: f64 = 1e-7;
/// What the methods are told of a measure with no value. Scaled values are about 1.
const MISSING: f64 = 10.0;
/// The step of the finite differences, which is well above the error of a run.
const STEP: f64 = 1e-5;
const MAX_RUNS_PER_DIMENSION: u64 = 100;
/// Those of its line searches, which go on for long at a jump.
const MAX_SLSQP_TRIALS: u64 = 80;

pub struct Local<'a> {
    evaluate: Evaluate<'a>,
    scales: &'a Scales,
    progress: RefCell<Progress<'a>>,
    /// The first is the start.
    trials: RefCell<Vec<Trial>>,
    corners: [Vec<f64>; 2],
    is_cancelled: std::cell::Cell<bool>,
}

#[derive(Debug)]
pub struct Cancelled;

/// What the methods are given.
struct Problem<'a, 'b>(&'a Local<'b>);

/// The same for a method that knows no constraints: a point that breaks one is worse than any that does not.
struct Walled<'a, 'b>(&'a Local<'b>);

impl<'a> Local<'a> {
    pub fn new(evaluate: Evaluate<'a>, scales: &'a Scales, start: &Trial, progress: Progress<'a>) -> Self {
        let corners = [0.0, 1.0].map(|end| vec![end; start.point.len()]);
        let trials = RefCell::new(vec![start.clone()]);
        Self { evaluate, scales, progress: RefCell::new(progress), trials, corners, is_cancelled: false.into() }
    }

    /// From a rough start, with first steps of this length. `None` if it was cancelled.
    pub fn descend(self, radius: f64) -> Option<Trial> {
        self.cobyla(radius, 1e-3);
        self.slsqp();
        (!self.is_cancelled.get()).then(|| self.best())
    }

    /// From a start that is near the best.
    pub fn refine(self) -> Option<Trial> {
        self.cobyla(1e-2, 1e-8);
        self.slsqp();
        if self.corners[0].len() > 1 {
            self.nelder_mead(1e-2, 1e-7);
        }
        (!self.is_cancelled.get()).then(|| self.best())
    }

    // How a method ends does not matter, since its trials are all kept.
    fn cobyla(&self, first_radius: f64, last_radius: f64) {
        let solver = Cobyla::new().with_initial_radius(first_radius).with_final_radius(last_radius);
        let most = MAX_RUNS_PER_DIMENSION * self.corners[0].len() as u64;
        let executor = Executor::new(Problem(self), solver, SelectedState::new(self.best().point));
        _ = executor.max_evaluations(EvaluationKind::Cost, most).run();
    }

    fn slsqp(&self) {
        let [low, high] = self.corners.clone();
        let problem = BoundedFiniteDiff::new(Problem(self), low, high).with_step(STEP);
        let solver = Slsqp::new().with_absolute_accuracy_tolerance(1e-11);
        let executor = Executor::new(problem, solver, SelectedFirstOrderState::new(self.best().point));
        _ = executor.max_evaluations(EvaluationKind::Cost, MAX_SLSQP_TRIALS).run();
    }

    fn nelder_mead(&self, first_size: f64, last_size: f64) {
        let start = self.best().point;
        let vertex = |axis: usize| {
            let mut vertex = start.clone();
            vertex[axis] += if vertex[axis] < 0.5 { first_size } else { -first_size };
            vertex
        };
        let simplex = SimplexProgress::from_simplex((0..start.len()).map(vertex).chain([start.clone()]).collect());
        let solver = NelderMead::adaptive().with_absolute_simplex_size_tolerance(last_size);
        let most = MAX_RUNS_PER_DIMENSION * start.len() as u64;
        _ = Executor::new(Walled(self), solver, simplex).max_evaluations(EvaluationKind::Cost, most).run();
    }

    fn best(&self) -> Trial {
        self.trials.borrow().iter().min_by(|a, b| self.scales.compare(a, b)).expect("it has its start").clone()
    }

    /// COBYLA may step outside the cube, where the model may have no meaning, so the nearest point within it is run.
    fn score(&self, point: &[f64]) -> Result<Score, Cancelled> {
        let point = Vec::from_iter(point.iter().map(|place| if place.is_nan() { 0.0 } else { place.clamp(0.0, 1.0) }));
        if let Some(known) = self.trials.borrow().iter().rfind(|trial| trial.point == point) {
            return Ok(known.score.clone());
        }
        let score = (self.evaluate)(&point, *self.progress.borrow_mut()).ok_or_else(|| {
            self.is_cancelled.set(true);
            Cancelled
        })?;
        self.trials.borrow_mut().push(Trial { point, score: score.clone() });
        Ok(score)
    }
}

/// Linear near zero and logarithmic far from it, so that a run that blows up does not swamp the others.
fn compressed(value: Option<f64>, scale: f64) -> f64 {
    value.map_or(MISSING, |value| (value / scale).clamp(-1e100, 1e100).asinh())
}

impl CostFunction for Problem<'_, '_> {
    type Param = Vec<f64>;
    type Output = f64;
    type Error = Cancelled;

    fn cost(&self, point: &Vec<f64>) -> Result<f64, Cancelled> {
        let gain =
            self.0.score(point)?.cost.zip(self.0.trials.borrow()[0].score.cost).map(|(cost, first)| cost - first);
        Ok(compressed(gain, self.0.scales.cost))
    }
}

impl CostFunction for Walled<'_, '_> {
    type Param = Vec<f64>;
    type Output = f64;
    type Error = Cancelled;

    fn cost(&self, point: &Vec<f64>) -> Result<f64, Cancelled> {
        let violation = self.0.scales.violation(&Trial { score: self.0.score(point)?, point: vec![] });
        if violation > 0.0 { Ok(MISSING + violation) } else { Problem(self.0).cost(point) }
    }
}

impl Constraints for Problem<'_, '_> {
    type Set =
        ConstraintSet<BoxBounds<Vec<f64>>, NoLinearConstraints, NonlinearBlocks<NoNonlinearBlock, NonlinearBlock>>;

    fn constraints(&self) -> <Self::Set as ConstraintDescription>::Borrowed<'_> {
        let [low, high] = &self.0.corners;
        let bounds = BoxBounds::new(Some(low), Some(high));
        ConstraintSet::new().with_bounds(bounds).with_nonlinear_inequalities(self.0.scales.excesses.len())
    }
}

impl NonlinearInequalityValues for Problem<'_, '_> {
    type Param = Vec<f64>;
    type Values = Vec<f64>;
    type Error = Cancelled;

    fn nonlinear_inequalities(&self, point: &Vec<f64>) -> Result<Vec<f64>, ConstraintSolveError<Cancelled>> {
        let excesses = self.0.score(point).map_err(ConstraintSolveError::Evaluation)?.excesses;
        // A limit that is met exactly, as by no overshoot at all, leaves no room for a margin.
        let value = |(excess, &scale): (Option<f64>, &f64)| match excess {
            Some(0.0) => 0.0,
            _ => compressed(excess, scale) + MARGIN,
        };
        Ok(excesses.into_iter().zip(&self.0.scales.excesses).map(value).collect())
    }
}
