//! Coupled inductors as inertances and transformers.
//!
//! The matrix of couplings is factored as T·D·Tᵀ. Each entry of D is one inertance, which the windings reach through
//! transformers: for two, the magnetising and the leakage inductance. A perfect coupling just has no leakage, where the
//! inverse of the inductance matrix would not exist.

use halfarrow_model::diagnostic::{Code, excerpt};
use halfarrow_model::{Bond, Element, Kind, Parameter, Value};
use halfarrow_symbolic::{Arena, Expr};

use super::Fault;
use super::circuit::{Circuit, valued};
use super::graph::Builder;

/// One inertance of a group.
pub struct CoupledStore {
    pub name: String,
    /// The branches that reach it, its own first, each with the transformer that lies between.
    pub windings: Vec<(usize, Option<String>)>,
}

/// The branches that couplings join, in groups.
pub fn groups(circuit: &Circuit) -> Result<Vec<Vec<usize>>, Fault> {
    let mut groups: Vec<Vec<usize>> = Vec::new();
    for coupling in &circuit.couplings {
        let find = |key: &String| {
            let place = circuit.branches.iter().position(|branch| branch.key == *key && branch.element.kind == Kind::I);
            let name = key.rsplit(' ').next().unwrap_or_default().to_uppercase();
            place.ok_or_else(|| {
                coupling.card.error(Code::UnknownName, &format!("there is no inductor `{}`", excerpt(&name)))
            })
        };
        let mut group = coupling.inductors.iter().map(find).collect::<Result<Vec<_>, _>>()?;
        if (1..group.len()).any(|at| group[..at].contains(&group[at])) {
            return Err(coupling.card.error(Code::DuplicateName, "it couples an inductor to itself"));
        }
        let touched = Vec::from_iter(groups.extract_if(.., |other| other.iter().any(|member| group.contains(member))));
        group.extend(touched.concat());
        group.sort_unstable();
        group.dedup();
        if group.len() > 12 {
            return Err(coupling.card.error(Code::Limit, "more than 12 inductors are coupled together"));
        }
        groups.push(group);
    }
    Ok(groups)
}

impl Builder<'_> {
    /// `windings` are the 1-junctions that carry the currents of the group's branches.
    pub fn couple(&mut self, circuit: &Circuit, group: &[usize], windings: &[String]) -> Result<(), Fault> {
        let mut arena = Arena::default();
        let branches = Vec::from_iter(group.iter().map(|&at| &circuit.branches[at]));
        let factors = Vec::from_iter(circuit.couplings.iter().map(|coupling| match coupling.factor.text().parse() {
            Ok(whole) => arena.integer(whole),
            Err(_) => arena.parameter(coupling.factor.text()).expr(),
        }));
        let of_pair = |a: usize, b: usize| {
            circuit
                .couplings
                .iter()
                .rposition(|coupling| [a, b].iter().all(|&at| coupling.inductors.contains(&branches[at].key)))
        };
        let entry = |row: usize, column: usize| {
            if row == column { Expr::ONE } else { of_pair(row, column).map_or(Expr::ZERO, |at| factors[at]) }
        };
        let mut matrix = Vec::from_iter(
            (0..group.len()).map(|row| Vec::from_iter((0..group.len()).map(|column| entry(row, column)))),
        );
        let sizes = Vec::from_iter(branches.iter().map(|branch| {
            let value = branch.element.value.clone();
            if value.as_ref().is_none_or(|value| value.text() != branch.name) {
                self.model.parameters.insert(branch.name.clone(), Parameter::new(value));
            }
            arena.parameter(&branch.name).expr()
        }));
        for mode in 0..group.len() {
            let pivot = matrix[mode][mode];
            if pivot == Expr::ZERO && matrix[mode..].iter().all(|row| row[mode] == Expr::ZERO) {
                continue;
            } else if pivot == Expr::ZERO || arena.as_number(pivot).is_some_and(|_| arena.has_minus(pivot)) {
                let at = (0..mode).find_map(|other| of_pair(other, mode)).unwrap_or(0);
                return Err(circuit.couplings[at]
                    .card
                    .error(Code::OutOfRange, "no windings can have all of these couplings at once"));
            }
            let store_name = &branches[mode].name;
            let sum = self.add(&format!("{store_name}_sum"), Element::new(Kind::Zero));
            let mut start = Vec::new();
            let mut reached = Vec::new();
            for winding in mode..group.len() {
                let share = arena.div(matrix[winding][mode], pivot);
                let ratio = arena.div(sizes[winding], sizes[mode]);
                let half = arena.ratio(1, 2);
                let root = arena.pow(ratio, half);
                let turns = arena.mul(share, root);
                start.extend(
                    branches[winding].initial.as_ref().map(|current| format!("({})*({current})", arena.text(turns))),
                );
                if turns == Expr::ONE {
                    self.model.bonds.push(Bond::new(&windings[winding], &sum));
                    reached.push((group[winding], None));
                } else if turns != Expr::ZERO {
                    let name = self.add(
                        &format!("n_{}_{store_name}", branches[winding].name),
                        valued(Kind::TF, Some(Value::typed(&arena.text(turns)))),
                    );
                    reached.push((group[winding], Some(name.clone())));
                    self.model.bonds.extend([Bond::new(&windings[winding], &name), Bond::new(name, &sum)]);
                }
                for column in (mode + 1..group.len()).filter(|_| winding > mode) {
                    let taken = arena.mul(share, matrix[mode][column]);
                    matrix[winding][column] = arena.sub(matrix[winding][column], taken);
                }
            }
            let inertance = arena.mul(sizes[mode], pivot);
            let mut element = valued(Kind::I, Some(Value::typed(&arena.text(inertance))));
            element.initial.extend((!start.is_empty()).then(|| ("f".into(), Value::typed(&start.join(" + ")))));
            let name = self.add(&format!("{store_name}_{}", if mode == 0 { "main" } else { "leak" }), element);
            self.model.bonds.push(Bond::new(sum, &name));
            self.stores.push(CoupledStore { name, windings: reached });
        }
        Ok(())
    }
}
