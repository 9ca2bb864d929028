//! Every text in a model that can read a name.

use indexmap::IndexMap;

use super::{Model, Signal, Tolerance, Value};
use crate::names::{is_quantity, with_names_replaced};
use crate::units::parse_quantity;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scope {
    Model,
    /// A `law`, an `energy`, an `on` or a mode, where `e f p q` are the element's own.
    Law,
}

impl Model {
    /// Replaces each expression, and each key that names a state, with what `rewrite` makes of it.
    pub fn rewrite_expressions(&mut self, rewrite: impl FnMut(&str, Scope) -> String) {
        self.swap_z_and_s();
        self.rewrite_each(rewrite);
        self.swap_z_and_s();
    }

    /// In a function of z, that name is not the model's. Under the reserved name `s`, nothing takes it for one.
    fn swap_z_and_s(&mut self) {
        for signal in self.signals.values_mut() {
            if let Signal::Block(block) = signal
                && block.is_function_of_z()
                && let Some(function) = block.values.get_mut("value").filter(|function| !is_quantity(function.text()))
            {
                let other =
                    |name: &str| [("z", "s"), ("s", "z")].iter().find(|pair| pair.0 == name).map(|pair| pair.1.into());
                *function = Value::quoted(with_names_replaced(function.text(), other));
            }
        }
    }

    fn rewrite_each(&mut self, mut rewrite: impl FnMut(&str, Scope) -> String) {
        if let Some(assignment) = &mut self.assignment {
            std::sync::Arc::make_mut(assignment).rewrite_names(&mut |text| rewrite(text, Scope::Model));
        }
        let mut rekey = |map: &mut IndexMap<String, Value>| {
            *map = std::mem::take(map).into_iter().map(|(key, value)| (rewrite(&key, Scope::Model), value)).collect();
        };
        self.events.values_mut().for_each(|event| rekey(&mut event.set));
        let run = &mut self.simulation;
        if let Some(Tolerance::ByState(tolerances)) = &mut run.atol {
            rekey(tolerances);
        }
        run.outputs.iter_mut().for_each(|output| *output = rewrite(output, Scope::Model));

        let (mut values, mut in_laws): (Vec<&mut Value>, Vec<&mut Value>) = Default::default();
        for element in self.elements.values_mut() {
            element.law.iter_mut().for_each(|law| *law = rewrite(law, Scope::Law));
            in_laws.extend(element.energy.iter_mut().chain(&mut element.on));
            for mode in element.modes.values_mut() {
                mode.law.iter_mut().for_each(|law| *law = rewrite(law, Scope::Law));
                in_laws.extend(mode.until.values_mut().chain(&mut mode.restitution));
            }
            values.extend(element.value.iter_mut().chain(element.initial.values_mut()).chain(element.set.values_mut()));
        }
        values.extend(
            self.parameters.values_mut().flat_map(|parameter| parameter.value.iter_mut().chain(&mut parameter.like)),
        );
        values.extend(self.inputs.values_mut().flatten().chain(self.assumptions.values_mut()));
        for signal in self.signals.values_mut() {
            match signal {
                Signal::Expression(value) => values.push(value),
                Signal::Block(block) => values.extend(block.expressions_mut()),
            }
        }
        for event in self.events.values_mut() {
            values.extend(event.when.iter_mut().chain(&mut event.dwell).chain(event.set.values_mut()));
        }
        values.extend(run.stop.iter_mut().chain(&mut run.step));
        for (values, scope) in [(values, Scope::Model), (in_laws, Scope::Law)] {
            // The V of "12 V" is a unit.
            for value in values.into_iter().filter(|value| !matches!(parse_quantity(value.text()), Some(Ok(_)))) {
                let text = rewrite(value.text(), scope);
                if text != value.text() {
                    *value = Value::typed(&text);
                }
            }
        }
    }

    /// Every name that is read or set, such as `k` or `J.p`, as often as it is.
    pub fn names_used(&self) -> Vec<String> {
        let mut names = vec![];
        self.clone().rewrite_expressions(|text, _| {
            names.extend(halfarrow_symbolic::names_in(text).into_iter().map(|(name, _)| name));
            text.to_owned()
        });
        names
    }
}
