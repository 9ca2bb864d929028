//! Which version of the format a model needs.

use super::library::{self, Part};
use super::{Block, BlockKind, Model, Signal};
use crate::kind::Kind;
use crate::names::{is_own_variable, names_read};

/// The newest version. Every key is read under every version up to this one.
pub const FORMAT_VERSION: u64 = 2;

impl Model {
    /// The oldest version that has every key which the model uses. It is saved under this number, so that an older
    /// program opens it where it can, and otherwise refuses it by name.
    pub fn format_version(&self) -> u64 {
        // A component's view is never saved.
        self.format_version_among(&[]).max(if self.view.sections.is_empty() { 1 } else { 2 })
    }

    fn has_varying_time(&self, delay: &Block) -> bool {
        let varies = |name: &str| match name.rsplit_once('.') {
            Some((owner, member)) => {
                is_own_variable(member) || self.elements.get(owner).is_none_or(|owner| !owner.kind.is_hierarchy())
            }
            None if self.signals.contains_key(name) || self.inputs.contains_key(name) => true,
            None => name == "t" || self.elements.get(name).is_some_and(|element| element.kind.is_source()),
        };
        delay.values.get("time").is_some_and(|time| names_read(time.text()).iter().any(|(name, _)| varies(name)))
    }

    /// `outer` are the components of the models around it.
    fn format_version_among(&self, outer: &[&str]) -> u64 {
        let defined = Vec::from_iter(outer.iter().copied().chain(self.components.keys().map(|name| name.trim())));
        let is_new_part =
            |name: &str| !defined.contains(&name.trim()) && library::find(name).is_some_and(Part::is_ideal);
        // Where the owner is an instance, this is one of its parameters.
        let is_block_number = |name: &String| {
            name.rsplit_once('.').is_some_and(|(path, key)| {
                let owner = path.rsplit('.').next().unwrap_or(path);
                BlockKind::all().flat_map(BlockKind::number_keys).any(|known| known == key)
                    && !self.components.values().any(|component| component.elements.contains_key(owner))
            })
        };
        // Each key that format 1 lacks: the version that brought it, and whether the model uses it.
        let keys = [
            (2, self.events.values().any(|event| !event.at_start)),
            (2, self.elements.values().any(|element| element.is_inverse)),
            (2, self.elements.values().any(|element| element.kind == Kind::Port && !element.initial.is_empty())),
            (2, self.parameters.values().any(|parameter| parameter.unit.is_some() || parameter.like.is_some())),
            (2, self.elements.values().any(|element| !element.modes.is_empty())),
            (2, self.elements.values().any(|element| is_new_part(element.component()))),
            (2, self.elements.values().any(|element| element.set.keys().any(is_block_number))),
            (2, self.schematic.is_some() || self.symbol.is_some() || self.assignment.is_some()),
            (2, !self.layout.signals.is_empty() || !self.layout.pictures.is_empty()),
            (2, self.simulation.solver.as_deref() == Some("radau")),
        ];
        let versions = keys.into_iter().filter_map(|(version, is_used)| is_used.then_some(version));
        let elements = self.elements.values().map(|element| element.kind.description().format_version);
        let blocks = self.signals.values().filter_map(|signal| match signal {
            Signal::Block(block) if block.is_function_of_z() || self.has_varying_time(block) => Some(2),
            Signal::Block(block) => Some(block.kind.description().format_version),
            Signal::Expression(_) => None,
        });
        let components = self.components.values().map(|component| component.format_version_among(&defined));
        versions.chain(elements).chain(blocks).chain(components).fold(1, u64::max)
    }
}
