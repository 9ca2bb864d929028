//! Poles, zeros and eigenvalues of exact matrices, each with an estimate of its error.
//!
//! Arithmetic modulo a prime says how many roots there are, and how many cancel, coincide or lie on the imaginary
//! axis. Machine floats then find them twice, the second time with noise on the entries. If the two disagree, the
//! polynomials are formed and solved in ever longer floats, until two lengths agree.

mod estimate;
mod polish;
mod sets;
mod staircase;
mod zeros;

use halfarrow_symbolic::{Rational, Residue};
use num_complex::Complex64;

pub(crate) use self::estimate::rough_eigenvalues;
use super::float::Float;
use super::scalar::{Effort, Scalar, Tracked};
use super::values::Sparse;
use super::{DOUBTFUL, Factored};
use crate::numeric::polynomial::Polynomial;

/// Up to this order, results are always refined, so that a pole at −2 is printed as that.
const ALWAYS_REFINED: usize = 12;
/// A greater error is worth refining.
const ACCURATE: f64 = 1e-9;
const NOISE: f64 = 4.0 * f64::EPSILON;
const MAX_BITS: u64 = 1 << 16;

/// `[D C; B A]`, where the first `border` columns are those of the inputs.
pub(crate) struct Bordered {
    pub border: usize,
    pub rows: Vec<Sparse>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Question {
    /// The transfer function, with one input and one output.
    Ratio,
    /// The eigenvalues, as poles. There is one input, from which the reduction starts.
    Eigenvalues,
    /// Those that no input moves.
    Unreached,
    /// The transmission zeros, as poles.
    Zeros,
}

/// What is known exactly of the numerator and the denominator.
struct Counts {
    sides: [Side; 2],
    /// The roots that they share, away from the origin.
    common: usize,
    /// The power of s that the ratio is still to be multiplied by.
    raised: usize,
}

struct Side {
    degree: usize,
    at_origin: usize,
    /// Away from the origin, and before any cancel.
    distinct: usize,
    /// Of the roots that are left, those whose negatives are roots too.
    symmetric: usize,
}

impl Bordered {
    /// `a` with these columns of `B`, and no output.
    pub fn driven(a: &[Sparse], columns: &[Sparse]) -> Self {
        let border = columns.len();
        let shifted = |row: &Sparse| row.iter().map(|(j, entry)| (j + border, entry.clone())).collect();
        let mut rows: Vec<Sparse> = vec![Vec::new(); border].into_iter().chain(a.iter().map(shifted)).collect();
        for (j, column) in columns.iter().enumerate() {
            column.iter().for_each(|(i, entry)| rows[i + border].push((j, entry.clone())));
        }
        Self { border, rows }
    }

    /// The transfer function times s to the power `raised`, in lowest terms. `None` if it is out of range.
    pub fn factored(&self, raised: usize) -> Option<Factored> {
        self.solve(Question::Ratio, raised)
    }

    /// How many modes no input moves, and their eigenvalues if they can be found.
    pub fn unreached(&self) -> (usize, Option<Vec<Complex64>>) {
        self.counted(Question::Unreached)
    }

    /// The transmission zeros of the minimal realisation, if they can be found.
    pub fn zeros(&self) -> Option<Vec<Complex64>> {
        match self.border {
            1 => self.factored(0).filter(|found| found.error <= DOUBTFUL).map(|found| found.zeros),
            _ => self.counted(Question::Zeros).1,
        }
    }

    fn counted(&self, question: Question) -> (usize, Option<Vec<Complex64>>) {
        let [top, bottom] = self.residues(question);
        let count = bottom.degree();
        let counts = Counts::of(&top, &bottom, 0);
        let found = if count == 0 { Some(Factored::one()) } else { self.refine(question, &counts, None) };
        (count, found.filter(|found| found.error <= DOUBTFUL).map(|found| found.poles))
    }

