//! Bipolar transistors by Gummel and Poon, and JFETs by Shichman and Hodges, as the macromodels of op-amps have them.
//!
//! Each is two junctions from its controlling terminal, and a current between the other two that their voltages modulate.

use halfarrow_model::{Element, Kind};
use halfarrow_symbolic::Function::{Abs, Exp, Ramp, Sqrt};

use super::Fault;
use super::arguments::Arguments;
use super::circuit::{Circuit, element, with_law};
use super::junction::{Depletion, Exponential, VOLTS_PER_KELVIN, ZERO_CELSIUS};
use super::scope::At;
use super::term::Term;

/// These act only away from the model's own temperature.
const THERMAL_KEYS: &str = "eg xti xtb tre1 tre2 trb1 trb2 trc1 trc2 trm1 trm2 tcv bex betatce vtotc";
const RATINGS: &str = "vceo icrating vbe_max vbc_max vce_max";

/// The places of the terminals, which in a JFET are the drain, the gate and the source.
const COLLECTOR: usize = 0;
const BASE: usize = 1;
const EMITTER: usize = 2;

struct Transistor<'a> {
    at: At<'a>,
    model: Arguments<'a>,
    /// Behind their resistances.
    nodes: [usize; 3],
    /// A PNP or a p-channel device has every branch turned round.
    is_turned: bool,
    size: Term,
    thermal_voltage: Term,
    exponential: Exponential,
}

struct BipolarJunction {
    voltage: Term,
    /// The voltage for each factor of e in its current.
    slope: Term,
    depletion: Depletion,
    transit_time: Term,
    knee: Option<Term>,
    early_voltage: Option<Term>,
}

impl<'a> Circuit<'a> {
    pub fn add_transistor(&mut self, letter: char, arguments: &mut Arguments<'a>) -> Result<(), Fault> {
        let at = arguments.at;
        let [first, second] = self.two_nodes(arguments)?;
        let mut nodes = [first, second, self.node(arguments.word("its third node")?, at.scope)];
        // With no capacitance to it, the substrate takes no part.
        if letter == 'q' && arguments.words.get(1).is_some_and(|word| self.has_model(word, at.scope)) {
            arguments.words.pop_front();
        }
        let (types, resistances) =
            if letter == 'q' { ("npn pnp", ["rc", "rb", "re"]) } else { ("njf pjf", ["rd", "", "rs"]) };
        let (kind, mut model) = self.find_model(arguments.word("the name of a `.model`")?, types, at)?;
        arguments.flag("off");
        let area = self.next(arguments)?.unwrap_or(1.0.into());
        let size = self.take_or(arguments, "area", area)? * self.copies(arguments)?;
        let thermal_voltage = self.nominal_thermal_voltage(arguments, &mut model)?;
        for (node, key) in nodes.iter_mut().zip(resistances) {
            if let Some(resistance) = self.take_nonzero(&mut model, key)? {
                let resistor = element(Kind::R, Some(&(resistance / &size)));
                *node = self.behind(*node, &format!("{}_{key}", self.device_name(at)), String::new(), resistor);
            }
        }
        // A transistor has no one current to read.
        self.devices.remove(&self.device_key(at));
        let exponential =
            if model.has("cje cgs") && model.has("cjc cgd") { Exponential::Plain } else { Exponential::Limited };
        let mut transistor =
            Transistor { at, model, nodes, is_turned: kind.starts_with('p'), size, thermal_voltage, exponential };
        if letter == 'q' {
            self.add_bipolar(&mut transistor)?
        } else {
            self.add_field_effect(&mut transistor)?
        }
        let mut model = transistor.model;
        model.take(THERMAL_KEYS);
        model.take(RATINGS);
        model.take("vjs mjs");
        model.allow("level xcjc b", 1.0);
        model.allow("cjs ccs ptf irb", 0.0);
        model.finish()
    }

