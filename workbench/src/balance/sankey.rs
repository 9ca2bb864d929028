//! Where the energy of an interval came from and went, as a Sankey diagram.

use halfarrow_core::graph::Graph;
use halfarrow_draw::figures::with_prefix;
use halfarrow_draw::font;
use halfarrow_draw::ink::{Ink, Theme};
use halfarrow_draw::picture::{Anchor, Item, Picture, Text};
use halfarrow_sim::{Audit, Balance, Part, Run};
use kurbo::{BezPath, Point, Rect, Shape as _, Size};
use serde::{Deserialize, Serialize};

use super::percent;

const TEXT: f64 = 12.5;
/// The height that a stream's label needs, and the least gap between streams.
const LABEL: f64 = 17.0;
const GAP: f64 = 5.0;
const BAR: f64 = 9.0;
const HEAD: f64 = 26.0;

/// The audit up to one time.
#[derive(Clone, Debug, Default)]
pub struct EnergySnapshot {
    pub time: f64,
    balance: Balance,
    /// By account.
    pub(crate) energies: Vec<f64>,
    /// By account, what a switch has lost in jumps.
    jumps: Vec<f64>,
}

/// The streams of each side have the same sum, since the residual is one of them.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Sankey {
    pub times: [f64; 2],
    /// By role, and within it the largest first.
    pub givers: Vec<Stream>,
    pub takers: Vec<Stream>,
    /// A residual up to this is the solver's ordinary error, and is not drawn.
    #[serde(skip)]
    negligible: f64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Stream {
    /// An element's name. Empty for the residual, and for the jumps that are no switch's.
    pub name: String,
    pub role: Role,
    /// Positive, in joules.
    pub energy: f64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Role {
    Source,
    Store,
    Resistor,
    Jumps,
    Residual,
    /// Streams for which the picture has no room.
    Others(usize),
}

impl EnergySnapshot {
    /// At t = 0, before any jump.
    pub fn at_start(audit: &Audit) -> Self {
        let zeros = vec![0.0; audit.accounts.len()];
        Self { energies: zeros.clone(), jumps: zeros, ..Self::default() }
    }

    pub fn at_row(run: &Run, audit: &Audit, row: usize) -> Self {
        let energies = audit.accounts.iter().map(|account| account.history[row]).collect();
        let jumps =
            audit.accounts.iter().map(|account| account.jump_history.get(row).copied().unwrap_or(0.0)).collect();
        Self { time: run.time[row], balance: audit.history[row], energies, jumps }
    }

    pub fn at_end(run: &Run, audit: &Audit) -> Self {
        Self::at_row(run, audit, run.time.len() - 1)
    }
}

impl Sankey {
    pub fn new(graph: &Graph, audit: &Audit, from: &EnergySnapshot, to: &EnergySnapshot) -> Self {
        let elements = audit.accounts.iter().enumerate().map(|(index, account)| {
            let role = match account.part {
                Part::Source => Role::Source,
                Part::Store => Role::Store,
                Part::Resistor => Role::Resistor,
            };
            (graph[account.element].name.clone(), role, to.energies[index] - from.energies[index])
        });
        let (before, after) = (from.balance, to.balance);
        let switches = Vec::from_iter(audit.accounts.iter().enumerate().map(|(index, account)| {
            (graph[account.element].name.clone(), Role::Jumps, to.jumps[index] - from.jumps[index])
        }));
        let other_jumps = after.jumps - before.jumps - switches.iter().map(|stream| stream.2).sum::<f64>();
        let rest = [(Role::Jumps, other_jumps), (Role::Residual, after.residual - before.residual)];
        let mut all =
            Vec::from_iter(elements.chain(switches).chain(rest.map(|(role, energy)| (String::new(), role, energy))));
        all.sort_by(|a, b| a.1.cmp(&b.1).then(b.2.abs().total_cmp(&a.2.abs())));
        let side = |sign: f64| {
            let side = all.iter().filter(|stream| sign * stream.2 > 0.0);
            side.map(|(name, role, energy)| Stream { name: name.clone(), role: *role, energy: energy.abs() }).collect()
        };
        Self { times: [from.time, to.time], givers: side(-1.0), takers: side(1.0), negligible: 1e-6 * audit.scale }
    }

    pub fn total(&self) -> f64 {
        self.givers.iter().map(|stream| stream.energy).sum()
    }

    pub fn heading(&self) -> String {
        let [from, to] = self.times.map(|time| with_prefix(time, "s"));
        match self.total() > self.negligible {
            true => format!("From t = {from} to {to}, {} changed hands", with_prefix(self.total(), "J")),
            false => format!("From t = {from} to {to}, no energy changed hands"),
        }
    }

    /// What each side shows when it has room for `most` streams, each with its label.
    pub fn shown(&self, most: usize) -> [Vec<(Stream, String)>; 2] {
        let total = self.total();
        [(&self.givers, true), (&self.takers, false)].map(|(side, gives)| {
            let floor = |role| if role == Role::Residual { self.negligible.max(1e-3 * total) } else { 1e-7 * total };
            let is_seen = |stream: &&Stream| total > self.negligible && stream.energy > floor(stream.role);
            let mut streams = Vec::from_iter(side.iter().filter(is_seen).cloned());
            if streams.len() > most {
                streams.sort_by(|a, b| b.energy.total_cmp(&a.energy));
                let rest = streams.split_off(most.max(2) - 1);
                let energy = rest.iter().map(|stream| stream.energy).sum();
                streams.push(Stream { name: String::new(), role: Role::Others(rest.len()), energy });
                streams.sort_by_key(|stream| stream.role);
            }
            let label = |stream: &Stream| {
                format!(
                    "{}: {}, {}",
                    stream.title(gives),
                    with_prefix(stream.energy, "J"),
                    percent(stream.energy / total)
                )
            };
            Vec::from_iter(streams.into_iter().map(|stream| (stream.clone(), label(&stream))))
        })
    }

    pub fn text(&self) -> String {
        let lines = self.shown(25).map(|side| String::from_iter(side.iter().map(|stream| format!("  {}\n", stream.1))));
        format!("{}\n{}\n{}", self.heading(), lines[0], lines[1]).replace('−', "-")
    }

    /// The picture, at a size that has room for its streams.
    pub fn sheet(&self, theme: Theme) -> Picture {
        let most = self.shown(14).iter().map(Vec::len).max().unwrap_or(0);
        self.picture(Size::new(760.0, 180.0 + 20.0 * most as f64), theme).0
    }

    /// Also gives where each element's stream ends, with its label.
    pub fn picture(&self, size: Size, theme: Theme) -> (Picture, Vec<(Rect, String, String)>) {
        let mut picture = Picture { title: self.heading(), size, background: theme.paper(), items: Vec::new() };
        let ink = Ink::Label.colour(theme);
        let mut spots = Vec::new();
        let heading = Text::new(&self.heading(), Point::new(10.0, 4.0 + TEXT), TEXT, ink, Anchor::Start);
        picture.items.push(Item::Text(Text { is_strong: true, ..heading }));
        let room = size.height - HEAD - 6.0;
        let sides = self.shown((room / (LABEL + GAP + 4.0)).max(2.0) as usize);
        // In a narrow picture the streams need the room more than the shares do.
        let drawn = |label: &'_ str| {
            label
                .rsplit_once(", ")
                .filter(|_| font::width(label, TEXT) > 0.3 * size.width - 18.0)
                .map_or(label, |parts| parts.0)
                .to_owned()
        };
        let scale = sides.iter().map(|side| scale_to_fit(side, room)).fold(f64::INFINITY, f64::min);
        let margins = sides.each_ref().map(|side| {
            let widest = side.iter().map(|stream| font::width(&drawn(&stream.1), TEXT)).fold(0.0, f64::max);
            widest.min(0.38 * size.width) + 18.0
        });
        let ends = [margins[0], size.width - margins[1]];
        let middle = HEAD + room / 2.0;
        let centre = ends[0].midpoint(ends[1]);
        for (side, (end, margin, inward)) in sides.iter().zip([(ends[0], margins[0], 1.0), (ends[1], margins[1], -1.0)])
        {
            let thickness = |stream: &Stream| (scale * stream.energy).max(0.8);
            let height: f64 = side.iter().map(|stream| thickness(&stream.0).max(LABEL) + GAP).sum();
            let mut top = middle - (height - GAP) / 2.0;
            let mut trunk = middle - scale * self.total() / 2.0;
            for (stream, label) in side {
                let thickness = thickness(stream);
                let colour = |strength| stream.role.ink(strength).colour(theme);
                let slot = thickness.max(LABEL);
                let edge = end + inward * BAR;
                let y = top + (slot - thickness) / 2.0;
                let band = band(Point::new(edge, y), Point::new(centre, trunk), thickness);
                picture.items.push(Item::Fill(band, colour(if thickness < 2.0 { 200 } else { 110 })));
                picture.items.push(Item::Fill(Rect::new(end, y, edge, y + thickness).abs().to_path(0.0), colour(255)));
                let at = Point::new(end - inward * 7.0, top + slot / 2.0 + 0.36 * TEXT);
                let anchor = if inward > 0.0 { Anchor::End } else { Anchor::Start };
                let fitted = font::fitted(&drawn(label), TEXT, margin - 17.9);
                picture.items.push(Item::Text(Text::new(&fitted, at, TEXT, ink, anchor)));
                spots.push((
                    Rect::new(end - inward * margin, top, edge, top + slot).abs(),
                    stream.name.clone(),
                    label.clone(),
                ));
                (top, trunk) = (top + slot + GAP, trunk + scale * stream.energy);
            }
        }
        if !spots.is_empty() {
            let trunk = Rect::from_center_size((centre, middle), (3.0, scale * self.total()));
            picture.items.push(Item::Fill(trunk.to_path(0.0), Ink::Caption.colour(theme)));
        }
        (picture, spots)
    }
}

