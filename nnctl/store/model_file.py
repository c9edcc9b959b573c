"""The model file: safetensors arrays and a JSON description, as in docs/model-file.md."""

import json
import math
import zlib
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from nnctl.arrays import Array
from nnctl.config.paths import seen_from, seen_from_here
from nnctl.errors import UserError
from nnctl.store.migrations import checksum_covers_names, has_sound_names, migrate
from nnctl.store.safe_files import write_atomically
from nnctl.store.stored_networks import prefixed, read_networks, stored_networks, with_prefix
from nnctl.training.blend import Blend, Candidate
from nnctl.training.model import Model, Origin
from nnctl.training.past import Past
from nnctl.training.residuals import Residuals, Spread
from nnctl.version import __version__
from nnctl.wording import phrase

FORMAT_VERSION = 3
SUFFIX = ".safetensors"
_SCORES = ("metrics", "baseline", "linear", "uncertainty", "by_target")


def save_model(model: Model, path: Path) -> None:
    origin = model.origin
    assert origin is not None
    folder = path.resolve().parent
    networks, tensors = stored_networks(model, folder)
    candidates = []
    for place, each in enumerate(model.candidates if isinstance(model, Blend) else ()):
        own, arrays = stored_networks(each.model, folder) if each.model else (None, {})
        candidates.append(each._asdict() | {"metrics": _without_nan(each.metrics), "model": own})
        tensors |= prefixed(f"candidates.{place}.", arrays)
    tensors |= prefixed("resume.folds.", model.fold_answers)
    if model.row_hashes is not None:
        tensors["row_hashes"] = model.row_hashes
    past = model.past._asdict() if model.past else {}
    past_labels = past.pop("labels", None)
    tensors |= prefixed("past.", past)
    tensors = {name: np.ascontiguousarray(values) for name, values in tensors.items()}
    description = {
        "format_version": FORMAT_VERSION,
        "written_by": __version__,
        **networks,
        **{name: _without_nan(getattr(model, name)) for name in _SCORES},
        "baseline_kind": model.baseline_kind,
        "past_labels": past_labels,
        "residuals": [_stored_residuals(each) for each in model.residuals],
        "limits": model.limits,
        "limits_are_firm": model.limits_are_firm,
        "candidates": candidates,
        "origin": asdict(replace(origin, config_path=seen_from(folder, origin.config_path))),
    }
    description["checksum"] = _checksum(description, tensors)
    write_atomically(path, save(tensors, {"nnctl": json.dumps(description)}))


def _stored_residuals(residuals: Residuals) -> dict[str, Any]:
    return residuals._asdict() | {"spread": residuals.spread and residuals.spread._asdict()}


def _without_nan(scores: Any) -> Any:
    """JSON has no NaN, so null stands for it."""
    if isinstance(scores, dict):
        return {name: _without_nan(inner) for name, inner in scores.items()}
    return scores if math.isfinite(scores) else None


def _with_nan(stored: Any) -> Any:
    if isinstance(stored, dict):
        return {name: _with_nan(inner) for name, inner in stored.items()}
    return math.nan if stored is None else stored


def _checksum(description: dict[str, Any], tensors: dict[str, Array]) -> int:
    checksum = zlib.crc32(json.dumps(description, sort_keys=True).encode())
    for name in sorted(tensors):
        if checksum_covers_names(description):
            checksum = zlib.crc32(name.encode(), checksum)
        checksum = zlib.crc32(tensors[name].data, checksum)
    return checksum


def looks_like_model(path: Path) -> bool:
    """Even a damaged one: safetensors starts with a length, whose high bytes are zero."""
    with path.open("rb") as file:
        length = file.read(8)
    high_bytes = length[4:]
    return path.suffix == SUFFIX or high_bytes == bytes(4)


def _damaged(path: Path) -> UserError:
    cause = phrase(
        "this is not a whole nnctl model file: it is cut short, damaged, or another kind of file"
    )
    return UserError(cause, phrase("Copy it again, or make one with `nnctl train`."), path)


def read_description(path: Path) -> dict[str, Any]:
    path.open("rb").close()  # for the system's own words on a missing or unreadable file
    try:
        with safe_open(path, "numpy") as file:
            text = (file.metadata() or {}).get("nnctl")
        if text is None:
            cause = phrase("this safetensors file is not an nnctl model")
            raise UserError(cause, phrase("Make one with `nnctl train`."), path)
        description: dict[str, Any] = json.loads(text)
        version = description["format_version"]
        if version > FORMAT_VERSION:
            cause = phrase(
                "this model has format version {version}, from a newer nnctl", version=version
            )
            hint = phrase(
                "Upgrade nnctl; this one reads up to version {version}.", version=FORMAT_VERSION
            )
            raise UserError(cause, hint, path)
    except (SafetensorError, OSError, ValueError, KeyError, TypeError):
        raise _damaged(path) from None
    return description


def read_origin(description: dict[str, Any], path: Path) -> Origin:
    origin = Origin(**description["origin"])
    return replace(origin, config_path=seen_from_here(origin.config_path, path.resolve().parent))


def load_model(path: Path) -> Model:
    description = read_description(path)
    try:
        with safe_open(path, "numpy") as file:
            names = file.keys()
            tensors = {name: file.get_tensor(name) for name in names}
        if description.pop("checksum") != _checksum(description, tensors):
            raise _damaged(path)
        if not has_sound_names(description, tensors):
            raise _damaged(path)
        migrate(description)
        return _assemble(description, tensors, path)
    except (SafetensorError, ValueError, LookupError, TypeError):
        raise _damaged(path) from None


def _assemble(description: dict[str, Any], tensors: dict[str, Array], path: Path) -> Model:
    folder = path.resolve().parent
    candidates = []
    for place, each in enumerate(description["candidates"]):
        arrays = with_prefix(f"candidates.{place}.", tensors)
        own = each["model"] and read_networks(each["model"], arrays, folder)
        candidates.append(Candidate(**each | {"metrics": _with_nan(each["metrics"]), "model": own}))
    model = read_networks(description, tensors, folder, Blend if candidates else Model)
    if isinstance(model, Blend):
        model = replace(model, candidates=candidates)
    past = with_prefix("past.", tensors)
    return replace(
        model,
        **{name: _with_nan(description[name]) for name in _SCORES},
        baseline_kind=description["baseline_kind"],
        past=Past(description["past_labels"], **past) if past else None,
        residuals=[_read_residuals(**each) for each in description["residuals"]],
        limits=description["limits"],
        limits_are_firm=description["limits_are_firm"],
        origin=read_origin(description, path),
        row_hashes=tensors.get("row_hashes"),
        fold_answers=with_prefix("resume.folds.", tensors),
    )


def _read_residuals(spread: dict[str, Any] | None = None, **bands: Any) -> Residuals:
    return Residuals(**bands, spread=Spread(**spread) if spread else None)
