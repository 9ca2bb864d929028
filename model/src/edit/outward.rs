//! Follows a name that has changed in a component into all that reads it from outside.

use std::cell::RefCell;
use std::sync::Arc;

use super::edit_bonds;
use super::group::grouping_between;
use super::rename::{rename_key, renaming_between};
use crate::data::Files;
use crate::definition::Definition;
use crate::file::Model;
use crate::kind::Kind;
use crate::names::with_names_replaced;

/// The new name for one in the component, if it has one. The flag says that it is a bond's end.
type Change<'a> = dyn Fn(&str, bool) -> Option<String> + 'a;

/// `place` leads to the component, which one edit has taken from `before` to `after`.
pub fn follow_outward(root: &mut Model, place: &[String], [before, after]: [&Model; 2]) {
    change_between(before, after).inspect(|change| rename_from_outside(root, place, change));
}

pub fn rename_from_outside(root: &mut Model, place: &[String], change: &Change) {
    follow(root, &top(root), place, change);
}

/// Those of the component's names that anything outside it reads or sets.
pub fn read_from_outside(root: &Model, place: &[String]) -> Vec<String> {
    let names = RefCell::new(Vec::new());
    rename_from_outside(&mut root.clone(), place, &|name, is_end| {
        names.borrow_mut().extend((!is_end).then(|| name.to_owned()));
        None
    });
    names.into_inner()
}

/// If one edit at any depth, or its undoing, has changed names, `follow` is given the function that changes them in an
/// expression which reads the whole model.
pub fn follow_edit(before: &Model, after: &Model, follow: impl FnOnce(&dyn Fn(&str) -> String)) {
    let mut unread = vec![(vec![], before, after)];
    let definition = top(after);
    while let Some((place, old, new)) = unread.pop() {
        if let Some(change) = change_between(old, new) {
            let changed = |name: &str| {
                let start = if place.is_empty() { 0 } else { start_within(after, &definition, &place, name)? };
                change(&name[start..], false).map(|rest| format!("{}{rest}", &name[..start]))
            };
            return follow(&|text| with_names_replaced(text, changed));
        }
        for (name, inner) in &new.components {
            let place = [&place[..], &["components".into(), name.clone()]].concat();
            unread.extend(old.components.get(name).map(|was| (place, &**was, &**inner)));
        }
    }
}

fn change_between<'a>(before: &'a Model, after: &'a Model) -> Option<Box<Change<'a>>> {
    if let Some(moved) = grouping_between(before, after) {
        return Some(Box::new(move |name, _| moved(name)));
    } else if let Some(moved) = grouping_between(after, before) {
        let undone = move |name: &str, _| {
            name.split_once('.').filter(|(_, rest)| moved(rest).as_deref() == Some(name)).map(|(_, rest)| rest.into())
        };
        return Some(Box::new(undone));
    }
    let renaming = renaming_between(before, after)?;
    Some(Box::new(move |name, is_end| Some(if is_end { renaming.of_ports() } else { renaming }.apply(name))))
}

/// It reads no file, since none can hold an instance of one of the model's components.
fn top(root: &Model) -> Arc<Definition> {
    Definition::root(root, &Files::default())
}

fn follow(model: &mut Model, definition: &Arc<Definition>, place: &[String], change: &Change) {
    let holder = model.clone();
    let changed = |name: &str, is_end| {
        let (path, rest) = name.split_at(start_within(&holder, definition, place, name)?);
        change(rest, is_end).filter(|new| new != rest).map(|new| format!("{path}{new}"))
    };
    model.rewrite_expressions(|text, _| with_names_replaced(text, |name| changed(name, false)));
    for (name, instance) in &mut model.elements {
        for old in holder.elements[name].set.keys() {
            // Where two names have become one, both values stay, and the analysis points at the one left over.
            let new = changed(&format!("{name}.{old}"), false).map(|new| new[name.len() + 1..].to_owned());
            if let Some(new) = new.filter(|new| !instance.set.contains_key(new)) {
                rename_key(&mut instance.set, old, &new);
            }
        }
    }
    edit_bonds(model, |_, bond, _| {
        for end in [&mut bond.from, &mut bond.to] {
            changed(end, true).into_iter().for_each(|new| *end = new);
        }
        true
    });
    for (name, inner) in &mut model.components {
        if let Ok(component) = definition.find(name) {
            follow(Arc::make_mut(inner), &component, place, change);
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
