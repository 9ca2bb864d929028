//! How a graph behaves at its parts, in exact arithmetic modulo a prime.
//!
//! Each port is given an arbitrary resistance and a source in series with it. The flows that the sources cause then fix the
//! junction structure as the ports see it, however it is drawn. An element that is no port has its own impedance, at an
//! arbitrary frequency.

use std::collections::VecDeque;

use halfarrow_core::graph::{ElementId, Formula, Graph, Law, Term};
use halfarrow_model::Kind;
use halfarrow_symbolic::{Residue, Tree};

use super::laws::{are_same, is_modulated};
use crate::teaching::practice::difference::ROUNDING;
use crate::values::element_value;

/// A graph, in the reference's names and values.
#[derive(Clone)]
pub(super) struct Drawn<'a> {
    graph: &'a Graph,
    /// By element: the part that it stands for, or else its own name.
    pub names: Vec<String>,
    /// By element, where it is a constant.
    values: Vec<Option<Residue>>,
    /// Each one's tail and tip.
    pub bonds: Vec<[ElementId; 2]>,
}

impl<'a> Drawn<'a> {
    pub fn given(graph: &'a Graph) -> Self {
        Self::new(graph, graph.elements.iter().map(|element| element.name.clone()).collect(), None)
    }

    /// An element that has no part's name may still be known by the one parameter in its value, by the number that it has,
    /// or as the only one of its type.
    pub fn answer(graph: &'a Graph, expected: &Drawn) -> Self {
        let mut names = Vec::from_iter(graph.elements.iter().map(|element| element.name.clone()));
        for clue in [Clue::Parameter, Clue::Number, Clue::Type] {
            for id in graph.element_ids().filter(|&id| !graph[id].kind.is_junction()) {
                let is_stranger = |other: &ElementId| expected.kind(&names[other.0]).is_none();
                let free = expected
                    .parts()
                    .filter(|&(name, kind)| kind == graph[id].kind && names.iter().all(|taken| taken != name));
                let mut alike =
                    graph.element_ids().filter(is_stranger).filter(|&other| graph[other].kind == graph[id].kind);
                let is_alone = alike.all(|other| other == id);
                let fits = |&(name, _): &(&str, Kind)| match clue {
                    Clue::Parameter => {
                        let of_part =
                            expected.find(name).map_or(Vec::new(), |part| parameters_read(expected.graph, part));
                        parameters_read(graph, id).iter().any(|read| *read == name || of_part == [*read])
                    }
                    Clue::Number => expected.has_number_of(name, graph, id),
                    Clue::Type => is_alone,
                };
                if let (true, [(name, _)]) = (is_stranger(&id), &Vec::from_iter(free.filter(fits))[..]) {
                    names[id.0] = (*name).to_owned();
                }
            }
        }
        Self::new(graph, names, Some(expected))
    }

    fn new(graph: &'a Graph, names: Vec<String>, expected: Option<&Drawn>) -> Self {
        let value = |(id, name): (ElementId, &String)| {
            let own = match &graph[id].law {
                Law::Value(formula) if !graph[id].kind.is_source() => {
                    constant(formula, graph, expected.map(|it| it.graph))
                }
                _ => None,
            };
            let Some((expected, part)) = expected.and_then(|it| Some((it, it.find(name)?))) else { return own };
            let right = expected.values[part.0];
            let is_same = match (right, own) {
                _ if expected.lends_value(name, graph, id) => true,
                (Some(_), Some(_)) => return own,
                _ if is_modulated(expected.graph, part) != is_modulated(graph, id) => false,
                _ => are_same((expected.graph, part), (graph, id)).unwrap_or(right == own),
            };
            if is_same { right } else { Some(arbitrary("another law")) }
        };
        let values = graph.element_ids().zip(&names).map(value).collect();
        Self { graph, names, values, bonds: graph.bonds.iter().map(|bond| [bond.from, bond.to]).collect() }
    }

    /// Whether an element of another graph is taken to have the value of this part: it has none at all, or it has the part's
    /// as a number.
    pub fn lends_value(&self, part: &str, graph: &Graph, id: ElementId) -> bool {
        let read = parameters_read(graph, id);
        let is_idle = graph.inputs.iter().any(|input| input.source == Some(id) && input.waveform.is_none());
        let is_blank = is_idle
            || (read == [&graph[id].name]
                && matches!(graph[id].law, Law::Value(_))
                && element_value(graph, id).is_none());
        let is_its_own = read.iter().all(|name| self.graph.parameters.iter().all(|known| known.name != **name));
        is_its_own && self.kind(part) == Some(graph[id].kind) && (is_blank || self.has_number_of(part, graph, id))
    }

