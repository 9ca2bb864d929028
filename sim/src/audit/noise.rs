//! What rounding and the solver's tolerance can do to energies and powers. No fault is found within that.

use halfarrow_core::graph::BondId;
use halfarrow_core::power::Powers;
use halfarrow_symbolic::Slot;

use crate::instance::ModelInstance;
use crate::instance::errors::ROUNDING;
use crate::program::Program;
use crate::solver::tolerance::{NOISE_MARGIN, Tolerances};

#[derive(Clone)]
pub struct Noise {
    /// By variable, how far it may be from the true motion.
    errors: Vec<f64>,
    /// The most that the stored energy has been in doubt.
    in_stores: f64,
    /// The sum of those doubts.
    in_all_steps: f64,
    /// The integral of the rounding in the powers, and the time that it runs to.
    in_bonds: f64,
    time: f64,
}

impl Noise {
    pub fn new(program: &Program) -> Self {
        Self {
            errors: vec![0.0; program.variable_count()],
            in_stores: 0.0,
            in_all_steps: 0.0,
            in_bonds: 0.0,
            time: 0.0,
        }
    }

    /// The residual that a right run could have by now, even if nothing had moved.
    pub fn energy(&self) -> f64 {
        /// The bound on the powers is far too high for a stiff pair of stores, and must not excuse a part of their energy.
        const MOST_IN_BONDS: f64 = 1e3;
        self.in_stores + self.in_bonds.min(MOST_IN_BONDS * self.in_stores)
    }

    /// The most that it could have, which may be so much that the audit can tell nothing.
    pub fn most_energy(&self) -> f64 {
        self.in_all_steps + self.in_bonds
    }

    pub fn note_tolerances(&mut self, tolerances: &Tolerances) {
        for (variable, error) in self.errors.iter_mut().enumerate() {
            *error = NOISE_MARGIN * tolerances.rtol * tolerances.swing(variable);
        }
    }

    /// The instance holds every integral, and their uncertainty.
    pub fn note_point(&mut self, instance: &mut ModelInstance, powers: &Powers) {
        let program = instance.program;
        instance.run_with_uncertainty(&program.energies);
        let in_stores = program.energies.results.iter().map(|&energy| error(instance, energy)).sum();
        self.in_stores = self.in_stores.max(in_stores);
        self.in_all_steps += in_stores;
        instance.run_with_rounding(&program.bonds);
        let bonds = Vec::from_iter(instance.results(&program.bonds));
        let errors = last_bond_errors(instance);
        let doubts = program.graph.bond_ids().map(|bond| power_error(powers, bond, &bonds, &errors));
        self.in_bonds += (instance.time() - self.time) * doubts.filter(|doubt| doubt.is_finite()).sum::<f64>();
        self.time = instance.time();
    }

    /// How far each effort and flow at the loaded point may be from the true motion's.
    pub fn bond_errors(&self, instance: &mut ModelInstance) -> Vec<f64> {
        let error = |variable: usize, value: f64| self.errors[variable] + ROUNDING * value.abs();
        instance.run_with_errors(&instance.program.bonds, ROUNDING, error);
        last_bond_errors(instance)
    }
}

/// Of effort times flow. Both lists hold effort and flow, bond after bond.
pub fn product_error(bond: BondId, bonds: &[f64], errors: &[f64]) -> f64 {
    let (effort, flow) = (2 * bond.0, 2 * bond.0 + 1);
    bonds[effort].abs() * errors[flow] + bonds[flow].abs() * errors[effort]
}

/// Of the power that the audit counts.
pub fn power_error(powers: &Powers, bond: BondId, bonds: &[f64], errors: &[f64]) -> f64 {
    if powers.is_heat(bond) || !powers.is_audited(bond) {
        powers.of(bond, errors)
    } else {
        product_error(bond, bonds, errors)
    }
}

fn last_bond_errors(instance: &ModelInstance) -> Vec<f64> {
    instance.program.bonds.results.iter().map(|&slot| error(instance, slot)).collect()
}

/// An error with no bound, as on a vertical law, must not excuse everything.
fn error(instance: &ModelInstance, slot: Slot) -> f64 {
    Some(instance.error(slot)).filter(|error| error.is_finite()).unwrap_or(0.0)
}
