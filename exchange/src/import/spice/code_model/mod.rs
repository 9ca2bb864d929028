//! The analog code models of ngspice's XSPICE: blocks that turn inputs into an output, and analog switches.

mod blocks;
mod ports;

use halfarrow_model::Kind;
use halfarrow_model::diagnostic::{Code, excerpt};
use halfarrow_symbolic::Function::{Max, Min};

use self::ports::Ports;
use super::arguments::Arguments;
use super::circuit::{Circuit, GROUND, element};
use super::switch::smooth_resistance;
use super::term::Term;
use super::{Fault, is_among};

const BLOCKS: &str = "gain summer mult divide limit pwl int d_dt s_xfer sine triangle";
const SWITCHES: &str = "aswitch pswitch";

impl<'a> Circuit<'a> {
    pub fn add_code_model(&mut self, arguments: &mut Arguments<'a>) -> Result<(), Fault> {
        let at = arguments.at;
        let name = arguments.words.pop_back().unwrap_or_default();
        let Some(kind) = self.model_type(name, at.scope) else {
            return Err(at.card.unsupported("a device of this kind, with no `.model`,"));
        };
        if !is_among(BLOCKS, &kind) && !is_among(SWITCHES, &kind) {
            let hint = format!("the code models are {}", format!("{BLOCKS} {SWITCHES}").replace(' ', ", "));
            return Err(at.card.unsupported(&format!("the code model `{}`", excerpt(&kind))).with_hint(hint).into());
        } else if self.scopes[at.scope].copies.value != Some(1.0) {
            return Err(at.card.unsupported("a code model inside an instance with an `m`"));
        }
        let mut model = self.find_model(name, &kind, at)?.1;
        let mut ports = Ports::new(at, arguments.words.drain(..));
        // It has no one current to read.
        self.devices.remove(&self.device_key(at));
        if is_among(SWITCHES, &kind) {
            self.add_analog_switch(&kind, &mut ports, &mut model)?;
        } else {
            let output = self.block_output(&kind, &mut ports, &mut model)?;
            self.has_formula = true;
            let port = ports.kind("%v");
            let (source, unit) = match &*port {
                "%v" | "%vd" => (Kind::Se, "V"),
                "%i" | "%id" => (Kind::Sf, "A"),
                _ => return Err(ports.unsupported(&port)),
            };
            let nodes = ports.nodes(&port)?.map(|word| self.node(&word, at.scope));
            self.add_whole(at, nodes, element(source, Some(&(output * Term::unit(unit)))));
        }
        if ports.words.is_empty() { model.finish() } else { Err(ports.mismatch()) }
    }

    fn add_analog_switch(&mut self, kind: &str, ports: &mut Ports<'a>, model: &mut Arguments<'a>) -> Result<(), Fault> {
        let at = ports.at;
        let conducting_port = |circuit: &mut Self, ports: &mut Ports| {
            let port = ports.kind("%gd");
            let words = if is_among("%g %gd", &port) { ports.nodes(&port)? } else { Err(ports.unsupported(&port))? };
            Ok::<_, Fault>((words.each_ref().map(|word| circuit.node(word, at.scope)), words))
        };
        let is_pspice = kind == "pswitch";
        let control = if is_pspice {
            let (nodes, [plus, minus]) = conducting_port(self, ports)?;
            let leak = element(Kind::R, Some(&self.take_or(model, "r_cntl_in", 1e12)?));
            if nodes != [GROUND; 2] {
                self.add_branch(&format!("{}_control", self.device_name(at)), String::new(), nodes, leak);
            }
            self.voltage([&plus, &minus], at) / Term::unit("V")
        } else {
            self.input_port(ports, "%v")?
        };
        let [off, on] = [self.take_or(model, "cntl_off", 0.0)?, self.take_or(model, "cntl_on", 1.0)?];
        if (&on - &off).value == Some(0.0) {
            return Err(model.at.card.error(Code::OutOfRange, "its `cntl_on` and `cntl_off` are the same"));
        }
        // The bounds on the resistances are ngspice's.
        let closed = self.take_or(model, "r_on", 1.0)?.with(Max, 1e-3);
        let open = self.take_or(model, "r_off", 1e12)?;
        let open = if is_pspice { open.with(Min, 1e12) } else { open };
        let share = (control - &off) / (on - off);
        let share = if is_pspice || take_switch(model, "limit", false)? { share.clamp(0.0, 1.0) } else { share };
        let resistance = match take_switch(model, "log", true)? {
            true if is_pspice => smooth_resistance(&share, &closed, &open),
            true => (&open * (closed / &open).pow(share)).with(Max, 1e-9),
            false => (&closed * &share + open * (1.0 - share)).with(Max, 1e-9),
        };
        let nodes = conducting_port(self, ports)?.0;
        self.add_linear(Kind::R, nodes, Some(resistance), None, at)
    }

    /// As in `in_gain=[1 -1]`.
    fn take_list(&mut self, model: &mut Arguments<'a>, key: &str) -> Result<Option<Vec<Term>>, Fault> {
        let Some(text) = model.take(key) else { return Ok(None) };
        let words = model.at.card.with_text(&format!("list {}", text.trim_matches(['[', ']']))).words;
        let values = words[1..].iter().map(|word| self.constant(word, model.at)).collect::<Result<Vec<_>, _>>()?;
        Ok(Some(values).filter(|values| !values.is_empty()))
    }

    fn take_points(&mut self, model: &mut Arguments<'a>, [x, y]: [&str; 2]) -> Result<Vec<[Term; 2]>, Fault> {
        let lists = self.take_list(model, x)?.zip(self.take_list(model, y)?);
        let rises = |xs: &[Term]| xs.windows(2).all(|pair| (&pair[1] - &pair[0]).value.is_none_or(|step| step > 0.0));
        let cause = format!("it needs two or more rising values in `{x}`, and as many in `{y}`");
        let lists = lists.filter(|(xs, ys)| xs.len() > 1 && xs.len() == ys.len() && rises(xs));
        let (xs, ys) = lists.ok_or_else(|| model.at.card.error(Code::Syntax, &cause))?;
        Ok(xs.into_iter().zip(ys).map(Into::into).collect())
    }
}

fn take_switch(model: &mut Arguments, key: &str, default: bool) -> Result<bool, Fault> {
    match model.take(key) {
        None => Ok(default),
        Some(word) if is_among("true t false f", word) => Ok(word.starts_with(['t', 'T'])),
        Some(_) => Err(model.at.card.error(Code::Syntax, &format!("its `{key}` is `true` or `false`"))),
    }
}
