//! A scene as TikZ, whose labels are set by the document that it goes into.

use std::fmt::Write;

use halfarrow_draw::diagram::TEXT_SIZE;
use halfarrow_draw::ink::{Ink, Theme};
use halfarrow_draw::scene::{Scene, Shape};
use kurbo::{Point, Rect};

use super::tex::escaped;

/// Printed points for each of the scene's. It brings the labels to the size of a paper's text.
const SCALE: f64 = 0.57;
/// TeX has no length above 16,383 points.
const LONGEST: f64 = 14_000.0;

/// The file compiles alone, and can also be `\input` by a document that loads `tikz` and `amsmath`.
pub fn write(scene: &Scene) -> String {
    let bounds = scene.bounds().unwrap_or_default().inflate(16.0, 16.0);
    let scale = SCALE.min(LONGEST / bounds.size().max_side());
    let place = |point: Point| format!("({:.1},{:.1})", scale * (point.x - bounds.x0), scale * (bounds.y1 - point.y));
    let through = |points: &[Point]| Vec::from_iter(points.iter().copied().map(place)).join(" -- ");
    let around = |rect: Rect| format!("{} rectangle {}", place(rect.origin()), place(Point::new(rect.x1, rect.y1)));
    let font = |size: f64| format!("\\fontsize{{{0:.0}}}{{{0:.0}}}\\selectfont", (scale * size).max(5.0));
    let mut inks = Vec::<Ink>::new();
    let mut body = String::new();
    for item in &scene.items {
        inks.extend((!inks.contains(&item.ink)).then_some(item.ink));
        let ink = format!("ink{}", inks.iter().position(|&ink| ink == item.ink).unwrap_or_default());
        let dashes = |is_dashed: bool| if is_dashed { ", dashed" } else { "" };
        let _ = match &item.shape {
            Shape::Line { points, width, dashed } => {
                writeln!(
                    body,
                    "  \\draw[{ink}, line width={:.2}pt{}] {};",
                    scale * width,
                    dashes(*dashed),
                    through(points)
                )
            }
            Shape::Polygon(points) => writeln!(body, "  \\fill[{ink}] {} -- cycle;", through(points)),
            Shape::Patch(rect) => writeln!(body, "  \\fill[{ink}, rounded corners=2pt] {};", around(*rect)),
            Shape::Halo { rect, dashed } => {
                writeln!(
                    body,
                    "  \\draw[{ink}, fill={ink}!8, rounded corners=2pt{}] {};",
                    dashes(*dashed),
                    around(*rect)
                )
            }
            Shape::Math { corner, size, formula } => {
                let base = place(*corner + (size * formula.size.width / 2.0, size * formula.baseline));
                writeln!(body, "  \\node[{ink}, anchor=base, font={}] at {base} {{${}$}};", font(*size), formula.latex)
            }
            Shape::Text { centre, text } => {
                let base = place(*centre + (0.0, 0.36 * TEXT_SIZE));
                writeln!(body, "  \\node[{ink}, anchor=base, small] at {base} {{{}}};", escaped(text))
            }
        };
    }
    let colours = inks.iter().enumerate().map(|(number, ink)| {
        let [red, green, blue] = ink.colour(Theme::Light);
        format!("  \\definecolor{{ink{number}}}{{RGB}}{{{red},{green},{blue}}}\n")
    });
    let colours = String::from_iter(colours);
    let small = font(TEXT_SIZE - 1.0);
    let (width, height) = (scale * bounds.width(), scale * bounds.height());
    format!(
        r"% Written by Halfarrow. Compile it alone, or \input it in a document that loads tikz and amsmath.
\ifdefined\tikzpicture\else
  \documentclass{{article}}
  \usepackage{{amsmath, tikz}}
  \usepackage[paperwidth={:.0}pt, paperheight={:.0}pt, margin=0pt]{{geometry}}
  \def\halfarrowalone{{}}
  \begin{{document}}\noindent
\fi
\begin{{tikzpicture}}[x=1pt, y=1pt, inner sep=0pt, line join=round, small/.style={{font=\sffamily{small}}}]
{colours}  \useasboundingbox (0,0) rectangle ({width:.1},{height:.1});
{body}\end{{tikzpicture}}%
\ifdefined\halfarrowalone\end{{document}}\fi
",
        width + 1.0,
        height + 1.0,
    )
}
