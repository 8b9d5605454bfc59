"""A case, and the few phrases of Java from which the tables write one."""

from dataclasses import dataclass, field

from tests.reference.batches import Data

SOFTMAX = ".activation(Activation.SOFTMAX)"
TANH = ".activation(Activation.TANH)"


@dataclass
class Case:
    """A network and what to train it on."""

    name: str
    settings: str  # calls before list()
    layers: list
    tail: str = ""  # calls after the layers
    before: str = ""  # statements ahead of the builder
    after: str = ""  # statements after it
    # A kind in batches.py, for rows of `shape` with `mask`; or a Data; or, in a graph, several.
    features: str | Data | list = "normal"
    labels: str | Data | list = "one_hot"
    mask: str | None = None
    shape: tuple = (4, 3)  # columns of the features and of the labels
    scale: float | None = 0.5  # deviation of the first parameters; None keeps DL4J's own
    phases: tuple = (None, None, None)  # for each epoch, the layer to pretrain, or None to fit
    differs: tuple = ()  # the faults of DL4J that this case runs into
    seed: int = 0  # of the data and the first parameters
    data_type: str = "DOUBLE"
    time_steps: tuple = ()  # lengths of pieces for rnnTimeStep; None is one step, given in 2-D
    saved: bool = False  # whether to keep DL4J's zip, written after five minibatches
    extra: dict = field(default_factory=dict)  # more fields for the job

    configuration = "MultiLayerConfiguration"

    def faults(self):
        """`differs`, and the fault that every ActivationLayer meets."""
        overwrites = any("ActivationLayer" in each for each in self.layers)
        return [*self.differs, *["overwritten_input"] * overwrites]

    def structure(self):
        return [".list()", *(f".layer({i}, {each})" for i, each in enumerate(self.layers))]

    def source(self, old):
        """The Java statements, which define `conf`."""
        precision = "" if old else f".dataType(DataType.{self.data_type})"
        # 0.9.1's pretrainLayer does nothing without the first flag.
        flags = ".pretrain(true).backprop(true)" if old and set(self.phases) != {None} else ""
        calls = [f".seed(123){precision}", self.settings, *self.structure()]
        calls += [flags, self.tail, ".build();"]
        start = f"{self.configuration} conf = new NeuralNetConfiguration.Builder()"
        return self.before + "\n    ".join([start, *filter(None, calls)]) + self.after


@dataclass
class Graph(Case):
    """Its `layers` come from `add_layer` and `add_vertex`, and its `phases` name layers."""

    inputs: tuple = ("in",)
    outputs: tuple = ("out",)

    configuration = "ComputationGraphConfiguration"

    def structure(self):
        ends = f".addInputs({quoted(*self.inputs)})", f".setOutputs({quoted(*self.outputs)})"
        return [".graphBuilder()", ends[0], *self.layers, ends[1]]


def quoted(*names):
    return ", ".join(f'"{name}"' for name in names)


def add_layer(name, built, *inputs, preprocessor=None):
    arguments = [quoted(name), built, preprocessor, quoted(*inputs)]
    return f".addLayer({', '.join(filter(None, arguments))})"


def add_vertex(name, vertex, *inputs):
    """`vertex` is a constructor, such as MergeVertex()."""
    return f".addVertex({quoted(name)}, new {vertex}, {quoted(*inputs)})"


def input_type(kind):
    """The call for a type such as convolutional(6, 5, 2), in a list of layers."""
    return f".setInputType(InputType.{kind})"


def input_types(*types):
    """The same in a graph, with a type for each input."""
    return f".setInputTypes({', '.join(f'InputType.{each}' for each in types)})"


def layer(kind, calls="", sizes=None, arguments=""):
    size = ".nIn({}).nOut({})".format(*sizes) if sizes else ""
    return f"new {kind}.Builder({arguments}){size}{calls}.build()"


def dense(calls="", sizes=(4, 5)):
    return layer("DenseLayer", calls, sizes)


def output(calls=SOFTMAX, sizes=(5, 3), arguments=""):
    return layer("OutputLayer", calls, sizes, arguments)


def mlp(name, settings="", hidden="", last="", **options):
    """A 4-5-3 classifier with more calls on the network, the hidden layer and the output layer."""
    last = last if ".activation(" in last else SOFTMAX + last
    return Case(name, settings, [dense(hidden), output(last)], **options)


def activation(name):
    """The call for an enum name such as RELU, or for a constructor such as ActivationELU(0.5)."""
    return f".activation(new {name})" if "(" in name else f".activation(Activation.{name})"


def loss(name):
    """The call for an enum name such as MSE, or for a constructor such as LossMSE(weights)."""
    argument = f"new {name}" if "(" in name else f"LossFunctions.LossFunction.{name}"
    return f".lossFunction({argument})"


def updater(old, name, rate):
    """An updater with its usual settings at the given rate, as that release spells it."""
    if old:
        return f".updater(new {name}()).learningRate({rate})"
    arguments = {"Nesterovs": f"{rate}, 0.9", "AdaDelta": "", "NoOp": ""}.get(name, rate)
    return f".updater(new {name}({arguments}))"


def sgd(old, rate=0.1):
    return f".learningRate({rate})" if old else f".updater(new Sgd({rate}))"


def penalties(old, calls):
    return f".regularization(true){calls}" if old else calls


def java_map(name, values):
    puts = "".join(f"{name}.put({key}, {value});\n" for key, value in values.items())
    return f"Map<Integer, Double> {name} = new HashMap<>();\n{puts}"


def java_row(*values):
    return "Nd4j.create(new double[] {" + ", ".join(map(str, values)) + "})"
