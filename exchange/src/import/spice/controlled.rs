//! Controlled and behavioural sources.

use halfarrow_model::diagnostic::Code;
use halfarrow_model::{BlockKind, Kind, Signal};

use super::arguments::Arguments;
use super::circuit::{Circuit, block, element};
use super::functions::{Ends, interpolate_with_round_corners};
use super::term::Term;
use super::{Dialect, Fault, is_among};

impl<'a> Circuit<'a> {
    pub fn add_controlled(&mut self, letter: char, arguments: &mut Arguments<'a>) -> Result<(), Fault> {
        let at = arguments.at;
        let nodes = self.two_nodes(arguments)?;
        let copies = self.copies(arguments)?;
        if letter == 'b'
            && let Some(formula) = arguments.take("r")
        {
            let resistance = self.behaviour(formula, at, &[])? / copies;
            return self.add_linear(Kind::R, nodes, Some(resistance), None, at);
        }
        let is_voltage = "eh".contains(letter) || (letter == 'b' && arguments.has("v"));
        let (kind, unit, keys) =
            if is_voltage { (Kind::Se, "V", "v value vol") } else { (Kind::Sf, "A", "i value cur") };
        let nodes = self.add_parasitics(kind, nodes, &copies, arguments)?;
        let form = arguments.words.front().filter(|word| is_among("value poly table laplace freq chebyshev", word));
        let form = form.map(|word| word.to_lowercase()).inspect(|_| _ = arguments.words.pop_front());
        let mut value = match (arguments.take(keys), form.as_deref()) {
            (Some(formula), None) => self.behaviour(formula, at, &[])?,
            (None, _) if letter == 'b' => {
                return Err(at.card.error(Code::Syntax, "it needs `V=` or `I=`, and a formula"));
            }
            (None, Some("value")) => self.behaviour(arguments.word("a formula")?, at, &[])?,
            (None, Some("poly")) => {
                let count = arguments
                    .word("the number of its controls")?
                    .parse()
                    .ok()
                    .filter(|count| (1..=arguments.words.len()).contains(count));
                let count =
                    count.ok_or_else(|| at.card.error(Code::Syntax, "write `POLY(n)`, and then the n controls"))?;
                let controls =
                    (0..count).map(|_| self.pure_control(letter, arguments)).collect::<Result<Vec<_>, _>>()?;
                self.polynomial(&controls, arguments)?
            }
            (None, Some("table")) => {
                let input = self.input(arguments)?;
                self.table(&input, arguments)?
            }
            (None, Some("laplace")) => {
                let input = self.input(arguments)?;
                self.filter(&input, arguments.word("a transfer function")?, arguments)?
            }
            (_, Some(form)) => return Err(at.card.unsupported(&form.to_uppercase())),
            (None, None) => {
                arguments.flag("vcvs vccs ccvs cccs");
                let is_linear = arguments.words.len() <= if "eg".contains(letter) { 3 } else { 2 };
                if is_linear && !arguments.has("laplace table tbl") {
                    let control = self.control(letter, arguments)?;
                    let gain = arguments
                        .take("gain")
                        .or(arguments.words.pop_front())
                        .map(|text| self.constant(text, at))
                        .transpose()?;
                    let value = self.device_parameter(at, "_gain", gain) * control;
                    self.add_whole(at, nodes, element(kind, Some(&if is_voltage { value } else { value * copies })));
                    return Ok(());
                }
                let control = self.pure_control(letter, arguments)?;
                match arguments.take("table tbl") {
                    Some(points) => self.behaviour(&format!("table(x, {})", list(points)), at, &[("x", control)])?,
                    None if arguments.words.is_empty() => control,
                    None if arguments.flag("table") => self.table(&control, arguments)?,
                    None => self.polynomial(&[control], arguments)?,
                }
            }
        };
        if let Some(formula) = arguments.take("laplace") {
            value = self.filter(&value, formula, arguments)?;
        }
        value = value * self.temperature_factor(arguments, None)? * if is_voltage { 1.0.into() } else { copies };
        self.has_formula |= value.varies();
        let value = if value.varies() { value * Term::unit(unit) } else { value };
        self.add_whole(at, nodes, element(kind, Some(&value)));
        Ok(())
    }

