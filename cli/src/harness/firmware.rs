//! Builds a model into the harness firmware, and runs that.

use std::fs;
use std::io::BufRead;
use std::path::Path;
use std::time::Duration;

use anyhow::{Result, ensure};
use dunnock_compiler::Cpu;
use dunnock_compiler::tooling::{self, Port, Program};
use tempfile::TempDir;

use super::image::{Image, Sizes};
use super::machine::{MEMORY_BYTES, Machine};
use super::protocol::{GUARD_BYTES, Mode, mark};
use super::{Cost, Flash, Run, Sample, Toolchain, qemu, records, sources};

/// What the harness, the stack and the kernels may take of the flash or the RAM.
const RESERVED_BYTES: usize = 256 << 10;

/// How to build the firmware.
#[derive(Clone, Copy, Debug, Default)]
pub struct Settings {
    /// What it reports besides the outputs.
    pub mode: Mode,
    /// Fires SysTick about every so many instructions.
    pub interrupt_every: Option<u32>,
    /// Sets `UNALIGN_TRP`, so that an unaligned access faults. rustc is then not told of strict
    /// alignment, just as `Build::strict_align` cannot tell it.
    pub trap_unaligned: bool,
}

/// The cost of all samples of a run.
#[derive(Clone, Debug)]
pub struct Profile {
    /// Everything from the inputs being in place to the outputs being there.
    pub total: Cost,
    /// The part of that in each layer, under [`Mode::MarkLayers`].
    pub layers: Vec<Cost>,
    /// The part that follows each row of an input that arrives by rows, under [`Mode::Plain`].
    pub rows: Vec<Cost>,
}

/// A model linked into the harness.
pub struct Firmware<'p> {
    program: &'p Program,
    machine: Machine,
    settings: Settings,
    elf: Vec<u8>,
}

/// Writes `program` below `folder`, where `include_model!(name)` finds it.
pub fn write_model(folder: &Path, program: &Program, name: &str) -> Result<()> {
    let files = tooling::emit(program, name).into_iter().map(|file| (file.name, file.bytes));
    Ok(sources::write(&folder.join("dunnock"), &Vec::from_iter(files))?)
}

impl<'p> Firmware<'p> {
    /// Builds `program` for `cpu`, which must have the instructions that it was compiled for.
    pub fn build(program: &'p Program, cpu: Cpu, settings: Settings) -> Result<Self> {
        let machine = Machine::of(cpu)?;
        let room = MEMORY_BYTES - RESERVED_BYTES;
        let needs = [("RAM", program.plan.ram_bytes()), ("flash", program.plan.constant_bytes())];
        for (memory, bytes) in needs {
            ensure!(
                bytes <= room,
                "the model needs {bytes} bytes of {memory}, and the emulated board has room for \
                 {room}; `dunnock run` without `--cpu` runs it on this computer"
            );
        }
        qemu::require()?;

        let folder = TempDir::new()?;
        let spans = |ports: &[Port]| {
            Vec::from_iter(ports.iter().map(|port| (port.span.start, port.span.len())))
        };
        let constants = format!(
            "const MODE: Mode = Mode::{:?};\n\
             const SYSTICK_RELOAD: Option<u32> = {:?};\n\
             const TRAP_UNALIGNED: bool = {};\n\
             const WARM_UPS: u32 = {};\n\
             const ROW_BYTES: usize = {};\n\
             const INPUTS: &[(usize, usize)] = &{:?};\n\
             const OUTPUTS: &[(usize, usize)] = &{:?};\n",
            settings.mode,
            settings.interrupt_every.map(|instructions| machine.systick_reload(instructions)),
            settings.trap_unaligned,
            program.warm_ups(),
            program.rows.map_or(0, |rows| rows.bytes),
            spans(&program.inputs),
            spans(&program.outputs),
        );
        let files = [
            ("main.rs", include_str!("../../firmware/harness.rs")),
            ("protocol.rs", include_str!("protocol.rs")),
            ("settings.rs", &constants),
            ("harness.ld", &machine.linker_script()),
        ];
        sources::write(folder.path(), &files)?;
        write_model(folder.path(), program, "model")?;
        let tell_rustc = program.target.strict_align && !settings.trap_unaligned;
        let toolchain = Toolchain::new(cpu, None, tell_rustc)?;
        let elf = toolchain.compile(folder.path(), &["-Tharness.ld".into()])?;
        Ok(Self { program, machine, settings, elf })
    }

