//! The only ways from one graph to another.

use std::ops::Deref;
use std::sync::Arc;

use super::*;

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

    /// Every law and signal that reads `term` reads `new` instead.
    pub(super) fn with_readers_of(mut self, term: &Term, new: &Formula) -> Self {
        let data = self.edit();
        let elements = data.elements.iter_mut().enumerate().filter(|(index, _)| !term.belongs_to(ElementId(*index)));
        let laws = elements.flat_map(|(_, element)| element.law.formulas_mut());
        let signals = data.signals.iter_mut().flat_map(|signal| match &mut signal.block {
            // A state-space block and its further outputs name each other, and that is no reading.
            SignalLaw::Output(_) => Vec::new(),
            SignalLaw::StateSpace(system) => system.inputs.iter_mut().collect(),
            law => law.formulas_mut(),
        });
        laws.chain(signals).for_each(|formula| *formula = replaced(formula, term, new));
        self
    }

    /// Each of the `free` inputs becomes an integrator of the same name, whose rate is one of the `errors` times the new
    /// last parameter. So at an equilibrium the errors are zero. The integrators are the last signals, and start at the
    /// inputs' values at t = 0. Its equations must be derived again.
    #[must_use]
    pub fn with_integral_control(mut self, free: &[InputId], errors: &[Formula]) -> Self {
        let gain = Formula::Leaf(Term::Parameter(ParameterId(self.parameters.len())));
        self.edit().parameters.push(Parameter { name: "trim.gain".into(), value: Some(number(1)), element: None });
        let first = self.signals.len();
        for (&id, error) in free.iter().zip(errors) {
            let written = Input { name: format!("{}.written", self[id].name), waveform: Some(number(0)), source: None };
            let Input { name, waveform, .. } = std::mem::replace(&mut self.edit().inputs[id.0], written);
            let initial = waveform.map(|waveform| replaced(&waveform, &Term::Time, &number(0)));
            let input = Formula::Product(vec![gain.clone(), error.clone()]);
            self.edit().signals.push(Signal { name, block: SignalLaw::Integrator { input, initial } });
        }
        for (index, &id) in free.iter().enumerate() {
            let integrator = Formula::Leaf(Term::Signal(SignalId(first + index)));
            self = self.with_readers_of(&Term::Input(id), &integrator);
            let outputs = self.edit().outputs.iter_mut();
            outputs.for_each(|output| output.formula = replaced(&output.formula, &Term::Input(id), &integrator));
        }
        self
    }
}

fn replaced(formula: &Formula, term: &Term, new: &Formula) -> Formula {
    match formula {
        Formula::Leaf(leaf) if leaf == term => new.clone(),
        _ => formula.with_children(|child| replaced(child, term, new)),
    }
}

impl Deref for Graph {
    type Target = GraphData;

    fn deref(&self) -> &GraphData {
        &self.0
    }
}
