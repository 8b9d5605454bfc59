import io
import json
import statistics
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch
from sklearn.datasets import load_iris

import dl4py
from tests.shared import ROOT, shared

CONFIGS = ROOT / "configs"

RUN = """
model:
  network:
    seed: 5
    updater: {type: Adam, learningRate: 5e-2}
    dropOut: 0.9
    layers:
      - {type: RBM, nIn: 4, nOut: 9}
      - {type: Output, nOut: 3}
    pretraining: {epochs: 2}
data:
  {source: flowers.csv, test_source: flowers.csv, label: kind, normalize: minmax, batch_size: 16}
trainer: {max_epochs: 3}
"""


@pytest.fixture
def flowers(tmp_path):
    iris = load_iris()
    table = pd.DataFrame(iris.data, columns=list("abcd")).assign(
        kind=iris.target_names[iris.target]
    )
    table.to_csv(tmp_path / "flowers.csv", index=False)
    (tmp_path / "run.yaml").write_text(RUN)
    return table


def weights(path):
    return dl4py.load(path).flat_params()


def figures(folder):
    return json.loads(Path(folder, "metrics.json").read_text())["test"]


def test_every_entry_point_gives_the_same_weights(cli, flowers):
    subprocess.run([sys.executable, ROOT / "scripts/train.py", "--config", "run.yaml"], check=True)
    expected = weights("runs/run/model.ckpt")

    cli("train --config run.yaml")
    cli("train --config runs/run/config.yaml --out again")
    from_lightning = cli("fit --config run.yaml").removeprefix("Checkpoint: ").strip()
    for path in ("runs/run-2/model.ckpt", "again/model.ckpt", from_lightning):
        assert torch.equal(weights(path), expected)

    net = dl4py.translate("run.yaml")
    dl4py.fit(net, flowers[list("abcd")], flowers.kind, epochs=3, batch_size=16, normalize="minmax")
    assert torch.equal(net.flat_params(), expected)

    # The script's process has ended, and its model predicts here as it would have there.
    printed = cli("predict --ckpt_path runs/run/model.ckpt --data.source flowers.csv")
    predicted = pd.read_csv(io.StringIO(printed))
    assert list(predicted) == ["class", "p(setosa)", "p(versicolor)", "p(virginica)"]
    np.testing.assert_array_equal(predicted.iloc[:, 1:].astype("f"), dl4py.predict(net, flowers))
    assert (predicted["class"] == flowers.kind).mean() == figures("runs/run")["accuracy"]


def test_a_run_folder_has_its_files_and_is_never_overwritten(cli, refusal, flowers):
    printed = cli("train --config run.yaml --out here --data.validation_fraction 0.2")
    assert "Confusion matrix" in printed
    names = {
        "config.yaml",
        "model.ckpt",
        "last.ckpt",
        "metrics.json",
        "scores.csv",
        "epochs.csv",
        "report.html",
    }
    assert {path.name for path in Path("here").iterdir()} >= names
    assert "never overwritten" in refusal("train --config run.yaml --out here")
    assert cli("test --config here/config.yaml --ckpt_path here/model.ckpt").strip() in printed
    assert "Rows           30" in cli("validate -c here/config.yaml --ckpt_path here/model.ckpt")


def test_resuming_and_continuing_equal_an_unbroken_run(cli, flowers):
    cli("train --config run.yaml --out whole")
    cli("train --config run.yaml --out cut --trainer.max_steps 13")
    cli("train --config run.yaml --out resumed --ckpt_path cut/last.ckpt")
    cli("train --config run.yaml --out one --trainer.max_epochs 1")
    cli("train -c run.yaml --out continued --model.network one/model.ckpt --trainer.max_epochs 2")
    for folder in ("resumed", "continued"):
        assert torch.equal(weights(f"{folder}/model.ckpt"), weights("whole/model.ckpt"))


def test_overrides_reach_any_value_and_keep_its_neighbours(cli, flowers):
    Path("more.yaml").write_text("model: {network: {l2: 0.25}}")
    cli(
        "train -c run.yaml -c more.yaml --out here --set model.network.layers.0.nOut=4 "
        "--model.network.updater.beta1=0.5 --set trainer.max_epochs=1"
    )
    rbm = dl4py.read_config("here/model.ckpt").layers[0]
    assert (rbm.n_out, rbm.l2, rbm.updater.beta1, rbm.updater.learning_rate) == (4, 0.25, 0.5, 0.05)


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        (
            "--set model.network.layers.0.nOutt=3",
            "layers[0].nOutt: unknown key; did you mean nOut?",
        ),
        ("--set model.network.layers.1.nIn=8", "layers[1].nIn: is 8, but 9 values reach this"),
        ("--set model.network.layers.0.nIn=5", "flowers.csv has 4 features in each row"),
        ("--set model.network.layers.7.nIn=5", "count from 0 to 1"),
        ("--data.source flower.csv", "flower.csv: no such file; did you mean flowers.csv?"),
        ("--data.source minst", "did you mean mnist?"),
        ("--data.label kin", "did you mean 'kind'?"),
        ("--data.normalize none", "visibleUnit to GAUSSIAN"),
        ("--config missing.yaml", "missing.yaml: no such file"),
        ("--set trainer.max_epochs=null", "trainer.max_epochs is missing"),
        ("--trainer.max_epochs many", "max_epochs"),
        ("--trainer.epochs 3", "trainer.epochs"),
        ("--model.network.learningRate 1e38", "Training diverged"),
    ],
)
def test_a_mistake_ends_in_one_clear_message(refusal, flowers, options, expected):
    message = refusal(f"train --config run.yaml {options}")
    assert expected in message and "\n" not in message


