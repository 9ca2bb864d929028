//! What the analysis has to show on the graph. It is kept by name, so that it still fits a model that has been
//! edited since.

use std::collections::{HashMap, HashSet};

use halfarrow_core::Analysis;
use halfarrow_model::diagnostic::{Code, Diagnostic};
use halfarrow_model::names::{drawn_as, qualified, within};
use halfarrow_model::units::Domain;
use halfarrow_model::{Bond, Kind, Model};

use crate::diagram::{BondKey, End, bond_keys};
use crate::ink::Flag;

#[derive(Clone, Debug, Default)]
pub struct Findings {
    pub bonds: HashMap<BondKey, BondFinding>,
    pub flags: HashMap<String, Flag>,
    /// The inputs and signals that have an error.
    pub faulty_signals: HashSet<String>,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct BondFinding {
    /// Its index in the graph's bonds.
    pub id: usize,
    /// Whether the equations take it the other way round. `stroke` is of the bond as they take it.
    pub is_turned: bool,
    pub stroke: Option<End>,
    pub flag: Option<Flag>,
    pub domain: Option<Domain>,
}

impl Findings {
    pub fn new(model: &Model, analysis: &Analysis) -> Self {
        Self::within(model, analysis, "")
    }

    /// Of the instance `scope`, whose component is `model`. A finding inside a nested instance is shown on that instance.
    pub fn within(model: &Model, analysis: &Analysis, scope: &str) -> Self {
        let graph = &analysis.graph;
        let own_flags = flags(model, analysis, scope);
        let mut flags = HashMap::<String, Flag>::new();
        for (name, &flag) in own_flags.iter().filter_map(|(name, flag)| Some((drawn_as(name, scope)?, flag))) {
            flags.entry(name.into()).and_modify(|known| *known = flag.max(*known)).or_insert(flag);
        }
        let keys = bond_keys(model);
        let bonds = graph.bonds.iter().enumerate().filter_map(|(id, bond)| {
            let key = keys.get(graph.bond_within(bond.number, scope)?)?;
            let stroke = analysis.causality.strokes.get(id).copied().flatten();
            let ends = [bond.from, bond.to].into_iter().filter_map(|end| own_flags.get(&graph[end].name).copied());
            let finding = BondFinding {
                id,
                is_turned: bond.is_turned,
                stroke: stroke.map(|end| if end == bond.to { End::To } else { End::From }),
                flag: ends.filter(|flag| matches!(flag, Flag::Derivative | Flag::Conflict)).max(),
                domain: bond.domain,
            };
            Some((key.clone(), finding))
        });
        let errors = analysis.diagnostics.iter().filter(|diagnostic| diagnostic.is_error() && scope.is_empty());
        let faulty_signals = errors.filter_map(|error| match &error.path[..] {
            [table, name, ..] if table == "signals" || table == "inputs" => Some(name.clone()),
            _ => None,
        });
        Self { bonds: bonds.collect(), flags, faulty_signals: faulty_signals.collect() }
    }

    /// Whether a diagnostic says no more than that the drawing is not finished.
    pub fn is_unfinished(&self, diagnostic: &Diagnostic) -> bool {
        is_unfinished(diagnostic, |name| self.flags.get(name) == Some(&Flag::Unfinished))
    }
}

/// A junction at a loose end holds its variable at zero, so it can also seem to be in conflict with a source.
fn is_unfinished(diagnostic: &Diagnostic, lacks_bonds: impl Fn(&str) -> bool) -> bool {
    let is_structural = matches!(diagnostic.code, Code::PortCount | Code::CausalConflict | Code::Singular);
    is_structural && diagnostic.elements.iter().any(|name| lacks_bonds(name))
}

/// By full name.
fn flags(model: &Model, analysis: &Analysis, scope: &str) -> HashMap<String, Flag> {
    let graph = &analysis.graph;
    let mut flags: HashMap<String, Flag> = HashMap::new();
    let mut raise = |name: &str, flag: Flag| {
        flags.entry(name.to_owned()).and_modify(|known| *known = flag.max(*known)).or_insert(flag);
    };
    let mut bond_counts: HashMap<&str, usize> = HashMap::new();
    for end in model.bonds.iter().flat_map(|bond| [&bond.from, &bond.to]) {
        *bond_counts.entry(Bond::split_end(end).0).or_default() += 1;
    }
    let lacks_bonds = |full: &str| {
        let Some(name) = within(full, scope) else { return false };
        let least = model.elements.get(name).map_or(0, |element| {
            if element.kind != Kind::Component {
                return element.kind.port_count(element.law_count()).unwrap_or(2);
            }
            let instance = graph.expansion.as_ref().and_then(|expansion| expansion.instances.get(full));
            instance.map_or(0, |instance| instance.definition.ports().iter().filter(|port| !port.is_optional).count())
        });
        bond_counts.get(name).copied().unwrap_or(0) < least
    };

    if analysis.system.is_none() {
        let names = model.elements.keys().map(|name| qualified(scope, name));
        names.filter(|name| lacks_bonds(name)).for_each(|name| raise(&name, Flag::Unfinished));
    }
    let errors = analysis.diagnostics.iter().filter(|diagnostic| diagnostic.is_error());
    for error in errors.filter(|error| !is_unfinished(error, lacks_bonds)) {
        let flag = if error.code == Code::CausalConflict { Flag::Conflict } else { Flag::Error };
        error.elements.iter().for_each(|name| raise(name, flag));
        // Where junctions form loops the strokes can show a false conflict, so they count only beside a true one.
        if flag == Flag::Conflict {
            analysis.causality.conflicts.iter().for_each(|&id| raise(&graph[id].name, flag));
        }
    }
    analysis.causality.derivative.iter().for_each(|&id| raise(&graph[id].name, Flag::Derivative));
    let in_loops = analysis.system.iter().flat_map(|system| &system.loops).flatten();
    in_loops.filter(|&&id| !graph[id].kind.is_junction()).for_each(|&id| raise(&graph[id].name, Flag::Loop));
    flags
}
