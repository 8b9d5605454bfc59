"""report.html, read as a browser would read it."""

import base64
import io
from html.parser import HTMLParser
from xml.etree import ElementTree

import matplotlib
import numpy as np
import pytest
import torch
from PIL import Image
from scipy.stats import binomtest
from sklearn.metrics import mean_absolute_error, r2_score, root_mean_squared_error

import dl4py
from dl4py.config.preprocessing import Preprocessing
from dl4py.errors import ConfigError
from dl4py.evaluation import Evaluation, RegressionEvaluation
from dl4py.evaluation.report import Examples, Result, RunReport, charts, write_report
from dl4py.evaluation.report.parts import percent
from tests.networks import classifier

AWKWARD = [
    "<script>alert(1)</script>",
    r"$\x$",
    "=1+1",
    "猫",
    '"><img src=x>',
    "{{ 1 }}",
    "w" * 300,
]
pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning", "error::UserWarning")


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.texts, self.links, self.images = set(), [], [], {}
        self.feed(html)
        self.text = "|".join(self.texts)

    def handle_starttag(self, tag, attributes):
        attributes = dict(attributes)
        self.tags.add(tag)
        self.links += [attributes[key] for key in ("src", "href") if key in attributes]
        if tag == "img":
            image = base64.b64decode(attributes["src"].partition(",")[2])
            self.images.setdefault(attributes["alt"], []).append(image)

    def handle_data(self, data):
        if data.strip():
            self.texts.append(data.strip())


@pytest.fixture
def report(tmp_path):
    def written(path=tmp_path / "report.html", evaluation=None, examples=None, **facts):
        empty = {"run": {}, "curve": [], "epochs": [], "metrics": {}, "split": "test"}
        facts = {"title": "A run", "net": dl4py.translate(classifier()), **empty, **facts}
        write_report(path, RunReport(**facts, results=[Result(evaluation, examples)]))
        return Page(path.read_text("utf-8"))

    return written


def classified(actual, predicted, names):
    evaluation, one_hot = Evaluation(names), np.eye(len(names))
    evaluation.update(one_hot[actual], one_hot[predicted])
    return {"evaluation": evaluation}


def regressed(actual, predicted, names=None, is_reconstruction=False):
    labels, outputs = (torch.tensor(np.array(a, np.float64)) for a in (actual, predicted))
    evaluation = RegressionEvaluation(names)
    evaluation.update(labels, outputs)
    examples = Examples(labels.float(), labels, outputs, is_reconstruction)
    return {"evaluation": evaluation, "examples": examples}


def words_in(svg):
    return [text.text for text in ElementTree.fromstring(svg).findall(".//{*}text")]


def test_a_classifiers_figures(report):
    actual, predicted = [0] * 6 + [1] * 3 + [2], [0] * 5 + [1] * 4 + [0]
    page = report(**classified(actual, predicted, ["cat", "dog", "eel"]))
    assert "Accuracy|80.0%" in page.text
    assert "Baseline|60.0%|The accuracy of always answering “cat”." in page.text
    low, high = binomtest(8, 10).proportion_ci(method="wilson")
    assert f"{np.floor(100 * low):.0f}–{np.ceil(100 * high):.0f}%" in page.texts
    assert "cat|5|1|0|dog|0|3|0|eel|1|0|0" in page.text
    assert "dog|3|100.0%|75.0%|85.7%|eel|1|0.0%|–|0.0%" in page.text


def test_a_useless_model_is_called_so(report):
    assert "no better" in report(**classified([0, 0, 1], [0, 0, 0], ["no", "yes"])).text
    assert "no better" in report(**regressed([[1], [2]], [[2], [1]])).text


def test_a_thousand_classes_show_the_worst_first(report, tmp_path):
    names = [f"c{i}" for i in range(1000)]
    page = report(**classified([*range(1000), 7, 7], [*range(1000), 900, 900], names))
    assert "Commonest mistakes|Actual|Predicted|Rows|c7|c900|2" in page.text
    assert "lowest F1|Class|Rows|Recall|Precision|F1|c7|3|33.3%|100.0%|50.0%" in page.text
    assert set(names) <= set(page.texts)
    assert (tmp_path / "report.html").stat().st_size < 300_000


def test_a_regressions_figures(report):
    actual, noise = np.random.default_rng(0).normal(size=(2, 50, 1))
    actual = 500 + 30 * actual
    predicted = actual + 9 * noise
    page = report(**regressed(actual, predicted, ["price"]))
    errors = [error(actual, predicted) for error in (mean_absolute_error, root_mean_squared_error)]
    row = "|".join(f"{value:.4g}" for value in (*errors, actual.std()))
    assert f"price|{row}|{r2_score(actual, predicted):.1%}" in page.text
    assert f"Typical error|{errors[1]:.4g}" in page.text
    assert list(page.images) == ["Predicted and actual: price", "Misses: price"]


def test_an_autoencoders_baseline_counts_columns_that_it_copies_exactly(report):
    page = report(**regressed([[0, 1], [4, 3]], [[0, 2], [4, 2]], is_reconstruction=True))
    for headline in ("Squared error|1|", "Baseline|5|", "Variation explained|80.0%"):
        assert headline in page.text


