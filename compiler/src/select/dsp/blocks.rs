//! Cuts a convolution's stream into blocks, and prices their reading.

use dunnock_kernels::tuned::dsp::stream::GROUP;
use dunnock_kernels::tuned::dsp::{Blocks, Nibbles};

use super::gemm::pace;
use super::stream::Stream;
use crate::target::{Target, Timing};

/// The bytes of a block that a cache is trusted with. The RP2350's has two ways of this size, which
/// leaves the other to the code.
pub const CACHED_BYTES: usize = 8192;

/// What a cost counts for each byte that has to come from flash again. An STM32F405 stalls for 0.31
/// cycles and an RP2350 for 6, but flash that keeps up stalls for none, and should lose little.
pub const REREAD_CYCLES: f64 = 0.06;

/// Whether the core usually comes with no data cache worth the name, so that RAM has to be one.
fn lacks_cache(target: &Target) -> bool {
    target.timing == Timing::M4
}

/// The bytes of the blocks that int4 weights are unpacked in.
const UNPACKED_BYTES: [usize; 2] = [2560, CACHED_BYTES];

/// The stream of one group of a convolution, before it is divided.
#[derive(Clone, Copy)]
pub struct Whole {
    outputs: usize,
    /// As the loops read them.
    pub bytes: usize,
    nibbles: Option<Nibbles>,
}

impl Whole {
    /// One that is read as it is stored.
    pub fn plain(outputs: usize, bytes: usize) -> Self {
        Self { outputs, bytes, nibbles: None }
    }

    pub fn of(stream: &Stream, outputs: usize, steps: usize) -> Self {
        let scales = stream.format.scale_words();
        let bytes = 4 * outputs.div_ceil(GROUP) * (GROUP + 2 * steps + scales);
        Self { outputs, bytes, nibbles: stream.nibbles.then_some(Nibbles::new([steps, scales])) }
    }

    /// Even blocks of at most `limit` bytes, or of one group.
    pub fn cut(self, limit: usize) -> Blocks {
        let Self { outputs, bytes, nibbles } = self;
        let groups = outputs.div_ceil(GROUP);
        let count = groups.div_ceil((limit / (bytes / groups)).max(1));
        let each = groups.div_ceil(count);
        let words = bytes / groups * each / 4;
        Blocks { count, outputs: each * GROUP, words, staged: nibbles.is_some(), nibbles }
    }

    /// The blocks worth trying for a loop that widens its inputs again for each, over so many `pixels`.
    pub fn ways(self, pixels: usize, target: &Target) -> Vec<Blocks> {
        if self.nibbles.is_some() {
            let mut ways = Vec::from(UNPACKED_BYTES.map(|limit| self.cut(limit)));
            ways.dedup();
            return ways;
        }
        // A block of a single group would lose too much to the widening, so such a stream stays whole.
        let cached = Some(self.cut(CACHED_BYTES)).filter(|blocks| blocks.outputs > GROUP);
        let lean = cached.unwrap_or(self.cut(self.bytes));
        [lean].into_iter().chain(staged(lean, pixels, target)).collect()
    }

    /// The cycles to copy all `blocks`, if they are staged.
    pub fn copy_cycles(self, blocks: Blocks, target: &Target) -> f64 {
        let cycles = match blocks.nibbles {
            Some(_) => 1.45 * self.bytes as f64 + 110.0 * self.outputs.div_ceil(GROUP) as f64,
            None => 0.59 * self.bytes as f64,
        };
        if blocks.staged { (cycles + 50.0 * blocks.count as f64) * pace(target) } else { 0.0 }
    }

    /// What a pair of pixels is charged for reading those blocks.
    pub fn pair_stalls(self, blocks: Blocks, target: &Target) -> f64 {
        let misses = !blocks.staged && (lacks_cache(target) || 4 * blocks.words > CACHED_BYTES);
        if misses { REREAD_CYCLES * self.bytes as f64 } else { 0.0 }
    }
}

/// The same blocks in the scratch, where that can pay for so many `pixels`.
pub fn staged(blocks: Blocks, pixels: usize, target: &Target) -> Option<Blocks> {
    let pays = lacks_cache(target)
        && pixels >= Blocks::MIN_STAGED_PIXELS
        && 4 * blocks.words <= CACHED_BYTES;
    (pays || blocks.staged).then_some(Blocks { staged: true, ..blocks })
}

pub fn scratch_bytes(blocks: Blocks) -> usize {
    if blocks.staged { 4 * blocks.words } else { 0 }
}
