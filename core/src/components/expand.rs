//! Writes every instance out into one flat model.

use std::sync::Arc;

use halfarrow_model::definition::Definition;
use halfarrow_model::diagnostic::{Code, Diagnostic, MAX_DIAGNOSTICS, did_you_mean, excerpt, listed, nearest};
use halfarrow_model::names::{is_quantity, names_read, qualified};
use halfarrow_model::text::Text;
use halfarrow_model::{Bond, Element, Kind, Model, Parameter, Signal, Value, has_plain_value, text};
use halfarrow_symbolic::normal_name;
use rustc_hash::{FxHashMap, FxHashSet};

use super::count::{Definitions, MAX_DEPTH, too_deep};
use super::namespace::is_universal;
use super::ports::{End, InnerPort};
use super::{Expansion, Instance, Route, Slot, copied_parts};

#[derive(Default)]
pub(super) struct Expander {
    pub flat: Expansion,
    diagnostics: Vec<Diagnostic>,
    /// The bonds that have become part of another.
    pub merged: FxHashSet<usize>,
    /// By parameter that no `set` has given a value: the port at whose position it starts.
    pub positions: FxHashMap<String, String>,
    /// The inputs that a `set` has given a value.
    bound: Vec<String>,
    definitions: Definitions,
    /// How many instances hold the one that is being written out.
    depth: usize,
}

/// The model itself, or an instance in it.
pub(super) struct Level<'a> {
    pub scope: &'a str,
    definition: &'a Arc<Definition>,
    /// In the model's file, the innermost instance on the way here.
    entry: &'a [String],
}

/// `None` for a model that is flat already.
pub(crate) fn expand(model: &Model) -> Option<(Expansion, Vec<Diagnostic>)> {
    model.elements.values().find(|element| element.kind.is_hierarchy())?;
    let root = Definition::root(model, &model.files);
    let mut expander = match Definitions::of(model, &root) {
        Ok(definitions) => Expander { definitions, ..Expander::default() },
        Err(limit) => return Some((Expansion::default(), vec![limit])),
    };
    let name = model.name.clone();
    let simulation = model.simulation.clone();
    let files = model.files.clone();
    expander.flat.model = Model { name, simulation, files, varied: model.varied.clone(), ..Model::default() };
    let level = Level { scope: "", definition: &root, entry: &[] };
    for inner_port in expander.add(model, &level) {
        let message =
            format!("`{}` is a port, so this model is a component and has no equations alone", inner_port.name);
        let hint = "use it from another model, with this file's name as an element's `type`";
        expander.report(&level, &inner_port.name, &[], Diagnostic::error(Code::PortCount, message).with_hint(hint));
        expander.terminate(inner_port.end, inner_port.name, None);
    }
    expander.bind_inputs();
    expander.finish_bonds();
    expander.take_positions();
    Some((expander.flat, expander.diagnostics))
}

