use core::fmt;

use dunnock_core::{Arena, Fault};
use dunnock_kernels::schedule::Memory;

use crate::model::checked;
use crate::{Inference, Model};

/// A model and an arena that wait for the input. [`Model::stage`] gives one.
///
/// Unlike the closure of `run_with`, whatever fills the input can wait for it, or fail.
///
/// ```
/// use dunnock::{Arena, Fault, Model};
///
/// async fn classify<'a, M: Model, const N: usize>(
///     model: &mut M,
///     arena: &'a mut Arena<N>,
///     transfer: impl AsyncFnOnce(M::InputMut<'_>),
/// ) -> Result<M::Output<'a>, Fault> {
///     let mut staged = model.stage(arena);
///     transfer(staged.input()?).await;
///     staged.run()
/// }
/// ```
#[must_use = "nothing runs until `run` or `start` is called"]
pub struct Staged<'m, 'a, M, const N: usize> {
    pub(crate) model: &'m mut M,
    pub(crate) arena: &'a mut Arena<N>,
}

impl<'m, 'a, M: Model, const N: usize> Staged<'m, 'a, M, N> {
    /// The inputs where they lie in the arena. Write every value, in one call or over several.
    pub fn input(&mut self) -> Result<M::InputMut<'_>, Fault> {
        M::inputs(self.arena.as_bytes_mut())
    }

    /// Runs the model.
    #[inline(always)]
    pub fn run(self) -> Result<M::Output<'a>, Fault> {
        const { assert!(M::ROWS == 0, "the model takes its input by rows, so call `start_rows`") };
        let arena = checked::<M, N>(self.arena);
        (M::RUNNER)(M::schedule(), &mut Memory { arena, state: self.model.state() })?;
        M::outputs(arena)
    }

    /// Gives an inference that runs in steps or is observed.
    pub fn start(self) -> Inference<'m, 'a, M> {
        Inference::over_loaded_arena(self.model, self.arena)
    }
}

impl<M, const N: usize> fmt::Debug for Staged<'_, '_, M, N> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Staged").finish_non_exhaustive()
    }
}

#[cfg(feature = "defmt")]
impl<M, const N: usize> defmt::Format for Staged<'_, '_, M, N> {
    fn format(&self, formatter: defmt::Formatter<'_>) {
        defmt::write!(formatter, "Staged {{ .. }}");
    }
}