    /// The voltage between the next two words, or the current in the next one.
    pub fn control(&mut self, letter: char, arguments: &mut Arguments<'a>) -> Result<Term, Fault> {
        let first = arguments.word("what controls it")?;
        Ok(match letter {
            'e' | 'g' | 's' => self.voltage([first, arguments.word("its second controlling node")?], arguments.at),
            _ => self.current(first, arguments.at),
        })
    }

    fn pure_control(&mut self, letter: char, arguments: &mut Arguments<'a>) -> Result<Term, Fault> {
        Ok(self.control(letter, arguments)? / Term::unit(if "eg".contains(letter) { "V" } else { "A" }))
    }

    fn input(&mut self, arguments: &mut Arguments<'a>) -> Result<Term, Fault> {
        let formula = arguments.word("its input")?;
        if !formula.starts_with(['{', '\'']) {
            return Err(arguments.at.card.error(Code::Syntax, "its input goes in braces"));
        }
        self.behaviour(formula, arguments.at, &[])
    }

    fn remaining_values(&mut self, arguments: &mut Arguments<'a>) -> Result<Vec<Term>, Fault> {
        std::iter::from_fn(|| self.next(arguments).transpose()).collect()
    }

    /// The coefficients go by degree, and within a degree as in 1, a, b, a², ab, b², a³, a²b.
    fn polynomial(&mut self, controls: &[Term], arguments: &mut Arguments<'a>) -> Result<Term, Fault> {
        let coefficients = self.remaining_values(arguments)?;
        if coefficients.len() < 2 {
            let cause = "a polynomial needs two coefficients or more, since one alone is a gain to some programs and a constant to others";
            return Err(arguments.at.card.error(Code::Syntax, cause));
        }
        // The places of the controls that the monomial multiplies, in rising order.
        let mut factors = Vec::<usize>::new();
        let mut sum = Term::from(0.0);
        for coefficient in coefficients {
            sum = sum
                + factors
                    .chunk_by(|a, b| a == b)
                    .fold(coefficient, |product, same| product * controls[same[0]].pow(same.len() as f64));
            match factors.iter().rposition(|&factor| factor + 1 < controls.len()) {
                Some(place) => {
                    let next = factors[place] + 1;
                    factors[place..].fill(next);
                }
                None => factors = vec![0; factors.len() + 1],
            }
        }
        Ok(sum)
    }

    fn table(&mut self, input: &Term, arguments: &mut Arguments<'a>) -> Result<Term, Fault> {
        let at = arguments.at;
        let values = self.remaining_values(arguments)?;
        let points = self.points(&values, at)?;
        let input = self.add_signal(at, "input", Signal::Expression(input.written()));
        let has_jump = points.windows(2).any(|pair| pair[0][0].value == pair[1][0].value);
        Ok(match self.deck.dialect {
            Dialect::Ngspice if !has_jump => {
                interpolate_with_round_corners(&input, &points, Ends::Level, |side| side / 10.0)
            }
            _ => self.interpolate(&input, &points, at),
        })
    }

    /// The keys that it drops steer LTspice's numerical inverse of the transform, which a transfer block does not need.
    fn filter(&mut self, input: &Term, formula: &str, arguments: &mut Arguments<'a>) -> Result<Term, Fault> {
        arguments.take("window nfft mtol");
        let function = self.behaviour(formula, arguments.at, &[("s", Term::parameter("s", None))])?;
        let transfer = block(BlockKind::Transfer, [("input", input), ("value", &function)]);
        Ok(self.add_signal(arguments.at, "filter", Signal::Block(transfer)))
    }
}

/// Values in brackets, with commas between them where there may have been spaces.
fn list(text: &str) -> String {
    Vec::from_iter(text.trim_matches(['(', ')']).split([',', ' ', '\t']).filter(|word| !word.is_empty())).join(", ")
}