    fn has_number_of(&self, part: &str, graph: &Graph, id: ElementId) -> bool {
        let numbers = self.find(part).and_then(|part| element_value(self.graph, part)).zip(element_value(graph, id));
        numbers.is_some_and(|(right, given)| (given - right).abs() <= ROUNDING * right.abs())
    }

    /// All but the junctions, and the sources of zero that stand for a reference.
    pub fn parts(&self) -> impl Iterator<Item = (&str, Kind)> {
        self.graph.element_ids().filter(|&id| self.is_part(id)).map(|id| (&self.names[id.0][..], self.graph[id].kind))
    }

    fn is_part(&self, id: ElementId) -> bool {
        let waveform = || self.graph.inputs.iter().find(|input| input.source == Some(id))?.waveform.as_ref();
        !self.graph[id].kind.is_junction()
            && waveform().and_then(|it| constant(it, self.graph, None)) != Some(Residue::ZERO)
    }

    pub fn find(&self, name: &str) -> Option<ElementId> {
        self.graph.element_ids().find(|&id| self.names[id.0] == name && self.is_part(id))
    }

    pub fn kind(&self, name: &str) -> Option<Kind> {
        Some(self.graph[self.find(name)?].kind)
    }

    pub fn value(&self, name: &str) -> Option<Residue> {
        self.values[self.find(name)?.0]
    }

    pub fn law(&self, name: &str) -> Option<(Kind, Option<Residue>)> {
        Some((self.kind(name)?, self.value(name)))
    }

    pub fn with_value(&self, name: &str, value: impl Into<Option<Residue>>) -> Self {
        let value = value.into();
        let mut changed = self.clone();
        self.find(name).into_iter().for_each(|id| changed.values[id.0] = value);
        changed
    }

    pub fn with_bond_turned(&self, bond: usize) -> Self {
        let mut changed = self.clone();
        changed.bonds[bond].reverse();
        changed
    }

    /// The nearest on each side.
    pub fn parts_near(&self, bond: usize) -> Vec<String> {
        let nearest = |start: ElementId| {
            let mut is_crossed = vec![false; self.bonds.len()];
            is_crossed[bond] = true;
            let mut waiting = VecDeque::from([start]);
            while let Some(element) = waiting.pop_front() {
                if self.is_part(element) {
                    return Some(self.names[element.0].clone());
                }
                let onward =
                    self.graph[element].ports.iter().filter(|next| !std::mem::replace(&mut is_crossed[next.0], true));
                waiting.extend(onward.map(|&next| self.graph[next].other_end(element)));
            }
            None
        };
        let mut names = Vec::from_iter(self.bonds[bond].into_iter().filter_map(nearest));
        names.dedup();
        names
    }
}

#[derive(Clone, Copy)]
enum Clue {
    Parameter,
    Number,
    Type,
}

fn parameters_read(graph: &Graph, element: ElementId) -> Vec<&String> {
    let terms = graph[element].law.formulas().into_iter().flat_map(Formula::leaves);
    terms.filter_map(|term| if let Term::Parameter(id) = term { Some(&graph[*id].name) } else { None }).collect()
}

/// A parameter with no value has that of the reference, or else an arbitrary one of its name.
fn constant(formula: &Formula, graph: &Graph, reference: Option<&Graph>) -> Option<Residue> {
    let of = |formula| constant(formula, graph, reference);
    match formula {
        Tree::Leaf(Term::Quantity(quantity)) => {
            Some(Residue::of_rational(&quantity.value) * arbitrary("pi").pow(quantity.pi_power.into()))
        }
        Tree::Leaf(Term::Pi) => Some(arbitrary("pi")),
        Tree::Leaf(Term::Parameter(id)) => graph[*id].value.as_ref().map_or_else(
            || {
                let given = reference.and_then(|other| {
                    Some((other.parameters.iter().find(|it| it.name == graph[*id].name)?.value.as_ref()?, other))
                });
                given.map_or(Some(arbitrary(&graph[*id].name)), |(value, other)| constant(value, other, None))
            },
            of,
        ),
        Tree::Sum(terms) => terms.iter().try_fold(Residue::ZERO, |sum, term| Some(sum + of(term)?)),
        Tree::Product(factors) => factors.iter().try_fold(Residue::ONE, |product, factor| Some(product * of(factor)?)),
        Tree::Negate(inner) => Some(-of(inner)?),
        Tree::Reciprocal(inner) => Some(of(inner)?.inverse()),
        Tree::Power(pair) => {
            let exponent = of(&pair[1])?;
            let is_it = |&whole: &i64| if whole < 0 { -Residue::new(whole.unsigned_abs()) } else { Residue::new(whole as u64) } == exponent;
            Some(of(&pair[0])?.pow((-9..=9).find(is_it)?))
        }
        Tree::Leaf(_) | Tree::Call(..) | Tree::Rate(_) => None,
    }
}

