//! The order in which samples are taken at one instant.

use halfarrow_symbolic::{Arena, Evaluator, Expr, Symbol};
use petgraph::graph::DiGraph;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Delay, Dynamics, Implicit, Quadrature, Update};

impl Dynamics {
    /// Places among [`Self::discretes`]. A group is taken after every group that it reads, so it gets their new values.
    /// Its own members, which are one block's or read each other in a ring, all read the old values. The outputs
    /// of a linear block go apart from its states and before them, so a loop through one with no feedthrough is no ring.
    pub fn sample_groups(&self) -> Vec<Vec<usize>> {
        let mut values = Evaluator::default();
        for (symbol, value) in self.parameters.iter().filter_map(|parameter| Some((parameter.symbol, parameter.value?)))
        {
            let value = values.value(&self.arena, value);
            values.set(symbol, value);
        }
        // To read a delay that takes no time is to read its input.
        let at_once = Vec::from_iter(self.delays.iter().filter(|delay| values.value(&self.arena, delay.time) == 0.0));
        self.sample_groups_reading(|block| {
            let mut roots = Vec::from_iter(block.iter().map(|&(_, input)| input));
            loop {
                let read = self.variables_read(&roots);
                let is_new = |delay: &&&Delay| read.contains(&delay.symbol) && !roots.contains(&delay.input);
                match at_once.iter().find(is_new) {
                    Some(delay) => roots.push(delay.input),
                    None => return read,
                }
            }
        })
    }

    /// The same, where `reads` says what some samples read. Each is given as its place and its input.
    pub fn sample_groups_reading(&self, reads: impl Fn(&[(usize, Expr)]) -> Vec<Symbol>) -> Vec<Vec<usize>> {
        let samples = self.discretes.iter().enumerate().filter_map(|(place, held)| match held.update {
            Update::Sample { input, .. } => Some((place, input)),
            Update::Mode { .. } => None,
        });
        let samples = Vec::from_iter(samples);
        let mut reading = DiGraph::<&[(usize, Expr)], ()>::new();
        let mut block_of = FxHashMap::default();
        let is_output = |sample: &(usize, Expr)| self.held_outputs.contains(&self.discretes[sample.0].symbol);
        let owner = |sample: &(usize, Expr)| self.discretes[sample.0].signal;
        for block in samples.chunk_by(|a, b| owner(a) == owner(b) && !is_output(a)) {
            let node = reading.add_node(block);
            let earlier =
                reading.node_indices().rev().skip(1).take_while(|&other| owner(&reading[other][0]) == owner(&block[0]));
            for output in Vec::from_iter(earlier.filter(|_| !is_output(&block[0]))) {
                reading.add_edge(node, output, ());
            }
            block_of.extend(block.iter().map(|&(place, _)| (self.discretes[place].symbol, node)));
        }
        for reader in reading.node_indices() {
            for &read in reads(reading[reader]).iter().filter_map(|symbol| block_of.get(symbol)) {
                let [first, second] = [reader, read].map(|node| &reading[node][0]);
                if !(is_output(first) && !is_output(second) && owner(first) == owner(second)) {
                    reading.update_edge(reader, read, ());
                }
            }
        }
        let groups = petgraph::algo::kosaraju_scc(&reading);
        groups
            .iter()
            .map(|group| group.iter().flat_map(|&node| reading[node]).map(|&(place, _)| place).collect())
            .collect()
    }

    /// Also by way of implicit blocks and quadratures.
    pub fn variables_read(&self, roots: &[Expr]) -> Vec<Symbol> {
        variables_read(&self.arena, &self.implicit, &self.quadratures, roots)
    }
}

/// The variables that `roots` read, also by way of implicit blocks and quadratures, oldest first.
pub(crate) fn variables_read(
    arena: &Arena,
    implicit: &[Implicit],
    quadratures: &[Quadrature],
    roots: &[Expr],
) -> Vec<Symbol> {
    let mut read = FxHashSet::default();
    let add = |read: &mut FxHashSet<Expr>, roots: &[Expr]| {
        let new = arena.pending(roots, |node| !arena.varies(node) || read.contains(&node));
        read.extend(new);
    };
    add(&mut read, roots);
    for quadrature in quadratures {
        if read.contains(&quadrature.symbol.expr()) {
            add(&mut read, &[quadrature.integrand, quadrature.upper]);
        }
    }
    for block in implicit.iter().rev() {
        if block.unknowns.iter().any(|unknown| read.contains(&unknown.expr())) {
            add(&mut read, &block.residuals);
        }
    }
    let mut symbols = Vec::from_iter(read.into_iter().filter_map(|node| arena.as_symbol(node)));
    symbols.sort_unstable();
    symbols
}
