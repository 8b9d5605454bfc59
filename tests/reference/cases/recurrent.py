"""Recurrent layers, embeddings, masks, truncated backpropagation and stepping."""

from functools import partial

from tests.reference.batches import Data, T, tokens
from tests.reference.cases import recurrent_extras
from tests.reference.cases.builder import (
    SOFTMAX,
    TANH,
    Graph,
    activation,
    add_layer,
    add_vertex,
    dense,
    input_type,
    input_types,
    layer,
    loss,
    output,
    penalties,
    updater,
)
from tests.reference.cases.sequences import (
    LSTMS,
    NWC,
    WITH_SLOPE,
    both_ways,
    classifier,
    last,
    rnn,
    steps_out,
    tagger,
    truncated,
)

STEPPED = (2, 1, 3)
WITH_SINGLE_STEP = (2, None, 3)
SEQUENCES = input_type("recurrent(3)")
PADDED = Data((3, T), mask="after")
# A run would be random if DL4J did not ignore these.
NOISE = ".dropOut(0.5).weightNoise(new DropConnect(0.5))"
LEAKS = {"differs": ("leaking_mask",), "extra": WITH_SLOPE}

other_jobs = recurrent_extras.other_jobs


def cases(old):
    for table in (_cells, _masks, _outputs, _embeddings, _truncation):
        yield from table(partial(tagger, old), old)
    for table in () if old else (_wrappers, _channels_last, _constraints):
        yield from table(partial(tagger, old))


def _cells(case, old):
    tuned = activation("SOFTSIGN") + ".gateActivationFunction(Activation.HARDTANH)"
    tuned += ".forgetGateBiasInit(0.25)"
    decay = penalties(old, ".l1(0.01).l2(0.02).l2Bias(0.03)")
    decay += ".gradientNormalization(GradientNormalization.ClipL2PerParamType)"
    decay += ".gradientNormalizationThreshold(0.2)"
    for name, kind in LSTMS.items():
        stepped = () if name == "graves_both" else WITH_SINGLE_STEP
        yield case(name, rnn(kind), steps_out(), saved=name != "graves", time_steps=stepped)
        yield case(f"{name}_tuned", rnn(kind, tuned), steps_out(), settings=decay, scale=None)
        if old:
            ignored = rnn(kind, ".dropOut(0.5).biasInit(0.3)")
            yield case(f"{name}_dropout", ignored, steps_out(), scale=None)
    yield case("stated_length", rnn(), steps_out(), tail=input_type("recurrent(3, 6)"))
    if old:
        return
    # Noise without spread is the same in both, and shows which arrays it reaches.
    shift = ".weightNoise(new WeightNoise(new ConstantDistribution(0.1)))"
    for kind in ("LSTM", "GravesLSTM", "SimpleRnn"):
        yield case(f"weight_noise/{kind}", rnn(kind, shift), steps_out(calls=SOFTMAX + shift))
    yield case("graves_both_noise", rnn(LSTMS["graves_both"], NOISE), steps_out())
    yield case("simple", rnn("SimpleRnn"), steps_out(), time_steps=STEPPED)
    biased = rnn("SimpleRnn", ".biasInit(0.3)")
    yield case("simple_tuned", biased, steps_out(), settings=decay, scale=None)
    yield case("lstm_frozen", f"new FrozenLayer({rnn()})", steps_out())
    zeros = ".weightInitRecurrent(WeightInit.ZERO)"
    stack = [rnn(kind, zeros, (3, 3)) for kind in ("LSTM", "GravesLSTM", "SimpleRnn")]
    yield case("recurrent_zeros", *stack, steps_out(3), scale=None)


