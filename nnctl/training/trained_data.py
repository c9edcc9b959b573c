"""A saved model's data, read as it was when the model was trained."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from nnctl.config.sections import Config
from nnctl.data.encoding.encoding import Encoding
from nnctl.data.samples.rules import Rules
from nnctl.data.samples.samples import Fields, Samples, Sources
from nnctl.data.samples.sources import load_sources
from nnctl.tables.cells.amounts import number_text, read_amount
from nnctl.tables.cells.labels import Labels, fold, name_key
from nnctl.training.model import Model

_PADDED_CODE = re.compile("0[0-9]+")


def as_trained(config: Config, model: Model) -> Config:
    """The config with its data read and scaled by the model's own rules."""
    fields = model.encoding.fields
    if fields.rules.dates_as_categories:
        categorical = {*(config.data.categorical or ()), *fields.categorical}
        config = _with_data(config, categorical=sorted(categorical) or None)
    if config.data.scale == "trimmed" and not fields.rules.caps_outliers:
        config = _with_data(config, scale="standard")
    return config


def sources_as_trained(config: Config, model: Model) -> Sources:
    sources = _read_as_trained(config, model)
    rules = model.encoding.fields.rules
    if rules == sources.main.fields.rules:
        return sources
    files = {split: _with_rules(samples, rules) for split, samples in sources.files.items()}
    return Sources(_with_rules(sources.main, rules), files)


def _with_rules(samples: Samples, rules: Rules) -> Samples:
    return replace(samples, fields=replace(samples.fields, rules=rules))


def _read_as_trained(config: Config, model: Model) -> Sources:
    config = as_trained(config, model)
    encoding = model.encoding
    load = partial(load_sources, forecasts=encoding.fields.rules.scores_by_forecasts)
    if not (encoding.fields.rules.loose_labels and encoding.fields.columns):
        return load(_with_fixed_kinds(config, encoding.fields), encoding.fields.readings)
    # Loose labels are merged afterwards, so none are merged in reading.
    sources = load(_with_data(config, exact=list(encoding.known_labels) or None))
    files = {split: _respelt(samples, encoding) for split, samples in sources.files.items()}
    return Sources(_respelt(sources.main, encoding), files)


def _with_fixed_kinds(config: Config, fields: Fields) -> Config:
    if not (fields.rules.fixed_kinds and fields.columns):
        return config
    categorical = {*(config.data.categorical or ()), *fields.categorical}
    if fields.labelled:
        categorical.update(fields.targets)
    return _with_data(config, categorical=sorted(categorical) or None)


def is_same_data(model: Model, sources: Sources) -> bool:
    """The fingerprint covers the cells, and not which column has which name."""
    if model.origin is None:
        return True
    has_same_names = _names(model.encoding.fields) == _names(sources.main.fields)
    return has_same_names and model.origin.data_fingerprint == sources.fingerprint()


def _names(fields: Fields) -> list[str]:
    return [name_key(name) for name in (*fields.numeric, *fields.categorical, *fields.targets)]


def _with_data(config: Config, **changes: object) -> Config:
    return config.model_copy(update={"data": config.data.model_copy(update=changes)})


def _respelt(samples: Samples, encoding: Encoding) -> Samples:
    known = encoding.known_labels
    categories = [
        _loose_labels(labels, known.get(name, ()))
        for name, labels in zip(samples.fields.categorical, samples.categories, strict=True)
    ]
    targets = samples.targets
    if isinstance(targets, Labels):
        targets = _loose_labels(targets, encoding.classes)
    return replace(samples, categories=categories, targets=targets)


def _loose_labels(labels: Labels, known: Sequence[str]) -> Labels:
    """Equal numbers are one label, and so are texts that differ only in case."""
    spellings = {_loose_key(name): name for name in known}
    for name in labels.names:
        is_kept = _as_number(name) is None or _PADDED_CODE.fullmatch(name)
        spellings.setdefault(_loose_key(name), name if is_kept else _loose_key(name))
    return labels.renamed([spellings[_loose_key(name)] for name in labels.names])


def _loose_key(name: str) -> str:
    return _as_number(name) or fold(name)


def _as_number(name: str) -> str | None:
    amount = read_amount(name)
    return number_text(amount.value(None)) if amount and not amount.unit else None
