//! Works out the [`Target`] from `Build::cpu` and what Cargo tells a build script. Stable Rust shows
//! neither `dsp` nor `mve` to `cfg`, so the flags are read.

use std::env;

use super::{Cpu, Isa, Target};

/// The architectures, by the start of their targets' names, each with the set that all its cores have
/// and the best that any has.
const ARCHITECTURES: [(&str, Isa, Isa); 5] = [
    ("thumbv6m", Isa::Thumb1, Isa::Thumb1),
    ("thumbv8m.base", Isa::Thumb1, Isa::Thumb1),
    ("thumbv7m", Isa::Thumb2, Isa::Thumb2),
    ("thumbv7em", Isa::Dsp, Isa::Dsp),
    ("thumbv8m.main", Isa::Thumb2, Isa::Helium),
];

const NAME_THE_CORE: &str = "thumbv8m.main does not say whether the core has the DSP extension or \
    Helium, so the model gets slower scalar kernels. Name the core in build.rs, as in \
    `.cpu(Cpu::CortexM33)`";
const HELIUM_IS_OFF: &str = "start-up code leaves Helium switched off on a soft-float target, so the \
    model gets the slower DSP kernels. Build for thumbv8m.main-none-eabihf. If your own start-up \
    code switches the FPU on, say so with `-Ctarget-feature=+fpregs`";
const RENAME_THE_TARGET: &str = "If this is a custom target for a Cortex-M, start its file's name as \
    the built-in one's does, as in thumbv7em-mine.json";

/// What rustc is told about the firmware.
#[derive(Clone, Debug, Default)]
pub struct Toolchain {
    pub triple: String,
    pub rustflags: Vec<String>,
    /// Whether floats are passed in the FPU's registers. Only then does start-up code switch it on.
    pub hard_float: bool,
    /// Whether the target has no operating system.
    pub bare_metal: bool,
}

impl Toolchain {
    pub fn from_env() -> Self {
        let variable = |name| env::var(name).unwrap_or_default();
        let triple = variable("TARGET");
        Self {
            rustflags: variable("CARGO_ENCODED_RUSTFLAGS").split('\x1f').map(From::from).collect(),
            hard_float: variable("CARGO_CFG_TARGET_ABI") == "eabihf" || triple.ends_with("hf"),
            bare_metal: variable("CARGO_CFG_TARGET_OS") == "none",
            triple,
        }
    }

    /// What each `-C` option of this name is set to, however it is spelled.
    fn values(&self, option: &str) -> impl Iterator<Item = &str> {
        let pairs = self.rustflags.iter().filter_map(|flag| flag.split_once("target"));
        pairs.filter_map(move |(_, rest)| rest.get(1..)?.strip_prefix(option)?.strip_prefix('='))
    }

    /// The features that are switched on or off, in order.
    fn switches(&self) -> impl Iterator<Item = &str> {
        self.values("feature").flat_map(|list| list.split(',')).map(str::trim)
    }

    /// Whether the feature is on, if a flag says.
    fn feature(&self, name: &str) -> Option<bool> {
        let last = self.switches().filter(|switch| switch.get(1..) == Some(name)).last();
        last.map(|switch| switch.starts_with('+'))
    }

    /// `isa`, with the extensions that the flags add or take away. Helium needs the DSP extension
    /// and the FPU's registers.
    fn switched(&self, isa: Isa) -> Isa {
        self.switches().fold(isa, |isa, switch| match switch {
            "+dsp" => isa.max(Isa::Dsp),
            "+mve" | "+mve.fp" => Isa::Helium,
            "-dsp" => isa.min(Isa::Thumb2),
            "-mve" | "-fpregs" => isa.min(Isa::Dsp),
            _ => isa,
        })
    }
}

