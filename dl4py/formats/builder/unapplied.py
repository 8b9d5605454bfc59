"""What a program does around its network: loading, scaling and fitting. None of it is applied."""

import re
from typing import NamedTuple

from dl4py.formats.builder import syntax

PRETRAINING = "model.network.pretraining.epochs"
_LONGEST_CODE = 100

# The run-file keys that stand in for a class or a method, by its name.
_CLASSES: dict[str, tuple[str, ...]] = {
    r"Normalizer\w+|\w*PreProcessingScaler|\w+DataSetPreProcessor": ("data.normalize",),
    r"\w*DataSetIterator|\w*Dataset(Builder)?": ("data.source", "data.batch_size"),
    r"\w+RecordReader": ("data.source",),
    r"MultipleEpochsIterator|MaxEpochsTerminationCondition": ("trainer.max_epochs",),
    r"EarlyStopping\w*Trainer": ("trainer.callbacks",),
    r"TransferLearning(Helper)?": ("model.transfer",),
}
_METHODS: dict[str, tuple[str, ...]] = {
    r"normalize\w*|scale(MinAndMax)?|binarize|setPreProcessor|fitLabel": ("data.normalize",),
    r"fit|finetune": ("trainer.max_epochs",),
    r"pretrain(Layer)?": (PRETRAINING,),
    r"setLearningRate": ("model.network.updater",),
}
_SCALER = re.compile(r"norm|scal|standard|preproc", re.IGNORECASE)


class Unapplied(NamedTuple):
    line: int
    code: str
    key: str
    """The key of a run file that takes its place."""


def find_unapplied(program: syntax.Node, text: str) -> list[Unapplied]:
    nodes = list(syntax.walk(program))
    scalers = {name for node in nodes if (name := _scaler_named_by(node))}
    found = set()
    for node in nodes:
        if isinstance(node, syntax.New):
            found |= {(node.line, key) for key in _keys(_CLASSES, node.type.split(".")[0])}
        elif isinstance(node, syntax.Chain):
            found |= _calls(node, scalers)
    lines = text.split("\n")
    code = {line: _shortened(lines[line - 1]) for line in {line for line, _ in found}}
    return [Unapplied(line, code[line], key) for line, key in sorted(found)]


def _keys(table: dict[str, tuple[str, ...]], name: str) -> tuple[str, ...]:
    return next((keys for pattern, keys in table.items() if re.fullmatch(pattern, name)), ())


def _scaler_named_by(node: syntax.Node) -> str | None:
    match node:
        case syntax.Declare(_, name, _, syntax.New(_, made)) | syntax.Assign(
            _, syntax.Name(_, name), syntax.New(_, made)
        ) if "data.normalize" in _keys(_CLASSES, made):
            return name
    return None


def _calls(chain: syntax.Chain, scalers: set[str]) -> set[tuple[int, str]]:
    found = set()
    receiver = chain.head.name if isinstance(chain.head, syntax.Name) else ""
    for link in chain.links:
        is_scaler = receiver in scalers or _SCALER.search(receiver)
        if link.name == "fit" and is_scaler:
            found.add((link.line, "data.normalize"))
        elif not _sets_a_flag(link) and (link.arguments is not None or "Zero" in link.name):
            found |= {(link.line, key) for key in _keys(_METHODS, link.name)}
        receiver = link.name
    return found


def _sets_a_flag(link: syntax.Link) -> bool:
    """The builder's `pretrain(flag)`, as against the model's `pretrain(data)`."""
    match link:
        case syntax.Link(_, "pretrain", (syntax.Literal(),)):
            return True
        case syntax.Link(_, "pretrain", (syntax.Name(_, name),)):
            return "pretrain" in name.lower() and not re.search("iter|data", name, re.IGNORECASE)
    return False


def _shortened(line: str) -> str:
    code = " ".join(line.split())
    return code if len(code) <= _LONGEST_CODE else f"{code[: _LONGEST_CODE - 3]}..."
