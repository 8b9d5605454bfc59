"""Every job, described once. A network is written as for dl4py, and the peers' derive from it."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from benchmarks import data
from benchmarks.targets import BF16, HEADLINE, PRODUCTS, TORCH, TWICE_DL4J, Target

CONFIGS = Path(__file__).parents[2] / "configs"


@dataclass(frozen=True)
class Job:
    name: str
    network: Path | dict[str, Any]
    contenders: tuple[str, ...]
    rows: int
    """In an epoch or a call."""
    limit: float
    """The largest error that passes; in training, as a share of an untrained network's."""
    targets: tuple[Target, ...] = (TORCH,)
    kind: str = "train"
    """As in a task; or start-up or command, which time whole processes."""
    batch: int = 100
    calls: int = 1
    source: data.Source = data.mnist
    shape: tuple[int, ...] | None = None
    """Of one image or sequence."""
    weighs_memory: bool = False
    most_rounds: int | None = None
    note: str = ""


def _config(name: str, *details: Any, **settings: Any) -> Job:
    return Job(name, CONFIGS / f"{name}.yaml", *details, **settings)


def _dense(sizes: list[int], activation: str, updater: dict[str, Any]) -> dict[str, Any]:
    """A classifier, or with one output a regression."""
    hidden = [{"type": "Dense", "nOut": size} for size in sizes[1:-1]]
    last, loss = ("IDENTITY", "MSE") if sizes[-1] == 1 else ("SOFTMAX", "MCXENT")
    output = {"type": "Output", "nOut": sizes[-1], "activation": last, "lossFunction": loss}
    layers = [*hidden, output]
    layers[0]["nIn"] = sizes[0]
    return {"activation": activation, "updater": updater, "layers": layers}


def _rbm(visible: int, hidden: int) -> dict[str, Any]:
    layer = {"type": "RBM", "nIn": visible, "nOut": hidden, "k": 1}
    return {"updater": {"type": "Sgd", "learningRate": 0.1}, "layers": [layer]}


# Which of DL4J's back ends is the faster depends on the CPU.
_DL4J = ("dl4j", "dl4j-mkl")
_FEW = ("dl4py", *_DL4J, "torch")
_INTERFACES = ("dl4py", "script", "cli")
_PYTHON_PEERS = ("lightning", "torch", "sklearn", "keras", "jax", "products")
_ALL = (*_INTERFACES, *_DL4J, *_PYTHON_PEERS)
_ALL_FOR_RBM = (*_INTERFACES, "dl4j-0.9", *_PYTHON_PEERS)

_CLASSIFIERS = [
    _config(name, _ALL, data.MNIST_ROWS, 0.15, HEADLINE, weighs_memory=True)
    for name in ("logistic_regression", "feedforward", "feedforward_deep")
]
_RBM = Job(
    "rbm",
    _rbm(784, 1000),
    *(_ALL_FOR_RBM, data.MNIST_ROWS, 0.25, (*HEADLINE, PRODUCTS)),
    weighs_memory=True,
)
_DEEP_AUTOENCODER = _config(
    "deep_autoencoder",
    (*_FEW, "products"),
    2000,
    0.4,
    (TORCH, PRODUCTS),
    note="fine-tuning by line search, from random weights",
)
_HINTON = _config(
    "hinton_autoencoder",
    (*_FEW, "jax", "products"),
    3000,
    0.35,
    (TORCH, PRODUCTS),
    note="fine-tuning from Xavier weights",
)


def _at_batch(batch: int, classifier_rows: int, rbm_rows: int) -> list[Job]:
    peers = (*_FEW, "jax")
    sized = [
        replace(job, rows=classifier_rows, limit=0.5, contenders=peers) for job in _CLASSIFIERS
    ]
    sized.append(replace(_RBM, rows=rbm_rows, limit=0.5, contenders=("dl4py", "torch", "jax")))
    return [replace(job, batch=batch, targets=(TORCH,), weighs_memory=False) for job in sized]


def _untuned(name: str, network: Any, rows: int, batch: int, limit: float, **more: Any) -> Job:
    more = {"source": data.table_of_classes, "contenders": _FEW} | more
    return Job(name, network, rows=rows, limit=limit, batch=batch, **more)


