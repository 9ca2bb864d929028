//! The names that a student may use for a graph's variables and values.

use halfarrow_core::graph::{ElementId, Graph, Role, Variable};
use halfarrow_model::diagnostic::{did_you_mean, listed, nearest};
use halfarrow_model::names::in_expression;
use halfarrow_model::units::Domain;
use halfarrow_model::{Kind, Model, has_plain_value};
use halfarrow_symbolic::{latex_name, normal_name};
use rustc_hash::{FxHashMap, FxHashSet};

/// Further elements go by their own names alone.
const MAX_ELEMENTS: usize = 300;

#[derive(Clone, Default)]
pub struct Vocabulary {
    /// The model's own names, which go before all else, each with whether it varies in time.
    own: FxHashMap<String, bool>,
    /// What may come before a dot.
    owners: FxHashSet<String>,
    /// By [`likeness`]: the rank of the spelling, and all that it may mean at that rank.
    others: FxHashMap<String, (Rank, Vec<String>)>,
    varying: FxHashSet<String>,
}

/// Of two spellings that look alike, the earlier rank is meant.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Rank {
    /// One of the model's names or a label on the graph, as it is typeset: `L_a` for `La`.
    Label,
    /// By the graph's own letters: `p6`, `I6`, `C_tyre`.
    BondGraph,
    /// By the letters of a domain: `v_m`, `k5`, `i_L`.
    Domain,
    /// A letter alone.
    Bare,
}

impl Vocabulary {
    /// The graph need not be whole.
    pub fn new(model: &Model, graph: &Graph) -> Self {
        let mut vocabulary = Self::default();
        let constants = graph.parameters.iter().map(|parameter| &parameter.name[..]).chain(["pi", "s"]);
        let signals = graph.signals.iter().map(|signal| &signal.name[..]);
        let varying = graph.inputs.iter().map(|input| &input.name[..]).chain(signals.clone()).chain(["t"]);
        for (name, varies) in constants.map(|name| (name, false)).chain(varying.map(|name| (name, true))) {
            vocabulary.own.insert(name.into(), varies);
            match name.rsplit_once('.') {
                Some((_, within)) => vocabulary.add(within, Rank::Bare, name, varies),
                None => vocabulary.add(name, Rank::Label, name, varies),
            }
        }
        let elements = graph.elements.iter().map(|element| &element.name[..]);
        let bonds = graph.bonds.iter().filter_map(|bond| bond.name.as_deref());
        vocabulary.owners = elements.chain(bonds).chain(signals).map(String::from).collect();
        for id in graph.element_ids().take(MAX_ELEMENTS) {
            vocabulary.add_variables(graph, id);
            vocabulary.add_value(graph.flat(model), graph, id);
        }
        vocabulary
    }

    fn add_variables(&mut self, graph: &Graph, id: ElementId) {
        let element = &graph[id];
        let kind = element.kind;
        for variable in graph.variables_of(id) {
            let Variable { role, port, .. } = variable;
            if matches!(role, Role::Power | Role::Energy) {
                continue;
            }
            let name = graph.variable_name(variable);
            let bonds =
                if kind.is_junction() { &element.ports[..] } else { element.ports.get(port..=port).unwrap_or(&[]) };
            let domain = bonds.first().and_then(|&bond| graph[bond].domain);
            // A bond's variables are those of its store, or else of its other element that is no junction.
            let precedence = |id: ElementId| (!graph[id].kind.is_store(), graph[id].kind.is_junction(), id);
            let is_meant = |other: ElementId| {
                precedence(id) < precedence(other)
                    || kind.is_junction() && graph[other].kind.is_junction() && graph[other].kind != kind
            };
            let numbers = bonds.iter().filter(|&&bond| is_meant(graph[bond].other_end(id)));
            let indices = Vec::from_iter(numbers.map(|&bond| graph[bond].number.to_string()));
            let letters =
                [(role.name(), Rank::BondGraph)].into_iter().chain(letters(role, domain).map(|it| (it, Rank::Domain)));
            for (letter, rank) in letters {
                for index in indices.iter().chain((port == 0).then_some(&element.name)) {
                    self.add(&format!("{letter}_{index}"), rank, &name, true);
                }
                if kind.is_store() && [kind.state(), kind.co_energy_variable()].contains(&Some(role)) {
                    // As `i_a` goes with `La`, and `Vc` with `C`. Where a bond has that number too, only `p2` and its like are clear.
                    let own_name = element.name.rsplit('.').next().unwrap_or_default();
                    let subscript = latex_name(own_name)
                        .split_once('_')
                        .map_or(own_name.to_lowercase(), |parts| likeness_of(parts.1));
                    self.add(&format!("{letter}_{subscript}"), Rank::Domain, &name, true);
                    self.add(letter, Rank::Bare, &name, true);
                }
            }
            if kind.shared() == Some(role) {
                self.add(&element.name, Rank::Label, &name, true);
            }
        }
    }

