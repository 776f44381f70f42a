//! The sums of an LSTM's gates.

use bytemuck::cast;
use dunnock_core::Fault;

use crate::general::recurrent::{GATES, GateSums, each_cell};

/// Plain Rust, for cores with no wider multiply. A word holds one tap's four weights.
#[derive(Clone, Copy, Debug)]
pub struct Lstm {}

impl GateSums for Lstm {
    const BLOCK: usize = 4;
    const PER_WORD: usize = 4;

    fn pack_block(taps: &[[i8; GATES]], block: &mut [u32]) -> Option<()> {
        block.iter_mut().zip(taps).for_each(|(word, &tap)| *word = cast(tap));
        Some(())
    }

    #[inline(never)]
    fn sum(streams: &[u32], prepared: &[u32], sums: &mut [[i32; GATES]]) -> Result<(), Fault> {
        each_cell::<Self>(streams, prepared, sums, |[mut a, mut b, mut c, mut d], weights| {
            let values = bytemuck::cast_slice::<_, i8>(prepared);
            let taps = bytemuck::cast_slice::<_, [i8; GATES]>(weights);
            for (&value, [to_a, to_b, to_c, to_d]) in values.iter().zip(taps) {
                let add = |sum: i32, weight: &i8| {
                    sum.wrapping_add(i32::from(value).wrapping_mul((*weight).into()))
                };
                (a, b, c, d) = (add(a, to_a), add(b, to_b), add(c, to_c), add(d, to_d));
            }
            [a, b, c, d]
        })
    }
}
