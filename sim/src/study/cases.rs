//! The values that each run of a study is given.

use halfarrow_model::diagnostic::{Code, Diagnostic, excerpt};

use super::{Faults, Label, Range};

pub(super) const MAX_RUNS: usize = 1_000_000;
const MAX_VALUES: usize = 100_000_000;

/// At least one row, with a finite value in SI for each factor.
#[derive(Clone, Debug, PartialEq)]
pub struct Cases {
    /// Parameters and constant inputs. A unit is the one that the values came in, and after a study the model's too.
    pub factors: Vec<Label>,
    values: Vec<f64>,
    count: usize,
}

impl Cases {
    /// The model as it is.
    pub fn single() -> Self {
        Self { factors: vec![], values: vec![], count: 1 }
    }

    /// `value` is given a case and a factor.
    pub(super) fn new(factors: Vec<Label>, count: usize, value: impl Fn(usize, usize) -> f64) -> Result<Self, Faults> {
        let refuse = |code, message: String, hint| Err(vec![Diagnostic::error(code, message).with_hint(hint)]);
        let width = factors.len();
        if !(1..=MAX_RUNS).contains(&count) || count.saturating_mul(width) > MAX_VALUES {
            let message = "a study is limited to between 1 and 1,000,000 runs, and 100,000,000 values".into();
            return refuse(Code::Limit, message, "vary fewer values, or split the study");
        }
        if let Some(at) = (1..width).find(|&at| factors[..at].iter().any(|other| other.name == factors[at].name)) {
            let message = format!("`{}` is varied twice", excerpt(&factors[at].name));
            return refuse(Code::DuplicateName, message, "give its values in one place");
        }
        let values = Vec::from_iter((0..count * width).map(|at| value(at / width, at % width)));
        if let Some(at) = values.iter().position(|value| !value.is_finite()) {
            let message = format!("a value for `{}` is above 1.8e308", excerpt(&factors[at % width].name));
            return refuse(Code::NotFinite, message, "choose other units or scales");
        }
        Ok(Self { factors, values, count })
    }

    /// Each case with each value of the range, which changes fastest.
    pub fn across(&self, range: &Range) -> Result<Self, Faults> {
        let factors = self.factors.iter().chain([&range.factor]).cloned().collect();
        let count = range.values.len();
        Self::new(factors, self.count.saturating_mul(count), |case, factor| {
            self.row(case / count).get(factor).copied().unwrap_or(range.values[case % count])
        })
    }

    #[expect(clippy::len_without_is_empty, reason = "there is always a case")]
    pub fn len(&self) -> usize {
        self.count
    }

    pub(super) fn names(&self) -> impl Iterator<Item = &str> {
        self.factors.iter().map(|factor| factor.name.as_str())
    }

    pub fn row(&self, case: usize) -> &[f64] {
        &self.values[case * self.factors.len()..][..self.factors.len()]
    }

    /// Each factor's median, leaving zeros out, since they may change the equations.
    pub(super) fn typical(&self) -> Vec<f64> {
        let median = |factor: usize| {
            let mut values = Vec::from_iter((0..self.count).map(|case| self.row(case)[factor]).filter(|&x| x != 0.0));
            let middle = values.len() / 2;
            if values.is_empty() { 0.0 } else { *values.select_nth_unstable_by(middle, f64::total_cmp).1 }
        };
        (0..self.factors.len()).map(median).collect()
    }
}
