//! Finds the reference's inputs and outputs in a model that names them otherwise.

use halfarrow_core::graph::{Formula, Graph, Term, Variable, build_graph};
use halfarrow_core::{Analysis, analyse};
use halfarrow_model::diagnostic::{Diagnostic, listed};
use halfarrow_model::names::with_names_replaced;
use halfarrow_model::units::Dimension;
use halfarrow_model::{Kind, Model, Role, Signal};
use halfarrow_sim::parse_amount;
use halfarrow_symbolic::names_in;
use indexmap::IndexSet;

use super::Reference;

/// Each takes a run.
const MAX_ORDERS: usize = 24;
const MAX_VARIABLES: usize = 1000;
/// Signals are written out so deep, and to so many bytes.
const MAX_DEPTH: usize = 8;
const MAX_LENGTH: usize = 2000;
/// Gaps that differ by less than this part of a range are the solver's.
const NOISE: f64 = 1e-6;

/// A model's names for the reference's inputs and outputs, in their order.
#[derive(Clone)]
pub(super) struct Ends {
    pub inputs: Vec<String>,
    pub outputs: Vec<String>,
}

/// What tells an output in another model.
pub(super) struct Clue {
    /// With the signals in it written out.
    definition: String,
    /// Where it is one variable: which, and of what kind of element.
    variable: Option<(Role, Kind)>,
    dimension: Option<Dimension>,
}

impl Clue {
    pub fn of_each(model: &Model, outputs: &[String]) -> Vec<Self> {
        let written_out = |text: &String| {
            let definition = |name: &str| match model.signals.get(name)? {
                Signal::Expression(it) if names_in(it.text()).iter().any(|read| read.1.len() == it.text().len()) => {
                    Some(it.text().to_owned())
                }
                Signal::Expression(it) => Some(format!("({it})")),
                Signal::Block(_) => None,
            };
            (0..MAX_DEPTH).fold(text.clone(), |text, _| {
                if text.len() > MAX_LENGTH { text } else { with_names_replaced(&text, definition) }
            })
        };
        let definitions = Vec::from_iter(outputs.iter().map(written_out));
        let Analysis { graph, units, .. } = analyse(model, &definitions);
        let clue = |(place, definition): (usize, String)| Self {
            variable: graph.outputs.get(place).and_then(|output| match output.formula {
                Formula::Leaf(Term::Variable(variable)) => Some((variable.role, graph[variable.element].kind)),
                _ => None,
            }),
            dimension: units
                .of_output(place)
                .and_then(|unit| Some(parse_amount(&format!("1 {unit}")).ok()?.1?.dimension)),
            definition,
        };
        definitions.into_iter().enumerate().map(clue).collect()
    }

    /// A variable that the model does not itself show must be of the same kind, or any model that has the same response
    /// somewhere would pass.
    fn admits(&self, other: &Self, is_shown: bool) -> bool {
        let is_alike = |((role, kind), (other_role, other_kind)): ((Role, Kind), (Role, Kind))| {
            role == other_role
                && (kind == other_kind || kind.is_junction() || other_kind.is_junction() && role != Role::Effort)
        };
        self.dimension.zip(other.dimension).is_none_or(|(own, other)| own == other)
            && (is_shown || self.variable.zip(other.variable).is_none_or(is_alike))
    }
}

