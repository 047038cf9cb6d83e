"""Diagrams in Graphviz's DOT language. Networks are in Minsky's notation."""

import html
from collections.abc import Iterable

from ..errors import InputError
from ..machine import StateMachine
from ..network import Network
from .diagram import Diagram, Shape, diagram_of

MAX_STATES = 64
_MOST_ARC_LINES = 3
_DEFAULTS = """\
  graph [rankdir=LR, nodesep=0.14, ranksep=0.6, pad=0.15, fontname="Helvetica,Arial,sans-serif", fontsize=11]
  node [fontname="Helvetica,Arial,sans-serif", fontsize=14, penwidth=1.3, style=filled, fillcolor=white]
  edge [fontname="Helvetica,Arial,sans-serif", fontsize=12, penwidth=1.2, arrowsize=0.8]
"""
_CIRCLE = "shape=circle, fixedsize=shape, width={width:.2f}"
_SHAPES = {
    "input": "shape=box, color=none, width=0.3, height=0.3, margin=0.04",
    "output": "shape=box, color=none, width=0.3, height=0.3, margin=0.04",
    "neuron": _CIRCLE,
    "unregistered": _CIRCLE + ', style="filled,dotted"',
    "delay": "shape=box, height=0.3, fontsize=12",
    "group": 'shape=box, style="filled,rounded", margin=0.15',
}
_LINES = {
    "excitatory": 'color="#1a7f37"',
    "inhibitory": 'color="#cf222e", style=dashed, arrowhead=odot, arrowsize=1.1',
    "output": "arrowhead=none, weight=4",
}


def dumps(network: Network) -> str:
    return diagram_dot(diagram_of(network))


def diagram_dot(diagram: Diagram) -> str:
    """Shape i has the id `shape<i>`, and line i the id `line<i>`."""
    statements = [f"s{at} [id=shape{at}, {_shape(shape)}]" for at, shape in enumerate(diagram.shapes)]
    for kind, rank in (("input", "source"), ("output", "sink")):
        ports = " ".join(f"s{at}" for at, shape in enumerate(diagram.shapes) if shape.kind == kind)
        statements.append(f"{{ rank={rank}; {ports} }}")
    for at, line in enumerate(diagram.lines):
        label = f", label=<{_text(line.label)}>" if line.label else ""
        statements.append(f"s{line.source} -> s{line.target} [id=line{at}, {_LINES[line.kind]}{label}]")
    dotted = any(shape.kind == "unregistered" for shape in diagram.shapes)
    notes = ["A dotted neuron answers within the tick."] * dotted + [diagram.note] * bool(diagram.note)
    return _graph(statements + [f"label=<{_text(note)}>" for note in notes])


def machine_dot(machine: StateMachine) -> str:
    """A state diagram. An arc reads `condition / outputs that are 1`, with a line for each of its rows."""
    if len(machine.states) > MAX_STATES:
        raise InputError(f"a state diagram can have at most {MAX_STATES} states, not {len(machine.states):,}")
    number = {state: at for at, state in enumerate(machine.states)}
    arcs: dict[tuple[int, int], list[str]] = {}
    for state, rows in machine.rows_by_state():
        for row in rows:
            arcs.setdefault((number[state], number.get(row.target, number[state])), []).append(
                machine.describe(row)
            )
    statements = ["graph [nodesep=0.35]", "start [shape=point, fillcolor=black]", "start -> s0"]
    statements += [f"s{at} [shape=circle, label=<{_text(state)}>]" for state, at in number.items()]
    for (source, target), lines in arcs.items():
        if len(lines) > _MOST_ARC_LINES:
            lines[_MOST_ARC_LINES - 1 :] = [f"and {len(lines) - _MOST_ARC_LINES + 1} more"]
        label = _text("\n".join(lines))
        statements.append(f"s{source} -> s{target} [label=<{label}>]")
    return _graph(statements)


def _graph(statements: Iterable[str]) -> str:
    return "digraph {\n" + _DEFAULTS + "".join(f"  {statement}\n" for statement in statements) + "}\n"


def _shape(shape: Shape) -> str:
    width = max(0.46, 0.14 + 0.11 * len(shape.text))
    label = _text(shape.text)
    if shape.kind == "group":
        label = f"<b>{_text(shape.caption)}</b><br/>{label}"
    elif shape.caption:
        # A blank row balances the name, so the threshold stays in the middle and the name gets room below.
        above, name = (
            f'<tr><td><font point-size="11">{text}</font></td></tr>' for text in (" ", _text(shape.caption))
        )
        middle = f'<tr><td height="{width * 72 + 2:.0f}">{label}</td></tr>'
        label = f'<table border="0" cellspacing="0" cellpadding="0">{above}{middle}{name}</table>'
    return f"{_SHAPES[shape.kind].format(width=width)}, label=<{label}>"


def _text(text: str) -> str:
    """Text for an HTML-like label, in which Graphviz would also expand `\\N` and the like."""
    return html.escape(text).replace("\\", "\\\\").replace("]", "&#93;").replace("\n", "<br/>")