    /// As its law takes it, so that a C's is a compliance.
    fn add_value(&mut self, flat: &Model, graph: &Graph, id: ElementId) {
        let element = &graph[id];
        let kind = element.kind;
        let value = match kind.imposed() {
            _ if graph.inputs.iter().any(|input| input.source == Some(id)) => Some(element.name.clone()),
            Some(role) if kind.is_source() => Some(graph.variable_name(Variable { element: id, role, port: 0 })),
            _ => value_text(flat, &element.name),
        };
        let Some(value) = value else { return };
        let varies = kind.is_source();
        self.add(&element.name, Rank::Label, &value, varies);
        let inverse = format!("(1/{value})");
        let usual: &[(&str, &str)] = match kind {
            Kind::Se => &[("E", &value)],
            Kind::Sf => &[("F", &value)],
            Kind::R => &[("b", &value), ("B", &value), ("c", &value), ("d", &value)],
            Kind::C => &[("k", &inverse), ("K", &inverse)],
            Kind::I => &[("m", &value), ("M", &value), ("J", &value), ("L", &value)],
            _ => &[],
        };
        let numbers = element.ports.iter().map(|&bond| graph[bond].number.to_string());
        for index in numbers.chain([element.name.clone()]) {
            self.add(&format!("{}_{index}", kind.name()), Rank::BondGraph, &value, varies);
            for (letter, value) in usual.iter().filter(|(letter, _)| *letter != index) {
                self.add(&format!("{letter}_{index}"), Rank::Domain, value, varies);
            }
        }
        self.add(kind.name(), Rank::Bare, &value, varies);
    }

    fn add(&mut self, spelling: &str, rank: Rank, meaning: &str, varies: bool) {
        let (best, meanings) = self.others.entry(likeness(spelling)).or_insert((rank, Vec::new()));
        if rank < *best {
            (*best, *meanings) = (rank, Vec::new());
        }
        if rank == *best && meanings.iter().all(|known| known != meaning) {
            meanings.push(meaning.into());
        }
        self.varying.extend(varies.then(|| meaning.to_owned()));
    }

    /// Whether the model itself has this name. What follows a dot is judged when the answer is analysed.
    pub(super) fn is_own(&self, word: &str) -> bool {
        let word = normal_name(word);
        self.own.contains_key(&*word) || word.rsplit_once('.').is_some_and(|(owner, _)| self.owners.contains(owner))
    }

    /// Each is a name or is in brackets.
    pub(super) fn meanings(&self, word: &str) -> Vec<String> {
        let word = normal_name(word);
        match self.is_own(&word) {
            true => vec![word.into()],
            false if word.contains('.') => Vec::new(),
            false => self.others.get(&likeness(&word)).map(|found| found.1.clone()).unwrap_or_default(),
        }
    }

    pub(super) fn varies(&self, word: &str) -> bool {
        let is_variable =
            |meaning: &String| meaning.contains('.') && !self.own.contains_key(meaning) && self.is_own(meaning);
        self.meanings(word).iter().any(|meaning| self.varying.contains(meaning) || is_variable(meaning))
    }

    /// The one thing that a word means.
    pub(super) fn only_meaning(&self, word: &str) -> Result<String, String> {
        match &self.meanings(word)[..] {
            [only] => Ok(only.clone()),
            [] => {
                let mut names = Vec::from_iter(self.own.keys().map(String::as_str));
                names.sort_unstable();
                Err(format!("nothing is named `{word}`{}", did_you_mean(nearest(word, names))))
            }
            several => {
                let choices = listed(several.iter().take(4)).replace(" and ", " or ");
                Err(format!("`{word}` could be {choices}; add the element's name or the bond's number"))
            }
        }
    }

    pub(super) fn variable(&self, word: &str) -> Result<String, String> {
        let meaning = self.only_meaning(word)?;
        if self.varies(word) { Ok(meaning) } else { Err(format!("`{word}` is a constant, and so no state")) }
    }
}

/// What the element's law takes, as a name or in brackets.
pub fn value_text(flat: &Model, name: &str) -> Option<String> {
    let element = flat.elements.get(name).filter(|element| element.kind.takes_value() && !element.has_written_law())?;
    let written = match has_plain_value(element) {
        true => name.to_owned(),
        false => format!("({})", in_expression(element.value.as_ref()?.text())),
    };
    Some(if element.is_inverse { format!("(1/{written})") } else { written })
}

/// It is the same for names that are typeset alike, or differ only in what is lowered.
fn likeness(name: &str) -> String {
    likeness_of(&latex_name(name))
}

fn likeness_of(latex: &str) -> String {
    let latex = latex.replace("\\mathrm", "").replace("\\text", "").replace("\\var", "");
    latex.chars().filter(|character| character.is_alphanumeric()).collect()
}

/// Those that textbooks have for a variable.
fn letters(role: Role, domain: Option<Domain>) -> impl Iterator<Item = &'static str> {
    let [effort, flow, displacement, momentum] = match domain {
        Some(Domain::Electrical) => ["v u V U", "i", "Q", "lambda phi"],
        Some(Domain::Translation) => ["F", "v", "x", ""],
        Some(Domain::Rotation) => ["T tau", "omega w", "theta", "h"],
        Some(Domain::Hydraulic | Domain::Acoustic) => ["P p", "Q", "V", ""],
        Some(Domain::Thermal) => ["T", "", "", ""],
        Some(Domain::Magnetic | Domain::Chemical | Domain::Pneumatic | Domain::Pseudo) | None => [""; 4],
    };
    let words = match role {
        Role::Effort => effort,
        Role::Flow => flow,
        Role::Displacement => displacement,
        Role::Momentum => momentum,
        Role::Power | Role::Energy => "",
    };
    words.split_whitespace()
}
