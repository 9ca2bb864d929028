//! Standard errors and correlations from the curvature of the cost at the fit, with warnings where the data do not
//! identify a parameter.

use halfarrow_model::diagnostic::{Code, Diagnostic, listed};
use halfarrow_model::text;
use halfarrow_model::text::{OptionId, Text};
use nalgebra::DMatrix;

use super::Experiment;
use super::descent::{MIN_EIGENVALUE, Minimum, modes};
use super::free::Unknown;
use crate::numeric::rounded;

/// A parameter is identifiable if its diagonal entry in the projection onto the null space is under this.
const MAX_NULL_SHARE: f64 = 1e-6;
/// Two unidentifiable parameters are reported together if their correlation in that projection is over this.
const MIN_NULL_COUPLING: f64 = 0.05;
/// Two estimates that are correlated more than this always get a warning.
const EXTREME_CORRELATION: f64 = 0.9999;
/// Above this correlation they get one if either has a large standard error.
const HIGH_CORRELATION: f64 = 0.99;
/// A standard error is large from this fraction of its estimate.
const LARGE_ERROR: f64 = 0.1;

pub struct Covariance {
    pub errors: Vec<Option<f64>>,
    pub correlations: Vec<Vec<Option<f64>>>,
    pub warnings: Vec<Diagnostic>,
}

const MORE_DATA: &str = "fix one of them, measure another output, or use an input that stirs more of the model";

impl Covariance {
    pub fn unknown(count: usize) -> Self {
        Self { errors: vec![None; count], correlations: vec![vec![None; count]; count], warnings: Vec::new() }
    }

    fn warn(&mut self, code: Code, about: &[&Unknown], message: String, hint: impl Into<Text>) {
        self.warnings
            .push(Diagnostic::warning(code, message).naming(about.iter().map(|unknown| &unknown.name)).with_hint(hint));
    }
}

/// A parameter on a bound counts as fixed there.
pub fn judge(experiment: &Experiment, unknowns: &[Unknown], end: &Minimum) -> Covariance {
    let count = unknowns.len();
    let values = &end.point.values;
    let matrix = &end.normal.matrix;
    let mut result = Covariance::unknown(count);
    let mut scales = vec![0.0; count];
    for (index, unknown) in unknowns.iter().enumerate() {
        let name = &unknown.name;
        let value = values[index];
        if matrix[(index, index)] == 0.0 {
            let message = format!("the data say nothing of `{name}`: near {}, it changes no output", rounded(value, 6));
            let hint = "fix it, start it elsewhere, or measure an output that depends on it";
            result.warn(Code::Unidentifiable, &[unknown], message, hint);
        } else if value <= unknown.low || value >= unknown.high {
            let side = if value <= unknown.low { "lower" } else { "upper" };
            let message = format!("`{name}` ends on its {side} bound, {}", rounded(value, 6));
            let hint = text![
                "the data ask for more: check the model, or widen it with ",
                OptionId::Free.with(format!("{name}=LOW:HIGH"))
            ];
            result.warn(Code::AtBound, &[unknown], message, hint);
        } else {
            scales[index] = matrix[(index, index)].sqrt().recip();
        }
    }
    judge_residuals(experiment, end, &mut result);
    let Some(modes) = modes(matrix, &scales) else { return result };

    // The pseudo-inverse of the matrix, and the projection onto its null space: the changes that the data cannot see.
    let mut inverse = DMatrix::<f64>::zeros(count, count);
    let mut unseen = DMatrix::<f64>::zeros(count, count);
    for (direction, &curvature) in modes.eigenvectors.column_iter().zip(&modes.eigenvalues) {
        let (sum, factor) =
            if curvature > MIN_EIGENVALUE { (&mut inverse, curvature.recip()) } else { (&mut unseen, 1.0) };
        sum.ger(factor, &direction, &direction, 1.0);
    }
    let is_fixed = |index: usize| scales[index] > 0.0 && unseen[(index, index)] < MAX_NULL_SHARE;
    let loose: Vec<usize> = (0..count).filter(|&index| scales[index] > 0.0 && !is_fixed(index)).collect();
    let are_tied =
        |a: usize, b: usize| unseen[(a, b)].abs() > MIN_NULL_COUPLING * (unseen[(a, a)] * unseen[(b, b)]).sqrt();
    for group in groups(loose, are_tied) {
        let about: Vec<&Unknown> = group.iter().map(|&index| &unknowns[index]).collect();
        let names = listed(about.iter().map(|unknown| &unknown.name));
        let message = format!("the data cannot tell {names} apart: other values of them fit just as well");
        result.warn(Code::Unidentifiable, &about, message, MORE_DATA);
    }

    let variance = end.cost / (end.point.count() - scales.iter().filter(|&&scale| scale > 0.0).count()) as f64;
    let fixed: Vec<usize> = (0..count).filter(|&index| is_fixed(index)).collect();
    let error = |index: usize| scales[index] * (variance * inverse[(index, index)]).sqrt();
    let correlation =
        |a: usize, b: usize| (inverse[(a, b)] / (inverse[(a, a)] * inverse[(b, b)]).sqrt()).clamp(-1.0, 1.0);
    for &a in &fixed {
        result.errors[a] = Some(error(a));
        fixed.iter().for_each(|&b| result.correlations[a][b] = Some(correlation(a, b)));
    }
    let share = |index: usize| error(index) / values[index].abs();
    let are_close = |a: usize, b: usize| {
        let closeness = correlation(a, b).abs();
        closeness > EXTREME_CORRELATION || (closeness > HIGH_CORRELATION && share(a).max(share(b)) > LARGE_ERROR)
    };
    for group in groups(fixed, are_close) {
        let about: Vec<&Unknown> = group.iter().map(|&index| &unknowns[index]).collect();
        let names = listed(about.iter().map(|unknown| &unknown.name));
        if let [first, second, ..] = group[..] {
            let correlation = correlation(first, second);
            let message = format!("the data can hardly tell {names} apart: their correlation is {correlation:.4}");
            result.warn(Code::Unidentifiable, &about, message, MORE_DATA);
        } else if share(group[0]) > 1.0 && !about[0].may_change_sign() {
            let message = format!("the data say little of {names}: its standard error is larger than its value");
            result.warn(Code::Unidentifiable, &about, message, "fix it, or measure an output that depends more on it");
        }
    }
    result
}

fn judge_residuals(experiment: &Experiment, end: &Minimum, result: &mut Covariance) {
    if !end.has_converged {
        let message = "the fit was still improving when it reached its limit of steps".into();
        result.warn(Code::PoorFit, &[], message, "start again from these values, or free fewer parameters");
    }
    let missed = experiment.outputs.iter().enumerate().filter(|(output, _)| end.point.misses(experiment, *output));
    let names = listed(missed.map(|(_, output)| &output.measured.name));
    if !names.is_empty() {
        let message = format!("the residuals of {names} are more than noise, so the standard errors may be too small");
        let hint =
            "look at their plot. The model may lack an effect, a fixed value may be wrong, or the start too far off";
        result.warn(Code::PoorFit, &[], message, hint);
    }
}

/// The connected components of `members` under `are_linked`.
fn groups(mut members: Vec<usize>, are_linked: impl Fn(usize, usize) -> bool) -> Vec<Vec<usize>> {
    let mut groups = Vec::new();
    while !members.is_empty() {
        let mut group = vec![members.remove(0)];
        let mut done = 0;
        while let Some(&member) = group.get(done) {
            group.extend(members.extract_if(.., |other| are_linked(member, *other)));
            done += 1;
        }
        groups.push(group);
    }
    groups
}
