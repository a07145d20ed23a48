"""The saved model: a folder with one file of JSON and one of arrays. Opening it runs no code from it."""

from __future__ import annotations

import hashlib
import io
import json
from pathlib import Path
from typing import Any

import numpy as np

from churncast.core.days import to_date, to_day
from churncast.core.errors import InputError
from churncast.run.trained import Trained
from churncast.store.codec import Codec

FORMAT = 1  # rises when an earlier release would misread the folder
DESCRIPTION, ARRAYS, RUN = "model.json", "arrays.npz", "run.json"
AGAIN = "Restore it from a copy, or run `churncast forecast` again."


def save_model(trained: Trained, folder: Path) -> None:
    codec, arrays = Codec(), io.BytesIO()
    tree = codec.encode(trained)
    np.savez_compressed(arrays, allow_pickle=False, **codec.arrays)
    content = {"format": FORMAT, "features": trained.fitted.features.names, "modules": codec.modules, "trained": tree}
    content["sha256"] = _digest(content, arrays.getvalue())
    folder.mkdir(parents=True, exist_ok=True)
    (folder / ARRAYS).write_bytes(arrays.getvalue())
    (folder / DESCRIPTION).write_text(json.dumps(content, indent=1) + "\n", "utf-8")


def load_model(folder: Path) -> Trained:
    content, arrays = _verified(folder)
    try:
        with np.load(io.BytesIO(arrays), allow_pickle=False) as stored:
            trained = Codec(dict(stored), content["modules"]).decode(content["trained"])
        if trained.fitted.features.names != content["features"]:
            raise ValueError("it was fitted on other features")
    except ValueError as error:
        raise InputError(
            f"The model in {folder} comes from another release of churncast: {error}. "
            "Upgrade churncast, or run `churncast forecast` again."
        ) from None
    return trained


def save_as_of(as_of: int, out: Path) -> None:
    """Date scores that were made on another day than the model beside them."""
    (out / RUN).write_text(json.dumps({"as_of": str(to_date(as_of))}) + "\n", "utf-8")


def load_scored(out: Path) -> tuple[Trained, int]:
    """The model in an output folder, and the as-of date of the scores beside it."""
    trained = load_model(out / "model")
    if not (out / RUN).exists():
        return trained, trained.base.as_of
    try:
        return trained, to_day(json.loads((out / RUN).read_bytes())["as_of"])
    except (ValueError, KeyError, TypeError):
        raise InputError(f"{out / RUN} is damaged. Run `churncast score` again.") from None


def _verified(folder: Path) -> tuple[dict[str, Any], bytes]:
    if not (folder / DESCRIPTION).exists() and not (folder / ARRAYS).exists():
        raise InputError(f"There is no saved model in {folder}. Give a folder that `churncast forecast` wrote.")
    try:
        content = json.loads((folder / DESCRIPTION).read_bytes())
        is_newer = content["format"] > FORMAT
        arrays = b"" if is_newer else (folder / ARRAYS).read_bytes()
    except OSError as error:
        raise InputError(f"The model is damaged: {error.filename}: {error.strerror}. {AGAIN}") from None
    except (ValueError, KeyError, TypeError):
        raise InputError(f"The model in {folder} is damaged: {DESCRIPTION} cannot be read. {AGAIN}") from None
    if is_newer:
        raise InputError(
            f"The model in {folder} has format {content['format']}, from a newer release of churncast; "
            f"this one reads up to format {FORMAT}. Upgrade churncast."
        )
    if content.pop("sha256", None) != _digest(content, arrays):
        raise InputError(f"The model in {folder} is damaged: its files do not match their checksum. {AGAIN}")
    return content, arrays


def _digest(content: dict[str, Any], arrays: bytes) -> str:
    """Of the JSON's values, not its bytes, so that changed line endings do no harm."""
    return hashlib.sha256(json.dumps(content).encode() + arrays).hexdigest()
