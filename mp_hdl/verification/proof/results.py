"""What a verification found."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum

from ..._support.files import PathLike, write_text


class Verdict(StrEnum):
    PROVED = "proved"
    DIFFERENT = "different"
    UNDECIDED = "undecided"
    ERROR = "error"  # Among many submissions, one that could not be compared.
    SIMULATED = "only simulated"
    NOT_NEEDED = "not needed"


@dataclass(frozen=True)
class Stimulus:
    """Inputs that show a difference. With `ticks` the rows are clock edges, and otherwise samples."""

    columns: Sequence[str]
    rows: Sequence[Sequence[int]]
    ticks: bool = False

    def write(self, path: PathLike) -> None:
        """Save it as a CSV file for `mp-hdl sim --input`."""
        from ...formats.stimulus import csv_header

        # A design with no inputs still needs a line for each row.
        rows = (row or [number] for number, row in enumerate(self.rows))
        lines = "".join(",".join(map(str, row)) + "\n" for row in rows)
        write_text(path, csv_header(self.columns or ["row"]) + lines)


@dataclass(frozen=True)
class Link:
    """One claim, such as "network = RTL". A difference has a `stimulus`, which simulation has confirmed.

    Only a trained model's "source = network" has none: that proof goes layer by layer, and names the neuron.
    `other_stimulus` is the stimulus under the second design's input names, where those differ.
    """

    claim: str
    verdict: Verdict
    sentence: str
    stimulus: Stimulus | None = None
    other_stimulus: Stimulus | None = None
    seconds: float = 0.0


@dataclass(frozen=True)
class Verification:
    links: tuple[Link, ...]

    @property
    def verdict(self) -> Verdict:
        """The worst of the links' verdicts."""
        found = {link.verdict for link in self.links}
        worst_first = Verdict.DIFFERENT, Verdict.ERROR, Verdict.UNDECIDED, Verdict.SIMULATED
        return next((bad for bad in worst_first if bad in found), Verdict.PROVED)

    @property
    def difference(self) -> Link | None:
        """The first link that is different."""
        return next((link for link in self.links if link.verdict is Verdict.DIFFERENT), None)

    @property
    def exit_status(self) -> int:
        return {Verdict.DIFFERENT: 1, Verdict.ERROR: 2, Verdict.UNDECIDED: 4}.get(self.verdict, 0)


def unsettled(claim: str, found_rows: bool) -> Link:
    """The result when the solvers gave up, or offered a difference that simulation did not show."""
    cause = "simulation did not confirm the solver's difference" if found_rows else "the solvers gave up"
    return Link(claim, Verdict.UNDECIDED, cause)