    /// Floats as long as this hold the sums of the entries, with room for what a polynomial's terms cancel.
    pub fn bits(&self) -> u64 {
        let size = |entry: &Rational| entry.numer().bits() as i64 - entry.denom().bits() as i64;
        let sizes = || self.rows.iter().flatten().map(|entry| size(&entry.1));
        let span = sizes().max().zip(sizes().min()).map_or(0, |(most, least)| most.abs_diff(least));
        128 + 2 * (self.rows.len() as u64 + span)
    }

    fn residues(&self, question: Question) -> [Polynomial<Residue>; 2] {
        staircase::polynomials(self, question, Residue::of_rational, &mut Effort::unlimited())
            .expect("unlimited effort does not run out")
    }

    fn solve(&self, question: Question, raised: usize) -> Option<Factored> {
        let [top, bottom] = self.residues(question);
        if top.0.is_empty() {
            return Some(Factored::zero());
        }
        let counts = Counts::of(&top, &bottom, raised);
        let mut rough = estimate::estimate(self, question, &counts, 0.0);
        if let Some(rough) = &mut rough {
            let noisy = estimate::estimate(self, question, &counts, NOISE);
            rough.error = noisy.map_or(f64::INFINITY, |noisy| distance(rough, &noisy)).max(rough.error);
        }
        if bottom.degree() > ALWAYS_REFINED && rough.as_ref().is_some_and(|rough| rough.error <= ACCURATE) {
            return rough;
        }
        let fine = self.refine(question, &counts, rough.as_ref());
        fine.into_iter().chain(rough).min_by(|a, b| a.error.total_cmp(&b.error))
    }

    fn refine(&self, question: Question, counts: &Counts, rough: Option<&Factored>) -> Option<Factored> {
        let mut effort = Effort::new(self.bits());
        let mut best = None::<Factored>;
        while effort.bits <= MAX_BITS && effort.spend(0).is_some() {
            if let Some(mut found) = self.in_long_floats(question, counts, best.as_ref().or(rough), &mut effort) {
                let change = best.as_ref().or(rough).map_or(f64::INFINITY, |last| distance(&found, last));
                found.error = found.error.max(change);
                // The difference is the error of the earlier result, and this one has many more digits.
                if found.error <= ACCURATE {
                    return Some(Factored { error: f64::EPSILON, ..found });
                }
                best = Some(found);
            }
            effort.bits *= 2;
        }
        best
    }

