//! Custom operators that are C functions.

use core::mem::MaybeUninit;
use core::ptr;

use dunnock::generated::kernels::base::{MAX_INPUTS, MAX_OUTPUTS};
pub use dunnock::generated::kernels::general::control::custom::Tensors;
use dunnock::{Affine, Fault, Quantization, TensorInfo};

/// `dunnock_tensor`.
#[repr(C)]
pub struct Tensor {
    data: *mut u8,
    bytes: usize,
    shape: *const usize,
    rank: usize,
    units: *const Affine,
    unit_count: usize,
    quantized_axis: usize,
    dtype: u32,
}

/// `dunnock_operator`.
pub type Function =
    unsafe extern "C" fn(*const Tensor, usize, *const Tensor, usize, *const u8, usize) -> i32;

fn describe(info: &'static TensorInfo<'static>, data: *mut u8) -> Tensor {
    let (units, unit_count, quantized_axis) = match &info.quantization {
        Quantization::PerTensor(affine) => (ptr::from_ref(affine), 1, 0),
        Quantization::PerAxis { axis, channels } => (channels.as_ptr(), channels.len(), *axis),
        _ => (ptr::null(), 0, 0),
    };
    let (shape, rank, dtype) = (info.shape.as_ptr(), info.shape.len(), info.dtype as u32);
    Tensor { data, bytes: info.bytes(), shape, rank, units, unit_count, quantized_axis, dtype }
}

#[inline(never)]
pub fn call(
    function: Function,
    tensors: &mut Tensors<'_, '_>,
    options: &[u8],
) -> Result<(), Fault> {
    let [read, written] = tensors.infos();
    let mut inputs = [const { MaybeUninit::<Tensor>::uninit() }; MAX_INPUTS];
    let mut outputs = [const { MaybeUninit::<Tensor>::uninit() }; MAX_OUTPUTS];
    for (index, (tensor, info)) in inputs.iter_mut().zip(read).enumerate() {
        tensor.write(describe(info, tensors.input_bytes(index)?.as_ptr().cast_mut()));
    }
    for (index, (tensor, info)) in outputs.iter_mut().zip(written).enumerate() {
        tensor.write(describe(info, tensors.output_bytes(index)?.as_mut_ptr()));
    }
    let (inputs, outputs) = (inputs.as_ptr().cast(), outputs.as_ptr().cast());
    // SAFETY: the header declares the function with this type, and so many tensors are filled in.
    Fault::from_code(unsafe {
        function(inputs, read.len(), outputs, written.len(), options.as_ptr(), options.len())
    })
}
