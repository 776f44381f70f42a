use core::fmt;
use core::mem::MaybeUninit;

/// `N` bytes of working memory for inference, aligned to 16.
///
/// A model borrows the arena for one run, and its outputs keep borrowing it, so several models can
/// share one. Its contents on entry never matter. Keep it in a `static`: moving an arena copies it
/// through the stack.
///
/// ```
/// let mut arena = dunnock_core::Arena::<64>::new();
/// assert_eq!(arena.as_bytes_mut().len(), 64);
/// ```
#[repr(C, align(16))]
pub struct Arena<const N: usize>([u8; N]);

impl<const N: usize> Arena<N> {
    /// A zeroed arena, which as a `static` takes no flash.
    pub const fn new() -> Self {
        Self([0; N])
    }

    /// Sets an arena up where it lies, for a link section that start-up code leaves uninitialised.
    #[allow(unsafe_code)]
    pub fn init(slot: &mut MaybeUninit<Self>) -> &mut Self {
        // SAFETY: the pointer covers exactly one arena, and zero bytes are a valid one.
        unsafe {
            slot.as_mut_ptr().write_bytes(0, 1);
            slot.assume_init_mut()
        }
    }

    /// The memory, for reading.
    pub const fn as_bytes(&self) -> &[u8; N] {
        &self.0
    }

    /// The memory itself, which is free for other uses between runs.
    pub const fn as_bytes_mut(&mut self) -> &mut [u8; N] {
        &mut self.0
    }
}

impl<const N: usize> Default for Arena<N> {
    fn default() -> Self {
        Self::new()
    }
}

impl<const N: usize> fmt::Debug for Arena<N> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "Arena<{N}>")
    }
}

#[cfg(feature = "defmt")]
impl<const N: usize> defmt::Format for Arena<N> {
    fn format(&self, formatter: defmt::Formatter<'_>) {
        defmt::write!(formatter, "Arena<{=usize}>", N);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn init_zeroes_the_slot_where_it_lies() {
        let mut slot = MaybeUninit::new(Arena([0xA5; 40]));
        let address = slot.as_ptr().addr();
        let bytes = Arena::init(&mut slot).as_bytes_mut();
        assert_eq!((*bytes, bytes.as_ptr().addr(), address % 16), ([0; 40], address, 0));
    }
}
