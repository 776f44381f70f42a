//! TFLM's Signal operators, and the transforms of TensorFlow's `tf.signal`.

mod channels;
mod queue;
mod transform;

pub use channels::{
    AutoScale, Energy, FilterBank, Log, Magnitude, Pcan, SquareRoot, Subtraction, Window,
};
pub use queue::{OverlapAdd, Queue, Saturating};
pub use transform::{Columns, Irfft, Rfft};
