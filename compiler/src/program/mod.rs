//! A compiled model, as the emitter, the executor and the command line see it.

mod audio;
mod executor;
mod footprint;

use std::collections::{BTreeMap, HashMap};
use std::ops::Range;

pub use audio::{Audio, Encoding};
use dunnock_core::{Affine, DType};

pub use executor::{Event, Executor};
pub use footprint::Footprint;

use crate::base::Origin;
use crate::import::Difference;
use crate::ir::Rows;
use crate::plan::{Checker, Plan};
use crate::stream::Stream;
use crate::target::Target;

/// A compiled model.
#[derive(Clone)]
pub struct Program {
    /// What it was compiled for.
    pub target: Target,
    /// The inputs, in the subgraph's order. They do not overlap.
    pub inputs: Vec<Port>,
    /// The outputs, in the subgraph's order. They may overlap each other and the inputs.
    pub outputs: Vec<Port>,
    /// The layers whose results are the last outputs, if [`Options::taps`](crate::tooling::Options::taps) asks for those.
    pub taps: Vec<Tap>,
    /// What runs, in order. An operator that was folded, merged or needs no work has no layer.
    pub layers: Vec<LayerInfo>,
    /// How often the file holds each operator.
    pub operators: BTreeMap<String, usize>,
    /// What the passes removed or changed, in sentences.
    pub notes: Vec<String>,
    /// The operators on which TFLM's results are wrong, and these are not.
    pub differences: Vec<Difference>,
    /// An LSTM that takes several steps in a run, if nobody has said what it starts each run from. It
    /// keeps its state, which is good enough for one run and for measuring.
    pub undecided_lstm: Option<Origin>,
    /// The files of weights that belong to the model, relative to its folder.
    pub other_files: Vec<std::path::PathBuf>,
    /// The input that arrives by rows, if one does.
    pub rows: Option<Rows>,
    /// How it takes frames, if it streams. Its input is then what one run takes.
    pub stream: Option<Stream>,
    /// What makes those frames of samples.
    pub audio: Option<Audio>,
    /// The memory and the schedule.
    pub plan: Plan,
    /// The planner's estimate of one inference, as in a [`TradeOff`].
    pub estimated_cycles: f64,
    /// What the plan has been checked with.
    pub checker: Checker,
}

impl Program {
    /// Bounds on the flash and the stack that it takes in a release build.
    pub fn footprint(&self) -> Footprint {
        let inputs = self.inputs.iter().map(|port| &port.span);
        let footprint = Footprint::of(&self.plan, &self.layers, inputs, self.target);
        match &self.stream {
            Some(_) => {
                footprint.with_stream(self.audio.as_ref(), self.inputs[0].dtype, self.target)
            }
            None => footprint,
        }
    }

    /// What lasts between runs: the model's state, and a stream's frames and front end.
    pub fn state_bytes(&self) -> usize {
        let frames = self.stream.as_ref().map(|stream| stream.buffer_bytes(self.inputs[0].dtype));
        self.plan.state.len()
            + frames.map_or(0, |frames| frames + self.audio.as_ref().map_or(0, Audio::state_bytes))
    }

    /// That and the arena, which is what a RAM budget limits.
    pub fn ram_bytes(&self) -> usize {
        self.plan.arena_bytes + self.state_bytes()
    }

    /// The runs at the start of a stream whose results and faults count for nothing.
    pub fn warm_ups(&self) -> usize {
        self.stream.as_ref().map_or(0, Stream::warm_ups)
    }

    /// Why the program must not run more than once, if it has an [`undecided_lstm`](Self::undecided_lstm).
    /// The text ends with `reset` and `keep`, which say how to choose.
    pub fn lstm_question(&self, reset: &str, keep: &str) -> Option<String> {
        let origin = self.undecided_lstm.as_ref()?;
        Some(format!(
            "the file does not say what {origin} starts each run from, and the answers depend on it. Choose one:\n\
             - {reset} if each input is a whole sequence, which is how Keras trains an LSTM by default\n\
             - {keep} if each input continues the one before, as with `stateful=True`. TensorFlow Lite Micro always does this"
        ))
    }

    /// The indices of each operator's layers, in the order of running. One in a loop has several.
    pub fn layers_by_operator(&self) -> Vec<Vec<usize>> {
        let mut groups = HashMap::<_, Vec<_>>::new();
        for (index, layer) in self.layers.iter().enumerate() {
            groups.entry(&layer.origin).or_default().push(index);
        }
        let mut groups = Vec::from_iter(groups.into_values());
        groups.sort_unstable();
        groups
    }
}

/// An input or output of a model.
#[derive(Clone, Debug, PartialEq)]
pub struct Port {
    /// The name in the model's signature, or else the tensor's. Any text can occur.
    pub name: String,
    /// The type of the elements, which is never int4.
    pub dtype: DType,
    /// The length of each axis.
    pub shape: Vec<usize>,
    /// How the elements map to real values.
    pub quantization: Option<Affine>,
    /// For floats that the model quantizes first or dequantizes last, the integers' type and map.
    pub quantized_as: Option<(DType, Affine)>,
    /// Where it lies in the arena, aligned to its type. It is empty for an input that arrives by rows.
    pub span: Range<usize>,
}

impl Port {
    /// The size of the values.
    pub fn bytes(&self) -> usize {
        self.dtype.bytes(self.shape.iter().product())
    }
}

/// A layer whose result has been made an output.
#[derive(Clone, Debug)]
pub struct Tap {
    /// Where it is in the file.
    pub origin: Origin,
    /// What it computes, in a word that is the same for every format.
    pub kind: &'static str,
}

/// An operator that runs.
#[derive(Clone, Debug)]
pub struct LayerInfo {
    /// Where it is in the file.
    pub origin: Origin,
    /// Its first output's name. Any text can occur.
    pub name: String,
    /// Its first output's type.
    pub dtype: DType,
    /// Its first output's shape, less any channels that were removed.
    pub shape: Vec<usize>,
    /// The layers whose results it reads.
    pub sources: Vec<usize>,
    /// The kernels that compute it, such as `weighted::Conv`.
    pub kernels: Vec<String>,
    /// Whether it takes a general kernel on a core that has tuned ones for the operator.
    pub general: bool,
    /// Whether it takes a notable share of the time, and over twice what is usual for its work.
    pub slow: bool,
    /// Its multiply-accumulates.
    pub macs: u64,
    /// The planner's estimate of its time, in cycles.
    pub estimated_cycles: f64,
    /// The bytes of its constants that no earlier layer uses.
    pub constant_bytes: usize,
    /// The arena bytes in use while it runs.
    pub live_bytes: usize,
    /// Whether it runs band by band together with other layers.
    pub fused: bool,
}

/// One plan on the curve of RAM against time.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct TradeOff {
    /// The arena and the state.
    pub ram_bytes: usize,
    /// The planner's estimate of one inference, with what reading the weights again for each band
    /// costs on a typical chip.
    pub estimated_cycles: f64,
}

/// What RAM buys.
#[derive(Clone, Debug, PartialEq)]
pub struct TradeOffs {
    /// From the smallest plan to the fastest. Each is faster than those before it.
    pub curve: Vec<TradeOff>,
    /// The plan without a RAM budget, if it fits the flash budget.
    pub default: Option<TradeOff>,
}
