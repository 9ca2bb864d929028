//! Equations between unknown dimensions.
//!
//! A weighted union-find solves those with one or two unknowns. A longer one waits until enough of its unknowns have
//! been solved or merged. Sets merge by size, so the whole costs n log n.

use halfarrow_model::units::Dimension;
use halfarrow_model::units::dimension::ROUNDING;

/// A known dimension times powers of unknown ones.
#[derive(Clone, Debug, Default)]
pub struct Monomial {
    pub known: Dimension,
    pub unknowns: Vec<(usize, f64)>,
    /// Whether it rests on a unit that the user gave. A model in bare numbers owes nothing to dimensions.
    pub is_given: bool,
}

impl Monomial {
    pub fn constant(known: Dimension) -> Self {
        Self { known, ..Self::default() }
    }

    pub fn given(known: Dimension) -> Self {
        Self { known, is_given: true, ..Self::default() }
    }

    pub fn unknown(index: usize) -> Self {
        Self { unknowns: vec![(index, 1.0)], ..Self::default() }
    }

    /// This times `other^power`.
    pub fn times(mut self, other: &Self, power: f64) -> Self {
        self.known = self.known * other.known.pow(power);
        self.is_given |= other.is_given;
        for &(unknown, exponent) in &other.unknowns {
            self.include(unknown, exponent * power);
        }
        self
    }

    fn include(&mut self, unknown: usize, power: f64) {
        match self.unknowns.iter_mut().find(|entry| entry.0 == unknown) {
            Some(entry) => entry.1 += power,
            None => self.unknowns.push((unknown, power)),
        }
        self.unknowns.retain(|entry| entry.1.abs() > ROUNDING);
    }
}

#[derive(Clone, Debug, Default)]
pub struct Solver {
    unknowns: Vec<Unknown>,
    waiting: Vec<Option<Equation>>,
    /// The tags of the equations that could not hold. They have no effect on the others.
    pub conflicts: Vec<usize>,
}

#[derive(Clone, Debug, Default)]
struct Unknown {
    /// In terms of one other unknown at most.
    solution: Option<Box<Monomial>>,
    merged: usize,
    /// Indices into `waiting`.
    readers: Vec<usize>,
}

#[derive(Clone, Debug)]
struct Equation {
    unity: Monomial,
    tag: usize,
}

/// Powers past this come only from towers of exponents, where rounding would invent a mismatch.
const LARGEST_POWER: f64 = 1e4;

impl Solver {
    pub fn with_unknowns(count: usize) -> Self {
        Self { unknowns: vec![Unknown::default(); count], ..Self::default() }
    }

    pub fn fresh(&mut self) -> Monomial {
        self.unknowns.push(Unknown::default());
        Monomial::unknown(self.unknowns.len() - 1)
    }

    /// Requires `unity` to have no dimension.
    pub fn require(&mut self, unity: Monomial, tag: usize) {
        let mut woken = Vec::new();
        let reduced = self.reduce(&unity);
        if !self.settle(&reduced, tag, &mut woken) {
            for &(unknown, _) in &reduced.unknowns {
                self.unknowns[unknown].readers.push(self.waiting.len());
            }
            self.waiting.push(Some(Equation { unity: reduced, tag }));
        }
        while let Some(index) = woken.pop() {
            let Some(equation) = self.waiting[index].take() else { continue };
            let unity = self.reduce(&equation.unity);
            if !self.settle(&unity, equation.tag, &mut woken) {
                self.waiting[index] = Some(Equation { unity, tag: equation.tag });
            }
        }
    }

    /// The same monomial in unknowns that are still free.
    pub fn reduce(&self, monomial: &Monomial) -> Monomial {
        let mut reduced = Monomial { known: monomial.known, unknowns: Vec::new(), is_given: monomial.is_given };
        for &start in &monomial.unknowns {
            let mut next = Some(start);
            while let Some((unknown, power)) = next {
                let Some(solution) = &self.unknowns[unknown].solution else {
                    reduced.include(unknown, power);
                    break;
                };
                reduced.known = reduced.known * solution.known.pow(power);
                reduced.is_given |= solution.is_given;
                next = solution.unknowns.first().map(|&(parent, exponent)| (parent, exponent * power));
            }
        }
        reduced
    }

    /// The dimension, if it follows from given units.
    pub fn resolve(&self, monomial: &Monomial) -> Option<Dimension> {
        let reduced = self.reduce(monomial);
        (reduced.is_given && reduced.unknowns.is_empty()).then_some(reduced.known)
    }

    /// Uses a reduced equation, unless it has to wait.
    fn settle(&mut self, unity: &Monomial, tag: usize, woken: &mut Vec<usize>) -> bool {
        let mut powers = unity.known.0.iter().chain(unity.unknowns.iter().map(|entry| &entry.1));
        if !powers.all(|power| power.abs() < LARGEST_POWER) {
            return true;
        }
        let ((solved, power), other) = match unity.unknowns[..] {
            [] if unity.known == Dimension::NONE => return true,
            [] => {
                self.conflicts.push(tag);
                return true;
            }
            [only] => (only, None),
            [a, b] if self.unknowns[a.0].merged <= self.unknowns[b.0].merged => (a, Some(b)),
            [a, b] => (b, Some(a)),
            _ => return false,
        };
        let rest = Monomial { known: unity.known, unknowns: other.into_iter().collect(), is_given: unity.is_given };
        self.unknowns[solved].solution = Some(Box::new(Monomial::default().times(&rest, -1.0 / power)));
        let readers = std::mem::take(&mut self.unknowns[solved].readers);
        woken.extend(&readers);
        if let Some((parent, _)) = other {
            self.unknowns[parent].merged += self.unknowns[solved].merged + 1;
            self.unknowns[parent].readers.extend(readers);
        }
        true
    }
}
