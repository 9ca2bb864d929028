//! A linearization in words.

use std::f64::consts::TAU;

use halfarrow_core::system::At;
use halfarrow_model::diagnostic::listed;
use halfarrow_model::text;
use halfarrow_model::text::{Choice, OptionId, Text};
use halfarrow_model::words::{aligned, figure, rounded};
use num_complex::Complex64;

use super::{Linearization, Matrix, Mode, Reach, Stability};

/// Text shows no more states than this in a matrix, and no more modes.
const MAX_STATES: usize = 12;
const MAX_MODES: usize = 40;
const MAX_NAMED: usize = 4;

impl Linearization {
    /// Each matrix with its name, and the names of its rows and columns.
    pub fn matrices(&self) -> Vec<(String, &Matrix, [&[String]; 2])> {
        let x = &self.states[..];
        let u = &self.inputs[..];
        let y = &self.outputs[..];
        let mut all = vec![("A".into(), &self.a, [x, x]), ("C".into(), &self.c, [y, x])];
        for (order, (b, d)) in self.b.iter().zip(&self.d).enumerate() {
            let suffix = ["", "_rate"].get(order).map_or_else(|| format!("_rate{order}"), |&suffix| suffix.into());
            all.extend([(format!("B{suffix}"), b, [x, u]), (format!("D{suffix}"), d, [y, u])]);
        }
        all.sort_by(|a, b| a.0.cmp(&b.0));
        all
    }

    /// The table of modes, with its header first.
    pub fn mode_rows(&self) -> Vec<Vec<String>> {
        let header = ["eigenvalue (1/s)", "ω (rad/s)", "f (Hz)", "damping", "τ (s)", "energy in"];
        let short = |value: Option<f64>| value.map_or("-".into(), |value| rounded(value, 4));
        let row = |mode: &Mode| {
            let times = if mode.multiplicity > 1 { format!(" (×{})", mode.multiplicity) } else { String::new() };
            let figures = [Some(mode.frequency()), Some(mode.frequency() / TAU), mode.damping(), mode.time_constant()];
            [vec![root_text(mode.eigenvalue) + &times], figures.map(short).to_vec(), vec![holders(mode)]].concat()
        };
        std::iter::once(header.map(String::from).to_vec()).chain(self.modes.iter().map(row)).collect()
    }