def _masks(case, old):
    yield case("lstm_gaps", rnn(), steps_out(), padding="gaps")
    yield case("graves_before", rnn("GravesLSTM"), steps_out(), padding="before")
    both = rnn(LSTMS["graves_both"])
    yield case("graves_both_around", both, steps_out(), padding="around")
    yield case("graves_both_gaps", both, steps_out(), padding="gaps", **LEAKS)
    between = [rnn(), dense(activation("SIGMOID"), (2, 3)), rnn(), steps_out()]
    yield case("dense_between", *between, tail=SEQUENCES, time_steps=STEPPED)
    yield case("dense_between_masked", *between, tail=SEQUENCES, padding="gaps")
    yield case("dense_between_feature_mask", *between, tail=SEQUENCES, features=PADDED)
    ends = Data((3, T), "one_hot", mask="last_step")
    yield case("label_at_last_step", rnn(), steps_out(), features=PADDED, labels=ends)
    pooled = [rnn("GravesLSTM"), layer("GlobalPoolingLayer"), output(sizes=(2, 3))]
    yield case("pooled", *pooled, features=PADDED, labels="one_hot")
    rows = {"features": Data((3,), mask="rows"), "labels": "one_hot"}
    yield case("rows_masked", dense(sizes=(3, 2)), output(sizes=(2, 3)), **rows)
    frames = [layer("ConvolutionLayer", ".kernelSize(2, 2)", (1, 2)), rnn(sizes=(4, 2))]
    reshaped = ".inputPreProcessor(0, new RnnToCnnPreProcessor(2, 3, 1))"
    reshaped += ".inputPreProcessor(1, new CnnToRnnPreProcessor(1, 2, 2))"
    video = {"features": Data((6, T), mask="after"), "tail": reshaped + input_type("recurrent(6)")}
    yield case(
        "frames_masked",
        *frames,
        rnn(LSTMS["graves_both"], sizes=(2, 1)),
        steps_out(1),
        padding="after",
        **video,
    )
    if not old:
        yield case("simple_gaps", rnn("SimpleRnn"), steps_out(), padding="gaps")


def _outputs(case, old):
    squared = steps_out(calls=activation("IDENTITY") + loss("MSE"))
    entries = Data((3, T), mask="entries")
    yield case("regression_masked_entries", rnn(), squared, labels=entries)
    yield case("output_defaults", rnn(), steps_out(calls=loss("MSE")))
    yield case("sums", rnn(), steps_out(), settings=".miniBatch(false)")
    if old:
        return
    indices = Data((1, T), tokens(3), mask="after")
    yield case("sparse", rnn(), steps_out(calls=loss("SPARSE_MCXENT")), labels=indices)
    wide, scored = rnn(sizes=(3, 3)), layer("RnnLossLayer", SOFTMAX)
    yield case("loss", wide, scored, time_steps=WITH_SINGLE_STEP)
    yield case("loss_masked", wide, scored, padding="gaps")
    yield case("loss_feature_mask", wide, scored, features=PADDED)
    yield case("loss_inherits", wide, layer("RnnLossLayer", loss("L2")), labels=entries)
    yield case("loss_sums", wide, scored, settings=".miniBatch(false)")


def _embeddings(case, old):
    table, end = layer("EmbeddingLayer", sizes=(7, 3)), output(sizes=(3, 3))
    rows = {"features": Data((1,), tokens(7)), "labels": "one_hot"}
    yield case("embedding", table, end, saved=True, **rows)
    sentences = Data((1, T), tokens(7), mask="after")
    typed = {"features": sentences, "padding": "after", "tail": input_type("recurrent(7)")}
    yield case("embedding_at_each_step", table, rnn(), steps_out(), **typed)
    if old:
        return
    calls = ".hasBias(true).biasInit(0.3)" + activation("SIGMOID") + NOISE
    yield case("embedding_tuned", layer("EmbeddingLayer", calls, (7, 3)), end, scale=None, **rows)
    table = layer("EmbeddingSequenceLayer", sizes=(7, 3))
    flat = {"features": Data((T,), tokens(7), mask="before"), "padding": "before"}
    yield case("embedding_sequence", table, rnn(), steps_out(), **flat)
    yield case("embedding_sequence_stepped", table, rnn(), steps_out(), time_steps=STEPPED, **typed)
    tuned = layer("EmbeddingSequenceLayer", calls, (7, 3))
    yield case("embedding_sequence_tuned", tuned, steps_out(3), scale=None, **typed)


