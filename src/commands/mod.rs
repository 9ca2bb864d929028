//! One file for each command: its `Arguments`, whose doc comment is its help, and its `run`.

mod assign;
mod bode;
mod check;
mod compare;
mod completions;
mod converge;
mod edit;
mod energy;
mod equations;
mod examples;
mod export;
mod fit;
mod import;
mod library;
mod linearize;
mod locus;
mod manual;
mod mark;
mod report;
mod schema;
mod simulate;
mod study;
mod tf;

use crate::report::{Outcome, Report};

#[derive(clap::Subcommand)]
pub enum Command {
    Edit(edit::Arguments),
    Check(check::Arguments),
    Equations(equations::Arguments),
    Tf(tf::Arguments),
    Linearize(linearize::Arguments),
    Bode(bode::Arguments),
    Locus(locus::Arguments),
    Simulate(simulate::Arguments),
    Energy(energy::Arguments),
    Converge(converge::Arguments),
    Sweep(study::sweep::Arguments),
    MonteCarlo(study::monte_carlo::Arguments),
    Sensitivity(study::sensitivity::Arguments),
    Optimize(Box<study::optimize::Arguments>),
    Fit(fit::Arguments),
    Compare(compare::Arguments),
    Assign(assign::Arguments),
    Mark(mark::Arguments),
    Report(report::Arguments),
    Export(export::Arguments),
    Import(import::Arguments),
    Examples(examples::Arguments),
    Library(library::Arguments),
    Schema(schema::Arguments),
    Completions(completions::Arguments),
    #[command(hide = true)]
    ManualPages(manual::Arguments),
}

impl Command {
    pub fn run(self, report: &mut Report) -> Outcome {
        match self {
            Self::Edit(arguments) => edit::run(arguments, report),
            Self::Check(arguments) => check::run(arguments, report),
            Self::Equations(arguments) => equations::run(arguments, report),
            Self::Tf(arguments) => tf::run(arguments, report),
            Self::Linearize(arguments) => linearize::run(arguments, report),
            Self::Bode(arguments) => bode::run(arguments, report),
            Self::Locus(arguments) => locus::run(arguments, report),
            Self::Simulate(arguments) => simulate::run(arguments, report),
            Self::Energy(arguments) => energy::run(arguments, report),
            Self::Converge(arguments) => converge::run(arguments, report),
            Self::Sweep(arguments) => study::sweep::run(arguments, report),
            Self::MonteCarlo(arguments) => study::monte_carlo::run(arguments, report),
            Self::Sensitivity(arguments) => study::sensitivity::run(arguments, report),
            Self::Optimize(arguments) => study::optimize::run(*arguments, report),
            Self::Fit(arguments) => fit::run(arguments, report),
            Self::Compare(arguments) => compare::run(arguments, report),
            Self::Assign(arguments) => assign::run(arguments, report),
            Self::Mark(arguments) => mark::run(arguments, report),
            Self::Report(arguments) => report::run(arguments, report),
            Self::Export(arguments) => export::run(arguments, report),
            Self::Import(arguments) => import::run(arguments, report),
            Self::Examples(arguments) => examples::run(arguments, report),
            Self::Library(arguments) => library::run(arguments, report),
            Self::Completions(arguments) => completions::run(arguments, report),
            Self::ManualPages(arguments) => manual::run(arguments),
            Self::Schema(arguments) => schema::run(arguments, report),
        }
    }
}
