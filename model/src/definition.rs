//! Finds what an instance's `type` names, and says what that offers.

use std::collections::HashSet;
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use halfarrow_symbolic::normal_name;
use indexmap::IndexMap;

use crate::data::Files;
use crate::diagnostic::{Code, Diagnostic, excerpt};
use crate::file::{Bond, Model, Value, has_plain_value, library, locate, names_a_file, parse_model};
use crate::kind::Kind;
use crate::text;

#[derive(Debug)]
pub struct Definition {
    pub model: Arc<Model>,
    /// The keys that lead to it in the model's file. `None` for a library part or another file, and all within those.
    pub place: Option<Vec<String>>,
    /// The file that it is in, from the model's folder, if that is not the model's own.
    pub file: Option<String>,
    /// The same for every use of it, and for no other.
    pub identity: String,
    /// Where it is written. The components of that are known here too.
    outer: Option<Arc<Self>>,
    files: Files,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Port<'a> {
    pub name: &'a str,
    /// Whether its bond points into the component.
    pub is_inward: bool,
    pub is_optional: bool,
    pub notes: Option<&'a str>,
}

/// What an instance may `set`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Setting<'a> {
    pub name: &'a str,
    pub default: Option<&'a Value>,
    /// Whether it is a signal port or a source, and so may vary.
    pub is_input: bool,
    /// Its declared unit, if that is the same in every domain.
    pub unit: Option<&'a str>,
    pub notes: Option<&'a str>,
}

impl Definition {
    /// Stands for a model as a whole, of which it holds only the components.
    pub fn root(model: &Model, files: &Files) -> Arc<Self> {
        let model = Arc::new(Model { components: model.components.clone(), ..Model::default() });
        Arc::new(Self {
            model,
            place: Some(vec![]),
            file: None,
            identity: String::new(),
            outer: None,
            files: files.clone(),
        })
    }

    /// The nearest component of that name, or else a file, or else a part of the library.
    pub fn find(self: &Arc<Self>, component: &str) -> Result<Arc<Self>, Diagnostic> {
        let name = component.trim();
        let files = self.files.clone();
        for outer in std::iter::successors(Some(self), |inner| inner.outer.as_ref()) {
            if let Some((key, model)) = outer.model.components.iter().find(|pair| pair.0.trim() == name) {
                let place = outer.place.as_ref().map(|place| [place, &["components".into(), key.clone()][..]].concat());
                let identity = format!("{}\n{key}", outer.identity);
                let file = outer.file.clone();
                return Ok(Arc::new(Self {
                    model: model.clone(),
                    place,
                    file,
                    identity,
                    outer: Some(outer.clone()),
                    files,
                }));
            }
        }
        let (model, file) = match library::find(name) {
            Some(part) => (part.model(), None),
            None if names_a_file(name) => {
                let file = self.beside(name);
                (Arc::new(read(&file, &files)?), Some(file))
            }
            None => {
                return Err(Diagnostic::error(Code::UnknownName, format!("no component is named `{}`", excerpt(name))));
            }
        };
        let identity = file.clone().unwrap_or_else(|| name.to_lowercase());
        Ok(Arc::new(Self { model, place: None, file, identity, outer: None, files }))
    }

    /// The components that an instance in it can name, the nearest first.
    pub fn in_reach(&self) -> IndexMap<String, Arc<Model>> {
        let mut all = IndexMap::new();
        for outer in std::iter::successors(Some(self), |inner| inner.outer.as_deref()) {
            outer
                .model
                .components
                .iter()
                .for_each(|(name, component)| _ = all.entry(name.clone()).or_insert(component.clone()));
        }
        all
    }

    /// From the model's folder, a file that this names.
    pub fn beside(&self, name: &str) -> String {
        let folder = self.file.as_deref().and_then(|file| Path::new(file).parent()).unwrap_or(Path::new(""));
        // One file must have one name, or a cycle would not be seen.
        let mut path = PathBuf::new();
        for step in folder.join(name).components() {
            match step {
                Component::CurDir => {}
                Component::ParentDir if path.file_name().is_some() => _ = path.pop(),
                step => path.push(step),
            }
        }
        path.to_string_lossy().into()
    }

