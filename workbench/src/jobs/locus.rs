//! The root locus over a parameter.

use std::str::FromStr;
use std::sync::Arc;

use halfarrow_analysis::linear::Purpose;
use halfarrow_analysis::locus::{self, PADE_ORDER, Poles};
use halfarrow_analysis::records;
use halfarrow_core::graph::{ParameterId, Term, set_values};
use halfarrow_core::system::At;
use halfarrow_core::tuning::Tunable;
use halfarrow_draw::chart::locus_chart;
use halfarrow_draw::ink::Theme;
use halfarrow_draw::picture::Picture;
use halfarrow_model::diagnostic::{Code, Diagnostic, Severity, Spelling};
use halfarrow_model::text;
use halfarrow_model::text::OptionId;
use halfarrow_model::words::figure;
use halfarrow_sim::study::Range;
use serde::{Deserialize, Serialize};

use crate::compiled::{Compiled, Derived};
use crate::job::{Answer, Drawable, Faults, Job, Progress, Readable, Work};
use crate::options::{Parsed, View, budget, pade_order};

const MAX_VALUES: usize = 10_000;

/// Gives the poles as one parameter varies, and the values at which stability changes.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Locus {
    pub vary: Option<Span>,
    /// With no point, as for [`super::linearize::Linearize`], or the steady state if a limit holds at the start. The point is found anew at each value.
    pub view: View,
    /// The order of the Padé approximant that stands for a delay in a continuous model.
    pub pade_order: Option<usize>,
    /// The most multiplications to spend on the matrices.
    pub budget: Option<usize>,
}

/// Read from `NAME=LOW:HIGH`, or from a sweep's range to have just its values.
pub type Span = Parsed<Values>;

#[derive(Clone, Debug, PartialEq)]
pub struct Values {
    range: Range,
    are_given: bool,
}

impl FromStr for Values {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        if !text.contains('=') || !text.contains([':', ',']) {
            return Err("write NAME=LOW:HIGH".into());
        }
        let are_given = text.matches(':').count() != 1;
        let mut range: Range = if are_given { text.parse() } else { format!("{text}:2").parse() }?;
        range.values.sort_by(f64::total_cmp);
        range.values.dedup();
        match range.values.len() {
            ..2 => Err("the range needs two different values".into()),
            2..=MAX_VALUES => Ok(Self { range, are_given }),
            _ => Err(format!("a locus has at most {MAX_VALUES} values")),
        }
    }
}

impl Job for Locus {
    type Answer = locus::Locus;

    fn perform(&self, model: &Compiled, work: &mut Work) -> Result<locus::Locus, Faults> {
        let Some(Values { range, are_given }) = self.vary.as_deref() else {
            let message = text![
                "a root locus needs a parameter and its range, from ",
                OptionId::Vary.either(OptionId::Vary, "`vary`")
            ];
            return Err(Diagnostic::error(Code::MissingValue, message).into());
        };
        let pade_order = pade_order(self.pade_order.unwrap_or(PADE_ORDER))?;
        let name = &range.factor.name;
        let tunable =
            |number| Tunable { name: name.clone(), number, unit: range.factor.unit.clone().unwrap_or_default() };

        // The equations are derived once, at a value that is unlikely to be a special one.
        let [low, high] = [range.values[0], range.values[range.values.len() - 1]];
        let at_value = |number: f64| {
            let mut changed = model.model().varying([&name[..]]);
            set_values(&mut changed, &[(name.clone(), tunable(number).text())])
                .into_iter()
                .try_for_each(|set| set.map(drop))?;
            Ok::<_, Diagnostic>(Compiled::new(changed, String::new()))
        };
        let usual = low + 0.618_034 * (high - low);
        let base = Arc::new(at_value(usual)?);
        let derived = work.solve(&base, &[])?;
        let view = self.view_of(&derived);
        let place = derived.graph().parameters.iter().position(|parameter| parameter.name == *name);
        let unit = place
            .and_then(|place| derived.analysis.units.of_term(derived.graph(), &Term::Parameter(ParameterId(place))));

        let mut count = 0;
        let mut failed = Vec::new();
        let mut is_stopped = false;
        let poles_at = |value: f64| {
            count += 1;
            is_stopped |= !(work.watcher)(Progress::Runs(count));
            let derived = match value * usual > 0.0 {
                _ if is_stopped => return None,
                true => base.retuned(tunable(value)).derive(&[]),
                // The other sign may be out of range, which only a derivation checks.
                false => at_value(value).ok()?.derive(&[]),
            };
            let mut poles = || {
                derived.analysis.system.as_ref().ok_or_else(|| derived.analysis.diagnostics.clone())?;
                let system = view.system_with_samples(&derived, (&[], Purpose::Matrices), work)?;
                let (poles, warning) = Poles::of(derived.graph(), &system, pade_order, budget(self.budget))?;
                work.report_new(warning);
                Ok::<_, Faults>(poles)
            };
            poles().map_err(|faults| failed.push((value, faults.0))).ok()
        };
        let found = locus::Locus::trace(
            (name.clone(), unit.or(range.factor.unit.clone())),
            &range.values,
            *are_given,
            poles_at,
        );
        let fault = failed
            .first()
            .and_then(|(value, faults)| Some((value, faults.iter().find(|fault| fault.is_error())?.clone())));
        if is_stopped || found.points.is_empty() {
            return Err(Faults(fault.into_iter().filter(|_| !is_stopped).map(|fault| fault.1).collect()));
        }
        work.report(fault.map(|(&value, fault)| {
            let others =
                if failed.len() > 1 { format!(" and {} other values", failed.len() - 1) } else { String::new() };
            let message = text![format!("the locus leaves out `{name}` = {}{others}: ", figure(value)), fault.message];
            Diagnostic { severity: Severity::Warning, message, ..fault }
        }));
        Ok(found)
    }
}

impl Locus {
    fn view_of(&self, derived: &Derived) -> View {
        if self.view.point().is_some() || is_linear(derived) {
            return self.view.clone();
        }
        // A step at the start drives many a controller to its limit, where the loop is open.
        let usual = self.view.or_usual_point(derived, &[]);
        let steady = View { at: Some(At::Steady), ..self.view.clone() };
        let is_limited = |view: &View| {
            let system = view.system_with_samples(derived, (&[], Purpose::Matrices), &mut Work::unwatched());
            system.ok().map(|system| system.is_at_a_limit())
        };
        if is_limited(&usual) == Some(true) && is_limited(&steady) == Some(false) { steady } else { usual }
    }
}

/// Whether the poles are the same at every operating point, so that none need be found.
fn is_linear(derived: &Derived) -> bool {
    let system = derived.system();
    system.nonlinear.is_empty() && system.discretes.is_empty() && system.events.is_empty() && !system.has_switches
}

impl Answer for locus::Locus {
    type Record = records::Locus;

    fn into_record(self, _: Spelling) -> Result<Self::Record, Diagnostic> {
        Ok(self.record())
    }
}

impl Readable for locus::Locus {
    fn text(&self, _: Spelling) -> String {
        Self::text(self)
    }
}

impl Drawable for locus::Locus {
    fn picture(&self, title: &str) -> Result<Picture, Diagnostic> {
        Ok(locus_chart(title, self).picture(Theme::Light))
    }
}