impl Target {
    /// The best target that is sure to run, with advice if the core could do better.
    ///
    /// # Errors
    ///
    /// If `cpu`, the triple and the flags describe firmware that cannot run.
    pub(crate) fn resolve(
        cpu: Option<Cpu>,
        toolchain: &Toolchain,
    ) -> Result<(Self, Option<String>), String> {
        let triple = &toolchain.triple;
        let architecture = triple.split('-').next().unwrap_or_default();
        let Some(&(_, least, most)) = ARCHITECTURES.iter().find(|row| row.0 == architecture) else {
            return Self::off_device(cpu, toolchain);
        };
        let flagged = toolchain.values("cpu").last().and_then(|name| name.parse::<Cpu>().ok());
        let named = cpu.or(flagged).map(Self::from);
        let mut isa = toolchain.switched(named.map_or(least, |named| named.isa));
        isa = named.map_or(isa, |named| named.isa.min(isa));

        if let Some(cpu) = cpu {
            let conflict = match flagged {
                _ if isa > most => Some(format!("the target {triple}")),
                Some(other) if isa > other.core().isa => Some(format!("`-Ctarget-cpu={other}`")),
                _ => None,
            };
            if let Some(conflict) = conflict {
                return Err(format!(
                    "`Build::cpu` names the {cpu}, whose kernels cannot run on {conflict}. Make the two \
                     agree"
                ));
            }
        }
        let fpu_is_on = toolchain.hard_float || toolchain.feature("fpregs") == Some(true);
        let uses_fpu = toolchain.feature("fpregs") != Some(false)
            && (toolchain.switched(flagged.map_or(least, |cpu| cpu.core().isa)) == Isa::Helium
                || flagged.is_some_and(|cpu| cpu.core().fpu)
                    && toolchain.feature("soft-float") != Some(true));
        if uses_fpu && !fpu_is_on {
            let flag = flagged.map_or("feature=+mve".into(), |cpu| format!("cpu={cpu}"));
            return Err(format!(
                "`-Ctarget-{flag}` makes rustc use the FPU, which start-up code leaves switched off \
                 on {triple}, so the firmware would crash. Build for the `eabihf` target if the chip \
                 has an FPU. If it has none, drop the flag and name the core with `Build::cpu`. If \
                 your own start-up code switches the FPU on, say so with `-Ctarget-feature=+fpregs`"
            ));
        }

        let mut advice = None;
        if isa > most {
            isa = most;
            advice = Some(format!(
                "{triple} lacks instructions that the core has, so the model gets slower kernels. \
                 Build for the core's own target"
            ));
        } else if isa == Isa::Helium && !fpu_is_on {
            (isa, advice) = (Isa::Dsp, Some(HELIUM_IS_OFF.to_owned()));
        } else if named.is_none() && isa == least && least < most {
            advice = toolchain.feature("dsp").is_none().then(|| NAME_THE_CORE.to_owned());
        }
        let typical =
            if (isa, most) == (Isa::Dsp, Isa::Helium) { Cpu::CortexM33.into() } else { isa.into() };
        let Self { timing, .. } = named.unwrap_or(typical);
        let strict_align = toolchain.feature("strict-align") == Some(true);
        // Naming the core to `Build` alone is safe on every chip, so only rustc's flags can promise these.
        let promised = flagged.is_some_and(|cpu| cpu.core().isa == Isa::Helium);
        let vector_float = isa == Isa::Helium && toolchain.feature("mve.fp").unwrap_or(promised);
        Ok((
            Self { isa, fpu: fpu_is_on, vector_float, timing, strict_align, streams: false },
            advice,
        ))
    }

