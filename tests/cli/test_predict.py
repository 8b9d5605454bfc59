import io
import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from pytorch_lightning import Trainer

import dl4py
from dl4py.training.quiet import quiet_lightning
from tests.data.helpers import network
from tests.networks import fitted
from tests.shared import ROOT, shared

TABLE = pd.DataFrame(
    {
        "id": ["007", "12345678901234567890", "=A1", "1.50", 'a,"b"', ""],
        "size": [1.5, 2.5, 3.5, 4.5, 5.5, 6.5],
        "land": list("nsnsns"),
        "kind": ["=1+1", "<script>", "-1"] * 2,
    }
)
CHURN = "dl4j-files/users/beta3_mlp_normalizer_churn.zip"
CHURN_COLUMNS = """
- CreditScore
- {name: Geography, oneHot: [France, Germany, Spain], drop: [France]}
- {name: Gender, integer: [Female, Male]}
- Age
- Tenure
- Balance
- NumOfProducts
- HasCrCard
- IsActiveMember
- EstimatedSalary
"""


def read(path="out.csv"):
    return pd.read_csv(path, dtype=str, keep_default_na=False)


@pytest.fixture
def net(cli):
    net, _ = fitted(network(3, 3), TABLE, "kind", ignore="id", normalize="standardize")
    dl4py.save(net, "model.ckpt")
    TABLE[["land", "kind", "id", "size"]].to_csv("new.csv", index=False)
    return net


def test_predictions_keep_order_identifiers_and_text(cli, net, monkeypatch):
    monkeypatch.setattr("dl4py.data.prediction.ROWS_AT_ONCE", 4)
    cli("predict model.ckpt new.csv out.csv --keep id --keep kind")
    out, size = read(), TABLE["size"]
    assert list(out) == ["id", "kind", "class", "p(-1)", "p(<script>)", "p(=1+1)"]
    assert out.id.tolist() == ["007", "12345678901234567890", "'=A1", "1.50", 'a,"b"', ""]
    assert out.kind[:3].tolist() == ["'=1+1", "<script>", "-1"]
    inputs = np.c_[(size - size.mean()) / size.std(ddof=0), pd.get_dummies(TABLE.land)]
    expected = net.output(inputs.astype(float)).numpy()
    np.testing.assert_allclose(out.iloc[:, 3:].astype(float), expected, atol=1e-6)
    assert out["class"].tolist() == [["-1", "<script>", "'=1+1"][i] for i in expected.argmax(1)]


def test_the_command_needs_no_lightning_and_agrees_with_lightnings_form(cli, net, tmp_path):
    code = "import sys, dl4py.cli; dl4py.cli.main(); sys.exit('pytorch_lightning' in sys.modules)"
    paths = [tmp_path / name for name in ("model.ckpt", "new.csv", "out.csv")]
    subprocess.run([sys.executable, "-c", code, "predict", *paths], check=True, cwd=ROOT)
    assert paths[2].read_text() == cli("predict --ckpt_path model.ckpt --data.source new.csv")


def test_targets_come_in_their_own_units(cli):
    table = TABLE.assign(price=1000 * TABLE["size"])[["size", "price"]]
    config = network(1, 1, "MSE") | {"updater": {"type": "Sgd", "learningRate": 0.4}}
    scaling = {"type": "standardize", "labels": True}
    dl4py.save(fitted(config, table, "price", epochs=20, normalize=scaling)[0], "model.ckpt")
    table.to_csv("new.csv")
    out = pd.read_csv(io.StringIO(cli("predict model.ckpt new.csv - --keep price")))
    np.testing.assert_allclose(out.predicted_price, table.price, atol=0.1)


