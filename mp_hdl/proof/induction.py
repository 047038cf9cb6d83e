"""Finding the registers that are always equal, or always 0, by induction.

All registers start at 0, so at first they are one class with the constant. A class is split until its
members' next values are proved equal whenever all classes hold. No name or hint takes part.
"""

from collections.abc import Hashable, Mapping

from .machine import Machine
from .patterns import Patterns
from .sat import GLOBAL, Effort
from .sweep import Sweep

Leaders = dict[int, int]  # The first member of each register's class, or the constant 0.


def reduced(miter: Machine, effort: Effort | None) -> Machine:
    """A machine with the same outputs at every step, in which what was proved equal is merged."""
    patterns = Patterns(len(miter.gates.nodes))
    leaders = dict.fromkeys(miter.registers, 0)
    while True:
        leaders = _split_by_simulation(miter, leaders, patterns)
        sweep = Sweep(miter.gates)
        image = sweep.image
        image.update((leaf, sweep.leaf()) for leaf in miter.inputs)
        for leaf, leader in leaders.items():
            image[leaf] = sweep.leaf() if leader == leaf else image[leader]
        sweep.copy([*miter.registers.values(), *miter.outputs], effort)
        following = {0: 0} | {leaf: image.of(next) for leaf, next in miter.registers.items()}
        for leaf, leader in leaders.items():
            if effort and sweep.equal(following[leaf], following[leader], GLOBAL) is True:
                following[leaf] = following[leader]
        if (finer := _split(leaders, following)) == leaders:
            break
        leaders = finer
    outputs = [image.of(output) for output in miter.outputs]
    outputs = [0 if effort and sweep.equal(output, 0, GLOBAL) is True else output for output in outputs]
    registers = {image[leaf]: following[leaf] for leaf, leader in leaders.items() if leaf == leader}
    return Machine(sweep.gates, [image[leaf] for leaf in miter.inputs], outputs, registers).trimmed()


def _split_by_simulation(miter: Machine, leaders: Leaders, patterns: Patterns) -> Leaders:
    while leaders:
        leaves = {0: 0} | {leaf: patterns.word() for leaf in miter.inputs}
        for leaf, leader in leaders.items():
            leaves[leaf] = patterns.word() if leader == leaf else leaves[leader]
        values = miter.gates.evaluate(leaves, patterns.ones)
        finer = _split(leaders, {0: 0} | {leaf: values[next] for leaf, next in miter.registers.items()})
        if finer == leaders:
            break
        leaders = finer
    return leaders


def _split(leaders: Leaders, keys: Mapping[int, Hashable]) -> Leaders:
    firsts = {(0, keys[0]): 0}
    return {leaf: firsts.setdefault((leader, keys[leaf]), leaf) for leaf, leader in leaders.items()}
