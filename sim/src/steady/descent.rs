//! Moves a model that keeps oscillating to an equilibrium, along its constraints.
//!
//! Hold at zero the momenta that vanish at rest. An implicit Euler step is then a motion that the junctions allow, so
//! it is tangent to every constraint on the positions. The continuation takes such steps as straight lines, and so
//! drifts off a curved constraint. Here they define a direction field, which is integrated accurately.

use halfarrow_core::graph::Role;
use halfarrow_core::system::{Integral, Origin};

use super::continuation::{Equilibrium, PathSummary, STEP_CUT, STEP_GROWTH, equilibrium};
use super::equations::Equations;
use crate::Failure;
use crate::instance::ModelInstance;
use crate::numeric::largest;
use crate::numeric::lu::Lu;

/// A momentum vanishes at rest if it is under this fraction of its scale.
const VANISHED: f64 = 1e-9;
/// The error allowed in a step, as a fraction of each scale.
const TOLERANCE: f64 = 1e-12;
/// The descent ends at a relative move this small. The continuation does the rest, and its error in a constraint is the
/// square of this.
const ARRIVED: f64 = 1e-8;
/// One stride follows this fraction of an implicit Euler step. On a decay of that length, extrapolation meets the
/// tolerance.
const STRIDE: f64 = 0.5;
/// The midpoint rule is extrapolated from this many step counts, which gives twice that order.
const COLUMNS: usize = 6;
/// The longest implicit Euler step, in units of [`Equations::short_time`]. Solving it loses about one digit of a
/// conserved sum for each decade.
const LONGEST: f64 = 1e6;
/// A smooth descent takes under a hundred.
const MAX_STEPS: usize = 600;

pub fn descend(
    equations: &Equations,
    instance: &mut ModelInstance,
    from: &[f64],
    past: &PathSummary,
) -> Result<Equilibrium, Failure> {
    let rough = equilibrium(equations, instance, from, past)?;
    let vanishes_at_rest = |(row, state): (usize, &Integral)| {
        matches!(state.origin, Origin::Store(variable) if matches!(variable.role, Role::Momentum | Role::Flow))
            && rough.point[row].abs() <= VANISHED * rough.scales[row]
    };
    let states = equations.program.system.states().iter().enumerate();
    let zeroed_momenta = Vec::from_iter(states.filter(|&pair| vanishes_at_rest(pair)).map(|pair| pair.0));
    if zeroed_momenta.is_empty() || equations.program.jacobian.is_constant {
        return Ok(rough);
    }
    let mut field = DirectionField { equations, instance, zeroed_momenta, lu: Lu::new(equations.pattern), length: 0.0 };
    let Some(point) = field.follow(from, &rough) else { return Ok(rough) };
    let sizes = rough.scales.clone();
    let ranges = (0..from.len()).map(|row| past.ranges[row].max((point[row] - from[row]).abs())).collect();
    let mut rest = equilibrium(equations, instance, &point, &PathSummary { time: past.time, sizes, ranges })?;
    rest.is_drifting = rough.is_drifting;
    Ok(rest)
}

struct DirectionField<'a, 'p, 'm> {
    equations: &'a Equations<'p>,
    instance: &'a mut ModelInstance<'m>,
    /// The momenta that are read as zero. Their entries in a point accumulate what must be given back to keep the
    /// linear invariants.
    zeroed_momenta: Vec<usize>,
    lu: Lu<'p>,
    /// The length of the implicit Euler step.
    length: f64,
}

impl DirectionField<'_, '_, '_> {
    /// Returns a point next to the equilibrium, or none if the path is not smooth enough to follow.
    fn follow(&mut self, from: &[f64], rough: &Equilibrium) -> Option<Vec<f64>> {
        let equations = self.equations;
        let rows = Vec::from_iter(
            (0..from.len()).filter(|&row| !rough.is_drifting[row] && !self.zeroed_momenta.contains(&row)),
        );
        let distance = |a: &[f64], b: &[f64]| largest(rows.iter().map(|&row| (a[row] - b[row]) / rough.scales[row]));
        let mut point = from.to_vec();
        self.load(&point);
        let short_time = equations.short_time(&equations.slopes(self.instance));
        self.length = short_time;
        let mut last_move = 0.0;
        for _ in 0..MAX_STEPS {
            self.load(&point);
            let longest = equations.longest_growing_step(&equations.slopes(self.instance)).min(LONGEST * short_time);
            self.length = self.length.min(longest);
            let Some([_, next]) = self.stride(&point).filter(|[rough, fine]| distance(rough, fine) <= TOLERANCE) else {
                self.length /= STEP_CUT;
                continue;
            };
            let moved = distance(&point, &next);
            point = next;
            if moved <= ARRIVED && moved <= last_move && self.length == longest {
                return self.restore_invariants(&point);
            }
            last_move = moved;
            self.length *= STEP_GROWTH;
        }
        None
    }

    /// Sets the momenta to zero, and moves along the family of equilibria as far as the linear invariants then require.
    /// Repeated long steps leave just that component of a displacement.
    fn restore_invariants(&mut self, point: &[f64]) -> Option<Vec<f64>> {
        let at_rest = self.at_rest(point);
        let mut offset = Vec::from_iter(point.iter().zip(&at_rest).map(|(value, rest)| value - rest));
        self.direction(point)?;
        (0..COLUMNS).all(|_| self.lu.solve(&mut offset)).then(|| moved(&at_rest, 1.0, &offset))
    }

    /// Gragg's midpoint rule with Richardson's extrapolation. Returns the last two estimates.
    fn stride(&mut self, point: &[f64]) -> Option<[Vec<f64>; 2]> {
        let first = self.direction(point)?;
        let mut table: Vec<Vec<f64>> = Vec::new();
        for column in 1..=COLUMNS {
            let part = STRIDE / (2 * column) as f64;
            let mut behind = point.to_vec();
            let mut ahead = moved(point, part, &first);
            for _ in 1..2 * column {
                let next = moved(&behind, 2.0 * part, &self.direction(&ahead)?);
                behind = std::mem::replace(&mut ahead, next);
            }
            for (order, earlier) in table.iter_mut().enumerate() {
                let gain = (column as f64 / (column - 1 - order) as f64).powi(2) - 1.0;
                let better = ahead.iter().zip(&*earlier).map(|(new, old)| new + (new - old) / gain).collect();
                *earlier = std::mem::replace(&mut ahead, better);
            }
            table.push(ahead);
        }
        let fine = table.pop()?;
        Some([table.pop()?, fine])
    }

    fn direction(&mut self, point: &[f64]) -> Option<Vec<f64>> {
        let mut change = self.load(point);
        change.iter_mut().for_each(|rate| *rate *= self.length);
        let slopes = self.equations.slopes(self.instance);
        let mut matrix = slopes.clone();
        self.equations.pattern.identity_minus(self.length, &slopes, &mut matrix);
        (self.lu.factor(&matrix) && self.lu.solve(&mut change)).then_some(change)
    }

    /// Returns the rates.
    fn load(&mut self, point: &[f64]) -> Vec<f64> {
        let at_rest = self.at_rest(point);
        self.equations.rates(self.instance, &at_rest)
    }

    fn at_rest(&self, point: &[f64]) -> Vec<f64> {
        let mut point = point.to_vec();
        self.zeroed_momenta.iter().for_each(|&row| point[row] = 0.0);
        point
    }
}

fn moved(point: &[f64], factor: f64, direction: &[f64]) -> Vec<f64> {
    point.iter().zip(direction).map(|(value, change)| value + factor * change).collect()
}
