use std::fmt;

use halfarrow_analysis::equations::Notation;
use halfarrow_analysis::records::{self, Delayed, Held, Implicit, Integral};
use halfarrow_workbench::jobs::transfer::{Transfer, TransferRecord};
use halfarrow_workbench::options::Ends;

use super::error::{Diagnostic, Error};
use super::model::Model;
use crate::jobs;

/// A model's state equations. `Display` gives them as the command line does.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Equations {
    /// Such as `J.p`.
    pub states: Vec<String>,
    /// The sources and signals that come from outside.
    pub inputs: Vec<String>,
    /// Names and expressions for shared parts, each free to read those before it.
    pub definitions: Vec<(String, String)>,
    /// By state, the expression of its rate.
    pub derivatives: Vec<String>,
    /// The names and expressions of the stores' variables that are no states, as they follow from those.
    pub dependent: Vec<(String, String)>,
    /// The signals' names and expressions.
    pub signals: Vec<(String, String)>,
    /// What else the expressions read. With none, the rates are explicit in the states, inputs and time.
    pub auxiliaries: Vec<Auxiliary>,
    /// Those of the model.
    pub warnings: Vec<Diagnostic>,
    text: String,
    latex: String,
}

/// A value that the equations read, and that has no formula in the states.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Auxiliary {
    /// Values that must be solved for numerically.
    #[non_exhaustive]
    Implicit {
        /// Their names.
        unknowns: Vec<String>,
        /// As many expressions, which are zero at the solution.
        residuals: Vec<String>,
    },
    /// A value that only events change.
    #[non_exhaustive]
    Mode {
        /// As the expressions have it.
        name: String,
        /// Its value until the first.
        initial: String,
    },
    /// A value that is read now and then, and held in between.
    #[non_exhaustive]
    Sample {
        /// As the expressions have it.
        name: String,
        /// What is read.
        input: String,
        /// The time between two readings.
        period: String,
    },
    /// A value of the past.
    #[non_exhaustive]
    Delay {
        /// As the expressions have it.
        name: String,
        /// What is delayed.
        input: String,
        /// By how long.
        time: String,
        /// Its value until then.
        initial: String,
    },
    /// An integral that has no closed form.
    #[non_exhaustive]
    Integral {
        /// As the expressions have it.
        name: String,
        /// An expression in `variable`.
        integrand: String,
        /// The variable of integration.
        variable: String,
        /// The upper limit.
        upper: String,
    },
}

/// In lowest terms. `Display` gives it as the command line does.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct TransferFunction {
    /// The coefficients as expressions, the highest power of s first.
    pub numerator: Vec<String>,
    /// The same below the line.
    pub denominator: Vec<String>,
    /// As in [`Equations::definitions`].
    pub definitions: Vec<(String, String)>,
    /// The expression of T, where the function has a factor exp(−s·T).
    pub delay: Option<String>,
    /// Real and imaginary parts in rad/s, where every parameter has a value.
    pub poles: Option<Vec<[f64; 2]>>,
    /// The same for the numerator.
    pub zeros: Option<Vec<[f64; 2]>>,
    /// The gain at s = 0, where it is finite and every parameter has a value.
    pub dc_gain: Option<f64>,
    /// Those of the model, and of any approximation.
    pub warnings: Vec<Diagnostic>,
    text: String,
    latex: String,
}

impl Model {
    /// In symbols, with momenta and displacements as the states.
    pub fn equations(&self) -> Result<Equations, Error> {
        let reply = self.for_one_job()?.ask(&jobs::Equations::default())?;
        let text = reply.text();
        let latex = reply.answer.equations.latex();
        let warnings = reply.warnings.clone();
        let record = reply.record()?.equations;
        Ok(Equations {
            auxiliaries: auxiliaries(&record),
            states: record.states,
            inputs: record.inputs,
            definitions: record.definitions,
            derivatives: record.derivatives,
            dependent: record.dependent.into_iter().collect(),
            signals: record.signals.into_iter().collect(),
            warnings,
            text,
            latex,
        })
    }

    /// From an input to a variable, a signal or an expression of them, with the other inputs at zero.
    pub fn transfer_function(&self, input: &str, output: &str) -> Result<TransferFunction, Error> {
        let reply = self.for_one_job()?.ask(&Transfer { ends: Ends::one(input, output), ..Transfer::default() })?;
        let text = reply.text();
        let latex = reply.answer.printed(Notation::Latex);
        let warnings = reply.warnings.clone();
        let TransferRecord::Function(record) = reply.record()? else { unreachable!("two ends have one function") };
        let numeric = record.numeric.as_ref();
        Ok(TransferFunction {
            numerator: record.function.numerator,
            denominator: record.function.denominator,
            definitions: record.definitions,
            delay: record.function.delay,
            poles: numeric.map(|numeric| numeric.poles.clone()),
            zeros: numeric.map(|numeric| numeric.zeros.clone()),
            dc_gain: numeric.and_then(|numeric| numeric.dc_gain),
            warnings,
            text,
            latex,
        })
    }
}

fn auxiliaries(record: &records::Equations) -> Vec<Auxiliary> {
    let implicit = record.implicit.iter().cloned();
    let implicit = implicit.map(|Implicit { unknowns, residuals, .. }| Auxiliary::Implicit { unknowns, residuals });
    let held = record.held.clone().into_iter().map(|(name, held)| match held {
        Held::Mode { initial } => Auxiliary::Mode { name, initial },
        Held::Sample { input, period } => Auxiliary::Sample { name, input, period },
    });
    let delays = record.delayed.clone().into_iter();
    let delays =
        delays.map(|(name, Delayed { input, time, initial, .. })| Auxiliary::Delay { name, input, time, initial });
    let integrals = record.integrals.clone().into_iter().map(|(name, Integral { integrand, variable, upper, .. })| {
        Auxiliary::Integral { name, integrand, variable, upper }
    });
    implicit.chain(held).chain(delays).chain(integrals).collect()
}

impl Equations {
    /// `align*` environments, for a document that loads `amsmath`.
    pub fn latex(&self) -> &str {
        &self.latex
    }
}

impl TransferFunction {
    /// As [`Equations::latex`].
    pub fn latex(&self) -> &str {
        &self.latex
    }
}

impl fmt::Display for Equations {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.text)
    }
}

impl fmt::Display for TransferFunction {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.text)
    }
}
