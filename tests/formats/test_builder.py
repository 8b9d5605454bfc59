"""Reading builder source: pages, values, several networks, releases and limits."""

import subprocess
import sys
from pathlib import Path

import pytest

from dl4py.errors import ConfigError, MissingValues
from dl4py.formats.builder import is_builder_source, read_builder
from dl4py.formats.reading import read_config
from tests.formats.builder_source import START, builder, dense, kotlin, network, read, widths
from tests.shared import shared

CONFIGS = Path(__file__).parents[2] / "configs"
UNKNOWNS = {"seed": "123", "numberOfIterations": "1", "numberOfRows": 28, "numberOfColumns": 28}


def tutorial(number):
    return next(shared("seeds").glob(f"{number}_*")).read_bytes()


def with_one_pretraining_epoch(config):
    layers = list(config.layers)
    for index, layer in config.pretrainable.items():
        layers[index] = layer.but(pretraining=layer.pretraining.but(epochs=1))
    return config.but(layers=tuple(layers))


@pytest.mark.parametrize(
    ("number", "options", "name"),
    [
        ("000", {}, "logistic_regression"),
        ("001", {"network": 1}, "feedforward"),
        ("001", {"network": 2}, "feedforward_deep"),
        ("002", {"values": UNKNOWNS}, "deep_autoencoder"),
    ],
)
def test_a_tutorial_page_gives_the_shipped_config(number, options, name):
    config = read_builder(tutorial(number), "page", **options).config
    assert config == with_one_pretraining_epoch(read_config(CONFIGS / f"{name}.yaml"))


def test_a_tutorial_page_lists_its_unknowns():
    with pytest.raises(MissingValues) as raised:
        read_builder(tutorial("002"), "page")
    assert raised.value.names == list(UNKNOWNS)


@pytest.mark.parametrize(
    "page",
    [
        "First, we set the size (it's small):\nint n = 5;\nThen the rest:\nconf = NET;\nThat's it.",
        "Set the size:int n = 5;Then build it:MultiLayerConfiguration conf = NET;Done, see f(x.",
        "# Title\n\n```scala\nval n = 5\n```\nNow (1) build, 2) train:\n```\nval conf = NET\n```",
        "import a.b.CWe begin\nval n = 5 // the size\nval conf = NETThis is how it looks",
        "We call new NeuralNetConfiguration.Builder() to begin.\nint n = 5;\nconf = NET;",
        "A method:\npublic Object make()\n{\n  int n = 5;\n  return NET;\n}\nIt's short.",
        "int n = 5;\nconf = NET;\nfor (int i = 0; i < 9; i++) {\n  System.out.println(cut",
        "int\xa0n = 5;\r\nconf = NET",
    ],
)
def test_code_among_prose(page):
    assert widths(page.replace("NET", network("n").replace(").", ")\n    ."))) == [5]


def test_kotlin_among_prose():
    assert widths(kotlin(f"It's short\nval n = 5\nval conf = {network('n')}\nThat's it")) == [5]


@pytest.mark.parametrize(
    "middle",
    [
        f"    ...\n    .layer(1, {dense(5)})",
        f"    ;\n    .layer(1, {dense(5)})",
        f"    layer(1, {dense(5)})",
        f"    .layer(1, {dense(5)}",
        f"    .layer(1, {dense(5)}))",
        f"and then a second layer\n    .layer(1, {dense(5)})",
    ],
)
@pytest.mark.parametrize(("start", "end"), [("Object conf", ";"), ("val conf", "")])
def test_broken_code_on_a_page_never_loses_a_layer(middle, start, end):
    first = f"{start} = {START}.list()\n    .layer(0, {dense(3, '.nIn(4)')})"
    with pytest.raises(ConfigError, match=r"line [2-6]\b"):
        read(f"Here's the code:\n{first}\n{middle}\n    .build(){end}\nThat's it.")


def test_a_block_on_a_page_is_not_taken_for_prose():
    loop = f"sizes.map {{ n =>\n  b.layer({dense(5)})\n}}"
    with pytest.raises(ConfigError, match="line 3"):
        read(f"Here's the code:\nval b = {START}.list()\n{loop}\nval conf = b.build()")


def test_curly_quotes_are_straightened_only_around_a_name():
    config = read(f'log("a “b” c"); conf = {network(layer=".activation(“tanh”)")};')
    assert config.layers[0].activation.type == "TANH"


