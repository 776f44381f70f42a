//! A detector's settings, from the manifest that microWakeWord writes beside a model.

/// ESPHome waits for so many frames after a word.
const FRAMES_OFF: usize = 100;

pub struct Detector {
    /// The scores that are averaged.
    pub window: usize,
    pub threshold: f32,
    /// The milliseconds from one frame to the next, if the manifest says.
    pub frame_step: Option<f64>,
}

impl Detector {
    pub const FILE_BYTES: usize = 1 << 20;

    pub fn parse(file: &[u8]) -> Result<Self, String> {
        let text = str::from_utf8(file).map_err(|_| "this is not UTF-8 text. Save it as that")?;
        let json = jzon::parse(text.trim_start_matches('\u{feff}'))
            .map_err(|error| format!("this is no JSON: {error}. Give the model's manifest"))?;
        let settings = &json["micro"];
        let wanted =
            |key, what| format!("`micro.{key}` must be {what}, as in a microWakeWord manifest");
        let cutoff = settings["probability_cutoff"].as_f64().filter(|it| (0.0..=1.0).contains(it));
        let cutoff = cutoff.ok_or_else(|| wanted("probability_cutoff", "a number from 0 to 1"))?;
        // The second is its name in the first version.
        let window = ["sliding_window_size", "sliding_window_average_size"]
            .iter()
            .find_map(|&key| settings[key].as_usize());
        let window = window.filter(|it| (1..=1000).contains(it));
        Ok(Self {
            window: window
                .ok_or_else(|| wanted("sliding_window_size", "a whole number from 1 to 1000"))?,
            // ESPHome holds scores of 256 steps against a cutoff of 255.
            threshold: (cutoff * 255.0).floor() as f32 / 256.0,
            frame_step: settings["feature_step_size"].as_f64(),
        })
    }

    /// The scores to ignore after a word, at a `hop` of so many frames.
    pub fn hold_off(hop: usize) -> usize {
        FRAMES_OFF.div_ceil(hop)
    }
}
