//! A transfer function in text and LaTeX.

use halfarrow_model::diagnostic::listed;
use halfarrow_model::words::{counted, figure};
use halfarrow_symbolic::{Expr, Notation};
use num_complex::Complex64;

use super::quotient::fraction;
use super::standard::{self, Kind};
use super::{Hidden, Meaning, TransferFunction};
use crate::printing::{Line, Section, Topic, WIDTH, Writer, latex_text, plain_text};
use crate::records::HiddenFrom;

impl TransferFunction {
    /// The function itself comes first, and the coefficients and subexpressions that anything names come last.
    pub fn sections(&self, notation: Notation) -> Vec<Section> {
        let writer = &mut self.page.writer(notation);
        let lines = self.function.lines(&self.page, writer, self.left(notation), ["N", "D"]);
        let mut sections = vec![self.meaning.section(lines), standard::section(&self.figures, writer)];
        sections.push(writer.operating_point());
        sections.retain(|section| !section.lines.is_empty());
        sections.extend(
            self.hidden.iter().zip(&self.hidden_shown).map(|(group, &shown)| self.hidden_section(writer, group, shown)),
        );
        sections.extend(self.routh.iter().flat_map(|routh| routh.sections(writer)));
        for (name, quotient) in &self.sensitivities {
            let [whole, top, bottom] = ["S", "N", "D"].map(|letter| format!("{letter}_{name}"));
            let lines = quotient.lines(&self.page, writer, format!("{}(s)", writer.name(&whole)), [&top, &bottom]);
            let held = if self.page.has_point() { ", at a fixed operating point" } else { "" };
            sections.push(Section::new(format!("Sensitivity to `{name}`: ({name}/G)*dG/d{name}{held}"), lines));
        }
        let named = [&self.function].into_iter().chain(self.sensitivities.iter().map(|sensitivity| &sensitivity.1));
        let lines = named.flat_map(|function| &function.named).map(|(name, value)| writer.line(name, *value)).collect();
        let last = [Section::new("Coefficients", lines), writer.definitions()];
        sections.extend(last.into_iter().filter(|section| !section.lines.is_empty()));
        sections
    }

    /// The numerator and the denominator, as they are shown.
    pub fn sides(&self, notation: Notation) -> [String; 2] {
        let mut writer = self.page.writer(notation);
        self.function.shown.map(|side| writer.print(side))
    }

    /// The poles, zeros and DC gain, and what is not exact, each as a label and plain words.
    pub fn facts(&self) -> Vec<(&'static str, String)> {
        let mut facts = Vec::new();
        if let Some(numeric) = &self.numeric {
            facts.push(("Poles", roots_text(&numeric.poles)));
            facts.push(("Zeros", roots_text(&numeric.zeros)));
            // A standard form has it already.
            let has_gain = self.figures.iter().any(|figure| figure.kind == Kind::DcGain && figure.value.is_some());
            facts.extend(
                (!has_gain && !self.is_initial_response())
                    .then(|| ("DC gain", numeric.dc_gain.map_or("infinite".into(), figure))),
            );
            match (self.function.ratio.denominator.len() - 1).saturating_sub(numeric.poles.len()) {
                0 => {}
                count => facts.push(("Cancelled", format!("{} at the model's values", counted(count, "pole")))),
            }
        }
        if !self.missing_values.is_empty() {
            facts.push(("Poles", format!("give values to {} to see them", listed(&self.missing_values))));
        }
        facts.extend(self.remarks());
        facts
    }

    fn remarks(&self) -> Vec<(&'static str, String)> {
        let pade = (!self.approximated.is_empty()).then(|| {
            ("Delay", format!("{} as a Padé approximant of order {}", listed(&self.approximated), self.pade_order))
        });
        let cut = if let Meaning::Loop(_, cut) = &self.meaning { Some(("Cut at", format!("`{cut}`"))) } else { None };
        cut.into_iter().chain(pade).chain(self.page.rounding().map(|words| ("Numbers", words))).collect()
    }

