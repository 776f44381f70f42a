//! Compiles the models for whichever core the board's project names.

use dunnock_compiler::{Build, Error};

fn main() -> Result<(), Error> {
    Build::new("../models/digits.tflite").labels("../models/digits_labels.txt").compile()?;
    Build::new("../models/wake.tflite").audio("../models/wake.toml").stream(2).compile()?;
    let shapes = Build::new("../models/shapes.tflite").labels("../models/shapes_labels.txt");
    shapes.input_by_rows().compile()?;
    Build::new("../models/thermal.tflite").labels("../models/thermal_labels.txt").compile()
}
