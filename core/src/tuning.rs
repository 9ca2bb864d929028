//! The numbers of a model that can be varied smoothly, and its equations at another of their values.

use halfarrow_model::units::{Quantity, parse_quantity, split_quantity};
use halfarrow_model::{Model, Signal, Value};
use halfarrow_symbolic::Rational;
use num_traits::Zero;

use crate::Analysis;
use crate::graph::{Graph, ParameterId, Term};
use crate::system::{Dynamics, System};

/// A parameter, a constant input or a key of a block, whose value is written as a number.
#[derive(Clone, Debug, PartialEq)]
pub struct Tunable {
    pub name: String,
    pub number: f64,
    /// As it was written, with its prefix.
    pub unit: String,
}

/// The parameters, the inputs, and then the numbers in blocks.
pub fn tunables(model: &Model, graph: &Graph) -> Vec<Tunable> {
    let model = graph.flat(model);
    let of_element = |element: crate::graph::ElementId| model.elements.get_index(element.0)?.1.value.as_ref();
    let parameters = graph.parameters.iter().map(|parameter| {
        let listed = model.parameters.get(&parameter.name).and_then(|listed| listed.value.as_ref());
        (&parameter.name, listed.or_else(|| of_element(parameter.element?)))
    });
    let inputs = graph
        .inputs
        .iter()
        .map(|input| (&input.name, input.source.map_or_else(|| model.inputs.get(&input.name)?.as_ref(), of_element)));
    let tunable = |(name, value): (&String, Option<&Value>)| {
        let (number, unit) = split_quantity(value?.text())?;
        Some(Tunable { name: name.clone(), number, unit })
    };
    let mut found = Vec::from_iter(parameters.chain(inputs).filter_map(tunable));
    for (signal, written) in graph.signals.iter().zip(model.signals.values()) {
        let Signal::Block(block) = written else { continue };
        for key in block.kind.number_keys() {
            let number = tunable((&format!("{}.{key}", signal.name), block.values.get(key)));
            // A start from zero is the default, however it is written.
            found.extend(number.filter(|number| key != "initial" || number.number != 0.0));
        }
    }
    found
}

impl Tunable {
    /// Its value as a file has it.
    pub fn text(&self) -> String {
        let is_plain = self.number == 0.0 || (1e-4..1e7).contains(&self.number.abs());
        let number = if is_plain { self.number.to_string() } else { format!("{:e}", self.number) };
        format!("{number} {}", self.unit).trim_end().into()
    }
}

impl Analysis {
    /// The same equations at a parameter's new value. `None` where they must be derived again: for an input or
    /// a number in a block, and at a zero, which may change their structure.
    pub fn retuned(&self, tunable: &Tunable) -> Option<Self> {
        let index = self.graph.parameters.iter().position(|parameter| parameter.name == tunable.name)?;
        let new = parse_quantity(&tunable.text())?.ok().filter(|new| new.pi_power == 0 && !new.value.is_zero())?;
        let mut retuned = self.clone();
        for form in retuned.system.iter_mut().flat_map(System::forms_mut) {
            let Dynamics { arena, parameters, .. } = form.edit();
            let value = &mut parameters[index].value;
            arena.as_number((*value)?).filter(|old| !old.is_zero())?;
            *value = Some(arena.number(new.value.clone()));
        }
        retuned.graph.edit().parameters[index].value = Some(halfarrow_symbolic::Tree::Leaf(Term::Quantity(new)));
        Some(retuned)
    }
}

impl Graph {
    /// With numbers in place of some parameters' values. Its equations must be derived again.
    #[must_use]
    pub fn with_values(&self, values: &[(ParameterId, f64)]) -> Self {
        let mut graph = self.clone();
        for &(id, value) in values {
            let number = Rational::from_float(value).map(|value| Quantity { value, pi_power: 0, unit: None });
            graph.edit().parameters[id.0].value =
                number.map(|number| halfarrow_symbolic::Tree::Leaf(Term::Quantity(number)));
        }
        graph
    }
}
