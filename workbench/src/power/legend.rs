//! The scale of what is shown on the graph.

use halfarrow_draw::diagram::TEXT_SIZE;
use halfarrow_draw::figures::with_prefix;
use halfarrow_draw::font;
use halfarrow_draw::ink::{Ink, Theme};
use halfarrow_draw::picture::{Anchor, Item, Picture, Text};
use kurbo::{Point, Rect, Shape as _, Size};

use super::Playback;
use crate::balance::Activity;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Legend {
    /// Each with its thickness in the scene's lengths, if that is what it shows.
    pub samples: Vec<(Ink, Option<f64>, String)>,
}

impl Playback {
    /// A round power near the peak, with a tenth and a hundredth of it.
    pub fn power_legend(&self) -> Legend {
        let decade = 10_f64.powf(self.peak.log10().floor());
        let top =
            [5.0, 2.0].map(|digit| digit * decade).into_iter().find(|&top| top <= 1.01 * self.peak).unwrap_or(decade);
        let band = |power: f64| {
            (Ink::Band(None), Some(self.width(power)), with_prefix(power, "W").replace(".00", "").replace(".0 ", " "))
        };
        let mut samples =
            Vec::from_iter([top, top / 10.0, top / 100.0].map(band).into_iter().filter(|_| self.peak > 0.0));
        let has = |part| self.run.audit.iter().flat_map(|audit| &audit.accounts).any(|account| account.part == part);
        let shown = [(halfarrow_sim::Part::Store, "stored"), (halfarrow_sim::Part::Resistor, "being lost")];
        let words = Vec::from_iter(shown.into_iter().filter(|it| has(it.0)).map(|it| it.1)).join(" or ");
        samples.extend((!words.is_empty()).then_some((Ink::Gauge(None, 80), None, words)));
        Legend { samples }
    }
}

impl Legend {
    pub fn of_activity() -> Self {
        let sample = |(share, words): (f64, &str)| (Activity::ink_of(share), None, words.into());
        Self {
            samples: [(1.0, "100 %"), (0.1, "10 %"), (0.01, "1 %"), (0.001, "0.1 % of all activity")]
                .map(sample)
                .into(),
        }
    }

    pub fn picture(&self, lead: &str, theme: Theme) -> Picture {
        let mut items = Vec::new();
        let mut x = 16.0;
        let mut write = |items: &mut Vec<Item>, indent: f64, words: &str| {
            let at = Point::new(x + indent, 14.0 + 0.36 * TEXT_SIZE);
            items.push(Item::Text(Text::new(words, at, TEXT_SIZE, Ink::Label.colour(theme), Anchor::Start)));
            std::mem::replace(&mut x, at.x + font::width(words, TEXT_SIZE) + 16.0)
        };
        write(&mut items, 0.0, lead);
        for (ink, thickness, words) in &self.samples {
            let left = write(&mut items, 27.0, words);
            let sample = Rect::from_center_size((left + 11.0, 14.0), (22.0, thickness.unwrap_or(12.0)));
            items.push(Item::Fill(sample.to_path(0.0), ink.colour(theme)));
        }
        Picture { title: "Legend".into(), size: Size::new(x, 32.0), background: theme.paper(), items }
    }
}
