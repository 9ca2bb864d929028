use std::fmt;

use halfarrow_core::equations::{Notation, state_equations};
use halfarrow_core::numeric::Complex64;
use halfarrow_core::transfer::transfer_function;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use super::error::{Diagnostic, Error};
use super::model::Model;

/// A model's state equations. `Display` gives all of them as the command line does, with signals and held values.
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
    /// Those of the model.
    pub warnings: Vec<Diagnostic>,
    text: String,
    latex: String,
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
            warnings,
            text: equations.text(),
            latex: equations.latex(),
        })
    }

    /// From an input to a variable, a signal or an expression of them, with the other inputs at zero.
    pub fn transfer_function(&self, input: &str, output: &str) -> Result<TransferFunction, Error> {
        let ((graph, system), mut warnings) = self.solve(&[output])?;
        let function =
            transfer_function(&graph, &system, &halfarrow_symbolic::normal_name(input), output).map_err(Error::one)?;
        warnings.extend(function.warnings.iter().cloned().map(Diagnostic::of));
        let (fields, numeric) = (&mut function.json(Notation::Text), function.numeric.as_ref());
        let pairs = |roots: &[Complex64]| roots.iter().map(|root| [root.re, root.im]).collect();
        Ok(TransferFunction {
            numerator: take(fields, "numerator"),
            denominator: take(fields, "denominator"),
            definitions: take(fields, "definitions"),
            delay: take(fields, "delay"),
            poles: numeric.map(|own| pairs(&own.poles)),
            zeros: numeric.map(|own| pairs(&own.zeros)),
            dc_gain: numeric.and_then(|own| own.dc_gain),
            warnings,
            text: function.text(),
            latex: function.latex(),
        })
    }
}

/// The fields are those of the command line's JSON, so the two cannot drift apart.
fn take<T: DeserializeOwned>(fields: &mut Map<String, Value>, key: &str) -> T {
    serde_json::from_value(fields.remove(key).unwrap_or_default()).expect("the JSON has this shape")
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
