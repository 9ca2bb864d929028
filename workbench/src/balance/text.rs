//! The audit as plain text.

use halfarrow_core::graph::{ElementId, Graph};
use halfarrow_draw::plain::table;
use halfarrow_model::diagnostic::listed;
use halfarrow_sim::{Account, Audit, Part, Run, rounded};

use super::{INSTANCE_HEADINGS, instance_rows};

/// Of each total, the table shows this many elements.
const MAX_ROWS: usize = 25;

/// `efficiency` is from one element to another.
pub fn audit_text(
    graph: &Graph,
    run: &Run,
    audit: &Audit,
    efficiency: Option<([ElementId; 2], f64)>,
    between: Option<[f64; 2]>,
) -> String {
    let end = run.time.last().copied().unwrap_or(run.stop);
    let mut text = format!("Energy from t = 0 to {} s\n\n{}\n", rounded(end, 6), table(&balance_rows(graph, audit)));
    let instances = instance_rows(graph, audit);
    if !instances.is_empty() {
        text += &format!("{}\n", table(&[vec![INSTANCE_HEADINGS.map(String::from)], instances].concat()));
    }
    if !audit.left_out.is_empty() {
        let names = listed(audit.left_out.iter().map(|&id| &graph[id].name));
        text += &format!("Left out, since effort times flow is not a power on pneumatic and pseudo bonds: {names}.\n");
    }
    if let Some((ends, share)) = efficiency {
        let [from, to] = ends.map(|end| &graph[end].name);
        let span =
            between.map_or(String::new(), |[a, b]| format!(", between {} s and {} s,", rounded(a, 6), rounded(b, 6)));
        text += &format!("The efficiency from `{from}` to `{to}`{span} is {} %.\n", rounded(100.0 * share, 4));
    }
    text + &audit.verdict + "\n"
}

/// Each total with its elements under it, largest first, and each one's share of all the energy that was given up.
pub fn balance_rows(graph: &Graph, audit: &Audit) -> Vec<[String; 3]> {
    let given_up: f64 = audit.accounts.iter().map(|account| (-account.energy).max(0.0)).sum();
    let row = |title: String, energy: f64| {
        let has_share = given_up > 1e-3 * audit.scale && energy.abs() >= 5e-4 * given_up;
        let share = if has_share { format!("{:>6.1} %", 100.0 * energy / given_up) } else { String::new() };
        [title, format!("{:>12} J", rounded(energy, 5)), share]
    };
    let mut rows = Vec::new();
    let balance = audit.totals;
    let parts = [
        ("Supplied", balance.supplied, Part::Source, -1.0),
        ("Stored (change)", balance.stored, Part::Store, 1.0),
        ("Dissipated", balance.dissipated, Part::Resistor, 1.0),
    ];
    for (title, total, part, sign) in parts {
        rows.push(row(title.into(), total));
        let mut accounts: Vec<&Account> = audit.accounts.iter().filter(|account| account.part == part).collect();
        accounts.sort_by(|a, b| b.energy.abs().total_cmp(&a.energy.abs()));
        let rest = accounts.split_off(if accounts.len() > MAX_ROWS { MAX_ROWS - 1 } else { accounts.len() });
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
    rows.push(row("Lost in jumps".into(), balance.jumps));
    let mut switches = Vec::from_iter(audit.accounts.iter().filter(|account| account.jumps != 0.0));
    switches.sort_by(|a, b| b.jumps.total_cmp(&a.jumps));
    rows.extend(
        switches.iter().take(MAX_ROWS).map(|account| row(format!("  {}", graph[account.element].name), account.jumps)),
    );
    rows.push(row("Residual".into(), balance.residual));
    rows
}
