"""Who takes part, and the function that does each kind of task.

Such a function takes a task and a clock, runs the laps, and returns a way to get its outputs.
"""

from typing import NamedTuple


class Entry(NamedTuple):
    label: str
    function: str = ""


class Contender(NamedTuple):
    module: str
    entries: dict[str, Entry]
    """By the kind of task."""
    needs: tuple[str, ...] = ()
    """Packages that dl4py does not bring."""
    backend: str | None = None
    """For DL4J, which runs in Java, a profile of `java/pom.xml`."""


def _dl4j(label: str, backend: str, kinds: tuple[str, ...] = ("train", "predict")) -> Contender:
    return Contender("", dict.fromkeys(kinds, Entry(label)), backend=backend)


CONTENDERS = {
    "dl4py": Contender(
        "with_dl4py",
        {
            "train": Entry("`dl4py.fit`", "fit"),
            "predict": Entry("`net(x)`", "call"),
            "encode": Entry("`dl4py.encode`", "encode"),
            "search": Entry("`dl4py.search`", "search"),
            "table": Entry("dl4py", "read_table"),
        },
    ),
    "script": Contender("with_dl4py", {"train": Entry("`scripts/train.py`", "script")}),
    "cli": Contender("with_dl4py", {"train": Entry("`dl4py fit`", "lightning_cli")}),
    "bf16": Contender("with_dl4py", {"train": Entry("`dl4py.fit`, bf16-mixed", "fit_in_bf16")}),
    "output": Contender("with_dl4py", {"predict": Entry("`net.output`", "output")}),
    "predict": Contender("with_dl4py", {"predict": Entry("`dl4py.predict`", "predict")}),
    "dl4j": _dl4j("DL4J", "onednn"),
    "dl4j-mkl": _dl4j("DL4J on MKL", "mkl"),
    "dl4j-avx": _dl4j("DL4J without oneDNN", "avx"),
    "dl4j-0.9": _dl4j("DL4J 0.9.1", "0.9.1", ("train",)),
    "lightning": Contender("with_lightning", {"train": Entry("Lightning", "train")}),
    "torch": Contender(
        "with_torch",
        {
            "train": Entry("torch loop", "train"),
            "predict": Entry("`nn.Sequential`", "predict"),
            "encode": Entry("`nn.Sequential`", "predict"),
            "search": Entry("`torch.cdist` and `topk`", "search"),
        },
    ),
    "sklearn": Contender("with_sklearn", {"train": Entry("scikit-learn", "train")}, ("sklearn",)),
    "keras": Contender("with_keras", {"train": Entry("Keras on JAX", "train")}, ("keras", "jax")),
    "jax": Contender("with_jax", {"train": Entry("JAX scan", "train")}, ("jax",)),
    "products": Contender("products", {"train": Entry("products alone", "multiply")}),
    "pandas": Contender("with_pandas", {"table": Entry("pandas", "read_table")}),
}

OURS = ("dl4py", "script", "cli", "output", "predict")
DL4J = tuple(key for key, contender in CONTENDERS.items() if contender.backend)
