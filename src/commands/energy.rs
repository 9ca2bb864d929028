use std::io::Write;

use halfarrow_core::diagnostic::{Code, Diagnostic, did_you_mean, listed, nearest};
use halfarrow_core::graph::{ElementId, Graph};
use halfarrow_exchange::chart::energy_chart;
use halfarrow_exchange::spreadsheet::write_audit;
use halfarrow_sim::{Account, Audit, Part, Settings, parse_positive, rounded};
use serde_json::json;

use super::simulate::Object;
use crate::load::{ModelArgument, solve};
use crate::plotting::{PlotArgument, in_detail};
use crate::render::table;
use crate::report::{Outcome, Report};
use crate::running::{RunArguments, compile, simulate};

/// Of each total, the table shows this many elements.
const MOST_ROWS: usize = 25;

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
    let end = run.time.last().copied().unwrap_or(run.stop);
    writeln!(report, "Energy from t = 0 to {} s\n\n{}", rounded(end, 6), balance_table(graph, audit))?;
    if !audit.left_out.is_empty() {
        let names = listed(audit.left_out.iter().map(|&id| &graph[id].name));
        writeln!(report, "Left out, since effort times flow is not a power on pneumatic and pseudo bonds: {names}.")?;
    }
    if let Some(efficiency) = efficiency {
        let [from, to] = [0, 1].map(|end| &graph[ends[end]].name);
        writeln!(report, "The efficiency from `{from}` to `{to}` is {} %.", rounded(100.0 * efficiency, 4))?;
    }
    Ok(writeln!(report, "{}", audit.verdict)?)
}

/// Each total with its elements under it, largest first, and each one's share of all the energy that was given up.
fn balance_table(graph: &Graph, audit: &Audit) -> String {
    let given_up: f64 = audit.accounts.iter().map(|account| (-account.energy).max(0.0)).sum();
    let row = |title: String, energy: f64| {
        let has_share = given_up > 1e-3 * audit.scale && energy.abs() >= 5e-4 * given_up;
        let share = if has_share { format!("{:>6.1} %", 100.0 * energy / given_up) } else { String::new() };
        [title, format!("{:>12} J", rounded(energy, 5)), share]
    };
    let (mut rows, balance) = (Vec::new(), audit.totals);
    let parts = [
        ("Supplied", balance.supplied, Part::Source, -1.0),
        ("Stored (change)", balance.stored, Part::Store, 1.0),
        ("Dissipated", balance.dissipated, Part::Resistor, 1.0),
    ];
    for (title, total, part, sign) in parts {
        rows.push(row(title.into(), total));
        let mut accounts: Vec<&Account> = audit.accounts.iter().filter(|account| account.part == part).collect();
        accounts.sort_by(|a, b| b.energy.abs().total_cmp(&a.energy.abs()));
        let rest = accounts.split_off(if accounts.len() > MOST_ROWS { MOST_ROWS - 1 } else { accounts.len() });
        rows.extend(
            accounts.iter().map(|account| row(format!("  {}", graph[account.element].name), sign * account.energy)),
        );
        if !rest.is_empty() {
            rows.push(row(
                format!("  {} more", rest.len()),
                sign * rest.iter().map(|account| account.energy).sum::<f64>(),
            ));
        }
    }
    rows.extend([row("Lost in jumps".into(), balance.jumps), row("Residual".into(), balance.residual)]);
    table(&rows)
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
