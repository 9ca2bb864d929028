//! Independent sources and their waveforms.

use halfarrow_model::Kind;
use halfarrow_model::diagnostic::{Code, excerpt};
use halfarrow_symbolic::Function::{Exp, Min, Mod, Pulse, Ramp, Sin, Step};

use super::arguments::Arguments;
use super::circuit::{Circuit, element};
use super::scope::At;
use super::term::Term;
use super::{Dialect, Fault, is_among};

pub const WAVEFORMS: &str = "sin sine pulse pwl exp sffm am trnoise trrandom";
/// How long LTspice's `startup` takes to turn the sources on.
const STARTUP_TIME: f64 = 20e-6;

/// The values in a waveform's brackets.
struct Shape<'a> {
    at: At<'a>,
    keyword: String,
    values: Vec<Term>,
}

impl<'a> Circuit<'a> {
    pub fn add_source(&mut self, letter: char, arguments: &mut Arguments<'a>) -> Result<(), Fault> {
        let at = arguments.at;
        let kind = if letter == 'v' { Kind::Se } else { Kind::Sf };
        let nodes = self.two_nodes(arguments)?;
        let copies = self.copies(arguments)?;
        let nodes = self.add_parasitics(kind, nodes, &copies, arguments)?;
        // Its small signal is for another analysis.
        let mut has_small_signal = arguments.take("acmag acphase").is_some();
        let mut constant = None;
        let mut waveform = None;
        let words = Vec::from(std::mem::take(&mut arguments.words));
        for part in words.chunk_by(|_, next| !is_keyword(next)) {
            let (keyword, words) =
                if is_keyword(part[0]) { (part[0].to_lowercase(), &part[1..]) } else { ("dc".into(), part) };
            match (&*keyword, words) {
                ("ac" | "distof1" | "distof2", [] | [_] | [_, _]) => has_small_signal = true,
                ("dc", []) => {}
                ("dc", [value]) => constant = Some(self.expression(value, at)?),
                ("dc", [_, extra, ..]) | ("ac" | "distof1" | "distof2", [_, _, extra, ..]) => {
                    return Err(at
                        .card
                        .error(Code::Syntax, &format!("`{}` follows the value, and is no waveform", excerpt(extra))));
                }
                _ if waveform.is_some() => return Err(at.card.error(Code::Syntax, "it has two waveforms")),
                _ => waveform = Some(self.waveform(keyword, words, arguments)?),
            }
        }
        let transient = self.settings.transient.as_ref();
        let mut value = match (constant, waveform) {
            // Every analysis but the transient one is about the DC value.
            (Some(bias), Some((_, start)))
                if transient.is_none() && (bias.value.is_none() || bias.value != start.value) =>
            {
                Some(bias)
            }
            (_, Some((waveform, _))) => Some(waveform),
            (Some(value), None) if value.varies() => Some(value * Term::unit(if letter == 'v' { "V" } else { "A" })),
            (constant, None) => constant.or_else(|| {
                (has_small_signal || transient.is_some() || self.settings.has_other_analysis).then(|| 0.0.into())
            }),
        };
        if transient.is_some_and(|transient| transient.ramps_sources) {
            value = value.map(|value| value * (Term::variable("t") / STARTUP_TIME).clamp(0.0, 1.0));
        }
        let value = value.map(|value| if kind == Kind::Sf { value * copies } else { value });
        self.add_whole(at, nodes, element(kind, value.as_ref()));
        Ok(())
    }

