//! Why a model was not compiled.

use std::collections::BTreeMap;
use std::fmt;

/// Why a model was not compiled. It prints every problem with its place and remedy, through
/// `Debug` too, so that a build script can return it from `main`.
pub struct Error(Box<Cause>);

/// What is behind an [`Error`].
#[derive(Debug)]
pub enum Cause {
    /// A file, an option or the environment is wrong. The text says what to do.
    Setup(String),
    /// The file is no readable `.tflite` model.
    Unreadable(String),
    /// The model was read, and cannot be compiled.
    Refused {
        /// How often the file holds each operator.
        operators: BTreeMap<String, usize>,
        /// Everything that is wrong with it.
        problems: Vec<Problem>,
    },
    /// No plan fits the RAM budget.
    RamBudget {
        /// The bytes asked for.
        budget: usize,
        /// The least budget that works.
        smallest: usize,
        /// The layers that hold the peak of the smallest plan.
        peak: Vec<Origin>,
        /// Whether floats that the model only converts from or to take a large part of that.
        has_float_ends: bool,
    },
    /// The constants, the schedule and the code do not fit the flash budget.
    FlashBudget {
        /// The bytes asked for.
        budget: usize,
        /// The least budget that works.
        smallest: usize,
    },
    /// A check of the graph or of the plan found a fault of the compiler's own.
    Internal(String),
}

impl Error {
    /// What went wrong, for tools.
    #[doc(hidden)]
    pub fn cause(&self) -> &Cause {
        &self.0
    }
}

impl From<Cause> for Error {
    fn from(cause: Cause) -> Self {
        Self(Box::new(cause))
    }
}

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &*self.0 {
            Cause::Setup(text) | Cause::Unreadable(text) => formatter.write_str(text),
            Cause::Refused { problems, .. } => {
                let plural = if problems.len() == 1 { "" } else { "s" };
                write!(formatter, "the model has {} problem{plural}:", problems.len())?;
                problems.iter().try_for_each(|problem| write!(formatter, "\n- {problem}"))
            }
            Cause::RamBudget { budget, smallest, peak, has_float_ends } => {
                write!(
                    formatter,
                    "the model does not fit a RAM budget of {budget} bytes: the smallest budget \
                     that works is {smallest} bytes. Raise the budget, or "
                )?;
                if *has_float_ends {
                    return formatter.write_str(
                        "drop the floats at the model's ends with `Build::integer_io` or `--integer-io`",
                    );
                }
                let peak: Vec<_> = peak.iter().map(Origin::to_string).collect();
                write!(
                    formatter,
                    "shrink what holds the peak: {}",
                    if peak.is_empty() { "the inputs and outputs".into() } else { peak.join(", ") }
                )
            }
            Cause::FlashBudget { budget, smallest } => write!(
                formatter,
                "the model does not fit a flash budget of {budget} bytes: the smallest budget that \
                 works is {smallest} bytes, for its constants, schedule and code. Raise the budget, \
                 or use fewer weights or layers"
            ),
            Cause::Internal(text) => write!(
                formatter,
                "dunnock found a fault of its own and stopped: {text}. Please report this, with the model"
            ),
        }
    }
}

impl fmt::Debug for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, formatter)
    }
}

impl std::error::Error for Error {}

/// An operator's place in the model file.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Origin {
    /// The builtin's name, or the custom operator's with control characters escaped.
    pub operator: String,
    /// The index of its subgraph.
    pub subgraph: usize,
    /// Its index in that subgraph.
    pub index: usize,
}

impl fmt::Display for Origin {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{} (operator {}", self.operator, self.index)?;
        match self.subgraph {
            0 => formatter.write_str(")"),
            subgraph => write!(formatter, " of subgraph {subgraph})"),
        }
    }
}

/// One reason to refuse a model.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Problem {
    /// The operator, unless the problem is the whole model's. The importer fills it in.
    pub origin: Option<Box<Origin>>,
    /// The tensor's name, as it is in the file.
    pub tensor: Option<String>,
    /// What is wrong, as a clause in lower case.
    pub what: String,
    /// What to do about it, as a sentence.
    pub remedy: String,
    /// Set where the importer of a format can give a better remedy.
    pub topic: Option<Topic>,
}

/// A kind of problem whose remedy lies with the tool that wrote the model.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Topic {
    Quantization,
}

impl Problem {
    pub(crate) fn new(what: impl Into<String>, remedy: impl Into<String>) -> Self {
        Self { origin: None, tensor: None, what: what.into(), remedy: remedy.into(), topic: None }
    }

    /// Something that no converter writes.
    pub(crate) fn malformed(what: impl Into<String>) -> Self {
        Self::new(what, "The file is damaged or was edited wrongly; convert the model again.")
    }

    /// Quantization or types that a current converter would have got right.
    pub(crate) fn quantization(what: impl Into<String>) -> Self {
        let problem = Self::new(what, "Quantize the model again, to integers throughout.");
        Self { topic: Some(Topic::Quantization), ..problem }
    }

    /// Names the tensor that the problem concerns.
    pub(crate) fn on(self, name: impl AsRef<str>) -> Self {
        Self { tensor: Some(name.as_ref().to_owned()), ..self }
    }

    pub(crate) fn at(self, origin: &Origin) -> Self {
        Self { origin: self.origin.or_else(|| Some(Box::new(origin.clone()))), ..self }
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let origin = self.origin.iter().map(ToString::to_string);
        let tensor = self.tensor.iter().map(|name| format!("tensor {name:?}"));
        let place: Vec<_> = origin.chain(tensor).collect();
        if !place.is_empty() {
            write!(formatter, "{}: ", place.join(", "))?;
        }
        write!(formatter, "{}. {}", self.what, self.remedy)
    }
}
