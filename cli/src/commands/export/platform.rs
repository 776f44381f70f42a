//! What a library or an image is built for.

use std::fmt;

use anyhow::{Result, ensure};
use dunnock_cli::harness::{FloatAbi, Machine, Toolchain};
use dunnock_compiler::Cpu;
use dunnock_compiler::tooling::{Isa, Target};

use crate::terminal;

pub struct Platform {
    /// None for this computer.
    pub cpu: Option<Cpu>,
    pub strict_align: bool,
    pub toolchain: Toolchain,
    pub target: Target,
}

impl Platform {
    pub fn new(cpu: Option<Cpu>, abi: Option<FloatAbi>, strict_align: bool) -> Result<Self> {
        let Some(core) = cpu else {
            ensure!(
                abi.is_none() && !strict_align,
                "`--cpu host` takes no `--float-abi` or `--strict-align`"
            );
            return Ok(Self {
                cpu,
                strict_align,
                toolchain: Toolchain::HOST,
                target: Target::HOST,
            });
        };
        let toolchain = Toolchain::new(core, abi, strict_align)?;
        let mut target = Target { strict_align, ..core.into() };
        target.fpu &= toolchain.abi() != FloatAbi::Soft;
        if target.isa == Isa::Helium && !target.fpu {
            target.isa = Isa::Dsp;
            terminal::note(
                "soft-float firmware leaves Helium switched off, so the model gets the slower DSP \
                 kernels; use `--float-abi softfp` or `hard` if your firmware switches the FPU on",
            );
        }
        Ok(Self { cpu, strict_align, toolchain, target })
    }

    /// The float ABI, as the runtime names it.
    pub fn float_abi(&self) -> dunnock::slot::FloatAbi {
        match self.toolchain.abi() {
            FloatAbi::Soft => dunnock::slot::FloatAbi::Soft,
            FloatAbi::Softfp => dunnock::slot::FloatAbi::Softfp,
            FloatAbi::Hard => dunnock::slot::FloatAbi::Hard,
        }
    }

    /// The cores that have the same instructions as this one.
    pub fn like_cores(&self) -> Vec<Cpu> {
        let kind = |cpu| Machine::of(cpu).ok().map(|machine| (machine.target, machine.name));
        Cpu::ALL
            .iter()
            .copied()
            .filter(|&other| self.cpu.is_some_and(|cpu| kind(cpu) == kind(other)))
            .collect()
    }

    /// Lines for the C preprocessor that stop a build for anything else. Compilers tell only the
    /// architecture and its extensions there, so CMake checks the core's name too.
    pub fn guard(&self, library: &str) -> Result<String> {
        let error = |condition: &str, difference: &str| {
            format!(
                "#if {condition}\n#error \"lib{library}.a is for {self}, and this build {difference}\"\n#endif\n"
            )
        };
        let Some(cpu) = self.cpu else {
            let is_device = "defined(__ARM_ARCH_PROFILE) && __ARM_ARCH_PROFILE == 'M'";
            return Ok(error(is_device, "is for a Cortex-M. Export it again with its --cpu"));
        };
        let architecture = match Machine::of(cpu)?.target.split('-').next() {
            Some("thumbv6m") => "defined(__ARM_ARCH_6M__)",
            Some("thumbv7m") => "defined(__ARM_ARCH_7M__)",
            Some("thumbv7em") => "defined(__ARM_ARCH_7EM__)",
            Some("thumbv8m.base") => "defined(__ARM_ARCH_8M_BASE__)",
            _ if self.target.isa == Isa::Helium => "defined(__ARM_FEATURE_MVE)",
            _ => {
                "(defined(__ARM_ARCH_8M_MAIN__) || defined(__ARM_ARCH_8_1M_MAIN__)) && defined(__ARM_FEATURE_DSP)"
            }
        };
        let other_abi = match self.toolchain.abi() {
            FloatAbi::Hard => "!defined(__ARM_PCS_VFP)",
            FloatAbi::Softfp => "defined(__ARM_PCS_VFP) || !defined(__ARM_FP)",
            FloatAbi::Soft => "defined(__ARM_PCS_VFP)",
        };
        Ok(error(
            &format!("!({architecture}) && !defined(DUNNOCK_ANY_CORE)"),
            "is for another core. Export it again with the right --cpu",
        ) + &error(
            &format!("defined(__arm__) && ({other_abi})"),
            "has another float ABI. Export it again with the right --float-abi",
        ))
    }
}

impl fmt::Display for Platform {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Some(cpu) = self.cpu else { return formatter.write_str("the host") };
        let abi = format!("{:?}", self.toolchain.abi()).to_lowercase();
        let alignment = if self.strict_align { " -mno-unaligned-access" } else { "" };
        write!(formatter, "{cpu} with -mfloat-abi={abi}{alignment}")
    }
}