    pub fn text(&self) -> String {
        let mut sections = self.sections(Notation::Text);
        let rest = sections.split_off(1);
        let mut text = match self.function.short_sides(&self.page).filter(|_| self.function.shown[1] != Expr::ONE) {
            Some(sides) => match self.symbol(Notation::Text) {
                Some(symbol) => stacked(&format!("{symbol} = "), &[sides]),
                None => stacked(self.meaning.opening(), &[self.labels(Notation::Text), sides]),
            },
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
        if rest.is_empty() { text } else { format!("{}\n\n{}", text.trim_end(), plain_text(&rest)) }
    }

    pub fn latex(&self) -> String {
        let mut sections = self.sections(Notation::Latex);
        let remark = |(label, words)| Section::new(format!("{label}: {words}"), Vec::new());
        sections.splice(1..1, self.remarks().into_iter().map(remark));
        latex_text(&sections)
    }

    /// The function alone, if that is short and says all that was asked.
    pub(super) fn latex_cell(&self) -> Option<String> {
        let is_all = self.routh.is_none() && self.sensitivities.is_empty() && self.approximated.is_empty();
        self.function.short_sides(&self.page).filter(|_| is_all && self.page.definitions.entries.is_empty())?;
        let line = self.function.lines(&self.page, &mut self.page.writer(Notation::Latex), String::new(), ["N", "D"]);
        Some(line[0].right.concat().replacen("\\frac", "\\dfrac", 1))
    }

    pub(super) fn labels(&self, notation: Notation) -> [String; 2] {
        let writer = self.page.writer(notation);
        self.names().map(|name| {
            let (sign, unsigned) = name.strip_prefix('-').map_or(("", name.as_str()), |rest| ("-", rest));
            let is_name = unsigned.chars().all(|c| c.is_alphanumeric() || "._".contains(c));
            if is_name { format!("{sign}{}(s)", writer.name(unsigned)) } else { format!("({})(s)", writer.name(name)) }
        })
    }

    fn left(&self, notation: Notation) -> String {
        let ratio = || format!("{}{}", self.meaning.opening(), fraction(notation, self.labels(notation)));
        self.symbol(notation).unwrap_or_else(ratio)
    }

    /// Its name, unless it is shown as a ratio of two.
    fn symbol(&self, notation: Notation) -> Option<String> {
        match &self.meaning {
            Meaning::Loop(function, _) => Some(format!("{}(s)", function.letter())),
            Meaning::Initial => self.labels(notation).into_iter().next(),
            Meaning::Transfer | Meaning::Impedance | Meaning::Admittance => None,
        }
    }

    fn hidden_section(&self, writer: &mut Writer, hidden: &Hidden, polynomial: Option<Expr>) -> Section {
        let input = &self.input;
        let output = &self.output;
        let cause = match hidden.from {
            HiddenFrom::Input => format!("the input `{input}` cannot move"),
            HiddenFrom::Output => format!("the output `{output}` cannot see"),
            HiddenFrom::Both => format!("`{input}` cannot move and `{output}` cannot see"),
        };
        let place = if hidden.states.is_empty() { String::new() } else { format!(", in {}", listed(&hidden.states)) };
        let growth = if hidden.is_unstable { "; unstable at the model's values" } else { "" };
        let line = |polynomial| {
            let mut line: Line = writer.line("", polynomial);
            line.right.push(" = 0".into());
            line
        };
        let title = format!("Hidden: {} that {cause}{place}{growth}", counted(hidden.count, "mode"));
        Section::new(title, polynomial.map(line).into_iter().collect())
    }
}

impl Meaning {
    fn section(&self, lines: Vec<Line>) -> Section {
        match self {
            Self::Transfer => Section::new("Transfer function", lines).about(Topic::TransferFunction),
            Self::Impedance => Section::new("Impedance", lines),
            Self::Admittance => Section::new("Admittance", lines),
            Self::Loop(function, _) => {
                Section::new(["Loop gain", "Sensitivity", "Complementary sensitivity"][*function as usize], lines)
            }
            Self::Initial => Section::new("Response from the initial values", lines),
        }
    }

    fn opening(&self) -> &'static str {
        match self {
            Self::Transfer | Self::Loop(..) | Self::Initial => "",
            Self::Impedance => "Z(s) = ",
            Self::Admittance => "Y(s) = ",
        }
    }
}

/// Fractions on three lines, with equals signs between.
fn stacked(start: &str, fractions: &[[String; 2]]) -> String {
    let width = |sides: &[String; 2]| sides.iter().map(|side| side.chars().count()).max().unwrap_or_default();
    let row = |place: usize| {
        let sides = Vec::from_iter(fractions.iter().map(|sides| format!("{:^1$}", sides[place], width(sides))));
        format!("{}{}", " ".repeat(start.chars().count()), sides.join("   ")).trim_end().to_string()
    };
    let lines = Vec::from_iter(fractions.iter().map(|sides| "-".repeat(width(sides))));
    format!("{}\n{start}{}\n{}\n", row(0), lines.join(" = "), row(1))
}

fn roots_text(roots: &[Complex64]) -> String {
    let written = |root: &Complex64| match (root.re == 0.0, root.im == 0.0) {
        (_, true) => figure(root.re),
        (true, false) => format!("±{}j", figure(root.im)),
        (false, false) => format!("{} ± {}j", figure(root.re), figure(root.im)),
    };
    let upper: Vec<String> = roots.iter().filter(|root| root.im >= 0.0).map(written).collect();
    if upper.is_empty() { "none".into() } else { upper.join(", ") + " rad/s" }
}
