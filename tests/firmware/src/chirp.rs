//! Runs an audio front end, on the host and on the device alike.

/// A hash of the frames that a module's front end gives for a rising sawtooth.
macro_rules! hash {
    ($module:path) => {{
        use $module as module;
        let (mut front_end, mut hash) = (module::FrontEnd::new(), 0u16);
        let result = (0..4000).step_by(100).try_for_each(|start| {
            let samples: [i16; 100] = core::array::from_fn(|at| (start + at).pow(2) as i16 / 4);
            front_end.push(&samples, |frame| {
                hash = frame
                    .iter()
                    .fold(hash, |sum, &it| sum.wrapping_mul(31).wrapping_add(it as u16));
            })
        });
        result.map(|()| hash)
    }};
}
pub(crate) use hash;