    /// The waveform, and its value before it begins.
    pub fn waveform(
        &mut self,
        keyword: String,
        words: &[&str],
        arguments: &mut Arguments<'a>,
    ) -> Result<(Term, Term), Fault> {
        let at = arguments.at;
        if arguments.has("file") || words.iter().any(|word| is_among("file repeat trigger", word)) {
            return Err(at.card.unsupported("a waveform with `FILE`, `REPEAT` or `TRIGGER`"));
        }
        let mut values = words.iter().map(|word| self.constant(word, at)).collect::<Result<Vec<_>, _>>()?;
        // To LTspice, a `+` counts from the time before.
        if keyword == "pwl" && self.deck.dialect == Dialect::Ltspice {
            for place in (2..words.len()).step_by(2).filter(|&place| words[place].starts_with('+')) {
                values[place] = &values[place - 2] + &values[place];
            }
        }
        let shape = Shape { at, keyword, values };
        let waveform = match (&*shape.keyword, shape.values.len()) {
            ("sin" | "sine", 2..=7) => self.sine(&shape)?,
            ("pulse", _) if shape.values.iter().skip(3).any(|time| time.value.is_some_and(|value| value < 0.0)) => {
                return Err(at
                    .card
                    .error(Code::OutOfRange, "an edge, the width or the period of its PULSE is negative"));
            }
            ("pulse", 2..=8) => self.pulse(&shape),
            ("exp", 2..=6) => self.exponential(&shape)?,
            ("sffm", 2..=5) => {
                let index = self.given(&shape, 3).unwrap_or(0.0.into());
                let [carrier, signal] = [self.frequency(&shape, 2)?, self.frequency(&shape, 4)?]
                    .map(|frequency| angle(&frequency, &Term::variable("t")));
                &shape.values[0] + &shape.values[1] * (carrier + index * signal.apply(Sin)).apply(Sin)
            }
            ("am", 4..=5) => {
                let time = self.since(&shape, 4).apply(Ramp);
                let [signal, carrier] =
                    [&self.frequency(&shape, 2)?, &shape.values[3]].map(|frequency| angle(frequency, &time).apply(Sin));
                return Ok((&shape.values[0] * (&shape.values[1] + signal) * carrier, 0.0.into()));
            }
            ("pwl", _) => return Ok((self.corners(&shape, arguments)?, shape.values[1].clone())),
            ("trnoise" | "trrandom", _) => return Err(at.card.unsupported("a random source")),
            (keyword, count) => {
                return Err(at.card.unsupported(&format!("{} with {count} values", keyword.to_uppercase())));
            }
        };
        let phase = shape.values.get(5).filter(|_| shape.keyword.starts_with("sin"));
        Ok((
            waveform,
            &shape.values[0] + phase.map_or(0.0.into(), |degrees| &shape.values[1] * radians(degrees).apply(Sin)),
        ))
    }

    /// To SPICE, most times that are zero are as good as left out.
    fn given(&mut self, shape: &Shape, place: usize) -> Option<Term> {
        shape.values.get(place).filter(|value| !self.rely_on(value, 0.0)).cloned()
    }

    fn since(&self, shape: &Shape, place: usize) -> Term {
        Term::variable("t") - shape.values.get(place).unwrap_or(&0.0.into())
    }

    fn print_step(&self) -> Option<Term> {
        self.settings.transient.as_ref()?.step.clone()
    }

    fn frequency(&mut self, shape: &Shape, place: usize) -> Result<Term, Fault> {
        let given = self.given(shape, place).or_else(|| Some(1.0 / self.settings.transient.as_ref()?.stop.clone()));
        given.ok_or_else(|| shape.lacks("a frequency"))
    }

    fn sine(&mut self, shape: &Shape) -> Result<Term, Fault> {
        let frequency = self.frequency(shape, 2)?;
        let value = |place: usize| shape.values.get(place).cloned().unwrap_or(0.0.into());
        let mut time =
            if value(3).number() == Some(0.0) { Term::variable("t") } else { self.since(shape, 3).apply(Ramp) };
        if let Some(cycles) = self.given(shape, 6) {
            if self.deck.dialect != Dialect::Ltspice {
                return Err(shape
                    .at
                    .card
                    .error(Code::Unsupported, "only LTspice counts a sine's cycles")
                    .with_hint(super::dialect::hint())
                    .into());
            }
            time = time.with(Min, cycles / &frequency);
        }
        Ok(value(0)
            + value(1) * (-(value(4) * &time)).apply(Exp) * (angle(&frequency, &time) + radians(&value(5))).apply(Sin))
    }

