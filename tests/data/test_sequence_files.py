"""A text file for each sequence, laid out as the users of DataVec's readers have them."""

from pathlib import Path

import numpy as np
import pytest

from dl4py import ConfigError
from tests.data.helpers import fitted, prepared, written

BY_STEP = written("{type: LSTM, nIn: 2, nOut: 3}", "{type: RnnOutput, nOut: 2}")
LONG, SHORT = "1,2\n3,4\n5,6\n", "7,8\n9,10\n"
PADDED = [[[1, 3, 5], [2, 4, 6]], [[7, 9, 0], [8, 10, 0]]]
REAL = [[1, 1, 1], [1, 1, 0]]
LAST = [[0, 0, 1], [0, 1, 0]]


def read(files, **data):
    for name, text in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text)
    net, parts = prepared(BY_STEP, test_fraction=0, **data)
    return net, parts["train"]


@pytest.mark.parametrize(
    "data",
    [
        {"source": "d"},
        {"source": "d/features", "label_source": "d/labels"},
        {"source": "d/features/%d.csv", "label_source": "d/labels/*.csv"},
    ],
)
def test_numbered_files_with_a_label_each(data):
    features = {"d/features/2.csv": LONG, "d/features/10.csv": SHORT}
    _, batch = read(features | {"d/labels/2.csv": "1", "d/labels/10.csv": "0\n"}, **data)
    assert (batch.x.tolist(), batch.feature_mask.tolist()) == (PADDED, REAL)
    assert (batch.mask.tolist(), batch.y[batch.mask == 1].tolist()) == (LAST, [1, 0])


def test_a_label_for_each_step_in_files_of_the_same_number():
    files = {"in_0.csv": LONG, "in_1.csv": SHORT, "out_0.csv": "0\n1\n1\n", "out_1.csv": "1\n0\n"}
    _, batch = read(files, source="in_%d.csv", label_source="out_%d.csv")
    assert (batch.y.tolist(), batch.mask.tolist()) == ([[0, 1, 1], [1, 0, 0]], REAL)


def test_fit_takes_a_folder_of_labels():
    read(
        {"x/0.csv": LONG, "x/1.csv": SHORT, "y/0.csv": "up", "y/1.csv": "down"},
        source="x",
        label_source="y",
    )
    net, _ = fitted(BY_STEP, "x", "y")
    other, _ = fitted(BY_STEP, np.array(PADDED), [1, 0], feature_mask=REAL)
    assert net.flat_params().equal(other.flat_params())


def test_a_label_column_and_a_header():
    files = {"d/a.csv": "p,q,up\n1,2,no\n3,4,yes\n5,6,no\n", "d/b.csv": "p;q;up\n7;8;yes\n9;10;no"}
    net, batch = read(files, source="d", label="up")
    assert (batch.x.tolist(), batch.y.tolist()) == (PADDED, [[0, 1, 0], [1, 0, 0]])
    assert net.preprocessing.feature_names == ("p", "q")


def test_a_folder_for_each_class_and_split():
    files = {"d/train/run/a.csv": LONG, "d/train/walk/a.csv": SHORT, "d/test/walk/z.csv": SHORT}
    for name, text in files.items():
        Path(name).parent.mkdir(parents=True)
        Path(name).write_text(text)
    net, parts = prepared(BY_STEP, source="d", normalize="minmax")
    assert net.preprocessing.class_names == ("run", "walk")
    np.testing.assert_allclose(parts["test"].x, [[[0.75, 1], [0.75, 1]]])
    assert parts["test"].y[0, -1] == 1


@pytest.mark.parametrize(
    "text",
    [
        "p,q\n7,8\n9,10",
        "Q,P\n8,7\n10,9",
        "p,q\r\n7.0, 8e0\r\n\r\n+9,10\r\n",
        "\ufeffp,q\n7,8\n9,10\n",
        '"p","q"\n"7","8"\n"9","10"\n',
        "p;q\n7,0;8,0\n9,0;10,0\n",
    ],
)
def test_a_later_file_may_be_saved_otherwise(text):
    _, batch = read({"d/a/0.csv": f"p,q\n{LONG}", "d/b/1.csv": text}, source="d")
    assert batch.x.tolist() == PADDED


def test_each_file_has_its_own_decimal_mark():
    files = {"d/a/0.csv": "1.250,5;1\n2.000,5;2\n", "d/b/1.csv": "1.250,3\n2.500,4\n"}
    _, batch = read(files, source="d")
    assert batch.x[:, 0].tolist() == [[1250.5, 2000.5], [1.25, 2.5]]


def test_a_remark_on_every_file_is_made_once(caplog):
    _, batch = read({"d/a/0.csv": f"Walk\n\n{LONG}", "d/b/1.csv": f"Run\n\n{SHORT}"}, source="d")
    assert batch.x.tolist() == PADDED
    assert caplog.text.count("the text above it is skipped") == 1


def test_a_first_step_that_counts_up_is_no_header():
    files = {"d/a/0.csv": "0,1\n0.5,0.25\n0.5,0.75\n", "d/b/1.csv": "1,1\n0.75,0.5\n0.5,0.5\n"}
    _, batch = read(files, source="d")
    assert batch.x[:, :, 0].tolist() == [[0, 1], [1, 1]]


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"x/2.csv": LONG}, "2.csv has no partner in y"),
        ({"x/1.csv": "1,2,3\n4,5,6\n"}, "1.csv has 3 columns and no header, but .*0.csv has 2"),
        ({"x/1.csv": "1,2\n3,oops\n5,6\n"}, "1.csv, line 2, column 1"),
        ({"x/1.csv": "1,2\n3,inf\n5,6\n"}, "1.csv, line 2, column 1"),
        ({"x/1.csv": ""}, "1.csv is empty"),
        ({"y/0.csv": "0\n1\n"}, "0.csv has 2 labels for a sequence of 3 steps"),
    ],
)
def test_a_bad_file_is_named(changes, message):
    files = {"x/0.csv": LONG, "x/1.csv": SHORT, "y/0.csv": "0", "y/1.csv": "1"}
    with pytest.raises(ConfigError, match=message):
        read(files | changes, source="x", label_source="y")


UNITS_NETWORK = written("{type: LSTM, nIn: 2, nOut: 2}", "{type: RnnOutput, nOut: 2}")


@pytest.mark.parametrize("units", ["-,-,", "g,m/s2,", "g,-,", "[g],[m/s],name"])
def test_a_row_of_units_is_no_step(caplog, units):
    Path("one.csv").write_text(f"ax,ay,kind\n{units}\n1,2,a\n3,4,b\n")
    _, parts = prepared(UNITS_NETWORK, source="one.csv", label="kind", test_fraction=0)
    assert parts["train"].x.tolist() == [[[1, 3], [2, 4]]]
    assert "line 2 is taken for the columns' units" in caplog.text


@pytest.mark.parametrize("first", ["NA,NA,a", "-,-,c", ",,a"])
def test_a_first_step_that_lacks_its_numbers_is_no_row_of_units(caplog, first):
    Path("one.csv").write_text(f"ax,ay,kind\n{first}\n1,2,b\n3,4,{first[-1]}\n")
    _, parts = prepared(UNITS_NETWORK, source="one.csv", label="kind", test_fraction=0)
    assert parts["train"].x.tolist() == [[[2, 1, 3], [3, 2, 4]]]
    assert "line 2 has no input at all" in caplog.text
