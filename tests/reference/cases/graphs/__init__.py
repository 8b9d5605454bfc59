"""ComputationGraph and its vertices."""

from tests.reference import jobs
from tests.reference.batches import Data, T
from tests.reference.cases.builder import (
    SOFTMAX,
    TANH,
    Graph,
    add_layer,
    add_vertex,
    dense,
    input_types,
    layer,
    output,
    penalties,
    updater,
)
from tests.reference.cases.graphs.layouts import images, reshapes, sequences
from tests.reference.cases.graphs.parts import (
    REGRESSION,
    SERIES,
    at_each_step,
    case,
    classifier,
    element_wise,
    hidden,
    lstm,
)
from tests.reference.cases.graphs.transfers import transfer_jobs
from tests.reference.cases.layers import frozen, vae

NOISE = {"noise": {"draws": 1, "size": 2}}


def cases(old):
    settings = updater(old, "Adam", 0.05) + TANH
    for family in (_wirings, _training, _arithmetic, _stacks, sequences, images, reshapes):
        for name, layers, options in family(old):
            yield Graph(name, settings + options.pop("settings", ""), layers, **options)


def other_jobs(old):
    yield from transfer_jobs(old)
    if not old:
        yield jobs.training("orders", _with_a_stored_order(), old)


def _with_a_stored_order():
    """Left to itself, DL4J would put a's parameters before b's."""
    layers = [hidden("a", (4, 2), "in"), hidden("b", (4, 3), "in"), classifier(5, "a", "b")]
    after = (
        "\nconf.setTopologicalOrderStr("
        'java.util.Arrays.asList("in", "b", "a", "out-merge", "out"));'
        "\nconf.setTopologicalOrder(new int[] {0, 2, 1, 4, 3});"
    )
    return Graph("stored_order", updater(False, "Adam", 0.05) + TANH, layers, after=after)


def two_by_two(name, **options):
    return case(
        name,
        hidden("left", (4, 2), "a"),
        hidden("right", (3, 2), "b"),
        add_vertex("both", "MergeVertex()", "left", "right"),
        add_layer("class", output(sizes=(4, 3)), "both"),
        add_layer("value", output(REGRESSION, (2, 2)), "right"),
        inputs=("a", "b"),
        outputs=("class", "value"),
        features=[Data((4,)), Data((3,))],
        labels=[Data((3,), "one_hot"), Data((2,), mask="rows")],
        **options,
    )


def _wirings(old):
    yield two_by_two("two_by_two", saved=True)
    normalizer = {"normalizer": "MultiNormalizerStandardize"}
    yield two_by_two("two_by_two_normalized", saved=True, extra=normalizer)
    yield case(
        "implicit_merge",
        add_layer("a", layer("DenseLayer", ".nOut(2)"), "in"),
        add_layer("b", layer("DenseLayer", ".nOut(3)"), "a", "in"),
        add_layer("out", layer("OutputLayer", ".nOut(3)" + SOFTMAX), "b", "a"),
        tail=input_types("feedForward(4)"),
    )
    yield case(
        "declared_backwards",
        classifier(5, "b", "c"),
        hidden("c", (2, 2), "a"),
        hidden("b", (4, 3), "in"),
        hidden("a", (4, 2), "in"),
    )
    # Vertex 1 feeds vertices 15 and 17. A HashSet of 16 buckets gives back 17 first.
    chain = [hidden(f"c{n}", (1, 1), f"c{n - 1}") for n in range(3, 15)]
    yield case(
        "hash_order",
        hidden("fork", (4, 2), "in"),
        hidden("c2", (4, 1), "in"),
        *chain,
        hidden("v15", (2, 2), "fork"),
        add_vertex("v16", "MergeVertex()", "v15", "v17", "c14"),
        hidden("v17", (2, 2), "fork"),
        classifier(5, "v16"),
        saved=old,
    )
    # More than 12 consumers double the buckets, and so 17 comes after 15 again.
    fan = [f"f{n}" for n in range(5, 19)]
    yield case(
        "hash_order_wide",
        hidden("c1", (4, 2), "in"),
        *(add_vertex(f"c{n}", "ScaleVertex(1.5)", f"c{n - 1}") for n in (2, 3, 4)),
        *(hidden(name, (2, 1), "c4") for name in fan),
        classifier(len(fan), *fan),
    )


