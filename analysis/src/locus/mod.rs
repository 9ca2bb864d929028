//! The root locus over any parameter. The poles are found anew at each value, so the parameter need not be a gain.

mod show;

use halfarrow_core::graph::Graph;
use halfarrow_model::diagnostic::Diagnostic;
use num_complex::Complex64;

use crate::linear::{approximate_delays, keep_symbols};
use crate::linearize::{eigenvalues, surer_poles};
use crate::records::Crossing;
use crate::sampled::{in_s, multipliers};
use crate::system::AnalysisSystem;

/// For delays in a continuous model. It puts a crossing right to a millionth up to ωT = 5.
pub const PADE_ORDER: usize = 8;
const FIRST_COUNT: usize = 25;
/// No more values than this are added to those that are given.
const MAX_ADDED: usize = 300;
/// From one value to the next, a pole should move by no more than this fraction of its size.
const STRIDE: f64 = 0.06;
/// A crossing's value is found to this fraction of itself.
const PRECISION: f64 = 1e-10;

#[derive(Clone, Debug)]
pub struct Locus {
    pub parameter: String,
    pub unit: Option<String>,
    pub range: [f64; 2],
    /// In rising order of the values. A pole keeps its place from one to the next.
    pub points: Vec<(f64, Poles)>,
    /// Each with the pole that crosses.
    pub crossings: Vec<(Crossing, Complex64)>,
    /// The ranges of values in which no pole grows.
    pub stable: Vec<[f64; 2]>,
}

#[derive(Clone, Debug)]
pub struct Poles {
    pub values: Vec<Complex64>,
    /// With one, the poles are in z.
    pub period: Option<f64>,
    /// The one that grows fastest, or decays slowest, of those that are off the boundary. With a delay it may be missing
    /// from `values`, which are an approximant's.
    leading: Option<Complex64>,
}

impl Poles {
    /// They come with any warning.
    pub fn of(
        graph: &Graph,
        system: &AnalysisSystem,
        pade_order: usize,
        budget: usize,
    ) -> Result<(Self, Option<Diagnostic>), Diagnostic> {
        if let Some(sampled) = system.sampled() {
            let (found, warning) = multipliers(graph, sampled, budget)?;
            return Ok((Self::new(found.values, Some(found.period)), warning));
        }
        let undelayed =
            (!system.delays.is_empty()).then(|| approximate_delays(graph, system, pade_order)).transpose()?;
        let delayed = system;
        let system = undelayed.as_ref().map_or(system, |undelayed| &undelayed.system);
        // A law may be linear at the model's own values only.
        let values = eigenvalues(graph, system, budget).or_else(|fault| {
            keep_symbols(graph, system, &[]).and_then(|(system, _)| eigenvalues(graph, &system, budget)).or(Err(fault))
        })?;
        let warning = undelayed.filter(|undelayed| !undelayed.approximated.is_empty()).and_then(|found| found.warning);
        let surer = warning.as_ref().map(|_| surer_poles(graph, delayed, (pade_order, &values), budget)).transpose()?;
        let leading = Self::new(surer.flatten().unwrap_or_else(|| values.clone()), None).leading;
        Ok((Self { values, period: None, leading }, warning))
    }

    fn new(values: Vec<Complex64>, period: Option<f64>) -> Self {
        let poles = Self { values, period, leading: None };
        let growth = |pole: &Complex64| poles.in_s(*pole).re;
        let moving = poles.values.iter().copied().filter(|pole| growth(pole) != 0.0);
        Self { leading: moving.max_by(|a, b| growth(a).total_cmp(&growth(b))), ..poles }
    }

    fn growth(&self) -> f64 {
        self.leading.map_or(0.0, |pole| self.in_s(pole).re)
    }

    pub fn is_unstable(&self) -> bool {
        self.growth() > 0.0
    }

    fn in_s(&self, pole: Complex64) -> Complex64 {
        self.period.map_or(pole, |period| in_s(pole, period))
    }

    /// The one that grows fastest, if any grows.
    fn growing(&self) -> Option<Complex64> {
        self.leading.filter(|_| self.is_unstable())
    }

    /// How far a pole is from rest, which is z = 1.
    fn size(&self, pole: Complex64) -> f64 {
        (pole - f64::from(self.period.is_some())).norm()
    }

