//! Laws and waveforms, each as numbers for the reference and as text for the model file.

use std::f64::consts::TAU;

#[derive(Clone, Copy)]
pub enum Law {
    Linear(f64),
    Shockley {
        saturation: f64,
        thermal: f64,
        leak: f64,
    },
    /// Friction that levels off, or the flux of a choke that saturates.
    Saturating {
        level: f64,
        knee: f64,
        slope: f64,
    },
    Hardening {
        slope: f64,
        cubic: f64,
    },
    Orifice {
        slope: f64,
        quadratic: f64,
    },
    /// y = (x/gain)·|x/gain|, written as a root whose slope is infinite at zero.
    SquareRoot {
        gain: f64,
    },
    /// A spring, and the force of a Gaussian hill of energy.
    Barrier {
        slope: f64,
        energy: f64,
        centre: f64,
        width: f64,
    },
}

impl Law {
    /// The value and its slope.
    pub fn at(&self, x: f64) -> (f64, f64) {
        match *self {
            Self::Linear(slope) => (slope * x, slope),
            Self::Shockley { saturation, thermal, leak } => {
                let growth = (x / thermal).exp_m1();
                (saturation * growth + leak * x, saturation / thermal * (growth + 1.0) + leak)
            }
            Self::Saturating { level, knee, slope } => {
                let tanh = (x / knee).tanh();
                (level * tanh + slope * x, level / knee * (1.0 - tanh * tanh) + slope)
            }
            Self::Hardening { slope, cubic } => (slope * x + cubic * x * x * x, slope + 3.0 * cubic * x * x),
            Self::Orifice { slope, quadratic } => {
                (slope * x + quadratic * x * x.abs(), slope + 2.0 * quadratic * x.abs())
            }
            Self::SquareRoot { gain } => Self::Orifice { slope: 0.0, quadratic: 1.0 / (gain * gain) }.at(x),
            Self::Barrier { slope, energy, centre, width } => {
                let z = (x - centre) / width;
                let force = -2.0 * energy / width * (-z * z).exp();
                (slope * x + force * z, slope + force * (1.0 - 2.0 * z * z) / width)
            }
        }
    }

    pub fn equation(&self, y: &str, x: &str) -> String {
        match *self {
            Self::Linear(slope) => format!("{y} = {slope:e}*{x}"),
            Self::Shockley { saturation, thermal, leak } => {
                format!("{y} = {saturation:e}*(exp({x}/{thermal:e}) - 1) + {leak:e}*{x}")
            }
            Self::Saturating { level, knee, slope } => format!("{y} = {level:e}*tanh({x}/{knee:e}) + {slope:e}*{x}"),
            Self::Hardening { slope, cubic } => format!("{y} = {slope:e}*{x} + {cubic:e}*{x}^3"),
            Self::Orifice { slope, quadratic } => format!("{y} = {slope:e}*{x} + {quadratic:e}*{x}*abs({x})"),
            Self::SquareRoot { gain } => format!("{x} = {gain:e}*sign({y})*sqrt(abs({y}))"),
            Self::Barrier { slope, energy, centre, width } => {
                let z = format!("(({x} - {centre:e})/{width:e})");
                format!("{y} = {slope:e}*{x} - 2*{energy:e}/{width:e}*{z}*exp(-{z}^2)")
            }
        }
    }
}

/// A Gaussian is below rounding at this many widths from its centre.
pub const GAUSSIAN_REACH: i32 = 6;

#[derive(Clone, Copy)]
pub enum Waveform {
    Constant(f64),
    /// It lags by `thirds` of a turn.
    Sine {
        height: f64,
        frequency: f64,
        thirds: u8,
    },
    Pulse {
        height: f64,
        start: f64,
        width: f64,
    },
    /// It is zero until it starts.
    Square {
        height: f64,
        start: f64,
        period: f64,
        duty: f64,
    },
    Gaussian {
        height: f64,
        centre: f64,
        width: f64,
    },
    /// The double exponential of a lightning test.
    Surge {
        height: f64,
        start: f64,
        rise: f64,
        fall: f64,
    },
}

impl Waveform {
    /// Jumps are decided at the time `between`, which is clear of them, so that both sides of a jump can be read.
    pub fn at(&self, time: f64, between: f64) -> f64 {
        let level = |height: f64, is_high: bool| if is_high { height } else { 0.0 };
        match *self {
            Self::Constant(height) => height,
            Self::Sine { height, frequency, thirds } => {
                height * (TAU * (frequency * time - f64::from(thirds) / 3.0)).sin()
            }
            Self::Pulse { height, start, width } => level(height, (start..start + width).contains(&between)),
            Self::Square { height, start, period, duty } => {
                level(height, between > start && (between - start) % period < duty * period)
            }
            Self::Gaussian { height, centre, width } => height * (-((time - centre) / width).powi(2)).exp(),
            Self::Surge { height, start, rise, fall } => {
                let age = (time - start).max(0.0);
                height * ((-age / fall).exp() - (-age / rise).exp())
            }
        }
    }

    /// The times at which a step must end: every jump, and enough within a narrow feature that none is stepped over.
    pub fn breakpoints(&self, stop: f64) -> Vec<f64> {
        match *self {
            Self::Constant(_) | Self::Sine { .. } => Vec::new(),
            Self::Pulse { start, width, .. } => vec![start, start + width],
            Self::Square { start, period, duty, .. } => {
                let cycles = 0..=(stop / period).ceil() as i32;
                cycles.flat_map(|cycle| [0.0, duty].map(|part| start + (f64::from(cycle) + part) * period)).collect()
            }
            Self::Gaussian { centre, width, .. } => {
                (-GAUSSIAN_REACH..=GAUSSIAN_REACH).map(|widths| centre + f64::from(widths) * width).collect()
            }
            Self::Surge { start, rise, fall, .. } => {
                [0.0, rise, 4.0 * rise, fall, 4.0 * fall, 16.0 * fall].map(|age| start + age).into()
            }
        }
    }

    pub fn text(&self) -> String {
        match *self {
            Self::Constant(height) => format!("{height:e}"),
            Self::Sine { height, frequency, thirds } => {
                format!("{height:e}*sin(2*pi*{frequency:e}*t - {thirds}*2*pi/3)")
            }
            Self::Pulse { height, start, width } => format!("{height:e}*pulse(t - {start:e}, {width:e})"),
            Self::Square { height, start, period, duty } => {
                format!("{height:e}*square(t - {start:e}, {period:e}, {duty:e})")
            }
            Self::Gaussian { height, centre, width } => format!("{height:e}*exp(-((t - {centre:e})/{width:e})^2)"),
            Self::Surge { height, start, rise, fall } => {
                format!("{height:e}*(exp(-ramp(t - {start:e})/{fall:e}) - exp(-ramp(t - {start:e})/{rise:e}))")
            }
        }
    }
}
