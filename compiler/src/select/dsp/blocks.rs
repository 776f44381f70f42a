//! Cuts a convolution's stream into blocks, and prices their reading.

use dunnock_kernels::tuned::dsp::Blocks;
use dunnock_kernels::tuned::dsp::stream::GROUP;

use super::gemm::pace;
use crate::target::{Target, Timing};

/// The bytes of a block that a cache is trusted with. The RP2350's has two ways of this size, which
/// leaves the other to the code.
pub const CACHED_BYTES: usize = 8192;

/// What a cost counts for each byte that has to come from flash again. An STM32F405 stalls for 0.31
/// cycles and an RP2350 for 6, but flash that keeps up stalls for none, and should lose little.
pub const REREAD_CYCLES: f64 = 0.06;

/// Whether the core usually comes with no data cache worth the name, so that RAM has to be one.
pub fn lacks_cache(target: &Target) -> bool {
    target.timing == Timing::M4
}

/// Even blocks of at most `limit` bytes, or of one group, for `outputs` channels in `bytes`.
pub fn cut(outputs: usize, bytes: usize, limit: usize, staged: bool) -> Blocks {
    let groups = outputs.div_ceil(GROUP);
    let count = groups.div_ceil((limit / (bytes / groups)).max(1));
    let each = groups.div_ceil(count);
    Blocks { count, outputs: each * GROUP, words: bytes / groups * each / 4, staged }
}

/// Blocks for a loop that widens its inputs again for each. A block of a single group would lose too
/// much to that, so such a stream stays whole.
pub fn cached(outputs: usize, bytes: usize) -> Blocks {
    let blocks = cut(outputs, bytes, CACHED_BYTES, false);
    if blocks.outputs > GROUP { blocks } else { cut(outputs, bytes, bytes, false) }
}

/// The same blocks in the scratch, where that can pay for so many `pixels`.
pub fn staged(blocks: Blocks, pixels: usize, target: &Target) -> Option<Blocks> {
    let pays = lacks_cache(target) && pixels >= Blocks::MIN_STAGED_PIXELS;
    (pays && 4 * blocks.words <= CACHED_BYTES).then_some(Blocks { staged: true, ..blocks })
}

pub fn scratch_bytes(blocks: Blocks) -> usize {
    if blocks.staged { 4 * blocks.words } else { 0 }
}

/// The cycles to copy the blocks of a stream of `bytes`, if they are staged.
pub fn copy_cycles(blocks: Blocks, bytes: usize, target: &Target) -> f64 {
    let cycles = 0.59 * bytes as f64 + 50.0 * blocks.count as f64;
    if blocks.staged { cycles * pace(target) } else { 0.0 }
}

/// What a pair of pixels is charged for reading those blocks.
pub fn pair_stalls(blocks: Blocks, bytes: usize, target: &Target) -> f64 {
    let misses = !blocks.staged && (lacks_cache(target) || 4 * blocks.words > CACHED_BYTES);
    if misses { REREAD_CYCLES * bytes as f64 } else { 0.0 }
}
