"""ComputationGraph and its vertices."""

from tests.reference import jobs
from tests.reference.batches import Data, T
from tests.reference.cases.builder import (
    SOFTMAX,
    TANH,
    Case,
    Graph,
    activation,
    add_layer,
    add_vertex,
    dense,
    input_types,
    layer,
    loss,
    output,
    penalties,
    updater,
)
from tests.reference.cases.layers import frozen, vae

REGRESSION = activation("IDENTITY") + loss("MSE")
NN = "org.deeplearning4j.nn"
TRANSFER = f"{NN}.transferlearning.TransferLearning"
FINE_TUNE = f"{NN}.transferlearning.FineTuneConfiguration"
NOISE = {"noise": {"draws": 1, "size": 2}}
SERIES = Data((2, T), mask="after")
CLASS_AT_EACH_STEP = Data((3, T), "one_hot", mask="after")
PICTURE = Data((2, 4, 4))


def cases(old):
    settings = updater(old, "Adam", 0.05) + TANH
    for family in (_wirings, _training, _arithmetic, _stacks, _sequences, _images, _reshapes):
        for name, layers, options in family(old):
            yield Graph(name, settings + options.pop("settings", ""), layers, **options)


def other_jobs(old):
    yield from _transfer_jobs(old)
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


def _transfer_jobs(old):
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


def case(name, *layers, **options):
    return name, list(layers), options


def hidden(name, sizes, *inputs, calls=""):
    return add_layer(name, dense(calls, sizes), *inputs)


def classifier(width, *inputs, preprocessor=None):
    return add_layer("out", output(sizes=(width, 3)), *inputs, preprocessor=preprocessor)


def lstm(name, sizes, *inputs):
    return add_layer(name, layer("LSTM", sizes=sizes), *inputs)


def at_each_step(old, width, *inputs):
    """Without an input type, M2.1 leaves the format unset, and then fails."""
    calls = SOFTMAX if old else SOFTMAX + ".dataFormat(RNNFormat.NCW)"
    return add_layer("out", layer("RnnOutputLayer", calls, (width, 3)), *inputs)


def convolution(name, channels, *inputs, kernel="2, 2", calls=""):
    built = layer("ConvolutionLayer", calls, channels, kernel)
    return add_layer(name, built, *inputs)


def flatten(*image):
    return "new CnnToFeedForwardPreProcessor({}, {}, {})".format(*image)


def element_wise(op):
    return f"ElementWiseVertex(ElementWiseVertex.Op.{op})"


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


def _inner_gaps(rng, shape):
    """DL4J reads past the end of a row that has padding on both sides."""
    mask = rng.uniform(size=shape[::2]) < 0.5
    mask[:, 0] = True
    return mask


def _sequences(old):
    first, steps = lstm("lstm", (2, 2), "in"), {"labels": CLASS_AT_EACH_STEP}
    last = add_vertex("last", 'LastTimeStepVertex("in")', "lstm")
    for mask in (None, "after", "gaps"):
        features = Data((2, T), mask=mask)
        name = f"last_time_step_{mask or 'unmasked'}"
        yield case(name, first, last, classifier(2, "last"), features=features)
    yield case(
        "sequence_to_sequence",
        first,
        last,
        add_vertex("context", 'DuplicateToTimeSeriesVertex("target")', "last"),
        lstm("decoder", (3, 2), "target", "context"),
        at_each_step(old, 2, "decoder"),
        inputs=("in", "target"),
        features=[
            Data((2, T), mask="after", lengths=(3, 4, 4, 2)),
            Data((1, T), mask="before"),
        ],
        labels=Data((3, T), "one_hot", mask="before"),
    )
    joins = {"merge": ("MergeVertex()", 4), "add": (element_wise("Add"), 2)}
    for name, (vertex, width) in joins.items():
        for suffix, mask in {"masks": "before", "one_mask": None}.items():
            yield case(
                f"{name}_{suffix}",
                add_vertex("v", vertex, "a", "b"),
                lstm("lstm", (width, 2), "v"),
                at_each_step(old, 2, "lstm"),
                inputs=("a", "b"),
                features=[SERIES, Data((2, T), mask=mask)],
                **steps,
            )
    for name, vertex, width in (
        ("subset_sequence", "SubsetVertex(1, 1)", 1),
        ("l2_normalize_sequence", "L2NormalizeVertex()", 2),
    ):
        layers = add_vertex("v", vertex, "lstm"), lstm("top", (width, 1), "v")
        yield case(name, first, *layers, at_each_step(old, 1, "top"), features=SERIES, **steps)
    yield case(
        "preprocessor_sequence",
        add_vertex("rows", "PreprocessorVertex(new RnnToFeedForwardPreProcessor())", "in"),
        hidden("each", (2, 2), "rows"),
        add_vertex("steps", "PreprocessorVertex(new FeedForwardToRnnPreProcessor())", "each"),
        lstm("lstm", (2, 2), "steps"),
        at_each_step(old, 2, "lstm"),
        features=SERIES,
        **steps,
    )
    reversals = {
        "reverse": ("", "gaps"),
        "reverse_after": ('"in"', "after"),
        "reverse_before": ('"in"', "before"),
        "reverse_gaps": ('"in"', _inner_gaps),
    }
    for name, (argument, mask) in {} if old else reversals.items():
        yield case(
            name,
            first,
            add_vertex("v", f"ReverseTimeSeriesVertex({argument})", "lstm"),
            lstm("back", (2, 1), "v"),
            at_each_step(old, 1, "back"),
            features=Data((2, T), mask=mask),
            **steps,
        )


