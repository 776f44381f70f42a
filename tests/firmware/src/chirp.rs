//! Runs both audio front ends, on the host and on the device alike.

use dunnock::Fault;

use crate::{mel_ear, micro_ear};

/// A hash of the frames of `mel` and of `micro`, for a rising sawtooth.
pub fn hashes() -> Result<[u16; 2], Fault> {
    let add = |hash: &mut u16, frame: &[i8]| {
        *hash = frame.iter().fold(*hash, |hash, &it| hash.wrapping_mul(31).wrapping_add(it as u16));
    };
    let (mut mel, mut micro) = (mel_ear::FrontEnd::new(), micro_ear::FrontEnd::new());
    let mut hashes = [0; 2];
    for start in (0..4000).step_by(100) {
        let samples: [i16; 100] = core::array::from_fn(|at| (start + at).pow(2) as i16 / 4);
        mel.push(&samples, |frame| add(&mut hashes[0], frame))?;
        micro.push(&samples, |frame| add(&mut hashes[1], frame))?;
    }
    Ok(hashes)
}
