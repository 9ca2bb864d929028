//! Elements ranked by activity, the integral of absolute power (Louca and Stein). One with little hardly matters to
//! this run, and may be left out of a simpler model.

use halfarrow_core::graph::{ElementId, Graph};
use halfarrow_draw::figures::with_prefix;
use halfarrow_draw::font;
use halfarrow_draw::ink::{Ink, Theme};
use halfarrow_draw::picture::{Anchor, Item, Picture, Text};
use halfarrow_draw::plain::shortened;
use halfarrow_sim::{Audit, Part};
use kurbo::{Point, Rect, Shape as _, Size};

use super::percent;

/// The elements that follow this much of all activity hardly matter.
const NEARLY_ALL: f64 = 0.99;
/// Shares are told apart by colour over this many decades.
const DECADES: f64 = 3.0;
const MAX_DRAWN: usize = 24;

#[derive(Clone, Copy, Debug)]
pub struct Activity {
    pub element: ElementId,
    /// From 1.
    pub rank: usize,
    pub joules: f64,
    /// Of the activity of all stores and resistors.
    pub share: f64,
    /// Whether it and all below it have under 1 % between them.
    pub hardly_matters: bool,
}

/// The stores and resistors, the most active first. Sources are left out, since their activity is the others' again.
pub fn ranking(audit: &Audit) -> Vec<Activity> {
    let mut accounts = Vec::from_iter(audit.accounts.iter().filter(|account| account.part != Part::Source));
    accounts.sort_by(|a, b| b.activity.total_cmp(&a.activity));
    let total = accounts.iter().map(|account| account.activity).sum::<f64>();
    let mut above = 0.0;
    let ranked = accounts.into_iter().zip(1..).map(|(account, rank)| {
        let share = if total > 0.0 { account.activity / total } else { 0.0 };
        let hardly_matters = above > NEARLY_ALL;
        above += share;
        Activity { element: account.element, rank, joules: account.activity, share, hardly_matters }
    });
    ranked.collect()
}

impl Activity {
    pub fn ink(&self) -> Ink {
        Self::ink_of(self.share)
    }

    pub fn ink_of(share: f64) -> Ink {
        Ink::Active((255.0 * (1.0 + share.log10() / DECADES)).clamp(0.0, 255.0) as u8)
    }

    pub fn percent(&self) -> String {
        percent(self.share)
    }

    pub fn remark(&self) -> &'static str {
        if self.hardly_matters { "hardly matters" } else { "" }
    }
}

/// Each one's rank, name, activity, share and remark.
pub fn activity_rows(graph: &Graph, ranking: &[Activity]) -> Vec<[String; 5]> {
    let row = |activity: &Activity| {
        let name = graph[activity.element].name.clone();
        [
            activity.rank.to_string(),
            name,
            with_prefix(activity.joules, "J"),
            activity.percent(),
            activity.remark().into(),
        ]
    };
    ranking.iter().map(row).collect()
}

pub fn activity_picture(graph: &Graph, ranking: &[Activity], width: f64, theme: Theme) -> Picture {
    const TEXT: f64 = 12.5;
    const ROW: f64 = 20.0;
    let title = "Activity: the integral of absolute power";
    let mut items = Vec::new();
    let text =
        |words: &str, (x, y), ink: Ink, anchor| Text::new(words, Point::new(x, y), TEXT, ink.colour(theme), anchor);
    items.push(Item::Text(Text { is_strong: true, ..text(title, (10.0, 4.0 + TEXT), Ink::Label, Anchor::Start) }));
    let shown = &ranking[..ranking.len().min(MAX_DRAWN)];
    let name = |activity: &Activity| format!("{}. {}", activity.rank, shortened(&graph[activity.element].name, 20));
    let left = 24.0 + shown.iter().map(|activity| font::width(&name(activity), TEXT)).fold(0.0, f64::max);
    let mut y = 26.0;
    for activity in shown {
        let end = left + (activity.share / shown[0].share * (width - left - 150.0)).max(1.0);
        let figures = format!("{}, {}", with_prefix(activity.joules, "J"), activity.percent());
        items.push(Item::Fill(
            Rect::new(left, y + 3.0, end, y + ROW - 3.0).to_path(0.0),
            Ink::Active(255).colour(theme),
        ));
        let words = [(name(activity), 10.0, Ink::Label), (figures.clone(), end + 7.0, Ink::Label)];
        let remark = (activity.remark().into(), end + 17.0 + font::width(&figures, TEXT), Ink::Caption);
        let words = words.into_iter().chain([remark]).filter(|words| !words.0.is_empty());
        items.extend(words.map(|(words, x, ink)| Item::Text(text(&words, (x, y + 14.5), ink, Anchor::Start))));
        y += ROW;
    }
    let foot = match ranking.len() - shown.len() {
        _ if ranking.is_empty() => "The audit has no store or resistor.".into(),
        0 => String::new(),
        rest => format!("and {rest} more"),
    };
    if !foot.is_empty() {
        items.push(Item::Text(text(&foot, (10.0, y + 14.5), Ink::Caption, Anchor::Start)));
        y += ROW;
    }
    Picture { title: title.into(), size: Size::new(width, y + 8.0), background: theme.paper(), items }
}