    /// A transistor is modelled only at its model's own temperature.
    pub fn nominal_thermal_voltage(
        &mut self,
        arguments: &mut Arguments<'a>,
        model: &mut Arguments<'a>,
    ) -> Result<Term, Fault> {
        let temperature = self.temperature(arguments)?;
        let nominal = self.take_or(model, "tnom", self.settings.nominal_temperature.clone())?;
        if !self.rely_on(&(&temperature - nominal), 0.0) {
            return Err(arguments.at.card.unsupported("a transistor at another temperature than its model's"));
        }
        Ok((temperature + ZERO_CELSIUS) * VOLTS_PER_KELVIN)
    }

    fn add_bipolar(&mut self, transistor: &mut Transistor<'a>) -> Result<(), Fault> {
        // For the junction to the emitter, and that to the collector.
        const KEYS: [[&str; 10]; 2] = [
            ["nf", "bf", "ise", "ne", "ikf ik", "var vb", "tf", "cje", "vje pe", "mje me"],
            ["nr", "br", "isc", "nc", "ikr", "vaf va", "tr", "cjc", "vjc pc", "mjc mc"],
        ];
        let saturation = self.take_or(&mut transistor.model, "is", 1e-16)?;
        let saturation = self.device_parameter(transistor.at, "_Is", saturation) * &transistor.size;
        let limit = self.take_or(&mut transistor.model, "fc", 0.5)?;
        let own_voltage = Term::variable("e");
        let exponential = transistor.exponential;
        let mut junctions = Vec::new();
        for (keys, (side, default_gain, default_leak_emission)) in
            KEYS.into_iter().zip([(EMITTER, 100.0, 1.5), (COLLECTOR, 1.0, 2.0)])
        {
            let [
                emission,
                gain,
                leak,
                leak_emission,
                knee,
                early_voltage,
                transit_time,
                capacitance,
                potential,
                grading,
            ] = keys;
            let Transistor { model, size, thermal_voltage, .. } = transistor;
            let slope = self.take_or(model, emission, 1.0)? * &*thermal_voltage;
            let leak = self.take_or(model, leak, 0.0)? * &*size;
            let leak_slope = self.take_or(model, leak_emission, default_leak_emission)? * &*thermal_voltage;
            let ideal = exponential.shockley(&saturation, &own_voltage, &slope);
            let base_current = &ideal / self.take_or(model, gain, default_gain)?
                + exponential.shockley(&leak, &own_voltage, &leak_slope);
            let depletion = Depletion {
                capacitance: self.take_or(model, capacitance, 0.0)? * &*size,
                potential: self.take_or(model, potential, 0.75)?,
                grading: self.take_or(model, grading, 0.33)?,
                limit: limit.clone(),
            };
            junctions.push(BipolarJunction {
                slope,
                depletion,
                transit_time: self.take_or(model, transit_time, 0.0)?,
                knee: self.take_nonzero(model, knee)?.map(|knee| knee * &*size),
                early_voltage: self.take_nonzero(model, early_voltage)?,
                voltage: self.add_junction(transistor, side, base_current),
            });
        }
        let [emitter, collector] = [&junctions[0], &junctions[1]];
        let current =
            |junction: &BipolarJunction, voltage: &Term| exponential.shockley(&saturation, voltage, &junction.slope);
        // The reciprocal of the normalised base charge.
        let share = |emitter_voltage: &Term| {
            let mut early = Term::from(1.0);
            let mut injection = Term::from(0.0);
            for (junction, voltage) in [(emitter, emitter_voltage), (collector, &collector.voltage)] {
                early = early - junction.early_voltage.as_ref().map_or(0.0.into(), |scale| voltage / scale);
                injection =
                    injection + junction.knee.as_ref().map_or(0.0.into(), |knee| current(junction, voltage) / knee);
            }
            early * (2.0 / (1.0 + (1.0 + injection * 4.0).apply(Sqrt)))
        };
        let transport =
            (current(emitter, &emitter.voltage) - current(collector, &collector.voltage)) * share(&emitter.voltage);
        self.add_part(transistor, "transport", [COLLECTOR, EMITTER], element(Kind::Sf, Some(&transport)));
        let forward = current(emitter, &own_voltage);
        let stored = self.transit_factor(transistor, &forward, &collector.voltage)? * forward * share(&own_voltage);
        self.add_charge(transistor, EMITTER, emitter.depletion.charge() + &emitter.transit_time * stored);
        let stored = current(collector, &own_voltage);
        self.add_charge(transistor, COLLECTOR, collector.depletion.charge() + &collector.transit_time * stored);
        Ok(())
    }

