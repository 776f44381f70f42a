//! Sparse constants, which are expanded as they are read.
//!
//! Each axis, and each axis of a block, is a level. A dense level has every index under each entry of the level
//! above. A compressed one lists the indices that it has, and where those of each entry start.

use super::Table;
use crate::base::{Problem, limits};
use crate::import::tflite::schema::{
    Field, dimension, dimension_type, index_vector, index_vector_type, sparsity,
};
use crate::ir::{Tensor, volume};

fn damaged() -> Problem {
    Problem::malformed("its sparse indices do not fit its shape")
}

/// The bytes of `tensor`, of which the file has these `values`.
pub fn expand(parameters: Table<'_>, tensor: &Tensor, values: &[u8]) -> Result<Vec<u8>, Problem> {
    let levels = parameters.tables(sparsity::DIM_METADATA)?;
    limits::check(levels.count(), 2 * limits::RANK, "levels of sparsity")?;
    let levels = levels.iter().collect::<Result<Vec<_>, _>>()?;
    let mut places = vec![0];
    for (&level, (length, step)) in levels.iter().zip(axes(parameters, &levels, tensor)?) {
        places = match level.get(dimension::FORMAT)? {
            dimension_type::DENSE => places
                .iter()
                .flat_map(|place| (0..length).map(move |index| place + index * step))
                .collect(),
            dimension_type::SPARSE_CSR => compressed(level, &places, length, step)?,
            _ => return Err(damaged()),
        };
    }
    let size = tensor.dtype.bytes(1);
    if values.len() != places.len() * size
        || tensor.bytes() != tensor.elements() * size
        || tensor.bytes() == 0
    {
        return Err(damaged());
    }
    let mut bytes = vec![0; tensor.bytes()];
    for (place, value) in places.into_iter().zip(values.chunks(size)) {
        bytes[place * size..][..size].copy_from_slice(value);
    }
    Ok(bytes)
}

/// The length of each level, and the elements from one of its indices to the next.
fn axes(
    parameters: Table<'_>,
    levels: &[Table<'_>],
    tensor: &Tensor,
) -> Result<Vec<(usize, usize)>, Problem> {
    let list = |field| {
        Ok::<_, Problem>(Vec::from_iter(
            parameters.numbers::<u32>(field)?.take(levels.len() + 1).map(|it| it as usize),
        ))
    };
    let (order, blocked) = (list(sparsity::TRAVERSAL_ORDER)?, list(sparsity::BLOCK_MAP)?);
    let is_permutation =
        order.len() == levels.len() && (0..order.len()).all(|axis| order.contains(&axis));
    if !is_permutation || order.len() != tensor.rank() + blocked.len() || tensor.elements() == 0 {
        return Err(damaged());
    }
    let mut axes = Vec::from_iter(
        (0..tensor.rank()).map(|axis| (tensor.shape[axis], volume(&tensor.shape[axis + 1..]))),
    );
    for axis in blocked {
        let level = order.iter().position(|&it| it == axes.len()).ok_or_else(damaged)?;
        let block = levels[level].get::<u32>(dimension::DENSE_SIZE)? as usize;
        let &(length, step) = axes[..tensor.rank()]
            .get(axis)
            .filter(|(length, _)| length.is_multiple_of(block))
            .ok_or_else(damaged)?;
        axes[axis] = (length / block, step * block);
        axes.push((block, step));
    }
    Ok(order.into_iter().map(|axis| axes[axis]).collect())
}

fn compressed(
    level: Table<'_>,
    places: &[usize],
    length: usize,
    step: usize,
) -> Result<Vec<usize>, Problem> {
    let starts = indices(level, dimension::ARRAY_SEGMENTS_TYPE, dimension::ARRAY_SEGMENTS)?;
    let indices = indices(level, dimension::ARRAY_INDICES_TYPE, dimension::ARRAY_INDICES)?;
    if starts.len() != places.len() + 1 {
        return Err(damaged());
    }
    let mut inner = Vec::new();
    for (place, ends) in places.iter().zip(starts.windows(2)) {
        let fits = |run: &&[usize]| run.len() <= length && run.iter().all(|&index| index < length);
        inner.extend(
            indices
                .get(ends[0]..ends[1])
                .filter(fits)
                .ok_or_else(damaged)?
                .iter()
                .map(|index| place + index * step),
        );
    }
    Ok(inner)
}

fn indices(level: Table<'_>, kind: Field, field: Field) -> Result<Vec<usize>, Problem> {
    let vector = level.table(field)?.unwrap_or_default();
    Ok(match level.get(kind)? {
        index_vector_type::INT32 => {
            vector.numbers::<u32>(index_vector::VALUES)?.map(|it| it as usize).collect()
        }
        index_vector_type::UINT16 => {
            vector.numbers::<u16>(index_vector::VALUES)?.map(usize::from).collect()
        }
        index_vector_type::UINT8 => {
            vector.numbers::<u8>(index_vector::VALUES)?.map(usize::from).collect()
        }
        _ => return Err(damaged()),
    })
}
