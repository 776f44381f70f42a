"""Records the outputs of conformance cases again, from the oracle that each case names."""

import argparse
import json
import shutil
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, Literal, get_args

import numpy as np
from ai_edge_litert import interpreter as litert
from ai_edge_litert import schema_py_generated as schema
from numpy.typing import NDArray
from tflite_micro.python.tflite_micro import runtime as tflm

Array = NDArray[Any]
Oracle = Literal["tflm", "litert-reference"]

CASES = Path(__file__).resolve().parent.parent / "conformance"
ARENA_BYTES = 16 << 20
BUILTIN_NAMES = {
    code: name for name, code in vars(schema.BuiltinOperator).items() if name.isupper()
}


def run_tflm(model: bytes, inputs: Sequence[Array]) -> Iterator[list[Array]]:
    interpreter = tflm.Interpreter.from_bytes(model, arena_size=ARENA_BYTES)
    outputs = schema.Model.GetRootAs(model).Subgraphs(0).OutputsLength()
    for sample in zip(*inputs, strict=True):
        for index, value in enumerate(sample):
            interpreter.set_input(np.array(value), index)
        interpreter.invoke()
        yield [interpreter.get_output(index).copy() for index in range(outputs)]


def run_litert(model: bytes, inputs: Sequence[Array]) -> Iterator[list[Array]]:
    interpreter = litert.Interpreter(
        model_content=model, experimental_op_resolver_type=litert.OpResolverType.BUILTIN_REF
    )
    interpreter.allocate_tensors()
    for sample in zip(*inputs, strict=True):
        for tensor, value in zip(interpreter.get_input_details(), sample, strict=True):
            interpreter.set_tensor(tensor["index"], np.array(value))
        interpreter.invoke()
        yield [interpreter.get_tensor(out["index"]) for out in interpreter.get_output_details()]


def run(model: bytes, inputs: Sequence[Array], oracle: Oracle = "tflm") -> list[Array]:
    """Runs the samples in order on one fresh model. Every array has a leading axis of samples."""
    runner = {"tflm": run_tflm, "litert-reference": run_litert}[oracle]
    return [np.stack(output) for output in zip(*runner(model, inputs), strict=True)]


def operator_names(model: bytes) -> list[str]:
    return sorted(
        {
            code.customCode.decode()
            if code.customCode
            else BUILTIN_NAMES[max(code.builtinCode, code.deprecatedBuiltinCode)]
            for code in schema.ModelT.InitFromPackedBuf(model, 0).operatorCodes
        }
    )


def save_arrays(case: Path, kind: str, arrays: Sequence[Array]) -> None:
    for index, array in enumerate(arrays):
        np.save(case / f"{kind}_{index}.npy", np.ascontiguousarray(array))


def start_case(name: str | Path, model: bytes, description: Mapping[str, object]) -> Path:
    """Replaces the case `name`, such as "ops/abs", by a model and its description."""
    case = CASES / name
    if (case / "case.json").exists():
        shutil.rmtree(case)
    case.mkdir(parents=True)
    (case / "model.tflite").write_bytes(model)
    (case / "case.json").write_text(json.dumps(description) + "\n")
    return case


def write_case(
    name: str | Path,
    note: str,
    model: bytes,
    inputs: Sequence[Array],
    oracle: Oracle = "tflm",
    tolerance: float = 0,
) -> list[Array]:
    """Writes a whole case, and returns its outputs."""
    outputs = run(model, inputs, oracle)
    write_answers(name, note, model, inputs, outputs, oracle, tolerance)
    return outputs


def write_answers(
    name: str | Path,
    note: str,
    model: bytes,
    inputs: Sequence[Array],
    outputs: Sequence[Array],
    oracle: Oracle | Literal["computed"],
    tolerance: float,
) -> None:
    about = {"ops": operator_names(model), "oracle": oracle, "tolerance": tolerance, "note": note}
    case = start_case(name, model, about)
    save_arrays(case, "input", inputs)
    save_arrays(case, "output", outputs)


def record_again(case: Path) -> None:
    about = json.loads((case / "case.json").read_text())
    if "refuse" not in about:
        if about["oracle"] not in get_args(Oracle):
            raise SystemExit(f"{case}: no interpreter gave its outputs; run its module in cases/")
        count = len(list(case.glob("input_*.npy")))
        inputs = [np.load(case / f"input_{index}.npy") for index in range(count)]
        model = (case / "model.tflite").read_bytes()
        save_arrays(case, "output", run(model, inputs, about["oracle"]))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="+", type=Path, metavar="CASE_DIR")
    for folder in parser.parse_args().cases:
        record_again(folder)