def test_a_builder_imported_under_its_short_name():
    source = f"other = new Builder().size(1).build(); conf = {network()};"
    assert widths(source.replace(START, "new Builder()")) == [3]


def test_a_numbered_line_of_code_is_not_taken_for_prose():
    with pytest.raises(ConfigError, match="line 3"):
        read(f"Here's the code:\n{builder()}\n2 b.layer(1, {dense(5)});\nconf = b.build();")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "gbk"])
def test_encodings(encoding):
    data = f"// 网络\nconf = {network()};".encode(encoding)
    assert is_builder_source(data)
    assert read_builder(data, "Model").config.layers[0].n_out == 3


@pytest.mark.parametrize(
    "text", [f"# from {START}\nlayers: []", f"layers: []  # {START}", f'{{"note": "{START}"}}', ""]
)
def test_a_mention_of_the_builder_is_not_source(text):
    assert not is_builder_source(text.encode())


def test_unknowns_have_names_that_are_easily_typed():
    layer = '.nIn(iter.inputColumns()).biasInit(options.get("bias"))'
    source = f"""void make(double rate, int unused) {{
        int width = Integer.parseInt(args[0]);
        conf = {network("width * Sizes.SCALE", ".l2(rate / 2).activation(kind)", layer)}; }}"""
    with pytest.raises(MissingValues, match=r"--value rate=\.\.\.  \(line 1\)") as raised:
        read(source)
    values = {
        "rate": "1",
        "kind": "Activation.RELU",
        "iter.inputColumns": "7",
        "options.get.bias": "0.25",
        "width": "3",
        "Sizes.SCALE": 2,
    }
    assert sorted(raised.value.names) == sorted(values)
    layer = read(source, values=values).layers[0]
    assert (layer.n_in, layer.n_out, layer.l2, layer.bias_init) == (7, 6, 0.5, 0.25)
    assert layer.activation.type == "RELU"


def test_an_array_is_given_with_commas():
    loop = f"for (int n : sizes) b.layer({dense('n')});"
    source = f"void make(int[] sizes) {{ {builder()} {loop} b.build(); }}"
    assert widths(source, values={"sizes": "5,6"}) == [3, 5, 6]
    assert widths(source, values={"sizes": "5"}) == [3, 5]


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"widht": 3}, "needs no value widht; did you mean width"),
        ({"width": 3, "batch": 8}, "needs no value batch"),
        ({"width": 3, "fixed": 8}, "needs no value fixed"),
        ({"width": "2.5"}, "width is declared as int"),
    ],
)
def test_a_wrong_value_is_an_error(values, message):
    body = f"int fixed = 2; load(batch); conf = {network('width + fixed')};"
    with pytest.raises(ConfigError, match=message):
        read(f"void make(int width, int batch) {{ {body} }}", values=values)


def test_several_networks_are_listed_and_chosen_by_number():
    source = f"a = {network(3)};\nb = {network('n')};"
    with pytest.raises(ConfigError, match=r"--network N:\n  1: line 1, Dense 3\n  2: line 2"):
        read(source)
    with pytest.raises(ConfigError, match="none is number 0"):
        read(source, network=0)
    assert widths(source, network=1) == [3]
    assert widths(source, network=2, values={"n": 5}) == [5]


def test_a_network_built_again_and_again_counts_once():
    assert widths(f"for (int fold = 0; fold < 5; fold++) conf = {network()};") == [3]


def test_a_mistake_names_the_line_of_its_setting():
    with pytest.raises(ConfigError, match=r"Model: line 3, layers\[0\].activation: .*RELU"):
        read("conf = " + network(layer='\n\n.activation("rellu")') + ";")


@pytest.mark.parametrize(
    ("code", "name"),
    [
        (".list().layer(0, new CapsuleLayer.Builder(5, 5, 3).build())", "CapsuleLayer"),
        ('.graphBuilder().addVertex("v", new MyVertex(2), "in")', "MyVertex"),
        (f".list({dense(3)}).inputPreProcessor(0, new MyProcessor())", "MyProcessor"),
        (f".activation(new MyActivation()).list({dense(3)})", "MyActivation"),
        (f".stepFunction(new GradientStepFunction()).list({dense(3)})", "GradientStepFunction"),
    ],
)
def test_what_is_not_supported_is_refused_by_name(code, name):
    with pytest.raises(ConfigError, match=f"line 1: {name}.* is not supported"):
        read(f"conf = {START}{code}.build();")


