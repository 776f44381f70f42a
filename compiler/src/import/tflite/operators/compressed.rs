//! The operators that unpack constants. They run at build time.

use super::{MANY, Read, Reader, Reading, Source};
use crate::base::{Problem, limits};
use crate::import::tflite::schema::{Builtin, builtin};
use crate::ir::{ANY_TYPE, Tensor, volume};

pub const READERS: &[Reader] = &[
    // The tensor was expanded as it was read.
    Reader::new(builtin::DENSIFY, ANY_TYPE, |source| {
        let input = source.input(0);
        source.outputs[0].expect_type(&[input.dtype])?;
        Ok(Reading::Constant(input.shape.clone(), input.constant()?.to_vec()))
    })
    .note("Expanded at build time, as every sparse constant is"),
    Reader::new(Builtin { name: "TFLM_DECODE", ..builtin::CUSTOM }, ANY_TYPE, decode)
        .inputs(2, MANY)
        .outputs(1, MANY)
        .note("Lookup tables; expanded at build time"),
];

/// Each output has two inputs: its indices, and a header with the tables.
fn decode(source: &Source<'_>) -> Read {
    super::count(
        source.inputs.len(),
        (2 * source.outputs.len(), 2 * source.outputs.len()),
        "inputs",
    )?;
    let bytes: usize = source.outputs.iter().map(Tensor::bytes).sum();
    limits::check(bytes, limits::FOLDED_BYTES, "bytes of decoded constants")?;
    let decode = |(index, output)| {
        let [indices, tables] = [0, 1].map(|part| source.input(2 * index + part).constant());
        look_up(indices?, tables?, output).map_err(|problem| problem.on(output))
    };
    source.outputs.iter().enumerate().map(decode).collect::<Result<_, _>>().map(Reading::Constants)
}

fn look_up(indices: &[u8], ancillary: &[u8], output: &Tensor) -> Result<Vec<u8>, Problem> {
    let damaged = || Problem::malformed("its indices or tables do not fit its shape");
    let (&[method, version, _, _, table_version, format, entries, ..], tables) =
        ancillary.split_first_chunk::<16>().ok_or_else(damaged)?;
    if [method, version, table_version] != [0, 1, 1] {
        let what = format!(
            "compression method {method}, version {version}.{table_version}, is not supported"
        );
        return Err(Problem::new(
            what,
            "Compress it with lookup tables, or use the model from before compression.",
        ));
    }
    let (bits, size) = (usize::from(format & 7), output.dtype.bytes(1));
    let table_bytes = usize::from(entries) * size;
    if bits == 0
        || table_bytes == 0
        || indices.len() * 8 < output.elements() * bits
        || output.bytes() != output.elements() * size
    {
        return Err(damaged());
    }
    // Older files leave the axis of the tables at 0, and mean that of the scales.
    let axis = match usize::from(format >> 4) {
        0 if output.quantization.len() > 1 => output.quantized_axis,
        axis => axis,
    };
    let (count, run) = match tables.len() / table_bytes {
        1 => (1, 1),
        count if output.shape.get(axis) == Some(&count) => {
            (count, volume(&output.shape[axis + 1..]))
        }
        _ => return Err(damaged()),
    };
    let mut bytes = Vec::with_capacity(output.bytes());
    for element in 0..output.elements() {
        let bit = |at: usize| usize::from(indices[at / 8] >> (7 - at % 8) & 1);
        let index = (element * bits..).take(bits).fold(0, |index, at| index << 1 | bit(at));
        let table = &tables[element / run % count * table_bytes..][..table_bytes];
        bytes.extend(table.chunks(size).nth(index).ok_or_else(damaged)?);
    }
    Ok(bytes)
}
