"""Sequential equivalence of two networks, sample for sample: their miter, and its counterexample."""

from collections.abc import Mapping, Sequence

from ...frontends.automata.sources import has_counters
from ...ir.network import Network
from ...ir.source import LogicSource
from .balance import is_balanced_copy
from .decide import decide
from .literals import FALSE, TRUE, negated
from .machine import Machine, Rows, blank
from .pairing import Side
from .results import Link, Stimulus, Verdict, unsettled
from .samples import add_answers

_SAME = "the same answers to all samples"
_UNNAMED = (
    "; but a tool may reorder ports. Write their names (Yosys: write_aiger -symbols; ABC: write_aiger -s), "
    "or confirm the order with --by-position"
)


def source_link(claim: str, network: Network) -> Link:
    if network.source is None:
        return Link(claim, Verdict.NOT_NEEDED, "the design is itself a network, so nothing was compiled")
    if isinstance(network.source, LogicSource):
        reference = network.source.reference()
    else:
        from .layers import proved_neurons  # Only a trained model needs NumPy.

        assert network.model
        if isinstance(found := proved_neurons(claim, network.model), Link):
            return found
        if is_balanced_copy(network, found):
            return Link(claim, Verdict.PROVED, _SAME)
        reference = found
    compiled = Side(network, "the network", network.inputs, list(network.outputs))
    source = compiled._replace(network=reference, label=f"the {network.source.kind}")
    return same_answers(claim, source, compiled, compiled.dont_cares())


def same_answers(claim: str, first: Side, second: Side, dont_cares: Sequence[Side]) -> Link:
    miter = blank(len(first.inputs))
    gates = miter.gates
    built = [_answers(miter, side) for side in (first, second, *dont_cares)]
    lag = max(lag for _, lag in built)
    started = _delayed(miter, TRUE, lag)  # Before that, the outputs answer no sample.
    aligned = [[_delayed(miter, literal, lag - own) for literal in outputs] for outputs, own in built]
    for a, b, *dont_care in zip(*aligned, strict=True):
        differs = gates.and_(gates.xor(a, b), negated(gates.any_of(dont_care)))
        miter.outputs.append(gates.and_(differs, started))
    found = decide(miter, recoded=has_counters(first.network) or has_counters(second.network))
    if found is True:
        sentence = _SAME
        if any(literal != FALSE for outputs in aligned[2:] for literal in outputs):
            sentence += ", don't-cares aside"
        return Link(claim, Verdict.PROVED, sentence)
    if not found:
        return unsettled(claim, found_rows=False)
    return _confirmed(claim, first, second, dont_cares, found) or unsettled(claim, found_rows=True)


def equal_with_delays(first: Side, second: Side, delays: Sequence[int]) -> bool:
    """Whether it is proved that each output of `second` repeats that of `first` so many samples later."""
    miter = blank(len(first.inputs))
    (firsts, first_lag), (seconds, second_lag) = _answers(miter, first), _answers(miter, second)
    for a, b, delay in zip(firsts, seconds, delays, strict=True):
        lag = max(first_lag, second_lag + delay)
        a, b = _delayed(miter, a, lag - first_lag), _delayed(miter, b, lag - second_lag - delay)
        started = _delayed(miter, TRUE, lag + max(-delay, 0))
        miter.outputs.append(miter.gates.and_(miter.gates.xor(a, b), started))
    return decide(miter) is True


def _answers(miter: Machine, side: Side) -> tuple[list[int], int]:
    inputs = dict(zip(side.inputs, miter.inputs, strict=True))
    outputs, lag = add_answers(miter, side.network, [inputs[name] for name in side.network.inputs])
    by_name = dict(zip(side.network.outputs, outputs, strict=True))
    return [by_name[name] for name in side.outputs], lag


def _delayed(miter: Machine, literal: int, steps: int) -> int:
    for _ in range(steps):
        literal = miter.delay(literal)
    return literal


def _confirmed(claim: str, first: Side, second: Side, dont_cares: Sequence[Side], rows: Rows) -> Link | None:
    """The difference as the simulator shows it, if it does."""
    a, b, *masks = (simulated(side, rows) for side in (first, second, *dont_cares))
    for number in range(len(rows)):
        for at, output in enumerate(first.outputs):
            if a[number][at] != b[number][at] and not any(mask[number][at] for mask in masks):
                stimulus, other = _stimulus(first, rows), _stimulus(second, rows)
                bit, sample = a[number][at], dict(zip(stimulus.columns, stimulus.rows[number], strict=True))
                sentence = (
                    f"{first.label} gives {output} = {bit} but {second.label} gives {1 - bit}, "
                    f"for {_described(sample, number, len(rows))}"
                )
                if second.guessed:
                    return Link(claim, Verdict.UNDECIDED, f"with the ports in order, {sentence}{_UNNAMED}")
                sentence += first.remark + second.remark
                return Link(
                    claim, Verdict.DIFFERENT, sentence, stimulus, None if other == stimulus else other
                )
    return None


def _stimulus(side: Side, rows: Rows) -> Stimulus:
    """The rows with only this design's inputs."""
    columns = {at: name for at, name in enumerate(side.inputs) if name is not None}
    return Stimulus(list(columns.values()), [[row[at] for at in columns] for row in rows])


def simulated(side: Side, rows: Rows) -> Rows:
    from ...simulation import Simulator  # Only a difference needs NumPy.

    network = side.network
    column = {name: at for at, name in enumerate(side.inputs)}
    ordered = [[row[column[name]] for name in network.inputs] for row in rows]
    answers: Rows = (
        Simulator(network).run(ordered, record=[network.outputs[name] for name in side.outputs]).tolist()
    )
    return answers


def _described(sample: Mapping[str, int], number: int, samples: int) -> str:
    if samples == 1 and 0 < len(sample) <= 10:
        return " ".join(f"{name}={bit}" for name, bit in sample.items())
    return f"row {number + 1} of the stimulus"