def _training(old):
    calls = ".l2(0.05).l1(0.01).gradientNormalization(GradientNormalization.ClipL2PerLayer)"
    yield two_by_two("penalties", settings=penalties(old, calls))
    stack = add_layer("vae", vae(), "in"), classifier(2, "vae")
    pretraining = {"phases": ("vae", None, None), "extra": NOISE}
    yield case("pretraining", *stack, differs=("graph_pretraining",) * old, **pretraining)
    # From the second minibatch on, 0.9.1 gives a decoder the bare gradient: SGD at a rate of 1.
    yield case(
        "pretraining_after_merge",
        hidden("left", (3, 2), "a"),
        # 0.9.1 finds the layer only if the vertices are declared in the order that they run.
        add_vertex("both", "MergeVertex()", "left", "b"),
        add_layer("vae", vae(), "both"),
        classifier(2, "vae"),
        inputs=("a", "b"),
        features=[Data((3,)), Data((2,))],
        settings=updater(old, "Sgd", 1.0) * old,
        **pretraining,
    )
    yield case(
        "frozen_trunk",
        add_layer("trunk", frozen(dense(sizes=(4, 3))), "in"),
        hidden("head", (3, 2), "trunk"),
        classifier(5, "trunk", "head"),
    )
    yield case(
        "frozen_branch",
        hidden("free", (4, 2), "in"),
        add_layer("fixed", frozen(dense(sizes=(4, 3))), "in"),
        classifier(5, "free", "fixed"),
        differs=("frozen_branch",) * old,
    )
    lengths = (4, 4, 2, 6)
    # At a rate of 0, M2.1's wrong gradient cannot hide how the state is carried on.
    for name, rate in [("truncated", 0.05), ("truncated_still", 0.0)][: 2 - old]:
        yield case(
            name,
            lstm("lstm", (2, 2), "in"),
            at_each_step(old, 4, "lstm", "in"),
            settings=updater(old, "Sgd", rate),
            tail=".backpropType(BackpropType.TruncatedBPTT)"
            ".tBPTTForwardLength(2).tBPTTBackwardLength(2)",
            features=Data((2, T), lengths=lengths),
            labels=Data((3, T), "one_hot", lengths=lengths),
            time_steps=(2, 3),
            differs=("truncated_gradient",) * bool(rate and not old),
        )


def _arithmetic(old):
    branches = [hidden(name, (4, 2), "in") for name in "abc"]
    for op in ("Add", "Subtract", "Product", *(() if old else ("Average", "Max"))):
        names = "ab" if op == "Subtract" else "abc"
        vertex = add_vertex("v", element_wise(op), *names)
        yield case(
            f"element_wise_{op.lower()}", *branches[: len(names)], vertex, classifier(2, "v")
        )
    if not old:
        yield case(
            "element_wise_broadcast",
            hidden("gate", (4, 1), "in"),
            hidden("a", (4, 3), "in"),
            add_vertex("v", element_wise("Product"), "gate", "a"),
            classifier(3, "v"),
        )
    vertices = {
        "subset": ("SubsetVertex(1, 2)", 2),
        "scale": ("ScaleVertex(-1.5)", 4),
        "shift": ("ShiftVertex(0.7)", 4),
        "l2_normalize": ("L2NormalizeVertex()", 4),
        "l2_normalize_dimension": ("L2NormalizeVertex(new int[] {1}, 1e-6)", 4),
    }
    for name, (vertex, width) in vertices.items():
        layers = hidden("a", (4, 4), "in"), add_vertex("v", vertex, "a"), classifier(width, "v")
        yield case(name, *layers)
    yield case(
        "l2_normalize_small",
        hidden("a", (4, 4), "in"),
        add_vertex("small", "ScaleVertex(0.001)", "a"),
        add_vertex("v", "L2NormalizeVertex()", "small"),
        classifier(4, "v"),
        differs=("l2_normalize_gradient",),
    )
    for name, eps in {"l2": "", "l2_eps": 1.2}.items():
        distance = add_vertex("v", f"L2Vertex({eps})", "a", "b")
        differs = ("unsaved_eps",) * bool(eps)
        yield case(name, *branches[:2], distance, classifier(1, "v"), differs=differs)


def _unstacked(source):
    return [add_vertex(f"part{n}", f"UnstackVertex({n}, 2)", source) for n in (0, 1)]


def _stacks(old):
    stack = add_vertex("stack", "StackVertex()", "a", "b")
    pair = {"inputs": ("a", "b")}
    yield case(
        "siamese",
        stack,
        hidden("shared", (4, 3), "stack"),
        *_unstacked("shared"),
        add_vertex("distance", "L2Vertex()", "part0", "part1"),
        classifier(1, "distance"),
        features=[Data((4,))] * 2,
        **pair,
    )
    yield case(
        "stacked_output",
        stack,
        classifier(4, "stack"),
        features=[Data((4,))] * 2,
        labels=Data((3,), "one_hot", stacked=2),
        differs=("stacked_score",) * old,
        **pair,
    )
    yield case(
        "stack_unequal_lengths",
        stack,
        lstm("shared", (2, 2), "stack"),
        *_unstacked("shared"),
        *(add_layer(f"pool{n}", layer("GlobalPoolingLayer"), f"part{n}") for n in (0, 1)),
        classifier(4, "pool0", "pool1"),
        features=[SERIES, Data((2, T), mask="after", lengths=(3, 5, 4, 2))],
        **pair,
    )
