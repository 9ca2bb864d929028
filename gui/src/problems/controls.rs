//! Options and edits as the editor spells them in messages: by the labels of its controls.

use halfarrow_model::text::{Argument, Choice, Edit, OptionId, Spelling};

pub const CONTROLS: Spelling = Spelling { option, edit };

fn option(option: OptionId, argument: &Argument) -> Option<String> {
    Some(match (option, argument) {
        (OptionId::Dialect, _) => "the dialect option of the command `halfarrow import`".into(),
        (_, Argument::None | Argument::Placeholder(_)) => format!("`{}`", label(option)?),
        (_, Argument::Value(value)) => format!("`{}: {value}`", label(option)?),
        (_, Argument::Choice(choice)) => match choice {
            Choice::InitialPoint => "`Operating point: Initial values`",
            Choice::SteadyPoint => "`Operating point: Steady state`",
            Choice::PeriodicPoint => "`Operating point: Periodic state`",
            Choice::EnergyStates => "`Kind of states: Displacements and momenta`",
            Choice::PolesChart => "the `Poles` page",
        }
        .into(),
    })
}

fn edit(edit: &Edit) -> String {
    match edit {
        Edit::UseInverse => "tick Inverse",
        Edit::UseValue => "untick Inverse",
        Edit::UseBinaryNoise => "choose the kind `prbs`",
        Edit::DeclareSymbol(_) => "declare it under `Parameters`",
        Edit::Condition => "`height < 0`",
        Edit::Points => "one point to a line",
        Edit::InitialTemperature => "an initial `e` of `20 °C`",
        Edit::PseudoDomain => "the domain `pseudo`",
    }
    .into()
}

fn label(option: OptionId) -> Option<&'static str> {
    Some(match option {
        OptionId::Input => "Input",
        OptionId::Output => "Output",
        OptionId::OperatingPoint => "Operating point",
        OptionId::Want => "Wanted outputs",
        OptionId::Cut => "Cut",
        OptionId::States => "Kind of states",
        OptionId::Matrices => "Matrices",
        OptionId::Characteristic => "Characteristic polynomial",
        OptionId::StoredEnergy => "Stored energy and its rate",
        OptionId::Keep => "Keep as symbols",
        OptionId::Numbers => "None: only numbers",
        OptionId::Routh => "Routh–Hurwitz conditions",
        OptionId::PadeOrder => "Padé order",
        OptionId::Budget => "Budget",
        OptionId::Impedance => "Impedance at a source",
        OptionId::Admittance => "Admittance at a source",
        OptionId::Form => "Form",
        OptionId::Sensitivity => "Sensitivity to",
        OptionId::SamplingPeriod => "Sampling period",
        OptionId::Frequencies => "Table at",
        OptionId::Stop => "Stop time",
        OptionId::Points => "Points",
        OptionId::From => "From",
        OptionId::Solver => "Solver",
        OptionId::Step => "Step",
        OptionId::MaxStep => "Longest step",
        OptionId::Rtol => "Relative tolerance",
        OptionId::Atol => "Absolute tolerance",
        OptionId::MaxSteps => "Most steps",
        OptionId::Mode => "Mode",
        OptionId::Period => "Period",
        OptionId::MaxEvents => "Most events",
        OptionId::Measure => "Measures",
        OptionId::AuditTolerance => "Audit tolerance",
        OptionId::Efficiency => "Efficiency from",
        OptionId::Between => "Sankey",
        OptionId::Activity => "Activity",
        OptionId::Methods => "Methods",
        OptionId::PictureTime => "Time",
        OptionId::Vary => "Vary",
        OptionId::Cases => "Cases",
        OptionId::Tolerances => "Tolerances",
        OptionId::Runs => "Runs",
        OptionId::Seed => "Seed",
        OptionId::Parameters => "Parameters",
        OptionId::Free => "Free",
        OptionId::Column => "Columns",
        OptionId::Ignore => "Ignore",
        OptionId::Start => "Start",
        OptionId::Validate => "Validate on",
        OptionId::Save => "Put these values in the model",
        OptionId::Set
        | OptionId::Json
        | OptionId::Csv
        | OptionId::Latex
        | OptionId::OutFile
        | OptionId::Plot
        | OptionId::Chart
        | OptionId::Explain
        | OptionId::NoEvents
        | OptionId::Timing
        | OptionId::History
        | OptionId::Picture
        | OptionId::Samples
        | OptionId::ComparisonTolerance
        | OptionId::Format
        | OptionId::NumberBonds
        | OptionId::Dialect => return None,
    })
}

#[cfg(test)]
mod tests {
    use std::path::Path;

    use halfarrow_core::analyse;
    use halfarrow_model::parse_model;

    use super::CONTROLS;

    #[test]
    fn no_hint_on_a_model_that_opens_speaks_of_flags_or_json() {
        let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../tests/broken");
        let texts = folder.read_dir().unwrap().filter_map(|entry| std::fs::read_to_string(entry.unwrap().path()).ok());
        let faults = texts.filter_map(|text| parse_model(&text).0).flat_map(|model| analyse(&model, &[]).diagnostics);
        let hints = Vec::from_iter(faults.filter_map(|fault| fault.hint));
        let is_foreign = |hint: &String| hint.contains("`--") || hint.contains("\":");
        assert!(hints.iter().any(|hint| is_foreign(&hint.plain())));
        assert_eq!(Vec::from_iter(hints.iter().map(|hint| hint.spelt(CONTROLS)).filter(is_foreign)), [""; 0]);
    }
}