    /// The linked file.
    pub fn elf(&self) -> &[u8] {
        &self.elf
    }

    /// The model's share of the flash.
    pub fn sizes(&self) -> Result<Sizes> {
        Ok(Image::parse(&self.elf)?.sizes())
    }

    /// Runs `samples` in order on one fresh model, in an arena that starts out as noise. If the
    /// model faults, the error's cause is the [`Fault`](dunnock_core::Fault).
    pub fn run(&self, samples: &[Sample]) -> Result<Run> {
        // Only a clock that follows the instruction count makes interrupts repeatable.
        let clock: &[_] = match self.settings.interrupt_every {
            Some(_) => &["-icount", "shift=0"],
            None => &[],
        };
        let (run, ()) =
            self.emulate(samples, clock, |log| Ok(((), std::io::read_to_string(log)?)))?;
        Ok(run)
    }

    /// The same, counting instructions and modelling cycles on memory without wait states.
    pub fn profile(&self, samples: &[Sample]) -> Result<(Run, Profile)> {
        self.profile_from(None, samples)
    }

    /// The same, with the stalls of a chip that runs from `flash`.
    pub fn profile_from(&self, flash: Option<Flash>, samples: &[Sample]) -> Result<(Run, Profile)> {
        let meter = Image::parse(&self.elf)?.meter(&self.machine, flash)?;
        let (run, costs) = self.emulate(samples, &meter.qemu_arguments(), |log| meter.read(log))?;
        let total = costs[mark::MODEL..].iter().copied().sum();
        let marked = |mode, count: usize| match self.settings.mode == mode {
            true => costs[mark::FIRST_LAYER..][..count].to_vec(),
            false => Vec::new(),
        };
        let layers = marked(Mode::MarkLayers, self.program.layers.len());
        let rows = marked(Mode::Plain, self.program.rows.map_or(0, |rows| rows.count));
        Ok((run, Profile { total, layers, rows }))
    }

    fn emulate<T: Send>(
        &self,
        samples: &[Sample],
        more_arguments: &[&str],
        read_log: impl FnOnce(&mut dyn BufRead) -> Result<(T, String)> + Send,
    ) -> Result<(Run, T)> {
        let sizes = || self.program.inputs.iter().map(Port::bytes);
        let fits = |sample: &Sample| sample.iter().map(Vec::len).eq(sizes());
        ensure!(samples.iter().all(fits), "a sample does not match the model's inputs");

        let mut noise = vec![0; self.program.plan.arena_bytes + 2 * GUARD_BYTES];
        fastrand::Rng::with_seed(1).fill(&mut noise);
        let mut inputs = [&(samples.len() as u32).to_le_bytes()[..], &noise].concat();
        // Rows are read after the other inputs.
        let mut order = Vec::from_iter(0..self.program.inputs.len());
        order.sort_by_key(|&index| self.program.rows.is_some_and(|rows| rows.input == index));
        inputs.extend(samples.iter().flat_map(|sample| order.iter().flat_map(|&it| &sample[it])));
        let folder = TempDir::new()?;
        sources::write(folder.path(), &[("inputs.bin", &inputs), ("firmware.elf", &self.elf)])?;

        let mut arguments = self.machine.qemu_arguments();
        arguments.extend(
            ["-kernel", "firmware.elf"].iter().chain(more_arguments).map(|&word| word.into()),
        );
        let log = qemu::run(folder.path(), &arguments, self.time_limit(samples.len()), read_log)?;
        let records = fs::read(folder.path().join("records.bin"))?;
        let run = records::parse(&records, self.program.outputs.len(), &Image::parse(&self.elf)?)?;
        let guards = [&noise[..GUARD_BYTES], &noise[noise.len() - GUARD_BYTES..]].concat();
        ensure!(run.guards == guards, "a kernel wrote outside the arena; please report this");
        Ok((run, log))
    }

    /// Far more than any model needs, even in soft-float with QEMU's log on.
    fn time_limit(&self, samples: usize) -> Duration {
        let work = self
            .program
            .layers
            .iter()
            .map(|layer| layer.macs + layer.shape.iter().product::<usize>() as u64);
        let per_sample = Duration::from_micros(1000 + 100 * work.sum::<u64>());
        Duration::from_secs(120) + per_sample * samples as u32
    }
}
