"""Who takes part, and the function that does each kind of task.

Such a function takes a task and a clock, runs the laps, and returns a way to get its outputs.
"""

from typing import NamedTuple


class Entry(NamedTuple):
    label: str
    function: str = ""
    """As `module.function`, in this package."""


class Contender(NamedTuple):
    entries: dict[str, Entry]
    """By the kind of task."""
    needs: tuple[str, ...] = ()
    """Packages that dl4py does not bring."""
    backend: str | None = None
    """For DL4J, which runs in Java, a profile of `java/pom.xml`."""


def _trainer(label: str, function: str, *needs: str) -> Contender:
    return Contender({"train": Entry(label, function)}, needs)


def _dl4j(label: str, backend: str, kinds: tuple[str, ...] = ("train", "predict")) -> Contender:
    return Contender(dict.fromkeys(kinds, Entry(label)), backend=backend)


CONTENDERS = {
    "dl4py": Contender(
        {
            "train": Entry("`dl4py.fit`", "dl4py_training.fit"),
            "predict": Entry("`net(x)`", "dl4py_calls.call"),
            "encode": Entry("dl4py", "dl4py_calls.encode"),
            "search": Entry("dl4py", "dl4py_calls.search"),
            "table": Entry("dl4py", "dl4py_calls.read_table"),
        }
    ),
    "script": _trainer("`scripts/train.py`", "dl4py_training.script"),
    "cli": _trainer("`dl4py fit`", "dl4py_training.lightning_cli"),
    "bf16": _trainer("`dl4py.fit`, bf16-mixed", "dl4py_training.fit_in_bf16"),
    "output": Contender({"predict": Entry("`net.output`", "dl4py_calls.output")}),
    "predict": Contender({"predict": Entry("`dl4py.predict`", "dl4py_calls.predict")}),
    "dl4j": _dl4j("DL4J on oneDNN", "onednn"),
    "dl4j-mkl": _dl4j("DL4J on MKL", "mkl"),
    "dl4j-avx": _dl4j("DL4J without oneDNN", "avx"),
    "dl4j-0.9": _dl4j("DL4J 0.9.1", "0.9.1", ("train",)),
    "lightning": _trainer("Lightning", "with_lightning.train"),
    "torch": Contender(
        {
            "train": Entry("torch loop", "with_torch.train"),
            "predict": Entry("`nn.Sequential`", "with_torch.predict"),
            "encode": Entry("plain torch", "with_torch.predict"),
            "search": Entry("plain torch", "with_torch.search"),
        }
    ),
    "sklearn": _trainer("scikit-learn", "with_sklearn.train", "sklearn"),
    "keras": _trainer("Keras on JAX", "with_keras.train", "keras", "jax"),
    "jax": _trainer("JAX scan", "with_jax.train", "jax"),
    "products": _trainer("products alone", "products.multiply"),
    "pandas": Contender({"table": Entry("pandas", "with_pandas.read_table")}),
}

OURS = ("dl4py", "script", "cli", "output", "predict")
ON_GPU = ("dl4py", "script", "cli", "bf16", "lightning", "torch", "keras", "jax")
DL4J = tuple(key for key, contender in CONTENDERS.items() if contender.backend)
