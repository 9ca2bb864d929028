//! Which elements a symbol belongs to, and where it stands in a formula.

use std::collections::{BTreeSet, HashMap};

use halfarrow_analysis::printing::Line;
use halfarrow_core::graph::{Formula, Graph, Term};
use halfarrow_symbolic::latex_name;

use super::cut::{group, token};
use crate::math::tag;

pub struct Symbol {
    pub name: String,
    pub elements: BTreeSet<String>,
    /// It and its rates.
    spellings: [String; 3],
}

/// A variable belongs to its element, a parameter or input to those whose laws read it, and a signal also to those
/// that it reads.
#[derive(Default)]
pub struct Owners {
    of_names: HashMap<String, BTreeSet<String>>,
    /// By what comes before the dot.
    of_variables: HashMap<String, BTreeSet<String>>,
}

impl Owners {
    pub fn new(graph: &Graph) -> Self {
        let mut owners = Self::default();
        let mut add_owner = |name: &String, element: &String| {
            owners.of_names.entry(name.clone()).or_default().insert(element.clone());
        };
        for element in &graph.elements {
            let formulas: Vec<&Formula> = element.law.formulas();
            for term in formulas.into_iter().flat_map(Formula::leaves) {
                match *term {
                    Term::Parameter(id) => add_owner(&graph[id].name, &element.name),
                    Term::Input(id) => add_owner(&graph[id].name, &element.name),
                    Term::Signal(id) => add_owner(&graph[id].name, &element.name),
                    _ => {}
                }
            }
        }
        for signal in &graph.signals {
            for term in signal.block.formulas().into_iter().flat_map(Formula::leaves) {
                if let Term::Variable(variable) = term {
                    add_owner(&signal.name, &graph[variable.element].name);
                }
            }
        }
        let elements = graph.elements.iter().map(|element| (element.name.clone(), [element.name.clone()].into()));
        let ends = |bond: &halfarrow_core::graph::Bond| [bond.from, bond.to].map(|end| graph[end].name.clone()).into();
        let bonds = graph.bonds.iter().filter_map(|bond| Some((bond.name.clone()?, ends(bond))));
        owners.of_variables = elements.chain(bonds).collect();
        owners
    }

    /// Those that a line of plain text names.
    pub(super) fn symbols(&self, line: &Line) -> Vec<Symbol> {
        // The letters of the matrices and of a long fraction's sides may also be the names of elements.
        let right = line.right.concat();
        let is_of_matrices =
            matches!(&line.left[..], "der(x)" | "y") && right.starts_with(['A', 'C']) && right.contains("*x");
        let is_matrix = right.starts_with('[') || line.left.ends_with(']');
        let text = if is_matrix { right } else { line.to_string() }.replace("N(s)", "").replace("D(s)", "");
        let names =
            text.split(|next: char| !next.is_alphanumeric() && !"._".contains(next)).filter(|_| !is_of_matrices);
        let symbol = |name: &str| {
            // A name with `_0` is a value at the operating point.
            let named = self.of_names.get(name).or_else(|| self.of_names.get(name.strip_suffix("_0")?));
            let elements = named.or_else(|| self.of_variables.get(name.rsplit_once('.')?.0));
            let spellings = [name.into(), format!("der({name})"), format!("der(der({name}))")];
            Some(Symbol {
                name: name.into(),
                elements: elements?.clone(),
                spellings: spellings.map(|name| latex_name(&name)),
            })
        };
        BTreeSet::from_iter(names).into_iter().filter_map(symbol).collect()
    }
}

/// The LaTeX with a tag around each symbol, and by tag, which symbol it is.
pub(super) fn tagged(mut latex: &str, symbols: &[Symbol]) -> (String, Vec<usize>) {
    let mut result = String::new();
    let mut found = Vec::new();
    while !latex.is_empty() {
        let starts = |spelling: &&String| {
            latex
                .strip_prefix(*spelling)
                .is_some_and(|rest| !rest.starts_with(|next: char| next == '_' || next.is_ascii_alphabetic()))
        };
        let matches = symbols
            .iter()
            .enumerate()
            .filter_map(|(index, symbol)| Some((symbol.spellings.iter().find(starts)?.len(), index)));
        let length = if let Some((length, index)) = matches.max() {
            // An exponent goes inside the tag, or it would no longer stand over the subscript.
            let length = length + latex[length..].strip_prefix('^').map_or(0, |exponent| 1 + group(exponent).len());
            result += &tag(found.len(), &latex[..length]);
            found.push(index);
            length
        } else {
            let next = token(latex);
            let takes_words = matches!(next, "_" | "\\text" | "\\mathrm" | "\\operatorname" | "\\begin" | "\\end");
            let length = match next {
                "\\\\" if latex.starts_with("\\\\[") => latex.find(']').unwrap_or(next.len()),
                _ if takes_words => next.len() + group(&latex[next.len()..]).len(),
                _ => next.len(),
            };
            result += &latex[..length];
            length
        };
        latex = &latex[length..];
    }
    (result, found)
}
