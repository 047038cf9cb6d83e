"""Regular expressions as designs: `regex:TEXT`, and files with a pattern on each line.

A file's patterns are either all bare, or all delimited as `/pattern/flags` or `id:/pattern/flags`.
"""

import re
from pathlib import Path
from typing import NamedTuple

from ..._support.files import read_text
from ..._support.progress import log
from ...errors import InputError, counted, located, shown
from ...frontends.automata.patterns import Anchor, CharacterClass, Concatenation, Pattern
from ...frontends.automata.rewriting import size
from ...frontends.automata.sources import PatternSource
from ...ir.options import ReadOptions
from ...limits import check_limit
from .syntax import DOLLAR_END_ONLY, parse

MAX_SIZE = 500_000

_FLAGS: dict[str, int] = {
    "i": re.IGNORECASE,
    "m": re.MULTILINE,
    "s": re.DOTALL,
    "x": re.VERBOSE,
    "a": re.ASCII,
}
# `A` is an anchor, not a flag of `re`. A matcher gives every match anyway, greedy (`G`) or not, as `g` asks.
_FLAGS |= {"E": DOLLAR_END_ONLY, "A": 0, "G": 0, "g": 0}
# These tell Snort which part of a packet to search. `O` lifts its limit on backtracking.
_SNORT_FLAGS = "BCDHIKMOPRSUY"
_NO_MATCH = CharacterClass(())
_DELIMITED = re.compile(r"(?:(?P<id>[\w.-]+):\s*)?/(?P<pattern>.+)/(?P<flags>\w*(?:\{[\w=, ]*\})?)")
# One letter, or the letters that Perl, JavaScript, Snort and Hyperscan use. `/usr/bin` is a path.
_LIKE_FLAGS = re.compile(r"[a-z]|[imsxaguy8A-Z]*")


class _Delimited(NamedTuple):
    id: str | None
    pattern: str
    flags: str

    @property
    def marked(self) -> bool:
        """Whether more than the slashes shows that the line is delimited."""
        return bool(self.id or self.flags)


# A delimited file's patterns by line number. None stands for a line that is not delimited.
_Lines = dict[int, _Delimited | None]


def read_text_source(text: str) -> PatternSource:
    delimited = _delimited(text)
    if delimited and delimited.flags and not delimited.id and set(delimited.flags) <= set("imsx"):
        raise InputError(
            f"{shown(text)} may be a pattern with flags, or match the slashes too; write "
            f"(?{delimited.flags}){delimited.pattern} for the first, or \\{text} for the second"
        )
    pattern = parse(text)
    _check_size(size(pattern))
    return PatternSource("regex", {"match": pattern}, {"match": text})


def read_source(path: Path, options: ReadOptions) -> PatternSource:
    lines = {number: line for number, line in enumerate(read_text(path).split("\n"), 1) if line.strip()}
    if not lines:
        raise InputError("the file holds no pattern; write one on each line")
    delimited = _delimited_lines(lines)
    numbers = {f"match[{bit}]": number for bit, number in enumerate(delimited or lines)}
    patterns: dict[str, Pattern] = dict.fromkeys(numbers, _NO_MATCH)
    refusals, total = [], 0
    for output, number in numbers.items():
        try:
            pattern = _parse_delimited(lines[number]) if delimited else _parse_bare(lines[number])
            _check_size(own_size := size(pattern))
        except InputError as error:
            refusals.append(f"line {number}: {error}")
            continue
        total += own_size
        with located(f"line {number}"):
            _check_size(total)
        patterns[output] = pattern
    if refusals:
        _report(path, refusals, len(numbers), skip=options.skip_refused)
    _name_snort_flags(path, delimited)
    return PatternSource(path.stem, patterns, {output: lines[at] for output, at in numbers.items()}, numbers)


