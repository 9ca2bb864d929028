//! The standard waveforms, as expressions that can be written from their settings and read back.

use halfarrow_symbolic::names_in;

use crate::names::{in_expression, is_quantity};

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::VariantArray)]
pub enum Shape {
    Step,
    Ramp,
    Pulse,
    Sine,
    Chirp,
    Bump,
    Square,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Waveform {
    pub shape: Shape,
    /// Each setting's title and value, as a user would type that. One that is left out is empty.
    pub settings: Vec<(&'static str, String)>,
}

/// A piece of a shape's expression.
#[derive(Clone, Copy)]
enum Piece {
    Text(&'static str),
    Setting(&'static str),
    /// A setting between two texts, all of which may be left out.
    Optional(&'static str, &'static str, &'static str),
}

use Piece::{Optional, Setting, Text};

const OFFSET: Piece = Optional("", "Offset", " + ");
const AMPLITUDE: Piece = Optional("", "Amplitude", "*");
const START: Piece = Optional(" - ", "Start", "");
const WIDTH: Piece = Setting("Width");

impl Shape {
    pub fn all() -> impl Iterator<Item = Self> {
        <Self as strum::VariantArray>::VARIANTS.iter().copied()
    }

    pub fn name(self) -> &'static str {
        ["step", "ramp", "pulse", "sine", "chirp", "bump", "square"][self as usize]
    }

    /// After the offset and the amplitude.
    #[rustfmt::skip]
    fn pieces(self) -> impl Iterator<Item = Piece> {
        let pieces: &[Piece] = match self {
            Self::Step => &[Text("step(t"), START, Text(")")],
            Self::Ramp => &[Text("ramp(t"), START, Text(")"), Optional("/", "Per time", "")],
            Self::Pulse => &[Text("pulse(t"), START, Text(", "), WIDTH, Text(")")],
            Self::Sine => &[Text("sin(2*pi*"), Setting("Frequency"), Text("*t"), Optional(" + ", "Phase", ""), Text(")")],
            // The phase is the integral of a frequency that rises evenly.
            Self::Chirp => &[
                Text("sin(2*pi*("), Setting("From"), Text(" + ("), Setting("To"), Text(" - "), Setting("From"),
                Text(")*t/(2*"), Setting("Duration"), Text("))*t)*pulse(t, "), Setting("Duration"), Text(")"),
            ],
            Self::Bump => &[Text("sin(pi*(t"), START, Text(")/"), WIDTH, Text(")^2*pulse(t"), START, Text(", "), WIDTH, Text(")")],
            Self::Square => &[Text("square(t"), Optional(" - ", "Shift", ""), Text(", "), Setting("Period"), Text(", "), Setting("Duty"), Text(")")],
        };
        [OFFSET, AMPLITUDE].into_iter().chain(pieces.iter().copied())
    }
}

impl Waveform {
    /// In place of the expression `old`. It keeps the settings that both have, and a constant becomes its amplitude.
    pub fn replacing(old: &str, shape: Shape) -> Self {
        let is_constant = !old.trim().is_empty() && (is_quantity(old) || !is_timed(old));
        let kept = Self::read(old).map(|old| old.settings);
        let kept = kept.unwrap_or_else(|| Vec::from_iter(is_constant.then(|| ("Amplitude", old.trim().into()))));
        let mut waveform = Self::blank(shape);
        for (title, value) in &mut waveform.settings {
            let usual = match *title {
                "Amplitude" => "1",
                "Per time" | "Width" | "Period" => "1 s",
                "Frequency" | "From" => "1 Hz",
                "To" => "5 Hz",
                "Duration" => "4 s",
                "Duty" => "0.5",
                _ => "",
            };
            *value = kept.iter().find(|old| old.0 == *title).map_or(usual, |old| &old.1).into();
        }
        waveform
    }

    fn blank(shape: Shape) -> Self {
        let mut settings: Vec<(&str, String)> = Vec::new();
        for piece in shape.pieces() {
            if let Setting(title) | Optional(_, title, _) = piece
                && settings.iter().all(|known| known.0 != title)
            {
                settings.push((title, String::new()));
            }
        }
        // The offset is written first, but is seldom wanted.
        settings.rotate_left(1);
        Self { shape, settings }
    }

    /// Whether the expression can do without this setting.
    pub fn is_optional(&self, title: &str) -> bool {
        self.shape.pieces().any(|piece| matches!(piece, Optional(_, optional, _) if optional == title))
    }

    pub fn text(&self) -> String {
        let value = |title: &str| {
            let typed = self.settings.iter().find(|setting| setting.0 == title).map_or("", |setting| &setting.1);
            let text = in_expression(typed);
            if text.is_empty() || operand(&text).is_some_and(|(_, rest)| rest.is_empty()) {
                text
            } else {
                format!("({text})")
            }
        };
        String::from_iter(self.shape.pieces().map(|piece| match piece {
            Text(text) => text.into(),
            Setting(title) => value(title),
            Optional(_, title, _) if value(title).is_empty() => String::new(),
            Optional(before, title, after) => format!("{before}{}{after}", value(title)),
        }))
    }

    /// `None` if the text is no standard waveform. Spacing does not matter.
    pub fn read(text: &str) -> Option<Self> {
        Shape::all().find_map(|shape| {
            let mut found = Vec::new();
            let mut rest = text;
            for piece in shape.pieces() {
                let (before, title, after) = match piece {
                    Text(text) => {
                        rest = past(rest, text)?;
                        continue;
                    }
                    Setting(title) => ("", title, ""),
                    Optional(before, title, after) => (before, title, after),
                };
                let read = past(rest, before).and_then(operand).filter(|(value, _)| !is_timed(value));
                match read.and_then(|(value, rest)| Some((value, past(rest, after)?))) {
                    Some((value, further)) => {
                        found.push((title, as_typed(value)));
                        rest = further;
                    }
                    None if matches!(piece, Setting(_)) => return None,
                    None => found.push((title, String::new())),
                }
            }
            let mut waveform = Self::blank(shape);
            for (title, value) in &mut waveform.settings {
                let mut values = found.iter().filter(|found| found.0 == *title).map(|found| &found.1);
                value.clone_from(values.next()?);
                values.all(|again| again == value).then_some(())?;
            }
            rest.trim().is_empty().then_some(waveform)
        })
    }
}

fn is_timed(text: &str) -> bool {
    names_in(text).iter().any(|(name, _)| name == "t")
}

/// What follows `start`, however the two are spaced.
fn past<'a>(text: &'a str, start: &str) -> Option<&'a str> {
    start.chars().filter(|next| *next != ' ').try_fold(text, |rest, next| rest.trim_start().strip_prefix(next))
}

/// Splits off a name, a number with its sign and unit, or something in brackets.
fn operand(text: &str) -> Option<(&str, &str)> {
    let text = text.trim_start();
    if text.starts_with('(') {
        let mut depth = 0;
        let closes = |next| {
            depth += i32::from(next == '(') - i32::from(next == ')');
            depth == 0
        };
        return Some(text.split_at(text.find(closes)? + 1));
    }
    let word = text.strip_prefix('-').unwrap_or(text);
    let is_number = word.starts_with(|first: char| first.is_ascii_digit() || first == '.');
    let mut last = ' ';
    let rest = word.trim_start_matches(|next: char| {
        let is_exponent_sign =
            is_number && matches!((std::mem::replace(&mut last, next), next), ('e' | 'E', '+' | '-'));
        next.is_alphanumeric() || matches!(next, '_' | '.') || is_exponent_sign
    });
    let rest = if is_number && rest.starts_with('[') { rest.split_once(']')?.1 } else { rest };
    (rest.len() < word.len()).then(|| text.split_at(text.len() - rest.len()))
}

/// `12 V` for `12[V]`, and an expression without its brackets.
fn as_typed(operand: &str) -> String {
    match operand.strip_prefix('(').and_then(|inner| inner.strip_suffix(')')) {
        Some(inner) => inner.trim().into(),
        None => {
            Some(operand.replace('[', " ").replace(']', "")).filter(|text| is_quantity(text)).unwrap_or(operand.into())
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_shape_reads_back_the_settings_that_it_was_written_from() {
        for shape in Shape::all() {
            for values in [["12 V", "-2.5e-3", "k + 1", "3 m/s", "2*w"], ["1", "a", "1 s", "sin(a)", "-b"]] {
                let mut waveform = Waveform::replacing("", shape);
                assert_eq!(Waveform::read(&waveform.text()).as_ref(), Some(&waveform));
                waveform.settings.iter_mut().zip(values).for_each(|(setting, value)| setting.1 = value.into());
                assert!(halfarrow_symbolic::parse_expression(&waveform.text()).is_ok(), "{}", waveform.text());
                assert_eq!(Waveform::read(&waveform.text()), Some(waveform));
            }
        }
    }

    #[test]
    fn a_new_shape_keeps_what_it_can_of_the_old_expression() {
        assert_eq!(Waveform::replacing("12 V", Shape::Step).text(), "12[V]*step(t)");
        assert_eq!(Waveform::replacing("a+2*step( t-1[s] )", Shape::Pulse).text(), "a + 2*pulse(t - 1[s], 1[s])");
    }

    #[test]
    fn what_only_looks_like_a_waveform_is_left_as_text() {
        for text in ["step(t - 1) + step(t - 2)", "t*step(t)", "step(t - a + b)", "sin(pi*(t - 1)/2)^2*pulse(t, 2)"] {
            assert_eq!(Waveform::read(text), None, "{text}");
        }
    }
}
