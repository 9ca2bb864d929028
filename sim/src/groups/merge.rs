//! Puts the runs of a model's groups together.

use std::mem::take;

use halfarrow_core::graph::{ElementId, Mode};
use halfarrow_model::diagnostic::Diagnostic;
use rustc_hash::FxHashMap;

use super::Group;
use crate::{Account, Audit, Balance, BondSeries, ModeHistory, Program, Run, Series, Stats};

impl Program<'_> {
    /// It has the rows that all have, so it ends where the first of them failed.
    pub(super) fn merge(&self, groups: &[Group], mut runs: Vec<Run>) -> Run {
        let shared = |run: &Run| run.time.iter().zip(&runs[0].time).take_while(|(own, first)| own == first).count();
        let rows = runs.iter().map(shared).min().unwrap_or(0);
        let first_failed = (0..runs.len()).filter(|&at| runs[at].has_failed()).min_by_key(|&at| runs[at].time.len());
        let mut whole = Run {
            time: runs[0].time[..rows].to_vec(),
            outputs: self.output_names.iter().map(|name| Series { name: name.clone(), values: vec![] }).collect(),
            stop: runs[0].stop,
            is_cancelled: runs.iter().any(|run| run.is_cancelled),
            ..Run::default()
        };
        let end = whole.time.last().copied().unwrap_or(f64::NEG_INFINITY);
        whole.modes = self.merge_modes(groups, &runs, &whole.time);
        let audits: Option<Vec<Audit>> = runs.iter_mut().map(|run| run.audit.take()).collect();
        whole.audit = audits.map(|audits| merge_audits(groups, audits));
        let mut measures = FxHashMap::default();
        let has_measures = groups.iter().zip(&runs).all(|(group, run)| run.measures.len() == group.1.measures.len());
        for (index, (&(members, program), run)) in groups.iter().zip(runs).enumerate() {
            let shortened = |mut values: Vec<f64>| {
                values.truncate(rows);
                values
            };
            for (&output, series) in members.outputs.iter().zip(run.outputs) {
                whole.outputs[output].values = shortened(series.values);
            }
            for (&bond, BondSeries { effort, flow, power }) in members.bonds.iter().zip(run.bonds) {
                whole.bonds.resize_with(self.graph.bonds.len(), BondSeries::default);
                whole.bonds[bond] =
                    BondSeries { effort: shortened(effort), flow: shortened(flow), power: power.map(shortened) };
            }
            whole.events.extend(run.events.into_iter().filter(|firing| firing.time <= end));
            measures.extend(program.measures.iter().map(|pair| &pair.0.name).zip(run.measures));
            whole.stats.add(&run.stats);
            let counts = |fault: &Diagnostic| !fault.is_error() || first_failed == Some(index);
            add_new(&mut whole.diagnostics, run.diagnostics.into_iter().filter(counts));
        }
        let places = FxHashMap::from_iter(self.graph.events.iter().map(|event| &event.name).zip(0..));
        whole.events.sort_by(|a, b| a.time.total_cmp(&b.time).then_with(|| places[&a.name].cmp(&places[&b.name])));
        if has_measures {
            whole.measures = self.measures.iter().map(|pair| measures[&pair.0.name]).collect();
        }
        whole
    }

    fn merge_modes(&self, groups: &[Group], runs: &[Run], times: &[f64]) -> ModeHistory {
        let mut history = ModeHistory::default();
        if self.graph.switched.is_empty() {
            return history;
        }
        history.graph = Some(self.graph.clone());
        let mut whole = self.graph.first_mode();
        let set = |whole: &mut Mode, group: usize, own: &Mode| {
            let (members, program) = groups[group];
            for (switch, &mode) in program.graph.switched.iter().zip(&own.0) {
                let place = self.graph.switched.binary_search(&ElementId(members.elements[switch.0]));
                whole.0[place.expect("it is one of the model's switches")] = mode;
            }
        };
        let changes = runs.iter().enumerate().flat_map(|(group, run)| run.modes.changes().map(move |to| (group, to)));
        let mut changes = Vec::from_iter(changes);
        changes.sort_by(|a, b| a.1.0.total_cmp(&b.1.0));
        let mut instants = changes.chunk_by(|a, b| a.1.0 == b.1.0).peekable();
        for (row, &time) in times.iter().enumerate() {
            while let Some(instant) = instants.next_if(|instant| instant[0].1.0 <= time) {
                instant.iter().for_each(|&(group, (_, own))| set(&mut whole, group, own));
                history.note(instant[0].1.0, &whole, false);
            }
            // A long run does not list all its changes.
            for (group, run) in runs.iter().enumerate() {
                run.modes.at_row(row).into_iter().for_each(|own| set(&mut whole, group, own));
            }
            history.note(time, &whole, false);
            history.note_row();
        }
        history
    }
}

