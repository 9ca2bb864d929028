//! What a run of a network should give, and how far from that the manual lets it be.

use super::ROWS;
use super::integrate::{Trajectory, integrate};
use super::network::{GROUND, Network, Part};
use super::nodal::{Equations, has_unknown};
use crate::product::Verdict;

/// The promised errors, as fractions of an output's range or of the terms that cancel in it.
const ACCURACY: f64 = 1e-4;
const PIECEWISE_LINEAR_ACCURACY: f64 = 1e-6;
/// The promised error in an output that has fallen and settled, as a fraction of what is left.
const SETTLED_ACCURACY: f64 = 1e-2;
/// An output that is not balanced on purpose is held to its range, down to this fraction of the terms around it.
const LEAST_RANGE: f64 = 1e-3;
/// What is left of an output counts as zero below this fraction of the terms around it.
const LEAST_REMAINDER: f64 = 1e-7;
/// Runs are made at these tolerances in turn, until two agree to `AGREEMENT` of the error that is allowed.
const TOLERANCES: [f64; 4] = [1e-6, 3e-8, 1e-9, 3e-11];
const AGREEMENT: f64 = 0.05;

pub struct Output {
    pub name: String,
    pub values: Vec<f64>,
    /// The error allowed at each row.
    pub margins: Vec<f64>,
}

impl Output {
    /// The row at which `found` is furthest out, and its error there as a multiple of the margin.
    pub fn worst_row(&self, found: &[f64]) -> (usize, f64) {
        let excess = |row: usize| (row, ((found[row] - self.values[row]) / self.margins[row]).abs());
        (0..ROWS).map(excess).max_by(|a, b| a.1.total_cmp(&b.1)).unwrap()
    }
}

/// Every state, node effort and branch flow, and the effort across each exponential diode and flow source.
pub fn reference(network: &Network) -> Verdict<Vec<Output>> {
    let equations = Equations::new(network);
    let mut coarse = outputs(&equations, &integrate(&equations, TOLERANCES[0])?);
    let mut complaint = String::new();
    for &tolerance in &TOLERANCES[1..] {
        let fine = outputs(&equations, &integrate(&equations, tolerance)?);
        let mut excesses = fine.iter().zip(&coarse).map(|(fine, coarse)| (fine, fine.worst_row(&coarse.values)));
        let Some((output, (row, excess))) = excesses.find(|(_, (_, excess))| excess.is_nan() || *excess > AGREEMENT)
        else {
            return Ok(fine);
        };
        complaint = format!("two runs differ by {excess:.1e} margins in {} at row {row}", output.name);
        coarse = fine;
    }
    Err(complaint)
}

fn outputs(equations: &Equations, trajectory: &Trajectory) -> Vec<Output> {
    let network = equations.network;
    let accuracy = if network.is_piecewise_linear() { PIECEWISE_LINEAR_ACCURACY } else { ACCURACY };
    let peak = |unknown: usize| trajectory.bounds[unknown].1.max(-trajectory.bounds[unknown].0);
    let output = |name: &str, unknown: usize, read: &dyn Fn(f64) -> f64, terms: f64, is_balanced: bool| {
        let values = Vec::from_iter(trajectory.rows.iter().map(|row| read(row[unknown])));
        let (low, high) = trajectory.bounds[unknown];
        let terms = read(terms.max(peak(unknown)));
        let scale = (read(high) - read(low)).max(if is_balanced { terms } else { LEAST_RANGE * terms });
        let mut margins = vec![accuracy * scale; ROWS];
        if let Some(remainder) = settled_size(&values).filter(|&size| !is_balanced && size > LEAST_REMAINDER * terms) {
            margins[ROWS - TAIL..].fill((accuracy * scale).min(SETTLED_ACCURACY * remainder));
        }
        Output { name: name.into(), values, margins }
    };
    let plain = |unknown: usize, terms: f64, is_balanced: bool| {
        output(&equations.unknowns[unknown].name, unknown, &|value| value, terms, is_balanced)
    };
    // The terms of an effort are as large as the sources, and those of a flow as the flows that meet it.
    let effort_terms = network.typical_effort;
    let mut outputs = Vec::new();
    for node in 1..=network.nodes {
        outputs.push(plain(node - 1, effort_terms, network.balanced_nodes.contains(&node)));
    }
    let branches = || network.branches.iter().zip(&equations.flows);
    for (index, (branch, &flow)) in branches().enumerate() {
        let is_end = |node| node != GROUND && (node == branch.from || node == branch.to);
        let neighbours = branches().filter(|(other, _)| is_end(other.from) || is_end(other.to));
        let flow_terms = neighbours.map(|(_, &flow)| peak(flow)).fold(LEAST_RANGE * network.typical_flow, f64::max);
        outputs.push(plain(flow, flow_terms, branch.is_balanced));
        let mut unknown = flow;
        for (place, part) in branch.parts.iter().enumerate() {
            if has_unknown(part) {
                unknown += 1;
                outputs.push(plain(unknown, equations.unknowns[unknown].typical, branch.is_balanced));
            } else if let Part::Inductor { law, .. } = part {
                let name = format!("{}.p", part.name(index, place));
                outputs.push(output(&name, flow, &|flow| law.at(flow).0, flow_terms, branch.is_balanced));
            }
        }
    }
    outputs
}

/// The rows at the end of a run in which an output may have settled.
const TAIL: usize = ROWS / 5;

/// The size of the value or ripple in the tail, if the rows before it have the same to a tenth.
fn settled_size(values: &[f64]) -> Option<f64> {
    let mut sizes = values.rchunks(TAIL).map(|rows| rows.iter().fold(0.0, |size: f64, value| size.max(value.abs())));
    let last = sizes.next()?;
    let before = sizes.next()?;
    ((last - before).abs() < 0.1 * last).then_some(last)
}