def test_mistakes_in_all_blocks_are_reported_together(refusal, flowers):
    wrong = RUN.replace("seed", "sead").replace("batch_size", "batchSize").replace("max_e", "e")
    Path("wrong.yaml").write_text(wrong)
    message = refusal("train --config wrong.yaml")
    assert all(key in message for key in ("network.sead", "data.batchSize", "trainer.epochs"))
    assert not Path("runs").exists()


def test_a_column_named_like_a_position_is_found_by_name(cli, flowers):
    flowers.rename(columns={"kind": "0"}).to_csv("flowers.csv", index=False)
    Path("run.yaml").write_text(RUN.replace("label: kind", "label: '0'"))
    assert "virginica" in cli("train --config run.yaml")


def test_the_config_that_lightning_saves_runs_again(cli, flowers):
    checkpoint = cli("fit --config run.yaml").removeprefix("Checkpoint: ").strip()
    saved = "lightning_logs/version_0/config.yaml"
    assert "Accuracy" in cli(f"test --config {saved} --ckpt_path {checkpoint}")


def test_a_stack_with_no_output_layer_is_scored_by_reconstruction(cli, flowers):
    Path("run.yaml").write_text(RUN.replace("      - {type: Output, nOut: 3}\n", ""))
    cli("train --config run.yaml --out here")
    errors = dl4py.reconstruction_error(dl4py.load("here/model.ckpt"), flowers)
    assert figures("here")["squared_error"] == pytest.approx(errors.mean().item(), rel=1e-5)


def test_a_model_is_tested_on_the_file_that_is_named(cli, flowers):
    cli("train --config run.yaml --out here")
    flowers[::3].to_csv("few.csv", index=False)
    assert "Rows           50" in cli("test --ckpt_path here/model.ckpt --data.source few.csv")
    assert "Rows           50" in cli("validate --ckpt_path here/model.ckpt --data.source few.csv")


def test_a_saved_model_goes_on_under_other_settings(cli, flowers):
    cli("train --config run.yaml --out first")
    saved = "--model.network first/model.ckpt --set model.network.learningRate=0"
    cli(f"train --config run.yaml --out second {saved} --set model.network.updater=Sgd")
    cli("train --config second/config.yaml --out third")
    assert torch.equal(weights("third/model.ckpt"), weights("first/model.ckpt"))
    assert dl4py.read_config("third/model.ckpt").layers[0].updater.type == "Sgd"


def test_rows_that_a_model_has_seen_are_not_held_out_for_testing(cli, flowers, caplog):
    cli("train --config run.yaml --out first --set data.test_source=null")
    further = "train --config first/config.yaml --model.network first/model.ckpt"
    cli(f"{further} --out same --data.seed 7 --trainer.max_epochs 0")
    assert figures("same") == figures("first")
    flowers[::-1].to_csv("resorted.csv", index=False)
    cli(f"{further} --out other --data.source resorted.csv")
    assert "test" not in json.loads(Path("other/metrics.json").read_text())
    assert "none is held out" in caplog.text


def test_loggers_and_callbacks_work_as_usual(cli, flowers):
    Path("more.yaml").write_text(
        """
        data: {validation_fraction: 0.2}
        trainer:
          logger: {class_path: CSVLogger, init_args: {save_dir: logs}}
          callbacks:
            - {class_path: ModelCheckpoint, init_args: {monitor: val_loss}}
            - {class_path: LearningRateMonitor}
        """
    )
    cli("train -c run.yaml -c more.yaml --out here")
    cli("train -c here/config.yaml --out again")
    assert pd.read_csv("logs/lightning_logs/version_1/metrics.csv").val_loss.count() >= 3
    assert len(list(Path("again/checkpoints").iterdir())) == 1


def test_an_untrained_network_is_not_tested(refusal, flowers):
    assert "--ckpt_path" in refusal("test --config run.yaml")


def test_summary_is_light():
    program = "import sys, dl4py.cli; dl4py.cli.main(); assert 'torch' not in sys.modules"
    command = [sys.executable, "-c", program, "summary", CONFIGS / "feedforward.yaml"]
    printed = subprocess.run(command, check=True, capture_output=True, text=True).stdout
    assert f"{785 * 250 + 251 * 10:,}" in printed
    assert "updater: AdaGrad(learningRate 0.5, epsilon 1e-06)" in printed


def test_the_first_run_of_the_readme(cli):
    cli(f"train --config {CONFIGS}/digits_dbn.yaml --out here")
    assert figures("here")["accuracy"] >= 0.97


@pytest.mark.slow
def test_the_sequence_classifier_reads_digits(cli):
    cli(f"train --config {CONFIGS}/digits_lstm.yaml --out here")
    assert figures("here")["accuracy"] >= 0.97


@pytest.mark.slow
def test_iris_over_twenty_splits(cli):
    for seed in range(20):
        seeds = f"--data.seed {seed} --model.network.seed {seed}"
        cli(f"train --config {CONFIGS}/iris_traingdx.yaml --out {seed} {seeds}")
    assert statistics.mean(figures(str(seed))["accuracy"] for seed in range(20)) >= 0.945


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "metric", "low", "high"),
    [
        ("logistic_regression", "accuracy", 0.915, 1),
        ("feedforward", "accuracy", 0.94, 1),
        ("feedforward_deep", "accuracy", 0.972, 1),
        ("deep_autoencoder", "squared_error", 0, 20),
        ("hinton_autoencoder", "squared_error", 0, 2.7),
        ("lenet", "accuracy", 0.99, 1),
    ],
)
def test_mnist_configs_reach_their_figures(cli, monkeypatch, name, metric, low, high):
    monkeypatch.setenv("DL4PY_DATA", str(shared("data")))
    cli(f"train --config {CONFIGS}/{name}.yaml --out here")
    assert low <= figures("here")[metric] <= high
