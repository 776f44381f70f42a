//! `dunnock features`, and the files that describe front ends.

use std::f64::consts::PI;
use std::fs;

use hound::{SampleFormat, WavReader, WavSpec, WavWriter};

use crate::support::{Outcome, Sandbox, repository};

fn case(name: &str) -> Sandbox {
    Sandbox::with_files_of(&repository().join("tests/audio").join(name))
}

fn run(sandbox: &Sandbox) -> Outcome {
    sandbox.run("dunnock features audio.wav --audio frontend.toml --output found.npy")
}

fn numbers(sandbox: &Sandbox, name: &str) -> (Vec<u64>, Vec<f32>) {
    let (shape, bytes) = sandbox.read_npy(name);
    let values = match bytes.len() as u64 / shape.iter().product::<u64>() {
        2 => bytes.as_chunks().0.iter().map(|it| u16::from_le_bytes(*it).into()).collect(),
        _ => bytes.as_chunks().0.iter().map(|it| f32::from_le_bytes(*it)).collect(),
    };
    (shape, values)
}

fn samples(sandbox: &Sandbox) -> Vec<i16> {
    WavReader::open(sandbox.path("audio.wav")).unwrap().into_samples().map(Result::unwrap).collect()
}

fn assert_matches_its_library(sandbox: &Sandbox) {
    run(sandbox).exits(0);
    let about: serde_json::Value = serde_json::from_slice(&sandbox.read("case.json")).unwrap();
    let [found, expected] = ["found.npy", "features.npy"].map(|name| numbers(sandbox, name));
    assert_eq!(found.0, expected.0, "{about}");
    for (found, expected) in found.1.into_iter().zip(expected.1) {
        let error = f64::from(found - expected).abs();
        assert!(error <= about["tolerance"].as_f64().unwrap(), "{found} for {expected}: {about}");
    }
}

#[test]
fn each_case_gives_its_training_librarys_features() {
    let entries = fs::read_dir(repository().join("tests/audio")).unwrap();
    let cases = Vec::from_iter(entries.map(|it| it.unwrap().path()).filter(|it| it.is_dir()));
    assert!(cases.len() >= 12);
    cases.iter().for_each(|folder| assert_matches_its_library(&Sandbox::with_files_of(folder)));
}

#[test]
fn presets_take_their_librarys_arguments() {
    let presets = [
        ("micro-speech", "'micro-speech'"),
        ("micro-wake-word", "'Micro-Wake-Word'"),
        ("micro-104-channels", "'micro-speech'\nchannels = 104\nmin_signal_remaining = 0.4"),
        ("torchaudio-mel", "'torchaudio'\nn_mels = 64\ndecibels = true"),
        (
            "librosa-mfcc",
            "'librosa'\nsr = 16_000\nn_fft = 512\nwin_length = 400\nhop_length = 160\nn_mels = 40\nn_mfcc = 13",
        ),
        (
            "speech-commands-mfcc",
            "'speech-commands'\nwindow_size = 640\nstride = 320\ndct_coefficient_count = 10",
        ),
    ];
    for (name, preset) in presets {
        let sandbox = case(name);
        sandbox
            .write("frontend.toml", format!("\u{feff}preset = {preset}\n").replace('\n', "\r\n"));
        assert_matches_its_library(&sandbox);
    }
}

#[test]
fn every_radix_and_hop_gives_the_spectrum_of_the_definition() {
    for (frame, hop, fft) in [(30, 30, 30), (17, 18, 18), (100, 700, 120), (50, 333, 64)] {
        let sandbox = case("kws");
        sandbox.write(
            "frontend.toml",
            format!(
                "kind = 'mel'\nsample_rate = 16000\nframe = {frame}\nhop = {hop}\nfft = {fft}
                window = 'none'\npower = 1\npreemphasis = 0.5\ngain = 1"
            ),
        );
        run(&sandbox).exits(0);
        let samples = [&[0], &samples(&sandbox)[..]].concat();
        let frames = samples.windows(frame + 1).step_by(hop);
        let (shape, found) = numbers(&sandbox, "found.npy");
        assert_eq!(shape, [frames.len() as u64, fft as u64 / 2 + 1]);
        for (frame, found) in frames.zip(found.chunks(fft / 2 + 1)) {
            let values = frame.windows(2).map(|it| f64::from(it[1]) - 0.5 * f64::from(it[0]));
            let bound = 1e-6 * values.clone().map(f64::abs).sum::<f64>();
            for (bin, &found) in found.iter().enumerate() {
                let sum = |wave: fn(f64) -> f64| -> f64 {
                    let angle = |at: usize| 2.0 * PI * (at * bin) as f64 / fft as f64;
                    values.clone().enumerate().map(|(at, value)| value * wave(angle(at))).sum()
                };
                let exact = sum(f64::cos).hypot(sum(f64::sin));
                assert!((f64::from(found) - exact).abs() <= bound, "{found} for {exact} of {fft}");
            }
        }
    }
}

#[test]
fn a_recording_gives_the_same_features_however_it_is_saved() {
    let sandbox = case("micro-speech");
    // These fit 8 bits.
    let coarse = Vec::from_iter(samples(&sandbox).into_iter().map(|it| i32::from(it >> 8)));
    let features = |channels, bits_per_sample, sample_format| {
        let spec = WavSpec { channels, sample_rate: 16000, bits_per_sample, sample_format };
        let mut writer = WavWriter::create(sandbox.path("audio.wav"), spec).unwrap();
        for value in coarse.iter().flat_map(|&it| vec![it; channels.into()]) {
            match sample_format {
                SampleFormat::Int => writer.write_sample(value << (bits_per_sample - 8)),
                SampleFormat::Float => writer.write_sample(value as f32 / 128.0),
            }
            .unwrap();
        }
        writer.finalize().unwrap();
        run(&sandbox).exits(0);
        sandbox.read("found.npy")
    };
    let plain = features(1, 16, SampleFormat::Int);
    for (channels, bits) in [(1, 8), (2, 16), (1, 24), (2, 32)] {
        assert!(features(channels, bits, SampleFormat::Int) == plain, "{channels} of {bits} bits");
    }
    assert!(features(2, 32, SampleFormat::Float) == plain);
}

#[test]
fn each_mistake_is_named_and_nothing_is_written() {
    let mistakes = [
        ("16000", "8000", "it has 16000 samples a second, and the front end takes 8000"),
        ("cepstra", "cepstrum", "does not use \"cepstrum\""),
        ("hop = 320", "", "`hop` is missing"),
        ("hop = 320", "hop = 0.02", "`hop` must be a whole number from 1"),
        ("hop = 320", "hop 320", "line 4"),
        ("fft = 512", "fft = 490", "no factors but 2, 3 and 5"),
        ("high_hz = 4000", "high_hz = 9000", "`high_hz` must be a number from 0.0 to 8000.0"),
        ("log_add = 1e-06", "", "silence has no logarithm"),
    ];
    for (old, new, message) in mistakes {
        let sandbox = case("kws");
        let text = String::from_utf8(sandbox.read("frontend.toml")).unwrap();
        sandbox.write("frontend.toml", text.replace(old, new));
        run(&sandbox).exits(1).says(message);
        assert!(!sandbox.path("found.npy").exists());
    }
    let sandbox = case("kws");
    sandbox.write("audio.wav", &sandbox.read("audio.wav")[..9000]);
    run(&sandbox).exits(1).says("cut short");
}
