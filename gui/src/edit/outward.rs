//! Follows a name that has changed in a component into all that reads it from outside.

use std::sync::Arc;

use halfarrow_core::components::Definition;
use halfarrow_core::data::Files;
use halfarrow_core::graph::{Kind, with_names_replaced};
use halfarrow_core::model::Model;

use super::edit_bonds;
use super::group::grouping_between;
use super::rename::renaming_between;

/// The new name for one in the component, if it has one. The flag says that it is a bond's end.
type Change<'a> = &'a dyn Fn(&str, bool) -> Option<String>;

/// `place` leads to the component, which one edit has taken from `before` to `after`.
pub fn follow_outward(root: &mut Model, place: &[String], [before, after]: [&Model; 2]) {
    // No file and no part of the library can hold an instance of it.
    let top = Definition::root(root, &Files::default());
    if let Some(moved) = grouping_between(before, after) {
        follow(root, &top, place, &|name, _| moved(name));
    } else if let Some(renaming) = renaming_between(before, after) {
        follow(root, &top, place, &|name, is_end| {
            Some(if is_end { renaming.of_ports() } else { renaming }.apply(name))
        });
    }
}

fn follow(model: &mut Model, definition: &Arc<Definition>, place: &[String], change: Change) {
    let holder = model.clone();
    let changed = |name: &str, is_end| {
        let (path, rest) = name.split_at(start_within(&holder, definition, place, name)?);
        change(rest, is_end).filter(|new| new != rest).map(|new| format!("{path}{new}"))
    };
    model.rewrite_expressions(|text, _| with_names_replaced(text, |name| changed(name, false)));
    for (name, instance) in &mut model.elements {
        let key =
            |old: String| changed(&format!("{name}.{old}"), false).map_or(old, |new| new[name.len() + 1..].into());
        instance.set = std::mem::take(&mut instance.set).into_iter().map(|(old, value)| (key(old), value)).collect();
    }
    edit_bonds(model, |_, bond, _| {
        for end in [&mut bond.from, &mut bond.to] {
            changed(end, true).into_iter().for_each(|new| *end = new);
        }
        true
    });
    for (name, inner) in &mut model.components {
        if let Ok(own) = definition.find(name) {
            follow(Arc::make_mut(inner), &own, place, change);
        }
    }
}

/// Where in a name such as `drive.motor.J.p` the part within the component at `place` starts.
fn start_within(holder: &Model, definition: &Arc<Definition>, place: &[String], name: &str) -> Option<usize> {
    let (first, rest) = name.split_once('.')?;
    let instance = holder.elements.get(first).filter(|element| element.kind == Kind::Component)?;
    let inner = definition.find(instance.component()).ok()?;
    let further = if inner.place.as_deref()? == place { 0 } else { start_within(&inner.model, &inner, place, rest)? };
    Some(first.len() + 1 + further)
}
