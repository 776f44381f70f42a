//! What goes into tables. Each function rounds as TFLM does, so that a table equals its kernel.

use dunnock_core::{Affine, Multiplier, rounding_shift_right};
use dunnock_kernels::general::elementwise::Integer;
use dunnock_kernels::math::{self, I5F27};

/// `e^x`, rounded once.
pub fn exp(x: f32) -> f32 {
    libm::exp(x.into()) as f32
}

/// A real function between two int8 quantizations.
pub fn through_float(from: Affine, to: Affine, function: impl Fn(f32) -> f32, value: i8) -> i8 {
    let steps = libm::roundf(function(from.dequantize(value.into())) * (1.0 / to.scale));
    i8::saturate((steps + to.zero_point as f32) as i32)
}

pub fn logistic(from: Affine, value: i8) -> i8 {
    sigmoid(from, value, |x| rounding_shift_right(math::logistic(x).to_bits(), 23) - 128)
}

pub fn tanh(from: Affine, value: i8) -> i8 {
    sigmoid(from, value, |x| rounding_shift_right(math::tanh(x).to_bits(), 24))
}

/// Saturates where the argument might not fit its four integer bits.
fn sigmoid(from: Affine, value: i8, function: fn(I5F27) -> i32) -> i8 {
    let multiplier = Multiplier::from_real(f64::from(from.scale) * f64::from(1 << 27));
    let radius = (libm::scalbn(15.0, 27 - multiplier.shift()) as i32).max(1);
    i8::saturate(match value.centre(from.zero_point) {
        centred if centred.abs() >= radius => centred.signum() * 128,
        centred => function(I5F27::from_bits(multiplier.apply(centred))),
    })
}

/// `x * gate(x)` in halfwords, where the gate rises from 0 at -3 to 1 at 3. `to_output` takes the
/// input with seven more bits, and shifts right.
pub fn hard_swish(from: Affine, to_output: Multiplier, output_zero: i32, value: i8) -> i8 {
    let saturate = |value: i32| i32::from(i16::saturate(value));
    let times = |value: i32, multiplier: Multiplier| {
        let halfword = multiplier.bits().saturating_add(1 << 15) >> 16;
        (value * halfword + (1 << 14)) >> 15
    };
    let fine = value.centre(from.zero_point) << 7;
    let to_gate = Multiplier::from_real(f64::from(from.scale) / 128.0 / (3.0 / 32768.0));
    let gate = match to_gate.shift() {
        left @ 1.. => saturate(times(saturate(fine << (left - 1).min(15)), to_gate) * 2),
        right => rounding_shift_right(times(fine, to_gate), right.unsigned_abs()),
    };
    let gated = ((gate + 32768) >> 1) * times(fine, to_output) / 32768;
    i8::saturate(rounding_shift_right(gated, to_output.shift().unsigned_abs()) + output_zero)
}

/// 513 int16 samples of a function over the range of an int16 input. Each but the last is moved by
/// half the error that interpolation makes at the next midpoint.
pub fn samples(from: Affine, output_scale: f32, function: impl Fn(f32) -> f32) -> Vec<i16> {
    let [first, last] = [i16::LEAST, i16::GREATEST].map(|end| from.dequantize(end));
    let step = (last - first) / 512.0;
    let per_real = 65536.0 / (output_scale * 32767.0 + output_scale * 32768.0);
    let height = |x: f32| function(x) * per_real;
    let sample = |index: u16| {
        let [x, next] = [index, index + 1].map(|index| first + f32::from(index) * step);
        let here = libm::roundf(height(x));
        let error =
            libm::roundf((height(next) + here) / 2.0) - libm::roundf(height(x + step / 2.0));
        // Past the range of a float there is no error to speak of.
        if error.is_finite() { here - libm::roundf(error / 2.0) } else { here }
    };
    (0..512).map(sample).chain([libm::roundf(height(last))]).map(|sample| sample as i16).collect()
}
