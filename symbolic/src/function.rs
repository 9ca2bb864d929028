//! The functions, comparisons and logic of the expression language. Truth is 1 and falsehood 0.

use num_traits::{One, Signed, Zero};

use crate::Rational;

macro_rules! functions {
    ($($variant:ident $name:literal $arity:literal),* $(,)?) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum Function {
            /// The value of a [`crate::Curve`]. It and `Place` are not part of the language.
            Table,
            /// The number of the curve's piece that a point is in, plus how far along that piece it is.
            Place,
            $($variant),*
        }

        impl Function {
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            /// The function's name, or the operator's sign.
            pub fn name(self) -> &'static str {
                match self { Self::Table => "table", Self::Place => "place", $(Self::$variant => $name),* }
            }

            /// How many arguments it takes. `min` and `max` also take more.
            pub fn arity(self) -> usize {
                match self { Self::Table | Self::Place => 3, $(Self::$variant => $arity),* }
            }
        }
    };
}

functions! {
    Sin "sin" 1, Cos "cos" 1, Tan "tan" 1, Asin "asin" 1, Acos "acos" 1, Atan "atan" 1, Atan2 "atan2" 2,
    Sinh "sinh" 1, Cosh "cosh" 1, Tanh "tanh" 1, Exp "exp" 1, Log "log" 1, Log10 "log10" 1, Sqrt "sqrt" 1,
    Abs "abs" 1, Sign "sign" 1, Floor "floor" 1, Round "round" 1, Mod "mod" 2, Min "min" 2, Max "max" 2,
    Clamp "clamp" 3, If "if" 3, Step "step" 1, Ramp "ramp" 1, Pulse "pulse" 2, Square "square" 3,
    Less "<" 2, LessEqual "<=" 2, Greater ">" 2, GreaterEqual ">=" 2, Equal "==" 2, NotEqual "!=" 2,
    And "and" 2, Or "or" 2, Not "not" 1,
}

impl Function {
    /// Whether it has switching points, where it or its slope jumps.
    pub fn is_piecewise(self) -> bool {
        self >= Self::Abs
    }

    /// Whether it is constant between its switching points.
    pub fn is_stepwise(self) -> bool {
        use Function::*;
        matches!(self, Sign | Floor | Round | Step | Pulse | Square) || self >= Less
    }

    /// The value in floating point. A NaN argument gives NaN, except in the branch that `if` does not take.
    pub fn apply(self, arguments: &[f64]) -> f64 {
        use Function::*;
        let at = |index: usize| arguments.get(index).copied().unwrap_or(0.0);
        let (x, y, z) = (at(0), at(1), at(2));
        if x.is_nan() || (self != If && (y.is_nan() || z.is_nan())) {
            return f64::NAN;
        }
        let modulo = || x - y * (x / y).floor();
        match self {
            // Only the arena has their data.
            Table | Place => f64::NAN,
            Sin => x.sin(),
            Cos => x.cos(),
            Tan => x.tan(),
            Asin => x.asin(),
            Acos => x.acos(),
            Atan => x.atan(),
            Atan2 => x.atan2(y),
            Sinh => x.sinh(),
            Cosh => x.cosh(),
            Tanh => x.tanh(),
            Exp => x.exp(),
            Log => x.ln(),
            Log10 => x.log10(),
            Sqrt => x.sqrt(),
            Abs => x.abs(),
            Sign => f64::from(x > 0.0) - f64::from(x < 0.0),
            Floor => x.floor(),
            Round => x.round(),
            Mod => modulo(),
            Min => x.min(y),
            Max => x.max(y),
            Clamp => x.max(y).min(z),
            If if x == 0.0 => z,
            If => y,
            Step => f64::from(x >= 0.0),
            Ramp => x.max(0.0),
            Pulse => f64::from(0.0 <= x && x < y),
            Square => f64::from(x >= 0.0 && modulo() < z * y),
            Less => f64::from(x < y),
            LessEqual => f64::from(x <= y),
            Greater => f64::from(x > y),
            GreaterEqual => f64::from(x >= y),
            Equal => f64::from(x == y),
            NotEqual => f64::from(x != y),
            And => f64::from(x != 0.0 && y != 0.0),
            Or => f64::from(x != 0.0 || y != 0.0),
            Not => f64::from(x == 0.0),
        }
    }

    /// The value at exact arguments, where it is rational.
    pub(crate) fn exact(self, arguments: &[&Rational]) -> Option<Rational> {
        use Function::*;
        let truth = |holds: bool| if holds { Rational::one() } else { Rational::zero() };
        Some(match (self, arguments) {
            (Sin | Tan | Asin | Atan | Sinh | Tanh, [x]) if x.is_zero() => Rational::zero(),
            (Cos | Cosh | Exp, [x]) if x.is_zero() => Rational::one(),
            (Log | Log10 | Acos, [x]) if x.is_one() => Rational::zero(),
            (Abs, [x]) => x.abs(),
            (Sign, [x]) => x.signum(),
            (Floor, [x]) => x.floor(),
            (Round, [x]) => x.round(),
            (Mod, &[x, y]) if !y.is_zero() => x - y * (x / y).floor(),
            (Min, &[x, y]) => x.min(y).clone(),
            (Max, &[x, y]) => x.max(y).clone(),
            (Clamp, &[x, low, high]) => x.max(low).min(high).clone(),
            (Step, [x]) => truth(!x.is_negative()),
            (Ramp, &[x]) => x.clone().max(Rational::zero()),
            (Pulse, [x, width]) => truth(!x.is_negative() && x < width),
            (Less, [x, y]) => truth(x < y),
            (LessEqual, [x, y]) => truth(x <= y),
            (Greater, [x, y]) => truth(x > y),
            (GreaterEqual, [x, y]) => truth(x >= y),
            (Equal, [x, y]) => truth(x == y),
            (NotEqual, [x, y]) => truth(x != y),
            (And, [x, y]) => truth(!x.is_zero() && !y.is_zero()),
            (Or, [x, y]) => truth(!x.is_zero() || !y.is_zero()),
            (Not, [x]) => truth(x.is_zero()),
            _ => return None,
        })
    }
}
