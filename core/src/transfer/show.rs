//! A transfer function in each form of output.

use halfarrow_symbolic::{Expr, Notation};
use num_complex::Complex64;
use serde_json::{Map, Value, json};

use super::TransferFunction;
use crate::diagnostic::listed;
use crate::equations::{Line, Section, WIDTH, Writer, latex_text, plain_text};

/// A longer fraction is shown as `N(s)/D(s)`, with each on lines of its own.
const LONGEST_FRACTION: usize = WIDTH - 10;

impl TransferFunction {
    /// The function itself comes first, then the coefficients and subexpressions that it names, if any.
    pub fn sections(&self, notation: Notation) -> Vec<Section> {
        let writer = &mut self.page.writer(notation);
        let left = fraction(notation, self.labels(writer));
        let lines = if self.shown[1] == Expr::ONE {
            vec![Line { left, ..writer.line("", self.shown[0]) }]
        } else if self.short_sides().is_some() {
            vec![Line { left, right: vec![fraction(notation, self.shown.map(|side| writer.print(side)))] }]
        } else {
            let names = ["N(s)", "D(s)"].map(String::from);
            let whole = Line { left, right: vec![fraction(notation, names.clone())] };
            let sides = names.into_iter().zip(self.shown).map(|(left, side)| Line { left, ..writer.line("", side) });
            std::iter::once(whole).chain(sides).collect()
        };
        let coefficients = self.named.iter().map(|(name, value)| writer.line(name, *value)).collect();
        let mut sections = vec![
            Section { title: "Transfer function".into(), lines },
            Section { title: "Coefficients".into(), lines: coefficients },
            writer.definitions(),
        ];
        sections.retain(|section| !section.lines.is_empty());
        sections
    }

    /// The numerator and the denominator, as polynomials in `s`.
    pub fn sides(&self, notation: Notation) -> [String; 2] {
        let mut writer = self.page.writer(notation);
        self.shown.map(|side| writer.print(side))
    }

    /// The poles, zeros and DC gain, and what cancelled, each as a label and plain words.
    pub fn facts(&self) -> Vec<(&'static str, String)> {
        let mut facts = Vec::new();
        if let Some(numeric) = &self.numeric {
            facts.push(("Poles", roots_text(&numeric.poles)));
            facts.push(("Zeros", roots_text(&numeric.zeros)));
            facts.push(("DC gain", numeric.dc_gain.map_or("infinite".into(), rounded)));
            match (self.ratio.denominator.len() - 1).saturating_sub(numeric.poles.len()) {
                0 => {}
                count => facts.push(("Cancelled", format!("{} at the model's values", counted(count, "pole")))),
            }
        }
        if !self.missing_values.is_empty() {
            facts.push(("Poles", format!("give values to {} to see them", listed(&self.missing_values))));
        }
        if self.hidden_modes > 0 {
            let (modes, input, output) = (counted(self.hidden_modes, "mode"), &self.input, &self.output);
            facts.push(("Hidden", format!("{modes} that `{input}` cannot move or `{output}` cannot see")));
        }
        facts
    }

    pub fn text(&self) -> String {
        let mut sections = self.sections(Notation::Text);
        let rest = sections.split_off(1);
        let mut text = match self.short_sides().filter(|_| self.shown[1] != Expr::ONE) {
            Some(sides) => stacked(self.labels(&self.page.writer(Notation::Text)), sides),
            None => plain_text(&sections),
        };
        text.push('\n');
        for (label, words) in self.facts() {
            let mut column = 10;
            text += &format!("{label:column$}");
            for item in words.split_inclusive(", ") {
                if column > 10 && column + item.chars().count() > WIDTH {
                    text.pop();
                    text += &format!("\n{:10}", "");
                    column = 10;
                }
                column += item.chars().count();
                text += item;
            }
            text.push('\n');
        }
        if rest.is_empty() { text } else { format!("{text}\n{}", plain_text(&rest)) }
    }

