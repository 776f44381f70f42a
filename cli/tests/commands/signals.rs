//! What is left when the command is killed.

use std::os::unix::fs::PermissionsExt;
use std::process::{Command, Stdio};
use std::time::Duration;
use std::{env, fs, thread};

use crate::support::Sandbox;

/// The first result, with far more patience than any machine needs.
fn wait_for<T>(result: impl Fn() -> Option<T>) -> Option<T> {
    (0..30_000)
        .find_map(|_| result().or_else(|| (thread::sleep(Duration::from_millis(20)), None).1))
}

#[test]
#[ignore = "needs the Cortex-M targets"]
fn no_signal_leaves_qemu_running() {
    let sandbox = Sandbox::new();
    // A QEMU whose firmware never ends.
    let script = format!(
        "#!/bin/sh\n[ $1 = --version ] && exit\necho $$ >{:?}\nexec sleep 900\n",
        sandbox.path("pid")
    );
    sandbox.write("qemu-system-arm", script);
    fs::set_permissions(sandbox.path("qemu-system-arm"), fs::Permissions::from_mode(0o755))
        .unwrap();
    let path = format!("{}:{}", sandbox.path("").display(), env::var("PATH").unwrap());

    for signal in ["TERM", "KILL"] {
        sandbox.write("pid", "");
        let mut run = sandbox.command("dunnock run thermal.tflite --cpu cortex-m4 -i zeros.bin");
        sandbox.write("zeros.bin", [0; 16]);
        run.env("PATH", &path).env("TMPDIR", sandbox.path("")).stderr(Stdio::null());
        let mut dunnock = run.spawn().unwrap();
        let started = || fs::read_to_string(sandbox.path("pid")).ok()?.trim().parse::<u32>().ok();
        let qemu = wait_for(started).expect("QEMU never started");

        let kill = format!("kill -{signal} {}", dunnock.id());
        assert!(Command::new("/bin/sh").args(["-c", &kill]).status().unwrap().success());
        assert!(!dunnock.wait().unwrap().success());
        // A process that has ended has no command line, even before it is waited for.
        let ended = || fs::read(format!("/proc/{qemu}/cmdline")).unwrap_or_default().is_empty();
        wait_for(|| ended().then_some(())).expect("QEMU is still running");
    }
}
