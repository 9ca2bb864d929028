//! Units as the titles of columns spell them: in any letter case, with underscores, or by a logger's own word.

use halfarrow_symbolic::Rational;
use num_traits::{One, ToPrimitive, Zero};

use crate::diagnostic::{excerpt, listed};
use crate::units::{Dimension, Quantity, Unit, quantity};

/// From a column's numbers to SI.
#[derive(Clone, Debug, PartialEq)]
pub struct Scale {
    pub unit: Unit,
    /// Apart, since 300/1000 is nearer to 0.3 than 300·0.001 is.
    factor: [f64; 2],
    offset: f64,
}

/// Each holds a sentence that says why.
pub enum Unread {
    Unknown(String),
    Ambiguous(String),
}

/// These are known without their letter case and signs. What stands before a `=` is another word for the unit.
const COMMON: &str = "mm cm km um nm ft mm^2 cm^2 mm^3 cm^3 m^2 m^3 ml ms us ns s min hr kg mg Pa hPa kPa MPa GPa \
    mbar bar psi N daN kN mN MN lbf V mV kV uV A mA uA kA W kW mW MW J kJ mJ MJ Wh kWh Ah mAh Hz kHz MHz ohm kohm mohm \
    Mohm mF uF nF pF mH uH nH deg rad mrad rpm m/s mm/s cm/s km/h ft/s in/s mph m/s^2 mm/s^2 rad/s deg/s rad/s^2 \
    l/min l/s l/h ml/min ml/s m^3/h m^3/s gpm kg/s kg/h g/s N/m N/mm kN/m N*m kN*m mN*m N*mm N*s/m N*m/rad kg*m^2 \
    kg/m^3 lbf*in lbf*ft in*lbf ft*lbf degC degF °C °F oC=°C degreesC=°C degreesF=°F mps=m/s mps2=m/s^2 kmph=km/h \
    lps=l/s lph=l/h dps=deg/s U/min=rpm r/min=rpm bara=bar barg=bar psia=psi psig=psi pct=% micron=um microns=um \
    millis=ms micros=us mins=min hrs=h Vdc=V Vac=V Vrms=V Arms=A fps=ft/s ips=in/s fpm=ft/min mmps=mm/s cmps=cm/s \
    ftlb=ft*lbf lbft=lbf*ft inlb=in*lbf lbin=lbf*in ozin=ozf*in inoz=in*ozf";

/// These hold only under a name that says what is measured, as `C` does under `temperature`.
const BY_NAME: &str = "m K h l g C=°C F=°F g=gravity lb=lbf lbs=lbf";

/// A unit, and the letters and parts of words that name what it measures.
const MEASURED: &[(&str, &str)] = &[
    ("s", "t T time zeit elapsed duration delay period tau dt"),
    ("K", "T temp"),
    ("m", "x X y Y z Z d h l L length height depth dist pos disp stroke travel level diam radius width deflection"),
    ("m/s", "v V speed velocity vel"),
    ("m/s^2", "a accel acc vibration"),
    ("rad", "angle phase"),
    ("rad/s", "speed velocity omega"),
    ("kg", "m mass weight"),
    ("N", "f F force load thrust weight"),
    ("N*m", "torque moment"),
    ("N/m", "k stiffness"),
    ("Pa", "p P pres"),
    ("m^3", "V volume vol"),
    ("V", "u U v V volt"),
    ("A", "i I current"),
    ("C", "charge"),
    ("F", "capacit cap"),
    ("W", "p P power"),
];

/// What `written` means in a column called `name`. It is taken as it stands, unless that cannot be what is meant.
pub fn read_unit(written: &str, name: &str) -> Result<Scale, Unread> {
    let measured = measured_by(name);
    let exact = Scale::of(written);
    let fits = |scale: &Scale| measured.contains(&scale.unit.dimension);
    let is_capitals = written.len() > 1 && !written.contains(char::is_lowercase);
    let is_doubted = is_capitals && !name.contains(char::is_lowercase) && (name.len() > 1 || written.len() > 2);
    let may_be_milli = (is_doubted && written.starts_with('M')) || ["Ms", "Mm", "Mg", "Ml", "Mbar"].contains(&written);
    let mut others = spellings(COMMON, written);
    let by_name = spellings(BY_NAME, written).into_iter().filter(|other| fits(&other.1));
    others.extend(by_name);
    let is_named = others.iter().any(|other| fits(&other.1));
    others.retain(|other| !is_named || fits(&other.1));
    match exact {
        Ok(scale) if may_be_milli && others.iter().any(|other| other.1.differs_in_size(&scale)) => {
            // Nothing is measured in megabars or megaseconds.
            if ["MBAR", "Mbar", "Ms"].contains(&written) {
                return Ok(others.remove(0).1);
            }
            Err(Unread::Ambiguous(format!("the capital M of `{written}` may be mega or milli")))
        }
        // `PA` is no petaampere, and `NM` under `torque` no length.
        Ok(_) if others.len() == 1 && is_capitals && is_rare(written) => Ok(others.remove(0).1),
        Ok(scale) if fits(&scale) || !is_named => Ok(scale),
        Err(why) if others.is_empty() => Err(Unread::Unknown(why)),
        _ if others.len() == 1 => Ok(others.remove(0).1),
        _ => {
            let choices = listed(others.iter().map(|other| other.0));
            Err(Unread::Ambiguous(format!("`{}` could be any of {choices}", excerpt(written))))
        }
    }
}

