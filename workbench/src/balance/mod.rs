//! The energy audit as people read it. Each picture is drawn from a plain value that holds the audit's own numbers.

mod activity;
mod instances;
mod methods;
mod sankey;
mod stack;
#[cfg(test)]
mod tests;
mod text;

pub use activity::{Activity, activity_picture, activity_rows, ranking};
use halfarrow_draw::figures::rounded;
pub use instances::{INSTANCE_HEADINGS, InstanceBalance, accounts_by_instance, instance_balances, instance_rows};
pub use methods::{method_charts, method_rows, methods_picture};
pub use sankey::{EnergySnapshot, Role, Sankey, Stream};
pub(crate) use stack::empty_level;
pub use stack::energy_chart;
pub use text::{audit_text, balance_rows};

/// A share, to three figures.
pub(crate) fn percent(share: f64) -> String {
    format!("{} %", rounded(100.0 * share, if share.abs() < 0.01 { 2 } else { 3 }))
}