@pytest.mark.parametrize(
    ("settings", "rules", "notice"),
    [
        (".learningRate(0.2).updater(new Adam())", "0.9", "judging by learningRate() on line 1."),
        (".updater(new Adam(0.2))", "1.0", "judging by Adam(rate) on line 1."),
        (".updater(new Adam(0.2)).iterations(2)", "1.0", "although iterations() on line 1 is"),
        (".updater(new Sgd(0.2))", "1.0", "0.9 fits too, and differs in learningRate (0.1, not"),
        ('.activation("relu")', "0.9", "0.5 fits too, and differs in backprop (false, not true)"),
        ('.activation(Activation.fromString("relu"))', "1.0", "0.9 fits too"),
        (".updater(new AdaDelta())", "1.0", "differs in the order of a step"),
    ],
)
def test_the_release_is_inferred_and_explained(settings, rules, notice, caplog):
    assert read(f"conf = {network(settings=settings)};").dl4j == rules
    (message,) = caplog.messages
    assert notice in message


def test_the_release_can_be_chosen(caplog):
    source = f"conf = {network(settings='.updater(new RmsProp(0.5))')};"
    assert read(source, dl4j="0.9.1").layers[0].updater.rms_decay == 0.5
    assert read(source, dl4j="1.0").layers[0].updater.learning_rate == 0.5
    assert not caplog.messages
    with pytest.raises(ConfigError, match="dl4j should be"):
        read(source, dl4j="2")


RBM = "new RBM.Builder().nIn(4).nOut(3).build()"


@pytest.mark.parametrize(
    ("count", "expected"), [("1", (True, False, 5)), ("", (False, True, 1))], ids=["0.5", "0.9"]
)
def test_each_era_has_its_defaults(count, expected):
    config = read(f"conf = {START}.list({count}).layer(0, {RBM}).build();")
    assert (config.pretrain, config.backprop, config.iterations) == expected


def test_a_program_of_1_0_pretrains_if_it_says_so():
    source = f"conf = {START}.list().layer({RBM.replace('RBM', 'AutoEncoder')}).build();"
    assert not read(source).pretrain
    assert read(f"{source} model.pretrain(iter);").pretrain


def test_what_is_not_applied_is_listed():
    source = f"""DataSetIterator iter = new MnistDataSetIterator(64, true, 1);
        DataNormalization prepare = new NormalizerStandardize();
        prepare.fit(iter);
        conf = {network()};
        // model.fit(other);
        for (int i = 0; i < 5; i++) model.fit(iter);"""
    unapplied = read_builder(source.encode(), "Model").unapplied
    assert [(one.line, one.key) for one in unapplied] == [
        (1, "data.batch_size"),
        (1, "data.source"),
        (2, "data.normalize"),
        (3, "data.normalize"),
        (6, "trainer.max_epochs"),
    ]
    assert unapplied[3].code == "prepare.fit(iter);"


def test_a_long_chain_is_no_deep_nesting():
    layers = f".layer({dense(4)})\n" * 1000
    source = f"c = {START}.list(){layers}.setInputType(InputType.feedForward(4)).build();"
    assert widths(source) == [4] * 1000


RAMPS = "s = 0.1; for (int i = 0; i < 999; i++) s = new RampSchedule(s, 1);"


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (f"c = {network('(' * 5000 + '3' + ')' * 5000)};", "nests deeper"),
        ("while (a) " * 97 + f"c = {network()};", "nests deeper"),
        (f"c = {network()};" + " " * 2**20, "larger than"),
        (f"{RAMPS} c = {network(3, '.dropOut(s)')};", "nests deeper"),
        ("a = new int[40000];\n" * 30 + f"c = {network()};", "steps"),
        (f"// c = {network()};", "builds no network"),
    ],
    ids=["brackets", "loops", "size", "objects", "steps", "nothing"],
)
def test_limits(source, message):
    with pytest.raises(ConfigError, match=message):
        read(source)


def test_the_parsers_are_imported_only_to_read():
    check = "import sys, dl4py.formats.builder; assert 'tree_sitter' not in sys.modules"
    subprocess.run([sys.executable, "-c", check], check=True)
