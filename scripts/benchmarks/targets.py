"""How much faster than each peer dl4py has to be, and whether it is."""

from collections.abc import Iterator
from typing import NamedTuple

from benchmarks.contenders import DL4J, OURS
from benchmarks.results import Results

BF16_ERROR_TOLERANCE = 0.03


class Target(NamedTuple):
    against: str
    peers: tuple[str, ...]
    """The fastest of these counts."""
    must: float
    """The least of the peer's time over dl4py's."""
    aim: float | None = None
    subjects: tuple[str, ...] = OURS


class Verdict(NamedTuple):
    claim: str
    subject: str
    """The contender that the claim is about."""
    must: str
    aim: str
    figure: str
    is_met: bool


TWICE_DL4J = Target("DL4J", DL4J, 2)
TORCH = Target("plain torch", ("torch",), 1)
PRODUCTS = Target("the products alone", ("products",), 1 / 1.4, 1 / 1.15)
BF16 = Target("float32", ("dl4py",), 1.5, subjects=("bf16",))
HEADLINE = (
    TWICE_DL4J._replace(aim=5),
    Target("Lightning", ("lightning",), 4, 8),
    Target("the fastest of torch, scikit-learn and Keras", ("torch", "sklearn", "keras"), 2, 3),
    Target("the JAX scan", ("jax",), 1, 2),
)


def speed(target: Target, results: Results) -> Iterator[Verdict]:
    """Where dl4py may be the slower, the figures are its time over the peer's."""

    def shown(ratio: float, digits: str) -> str:
        return f"within {1 / ratio:{digits}}×" if target.must < 1 else f"{ratio:{digits}}×"

    times = {key: result.median for key, result in results.items() if result.is_sound}
    peers = [times[key] for key in target.peers if key in times]
    must, aim = (shown(ratio, ".3g") if ratio else "" for ratio in (target.must, target.aim))
    for key in target.subjects:
        if peers and key in times:
            ratio = min(peers) / times[key]
            claim = f"against {target.against}"
            yield Verdict(claim, key, must, aim, shown(ratio, ".2f"), ratio >= target.must)


def memory(results: Results, lightning_import: float) -> Iterator[Verdict]:
    peaks = {key: result.peak for key, result in results.items() if result.peak}
    for key in OURS:
        if key in peaks and "torch" in peaks:
            limit = peaks["torch"] + lightning_import
            claim = "peak memory: the torch loop's plus Lightning's import"
            figure = f"{peaks[key]:.0f} MB"
            yield Verdict(claim, key, f"{limit:.0f} MB", "", figure, peaks[key] <= limit)


def bf16_error(results: Results) -> Iterator[Verdict]:
    errors = {key: result.error for key, result in results.items() if result.error}
    if {"bf16", "dl4py"} <= errors.keys():
        excess, most = errors["bf16"] / errors["dl4py"] - 1, BF16_ERROR_TOLERANCE
        claim = "final error against float32"
        yield Verdict(claim, "bf16", f"{most:+.0%}", "", f"{excess:+.1%}", excess <= most)


def start_up(results: Results) -> Iterator[Verdict]:
    times = {key: result.median for key, result in results.items() if result.is_sound}
    for key in ("help", "summary", "convert"):
        if key in times:
            yield Verdict("answers in", key, "1 s", "", f"{times[key]:.2f} s", times[key] < 1)
    if {"translate", "import torch"} <= times.keys():
        extra = times["translate"] - times["import torch"]
        claim = "beyond `import torch`"
        yield Verdict(claim, "translate", "0.3 s", "", f"{extra:.2f} s", extra <= 0.3)
