//! Runs a plan on many samples, on every core of the host.

use std::ops::Range;
use std::thread;

use dunnock_core::Fault;
use dunnock_kernels::schedule::{self, Memory};

use crate::plan::{AlignedBytes, Plan};

/// Less work than about so many multiplications is not worth a thread.
const LEAST_WORK: usize = 200_000;

/// The results of `each` for `0..count`, in order. One takes about so much `work`.
pub fn in_parallel<T: Send>(count: usize, work: usize, each: impl Fn(usize) -> T + Sync) -> Vec<T> {
    let cores = thread::available_parallelism().map_or(1, usize::from);
    let (threads, each) = (cores.min(count).min(count.saturating_mul(work) / LEAST_WORK), &each);
    if threads < 2 {
        return (0..count).map(each).collect();
    }
    thread::scope(|scope| {
        // Interleaved, as the work may grow with the index.
        let start =
            |first| scope.spawn(move || Vec::from_iter((first..count).step_by(threads).map(each)));
        let workers = Vec::from_iter((0..threads).map(start));
        let mut parts = Vec::from_iter(
            workers.into_iter().map(|it| it.join().expect("no worker panics").into_iter()),
        );
        (0..count).filter_map(|index| parts[index % threads].next()).collect()
    })
}

/// The bytes at `outputs` for each of so many samples, each from fresh state. `input` gives those of a sample for one
/// of `inputs`. A fault comes with its sample.
pub fn run<'a>(
    (plan, cycles): (&Plan, f64),
    [inputs, outputs]: [&[Range<usize>]; 2],
    samples: usize,
    input: impl Fn(usize, usize) -> &'a [u8] + Sync,
) -> Result<Vec<Vec<Vec<u8>>>, (usize, Fault)> {
    let (arena_bytes, state) = (plan.arena_bytes, &plan.state[..]);
    let results = plan.with_schedule(|groups| {
        in_parallel(samples, cycles as usize, |sample| {
            let (mut arena, mut state) =
                (AlignedBytes::zeroed(arena_bytes), AlignedBytes::new(state));
            for (index, span) in inputs.iter().enumerate() {
                arena.bytes_mut()[span.clone()].copy_from_slice(input(sample, index));
            }
            let mut memory = Memory { arena: arena.bytes_mut(), state: state.bytes_mut() };
            schedule::run(groups, &mut memory).map_err(|fault| (sample, fault))?;
            Ok(outputs.iter().map(|span| arena.bytes()[span.clone()].to_vec()).collect())
        })
    });
    results.into_iter().collect()
}
