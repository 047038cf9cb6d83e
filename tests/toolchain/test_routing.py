import sys
import time

import pytest

from mp_hdl import synthesize
from mp_hdl.fpga import DoesNotFit, build_bitstream
from mp_hdl.targets import target_named
from mp_hdl.toolchain import routing
from mp_hdl.toolchain.processes import background, run_program
from mp_hdl.toolchain.reports import router_is_stuck


def first_router(arcs, *steps):
    lines = (
        f"Info: {step:10} |     2817       7182 |  398   602 | {left:9}|  1.19  10.46|\n"
        for step, left in steps
    )
    return f"Info: Routing {arcs} arcs.\n" + "".join(lines)


def second_router(wires, *steps):
    return "".join(
        f"Info:     iter={step} wires={wires} overused={n} overuse={n} archfail=NA\n" for step, n in steps
    )


@pytest.mark.parametrize(
    ("log", "stuck"),
    [
        (first_router(12625, (10000, 7814), (14000, 5768), (18000, 3334), (25380, 0)), False),
        (first_router(10488, (10000, 6306), (22000, 5438)), True),
        (first_router(40, (1000, 2), (9000, 2)), False),
        (first_router(40, (400_000, 1)), True),
        (second_router(48000, (1, 3306), (3, 1337), (14, 152), (149, 19), (404, 2)), False),
        (second_router(99000, (1, 9343), (3, 6887)), True),
        (second_router(500, (3000, 1)), True),
    ],
)
def test_progress_as_measured_on_designs_that_route_and_that_do_not(log, stuck):
    assert router_is_stuck(log) == stuck


@pytest.mark.parametrize("family", ["ice40", "ecp5", "gowin"])
def test_the_second_router_takes_over(monkeypatch, family):
    verdicts = iter([True])
    monkeypatch.setattr(routing, "router_is_stuck", lambda log: next(verdicts, False))
    assert synthesize("at-least:9,20", family=family).mhz > 30


@pytest.mark.parametrize(
    ("cells", "flip_flops", "placer", "router"),
    [(5000, 50, False, False), (30_000, 22_000, True, True), (30_000, 30_000, True, False)],
)
def test_a_large_design_gets_the_first_router_only_if_pipelined(
    monkeypatch, tmp_path, cells, flip_flops, placer, router
):
    monkeypatch.setattr(routing, "run_tool", lambda tool, arguments, *_, **__: arguments)
    arguments = routing.place_and_route(
        target_named("ecp5"), [], tmp_path, cells=cells, flip_flops=flip_flops
    )
    assert ("static" in arguments, "router2" in arguments) == (placer, router)


def test_a_design_that_no_router_finishes_still_has_an_area(monkeypatch, tmp_path):
    monkeypatch.setattr(routing, "router_is_stuck", lambda log: True)
    result = synthesize("xor")
    assert (result.flip_flops, result.chip, result.mhz) == (3, None, None)
    with pytest.raises(DoesNotFit, match=r"xor does not fit icebreaker .*: its wiring is too dense to route"):
        build_bitstream("xor", "icebreaker", tmp_path)


def test_leaving_the_background_stops_its_program(tmp_path):
    script = "import pathlib, time; pathlib.Path('started').touch(); time.sleep(600)"
    with background() as tools:
        running = tools.submit(run_program, [sys.executable, "-c", script], tmp_path)
        while not (tmp_path / "started").exists():
            time.sleep(0.01)
    assert running.exception() is not None
