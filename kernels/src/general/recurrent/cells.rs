//! The general LSTM cells, which define the results that the tuned ones must match.

use core::marker::PhantomData;

use bytemuck::{Pod, try_cast_slice};
use dunnock_core::{Fault, Multiplier};

use super::{Cells, GATES, Step};
use crate::base::part;
use crate::general::elementwise::{Logistic, Unary};
use crate::math::{logistic_q15, tanh_q15};

/// The input with one gate's weights for it, then the hidden state with its.
type Terms<'a, V, W> = [(&'a [V], &'a [W]); 2];

/// How one cell computes in one combination of types.
pub trait Precision: Sync {
    /// An element of the input, the output and the hidden state.
    type Value: Pod;
    /// A weight.
    type Weight: Pod;
    /// A gate's bias.
    type Bias: Pod;
    /// An element of the cell state, and a gate.
    type Memory: Pod;

    /// Gate `index` before its activation.
    fn gate(
        &self,
        index: usize,
        terms: Terms<'_, Self::Value, Self::Weight>,
        bias: Self::Bias,
    ) -> Result<Self::Memory, Fault>;

    /// Activates the gates, updates the cell state and returns the hidden state.
    fn advance(&self, gates: [Self::Memory; GATES], memory: &mut Self::Memory) -> Self::Value;
}

/// Cells for any core. The constants are the weights `[cell][gate][input, then hidden]`, and the
/// biases `[cell][gate]`.
#[derive(Clone, Copy, Debug)]
pub struct General<P> {
    /// The types and their quantization.
    pub precision: P,
}

impl<P: Precision> Cells for General<P> {
    type Value = P::Value;
    type Memory = P::Memory;

    fn update<const ALIGNED: bool>(
        &self,
        step: Step<'_, P::Value, P::Memory>,
    ) -> Result<(), Fault> {
        let Step { first, values: [input, hidden], constants: [weights, biases], .. } = step;
        let weights: &[P::Weight] = try_cast_slice(weights).map_err(|_| Fault::Buffer)?;
        let biases: &[P::Bias] = try_cast_slice(biases).map_err(|_| Fault::Buffer)?;
        let depth = input.len().wrapping_add(hidden.len());
        let mut row = first.wrapping_mul(GATES);
        for (memory, output) in step.memory.iter_mut().zip(step.output) {
            let mut gates = [*memory; GATES];
            for (index, gate) in gates.iter_mut().enumerate() {
                let weights = part(weights, row.wrapping_mul(depth), depth)?;
                let (forward, back) = weights.split_at_checked(input.len()).ok_or(Fault::Buffer)?;
                let bias = *biases.get(row).ok_or(Fault::Buffer)?;
                *gate = self.precision.gate(index, [(input, forward), (hidden, back)], bias)?;
                row = row.wrapping_add(1);
            }
            *output = self.precision.advance(gates, memory);
        }
        Ok(())
    }
}

/// float32 throughout.
#[derive(Clone, Copy, Debug)]
pub struct Float {
    /// The greatest magnitude of the cell state.
    pub clip: f32,
}

impl Precision for Float {
    type Value = f32;
    type Weight = f32;
    type Bias = f32;
    type Memory = f32;

    fn gate(&self, _: usize, terms: Terms<'_, f32, f32>, bias: f32) -> Result<f32, Fault> {
        let [forward, back] = terms.map(|(values, weights)| {
            values.iter().zip(weights).fold(0.0, |sum, (value, weight)| sum + value * weight)
        });
        Ok(forward + bias + back)
    }

    fn advance(&self, [input, forget, candidate, output]: [f32; GATES], memory: &mut f32) -> f32 {
        let logistic = |x: f32| Logistic {}.apply(x);
        let updated = logistic(forget) * *memory + logistic(input) * libm::tanhf(candidate);
        *memory = if updated.abs() > self.clip { self.clip.copysign(updated) } else { updated };
        libm::tanhf(*memory) * logistic(output)
    }
}

/// Everything after the gates' activations in an integer cell. `R` is a way to rescale.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct CellUpdate<R> {
    /// From the product of two activations to the cell state.
    pub to_memory: R,
    /// From the product of two activations to the hidden state.
    pub to_hidden: R,
    /// The greatest cell state.
    pub max: i32,
    /// The least cell state.
    pub min: i32,
    /// The argument of the cell state's tanh is `(state * factor + half) >> shift`.
    pub factor: i32,
    /// Half of `2^shift`, rounded down.
    pub half: i32,
    /// See `factor`.
    pub shift: u32,
}

