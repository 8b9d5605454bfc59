import json
import struct
import zipfile

import numpy as np
import pytest
import torch

import dl4py
from dl4py.config.preprocessing import Preprocessing
from tests.models.zips import entries_of, header, normalizer, row, standardizer, zipped
from tests.networks import blobs, classifier, deep_belief_net, fitted
from tests.reference import recordings


def configuration(name="1.0.0/updater/adam"):
    release, _, case = name.partition("/")
    return json.loads(recordings.load(release)["cases"][case].json)


def counted(conf):
    return np.arange(1.0, dl4py.read_config(conf).parameter_count + 1)


@pytest.fixture
def entries():
    conf = configuration()
    return {"configuration.json": conf, "coefficients.bin": row(counted(conf))}


@pytest.fixture
def path(tmp_path):
    return tmp_path / "model.net"


@pytest.mark.parametrize(
    ("kind", "dtype"),
    [("HALF", torch.float32), ("FLOAT", torch.float32), ("DOUBLE", torch.float64)],
)
def test_the_parameters_choose_the_precision(kind, dtype, entries, path):
    values = counted(entries["configuration.json"])
    net = dl4py.load(zipped(path, entries | {"coefficients.bin": row(values, kind)}))
    assert (net.dtype, net.flat_params().tolist()) == (dtype, values.tolist())


def write_loose(folder, entries, names):
    for name, content in zip(names, entries.values(), strict=True):
        is_tree = isinstance(content, dict)
        (folder / name).write_bytes(json.dumps(content).encode() if is_tree else content)


@pytest.mark.parametrize("names", [("conf.json", "coefficients.bin"), ("mlp.json", "mlp.bin")])
def test_a_loose_pair_opens_by_either_file(names, entries, tmp_path):
    write_loose(tmp_path, entries, names)
    for name in names:
        loaded = dl4py.load(tmp_path / name).flat_params()
        assert loaded.tolist() == counted(entries["configuration.json"]).tolist()
    (tmp_path / names[1]).unlink()
    with pytest.raises(dl4py.ConfigError, match="holds no weights"):
        dl4py.load(tmp_path / names[0])


def test_a_configuration_read_alone_mentions_its_weights(entries, tmp_path, caplog):
    write_loose(tmp_path, entries, entries)
    dl4py.translate(tmp_path / "configuration.json")
    assert "coefficients.bin instead to have them too" in caplog.text


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.onnx", b"", "written, not read"),
        ("a.bin", standardizer([1], [1]), "is a normalizer"),
        ("a.ser", b"\xac\xed\0\5", "is a Java object"),
    ],
    ids=range(3),
)
def test_files_that_hold_no_network_are_named(name, content, message, tmp_path):
    (tmp_path / name).write_bytes(content)
    for read in (dl4py.load, dl4py.read_config):
        with pytest.raises(dl4py.ConfigError, match=message):
            read(tmp_path / name)


def test_an_unzipped_model_keeps_its_normalizer(entries, tmp_path):
    entries["normalizer.bin"] = standardizer([1, 2, 3, 4], [2] * 4)
    write_loose(tmp_path, entries, entries)
    assert dl4py.load(tmp_path / "configuration.json").preprocessing.features.mean == (1, 2, 3, 4)


def test_a_normalizer_beside_a_zip_is_mentioned_and_applied_on_request(entries, path, caplog):
    beside = path.with_name("myNormalizer.bin")
    beside.write_bytes(standardizer([1, 2, 3, 4], [2] * 4))
    plain = dl4py.load(zipped(path, entries))
    assert plain.preprocessing is None
    assert "myNormalizer.bin is not applied" in caplog.text
    x = torch.rand(3, 4)
    scaled = (x - torch.tensor([1, 2, 3, 4])) / 2
    net = dl4py.load(path, normalizer=beside)
    for each in (net, plain):
        each.set_flat_params(torch.linspace(-1, 1, net.config.parameter_count).sin())
    torch.testing.assert_close(dl4py.predict(net, x), plain.output(scaled))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (standardizer([1, 2], [1, 1]), "has 2 columns and the network 4"),
        (standardizer([1] * 4, [1]), "differ in length"),
        (normalizer("MULTI_HYBRID"), "MULTI_HYBRID"),
        (normalizer("IMAGE_MIN_MAX", struct.pack(">3d", 1, 1, 255)), "scales every value to 1"),
    ],
    ids=range(4),
)
def test_a_wrong_normalizer_is_refused(content, message, entries, path):
    with pytest.raises(dl4py.ConfigError, match=message):
        dl4py.load(zipped(path, entries | {"normalizer.bin": content}))


def test_a_java_normalizer_is_not_opened(entries, path, caplog):
    assert not dl4py.load(zipped(path, entries | {"normalizer.bin": b"\xac\xed\0\5"})).preprocessing
    assert "normalizer.bin is a Java object" in caplog.text


def test_an_old_rbm_has_no_visible_bias_and_is_not_pretrained_again(path, caplog):
    conf = configuration("0.9.1/layer/rbm") | {"pretrain": True}
    n_in, n_out = dl4py.read_config(conf).layers[0].n_in, dl4py.read_config(conf).layers[0].n_out
    values = counted(conf)[:-n_in]
    net = dl4py.load(zipped(path, {"configuration.json": conf, "coefficients.bin": row(values)}))
    expected = np.insert(values, (n_in + 1) * n_out, [0] * n_in)
    assert net.flat_params().tolist() == expected.tolist()
    assert "count as pretrained" in caplog.text
    dl4py.pretrain(net, torch.rand(5, n_in))
    assert net.flat_params().tolist() == expected.tolist()


