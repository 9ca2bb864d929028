//! The modes that are not poles, and whether it is the input that cannot move them or the output that cannot see them.

use halfarrow_symbolic::{Coefficients, Expr, Residue, SparseRow, moved_modes};

use super::Channel;
use super::factors::{Product, within};
use super::workspace::{Image, Workspace, in_s};
use crate::linear::{Rows, Values};
use crate::numeric::division::Field;
use crate::records::HiddenFrom;

/// Among more states than this, the hidden modes are counted and their polynomial is not looked for.
const MAX_STATES: usize = 12;
/// A factor of more nodes is not shown.
const MAX_NODES: usize = 150;

#[derive(Clone, Debug)]
pub struct Hidden {
    pub count: usize,
    pub from: HiddenFrom,
    /// Where the modes are those of whole states that lie off every path from the input to the output.
    pub states: Vec<String>,
    /// Whether their polynomial shows, at the model's values, that one of them grows.
    pub is_unstable: bool,
    /// Those of the characteristic polynomial, if all were found.
    pub(super) factors: Option<Product>,
}

const KINDS: [HiddenFrom; 3] = [HiddenFrom::Input, HiddenFrom::Output, HiddenFrom::Both];

impl Hidden {
    pub(super) fn polynomial(&self, work: &mut Workspace) -> Option<Expr> {
        let factors = Vec::from_iter(self.factors.as_ref()?.iter().map(|(factor, power)| {
            let factor = in_s(work.arena, factor, work.s);
            work.arena.powi(factor, *power as i64)
        }));
        Some(work.arena.product(&factors))
    }
}

