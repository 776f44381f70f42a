use core::fmt;
use core::marker::PhantomData;
use core::pin::Pin;
use core::task::{Context, Poll};

use dunnock_core::{Arena, Fault};
use dunnock_kernels::schedule::Memory;

use crate::Model;
use crate::model::checked;
use crate::observe::Observer;
use crate::walk::Walk;

/// An inference that has its inputs and advances when told to. [`Model::start`] gives one.
///
/// Dropping it halfway is safe, and frees the arena for any model. A model without state is then
/// as good as new. One with state has had some of it updated and some not, so call `reset` before
/// the next run; the same holds after a [`Fault`]. To keep it between interrupts,
/// [`suspend`](Self::suspend) it.
///
/// ```
/// # fn example<M: dunnock::Model>(
/// #     inference: dunnock::Inference<'_, '_, M>,
/// #     poll_radio: fn(),
/// # ) -> Result<(), dunnock::Fault> {
/// # let mut inference = inference;
/// while inference.step(50_000)?.is_pending() {
///     poll_radio();
/// }
/// let scores = inference.finish()?;
/// # Ok(()) }
/// ```
#[must_use = "nothing runs until `step`, `finish` or `finish_async` is called"]
pub struct Inference<'m, 'a, M, O = ()> {
    pub(crate) walk: Walk,
    pub(crate) state: &'m mut [u8],
    pub(crate) arena: &'a mut [u8],
    pub(crate) observer: O,
    model: PhantomData<fn() -> M>,
}

impl<'m, 'a, M: Model> Inference<'m, 'a, M> {
    /// For harnesses that write the inputs' bytes themselves.
    #[doc(hidden)]
    pub fn over_loaded_arena<const N: usize>(model: &'m mut M, arena: &'a mut Arena<N>) -> Self {
        Self {
            walk: Walk::new(M::schedule(), M::ROWS),
            state: model.state(),
            arena: checked::<M, N>(arena),
            observer: (),
            model: PhantomData,
        }
    }

    /// Shows the rest of the inference to `observer`. Pass `&mut` to keep it, and a pair for two.
    pub fn observe<O: Observer>(self, observer: O) -> Inference<'m, 'a, M, O> {
        let Self { walk, state, arena, model, observer: () } = self;
        Inference { walk, state, arena, observer, model }
    }
}

impl<'m, 'a, M: Model, O: Observer> Inference<'m, 'a, M, O> {
    /// Does about `macs` multiply-accumulates, or other work that takes as long, and says whether
    /// the inference is complete.
    ///
    /// A step always makes progress, so it overshoots where the least that a kernel can do (a few
    /// pixels, or a row) is more than `macs`.
    pub fn step(&mut self, macs: usize) -> Result<Poll<()>, Fault> {
        let memory = &mut Memory { arena: self.arena, state: self.state };
        self.walk.step(memory, &mut self.observer, macs)
    }

    /// Runs whatever is left, and gives the outputs.
    pub fn finish(mut self) -> Result<M::Output<'a>, Fault> {
        let memory = &mut Memory { arena: self.arena, state: self.state };
        self.walk.finish(memory, &mut self.observer)?;
        M::outputs(self.arena)
    }

    /// A future that takes one [`step`](Self::step) of `macs` each time it is polled, and lets the
    /// executor's other tasks run in between. It works on any executor.
    pub fn finish_async(self, macs: usize) -> InferenceFuture<'m, 'a, M, O> {
        InferenceFuture { inference: Some(self), macs }
    }
}

/// The future of [`Inference::finish_async`]. Dropping it drops the [`Inference`].
// Written by hand because an `async fn` holds a panic for being polled after it has finished.
#[must_use = "futures do nothing unless they are awaited"]
pub struct InferenceFuture<'m, 'a, M, O = ()> {
    inference: Option<Inference<'m, 'a, M, O>>,
    macs: usize,
}

// Nothing in it is ever pinned.
impl<M, O> Unpin for InferenceFuture<'_, '_, M, O> {}

impl<'a, M: Model, O: Observer> Future for InferenceFuture<'_, 'a, M, O> {
    type Output = Result<M::Output<'a>, Fault>;

    fn poll(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Self::Output> {
        let Self { inference, macs } = self.get_mut();
        match inference.take_if(|inference| inference.step(*macs) != Ok(Poll::Pending)) {
            Some(inference) => Poll::Ready(inference.finish()),
            None => {
                context.waker().wake_by_ref();
                Poll::Pending
            }
        }
    }
}

impl<M, O> fmt::Debug for Inference<'_, '_, M, O> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let fault = self.walk.fault();
        formatter.debug_struct("Inference").field("fault", &fault).finish_non_exhaustive()
    }
}

impl<M, O> fmt::Debug for InferenceFuture<'_, '_, M, O> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("InferenceFuture").field("macs", &self.macs).finish_non_exhaustive()
    }
}

#[cfg(feature = "defmt")]
impl<M, O> defmt::Format for Inference<'_, '_, M, O> {
    fn format(&self, formatter: defmt::Formatter<'_>) {
        defmt::write!(formatter, "Inference {{ fault: {}, .. }}", self.walk.fault());
    }
}

#[cfg(feature = "defmt")]
impl<M, O> defmt::Format for InferenceFuture<'_, '_, M, O> {
    fn format(&self, formatter: defmt::Formatter<'_>) {
        defmt::write!(formatter, "InferenceFuture {{ macs: {=usize}, .. }}", self.macs);
    }
}
