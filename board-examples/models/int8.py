"""Quantizes a Keras classifier, and runs the result as a microcontroller would."""

from typing import Any

import keras
import numpy as np
import tensorflow as tf
from numpy.typing import NDArray
from tflite_micro.python.tflite_micro import runtime


def convert(model: Any, calibration: NDArray[np.float32]) -> bytes:
    """Returns a .tflite file whose weights, activations, input and output are all int8."""
    # A fixed batch size leaves no run-time shape arithmetic in the file.
    single = keras.Input(model.input_shape[1:], batch_size=1, name="input")
    converter = tf.lite.TFLiteConverter.from_keras_model(keras.Model(single, model(single)))
    converter.optimizations = [tf.lite.Optimize.DEFAULT]
    converter.representative_dataset = lambda: ([sample[None]] for sample in calibration)
    converter.target_spec.supported_ops = [tf.lite.OpsSet.TFLITE_BUILTINS_INT8]
    converter.inference_input_type = converter.inference_output_type = tf.int8
    return bytes(converter.convert())


class Classifier:
    """An int8 model under TensorFlow Lite Micro."""

    def __init__(self, model: bytes) -> None:
        self.interpreter = runtime.Interpreter.from_bytes(model, arena_size=1 << 20)
        quantization = self.interpreter.get_input_details(0)["quantization_parameters"]
        self.scale = float(quantization["scales"][0])
        self.zero_point = int(quantization["zero_points"][0])

    def quantize(self, samples: NDArray[np.float32]) -> NDArray[np.int8]:
        steps = samples / np.float32(self.scale)
        rounded = np.trunc(steps + np.copysign(0.5, steps))
        return np.asarray(np.clip(rounded + self.zero_point, -128, 127), np.int8)

    def classify(self, samples: NDArray[np.float32]) -> NDArray[np.int64]:
        classes = []
        for sample in self.quantize(samples):
            self.interpreter.set_input(sample[None], 0)
            self.interpreter.invoke()
            classes.append(self.interpreter.get_output(0)[0].argmax(-1))
        return np.array(classes, np.int64)