def _images(old):
    first, pictures = convolution("a", (2, 2), "in"), {"features": PICTURE}
    second = convolution("b", (2, 2), "in")
    for name, vertex, image in (
        ("merge_images", "MergeVertex()", (3, 3, 4)),
        ("add_images", element_wise("Add"), (3, 3, 2)),
    ):
        head = classifier(9 * image[2], "v", preprocessor=flatten(*image))
        yield case(name, first, second, add_vertex("v", vertex, "a", "b"), head, **pictures)
    distance = add_vertex("v", "L2Vertex()", "a", "b")
    yield case("l2_images", first, second, distance, classifier(1, "v"), **pictures)
    for name, vertex, image in (
        ("subset_image", "SubsetVertex(1, 1)", (3, 3, 1)),
        ("l2_normalize_image", "L2NormalizeVertex()", (3, 3, 2)),
    ):
        head = classifier(9 * image[2], "v", preprocessor=flatten(*image))
        yield case(name, first, add_vertex("v", vertex, "a"), head, **pictures)
    # 0.9.1 hands back a gradient of the wrong size, so that nothing can learn below it.
    below = [] if old else [first]
    size = 3 if old else 2
    yield case(
        "pool_helper",
        *below,
        add_vertex("v", "PoolHelperVertex()", "in" if old else "a"),
        classifier(size * size * 2, "v", preprocessor=flatten(size, size, 2)),
        **pictures,
    )
    yield case(
        "preprocessor_image",
        first,
        add_vertex("v", f"PreprocessorVertex({flatten(3, 3, 2)})", "a"),
        classifier(18, "v"),
        **pictures,
    )
    if not old:
        sized = [
            layer("ConvolutionLayer", f".nOut({n}).dataFormat(CNN2DFormat.NHWC)", None, "2, 2")
            for n in (1, 2)
        ]
        yield case(
            "merge_channels_last",
            add_layer("a", sized[0], "in"),
            add_layer("b", sized[1], "in"),
            add_vertex("v", "MergeVertex()", "a", "b"),
            add_layer("out", layer("OutputLayer", ".nOut(3)" + SOFTMAX), "v"),
            tail=input_types("convolutional(3, 4, 2, CNN2DFormat.NHWC)"),
            features=Data((3, 4, 2)),
        )


def _reshapes(old):
    def reshaped(name, vertex, source, **options):
        first = [hidden("a", (4, 8), "in")] if source == "a" else []
        return case(
            name,
            *first,
            add_vertex("v", vertex, source),
            convolution("b", (2, 2), "v", kernel="1, 2"),
            classifier(4, "b", preprocessor=flatten(2, 1, 2)),
            shape=(4 if first else 8, 3),
            **options,
        )

    yield reshaped("reshape_input", "ReshapeVertex(-1, 2, 2, 2)", "in")
    yield reshaped("reshape", "ReshapeVertex(-1, 2, 2, 2)", "a")
    yield case(
        "reshape_image",
        convolution("a", (2, 2), "in"),
        add_vertex("v", "ReshapeVertex(-1, 18)", "a"),
        classifier(18, "v"),
        features=PICTURE,
    )
    yield case(
        "reshape_sequence",
        lstm("a", (2, 2), "in"),
        add_vertex("v", "ReshapeVertex(-1, 6)", "a"),
        classifier(6, "v"),
        features=Data((2, T), lengths=(3,) * 4),
    )
    if old:
        return
    yield reshaped("reshape_f", "ReshapeVertex('f', new int[] {-1, 2, 2, 2}, null)", "a")
    fixed = {"lengths": (4,) * 4}
    yield case(
        "reshape_mask",
        add_vertex("v", "ReshapeVertex('c', new int[] {-1, 2, 4}, new int[] {-1, 4})", "in"),
        lstm("lstm", (2, 2), "v"),
        at_each_step(old, 2, "lstm"),
        features=Data((8,), mask=lambda rng, shape: rng.uniform(size=(shape[0], 4)) < 0.7),
        labels=Data((3, T), "one_hot", **fixed),
    )