    pub fn latex(&self) -> String {
        latex_text(&self.sections(Notation::Latex))
    }

    pub fn json(&self, notation: Notation) -> Map<String, Value> {
        let mut writer = self.page.writer(notation);
        let mut object = Map::new();
        object.insert("input".into(), json!(self.input));
        object.insert("output".into(), json!(self.output));
        for (key, side) in [("numerator", &self.ratio.numerator), ("denominator", &self.ratio.denominator)] {
            object.insert(key.into(), side.iter().rev().map(|&coefficient| writer.print(coefficient)).collect());
        }
        object.insert("definitions".into(), writer.definitions_json());
        object.insert("hidden_modes".into(), json!(self.hidden_modes));
        if let Some(numeric) = &self.numeric {
            let pairs = |roots: &[Complex64]| roots.iter().map(|root| json!([root.re, root.im])).collect::<Value>();
            let (poles, zeros) = (pairs(&numeric.poles), pairs(&numeric.zeros));
            object.insert("numeric".into(), json!({"poles": poles, "zeros": zeros, "dc_gain": numeric.dc_gain}));
        }
        object
    }

    fn labels(&self, writer: &Writer) -> [String; 2] {
        [&self.output, &self.input].map(|name| {
            let is_name = name.chars().all(|c| c.is_alphanumeric() || "._".contains(c));
            if is_name { format!("{}(s)", writer.name(name)) } else { format!("({})(s)", writer.name(name)) }
        })
    }

    fn short_sides(&self) -> Option<[String; 2]> {
        Some(self.sides(Notation::Text))
            .filter(|sides| sides.iter().all(|side| side.chars().count() <= LONGEST_FRACTION))
    }
}

fn fraction(notation: Notation, [top, bottom]: [String; 2]) -> String {
    let grouped = |side: &str, signs: &[char]| if side.contains(signs) { format!("({side})") } else { side.into() };
    match (notation, top.strip_prefix('-').filter(|rest| !rest.contains(" + ") && !rest.contains(" - "))) {
        (Notation::Text, _) if top.ends_with("(s)") => format!("{top}/{bottom}"),
        (Notation::Text, _) => format!("{}/{}", grouped(&top, &[' ']), grouped(&bottom, &[' ', '*', '/'])),
        (Notation::Latex, Some(magnitude)) => format!("-\\frac{{{magnitude}}}{{{bottom}}}"),
        (Notation::Latex, None) => format!("\\frac{{{top}}}{{{bottom}}}"),
    }
}

/// Two fractions on three lines, with an equals sign between.
fn stacked(left: [String; 2], right: [String; 2]) -> String {
    let [a, b] = [&left, &right].map(|sides| sides.iter().map(|side| side.chars().count()).max().unwrap_or_default());
    let row = |place: usize| format!("{:^a$}   {:^b$}", left[place], right[place]).trim_end().to_string();
    format!("{}\n{} = {}\n{}\n", row(0), "-".repeat(a), "-".repeat(b), row(1))
}

fn roots_text(roots: &[Complex64]) -> String {
    let written = |root: &Complex64| match (root.re == 0.0, root.im == 0.0) {
        (_, true) => rounded(root.re),
        (true, false) => format!("±{}j", rounded(root.im)),
        (false, false) => format!("{} ± {}j", rounded(root.re), rounded(root.im)),
    };
    let upper: Vec<String> = roots.iter().filter(|root| root.im >= 0.0).map(written).collect();
    if upper.is_empty() { "none".into() } else { upper.join(", ") + " rad/s" }
}

/// To six significant digits.
fn rounded(value: f64) -> String {
    let value: f64 = format!("{value:.5e}").parse().unwrap_or(value) + 0.0;
    if value == 0.0 || (1e-4..1e7).contains(&value.abs()) { value.to_string() } else { format!("{value:e}") }
}

fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
