//! Where a file keeps its samples.

use dunnock_cli::harness::Sample;

/// Where a file keeps its samples. The outputs keep theirs likewise.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum SampleAxis {
    /// There is just one.
    None,
    /// Along the tensor's own first axis, which has this length.
    Batch(usize),
    /// Along an axis before the tensor's.
    Leading,
}

/// One tensor's values in every sample.
pub struct Series {
    pub bytes: Vec<u8>,
    pub samples: usize,
    pub axis: SampleAxis,
    /// Whether the file has real values that the tensor's integers cannot stand for.
    pub between_steps: bool,
}

/// Regroups series that are all `samples` long by sample.
pub fn transpose(series: &[Series], samples: usize) -> Vec<Sample> {
    let part = |series: &Series, index: usize| {
        let size = series.bytes.len() / samples;
        series.bytes[index * size..][..size].to_vec()
    };
    (0..samples).map(|index| series.iter().map(|series| part(series, index)).collect()).collect()
}

/// How many tensors of shape `tensor` an array of shape `array` holds, and along which axis.
pub fn find_samples(array: &[usize], tensor: &[usize]) -> Option<(usize, SampleAxis)> {
    // Axes of length 1 and flattening leave the order of values alone; any other reshape is more
    // likely a transposed array.
    let long_axes = |shape: &[usize]| Vec::from_iter(shape.iter().copied().filter(|&n| n != 1));
    let is_one = |shape: &[usize]| {
        long_axes(shape) == long_axes(tensor)
            || long_axes(shape) == [tensor.iter().product::<usize>()]
    };
    match (array, tensor) {
        ([samples, rest @ ..], _) if rest == tensor => Some((*samples, SampleAxis::Leading)),
        _ if is_one(array) => Some((1, SampleAxis::None)),
        ([rows, rest @ ..], [batch @ (1..), inner @ ..]) if rest == inner && rows % batch == 0 => {
            Some((rows / batch, SampleAxis::Batch(*batch)))
        }
        ([samples, rest @ ..], _) if is_one(rest) => Some((*samples, SampleAxis::Leading)),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::SampleAxis::{Batch, Leading};
    use super::*;

    #[test]
    fn samples_are_found_along_either_axis() {
        let find = |array: &[usize]| find_samples(array, &[1, 4, 3, 1]);
        assert_eq!(find(&[1, 4, 3, 1]), Some((1, SampleAxis::None)));
        assert_eq!(find(&[4, 3]), Some((1, SampleAxis::None)));
        assert_eq!(find(&[1, 1, 4, 3, 1]), Some((1, Leading)));
        assert_eq!(find(&[5, 4, 3, 1]), Some((5, Batch(1))));
        assert_eq!(find(&[5, 12]), Some((5, Leading)));
        assert_eq!(find_samples(&[6, 3], &[2, 3]), Some((3, Batch(2))));
    }

    #[test]
    fn a_transposed_array_is_refused() {
        assert_eq!(find_samples(&[1, 3, 4, 1], &[1, 4, 3, 1]), None);
        assert_eq!(find_samples(&[3, 2], &[2, 3]), None);
    }
}