impl Stream {
    fn title(&self, gives: bool) -> String {
        let name = halfarrow_draw::plain::shortened(&self.name, 16);
        match (self.role, gives) {
            (Role::Source | Role::Resistor, true) => format!("from {name}"),
            (Role::Source, false) => format!("into {name}"),
            (Role::Store, true) => format!("out of {name}"),
            (Role::Store, false) => format!("stored in {name}"),
            (Role::Resistor, false) => format!("lost in {name}"),
            (Role::Jumps, true) => "gained in jumps".into(),
            (Role::Jumps, false) if name.is_empty() => "lost in jumps".into(),
            (Role::Jumps, false) => format!("lost in jumps at {name}"),
            (Role::Residual, true) => "from nowhere".into(),
            (Role::Residual, false) => "unaccounted for".into(),
            (Role::Others(count), _) => format!("{count} more"),
        }
    }
}

impl Role {
    fn ink(self, strength: u8) -> Ink {
        match self {
            Self::Source | Self::Others(_) => Ink::Supplied(strength),
            Self::Store => Ink::Stored(strength),
            Self::Resistor | Self::Jumps => Ink::Lost(strength),
            Self::Residual => Ink::Unbalanced(strength),
        }
    }
}

/// The most points to a joule at which the streams fit, each in a slot that its label needs at least.
fn scale_to_fit(side: &[(Stream, String)], room: f64) -> f64 {
    let mut energies = Vec::from_iter(side.iter().map(|stream| stream.0.energy));
    energies.sort_by(|a, b| b.total_cmp(a));
    let free = room - GAP * side.len().saturating_sub(1) as f64;
    let with_thick =
        |count: usize| (free - LABEL * (side.len() - count) as f64) / energies[..count].iter().sum::<f64>();
    (1..=side.len()).map(with_thick).fold(f64::INFINITY, f64::min).max(0.0)
}

fn band(from: Point, to: Point, thickness: f64) -> BezPath {
    let mut path = BezPath::new();
    let down = kurbo::Vec2::new(0.0, thickness);
    let middle = from.x.midpoint(to.x);
    let near = Point::new(middle, from.y);
    let far = Point::new(middle, to.y);
    path.move_to(from);
    path.curve_to(near, far, to);
    path.line_to(to + down);
    path.curve_to(far + down, near + down, from + down);
    path.close_path();
    path
}
