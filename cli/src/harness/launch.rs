//! Starts QEMU so that it never outlives the process that wanted it. `xtask` compiles this file too.

use std::ffi::OsStr;
use std::io;
use std::path::Path;
use std::process::{Child, ChildStderr, ChildStdin, ChildStdout, Command, ExitStatus, Stdio};

use anyhow::{Context, Result, bail};

/// The emulator's program.
pub const QEMU: &str = "qemu-system-arm";
/// QEMU's arguments for a machine without a window or a monitor.
pub const HEADLESS: &str = "-display none -monitor none";
/// QEMU's arguments for firmware that talks through semihosting.
pub const SEMIHOSTING: &str = "-serial null -semihosting-config enable=on,target=native";

const INSTALL: &str = if cfg!(target_os = "macos") {
    "brew install qemu"
} else if cfg!(windows) {
    "winget install SoftwareFreedomConservancy.QEMU"
} else {
    "sudo apt-get install qemu-system-arm"
};

/// A running QEMU. Dropping it stops that.
pub struct Emulator {
    qemu: Child,
    watchdog: Option<Child>,
}

/// QEMU's standard streams.
pub type Pipes = (ChildStdin, ChildStdout, ChildStderr);

impl Emulator {
    /// Starts QEMU in `folder`.
    pub fn start(
        folder: &Path,
        arguments: impl IntoIterator<Item: AsRef<OsStr>>,
    ) -> Result<(Self, Pipes)> {
        let mut command = Command::new(QEMU);
        command.args(arguments).current_dir(folder);
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let qemu = match command.spawn() {
            Err(error) if error.kind() == io::ErrorKind::NotFound => {
                bail!("{QEMU} is not on the PATH; install it with `{INSTALL}`")
            }
            qemu => qemu.with_context(|| format!("cannot start {QEMU}"))?,
        };
        let mut emulator = Self { qemu, watchdog: None };
        emulator.watchdog = cfg!(unix).then(|| watchdog(emulator.qemu.id())).transpose()?;
        let Child { stdin, stdout, stderr, .. } = &mut emulator.qemu;
        let pipes = (|| Some((stdin.take()?, stdout.take()?, stderr.take()?)))();
        Ok((emulator, pipes.context("QEMU has no pipes")?))
    }

    /// Waits for the status of a QEMU that has closed its output.
    pub fn wait(&mut self) -> io::Result<ExitStatus> {
        // Once QEMU has been waited for, its number can become another process's.
        if let Some(mut watchdog) = self.watchdog.take() {
            watchdog.kill()?;
            watchdog.wait()?;
        }
        self.qemu.wait()
    }
}

impl Drop for Emulator {
    fn drop(&mut self) {
        // Either fails only if QEMU has already gone.
        _ = self.qemu.kill();
        _ = self.wait();
    }
}

/// A signal ends this process without dropping anything, but it does close the shell's input.
fn watchdog(qemu: u32) -> Result<Child> {
    let mut shell = Command::new("/bin/sh");
    shell.arg("-c").arg(format!("read line; kill -KILL {qemu}"));
    shell.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
    shell.spawn().context("cannot start /bin/sh")
}
