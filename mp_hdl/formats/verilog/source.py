"""A Verilog file as one text for Yosys: includes expanded; testbenches, comments and pragmas removed.

Whatever is removed keeps its line breaks, so that Yosys's line numbers lead back to the user's files.
"""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from ..._support.files import read_text
from ...errors import InputError, located, shown
from ...limits import MAX_FILE_BYTES, check_limit

DESIGN = "design.v"  # The text's name in Yosys's folder.

_COMMENT = r"//[^\n]*|/\*.*?(?:\*/|\Z)"
STRING = r'"(?:\\.|[^"\\\n])*"'
_ESCAPED_NAME = r"\\\S+"
_ATTRIBUTE = rf"\(\*(?!\s*\))(?:{STRING}|[^\"])*?\*\)"
_NAME = rf"{_ESCAPED_NAME}|[A-Za-z_][\w$]*"
_INCLUDE = re.compile(rf'`include\s*"([^"\n]+)"|{_COMMENT}|{STRING}|{_ESCAPED_NAME}', re.DOTALL)
_REMARK = re.compile(rf"({_COMMENT}|{_ATTRIBUTE})|{STRING}|{_ESCAPED_NAME}", re.DOTALL)
_DIRECTIVE = re.compile(
    r"`define(?:\\\n|[^\n])*|`(?:ifn?def|elsif|undef|default_nettype)\s+\w+|`(?:else|endif)\b"
)
_MODULE_START = rf"(?:(?:macro)?module|program)\s+(?:(?:automatic|static)\s+)?({_NAME})"
_MODULE_END = r"end(?:module|program)(?![\w$])(?:\s*:\s*\w+)?"
_OBSERVERS = (
    r"\$(?:f?(?:display|write|strobe|monitor)[bho]?|monitoro(?:n|ff)|dump\w+|fclose|fflush|finish|stop"
    r"|timeformat|printtimescale|info|warning|error|fatal)(?![\w$])"
    r"|(?P<file>\$fopen\b)"
    r"|(?P<property>(?:\w+\s*:\s*)?(?:assert|assume|cover)\s+property\b)"
    r"|(?P<assertion>(?:assert|assume)(?=\s*\())"
    r"|(?P<declaration>(?P<kind>property|sequence)\s+\w+\s*[;(](?s:.*?)\bend(?P=kind)\b(?:\s*:\s*\w+)?"
    r"|time(?:unit|precision)\s+\d[^;]*;)"
)
_OPENING, _SEMICOLON, _ELSE = re.compile(r"\s*\("), re.compile(r"\s*;"), re.compile(r"\s*else\b")


class Module(NamedTuple):
    name: str
    start: int
    end: int


