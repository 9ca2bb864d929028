//! Diodes: SPICE's junction, with its breakdown, charge, knees and temperature, and LTspice's diode of straight lines.

use halfarrow_model::Kind;
use halfarrow_model::diagnostic::Code;
use halfarrow_symbolic::Function::{Exp, Log, Min, Ramp, Sqrt, Tanh};

use super::arguments::Arguments;
use super::circuit::{Circuit, element, with_law};
use super::junction::{Depletion, Exponential, VOLTS_PER_KELVIN, ZERO_CELSIUS};
use super::scope::At;
use super::term::Term;
use super::{Dialect, Fault};

const REFERENCE_TEMPERATURE: f64 = 300.15;

/// One diode's model at its temperature. Temperatures are in kelvin.
struct Junction<'a> {
    at: At<'a>,
    model: Arguments<'a>,
    /// Its area times the number of its copies.
    size: Term,
    copies: Term,
    temperature: Term,
    nominal: Term,
}

impl<'a> Circuit<'a> {
    pub fn add_diode(&mut self, arguments: &mut Arguments<'a>) -> Result<(), Fault> {
        let at = arguments.at;
        let mut nodes = self.two_nodes(arguments)?;
        let mut model = self.find_model(arguments.word("the name of a `.model`")?, "d", at)?.1;
        // This only helps SPICE to find the operating point.
        arguments.flag("off");
        let area = self.take_or(&mut model, "area", 1.0)?;
        let area = self.next(arguments)?.unwrap_or(area);
        let copies = self.copies(arguments)?;
        let size = self.take_or(arguments, "area", area)? * &copies;
        let temperature = self.temperature(arguments)? + ZERO_CELSIUS;
        let nominal =
            self.take_or(&mut model, "tnom tref t_measured", self.settings.nominal_temperature.clone())? + ZERO_CELSIUS;
        let initial = self.take(arguments, "ic")?;
        let mut junction = Junction { at, model, size, copies, temperature, nominal };
        if junction.model.has("ron roff vfwd vrev rrev") {
            let current = self.straight_current(&mut junction)?;
            self.add_whole(at, nodes, with_law(Kind::R, format!("f = {current}")));
            return junction.model.finish();
        }
        let name = self.device_name(at);
        let drift = self.drift(&mut junction, "trs trs1", "trs2")?;
        if let Some(resistance) = self.take_nonzero(&mut junction.model, "rs")? {
            let resistor = element(Kind::R, Some(&(resistance * drift / &junction.size)));
            nodes[0] = self.behind(nodes[0], &format!("{name}_rs"), String::new(), resistor);
        }
        let depletion = self.depletion(&mut junction)?;
        let transit_time = self.take_nonzero(&mut junction.model, "tt")?.unwrap_or(0.0.into())
            * self.drift(&mut junction, "ttt1", "ttt2")?;
        let has_charge = [&transit_time, &depletion.capacitance].iter().any(|term| term.number() != Some(0.0));
        let exponential = if has_charge { Exponential::Plain } else { Exponential::Limited };
        let current = self.junction_current(&mut junction, &depletion, exponential)?;
        self.add_whole(at, nodes, with_law(Kind::R, format!("f = {current}")));
        let charge = depletion.charge() + transit_time * current;
        if has_charge {
            self.add_branch(
                &format!("{name}_charge"),
                self.device_key(at),
                nodes,
                with_law(Kind::C, format!("q = {charge}")),
            )
            .initial = initial;
        }
        junction.model.allow("level", 1.0);
        // This differs from the first only in keys that are read or refused by name.
        junction.model.allow("level", 2.0);
        junction.model.allow("tlev tlevc jsw cjp cjsw pj tbv2 tikf", 0.0);
        // These shape only the parts that are zero.
        junction.model.take("php mjsw fcs ns");
        junction.model.finish()
    }

    /// A quadratic in the rise of temperature.
    fn drift(&mut self, junction: &mut Junction<'a>, linear: &str, quadratic: &str) -> Result<Term, Fault> {
        let rise = &junction.temperature - &junction.nominal;
        Ok(1.0
            + self.take_or(&mut junction.model, linear, 0.0)? * &rise
            + self.take_or(&mut junction.model, quadratic, 0.0)? * rise.pow(2.0))
    }

