//! `dunnock::slot`, for C.

use core::ffi::{CStr, c_char};
use core::mem::MaybeUninit;
use core::ptr;

use dunnock::slot::{self, Image, Refusal};
use dunnock::{Affine, DType, Fault, Quantization, TensorInfo};

use crate::{aligned, borrow, values};

/// `dunnock_port`.
#[repr(C)]
struct Port {
    name: *const c_char,
    dtype: u32,
    shape: *const usize,
    rank: usize,
    units: Affine,
}

/// `dunnock_firmware`.
#[repr(C)]
pub struct Firmware {
    arena: *mut u8,
    arena_bytes: usize,
    state: *mut u8,
    state_bytes: usize,
    stack_bytes: usize,
    inputs: *const Port,
    input_count: usize,
    outputs: *const Port,
    output_count: usize,
}

/// `dunnock_slot`.
#[repr(C)]
pub struct Slot {
    /// [`OPEN`] says that the rest holds something.
    mark: u32,
    arena: *mut u8,
    slot: MaybeUninit<slot::Slot<'static>>,
}

const OPEN: u32 = u32::from_le_bytes(*b"open");
const _: () = assert!(size_of::<Slot>() <= size_of::<[usize; 20]>());

/// One that is malformed fits no model.
fn describe(port: &Port) -> TensorInfo<'_> {
    // SAFETY: the header asks for a string or null, and for so many lengths.
    let name = (!port.name.is_null()).then(|| unsafe { CStr::from_ptr(port.name) }.to_str().ok());
    let dtype = DType::ALL.get(port.dtype as usize).copied();
    let (dtype, shape) =
        dtype.zip(unsafe { values(port.shape, port.rank) }.ok()).unwrap_or((DType::Int4, &[]));
    let info = TensorInfo::new(name.flatten().unwrap_or_default(), dtype, shape);
    if port.units.scale.to_bits() == 0 {
        info
    } else {
        info.quantized(Quantization::PerTensor(port.units))
    }
}

/// `built` is what the library was exported for.
pub unsafe fn check<'a>(
    flash: *const u8,
    bytes: usize,
    address: usize,
    firmware: *const Firmware,
    built: slot::Firmware<'_>,
) -> Result<Image<'a>, Refusal> {
    let flash = unsafe { values(flash, bytes) }.or(Err(Refusal::Foreign))?;
    let own = unsafe { firmware.as_ref() }.ok_or(Refusal::Arena)?;
    unsafe { aligned(own.arena, own.arena_bytes) }.or(Err(Refusal::Arena))?;
    let inputs = unsafe { values(own.inputs, own.input_count) }.or(Err(Refusal::Inputs))?;
    let outputs = unsafe { values(own.outputs, own.output_count) }.or(Err(Refusal::Outputs))?;
    let built = built.memory(own.arena_bytes, own.state_bytes, own.stack_bytes);
    Image::check_with(
        flash,
        address,
        &built,
        [inputs, outputs].map(|ports| ports.iter().map(describe)),
    )
}

pub unsafe fn report(image: Result<Image<'_>, Refusal>, version: *mut u32) -> i32 {
    if let (Ok(image), Ok(version)) = (image, unsafe { borrow(version) }) {
        *version = image.version();
    }
    image.map_or_else(|refusal| refusal as i32, |_| 0)
}

pub unsafe fn open(
    slot: *mut Slot,
    image: Result<Image<'static>, Refusal>,
    firmware: *const Firmware,
) -> i32 {
    let open = || {
        let slot = unsafe { borrow(slot) }.or(Err(Refusal::State))?;
        slot.mark = 0;
        // SAFETY: an image was checked against it, and the header asks for one that is genuine.
        let (image, own) = (image?, unsafe { &*firmware });
        let state = unsafe { aligned(own.state, own.state_bytes) }.or(Err(Refusal::State))?;
        *slot = Slot {
            mark: OPEN,
            arena: own.arena,
            slot: MaybeUninit::new(unsafe { image.open_with(state) }?),
        };
        Ok(())
    };
    open().map_or_else(|refusal: Refusal| refusal as i32, |()| 0)
}

pub unsafe fn opened<'a>(slot: *mut Slot) -> Result<(&'a mut slot::Slot<'static>, *mut u8), Fault> {
    let slot =
        Some(unsafe { borrow(slot) }?).filter(|slot| slot.mark == OPEN).ok_or(Fault::Sequence)?;
    // SAFETY: `open` set the mark along with it.
    Ok((unsafe { slot.slot.assume_init_mut() }, slot.arena))
}

pub unsafe fn run(slot: *mut Slot) -> i32 {
    // SAFETY: `check` found the arena to be aligned and large enough.
    unsafe { opened(slot).map_or_else(Fault::code, |(slot, arena)| slot.invoke_at(arena)) }
}

/// Where a tensor lies, or null. Its map goes to `units`, unless that is null.
pub unsafe fn tensor(slot: *mut Slot, is_input: bool, index: usize, units: *mut Affine) -> *mut u8 {
    let find = || {
        let (slot, arena) = unsafe { opened(slot) }?;
        let port = if is_input { slot.image().input(index) } else { slot.image().output(index) }?;
        if let Ok(units) = unsafe { borrow(units) } {
            *units = port.affine().unwrap_or(Affine::new(0.0, 0));
        }
        Ok::<_, Fault>(arena.wrapping_add(port.offset()))
    };
    find().unwrap_or(ptr::null_mut())
}

pub fn reason(code: i32) -> *const c_char {
    let refusal = Refusal::ALL.iter().find(|&&refusal| refusal as i32 == code);
    refusal.map_or(c"no refusal", |refusal| refusal.reason()).as_ptr()
}