pub fn is_common(written: &str) -> bool {
    !spellings(COMMON, written).is_empty()
}

/// Whether it has a prefix that nobody puts in a title. `i_ds` is not in deciseconds, nor `x_fl` in femtolitres.
pub fn is_rare(written: &str) -> bool {
    let dimension = |unit: &str| Scale::of(unit).ok().map(|scale| scale.unit.dimension);
    let rest = written.strip_prefix(|prefix| "dfazyrqpTPEZYRQ".contains(prefix));
    !["pF", "pA"].contains(&written) && rest.and_then(dimension).is_some_and(|rest| Some(rest) == dimension(written))
}

/// The dimensions that a name speaks of. Its last telling word decides, or else a letter at its start, as in `T_oil`.
pub fn measured_by(name: &str) -> Vec<Dimension> {
    let lower = name.to_lowercase();
    let first = name.split(|letter: char| !letter.is_alphabetic()).next().unwrap_or_default();
    let place = |word: &str| match word.len() {
        1 => (first == word).then_some(0),
        2 | 3 => lower.split(|letter: char| !letter.is_alphabetic()).any(|part| part == word).then_some(1),
        _ => lower.rfind(word).map(|at| at + 2),
    };
    let places = MEASURED.iter().map(|(unit, words)| (words.split(' ').filter_map(place).max(), *unit));
    let last = places.clone().filter_map(|pair| pair.0).max();
    let units = places.filter(|pair| last.is_some() && pair.0 == last);
    units.filter_map(|pair| Some(Scale::of(pair.1).ok()?.unit.dimension)).collect()
}

/// Whether the text ends in a whole word for something measured, which a unit may follow with no gap.
pub fn ends_in_measure(text: &str) -> bool {
    let lower = text.to_lowercase();
    let whole = ["temperature", "pressure", "position", "distance", "displacement", "voltage", "flow"];
    let mut words = MEASURED.iter().flat_map(|pair| pair.1.split(' ')).chain(whole);
    words.any(|word| word.len() > 3 && lower.ends_with(word))
}

/// The units in `list` that `written` is a spelling of.
fn spellings(list: &'static str, written: &str) -> Vec<(&'static str, Scale)> {
    let is_sign = |letter: char| "/*_^.·- ".contains(letter);
    let letters = |text: &str| {
        let text = text.to_lowercase().replace(['µ', 'μ'], "u").replace('²', "2").replace('³', "3");
        String::from_iter(text.split(is_sign).filter(|&word| word != "per"))
    };
    // `m_s` is no millisecond, and `N/m` no torque.
    let keeps_signs = |unit: &str| {
        (!written.contains('/') || unit.contains('/'))
            && (!written.contains(is_sign)
                || unit.contains(is_sign)
                || unit.starts_with("deg")
                || unit.starts_with('°'))
    };
    let wanted = letters(written);
    let entries = list.split_whitespace().map(|entry| entry.split_once('=').unwrap_or((entry, entry)));
    let alike = entries.filter(|entry| letters(entry.0) == wanted && keeps_signs(entry.0));
    alike.filter_map(|(_, unit)| Some((unit, Scale::of(unit).ok()?))).collect()
}

impl Scale {
    /// The error says why the unit cannot be read.
    pub fn of(unit: &str) -> Result<Self, String> {
        let (size, unit) = match unit {
            "gravity" => (Rational::new(980_665.into(), 100_000.into()), "m/s^2"),
            _ => (Rational::one(), unit),
        };
        let Quantity { value, pi_power, unit: read } = quantity(size, unit)?;
        let zero = quantity(Rational::zero(), unit)?.value;
        let factor = value - &zero;
        let [top, bottom] = [factor.numer(), factor.denom()].map(|part| part.to_f64().unwrap_or(f64::NAN));
        Ok(Self {
            unit: read.expect("a unit was given"),
            factor: [top * std::f64::consts::PI.powi(pi_power), bottom],
            offset: zero.to_f64().unwrap_or(f64::NAN),
        })
    }

    pub fn apply(&self, value: f64) -> f64 {
        value * self.factor[0] / self.factor[1] + self.offset
    }

    /// Whether its numbers are in SI as they stand.
    pub fn is_coherent(&self) -> bool {
        self.factor[0] == self.factor[1] && self.offset == 0.0
    }

    fn differs_in_size(&self, other: &Self) -> bool {
        self.unit.dimension == other.unit.dimension && self.factor != other.factor
    }
}
