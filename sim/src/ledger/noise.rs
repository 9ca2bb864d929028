//! The errors that rounding and the solver's tolerance cause in energies and powers. The audit reports no fault within
//! them.

use halfarrow_core::graph::BondId;
use halfarrow_core::power::Powers;
use halfarrow_symbolic::Slot;

use crate::instance::ModelInstance;
use crate::instance::errors::ROUNDING;
use crate::program::Program;
use crate::solver::tolerance::{NOISE_MARGIN, Tolerances};

#[derive(Clone)]
pub struct Noise {
    /// For each variable, how far it may be from the true motion.
    errors: Vec<f64>,
    /// The largest uncertainty in the stored energy so far.
    in_stores: f64,
    /// The sum of that uncertainty over all steps.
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

    /// The residual that a correct run could have by now, even if nothing had moved.
    pub fn energy(&self) -> f64 {
        /// The bound on the powers' rounding is far too high for a stiff pair of stores. It is capped at this many
        /// times the stores' own, so that it cannot hide a real loss.
        const MAX_IN_BONDS: f64 = 1e3;
        self.in_stores + self.in_bonds.min(MAX_IN_BONDS * self.in_stores)
    }

    /// The worst-case residual of a correct run. It may be so large that the audit can conclude nothing.
    pub fn most_energy(&self) -> f64 {
        self.in_all_steps + self.in_bonds
    }

    pub fn note_tolerances(&mut self, tolerances: &Tolerances) {
        self.errors.resize(tolerances.ranges.len(), 0.0);
        for (variable, error) in self.errors.iter_mut().enumerate() {
            *error = NOISE_MARGIN * tolerances.rtol * tolerances.swing(variable);
        }
    }

    /// On entry the instance holds every integral, and their uncertainty.
    pub fn note_point(&mut self, instance: &mut ModelInstance, powers: &Powers) {
        let program = instance.program;
        instance.run_with_uncertainty(&program.energies);
        let in_stores = program.energies.results.iter().map(|&energy| error(instance, energy)).sum();
        self.in_stores = self.in_stores.max(in_stores);
        self.in_all_steps += in_stores;
        instance.run_with_rounding(&program.bonds);
        let bonds = Vec::from_iter(instance.results(&program.bonds));
        let errors = last_bond_errors(instance);
        let uncertainties = program.graph.bond_ids().map(|bond| power_error(powers, bond, &bonds, &errors));
        self.in_bonds += (instance.time() - self.time) * uncertainties.filter(|doubt| doubt.is_finite()).sum::<f64>();
        self.time = instance.time();
    }

    /// How far each effort and flow at the loaded point may be from the true motion's.
    pub fn bond_errors(&self, instance: &mut ModelInstance) -> Vec<f64> {
        let error = |variable: usize, value: f64| self.errors.get(variable).unwrap_or(&0.0) + ROUNDING * value.abs();
        instance.run_with_errors(&instance.program.bonds, ROUNDING, error);
        last_bond_errors(instance)
    }
}

/// The error of effort times flow. Both lists hold the effort and flow of each bond, interleaved.
pub fn product_error(bond: BondId, bonds: &[f64], errors: &[f64]) -> f64 {
    let (effort, flow) = (2 * bond.0, 2 * bond.0 + 1);
    bonds[effort].abs() * errors[flow] + bonds[flow].abs() * errors[effort]
}

/// The error of the power that the audit counts on a bond.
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

/// An infinite error bound, as at a law's infinite slope, counts as zero so that it cannot hide every fault.
fn error(instance: &ModelInstance, slot: Slot) -> f64 {
    Some(instance.error(slot)).filter(|error| error.is_finite()).unwrap_or(0.0)
}