    /// Puts each pole in the place of the nearest of `earlier`.
    fn follow(&mut self, earlier: &Self) {
        let count = self.values.len();
        if earlier.values.len() != count {
            return;
        }
        let pairs = (0..count).flat_map(|place| (0..count).map(move |own| (place, own)));
        let mut pairs = Vec::from_iter(pairs.map(|(i, j)| ((earlier.values[i] - self.values[j]).norm_sqr(), i, j)));
        pairs.sort_unstable_by(|a, b| a.0.total_cmp(&b.0).then((a.1, a.2).cmp(&(b.1, b.2))));
        let mut free = Vec::from_iter(self.values.iter().copied().map(Some));
        let mut placed = vec![None; count];
        for (_, place, own) in pairs {
            placed[place] = placed[place].or_else(|| free[own].take());
        }
        self.values = placed.into_iter().flatten().collect();
    }

    /// How much too far the poles move from here to `next`. `least` is the size below which a pole counts as at rest.
    fn roughness(&self, next: &Self, least: f64) -> f64 {
        let mut next = next.clone();
        next.follow(self);
        let of_pair = |(&a, &b): (&Complex64, &Complex64)| {
            let of_shape = (a - b).norm() / (STRIDE * self.size(a).max(self.size(b)).max(least));
            // A pole that moves by more than its distance from the boundary may have crossed it and come back.
            let [a, b] = [self.in_s(a), next.in_s(b)];
            let of_risk = (a - b).norm() / (a.re.abs() + b.re.abs());
            of_shape.max(if a.re * b.re > 0.0 && of_risk.is_finite() { of_risk.min(2.0) } else { 0.0 })
        };
        match self.values.len() == next.values.len() {
            true => self.values.iter().zip(&next.values).map(of_pair).fold(0.0, f64::max),
            false => 1.5,
        }
    }
}

impl Locus {
    /// `values` rise. More are added where the poles move fast, and stay in the result unless there `are_given` ones. `poles_at`
    /// gives `None` where the model has no poles.
    pub fn trace(
        (parameter, unit): (String, Option<String>),
        values: &[f64],
        are_given: bool,
        mut poles_at: impl FnMut(f64) -> Option<Poles>,
    ) -> Self {
        let [low, high] = [values[0], values[values.len() - 1]];
        let is_logarithmic = low * high > 0.0;
        let between = |a: f64, b: f64, part: f64| {
            let value = if is_logarithmic { a * (b / a).powf(part) } else { a + (b - a) * part };
            shortest_near(value, 1e-3 * (value - a).abs().min((b - value).abs()))
        };
        let mut grid =
            Vec::from_iter((1..FIRST_COUNT).map(|step| between(low, high, step as f64 / FIRST_COUNT as f64)));
        grid.extend(values);
        grid.sort_by(f64::total_cmp);
        grid.dedup();
        let mut found = Vec::from_iter(grid.iter().map(|&value| (value, poles_at(value))));
        // The locus goes right up to a value that has no poles, such as a mass of zero.
        let edges = found.windows(2).filter(|pair| pair[0].1.is_some() != pair[1].1.is_some());
        let edges = Vec::from_iter(
            edges.map(|pair| if pair[0].1.is_none() { [pair[0].0, pair[1].0] } else { [pair[1].0, pair[0].0] }),
        );
        for ([bad, good], part) in edges.into_iter().flat_map(|edge| [0.5, 1e-2, 1e-4, 1e-6].map(|part| (edge, part))) {
            let value = shortest_near(bad + part * (good - bad), 0.4 * part * (good - bad).abs());
            found.push((value, poles_at(value)));
        }
        found.sort_by(|a, b| a.0.total_cmp(&b.0));
        let mut points = Vec::from_iter(found.into_iter().filter_map(|(value, poles)| Some((value, poles?))));
        let sizes = points.iter().flat_map(|(_, poles)| poles.values.iter().map(|&pole| poles.size(pole)));
        let least = 0.1 * sizes.filter(|&size| size > 0.0).fold(f64::INFINITY, f64::min);
        let roughness =
            |pair: &[(f64, Poles)]| match pair[1].0 - pair[0].0 > 1e-7 * pair[0].0.abs().max(1e-3 * (high - low)) {
                true => pair[0].1.roughness(&pair[1].1, least),
                false => 0.0,
            };
        let mut rough = Vec::from_iter(points.windows(2).map(roughness));
        for _ in 0..MAX_ADDED {
            let worst = (0..rough.len()).max_by(|&a, &b| rough[a].total_cmp(&rough[b]));
            let Some(place) = worst.filter(|&place| rough[place] > 1.0) else { break };
            let value = between(points[place].0, points[place + 1].0, 0.5);
            match poles_at(value) {
                Some(poles) => {
                    points.insert(place + 1, (value, poles));
                    rough.splice(place..=place, points[place..place + 3].windows(2).map(roughness));
                }
                None => rough[place] = 0.0,
            }
        }
        // Where the leading pole comes near the boundary and turns back, it may have crossed between two values.
        for _ in 0..MAX_ADDED / 8 {
            let turns_back = |&place: &usize| {
                let [before, here, after] = [place - 1, place, place + 1].map(|place| points[place].1.growth());
                let [before, after] = [before / here, after / here];
                before.min(after) >= 1.0
                    && before.max(after) > 1.5
                    && points[place + 1].0 - points[place - 1].0 > 1e-7 * (high - low)
            };
            let Some(place) = (1..points.len().saturating_sub(1)).find(turns_back) else { break };
            for side in [place + 1, place] {
                let value = between(points[side - 1].0, points[side].0, 0.5);
                poles_at(value).into_iter().for_each(|poles| points.insert(side, (value, poles)));
            }
        }
        for place in 1..points.len() {
            let (earlier, later) = points.split_at_mut(place);
            later[0].1.follow(&earlier[place - 1].1);
        }

        let crossings = points.windows(2).filter_map(|pair| match [pair[0].1.growing(), pair[1].1.growing()] {
            [None, Some(_)] => crossing(pair[0].0, &pair[1], &mut poles_at),
            [Some(_), None] => crossing(pair[1].0, &pair[0], &mut poles_at),
            _ => None,
        });
        let crossings = Vec::from_iter(crossings);
        let stable_end = |end: Option<&(f64, Poles)>| end.filter(|end| end.1.growing().is_none()).map(|end| end.0);
        let edges = stable_end(points.first()).into_iter().chain(crossings.iter().map(|crossing| crossing.0.value));
        let edges = Vec::from_iter(edges.chain(stable_end(points.last())));
        points.retain(|point| !are_given || values.contains(&point.0));
        Self { parameter, unit, range: [low, high], points, crossings, stable: edges.as_chunks().0.to_vec() }
    }

