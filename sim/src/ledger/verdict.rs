//! Judges a finished ledger, and says why it fails.

use halfarrow_core::graph::{BondId, ElementId, Term};
use halfarrow_model::diagnostic::{Code, Diagnostic, listed};
use halfarrow_model::text;
use halfarrow_model::text::OptionId;
use halfarrow_model::units::Domain;

use super::growth::Reading;
use super::{ElementRecord, Ledger, MIN_DELIVERY};
use crate::audit::Audit;
use crate::numeric::{at_time, largest, rounded};
use crate::{Failure, Settings, Solver};

/// The scale is at least this fraction of the stored energy. A smaller one would be comparable with the rounding in
/// that energy.
const MIN_SWING: f64 = 1e-6;
/// An event that adds less than this fraction of the scale adds only rounding.
const ROUNDING: f64 = 1e-9;
const PORT_HINT: &str = "give the store a port for what changes it, as an `IC` with an `energy`";
/// The solver's error is blamed on each store whose discrepancy is over this fraction of the largest.
const CULPRIT_SHARE: f64 = 0.2;
/// A modulated store is blamed if its discrepancy is over this fraction of the residual.
const MODULATION_SHARE: f64 = 0.01;
/// The rounding in any power, as a fraction of the largest power in the model.
const POWER_ROUNDING: f64 = 1e-12;
/// The same for a switch, which leaves a mode only when its flow or effort has clearly passed zero.
const SWITCH_OVERSHOOT: f64 = 1e-6;