def test_of_many_targets_the_weakest_are_plotted(report):
    actual, noise = np.random.default_rng(0).normal(size=(2, 200, 30))
    page = report(**regressed(actual, actual + noise * (np.arange(30) % 8 == 0)))
    plotted = [title for title in page.images if title.startswith("Misses")]
    assert plotted == [f"Misses: col_{i}" for i in (0, 8, 16, 24)]


@pytest.mark.parametrize("is_reconstruction", [False, True])
@pytest.mark.parametrize(
    ("actual", "predicted"),
    [([[3]], [[2]]), ([[0], [0]], [[0], [0]]), ([[1, 5], [2, 5]], [[1, 4], [2, 6]])],
    ids=["one row", "all zero", "exact and constant"],
)
def test_degenerate_targets(report, actual, predicted, is_reconstruction):
    page = report(**regressed(actual, predicted, is_reconstruction=is_reconstruction))
    assert "does not vary" in page.text
    assert not {"nan", "inf", "-inf", "nan%"} & set(page.text.replace("|", " ").split())


@pytest.mark.parametrize("evaluation", [None, Evaluation(), RegressionEvaluation()])
def test_without_results_it_still_shows_the_network_and_settings(report, evaluation):
    page = report(evaluation=evaluation, run={"data": {"batch_size": 32}, "trainer": None})
    assert "No rows were kept out of training" in page.text
    assert "0|Dense|6|8|56|1|Output|8|3|27|Total|83" in page.text
    assert "Data|batch_size|32" in page.text
    assert "learningRate 0.02" in page.text


def test_names_stay_text_and_nothing_is_fetched(report):
    rows = list(range(len(AWKWARD)))
    for results in (classified(rows, rows, AWKWARD), regressed([rows], [rows[::-1]], AWKWARD)):
        page = report(title=AWKWARD[0] + "\udcff", run={"data": {AWKWARD[0]: AWKWARD}}, **results)
        assert set(AWKWARD) <= set(page.texts)
        assert "script" not in page.tags
        assert all(link.startswith("data:") for link in page.links)


def test_each_phase_has_its_curves(report):
    first, last = "pretraining layer 0", "fine-tuning"
    page = report(
        curve=[
            (0, first, 3.0),
            (1, first, np.nan),
            (2, last, 1e-9),
            (3, last, 1e308),
            (4, last, 9),
        ],
        epochs=[
            (first, 0, 2, {"train_reconstruction_error": 2.0, "free_energy_gap": np.inf}),
            (last, 0, 4, {}),
            (last, 1, 5, {"val_loss": 0.4, "val_accuracy": 0.9}),
        ],
    )
    assert {"Pretraining layer 0", "Fine-tuning"} <= set(page.texts)
    assert list(page.images) == ["Loss", "Reconstruction error", "Accuracy"]
    assert ["Validation" in words_in(svg) for svg in page.images["Loss"]] == [False, True]


def test_a_long_curve_is_thinned_and_keeps_its_spike(report):
    scores = np.ones(100_000)
    scores[12_345] = 401
    x, mean, least, greatest = charts.thinned(np.arange(100_000.0), scores)
    assert (x[0], mean.max(), least.max(), greatest.max()) == (499.5, 1.4, 1, 401)
    page = report(curve=[(step, "fine-tuning", score) for step, score in enumerate(scores)])
    assert len(page.images["Loss"][0]) < 50_000


def test_the_users_matplotlib_settings_are_neither_used_nor_changed(report):
    curve = [(0, "fine-tuning", 1.0)]
    plain = report(curve=curve)
    with matplotlib.rc_context({"text.usetex": True, "axes.facecolor": "black"}):
        assert report(curve=curve).images == plain.images
        assert matplotlib.rcParams["text.usetex"]
        assert matplotlib.rcParams["svg.fonttype"] == "path"


@pytest.mark.parametrize("image_shape", [(1, 2, 3), (3, 1, 2)])
@pytest.mark.parametrize("first", ["Dense", "RBM", "AutoEncoder"])
def test_images_are_shown_with_their_copies(report, first, image_shape):
    net = dl4py.translate(classifier(first))
    net.preprocessing = Preprocessing(imageShape=image_shape)
    white, black = torch.ones(1, 6), torch.zeros(1, 6)
    net.set_flat_params(torch.full((net.config.parameter_count,), -50))
    is_copy = first == "Dense"
    examples = Examples(white, white, black, True) if is_copy else Examples(white, black, white)
    page = report(net=net, examples=examples)
    copies, filters = (
        np.array(Image.open(io.BytesIO(page.images[title][0])))
        for title in ("Reconstructions", "Filters")
    )
    assert (copies[1, 1], copies[-2, 1], filters[1, 1]) == (255, 0, 0)


def test_rounding_never_claims_all_or_none():
    shares = [0, 0.0001, 0.9999, 1]
    assert list(map(percent, shares)) == ["0.0%", "<0.1%", ">99.9%", "100.0%"]


def test_a_place_that_cannot_be_written_is_named(report, tmp_path):
    (tmp_path / "taken").mkdir()
    with pytest.raises(ConfigError, match="taken cannot be written"):
        report(tmp_path / "taken")
    assert [path.name for path in tmp_path.iterdir()] == ["taken"]
