use dunnock_core::{Arena, Fault, TensorInfo};
use dunnock_kernels::schedule::{Group, Runner};

use crate::seal::Seal;
use crate::{Inference, Staged};

/// What every compiled model offers, for code that is generic over models.
///
/// The `Model` struct of a generated module has the same methods itself, so most firmware never
/// names this trait. Only generated code implements it.
///
/// ```
/// use dunnock::{Arena, Fault, Model};
///
/// /// The likeliest class under any model that maps 64 values to 10 scores.
/// fn classify<M, const N: usize>(
///     model: &mut M,
///     arena: &mut Arena<N>,
///     image: &[i8; 64],
/// ) -> Result<Option<usize>, Fault>
/// where
///     M: for<'a> Model<Input<'a> = &'a [i8; 64], Output<'a> = &'a [i8; 10]>,
/// {
///     Ok(dunnock::best(model.run(arena, image)?).map(|best| best.index))
/// }
/// ```
pub trait Model: Default {
    /// The caller's inputs: a reference to an array, or a struct of them.
    type Input<'a>;
    /// The inputs where they lie in the arena, to be filled.
    type InputMut<'a>;
    /// The outputs where they lie in the arena.
    type Output<'a>;

    /// The size of the smallest arena that serves.
    const ARENA_BYTES: usize;
    /// The inputs, in the model's order.
    const INPUTS: &'static [TensorInfo<'static>];
    /// The outputs, in the model's order.
    const OUTPUTS: &'static [TensorInfo<'static>];
    /// The layers, which [observers](crate::observe) know by their index here.
    const LAYERS: &'static [LayerInfo];
    /// The rows of a picture that arrives [by rows](crate::ByRows), and otherwise zero.
    const ROWS: usize = 0;

    /// Puts the state back to what it was in a new model, in place.
    fn reset(&mut self);

    /// Copies `input` into the arena and runs the model.
    fn run<'a, const N: usize>(
        &mut self,
        arena: &'a mut Arena<N>,
        input: Self::Input<'_>,
    ) -> Result<Self::Output<'a>, Fault> {
        self.run_with(arena, |slots| Self::load(input, slots))
    }

    /// Runs the model on what `fill` writes straight into the arena. It must write every value.
    fn run_with<'a, const N: usize>(
        &mut self,
        arena: &'a mut Arena<N>,
        fill: impl FnOnce(Self::InputMut<'_>),
    ) -> Result<Self::Output<'a>, Fault> {
        let mut staged = self.stage(arena);
        fill(staged.input()?);
        staged.run()
    }

    /// Copies `input` into the arena, for an inference that runs in steps or is observed.
    fn start<'m, 'a, const N: usize>(
        &'m mut self,
        arena: &'a mut Arena<N>,
        input: Self::Input<'_>,
    ) -> Result<Inference<'m, 'a, Self>, Fault> {
        self.start_with(arena, |slots| Self::load(input, slots))
    }

    /// The same as [`start`](Self::start), on what `fill` writes straight into the arena.
    fn start_with<'m, 'a, const N: usize>(
        &'m mut self,
        arena: &'a mut Arena<N>,
        fill: impl FnOnce(Self::InputMut<'_>),
    ) -> Result<Inference<'m, 'a, Self>, Fault> {
        let mut staged = self.stage(arena);
        fill(staged.input()?);
        Ok(staged.start())
    }

    /// Gives the input's place first and the run afterwards, for input that takes a while to come.
    #[inline(always)]
    fn stage<'m, 'a, const N: usize>(
        &'m mut self,
        arena: &'a mut Arena<N>,
    ) -> Staged<'m, 'a, Self, N> {
        claim::<Self, N>(arena);
        Staged { model: self, arena }
    }

    #[doc(hidden)]
    const RUNNER: Runner;

    #[doc(hidden)]
    fn schedule() -> &'static [Group<'static>];

    #[doc(hidden)]
    fn state(&mut self) -> &mut [u8];

    #[doc(hidden)]
    fn inputs(arena: &mut [u8]) -> Result<Self::InputMut<'_>, Fault>;

    #[doc(hidden)]
    fn load(from: Self::Input<'_>, to: Self::InputMut<'_>);

    #[doc(hidden)]
    fn outputs(arena: &[u8]) -> Result<Self::Output<'_>, Fault>;
}

/// The bytes of an arena that is large enough for `M`. A smaller one fails the build.
pub fn checked<M: Model, const N: usize>(arena: &mut Arena<N>) -> &mut [u8] {
    const { assert!(N >= M::ARENA_BYTES, "the arena is smaller than the model's ARENA_BYTES") };
    arena.as_bytes_mut()
}

/// The same for a new use of the arena, which ends any inference that was suspended in it.
#[inline(always)]
pub fn claim<M: Model, const N: usize>(arena: &mut Arena<N>) -> &mut [u8] {
    let bytes = checked::<M, N>(arena);
    Seal::break_any(bytes);
    bytes
}

/// One layer of a compiled model. The table of them takes flash only in firmware that reads it.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub struct LayerInfo {
    /// The operator's name, such as `CONV_2D`.
    pub operator: &'static str,
    /// The multiply-accumulates of one inference.
    pub macs: u64,
    /// The name, type and shape of its first output, less any channels that the compiler removed.
    pub output: TensorInfo<'static>,
}

impl LayerInfo {
    #[doc(hidden)]
    pub const fn new(operator: &'static str, macs: u64, output: TensorInfo<'static>) -> Self {
        Self { operator, macs, output }
    }
}
