"""The networks that DL4J's TransferLearning builds."""

from tests.reference import jobs
from tests.reference.cases.builder import (
    TANH,
    Case,
    Graph,
    add_layer,
    dense,
    output,
    penalties,
    updater,
)
from tests.reference.cases.graphs.parts import REGRESSION, classifier, hidden

NN = "org.deeplearning4j.nn"
TRANSFER = f"{NN}.transferlearning.TransferLearning"
FINE_TUNE = f"{NN}.transferlearning.FineTuneConfiguration"


def transfer_jobs(old):
    for name, (original, builder) in _transfers(old).items():
        is_graph = isinstance(original, Graph)
        net = "graph.ComputationGraph" if is_graph else "multilayer.MultiLayerNetwork"
        getter = "Configuration" if is_graph else "LayerWiseConfigurations"
        original.after = (
            f"\n{NN}.{net} trained = new {NN}.{net}(conf);\ntrained.init();\n"
            f"conf = new {TRANSFER}.{builder}.build().get{getter}();"
        )
        original.name, original.extra = f"transfer_{name}", {"want": ["forward"]}
        yield jobs.training("transfer", original, old)


def _transfers(old):
    """For each name, a network, and the calls of TransferLearning that change it."""
    settings = updater(old, "Adam", 0.05) + TANH
    tuning = updater(old, "Nesterovs", 0.02) + penalties(old, ".l2(0.01)") + ".seed(5)"
    tuned = f".fineTuneConfiguration(new {FINE_TUNE}.Builder(){tuning}.build())"
    head = output(sizes=(2, 3))

    def listed():
        return Case("", settings, [dense(), dense(sizes=(5, 2)), head])

    def graph():
        branches = hidden("a", (4, 3), "in"), hidden("b", (4, 2), "in")
        return Graph("", settings, [*branches, hidden("c", (5, 2), "a", "b"), classifier(2, "c")])

    start, graph_start = f"Builder(trained){tuned}", f"GraphBuilder(trained){tuned}"
    wider, regression = dense(TANH, (2, 4)), output(REGRESSION, (4, 3))
    # 0.9.1's nOutReplace throws for a list of layers.
    width = listed(), f"{start}.setFeatureExtractor(0).nOutReplace(1, 6, WeightInit.XAVIER)"
    return ({} if old else {"width": width}) | {
        "graph_width": (
            graph(),
            f'{graph_start}.setFeatureExtractor("a").nOutReplace("c", 6, WeightInit.XAVIER)',
        ),
        "head": (
            listed(),
            f"{start}.setFeatureExtractor(1).removeOutputLayer()"
            f".addLayer({wider}).addLayer({regression})",
        ),
        "graph_head": (
            graph(),
            f'{graph_start}.setFeatureExtractor("c").removeVertexKeepConnections("out")'
            + add_layer("wider", wider, "c")
            + add_layer("out", regression, "wider"),
        ),
    }