impl Expander {
    /// Gives the model's ports, which are still to be joined.
    fn add(&mut self, written: &Model, level: &Level) -> Vec<InnerPort> {
        self.refuse_dots(written, level);
        let mut model = copied_parts(written);
        let full = |name: &str| qualified(level.scope, &normal_name(name));
        for signal in model.signals.values_mut() {
            if let Signal::Block(block) = signal
                && let Some(file) = block.values.get_mut("file")
            {
                *file = Value::typed(&level.definition.beside(file.text()));
            }
        }
        for name in model.events.keys().chain(model.assumptions.keys()).filter(|name| name.contains('.')) {
            self.flat.conditions_in.insert(qualified(level.scope, name.trim_start()), level.scope.into());
        }
        // Keys stay as written, so that the graph's builder still finds two that look alike.
        let flat = &mut self.flat.model;
        let key = |name: String| qualified(level.scope, name.trim_start());
        flat.parameters.extend(model.parameters.into_iter().map(|(name, parameter)| (key(name), parameter)));
        flat.inputs.extend(model.inputs.into_iter().map(|(name, input)| (key(name), input)));
        flat.signals.extend(model.signals.into_iter().map(|(name, signal)| (key(name), signal)));
        flat.events.extend(model.events.into_iter().map(|(name, event)| (key(name), event)));
        flat.assumptions.extend(model.assumptions.into_iter().map(|(name, assumption)| (key(name), assumption)));

        let mut ends: FxHashMap<String, Vec<End>> = FxHashMap::default();
        for (index, bond) in model.bonds.iter().enumerate() {
            for (end, is_tip) in [(&bond.from, false), (&bond.to, true)] {
                let (element, port) = Bond::split_end(end);
                let end =
                    End { bond: flat.bonds.len(), index, is_tip, port: port.map(|port| normal_name(port).into()) };
                ends.entry(normal_name(element).into()).or_default().push(end);
            }
            flat.bonds.push(Bond { from: full(&bond.from), to: full(&bond.to), name: bond.name.as_deref().map(full) });
            self.flat.routes.push(Route { names: vec![], origins: vec![(level.scope.into(), index)] });
        }
        let mut inner_ports = Vec::new();
        for (name, element) in model.elements {
            let mut ends = || ends.remove(&*normal_name(&name)).unwrap_or_default();
            match element.kind {
                Kind::Port => inner_ports.extend(self.inner_port(level, &name, element, ends(), &inner_ports)),
                Kind::Component => {
                    let inner = self.instance(level, &name, element);
                    self.join(level, &name, ends(), inner);
                }
                _ => _ = self.flat.model.elements.insert(key(name), element),
            }
        }
        inner_ports
    }

    /// Gives its ports, or `None` after a fault.
    fn instance(&mut self, level: &Level, name: &str, element: Element) -> Option<Vec<InnerPort>> {
        let scope = qualified(level.scope, &normal_name(name));
        let component = element.component();
        let definition = match self.definition(level, component, &scope) {
            Ok(definition) => definition,
            Err(fault) => {
                self.report(level, name, &["type"], fault);
                self.flat.lost.push(scope);
                return None;
            }
        };
        let place =
            level.definition.place.as_ref().map(|place| [place, &["elements".into(), name.into()][..]].concat());
        let given = element.set.keys().map(|key| normal_name(key).into()).collect();
        let instance = Instance { definition: definition.clone(), given, place: place.clone() };
        self.flat.instances.insert(scope.clone(), instance);
        self.depth += 1;
        let entry = place.as_deref().unwrap_or(level.entry);
        let inner_ports = self.add(&definition.model, &Level { scope: &scope, definition: &definition, entry });
        self.depth -= 1;
        for (key, value) in element.set {
            let full = qualified(&scope, &normal_name(&key));
            if self.set(&full, value).is_some() {
                self.flat.set_in.insert(full, level.scope.into());
            } else if !self.flat.is_lost(&full) {
                let names = Vec::from_iter(definition.settings().into_iter().map(|setting| setting.name));
                let meant = did_you_mean(nearest(&key, names.iter().copied()));
                let message = format!("`{scope}` has no parameter or input `{}`{meant}", excerpt(&key));
                let hint = if names.is_empty() { "it has none".into() } else { format!("it has {}", listed(names)) };
                self.report(
                    level,
                    name,
                    &["set", &key],
                    Diagnostic::error(Code::UnknownName, message).at_key().with_hint(hint),
                );
            }
        }
        Some(inner_ports)
    }

    fn definition(&self, level: &Level, component: &str, scope: &str) -> Result<Arc<Definition>, Diagnostic> {
        if self.flat.instances.contains_key(scope) {
            return Err(Diagnostic::error(Code::DuplicateName, format!("two elements are named `{scope}`")));
        }
        let definition = self.definitions.get(level.definition, component)?;
        if self.depth < MAX_DEPTH { Ok(definition) } else { Err(too_deep()) }
    }