fn arbitrary(name: &str) -> Residue {
    name.bytes().fold(Residue::ONE, |mixed, byte| mixed.scramble(byte.into()))
}

/// A part's name, and the number of one of its ports.
pub(super) type Port = (String, usize);

pub(super) struct Behaviour {
    /// In order.
    pub ports: Vec<Port>,
    /// By port, its effort and its flow for each port's source. Their product is the power into it.
    responses: Vec<[Vec<Residue>; 2]>,
}

#[derive(PartialEq)]
pub(super) enum Fit {
    Same,
    /// The same but for the signs of these parts, which the schematic fixes.
    Reversed(Vec<String>),
    Other,
}

impl Behaviour {
    /// A TF or GY is never a port.
    pub fn of(drawn: &Drawn, is_port: &dyn Fn(&str) -> bool) -> Self {
        let graph = drawn.graph;
        let is_outer = |id: ElementId| {
            drawn.is_part(id) && !matches!(graph[id].kind, Kind::TF | Kind::GY) && is_port(&drawn.names[id.0])
        };
        let outer = graph.element_ids().filter(|&id| is_outer(id));
        let mut ports = Vec::from_iter(
            outer.flat_map(|id| (0..graph[id].ports.len()).map(move |port| (drawn.names[id.0].clone(), port))),
        );
        ports.sort();
        let unknowns = 2 * drawn.bonds.len();
        let mut rows = Vec::new();
        let mut equate = |terms: &[(usize, Residue)]| {
            let row = rows.push_mut(vec![Residue::ZERO; unknowns + ports.len()]);
            terms.iter().for_each(|&(column, weight)| row[column] = row[column] + weight);
        };
        let one = Residue::ONE;
        let mut sides = vec![[(0, one); 2]; ports.len()];
        for id in graph.element_ids() {
            let (element, name) = (&graph[id], &drawn.names[id.0]);
            // The effort and flow at each port, with power counted inward. What a source or a junction fixes keeps its sign.
            let arms = Vec::from_iter(element.ports.iter().map(|bond| {
                let sign = if drawn.bonds[bond.0][1] == id { one } else { -one };
                let signs = if matches!(element.kind, Kind::Sf | Kind::One) { [sign, one] } else { [one, sign] };
                [(2 * bond.0, signs[0]), (2 * bond.0 + 1, signs[1])]
            }));
            let times = |(column, sign): (usize, Residue), weight: Residue| (column, sign * weight);
            let value = drawn.values[id.0].unwrap_or_else(|| arbitrary(name));
            match (element.kind, &arms[..]) {
                (Kind::Zero | Kind::One, _) => {
                    let common = usize::from(element.kind == Kind::One);
                    arms.windows(2).for_each(|pair| equate(&[pair[0][common], times(pair[1][common], -one)]));
                    equate(&Vec::from_iter(arms.iter().map(|arm| arm[1 - common])));
                }
                (Kind::TF, &[[e1, f1], [e2, f2]]) => {
                    equate(&[e1, times(e2, -value)]);
                    equate(&[f2, times(f1, value)]);
                }
                (Kind::GY, &[[e1, f1], [e2, f2]]) => {
                    equate(&[e1, times(f2, value)]);
                    equate(&[e2, times(f1, -value)]);
                }
                _ if is_outer(id) => {
                    for (number, &[effort, flow]) in arms.iter().enumerate() {
                        let place =
                            ports.iter().position(|port| port.0 == *name && port.1 == number).unwrap_or_default();
                        equate(&[
                            effort,
                            times(flow, -arbitrary(name).scramble(number as u64)),
                            (unknowns + place, -one),
                        ]);
                        sides[place] = [effort, flow];
                    }
                }
                (kind, arms) => {
                    let frequency = arbitrary("s");
                    let [of_effort, of_flow] = match kind {
                        Kind::Se => [one, Residue::ZERO],
                        Kind::Sf => [Residue::ZERO, one],
                        Kind::C => [value * frequency, -one],
                        Kind::I => [one, -value * frequency],
                        _ => [one, -value],
                    };
                    arms.iter().for_each(|&[effort, flow]| equate(&[times(effort, of_effort), times(flow, of_flow)]));
                }
            }
        }
        let solution = solve(rows, unknowns, ports.len());
        let response = |(column, sign): (usize, Residue)| solution[column].iter().map(|&value| sign * value).collect();
        Self { responses: sides.into_iter().map(|side| side.map(response)).collect(), ports }
    }

