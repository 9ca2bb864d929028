//! The window in which the manual is read and searched.

use egui::{Align, Button, Context, Label, ScrollArea, TextEdit, Ui, Window, vec2};

use super::pages::{self, Block, CONTENTS, Page};
use super::typesetting::Typesetting;

const MAX_FOUND: usize = 40;

/// A page, and a block on it.
type Place = (&'static Page, usize);

#[derive(Default)]
pub struct Manual {
    is_open: bool,
    /// The one that is shown comes last.
    visited: Vec<Place>,
    /// Whether the page has yet to be scrolled to the place.
    is_arriving: bool,
    query: String,
    /// Each with the line that has the query's words.
    found: Vec<(Place, String)>,
    typesetting: Typesetting,
}

impl Manual {
    pub fn open(&mut self, link: &str) {
        pages::find(link).into_iter().for_each(|place| self.go(place));
    }

    fn go(&mut self, place: Place) {
        self.visited.push(place);
        (self.is_open, self.is_arriving) = (true, true);
        self.query.clear();
    }

    pub fn show(&mut self, context: &Context) {
        let screen = context.content_rect();
        let size = vec2(560.0, 640.0).min(vec2(0.62 * screen.width(), screen.height() - 90.0));
        let mut is_open = self.is_open;
        let window = Window::new("Halfarrow's manual").open(&mut is_open).default_size(size).min_width(320.0);
        window.default_pos([screen.right() - size.x - 24.0, 30.0]).show(context, |ui| {
            ui.visuals_mut().hyperlink_color = crate::theme::accent(ui);
            ui.horizontal(|ui| self.bar(ui));
            ui.separator();
            match self.visited.last() {
                Some(&place) if self.query.trim().is_empty() => self.page(ui, place),
                _ => _ = ScrollArea::vertical().id_salt("found").auto_shrink(false).show(ui, |ui| self.findings(ui)),
            }
        });
        self.is_open = is_open;
        if let Some(link) = self.typesetting.clicked.take() {
            self.open(&link);
        }
        if self.is_open && self.is_arriving && self.query.is_empty() {
            context.request_repaint();
        }
    }

    fn bar(&mut self, ui: &mut Ui) {
        if ui.add_enabled(self.visited.len() > 1, Button::new("Back")).accessible_name("Back in the manual").clicked() {
            self.visited.pop();
            self.is_arriving = true;
            self.query.clear();
        }
        if ui.button("Contents").clicked() {
            self.open(CONTENTS);
        }
        let field = TextEdit::singleline(&mut self.query).hint_text("Search").desired_width(f32::INFINITY);
        if ui.add(field).accessible_name("Search the manual").changed() {
            self.found = search(&self.query);
        }
    }

    fn page(&mut self, ui: &mut Ui, (page, wanted): Place) {
        let is_arriving = !ui.is_sizing_pass() && std::mem::take(&mut self.is_arriving);
        let mut first_in_view = None;
        ScrollArea::vertical().id_salt(page.path).auto_shrink(false).animated(false).show(ui, |ui| {
            ui.set_width(ui.available_width() - 4.0);
            for (index, block) in page.blocks.iter().enumerate() {
                let shown = ui.push_id(index, |ui| self.typesetting.block(ui, block)).response;
                if is_arriving && index == wanted {
                    shown.scroll_to_me(Some(Align::TOP));
                }
                if shown.rect.bottom() > ui.clip_rect().top() + 12.0 {
                    first_in_view.get_or_insert(index);
                }
            }
        });
        // Back returns to where the reader was.
        if let (false, Some(place), Some(index)) =
            (is_arriving || self.is_arriving, self.visited.last_mut(), first_in_view)
        {
            place.1 = index;
        }
    }

    fn findings(&mut self, ui: &mut Ui) {
        if self.found.is_empty() {
            ui.weak("No passage has all these words.");
        }
        let mut chosen = None;
        for &((page, block), ref line) in &self.found {
            let mut titles = vec![page.title(), page.heading_of(block)];
            titles.dedup();
            if ui.link(titles.join(" › ")).clicked() {
                chosen = Some((page, block));
            }
            ui.add(Label::new(line).truncate());
            ui.add_space(4.0);
        }
        chosen.into_iter().for_each(|place| self.go(place));
    }
}

/// The first passage of each section that has all the words, in any letter case. Headings come first, and the changelog last.
fn search(query: &str) -> Vec<(Place, String)> {
    let query = query.to_lowercase();
    let has_words = |line: &&str| {
        let line = line.to_lowercase();
        query.split_whitespace().all(|word| line.contains(word))
    };
    let places = pages::all().iter().flat_map(|page| (0..page.blocks.len()).map(move |block| (page, block)));
    let line = |(page, block): Place| Some(((page, block), page.blocks[block].text().lines().find(has_words)?.into()));
    let mut found: Vec<(Place, String)> = places.filter_map(line).collect();
    found.dedup_by_key(|&mut ((page, block), _)| (page.path, page.heading_of(block)));
    found.sort_by_key(|&((page, block), _)| {
        (!page.path.starts_with("docs"), !matches!(page.blocks[block], Block::Heading { .. }))
    });
    found.truncate(MAX_FOUND);
    found
}