def _truncation(case, old):
    if not old:
        yield case("truncated_whole", rnn(), steps_out(), tail=truncated(6), padding="after")
        case = partial(case, differs=("truncated_gradient",))
    yield case("truncated", rnn(), steps_out(), tail=truncated(2), padding="after", saved=True)
    two = [rnn(), rnn("GravesLSTM", sizes=(2, 2)), steps_out()]
    yield case("truncated_stack", *two, tail=truncated(4))
    yield case("truncated_backward", *two, tail=truncated(4, 2))
    between = [rnn(), dense(sizes=(2, 2)), steps_out()]
    yield case("truncated_dense", *between, tail=truncated(3, 1) + SEQUENCES)
    if not old:
        simple = [rnn("SimpleRnn"), steps_out()]
        yield case("truncated_simple", *simple, tail=truncated(2))
    layers = [
        add_layer("lstm", rnn(), "in"),
        add_vertex("each_step", 'DuplicateToTimeSeriesVertex("in")', "fixed"),
        add_layer("out", steps_out(4), "lstm", "each_step"),
    ]
    yield Graph(
        "truncated_graph",
        updater(old, "Adam", 0.05) + TANH,
        layers,
        inputs=("in", "fixed"),
        features=[Data((3, T)), Data((2,))],
        labels=[Data((3, T), "one_hot", mask="after")],
        tail=truncated(3, 2) + input_types("recurrent(3)", "feedForward(2)"),
        time_steps=STEPPED,
        differs=() if old else ("truncated_gradient",),
    )


def _wrappers(case):
    graves, simple = rnn("GravesLSTM"), rnn("SimpleRnn")
    yield case("both_concat", both_ways(rnn()), steps_out(4), padding="after", saved=True)
    for mode in ("ADD", "MUL", "AVERAGE"):
        yield case(f"both_{mode.lower()}", both_ways(rnn(), mode), steps_out())
    yield case("both_graves", both_ways(graves), steps_out(4), settings=".l2(0.02).l1Bias(0.01)")
    yield case("both_simple_masked", both_ways(simple), steps_out(4), padding="gaps")
    yield classifier("last", last(rnn()))
    yield classifier("last_after", last(rnn()), padding="after", saved=True)
    yield classifier("last_before", last(rnn()), padding="before", **LEAKS)
    yield classifier("last_graves", last(graves), padding="around")
    yield classifier("last_graves_both", last(rnn(LSTMS["graves_both"])), padding="after")
    yield classifier("last_simple", last(simple), padding="gaps")
    yield classifier("last_of_both", last(both_ways(graves)), 4, padding="after")


def _channels_last(case):
    data = {"features": Data((T, 3), mask="after"), "labels": Data((T, 3), "one_hot", "after", -1)}
    case = partial(case, **data, tail=input_type("recurrent(3, RNNFormat.NWC)"))
    yield case("nwc", rnn(), rnn("GravesLSTM", sizes=(2, 2)), steps_out(), time_steps=STEPPED)
    yield case("nwc_simple", rnn("SimpleRnn"), steps_out())
    yield case("nwc_both", both_ways(rnn()), steps_out(4))
    yield case("nwc_graves_both", rnn(LSTMS["graves_both"]), steps_out())
    yield case("nwc_dense", rnn(), dense(sizes=(2, 2)), steps_out())
    yield case("nwc_last", last(rnn()), output(sizes=(2, 3)), labels="one_hot")
    frames = [layer("ConvolutionLayer", ".kernelSize(2, 2)", (1, 2)), rnn(calls=NWC, sizes=(4, 2))]
    reshaped = ".inputPreProcessor(0, new RnnToCnnPreProcessor(2, 3, 1, RNNFormat.NWC))"
    reshaped += ".inputPreProcessor(1, new CnnToRnnPreProcessor(1, 2, 2, RNNFormat.NWC))"
    yield case("nwc_frames", *frames, steps_out(calls=NWC), features=Data((T, 6)), tail=reshaped)
    table = layer("EmbeddingSequenceLayer", ".outputDataFormat(RNNFormat.NWC)", (7, 3))
    words = Data((T,), tokens(7), mask="after")
    yield case("nwc_words", table, rnn(calls=NWC), steps_out(calls=NWC), features=words, tail="")


def _constraints(case):
    shared = ".constrainWeights(new MaxNormConstraint(0.5, 0))"
    own = shared + ".constrainBias(new NonNegativeConstraint())"
    own += ".constrainRecurrent(new UnitNormConstraint(1))"
    for name, kind in LSTMS.items():
        yield case(f"{name}_constrained", rnn(kind, own), steps_out())
    yield case("both_constrained", both_ways(rnn(calls=own)), steps_out(4))
    yield case("simple_constrained", rnn("SimpleRnn"), steps_out(), settings=shared)
