//! Lcapy's parts. A name's first capitals give the kind, and a value that is left out is the symbol of that name.

use halfarrow_model::text::OptionId;
use halfarrow_model::{Kind, text};
use halfarrow_symbolic::Function::{Cos, GreaterEqual, Step};

use super::Fault;
use super::arguments::Arguments;
use super::circuit::{Circuit, TwoPort, element, with_law};
use super::scope::At;
use super::term::Term;

/// All of Lcapy's kinds that begin like one that is imported, each before those that it begins with.
const KINDS: &str =
    "ADC AM ANT A BAT CCCS CCVS CPE Cable C E FB FS F GY G H I K L NR O P REL RV R SW TF VCCS VCVS VM V W Y Z";
/// Causality is fixed, so an ideal switch has these resistances.
const CLOSED: f64 = 1e-9;
const OPEN: f64 = 1e12;

impl<'a> Circuit<'a> {
    pub fn add_lcapy_part(&mut self, arguments: &mut Arguments<'a>) -> Result<(), Fault> {
        let at @ At { card, .. } = arguments.at;
        let kind = KINDS.split(' ').find(|kind| card.words[0].starts_with(kind)).unwrap_or_default();
        // These are only drawn.
        if kind == "A" || card.comment.split(',').any(|hint| hint.trim() == "nosim") {
            arguments.words.clear();
            return Ok(());
        } else if kind == "K" {
            return self.add_coupling(arguments);
        } else if ["", "ADC", "ANT", "Cable", "FB", "FS", "REL", "RV"].contains(&kind) {
            return Err(card
                .unsupported("a part of this kind")
                .with_hint(text!["the file is read as Lcapy's; if it is SPICE's, say so with ", OptionId::Dialect])
                .into());
        }
        let nodes @ [plus, minus] = self.two_nodes(arguments)?;
        match kind {
            "W" => self.wires.push(nodes),
            "O" | "P" | "VM" => {}
            "AM" => _ = self.add_whole(at, nodes, with_law(Kind::R, "e = 0".into())),
            "R" | "NR" | "Z" | "C" | "L" => {
                let kind = match kind {
                    "C" => Kind::C,
                    "L" => Kind::I,
                    _ => Kind::R,
                };
                let value = self.next(arguments)?;
                let initial =
                    if kind == Kind::R { None } else { self.next(arguments)?.or(self.take(arguments, "ic")?) };
                self.add_linear(kind, nodes, value, initial, at)?;
            }
            "Y" => {
                let conductance = self.value_or_symbol(arguments, "_value")?;
                self.add_linear(Kind::R, nodes, Some(1.0 / conductance), None, at)?;
            }
            // Its admittance is K·s^α.
            "CPE" => {
                let value = self.value_or_symbol(arguments, "_K")?;
                match self.next(arguments)?.map_or(Some(1.0), |power| power.number()) {
                    Some(1.0) => self.add_linear(Kind::C, nodes, Some(value), None, at)?,
                    Some(0.0) => self.add_linear(Kind::R, nodes, Some(1.0 / value), None, at)?,
                    Some(-1.0) => self.add_linear(Kind::I, nodes, Some(1.0 / value), None, at)?,
                    _ => return Err(card.unsupported("a constant-phase element with a fractional power")),
                }
            }
            "V" | "BAT" | "I" => {
                let (kind, unit, nodes) =
                    if kind == "I" { (Kind::Sf, "A", [minus, plus]) } else { (Kind::Se, "V", nodes) };
                let value = self.lcapy_waveform(unit, arguments)?;
                self.add_whole(at, nodes, element(kind, value.as_ref()));
            }
            "E" | "VCVS" => self.add_amplifier(nodes, arguments)?,
            "TF" | "GY" => self.add_two_port(kind == "TF", nodes, arguments)?,
            "SW" => self.add_timed_switch(nodes, arguments)?,
            _ => {
                let (kind, letter, nodes) = match kind {
                    "G" | "VCCS" => (Kind::Sf, 'g', [minus, plus]),
                    "F" | "CCCS" => (Kind::Sf, 'f', nodes),
                    _ => (Kind::Se, 'h', nodes),
                };
                let control = self.control(letter, arguments)?;
                let gain = self.next(arguments)?;
                let value = self.device_parameter(at, "_gain", gain) * control;
                self.add_whole(at, nodes, element(kind, Some(&value)));
            }
        }
        Ok(())
    }

    fn value_or_symbol(&mut self, arguments: &mut Arguments<'a>, suffix: &str) -> Result<Term, Fault> {
        Ok(self.next(arguments)?.unwrap_or_else(|| self.device_parameter(arguments.at, suffix, None)))
    }

