//! The part of a model that lies between one input and one output.

use halfarrow_core::graph::{Formula, Graph, Role, Term, Variable};
use halfarrow_model::diagnostic::Diagnostic;
use halfarrow_symbolic::{Arena, Coefficients, Expr, SparseRow, Tree, resolvent};

use super::{Ratio, WANTED};
use crate::linear::{Obstacle, Row, Rows};
use crate::system::AnalysisSystem;

/// `der(x) = A*x + b*u` and `y = c*x + d(s)*u`.
#[derive(Clone)]
pub(crate) struct Channel {
    pub a: Vec<SparseRow>,
    pub b: Vec<Expr>,
    pub c: Vec<Expr>,
    pub d: Coefficients,
}

impl Channel {
    /// Keeps the states that the output reads, however indirectly, and that the input drives.
    pub fn find(
        arena: &mut Arena,
        graph: &Graph,
        system: &AnalysisSystem,
        input: usize,
        output: usize,
        budget: usize,
    ) -> Result<Self, Diagnostic> {
        Ok(Self::with_twins(arena, graph, system, input, output, budget)?.without_twins(arena, system))
    }

    /// The same, with the states of identical branches still apart.
    pub(super) fn with_twins(
        arena: &mut Arena,
        graph: &Graph,
        system: &AnalysisSystem,
        input: usize,
        output: usize,
        budget: usize,
    ) -> Result<Self, Diagnostic> {
        let mut rows = Rows::new(arena, system, budget);
        let asked = &graph.outputs[output];
        let (output, own_terms) = rows.split(arena, system.outputs[output]);

        let mut rates: Vec<Option<(Row, Vec<Expr>)>> = vec![None; system.order];
        let mut readers = vec![Vec::new(); system.order];
        let mut waiting: Vec<usize> = output.states.iter().map(|entry| entry.0).collect();
        waiting.extend(rows.read_by(arena, &own_terms, input).0);
        let mut driven = Vec::new();
        while let Some(state) = waiting.pop() {
            if rates[state].is_none() {
                let (row, terms) = rows.split(arena, system.integrals[state].rate);
                let (mut read, is_driven) = rows.read_by(arena, &terms, input);
                read.extend(row.states.iter().map(|entry| entry.0));
                read.iter().for_each(|&read| readers[read].push(state));
                waiting.extend(read);
                let is_driven = is_driven || rows.event_on(state).is_some();
                driven.extend((is_driven || row.inputs.iter().any(|term| term.input == input)).then_some(state));
                rates[state] = Some((row, terms));
            }
        }
        let mut is_kept = vec![false; system.order];
        while let Some(state) = driven.pop() {
            if !std::mem::replace(&mut is_kept[state], true) {
                driven.extend(&readers[state]);
            }
        }
        let kept: Vec<usize> = (0..system.order).filter(|&state| is_kept[state]).collect();
        let (rates, terms): (Vec<&Row>, Vec<&Vec<Expr>>) =
            kept.iter().filter_map(|&state| rates[state].as_ref()).map(|(row, terms)| (row, terms)).unzip();

        // A nonlinear term that the input cannot move is only one more input.
        let is_moved = |term: &Expr| {
            let (read, is_driven) = rows.read_by(arena, &[*term], input);
            is_driven || read.iter().any(|&state| is_kept[state])
        };
        let mut faulty = Vec::from_iter(terms.into_iter().flatten().copied().filter(is_moved));
        let is_in_output = faulty.is_empty();
        faulty.extend(own_terms.into_iter().filter(is_moved));
        let event = kept.iter().find_map(|&state| rows.event_on(state));
        if let Some(obstacle) = event.or_else(|| faulty.first().map(|&term| rows.obstacle(arena, term))) {
            let mut laws = rows.laws_behind(arena, graph, &faulty);
            let is_own_fault = is_in_output && (laws.is_empty() || !is_plain_variable(&asked.formula));
            if laws.is_empty() && !is_own_fault {
                laws.clone_from(&system.nonlinear);
            }
            return Err(obstacle.blaming(graph, system, &laws, WANTED, is_own_fault.then_some(&asked.name)));
        }
        if kept.len().pow(2) / if system.has_numbers() { 16 } else { 2 } > budget {
            return Err(Obstacle::Budget.diagnostic(graph, system, WANTED, None));
        }
        Ok(Self::from_rows(arena, &kept, &rates, &output, input))
    }

    /// The input's rates are taken out of the state equations by counting each state from its share of the input.
    fn from_rows(arena: &mut Arena, kept: &[usize], rates: &[&Row], output: &Row, input: usize) -> Self {
        let renumbered = |row: &Row| -> SparseRow {
            row.states.iter().filter_map(|&(state, entry)| Some((kept.binary_search(&state).ok()?, entry))).collect()
        };
        let share = |row: &Row, order: usize| {
            let term = row.inputs.iter().find(|term| term.input == input && term.order == order);
            term.map_or(Expr::ZERO, |term| term.coefficient)
        };
        let terms = rates.iter().chain([&output]).flat_map(|row| &row.inputs);
        let highest = terms.filter(|term| term.input == input).map(|term| term.order).max().unwrap_or_default();
        let a: Vec<SparseRow> = rates.iter().map(|row| renumbered(row)).collect();
        let mut c = vec![Expr::ZERO; kept.len()];
        renumbered(output).into_iter().for_each(|(state, entry)| c[state] = entry);
        let mut d: Coefficients = (0..=highest).map(|order| share(output, order)).collect();
        let mut b: Vec<Expr> = rates.iter().map(|row| share(row, highest)).collect();
        for order in (0..highest).rev() {
            d[order] = arena.dot(c.iter().copied().zip(b.iter().copied()).chain([(Expr::ONE, d[order])]));
            let carried = arena.apply_matrix(&a, &b);
            b = rates.iter().zip(carried).map(|(row, carried)| arena.add(share(row, order), carried)).collect();
        }
        Self { a, b, c, d }
    }

    /// The transfer function with nothing cancelled, so that the denominator has a root for each state.
    pub(super) fn ratio(&self, arena: &mut Arena, budget: usize) -> Option<Ratio> {
        let [through_states, denominator] = resolvent(arena, &self.a, &self.b, &self.c, budget)?;
        let numerator = arena.convolve(&[(&self.d, &denominator), (&[Expr::ONE], &through_states)]);
        Some(Ratio { numerator, denominator })
    }
}

/// Whether an output can be nonlinear only through some element's or signal's law.
fn is_plain_variable(formula: &Formula) -> bool {
    match formula {
        Tree::Leaf(Term::Variable(Variable { role, .. }) | Term::Bond(_, role)) => {
            !matches!(role, Role::Power | Role::Energy)
        }
        Tree::Negate(inner) => is_plain_variable(inner),
        other => matches!(other, Tree::Leaf(_)),
    }
}
