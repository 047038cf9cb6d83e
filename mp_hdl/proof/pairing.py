"""Which port of one design goes with which of another."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from ..errors import InputError, counted, shown, suggestion
from ..formats.th import with_state_restored
from ..formats.words import Words
from ..network import Network
from ..progress import log


class Side(NamedTuple):
    """A network, what to call it, and its names for the compared inputs and outputs."""

    network: Network
    label: str
    inputs: Sequence[str]
    outputs: Sequence[str]

    def dont_cares(self) -> list["Side"]:
        source = self.network.source
        return [self._replace(network=source.dont_care())] if source and source.dont_care else []


def matched(networks: Sequence[Network], labels: Sequence[str], by_position: bool) -> tuple[Side, Side]:
    """The two designs with their ports paired."""
    networks = list(networks)
    for network in networks:
        network.require_latency()
    for at in (0, 1):
        if restored := with_state_restored(networks[at], networks[1 - at]):
            bits = counted(len(networks[at].inputs) - len(restored.inputs), "bit")
            log.info(
                "Feeding back the state of %s, %s, which starts as in %s.", labels[at], bits, labels[1 - at]
            )
            networks[at] = restored
    first, second = networks
    words = Words(first), Words(second)
    inputs = _partners("input", words[0].inputs, words[1].inputs, labels, by_position)
    outputs = _partners("output", words[0].outputs, words[1].outputs, labels, by_position)
    return Side(first, labels[0], first.inputs, list(first.outputs)), Side(second, labels[1], inputs, outputs)


def _partners(
    kind: str, first: Mapping[str, str], second: Mapping[str, str], labels: Sequence[str], by_position: bool
) -> list[str]:
    """The second design's port for each of the first's, given each port's name in a written file."""
    if len(first) != len(second):
        reset = "rst" in first.keys() ^ second.keys()
        raise InputError(
            f"the designs need as many {kind}s, but {labels[0]} has {len(first)} "
            f"and {labels[1]} has {len(second)}"
            + ". To check Verilog that mp-hdl wrote, use: mp-hdl verify DESIGN --verilog FILE"
            * reset
        )
    if by_position:
        return list(second)
    partners = {name: name for name in first if name in second}
    for spelled in (str, str.lower):
        taken = set(partners.values())
        others = _unique({name: spelled(word) for name, word in second.items() if name not in taken})
        own = _unique({name: spelled(word) for name, word in first.items() if name not in partners})
        partners |= {name: others[word] for word, name in own.items() if word in others}
    for name in first:
        if name not in partners:
            near = suggestion(name, sorted(second.keys() - partners.values()))
            raise InputError(
                f"ports match by name, but {labels[1]} has no {kind} {shown(name)} as {labels[0]} has"
                f"{near or '.'} Use --by-position to match them in order"
            )
    return [partners[name] for name in first]


def _unique(spellings: Mapping[str, str]) -> dict[str, str]:
    """The port of each spelling that only one has."""
    counts = Counter(spellings.values())
    return {spelling: name for name, spelling in spellings.items() if counts[spelling] == 1}