    /// On the host a named core's plan runs on the loops' twins, which are too slow for a chip.
    fn off_device(
        cpu: Option<Cpu>,
        toolchain: &Toolchain,
    ) -> Result<(Self, Option<String>), String> {
        let unknown = format!("{} is no Cortex-M target that dunnock knows", toolchain.triple);
        match (cpu, toolchain.bare_metal) {
            (None, false) => Ok((Self::HOST, None)),
            (None, true) => {
                let advice = format!("{unknown}, so the model gets slow portable kernels");
                Ok((Self::HOST, Some(format!("{advice}. {RENAME_THE_TARGET}"))))
            }
            (Some(cpu), false) => {
                let target = Self::from(cpu);
                Ok((Self { isa: toolchain.switched(target.isa).min(target.isa), ..target }, None))
            }
            (Some(cpu), true) => Err(format!(
                "{unknown}, so it cannot run kernels for the {cpu}. {RENAME_THE_TARGET}"
            )),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::target::Timing;

    const V8M: &str = "thumbv8m.main-none-eabihf";
    const SOFT_V8M: &str = "thumbv8m.main-none-eabi";

    fn resolve(
        cpu: Option<Cpu>,
        triple: &str,
        flags: &str,
    ) -> Result<(Target, Option<String>), String> {
        let toolchain = Toolchain {
            triple: triple.to_owned(),
            rustflags: flags.split(' ').map(str::to_owned).collect(),
            hard_float: triple.ends_with("hf"),
            bare_metal: triple.contains("-none"),
        };
        Target::resolve(cpu, &toolchain)
    }

    /// The set, and whether there is advice.
    fn isa(cpu: impl Into<Option<Cpu>>, triple: &str, flags: &str) -> (Isa, bool) {
        let (target, advice) = resolve(cpu.into(), triple, flags).unwrap();
        (target.isa, advice.is_some())
    }

    #[test]
    fn the_triple_decides_where_no_core_is_named() {
        assert_eq!(isa(None, "thumbv6m-none-eabi", ""), (Isa::Thumb1, false));
        assert_eq!(isa(None, "thumbv8m.base-none-eabi", ""), (Isa::Thumb1, false));
        assert_eq!(isa(None, "thumbv7m-none-eabi", ""), (Isa::Thumb2, false));
        assert_eq!(isa(None, "thumbv7em-none-eabihf", ""), (Isa::Dsp, false));
        assert_eq!(isa(None, V8M, ""), (Isa::Thumb2, true));
        assert_eq!(
            isa(None, "x86_64-unknown-linux-gnu", "-Ctarget-cpu=native"),
            (Isa::Portable, false)
        );
    }

    #[test]
    fn each_armv8m_core_gets_its_extensions() {
        for (cpu, set) in [
            ("cortex-m33", Isa::Dsp),
            ("cortex-m35p", Isa::Dsp),
            ("star-mc1", Isa::Dsp),
            ("cortex-m52", Isa::Helium),
            ("cortex-m85", Isa::Helium),
        ] {
            assert_eq!(isa(None, V8M, &format!("-Ctarget-cpu={cpu}")), (set, false), "{cpu}");
        }
        let twice = "-Ctarget-cpu=cortex-m33 -C target_cpu=cortex-m55";
        assert_eq!(isa(None, V8M, twice), (Isa::Helium, false));
    }

    #[test]
    fn features_add_and_remove_extensions_however_the_core_is_named() {
        for (cpu, features, set) in [
            (Cpu::CortexM33, "-dsp", Isa::Thumb2),
            (Cpu::CortexM33, "-dsp,+dsp", Isa::Dsp),
            (Cpu::CortexM55, "+fp64,-mve", Isa::Dsp),
            (Cpu::CortexM55, "-mve.fp", Isa::Helium),
            (Cpu::CortexM55, "-dsp", Isa::Thumb2),
        ] {
            let features = format!("-Ctarget-feature={features}");
            assert_eq!(isa(cpu, V8M, &features), (set, false), "{cpu} {features}");
            assert_eq!(isa(None, V8M, &format!("-Ctarget-cpu={cpu} {features}")), (set, false));
        }
        assert_eq!(isa(None, V8M, "-Ctarget-feature=+dsp"), (Isa::Dsp, false));
        assert_eq!(isa(None, V8M, "-Ctarget-feature=+mve.fp"), (Isa::Helium, false));
        assert_eq!(isa(None, V8M, "-Ctarget-feature=-dsp"), (Isa::Thumb2, false));
        assert!(resolve(None, V8M, "-Ctarget-feature=+strict-align").unwrap().0.strict_align);
    }

    #[test]
    fn flags_that_use_an_fpu_which_nothing_switches_on_are_refused() {
        for (triple, flags) in [
            (SOFT_V8M, "-Ctarget-cpu=cortex-m33"),
            (SOFT_V8M, "-Ctarget-cpu=cortex-m55 -Ctarget-feature=+soft-float"),
            (SOFT_V8M, "-Ctarget-feature=+mve"),
            ("thumbv7em-none-eabi", "-Ctarget-cpu=cortex-m4"),
        ] {
            assert!(resolve(None, triple, flags).unwrap_err().contains("would crash"), "{flags}");
        }
        let m55 = |feature| {
            isa(None, SOFT_V8M, &format!("-Ctarget-cpu=cortex-m55 -Ctarget-feature={feature}"))
        };
        assert_eq!([m55("-fpregs"), m55("+fpregs")], [(Isa::Dsp, false), (Isa::Helium, false)]);
        assert_eq!(isa(Cpu::CortexM33, SOFT_V8M, ""), (Isa::Dsp, false));
        assert_eq!(isa(Cpu::CortexM55, SOFT_V8M, ""), (Isa::Dsp, true));
    }

    #[test]
    fn the_m7_is_accepted_and_timed_as_itself() {
        let (target, _) = resolve(None, "thumbv7em-none-eabihf", "-Ctarget-cpu=cortex-m7").unwrap();
        assert_eq!((target.isa, target.timing, target.fpu), (Isa::Dsp, Timing::M7, true));
    }

    #[test]
    fn a_core_that_the_target_or_the_flag_contradicts_is_refused() {
        let refusal = |triple, flags| resolve(Some(Cpu::CortexM55), triple, flags).unwrap_err();
        assert!(refusal("thumbv7em-none-eabihf", "").contains("the target thumbv7em"));
        assert!(refusal(V8M, "-Ctarget-cpu=cortex-m33").contains("-Ctarget-cpu=cortex-m33"));
        assert!(refusal("mine-none", "").contains("custom target"));
        assert_eq!(isa(Cpu::CortexM3, V8M, "-Ctarget-cpu=cortex-m33"), (Isa::Thumb2, false));
    }

    #[test]
    fn slower_kernels_than_the_chip_could_run_come_with_advice() {
        assert_eq!(isa(None, "mine-none", ""), (Isa::Portable, true));
        assert_eq!(isa(None, "thumbv6m-none-eabi", "-Ctarget-cpu=cortex-m3"), (Isa::Thumb1, true));
    }
}
