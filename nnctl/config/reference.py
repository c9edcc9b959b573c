"""The schema in words: for error messages, the reference page and editors."""

from collections.abc import Iterator
from functools import cache
from typing import Any

from nnctl.config.sections import Config
from nnctl.errors import Key
from nnctl.layers.kinds import ANY_LAYER, DEFAULT_KIND, KINDS, settings_of
from nnctl.wording import deferred, phrase, series

Node = dict[str, Any]
LAYER = {"$ref": "#/$defs/Layer"}
_BOUNDS = {"minimum": "≥", "exclusiveMinimum": ">", "maximum": "≤", "exclusiveMaximum": "<"}
_LABELS = ("title", "description", "default")
# Text that pydantic takes for true or false, and for a number.
_TRUTH_WORDS = ["true", "false", "yes", "no", "on", "off", "y", "n", "t", "f", "1", "0"]
_WHOLE_NUMBER = r"^[-+]?[0-9][0-9_]*(\.0+)?$"
_NUMBER = r"^[-+]?([0-9][0-9_]*\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?$"


@cache
def json_schema() -> Node:
    from nnctl.config.graph import GraphConfig

    schema = Config.model_json_schema()
    with_graph = GraphConfig.model_json_schema()
    schema["properties"]["graph"] = with_graph["properties"]["graph"]
    schema["$defs"]["Graph"] = with_graph["$defs"]["Graph"]
    schema |= {"if": {"required": ["graph"]}, "else": {"required": schema.pop("required")}}
    schema["$defs"]["Layer"] = {"anyOf": [_schema_of_kind(kind) for kind in KINDS]}
    return {"$schema": "https://json-schema.org/draft/2020-12/schema"} | _with_layers(schema)


def layer_kinds() -> dict[str, Node]:
    return dict(zip(KINDS, json_schema()["$defs"]["Layer"]["anyOf"], strict=True))


def _schema_of_kind(kind: str) -> Node:
    schema = settings_of(kind).model_json_schema()
    description = deferred("The kind of layer, which decides its other keys.")
    keys = schema["properties"]
    names = [{"const": kind}, *([{"type": "null"}] if kind == DEFAULT_KIND else [])]
    keys["type"] = {"anyOf": names, "default": DEFAULT_KIND, "description": description}
    keys["repeat"] = keys.pop("repeat")
    if kind != DEFAULT_KIND:
        schema["required"] = [*schema.get("required", []), "type"]
    return schema


def _with_layers(node: Any) -> Any:
    if node == ANY_LAYER:
        return dict(LAYER)
    if isinstance(node, list):
        return list(map(_with_layers, node))
    if isinstance(node, dict):
        return {name: _with_layers(inner) for name, inner in node.items()}
    return node


def editor_schema() -> Node:
    """The schema with every spelling that nnctl takes, such as `All`, `no` and a quoted number."""
    return _widened(json_schema())


def _widened(node: Any) -> Any:
    if isinstance(node, list):
        return [_widened(each) for each in node]
    if not isinstance(node, dict):
        return node
    node = {name: _widened(inner) for name, inner in node.items()}
    spellings = _other_spellings(node)
    if not spellings:
        return node
    labels = {name: node.pop(name) for name in _LABELS if name in node}
    return labels | {"anyOf": [node, *spellings]}


def _other_spellings(node: Node) -> list[Node]:
    if "enum" in node or "const" in node:
        return [_in_any_case(choices(node))]
    match node.get("type"):
        case "boolean":
            return [_in_any_case(_TRUTH_WORDS), {"enum": [0, 1]}]
        case "integer":
            return [{"type": "string", "pattern": _WHOLE_NUMBER}]
        case "number":
            return [{"type": "string", "pattern": _NUMBER}]
    return []


def _in_any_case(names: list[str]) -> Node:
    """JSON Schema's patterns have no flag for that."""
    patterns = ["".join(map(_any_case_pattern, name)) for name in names]
    return {"type": "string", "pattern": f"^({'|'.join(patterns)})$"}


def _any_case_pattern(character: str) -> str:
    if character == "_":
        return "[-_ ]"
    return f"[{character}{character.upper()}]" if character.isalpha() else character


def _forms(node: Node) -> Iterator[Node]:
    """Each form that a value may take, other than null."""
    if "$ref" in node:
        yield from _forms(json_schema()["$defs"][node["$ref"].rpartition("/")[2]])
    elif "anyOf" in node:
        for form in node["anyOf"]:
            yield from _forms(form)
    elif node.get("type") != "null":
        yield node


def keys_of(node: Node) -> dict[str, Node]:
    keys: dict[str, Node] = {}
    for form in _forms(node):
        for name, inner in form.get("properties", {}).items():
            # Several kinds of layer may have a key of one name.
            keys[name] = _either(keys[name], inner) if name in keys else inner
    return keys


def _either(one: Node, other: Node) -> Node:
    return {name: one[name] for name in _LABELS if name in one} | {"anyOf": [one, other]}


def items_of(node: Node) -> Node | None:
    """The schema of a list's items, or of a free mapping's values."""
    for form in _forms(node):
        inner = form.get("items") or form.get("additionalProperties")
        if isinstance(inner, dict):
            return inner
    return None


def child(node: Node, part: str | int) -> Node:
    return keys_of(node).get(str(part)) or items_of(node) or {}


def node_at(key: Key) -> Node:
    node = json_schema()
    for part in key:
        node = child(node, part)
    return node


def types_of(node: Node) -> set[str]:
    """JSON's names for what a key takes, or for what its lists hold. Fixed words are left out."""
    types = set()
    for form in _forms(node):
        if "items" in form:
            types |= types_of(form["items"])
        elif "enum" not in form and "const" not in form:
            kind = form.get("type", [])
            types.update([kind] if isinstance(kind, str) else kind)
    return types


def choices(node: Node) -> list[str]:
    names = []
    for form in _forms(node):
        if "enum" in form:
            names += form["enum"]
        elif "const" in form:
            # As YAML spells it, where it is `false`.
            names.append(str(form["const"]).lower())
    return names


def in_words(node: Node) -> str:
    """What a key takes, as a label."""
    words, *others = dict.fromkeys(_form_in_words(form) for form in _forms(node))
    for other in others:
        words = phrase("{one} or {other}", one=words, other=other)
    return words


def _form_in_words(form: Node) -> str:
    if names := choices(form):
        return series(names)
    bounds = _bounds_in_words(form)
    match form.get("type"):
        case "integer" if bounds:
            return phrase("a whole number {bounds}", bounds=bounds)
        case "integer":
            return phrase("a whole number")
        case "number" if bounds:
            return phrase("a finite number {bounds}", bounds=bounds)
        case "number":
            return phrase("a finite number")
        case "boolean":
            return phrase("true or false")
        case "string" | ["string", *_]:
            return phrase("text")
        case "array":
            return phrase("a list")
    return phrase("key: value pairs")


def _bounds_in_words(form: Node) -> str:
    bounds = [f"{sign} {form[name]:,}" for name, sign in _BOUNDS.items() if name in form]
    if len(bounds) == 2:
        return phrase("{lower} and {upper}", lower=bounds[0], upper=bounds[1])
    return "".join(bounds)


def all_keys(node: Node | None = None, prefix: str = "") -> Iterator[tuple[str, Node]]:
    for name, inner in keys_of(node or json_schema()).items():
        yield prefix + name, inner
        yield from all_keys(inner, f"{prefix}{name}.")
        # The layers inside a layer have the same keys again.
        if (items := items_of(inner)) and f".{name}[]." not in prefix:
            yield from all_keys(items, f"{prefix}{name}[].")
