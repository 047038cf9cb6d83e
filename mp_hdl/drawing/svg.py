"""Diagrams as SVG, laid out by the Graphviz that pygraphviz bundles."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager

import pygraphviz

from ..network import Network
from . import dot


def dumps(network: Network) -> str:
    return laid_out(dot.dumps(network))


def laid_out(dot_text: str) -> str:
    """An `<svg>` element, which is also a whole file."""
    with _without_native_messages():
        text: str = pygraphviz.AGraph(string=dot_text).draw(format="svg", prog="dot").decode()
    # The comments and the titles, which browsers show as tooltips, hold only internal ids.
    return re.sub(r"<!--.*?-->\n|<title>.*?</title>\n", "", text[text.index("<svg") :])


@contextmanager
def _without_native_messages() -> Iterator[None]:
    """The bundled font library prints harmless complaints about the system's newer settings."""
    saved = os.dup(2)
    try:
        with open(os.devnull, "wb") as nowhere:  # noqa: PTH123
            os.dup2(nowhere.fileno(), 2)
        yield
    finally:
        os.dup2(saved, 2)
        os.close(saved)
