//! A picture as SVG, in which text stays text.

use kurbo::{BezPath, PathEl, Point};

use super::{Anchor, Colour, Item, Picture, Text};

impl Picture {
    /// One `svg` element with no identifiers or style sheet, so that any number of them can stand in an HTML page.
    pub fn svg(&self) -> String {
        let [width, height] = [self.size.width, self.size.height].map(number);
        let items: String = self.items.iter().map(element).collect();
        format!(
            "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"{width}\" height=\"{height}\" \
             viewBox=\"0 0 {width} {height}\" role=\"img\" font-family=\"Inter, Helvetica, Arial, sans-serif\" \
             stroke-linejoin=\"round\">\n<title>{}</title>\n<rect width=\"{width}\" height=\"{height}\" fill=\"{}\"/>\n\
             {items}</svg>\n",
            escaped(&Text::new(&self.title, Point::ZERO, 0.0, self.background, Anchor::Start).text),
            hex(self.background),
        )
    }
}

fn element(item: &Item) -> String {
    match item {
        Item::Fill(path, colour) => format!("<path fill=\"{}\" d=\"{}\"/>\n", hex(*colour), data(path)),
        Item::Stroke(path, pen) => {
            let dashes: Vec<String> = pen.dashes.iter().map(f32::to_string).collect();
            let dashes =
                if dashes.is_empty() { String::new() } else { format!(" stroke-dasharray=\"{}\"", dashes.join(" ")) };
            let colour = hex(pen.colour);
            let width = number(pen.width);
            format!("<path fill=\"none\" stroke=\"{colour}\" stroke-width=\"{width}\"{dashes} d=\"{}\"/>\n", data(path))
        }
        Item::Text(text) => {
            let [x, y, size] = [text.at.x, text.at.y, text.size].map(number);
            let anchor = match text.anchor {
                Anchor::Start => "",
                Anchor::Middle => " text-anchor=\"middle\"",
                Anchor::End => " text-anchor=\"end\"",
            };
            let weight = if text.is_strong { " font-weight=\"600\"" } else { "" };
            let turn = if text.is_upright { format!(" transform=\"rotate(-90 {x} {y})\"") } else { String::new() };
            let colour = hex(text.colour);
            let words = escaped(&text.text);
            format!(
                "<text x=\"{x}\" y=\"{y}\" font-size=\"{size}\" fill=\"{colour}\"{anchor}{weight}{turn}>{words}</text>\n"
            )
        }
    }
}

fn data(path: &BezPath) -> String {
    let pair = |point: Point| format!("{} {}", number(point.x), number(point.y));
    let command = |element| match element {
        PathEl::MoveTo(to) => format!("M{}", pair(to)),
        PathEl::LineTo(to) => format!("L{}", pair(to)),
        PathEl::QuadTo(a, to) => format!("Q{} {}", pair(a), pair(to)),
        PathEl::CurveTo(a, b, to) => format!("C{} {} {}", pair(a), pair(b), pair(to)),
        PathEl::ClosePath => "Z".into(),
    };
    path.iter().map(command).collect()
}

fn number(value: f64) -> f64 {
    (value * 100.0).round() / 100.0 + 0.0
}

fn hex([red, green, blue]: Colour) -> String {
    format!("#{red:02x}{green:02x}{blue:02x}")
}

fn escaped(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
}