    /// The verdicts on stability, controllability and observability, each a sentence.
    pub fn verdicts(&self) -> Vec<Text> {
        let among = |test: fn(f64) -> bool| roots_text(self.eigenvalues.iter().filter(|root| test(root.re)));
        let on_axis = among(|re| re == 0.0);
        let stability = match self.stability {
            Stability::Unknown => "Whether the real loop is stable cannot be told from these modes.".into(),
            _ if self.states.is_empty() => return vec!["The model has no states, and so no modes.".into()],
            Stability::Asymptotic if self.is_sampled() => {
                "Asymptotically stable as sampled: every multiplier is inside the unit circle.".into()
            }
            Stability::Marginal if self.is_sampled() => {
                "Marginally stable as sampled: a multiplier is on the unit circle.".into()
            }
            Stability::Unstable if self.is_sampled() => {
                "Unstable as sampled: a multiplier is outside the unit circle.".into()
            }
            Stability::Asymptotic if self.eigenvalues.iter().any(|root| root.re >= 0.0) => {
                "Asymptotically stable with the exact delay, though not with its approximant.".into()
            }
            Stability::Unstable if self.eigenvalues.iter().all(|root| root.re <= 0.0) => {
                "Unstable with the exact delay, though not with its approximant.".into()
            }
            Stability::Asymptotic => "Asymptotically stable: every mode decays.".into(),
            Stability::Marginal => format!("Marginally stable: no mode grows, but there is no decay at {on_axis}."),
            Stability::Drifting => format!(
                "Unstable: on the imaginary axis ({on_axis}), a repeated eigenvalue has too few eigenvectors, so a motion grows as a power of t."
            ),
            Stability::Unstable => format!("Unstable: there is growth at {}.", among(|re| re > 0.0)),
        };
        let mut verdicts = vec![Text::from(stability)];
        if self.depends_on_point && self.at == Some(At::Initial) {
            verdicts.push(text![
                "That holds only if the initial values are an equilibrium; ",
                Choice::SteadyPoint,
                " finds one."
            ]);
        } else if self.depends_on_point && matches!(self.stability, Stability::Marginal | Stability::Drifting) {
            verdicts.push("On the imaginary axis, the nonlinear terms that were left out decide.".into());
        }
        verdicts.extend(self.cycle.iter().filter(|cycle| self.states.len() <= MAX_MODES && !cycle.1.is_empty()).map(
            |(period, multipliers)| {
                let multipliers =
                    Vec::from_iter(multipliers.iter().map(|&[re, im]| num_complex::Complex64::new(re, im)));
                format!("The cycle of {} s has the multipliers {}.", figure(*period), roots_text(multipliers.iter()))
                    .into()
            },
        ));
        if !self.inputs.is_empty() && self.outputs != self.states {
            verdicts.extend(self.zeros.as_ref().map(|zeros| match zeros.iter().any(|zero| zero.re > 0.0) {
                _ if zeros.is_empty() => "There are no transmission zeros.".into(),
                true => format!("Transmission zeros at {}: not minimum phase.", roots_text(zeros.iter())).into(),
                false => format!("Transmission zeros at {}.", roots_text(zeros.iter())).into(),
            }));
        }
        let verdict = |reach: &Reach, [yes, way, verb, weaker]: [&str; 4], names: &[String]| -> Text {
            let names = listed(names);
            let missed = reach.missed;
            let order = self.states.len();
            if missed == 0 {
                return format!("{}{} {way} {names}.", yes[..1].to_uppercase(), &yes[1..]).into();
            }
            let which = reach.eigenvalues.as_ref().map_or(String::new(), |roots| {
                let is = if roots.iter().all(|root| root.re < 0.0) { "is" } else { "is not" };
                format!(" ({}). It {is} {weaker}", roots_text(roots.iter()))
            });
            format!("Not {yes} {way} {names}: {missed} of the {order} eigenvalues cannot be {verb}{which}.").into()
        };
        if !self.inputs.is_empty() {
            verdicts.push(verdict(
                &self.controllability,
                ["controllable", "from", "moved", "stabilisable"],
                &self.inputs,
            ));
        }
        if self.outputs != self.states {
            verdicts.push(verdict(&self.observability, ["observable", "from", "seen", "detectable"], &self.outputs));
        }
        verdicts
    }

    /// The inputs that were found, and then the states, at the operating point.
    pub fn known_values(&self) -> impl Iterator<Item = (&String, f64)> {
        let states = self.states.iter().zip(&self.point).filter_map(|(name, value)| Some((name, (*value)?)));
        self.found.iter().map(|(name, value)| (name, *value)).chain(states)
    }

    /// The operating point in words, unless it makes no difference and none was asked for.
    pub fn place(&self) -> Option<String> {
        self.at.filter(|&at| self.depends_on_point || at != At::Initial).map(At::place)
    }

