"""Trains shapes.tflite, a FOMO detector of discs and squares.

Every picture is drawn here: the model has never seen a real one.
"""

from pathlib import Path

import keras
import numpy as np
import tensorflow as tf
from keras import layers
from numpy.typing import NDArray

import int8

HERE = Path(__file__).parent
SEED = 0
SIZE, CELL = 64, 8
LABELS = ["background", "disc", "square"]
# Pictures are drawn this many times larger, so that edges are soft as after a camera's scaler.
FINE = 2


def draw(count: int, seed: int) -> tuple[NDArray[np.float32], NDArray[np.int64]]:
    """Bright shapes on a dark slope of colour, and the class of each cell that holds a centre."""
    rng = np.random.default_rng(seed)
    pictures = np.empty((count, SIZE, SIZE, 3), np.float32)
    grids = np.zeros((count, SIZE // CELL, SIZE // CELL), np.int64)
    y, x = (np.mgrid[: FINE * SIZE, : FINE * SIZE] + 0.5) / FINE
    for picture, grid in zip(pictures, grids, strict=True):
        slopes = rng.uniform(0, 0.2, (2, 3)) / SIZE
        fine = rng.uniform(0, 0.15, 3) + x[..., None] * slopes[0] + y[..., None] * slopes[1]
        centres: list[NDArray[np.float64]] = []
        for centre in rng.uniform(6, SIZE - 6, (4, 2)):
            if any(np.abs(centre - other).max() < 18 for other in centres):
                continue
            centres.append(centre)
            label, radius = rng.integers(1, len(LABELS)), rng.uniform(5, 8)
            down, across = np.abs(y - centre[0]), np.abs(x - centre[1])
            distance = np.hypot(down, across) if label == 1 else np.maximum(down, across)
            fine[distance < radius] = rng.permutation([1, *rng.uniform(0.2, 1, 2)])
            grid[tuple((centre // CELL).astype(int))] = label
        coarse = fine.reshape(SIZE, FINE, SIZE, FINE, 3).mean((1, 3))
        picture[:] = np.clip(coarse + rng.normal(0, rng.uniform(0, 0.03), coarse.shape), 0, 1)
    return pictures, grids


def main() -> None:
    keras.utils.set_random_seed(SEED)
    tf.config.experimental.enable_op_determinism()
    pictures, grids = draw(3000, SEED)
    model = keras.Sequential(
        [
            keras.Input((SIZE, SIZE, 3)),
            layers.Conv2D(8, 3, 2, "same", activation="relu"),
            layers.Conv2D(16, 3, 2, "same", activation="relu"),
            layers.Conv2D(16, 3, 2, "same", activation="relu"),
            layers.Conv2D(16, 3, 1, "same", activation="relu"),
            layers.Conv2D(len(LABELS), 1, activation="softmax"),
        ]
    )
    model.compile(keras.optimizers.Adam(4e-3), "sparse_categorical_crossentropy")
    weights = np.where(grids > 0, 5.0, 1.0)
    model.fit(pictures, grids, sample_weight=weights, batch_size=32, epochs=25, verbose=0)
    tflite = int8.convert(model, pictures[:300])
    (HERE / "shapes.tflite").write_bytes(tflite)
    (HERE / "shapes_labels.txt").write_text("\n".join(LABELS) + "\n")

    pictures, grids = draw(500, SEED + 1)
    found = int8.Classifier(tflite).classify(pictures)
    print(f"{np.sum((found == grids)[grids > 0])} of {np.sum(grids > 0)} centres have their class")


if __name__ == "__main__":
    main()
