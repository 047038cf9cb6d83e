r"""PCRE's own spellings, such as `\x{41}` and `\Q...\E`, rewritten as Python's `re` spells the same.

What Python already reads keeps Python's meaning.
"""

import re
import sys
from dataclasses import dataclass, field

from ...errors import InputError, shown

# The members of each class that Python lacks, as PCRE has them for text in bytes.
_CLASSES = {
    "h": r"\t\x20\xa0",
    "H": r"\x00-\x08\n-\x1f!-\x9f\xa1-\xff",
    "v": r"\n-\r\x85",
    "V": r"\x00-\t\x0e-\x84\x86-\xff",
}
# \K moves a match's start, which a matcher does not report.
_OUTSIDE_CLASSES = {r"\z": r"\Z", r"\N": r"[^\n]", r"\K": "(?:)"}
_REFUSED = {
    r"\\[gk]|\(\?P=": "a back-reference",
    r"\(\?\(": "a conditional back-reference",
    r"\(\?(?:R|[+-]?\d+|&|P>)": "recursion",
    r"\\[pPX]": "a Unicode property",
    r"\\R": r"the atomic line break \R",
    r"\\G": r"the anchor \G",
    r"\(\*": "a backtracking verb",
}
_ESCAPE = (
    r"\\Q(?P<quoted>.*?)(?:\\E|\Z)|\\x\{(?P<hex>[0-9a-fA-F]+)\}|\\x(?P<digit>[0-9a-fA-F])(?![0-9a-fA-F])"
    r"|\\o\{(?P<octal>[0-7]+)\}|\\c(?P<control>[ -~])|\\N\{[A-Za-z][^}]*\}|\\."
)
_TOKEN = re.compile(
    rf"(?P<refused>{'|'.join(_REFUSED)})|{_ESCAPE}|\(\?#[^)]*\)|(?P<opens_class>\[\^?\]?)"
    r"|\(\?(?P<flags>[a-zA-Z]*-?[a-zA-Z]+)(?P<scope>[:)])|(?P<named>\(\?(?:P?<\w+>|'\w+'|\|))|.",
    re.DOTALL,
)
# Inside a class: [:alpha:], [.hyphen.] or [=e=].
POSIX_ITEM = r"\[:\^?\w+:\]|\[\.[\w-]+\.\]|\[=\w=\]"
_TOKEN_IN_CLASS = re.compile(rf"(?P<refused>\\[pP])|{_ESCAPE}|{POSIX_ITEM}|.", re.DOTALL)
_SET_ESCAPE = re.compile(r"\\[dDsSwWhHV]")


@dataclass
class _Group:
    """An open group. `switches` are the flags set in its middle, each as the opening of a group."""

    verbose: bool
    switches: list[str] = field(default_factory=list)

    @property
    def closing(self) -> str:
        return ")" * len(self.switches)


def as_python(text: str, *, verbose: bool, vertical_space: bool) -> str:
    r"""`verbose` is the flag x. With `vertical_space`, \v is PCRE's class and not Python's one character."""
    classes = {name: members for name, members in _CLASSES.items() if vertical_space or name != "v"}
    groups, parts, at = [_Group(verbose)], [], 0
    leading = True  # Python takes flags for the whole pattern only at its start.
    while token := _TOKEN.match(text, at):
        at, group, part = token.end(), groups[-1], token[0]
        if token["opens_class"]:
            members, at = _class_members(text, at, classes)
            part += members
        elif token["flags"]:
            # U makes repeats lazy and J lets names repeat. Neither changes where a match can end.
            added, _, removed = re.sub("[UJ]", "", token["flags"]).partition("-")
            switch = f"(?{added}-{removed}:" if removed else f"(?{added}:"
            now_verbose = "x" in added or (group.verbose and "x" not in removed)
            if token["scope"] == ":":
                groups.append(_Group(now_verbose))
                part = switch
            elif leading and added and not removed:
                group.verbose = now_verbose
                parts.append(f"(?{added})")
                continue
            else:
                group.verbose = now_verbose
                group.switches.append(switch)
                part = switch
        elif token["named"] or part == "(":
            groups.append(_Group(group.verbose))
            part = "("
        elif part == "|":  # A flag also holds in the later alternatives of its group.
            part = group.closing + "|" + "".join(group.switches)
        elif part == ")" and len(groups) > 1:
            part = groups.pop().closing + ")"
        elif part == "#" and group.verbose:
            line_end = text.find("\n", at)
            at = len(text) if line_end < 0 else line_end
            part = ""
        elif part[1:] in classes:
            part = f"[{classes[part[1:]]}]"
        else:
            part = _OUTSIDE_CLASSES.get(part) or _escape(token)
        leading = leading and (token[0].startswith("(?#") or (group.verbose and not part.strip()))
        parts.append(part)
    return "".join(parts) + groups[0].closing


def _class_members(text: str, at: int, classes: dict[str, str]) -> tuple[str, int]:
    """The rest of a class, with its closing bracket, and where it ends."""
    parts, after_set = [], False
    while token := _TOKEN_IN_CLASS.match(text, at):
        at = token.end()
        if token[0] == "-" and (after_set or _SET_ESCAPE.match(text, at)):
            parts.append(r"\-")  # As in [\w-.], where no range can be meant.
        else:
            parts.append(classes.get(token[0][1:]) or _escape(token))
        if token[0] == "]":
            break
        after_set = bool(_SET_ESCAPE.fullmatch(token[0])) or token[0][1:] in classes
    return "".join(parts), at


def _escape(token: re.Match[str]) -> str:
    """Python's spelling of an escape. Any other token stays as it is."""
    if token["refused"]:
        what = next(what for start, what in _REFUSED.items() if re.match(start, token[0]))
        raise InputError(f"{what} is not supported")
    if token["quoted"] is not None:
        # A letter or digit is spelt as a code, since it could otherwise join an escape or a count before it.
        return "".join(_code(ord(letter)) if letter.isascii() else letter for letter in token["quoted"])
    if digits := token["hex"] or token["digit"] or token["octal"]:
        if (code := int(digits, 8 if token["octal"] else 16)) > sys.maxunicode:
            raise InputError(f"{shown(token[0])} is beyond the last character of Unicode")
        return _code(code)
    if token["control"]:
        return _code(ord(token["control"].upper()) ^ 0x40)
    return {r"\e": r"\x1b", r"\E": ""}.get(token[0], token[0])


def _code(code: int) -> str:
    """A byte, or above 255 a character."""
    return rf"\x{code:02x}" if code < 0x100 else rf"\U{code:08x}"
