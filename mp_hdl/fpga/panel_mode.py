"""Panel mode: the choice of buttons and LEDs, of the tick's rate, and of what a press means."""

from collections.abc import Mapping, Sequence
from functools import partial

import numpy as np

from ..errors import InputError
from ..ir.hardware_options import HardwareOptions
from ..ir.network import Network
from ..ir.rates import in_hertz
from ..simulation import Simulator
from .assignment import RESET, STEP, PinAssignment, Terminal
from .board import Board
from .layout import Layout
from .options import BoardOptions, tick_rate
from .panel import Panel, shortest_period

_DEBOUNCE_MS = 5
_WATCHABLE_HZ = 2
_TRIALS = 32
_TRIAL_PRESSES = 8
_SETTLING_SAMPLES = 32


def panel_layout(network: Network, board: Board, options: BoardOptions, shape: HardwareOptions) -> Layout:
    hz = None if options.tick is None else tick_rate(options.tick, board.clock_hz)
    step = options.tick is not None and hz is None
    assignment = _assign_pins(network, board, options.pins, step=step)
    one_shot = _one_shot_inputs(network, assignment, options.buttons, step=step)
    if step:
        period, rate = None, "one at each press of the step button"
    else:
        hz = hz or _default_rate(network, one_shot)
        period = max(round(board.clock_hz / hz), shortest_period(network))
        rate = in_hertz(board.clock_hz / period)
    debounce_ms = _DEBOUNCE_MS if options.debounce is None else options.debounce
    debounce = round(board.clock_hz * debounce_ms / 1000)
    return Layout(
        network=network,
        board=board,
        options=options,
        shape=shape,
        make_core=partial(
            Panel, network, period=period, debounce=debounce, one_shot=one_shot, plain=shape.plain
        ),
        pins=assignment.in_order(),
        fixed=assignment.fixed_levels(),
        notes={"tick": f"{rate} (latency {network.latency}, interval {network.interval})"},
        pin_notes={
            Terminal("input", name): "one sample a press" if name in one_shot else "1 while held"
            for name in network.inputs
        },
    )


def _assign_pins(network: Network, board: Board, chosen: Mapping[str, str], *, step: bool) -> PinAssignment:
    inputs = [Terminal("input", name) for name in network.inputs]
    outputs = [Terminal("output", name) for name in network.outputs]
    controls = [STEP, RESET] if step else [RESET]
    assignment = PinAssignment(board, [*inputs, *outputs, *controls], chosen)
    if step and STEP not in assignment.pins:
        if not (spare := assignment.free(board.buttons)):
            raise InputError(
                f"{board.name} has no free button for --tick step; give one with --pin {STEP}=PIN"
            )
        assignment.place(STEP, spare[-1])
    assignment.fill(inputs, board.buttons + board.switches, "buttons and switches")
    assignment.fill(outputs, board.leds, "LEDs")
    if RESET not in assignment.pins:
        spare = assignment.free(board.buttons + ([board.reset_button] if board.reset_button else []))
        assignment.place(RESET, spare[-1] if spare else None)
    return assignment


def _default_rate(network: Network, one_shot: Sequence[str]) -> float:
    """Two samples a second. A design that only reacts to its buttons answers in half a second instead."""
    if not network.has_memory or 0 < len(one_shot) == len(network.inputs):
        return _WATCHABLE_HZ * max(network.latency, network.interval)
    return _WATCHABLE_HZ * network.interval


def _one_shot_inputs(
    network: Network, assignment: PinAssignment, buttons: str | None, *, step: bool
) -> list[str]:
    """The inputs that are 1 for one sample a press. The others are 1 while they are held."""
    if buttons is not None:
        return list(network.inputs) if buttons == "press" else []
    # With a step button, a switch keeps its level from step to step.
    switches = [port.name for port, pin in assignment.pins.items() if pin and pin.resource == "switch"]
    return [name for name in counted_inputs(network) if not (step and name in switches)]


def counted_inputs(network: Network) -> list[str]:
    """The inputs for which the length of a press changes the state for good, as in a counter or a toggle.

    After random presses, each input is held for one sample and for two, and the states are compared once
    all has settled. A latch ends the same either way, so its buttons can act for as long as they are held.
    """
    width = len(network.inputs)
    if not network.has_feedback or not width:
        return []
    sample_of = np.eye(width + 1, width, dtype=np.uint8)  # The last row is no press.
    earlier = np.random.default_rng(0).integers(0, width + 1, (_TRIALS, _TRIAL_PRESSES))
    length = _TRIAL_PRESSES + network.latency // network.interval + _SETTLING_SAMPLES
    simulator = Simulator(network)

    def length_matters(at: int) -> bool:
        presses = np.full((2, _TRIALS, length), width)
        presses[..., :_TRIAL_PRESSES] = earlier
        presses[..., _TRIAL_PRESSES] = at
        presses[1, :, _TRIAL_PRESSES + 1] = at  # The second set of trials holds it for a sample more.
        run = simulator.start(ticks=True, record=list(network.neurons))
        for sample in presses.reshape(-1, length).T:
            states = run.feed(sample_of[sample][:, np.newaxis].repeat(network.interval, axis=1))[:, -1]
        return bool((states[:_TRIALS] != states[_TRIALS:]).any())

    return [name for at, name in enumerate(network.inputs) if length_matters(at)]
