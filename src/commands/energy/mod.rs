mod pictures;

use std::io::Write;

use halfarrow_core::graph::{ElementId, Graph};
use halfarrow_draw::plain::table;
use halfarrow_exchange::spreadsheet::write_audit;
use halfarrow_model::diagnostic::{Code, Diagnostic, did_you_mean, nearest};
use halfarrow_sim::{Account, Audit, MethodComparison, Program, Run, Settings, parse_positive, parse_time, rounded};
use halfarrow_symbolic::normal_name;
use halfarrow_workbench::balance::{
    EnergySnapshot, Sankey, activity_rows, audit_text, instance_balances, method_rows, ranking,
};
use serde_json::json;

use self::pictures::{Kind, Material};
use crate::json::Object;
use crate::load::{ModelArgument, solve};
use crate::plotting::PlotArgument;
use crate::report::{Outcome, Report};
use crate::running::{RunArguments, compile, simulate, with_progress};

/// Run the model, and show where the energy came from and went, and whether it balances
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  halfarrow energy dc-motor --efficiency V b\n  \
                        halfarrow energy mass-spring-damper --solver euler --step 0.02\n  \
                        halfarrow energy quarter-car --between 0.2 1 --plot sankey.svg --picture sankey")]
pub struct Arguments {
    #[command(flatten)]
    model: ModelArgument,
    /// The largest residual that passes, as a fraction of the largest swing in any element's energy
    #[arg(long, default_value = "0.001", value_parser = parse_positive, allow_hyphen_values = true)]
    tolerance: f64,
    /// Also give what went into TO over what came out of FROM
    #[arg(long, num_args = 2, value_names = ["FROM", "TO"], action = clap::ArgAction::Set)]
    efficiency: Vec<String>,
    /// Give the totals and each element's energy at every row: as CSV in place of the table, or in the JSON
    #[arg(long)]
    history: bool,
    /// Also give where the energy came from and went between two times, which is what the Sankey diagram then shows
    #[arg(long, num_args = 2, value_names = ["T1", "T2"], value_parser = parse_time, action = clap::ArgAction::Set)]
    between: Vec<f64>,
    /// Also rank the stores and resistors by the integral of their absolute power
    #[arg(long)]
    activity: bool,
    /// Also run Euler's method, backward Euler, the trapezoid rule and rk4, at --step and at a quarter of it
    #[arg(long)]
    methods: bool,
    #[command(flatten)]
    plot: PlotArgument,
    /// What --plot draws; may be repeated [default: balance and sankey, and what other flags ask for]
    #[arg(long = "picture", value_name = "KIND", requires = "plot", ignore_case = true, value_delimiter = ',')]
    pictures: Vec<Kind>,
    /// The time of the picture of power [default: the end, or a livelier time if all is at rest by then]
    #[arg(long, value_name = "T", value_parser = parse_time, requires = "plot")]
    at: Option<f64>,
    #[command(flatten)]
    run: RunArguments,
}

pub fn run(arguments: Arguments, report: &mut Report) -> Outcome {
    let model = arguments.model.load(report)?;
    // An output that is always finite stands in for the default ones, which the audit has no use for.
    let solved = solve(&model, &["t".into()], report)?;
    let kinds = arguments.kinds();
    let graph = &solved.graph;
    let compares = arguments.methods || kinds.contains(&Kind::Methods);
    let settings = if compares { arguments.run.as_given(&model)? } else { arguments.run.settings(&model, report)? };
    let ends = arguments.efficiency.iter().map(|name| element(graph, name)).collect::<Outcome<Vec<_>>>()?;
    let points = if arguments.history { settings.points } else { 2 };
    let settings = Settings { audit: true, audit_tolerance: arguments.tolerance, points, ..settings };
    let program = compile(&solved);
    let run = simulate(&program, &settings, report)?;
    let Some(audit) = &run.audit else { return Ok(()) };
    report.add(audit.diagnostics.clone());
    arguments.between.iter().chain(&arguments.at).try_for_each(|&time| within(&run, time))?;
    let sankey = interval(&program, graph, &settings, (&run, audit), &arguments.between)?;
    let methods = compares.then(|| with_progress(|progress| program.compare_methods(&settings, progress)));
    report.add(
        methods
            .iter()
            .flat_map(|methods| &methods.reference.diagnostics)
            .filter(|diagnostic| diagnostic.is_error())
            .cloned(),
    );
    let methods = methods.as_ref();
    let at = arguments.at;
    let material =
        Material { model: &model, solved: &solved, settings: &settings, run: &run, sankey: &sankey, methods, at };
    arguments.plot.draw(&model, report, |title| Ok(material.sheet(title, &kinds)))?;
    let efficiency = match ends[..] {
        [from, to] => efficiency(graph, audit, from, to).map_err(|fault| report.add([*fault])).ok(),
        _ => None,
    };
    let name = |account: &Account| graph[account.element].name.as_str();
    if report.is_json() {
        audit.totals.named().into_iter().try_for_each(|(key, total)| report.field(key, total))?;
        report.field("relative_residual", audit.relative_residual)?;
        report.field("balanced", audit.is_balanced)?;
        let accounts = audit.accounts.iter().map(|account| {
            let mut entry = json!({"energy": account.energy, "part": account.part, "activity": account.activity});
            if arguments.history {
                entry["history"] = json!(account.history);
            }
            (name(account), entry)
        });
        report.field("elements", Object(&accounts.collect::<Vec<_>>()))?;
        report.field("components", Object(&instance_balances(graph, audit)))?;
        report.field("left_out", audit.left_out.iter().map(|&id| &graph[id].name).collect::<Vec<_>>())?;
        efficiency.map_or(Ok(()), |efficiency| report.field("efficiency", efficiency))?;
        (arguments.between.len() == 2).then(|| report.field("between", &sankey)).transpose()?;
        methods.map(|methods| report.field("methods", method_objects(methods))).transpose()?;
        if arguments.history {
            report.field("time", &run.time)?;
            report.field("history", Object(&audit.history_by_total()))?;
        }
        return Ok(report.field("stats", &run.stats)?);
    }
    let efficiency = efficiency.map(|share| ([ends[0], ends[1]], share));
    let parts = [
        (!arguments.history || efficiency.is_some()).then(|| audit_text(graph, &run, audit, efficiency)),
        (arguments.between.len() == 2).then(|| sankey.text()),
        arguments.activity.then(|| format!("Activity\n{}", table(&activity_rows(graph, &ranking(audit))))),
        methods.map(|methods| format!("Under each method\n{}", table(&method_rows(methods)))),
    ];
    let text = Vec::from_iter(parts.into_iter().flatten()).join("\n").replace('−', "-");
    if arguments.history {
        // The standard output stays one table.
        _ = write!(std::io::stderr(), "{text}");
        return Ok(write_audit(report, graph, &run.time, audit)?);
    }
    Ok(write!(report, "{text}")?)
}