_ADAM = {"type": "Adam", "learningRate": 0.001}
_UNTUNED = [
    _untuned("tanh_adam", _dense([54, 128, 64, 7], "TANH", _ADAM), 8000, 32, 0.3),
    _untuned(
        "narrow_sgd",
        _dense([20, *[32] * 6, 3], "LEAKYRELU", {"type": "Sgd", "learningRate": 0.05}),
        *(12_800, 64, 0.3),
    ),
    _untuned(
        "wide_rmsprop",
        _dense([512, 1024, 1024, 20], "ELU", {"type": "RmsProp", "learningRate": 1e-4}),
        *(2560, 256, 0.4),
    ),
    _untuned(
        "regression",
        _dense([100, 300, 1], "SOFTPLUS", {"type": "Nesterovs", "learningRate": 0.002}),
        *(12_800, 128, 0.4),
        source=data.table_of_numbers,
    ),
    _untuned(
        "dropout", _dense([200, 400, 200, 5], "RELU", _ADAM) | {"dropOut": 0.8}, 5000, 50, 0.3
    ),
    _untuned(
        "dense_rbm",
        _rbm(300, 200),
        *(12_800, 64, 0.7),
        source=data.table_from_0_to_1,
        contenders=("dl4py", "torch"),
    ),
]

_LSTM = {
    "updater": {"type": "Adam", "learningRate": 0.005},
    "layers": [
        {"type": "LSTM", "nIn": 28, "nOut": 128, "activation": "TANH", "lastTimeStep": True},
        {"type": "Output", "nOut": 10, "activation": "SOFTMAX"},
    ],
}

_PREDICT = Job(
    "predict_1",
    CONFIGS / "feedforward.yaml",
    ("dl4py", "output", "predict", *_DL4J, "torch"),
    rows=1,
    limit=1e-4,
    targets=(TORCH, TWICE_DL4J),
    kind="predict",
    calls=500,
)
_ENCODE = Job("encode", _HINTON.network, ("dl4py", "torch"), 10_000, 1e-4, kind="encode")

# By the name that --jobs knows it by: the title of a table, and its jobs.
GROUPS: dict[str, tuple[str, list[Job]]] = {
    "headline": ("Training at batch 100", [*_CLASSIFIERS, _RBM]),
    "autoencoders": ("Autoencoders at batch 100", [_DEEP_AUTOENCODER, _HINTON]),
    "small_batches": ("Training at batch 16", _at_batch(16, 8000, 8000)),
    "large_batches": ("Training at batch 1,000", _at_batch(1000, 40_000, 10_000)),
    "untuned": ("Other shapes, updaters and activations, on dense tables", _UNTUNED),
    "layers": (
        "Convolutions and sequences at batch 100",
        [
            _config("lenet", _FEW, 2000, 0.3, (TORCH, TWICE_DL4J), shape=(1, 28, 28)),
            Job("lstm", _LSTM, _FEW, 2000, 0.5, (TORCH, TWICE_DL4J), shape=(28, 28)),
        ],
    ),
    "bf16": (
        "bf16-mixed against float32",
        [
            replace(
                job,
                name=f"{job.name}_bf16",
                contenders=("dl4py", "bf16"),
                targets=(BF16,),
                weighs_memory=False,
            )
            for job in (_RBM, _HINTON)
        ],
    ),
    "prediction": (
        "Prediction by feedforward.yaml",
        [_PREDICT, replace(_PREDICT, name="predict_10000", rows=10_000, calls=3)],
    ),
    "codes": (
        "Encoding and search by hinton_autoencoder.yaml",
        [
            _ENCODE,
            replace(_ENCODE, name="search", kind="search", limit=1e-2, note="1,000 queries"),
        ],
    ),
    "table": (
        "Reading a CSV file of 30 numbers and a class",
        [
            Job(
                "read_table",
                _dense([30, 5], "RELU", _ADAM),
                ("dl4py", "pandas"),
                *(100_000, 1e-4, ()),
                kind="table",
                source=data.table_of_classes,
            )
        ],
    ),
    "commands": (
        "Whole processes, from start to exit",
        [
            Job("start_up", CONFIGS / "feedforward.yaml", (), 0, 0, (), kind="start-up"),
            Job(
                "whole_command",
                CONFIGS / "feedforward.yaml",
                ("script", *_DL4J, "torch"),
                *(data.MNIST_ROWS, 0.15, ()),
                kind="command",
                most_rounds=1,
                note="feedforward.yaml's 10 epochs; only dl4py checkpoints and writes a report",
            ),
        ],
    ),
}
