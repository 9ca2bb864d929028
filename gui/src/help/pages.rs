//! The pages of the manual, read from the Markdown that is built into the program.

use std::sync::LazyLock;

use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};

/// By their paths from the root of the source.
const FILES: &[(&str, &[u8])] = include!(concat!(env!("OUT_DIR"), "/manual.rs"));
/// The table that says what to read for what.
pub const CONTENTS: &str = "README.md#manual";

pub struct Page {
    pub path: &'static str,
    pub blocks: Vec<Block>,
}

pub enum Block {
    Heading {
        level: usize,
        text: String,
    },
    /// One in a list has its depth there, and the first of an item has its number or bullet.
    Paragraph {
        spans: Vec<Span>,
        depth: usize,
        marker: String,
    },
    Code(String),
    /// The first row is the header.
    Table(Vec<Vec<Vec<Span>>>),
    Picture {
        path: String,
        caption: String,
    },
}

#[derive(Clone, Default)]
pub struct Span {
    pub text: String,
    pub is_code: bool,
    pub is_strong: bool,
    pub is_emphasised: bool,
    /// A page's path, perhaps with `#` and a heading's anchor.
    pub link: Option<String>,
}

pub fn all() -> &'static [Page] {
    static PAGES: LazyLock<Vec<Page>> = LazyLock::new(|| {
        let pages = FILES.iter().filter(|file| file.0.ends_with(".md"));
        pages.map(|(path, bytes)| Page::read(path, &String::from_utf8_lossy(bytes))).collect()
    });
    &PAGES
}

pub fn file(path: &str) -> Option<&'static [u8]> {
    FILES.iter().find(|file| file.0 == path).map(|file| file.1)
}

/// The page that a link leads to, and the block on it.
pub fn find(link: &str) -> Option<(&'static Page, usize)> {
    let (path, wanted) = link.split_once('#').unwrap_or((link, ""));
    let page = all().iter().find(|page| page.path == path)?;
    let is_meant = |block: &Block| matches!(block, Block::Heading { text, .. } if anchor(text) == wanted);
    Some((page, if wanted.is_empty() { 0 } else { page.blocks.iter().position(is_meant)? }))
}

/// As GitHub makes it.
fn anchor(heading: &str) -> String {
    heading
        .to_lowercase()
        .replace(' ', "-")
        .replace(|letter: char| !letter.is_alphanumeric() && !"-_".contains(letter), "")
}

impl Page {
    pub fn title(&self) -> &str {
        self.heading_of(0)
    }

    /// That of the section which the block is in.
    pub fn heading_of(&self, block: usize) -> &str {
        let mut before = self.blocks.iter().take(block + 1).rev();
        let heading = before.find_map(|block| if let Block::Heading { text, .. } = block { Some(text) } else { None });
        heading.map_or(self.path, String::as_str)
    }

    fn read(path: &'static str, markdown: &str) -> Self {
        let markdown = &super::with_own_keys(markdown);
        let mut reader = Reader { path, ..Reader::default() };
        Parser::new_ext(markdown, Options::ENABLE_TABLES).for_each(|event| reader.take(event));
        Self { path, blocks: reader.blocks }
    }
}

impl Block {
    pub fn text(&self) -> String {
        match self {
            Self::Heading { text, .. } | Self::Code(text) | Self::Picture { caption: text, .. } => text.clone(),
            Self::Paragraph { spans, .. } => plain(spans),
            Self::Table(rows) => {
                let row = |cells: &Vec<Vec<Span>>| Vec::from_iter(cells.iter().map(|cell| plain(cell))).join(": ");
                Vec::from_iter(rows.iter().map(row)).join("\n")
            }
        }
    }
}

pub fn plain(spans: &[Span]) -> String {
    spans.iter().map(|span| span.text.as_str()).collect()
}

#[derive(Default)]
struct Reader {
    path: &'static str,
    blocks: Vec<Block>,
    /// The text since the last block or cell ended.
    spans: Vec<Span>,
    style: Span,
    /// The next number of each list that is open, unless it has bullets.
    lists: Vec<Option<u64>>,
    marker: String,
    rows: Vec<Vec<Vec<Span>>>,
    picture: String,
}

impl Reader {
    fn take(&mut self, event: Event) {
        match event {
            Event::Text(text) | Event::InlineHtml(text) => self.write(&text, false),
            Event::Code(text) => self.write(&text, true),
            Event::SoftBreak | Event::HardBreak => self.write(" ", false),
            Event::Start(tag) => self.start(tag),
            Event::End(tag) => self.end(tag),
            _ => {}
        }
    }