def test_before_0_9_each_parameter_keeps_its_slots_together(path):
    conf = configuration("0.9.1/updater/enum_adam")
    for each in conf["confs"]:
        del next(iter(each["layer"].values()))["iupdater"]
    values = counted(conf)
    state = row(np.arange(2 * len(values)))
    entries = {
        "configuration.json": conf,
        "coefficients.bin": row(values),
        "updaterState.bin": state,
    }
    slots = dl4py.load(zipped(path, entries)).progress.fine_tuning.slots
    weight, bias = slots["layers.0.weight"], slots["layers.0.bias"]
    run = torch.cat([own[slot].flatten() for own in (weight, bias) for slot in ("mean", "scale")])
    assert run.tolist() == list(range(len(run)))


def test_untouched_parameters_get_dl4js_first_state(tmp_path):
    net, _ = fitted(classifier("AutoEncoder", updater="AdaGrad", pretrain=False, dataType="DOUBLE"))
    dl4py.save(net, tmp_path / "model.zip")
    state = dl4py.read_array(entries_of(tmp_path / "model.zip")["updaterState.bin"]).ravel()
    assert state[7 * 8 :][:6].tolist() == [1e-6] * 6


@pytest.mark.parametrize("normalize", ["standardize", {"type": "minmax", "low": -1}])
def test_a_written_model_reads_back(normalize, tmp_path, caplog):
    x, y = blobs()
    net, _ = fitted(
        deep_belief_net(pretrain=False), x * 9, ["abc"[i] for i in y], normalize=normalize
    )
    dl4py.save(net, tmp_path / "model.zip")
    assert "an RBM becomes the equivalent Dense layer" in caplog.text
    assert "no place for the class names" in caplog.text
    again = dl4py.load(tmp_path / "model.zip")
    torch.testing.assert_close(dl4py.predict(again, x * 9), dl4py.predict(net, x * 9))
    assert again.progress.fine_tuning.iteration == 2


def test_label_scaling_is_kept_or_mentioned(tmp_path, caplog):
    x = blobs()[0] * 200
    layers = [{"type": "Output", "nIn": 6, "nOut": 6, "activation": "TANH", "lossFunction": "MSE"}]
    net, _ = fitted({"layers": layers}, x, normalize="minmax")
    dl4py.save(net, tmp_path / "model.zip")
    again = dl4py.load(tmp_path / "model.zip")
    torch.testing.assert_close(dl4py.predict(again, x), dl4py.predict(net, x))
    net.preprocessing = Preprocessing.of({"features": "image", "labels": "image"})
    dl4py.save(net, tmp_path / "model.zip")
    assert "outputs come back still scaled" in caplog.text


def test_a_failed_write_leaves_the_old_file(tmp_path):
    net, target = dl4py.translate(classifier()), tmp_path / "model.zip"
    target.write_text("earlier")
    net.preprocessing = Preprocessing.of({"labels": "image"})
    with pytest.raises(dl4py.ConfigError, match="cannot scale labels"):
        dl4py.save(net, target)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["earlier"]


def test_a_network_without_parameters(tmp_path):
    dl4py.save(dl4py.translate({"layers": ["Activation"]}), tmp_path / "model.zip")
    assert dl4py.load(tmp_path / "model.zip").output(torch.zeros(1, 1)).item() == 0.5


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"coefficients.bin": row(range(7))}, "holds 7 parameters, but its network needs"),
        ({"coefficients.bin": header(2**40)}, "1,099,511,627,776 parameters"),
        ({"coefficients.bin": b""}, "coefficients.bin is cut short"),
        ({"updaterState.bin": row(range(7))}, "holds 7 updater values"),
        ({"configuration.json": "{}"}, "not a DL4J configuration"),
        ({"configuration.json": " " * 17 * 2**20}, "too large for a config"),
    ],
    ids=range(6),
)
def test_parts_that_do_not_fit_are_refused(change, message, entries, path):
    with pytest.raises(dl4py.ConfigError, match=message):
        dl4py.load(zipped(path, entries | change))


def test_other_zips_are_refused(entries, path):
    with pytest.raises(dl4py.ConfigError, match=r"has no configuration\.json"):
        dl4py.load(zipped(path, {"notes.txt": ""}))
    with pytest.raises(dl4py.ConfigError, match="zip it again"):
        dl4py.load(zipped(path, entries, zipfile.ZIP_BZIP2))


@pytest.mark.parametrize("suffix", [".zip", ".ckpt", ".safetensors"])
def test_a_truncated_model_is_refused(suffix, tmp_path):
    path = tmp_path / f"model{suffix}"
    dl4py.save(dl4py.translate(classifier()), path)
    path.write_bytes(path.read_bytes()[:-30])
    for read in (dl4py.load, dl4py.read_config):
        with pytest.raises(dl4py.ConfigError, match="damaged"):
            read(path)


def test_a_changed_weight_in_a_checkpoint_is_noticed(tmp_path):
    net, path = dl4py.translate(classifier()), tmp_path / "model.ckpt"
    dl4py.save(net, path)
    path.write_bytes(path.read_bytes().replace(net.flat_params()[:1].numpy().tobytes(), bytes(4)))
    with pytest.raises(dl4py.ConfigError, match="damaged"):
        dl4py.load(path)
