//! Reads and marks a number with its unit.

use std::f64::consts::TAU;

use halfarrow_core::graph::build_graph;
use halfarrow_model::diagnostic::excerpt;
use halfarrow_model::units::dimension::KELVIN;
use halfarrow_model::units::text::unit_text;
use halfarrow_model::units::{Dimension, Unit};
use halfarrow_model::words::rounded;
use halfarrow_model::{Model, Parameter, Value};
use halfarrow_sim::parse_amount;

use crate::teaching::{Mark, Verdict, Vocabulary};
use crate::values::constant;

const TOLERANCE: f64 = 0.02;
const FREEZING: f64 = 273.15;

/// In SI.
#[derive(Clone, Debug, PartialEq)]
pub struct Number {
    pub value: f64,
    pub unit: Option<Unit>,
}

/// The right number.
pub(super) struct Key {
    pub number: Number,
    /// How far off an answer may be.
    allowance: f64,
    /// Whether it is known to have no dimension. With neither that nor a unit, any unit will do.
    is_pure: bool,
}

/// As in `4.7 kΩ`, `85 %`, `x = 0,25 m` or `2*pi/3 rad/s`. The error is a clause that says why it is none.
pub fn read_number(text: &str) -> Result<Number, String> {
    let text = text.rsplit(['=', '≈', '~']).next().unwrap_or_default().trim().trim_end_matches('.');
    let text = &with_decimal_point(text)?;
    let number = |(value, unit)| Number { value, unit };
    parse_amount(text).map(number).or_else(|why| {
        let mut cuts = text.match_indices(' ').map(|(at, _)| at).take(20).chain([text.len()]);
        cuts.find_map(|at| parse_amount(&format!("{:e} {}", worked_out(&text[..at])?, &text[at..])).ok())
            .map(number)
            .ok_or(why)
    })
}

fn worked_out(arithmetic: &str) -> Option<f64> {
    let blank = Model::default();
    let meaning = Vocabulary::new(&blank, &Default::default()).read(arithmetic).ok()?.meaning;
    let parameters = [("x".into(), Parameter::new(Some(Value::typed(&meaning))))].into();
    let (graph, _) = build_graph(&Model { parameters, ..blank }, &[]);
    constant(&graph, graph.parameters.first()?.value.as_ref()?)
}

/// Three digits after a comma could be thousands.
fn with_decimal_point(text: &str) -> Result<String, String> {
    let Some((whole, rest)) = text.split_once(',').filter(|(_, rest)| !rest.contains(',') && !text.contains('.'))
    else {
        return Ok(text.into());
    };
    match rest.chars().take_while(char::is_ascii_digit).count() {
        3 if whole.trim_start_matches(['-', '−', '+']) != "0" => {
            Err(format!("the comma in `{}` could mark decimals or thousands; write a point, or nothing", excerpt(text)))
        }
        _ => Ok(format!("{whole}.{rest}")),
    }
}

impl Number {
    /// To four figures, in SI.
    pub fn text(&self) -> String {
        let unit = self.unit.as_ref().filter(|unit| unit.dimension != Dimension::NONE || unit.angle != 0.0);
        format!("{} {}", rounded(self.value, 4), unit.map(Unit::text).unwrap_or_default()).trim_end().into()
    }
}

impl Key {
    /// `unit` is as it is written, and `tolerance` is a percentage or a quantity. `floor` is the least that it may be by default.
    pub fn new(value: f64, unit: &str, tolerance: Option<&Value>, floor: f64) -> Result<Self, String> {
        let is_pure = unit == "1";
        let unit = if ["", "1"].contains(&unit) { None } else { parse_amount(&format!("1 {unit}"))?.1 };
        // 2 % of a room's 293 K would be 6 K.
        let is_temperature = unit.as_ref().is_some_and(|unit| unit.dimension == KELVIN);
        let size = if is_temperature { (value - FREEZING).abs().max(25.0).min(value.abs()) } else { value.abs() };
        let allowance = match tolerance.map(Value::text) {
            None => (TOLERANCE * size).max(floor),
            Some(part) if part.ends_with('%') => parse_amount(part)?.0 * size,
            Some(quantity) => match parse_amount(quantity)? {
                (_, Some(own)) if own.is_absolute => return Err("a tolerance on a temperature is in K".into()),
                (_, Some(own)) if unit.as_ref().is_some_and(|unit| unit.dimension != own.dimension) => {
                    return Err(format!("the tolerance `{quantity}` has another unit than the number"));
                }
                (allowance, _) => allowance,
            },
        };
        if allowance < 0.0 {
            return Err("the tolerance is negative".into());
        }
        Ok(Self { number: Number { value, unit }, allowance, is_pure })
    }

    /// The right number with no unit, the wrong unit or the wrong sign earns half of the credit.
    pub fn mark(&self, text: &str) -> Mark {
        let Number { mut value, unit } = match read_number(text) {
            Ok(number) => number,
            Err(why) => return Mark::unread(&why, None),
        };
        let due = self.number.unit.as_ref().filter(|due| due.dimension != Dimension::NONE);
        if let Some((given, due)) = unit.as_ref().zip(due) {
            // A frequency is the same in hertz and in radians each second.
            let turns = |unit: &Unit| f64::from(unit.cycles == 1.0 && unit.angle == 0.0) - f64::from(unit.angle == 1.0);
            value *= if turns(given) * turns(due) < 0.0 { TAU.powf(turns(given)) } else { 1.0 };
        }
        let right = self.number.value;
        // A key this small is a difference of temperatures, which is the same in °C.
        if unit.as_ref().is_some_and(|unit| unit.is_absolute)
            && right < FREEZING / 2.0
            && text.to_lowercase().ends_with('c')
            && value > FREEZING / 2.0
        {
            value -= FREEZING;
        }
        let is_near = |value: f64| (value - right).abs() <= self.allowance * (1.0 + 1e-12);
        let wrong = |text: &str, credit| Mark::new(Verdict::Wrong, text).worth(credit);
        let half = if is_near(value) { 0.5 } else { 0.0 };
        match (unit, due) {
            (None, Some(_)) if is_near(value) && value != 0.0 => {
                wrong("The number is right in SI units, but it has no unit.", half)
            }
            (None, Some(_)) if !is_near(value) => wrong("The number needs its unit.", 0.0),
            (Some(given), Some(due)) if given.dimension != due.dimension => wrong(
                &format!("The unit is wrong: this is not measured in {}.", unit_text(given.dimension, given.is_rotary)),
                half,
            ),
            (Some(given), None) if given.dimension != Dimension::NONE && self.is_pure => {
                wrong("This number has no unit.", half)
            }
            _ if is_near(value) => Mark::new(Verdict::Right, "Right."),
            _ if is_near(-value) => wrong("The sign is wrong.", 0.5),
            _ if right == 0.0 || value == 0.0 => wrong("The number is wrong.", 0.0),
            _ if is_near(value * 10_f64.powf((right / value).abs().log10().round())) => {
                wrong("It is off by a power of ten. Look at the units' prefixes.", 0.0)
            }
            _ if is_near(value * TAU) || is_near(value / TAU) => {
                wrong("It is off by 2π. Are these turns or radians?", 0.0)
            }
            _ if is_near(value * 2.0) || is_near(value / 2.0) => wrong("It is off by a factor of two.", 0.0),
            _ if (value - right).abs() <= 3.0 * self.allowance => {
                wrong("It is close, but not close enough. Keep more figures.", 0.0)
            }
            _ => wrong("The number is wrong.", 0.0),
        }
    }
}
