//! What a model is compiled for: a core, its extensions and its timing.

mod cpu;
mod resolve;

pub use cpu::{Cpu, UnknownCpu};
pub use resolve::Toolchain;

/// The instructions that kernels may use. Each set has those of the ones before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Isa {
    /// Plain Rust, for the host and any other architecture.
    Portable,
    /// Armv6-M and Armv8-M Baseline.
    Thumb1,
    /// Armv7-M.
    Thumb2,
    /// Armv7E-M, and Armv8-M Mainline with the DSP extension.
    Dsp,
    /// Armv8.1-M with the vector extension.
    Helium,
}

impl Isa {
    /// Every instruction set.
    pub const ALL: [Self; 5] =
        [Self::Portable, Self::Thumb1, Self::Thumb2, Self::Dsp, Self::Helium];
}

/// The pipeline that a core has, or the nearest to it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Timing {
    M0Plus,
    M3,
    M4,
    M7,
    M33,
    M55,
}

/// Everything about the chip that changes the code.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Target {
    /// The instructions that kernels may use.
    pub isa: Isa,
    /// Whether float32 arithmetic is done in hardware.
    pub fpu: bool,
    /// Whether Helium has its float instructions, which are an option of their own.
    pub vector_float: bool,
    /// What costs and instruction orders are chosen for.
    pub timing: Timing,
    /// Whether an unaligned access would fault. Every view of the arena then starts at a word.
    pub strict_align: bool,
    /// Whether the layers are a stream's. Those have few outputs, and are worth kernels of their own.
    pub streams: bool,
}

impl Target {
    /// The computer that runs the compiler and the tests, and any other that is no Cortex-M.
    pub const HOST: Self = Self {
        isa: Isa::Portable,
        fpu: true,
        vector_float: false,
        timing: Timing::M4,
        strict_align: false,
        streams: false,
    };

    /// Without a budget, 1% of time is worth this many percent of RAM. Chips with an M33 mostly have
    /// 256 KB or more, and many run from serial flash, where short bands cost most.
    pub(crate) fn time_weight(self) -> f64 {
        if self.timing == Timing::M33 { 24.0 } else { 5.0 }
    }

    /// What it takes to find the next band and bind its operands.
    pub(crate) fn call_cycles(&self) -> f64 {
        match self.isa {
            Isa::Thumb1 => 900.0,
            Isa::Helium => 300.0,
            Isa::Portable | Isa::Thumb2 | Isa::Dsp => 450.0,
        }
    }
}

/// The core with every extension that it can have.
impl From<Cpu> for Target {
    fn from(cpu: Cpu) -> Self {
        let cpu::Core { isa, fpu, timing, .. } = *cpu.core();
        Self {
            isa,
            fpu,
            vector_float: isa == Isa::Helium,
            timing,
            strict_align: false,
            streams: false,
        }
    }
}

/// The commonest core that has just this set.
impl From<Isa> for Target {
    fn from(isa: Isa) -> Self {
        match isa {
            Isa::Portable => Self::HOST,
            Isa::Thumb1 => Cpu::CortexM0Plus.into(),
            Isa::Thumb2 => Cpu::CortexM3.into(),
            Isa::Dsp => Cpu::CortexM4.into(),
            Isa::Helium => Cpu::CortexM55.into(),
        }
    }
}