    fn set(&mut self, name: &str, value: Value) -> Option<()> {
        let flat = &mut self.flat.model;
        if let Some(parameter) = flat.parameters.get_mut(name) {
            parameter.value = Some(value);
            self.positions.remove(name);
        } else if let Some(waveform) = flat.inputs.get_mut(name) {
            *waveform = Some(value);
            self.bound.push(name.into());
        } else if flat.set_block_number(name, value.clone()).is_none() {
            let element = flat.elements.get_mut(name)?;
            let is_source = element.kind.is_source() && element.law.is_empty();
            if is_source || (has_plain_value(element) && is_quantity(value.text())) {
                element.value = Some(value);
            } else if has_plain_value(element) {
                // As the element's value, an expression would declare no parameter, and whatever reads it would break.
                element.value = None;
                flat.parameters.insert(name.into(), Parameter::new(Some(value)));
            } else {
                return None;
            }
        }
        Some(())
    }

    /// An input that is set to more than time and parameters is a signal.
    fn bind_inputs(&mut self) {
        let flat = &self.flat.model;
        let is_fixed = |name: &str| {
            let is_plain = flat.elements.get(name).is_some_and(has_plain_value);
            let varies = flat.signals.contains_key(name) || flat.inputs.contains_key(name);
            !varies && (is_plain || flat.parameters.contains_key(name) || is_universal(name))
        };
        let varies = |name: &String| {
            let namespace = self.flat.namespace(name, Slot::Value);
            let mut read = flat.inputs[name].iter().flat_map(|waveform| names_read(waveform.text()));
            read.any(|(read, _)| !is_fixed(&namespace.full_name(&read)))
        };
        let signals = FxHashSet::from_iter(std::mem::take(&mut self.bound).into_iter().filter(varies));
        let flat = &mut self.flat.model;
        let moved = flat.inputs.extract_if(.., |name, _| signals.contains(name));
        flat.signals.extend(moved.filter_map(|(name, value)| Some((name, Signal::Expression(value?)))));
    }

    /// A dot would make a name that of something in an instance.
    fn refuse_dots(&mut self, model: &Model, level: &Level) {
        let symbols = model.parameters.keys().chain(model.inputs.keys()).chain(model.signals.keys());
        let owners = model.elements.keys().chain(model.bonds.iter().filter_map(|bond| bond.name.as_ref()));
        let instances = model.elements.iter().filter(|pair| pair.1.kind.is_hierarchy());
        let odd = instances.map(|pair| pair.0).filter(|name| !halfarrow_symbolic::is_name(&normal_name(name)));
        for name in symbols.chain(owners).filter(|name| name.contains('.')).chain(odd) {
            let fault = Diagnostic::error(Code::Syntax, format!("`{}` cannot be a name", excerpt(name)));
            self.report(
                level,
                name,
                &[],
                fault.with_hint("a name starts with a letter or `_`, and goes on with letters, digits and `_`"),
            );
        }
    }

    /// A fault of an element, at `keys` within it.
    pub fn report(&mut self, level: &Level, element: &str, keys: &[&str], fault: Diagnostic) {
        self.report_at(level, element, &[&["elements", element], keys].concat(), fault);
    }

    pub fn report_at(&mut self, level: &Level, element: &str, keys: &[&str], fault: Diagnostic) {
        let mut fault = fault.naming([qualified(level.scope, &normal_name(element))]);
        fault.path = match &level.definition.place {
            Some(place) => place.iter().cloned().chain(keys.iter().map(|&key| key.into())).collect(),
            None => level.entry.into(),
        };
        if let Some(file) = &level.definition.file {
            fault.message = text![Text::place(format!("in `{}`, ", excerpt(file))), &fault.message];
        }
        let is_known = self.diagnostics.iter().any(|known| known.path == fault.path && known.message == fault.message);
        let is_over = self.diagnostics.last().is_some_and(|last| last.code == Code::Limit);
        if !is_known && !is_over && (self.diagnostics.len() < MAX_DIAGNOSTICS || fault.code == Code::Limit) {
            self.diagnostics.push(fault);
        }
    }
}