    fn named(
        &mut self,
        junction: &mut Junction<'a>,
        suffix: &str,
        keys: &str,
        default: impl Into<Term>,
    ) -> Result<Term, Fault> {
        let value = self.take_or(&mut junction.model, keys, default)?;
        if value.value.is_some_and(|value| value <= 0.0) {
            return Err(junction
                .model
                .at
                .card
                .error(Code::OutOfRange, &format!("its `{}` must be positive", &suffix[1..])));
        }
        Ok(self.device_parameter(junction.at, suffix, value))
    }

    fn junction_current(
        &mut self,
        junction: &mut Junction<'a>,
        depletion: &Depletion,
        exponential: Exponential,
    ) -> Result<Term, Fault> {
        let is_ngspice = self.deck.dialect == Dialect::Ngspice;
        let voltage = Term::variable("e");
        let thermal = &junction.temperature * VOLTS_PER_KELVIN;
        let saturation = self.named(junction, "_Is", "is js", 1e-14)?;
        let emission = self.named(junction, "_N", "n", 1.0)?;
        let model = &mut junction.model;
        let ratio = &junction.temperature / &junction.nominal;
        let growth = (&ratio - 1.0) * self.take_or(model, "eg", 1.11)? / &thermal
            + self.take_or(model, "xti", 3.0)? * ratio.apply(Log);
        let heated = |current: Term, emission: &Term| current * &junction.size * (&growth / emission).apply(Exp);
        let saturation = heated(saturation, &emission);
        let mut current = exponential.shockley(&saturation, &voltage, &(&emission * &thermal));

        let recombination_emission = self.take_or(model, "nr", if is_ngspice { 1.0 } else { 2.0 })?;
        let recombination = self.take_nonzero(model, "isr")?.map_or(0.0.into(), |scale| {
            let scale = heated(scale, &recombination_emission);
            // ngspice cuts it off at three slopes in reverse. A smooth cut keeps the law of the charge easy to invert.
            let share = if is_ngspice {
                ((&voltage / (&emission * &thermal) + 3.0).apply(Tanh) + 1.0) / 2.0
            } else {
                1.0.into()
            };
            let generation = ((1.0 - &voltage / &depletion.potential).pow(2.0) + 0.005).pow(&depletion.grading / 2.0);
            exponential.shockley(&scale, &voltage, &(recombination_emission * &thermal)) * generation * share
        });
        // The root is that of the current's size, rounded off below the leak or a nanoampere.
        let past_knee = |current: Term, knee: Term| {
            let knee = knee * &junction.size;
            let rounding = (saturation.value.unwrap_or(1e-14).max(1e-9) / knee.value.unwrap_or(1.0)).powi(2);
            &current / (1.0 + ((&current / knee).pow(2.0) + rounding).pow(0.25))
        };
        current = match self.take_nonzero(model, "ikf ik")? {
            Some(knee) if is_ngspice => past_knee(current + recombination, knee),
            Some(knee) => &current / (1.0 + &current / (knee * &junction.size)).apply(Sqrt) + recombination,
            None => current + recombination,
        };

        let rise = &junction.temperature - &junction.nominal;
        let slope = self.take_or(model, "nbv", if is_ngspice { emission } else { 1.0.into() })? * &thermal;
        let test_current = self.take_or(model, "ibv ib", if is_ngspice { 1e-3 } else { 1e-10 })? * &junction.copies;
        // PSpice's keys, which ngspice does not read.
        model.take(if is_ngspice { "ibvl nbvl tbv1 tbv2 tikf" } else { "" });
        let low_current = self.take_or(model, "ibvl", 0.0)? * &junction.size;
        let low_slope = self.take_or(model, "nbvl", 1.0)? * &thermal;
        let shift = self.take_or(model, "tcv", 0.0)? * &rise;
        let stretch = 1.0 + self.take_or(model, "tbv1", 0.0)? * rise;
        let reverse_knee = self.take_nonzero(model, "ikr")?;
        if let Some(rating) = self.take(model, "bv")? {
            let rating = self.device_parameter(junction.at, "_BV", rating) * stretch - shift;
            current = current - &low_current * exponential.of(-(&voltage + &rating) / low_slope, &low_current);
            // SPICE moves the knee so that the test current flows at the rated voltage, unless the leak alone is more.
            let excess = |knee: &Term| &test_current / &saturation + 1.0 - knee / &thermal;
            let knee = match excess(&rating).value {
                Some(excess) if excess < 1.0 => rating,
                _ => &rating - &slope * excess(&(&rating - &slope * excess(&rating).apply(Log))).apply(Log),
            };
            let knee = self.device_parameter(junction.at, "_knee", knee);
            let breakdown = &saturation * exponential.of(-(&voltage + knee) / slope, &saturation);
            current = current - reverse_knee.map_or(breakdown.clone(), |knee| past_knee(breakdown, knee));
        }
        Ok(current + &self.settings.least_conductance * voltage)
    }

