//! Layers that combine many elements into one: reductions along axes, and pools over windows.

mod axes;
mod fold;
mod pool;
mod scan;
mod sums;

pub use axes::Reduce;
pub use fold::{Fold, Greatest, Least, Product, QuantizedProduct, Sum};
pub use pool::{Average, Pool, Pooling, RootMeanSquare};
pub use scan::{ArgBest, RunningSum, Top};
pub use sums::{ChannelSums, Shrink, WideChannelSums};