    fn pulse(&mut self, shape: &Shape) -> Term {
        let elapsed = self.since(shape, 2);
        let period = self.given(shape, 6);
        // A width of zero is a triangle to LTspice. To ngspice it is no width, and the top is held.
        let width =
            if self.deck.dialect == Dialect::Ltspice { shape.values.get(5).cloned() } else { self.given(shape, 5) };
        // An edge of zero takes a print step, or in LTspice a tenth of the time on or off, whichever is shorter.
        let default = match width.as_ref().filter(|width| self.deck.is_surely_ltspice() && width.value != Some(0.0)) {
            Some(width) => Some(period.as_ref().map_or(width.clone(), |period| width.with(Min, period - width)) / 10.0)
                .filter(|edge| edge.value.is_none_or(|edge| edge > 0.0)),
            None => self.print_step(),
        };
        let [rise, fall] = [3, 4].map(|place| self.given(shape, place).or(default.clone()));
        let time = period.as_ref().map_or(elapsed.clone(), |period| elapsed.with(Mod, period));
        let edge = |time: Term, length: &Option<Term>| {
            length.as_ref().map_or(time.apply(Step), |length| (&time / length).clamp(0.0, 1.0))
        };
        let mut level = edge(time.clone(), &rise);
        if let Some(width) = width {
            level = level - edge(time - (rise.unwrap_or(0.0.into()) + width), &fall);
        }
        let level = match (period, self.given(shape, 7)) {
            (Some(period), Some(count)) => elapsed.with(Pulse, count * period) * level,
            (Some(_), None) => elapsed.apply(Step) * level,
            (None, _) => level,
        };
        shape.between(level)
    }

    fn exponential(&mut self, shape: &Shape) -> Result<Term, Fault> {
        let step = self.print_step();
        let or_step = |circuit: &mut Self, place| {
            circuit.given(shape, place).or(step.clone()).ok_or_else(|| shape.lacks("a time"))
        };
        let is_ngspice = self.deck.dialect == Dialect::Ngspice;
        let start = if is_ngspice && step.is_some() {
            or_step(self, 2)?
        } else {
            shape.values.get(2).cloned().unwrap_or(0.0.into())
        };
        let lag = |start: &Term, constant: Term| (-((Term::variable("t") - start).apply(Ramp) / constant)).apply(Exp);
        let rise = lag(&start, or_step(self, 3)?);
        // With no time to fall, ngspice falls after one print step, and LTspice never does.
        let end = self.given(shape, 4).or(step.as_ref().filter(|_| is_ngspice).map(|step| &start + step));
        let fall = match end {
            Some(end) => lag(&end, or_step(self, 5)?),
            None => 1.0.into(),
        };
        Ok(shape.between(fall - rise))
    }

    /// `td` delays it, and from the time `r` on it repeats.
    fn corners(&mut self, shape: &Shape, arguments: &mut Arguments<'a>) -> Result<Term, Fault> {
        let points = self.points(&shape.values, shape.at)?;
        let mut time = Term::variable("t") - self.take_or(arguments, "td", 0.0)?;
        if let Some(from) = self.take(arguments, "r")?.filter(|from| !self.rely_on(from, -1.0)) {
            let period = &points[points.len() - 1][0] - &from;
            if period.value.is_some_and(|period| period <= 0.0) {
                return Err(shape.at.card.error(Code::OutOfRange, "it would repeat from after its last point"));
            }
            time = time.with(Min, &from) + (time - from).apply(Ramp).with(Mod, period);
        }
        Ok(self.interpolate(&time, &points, shape.at))
    }
}

impl Shape<'_> {
    fn lacks(&self, what: &str) -> Fault {
        self.at.card.error(Code::Syntax, &format!("its {} lacks {what}", self.keyword.to_uppercase()))
    }

    /// The first value where `level` is 0, and the second where it is 1.
    fn between(&self, level: Term) -> Term {
        &self.values[0] + (&self.values[1] - &self.values[0]) * level
    }
}

/// Whether the word begins a part of a source's card.
pub fn is_keyword(word: &str) -> bool {
    is_among("dc ac distof1 distof2", word) || is_among(WAVEFORMS, word)
}

fn angle(frequency: &Term, time: &Term) -> Term {
    2.0 * Term::pi() * frequency * time
}

fn radians(degrees: &Term) -> Term {
    degrees * Term::pi() / 180.0
}
