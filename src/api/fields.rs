//! Options as the Rust API spells them in messages: by the field of a request, or the method, that sets them.

use halfarrow_model::text::{Argument, Edit, OptionId, Spelling};

pub const FIELDS: Spelling = Spelling { option, edit: Edit::in_file };

fn option(option: OptionId, argument: &Argument) -> Option<String> {
    let field = field(option)?;
    Some(match argument {
        Argument::None | Argument::Placeholder(_) => format!("`{field}`"),
        Argument::Value(value) => format!("`{field}: {value}`"),
        Argument::Choice(choice) => format!("`{field}: {}`", choice.name()),
    })
}

fn field(option: OptionId) -> Option<&'static str> {
    Some(match option {
        OptionId::Set => "Model::set",
        OptionId::Json => "Reply::record",
        OptionId::Csv => "Reply::write_csv",
        OptionId::Latex => "latex",
        OptionId::Plot => "Reply::plot",
        OptionId::Chart => "chart",
        OptionId::Input => "inputs",
        OptionId::Output => "outputs",
        OptionId::Explain => "explain",
        OptionId::OperatingPoint => "at",
        OptionId::States => "states",
        OptionId::Matrices => "matrices",
        OptionId::Characteristic => "characteristic",
        OptionId::StoredEnergy => "energy",
        OptionId::Keep => "keep",
        OptionId::Routh => "routh",
        OptionId::PadeOrder => "pade_order",
        OptionId::Budget => "budget",
        OptionId::Impedance => "ends",
        OptionId::Admittance => "ends",
        OptionId::Form => "form",
        OptionId::Sensitivity => "sensitivities",
        OptionId::SamplingPeriod => "sample",
        OptionId::Frequencies => "frequencies",
        OptionId::Stop => "stop",
        OptionId::Points => "points",
        OptionId::From => "from",
        OptionId::Solver => "solver",
        OptionId::Step => "step",
        OptionId::MaxStep => "max_step",
        OptionId::Rtol => "rtol",
        OptionId::Atol => "atol",
        OptionId::NoEvents => "skips_event_location",
        OptionId::MaxSteps => "max_steps",
        OptionId::Mode => "mode",
        OptionId::Period => "period",
        OptionId::MaxEvents => "max_events",
        OptionId::Measure => "measures",
        OptionId::AuditTolerance => "audit_tolerance",
        OptionId::Efficiency => "efficiency",
        OptionId::History => "history",
        OptionId::Between => "between",
        OptionId::Activity => "activity",
        OptionId::Methods => "methods",
        OptionId::Picture => "pictures",
        OptionId::PictureTime => "power_at",
        OptionId::Vary => "ranges",
        OptionId::Cases => "cases",
        OptionId::Tolerances => "tolerances",
        OptionId::Runs => "runs",
        OptionId::Seed => "seed",
        OptionId::Samples => "samples",
        OptionId::Parameters => "parameters",
        OptionId::Free => "free",
        OptionId::Column => "columns",
        OptionId::Ignore => "ignored",
        OptionId::Start => "start",
        OptionId::Validate => "validation",
        OptionId::Save => "Reply::fitted_values",
        OptionId::ComparisonTolerance => "tolerance",
        OptionId::Format => "to",
        OptionId::NumberBonds => "numbers_bonds",
        OptionId::Dialect => "dialect",
        OptionId::OutFile | OptionId::Numbers | OptionId::Timing => return None,
    })
}