impl Ledger<'_> {
    pub fn close(self, settings: &Settings) -> Audit {
        let graph = self.program.graph;
        let totals = self.balance();
        let scale = self.scale();
        let mut judged = Reading { time: f64::INFINITY, scale, residual: totals.residual, noise: self.noise.energy() };
        let before_blow_up = self.growth.before_blow_up();
        let mut faults = self.energy_adding_events(|time| {
            before_blow_up
                .filter(|before_blow_up| time <= before_blow_up.time)
                .map_or(scale, |before_blow_up| before_blow_up.scale)
        });
        // A modulated store may borrow any amount for a while.
        let is_modulated = self.program.system.stores.iter().any(|store| store.is_modulated);
        let hidden = before_blow_up.into_iter().chain(self.growth.spike().filter(|_| !is_modulated));
        for reading in hidden {
            if !judged.exceeds(settings.audit_tolerance) && reading.exceeds(settings.audit_tolerance) {
                judged = reading;
            }
        }
        // A milliohm turns the last digit of a voltage into a current, and a long run turns that into an energy.
        let may_be_rounding =
            settings.solver == Solver::Auto && !is_modulated && judged.residual.abs() <= self.noise.most_energy();
        let has_moved = scale > MIN_SWING * self.most_stored;
        let doubt = (judged.exceeds(settings.audit_tolerance) && may_be_rounding && has_moved).then(|| {
            let message = format!(
                "rounding in the powers can account for the residual of {} J, so the audit can tell nothing finer",
                rounded(judged.residual.abs(), 2)
            );
            Diagnostic::warning(Code::Approximate, message).with_hint("audit a shorter run, around what happens")
        });
        if judged.exceeds(settings.audit_tolerance) && !may_be_rounding {
            faults.push(self.imbalance(judged, settings));
        } else if judged.share() > settings.audit_tolerance && doubt.is_none() {
            // The swing is only noise too, and their ratio means nothing.
            judged.residual = 0.0;
        }
        let relative_residual = judged.share();
        let is_balanced = faults.is_empty();
        faults.extend(self.records.iter().filter_map(|record| self.active_resistor(record)));
        let warning = self.borrowed_work(judged.noise.max(scale * settings.audit_tolerance)).filter(|_| is_balanced);
        let impulse_warning = self.impulse_warning();
        let residual = match relative_residual {
            _ if doubt.is_some() => "within rounding".into(),
            0.0 => "zero".into(),
            part => format!("{} of the largest swing in energy", rounded(part, 2)),
        };
        let verdict = match faults.first() {
            None => format!("The energy balances: the residual is {residual}."),
            Some((_, fault)) => format!("The audit fails: {}.", fault.message.plain()),
        };
        let is_left_out = |&id: &ElementId| {
            !graph[id].kind.is_junction() && !graph[id].ports.iter().any(|&bond| self.powers.is_audited(bond))
        };
        Audit {
            totals,
            scale,
            relative_residual,
            is_balanced,
            left_out: graph.element_ids().filter(is_left_out).collect(),
            verdict,
            fault_time: faults.iter().map(|fault| fault.0).reduce(f64::min),
            culprits: self.culprits(&faults),
            diagnostics: faults
                .into_iter()
                .map(|fault| fault.1)
                .chain(warning)
                .chain(impulse_warning)
                .chain(doubt)
                .collect(),
            history: self.history,
            accounts: self.records.into_iter().map(|record| record.account).collect(),
        }
    }

    /// The largest swing in any element's energy so far.
    pub(super) fn scale(&self) -> f64 {
        largest(self.records.iter().map(|record| record.range.1 - record.range.0)).max(MIN_SWING * self.most_stored)
    }

    fn culprits(&self, faults: &[(f64, Diagnostic)]) -> Vec<ElementId> {
        let graph = self.program.graph;
        let gap = |record: &ElementRecord| (record.account.energy - record.received).abs();
        let widest = largest(self.records.iter().map(gap));
        let is_named = |name: &String| faults.iter().any(|fault| fault.1.elements.contains(name));
        let is_by_solver = faults.iter().any(|fault| fault.1.elements.is_empty());
        let events = graph.events.iter().filter(|event| is_named(&event.name));
        let set = Vec::from_iter(events.flat_map(|event| &event.set).filter_map(|(target, _)| match target {
            Term::Variable(variable) => Some(variable.element),
            _ => None,
        }));
        let is_culprit = |record: &&ElementRecord| {
            is_named(self.name(record))
                || set.contains(&record.account.element)
                || (is_by_solver && gap(record) > CULPRIT_SHARE * widest)
        };
        self.records.iter().filter(is_culprit).map(|record| record.account.element).collect()
    }

    fn energy_adding_events(&self, scale_at: impl Fn(f64) -> f64) -> Vec<(f64, Diagnostic)> {
        let events = self.added.iter().zip(&self.program.graph.events);
        let events = events.filter(|(added, _)| added.1.is_some_and(|time| added.0 > ROUNDING * scale_at(time)));
        let faults = events.filter_map(|(&(energy, time), event)| {
            let name = &event.name;
            let when = at_time(time?);
            let message = format!("the event `{name}` adds {} J of energy, starting at {when}", rounded(energy, 4));
            let hint = "an impact can only lose energy. If something drives the change, model it as a source";
            Some((
                time?,
                Diagnostic::error(Code::EnergyImbalance, message).naming([name]).at(["events", name]).with_hint(hint),
            ))
        });
        faults.collect()
    }

    fn imbalance(
        &self,
        Reading { time: until, scale, residual, .. }: Reading,
        settings: &Settings,
    ) -> (f64, Diagnostic) {
        let allowed = settings.audit_tolerance * scale;
        let system = self.program.system;
        let time = self.first_over(allowed).unwrap_or(until);
        // Rows fall inside steps, and their number must not move the time.
        let step = settings.solver.fixed_order().and(settings.step);
        let time = step.map_or(time, |step| (time / step - 1e-7).ceil() * step);
        let amount = format!(
            "{} {} J, which is {} % of the largest swing in energy{}, and is over the tolerance from {}",
            if residual < 0.0 { "makes" } else { "loses" },
            rounded(residual.abs(), 4),
            rounded(100.0 * residual.abs() / scale, 3),
            if until.is_finite() { format!(" up to {}", at_time(until)) } else { String::new() },
            at_time(time)
        );
        let hides_work = |record: &&ElementRecord| {
            record.store.is_some_and(|(index, _)| system.stores[index].is_modulated)
                && (record.account.energy - record.received).abs() > MODULATION_SHARE * residual.abs()
        };
        let names: Vec<&String> = self.records.iter().filter(hides_work).map(|record| self.name(record)).collect();
        if !names.is_empty() {
            let message = format!("the modulation of {} does work that no bond carries: it {amount}", listed(&names));
            return (time, Diagnostic::error(Code::EnergyImbalance, message).naming(names).with_hint(PORT_HINT));
        }
        let (method, hint) = match settings.solver.fixed_order().zip(settings.step) {
            Some((order, step)) => {
                let suggested_step = step * (0.5 * allowed / residual.abs()).powf(1.0 / f64::from(order));
                let other = if order == 1 { "`trapezoid`, `rk4` or `auto`" } else { "`auto`" };
                let method = format!("`{}` with a step of {} s", settings.solver.name(), rounded(step, 4));
                (method, format!("use a step of about {} s, or the solver {other}", rounded(suggested_step, 1)).into())
            }
            None => {
                let other = if settings.solver == Solver::Bdf {
                    ", or use `rk45`, which keeps an oscillation's energy better"
                } else {
                    ""
                };
                ("the run".into(), text!["tighten ", OptionId::Rtol, " and ", OptionId::Atol, other])
            }
        };
        (time, Diagnostic::error(Code::EnergyImbalance, format!("{method} {amount}")).with_hint(hint))
    }

    fn impulse_warning(&self) -> Option<Diagnostic> {
        let (time, bond) = self.first_resistor_impulse?;
        let graph = self.program.graph;
        let name = &graph[graph[bond].to].name;
        let message = format!(
            "at {}, an impulse goes through `{name}`. Its loss has no bound, so the totals leave out that loss and its \
             supply, and the jumps may be negative",
            at_time(time)
        );
        let warning = Diagnostic::warning(Code::EnergyImbalance, message).naming([name]);
        Some(warning.with_hint("replace the step by a steep ramp"))
    }

    /// Warns of a modulated store that, over whole cycles, gives back the work of its modulation and so leaves no
    /// residual at the end.
    fn borrowed_work(&self, allowed: f64) -> Option<Diagnostic> {
        let time = self.first_over(allowed)?;
        let stores = self.program.system.stores.iter().filter(|store| store.is_modulated);
        let names: Vec<&String> = stores.map(|store| &self.program.graph[store.element].name).collect();
        let message = format!(
            "the energy balances at the end, but not at {}: the modulation of {} does work that no bond carries",
            at_time(time),
            listed(&names)
        );
        let warning = Diagnostic::warning(Code::EnergyImbalance, message).with_hint(PORT_HINT);
        (!names.is_empty()).then(|| warning.naming(names))
    }

    fn active_resistor(&self, record: &ElementRecord) -> Option<(f64, Diagnostic)> {
        let passivity = record.passivity.as_ref()?;
        let is_switch = self.program.graph.modes(record.account.element).is_some();
        let share = if is_switch { SWITCH_OVERSHOOT } else { POWER_ROUNDING };
        let rounding = MIN_DELIVERY * passivity.peak + share * self.peak_power;
        let time = passivity.first_time.filter(|_| passivity.most_delivered > rounding)?;
        let name = self.name(record);
        let ports = &self.program.graph[record.account.element].ports;
        let is_thermal = |&bond: &BondId| self.program.graph[bond].domain == Some(Domain::Thermal);
        let violation = match ports.iter().all(is_thermal) {
            true => "passes heat from cold to hot".into(),
            false => format!("delivers power, up to {} W", rounded(passivity.most_delivered, 4)),
        };
        let noun = self.program.graph.noun(record.account.element);
        let message = format!("the {noun} `{name}` {violation}, starting at {}", at_time(time));
        let hint = "a resistor's effort and flow must have the same sign. Check the sign of its value or law";
        Some((time, Diagnostic::error(Code::ActiveResistor, message).naming([name]).with_hint(hint)))
    }

    fn name(&self, record: &ElementRecord) -> &String {
        &self.program.graph[record.account.element].name
    }
}

pub fn overflow(time: f64) -> Failure {
    Diagnostic::error(Code::NotFinite, format!("at {}, the energies are too large for floating point", at_time(time)))
        .into()
}
