//! The cores, one row each.

use std::fmt;
use std::str::FromStr;

use super::{Isa, Timing};

/// What the compiler knows of a core, with every option that its maker can choose.
pub(super) struct Core {
    /// As `-Ctarget-cpu` takes it.
    pub name: &'static str,
    pub isa: Isa,
    pub fpu: bool,
    pub timing: Timing,
}

macro_rules! cores {
    ($($(#[$doc:meta])* $cpu:ident: $name:literal, $isa:ident, fpu: $fpu:literal, $timing:ident;)*) => {
        /// A Cortex-M core. It prints and parses by the names that `-Ctarget-cpu` takes, and parses
        /// without their `cortex-` too.
        ///
        /// ```
        /// use dunnock_compiler::Cpu;
        ///
        /// assert_eq!("cortex-m4".parse(), Ok(Cpu::CortexM4));
        /// assert_eq!("M0+".parse(), Ok(Cpu::CortexM0Plus));
        /// ```
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum Cpu {
            $($(#[$doc])* $cpu,)*
        }

        impl Cpu {
            /// Every core.
            pub const ALL: &[Self] = &[$(Self::$cpu),*];

            pub(super) const fn core(self) -> &'static Core {
                match self {
                    $(Self::$cpu => &Core {
                        name: $name, isa: Isa::$isa, fpu: $fpu, timing: Timing::$timing
                    },)*
                }
            }
        }
    };
}

cores! {
    /// Cortex-M0
    CortexM0: "cortex-m0", Thumb1, fpu: false, M0Plus;
    /// Cortex-M0+
    CortexM0Plus: "cortex-m0plus", Thumb1, fpu: false, M0Plus;
    /// Cortex-M3
    CortexM3: "cortex-m3", Thumb2, fpu: false, M3;
    /// Cortex-M4
    CortexM4: "cortex-m4", Dsp, fpu: true, M4;
    /// Cortex-M7
    CortexM7: "cortex-m7", Dsp, fpu: true, M7;
    /// Cortex-M23
    CortexM23: "cortex-m23", Thumb1, fpu: false, M0Plus;
    /// Cortex-M33, with the DSP extension
    CortexM33: "cortex-m33", Dsp, fpu: true, M33;
    /// Cortex-M55, with Helium
    CortexM55: "cortex-m55", Helium, fpu: true, M55;
    /// Cortex-M85, with Helium
    CortexM85: "cortex-m85", Helium, fpu: true, M55;
    /// Cortex-M35P, with the DSP extension
    CortexM35P: "cortex-m35p", Dsp, fpu: true, M33;
    /// Cortex-M52, with Helium
    CortexM52: "cortex-m52", Helium, fpu: true, M55;
    /// Arm China's STAR-MC1, with the DSP extension
    StarMc1: "star-mc1", Dsp, fpu: true, M33;
    /// Arm China's STAR-MC3, with Helium
    StarMc3: "star-mc3", Helium, fpu: true, M55;
}

impl Cpu {
    /// The name that `Display` prints.
    pub const fn name(self) -> &'static str {
        self.core().name
    }
}

impl fmt::Display for Cpu {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(self.name())
    }
}

impl FromStr for Cpu {
    type Err = UnknownCpu;

    fn from_str(name: &str) -> Result<Self, UnknownCpu> {
        let bare = |name: &str| {
            let name = name.to_lowercase().replace('+', "plus").replace(['-', '_', ' '], "");
            name.trim_start_matches("cortex").to_owned()
        };
        Self::ALL.iter().copied().find(|cpu| bare(cpu.name()) == bare(name)).ok_or(UnknownCpu)
    }
}

/// The text names no [`Cpu`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct UnknownCpu;

impl fmt::Display for UnknownCpu {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("unknown core; use one of")?;
        Cpu::ALL.iter().try_for_each(|cpu| write!(formatter, " {cpu}"))
    }
}

impl std::error::Error for UnknownCpu {}
