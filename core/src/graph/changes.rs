//! The only ways from one graph to another.

use std::ops::Deref;
use std::sync::Arc;

use super::{Graph, GraphData, Input, Named, SignalId, SignalLaw};

impl Graph {
    pub(super) fn new(data: GraphData) -> Self {
        Self(Arc::new(data))
    }

    /// Copies the data first if they are shared.
    pub(crate) fn edit(&mut self) -> &mut GraphData {
        Arc::make_mut(&mut self.0)
    }

    /// With more inputs and outputs after its own, to name those that an analysis adds to the equations.
    #[must_use]
    pub fn with_ends(mut self, inputs: Vec<Input>, outputs: Vec<Named>) -> Self {
        let data = self.edit();
        data.inputs.extend(inputs);
        data.outputs.extend(outputs);
        self
    }

    /// With other laws for these signals. Its equations must be derived again.
    #[must_use]
    pub fn with_signal_laws(mut self, laws: Vec<(SignalId, SignalLaw)>) -> Self {
        let signals = &mut self.edit().signals;
        laws.into_iter().for_each(|(id, law)| signals[id.0].block = law);
        self
    }
}

impl Deref for Graph {
    type Target = GraphData;

    fn deref(&self) -> &GraphData {
        &self.0
    }
}
