//! An arena in a link section of its own.

use core::mem::MaybeUninit;
use core::sync::atomic::{AtomicBool, Ordering};

use dunnock_core::Arena;

/// Declares one arena for several models, which take turns in it.
///
/// ```
/// # mod kws { pub const ARENA_BYTES: usize = 64; }
/// # mod models { pub mod person { pub const ARENA_BYTES: usize = 96; } }
/// dunnock::arena!(static ARENA: [kws, models::person] in ".dtcm");
///
/// let arena = ARENA.take().unwrap();
/// assert_eq!(arena.as_bytes_mut().len(), models::person::ARENA_BYTES);
/// assert!(ARENA.take().is_none());
/// ```
///
/// Start-up code need not initialise the section, so declare it `NOLOAD`. Without `in`, the arena lies
/// with the other statics.
#[macro_export]
macro_rules! arena {
    ($(#[$attribute:meta])* $visibility:vis static $name:ident: [$($($model:ident)::+),+ $(,)?] $(in $section:literal)? $(;)?) => {
        $(#[$attribute])*
        $visibility static $name: $crate::StaticArena<{ $crate::generated::largest(&[$($($model)::+::ARENA_BYTES),+]) }> = {
            $(#[cfg_attr(target_os = "none", unsafe(link_section = $section))])?
            static mut SLOT: ::core::mem::MaybeUninit<
                $crate::Arena<{ $crate::generated::largest(&[$($($model)::+::ARENA_BYTES),+]) }>,
            > = ::core::mem::MaybeUninit::uninit();
            // SAFETY: nothing outside this block can name the slot.
            unsafe { $crate::StaticArena::new(&raw mut SLOT) }
        };
    };
}

/// What [`arena!`] declares.
#[derive(Debug)]
pub struct StaticArena<const N: usize> {
    slot: *mut MaybeUninit<Arena<N>>,
    /// It lies apart from the slot, since it must start as zero.
    taken: AtomicBool,
}

#[allow(unsafe_code)]
// SAFETY: only the one caller that sets `taken` follows the pointer.
unsafe impl<const N: usize> Sync for StaticArena<N> {}

#[allow(unsafe_code)]
impl<const N: usize> StaticArena<N> {
    /// # Safety
    ///
    /// `slot` must be a static that nothing else uses.
    #[doc(hidden)]
    pub const unsafe fn new(slot: *mut MaybeUninit<Arena<N>>) -> Self {
        Self { slot, taken: AtomicBool::new(false) }
    }

    /// The arena, zeroed, for the first caller. On a Cortex-M0 or M0+ this needs an implementation of
    /// `critical-section`, such as `cortex-m`'s or the HAL's.
    #[allow(clippy::mut_from_ref)]
    pub fn take(&'static self) -> Option<&'static mut Arena<N>> {
        let was_taken = cfg_select! {
            target_has_atomic = "8" => { self.taken.swap(true, Ordering::Relaxed) }
            _ => {
                critical_section::with(|_| {
                    let was_taken = self.taken.load(Ordering::Relaxed);
                    self.taken.store(true, Ordering::Relaxed);
                    was_taken
                })
            }
        };
        // SAFETY: `new` was given the only pointer to the slot, and only one call gets here.
        (!was_taken).then(|| Arena::init(unsafe { &mut *self.slot }))
    }
}
