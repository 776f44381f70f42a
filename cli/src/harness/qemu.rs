//! Runs QEMU to its end, and stops one that runs for too long.

use std::io::{self, BufRead, BufReader};
use std::path::Path;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use anyhow::{Result, bail, ensure};

use super::launch::Emulator;

/// Fails if QEMU is missing, so that nobody waits for a build first.
pub(super) fn require() -> Result<()> {
    Emulator::start(&std::env::temp_dir(), ["--version"]).map(drop)
}

/// Runs QEMU in `folder`. `read` gets its log, and returns a result and QEMU's own messages.
pub(super) fn run<T: Send>(
    folder: &Path,
    arguments: &[String],
    limit: Duration,
    read: impl FnOnce(&mut dyn BufRead) -> Result<(T, String)> + Send,
) -> Result<T> {
    thread::scope(|scope| {
        // Leaving the closure stops QEMU, and so the threads that read from it.
        let (mut qemu, (_, mut output, log)) = Emulator::start(folder, arguments)?;
        let (sender, receiver) = mpsc::channel();
        scope.spawn(move || io::copy(&mut output, &mut io::sink()));
        scope.spawn(move || sender.send(read(&mut BufReader::with_capacity(1 << 16, log))).is_ok());
        let (result, messages) = match receiver.recv_timeout(limit) {
            Err(RecvTimeoutError::Timeout) => {
                bail!("QEMU was stopped after {} seconds", limit.as_secs())
            }
            outcome => outcome??,
        };
        let status = qemu.wait()?;
        ensure!(status.success(), "QEMU failed ({status}):\n{}", messages.trim_end());
        Ok(result)
    })
}