impl<R> CellUpdate<R> {
    /// Updates the cell state from Q0.15 gates, and returns the hidden state less its zero point.
    #[inline(always)]
    pub(super) fn apply(
        &self,
        [input, forget, candidate, output]: [i32; GATES],
        memory: &mut i16,
        rescale: impl Fn(&R, i32) -> i32,
    ) -> i32 {
        // Scaling by exactly 2^-15, with both of the usual roundings.
        let halved = forget.wrapping_mul((*memory).into()).wrapping_add(1) >> 1;
        let kept = halved.wrapping_add(halved >> 31).wrapping_add(1 << 13) >> 14;
        let added = saturate(rescale(&self.to_memory, input.wrapping_mul(candidate)));
        let updated = kept.wrapping_add(added).max(self.min).min(self.max);
        *memory = updated as i16;
        let argument = updated.wrapping_mul(self.factor).wrapping_add(self.half);
        let squashed = tanh_q15(argument.wrapping_shr(self.shift));
        rescale(&self.to_hidden, output.wrapping_mul(squashed.into()))
    }
}

/// Clamps to the range of `i16`.
#[inline(always)]
#[expect(clippy::manual_clamp, reason = "`clamp` has a panic, which an unoptimised build keeps")]
pub(super) fn saturate(value: i32) -> i32 {
    value.max(-32768).min(32767)
}

/// The activation of gate `index`, from Q3.12 to Q0.15.
#[inline(always)]
pub(super) fn activate(index: usize, gate: i32) -> i32 {
    let argument = gate.wrapping_mul(3);
    if index == 2 { tanh_q15(argument) } else { logistic_q15(argument) }.into()
}

/// int8 or int16 values, with int8 weights and an int16 cell state. A bias is a little-endian `i64`.
#[derive(Clone, Copy, Debug)]
pub struct Integer<V> {
    /// The zero points of the input and the hidden state.
    pub zero_points: [i32; 2],
    /// For each gate, from the input's and the hidden state's sums to Q3.12.
    pub multipliers: [[Multiplier; 2]; GATES],
    /// The rest of the cell.
    pub update: CellUpdate<Multiplier>,
    /// The type of the values.
    pub value: PhantomData<V>,
}

/// What differs between int8 and int16 values.
pub trait Width: Pod + Sync + Into<i32> {
    /// Rescales a sum as a dense layer of this type does.
    fn rescale(multiplier: Multiplier, sum: i64) -> i32;
    /// Clamps to the type.
    fn narrow(value: i32) -> Self;
}

impl Width for i8 {
    fn rescale(multiplier: Multiplier, sum: i64) -> i32 {
        multiplier.apply(sum as i32)
    }

    #[inline(always)]
    #[expect(clippy::manual_clamp, reason = "as in `saturate`")]
    fn narrow(value: i32) -> Self {
        value.max(-128).min(127) as Self
    }
}

impl Width for i16 {
    fn rescale(multiplier: Multiplier, sum: i64) -> i32 {
        multiplier.apply_wide(sum)
    }

    #[inline(always)]
    fn narrow(value: i32) -> Self {
        saturate(value) as Self
    }
}

impl<V: Width> Precision for Integer<V> {
    type Value = V;
    type Weight = i8;
    type Bias = [u8; 8];
    type Memory = i16;

    fn gate(&self, index: usize, terms: Terms<'_, V, i8>, bias: [u8; 8]) -> Result<i16, Fault> {
        let multipliers = self.multipliers.get(index).ok_or(Fault::Shape)?;
        let (mut gate, mut start) = (0i32, i64::from_le_bytes(bias));
        for (((values, weights), zero_point), &multiplier) in
            terms.into_iter().zip(self.zero_points).zip(multipliers)
        {
            let sum = values.iter().zip(weights).fold(start, |sum, (&value, &weight)| {
                let centred = value.into().wrapping_sub(zero_point);
                sum.wrapping_add(centred.wrapping_mul(weight.into()).into())
            });
            (gate, start) = (gate.wrapping_add(saturate(V::rescale(multiplier, sum))), 0);
        }
        Ok(i16::narrow(gate))
    }

    fn advance(&self, gates: [i16; GATES], memory: &mut i16) -> V {
        let [input, forget, candidate, output] = gates.map(i32::from);
        let gates =
            [activate(0, input), activate(1, forget), activate(2, candidate), activate(3, output)];
        let hidden = self.update.apply(gates, memory, |multiplier, sum| multiplier.apply(sum));
        V::narrow(hidden.wrapping_add(self.zero_points[1]))
    }
}
