//! Reads conformance cases, which `tests/conformance/README.md` describes.

use std::fs;
use std::io::Read;
use std::path::{Path, PathBuf};

use dunnock_compiler::tooling::{Choices, Options, Target};
use serde_json::Value;

use crate::run::Sample;

/// A folder with a model and what it must do.
pub struct Case {
    /// The group and the folder, such as `ops/abs`.
    pub name: String,
    /// The bytes of the model's file.
    pub model: Vec<u8>,
    folder: PathBuf,
    about: Value,
}

/// A `.npy` file whose first axis counts samples.
struct Array {
    float: bool,
    samples: Vec<Vec<u8>>,
}

impl Case {
    /// The case with a name such as `ops/abs`.
    pub fn named(name: &str) -> Self {
        Self::read(&Self::root().join(name))
    }

    /// The folder of the project's own groups of cases.
    pub fn root() -> PathBuf {
        Path::new(env!("CARGO_MANIFEST_DIR")).join("conformance")
    }

    /// The folder of other people's models, which stay out of the repository, if it lies beside it.
    pub fn public_root() -> Option<PathBuf> {
        Some(Self::root().join("../../../shared/conformance/public")).filter(|path| path.is_dir())
    }

    /// Every case below `folder`, in order of name.
    pub fn below(folder: &Path) -> Vec<Self> {
        if folder.join("case.json").exists() {
            return vec![Self::read(folder)];
        }
        let entries = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
        let mut folders: Vec<_> = entries.filter(|path| path.is_dir()).collect();
        folders.sort();
        folders.iter().flat_map(|folder| Self::below(folder)).collect()
    }

    /// The case in `folder`.
    pub fn read(folder: &Path) -> Self {
        let last = |path: &Path| path.file_name().unwrap().to_string_lossy().into_owned();
        Self {
            name: format!("{}/{}", last(folder.parent().unwrap()), last(folder)),
            model: fs::read(folder.join("model.tflite"))
                .or_else(|_| fs::read(folder.join("model.onnx")))
                .unwrap(),
            about: serde_json::from_slice(&fs::read(folder.join("case.json")).unwrap()).unwrap(),
            folder: folder.to_owned(),
        }
    }

    /// The options that compile it for `target`.
    pub fn options(&self, target: impl Into<Target>) -> Options {
        Options {
            choices: Choices { folder: Some(self.folder.clone()), ..Choices::default() },
            ..Options::new(target)
        }
    }

    /// A whole number in its `case.json`.
    pub fn number(&self, key: &str) -> usize {
        self.about[key].as_u64().unwrap() as usize
    }

    /// The frames of a case that streams.
    pub fn frames(&self) -> Vec<Vec<u8>> {
        Array::read(&self.folder.join("stream.npy")).samples
    }

    /// If the model must be refused, the words that the message must have, in lower case.
    pub fn mentions(&self) -> Option<Vec<String>> {
        let words = self.about["mentions"].as_array()?;
        Some(words.iter().map(|word| word.as_str().unwrap().to_lowercase()).collect())
    }

    /// The inputs of each run.
    pub fn inputs(&self) -> Vec<Sample> {
        let arrays = self.arrays("input");
        let sample =
            |index: usize| arrays.iter().map(|array| array.samples[index].clone()).collect();
        (0..arrays[0].samples.len()).map(sample).collect()
    }

    /// Compares the outputs of every run with the recorded ones.
    pub fn check(&self, outputs: &[Sample]) -> Result<(), String> {
        let tolerance = self.about["tolerance"].as_f64().unwrap();
        let expected = self.arrays("output");
        assert_eq!(outputs.len(), expected[0].samples.len());
        for (run, sample) in outputs.iter().enumerate() {
            if sample.len() != expected.len() {
                return Err(format!("{} outputs, expected {}", sample.len(), expected.len()));
            }
            for (index, (found, array)) in sample.iter().zip(&expected).enumerate() {
                compare(found, &array.samples[run], array.float, tolerance)
                    .map_err(|why| format!("sample {run}, output {index}: {why}"))?;
            }
        }
        Ok(())
    }

    fn arrays(&self, kind: &str) -> Vec<Array> {
        let paths = (0..).map(|index| self.folder.join(format!("{kind}_{index}.npy")));
        paths.take_while(|path| path.exists()).map(|path| Array::read(&path)).collect()
    }
}

impl Array {
    fn read(path: &Path) -> Self {
        let mut file = fs::File::open(path).unwrap();
        let header = npyz::NpyHeader::from_reader(&mut file).unwrap();
        let mut bytes = Vec::new();
        file.read_to_end(&mut bytes).unwrap();
        let count = header.shape()[0] as usize;
        let size = bytes.len() / count;
        Self {
            float: header.dtype().descr() == "'<f4'",
            samples: (0..count).map(|index| bytes[index * size..][..size].to_vec()).collect(),
        }
    }
}

/// Values other than floats are compared as int8, which is exact for all and is the only integer
/// type that has cases with a tolerance.
fn compare(found: &[u8], expected: &[u8], float: bool, tolerance: f64) -> Result<(), String> {
    if found.len() != expected.len() {
        return Err(format!("{} bytes, expected {}", found.len(), expected.len()));
    }
    let values = |bytes: &[u8]| -> Vec<f64> {
        match float {
            true => crate::run::values::<f32>(bytes).into_iter().map(f64::from).collect(),
            false => bytes.iter().map(|&byte| f64::from(byte as i8)).collect(),
        }
    };
    let close = |a: f64, b: f64| a == b || (a - b).abs() <= tolerance || (a.is_nan() && b.is_nan());
    let mut pairs = values(found).into_iter().zip(values(expected)).enumerate();
    match pairs.find(|&(_, (found, expected))| !close(found, expected)) {
        Some((at, (found, expected))) => Err(format!("{found} at {at}, expected {expected}")),
        None => Ok(()),
    }
}
