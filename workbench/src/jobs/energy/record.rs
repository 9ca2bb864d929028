//! An audit as plain values.

use halfarrow_model::diagnostic::{Diagnostic, Spelling};
use halfarrow_sim::{Account, Balance, Part, Stats};
use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use super::EnergyAnswer;
use crate::balance::{InstanceBalance, Sankey, instance_balances};
use crate::job::Answer;
use crate::jobs::methods::MethodRecord;

/// Where the energy of a run came from and went, in joules.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct EnergyRecord {
    #[serde(flatten)]
    pub totals: Balance,
    /// The residual over the largest swing in any one element's energy.
    pub relative_residual: f64,
    pub balanced: bool,
    /// The sources, stores and resistors.
    pub elements: IndexMap<String, ElementEnergy>,
    /// By instance of a component.
    pub components: IndexMap<String, InstanceBalance>,
    /// The elements on pneumatic and pseudo bonds, where e·f is no power.
    pub left_out: Vec<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub efficiency: Option<f64>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub between: Option<Sankey>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub methods: Option<Vec<MethodRecord>>,
    #[serde(flatten)]
    pub history: Option<EnergyHistory>,
    pub stats: Stats,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct ElementEnergy {
    /// What went into it. It is negative for a source that delivers.
    pub energy: f64,
    pub part: Part,
    /// The integral of its absolute power.
    pub activity: f64,
    /// For an ideal switch, its part of all that was lost in jumps.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub jumps: Option<f64>,
    /// `energy` up to each time.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub history: Option<Vec<f64>>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct EnergyHistory {
    pub time: Vec<f64>,
    /// Each of the totals, up to each time.
    pub history: IndexMap<String, Vec<f64>>,
}

impl Answer for EnergyAnswer {
    type Record = EnergyRecord;

    fn into_record(self, spelling: Spelling) -> Result<EnergyRecord, Diagnostic> {
        let Self { audit, sankey, derived, run, efficiency, methods, request, .. } = self;
        let graph = derived.graph();
        let components = instance_balances(graph, &audit).into_iter().map(|(name, sums)| (name.into(), sums)).collect();
        let history = request.history.then(|| EnergyHistory {
            time: run.time,
            history: audit.history_by_total().into_iter().map(|(name, values)| (name.into(), values)).collect(),
        });
        // `named` has no negative zero.
        let [supplied, stored, dissipated, jumps, residual] = audit.totals.named().map(|(_, total)| total);
        let element = |Account { element, part, energy, activity, history, jumps, jump_history, .. }| {
            let jumps = (!jump_history.is_empty()).then_some(jumps);
            let history = request.history.then_some(history);
            (graph[element].name.clone(), ElementEnergy { energy, part, activity, jumps, history })
        };
        Ok(EnergyRecord {
            totals: Balance { supplied, stored, dissipated, jumps, residual },
            relative_residual: audit.relative_residual,
            balanced: audit.is_balanced,
            elements: audit.accounts.into_iter().map(element).collect(),
            components,
            left_out: audit.left_out.iter().map(|&id| graph[id].name.clone()).collect(),
            efficiency: efficiency.map(|(_, share)| share),
            between: request.between.map(|_| sankey),
            methods: methods.map(|methods| methods.into_record(spelling)).transpose()?,
            history,
            stats: run.stats,
        })
    }
}
