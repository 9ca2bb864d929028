//! The root locus over a parameter.

use std::str::FromStr;
use std::sync::Arc;

use halfarrow_analysis::linear::Purpose;
use halfarrow_analysis::locus::{self, PADE_ORDER, Poles};
use halfarrow_analysis::records;
use halfarrow_core::graph::{ParameterId, Term, set_values};
use halfarrow_core::tuning::Tunable;
use halfarrow_draw::chart::locus_chart;
use halfarrow_draw::ink::Theme;
use halfarrow_draw::picture::Picture;
use halfarrow_model::diagnostic::{Code, Diagnostic, Severity, Spelling};
use halfarrow_model::text::OptionId;
use halfarrow_model::words::figure;
use halfarrow_model::{Model, text};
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
    /// With no point, as for [`super::linearize::Linearize`]. The point is found anew at each value.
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
        let mut changed = Model::clone(model.model());
        let setting = (name.clone(), tunable(low + 0.618_034 * (high - low)).text());
        set_values(&mut changed, &[setting]).into_iter().try_for_each(|outcome| outcome.map(drop))?;
        let base = Arc::new(Compiled::new(changed, String::new()));
        let derived = work.solve(&base, &[])?;
        let view = match self.view.point().is_none() && is_linear(&derived) {
            true => self.view.clone(),
            false => self.view.or_usual_point(&derived, &[]),
        };
        let place = derived.graph().parameters.iter().position(|parameter| parameter.name == *name);
        let unit = place
            .and_then(|place| derived.analysis.units.of_term(derived.graph(), &Term::Parameter(ParameterId(place))));

        let mut count = 0;
        let mut failed = Vec::new();
        let mut is_stopped = false;
        let poles_at = |value: f64| {
            count += 1;
            is_stopped |= !(work.watcher)(Progress::Runs(count));
            let derived = (!is_stopped).then(|| base.retuned(tunable(value)).derive(&[]))?;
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
