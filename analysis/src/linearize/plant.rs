//! The matrices of a linear system, in symbols and then in exact fractions.

use halfarrow_core::graph::Graph;
use halfarrow_model::diagnostic::Diagnostic;
use halfarrow_symbolic::{Arena, Expr, Rational, SparseRow};
use num_traits::Zero;

use super::WANTED;
use crate::linear::{Row, Rows};
use crate::numeric::values::{Fractions, Sparse, sparse};
use crate::system::AnalysisSystem;

pub(super) struct Symbolic {
    rates: Vec<Row>,
    outputs: Vec<Row>,
    inputs: Vec<usize>,
    ports: Vec<(String, [SparseRow; 2])>,
}

pub(super) struct Plant {
    /// By rows.
    pub a: Vec<Sparse>,
    pub c: Vec<Sparse>,
    /// By how often the inputs are differentiated, and then by columns.
    pub b: Vec<Vec<Sparse>>,
    pub d: Vec<Vec<Sparse>>,
    /// For each port of each store in turn, the store's name and the rows of its effort and flow.
    pub ports: Vec<(String, [Sparse; 2])>,
}

impl Symbolic {
    pub fn find(
        arena: &mut Arena,
        graph: &Graph,
        system: &AnalysisSystem,
        inputs: &[usize],
        budget: usize,
    ) -> Result<Self, Diagnostic> {
        let mut rows = Rows::new(arena, system, budget);
        let rates: Result<Vec<Row>, _> = (0..system.order).map(|state| rows.rate(arena, state)).collect();
        let mut rates = rates.map_err(|obstacle| obstacle.diagnostic(graph, system, WANTED, None))?;
        let mut asked =
            Vec::from_iter(graph.outputs.iter().map(|output| Some(&output.name[..])).zip(system.outputs.clone()));
        if asked.is_empty() {
            asked.extend(system.states().iter().map(|state| (None, state.symbol.expr())));
        }
        let row = |(name, value)| rows.row(arena, value).map_err(|fault| fault.diagnostic(graph, system, WANTED, name));
        let mut outputs = asked.into_iter().map(row).collect::<Result<Vec<Row>, _>>()?;
        rates.iter_mut().chain(&mut outputs).for_each(|row| row.inputs.retain(|term| inputs.contains(&term.input)));
        let mut ports = Vec::new();
        for element in system.stores.iter().map(|store| &graph[store.element]) {
            for pair in element.ports.iter().map(|bond| system.bonds[bond.0]) {
                if let (Ok(effort), Ok(flow)) = (rows.row(arena, pair.effort), rows.row(arena, pair.flow)) {
                    ports.push((element.name.clone(), [effort.states, flow.states]));
                }
            }
        }
        Ok(Self { rates, outputs, inputs: inputs.into(), ports })
    }

    pub fn entries(&self) -> Vec<Expr> {
        let rows = || self.rates.iter().chain(&self.outputs);
        let of_states = rows().map(|row| &row.states).chain(self.ports.iter().flat_map(|port| &port.1)).flatten();
        of_states.map(|entry| entry.1).chain(rows().flat_map(|row| &row.inputs).map(|term| term.coefficient)).collect()
    }

    pub fn at(&self, values: &Fractions) -> Plant {
        let terms = self.rates.iter().chain(&self.outputs).flat_map(|row| &row.inputs);
        let highest = terms.filter(|term| !values[&term.coefficient].is_zero()).map(|term| term.order).max();
        let of_inputs = |rows: &[Row]| -> Vec<Vec<Sparse>> {
            let column = |order: usize, input: usize| {
                let terms = rows.iter().enumerate().flat_map(|(i, row)| row.inputs.iter().map(move |term| (i, term)));
                let matching = terms.filter(|(_, term)| term.input == input && term.order == order);
                sparse(matching.map(|(i, term)| (i, term.coefficient)), values)
            };
            (0..=highest.unwrap_or(0))
                .map(|order| self.inputs.iter().map(|&input| column(order, input)).collect())
                .collect()
        };
        let exact = |row: &SparseRow| sparse(row.iter().copied(), values);
        Plant {
            a: self.rates.iter().map(|row| exact(&row.states)).collect(),
            c: self.outputs.iter().map(|row| exact(&row.states)).collect(),
            b: of_inputs(&self.rates),
            d: of_inputs(&self.outputs),
            ports: self.ports.iter().map(|(name, rows)| (name.clone(), rows.each_ref().map(exact))).collect(),
        }
    }
}

impl Plant {
    /// The columns of `b[first] + A·b[first + 1] + A²·b[first + 2]…`. From 0, that is what drives the states once each
    /// is counted from its share of the inputs; from 1, it is how they jump when an input steps.
    pub fn gathered_inputs(&self, first: usize) -> Vec<Sparse> {
        let column = |input: usize| {
            let mut sum = vec![Rational::zero(); self.a.len()];
            for (step, b) in self.b[first..].iter().rev().enumerate() {
                if step > 0 {
                    sum = self.a.iter().map(|row| row.iter().map(|(j, entry)| entry * &sum[*j]).sum()).collect();
                }
                b[input].iter().for_each(|(i, entry)| sum[*i] += entry);
            }
            sum.into_iter().enumerate().filter(|entry| !entry.1.is_zero()).collect()
        };
        (0..self.b[0].len()).map(column).collect()
    }
}
