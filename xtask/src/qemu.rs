//! Runs firmware in `qemu-system-arm`, and reads what it says line by line.

use std::ffi::OsStr;
use std::io::{BufRead, BufReader, Read, Write};
use std::path::Path;
use std::process::{ChildStdin, ChildStdout};
use std::sync::mpsc::{Receiver, RecvTimeoutError, Sender, channel};
use std::time::Duration;
use std::{fs, thread};

use anyhow::{Context, Result, bail, ensure};
use defmt_decoder::{DecodeError, Table};

use crate::launch::{Emulator, HEADLESS, SEMIHOSTING};

/// Running firmware. Dropping it stops QEMU.
pub struct Qemu {
    emulator: Emulator,
    input: ChildStdin,
    lines: Receiver<Result<String>>,
    /// How long the firmware may stay silent before it counts as stuck.
    pub patience: Duration,
}

impl Qemu {
    /// Starts firmware that logs `defmt` through semihosting. `options` go to QEMU.
    pub fn with_defmt(machine: &str, firmware: &Path, options: &[&str]) -> Result<Self> {
        let elf =
            fs::read(firmware).with_context(|| format!("cannot read {}", firmware.display()))?;
        let table = Table::parse(&elf)?.context("the firmware does not use defmt")?;
        let options = Vec::from_iter(SEMIHOSTING.split(' ').chain(options.iter().copied()));
        Self::start(machine, firmware, &options, move |frames, lines| decode(&table, frames, lines))
    }

    /// Starts firmware that talks over its first serial port. As on a chip, it has no semihosting.
    pub fn with_serial(machine: &str, firmware: &Path) -> Result<Self> {
        Self::start(machine, firmware, &["-serial", "stdio"], |port, lines| {
            BufReader::new(port).lines().try_for_each(|line| Ok(lines.send(Ok(line?))?))
        })
    }

    fn start(
        machine: &str,
        firmware: &Path,
        options: &[&str],
        read: impl FnOnce(ChildStdout, &Sender<Result<String>>) -> Result<()> + Send + 'static,
    ) -> Result<Self> {
        let words = ["-M", machine, "-nic", "none"].into_iter().chain(HEADLESS.split(' '));
        let words = words.chain(options.iter().copied()).chain(["-kernel"]).map(OsStr::new);
        let (emulator, (input, output, warnings)) =
            Emulator::start(Path::new("."), words.chain([firmware.as_os_str()]))?;
        let warnings = BufReader::new(warnings).lines();
        thread::spawn(move || {
            // An MPS board always warns that its Ethernet chip is not plugged in.
            let warnings =
                warnings.map_while(Result::ok).filter(|line| !line.ends_with("has no peer"));
            warnings.for_each(|line| eprintln!("{line}"));
        });
        let (sender, lines) = channel();
        thread::spawn(move || {
            read(output, &sender).map_err(|error| sender.send(Err(error)).is_ok())
        });
        Ok(Self { emulator, input, lines, patience: Duration::from_secs(120) })
    }

    /// Sends a line to the serial port.
    pub fn send(&mut self, line: &str) -> Result<()> {
        Ok(writeln!(self.input, "{line}")?)
    }

    /// The next line, or `None` once the firmware has exited with success.
    pub fn next_line(&mut self) -> Result<Option<String>> {
        match self.lines.recv_timeout(self.patience) {
            Ok(line) => line.map(Some),
            Err(RecvTimeoutError::Timeout) => {
                bail!("the firmware was silent for {:?}", self.patience)
            }
            Err(RecvTimeoutError::Disconnected) => {
                let status = self.emulator.wait()?;
                ensure!(status.success(), "the firmware failed ({status})");
                Ok(None)
            }
        }
    }

    /// Prints each line until the firmware exits, and gives them all.
    pub fn finish(mut self) -> Result<Vec<String>> {
        let mut lines = Vec::new();
        while let Some(line) = self.next_line()? {
            println!("{line}");
            lines.push(line);
        }
        Ok(lines)
    }
}

fn decode(table: &Table, mut frames: impl Read, lines: &Sender<Result<String>>) -> Result<()> {
    let (mut decoder, mut buffer) = (table.new_stream_decoder(), [0; 1024]);
    loop {
        match decoder.decode() {
            Ok(frame) => lines.send(Ok(frame.display(false).to_string()))?,
            Err(DecodeError::Malformed) => bail!("the firmware sent something that is not defmt"),
            Err(DecodeError::UnexpectedEof) => match frames.read(&mut buffer)? {
                0 => return Ok(()),
                length => decoder.received(&buffer[..length]),
            },
        }
    }
}
