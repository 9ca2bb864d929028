//! Outputs, which are read once the graph is built.

use halfarrow_model::diagnostic::Diagnostic;
use halfarrow_symbolic::normal_name;

use super::build::Builder;
use super::resolve::Scope;
use super::site::Site;
use super::*;

impl Graph {
    /// Replaces `outputs`. One that cannot be read is left out, and has an error here or among the graph's own.
    pub(crate) fn read_outputs(&mut self, outputs: &[String]) -> Vec<Diagnostic> {
        self.edit().outputs.clear();
        // A model that is past a limit has no graph, and so no names.
        let Some(names) = self.edit().names.take() else { return Vec::new() };
        let expansion = self.expansion.clone();
        // An expression reads the names alone, and nothing of the file.
        let model = Model::default();
        let mut builder = Builder::new(&model, expansion.as_deref(), Vec::new());
        builder.graph = std::mem::take(self.edit());
        builder.names = Arc::unwrap_or_clone(names);
        for text in outputs {
            if !builder.names.faulty_outputs.iter().any(|faulty| *faulty == normal_name(text))
                && let Some(formula) = builder.formula(text, Site::output(text), Scope::Anything)
            {
                builder.graph.outputs.push(Named { name: text.clone(), formula });
            }
        }
        let diagnostics;
        (*self, diagnostics) = builder.finish();
        diagnostics
    }
}

impl Builder<'_> {
    pub(super) fn check_default_outputs(&mut self) {
        for (index, text) in self.model.simulation.outputs.iter().enumerate() {
            let index = index.to_string();
            if self.formula(text, Site::new("simulation", "outputs").key(&index), Scope::Anything).is_none() {
                self.names.faulty_outputs.push(normal_name(text).into_owned());
            }
        }
    }
}
