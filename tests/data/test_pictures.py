"""Pictures in lists and tables, their order, their size and the range of their pixels."""

from pathlib import Path

import numpy as np
import pytest
import torch
from PIL import Image

import dl4py
from dl4py import ConfigError
from dl4py.config.preprocessing import Preprocessing
from dl4py.data.loading import load_parts
from dl4py.data.settings import DataSettings
from tests.data.helpers import fitted, prepared, written

GREYS = np.arange(12, dtype=np.uint8) * 20
BYTES = np.broadcast_to(GREYS.reshape(-1, 1, 1, 1), (12, 1, 3, 3)).copy()
CLASSES = np.arange(12) % 2
IMAGE = "{type: convolutional, height: 3, width: 3, channels: 1}"
CNN = written(
    "{type: Convolution, nOut: 2, kernelSize: 2}",
    "{type: GlobalPooling}",
    "{type: Output, nOut: 2}",
    more=f"setInputType: {IMAGE}",
)
GRAPH = written(
    "{type: GlobalPooling, name: look, inputs: photo}",
    "{type: Output, name: kind, inputs: [facts, look], nOut: 2}",
    more=f"inputs: [facts, photo], setInputTypes: [{{type: feedForward, size: 1}}, {IMAGE}]",
)


@pytest.fixture(autouse=True)
def files(in_an_empty_folder):
    Path("data/d").mkdir(parents=True)
    for index, grey in enumerate(GREYS.tolist()):
        Image.new("L", (5, 4), grey).save(f"data/d/{index}.png")
    lines = [f"{i},d/{i}.png,{'ab'[i % 2]}\n" for i in reversed(range(12))]
    Path("data/t.csv").write_text("".join(["size,file,kind\n", *lines]))


def test_a_tables_column_may_name_the_pictures():
    net, parts = prepared(CNN, source="data/t.csv", label="kind", test_fraction=0)
    np.testing.assert_allclose(parts["train"].x, BYTES[::-1] / 255, atol=1e-6)
    assert parts["train"].y.tolist() == CLASSES[::-1].tolist()
    Path("new.csv").write_text("other,file\ndata/d/1.png,data/d/7.png\ndata/d/2.png,data/d/3.png\n")
    torch.testing.assert_close(dl4py.predict(net, "new.csv"), net.output(BYTES[[7, 3]] / 255))


def test_a_graph_takes_pictures_and_numbers_from_one_table():
    data = {"source": "data/t.csv", "label": "kind", "inputs": {"photo": "file"}}
    net, parts = prepared(GRAPH, **data, test_fraction=0)
    facts, photos = parts["train"].x
    np.testing.assert_allclose(photos[:, 0, 0, 0] * 255, facts[:, 0] * 20, atol=1e-4)
    torch.testing.assert_close(dl4py.predict(net, "data/t.csv"), net.output(facts, photos))
    Path("new.csv").write_text("size\n1\n2\n")
    with pytest.raises(ConfigError, match=r"neither pixels nor paths.*--input photo=PATH"):
        dl4py.predict(net, "new.csv")


def test_a_missing_picture_is_named_with_its_line():
    Path("data/d/10.png").unlink()
    with pytest.raises(ConfigError, match=r"line 3, column 'file': d/10.png is no file"):
        prepared(CNN, source="data/t.csv", label="kind")


def test_a_folder_goes_with_a_tables_rows_in_the_order_of_its_numbers(caplog):
    inputs = {"facts": "size", "photo": {"source": "data/d"}}
    _, parts = prepared(GRAPH, source="data/t.csv", label="kind", inputs=inputs, test_fraction=0)
    np.testing.assert_allclose(parts["train"].x[1], BYTES / 255, atol=1e-6)
    assert "rows of data/t.csv in order (0.png, 1.png, 2.png" in caplog.text


def test_paths_and_images_come_alone_or_in_lists():
    net, _ = prepared(CNN, source="data/t.csv", label="kind")
    expected, image = net.output(BYTES[[4, 9]] / 255), Image.new("RGB", (7, 7), (80, 80, 80))
    torch.testing.assert_close(dl4py.predict(net, [image, "data/d/9.png"]), expected)
    torch.testing.assert_close(dl4py.predict(net, image), expected[:1])