    /// How the forward transit time grows with the current, and with the voltage from the base to the collector.
    fn transit_factor(
        &mut self,
        transistor: &mut Transistor<'a>,
        current: &Term,
        voltage: &Term,
    ) -> Result<Term, Fault> {
        let Transistor { model, size, .. } = transistor;
        let by_voltage =
            self.take_nonzero(model, "vtf")?.map_or(1.0.into(), |scale| (voltage / (scale * 1.44)).apply(Exp));
        let by_current =
            self.take_nonzero(model, "itf")?.map_or(1.0.into(), |knee| (current / (current + knee * &*size)).pow(2.0));
        Ok(1.0 + self.take_or(model, "xtf", 0.0)? * by_voltage * by_current)
    }

    fn add_field_effect(&mut self, transistor: &mut Transistor<'a>) -> Result<(), Fault> {
        let Transistor { model, size, thermal_voltage, exponential, .. } = transistor;
        let gate_current =
            exponential.shockley(&(self.take_or(model, "is", 1e-14)? * &*size), &Term::variable("e"), thermal_voltage);
        let threshold = self.take_or(model, "vto vt0", -2.0)?;
        let gain = self.take_or(model, "beta", 1e-4)? * &*size;
        let modulation = self.take_or(model, "lambda", 0.0)?;
        let potential = self.take_or(model, "pb", 1.0)?;
        let limit = self.take_or(model, "fc", 0.5)?;
        for (side, key) in [(EMITTER, "cgs"), (COLLECTOR, "cgd")] {
            let capacitance = self.take_or(&mut transistor.model, key, 0.0)? * &transistor.size;
            let depletion =
                Depletion { capacitance, potential: potential.clone(), grading: 0.5.into(), limit: limit.clone() };
            self.add_charge(transistor, side, depletion.charge());
        }
        let [source, drain] =
            [EMITTER, COLLECTOR].map(|side| self.add_junction(transistor, side, gate_current.clone()));
        let opening = |voltage: &Term| (voltage - &threshold).apply(Ramp).pow(2.0);
        let volt = Term::unit("V");
        let length = 1.0 + modulation * (&source - &drain).apply(Abs) / &volt;
        let current = gain * length * (opening(&source) - opening(&drain)) / volt.pow(2.0) * Term::unit("A");
        self.add_part(transistor, "channel", [COLLECTOR, EMITTER], element(Kind::Sf, Some(&current)));
        Ok(())
    }

    /// From the base or gate to the terminal at `side`. Returns its voltage.
    fn add_junction(&mut self, transistor: &Transistor, side: usize, current: Term) -> Term {
        let law = format!("f = {}", current + &self.settings.least_conductance * Term::variable("e"));
        let name = self.add_part(transistor, transistor.junction_name(side), [BASE, side], with_law(Kind::R, law));
        Term::variable(&format!("{name}.e"))
    }

    fn add_charge(&mut self, transistor: &Transistor, side: usize, charge: Term) {
        if charge.varies() {
            let suffix = format!("{}_charge", transistor.junction_name(side));
            self.add_part(transistor, &suffix, [BASE, side], with_law(Kind::C, format!("q = {charge}")));
        }
    }

    fn add_part(&mut self, transistor: &Transistor, suffix: &str, [from, to]: [usize; 2], element: Element) -> String {
        let nodes = if transistor.is_turned { [to, from] } else { [from, to] }.map(|place| transistor.nodes[place]);
        self.add_branch(&format!("{}_{suffix}", self.device_name(transistor.at)), String::new(), nodes, element)
            .name
            .clone()
    }
}

impl Transistor<'_> {
    fn junction_name(&self, side: usize) -> &'static str {
        let names = if self.at.card.keyword().starts_with('q') { ["bc", "be"] } else { ["gd", "gs"] };
        names[usize::from(side == EMITTER)]
    }
}
