//! Names the files that people pass by mistake.

use crate::import::tflite::recognises;

const CONVERT: &str = "Convert it with `tf.lite.TFLiteConverter`, with full int8 quantization";

/// What `file` is and what to do about it, unless it has the identifier of a `.tflite` file.
pub fn other_format(file: &[u8]) -> Option<String> {
    if recognises(file) {
        return None;
    }
    let head = file.get(..4096).unwrap_or(file);
    let text = String::from_utf8_lossy(head).to_lowercase();
    let text = text.trim_start_matches('\u{feff}').trim_start();
    let (what, remedy) = match head {
        [] => ("empty", "Copy or convert the model again"),
        _ if text.starts_with("version https://git-lfs") => {
            ("a Git LFS pointer", "Run `git lfs pull` to get the model itself")
        }
        _ if text.starts_with('<') && text.contains("html") => {
            ("an HTML page", "Download the raw file, not the page that shows it")
        }
        [0x89, b'H', b'D', b'F', ..] => ("a Keras model in HDF5 format", CONVERT),
        [b'P', b'K', 3, 4, ..] if text.contains("keras") || text.contains("metadata.json") => {
            ("a Keras model", CONVERT)
        }
        [b'P', b'K', 3, 4, ..] if text.contains(".pkl") => {
            ("a PyTorch checkpoint", "Export the model with `torch.onnx.export`")
        }
        [b'P', b'K', 3, 4, ..] => (
            "a zip archive, as a Keras model is",
            "Unpack the .tflite file in it, or convert the model with `tf.lite.TFLiteConverter`",
        ),
        [0x1f, 0x8b, ..] => ("a gzip archive", "Unpack it first"),
        [0x93, b'N', b'U', b'M', b'P', b'Y', ..] => ("a NumPy array", "Pass the model's file"),
        [8, 1, 0x12, ..] => ("a TensorFlow SavedModel", CONVERT),
        _ if text.contains("unsigned char") || text.contains("#include") => (
            "C source without a model's bytes",
            "Pass the file that defines the array, as `xxd -i` writes it",
        ),
        _ => ("in no format that dunnock knows", "Check the path, or convert the model again"),
    };
    Some(format!("the file is not a .tflite or ONNX model: it is {what}. {remedy}."))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn other_formats_are_named() {
        let files: [(&[u8], &str); 7] = [
            (b"", "empty"),
            (b"version https://git-lfs.github.com/spec/v1\noid sha256:00", "Git LFS pointer"),
            (b"\n\n<!DOCTYPE HTML><title>model</title>", "HTML page"),
            (b"\x89HDF\r\n\x1a\n", "Keras"),
            (b"PK\x03\x04\x14\0metadata.json{\"keras_version\"", "Keras"),
            (b"\x08\x07\x12\x07pytorch", "ONNX"),
            (b"\x1c\0\0\0TFL2", "no format"),
        ];
        for (file, name) in files {
            assert!(other_format(file).unwrap().contains(name), "{name}");
        }
        assert_eq!(other_format(b"\x1c\0\0\0TFL3"), None);
    }
}
