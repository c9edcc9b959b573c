"""A value's identity. Its name is only how it is printed and typed."""

from functools import lru_cache
from typing import Literal, NamedTuple

Index = tuple[int, ...]
# A layer's place in the network, from 0; and for a layer inside another, its place there too.
Path = tuple[int, ...]

Role = Literal[
    "input",
    "target",
    "parameter",
    "inner",  # what a layer works out on the way to its net, such as a gate
    "net",
    "activated",  # the output before dropout, where there is dropout
    "kept",  # 1 where dropout keeps a unit, and 0 elsewhere
    "out",
    "loss",
]
# `state` is what an optimiser works out for a parameter, and `arriving` is a softmax's u.
Stage = Literal["value", "gradient", "arriving", "state", "update", "new"]
_REMEMBERED_REFS = 4096


class Ref(NamedTuple):
    """Ref("net", (0,), indices=(1,), sample=0) is the net of the first layer's second unit."""

    role: Role
    node: Path = ()
    part: str = ""  # which of the layer's parameters or inner values
    indices: Index = ()
    sample: int | None = None  # None for what all the samples share
    stage: Stage = "value"
    # Within one step 0, or −1 for what the step before left behind. On a paper, the step's number.
    step: int = 0
    detail: str = ""  # which of an optimiser's states; "negated" for −δ

    @property
    def array(self) -> "Ref":
        """The whole array that this is an entry of, as the forward pass has it."""
        return _array(self.role, self.node, self.part)

    @property
    def place(self) -> Index:
        """Its index in that array, where samples are the last axis."""
        return self.indices if self.sample is None else (*self.indices, self.sample)

    def at(self, stage: Stage) -> "Ref":
        return _changed(self, stage, self.step)

    def in_step(self, step: int) -> "Ref":
        return _changed(self, self.stage, step)


# Every variant of a class has the same refs, and one is quicker to look up than to make.
_array = lru_cache(_REMEMBERED_REFS)(Ref)


@lru_cache(_REMEMBERED_REFS)
def _changed(ref: Ref, stage: Stage, step: int) -> Ref:
    return ref._replace(stage=stage, step=step)
