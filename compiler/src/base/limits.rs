//! What the compiler refuses at once, so that an absurd file costs neither time nor memory.
//! Each limit is far above what fits a microcontroller.

use super::Problem;

/// The size of a model's file.
pub const FILE_BYTES: usize = 64 << 20;
/// The operators of a model, counting each pass through a loop.
pub const OPERATORS: usize = 50_000;
/// The inputs or the outputs of one operator or subgraph.
pub const OPERANDS: usize = 4096;
/// The inputs and outputs of all operators together.
pub const TENSOR_USES: usize = 500_000;
/// The axes of a tensor.
pub const RANK: usize = 8;
/// The size of one tensor. No axis is longer than this either.
pub const TENSOR_BYTES: usize = 32 << 20;
/// The cells that a filter or pool covers along one axis, and its stride.
pub const WINDOW: usize = 1 << 16;
/// The size of all constants that are computed at build time.
pub const FOLDED_BYTES: usize = 64 << 20;
/// The size of all constants as the kernels take them, counting every use.
pub const CONSTANT_BYTES: usize = 256 << 20;
/// The size of the arena and the state.
pub const RAM_BYTES: usize = 128 << 20;
/// The kernel calls that a model is lowered to. A layer takes one for each image of a batch.
pub const TASKS: usize = 100_000;
/// The pairs of tensors that are in use at the same time.
pub const LIVE_PAIRS: usize = 10_000_000;
/// The rows and columns of an image whose pixels are found through tables.
pub const TABLE_ENTRIES: usize = 1 << 20;
/// The layers up to which the default plan is sought among fused ones too. A longer model is an
/// unrolled loop, which gains little from that. It is not refused.
pub const SEARCHED_LAYERS: usize = 1024;
/// How deep IF and WHILE nest.
pub const NESTING: usize = 16;

/// Refuses a `count` of `what` beyond `limit`.
pub(crate) fn check(count: usize, limit: usize, what: &str) -> Result<(), Problem> {
    if count <= limit {
        return Ok(());
    }
    Err(Problem::new(
        format!("there are {count} {what}, and the limit is {limit}"),
        "Use a smaller model; if it is small, the file is damaged.",
    ))
}

/// Refuses an image that is too large for tables of its rows and columns.
pub(crate) fn check_table(rows: usize, columns: usize) -> Result<(), Problem> {
    check(rows + columns, TABLE_ENTRIES, "rows and columns in the output")
}