impl Arguments {
    fn kinds(&self) -> Vec<Kind> {
        let usual = [
            (Kind::Balance, !self.methods),
            (Kind::Sankey, !self.methods || !self.between.is_empty()),
            (Kind::Power, self.at.is_some()),
            (Kind::Activity, self.activity),
            (Kind::Methods, self.methods),
        ];
        let usual = usual.into_iter().filter_map(|(kind, is_wanted)| is_wanted.then_some(kind));
        if self.pictures.is_empty() { usual.collect() } else { self.pictures.clone() }
    }
}

fn within(run: &Run, time: f64) -> Result<(), Diagnostic> {
    let end = run.time.last().copied().unwrap_or(0.0);
    let message = format!("t = {} s is after the end of the run, at {} s", rounded(time, 6), rounded(end, 6));
    if time <= end {
        Ok(())
    } else {
        Err(Diagnostic::error(Code::OutOfRange, message).with_hint("`--stop` makes the run longer"))
    }
}

/// Each end is that of a run of its own, so it need not fall on a row. With no `times`, the whole run.
fn interval(
    program: &Program,
    graph: &Graph,
    settings: &Settings,
    (run, audit): (&Run, &Audit),
    times: &[f64],
) -> Outcome<Sankey> {
    let snapshot = |time: f64| -> Outcome<EnergySnapshot> {
        if time == 0.0 {
            return Ok(EnergySnapshot::at_start(audit));
        }
        let part = program.run(&Settings { stop: Some(time), points: 2, ..settings.clone() }, &mut |_| true);
        Ok(EnergySnapshot::at_end(&part, part.audit.as_ref().ok_or_else(|| part.diagnostics.clone())?))
    };
    let [from, to] = match *times {
        [a, b] => [snapshot(a.min(b))?, snapshot(a.max(b))?],
        _ => [EnergySnapshot::at_start(audit), EnergySnapshot::at_end(run, audit)],
    };
    Ok(Sankey::new(graph, audit, &from, &to))
}

fn method_objects(methods: &MethodComparison) -> Vec<serde_json::Value> {
    let object = |trial: &halfarrow_sim::Trial| json!({"solver": trial.solver, "step": trial.step, "made": trial.made, "relative": trial.share});
    methods.trials.iter().map(object).collect()
}

fn element(graph: &Graph, name: &str) -> Outcome<ElementId> {
    graph.element_ids().find(|&id| graph[id].name == normal_name(name)).ok_or_else(|| {
        let meant = did_you_mean(nearest(name, graph.elements.iter().map(|element| element.name.as_str())));
        Diagnostic::error(Code::UnknownName, format!("`--efficiency` names `{name}`, which is not an element{meant}"))
            .into()
    })
}

fn efficiency(graph: &Graph, audit: &Audit, from: ElementId, to: ElementId) -> Result<f64, Box<Diagnostic>> {
    audit.efficiency(from, to).ok_or_else(|| {
        let without_account = [from, to].into_iter().find(|&id| audit.account(id).is_none());
        let name = &graph[without_account.unwrap_or(from)].name;
        let why = if without_account.is_some() {
            "is not a source, store or resistor in the audit"
        } else {
            "gave up no energy"
        };
        Diagnostic::error(Code::MissingValue, format!("there is no efficiency, since `{name}` {why}"))
            .naming([name])
            .into()
    })
}
