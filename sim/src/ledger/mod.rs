//! Keeps the accounts during a run. Powers are integrated on each step's interpolant, independently of the rows.

mod growth;
mod noise;
mod verdict;

use halfarrow_core::graph::BondId;
use halfarrow_core::power::{Powers, inward};

use self::growth::{Growth, Reading};
use self::noise::{Noise, power_error, product_error};
use crate::Failure;
use crate::audit::{Account, Balance, Part};
use crate::instance::ModelInstance;
use crate::instance::diagnose::Suspect;
use crate::instance::switching::time_resolution;
use crate::numeric::kronrod::RULE;
use crate::numeric::largest;
use crate::program::Program;
use crate::solver::{Integrator, Interpolant};

/// The residual is recorded again each time that it has grown by this factor.
const RECORD_FACTOR: f64 = 1.1;
/// Energy that flows in and out again within one interval is ignored if it is under this fraction of the largest
/// activity.
const HIDDEN: f64 = 1e-6;
/// Power that a resistor delivers is only rounding if it is under this fraction of its peak power.
const MIN_DELIVERY: f64 = 1e-9;
/// An integral has jumped if it changed by more than this fraction of its value.
const JUMP_THRESHOLD: f64 = 1e-6;
/// An event adds energy if it adds more than this fraction of the most that has been stored.
const MIN_ADDED_ENERGY: f64 = 1e-10;
/// The error allowed in an interval's energy, as a fraction of the largest activity.
const QUADRATURE_RTOL: f64 = 1e-8;
/// The error allowed besides, as a fraction of the most energy that has been stored.
const QUADRATURE_FLOOR: f64 = 1e-14;

#[derive(Clone)]
pub struct Ledger<'a> {
    program: &'a Program<'a>,
    powers: Powers,
    records: Vec<ElementRecord>,
    history: Vec<Balance>,
    /// Each new maximum of the residual, preceded by the reading before it. Each is a time and a magnitude.
    residual_records: Vec<[(f64, f64); 2]>,
    last_residual: (f64, f64),
    growth: Growth,
    noise: Noise,
    /// For each event: the energy that it added, and when it first added any.
    added: Vec<(f64, Option<f64>)>,
    /// The first time that an impulse went through a resistor, and that resistor's bond.
    first_resistor_impulse: Option<(f64, BondId)>,
    most_stored: f64,
    peak_power: f64,
    jumps: f64,
    bonds: Vec<f64>,
    /// The efforts and flows just before the switches last changed their mode.
    bonds_before: Vec<f64>,
    energies: Vec<f64>,
    /// For each record, over one interval: the energy, its quadrature error, and the activity.
    sums: Vec<[f64; 3]>,
}

#[derive(Clone)]
struct ElementRecord {
    pub account: Account,
    /// The bonds, each with 1 if it points in and −1 if it points out.
    ports: Vec<(BondId, f64)>,
    /// For a store: its index among the system's, and its energy at the start.
    pub store: Option<(usize, f64)>,
    /// What came by the bonds or in jumps. For a store, `account.energy` comes from the states instead.
    pub received: f64,
    /// The least and greatest energy so far.
    pub range: (f64, f64),
    pub passivity: Option<Passivity>,
}

/// A resistor's record.
#[derive(Clone, Default)]
struct Passivity {
    is_uniform: bool,
    pub peak: f64,
    pub most_delivered: f64,
    pub first_time: Option<f64>,
}

