"""`dl4py predict MODEL INPUT OUTPUT`, which needs no Lightning."""

import sys
from argparse import BooleanOptionalAction, Namespace
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from dl4py.cli.arguments import Parser, assignment
from dl4py.config import Mistakes
from dl4py.errors import ConfigError, notice
from dl4py.formats.files import atomic_write, existing_file, read_small, refuse_to_overwrite
from dl4py.formats.yaml_text import parse_yaml

if TYPE_CHECKING:
    from dl4py.data.rows import Rows
    from dl4py.nn import Network

_DELIMITERS = {".csv": ",", ".tsv": "\t", ".txt": ",", "": ","}
_LIGHTNING_OPTIONS = ("-c", "--config", "--ckpt_path", "--set", "--data", "--model", "--trainer")


def run(command: str, arguments: list[str]) -> None:
    if any(text.split("=")[0].split(".")[0] in _LIGHTNING_OPTIONS for text in arguments):
        from dl4py.cli import lightning_commands

        lightning_commands.run(command, arguments)
        return
    parser = _parser(command)
    options, others = parser.parse_known_intermixed_args(arguments)
    if any(text.startswith("-") and text != "-" for text in others):
        parser.error(f"unrecognized arguments: {' '.join(others)}")
    if others:
        raise ConfigError("dl4py predict takes one INPUT; for several files, give their folder")
    if (options.model / "model.ckpt").is_file():
        options.model /= "model.ckpt"
    _check_output(options)
    net = _model(options)
    rows = _input(net, options)

    from dl4py.data.prediction_table import predicted_text

    delimiter = _DELIMITERS[options.output.suffix.lower()]
    _write(options.output, predicted_text(net, rows, delimiter))


def _parser(command: str) -> Parser:
    parser = Parser(
        command,
        "A column is a name, or a position from 0. Lightning's form takes a run file instead: "
        "dl4py predict --config FILE --ckpt_path MODEL [--data.source INPUT] [--out OUTPUT].",
    )
    add = parser.add_argument
    add("model", metavar="MODEL", type=_path, help="a run folder, a checkpoint or a DL4J model")
    add("input", metavar="INPUT", type=_path, help="a table, an array file, pictures or sequences")
    add("output", metavar="OUTPUT", type=_path, help="the .csv or .tsv file to write, or -")
    for name, purpose in (("keep", "copy to the output"), ("ignore", "leave out")):
        add(
            f"--{name}",
            action="append",
            default=[],
            metavar="COLUMN",
            help=f"a column to {purpose}",
        )
    add("--header", action=BooleanOptionalAction, help="whether the first row names the columns")
    add("--sequence", metavar="COLUMN", help="the column that tells a table's sequences apart")
    add(
        "--input",
        dest="inputs",
        action="append",
        default=[],
        type=_named_path,
        metavar="NAME=PATH",
        help="a graph's input that is not in INPUT",
    )
    add = parser.add_argument_group("for a DL4J model").add_argument
    add("--normalizer", metavar="FILE", type=_path, help="its normalizer, if saved apart")
    add("--columns", metavar="FILE", type=_path, help="its inputs' columns, as a YAML list")
    add("--classes", metavar="A,B,...", help="its classes, in the order of its outputs")
    add("--bgr", action="store_true", help="it was trained on pictures as blue, green, red")
    add("--white", type=float, metavar="VALUE", help="a white pixel's value in training, as 255")
    add("--image-shape", type=_sizes, metavar="C,H,W", help="the size to bring pictures to")
    return parser


def _path(text: str) -> Path:
    return Path(text).expanduser()


def _sizes(text: str) -> list[str]:
    return text.replace("x", ",").split(",")


def _named_path(text: str) -> tuple[str, Path]:
    name, path = assignment("--input", text)
    return name, _path(path)


def _check_output(options: Namespace) -> None:
    output = options.output
    inputs = [options.input, *(path for _, path in options.inputs)]
    refuse_to_overwrite(output, (*inputs, options.model, options.normalizer, options.columns))
    if output.is_dir() or output.suffix.lower() not in _DELIMITERS:
        raise ConfigError(f"{output}: predictions are text; name a .csv or .tsv file")


def _model(options: Namespace) -> "Network":
    from dl4py.data.ports import ports_of
    from dl4py.data.prediction import set_columns
    from dl4py.data.preparation import UNPROCESSED
    from dl4py.models.storage import load_quietly

    net = load_quietly(existing_file(options.model), options.normalizer)
    if net.preprocessing is None:
        notice(f"{options.model} has no normalizer; if it was trained with one, pass --normalizer.")
    if path := options.columns:
        set_columns(net, parse_yaml(read_small(existing_file(path)), str(path)), str(path))
    if options.classes:
        names = tuple(name.strip() for name in options.classes.split(","))
        outlet, *others = ports_of(net).outputs
        if others:
            raise ConfigError("--classes: the model has several outputs; leave this out")
        count = max(outlet.width, 2)
        if not len(names) == len(set(names)) == count:
            raise ConfigError(f"--classes: give {count} different names, with commas between them")
        net.preprocessing = (net.preprocessing or UNPROCESSED).but(class_names=names)
    return net


def _input(net: "Network", options: Namespace) -> "Rows":
    from dl4py.data.graph_sources import NetworkReader
    from dl4py.data.settings import SHARED, Routing

    own = {name: {"source": path} for name, path in options.inputs}
    keys = ("ignore", "header", "sequence", "bgr", "white", "image_shape")
    given = {key: value for key in keys if (value := getattr(options, key)) is not None}
    for block in own.values():
        block |= {key: given[key] for key in given.keys() & {"bgr", "white", "image_shape"}}
    routing = Mistakes("dl4py predict").require(
        Routing, given | {"inputs": own, "in_memory": False}
    )
    reader = NetworkReader.of(net, routing, is_training=False).keeping(options.keep)
    return reader.inputs({SHARED: options.input, **dict(options.inputs)})


def _write(path: Path, pieces: Iterable[str]) -> None:
    if str(path) == "-":
        sys.stdout.writelines(pieces)
        return
    # A device or a pipe must not be replaced by a file.
    is_special = path.exists() and not path.is_file()
    with path.open("wb") if is_special else atomic_write(path.resolve()) as file:
        file.writelines(piece.encode() for piece in pieces)
