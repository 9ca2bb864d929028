//! Eases a model that does not come to rest to an equilibrium, along its constraints.
//!
//! With the momenta that vanish at rest held at zero, an implicit Euler step is a motion that the junctions allow, so
//! it is tangent to every constraint on the positions. The continuation takes such steps as chords, and leaves a curved
//! constraint. Here they are a field of directions, which is integrated accurately.

use halfarrow_core::graph::Role;
use halfarrow_core::system::{Integral, Origin};

use super::continuation::{Past, Rest, STEP_CUT, STEP_GROWTH, equilibrium};
use super::equations::Equations;
use crate::Failure;
use crate::instance::ModelInstance;
use crate::numeric::largest;
use crate::numeric::lu::Lu;

/// A momentum vanishes at rest if it is under this part of its scale.
const VANISHED: f64 = 1e-9;
/// The error allowed in a step, as a part of each scale.
const TOLERANCE: f64 = 1e-12;
/// What is left is for the continuation, whose error in a constraint is the square of this.
const ARRIVED: f64 = 1e-8;
/// The part of an implicit Euler step that is followed at once. Extrapolation meets the tolerance on a decay this long.
const STRIDE: f64 = 0.5;
/// The midpoint rule is extrapolated from this many step counts, which gives twice that order.
const COLUMNS: usize = 6;
/// The longest implicit Euler step, in moments. Its solution loses about a digit of a conserved sum for each decade.
const LONGEST: f64 = 1e6;
/// A smooth descent takes under a hundred.
const MOST_STEPS: usize = 600;

pub fn descend(
    equations: &Equations,
    instance: &mut ModelInstance,
    from: &[f64],
    past: &Past,
) -> Result<Rest, Failure> {
    let rough = equilibrium(equations, instance, from, past)?;
    let is_braked = |(row, state): (usize, &Integral)| {
        matches!(state.origin, Origin::Store(variable) if matches!(variable.role, Role::Momentum | Role::Flow))
            && rough.point[row].abs() <= VANISHED * rough.scales[row]
    };
    let states = equations.program.system.states().iter().enumerate();
    let braked = Vec::from_iter(states.filter(|&pair| is_braked(pair)).map(|pair| pair.0));
    if braked.is_empty() || equations.program.jacobian.is_constant {
        return Ok(rough);
    }
    let mut field = Field { equations, instance, braked, lu: Lu::new(equations.pattern), length: 0.0 };
    let Some(point) = field.follow(from, &rough) else { return Ok(rough) };
    let sizes = rough.scales.clone();
    let travels = (0..from.len()).map(|row| past.travels[row].max((point[row] - from[row]).abs())).collect();
    let mut rest = equilibrium(equations, instance, &point, &Past { time: past.time, sizes, travels })?;
    rest.is_drifting = rough.is_drifting;
    Ok(rest)
}

struct Field<'a, 'p, 'm> {
    equations: &'a Equations<'p>,
    instance: &'a mut ModelInstance<'m>,
    /// The momenta that are read as zero. A point's own entries for them keep count of what linear invariants are owed.
    braked: Vec<usize>,
    lu: Lu<'p>,
    /// Of the implicit Euler step.
    length: f64,
}

impl Field<'_, '_, '_> {
    /// Gives a point next to the equilibrium, or none if the path is not smooth enough to follow.
    fn follow(&mut self, from: &[f64], rough: &Rest) -> Option<Vec<f64>> {
        let equations = self.equations;
        let rows =
            Vec::from_iter((0..from.len()).filter(|&row| !rough.is_drifting[row] && !self.braked.contains(&row)));
        let distance = |a: &[f64], b: &[f64]| largest(rows.iter().map(|&row| (a[row] - b[row]) / rough.scales[row]));
        let mut point = from.to_vec();
        self.load(&point);
        let moment = equations.moment(&equations.slopes(self.instance));
        self.length = moment;
        let mut last_move = 0.0;
        for _ in 0..MOST_STEPS {
            self.load(&point);
            let longest = equations.longest_growing_step(&equations.slopes(self.instance)).min(LONGEST * moment);
            self.length = self.length.min(longest);
            let Some([_, next]) = self.stride(&point).filter(|[rough, fine]| distance(rough, fine) <= TOLERANCE) else {
                self.length /= STEP_CUT;
                continue;
            };
            let moved = distance(&point, &next);
            point = next;
            if moved <= ARRIVED && moved <= last_move && self.length == longest {
                return self.repaid(&point);
            }
            last_move = moved;
            self.length *= STEP_GROWTH;
        }
        None
    }

    /// Brings the momenta to zero, and moves along the equilibria as far as linear invariants then require. Repeated
    /// long steps leave just that part of a displacement.
    fn repaid(&mut self, point: &[f64]) -> Option<Vec<f64>> {
        let at_rest = self.at_rest(point);
        let mut owed = Vec::from_iter(point.iter().zip(&at_rest).map(|(value, rest)| value - rest));
        self.direction(point)?;
        (0..COLUMNS).all(|_| self.lu.solve(&mut owed)).then(|| moved(&at_rest, 1.0, &owed))
    }

    /// Gragg's midpoint rule with Richardson's extrapolation. Gives the last two estimates.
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
        self.equations.pattern.identity_less(self.length, &slopes, &mut matrix);
        (self.lu.factor(&matrix) && self.lu.solve(&mut change)).then_some(change)
    }

    /// Gives the rates.
    fn load(&mut self, point: &[f64]) -> Vec<f64> {
        let at_rest = self.at_rest(point);
        self.equations.rates(self.instance, &at_rest)
    }

    fn at_rest(&self, point: &[f64]) -> Vec<f64> {
        let mut point = point.to_vec();
        self.braked.iter().for_each(|&row| point[row] = 0.0);
        point
    }
}

fn moved(point: &[f64], factor: f64, direction: &[f64]) -> Vec<f64> {
    point.iter().zip(direction).map(|(value, change)| value + factor * change).collect()
}
