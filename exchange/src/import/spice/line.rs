//! Lossless transmission lines, by Branin's method: each end is the line's impedance in series with the wave that left the
//! other end one delay ago.

use halfarrow_model::diagnostic::Code;
use halfarrow_model::{BlockKind, Kind, Signal};
use halfarrow_symbolic::Function::Sqrt;

use super::Fault;
use super::arguments::Arguments;
use super::circuit::{Circuit, block, element};
use super::term::Term;

/// These steer ngspice's steps and interpolation.
const PASSED_OVER: &str = "rel abs nocontrol steplimit nosteplimit lininterp quadinterp mixedinterp truncnr truncdontcut \
    compactrel compactabs";

impl<'a> Circuit<'a> {
    /// A `T`, or an `O` whose model has no loss.
    pub fn add_line(&mut self, letter: char, arguments: &mut Arguments<'a>) -> Result<(), Fault> {
        let at = arguments.at;
        let ends = [self.two_nodes(arguments)?, self.two_nodes(arguments)?];
        let [impedance, delay] =
            if letter == 't' { self.line_values(arguments)? } else { self.model_values(arguments)? };
        if [&impedance, &delay].iter().any(|term| term.value.is_some_and(|value| !(value > 0.0 && value.is_finite()))) {
            return Err(at.card.error(Code::OutOfRange, "a line's impedance and delay must be positive"));
        }
        let impedance = self.device_parameter(at, "_Z0", impedance);
        let delay = self.device_parameter(at, "_delay", delay);
        let resistance = impedance / self.scopes[at.scope].copies.clone();
        let name = self.device_name(at);
        let waves = [1, 2].map(|end| self.names.claim(&format!("{name}_wave{end}")));
        for (end, [plus, minus]) in ends.into_iter().enumerate() {
            let wish = format!("{name}_Z{}", end + 1);
            let inner = self.behind(plus, &wish, String::new(), element(Kind::R, Some(&resistance)));
            let drop = Term::variable(&format!("{}.e", self.branches[self.branches.len() - 1].name));
            let arriving = Term::variable(&waves[end]);
            let source = element(Kind::Se, Some(&arriving));
            self.add_branch(&format!("{name}_end{}", end + 1), String::new(), [inner, minus], source);
            // v + Z·i
            let leaving = block(BlockKind::Delay, [("input", &(arriving + 2.0 * drop)), ("time", &delay)]);
            self.model.signals.insert(waves[1 - end].clone(), Signal::Block(leaving));
        }
        // A line has no one current to read.
        self.devices.remove(&self.device_key(at));
        arguments.allow("v1 i1 v2 i2", 0.0);
        arguments.take("rel abs");
        Ok(())
    }

    /// The delay is given, or else the length in wavelengths at a frequency.
    fn line_values(&mut self, arguments: &mut Arguments<'a>) -> Result<[Term; 2], Fault> {
        let card = arguments.at.card;
        let lacks = |what| card.error(Code::Syntax, &format!("the line lacks {what}"));
        let impedance = self.take(arguments, "z0 zo")?.ok_or_else(|| lacks("`Z0`"))?;
        let length = self.take_or(arguments, "nl", 0.25)?;
        let by_frequency = self.take(arguments, "f")?.map(|frequency| length / frequency);
        Ok([impedance, self.take(arguments, "td")?.or(by_frequency).ok_or_else(|| lacks("`TD` or `F`"))?])
    }

    fn model_values(&mut self, arguments: &mut Arguments<'a>) -> Result<[Term; 2], Fault> {
        let at = arguments.at;
        let mut model = self.find_model(arguments.word("the name of a `.model`")?, "ltra", at)?.1;
        if self.take_nonzero(&mut model, "r")?.or(self.take_nonzero(&mut model, "g")?).is_some() {
            return Err(at.card.unsupported("a transmission line with losses"));
        }
        let mut required = |key: &str| {
            self.take(&mut model, key)?.ok_or_else(|| model.at.card.error(Code::Syntax, &format!("it lacks `{key}`")))
        };
        let [inductance, capacitance, length] = [required("l")?, required("c")?, required("len")?];
        model.take(PASSED_OVER);
        model.flag(PASSED_OVER);
        model.finish()?;
        Ok([(&inductance / &capacitance).apply(Sqrt), (inductance * capacitance).apply(Sqrt) * length])
    }
}
