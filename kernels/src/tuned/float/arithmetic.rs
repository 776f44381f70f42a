//! How the FPU and Helium compute, for the twins.

/// The bounds of a layer's outputs. NaN passes them.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Clamp {
    /// The least output, which is negative or plus zero.
    pub min: f32,
    /// The greatest output, which is positive.
    pub max: f32,
}

impl Clamp {
    /// Changes no value.
    pub const OPEN: Self = Self { min: f32::NEG_INFINITY, max: f32::INFINITY };

    /// Whether the bounds have the signs that the loops rely on.
    pub(super) const fn is_valid(self) -> bool {
        (self.min <= -f32::MIN_POSITIVE || self.min.to_bits() == 0) && self.max >= f32::MIN_POSITIVE
    }
}

/// What does a loop's arithmetic.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unit {
    /// The scalar FPU, which follows IEEE 754.
    Fpu,
    /// Helium's vectors. They take every subnormal operand and result for zero, whatever FPSCR says,
    /// and have only one NaN.
    Helium,
}

impl Unit {
    /// The values that a load of `width` weights reads after them.
    pub const fn overread(self, width: usize) -> usize {
        match self {
            Self::Fpu => 0,
            Self::Helium => width.wrapping_neg() % 4,
        }
    }

    fn flush(self, value: f32) -> f32 {
        match self {
            Self::Helium if value.is_subnormal() => 0f32.copysign(value),
            Self::Helium if value.is_nan() => f32::NAN,
            _ => value,
        }
    }

    pub(super) fn add(self, left: f32, right: f32) -> f32 {
        self.flush(self.flush(left) + self.flush(right))
    }

    pub(super) fn subtract(self, left: f32, right: f32) -> f32 {
        self.flush(self.flush(left) - self.flush(right))
    }

    pub(super) fn multiply(self, left: f32, right: f32) -> f32 {
        let (left, right) = (self.flush(left), self.flush(right));
        let product = self.flush(left * right);
        // Helium flushes before it rounds.
        let rounded_up = self == Self::Helium
            && product.abs() == f32::MIN_POSITIVE
            && (f64::from(left) * f64::from(right)).abs() < f64::from(f32::MIN_POSITIVE);
        if rounded_up { 0f32.copysign(product) } else { product }
    }

    /// `value`, if it exceeds `greatest`. To Helium plus zero exceeds minus zero.
    pub(super) fn greater(self, greatest: f32, value: f32) -> f32 {
        let value = self.flush(value);
        let is_plus_zero = self == Self::Helium && value.to_bits() == 0;
        if value > greatest || is_plus_zero && greatest == 0.0 { value } else { greatest }
    }

    pub(super) fn clamp(self, value: f32, clamp @ Clamp { min, max }: Clamp) -> f32 {
        if value.is_nan() || clamp == Clamp::OPEN {
            return value;
        }
        let value = self.greater(self.flush(value), min);
        if value > max { max } else { value }
    }
}
