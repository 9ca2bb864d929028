//! MOSFETs of level 1, by Shichman and Hodges, as the macromodels of op-amps and power switches have them.
//!
//! Each is a junction from the bulk to the source and to the drain, and a channel that the gate modulates.

use halfarrow_model::{Element, Kind};
use halfarrow_symbolic::Function::{Abs, Ramp};

use super::Fault;
use super::arguments::Arguments;
use super::circuit::{Circuit, element, with_law};
use super::junction::{Depletion, Exponential};
use super::term::Term;

/// The width and the length, where neither is given.
const USUAL_SIZE: f64 = 1e-4;

impl<'a> Circuit<'a> {
    pub fn add_mosfet(&mut self, arguments: &mut Arguments<'a>) -> Result<(), Fault> {
        let at = arguments.at;
        let [mut drain, gate] = self.two_nodes(arguments)?;
        let [mut source, bulk] = self.two_nodes(arguments)?;
        let Some(name) = arguments.words.pop_front() else {
            return Err(at.card.unsupported("a MOSFET with three nodes"));
        };
        let (kind, mut model) = self.find_model(name, "nmos pmos", at)?;
        model.allow("level", 1.0);
        if model.has("level") {
            return Err(at.card.unsupported("a MOSFET of a level above 1"));
        }
        arguments.flag("off");
        let copies = self.copies(arguments)?;
        let width = self.take_or(arguments, "w", USUAL_SIZE)?;
        let length = self.take_or(arguments, "l", USUAL_SIZE)? - self.take_or(&mut model, "ld", 0.0)? * 2.0;
        let thermal_voltage = self.nominal_thermal_voltage(arguments, &mut model)?;
        let name = self.device_name(at);
        for (node, key) in [(&mut drain, "rd"), (&mut source, "rs")] {
            if let Some(resistance) = self.take_nonzero(&mut model, key)? {
                let resistor = element(Kind::R, Some(&(resistance / &copies)));
                *node = self.behind(*node, &format!("{name}_{key}"), String::new(), resistor);
            }
        }
        // A transistor has no one current to read.
        self.devices.remove(&self.device_key(at));
        // A p-channel device has every branch turned round. It returns the branch's voltage.
        let is_turned = kind == "pmos";
        let add = |circuit: &mut Self, suffix: &str, [from, to]: [usize; 2], element: Element| {
            if from == to {
                return Term::from(0.0);
            }
            let nodes = if is_turned { [to, from] } else { [from, to] };
            let branch = circuit.add_branch(&format!("{name}_{suffix}"), String::new(), nodes, element);
            Term::variable(&format!("{}.e", branch.name))
        };

        let own_voltage = Term::variable("e");
        let saturation = self.take_or(&mut model, "is", 1e-14)? * &copies;
        let leak = Exponential::Limited.shockley(&saturation, &own_voltage, &thermal_voltage)
            + &self.settings.least_conductance * &own_voltage;
        let potential = self.take_or(&mut model, "pb", 0.8)?;
        let grading = self.take_or(&mut model, "mj", 0.5)?;
        let limit = self.take_or(&mut model, "fc", 0.5)?;
        let mut junction = |circuit: &mut Self, suffix: &str, node: usize| {
            if let Some(capacitance) = circuit.take_nonzero(&mut model, &format!("c{suffix}"))? {
                let (potential, grading, limit) = (potential.clone(), grading.clone(), limit.clone());
                let charge = Depletion { capacitance: capacitance * &copies, potential, grading, limit }.charge();
                add(circuit, &format!("{suffix}_charge"), [bulk, node], with_law(Kind::C, format!("q = {charge}")));
            }
            Ok::<_, Fault>(add(circuit, suffix, [bulk, node], with_law(Kind::R, format!("f = {leak}"))))
        };
        let over_source = junction(self, "bs", source)?;
        let over_drain = junction(self, "bd", drain)?;
        for (key, node, overlap) in [("cgso", source, &width), ("cgdo", drain, &width), ("cgbo", bulk, &length)] {
            if let Some(capacitance) = self.take_nonzero(&mut model, key)? {
                add(self, key, [gate, node], element(Kind::C, Some(&(capacitance * overlap * &copies))));
            }
        }

        let over_bulk = add(self, "gate", [gate, bulk], with_law(Kind::R, "f = 0".into()));
        let threshold = self.take_or(&mut model, "vto vt0", 0.0)? * if is_turned { -1.0 } else { 1.0 };
        let gain = self.take_or(&mut model, "kp", 2e-5)? * width / length * copies / 2.0;
        let opening = |bulk_voltage: &Term| (&over_bulk + bulk_voltage - &threshold).apply(Ramp).pow(2.0);
        let volt = Term::unit("V");
        let shortening = self.take_or(&mut model, "lambda", 0.0)? * (&over_source - &over_drain).apply(Abs) / &volt;
        let current = gain * (1.0 + shortening) * (opening(&over_source) - opening(&over_drain)) / volt.pow(2.0);
        add(self, "channel", [drain, source], element(Kind::Sf, Some(&(current * Term::unit("A")))));
        // With no body effect, the surface potential takes no part.
        model.allow("gamma", 0.0);
        model.take("phi");
        model.finish()
    }
}
