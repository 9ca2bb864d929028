//! A model from another program's file. It is the one job that is not asked of a model.

use std::path::PathBuf;

use halfarrow_core::graph::set_values;
use halfarrow_exchange::import::{Dialect, import_as};
use halfarrow_model::Model;
use halfarrow_model::diagnostic::Diagnostic;

use crate::job::Outcome;

/// Makes a model from a SPICE netlist, or from a BondGraphTools file.
#[derive(Clone, Debug, Default, PartialEq, serde::Serialize, serde::Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Import {
    /// Its ending tells the format, and the files that it includes are sought beside it.
    pub path: PathBuf,
    pub text: String,
    /// By default it is found from the text.
    pub dialect: Option<Dialect>,
    /// Names and values to set in the model.
    pub set: Vec<(String, String)>,
}

pub struct Imported {
    pub model: Model,
    /// That in which a netlist was read.
    pub dialect: Option<Dialect>,
}

impl Import {
    pub fn perform(&self) -> Outcome<Imported> {
        let mut read = import_as(&self.path, &self.text, self.dialect);
        if let Some(model) = &mut read.model {
            read.diagnostics.extend(set_values(model, &self.set).into_iter().filter_map(Result::err));
        }
        let model = read.model.filter(|_| !read.diagnostics.iter().any(Diagnostic::is_error));
        let answer = model.map(|model| Imported { model, dialect: read.dialect });
        Outcome { answer, diagnostics: read.diagnostics, settings: None, has_run: false }
    }
}
