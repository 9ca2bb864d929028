//! The state equations in symbols.

use std::sync::Arc;

use halfarrow_analysis::equations::{Extras, Notation, StateEquations, equations_as_asked};
use halfarrow_analysis::printing::Line;
use halfarrow_analysis::records;
use halfarrow_model::diagnostic::{Diagnostic, Spelling};
use serde::{Deserialize, Serialize};

use crate::compiled::{Compiled, Derived};
use crate::job::{Answer, Faults, Job, Readable, Work};
use crate::options::{Symbols, View, budget};
use crate::teaching::{Derivation, DerivationStep, derivations};

/// Gives the state equations in symbols.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Equations {
    /// Variables, signals or expressions of them, to give as well.
    pub outputs: Vec<String>,
    pub view: View,
    /// Whether to give A, B, C and D, and up to the sixth order their characteristic polynomial.
    pub matrices: bool,
    /// Whether to give the characteristic polynomial, of any order.
    pub characteristic: bool,
    /// Whether to give the stored energy and its rate. Small signals have none.
    pub energy: bool,
    /// Whether to derive each state equation one law at a time. Small signals have no such steps.
    pub explain: bool,
    pub symbols: Symbols,
}

pub struct EquationsAnswer {
    pub equations: StateEquations,
    pub derived: Arc<Derived>,
    derivations: Option<Vec<Derivation>>,
    notation: Notation,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct EquationsRecord {
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub derivations: Option<Vec<StateDerivation>>,
    #[serde(flatten)]
    pub equations: records::Equations,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct StateDerivation {
    pub state: String,
    pub steps: Vec<AppliedLaw>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct AppliedLaw {
    pub text: String,
    pub laws: Vec<String>,
    /// The state equation so far.
    pub equation: Option<String>,
    pub elements: Vec<String>,
    /// By number.
    pub bonds: Vec<usize>,
}

impl Job for Equations {
    type Answer = EquationsAnswer;

    fn perform(&self, model: &Compiled, work: &mut Work) -> Result<EquationsAnswer, Faults> {
        let Self { symbols, matrices, characteristic, .. } = self;
        let derived = work.solve(model, &self.outputs)?;
        let system = symbols.system(&derived, self.view, &[], work)?;
        let is_whole = self.view.at.is_none();
        let energy = self.energy && is_whole;
        let extras = Extras { matrices: *matrices, characteristic: *characteristic, routh: symbols.routh, energy };
        let pade_order = symbols.checked_pade_order()?;
        let (equations, warning) =
            equations_as_asked(derived.graph(), &system, extras, pade_order, budget(symbols.budget))?;
        work.report(warning);
        let derivations = (self.explain && is_whole).then(|| derivations(derived.graph()));
        Ok(EquationsAnswer { equations, derived: derived.clone(), derivations, notation: symbols.notation() })
    }
}

impl Answer for EquationsAnswer {
    type Record = EquationsRecord;

    fn into_record(self, _: Spelling) -> Result<EquationsRecord, Diagnostic> {
        let graph = self.derived.graph();
        let step = |step: &DerivationStep| AppliedLaw {
            text: step.text.clone(),
            laws: step.laws(self.notation).iter().map(Line::to_string).collect(),
            equation: step.so_far(self.notation).map(Line::to_string),
            elements: step.elements.iter().map(|&id| graph[id].name.clone()).collect(),
            bonds: step.bonds.iter().map(|&id| graph[id].number).collect(),
        };
        let derivation = |Derivation { state, steps }: &Derivation| StateDerivation {
            state: state.clone(),
            steps: steps.iter().map(step).collect(),
        };
        let derivations = self.derivations.as_ref().map(|all| all.iter().map(derivation).collect());
        Ok(EquationsRecord { derivations, equations: self.equations.record(self.notation)? })
    }
}

impl Readable for EquationsAnswer {
    fn text(&self, _: Spelling) -> String {
        let steps = self.derivations.iter().flatten().map(|derivation| derivation.printed(self.notation) + "\n");
        let equations = if self.notation == Notation::Latex { self.equations.latex() } else { self.equations.text() };
        steps.chain([equations]).collect()
    }
}
