from dataclasses import asdict

import pytest

from churncast.core.errors import InputError
from churncast.models.registry import MODELS
from churncast.models.settings import build_model, defaults


@pytest.mark.parametrize("entry", MODELS, ids=lambda entry: entry.name)
def test_every_default_can_be_given_as_text(entry):
    usual = defaults(entry.name, entry.settings[0])
    text = {
        name.replace("_", "-"): ",".join(map(str, value)) if isinstance(value, tuple) else str(value)
        for name, value in usual.items()
    }
    assert asdict(build_model(entry.name, entry.settings[0], text)) == usual


def test_text_and_values_give_the_same_model():
    model = build_model("rfm-forest", "activity", {"window": " 12", "select": "BGEO"})
    assert (model.window, model.select) == (12, "bgeo")
    assert model == build_model("rfm-forest", "activity", {"window": 12, "select": "bgeo"})


@pytest.mark.parametrize(
    ("settings", "remedy"),
    [
        ({"colour": "red"}, "Its settings are: .*window"),
        ({"window": "2.5"}, "a whole number of at least 1"),
        ({"window": 0}, "a whole number of at least 1"),
        ({"window": True}, "a whole number"),
        ({"select": "all"}, "one of: none, bgeo"),
    ],
)
def test_a_bad_setting_is_refused_with_the_remedy(settings, remedy):
    with pytest.raises(InputError, match=remedy):
        build_model("rfm-forest", "activity", settings)