impl Reference {
    /// A name that the model has is taken as it is, and so is a signal's definition. For the others, it takes what comes
    /// nearest in a run.
    pub(super) fn ends_in(&self, model: &Model) -> Result<Ends, String> {
        let (graph, _) = build_graph(model, &[]);
        let has = |text: &&String| !build_graph(model, std::slice::from_ref(text)).1.iter().any(Diagnostic::is_error);
        let shown = IndexSet::<String>::from_iter(
            model.simulation.outputs.iter().chain(graph.signals.iter().map(|it| &it.name)).cloned(),
        );
        // Beside a definition, the student's own outputs are tried too: the elements' names may be the same by chance.
        let is_spare =
            |name: &String| !self.outputs.contains(name) && self.graph.signals.iter().all(|it| it.name != *name);
        let defined = |(name, clue): (&String, &Clue)| {
            let by_name = Some(name).filter(has).map(|name| vec![name.clone()]);
            let by_definition = || {
                Some(&clue.definition)
                    .filter(has)
                    .map(|text| [text].into_iter().chain(shown.iter().filter(|it| is_spare(it))).cloned().collect())
            };
            by_name.or_else(by_definition)
        };
        // By output, all that it may be, where that is known without a search.
        let known: Vec<Option<Vec<String>>> = self.outputs.iter().zip(&self.clues).map(defined).collect();
        let mut orders = self.input_orders(&graph, self.outputs.iter().all(|name| has(&name)))?;
        let only = |choices: &Option<Vec<String>>| choices.as_ref().filter(|it| it.len() == 1).map(|it| it[0].clone());
        if let Some(outputs) = known.iter().map(only).collect::<Option<_>>().filter(|_| orders.len() == 1) {
            return Ok(Ends { inputs: orders.swap_remove(0), outputs });
        }
        let lacking = listed(self.outputs.iter().zip(&known).filter(|pair| pair.1.is_none()).map(|pair| pair.0));
        let nearest = |is_thorough: bool| {
            let others = shown.iter().cloned().chain(variables(&graph, is_thorough)).filter(|_| known.contains(&None));
            let tried =
                Vec::from_iter(IndexSet::<String>::from_iter(known.iter().flatten().flatten().cloned().chain(others)));
            let clues = Clue::of_each(model, &tried);
            let choice = |(output, gaps): (usize, &Vec<[f64; 2]>)| {
                let (name, clue, known) = (&self.outputs[output], &self.clues[output], &known[output]);
                let signed = [0, 1].into_iter().flat_map(|sign| (0..tried.len()).map(move |place| (place, sign)));
                let is_admitted = |&(place, sign): &(usize, usize)| match known {
                    Some(choices) if choices[0] == tried[place] => sign == 0 || choices[0] != *name,
                    Some(choices) => choices.contains(&tried[place]) && clue.admits(&clues[place], true),
                    None => clue.admits(&clues[place], shown.contains(&tried[place])),
                };
                let gap = |&(place, sign): &(usize, usize)| gaps[place][sign];
                let signed = Vec::from_iter(signed.filter(is_admitted).filter(|it| !gap(it).is_nan()));
                let least = signed.iter().map(gap).reduce(f64::min)?;
                let (place, sign) = signed.into_iter().find(|it| gap(it) <= least + NOISE)?;
                let own = &tried[place];
                Some((
                    if sign == 0 {
                        own.clone()
                    } else if own.contains([' ', '+', '-']) {
                        format!("-({own})")
                    } else {
                        format!("-{own}")
                    },
                    least,
                ))
            };
            let found = orders.iter().filter_map(|inputs| {
                let gaps = self.trials.gaps(model, &Ends { inputs: inputs.clone(), outputs: tried.clone() })?;
                let chosen: Vec<_> = gaps.iter().enumerate().map(choice).collect::<Option<_>>()?;
                let total = chosen.iter().map(|choice| choice.1).sum::<f64>();
                Some((
                    Ends { inputs: inputs.clone(), outputs: chosen.into_iter().map(|choice| choice.0).collect() },
                    total,
                ))
            });
            found.reduce(|best, next| if next.1 < best.1 - NOISE { next } else { best }).map(|best| best.0)
        };
        // The rate of a dependent store may have no value at a step.
        nearest(true).or_else(|| nearest(false)).ok_or_else(|| match lacking.is_empty() {
            true => "it has other names, and the run that would match them fails".into(),
            false => format!("it lacks {lacking}, and no variable of that kind could be matched"),
        })
    }

    /// The ways to give each input that the model lacks one of its own that the reference lacks. Only a model that
    /// `has_outputs` of the reference's names can be its dual, with a source of the other kind.
    fn input_orders(&self, graph: &Graph, has_outputs: bool) -> Result<Vec<Vec<String>>, String> {
        let own = Vec::from_iter(graph.inputs.iter().map(|input| &input.name));
        let spare =
            Vec::from_iter(own.iter().filter(|name| self.graph.inputs.iter().all(|input| input.name != ***name)));
        let mut orders = vec![Vec::new()];
        for input in &self.inputs {
            let kind = |graph: &Graph, name: &String| {
                Some(graph[graph.inputs.iter().find(|it| it.name == *name)?.source?].kind)
            };
            let is_alike = |name: &&String| kind(&self.graph, input).zip(kind(graph, name)).is_none_or(|(a, b)| a == b);
            let choices = if own.contains(&input) && (has_outputs || is_alike(&input)) {
                vec![input]
            } else {
                Vec::from_iter(spare.iter().map(|name| **name).filter(is_alike))
            };
            let longer = |order: &Vec<String>| {
                let free = choices.iter().filter(|name| !order.contains(name));
                Vec::from_iter(free.map(|&name| [&order[..], std::slice::from_ref(name)].concat()))
            };
            orders = orders.iter().flat_map(longer).take(MAX_ORDERS + 1).collect();
            if orders.is_empty() {
                return Err(format!("it has no source of the same kind that could stand for `{input}`"));
            }
        }
        match orders.len() > MAX_ORDERS {
            true => Err(format!("it has too many inputs of other names to match; name them {}", listed(&self.inputs))),
            false => Ok(orders),
        }
    }
}

/// Those of the stores first.
fn variables(graph: &Graph, is_thorough: bool) -> Vec<String> {
    let mut all = Vec::from_iter(graph.element_ids().flat_map(|element| graph.variables_of(element)));
    let is_plain = |it: &Variable| {
        let kind = graph[it.element].kind;
        kind.is_store() && [kind.state(), kind.co_energy_variable()].contains(&Some(it.role))
    };
    all.retain(|it| is_thorough || is_plain(it));
    all.sort_by_key(|it| (!is_plain(it), matches!(it.role, Role::Power | Role::Energy)));
    all.into_iter().map(|it| graph.variable_name(it)).take(MAX_VARIABLES).collect()
}