    fn in_long_floats(
        &self,
        question: Question,
        counts: &Counts,
        guess: Option<&Factored>,
        effort: &mut Effort,
    ) -> Option<Factored> {
        let bits = effort.bits;
        let sides = staircase::polynomials(self, question, |entry| Tracked::new(entry, bits), effort)?;
        let [mut top, mut bottom] = sides.map(|side| side.without_origin());
        let log_gain = top.0.last()?.float.logarithm();
        let low_gain = top.0[0].float.times(&bottom.0[0].float.inverse()).rounded();
        if counts.common > 0 {
            effort.spend(2 * top.degree() * bottom.degree())?;
            let common = top.gcd(&bottom);
            (top, bottom) = (top.quotient(&common), bottom.quotient(&common));
        }
        let zeros = roots_of(top, &counts.sides[0], guess.map_or(&[], |guess| &guess.zeros), effort)?;
        let poles = roots_of(bottom, &counts.sides[1], guess.map_or(&[], |guess| &guess.poles), effort)?;
        log_gain.is_finite().then(|| counts.complete(Factored { poles, zeros, log_gain, ..Factored::one() }, low_gain))
    }
}

/// As the poles of a function. `None` if they are out of range.
pub(crate) fn eigenvalues(a: &[Sparse]) -> Option<Factored> {
    // From one end, a chain is reduced without filling in.
    let end = (0..a.len()).min_by_key(|&state| a[state].len()).map(|state| (state, Rational::from_integer(1.into())));
    Bordered::driven(a, &[end.into_iter().collect()]).solve(Question::Eigenvalues, 0)
}

/// Whether an eigenvalue whose negative is one too, as on the imaginary axis, has too few eigenvectors. That is so if
/// it is repeated among the poles from a random input to a random output.
pub(crate) fn has_jordan_chains(a: &[Sparse]) -> bool {
    let random = |salt: u64| Rational::from_integer(Residue::ONE.scramble(salt).value().into());
    let mut system = Bordered::driven(a, &[(0..a.len()).map(|state| (state, random(2 * state as u64))).collect()]);
    system.rows[0] = (1..=a.len()).map(|column| (column, random(2 * column as u64 + 1))).collect();
    let [top, bottom] = system.residues(Question::Ratio);
    let minimal = bottom.quotient(&bottom.gcd(&top));
    let symmetric = minimal.symmetric_factor();
    symmetric.distinct_roots() < symmetric.degree()
}

/// The greatest relative difference in a pole, a zero or the gain.
pub(crate) fn distance(a: &Factored, b: &Factored) -> f64 {
    let of_gain = if a.log_gain == b.log_gain { 0.0 } else { ((a.log_gain - b.log_gain).exp() - 1.0).norm() };
    let of_dc = a.dc_gain.zip(b.dc_gain).filter(|(a, b)| a != b).map_or(0.0, |(a, b)| (a / b - 1.0).abs());
    let parts = [sets::distance(&a.poles, &b.poles), sets::distance(&a.zeros, &b.zeros), of_gain, of_dc];
    parts.into_iter().map(|part| if part.is_nan() { f64::INFINITY } else { part }).fold(0.0, f64::max)
}

fn roots_of(
    whole: Polynomial<Tracked>,
    side: &Side,
    guesses: &[Complex64],
    effort: &mut Effort,
) -> Option<Vec<Complex64>> {
    let degree = whole.degree();
    let mut roots = Vec::new();
    let factors = if side.distinct + side.at_origin == side.degree {
        vec![whole]
    } else {
        effort.spend(3 * degree * degree)?;
        whole.by_multiplicity()
    };
    for (factor, times) in factors.into_iter().zip(1..).filter(|(factor, _)| factor.degree() > 0) {
        let coefficients: Vec<Float> = factor.0.into_iter().map(|coefficient| coefficient.float).collect();
        let alike = guesses.chunk_by(|a, b| a == b).filter(|alike| alike.len() == times && alike[0].norm() > 0.0);
        for mut root in polish::roots(&coefficients, &Vec::from_iter(alike.map(|alike| alike[0])), effort)? {
            if side.symmetric < degree && root.re.abs() < 1e-12 * root.im.abs() {
                root = polish::sharpened(&coefficients, root, effort)?;
            }
            roots.extend(std::iter::repeat_n(root, times));
        }
    }
    Some(roots)
}

impl Counts {
    fn of(top: &Polynomial<Residue>, bottom: &Polynomial<Residue>, raised: usize) -> Self {
        let common = top.without_origin().gcd(&bottom.without_origin());
        let side = |whole: &Polynomial<Residue>| Side {
            degree: whole.degree(),
            at_origin: whole.roots_at_origin(),
            distinct: whole.without_origin().distinct_roots(),
            symmetric: whole.without_origin().quotient(&common).symmetric_factor().degree(),
        };
        Self { sides: [side(top), side(bottom)], common: common.degree(), raised }
    }

    /// `found` has the roots away from the origin, and `low_gain` is its value at s = 0.
    fn complete(&self, mut found: Factored, low_gain: f64) -> Factored {
        let above = self.sides[0].at_origin + self.raised;
        let below = self.sides[1].at_origin;
        let at_origin = [above.saturating_sub(below), below.saturating_sub(above)];
        for ((roots, side), at_origin) in
            [&mut found.zeros, &mut found.poles].into_iter().zip(&self.sides).zip(at_origin)
        {
            sets::snap_to_axis(roots, side.symmetric);
            // Damping that is lost in rounding leaves a root on the axis, however often it is computed.
            if roots.iter().filter(|root| root.re == 0.0).count() > side.symmetric {
                found.error = 1.0;
            }
            roots.extend(vec![Complex64::ZERO; at_origin]);
            *roots = sets::sorted(std::mem::take(roots));
        }
        Factored { dc_gain: (above >= below).then_some(if above > below { 0.0 } else { low_gain }), ..found }
    }
}
