//! Front ends by the name and the arguments that their training library gives them.

use std::f64::consts::LN_10;

use super::keys::Keys;

const NAMES: [&str; 7] = [
    "micro-speech",
    "micro-wake-word",
    "librosa",
    "torchaudio",
    "speech-commands",
    "tf-signal",
    "edge-impulse-mfe",
];

const MICRO: &str = "
    kind = 'micro'
    sample_rate = 16000
    frame = 480
    channels = 40
    low_hz = 125
    high_hz = 7500
    smoothing_bits = 10
    even_smoothing = 0.025
    odd_smoothing = 0.06
    min_signal_remaining = 0.05
    pcan_strength = 0.95
    pcan_offset = 80
    pcan_gain_bits = 21
    log_shift = 6
";

/// Puts the plain keys in place of `preset` and its arguments. Those that the file has itself stay.
pub fn expand(keys: &mut Keys) -> Result<(), String> {
    let text = match keys.optional("preset", |keys, key| keys.choice(key, &NAMES))? {
        None => return Ok(()),
        Some("micro-speech") => format!("{MICRO}hop = 320\ntables = 'tensorflow'"),
        Some("micro-wake-word") => format!("{MICRO}hop = 160\ntables = 'tflite-micro'"),
        Some("librosa") => librosa(keys)?,
        Some("torchaudio") => torchaudio(keys)?,
        Some("tf-signal") => tf_signal(keys)?,
        Some("edge-impulse-mfe") => edge_impulse(keys)?,
        Some(_) => speech_commands(keys)?,
    };
    keys.add_defaults(&text)
}

fn whole_or(keys: &mut Keys, key: &'static str, default: usize) -> Result<usize, String> {
    Ok(keys.optional(key, |keys, key| keys.whole(key, 1..=1_000_000))?.unwrap_or(default))
}

/// What librosa and torchaudio share. Their MFCCs are of decibels, and have an orthonormal DCT.
fn decibels_and_cepstra(keys: &mut Keys) -> Result<String, String> {
    let cepstra = keys.optional("n_mfcc", |keys, key| keys.whole(key, 1..=512))?;
    let mut text = "kind = 'mel'\nwindow = 'hann'\npower = 2\n".to_owned();
    if keys.flag("decibels")? || cepstra.is_some() {
        text += &format!("log_scale = {}\nmin = -100\n", 10.0 / LN_10);
    }
    text.extend(cepstra.map(|count| format!("cepstra = {count}\northonormal = true\n")));
    Ok(text)
}

/// `librosa.feature.melspectrogram` and `mfcc`
fn librosa(keys: &mut Keys) -> Result<String, String> {
    let (rate, fft) = (whole_or(keys, "sr", 22050)?, whole_or(keys, "n_fft", 2048)?);
    Ok(format!(
        "sample_rate = {rate}\nfft = {fft}\nframe = {}\nhop = {}\nchannels = {}\nlow_hz = {:?}\nhigh_hz = {:?}
        filters = '{}'\nunit_area = true\n{}",
        whole_or(keys, "win_length", fft)?,
        whole_or(keys, "hop_length", 512)?,
        whole_or(keys, "n_mels", 128)?,
        keys.real_or("fmin", 0.0)?,
        keys.real_or("fmax", rate as f64 / 2.0)?,
        if keys.flag("htk")? { "htk" } else { "slaney" },
        decibels_and_cepstra(keys)?,
    ))
}

/// `torchaudio.transforms.MelSpectrogram` and `MFCC`
fn torchaudio(keys: &mut Keys) -> Result<String, String> {
    let (rate, fft) = (whole_or(keys, "sample_rate", 16000)?, whole_or(keys, "n_fft", 400)?);
    let frame = whole_or(keys, "win_length", fft)?;
    Ok(format!(
        "sample_rate = {rate}\nfft = {fft}\nframe = {frame}\nhop = {}\nchannels = {}\nlow_hz = {:?}\nhigh_hz = {:?}
        filters = '{}'\nunit_area = {}\n{}",
        whole_or(keys, "hop_length", frame / 2)?,
        whole_or(keys, "n_mels", 128)?,
        keys.real_or("f_min", 0.0)?,
        keys.real_or("f_max", (rate / 2) as f64)?,
        keys.optional("mel_scale", |keys, key| keys.choice(key, &["htk", "slaney"]))?.unwrap_or("htk"),
        keys.optional("norm", |keys, key| keys.choice(key, &["slaney"]))?.is_some(),
        decibels_and_cepstra(keys)?,
    ))
}