    /// Those that have their bond.
    pub fn ports(&self) -> Vec<Port<'_>> {
        let ports = self.model.elements.iter().filter(|(_, element)| element.kind == Kind::Port);
        let ports = ports.filter_map(|(name, element)| {
            let is_here = |end: &str| normal_name(Bond::split_end(end).0) == normal_name(name);
            let bond = self.model.bonds.iter().find(|bond| is_here(&bond.from) || is_here(&bond.to))?;
            let is_heat =
                self.model.elements.get(Bond::split_end(&bond.from).0).is_some_and(|far| far.kind.has_heat_port());
            let is_optional = is_heat || !element.law.is_empty();
            Some(Port { name, is_inward: is_here(&bond.from), is_optional, notes: element.notes.as_deref() })
        });
        ports.collect()
    }

    /// Whether it has inputs or signals, and takes no bonds.
    pub fn has_only_signal_ports(&self) -> bool {
        let Model { elements, inputs, signals, .. } = &*self.model;
        elements.values().all(|element| element.kind != Kind::Port) && !(inputs.is_empty() && signals.is_empty())
    }

    /// The signals that are meant to be read from outside. Those of a signal part that only lead to others are not.
    pub fn outputs(&self) -> Vec<&str> {
        let signals = &self.model.signals;
        let mut inner = HashSet::new();
        for (name, signal) in signals.iter().filter(|_| self.place.is_none() && self.has_only_signal_ports()) {
            let alone = Model { signals: [(name.clone(), signal.clone())].into(), ..Model::default() };
            inner.extend(alone.names_used().into_iter().filter(|read| read != name));
        }
        signals.keys().filter(|name| !inner.contains(*name)).map(String::as_str).collect()
    }

    /// Whether a name in `model`, which this defines, is that of a parameter: its own, or an instance's.
    pub fn is_parameter(self: &Arc<Self>, model: &Model, name: &str) -> bool {
        let Some((instance, rest)) = name.split_once('.') else {
            let is_declared_apart = model.inputs.contains_key(name) || model.signals.contains_key(name);
            let is_plain = !is_declared_apart && model.elements.get(name).is_some_and(has_plain_value);
            return is_plain || model.parameters.contains_key(name);
        };
        let inner = model.elements.get(instance).and_then(|element| self.find(element.component()).ok());
        inner.is_some_and(|inner| inner.is_parameter(&inner.model, rest))
    }

    pub fn settings(&self) -> Vec<Setting<'_>> {
        let model = &self.model;
        let parameters = model
            .parameters
            .iter()
            .map(|(name, parameter)| (name, &parameter.value, false, parameter.notes.as_deref()));
        let valued = model.elements.iter().filter(|(name, element)| {
            let is_source = element.kind.is_source() && element.law.is_empty() && element.modes.is_empty();
            (is_source || has_plain_value(element)) && !model.parameters.contains_key(*name)
        });
        let valued =
            valued.map(|(name, element)| (name, &element.value, element.kind.is_source(), element.notes.as_deref()));
        let inputs = model.inputs.iter().map(|(name, waveform)| (name, waveform, true, None));
        let all = inputs.chain(parameters).chain(valued);
        all.map(|(name, default, is_input, notes)| {
            let unit = model.parameters.get(name).and_then(|parameter| parameter.unit.as_deref());
            Setting { name, default: default.as_ref(), is_input, unit, notes }
        })
        .collect()
    }
}

fn read(file: &str, files: &Files) -> Result<Model, Diagnostic> {
    let text = files.read(file).map_err(|why| {
        let fault = Diagnostic::error(why.code(), format!("the component `{}` cannot be read: {why}", excerpt(file)));
        fault.with_hint("a component's file is named from the folder of the model that uses it")
    })?;
    let (model, faults) = parse_model(&text);
    model.ok_or_else(|| {
        let line =
            locate(&text, &faults[..1]).remove(0).map(|place| format!(", line {}", place.line)).unwrap_or_default();
        let Diagnostic { code, message, hint, .. } = faults[0].clone();
        Diagnostic { hint, ..Diagnostic::error(code, text![format!("in `{}`{line}, ", excerpt(file)), message]) }
    })
}