impl<'a> Ledger<'a> {
    pub fn new(instance: &mut ModelInstance<'a>) -> Result<Self, Failure> {
        let program = instance.program;
        let graph = instance.program.graph;
        let stores = &instance.program.system.stores;
        let powers = Powers::new(graph);
        let mut energies = vec![0.0; stores.len()];
        stored_energies(instance, &mut energies)?;
        let mut store_of = vec![None; graph.elements.len()];
        stores.iter().enumerate().for_each(|(index, store)| store_of[store.element.0] = Some((index, energies[index])));
        let records = graph.element_ids().filter_map(|element| {
            let part = powers.part(graph, element)?;
            let ports = &graph[element].ports;
            // An RS is tested on its resistive port alone, since the heat that leaves it always balances what that port
            // takes.
            let is_uniform = powers.is_uniform(graph, element) || graph[element].kind.has_heat_port();
            let store = store_of[element.0].filter(|_| part == Part::Store);
            let initial = store.map_or(0.0, |store| store.1);
            Some(ElementRecord {
                account: Account {
                    element,
                    part,
                    initial,
                    energy: 0.0,
                    activity: 0.0,
                    history: vec![],
                    jumps: 0.0,
                    jump_history: vec![],
                },
                ports: ports.iter().map(|&bond| (bond, inward(graph, bond, element))).collect(),
                store,
                received: 0.0,
                range: (0.0, 0.0),
                passivity: (part == Part::Resistor).then(|| Passivity { is_uniform, ..Passivity::default() }),
            })
        });
        let records: Vec<ElementRecord> = records.collect();
        Ok(Self {
            program,
            history: vec![],
            residual_records: vec![],
            last_residual: (0.0, 0.0),
            growth: Default::default(),
            noise: Noise::new(program),
            added: vec![(0.0, None); graph.events.len()],
            most_stored: records.iter().filter_map(|record| record.store).map(|store| store.1.abs()).sum(),
            first_resistor_impulse: None,
            peak_power: 0.0,
            jumps: 0.0,
            bonds: vec![0.0; 2 * graph.bonds.len()],
            bonds_before: vec![0.0; 2 * graph.bonds.len()],
            sums: vec![[0.0; 3]; records.len()],
            energies,
            powers,
            records,
        })
    }

    /// Integrates the powers between two fractions of the last step.
    pub fn advance(
        &mut self,
        instance: &mut ModelInstance<'a>,
        integrator: &mut Integrator<'a>,
        from: f64,
        to: f64,
    ) -> Result<(), Failure> {
        self.noise.note_tolerances(&integrator.tolerances);
        if to > from
            && let Err(failure) = self.integrate(instance, integrator, from, to, 10)
        {
            // The quadrature rule never samples the ends, so the fault may have begun at the start of the interval.
            integrator.load(instance, from, Interpolant::Corrected);
            return instance.evaluate_bonds(&mut self.bonds).and(Err(failure));
        }
        self.update_balance_at(instance, integrator, to)
    }

    /// On entry the instance holds the integrals after the jump. `impulses` has the effort and flow of each bond that
    /// can carry an impulse.
    pub fn jump(
        &mut self,
        instance: &mut ModelInstance,
        before: &[f64],
        impulses: &[f64],
        event: Option<usize>,
    ) -> Result<(), Failure> {
        let program = instance.program;
        let time = instance.time();
        let after = instance.integrals().to_vec();
        // Both energies use the new modulation. The modulation's own work is not a loss in the jump, and must be left
        // in the residual.
        let mut earlier = self.energies.clone();
        instance.load(time, before);
        let clock = time + time_resolution(time);
        instance.with_consistent_switches(clock, |instance| stored_energies(instance, &mut earlier))?;
        instance.load(time, &after);
        instance.with_consistent_switches(clock, |instance| stored_energies(instance, &mut self.energies))?;
        let mut carried = vec![0.0; program.graph.bonds.len()];
        if !impulses.is_empty() {
            instance.with_consistent_switches(clock, |instance| instance.evaluate_bonds(&mut self.bonds))?;
        }
        for (&(bond, _), impulse) in program.system.jump().impulses.iter().zip(impulses.chunks(2)) {
            carried[bond.0] = self.powers.of_impulse(bond, impulse, &self.bonds);
            let is_resistor = program.graph[program.graph[bond].to].kind.is_plain_resistor();
            // Rounding leaves an impulse at every instant, even where nothing steps.
            let has_moved =
                || before.iter().zip(&after).any(|(old, new)| (new - old).abs() > JUMP_THRESHOLD * new.abs());
            if is_resistor && impulse[0] * impulse[1] > 0.0 && has_moved() {
                self.first_resistor_impulse.get_or_insert((time, bond));
            }
        }
        let mut lost = 0.0;
        for record in self.records.iter_mut().filter(|record| record.account.part != Part::Resistor) {
            let energy = match record.store {
                Some((index, _)) => self.energies[index] - earlier[index],
                None => record.ports.iter().map(|&(bond, sign)| sign * carried[bond.0]).sum(),
            };
            record.received += energy;
            record.account.activity += energy.abs();
            lost -= energy;
        }
        self.jumps += lost;
        self.share_among_switches(program, impulses, lost);
        instance.with_consistent_switches(clock, |instance| self.update_balance(instance))?;
        if let Some(event) = event.filter(|_| -lost > MIN_ADDED_ENERGY * self.most_stored) {
            self.added[event].0 -= lost;
            self.added[event].1.get_or_insert(time);
        }
        Ok(())
    }