    fn lcapy_waveform(&mut self, unit: &str, arguments: &mut Arguments<'a>) -> Result<Option<Term>, Fault> {
        let at = arguments.at;
        let time = Term::variable("t");
        let Some(word) = arguments.words.pop_front() else { return Ok(None) };
        Ok(match &*word.to_lowercase() {
            "dc" => self.next(arguments)?,
            "step" => Some(self.value_or_symbol(arguments, "_size")? * time.apply(Step)),
            "ac" => {
                self.warn(at.card, "a run turns this cosine on at t = 0, where to Lcapy it has always been on; `bode` gives the phasor");
                let size = self.value_or_symbol(arguments, "_size")?;
                let phase = self.next(arguments)?.unwrap_or(0.0.into());
                let speed = self.constant(arguments.words.pop_front().unwrap_or("omega_0"), at)?;
                Some(size * (speed * time + phase).apply(Cos))
            }
            "sin" => {
                let words = Vec::from(std::mem::take(&mut arguments.words));
                Some(self.waveform("sin".into(), &words, arguments)?.0)
            }
            "s" | "noise" if word.starts_with(char::is_lowercase) => {
                return Err(at.card.unsupported("a source of noise, or one given in `s`,"));
            }
            _ => Some(self.expression(word, at)?)
                .map(|value| if value.varies() { value * Term::unit(unit) } else { value }),
        })
    }

    /// After the gain come that of the common mode, and an op-amp's output resistance.
    fn add_amplifier(&mut self, mut nodes: [usize; 2], arguments: &mut Arguments<'a>) -> Result<(), Fault> {
        let at = arguments.at;
        if let Some(word) =
            arguments.words.front().filter(|word| ["fdopamp", "inamp", "noisyopamp", "amp"].contains(word))
        {
            return Err(at.card.unsupported(&format!("`{word}`")));
        }
        let is_op_amp = arguments.flag("opamp");
        let inputs = [arguments.word("what controls it")?, arguments.word("its second controlling node")?];
        let gain = self.next(arguments)?.or(self.take(arguments, "ad")?);
        let common_gain = self.next(arguments)?.or(self.take(arguments, "ac")?).unwrap_or(0.0.into());
        if is_op_amp
            && let Some(resistance) =
                self.next(arguments)?.or(self.take(arguments, "ro")?).filter(|value| value.number() != Some(0.0))
        {
            nodes[0] = self.behind(
                nodes[0],
                &format!("{}_Ro", self.device_name(at)),
                String::new(),
                element(Kind::R, Some(&resistance)),
            );
        }
        let [plus, minus] = inputs.map(|node| self.voltage([node, "0"], at));
        let value = self.device_parameter(at, "_gain", gain) * (&plus - &minus) + common_gain * (plus + minus) / 2.0;
        self.add_whole(at, nodes, element(Kind::Se, Some(&value)));
        Ok(())
    }

    /// The output's nodes come first. A transformer's values are the output's turns and the input's, and a gyrator has
    /// v₂ = −R·i₁.
    fn add_two_port(
        &mut self,
        is_transformer: bool,
        [plus, minus]: [usize; 2],
        arguments: &mut Arguments<'a>,
    ) -> Result<(), Fault> {
        let input = self.two_nodes(arguments)?;
        arguments.flag("core");
        if let Some(word) =
            arguments.words.front().filter(|word| ["tap", "tapcore", "scs", "scss", "sscss"].contains(word))
        {
            return Err(arguments.at.card.unsupported(&format!("a transformer with `{word}`")));
        } else if is_transformer && arguments.words.len() > 2 {
            return Err(arguments.at.card.unsupported("a transformer with more than two windings"));
        }
        let value = self.value_or_symbol(arguments, "_value")?;
        let element = match is_transformer {
            true => element(Kind::TF, Some(&(self.next(arguments)?.unwrap_or(1.0.into()) / value))),
            false => element(Kind::GY, Some(&-value)),
        };
        let name = self.device_name(arguments.at);
        let first = self.branches.len();
        self.add_branch(&format!("{name}_in"), String::new(), input, element.clone());
        // Power leaves by the second port, so its branch is turned round.
        self.add_branch(&format!("{name}_out"), String::new(), [minus, plus], element.clone());
        self.two_ports.push(TwoPort { name, branches: [first, first + 1], element });
        Ok(())
    }

    /// It is thrown at the given time, or at 0. A changeover switch goes from its second node to its third.
    fn add_timed_switch(&mut self, nodes: [usize; 2], arguments: &mut Arguments<'a>) -> Result<(), Fault> {
        let at = arguments.at;
        let third =
            if arguments.flag("spdt") { Some(self.node(arguments.word("its third node")?, at.scope)) } else { None };
        let opens = arguments.flag("nc") || third.is_some();
        arguments.flag("no push");
        let is_thrown = Term::variable("t").with(GreaterEqual, self.next(arguments)?.unwrap_or(0.0.into()));
        let contact = |opens| {
            element(Kind::R, Some(&if opens { is_thrown.choose(OPEN, CLOSED) } else { is_thrown.choose(CLOSED, OPEN) }))
        };
        self.add_whole(at, nodes, contact(opens));
        if let Some(third) = third {
            self.add_whole(at, [nodes[0], third], contact(false));
        }
        Ok(())
    }
}