    fn depletion(&mut self, junction: &mut Junction<'a>) -> Result<Depletion, Fault> {
        // The limits on the grading and the potential are ngspice's.
        let grading =
            (self.take_or(&mut junction.model, "m mj", 0.5)? * self.drift(junction, "tm1", "tm2")?).with(Min, 0.9);
        let model = &mut junction.model;
        let limit = self.take_or(model, "fc", 0.5)?;
        let mut potential = self.take_or(model, "vj pb", 1.0)?;
        let capacitance = self.take_nonzero(model, "cjo cj0 cj")?;
        let mut capacitance =
            capacitance.map_or(0.0.into(), |value| self.device_parameter(junction.at, "_Cjo", value)) * &junction.size;
        if junction.temperature != junction.nominal {
            let reference =
                (&potential - band_gap_shift(&junction.nominal)) * REFERENCE_TEMPERATURE / &junction.nominal;
            let heated =
                band_gap_shift(&junction.temperature) + &reference * &junction.temperature / REFERENCE_TEMPERATURE;
            let factor = |temperature: &Term, potential: &Term| {
                1.0 + &grading * ((temperature - REFERENCE_TEMPERATURE) * 4e-4 - potential / &reference + 1.0)
            };
            capacitance = capacitance * factor(&junction.temperature, &heated) / factor(&junction.nominal, &potential);
            potential = heated;
        }
        if (&potential * &limit).value.is_some_and(|corner| corner > 1.0) && self.deck.dialect == Dialect::Ngspice {
            potential = 1.0 / limit.clone();
        }
        Ok(Depletion { capacitance, potential, grading, limit })
    }

    fn straight_current(&mut self, junction: &mut Junction<'a>) -> Result<Term, Fault> {
        if self.deck.dialect != Dialect::Ltspice {
            let fault = junction
                .model
                .at
                .card
                .error(Code::Unsupported, "this is LTspice's diode, whose values ngspice would not read");
            return Err(fault.with_hint(super::dialect::hint()).into());
        }
        let voltage = Term::variable("e");
        let on = self.named(junction, "_Ron", "ron", 1.0)?;
        let off = self.named(junction, "_Roff", "roff", 1.0 / self.settings.least_conductance.clone())?;
        let model = &mut junction.model;
        let corner = |excess: Term, width: Option<Term>| match width.map(|width| width / 2.0) {
            Some(half) => (excess - &half).rounded_ramp(&half),
            None => excess.apply(Ramp),
        };
        let forward = corner(&voltage - self.take_or(model, "vfwd", 0.0)?, self.take_nonzero(model, "epsilon")?);
        let mut current = &voltage / &off + forward * (1.0 / on.clone() - 1.0 / off.clone());
        let resistance = self.take_or(model, "rrev", on)?;
        let width = self.take_nonzero(model, "revepsilon")?;
        if let Some(rating) = self.take(model, "vrev")? {
            current = current - corner(-(voltage + rating), width) * (1.0 / resistance - 1.0 / off);
        }
        Ok(current * &junction.size)
    }
}

/// How far silicon's band gap moves a junction's potential, from the reference temperature.
fn band_gap_shift(temperature: &Term) -> Term {
    let ratio = temperature / REFERENCE_TEMPERATURE;
    let gap = 1.16 - temperature.pow(2.0) * 7.02e-4 / (temperature + 1108.0);
    gap - &ratio * 1.115_087_7 - temperature * (3.0 * VOLTS_PER_KELVIN) * ratio.apply(Log)
}
