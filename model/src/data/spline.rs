//! Interpolation between the rows of a table.

use halfarrow_symbolic::Curve;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Interpolation {
    Linear,
    /// Each row's value holds until the next row.
    Hold,
    /// Fritsch and Butland's cubic, which has a continuous slope and does not overshoot the rows.
    Smooth,
}

#[derive(Debug)]
pub struct Spline {
    name: String,
    x: Vec<f64>,
    y: Vec<f64>,
    interpolation: Interpolation,
    /// By row, for a smooth one.
    slopes: Vec<f64>,
    /// Before the first row, and after the last.
    outer_slopes: [f64; 2],
    has_jumps: bool,
}

impl Spline {
    /// `x` never falls, and ends above where it starts. Two rows at one `x` are a jump. Outside the rows it is flat.
    pub fn new(name: &str, mut x: Vec<f64>, mut y: Vec<f64>, interpolation: Interpolation) -> Self {
        if interpolation != Interpolation::Smooth {
            // A solver stops at each knot, and a logged signal is often flat for long.
            let is_idle = |row: usize| {
                (1..y.len() - 1).contains(&row)
                    && y[row - 1] == y[row]
                    && (y[row] == y[row + 1] || interpolation == Interpolation::Hold)
            };
            (x, y) = (0..x.len()).filter(|&row| !is_idle(row)).map(|row| (x[row], y[row])).unzip();
        }
        let has_jumps = (1..x.len()).any(|row| x[row - 1] == x[row] && y[row - 1] != y[row]);
        let name = name.to_owned();
        let slopes = Vec::new();
        let mut spline = Self { name, x, y, interpolation, slopes, outer_slopes: [0.0; 2], has_jumps };
        if interpolation == Interpolation::Smooth {
            spline.slopes = (0..spline.x.len() as isize).map(|row| spline.smooth_slope(row)).collect();
        }
        spline
    }

    /// The same, going on outside the rows with the slopes at their ends.
    pub fn extended(self) -> Self {
        let last = self.x.len() - 1;
        let ends = [(0, 0), (last, last as isize - 1)];
        let slope = |(row, piece)| if self.chord(piece).is_some() { self.value(self.x[row], piece, 1) } else { 0.0 };
        Self { outer_slopes: ends.map(slope), ..self }
    }

    /// The width and mean slope of a piece that has both.
    fn chord(&self, piece: isize) -> Option<(f64, f64)> {
        let row = usize::try_from(piece).ok()?;
        let width = self.x.get(row + 1)? - self.x[row];
        (width > 0.0).then(|| (width, (self.y[row + 1] - self.y[row]) / width))
    }

    fn smooth_slope(&self, row: isize) -> f64 {
        let ((width, slope), further) = match (self.chord(row - 1), self.chord(row)) {
            (Some((left, a)), Some((right, b))) if a * b > 0.0 => {
                return 3.0 * (left + right) / ((left + 2.0 * right) / a + (2.0 * left + right) / b);
            }
            (None, Some(near)) => (near, self.chord(row + 1)),
            (Some(near), None) => (near, self.chord(row - 2)),
            _ => return 0.0,
        };
        // At an end it is that of the parabola through three rows, as far as that keeps the piece monotone.
        let Some((far_width, far_slope)) = further else { return slope };
        let parabola = slope + width * (slope - far_slope) / (width + far_width);
        parabola.max((3.0 * slope).min(0.0)).min((3.0 * slope).max(0.0))
    }
}

impl Curve for Spline {
    fn name(&self) -> &str {
        &self.name
    }

    fn knots(&self) -> &[f64] {
        &self.x
    }

    fn degree(&self) -> u8 {
        match self.interpolation {
            Interpolation::Hold => 0,
            Interpolation::Linear => 1,
            Interpolation::Smooth => 3,
        }
    }

    fn smoothness(&self) -> u8 {
        if self.has_jumps { 0 } else { self.degree().min(2) }
    }

    fn value(&self, x: f64, piece: isize, order: u8) -> f64 {
        let row = (piece.max(0) as usize).min(self.x.len() - 1);
        let [b, c, d] = match (self.chord(piece), self.interpolation) {
            (_, Interpolation::Hold) => [0.0; 3],
            (None, _) => [self.outer_slopes[usize::from(piece >= 0)], 0.0, 0.0],
            (Some((_, slope)), Interpolation::Linear) => [slope, 0.0, 0.0],
            (Some((width, slope)), Interpolation::Smooth) => {
                let (start, end) = (self.slopes[row], self.slopes[row + 1]);
                [start, (3.0 * slope - 2.0 * start - end) / width, (start + end - 2.0 * slope) / (width * width)]
            }
        };
        let along = x - self.x[row];
        match order {
            0 => self.y[row] + along * (b + along * (c + along * d)),
            1 => b + along * (2.0 * c + along * 3.0 * d),
            2 => 2.0 * c + along * 6.0 * d,
            _ => 6.0 * d,
        }
    }
}
