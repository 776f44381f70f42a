//! Images of another size.

use super::{Operator, one};
use crate::base::Problem;
use crate::import::onnx::call::{Call, unsupported};
use crate::import::onnx::tensors::length;
use crate::import::onnx::value::{Net, Outcome, Value};
use crate::ir::elementwise::Arithmetic::Subtract;
use crate::ir::movement::Resize;

/// Those of the cubic mode and of cropping have no effect, as both are refused.
const ATTRIBUTES: &str = "antialias axes coordinate_transformation_mode cubic_coeff_a exclude_outside \
    extrapolation_value keep_aspect_ratio_policy mode nearest_mode";

pub const OPERATORS: &[Operator] = &[one("Resize", ATTRIBUTES, resize)];

/// Where each output lies among the inputs along one axis. For the nearest, those are whole numbers.
type Positions = Vec<f64>;

fn resize(call: &mut Call<'_>) -> Outcome {
    if call.opset < 11 {
        return Err(Problem::new(
            "its version is from before opset 11",
            "Export the model for opset 11 or later.",
        ));
    }
    call.expect_int("antialias", 0).and(call.choice("keep_aspect_ratio_policy", &["stretch"]))?;
    let is_linear = call.choice("mode", &["nearest", "linear"])? == "linear";
    let value = if is_linear { call.input(0)? } else { call.passing(0)? };
    let axes = Call::axes(
        &call.ints("axes")?.unwrap_or_else(|| (0..value.rank() as i64).collect()),
        value.rank(),
    )?;
    let scales = call.optional(2)?.map(|it| call.net.floats(&it)).transpose()?.unwrap_or_default();
    let sizes = call.integers(3)?.unwrap_or_default();
    let mut all = Vec::from_iter(
        value.shape.iter().map(|&length| Vec::from_iter((0..length).map(|it| it as f64))),
    );
    for (index, &axis) in axes.iter().enumerate() {
        let input = value.shape[axis];
        let (output, scale) = match (sizes.get(index), scales.get(index)) {
            (Some(&size), _) => (size, size as f64 / input as f64),
            (_, Some(&scale)) => ((input as f32 * scale) as i64, scale.into()),
            _ => return Err(Problem::malformed("it has no size or scale for each axis")),
        };
        if input == 0 || output <= 0 {
            return Err(Problem::malformed("an image is empty"));
        }
        all[axis] = positions(call, input, length(output)?, scale, is_linear)?;
    }
    match as_one_layer(&value, &all, is_linear) {
        Some(resize) => {
            let image = call.net.image(&value)?;
            call.net
                .apply(resize, &[image])
                .map(|it| Value { integers: value.integers, ..call.net.of_image(it, value.rank()) })
        }
        None => all.iter().enumerate().try_fold(value, |value, (axis, positions)| {
            interpolate(call.net, &value, axis, positions)
        }),
    }
}

fn positions(
    call: &Call<'_>,
    input: usize,
    output: usize,
    scale: f64,
    is_linear: bool,
) -> Outcome<Positions> {
    let modes =
        ["half_pixel", "half_pixel_symmetric", "pytorch_half_pixel", "align_corners", "asymmetric"];
    let (mode, length) = (call.choice("coordinate_transformation_mode", &modes)?, input as f64);
    let rounding =
        call.choice("nearest_mode", &["round_prefer_floor", "round_prefer_ceil", "floor", "ceil"])?;
    if mode == "align_corners" && (length * scale - output as f64).abs() > 1e-3 {
        // ONNX and its runtime differ on where the last corner then is.
        return Err(unsupported(
            "align_corners with a scale that gives no whole size, scales",
            scale as f32,
        ));
    }
    let position = |index: usize| {
        let centred = (index as f64 + 0.5) / scale - 0.5;
        let exact = match mode {
            "pytorch_half_pixel" | "align_corners" if output == 1 => 0.0,
            "align_corners" => index as f64 * (length - 1.0) / (output - 1) as f64,
            "asymmetric" => index as f64 / scale,
            "half_pixel_symmetric" => centred + (length - output as f64 / scale) / 2.0,
            _ => centred,
        };
        // A tie that only rounding has broken stays a tie.
        let exact = (exact * 65536.0).round() / 65536.0;
        let nearest = match rounding {
            "round_prefer_floor" => (exact - 0.5).ceil(),
            "round_prefer_ceil" => (exact + 0.5).floor(),
            "floor" => exact.floor(),
            _ => exact.ceil(),
        };
        if is_linear { exact } else { nearest }.clamp(0.0, length - 1.0)
    };
    Ok((0..output).map(position).collect())
}

/// The graph's own operator, if it reads the same places.
fn as_one_layer(value: &Value, all: &[Positions], bilinear: bool) -> Option<Resize> {
    let stays =
        |axis: usize| all[axis].iter().copied().eq((0..value.shape[axis]).map(|it| it as f64));
    let size = match all {
        [_, _, columns] => [1, columns.len()],
        [_, _, rows, columns] => [rows.len(), columns.len()],
        _ => return None,
    };
    let candidates = [(false, false), (false, true), (true, false)]
        .map(|(align_corners, half_pixel)| Resize { size, bilinear, align_corners, half_pixel });
    candidates
        .into_iter()
        .filter(|it| stays(0) && stays(1) && (bilinear || !it.align_corners))
        .find(|resize| {
            (2..value.rank()).all(|axis| {
                let (input, output) = (value.shape[axis], all[axis].len());
                all[axis].iter().enumerate().all(|(index, wanted)| {
                    let own = f64::from(resize.position(index, input, output));
                    let own = if !bilinear {
                        own.floor()
                    } else if resize.half_pixel {
                        own - 0.5
                    } else {
                        own
                    };
                    (own.clamp(0.0, input as f64 - 1.0) - wanted).abs() < 1e-4
                })
            })
        })
}

fn interpolate(net: &mut Net, value: &Value, axis: usize, positions: &[f64]) -> Outcome {
    let mut neighbours = |round: fn(f64) -> f64| {
        net.pick(value, axis, positions.iter().map(|&it| round(it) as i64).collect())
    };
    let below = neighbours(f64::floor)?;
    if positions.iter().all(|it| it.fract() == 0.0) {
        return Ok(below);
    }
    let rise = neighbours(f64::ceil).and_then(|above| net.compute(&above, Subtract, &below))?;
    let shares = net.constant(
        &[positions.len()],
        &Vec::from_iter(positions.iter().map(|it| it.fract() as f32)),
    )?;
    net.along(&shares, axis, value.rank())
        .and_then(|shares| net.affine(&rise, &shares, Some(&below)))
}
