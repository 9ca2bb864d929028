//! The components that a model defines, and the instances that name them.

use std::sync::Arc;

use super::rename_key;
use crate::definition::Definition;
use crate::file::{Element, Model, library, may_name_a_component};

pub fn rename_component(model: &mut Model, old: &str, new: &str) -> Result<(), String> {
    if new.is_empty() || !may_name_a_component(new) {
        return Err("A component needs a name that is no element's type and no file's.".into());
    } else if library::all().iter().any(|part| part.name == new) {
        return Err(format!("A part of the library is named {new}."));
    } else if mentions(model, new) {
        return Err(format!("Another component is named {new}."));
    }
    rename_key(&mut model.components, old, new);
    retype(model, old, new);
    Ok(())
}

/// A file with an instance of nothing could not be opened again.
pub fn remove_component(model: &mut Model, name: &str) -> Result<(), String> {
    if types_used(model).contains(&name) {
        return Err(format!("{name} is in use. Delete its instances first."));
    }
    model.components.shift_remove(name);
    Ok(())
}

/// By instance in the model and in its components, but for those of a component that is defined further in.
pub fn types_used(model: &Model) -> Vec<&str> {
    let used = model.elements.values().map(Element::component).filter(|name| !name.is_empty());
    used.map(str::trim).chain(model.components.values().flat_map(|inner| types_needed(inner))).collect()
}

/// Those of [`types_used`] that it does not define itself.
pub fn types_needed(model: &Model) -> Vec<&str> {
    types_used(model).into_iter().filter(|name| !model.components.contains_key(*name)).collect()
}

/// Whether a new component of this name could be taken for another, at any depth.
pub fn mentions(model: &Model, name: &str) -> bool {
    model.elements.values().any(|element| element.component() == name)
        || model.components.iter().any(|(key, inner)| key == name || mentions(inner, name))
}

/// The type that means a part of the library in `known`. A component may hide its name, but only in one letter case.
pub fn library_type(known: &Definition, part: &str) -> String {
    let in_reach = known.in_reach();
    let part = part.to_lowercase();
    let mut spellings = part.char_indices().map(|(at, _)| part[..at].to_uppercase() + &part[at..]);
    spellings.find(|name| !in_reach.contains_key(name)).unwrap_or_else(|| part.to_uppercase())
}

/// For a piece that is about to go into `known`, so that its parts of the library stay that.
pub fn keep_library_types(piece: &mut Model, known: &Definition) {
    let in_reach = known.in_reach();
    let hidden =
        Vec::from_iter(types_needed(piece).into_iter().filter(|name| in_reach.contains_key(*name)).map(String::from));
    hidden.iter().for_each(|name| retype(piece, name, &library_type(known, name)));
}

pub fn retype(model: &mut Model, old: &str, new: &str) {
    let instances = model.elements.values_mut().filter(|element| element.component().trim() == old);
    instances.for_each(|instance| instance.spelling = Element::instance_of(new).spelling);
    let readers = model.components.values_mut().filter(|inner| !inner.components.contains_key(old));
    readers.for_each(|inner| retype(Arc::make_mut(inner), old, new));
}