class VerilogSource:
    """`text` is for Yosys to read as a simulator would. `written` still has its comments and attributes."""

    def __init__(self, verilog: Path | str) -> None:
        self._path = verilog if isinstance(verilog, Path) else None
        self.system_verilog = bool(self._path and self._path.suffix.lower() == ".sv")
        self._folders = [self._path.parent, Path()] if self._path else [Path()]
        self._origins: list[tuple[str, int]] = []  # The included file and the number of each line.
        self._size = 0
        text = read_text(verilog) if isinstance(verilog, Path) else verilog
        self.written = "\n".join(self._expanded(text, [self._path.resolve()] if self._path else [], ""))
        self.text = _REMARK.sub(lambda match: blanked(match[0]) if match[1] else match[0], self.written)
        self.text = self.text.replace("\N{NO-BREAK SPACE}", " ")  # As in code copied from a web page.

    def _expanded(self, text: str, including: list[Path], label: str) -> Iterator[str]:
        """The text in runs of whole lines, with each included file in place of its directive."""
        self._size += len(text)
        check_limit("the size in bytes of the Verilog with its includes", self._size, MAX_FILE_BYTES)
        start, line = 0, 1
        matches = _INCLUDE.finditer(text) if "`include" in text else ()
        nearest = [including[-1].parent] if including else []
        for match in matches:
            # A file that is not found is left to Yosys, since an `ifdef may skip it.
            if not match[1] or not (file := self.find(match[1], *nearest)):
                continue
            yield self._numbered(text[start : match.start()], label, line)
            line += text.count("\n", start, match.end())
            start = match.end()
            if file not in including:
                with located(match[1]):
                    included = read_text(file)
                yield from self._expanded(included, [*including, file], file.name)
        yield self._numbered(text[start:], label, line)

    def _numbered(self, lines: str, label: str, first: int) -> str:
        self._origins += [(label, first + at) for at in range(lines.count("\n") + 1)]
        return lines

    def find(self, name: str, *nearest: Path) -> Path | None:
        """A file that the Verilog names: beside the design, or else in the working folder."""
        paths = (folder / name for folder in (*nearest, *self._folders))
        # Unlike Path's method, os.path.isfile takes any text.
        return next((path.resolve() for path in paths if os.path.isfile(path)), None)  # noqa: PTH113

    def line(self, number: int) -> str:
        """Where the user wrote this line of the text, such as "line 7" or "parts.vh, line 2"."""
        label, line = self._origins[min(number, len(self._origins)) - 1]
        return f"{label}, line {line}" if label else f"line {line}"

    def line_of(self, match: re.Match[str]) -> str:
        return self.line(match.string.count("\n", 0, match.start()) + 1)

    def place(self, location: str) -> str:
        """From Yosys's "design.v:7.3-7.9" to "line 7"; empty if it names no line."""
        found = re.search(rf"\b{re.escape(DESIGN)}:([1-9][0-9]*)", location)
        return self.line(int(found[1])) if found else ""

    def error(self, location: str, cause: str) -> InputError:
        """An error that starts with the user's line, if Yosys's `location` names one."""
        place = self.place(location)
        return InputError(f"{place}: {cause}" if place else cause)

    def matches(self, pattern: str, start: int = 0, end: int | None = None) -> Iterator[re.Match[str]]:
        """The matches in the text that start a token, outside strings and escaped names."""
        tokens = re.compile(rf"(?:(?<![\w$`])|(?![\w$]))(?:{pattern})|(?P<skipped>{STRING}|{_ESCAPED_NAME})")
        found = tokens.finditer(self.text, start, len(self.text) if end is None else end)
        return (match for match in found if not match["skipped"])

    def search(self, pattern: str, start: int = 0, end: int | None = None) -> re.Match[str] | None:
        return next(self.matches(pattern, start, end), None)

    def remarks(self) -> Iterator[re.Match[str]]:
        """The comments and attributes, as written."""
        return (match for match in _REMARK.finditer(self.written) if match[1])

    def modules(self) -> list[Module]:
        modules: list[Module] = []
        header = None
        for match in self.matches(f"{_MODULE_START}|{_MODULE_END}"):
            if match[1]:
                header = header or match
            elif header:
                modules.append(Module(header[1].removeprefix("\\"), header.start(), match.end()))
                header = None
        return modules

    def keep_hierarchy(self, top: str | None) -> None:
        """Remove the modules that `top` does not use; with no `top`, those that only testbenches use."""
        modules = self.modules()
        names = {module.name for module in modules}
        if top is not None and names and top not in names:
            known = shown(" and ".join(sorted(names)), 200)
            raise InputError(f"--top must name a module of the file, which has {known}, not {shown(top)}")
        if len(modules) < 2:
            return
        waiting = [top] if top else [module.name for module in modules if not self._is_testbench(module)]
        # A macro may instantiate a module.
        waiting += [name for line in _DIRECTIVE.findall(self.text) for name in _names(line) & names]
        uses: dict[str, set[str]] = {name: set() for name in names}
        for module in modules:
            uses[module.name] |= _names(self.text[module.start : module.end]) & names
        used = set()
        while waiting:
            if (name := waiting.pop()) not in used:
                used.add(name)
                waiting += uses[name]
        unused = [module for module in modules if used and module.name not in used]
        self._replace([(module.start, module.end, "") for module in unused])

    def _is_testbench(self, module: Module) -> bool:
        """It has no ports or no outputs, or it makes a stimulus with delays and no inputs."""
        body = self.text[module.start : module.end]
        if re.match(rf"{_MODULE_START}\s*(?:\(\s*\)\s*)?;", body):
            return True
        words = _names(body)
        if "input" in words or "`" in body:
            return not ({"output", "inout"} & words or "`" in body)
        return "output" not in words or bool(re.search(r"#\s*[\w.]", body))

    def drop_observers(self) -> None:
        """Remove `$display`, `$finish`, assertions and the like, which drive no signal."""
        if not re.search(r"\$[a-z]|property|sequence|assert|time(?:unit|precision)", self.text):
            return
        spans, end = [], 0
        for match in self.matches(_OBSERVERS):
            if match.start() >= end and (span := self._observer(match)):
                spans.append(span)
                end = span[1]
        self._replace(spans)

    def _observer(self, match: re.Match[str]) -> tuple[int, int, str] | None:
        """The span of the observer that starts at `match`, and the text to put in its place."""
        if match["declaration"]:
            return *match.span(), ""
        end = self._after_arguments(match.end())
        if match["file"]:
            return match.start(), end, "0"
        if match["assertion"]:
            # Yosys reads a bare assertion, but not what to do when it fails.
            return (match.start(), end, "if (1) begin end") if _ELSE.match(self.text, end) else None
        if match["property"]:
            last = self.search(";", end)
            return (match.start(), last.end(), "") if last else None
        if "\\\n" in self.text[match.start() : end]:  # A macro of several lines must stay whole.
            return None
        # In a macro the call may have no semicolon.
        last = _SEMICOLON.match(self.text, end)
        return (match.start(), last.end(), "begin end") if last else (match.start(), end, "")

    def _after_arguments(self, start: int) -> int:
        """The end of the parenthesized list at `start`, or `start` if there is none."""
        if not _OPENING.match(self.text, start):
            return start
        depth = 0
        for bracket in self.matches(r"[()]", start):
            depth += 1 if bracket[0] == "(" else -1
            if depth == 0:
                return bracket.end()
        return start

    def drop_case_qualifiers(self) -> None:
        """Yosys takes `unique case` for `parallel_case` and `full_case`. A simulator only checks it."""
        qualifiers = self.matches(r"(?:unique0?|priority)(?=\s+(?:case[xz]?|if)\b)")
        self._replace([(*match.span(), "") for match in qualifiers])

    def _replace(self, spans: list[tuple[int, int, str]]) -> None:
        """Put new text in place of each span. Directives such as `define and `endif stay."""
        parts, last = [], 0
        for start, end, new in spans:
            parts += [self.text[last:start], new]
            for directive in _DIRECTIVE.finditer(self.text, start, end):
                parts += [blanked(self.text[start : directive.start()]), directive[0]]
                start = directive.end()
            parts.append(blanked(self.text[start:end]))
            last = end
        self.text = "".join([*parts, self.text[last:]])


def blanked(text: str) -> str:
    return " " + "\n" * text.count("\n")


def _names(text: str) -> set[str]:
    return {name.removeprefix("\\") for name in re.findall(_NAME, text)}
