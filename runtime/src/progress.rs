use core::fmt;
use core::marker::PhantomData;
use core::task::Poll;

use dunnock_core::{Arena, Fault};
use dunnock_kernels::schedule::Memory;

use crate::model::checked;
use crate::seal::Seal;
use crate::walk::Walk;
use crate::{Inference, Model};

/// An inference that borrows nothing, so that it can be stored beside its model and arena between
/// interrupts. [`Inference::suspend`] gives one.
///
/// Each step is handed both. It gives [`Fault::Sequence`] for another arena, for one that a model
/// has used in between, and for another model's state or one that was reset. Moving them is fine.
///
/// ```
/// use dunnock::{Arena, Fault, Model, Progress};
///
/// /// Does a part of the work, and says whether that was the last.
/// fn on_tick<M: Model, const N: usize>(
///     progress: &mut Progress<M>,
///     model: &mut M,
///     arena: &mut Arena<N>,
/// ) -> Result<bool, Fault> {
///     Ok(progress.step(model, arena, 50_000)?.is_ready())
/// }
/// ```
#[must_use = "nothing runs until `step` or `resume` is called"]
pub struct Progress<M> {
    walk: Walk,
    seal: Seal,
    model: PhantomData<fn() -> M>,
}

impl<M: Model, O> Inference<'_, '_, M, O> {
    /// Gives up the model and the arena, and any observer.
    pub fn suspend(self) -> Progress<M> {
        let memory = &mut Memory { arena: self.arena, state: self.state };
        let walk = self.walk;
        Progress { seal: Seal::new(memory), walk, model: PhantomData }
    }
}

impl<M: Model> Progress<M> {
    /// Takes a [step](Inference::step), and gives the outputs if it was the last. One more is a fault.
    pub fn step<'a, const N: usize>(
        &mut self,
        model: &mut M,
        arena: &'a mut Arena<N>,
        macs: usize,
    ) -> Result<Poll<M::Output<'a>>, Fault> {
        let arena = checked::<M, N>(arena);
        let memory = &mut Memory { arena, state: model.state() };
        self.seal.lift(memory)?;
        let result = self.walk.step(memory, &mut (), macs);
        if result == Ok(Poll::Ready(())) {
            return M::outputs(arena).map(Poll::Ready);
        }
        self.seal = Seal::new(memory);
        result.map(|_| Poll::Pending)
    }

    /// Borrows the two again: to push rows, to observe, or to finish.
    pub fn resume<'m, 'a, const N: usize>(
        self,
        model: &'m mut M,
        arena: &'a mut Arena<N>,
    ) -> Result<Inference<'m, 'a, M>, Fault> {
        let mut inference = Inference::over_loaded_arena(model, arena);
        self.seal.lift(&mut Memory { arena: inference.arena, state: inference.state })?;
        inference.walk = self.walk;
        Ok(inference)
    }
}

impl<M> fmt::Debug for Progress<M> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let fault = self.walk.fault();
        formatter.debug_struct("Progress").field("fault", &fault).finish_non_exhaustive()
    }
}

#[cfg(feature = "defmt")]
impl<M> defmt::Format for Progress<M> {
    fn format(&self, formatter: defmt::Formatter<'_>) {
        defmt::write!(formatter, "Progress {{ fault: {}, .. }}", self.walk.fault());
    }
}
