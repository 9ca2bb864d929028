//! Block lower triangular form: a maximum matching, then strongly connected components.

use std::collections::VecDeque;

use petgraph::algo::kosaraju_scc;
use petgraph::graph::{DiGraph, NodeIndex};

/// Equations that must be solved together, and the unknowns that they give. Both are sorted.
pub struct EquationBlock {
    pub rows: Vec<usize>,
    pub columns: Vec<usize>,
}

/// Each block comes after those that it reads. Rows that no column can be matched to are left out.
pub fn sort_into_blocks(pattern: &[Vec<usize>], column_count: usize) -> Vec<EquationBlock> {
    let matching = Matching::maximum(pattern, column_count);
    let mut reads = DiGraph::<(), ()>::with_capacity(pattern.len(), pattern.iter().map(Vec::len).sum());
    for _ in pattern {
        reads.add_node(());
    }
    for (row, columns) in pattern.iter().enumerate().filter(|&(row, _)| matching.column_of[row].is_some()) {
        for source in columns.iter().filter_map(|&column| matching.row_of[column]).filter(|&source| source != row) {
            reads.add_edge(NodeIndex::new(row), NodeIndex::new(source), ());
        }
    }
    let block = |component: Vec<NodeIndex>| {
        let mut rows: Vec<usize> = component.into_iter().map(NodeIndex::index).collect();
        let mut columns: Vec<usize> = rows.iter().map(|&row| matching.column_of[row]).collect::<Option<_>>()?;
        rows.sort_unstable();
        columns.sort_unstable();
        Some(EquationBlock { rows, columns })
    };
    kosaraju_scc(&reads).into_iter().filter_map(block).collect()
}

struct Matching {
    column_of: Vec<Option<usize>>,
    row_of: Vec<Option<usize>>,
}

impl Matching {
    /// Forced pairs first, as Karp and Sipser do, which settles a graph with no loop; then augmenting paths.
    fn maximum(pattern: &[Vec<usize>], column_count: usize) -> Self {
        let mut matching = Self { column_of: vec![None; pattern.len()], row_of: vec![None; column_count] };
        let mut rows_of = vec![Vec::new(); column_count];
        for (row, columns) in pattern.iter().enumerate() {
            columns.iter().for_each(|&column| rows_of[column].push(row));
        }
        let mut choices: Vec<usize> = pattern.iter().map(Vec::len).collect();
        let mut forced: Vec<usize> = (0..pattern.len()).filter(|&row| choices[row] == 1).collect();
        let mut others = 0..pattern.len();
        while let Some(row) = forced.pop().or_else(|| others.next()) {
            if matching.column_of[row].is_none()
                && let Some(&column) = pattern[row].iter().find(|&&column| matching.row_of[column].is_none())
            {
                (matching.column_of[row], matching.row_of[column]) = (Some(column), Some(row));
                for &other in &rows_of[column] {
                    choices[other] -= 1;
                    if choices[other] == 1 {
                        forced.push(other);
                    }
                }
            }
        }
        let mut reached = vec![(usize::MAX, 0); column_count];
        for row in 0..pattern.len() {
            if matching.column_of[row].is_none() {
                matching.augment(pattern, row, &mut reached);
            }
        }
        matching
    }

    /// `reached` holds, for each column, the last search that met it and the row from which it did.
    fn augment(&mut self, pattern: &[Vec<usize>], start: usize, reached: &mut [(usize, usize)]) {
        let mut queue = VecDeque::from([start]);
        while let Some(row) = queue.pop_front() {
            for &column in &pattern[row] {
                if reached[column].0 == start {
                    continue;
                }
                reached[column] = (start, row);
                if let Some(holder) = self.row_of[column] {
                    queue.push_back(holder);
                    continue;
                }
                let mut free = Some(column);
                while let Some(column) = free {
                    let row = reached[column].1;
                    self.row_of[column] = Some(row);
                    free = self.column_of[row].replace(column);
                }
                return;
            }
        }
    }
}