def _report(path: Path, refusals: list[str], total: int, *, skip: bool) -> None:
    """List the refused lines: as an error, or with `skip` as a warning, if any other line is left."""
    listed = "".join(f"\n  {refusal}" for refusal in refusals)
    share = f"{len(refusals):,} of {counted(total, 'pattern')}"
    if len(refusals) == total:
        raise InputError(refusals[0] if total == 1 else f"all {total:,} patterns are refused:{listed}")
    if skip:
        log.warning("%s: %s left out, with 0 in place of a match:%s", path, share, listed)
    elif len(refusals) == 1:
        raise InputError(f"{refusals[0]}; --skip-refused leaves this line out")
    else:
        raise InputError(f"{share} are refused; --skip-refused leaves them out:{listed}")


def _name_snort_flags(path: Path, delimited: _Lines) -> None:
    found = {number: set(line.flags) & set(_SNORT_FLAGS) for number, line in delimited.items() if line}
    if numbers := [number for number, flags in found.items() if flags]:
        letters = " ".join(sorted(set().union(*found.values())))
        log.warning(
            "%s: passing over Snort's flags %s on %s, from line %d; those patterns search the whole packet",
            path,
            letters,
            counted(len(numbers), "line"),
            numbers[0],
        )


def _check_size(total: int) -> None:
    check_limit("the number of positions and operators, with repeats written out,", total, MAX_SIZE)


def _delimited(line: str) -> _Delimited | None:
    found = _DELIMITED.fullmatch(line.strip())
    if not found or (found["id"] and found["pattern"].startswith("/")):  # As in http://host/.
        return None
    numbered = (found["id"] or "").isdigit()
    return _Delimited(*found.groups()) if numbered or _LIKE_FLAGS.fullmatch(found["flags"]) else None


def _delimited_lines(lines: dict[int, str]) -> _Lines:
    """A delimited file's lines, without its comments. Empty if the patterns are bare."""
    numbers = [number for number, line in lines.items() if not line.lstrip().startswith("#")]
    found = {number: parts for number in numbers if (parts := _delimited(lines[number]))}
    marked = [number for number, parts in found.items() if parts.marked]
    # In a rule set many patterns have no flag, so those count too, once some line has one.
    if len(found) < len(numbers) and not (marked and 2 * len(found) > len(numbers)):
        return {}
    if found and not marked:
        number = numbers[0]
        raise InputError(
            f"line {number}: {shown(lines[number])} may be the pattern {shown(found[number].pattern)} "
            "between slashes, or match the slashes too; for the first, put an id such as 1: before a line, "
            r"and for the second, write a line's first slash as \/"
        )
    return {number: found.get(number) for number in numbers}


def _parse_delimited(text: str) -> Pattern:
    if not (line := _delimited(text)):
        raise InputError(
            f"{shown(text)} is not /pattern/flags, as most lines are; write every line that way, "
            r"or write \/ for each first slash that is to be matched"
        )
    flags = 0
    for letter in line.flags:
        if letter not in _FLAGS and letter not in _SNORT_FLAGS:
            raise InputError(
                f"the flags must be among {' '.join(_FLAGS)} and Snort's {_SNORT_FLAGS}, not "
                rf"{shown(line.flags)}; if the slashes are to be matched, write the first as \/"
            )
        flags |= _FLAGS.get(letter, 0)
    pattern = parse(line.pattern, flags, delimited=True)
    return Concatenation([Anchor.START, pattern]) if "A" in line.flags else pattern


def _parse_bare(line: str) -> Pattern:
    """White space at the end is refused, unless it is escaped or makes no difference."""
    pattern, trimmed = parse(line), line.rstrip()
    if trimmed != line:
        backslashes = len(trimmed) - len(trimmed.rstrip("\\"))
        escaped = backslashes % 2 == 1 and len(line) == len(trimmed) + 1
        # With (?x), the white space means nothing either way.
        if not escaped and (backslashes % 2 == 1 or parse(trimmed) != pattern):
            raise InputError(
                f"{shown(line)} ends in white space, which may be part of the pattern or left by accident; "
                "remove it, or write it in brackets, as in [ ]"
            )
    return pattern
