use dunnock_core::TensorInfo;

/// How floats are passed and computed, as `dunnock export --float-abi` says it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub enum FloatAbi {
    /// No FPU.
    Soft = 0,
    /// An FPU, with floats passed as without one.
    Softfp = 1,
    /// An FPU.
    Hard = 2,
}

/// What firmware has for a model, and what it expects of one.
#[derive(Clone, Copy, Debug)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Firmware<'a> {
    pub(super) core: &'a str,
    pub(super) float_abi: FloatAbi,
    pub(super) strict_align: bool,
    /// The arena, the state and the stack.
    pub(super) memory: [usize; 3],
    pub(super) inputs: &'a [TensorInfo<'a>],
    pub(super) outputs: &'a [TensorInfo<'a>],
}

impl<'a> Firmware<'a> {
    /// For a core such as `"cortex-m4"`. The float ABI is hard on an `eabihf` target, and otherwise soft.
    pub const fn new(core: &'a str) -> Self {
        let float_abi = if cfg!(target_abi = "eabihf") { FloatAbi::Hard } else { FloatAbi::Soft };
        Self { core, float_abi, strict_align: false, memory: [0; 3], inputs: &[], outputs: &[] }
    }

    /// Replaces the target's float ABI.
    pub const fn float_abi(self, float_abi: FloatAbi) -> Self {
        Self { float_abi, ..self }
    }

    /// Takes only images that were exported with `--strict-align`.
    pub const fn strict_align(self) -> Self {
        Self { strict_align: true, ..self }
    }

    /// The bytes that a model may have of each.
    pub const fn memory(self, arena: usize, state: usize, stack: usize) -> Self {
        Self { memory: [arena, state, stack], ..self }
    }

    /// The inputs that the firmware writes. A model must have just these types and shapes. It must
    /// have a descriptor's quantization too if that has one, and its name if there are several.
    pub const fn inputs(self, inputs: &'a [TensorInfo<'a>]) -> Self {
        Self { inputs, ..self }
    }

    /// The same for the outputs that it reads.
    pub const fn outputs(self, outputs: &'a [TensorInfo<'a>]) -> Self {
        Self { outputs, ..self }
    }
}