    pub fn note_before_switching(&mut self, instance: &mut ModelInstance) {
        instance.evaluate(&instance.program.bonds, &mut self.bonds_before);
    }

    /// Between linear stores, a switch loses its impulse times the mean of its other variable before and after
    /// (Tellegen's theorem). So the loss is shared in proportion to the impulse times that variable before.
    fn share_among_switches(&mut self, program: &Program, impulses: &[f64], lost: f64) {
        let graph = program.graph;
        let mut weights = Vec::new();
        for (&(bond, _), impulse) in program.system.jump().impulses.iter().zip(impulses.chunks(2)) {
            let Some(switch) = [graph[bond].to, graph[bond].from].into_iter().find(|&end| graph.modes(end).is_some())
            else {
                continue;
            };
            let before = &self.bonds_before[2 * bond.0..];
            let after = &self.bonds[2 * bond.0..];
            let weight = |[own, other]: [usize; 2]| match before[other] {
                // At the start there is no mode before.
                value if value.is_nan() => f64::from(impulse[own] != 0.0),
                value => (impulse[own] * (value + after[other])).abs(),
            };
            weights.push((switch, weight([0, 1]) + weight([1, 0])));
        }
        let total: f64 = weights.iter().map(|pair| pair.1).sum();
        for (switch, weight) in weights.into_iter().filter(|_| total > 0.0) {
            let record = self.records.iter_mut().find(|record| record.account.element == switch);
            record.into_iter().for_each(|record| record.account.jumps += lost * weight / total);
        }
    }

    /// Dates a fault that begins with a discontinuity. On entry the instance holds every integral after it.
    pub fn note_instant(&mut self, instance: &mut ModelInstance) -> Result<(), Failure> {
        instance.evaluate_bonds(&mut self.bonds)?;
        self.check_passivity(instance);
        self.update_balance(instance)
    }

    /// When the residual first passed this size, if it did.
    fn first_over(&self, size: f64) -> Option<f64> {
        let &[(from, low), (to, high)] = self.residual_records.iter().find(|record| record[1].1 > size)?;
        Some(from + (to - from) * ((size - low) / (high - low)).max(0.0))
    }

    pub fn note_row(&mut self) {
        self.history.push(self.balance());
        for ElementRecord { account, .. } in &mut self.records {
            account.history.push(account.energy);
            account.jump_history.extend(self.program.graph.modes(account.element).map(|_| account.jumps));
        }
    }

    fn balance(&self) -> Balance {
        let mut balance = Balance { jumps: self.jumps, ..Balance::default() };
        for Account { part, energy, .. } in self.records.iter().map(|record| &record.account) {
            match part {
                Part::Source => balance.supplied -= energy,
                Part::Store => balance.stored += energy,
                Part::Resistor => balance.dissipated += energy,
            }
        }
        Balance { residual: balance.supplied - balance.stored - balance.dissipated - balance.jumps, ..balance }
    }

    fn update_balance_at(
        &mut self,
        instance: &mut ModelInstance<'a>,
        integrator: &mut Integrator<'a>,
        theta: f64,
    ) -> Result<(), Failure> {
        integrator.load(instance, theta, Interpolant::Corrected);
        instance.update_dependents();
        integrator.note_uncertainty(instance);
        self.noise.note_point(instance, &self.powers);
        self.update_balance(instance)
    }

    /// On entry the instance holds every integral.
    fn update_balance(&mut self, instance: &mut ModelInstance) -> Result<(), Failure> {
        stored_energies(instance, &mut self.energies)?;
        let mut stored = 0.0;
        for record in &mut self.records {
            let energy = record.store.map_or(record.received, |(index, start)| self.energies[index] - start);
            (record.account.energy, record.range) = (energy, (record.range.0.min(energy), record.range.1.max(energy)));
            stored += record.store.map_or(0.0, |(index, _)| self.energies[index].abs());
        }
        self.most_stored = self.most_stored.max(stored);
        let residual = self.balance().residual;
        self.growth.note(Reading { time: instance.time(), scale: self.scale(), residual, noise: self.noise.energy() });
        let residual = residual.abs();
        if !residual.is_finite() {
            return Err(verdict::overflow(instance.time()));
        }
        let before = std::mem::replace(&mut self.last_residual, (instance.time(), residual));
        if residual > self.residual_records.last().map_or(0.0, |record| RECORD_FACTOR * record[1].1) {
            self.residual_records.push([before, self.last_residual]);
        }
        Ok(())
    }