def test_an_autoencoder_scores_each_picture(cli):
    Path("new").mkdir()
    for name, grey in (("b.png", 255), ("a.png", 0)):
        Image.new("L", (2, 1), grey).save(f"new/{name}")
    net, _ = fitted(network(2, 2, "MSE"), "new")
    dl4py.save(net, "model.ckpt")
    cli("predict model.ckpt new out.tsv")
    out, x = pd.read_csv("out.tsv", sep="\t"), np.array([[0, 0], [1, 1]])
    assert out.file.tolist() == ["a.png", "b.png"]
    errors = ((net.output(x).numpy() - x) ** 2).sum(1)
    np.testing.assert_allclose(out.anomaly_score, errors, rtol=1e-5)


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("new.csv ./new.csv", "is one of the inputs"),
        ("new.csv link.csv", "is one of the inputs"),
        ("new.csv out.xlsx", "name a .csv or .tsv"),
        ("new.csv out.csv --keep idd", "did you mean 'id'?"),
        ("bad.csv out.csv", "bad.csv, line 4, column 'size': '3.5kg'"),
        ("new.csv out.csv --classes a,b", "give 3 different names"),
        ("new.csv", "OUTPUT"),
    ],
)
def test_a_mistake_is_explained_and_changes_no_file(refusal, net, line, expected):
    Path("link.csv").symlink_to("model.ckpt")
    Path("out.csv").write_text("earlier")
    Path("bad.csv").write_text(Path("new.csv").read_text().replace("3.5", "3.5kg"))
    before = {path: path.read_bytes() for path in Path().iterdir()}
    assert expected in refusal(f"predict model.ckpt {line}")
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_test_takes_all_of_a_new_file_and_only_held_out_rows_of_its_own(cli, caplog):
    table = pd.concat([TABLE] * 5).drop(columns="id")
    table.to_csv("train.csv", index=False)
    table[:17].to_csv("new.csv", index=False)
    Path("run.yaml").write_text(
        f"model: {{network: {network(3, 3)}}}\ndata: {{source: train.csv, label: kind}}\n"
        "trainer: {max_epochs: 1, logger: false, enable_checkpointing: false}"
    )
    cli("train --config run.yaml --out run --data.test_fraction 0.3 --data.seed 4")
    expected = json.loads(Path("run/metrics.json").read_text())["test"]
    module = dl4py.NetworkModule("run/model.ckpt")
    for key, name, count in [
        ("source", "new.csv", 17),
        ("test_source", "train.csv", 30),
        ("source", "train.csv", 9),
    ]:
        with quiet_lightning():
            trainer = Trainer(logger=False, accelerator="cpu", enable_progress_bar=False)
            trainer.test(module, datamodule=dl4py.DataModule(**{key: name}), verbose=False)
        assert module.scorer.rows == count
    assert module.scorer.metrics() == expected
    assert "Accuracy" in cli("test --ckpt_path run/model.ckpt --data.test_source new.csv")
    caplog.clear()
    cli("test --config run/config.yaml --ckpt_path run/model.ckpt --data.source new.csv")
    assert "All 17 rows" in caplog.text


@pytest.fixture
def customers(cli):
    """Made-up customers in a file, and the inputs that the model's own program makes of them."""
    draw = np.random.RandomState(0).randint
    table = pd.DataFrame({"Surname": [f"s{i}" for i in range(200)]})
    for name, low, high in [
        *[("CreditScore", 350, 850), ("Geography", 0, 3), ("Gender", 0, 2), ("Age", 18, 90)],
        *[("Tenure", 0, 11), ("Balance", 0, 250_000), ("NumOfProducts", 1, 5)],
        *[("HasCrCard", 0, 2), ("IsActiveMember", 0, 2), ("EstimatedSalary", 10, 200_000)],
    ]:
        table[name] = draw(low, high, len(table))
    land = table.Geography.to_numpy()
    inputs = np.c_[table.CreditScore, land == 1, land == 2, table.iloc[:, 3:]].astype(float)
    table.Geography = np.array(["France", "Germany", "Spain"])[land]
    table.Gender = np.array(["Female", "Male"])[table.Gender]
    table.iloc[:, ::-1].to_csv("raw.csv", index=False)
    np.savetxt("numbers.csv", inputs, delimiter=",")
    Path("columns.yaml").write_text(CHURN_COLUMNS)
    return inputs


def test_a_dl4j_model_takes_numbers_or_a_stated_encoding(cli, refusal, customers):
    predict = f"predict {shared(CHURN)}"
    by_name = cli(f"{predict} raw.csv - --columns columns.yaml")
    assert by_name == cli(f"{predict} numbers.csv -") and by_name.startswith("class,p(0),p(1)\n")
    assert "holds text where the model takes numbers" in refusal(f"{predict} raw.csv -")
    assert "model takes 11, in order" in refusal(f"{predict} raw.csv - --keep Surname")
    Path("columns.yaml").write_text(CHURN_COLUMNS.replace("Spain", "Italy"))
    message = refusal(f"{predict} raw.csv - --columns columns.yaml")
    assert "column 'Geography': 'Spain' is none of France, Germany, Italy" in message


@pytest.mark.slow
def test_a_dl4j_model_predicts_as_in_dl4j(cli, customers):
    from tests.reference import jvm

    if not jvm.available():
        pytest.skip("needs Java and Maven")
    job = {"kind": "run", "model": str(shared(CHURN)), "normalize": True, "repeats": 0}
    (result,) = jvm.succeed("1.0.0", [job | {"rows": customers}], dtype="float32")
    cli(f"predict {shared(CHURN)} raw.csv out.csv --columns columns.yaml --classes stays,leaves")
    out = pd.read_csv("out.csv")[["p(stays)", "p(leaves)"]]
    np.testing.assert_allclose(out, result.output, atol=1e-6, rtol=0)


def test_a_run_folder_is_its_model_and_several_files_need_their_folder(cli, refusal):
    Path("run").mkdir()
    net = dl4py.translate({"layers": [{"type": "Output", "nIn": 2, "nOut": 2}]})
    dl4py.save(net, "run/model.ckpt")
    Path("a.csv").write_text("1,2\n3,5\n")
    assert cli("predict run a.csv -") == cli("predict run/model.ckpt a.csv -")
    assert cli("predict --ckpt_path run/model.ckpt --data.source a.csv --out -").endswith(
        cli("predict run a.csv -")
    )
    assert "give their folder" in refusal("predict run a.csv b.csv out.csv")
    assert "unrecognized arguments: --kep" in refusal("predict run a.csv - --kep id")
