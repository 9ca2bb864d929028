use std::io::Write;

use halfarrow_core::diagnostic::{Code, Diagnostic, did_you_mean, nearest};
use halfarrow_core::graph::{ElementId, Graph};
use halfarrow_exchange::balance::audit_text;
use halfarrow_exchange::chart::energy_chart;
use halfarrow_exchange::spreadsheet::write_audit;
use halfarrow_sim::{Account, Audit, Settings, parse_positive};
use serde_json::json;

use super::simulate::Object;
use crate::load::{ModelArgument, solve};
use crate::plotting::{PlotArgument, in_detail};
use crate::report::{Outcome, Report};
use crate::running::{RunArguments, compile, simulate};

/// Run the model, and show where the energy came from and went, and whether it balances
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  halfarrow energy dc-motor --efficiency V b\n  \
                        halfarrow energy mass-spring-damper --solver euler --step 0.02")]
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
    #[command(flatten)]
    plot: PlotArgument,
    #[command(flatten)]
    run: RunArguments,
}

pub fn run(arguments: Arguments, report: &mut Report) -> Outcome {
    let model = arguments.model.load(report)?;
    // An output that is always finite stands in for the default ones, which the audit has no use for.
    let solved = solve(&model, &["t".into()], report)?;
    let (graph, settings) = (&solved.graph, arguments.run.settings(&model, report)?);
    let ends = arguments.efficiency.iter().map(|name| element(graph, name)).collect::<Outcome<Vec<_>>>()?;
    let points = if arguments.history { settings.points } else { 2 };
    let settings = Settings { audit: true, audit_tolerance: arguments.tolerance, points, ..settings };
    let run = simulate(&compile(&solved), &settings, report)?;
    let Some(audit) = &run.audit else { return Ok(()) };
    report.add(audit.diagnostics.clone());
    arguments.plot.write(&model, report, |title| {
        let run = in_detail(&solved, &settings, &run);
        Ok(energy_chart(title, graph, &run, run.audit.as_ref().unwrap_or(audit)))
    })?;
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
        report.field("left_out", audit.left_out.iter().map(|&id| &graph[id].name).collect::<Vec<_>>())?;
        efficiency.map_or(Ok(()), |efficiency| report.field("efficiency", efficiency))?;
        if arguments.history {
            report.field("time", &run.time)?;
            report.field("history", Object(&audit.history_by_total()))?;
        }
        return Ok(report.field("stats", &run.stats)?);
    }
    if arguments.history {
        return Ok(write_audit(report, graph, &run.time, audit)?);
    }
    let efficiency = efficiency.map(|share| ([ends[0], ends[1]], share));
    Ok(write!(report, "{}", audit_text(graph, &run, audit, efficiency))?)
}

fn element(graph: &Graph, name: &str) -> Outcome<ElementId> {
    graph.element_ids().find(|&id| graph[id].name == name.trim()).ok_or_else(|| {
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
