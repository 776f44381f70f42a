use core::ffi::CStr;
use core::fmt;

/// Why a slot cannot be used. Nothing in it has run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum Refusal {
    /// Nothing has been written.
    Erased = 1,
    /// It starts with something else than an image.
    Foreign,
    /// The image's format is newer than this release.
    Format,
    /// The image's end is missing, or lies outside the slot.
    Incomplete,
    /// The checksum differs.
    Damaged,
    /// The image was exported for another address.
    Address,
    /// For another core.
    Core,
    /// For another float ABI.
    FloatAbi,
    /// Without the strict alignment that the firmware asks for.
    Alignment,
    /// The model needs a larger arena.
    Arena,
    /// It needs more state.
    State,
    /// It needs more stack.
    Stack,
    /// Its inputs are not those that the firmware writes.
    Inputs,
    /// Its outputs are not those that the firmware reads.
    Outputs,
}

impl Refusal {
    #[doc(hidden)]
    pub const ALL: [Self; 14] = [
        Self::Erased,
        Self::Foreign,
        Self::Format,
        Self::Incomplete,
        Self::Damaged,
        Self::Address,
        Self::Core,
        Self::FloatAbi,
        Self::Alignment,
        Self::Arena,
        Self::State,
        Self::Stack,
        Self::Inputs,
        Self::Outputs,
    ];

    #[doc(hidden)]
    pub const fn reason(self) -> &'static CStr {
        match self {
            Self::Erased => c"the slot is erased",
            Self::Foreign => c"the slot holds no model",
            Self::Format => c"the image's format is unknown to this firmware",
            Self::Incomplete => c"the image is half written, or longer than the slot",
            Self::Damaged => c"the image is damaged",
            Self::Address => c"the image is for another address",
            Self::Core => c"the image is for another core",
            Self::FloatAbi => c"the image is for another float ABI",
            Self::Alignment => c"the image makes unaligned accesses",
            Self::Arena => c"the model needs a larger arena",
            Self::State => c"the model needs more state",
            Self::Stack => c"the model needs more stack",
            Self::Inputs => c"the model has other inputs",
            Self::Outputs => c"the model has other outputs",
        }
    }
}

impl fmt::Display for Refusal {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(self.reason().to_str().unwrap_or_default())
    }
}

impl core::error::Error for Refusal {}
