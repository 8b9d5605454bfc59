"""Every option in dl4py's schema, and the releases of DL4J that the recordings check it against.

python -m tests.conformance.options lists those that have neither a recording nor a reason.
"""

import contextlib
import functools
import logging
import re
from collections import defaultdict

from dl4py.config import activations, initializers, losses, pretrainable, regularizers, settings
from dl4py.config.layers import Layer, Vertex
from dl4py.config.network import RATE_POLICIES
from dl4py.config.preprocessors import Preprocessor
from dl4py.config.schedules import Schedule
from dl4py.config.shapes import InputType
from dl4py.config.solvers import Solver
from dl4py.config.spec import Kind, Spec
from dl4py.config.updaters import Updater
from dl4py.config.written import Unroll, WrittenNetwork
from dl4py.errors import ConfigError
from tests.conformance.checker import config_of
from tests.conformance.excuses import UNCHECKED, limit, look_up
from tests.reference import recordings

# An option is (section, name, setting), with "" as the setting of the name itself.
FAMILIES = {
    "Layers": Layer,
    "Vertices": Vertex,
    "Input preprocessors": Preprocessor,
    "Activations": activations.Activation,
    "Losses": losses.Loss,
    "Initializers": initializers.WeightInit,
    "Updaters": Updater,
    "Schedules": Schedule,
    "Solvers": Solver,
    "Dropout": regularizers.Noise,
    "Weight noise": regularizers.ParameterNoise,
    "Constraints": regularizers.Constraint,
    "Reconstruction distributions": pretrainable.Reconstruction,
    "Input types": InputType,
}
SETTINGS = "Settings of a network or layer"
BLOCKS = {
    "weightDecay": regularizers.WeightDecay,
    "pretraining": settings.Pretraining,
    "unroll": Unroll,
}
ENUMS = {
    "gradientNormalization": ("Gradient normalization", settings.GRADIENT_NORMALIZATIONS),
    "learningRateDecayPolicy": ("Rate policies", RATE_POLICIES),
    "hiddenUnit": ("RBM hidden units", pretrainable.HIDDEN_UNITS),
    "visibleUnit": ("RBM visible units", pretrainable.VISIBLE_UNITS),
}
_SHARED = set(settings.LayerSettings.spellings().values())
_NETWORK = set(WrittenNetwork.spellings().values())
_OF_EVERY_LAYER = set(Layer.spellings().values()) - {"type"}


def _is_shared(kind, key):
    """Whether a setting is listed once, and not under each layer that takes it."""
    if issubclass(kind, settings.LayerSettings) and key in {*_SHARED, "pretraining"}:
        return True
    return issubclass(kind, Layer) and key in _OF_EVERY_LAYER


def _section(kind):
    """The title of the narrowest family that a class belongs to."""
    return [title for title, family in FAMILIES.items() if issubclass(kind, family)][-1]


def all_options():
    options = []
    for section, family in FAMILIES.items():
        for name, member in sorted(family.members.items()):
            if _section(member) != section or not member.__module__.startswith("dl4py."):
                continue
            member.model_rebuild()  # Until then, a field with a forward reference has no key.
            keys = [key for key in member.spellings().values() if not _is_shared(member, key)]
            keys.remove("type")
            options += [(section, name, key) for key in ["", *keys]]
    for key in sorted((_NETWORK | _OF_EVERY_LAYER) - {"layers", "dl4j"}):
        inner = BLOCKS[key].spellings().values() if key in BLOCKS else ()
        options += [(SETTINGS, key, each) for each in ["", *inner]]
    return options + [(section, name, "") for section, names in ENUMS.values() for name in names]


def _used_by(spec, owner=None):
    """The options in a resolved config that are not at their defaults."""
    if isinstance(spec, Kind):
        owner = (_section(type(spec)), spec.type)
        yield (*owner, "")
    for attribute, value in spec:
        field = type(spec).model_fields[attribute]
        if field.alias in ENUMS:
            yield (ENUMS[field.alias][0], value, "")
        if value != field.default:
            is_shared = owner is None or _is_shared(type(spec), field.alias)
            yield (SETTINGS, field.alias, "") if is_shared else (*owner, field.alias)
        for item in value if isinstance(value, tuple) else [value]:
            if isinstance(item, Spec):
                yield from _used_by(item, (SETTINGS, field.alias))


def _called_in(source):
    """The spellings that resolving folds into others."""
    yield from (
        (SETTINGS, key, "") for key in _NETWORK.intersection(re.findall(r"\.(\w+)\(", source))
    )
    for name in re.findall(r"new (Bidirectional|LastTimeStep)\(", source):
        yield "Layers", name, ""
    if ".minibatch(" in source:
        yield "Layers", "BatchNormalization", "minibatch"
    for name, arguments in re.findall(r"InputType\.(\w+)\((.*?)\)", source):
        keys = [key for key in InputType.members[name].spellings().values() if key != "type"]
        given = keys[: len(re.findall(r"\b\d+\b", arguments))]
        given += ["format"] if "Format." in arguments else []
        yield from (("Input types", name, key) for key in ["", *given])
    for section, enum in [("Initializers", "WeightInit"), ("Losses", "LossFunction")]:
        yield from ((section, name, "") for name in re.findall(rf"\b{enum}\.([A-Z_]+)\)", source))


@functools.cache
def checked_on():
    """For each option, the releases with a recording that uses it and that dl4py must follow."""
    cases = [case for case in recordings.cases() if limit(case, "parameters", 0) < 1]
    found = defaultdict(set)
    for record in cases + recordings.records("initializers") + recordings.records("noise"):
        with contextlib.suppress(ConfigError):  # One that cannot be read checks nothing.
            for option in {*_used_by(config_of(record)), *_called_in(record.source)}:
                found[option].add(record.release)
    return dict(found)


def unaccounted():
    """The options that have neither a recording nor a reason."""
    unchecked = [option for option in all_options() if option not in checked_on()]
    return [option for option in unchecked if not look_up(UNCHECKED, option)]


def key_of(option):
    return "{}/{}.{}".format(*option).rstrip(".")


if __name__ == "__main__":
    logging.disable()
    print(*map(key_of, unaccounted()), sep="\n")
