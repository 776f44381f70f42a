//! `--stream` and `--audio`.

use crate::support::{Sandbox, repository};

pub const WAKE: &str = "wake.tflite --audio wake.toml --stream 2";

fn case(name: &str) -> Sandbox {
    Sandbox::with_files_of(&repository().join("tests/streams").join(name))
}

#[test]
fn run_writes_a_row_for_each_window() {
    let sandbox = case("valid");
    let expected = sandbox.read_npy("output_0.npy").1;
    sandbox.run("dunnock run model.tflite --stream 1 --input stream.npy -o out").exits(0);
    assert_eq!(sandbox.read_npy("out/output_0.npy").1, expected);
}

#[test]
fn check_gives_the_gain_its_limit_and_a_better_hop() {
    let stream = |name| {
        case(name).run("dunnock check model.tflite --stream 1 --json").exits(0).json()["stream"]
            .take()
    };
    let (excite, strided) = (stream("excite"), stream("strided-hop-1"));
    assert!(excite["estimated_gain"].as_f64() > Some(1.5), "{excite}");
    assert!(excite["limit"].as_str().unwrap().contains("needs the whole window"), "{excite}");
    assert!(
        excite["better_hop"].is_null() && strided["better_hop"].as_u64() > Some(1),
        "{strided}"
    );
}

#[test]
fn a_recording_scores_high_only_where_it_has_the_word() {
    let sandbox = Sandbox::new();
    sandbox.run(&format!("dunnock run {WAKE} --input wake.wav -o out")).exits(0);
    let scores = sandbox.read_npy("out/output_0.npy").1;
    // The first window ends after 910 ms, and each other 40 ms later.
    let heard = scores
        .chunks(2)
        .zip((910..).step_by(40))
        .filter(|(scores, _)| scores[1].cast_signed() > 100);
    let times = Vec::from_iter(heard.map(|(_, time)| time));
    assert!(!times.is_empty() && times.iter().all(|time| (2000..3000).contains(time)), "{times:?}");
    sandbox.run("dunnock run wake.tflite --input wake.wav").exits(1).says("`--audio`");
}

#[test]
#[ignore = "needs QEMU"]
fn a_listener_is_verified_and_profiled_with_its_front_end() {
    let sandbox = Sandbox::new();
    sandbox
        .run(&format!("dunnock verify {WAKE} --cpu m4"))
        .exits(0)
        .says("front end's features match");
    let profile = sandbox.run(&format!("dunnock profile {WAKE} --json")).exits(0).json();
    assert!(profile["front_end"]["instructions"].as_u64() > profile["instructions"].as_u64());
}