/// Each group is judged against its own swing, and the verdict is that on the worst.
fn merge_audits(groups: &[Group], mut audits: Vec<Audit>) -> Audit {
    let badness = |audit: &Audit| (audit.has_failed(), audit.relative_residual.abs().to_bits());
    let worst = audits.iter_mut().max_by_key(|audit| badness(audit)).expect("there are several groups");
    let (verdict, relative_residual) = (take(&mut worst.verdict), worst.relative_residual);
    let mut whole = Audit { verdict, relative_residual, is_balanced: true, ..Audit::default() };
    for ((members, _), audit) in groups.iter().zip(audits) {
        let element = |own: ElementId| ElementId(members.elements[own.0]);
        whole.totals.add(&audit.totals);
        whole.history.resize(audit.history.len(), Balance::default());
        whole.history.iter_mut().zip(&audit.history).for_each(|(sum, own)| sum.add(own));
        whole.accounts.extend(audit.accounts.into_iter().map(|own| Account { element: element(own.element), ..own }));
        whole.scale = whole.scale.max(audit.scale);
        whole.is_balanced &= audit.is_balanced;
        whole.left_out.extend(audit.left_out.into_iter().map(element));
        whole.culprits.extend(audit.culprits.into_iter().map(element));
        whole.fault_time = whole.fault_time.into_iter().chain(audit.fault_time).reduce(f64::min);
        add_new(&mut whole.diagnostics, audit.diagnostics);
    }
    whole.accounts.sort_by_key(|account| account.element);
    whole.left_out.sort();
    whole
}

fn add_new(known: &mut Vec<Diagnostic>, found: impl IntoIterator<Item = Diagnostic>) {
    for diagnostic in found {
        if !known.contains(&diagnostic) {
            known.push(diagnostic);
        }
    }
}

impl Balance {
    fn add(&mut self, other: &Self) {
        self.supplied += other.supplied;
        self.stored += other.stored;
        self.dissipated += other.dissipated;
        self.jumps += other.jumps;
        self.residual += other.residual;
    }
}

impl Stats {
    fn add(&mut self, other: &Self) {
        let either = |a: Option<f64>, b: Option<f64>, pick: fn(f64, f64) -> f64| a.into_iter().chain(b).reduce(pick);
        let new_methods = Vec::from_iter(other.methods.iter().filter(|method| !self.methods.contains(method)));
        self.methods.extend(new_methods);
        self.accepted_steps += other.accepted_steps;
        self.rejected_steps += other.rejected_steps;
        self.evaluations += other.evaluations;
        self.jacobians += other.jacobians;
        self.newton_iterations += other.newton_iterations;
        self.discontinuities += other.discontinuities;
        self.checking_steps += other.checking_steps;
        self.least_step = either(self.least_step, other.least_step, f64::min);
        self.greatest_step = either(self.greatest_step, other.greatest_step, f64::max);
        self.rtol = either(self.rtol, other.rtol, f64::min);
        self.stiffness_ratio = either(self.stiffness_ratio, other.stiffness_ratio, f64::max);
        self.fastest_rate = either(self.fastest_rate, other.fastest_rate, f64::max);
    }
}