    pub fn text(&self) -> Text {
        let mut parts: Vec<Text> = Vec::new();
        let is_small = self.states.len() <= MAX_STATES;
        let point = Vec::from_iter(
            self.known_values()
                .take(if is_small { usize::MAX } else { self.found.len() })
                .map(|(name, value)| vec![name.clone(), format!("= {}", figure(value))]),
        );
        if !point.is_empty()
            && let Some(place) = self.place()
        {
            parts.push(format!("Small signals about {place}\n{}", aligned(&point, 0..0)).into());
        }
        parts.extend(self.mode.iter().map(|mode| format!("In the mode {mode}\n").into()));
        parts.push(self.form().into());
        if is_small {
            let matrices =
                self.matrices().into_iter().filter(|(_, _, names)| names.iter().all(|names| !names.is_empty()));
            for (name, matrix, [rows, columns]) in matrices.filter(|it| self.outputs != self.states || it.0[..1] < *"C")
            {
                let row = |(label, row): (&String, &Vec<f64>)| {
                    [vec![label.clone()], row.iter().map(|&x| figure(x)).collect()].concat()
                };
                let cells =
                    Vec::from_iter([[&[name], columns].concat()].into_iter().chain(rows.iter().zip(matrix).map(row)));
                parts.push(aligned(&cells, 1..usize::MAX).into());
            }
        } else {
            let matrices = OptionId::Json
                .either(text!["; ", OptionId::Json, " gives the matrices"], ", too many to show the matrices");
            parts.push(text![format!("There are {} states", self.states.len()), matrices, ".\n"]);
        }
        if !self.modes.is_empty() {
            let mut rows = self.mode_rows();
            let rest = rows.split_off(rows.len().min(1 + MAX_MODES)).len();
            let listing = OptionId::Json.if_offered(text![", which ", OptionId::Json, " gives"]);
            let rest = if rest > 0 { text![format!("  and {rest} faster"), listing, "\n"] } else { Text::default() };
            let title = if self.period.is_some() || self.is_sampled() { "Modes, in continuous time" } else { "Modes" };
            parts.push(text![title, "\n", aligned(&rows, 1..5), rest]);
        }
        parts.extend(self.verdicts());
        parts.into_iter().map(|part| text![part, "\n"]).collect()
    }

    /// The equations that the matrices belong to.
    pub fn form(&self) -> String {
        let index = if self.period.is_some() { "[k]" } else { "" };
        let side = |letters: [char; 2]| {
            let term = |(name, matrix, [_, columns]): (String, &Matrix, [&[String]; 2])| {
                let order = name.split_once("_rate").map_or(0, |(_, order)| order.parse().unwrap_or(1));
                let operand = match name.as_str() {
                    "A" | "C" => format!("x{index}"),
                    _ if order > 0 && matrix.iter().flatten().all(|&entry| entry == 0.0) => return None,
                    _ if order > 0 && self.period.is_some() => "(u[k+1] - u[k])".into(),
                    _ => format!("{}u{index}{}", "der(".repeat(order), ")".repeat(order)),
                };
                (name.starts_with(letters) && !columns.is_empty()).then(|| format!("{name}*{operand}"))
            };
            self.matrices().into_iter().filter_map(term).reduce(|a, b| format!("{a} + {b}")).unwrap_or("0".into())
        };
        let output = if self.outputs == self.states { format!("x{index}") } else { side(['C', 'D']) };
        match self.period {
            _ if self.states.is_empty() => format!("y{index} = {output}\n"),
            Some(period) => {
                let next = side(['A', 'B']);
                let period = figure(period);
                format!("x[k+1] = {next},  y[k] = {output},  with u held for {period} s\n")
            }
            None => format!("der(x) = {},  y = {output}\n", side(['A', 'B'])),
        }
    }
}

fn holders(mode: &Mode) -> String {
    let shares = mode.energy.iter().filter(|store| store.1 >= 0.005);
    let mut names = Vec::from_iter(shares.map(|(name, share)| format!("{name} {:.0} %", 100.0 * share)));
    if names.is_empty() && !mode.energy.is_empty() {
        return "many stores, each under 0.5 %".into();
    }
    names.extend(mode.states.iter().cloned());
    let rest = names.split_off(names.len().min(MAX_NAMED));
    let list = names.join(", ") + if rest.is_empty() { "" } else { ", …" };
    if mode.states.is_empty() { list } else { format!("(states {list})") }
}

fn root_text(root: Complex64) -> String {
    match (root.re == 0.0, root.im == 0.0) {
        (_, true) => figure(root.re),
        (true, false) => format!("±{}j", figure(root.im)),
        (false, false) => format!("{} ± {}j", figure(root.re), figure(root.im)),
    }
}

pub(crate) fn roots_text<'a>(roots: impl Iterator<Item = &'a Complex64>) -> String {
    let mut texts: Vec<String> = roots.filter(|root| root.im >= 0.0).map(|&root| root_text(root)).collect();
    texts.dedup();
    let rest = texts.split_off(texts.len().min(MAX_NAMED)).len();
    texts.join(", ") + &if rest > 0 { format!(" and {rest} more") } else { String::new() }
}