    pub fn fit(&self, other: &Self, has_fixed_sign: &dyn Fn(&str) -> bool) -> Fit {
        let count = self.ports.len();
        if count == 0 || self.ports != other.ports {
            return Fit::Other;
        }
        let pair = |i: usize, j: usize| [self, other].map(|behaviour| behaviour.responses[i][1][j]);
        // Whether each port is reversed, beside the first of those that it is coupled to.
        let mut is_reversed = vec![None; count];
        let mut reversed = Vec::new();
        for first in 0..count {
            let mut group = Vec::from_iter(is_reversed[first].is_none().then_some(first));
            is_reversed[first].get_or_insert(false);
            let mut next = 0;
            while let Some(&i) = group.get(next) {
                for j in 0..count {
                    let [a, b] = pair(i, j);
                    if a != b && a != -b {
                        return Fit::Other;
                    }
                    let wanted = is_reversed[i].map(|is_reversed| is_reversed != (a != b)).filter(|_| !a.is_zero());
                    match (is_reversed[j], wanted) {
                        (Some(known), Some(wanted)) if known != wanted => return Fit::Other,
                        (None, Some(_)) => {
                            is_reversed[j] = wanted;
                            group.push(j);
                        }
                        _ => {}
                    }
                }
                next += 1;
            }
            group.retain(|&port| has_fixed_sign(&self.ports[port].0));
            let (turned, kept): (Vec<usize>, Vec<usize>) =
                group.iter().partition(|&&port| is_reversed[port] == Some(true));
            reversed.extend(
                if turned.len() < kept.len() { turned } else { kept }
                    .into_iter()
                    .map(|port| self.ports[port].0.clone()),
            );
        }
        if reversed.is_empty() { Fit::Same } else { Fit::Reversed(reversed) }
    }

    /// Whether two ports have one effort, and whether one flow, but for its sign.
    pub fn shared(&self, pair: [&Port; 2]) -> [bool; 2] {
        let [a, b] =
            pair.map(|port| &self.responses[self.ports.iter().position(|own| own == port).unwrap_or_default()]);
        [0, 1].map(|side| a[side] == b[side] || a[side].iter().zip(&b[side]).all(|(&a, &b)| a == -b))
    }

    /// The part that shares its effort or flow with the fewest others, and so is likeliest to lie between the wrong nodes.
    pub fn most_changed(&self, other: &Self) -> Option<String> {
        let company = |port: &&Port| self.ports.iter().filter(|other| self.shared([port, other]) != [false; 2]).count();
        self.ports.iter().filter(|port| other.ports.contains(port)).min_by_key(company).map(|port| port.0.clone())
    }
}

/// By unknown, its weights on the sources, by Gauss and Jordan. One that a loop of junctions leaves open is zero.
fn solve(mut rows: Vec<Vec<Residue>>, unknowns: usize, sources: usize) -> Vec<Vec<Residue>> {
    let mut pivots = Vec::new();
    for column in 0..unknowns {
        let done = pivots.len();
        let Some(found) = (done..rows.len()).find(|&row| !rows[row][column].is_zero()) else { continue };
        rows.swap(done, found);
        let scale = rows[done][column].inverse();
        let pivot = Vec::from_iter(rows[done].iter().map(|&entry| entry * scale));
        for row in rows.iter_mut().filter(|row| !row[column].is_zero()) {
            let factor = row[column];
            row.iter_mut().zip(&pivot).skip(column).for_each(|(entry, &other)| *entry = *entry - factor * other);
        }
        rows[done] = pivot;
        pivots.push(column);
    }
    let mut solution = vec![vec![Residue::ZERO; sources]; unknowns];
    pivots
        .into_iter()
        .zip(rows)
        .for_each(|(column, row)| solution[column] = row[unknowns..].iter().map(|&entry| -entry).collect());
    solution
}
