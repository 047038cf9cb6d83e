"""The tables that the benchmarks print."""


def row(*cells: object) -> None:
    print("|", " | ".join(map(_text, cells)), "|", flush=True)


def header(*names: str) -> None:
    print()
    row(*names)
    row(*["---"] * len(names))


def _text(cell: object) -> str:
    if isinstance(cell, float):
        return f"{cell:.2f}"
    return f"{cell:,}" if isinstance(cell, int) else "-" if cell is None else str(cell)
