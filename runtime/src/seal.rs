//! Ties memory to an inference that does not borrow it.

use core::mem::replace;
use core::sync::atomic::{AtomicU32, Ordering};

use dunnock_core::Fault;
use dunnock_kernels::schedule::Memory;

type Mark = [u8; 8];

/// Between two steps, the first bytes of the arena and of the state give way to a mark that no other
/// step has had. That takes no memory of theirs, and it moves with them.
pub struct Seal {
    mark: Mark,
    displaced: [Mark; 2],
}

impl Seal {
    /// Marks `memory`.
    pub fn new(memory: &mut Memory<'_>) -> Self {
        static SEALS: AtomicU32 = AtomicU32::new(0);
        let number = cfg_select! {
            target_has_atomic = "32" => { SEALS.fetch_add(1, Ordering::Relaxed) }
            // An interrupt may draw the same number, but for an arena at another address.
            _ => {{
                let number = SEALS.load(Ordering::Relaxed);
                SEALS.store(number.wrapping_add(1), Ordering::Relaxed);
                number
            }}
        };
        // The first byte is odd, so that `break_any` changes it. The product looks like no tensor.
        let serial = (number << 1 | 1).wrapping_mul(0x9E37_79B9);
        let mark = ((memory.arena.as_ptr().addr() as u64) << 32 | u64::from(serial)).to_le_bytes();
        let displaced = places(memory).map(|place| place.map_or([0; 8], |it| replace(it, mark)));
        Self { mark, displaced }
    }

    /// Puts the displaced bytes back, if this is the memory that was marked and nothing has used it.
    pub fn lift(&self, memory: &mut Memory<'_>) -> Result<(), Fault> {
        let places = places(memory);
        if places.iter().flatten().any(|place| **place != self.mark) {
            return Err(Fault::Sequence);
        }
        for (place, displaced) in places.into_iter().zip(self.displaced) {
            place.into_iter().for_each(|place| *place = displaced);
        }
        Ok(())
    }

    /// Makes any inference that was suspended in `arena` fault.
    #[inline(always)]
    pub fn break_any(arena: &mut [u8]) {
        if let Some(first) = arena.first_mut() {
            *first = 0;
        }
    }
}

/// Both are multiples of a mark long, so one that has no place for it is empty.
fn places<'a>(memory: &'a mut Memory<'_>) -> [Option<&'a mut Mark>; 2] {
    [memory.arena.first_chunk_mut(), memory.state.first_chunk_mut()]
}
