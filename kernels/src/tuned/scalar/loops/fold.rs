//! The pools' loops, which fold up to four taps of a run of windows, channel by channel. Thumb-2 has
//! little to add to them, so both instruction sets run the same code.

use dunnock_core::Fault;

use super::require;

/// The offsets of four taps from the start of their window.
pub type Taps = [usize; 4];

/// Evenly spaced windows. Their results follow each other without a gap.
pub struct Windows<'a> {
    /// From the first window on.
    input: &'a [i8],
    step: usize,
    channels: usize,
    results: usize,
    /// The greatest offset of a tap that the input holds for every window.
    reach: usize,
}

/// The arguments of the assembly. The index counts up to zero, so the pointers are ends.
#[cfg(thumb1)]
#[repr(C)]
struct Job<T> {
    taps: [*const i8; 4],
    index: isize,
    results: *mut T,
    clamp: [i32; 2],
    results_end: *mut T,
    /// From one window to the next: for the first tap, and for the others.
    steps: [usize; 2],
}

impl<'a> Windows<'a> {
    /// `count` windows that lie `step` bytes apart, of whose pixels it takes the first `channels`.
    #[inline(never)]
    pub fn new(input: &'a [i8], count: usize, step: usize, channels: usize) -> Option<Self> {
        let last = count.checked_sub(1)?.checked_mul(step)?;
        let reach = input.len().checked_sub(last)?.checked_sub(channels)?;
        let results = count.checked_mul(channels).filter(|&results| results > 0)?;
        Some(Self { input, step, channels, results, reach })
    }

    #[inline(always)]
    fn check(&self, taps: &Taps, results: usize) -> Result<(), Fault> {
        require(results == self.results && taps.iter().all(|&tap| tap <= self.reach))
    }

    /// Writes the greatest of the taps, clamped. If `again`, `output` takes the first tap's place.
    #[inline(always)]
    pub fn greatest(
        &self,
        taps: &Taps,
        again: bool,
        clamp: [i32; 2],
        output: &mut [i8],
    ) -> Result<(), Fault> {
        self.check(taps, output.len())?;
        self.run_greatest(taps, again, clamp, output);
        Ok(())
    }

    /// Adds the first `count` taps to `sums`.
    #[inline(always)]
    pub fn add(&self, taps: &Taps, count: usize, sums: &mut [i32]) -> Result<(), Fault> {
        self.check(taps, sums.len())?;
        self.run_add(taps, count, sums);
        Ok(())
    }
}

#[cfg(thumb1)]
impl Windows<'_> {
    #[inline(always)]
    fn job<T>(&self, &[a, b, c, d]: &Taps, results: &mut [T], clamp: [i32; 2]) -> Job<T> {
        let end = |tap: usize| self.input.as_ptr().wrapping_add(self.channels).wrapping_add(tap);
        let results = results.as_mut_ptr_range();
        Job {
            taps: [end(a), end(b), end(c), end(d)],
            index: (self.channels as isize).wrapping_neg(),
            results: results.start.wrapping_add(self.channels),
            clamp,
            results_end: results.end,
            steps: [self.step; 2],
        }
    }

    #[inline(always)]
    fn run_greatest(&self, taps: &Taps, again: bool, clamp: [i32; 2], output: &mut [i8]) {
        let mut job = self.job(taps, output, clamp);
        if again {
            (job.taps[0], job.steps[0]) = (job.results, self.channels);
        }
        // SAFETY: the entry has checked each tap of the last window, and the length of the output.
        unsafe { greatest::<i8>(job) }
    }

    #[inline(always)]
    fn run_add(&self, taps: &Taps, count: usize, sums: &mut [i32]) {
        let add = match count {
            0 => return,
            1 => add::<1>,
            2 => add::<2>,
            3 => add::<3>,
            _ => add::<4>,
        };
        // SAFETY: the entry has checked each tap of the last window, and the length of the sums.
        unsafe { add(self.job(taps, sums, [0; 2])) }
    }
}

/// Where a job's first field would lie above `sp`: five registers are saved, and four words arrive
/// in registers.
#[cfg(thumb1)]
const JOB: usize = 4;

