"""Trains two models on the UCI handwritten digits, and saves some held-out samples."""

from pathlib import Path

import keras
import numpy as np
import tensorflow as tf
from keras import layers
from sklearn.datasets import load_digits
from sklearn.model_selection import train_test_split

import int8

HERE = Path(__file__).parent
SEED = 0
LABELS = ["zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine"]


def main() -> None:
    keras.utils.set_random_seed(SEED)
    tf.config.experimental.enable_op_determinism()
    digits = load_digits()
    images = (digits.images[..., None] / 16).astype(np.float32)
    train, test, train_labels, test_labels = train_test_split(
        images, digits.target, test_size=0.2, stratify=digits.target, random_state=SEED
    )

    model = keras.Sequential(
        [
            keras.Input((8, 8, 1)),
            layers.Conv2D(8, 3, padding="same", activation="relu"),
            layers.Conv2D(16, 3, padding="same", activation="relu"),
            layers.MaxPooling2D(),
            layers.Flatten(),
            layers.Dropout(0.3),
            layers.Dense(len(LABELS), activation="softmax"),
        ]
    )
    model.compile(keras.optimizers.Adam(3e-3), "sparse_categorical_crossentropy")
    model.fit(train, train_labels, batch_size=64, epochs=40, verbose=0)
    tflite = int8.convert(model, train)
    (HERE / "digits.tflite").write_bytes(tflite)
    (HERE / "digits_labels.txt").write_text("\n".join(LABELS) + "\n")

    classifier = int8.Classifier(tflite)
    right = np.sum(classifier.classify(test) == test_labels)
    print(f"input scale {classifier.scale}, zero point {classifier.zero_point}")
    print(f"{right} of {len(test)} held-out images right")

    # The first held-out image of each digit, whether or not the model gets it right.
    chosen = test[[np.flatnonzero(test_labels == digit)[0] for digit in range(len(LABELS))]]
    print(f"the samples are classified as {classifier.classify(chosen)}")
    samples = classifier.quantize(chosen)
    samples.tofile(HERE / "digits_samples.bin")
    (HERE / "digits_sample_labels.bin").write_bytes(bytes(range(len(LABELS))))
    np.save(HERE / "digits_samples.npy", samples[:, None])
    np.savetxt(HERE / "digits_samples.csv", chosen.reshape(len(chosen), -1), "%g", ",")
    pixels = np.round(chosen[7] * 255).astype(np.uint8)
    (HERE / "seven.png").write_bytes(tf.io.encode_png(pixels).numpy())

    # Another architecture with the same input and output, to take the first one's place in a slot.
    keras.utils.set_random_seed(SEED)
    model = keras.Sequential(
        [
            keras.Input((8, 8, 1)),
            layers.Flatten(),
            layers.Dense(32, activation="relu"),
            layers.Dense(len(LABELS), activation="softmax"),
        ]
    )
    model.compile(keras.optimizers.Adam(3e-3), "sparse_categorical_crossentropy")
    model.fit(train, train_labels, batch_size=64, epochs=60, verbose=0)
    tflite = int8.convert(model, train)
    (HERE / "digits_dense.tflite").write_bytes(tflite)
    right = np.sum(int8.Classifier(tflite).classify(test) == test_labels)
    print(f"{right} of {len(test)} held-out images right with dense layers alone")


if __name__ == "__main__":
    main()
