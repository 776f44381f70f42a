//! Finds where two runs of a model part.

use anyhow::Result;
use dunnock_cli::harness::host::HostBand;
use dunnock_cli::harness::{Band, Sample};
use dunnock_compiler::tooling::{LayerInfo, Port};

use crate::input::array::{Encoding, Number};

/// How one output differs from what it should be, over all samples.
#[derive(Debug, PartialEq)]
pub struct Gap {
    pub output: usize,
    pub values: usize,
    pub differing: usize,
    pub largest: f64,
    /// The first difference: its sample and position, our value and the other.
    pub sample: usize,
    pub position: usize,
    pub found: Number,
    pub expected: Number,
}

/// A NaN's sign and payload depend on the processor, so any two count as equal.
fn distance(left: Number, right: Number) -> f64 {
    match (left, right) {
        (Number::Integer(left), Number::Integer(right)) => left.abs_diff(right) as f64,
        _ if left == right || (left.real().is_nan() && right.real().is_nan()) => 0.0,
        _ => (left.real() - right.real()).abs().min(f64::INFINITY),
    }
}

/// The gap of each output that is further than its `tolerance` from `expected` anywhere.
pub fn gaps(
    ports: &[Port],
    found: &[Sample],
    expected: &[Sample],
    tolerance: &dyn Fn(&Port) -> f64,
) -> Result<Vec<Gap>> {
    let mut gaps = Vec::new();
    for (output, port) in ports.iter().enumerate() {
        let (encoding, tolerance) = (Encoding::of(port.dtype)?, tolerance(port));
        let all = |samples: &[Sample]| {
            Vec::from_iter(samples.iter().flat_map(|sample| encoding.decode(&sample[output])))
        };
        let (found, expected, elements) = (all(found), all(expected), port.shape.iter().product());
        let distances = found.iter().zip(&expected).map(|(&ours, &theirs)| distance(ours, theirs));
        let beyond = distances.clone().enumerate().filter(|&(_, distance)| distance > tolerance);
        gaps.extend(beyond.clone().next().map(|(first, _)| Gap {
            output,
            values: found.len(),
            differing: beyond.count(),
            largest: distances.fold(0.0, f64::max),
            sample: first.div_euclid(elements),
            position: first.rem_euclid(elements),
            found: found[first],
            expected: expected[first],
        }));
    }
    Ok(gaps)
}

/// The sample and the layer of the first band that differs.
pub fn first_difference(
    layers: &[LayerInfo],
    device: &[Vec<Band>],
    host: &[Vec<HostBand>],
) -> Option<(usize, usize)> {
    device.iter().zip(host).enumerate().find_map(|(sample, (device, host))| {
        let pairs = device.iter().zip(host);
        let equal =
            pairs.take_while(|(ours, theirs)| agree(&layers[ours.layer], ours, theirs)).count();
        let first = host.get(equal).map(|host| &host.band).or(device.get(equal));
        first.map(|band| (sample, band.layer))
    })
}

fn agree(layer: &LayerInfo, device: &Band, HostBand { band: host, leftover }: &HostBand) -> bool {
    if (device.layer, device.bytes.len()) != (host.layer, host.bytes.len()) {
        return false;
    }
    let results = |band: &Band| {
        let bytes = band.bytes.iter().zip(leftover);
        Vec::from_iter(bytes.map(|(&byte, &leftover)| if leftover { 0 } else { byte }))
    };
    let (device, host) = (results(device), results(host));
    let equal_floats = |encoding: Encoding| {
        let mut pairs = encoding.decode(&device).zip(encoding.decode(&host));
        encoding.is_float() && pairs.all(|(ours, theirs)| distance(ours, theirs) == 0.0)
    };
    device == host || Encoding::of(layer.dtype).is_ok_and(equal_floats)
}

#[cfg(test)]
mod tests {
    use dunnock_compiler::tooling::{Isa, Options, compile};
    use dunnock_core::DType;

    use super::*;

    #[test]
    fn the_first_layer_that_differs_is_found() {
        let file = std::fs::read("../board-examples/models/digits.tflite").unwrap();
        let program = compile(&file, &Options::new(Isa::Portable)).unwrap();
        let samples = [vec![vec![3; 64]], vec![vec![90; 64]]];
        let host = dunnock_cli::harness::host::record(&program, &samples).unwrap();
        let bands =
            |sample: &Vec<HostBand>| Vec::from_iter(sample.iter().map(|host| host.band.clone()));
        let mut device = Vec::from_iter(host.iter().map(bands));
        assert_eq!(first_difference(&program.layers, &device, &host), None);

        let later = device[1].iter_mut().filter(|band| band.layer >= 2);
        later.flat_map(|band| &mut band.bytes).for_each(|byte| *byte ^= 1);
        assert_eq!(first_difference(&program.layers, &device, &host), Some((1, 2)));
    }

    #[test]
    fn a_nan_matches_only_a_nan() {
        let (name, dtype, shape) = (String::new(), DType::Float32, vec![2]);
        let ports =
            [Port { name, dtype, shape, quantization: None, quantized_as: None, span: 0..8 }];
        let sample = |values: [f32; 2]| [vec![values.map(f32::to_le_bytes).concat()]];
        let compare =
            |ours, theirs| gaps(&ports, &sample(ours), &sample(theirs), &|_| 0.5).unwrap();
        assert_eq!(compare([f32::NAN, 1.0], [-f32::NAN, 1.25]), []);
        let gaps = compare([1.0, f32::NAN], [1.0, 2.0]);
        assert_eq!((gaps[0].position, gaps[0].differing, gaps[0].largest), (1, 1, f64::INFINITY));
    }
}