    fn check_passivity(&mut self, instance: &mut ModelInstance) {
        let mut errors = None;
        for record in &mut self.records {
            if let Some(passivity) = &mut record.passivity {
                let is_heater = self.program.graph[record.account.element].kind.has_heat_port();
                let ports = if is_heater { &record.ports[..1] } else { &record.ports[..] };
                let terms = ports.iter().map(|&(bond, sign)| match passivity.is_uniform {
                    true => sign * self.bonds[2 * bond.0] * self.bonds[2 * bond.0 + 1],
                    false => sign * self.powers.of(bond, &self.bonds),
                });
                let (net, gross) = terms.fold((0.0, 0.0), |(net, gross), term| (net + term, gross + term.abs()));
                passivity.peak = passivity.peak.max(gross);
                if -net <= passivity.most_delivered.max(MIN_DELIVERY * passivity.peak) {
                    continue;
                }
                let errors = errors.get_or_insert_with(|| self.noise.bond_errors(instance));
                let uncertainties = ports.iter().map(|&(bond, _)| match passivity.is_uniform {
                    true => product_error(bond, &self.bonds, errors),
                    false => power_error(&self.powers, bond, &self.bonds, errors),
                });
                if -net > uncertainties.sum() {
                    passivity.first_time.get_or_insert(instance.time());
                    passivity.most_delivered = -net;
                }
            }
        }
    }

    /// Halves the interval where a power changes faster than the states do, as a diode's can, or where more energy
    /// comes and goes within it than the scale has yet seen.
    fn integrate(
        &mut self,
        instance: &mut ModelInstance<'a>,
        integrator: &mut Integrator<'a>,
        from: f64,
        to: f64,
        depth: u8,
    ) -> Result<(), Failure> {
        let length = (to - from) * integrator.step.length;
        self.sums.fill([0.0; 3]);
        for (node, weight, error_weight) in RULE {
            integrator.load(instance, from + node * (to - from), Interpolant::Corrected);
            instance.evaluate_bonds(&mut self.bonds)?;
            for (record, sums) in self.records.iter_mut().zip(&mut self.sums) {
                let power: f64 =
                    record.ports.iter().map(|&(bond, sign)| sign * self.powers.of(bond, &self.bonds)).sum();
                sums[0] += weight * power * length;
                sums[1] += error_weight * power * length;
                let passing = record
                    .passivity
                    .as_ref()
                    .map_or(0.0, |_| self.powers.passing(self.program.graph, record.account.element, &self.bonds));
                sums[2] += weight * power.abs().max(passing) * length;
                self.peak_power = self.peak_power.max(power.abs());
            }
            self.check_passivity(instance);
        }
        let size = self
            .records
            .iter()
            .zip(&self.sums)
            .map(|(record, sums)| record.account.activity + sums[2])
            .fold(0.0, f64::max);
        let is_rough =
            self.sums.iter().any(|sums| sums[1].abs() > QUADRATURE_RTOL * size + QUADRATURE_FLOOR * self.most_stored);
        let keeps_energy = self.records.iter().zip(&self.sums).filter(|(record, _)| record.passivity.is_none());
        let returned = largest(keeps_energy.map(|(_, sums)| sums[2] - sums[0].abs()));
        let hides_swing = returned > self.scale().max(self.noise.energy()).max(HIDDEN * size);
        if depth > 0 && (is_rough || hides_swing) {
            let middle = 0.5 * (from + to);
            self.integrate(instance, integrator, from, middle, depth - 1)?;
            if hides_swing {
                self.update_balance_at(instance, integrator, middle)?;
            }
            return self.integrate(instance, integrator, middle, to, depth - 1);
        }
        for (record, sums) in self.records.iter_mut().zip(&self.sums) {
            record.received += sums[0];
            record.account.activity += sums[2];
        }
        Ok(())
    }
}

fn stored_energies(instance: &mut ModelInstance, energies: &mut [f64]) -> Result<(), Failure> {
    let program = instance.program;
    if instance.evaluate(&program.energies, energies) {
        return Ok(());
    }
    let suspects = program.system.stores.iter().map(|store| {
        let name = &program.graph[store.element].name;
        Suspect { value: store.energy, owner: Some(name), title: format!("the energy of `{name}`") }
    });
    Err(instance.diagnose(&program.energies, suspects.collect()))
}
