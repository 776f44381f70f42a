//! The `FrontEnd`, `Stream` and `Listener` of a generated module.

use std::fs;

use crate::{hops, mel_ear, micro_ear, windows};

/// The data of a case's file, which ends with it.
fn tail<const N: usize, T>(path: &str, count: usize, decode: fn([u8; N]) -> T) -> Vec<T> {
    let file = fs::read(format!("{}/../audio/{path}", env!("CARGO_MANIFEST_DIR"))).unwrap();
    let values = file.as_rchunks().1;
    values[values.len() - count..].iter().copied().map(decode).collect()
}

fn samples(case: &str) -> Vec<i16> {
    let path = format!("{}/../audio/{case}/audio.wav", env!("CARGO_MANIFEST_DIR"));
    hound::WavReader::open(path).unwrap().into_samples().map(Result::unwrap).collect()
}

#[test]
fn micro_gives_the_int8_of_tflms_firmware_and_starts_afresh_after_a_reset() {
    let (samples, mut front_end) = (samples("micro-wake-word"), micro_ear::FrontEnd::new());
    let count = ((samples.len() - 480) / micro_ear::FRAME_HOP + 1) * micro_ear::FRAME_LENGTH;
    let expected = tail("micro-wake-word/features.npy", count, |bytes| {
        ((256 * i32::from(u16::from_le_bytes(bytes)) + 333) / 666 - 128).min(127) as i8
    });
    for piece in [1, 97, 5000] {
        let mut found = Vec::<i8>::new();
        for samples in samples.chunks(piece) {
            front_end.push(samples, |frame| found.extend(frame)).unwrap();
        }
        assert_eq!(found, expected, "in pieces of {piece}");
        front_end.reset();
    }
}

#[test]
fn mel_is_quantized_for_the_model_and_saturates() {
    let mut found = Vec::<i8>::new();
    mel_ear::FrontEnd::new().push(&samples("kws"), |frame| found.extend(frame)).unwrap();
    let expected = tail("kws/features.npy", found.len(), f32::from_le_bytes);
    assert!(found.contains(&-128) && found.len() > 100);
    for (found, real) in found.into_iter().zip(expected) {
        let steps = (real / 0.25 + 83.0).clamp(-128.0, 127.0);
        assert!((f32::from(found) - steps).abs() < 0.55, "{found} for {real}");
    }
}

#[test]
fn a_gain_acts_as_louder_samples_do() {
    let frames = |samples: Vec<i16>, gain| {
        let (mut front_end, mut found) = (mel_ear::FrontEnd::new(), Vec::new());
        front_end.set_gain(gain);
        front_end.push(&samples, |frame| found.push(*frame)).unwrap();
        found
    };
    let quiet = Vec::from_iter(samples("kws").into_iter().map(|sample| sample / 4));
    let loud = Vec::from_iter(quiet.iter().map(|sample| sample * 4));
    assert_eq!(frames(quiet.clone(), 4e-5), frames(loud.clone(), 1e-5));
    assert_ne!(frames(quiet, 1e-5), frames(loud, 1e-5));
}

#[test]
fn a_listener_gives_each_window_of_frames_however_the_samples_are_cut() {
    let (samples, mut frames) = (samples("micro-wake-word"), Vec::new());
    micro_ear::FrontEnd::new().push(&samples, |frame| frames.push(*frame)).unwrap();
    let expected = Vec::from_iter(frames.windows(3).step_by(2).map(<[_]>::concat));
    let (mut listener, mut arena) =
        (micro_ear::Listener::new(), dunnock::Arena::<{ micro_ear::ARENA_BYTES }>::new());
    for piece in [1, 333, samples.len()] {
        let mut found = Vec::new();
        for samples in samples.chunks(piece) {
            listener.push(&mut arena, samples, |window| found.push(window.to_vec())).unwrap();
        }
        assert_eq!(found, expected, "in pieces of {piece}");
        listener.reset();
    }
}

#[test]
fn a_stream_gives_what_the_whole_model_gives_each_window() {
    let (mut stream, mut model) = (hops::Stream::new(), windows::Model::new());
    let mut arena = dunnock::Arena::<{ hops::ARENA_BYTES + windows::ARENA_BYTES }>::new();
    let values =
        Vec::from_iter((0..3 * hops::FRAMES * hops::FRAME_LENGTH).map(|at| (at * at % 251) as i8));
    let whole =
        values.windows(hops::FRAMES * hops::FRAME_LENGTH).step_by(hops::HOP * hops::FRAME_LENGTH);
    let expected = Vec::from_iter(
        whole.map(|window| *model.run(&mut arena, window.try_into().unwrap()).unwrap()),
    );
    for _ in 0..2 {
        let found = values
            .as_chunks()
            .0
            .iter()
            .filter_map(|frame| stream.push(&mut arena, frame).unwrap().copied());
        assert_eq!(Vec::from_iter(found), expected);
        stream.reset();
    }
}