    fn write(&mut self, text: &str, is_code: bool) {
        let span = Span { text: text.into(), is_code, ..self.style.clone() };
        let look = |span: &Span| (span.is_code, span.is_strong, span.is_emphasised, span.link.clone());
        match self.spans.last_mut() {
            Some(last) if look(last) == look(&span) => last.text += text,
            _ => self.spans.push(span),
        }
    }

    fn start(&mut self, tag: Tag) {
        match tag {
            Tag::Strong => self.style.is_strong = true,
            Tag::Emphasis => self.style.is_emphasised = true,
            Tag::Link { dest_url, .. } => {
                let link = self.resolved(&dest_url);
                let page = link.split('#').next().filter(|path| path.ends_with(".md"));
                self.style.link = page.and_then(file).map(|_| link.clone());
            }
            Tag::TableHead | Tag::TableRow => self.rows.push(Vec::new()),
            Tag::TableCell => {}
            // The text of a tight list's item is in no paragraph, so any block that starts ends it.
            block => {
                self.end_paragraph();
                match (block, self.lists.last_mut()) {
                    (Tag::Image { dest_url, .. }, _) => self.picture = self.resolved(&dest_url),
                    (Tag::List(first), _) => self.lists.push(first),
                    (Tag::Item, Some(Some(number))) => {
                        self.marker = format!("{number}.");
                        *number += 1;
                    }
                    (Tag::Item, _) => self.marker = "•".into(),
                    _ => {}
                }
            }
        }
    }

    fn end(&mut self, tag: TagEnd) {
        let mut text = || plain(&std::mem::take(&mut self.spans));
        match tag {
            TagEnd::Strong => self.style.is_strong = false,
            TagEnd::Emphasis => self.style.is_emphasised = false,
            TagEnd::Link => self.style.link = None,
            TagEnd::Heading(level) => self.blocks.push(Block::Heading { level: level as usize, text: text() }),
            TagEnd::CodeBlock => self.blocks.push(Block::Code(text().trim_end().into())),
            TagEnd::Image => self.blocks.push(Block::Picture { path: self.picture.clone(), caption: text() }),
            TagEnd::TableCell => _ = self.rows.last_mut().map(|row| row.push(std::mem::take(&mut self.spans))),
            TagEnd::Table => self.blocks.push(Block::Table(std::mem::take(&mut self.rows))),
            TagEnd::List(_) => _ = self.lists.pop(),
            _ => self.end_paragraph(),
        }
    }

    fn end_paragraph(&mut self) {
        if !self.spans.is_empty() {
            let (spans, marker) = (std::mem::take(&mut self.spans), std::mem::take(&mut self.marker));
            self.blocks.push(Block::Paragraph { spans, depth: self.lists.len(), marker });
        }
    }

    /// From the root of the source.
    fn resolved(&self, link: &str) -> String {
        if link.starts_with('#') {
            return format!("{}{link}", self.path);
        }
        let mut steps = Vec::from_iter(self.path.split('/'));
        steps.pop();
        link.split('/').for_each(|step| if step == ".." { _ = steps.pop() } else { steps.push(step) });
        steps.join("/")
    }
}

#[cfg(test)]
mod tests {
    use halfarrow_symbolic::Function;

    use super::*;

    #[test]
    fn every_link_leads_to_a_heading_or_a_page() {
        let spans = all().iter().flat_map(|page| &page.blocks).flat_map(|block| match block {
            Block::Paragraph { spans, .. } => spans.clone(),
            Block::Table(rows) => rows.concat().concat(),
            _ => vec![],
        });
        let links = Vec::from_iter(spans.filter_map(|span| span.link).chain([CONTENTS.into()]));
        assert!(links.len() > 100);
        assert_eq!(Vec::from_iter(links.iter().filter(|link| find(link).is_none())), [""; 0]);
    }

    #[test]
    fn every_function_is_explained() {
        let text = String::from_iter(find("docs/functions.md").unwrap().0.blocks.iter().map(Block::text));
        for function in Function::ALL {
            let name = function.name();
            let call = if *function < Function::Less { format!("{name}(") } else { format!("{name} ") };
            assert!(text.contains(&call), "{name}");
        }
    }
}
