//! Arithmetic on a pixel's levels. The channels are spelled out, as builds for size unroll no loop.

/// The level of white. With eight bits more than a sensor's, nothing is rounded twice.
pub const WHITE: u32 = 255 << 8;

/// Red, green and blue, or sums of them. A grey input uses the first, and the rest is never computed.
#[derive(Clone, Copy)]
pub struct Pixel(pub [u32; 3]);

impl Pixel {
    pub const BLACK: Self = Self::grey(0);

    #[inline(always)]
    pub const fn grey(level: u32) -> Self {
        Self([level, level, level])
    }

    /// Adds `other` times `weight`.
    #[inline(always)]
    pub fn plus(self, Self([red, green, blue]): Self, weight: u32) -> Self {
        Self([self.0[0] + red * weight, self.0[1] + green * weight, self.0[2] + blue * weight])
    }

    /// Multiplies by a `factor` with so many fractional `bits`.
    #[inline(always)]
    pub fn scaled(self, factor: u32, bits: u32) -> Self {
        #[inline(always)]
        fn one(level: u32, factor: u32, bits: u32) -> u32 {
            ((u64::from(level) * u64::from(factor)) >> bits) as u32
        }
        let [red, green, blue] = self.0;
        Self([one(red, factor, bits), one(green, factor, bits), one(blue, factor, bits)])
    }

    #[inline(always)]
    pub fn load<T: Copy + Into<u32>, const CHANNELS: usize>(values: &[T; CHANNELS]) -> Self {
        match values[..] {
            [red, green, blue] => Self([red.into(), green.into(), blue.into()]),
            [grey] => Self::grey(grey.into()),
            _ => Self::BLACK,
        }
    }
}

/// Writes as many of the three as there are channels.
#[inline(always)]
pub fn store<T: Copy, const CHANNELS: usize>(
    [red, green, blue]: [T; 3],
    values: &mut [T; CHANNELS],
) {
    match &mut values[..] {
        [first, second, third] => (*first, *second, *third) = (red, green, blue),
        [only] => *only = red,
        _ => {}
    }
}
