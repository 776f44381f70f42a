//! An int8 ADD as one linear form of its raw bytes, for every instruction set.

/// `(a * slopes[0] + b * slopes[1] + offset) >> shift`, clamped. Assembly loads the fields in order.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C)]
pub struct LinearForm {
    /// The factor of each raw input byte.
    pub slopes: [i32; 2],
    /// The zero points and the rounding.
    pub offset: i32,
    /// The fraction bits of the sum.
    pub shift: u32,
    /// The least output.
    pub min: i32,
    /// The greatest output.
    pub max: i32,
}

impl LinearForm {
    /// What every set's loop computes. An input of `None` lies in `output`.
    pub fn apply(&self, inputs: [Option<&[i8]>; 2], output: &mut [i8]) {
        for (index, output) in output.iter_mut().enumerate() {
            let sum = inputs.iter().zip(self.slopes).fold(self.offset, |sum, (input, slope)| {
                let value = input.and_then(|input| input.get(index)).unwrap_or(output);
                sum.wrapping_add(slope.wrapping_mul((*value).into()))
            });
            *output = sum.wrapping_shr(self.shift).max(self.min).min(self.max) as i8;
        }
    }
}
