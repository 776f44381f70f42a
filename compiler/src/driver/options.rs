//! What to compile a model for.

use crate::audio::FrontEnd;
use crate::import::Choices;
use crate::stream::Hop;
use crate::target::Target;

/// What to compile a model for.
#[derive(Clone, Debug)]
pub struct Options {
    /// The chip.
    pub target: Target,
    /// What the model's file leaves open.
    pub choices: Choices,
    /// Whether the conversions at the model's ends are dropped.
    pub integer_io: bool,
    /// Whether the largest input arrives a row at a time.
    pub input_by_rows: bool,
    /// Whether to take a frame at a time.
    pub stream: Option<Hop>,
    /// What makes the input of audio samples.
    pub audio: Option<FrontEnd>,
    /// The most bytes for the arena and the state together.
    pub ram_budget: Option<usize>,
    /// The most bytes for the constants, the schedule and the code together.
    pub flash_budget: Option<usize>,
    /// Whether tensors share memory. Tests turn it off for a plan to compare with.
    pub aliasing: bool,
    /// Whether channels that never change are removed.
    pub remove_constant_channels: bool,
    /// Whether each layer's result is an output too, with all of its channels.
    pub taps: bool,
    /// Whether the graph is checked again after every pass, as it is in tests.
    pub check_passes: bool,
}

impl Options {
    /// The defaults for a target.
    pub fn new(target: impl Into<Target>) -> Self {
        Self {
            target: target.into(),
            choices: Choices::default(),
            integer_io: false,
            input_by_rows: false,
            stream: None,
            audio: None,
            ram_budget: None,
            flash_budget: None,
            aliasing: true,
            remove_constant_channels: true,
            taps: false,
            check_passes: cfg!(debug_assertions),
        }
    }
}
