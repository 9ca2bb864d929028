//! The result of the energy audit. Stored energy comes from the states and every other term from the bonds, so it can fail.

use halfarrow_core::graph::ElementId;
pub use halfarrow_core::power::Part;
use halfarrow_model::diagnostic::Diagnostic;
use serde::{Deserialize, Serialize};

/// Energies are in joules, counted from before any jump at the start.
#[derive(Clone, Debug, Default)]
pub struct Audit {
    pub totals: Balance,
    /// The totals up to each of the run's times. The balance of an interval is the difference of two.
    pub history: Vec<Balance>,
    /// In file order. Junctions, transformers and gyrators only pass power on, and have no account.
    pub accounts: Vec<Account>,
    /// The largest swing in any one element's energy, and at least a millionth of the energy stored.
    pub scale: f64,
    /// At the end, or at a worse time that a blow-up would hide.
    pub relative_residual: f64,
    /// Whether the residual is within the tolerance and no event added energy.
    pub is_balanced: bool,
    /// The elements whose bonds are all pneumatic or pseudo.
    pub left_out: Vec<ElementId>,
    /// The result in one sentence.
    pub verdict: String,
    pub diagnostics: Vec<Diagnostic>,
    /// When the earliest of the faults began.
    pub fault_time: Option<f64>,
    /// Where to look: the elements that the faults name, or else the stores whose energy is not what their bonds
    /// brought.
    pub culprits: Vec<ElementId>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Balance {
    pub supplied: f64,
    /// The change in stored energy.
    pub stored: f64,
    pub dissipated: f64,
    /// Lost at events and impulses.
    pub jumps: f64,
    /// Supplied, less the other three.
    pub residual: f64,
}

#[derive(Clone, Debug)]
pub struct Account {
    pub element: ElementId,
    pub part: Part,
    /// What a store held at the start.
    pub initial: f64,
    /// What went into the element. It is negative for a source that delivers.
    pub energy: f64,
    /// The integral of the absolute power, or of the heat that a resistor passes on.
    pub activity: f64,
    /// `energy` up to each of the run's times.
    pub history: Vec<f64>,
    /// For a switch, its part of [`Balance::jumps`], which is not in `energy`.
    pub jumps: f64,
    /// For a switch, `jumps` up to each of the run's times.
    pub jump_history: Vec<f64>,
}

impl Balance {
    pub fn named(&self) -> [(&'static str, f64); 5] {
        let Self { supplied, stored, dissipated, jumps, residual } = *self;
        [
            ("supplied", supplied),
            ("stored", stored),
            ("dissipated", dissipated),
            ("jumps", jumps),
            ("residual", residual),
        ]
        .map(|(name, total)| (name, total + 0.0))
    }
}

impl Audit {
    pub fn history_by_total(&self) -> [(&'static str, Vec<f64>); 5] {
        std::array::from_fn(|at| {
            (self.totals.named()[at].0, self.history.iter().map(|row| row.named()[at].1).collect())
        })
    }

    pub fn has_failed(&self) -> bool {
        self.diagnostics.iter().any(Diagnostic::is_error)
    }

    pub fn account(&self, element: ElementId) -> Option<&Account> {
        self.accounts.iter().find(|account| account.element == element)
    }

    /// What went into `to` over what came out of `from`, if anything did. `gain` gives what went into each account.
    pub fn efficiency(&self, [from, to]: [ElementId; 2], gain: impl Fn(usize) -> f64) -> Option<f64> {
        let gain_of = |element| self.accounts.iter().position(|account| account.element == element).map(&gain);
        let (given, taken) = (-gain_of(from)?, gain_of(to)?);
        (given > 0.0).then(|| taken / given)
    }
}
