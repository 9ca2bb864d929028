//! A model in another program's format.

use halfarrow_exchange::export::{Request, Target, export};
use halfarrow_model::diagnostic::{Diagnostic, Spelling};
use serde::{Deserialize, Serialize};

use crate::compiled::Compiled;
use crate::job::{Answer, Faults, Job, Work};
use crate::options::RunOptions;

/// Gives the graph or the schematic as a picture, the equations as a document, or the model as code.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Export {
    pub to: Target,
    /// The file's name without its folder and ending, from which code takes its own name.
    pub stem: Option<String>,
    /// Variables, signals or expressions of them. With none, the model's outputs.
    pub outputs: Vec<String>,
    /// For the run that code makes.
    pub run: RunOptions,
    /// Whether a picture of the graph gives each bond its number.
    pub numbers_bonds: bool,
    /// Whether the picture is of the model's schematic, and not of its graph.
    pub schematic: bool,
    /// That of the ideal switches, for strokes and equations. With `None`, the first that a run takes.
    pub mode: Option<String>,
}

/// The contents of a file.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Exported {
    pub bytes: Vec<u8>,
}

impl Job for Export {
    type Answer = Exported;

    fn perform(&self, model: &Compiled, work: &mut Work) -> Result<Exported, Faults> {
        work.stop_on_errors()?;
        let outputs = model.outputs(&self.outputs);
        let request = Request {
            title: &model.title,
            stem: self.stem.as_deref().unwrap_or("bond_graph"),
            outputs: &outputs,
            settings: &self.run.over(model.simulation())?,
            has_numbers: self.numbers_bonds,
            is_schematic: self.schematic,
        };
        let mut derived = model.derive(&outputs);
        if derived.analysis.system.is_some() && !self.schematic {
            derived = derived.in_named_mode(self.mode.as_deref(), work)?;
        }
        let analysis = &derived.analysis;
        let (bytes, diagnostics) = export(model.model(), analysis, self.to, &request, &mut work.progress(0.0, 1.0));
        work.report(diagnostics);
        Ok(Exported { bytes: bytes.ok_or(Faults(Vec::new()))? })
    }
}

impl Answer for Exported {
    type Record = Self;

    fn into_record(self, _: Spelling) -> Result<Self, Diagnostic> {
        Ok(self)
    }
}
