//! The chart of a transfer function, and the units of its two ends.

use halfarrow_analysis::transfer::TransferFunction;
use halfarrow_core::graph::{Graph, InputId, Role, Term, Variable};
use halfarrow_core::units::Units;
use halfarrow_model::diagnostic::{Code, Diagnostic, listed};
use halfarrow_model::text;
use halfarrow_model::text::{Choice, by_setting};

use super::{Chart, pole_zero_panel, step_panel};

/// A picture of a transfer function.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum TransferPanel {
    Poles,
    Step,
}

/// With no `kind`, both.
pub fn transfer_chart(
    title: &str,
    function: &TransferFunction,
    kind: Option<TransferPanel>,
    units: [Option<String>; 2],
) -> Result<Chart, Diagnostic> {
    let Some(numeric) = &function.numeric else {
        let code = if function.missing_values.is_empty() { Code::NotFinite } else { Code::MissingValue };
        let fault = Diagnostic::error(code, "there is nothing to plot without the poles and zeros in numbers");
        let hint = match &function.missing_values[..] {
            [] => "change the values that make them infinite or undefined".into(),
            names => text!["give values to ", listed(names), " ", by_setting("NAME")],
        };
        return Err(fault.naming(&function.missing_values).with_hint(hint));
    };
    let mut panels = Vec::from_iter((kind != Some(TransferPanel::Step)).then(|| pole_zero_panel(numeric)));
    if kind != Some(TransferPanel::Poles) {
        let step = function.time_response().ok_or_else(|| {
            Diagnostic::error(Code::Limit, "the step response is past the limit of work, or of the largest number")
                .with_hint(text![Choice::PolesChart, " leaves it out, and `simulate` gives it for any model"])
        })?;
        let mut panel = step_panel(&step, function.delay, function.names()[0], units.each_ref().map(Option::as_deref));
        if function.is_initial_response() {
            panel.title = "Response from the initial values".into();
            // It does not rise from zero.
            panel.series[0].points.drain(..if function.delay > 0.0 { 0 } else { 2 });
        }
        panels.push(panel);
    }
    let title = format!("{title}: {}", function.subject());
    // A picture is used where the terminal's warnings are not seen, so it repeats them.
    let doubts =
        function.warnings.iter().map(|warning| format!("Note: {}. ", warning.message.plain().replace('`', "")));
    Ok(Chart { title, caption: doubts.collect(), panels, is_side_by_side: true })
}

/// The units of the input of that name, and of the first output.
pub fn end_units(graph: &Graph, units: &Units, input: &str) -> [Option<String>; 2] {
    let input = graph.inputs.iter().position(|known| known.name == input);
    [input.and_then(|input| units.of_term(graph, &Term::Input(InputId(input)))), units.of_output(0)]
}

/// The units of what an impedance or admittance has below the line, and above.
pub fn source_units(graph: &Graph, units: &Units, source: &str, roles: [Role; 2]) -> [Option<String>; 2] {
    let element = graph.inputs.iter().find(|known| known.name == source).and_then(|known| known.source);
    roles.map(|role| units.of_term(graph, &Term::Variable(Variable { element: element?, role, port: 0 })))
}
