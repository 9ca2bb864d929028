//! The waveforms of independent sources.

use halfarrow_core::diagnostic::{Code, excerpt};
use halfarrow_core::model::{Block, BlockKind, Signal, Value};
use halfarrow_sim::rounded;

use super::Fault;
use super::cards::{Card, Dialect};
use super::circuit::{Circuit, Scope};
use super::expression::{number, operand};

const KEYWORDS: [&str; 13] =
    ["dc", "ac", "step", "sin", "sine", "pulse", "pwl", "exp", "sffm", "am", "trnoise", "trrandom", "noise"];
/// A longer PWL becomes a table.
const MOST_CORNERS: usize = 8;

impl Circuit<'_> {
    /// `None` for a source with no value, as Lcapy allows. Its AC part is for another analysis.
    pub fn waveform(
        &mut self,
        words: &[&str],
        unit: &str,
        at @ (card, _): (&Card, &Scope),
    ) -> Result<Option<String>, Fault> {
        let is_keyword = |word: &str| KEYWORDS.contains(&&*word.to_lowercase());
        let (mut constant, mut varying) = (None, None);
        for part in words.chunk_by(|_, next| !is_keyword(next)) {
            let (keyword, words) =
                if is_keyword(part[0]) { (part[0].to_lowercase(), &part[1..]) } else { ("dc".into(), part) };
            match (&*keyword, words) {
                ("ac", _) if self.deck.dialect != Dialect::Lcapy => constant = constant.or_else(|| Some("0".into())),
                ("dc", []) => {}
                ("dc", [value]) => constant = Some(self.quantity(value, unit, at)?),
                ("dc", [_, extra, ..]) => {
                    return Err(card
                        .error(Code::Syntax, &format!("`{}` follows the value, and is no waveform", excerpt(extra))));
                }
                _ => {
                    let mut values =
                        words.iter().map(|word| self.expression(word, at)).collect::<Result<Vec<_>, _>>()?;
                    // To LTspice, a `+` counts from the time before.
                    for place in
                        (2..words.len()).step_by(2).filter(|&place| keyword == "pwl" && words[place].starts_with('+'))
                    {
                        let sum =
                            number(&values[place - 2]).zip(number(&values[place])).map(|(a, b)| rounded(a + b, 15));
                        values[place] = sum.unwrap_or_else(|| format!("{} + {}", values[place - 2], values[place]));
                        self.warnings.push(card.warning(
                            "a time with a `+` counts from the one before, as in LTspice; in ngspice it does not",
                        ));
                    }
                    varying = Some(self.shape(&keyword, &values, at)?);
                }
            }
        }
        Ok(varying.or(constant))
    }

    fn shape(
        &mut self,
        keyword: &str,
        values: &[String],
        at @ (card, scope): (&Card, &Scope),
    ) -> Result<String, Fault> {
        // To SPICE, most times that are zero are as good as left out.
        let given = |place: usize| values.get(place).filter(|own| number(own) != Some(0.0)).map(|own| operand(own));
        let (step, stop) =
            self.transient.as_ref().map(|own| (own.step.as_deref().map(operand), operand(&own.stop))).unzip();
        let (step, lacks) = (step.flatten(), |what: &str| {
            card.error(Code::Syntax, &format!("its {} lacks {what}", keyword.to_uppercase()))
        });
        let since = |delay: Option<String>| delay.map_or("t".into(), |delay| format!("(t - {delay})"));
        let between = |shape: String| match given(0) {
            Some(low) => format!("{low} + ({} - {low})*{shape}", operand(&values[1])),
            None => format!("{}*{shape}", operand(&values[1])),
        };
        Ok(match (keyword, values.len()) {
            ("step", 0) => {
                format!("{}*step(t)", self.parameter(&format!("{}{}_size", scope.prefix, card.words[0]), None))
            }
            ("step", 1) => format!("{}*step(t)", operand(&values[0])),
            ("ac", 1..=3) => {
                let speed = values.get(2).map_or_else(|| self.symbol("omega_0", scope), |own| operand(own));
                format!(
                    "{}*cos({speed}*t{})",
                    operand(&values[0]),
                    given(1).map(|phase| format!(" + {phase}")).unwrap_or_default()
                )
            }
            ("sin" | "sine", 2..=7) => {
                let frequency =
                    given(2).or_else(|| Some(format!("(1/{})", stop?))).ok_or_else(|| lacks("a frequency"))?;
                let time = given(3).map_or("t".into(), |delay| format!("ramp(t - {delay})"));
                // LTspice's count of cycles.
                let time = given(6).map_or(time.clone(), |count| format!("min({time}, {count}/{frequency})"));
                let decay = given(4).map(|rate| format!("exp(-{rate}*{time})*")).unwrap_or_default();
                let phase = given(5).map(|degrees| format!(" + {degrees}*pi/180")).unwrap_or_default();
                let offset = given(0).map(|offset| offset + " + ").unwrap_or_default();
                format!("{offset}{}*{decay}sin(2*pi*{frequency}*{time}{phase})", operand(&values[1]))
            }
            ("pulse", 2..=8) => {
                let ([rise, fall], elapsed) = ([3, 4].map(|place| given(place).or(step.clone())), since(given(2)));
                let time = given(6).map_or(elapsed.clone(), |period| format!("mod({elapsed}, {period})"));
                let edge = |time: &str, length: &Option<String>| {
                    length.as_ref().map_or(format!("step({time})"), |own| format!("clamp({time}/{own}, 0, 1)"))
                };
                let mut shape = edge(&time, &rise);
                if let Some(width) = values.get(5) {
                    let warning = "its width of zero makes a triangle, as in LTspice; some versions of ngspice would hold the top";
                    self.warnings.extend(given(5).is_none().then(|| card.warning(warning)));
                    let later = format!(
                        "({time}{} - {})",
                        rise.map(|own| format!(" - {own}")).unwrap_or_default(),
                        operand(width)
                    );
                    shape = format!("({shape} - {})", edge(&later, &fall));
                }
                between(match (given(6), given(7)) {
                    (Some(period), Some(count)) => format!("pulse({elapsed}, {count}*{period})*{shape}"),
                    (Some(_), None) => format!("step({elapsed})*{shape}"),
                    (None, _) => shape,
                })
            }
            // With no time to fall, the two programs would differ.
            ("exp", 6) => {
                let lag = |place: usize| {
                    Some(format!("exp(-ramp({})/{})", since(given(place)), given(place + 1).or(step.clone())?))
                };
                let (rise, fall) = lag(2).zip(lag(4)).ok_or_else(|| lacks("a time constant"))?;
                between(format!("({fall} - {rise})"))
            }
            ("pwl", count) if count > 0 && count.is_multiple_of(2) => self.corners(values, at)?,
            ("pwl" | "exp" | "pulse" | "sin" | "sine" | "step", count) => {
                return Err(card.error(
                    Code::Unsupported,
                    &format!("{} with {count} values cannot be imported", keyword.to_uppercase()),
                ));
            }
            _ => return Err(card.error(Code::Unsupported, &format!("{} cannot be imported", keyword.to_uppercase()))),
        })
    }

    /// A formula keeps the source an input, which a transfer function needs.
    fn corners(&mut self, values: &[String], (card, scope): (&Card, &Scope)) -> Result<String, Fault> {
        let pairs = || values.chunks(2).zip(values.chunks(2).skip(1));
        let repeats = card.arguments(3).1.iter().any(|own| own.0 == "r");
        let time = if repeats { format!("mod(ramp(t), {})", operand(&values[values.len() - 2])) } else { "t".into() };
        if repeats && number(&values[0]) != Some(0.0) {
            return Err(card.error(Code::Unsupported, "a PWL that repeats must begin at the time 0"));
        } else if pairs().any(|(a, b)| number(&a[0]).zip(number(&b[0])).is_some_and(|(first, second)| second < first)) {
            return Err(card.error(Code::Syntax, "the times of its PWL turn back"));
        } else if values.len() > 2 * MOST_CORNERS && values.iter().all(|own| number(own).is_some()) {
            let name = self.names.claim(&format!("{}{}_table", scope.prefix, card.words[0]));
            let ends = repeats.then(|| ("ends", "repeat".into()));
            let points = values.chunks(2).map(|own| [Value::typed(&own[0]), Value::typed(&own[1])]).collect();
            self.model.signals.insert(
                name.clone(),
                Signal::Block(Block { points, values: ends.into_iter().collect(), ..Block::new(BlockKind::Table) }),
            );
            return Ok(name);
        }
        let changes = pairs().filter(|(a, b)| a[1] != b[1]).map(|(a, b)| {
            let ([from, low], [to, high]) = ([0, 1].map(|at| operand(&a[at])), [0, 1].map(|at| operand(&b[at])));
            let is_jump = from == to || number(&from).is_some_and(|own| Some(own) == number(&to));
            let shape = if is_jump {
                format!("step({time} - {from})")
            } else {
                format!("clamp(({time} - {from})/({to} - {from}), 0, 1)")
            };
            format!(" + ({high} - {low})*{shape}")
        });
        Ok(values[1].clone() + &String::from_iter(changes))
    }
}