/// TensorFlow's `AudioSpectrogram` with squared magnitudes, and then `Mfcc`, which takes their root.
fn speech_commands(keys: &mut Keys) -> Result<String, String> {
    let frame = keys.whole("window_size", 16..=super::LONGEST)?;
    Ok(format!(
        "kind = 'mel'\nsample_rate = 16000\nframe = {frame}\nfft = {}\nhop = {}\nwindow = 'hann'\npower = 1
        filters = 'speech-commands'\nchannels = {}\nlow_hz = {:?}\nhigh_hz = {:?}
        log_scale = 1\nmin = {}\ncepstra = {}",
        frame.next_power_of_two(),
        keys.whole("stride", 1..=1 << 20)?,
        whole_or(keys, "filterbank_channel_count", 40)?,
        keys.real_or("lower_frequency_limit", 20.0)?,
        keys.real_or("upper_frequency_limit", 4000.0)?,
        -12.0 * LN_10,
        whole_or(keys, "dct_coefficient_count", 13)?,
    ))
}

/// The magnitudes of `tf.signal.stft`. With `num_mel_bins`, the logarithms of its mel bands, and with
/// `num_mfccs` the first of their cepstra.
fn tf_signal(keys: &mut Keys) -> Result<String, String> {
    let frame = keys.whole("frame_length", 16..=super::LONGEST)?;
    // Its periodic window is symmetric for an odd frame.
    let mut text = format!(
        "kind = 'mel'\nframe = {frame}\nhop = {}\nfft = {}\nwindow = 'hann'\nsymmetric = {}\npower = 1\n",
        keys.whole("frame_step", 1..=1 << 20)?,
        whole_or(keys, "fft_length", frame.next_power_of_two())?,
        frame % 2 == 1,
    );
    if let Some(channels) = keys.optional("num_mel_bins", |keys, key| keys.whole(key, 1..=512))? {
        text += &format!(
            "filters = 'tensorflow'\nchannels = {channels}\nlow_hz = {:?}\nhigh_hz = {:?}\nlog_scale = 1\nlog_add = 1e-6\n",
            keys.real_or("lower_edge_hertz", 125.0)?,
            keys.real_or("upper_edge_hertz", 3800.0)?,
        );
        let cepstra = keys.optional("num_mfccs", |keys, key| keys.whole(key, 1..=512))?;
        text.extend(cepstra.map(|count| format!("cepstra = {count}")));
    }
    Ok(text)
}

/// Version 4 of Edge Impulse's MFE block, which cuts a frame to the transform.
fn edge_impulse(keys: &mut Keys) -> Result<String, String> {
    let (rate, fft) = (whole_or(keys, "sampling_freq", 16000)?, whole_or(keys, "fft_length", 256)?);
    let mut samples =
        |key, seconds| keys.real_or(key, seconds).map(|it| (it * rate as f64).round() as usize);
    let (frame, hop) = (samples("frame_length", 0.02)?.min(fft), samples("frame_stride", 0.01)?);
    let floor =
        keys.optional("noise_floor_db", |keys, key| keys.real(key, -200.0..=0.0))?.unwrap_or(-52.0);
    let high = Some(keys.real_or("high_frequency", 0.0)?).filter(|&hertz| hertz != 0.0);
    Ok(format!(
        "kind = 'mel'\nsample_rate = {rate}\nframe = {frame}\nhop = {hop}\nfft = {fft}\nwindow = 'none'\npower = 2
        gain = {:?}\npreemphasis = 0.98\nfilters = 'speechpy'\nchannels = {}\nlow_hz = {:?}\nhigh_hz = {:?}
        log_scale = {:?}\nlog_offset = {:?}\nmin = 0\nmax = 1",
        1.0 / 32768.0 / (fft as f64).sqrt(),
        whole_or(keys, "num_filters", 40)?,
        keys.real_or("low_frequency", 0.0)?,
        high.unwrap_or(rate as f64 / 2.0),
        10.0 / LN_10 / (12.0 - floor),
        -floor / (12.0 - floor),
    ))
}