def test_a_guessed_range_is_announced_and_can_be_stated(caplog):
    net, _ = fitted(CNN, BYTES, CLASSES)
    torch.testing.assert_close(dl4py.predict(net, "data/d", white=255), net.output(BYTES))
    assert "--white" not in caplog.text
    dl4py.predict(net, "data/d")
    assert "go in as 0..1" in caplog.text and "--white 255" in caplog.text


def test_dark_bytes_are_told_from_fractions_by_their_spread():
    net = dl4py.translate(CNN)
    net.preprocessing = Preprocessing.of(
        {"features": {"type": "standardize", "mean": [1], "std": [15]}}
    )
    torch.testing.assert_close(dl4py.predict(net, "data/d"), net.output((BYTES - 1.0) / 15))


def test_a_stated_range_is_fitted_on_and_remembered(caplog):
    data = {"source": "data/t.csv", "label": "kind", "normalize": "minmax", "test_fraction": 0}
    net, parts = prepared(CNN, **data, white=255)
    assert net.preprocessing.features.max == pytest.approx([220])
    torch.testing.assert_close(dl4py.predict(net, "data/t.csv"), net.output(parts["train"].x))
    assert not caplog.text


@pytest.mark.parametrize(("white", "fitting", "unfit"), [(1, 255, 1), (255, 1, 255)])
def test_an_array_in_another_range_than_the_pictures_is_pointed_out(caplog, white, fitting, unfit):
    net, _ = prepared(CNN, source="data/t.csv", label="kind", white=white)
    dl4py.predict(net, BYTES / fitting)
    assert not caplog.text
    dl4py.predict(net, BYTES / unfit)
    assert f"trained on pixels in 0..{white}" in caplog.text


def test_a_zip_that_lost_the_size_of_its_pictures_asks_for_it(caplog):
    net, _ = prepared(CNN, source="data/t.csv", label="kind")
    Image.fromarray(np.arange(0, 240, 4, dtype=np.uint8).reshape(6, 10)).save("ramp.png")
    dl4py.save(net, "model.zip")
    opened = dl4py.load("model.zip")
    sized = dl4py.predict(opened, "ramp.png", image_shape=[1, 3, 3])
    torch.testing.assert_close(sized, dl4py.predict(net, "ramp.png"))
    assert "--image-shape" not in caplog.text
    dl4py.predict(opened, "ramp.png")
    assert "--image-shape" in caplog.text


def test_a_graphs_zip_says_that_it_loses_the_names(caplog):
    net, _ = prepared(GRAPH, source="data/t.csv", label="kind", inputs={"photo": "file"})
    dl4py.save(net, "graph.zip")
    assert "the column names, the class names, the values for missing cells" in caplog.text


def in_classes(folder):
    for index in range(10):
        Path(folder, "ab"[index % 2]).mkdir(parents=True, exist_ok=True)
        Image.new("L", (3, 3), index).save(Path(folder, "ab"[index % 2], f"{index}.png"))


def test_a_test_folder_without_labels_is_left_for_prediction(caplog):
    in_classes("all/train")
    Path("data/d").rename("all/test")
    net, parts = prepared(CNN, source="all")
    assert [len(batch.x) for batch in parts.values()] == [8, 2]
    assert "has no labels, so it is left out" in caplog.text
    assert len(dl4py.predict(net, "all/test")) == len(GREYS)


def test_a_test_source_without_labels_is_refused_before_the_training():
    in_classes("train")
    settings = DataSettings.of({"source": "train", "test_source": "data/d"})
    with pytest.raises(ConfigError, match="give each class a subfolder"):
        load_parts(settings, dl4py.translate(CNN))


def test_a_folder_too_high_up_is_not_told_to_have_one_output():
    in_classes("download/pets")
    with pytest.raises(ConfigError, match="just one class, pets; give the folder that has"):
        prepared(CNN, source="download")


def test_a_trained_model_is_pointed_to_a_new_head():
    net, _ = fitted(CNN, BYTES, CLASSES)
    net.preprocessing = None  # as in DL4J's zips
    with pytest.raises(ConfigError, match=r"nOut to 3 .*model\.transfer"):
        dl4py.fit(net, BYTES, list("abc") * 4)
