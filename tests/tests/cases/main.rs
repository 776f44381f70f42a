//! The tests that are made from a list of cases, each under its own name so that a filter picks it.

mod conformance;
mod estimates;

use std::process::ExitCode;

use dunnock_tests::case::Case;
use libtest_mimic::{Arguments, Completion, Trial};

fn main() -> ExitCode {
    let mut trials = conformance::on_host(&Case::root());
    trials.extend(conformance::in_qemu());
    trials.extend(estimates::of_own_networks());
    match Case::public_root() {
        Some(public) => {
            trials.extend(conformance::on_host(&public));
            let others = ["public-intake", "public-signal"].map(|name| public.with_file_name(name));
            trials.extend(
                others.iter().filter(|it| it.is_dir()).flat_map(|it| conformance::on_host(it)),
            );
            trials.extend(estimates::of_public_networks(&public));
        }
        None => trials.push(Trial::ignorable_test("public", || {
            Ok(Completion::ignored_with("the public models are absent, so none of them was run"))
        })),
    }
    libtest_mimic::run(&Arguments::from_args(), trials).exit_code()
}
