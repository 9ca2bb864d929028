use std::fmt;

use halfarrow_analysis::equations::{Notation, state_equations};
use halfarrow_analysis::numeric::Complex64;
use halfarrow_analysis::transfer::transfer_function;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use super::error::{Diagnostic, Error, placed};
use super::model::Model;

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
        let ((graph, system), warnings) = self.solve(&[])?;
        let equations = state_equations(&graph, &system);
        let fields = &mut equations.json(Notation::Text).map_err(Error::one)?;
        Ok(Equations {
            states: take(fields, "states"),
            inputs: take(fields, "inputs"),
            definitions: take(fields, "definitions"),
            derivatives: take(fields, "derivatives"),
            dependent: entries(fields, "dependent").collect(),
            signals: entries(fields, "signals").collect(),
            auxiliaries: auxiliaries(fields),
            warnings,
            text: equations.text(),
            latex: equations.latex(),
        })
    }

    /// From an input to a variable, a signal or an expression of them, with the other inputs at zero.
    pub fn transfer_function(&self, input: &str, output: &str) -> Result<TransferFunction, Error> {
        let ((graph, system), mut warnings) = self.solve(&[output])?;
        let function =
            transfer_function(&graph, &system, input, output).map_err(|fault| Error::of(vec![fault], &self.text))?;
        warnings.extend(placed(function.warnings.clone(), &self.text));
        let fields = &mut function.json(Notation::Text);
        let numeric = function.numeric.as_ref();
        let pairs = |roots: &[Complex64]| roots.iter().map(|root| [root.re, root.im]).collect();
        Ok(TransferFunction {
            numerator: take(fields, "numerator"),
            denominator: take(fields, "denominator"),
            definitions: take(fields, "definitions"),
            delay: take(fields, "delay"),
            poles: numeric.map(|numbers| pairs(&numbers.poles)),
            zeros: numeric.map(|numbers| pairs(&numbers.zeros)),
            dc_gain: numeric.and_then(|numbers| numbers.dc_gain),
            warnings,
            text: function.text(),
            latex: function.latex(),
        })
    }
}

fn auxiliaries(fields: &mut Fields) -> Vec<Auxiliary> {
    let implicit = take::<Vec<Fields>>(fields, "implicit").into_iter().map(|mut entry| Auxiliary::Implicit {
        unknowns: take(&mut entry, "unknowns"),
        residuals: take(&mut entry, "residuals"),
    });
    let held = entries(fields, "held").map(|(name, mut entry)| match take(&mut entry, "initial") {
        Some(initial) => Auxiliary::Mode { name, initial },
        None => Auxiliary::Sample { name, input: take(&mut entry, "input"), period: take(&mut entry, "period") },
    });
    let delays = entries(fields, "delayed").map(|(name, mut entry)| {
        let [input, time, initial] = ["input", "time", "initial"].map(|key| take(&mut entry, key));
        Auxiliary::Delay { name, input, time, initial }
    });
    let integrals = entries(fields, "integrals").map(|(name, mut entry)| {
        let [integrand, variable, upper] = ["integrand", "variable", "upper"].map(|key| take(&mut entry, key));
        Auxiliary::Integral { name, integrand, variable, upper }
    });
    implicit.chain(held).chain(delays).chain(integrals).collect()
}

/// The fields are those of the command line's JSON, so the two cannot drift apart.
type Fields = Map<String, Value>;

fn take<T: DeserializeOwned>(fields: &mut Fields, key: &str) -> T {
    shaped(fields.remove(key).unwrap_or_default())
}

fn entries<T: DeserializeOwned>(fields: &mut Fields, key: &str) -> impl Iterator<Item = (String, T)> + use<T> {
    take::<Fields>(fields, key).into_iter().map(|(name, value)| (name, shaped(value)))
}

fn shaped<T: DeserializeOwned>(value: Value) -> T {
    serde_json::from_value(value).expect("the JSON has this shape")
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
