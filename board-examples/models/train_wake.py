"""Trains wake.tflite, which hears the word "dunnock", and records wake.wav to try it on.

Every voice is eSpeak NG's: the model has never heard a person. The features are the device's own,
from `dunnock features`. Both programs must be on the PATH.
"""

import io
import subprocess
import tempfile
import wave
from pathlib import Path

import keras
import numpy as np
import tensorflow as tf
from keras import layers
from numpy.typing import NDArray

import int8

HERE = Path(__file__).parent
SEED = 0
RATE = 16_000
HOP = 320
FRAMES = 45
CHANNELS = 40
# A clip is a whole number of hops, with room before its window for the noise estimate to settle.
CLIP = 75 * HOP
WORD = "dunnock"
OTHER_WORDS = """robin sparrow blackbird garden morning window donut tunnel hammock dinner done
    knock paddock button number doctor thunder nothing seven yellow open the-door what-time-is-it
    turn-it-off good-evening duck hello stop music under coffee banana tomorrow"""
OTHERS = OTHER_WORDS.split()
ACCENTS = ["en-gb", "en-us", "en-gb-scotland", "en-gb-x-rp", "en-029"]
TRAINING_VOICES = ["m1", "m2", "m3", "m4", "m5", "f1", "f2", "f3", "klatt", "klatt2"]
HELD_OUT_VOICES = ["m6", "m7", "f4", "f5"]

Samples = NDArray[np.float64]


def say(text: str, voices: list[str], rng: np.random.Generator) -> Samples:
    """Speech without the silence around it, with a peak of one."""
    voice = f"{rng.choice(ACCENTS)}+{rng.choice(voices)}"
    options = ["-v", voice, "-s", str(rng.integers(130, 200)), "-p", str(rng.integers(25, 75))]
    command = ["espeak-ng", "--stdout", *options, text.replace("-", " ")]
    with wave.open(io.BytesIO(subprocess.check_output(command))) as file:
        speech = np.frombuffer(file.readframes(file.getnframes()), "<i2").astype(np.float64)
        count = len(speech) * RATE // file.getframerate()
    speech = np.fft.irfft(np.fft.rfft(speech), count)
    speech /= np.abs(speech).max()
    loud = np.flatnonzero(np.abs(speech) > 0.02)
    return speech[loud[0] : loud[-1]]


def noise(count: int, rng: np.random.Generator) -> Samples:
    """From white to brown, and from a quiet room to a loud one."""
    spectrum = np.fft.rfft(rng.normal(size=count))
    samples = np.fft.irfft(spectrum / np.arange(1, len(spectrum) + 1) ** rng.uniform(0, 0.8), count)
    return np.asarray(samples / samples.std() * 10 ** rng.uniform(-3.3, -1.8), np.float64)


def write(path: Path, samples: Samples) -> None:
    with wave.open(str(path), "wb") as file:
        file.setparams((1, 2, RATE, 0, "NONE", ""))
        file.writeframes((np.clip(samples, -1, 1) * 32767).astype("<i2").tobytes())


def features(samples: Samples) -> NDArray[np.float32]:
    with tempfile.TemporaryDirectory() as folder:
        recording, output = Path(folder, "clips.wav"), Path(folder, "features.npy")
        write(recording, samples)
        command: list[str | Path] = [
            "dunnock",
            "features",
            recording,
            "--audio",
            HERE / "wake.toml",
            "-o",
            output,
        ]
        subprocess.run(command, check=True, capture_output=True)
        return np.asarray(np.minimum(np.load(output) / 25.6, 26), np.float32)


def windows(
    count: int, voices: list[str], seed: int
) -> tuple[NDArray[np.float32], NDArray[np.int64]]:
    """Windows that the word has just ended in, and others with other speech or with none."""
    rng = np.random.default_rng(seed)
    classes = (rng.random(count) < 0.3).astype(np.int64)
    clips = np.array([noise(CLIP, rng) for _ in range(count + 1)])
    for clip, is_word in zip(clips, classes, strict=False):
        speech = say(WORD if is_word else rng.choice(OTHERS), voices, rng)[-CLIP // 2 :]
        end = int(
            CLIP - rng.integers(HOP, 10 * HOP) if is_word else rng.integers(CLIP // 2, CLIP + 8000)
        )
        speech = speech[: max(len(speech) - max(end - CLIP, 0), 0)] * 10 ** rng.uniform(-1.1, -0.1)
        clip[min(end, CLIP) - len(speech) : end] += speech
    frames = features(clips.ravel())[: count * CLIP // HOP].reshape(count, -1, 1, CHANNELS)
    return frames[:, -FRAMES - 1 : -1], classes


def network() -> keras.Model:
    """It has no padding, so a stream computes each row once."""
    blocks = []
    for taps, stride in [(3, 2), (5, 1), (7, 1), (12, 1)]:
        blocks += [
            layers.DepthwiseConv2D((taps, 1), strides=stride, use_bias=False),
            layers.Conv2D(32, 1, use_bias=False),
            layers.BatchNormalization(momentum=0.9),
            layers.ReLU(),
        ]
    ends = [layers.Flatten(), layers.Dense(2, activation="softmax")]
    return keras.Sequential([keras.Input((FRAMES, 1, CHANNELS)), *blocks, *ends])


def record() -> None:
    """Three words by voices that were held out, of which the second is the one to hear."""
    rng = np.random.default_rng(SEED + 2)
    samples = noise(4 * RATE, rng)
    for second, text in enumerate(["robin", WORD, "garden"], 1):
        speech = say(text, HELD_OUT_VOICES, rng)
        samples[second * RATE :][: len(speech)] += 0.3 * speech
    write(HERE / "wake.wav", samples)


def main() -> None:
    keras.utils.set_random_seed(SEED)
    tf.config.experimental.enable_op_determinism()
    train, train_classes = windows(3000, TRAINING_VOICES, SEED)
    model = network()
    model.compile(keras.optimizers.Adam(3e-3), "sparse_categorical_crossentropy")
    model.fit(train, train_classes, batch_size=64, epochs=20, verbose=0)
    # The front end needs an input that spans 0 to 26, whatever the clips reach.
    train[0, 0, 0, :2] = 0, 26
    tflite = int8.convert(model, train[:500])
    (HERE / "wake.tflite").write_bytes(tflite)
    record()

    test, classes = windows(500, HELD_OUT_VOICES, SEED + 1)
    right = np.sum(int8.Classifier(tflite).classify(test) == classes)
    print(f"{right} of {len(classes)} windows of held-out voices right")


if __name__ == "__main__":
    main()
