import json
import subprocess
import sys
from dataclasses import dataclass

import numpy as np
import pytest
from support import random_log

import churncast
from churncast.core.errors import InputError
from churncast.core.features import Features
from churncast.core.saveable import Saveable
from churncast.store.codec import Codec
from churncast.store.model import load_model, save_model


@dataclass(frozen=True)
class Box(Saveable):
    content: object
    added_later: int = 7


@pytest.fixture(scope="module")
def trained():
    return churncast.forecast(random_log().rename({"id": "customer_id", "day": "time"}), model="mbg-nbd").run.trained


def test_values_come_back_with_their_types():
    content = (None, True, 3, 0.1, float("-inf"), "é", np.float32(0.1), {"class": ((), np.eye(2, dtype="i2"))})
    codec = Codec()
    back = codec.decode(json.loads(json.dumps(codec.encode(Box(content)), allow_nan=False)))
    assert repr(back) == repr(Box(content))


@pytest.mark.parametrize("value", [[1], {1: 2}, print, object()])
def test_other_values_cannot_be_saved(value):
    with pytest.raises(TypeError, match="cannot hold"):
        Codec().encode(Box(value))


def test_a_field_added_since_takes_its_default():
    assert Codec().decode({"class": "Box", "fields": {"content": 1}}) == Box(1, 7)


@pytest.mark.parametrize(
    "tree",
    [
        {"class": "Box", "fields": {}},
        {"class": "Box", "fields": {"content": 1, "unknown": 2}},
        {"class": "Path", "fields": {}},
        {"class": "Gone", "fields": {}},
        [{"array": "a9"}],
    ],
)
def test_what_this_release_lacks_is_refused(tree):
    with pytest.raises(ValueError, match=r"^it"):
        Codec(modules={"Path": "store.model", "Gone": "models.gone"}).decode(tree)


def test_saving_a_loaded_model_gives_the_same_bytes(trained, tmp_path):
    save_model(trained, tmp_path / "a")
    save_model(load_model(tmp_path / "a"), tmp_path / "b")
    for name in ("model.json", "arrays.npz"):
        assert (tmp_path / "a" / name).read_bytes() == (tmp_path / "b" / name).read_bytes()


@pytest.mark.parametrize(
    ("name", "change", "message"),
    [
        ("model.json", lambda data: data[:200], "damaged"),
        ("model.json", lambda data: b"[]", "damaged"),
        ("model.json", lambda data: data.replace(b'"seed": 0', b'"seed": 1'), "damaged"),
        ("model.json", lambda data: data.replace(b'"format": 1', b'"format": 2'), "newer release"),
        ("arrays.npz", lambda data: data[:-1], "damaged"),
        ("arrays.npz", None, "damaged"),
    ],
)
def test_a_damaged_or_newer_model_is_refused(trained, tmp_path, name, change, message):
    save_model(trained, tmp_path)
    path = tmp_path / name
    path.write_bytes(change(path.read_bytes())) if change else path.unlink()
    with pytest.raises(InputError, match=message):
        load_model(tmp_path)


def test_changed_line_endings_do_no_harm(trained, tmp_path):
    save_model(trained, tmp_path)
    (tmp_path / "model.json").write_bytes((tmp_path / "model.json").read_bytes().replace(b"\n", b"\r\n"))
    assert load_model(tmp_path).task == trained.task


def test_features_that_a_release_has_changed_are_refused(trained, tmp_path, monkeypatch):
    save_model(trained, tmp_path)
    monkeypatch.setattr(Features, "names", ["something else"])
    with pytest.raises(InputError, match="other features"):
        load_model(tmp_path)


def test_loading_imports_only_what_the_model_needs(trained, tmp_path):
    save_model(trained, tmp_path)
    code = "import sys; from churncast.store.model import *; load_model(Path(sys.argv[1])); print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", code, tmp_path], capture_output=True, text=True, check=True)
    loaded = set(modules.stdout.split())
    assert "churncast.models.nbd.beta_geometric" in loaded
    assert not loaded & {"jax", "sklearn", "lightgbm", "pandas", "churncast.models.auto"}
