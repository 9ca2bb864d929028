//! Options as the command line spells them in messages.

use halfarrow_model::text::{Argument, Edit, OptionId, Spelling};

pub const FLAGS: Spelling = Spelling { option, edit: Edit::in_file };

fn option(option: OptionId, argument: &Argument) -> Option<String> {
    let flag = flag(option);
    Some(match argument {
        Argument::None => format!("`--{flag}`"),
        Argument::Placeholder(value) | Argument::Value(value) => format!("`--{flag} {value}`"),
        Argument::Choice(choice) => format!("`--{flag} {}`", choice.name()),
    })
}

fn flag(option: OptionId) -> &'static str {
    match option {
        OptionId::Set => "set",
        OptionId::Json => "json",
        OptionId::Csv => "csv",
        OptionId::Latex => "latex",
        OptionId::OutFile => "out",
        OptionId::Plot => "plot",
        OptionId::Chart => "chart",
        OptionId::Input => "input",
        OptionId::Output => "output",
        OptionId::Explain => "explain",
        OptionId::OperatingPoint => "at",
        OptionId::Want => "want",
        OptionId::Cut => "cut",
        OptionId::States => "states",
        OptionId::Matrices => "matrices",
        OptionId::Characteristic => "characteristic",
        OptionId::StoredEnergy => "energy",
        OptionId::Keep => "keep",
        OptionId::Numbers => "numbers",
        OptionId::Routh => "routh",
        OptionId::PadeOrder => "pade",
        OptionId::Budget => "budget",
        OptionId::Impedance => "impedance",
        OptionId::Admittance => "admittance",
        OptionId::Form => "form",
        OptionId::Sensitivity => "sensitivity",
        OptionId::SamplingPeriod => "sample",
        OptionId::Frequencies => "omega",
        OptionId::Stop => "stop",
        OptionId::Points => "points",
        OptionId::From => "from",
        OptionId::Solver => "solver",
        OptionId::Step => "step",
        OptionId::MaxStep => "max-step",
        OptionId::Rtol => "rtol",
        OptionId::Atol => "atol",
        OptionId::NoEvents => "no-events",
        OptionId::MaxSteps => "max-steps",
        OptionId::Mode => "mode",
        OptionId::Period => "period",
        OptionId::MaxEvents => "max-events",
        OptionId::Timing => "time",
        OptionId::Measure => "measure",
        OptionId::AuditTolerance => "tolerance",
        OptionId::Efficiency => "efficiency",
        OptionId::History => "history",
        OptionId::Between => "between",
        OptionId::Activity => "activity",
        OptionId::Methods => "methods",
        OptionId::Picture => "picture",
        OptionId::PictureTime => "at",
        OptionId::Vary => "vary",
        OptionId::Cases => "cases",
        OptionId::Tolerances => "tolerance",
        OptionId::Runs => "runs",
        OptionId::Seed => "seed",
        OptionId::Samples => "samples",
        OptionId::Parameters => "parameter",
        OptionId::Free => "free",
        OptionId::Column => "column",
        OptionId::Ignore => "ignore",
        OptionId::Start => "start",
        OptionId::Validate => "validate",
        OptionId::Save => "save",
        OptionId::ComparisonTolerance => "tolerance",
        OptionId::Format => "to",
        OptionId::NumberBonds => "number-bonds",
        OptionId::Dialect => "dialect",
    }
}

#[cfg(test)]
mod tests {
    use clap::CommandFactory;

    use super::*;

    #[test]
    fn every_option_is_a_flag_of_some_command() {
        let program = crate::Arguments::command();
        let commands = program.get_subcommands().chain([&program]);
        let flags =
            Vec::from_iter(commands.flat_map(|command| command.get_arguments()).filter_map(clap::Arg::get_long));
        let unknown = OptionId::ALL.iter().filter(|&&option| !flags.contains(&flag(option)));
        assert_eq!(Vec::from_iter(unknown.copied()), []);
    }
}
