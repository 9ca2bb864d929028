//! What the analysis has to show on the graph. It is kept by name, so that it still fits a model that has been
//! edited since.

use std::collections::{BTreeSet, HashMap, HashSet};

use halfarrow_core::Analysis;
use halfarrow_core::graph::{ElementId, Formula, Graph, Term};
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
    /// For each modulated element, the other elements that it reads, directly or through signals.
    pub modulators: HashMap<String, Vec<String>>,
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
        let mut all: HashMap<String, Vec<String>> = HashMap::new();
        for id in graph.element_ids() {
            let Some((name, read)) = drawn_as(&graph[id].name, scope).zip(modulators(graph, id)) else { continue };
            let known = all.entry(name.into()).or_default();
            for other in read.iter().filter_map(|other| drawn_as(other, scope)).filter(|other| *other != name) {
                known.extend((!known.iter().any(|name| name == other)).then(|| other.into()));
            }
        }
        Self { bonds: bonds.collect(), modulators: all, flags }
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

/// `None` unless the element is modulated.
fn modulators(graph: &Graph, element: ElementId) -> Option<Vec<String>> {
    let mut unread: Vec<&Formula> = graph[element].law.formulas();
    let instance = graph[element].name.rsplit_once('.').map(|parts| parts.0);
    let is_in_same_instance =
        |other: ElementId| instance.is_some_and(|prefix| within(&graph[other].name, prefix).is_some());
    let mut is_modulated = false;
    let mut read = BTreeSet::new();
    let mut signals = HashSet::new();
    while let Some(formula) = unread.pop() {
        for term in formula.leaves() {
            match *term {
                Term::Variable(variable) if variable.element != element => read.extend([variable.element]),
                // A part that reads its own port is not modulated by what is beyond it.
                Term::Bond(bond, _) if [graph[bond].from, graph[bond].to].into_iter().any(is_in_same_instance) => {}
                Term::Bond(bond, _) => read.extend([graph[bond].to].into_iter().filter(|&end| end != element)),
                Term::Input(input) => is_modulated |= graph[input].source != Some(element),
                Term::Signal(signal) | Term::Memory(signal, _) if signals.insert(signal) => {
                    unread.extend(graph[signal].block.formulas())
                }
                _ => {}
            }
        }
    }
    (is_modulated || !signals.is_empty() || !read.is_empty())
        .then(|| read.into_iter().map(|id| graph[id].name.clone()).collect())
}