/// r0 to r3 taps, r4 the index, r5 output, r12 and lr the clamp. It is generic so that it is
/// assembled only into firmware that uses it.
#[cfg(thumb1)]
#[unsafe(naked)]
unsafe extern "C" fn greatest<T>(job: Job<T>) {
    core::arch::naked_asm!(
        "push {{r4-r7, lr}}",
        "add r4, sp, #{index}; ldm r4, {{r4-r7}}; mov r12, r6; mov lr, r7",
        "2: ldrsb r6, [r0, r4]",
        ".irp tap, r1, r2, r3",
        "ldrsb r7, [\\tap, r4]; cmp r6, r7; bge 3f; movs r6, r7; 3:",
        ".endr",
        "cmp r6, r12; blt 5f; cmp r6, lr; bgt 6f",
        "4: strb r6, [r5, r4]; adds r4, #1; bne 2b",
        "add r4, sp, #{results_end}; ldm r4, {{r4, r6, r7}}; cmp r5, r4; beq 7f",
        "adds r0, r0, r6; adds r1, r1, r7; adds r2, r2, r7; adds r3, r3, r7",
        "ldr r4, [sp, #{index}]; subs r5, r5, r4; b 2b",
        "5: mov r6, r12; b 4b",
        "6: mov r6, lr; b 4b",
        "7: pop {{r4-r7, pc}}",
        index = const JOB + core::mem::offset_of!(Job<T>, index),
        results_end = const JOB + core::mem::offset_of!(Job<T>, results_end),
    )
}

/// r0 to r3 taps, r4 the index, r5 sums, r12 their end.
#[cfg(thumb1)]
#[unsafe(naked)]
unsafe extern "C" fn add<const TAPS: usize>(job: Job<i32>) {
    core::arch::naked_asm!(
        "push {{r4-r7, lr}}",
        "ldr r4, [sp, #{results_end}]; mov r12, r4",
        "ldr r4, [sp, #{index}]; ldr r5, [sp, #{results}]; lsls r6, r4, #2; adds r5, r5, r6",
        "2: ldr r6, [r5]",
        ".irp tap, 0, 1, 2, 3; .if \\tap < {taps}",
        "ldrsb r7, [r\\tap, r4]; adds r6, r6, r7",
        ".endif; .endr",
        "stm r5!, {{r6}}; adds r4, #1; bne 2b",
        "ldr r4, [sp, #{index}]; ldr r7, [sp, #{step}]",
        ".irp tap, 0, 1, 2, 3; .if \\tap < {taps}",
        "adds r\\tap, r\\tap, r7",
        ".endif; .endr",
        "cmp r5, r12; bne 2b",
        "pop {{r4-r7, pc}}",
        taps = const TAPS,
        index = const JOB + core::mem::offset_of!(Job<i32>, index),
        results = const JOB + core::mem::offset_of!(Job<i32>, results),
        results_end = const JOB + core::mem::offset_of!(Job<i32>, results_end),
        step = const JOB + core::mem::offset_of!(Job<i32>, steps),
    )
}

#[cfg(not(thumb1))]
impl Windows<'_> {
    fn value(&self, result: usize, tap: usize) -> i8 {
        self.input[result / self.channels * self.step + result % self.channels + tap]
    }

    fn run_greatest(&self, taps: &Taps, again: bool, [min, max]: [i32; 2], output: &mut [i8]) {
        for (index, output) in output.iter_mut().enumerate() {
            let first = if again { *output } else { self.value(index, taps[0]) };
            let greatest = taps[1..].iter().map(|&tap| self.value(index, tap)).fold(first, i8::max);
            *output = i32::from(greatest).max(min).min(max) as i8;
        }
    }

    fn run_add(&self, taps: &Taps, count: usize, sums: &mut [i32]) {
        for (index, sum) in sums.iter_mut().enumerate() {
            let values = taps.iter().take(count).map(|&tap| i32::from(self.value(index, tap)));
            *sum = values.fold(*sum, i32::wrapping_add);
        }
    }
}
