"""Vertices on sequences and images."""

from tests.reference.batches import Data, T
from tests.reference.cases.builder import (
    SOFTMAX,
    add_layer,
    add_vertex,
    input_types,
    layer,
)
from tests.reference.cases.graphs.parts import (
    SERIES,
    at_each_step,
    case,
    classifier,
    convolution,
    element_wise,
    flatten,
    hidden,
    lstm,
)

CLASS_AT_EACH_STEP = Data((3, T), "one_hot", mask="after")
PICTURE = Data((2, 4, 4))


def _inner_gaps(rng, shape):
    """DL4J reads past the end of a row that has padding on both sides."""
    mask = rng.uniform(size=shape[::2]) < 0.5
    mask[:, 0] = True
    return mask


def sequences(old):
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


def images(old):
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


def reshapes(old):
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
