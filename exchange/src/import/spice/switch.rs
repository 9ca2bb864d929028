//! Switches, as resistors that a voltage or a current modulates.

use halfarrow_model::diagnostic::Code;
use halfarrow_model::{BlockKind, Event, Kind, Signal};
use halfarrow_symbolic::Function::{Greater, Less};

use super::arguments::Arguments;
use super::circuit::{Circuit, block, element};
use super::scope::At;
use super::term::Term;
use super::{Dialect, Fault};

impl<'a> Circuit<'a> {
    pub fn add_switch(&mut self, letter: char, arguments: &mut Arguments<'a>) -> Result<(), Fault> {
        let at = arguments.at;
        let nodes = self.two_nodes(arguments)?;
        let control = self.control(letter, arguments)?;
        let (types, [threshold, hysteresis, on, off]) = match letter {
            's' => ("sw vswitch", ["vt", "vh", "von", "voff"]),
            _ => ("csw iswitch", ["it", "ih", "ion", "ioff"]),
        };
        let (kind, mut model) = self.find_model(arguments.word("the name of a `.model`")?, types, at)?;
        let starts_on = arguments.flag("on");
        arguments.flag("off");
        // PSpice's switch passes smoothly from one resistance to the other, unless it is given a threshold.
        let is_smooth = model.has(on)
            || model.has(off)
            || (kind.ends_with("switch") && !model.has(threshold) && !model.has(hysteresis));
        let leak = if kind.ends_with("switch") { 1e6.into() } else { 1.0 / self.settings.least_conductance.clone() };
        let [closed, open] = [self.take_or(&mut model, "ron", 1.0)?, self.take_or(&mut model, "roff", leak)?];
        if [&closed, &open].iter().any(|resistance| resistance.value.is_some_and(|value| value <= 0.0)) {
            return Err(model.at.card.error(Code::OutOfRange, "a switch's resistances must be positive"));
        }
        let [closed, open] = [self.device_parameter(at, "_Ron", closed), self.device_parameter(at, "_Roff", open)];
        let between =
            |off: Term, on: Term| smooth_resistance(&((&control - &off) / (on - off)).clamp(0.0, 1.0), &closed, &open);
        let resistance = if is_smooth {
            between(
                self.take_or(&mut model, off, 0.0)?,
                self.take_or(&mut model, on, if letter == 's' { 1.0 } else { 1e-3 })?,
            )
        } else {
            let threshold = self.take_or(&mut model, threshold, 0.0)?;
            let threshold = self.device_parameter(at, "_threshold", threshold);
            match self.take_nonzero(&mut model, hysteresis)? {
                None => control.with(Greater, threshold).choose(&closed, &open),
                Some(width) if width.value.is_some_and(|value| value < 0.0) => match self.deck.dialect {
                    Dialect::Ltspice => between(&threshold + &width, &threshold - &width),
                    _ => {
                        return Err(model
                            .at
                            .card
                            .unsupported("a negative hysteresis in ngspice")
                            .with_hint(super::dialect::hint())
                            .into());
                    }
                },
                Some(width) => {
                    let conditions =
                        [control.with(Less, &threshold - &width), control.with(Greater, threshold + width)];
                    self.latch(at, conditions, starts_on).with(Greater, 0.5).choose(&closed, &open)
                }
            }
        };
        model.allow("vser lser", 0.0);
        model.allow("level", 1.0);
        model.finish()?;
        let resistance = resistance / self.copies(arguments)?;
        self.add_whole(at, nodes, element(Kind::R, Some(&resistance)));
        Ok(())
    }

    /// A mode that the first condition sets to 0, and the second to 1.
    fn latch(&mut self, at: At, conditions: [Term; 2], starts_on: bool) -> Term {
        let mode = block(BlockKind::Mode, [("initial", &f64::from(starts_on).into())]);
        let mode = self.add_signal(at, "on", Signal::Block(mode));
        for (condition, (word, value)) in conditions.into_iter().zip([("opens", 0.0), ("closes", 1.0)]) {
            let set = [(mode.to_string(), Term::from(value).written())].into();
            let name = self.names.claim(&format!("{}_{word}", self.device_name(at)));
            self.model.events.insert(name, Event { when: Some(condition.written()), set, ..Event::default() });
        }
        mode
    }
}

/// A cubic in the logarithm of the resistance, with level ends. `share` goes from 0 when open to 1 when closed.
pub fn smooth_resistance(share: &Term, closed: &Term, open: &Term) -> Term {
    open * (closed / open).pow(share.pow(2.0) * (3.0 - share * 2.0))
}