impl Workspace<'_> {
    /// Those of the states that a channel leaves out.
    pub(super) fn hidden_by_structure(&mut self, input: usize, output: usize) -> Vec<Hidden> {
        let system = self.system;
        let mut rows = Rows::new(self.arena, system, self.budget);
        let mut reads = Vec::new();
        let mut readers = vec![Vec::new(); system.order];
        let mut linear = Vec::new();
        let mut driven = Vec::new();
        for (place, expr) in system.states().iter().map(|state| state.rate).chain([system.outputs[output]]).enumerate()
        {
            let (row, terms) = rows.split(self.arena, expr);
            let (mut read, is_driven) = rows.read_by(self.arena, &terms, input);
            linear.push((row.states.clone(), read.clone()));
            read.extend(row.states.iter().map(|entry| entry.0));
            if place < system.order {
                let is_driven = is_driven || rows.event_on(place).is_some();
                driven.extend((is_driven || row.inputs.iter().any(|term| term.input == input)).then_some(place));
                read.iter().for_each(|&other| readers[other].push(place));
            }
            reads.push(read);
        }
        let is_moved = reached(&readers, driven);
        let is_seen = reached(&reads, vec![system.order]);
        let group = |(from, wanted)| {
            let members =
                Vec::from_iter((0..system.order).filter(|&state| (is_moved[state], is_seen[state]) == wanted));
            let is_linear =
                members.iter().all(|&state| linear[state].1.iter().all(|read| members.binary_search(read).is_err()));
            let factors = (is_linear && members.len() <= MAX_STATES).then(|| {
                self.modes(
                    &Vec::from_iter(members.iter().map(|&state| within(&linear[state].0, &members))),
                    &[Expr::ONE],
                )
            });
            let states = members.iter().map(|&state| self.arena.name(system.integrals[state].symbol).into()).collect();
            Hidden { states, ..self.hidden(members.len(), from, factors.flatten()) }
        };
        let groups = KINDS.into_iter().zip([(false, true), (true, false), (false, false)]).map(group);
        groups.filter(|hidden| hidden.count > 0).collect()
    }

    /// Those that cancel within a channel. Kalman's decomposition is read from the minimal polynomials of `A` on `b`
    /// and on `c`, modulo a prime.
    pub(super) fn hidden_by_cancelling(&mut self, channel: &Channel, denominator: &[Expr]) -> Vec<Hidden> {
        let poles = self.image(denominator);
        let Some(all) = channel.a.len().checked_sub(poles.degree()).filter(|&count| count > 0) else {
            return Vec::new();
        };
        let [seen, moved] = [&channel.clone().transposed(), channel].map(|side| {
            let mut value = |entry: Expr| self.probe.value(self.arena, entry);
            let b: Vec<Residue> = side.b.iter().map(|&entry| value(entry)).collect();
            let a = Vec::from_iter(side.a.iter().map(|row| Vec::from_iter(row.iter().map(|&(j, x)| (j, value(x))))));
            Image::new(moved_modes(&a, &b)).exact_quotient(&poles).unwrap_or_else(|| Image::new(vec![Residue::ONE]))
        });
        let counts = [seen.degree(), moved.degree(), all.saturating_sub(seen.degree() + moved.degree())];
        let mut left = (channel.a.len() <= MAX_STATES).then(|| self.modes(&channel.a, denominator)).flatten();
        let [for_input, for_output] = [seen, moved].map(|mut rest| {
            let mut found = Product::new();
            for (factor, power) in left.iter_mut().flatten() {
                let before = found.len();
                self.take(factor, &mut rest, &mut found);
                *power = power.saturating_sub(found.get(before).map_or(0, |taken| taken.1));
            }
            found
        });
        left.iter_mut().for_each(|left| left.retain(|factor| factor.1 > 0));
        let groups = KINDS.into_iter().zip(counts).zip([Some(for_input), Some(for_output), left]);
        groups.filter(|group| group.0.1 > 0).map(|((from, count), found)| self.hidden(count, from, found)).collect()
    }

    /// The factors of the characteristic polynomial that `poles` lacks.
    fn modes(&mut self, a: &[SparseRow], poles: &[Expr]) -> Option<Product> {
        let blocks = self.blocks_of_modes(a);
        let whole = self.product(&Vec::from_iter(blocks.iter().map(|block| (block.clone(), 1))), Expr::ONE);
        let mut rest = self.image(&whole).exact_quotient(&self.image(poles))?;
        let mut found = Product::new();
        self.take(&[Expr::ZERO, Expr::ONE], &mut rest, &mut found);
        for piece in Vec::from_iter(blocks.into_iter().flat_map(|block| self.split(block))) {
            self.take(&piece, &mut rest, &mut found);
        }
        if rest.degree() > 0 {
            let known = self.product(&found, Expr::ONE);
            let known = self.arena.convolve(&[(&known, poles)]);
            let quotient = self.divide(&whole, &known).0;
            let quotient = self.with_definitions(&quotient);
            self.split(quotient).iter().for_each(|piece| self.take(piece, &mut rest, &mut found));
        }
        Some(found)
    }

    fn hidden(&mut self, count: usize, from: HiddenFrom, factors: Option<Product>) -> Hidden {
        let is_short = |factor: &Coefficients| self.arena.pending(factor, |_| false).len() <= MAX_NODES;
        let factors = factors.filter(|factors| {
            factors.iter().all(|factor| is_short(&factor.0))
                && factors.iter().map(|(factor, power)| (factor.len() - 1) * power).sum::<usize>() == count
        });
        let mut values = Values::new(self.arena, self.system);
        let is_unstable = factors.iter().flatten().any(|(factor, _)| {
            let numbers = Vec::from_iter(factor.iter().map(|&coefficient| values.number(self.arena, coefficient)));
            numbers.iter().any(|&number| number > 0.0) && numbers.iter().any(|&number| number < 0.0)
        });
        Hidden { count, from, states: Vec::new(), is_unstable, factors }
    }
}

fn reached(edges: &[Vec<usize>], mut waiting: Vec<usize>) -> Vec<bool> {
    let mut is_reached = vec![false; edges.len()];
    while let Some(node) = waiting.pop() {
        if !std::mem::replace(&mut is_reached[node], true) {
            waiting.extend(&edges[node]);
        }
    }
    is_reached
}
