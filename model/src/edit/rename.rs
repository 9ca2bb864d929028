//! Renaming, which follows a name into every expression that uses it.

use halfarrow_symbolic::{is_name, normal_name};
use indexmap::IndexMap;

use super::{Part, edit_bonds, has_owner, has_symbol};
use crate::file::{Bond, Element, Model, Scope, has_plain_value};
use crate::names::{is_block_state, is_own_variable, with_names_replaced};
use crate::units::parse_quantity;
use crate::wiring::owner;

/// The two namespaces: `J.p` reads an element, and a bare `J` a parameter, input or signal.
#[derive(Clone, Copy)]
pub(super) struct Renaming<'a> {
    old: &'a str,
    new: &'a str,
    element: bool,
    symbol: bool,
}

pub fn rename_element(model: &mut Model, old: &str, new: &str) -> Result<(), String> {
    check_owner(model, new)?;
    let is_declared_apart = has_symbol(model, old);
    let Some(element) = model.elements.get(old) else { return Ok(()) };
    if has_symbol(model, new) && !is_declared_apart && declares_a_value(element) {
        return Err(format!("A parameter, input or signal is named {new}, and this element's value goes by its name."));
    }
    let borrows_parameter = model.parameters.contains_key(old) && has_no_law(element);
    rewrite(model, Renaming { old, new, element: true, symbol: !is_declared_apart })?;
    if borrows_parameter {
        model.elements[old].value = Some(old.into());
    }
    rename_key(&mut model.elements, old, new);
    model.schematic.iter_mut().for_each(|schematic| schematic.rename(old, new));
    model.assignment.iter_mut().for_each(|it| std::sync::Arc::make_mut(it).rename_element(old, new));
    model.layout.positions.shift_remove(new);
    rename_key(&mut model.layout.positions, old, new);
    rename_nodes(model, &Part::Element(old.into()), new);
    edit_bonds(model, |_, bond, _| {
        for end in [&mut bond.from, &mut bond.to] {
            match Bond::split_end(end) {
                (name, Some(port)) if name == old => *end = format!("{new}.{port}"),
                (name, None) if name == old => *end = new.to_owned(),
                _ => {}
            }
        }
        true
    });
    Ok(())
}

/// Renames a parameter, input or signal.
pub fn rename_symbol(model: &mut Model, old: &str, new: &str) -> Result<(), String> {
    check_name(new)?;
    if has_symbol(model, new) {
        return Err(format!("Another parameter, input or signal is named {new}."));
    }
    if model.elements.get(new).is_some_and(declares_a_value) {
        return Err(format!("The value of the element {new} has that name."));
    }
    rewrite(model, Renaming { old, new, element: false, symbol: true })?;
    if model.parameters.contains_key(old)
        && let Some(element) = model.elements.get_mut(old).filter(|element| has_no_law(element))
    {
        element.value = Some(new.into());
    }
    rename_key(&mut model.parameters, old, new);
    rename_key(&mut model.inputs, old, new);
    rename_key(&mut model.signals, old, new);
    rename_nodes(model, &Part::Signal(old.into()), new);
    Ok(())
}

/// Keeps the positions of a signal, and of the operators in its expressions or an element's.
fn rename_nodes(model: &mut Model, old: &Part, new: &str) {
    let renamed = |key: String| match key.find(['.', '/']).unwrap_or(key.len()) {
        end if owner(&key) == *old => format!("{new}{}", &key[end..]),
        _ => key,
    };
    model.layout.signals = model.layout.signals.drain(..).map(|(key, at)| (renamed(key), at)).collect();
}

/// Gives a bond a name, another one or none. Bonds and elements share their names.
pub fn name_bond(model: &mut Model, index: usize, new: Option<String>) -> Result<(), String> {
    let old = model.bonds[index].name.clone();
    if let Some(new) = new.as_ref().filter(|_| new != old) {
        check_owner(model, new)?;
        if let Some(old) = &old {
            rewrite(model, Renaming { old, new, element: true, symbol: false })?;
        }
    }
    model.bonds[index].name = new;
    Ok(())
}

/// The one name that differs in its table.
pub(super) fn renaming_between<'a>(before: &'a Model, after: &'a Model) -> Option<Renaming<'a>> {
    fn tables(model: &Model) -> [Vec<&String>; 5] {
        let bonds = model.bonds.iter().filter_map(|bond| bond.name.as_ref()).collect();
        let Model { elements, parameters, inputs, signals, .. } = model;
        [
            elements.keys().collect(),
            bonds,
            parameters.keys().collect(),
            inputs.keys().collect(),
            signals.keys().collect(),
        ]
    }
    tables(before).into_iter().zip(tables(after)).zip(0..).find_map(|((olds, news), table)| {
        let changes = Vec::from_iter(olds.iter().zip(&news).filter(|(old, new)| old != new));
        let (&[(&old, &new)], true) = (&changes[..], olds.len() == news.len()) else { return None };
        Some(Renaming { old, new, element: table < 2, symbol: table > 1 || (table == 0 && !has_symbol(before, old)) })
    })
}

pub(super) fn check_owner(model: &Model, name: &str) -> Result<(), String> {
    if has_owner(model, name) { Err(format!("Another element or bond is named {name}.")) } else { check_name(name) }
}

/// As a parameter or an input of the element's name. One with no value may take one that is declared apart.
fn declares_a_value(element: &Element) -> bool {
    let is_number = element.value.as_ref().is_some_and(|value| parse_quantity(value.text()).is_some());
    is_number && (has_plain_value(element) || element.kind.is_source())
}

/// Such an element takes the parameter of its own name.
pub(super) fn has_no_law(element: &Element) -> bool {
    element.kind.takes_value() && element.value.is_none() && !element.has_written_law()
}

pub fn check_name(name: &str) -> Result<(), String> {
    if ["t", "s", "pi", "and", "or", "not"].contains(&name) {
        Err(format!("The name {name} is reserved."))
    } else if is_name(name) {
        Ok(())
    } else {
        Err("A name starts with a letter, and has only letters, digits and _.".into())
    }
}

pub fn rename_key<T>(map: &mut IndexMap<String, T>, old: &str, new: &str) {
    if let Some((index, _, value)) = map.shift_remove_full(old) {
        map.shift_insert(index, new.to_owned(), value);
    }
}

/// Leaves the model as it was if it fails.
fn rewrite(model: &mut Model, renaming: Renaming) -> Result<(), String> {
    let in_laws = Renaming { symbol: renaming.symbol && !is_own_variable(renaming.old), ..renaming };
    let bare = Renaming { element: false, ..in_laws };
    if is_own_variable(renaming.new)
        && model.elements.values().flat_map(Element::law_texts).any(|law| bare.apply(law) != law)
    {
        return Err(format!("A law uses {}, and there {} is the element's own variable.", renaming.old, renaming.new));
    }

    model.rewrite_expressions(|text, scope| if scope == Scope::Law { in_laws } else { renaming }.apply(text));
    Ok(())
}

impl Renaming<'_> {
    /// A port is an element that is named with no dot after it.
    pub fn of_ports(self) -> Self {
        Self { symbol: self.element, ..self }
    }

    /// Works on the text, so that the user's spacing stays and a half-typed expression is renamed too.
    pub fn apply(self, text: &str) -> String {
        with_names_replaced(text, |name| {
            let (head, is_meant) = match name.split_once('.') {
                Some((head, member)) => (head, self.element || (self.symbol && is_block_state(member))),
                None => (name, self.symbol),
            };
            (is_meant && head == normal_name(self.old)).then(|| format!("{}{}", self.new, &name[head.len()..]))
        })
    }
}