    /// The poles at any value in its range, by interpolation.
    pub fn poles_at(&self, value: f64) -> Option<Vec<Complex64>> {
        let pair = self.points.windows(2).find(|pair| (pair[0].0..=pair[1].0).contains(&value))?;
        let part = (value - pair[0].0) / (pair[1].0 - pair[0].0);
        Some(pair[0].1.values.iter().zip(&pair[1].1.values).map(|(a, b)| a + (b - a) * part).collect())
    }

    pub fn is_sampled(&self) -> bool {
        self.points.iter().any(|point| point.1.period.is_some())
    }
}

/// By bisection, between a value at which no pole grows and one at which one does.
fn crossing(
    start: f64,
    (end, at_end): &(f64, Poles),
    poles_at: &mut impl FnMut(f64) -> Option<Poles>,
) -> Option<(Crossing, Complex64)> {
    let (mut stable, mut unstable, mut poles) = (start, *end, at_end.clone());
    let tolerance = |value: f64| PRECISION * value.abs().max(1e-3 * (end - start).abs());
    while (unstable - stable).abs() > tolerance(stable) {
        let value = shortest_near(stable.midpoint(unstable), 0.1 * (unstable - stable).abs());
        match poles_at(value).filter(|poles| poles.growing().is_some()) {
            Some(found) => (unstable, poles) = (value, found),
            None => stable = value,
        }
    }
    let pole = poles.growing()?;
    let is_infinite = poles.growth() > 2.0 * at_end.growth();
    let omega = poles.in_s(pole).im.abs();
    let omega = (!is_infinite).then(|| shortest_near(omega, PRECISION * omega));
    // A multiplier that leaves the circle at the value 0 is within rounding of it for a while.
    let stays =
        |half: Poles| half.values.iter().any(|&other| (other - pole).norm() < 1e-4 && half.in_s(other).re == 0.0);
    let is_at_zero =
        poles.period.is_some() && [0.0, 0.5].into_iter().all(|part| poles_at(part * stable).is_some_and(stays));
    let value = if is_at_zero { 0.0 } else { shortest_near(stable, 2.0 * tolerance(stable)) };
    Some((Crossing { value, omega }, pole))
}

/// The shortest decimal within `tolerance`. Exact arithmetic is quicker on it, and it reads better.
fn shortest_near(value: f64, tolerance: f64) -> f64 {
    let rounded = (0..17).filter_map(|digits| format!("{value:.digits$e}").parse().ok());
    [0.0].into_iter().chain(rounded).find(|rounded: &f64| (rounded - value).abs() <= tolerance).unwrap_or(value)
}
