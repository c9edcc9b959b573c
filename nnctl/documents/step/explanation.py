"""Choose the view that `explain-step` was asked for: a step, one weight, or a range of steps."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from nnctl.analysis.expectations import Verdict
from nnctl.documents.document import Block
from nnctl.documents.step.answer_key import setting, step_blocks
from nnctl.documents.verdicts import verdict_blocks
from nnctl.engine.losses import OneOutput
from nnctl.errors import UserError
from nnctl.explain.array_values import named_values
from nnctl.explain.chain import Chain, chain_rule
from nnctl.explain.requests import Request, work_request
from nnctl.explain.symbols import Symbols
from nnctl.explain.trace import Trace
from nnctl.formula.ref import Ref
from nnctl.wording import phrase


class Followed(NamedTuple):
    parameter: Ref
    chain: Chain | None


def follow_weight(traces: Sequence[Trace], name: str) -> Followed:
    trace = traces[0]
    symbols = Symbols(trace)
    if not symbols.trace.has_deltas:
        cause = phrase("a fixed network's weights never change")
        raise UserError(cause, phrase("Add a training section."), "--weight")
    parameter = named_values(trace).require_parameter(name)
    has_chain = len(traces) == 1 and trace.network.backpropagates
    return Followed(parameter, chain_rule(symbols, parameter) if has_chain else None)


def work_requests(traces: Sequence[Trace], names: Sequence[str]) -> list[Request]:
    if names and len(traces) > 1:
        cause = phrase("a value is worked at one step")
        raise UserError(cause, phrase("Give --step one number."), "--show")
    symbols = Symbols(traces[0])
    return [work_request(symbols, name) for name in names]


def explanation_title(name: str, traces: Sequence[Trace]) -> str:
    first = traces[0]
    if len(traces) > 1:
        return phrase(
            "{name}: steps {first} to {last}", name=name, first=first.step, last=traces[-1].step
        )
    if isinstance(first.network.loss, OneOutput):
        output = Symbols(first).loss.name
        return phrase("{name}: derivatives of {output}", name=name, output=output)
    if not first.learns:
        return phrase("{name}: forward pass", name=name)
    return phrase(
        "{name}: step {step} (epoch {epoch})", name=name, step=first.step, epoch=first.epoch
    )


def explanation_blocks(
    traces: Sequence[Trace],
    followed: Followed | None,
    requests: Sequence[Request],
    verdicts: Sequence[Verdict],
) -> Iterator[Block]:
    if len(traces) > 1:
        from nnctl.documents.step.step_range import range_blocks

        yield from range_blocks(traces, followed.parameter if followed else None)
    elif requests and not followed:
        yield setting(traces[0])
    elif isinstance(traces[0].network.loss, OneOutput):
        from nnctl.documents.step.derivatives import derivative_blocks

        yield from derivative_blocks(Symbols(traces[0]), followed.chain if followed else None)
    elif followed:
        from nnctl.documents.step.one_weight import weight_blocks

        yield from weight_blocks(Symbols(traces[0]), *followed)
    else:
        yield from step_blocks(Symbols(traces[0]))
    if requests:
        from nnctl.documents.step.requested import request_blocks

        yield from request_blocks(Symbols(traces[0]), requests)
    yield from verdict_blocks(verdicts)
