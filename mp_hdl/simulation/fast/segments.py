"""One long stream, cut into segments that run side by side as streams: speculative parallel simulation.

Most networks forget: their state follows from the last few dozen inputs. So each segment starts from a
guess, warmed up on the inputs just before it. Its results are kept only if that start is exactly the state in
which the segment before it ended. Any other segment is run again from the true state.

State that does not forget shows up as wrong guesses. Once those have lost as much time as a `Forecast` takes
to prepare, one is made for that state, and the warm-ups may start from what it says.
"""

from math import ceil
from typing import NamedTuple

import numpy as np

from ..._support.arrays import Bits
from .forecast import CYCLES_PER_CONNECTION, Forecast
from .methods import Methods
from .slices import lane_state, shifted_lanes
from .stubborn import core_signals

_FIRST_WARM_UP = 16
_WINDOW_BYTES = 1 << 21
# Preparing a forecast takes a fixed time, and more for each gate of the program.
_FORECAST_CYCLES, _FORECAST_GATE_CYCLES = 2e8, 3e4
_LARGEST_CORE = 2000  # In connections. This bounds the compile time.


def advance_stateless(methods: Methods, rows: Bits, results: Bits) -> None:
    """With no state, rows may go to the lanes in any order."""
    lanes, state = methods.lanes, methods.initial_state()
    if methods.serial_cycles(len(rows)) < methods.slice_cycles(
        min(lanes, len(rows)), ceil(len(rows) / lanes)
    ):
        return methods.advance_serially(state, rows, results)
    longest = max(1, 4 * _WINDOW_BYTES // (lanes * max(rows.shape[1], results.shape[1], 1)))
    jobs, done, state = [], 0, methods.slices.spread(state)
    while left := len(rows) - done:
        streams = min(lanes, left)
        length = min(longest, left // streams)
        jobs.append((state, _cut(rows[done:], streams, length), _cut(results[done:], streams, length)))
        done += streams * length
    methods.slices.advance_all(jobs)


class _Window(NamedTuple):
    """The segments that run side by side, and about how many cycles they take."""

    segments: int
    length: int
    warm_up: int
    cost: float

    @property
    def cost_per_row(self) -> float:
        return self.cost / (self.segments * self.length)


class Segments:
    """Runs single streams, by the cheapest of: plain guesses, guesses with a forecast, and no guesses."""

    def __init__(self, methods: Methods) -> None:
        self._methods = methods
        self._guessers = [Guesser(methods, None)]  # The plain one, and then any with a forecast.
        self._regret = 0.0  # The cycles that a new forecast might have saved.
        # The cycles that preparing one takes.
        self._price = _FORECAST_CYCLES + _FORECAST_GATE_CYCLES * len(methods.program.gates)
        # If this engine was asked for by name, speed matters more than start-up, so a forecast comes sooner.
        self._serial_weight = 1 if methods.thrifty else 10

    def advance(self, state: Bits, rows: Bits, results: Bits) -> None:
        methods = self._methods
        for guesser in self._guessers:
            # Wrong guesses may cost this share of the time that one row after another would take.
            guesser.allowance += methods.serial_cycles(len(rows)) / 8
        while len(rows):
            latest = self._guessers[-1]
            windows = {
                guesser: window
                for guesser in self._guessers
                if guesser.allowance >= 0 and (window := guesser.window(len(rows), guesser.warm_up))
            }
            if not windows:
                if latest.missed and latest.window(len(rows), _FIRST_WARM_UP):
                    self._regret += self._serial_weight * methods.serial_cycles(len(rows))
                    if self._revise_forecast(len(rows)):
                        continue
                return methods.advance_serially(state, rows, results)
            guesser, window = min(windows.items(), key=lambda choice: choice[1].cost_per_row)
            done = guesser.guess(state, rows, results, window)
            wasted = window.cost * (1 - done / window.segments)
            guesser.allowance -= wasted
            rows, results = rows[done * window.length :], results[done * window.length :]
            if latest.forecast and done < window.segments / 4:
                # One early miss spoils a window. A longer warm-up may cure that, and its higher
                # cost may let the other guesser be chosen next.
                guesser.warm_up = 2 * window.warm_up
            if guesser is latest:
                # A forecast would have slowed the segments that were right, by about as long as they took.
                self._regret = max(0, self._regret + wasted - (window.cost - wasted))
                if self._regret == 0:
                    latest.missed = {}
                self._revise_forecast(len(rows))

    def _revise_forecast(self, rows: int) -> bool:
        """If the time lost pays for it, forecast the missed states too. Says whether that was done."""
        methods, latest = self._methods, self._guessers[-1]
        if self._regret < self._price or not (missed := latest.missed):
            return False
        # Each try doubles the price of the next, so that little time goes on state that defeats a forecast.
        latest.missed, self._regret, self._price, self._serial_weight = {}, 0, 2 * self._price, 1
        # A state that only the shorter warm-ups missed does forget.
        longest = max(missed.values())
        states = [state for state, warm_up in missed.items() if 2 * warm_up >= longest]
        known = latest.forecast.states if latest.forecast else []
        # The core may take a third of the time of a whole step.
        step_cycles = methods.serial_cycles(1) - methods.serial_cycles(0)
        room = min(_LARGEST_CORE, step_cycles / 3 / CYCLES_PER_CONNECTION)
        core = core_signals(methods.program, states + known, room)
        if not core or (latest.forecast and core <= latest.forecast.signals):
            return False
        guesser = Guesser(methods, Forecast(methods, core))
        guesser.allowance = methods.serial_cycles(rows) / 8
        self._guessers = [self._guessers[0], guesser]
        return True


class Guesser:
    """Runs segments from guessed states, and learns how long a warm-up the guesses need."""

    def __init__(self, methods: Methods, forecast: Forecast | None) -> None:
        self._methods, self.forecast = methods, forecast
        self.warm_up = _FIRST_WARM_UP
        self._stretch = 4  # A segment is at most this many warm-ups long.
        self.allowance = 0.0  # The cycles that wrong guesses may still waste.
        self.missed: dict[int, int] = {}  # For each state guessed wrong, the longest warm-up that failed.

    def window(self, rows: int, warm_up: int) -> _Window | None:
        """How to cut up the next of these rows, or None if that would not be twice as fast as no guesses."""
        methods, forecast = self._methods, self.forecast
        if forecast:
            rows = min(rows, forecast.most_rows)
        length = min(max(ceil(rows / methods.lanes), warm_up), self._stretch * warm_up)
        length += length % 2  # With an even length, a neuron that toggles at every step is guessed right.
        count = min(methods.lanes, rows // length)
        if count < 2:
            return None
        cost = methods.slice_cycles(count, warm_up) + methods.slice_cycles(count, length)
        if forecast:
            cost += forecast.cycles(count, length, warm_up)
        pays = 2 * cost <= methods.serial_cycles(count * length)
        return _Window(count, length, warm_up, cost) if pays else None

    def guess(self, state: Bits, rows: Bits, results: Bits, window: _Window) -> int:
        """Run the segments, leave `state` after the last that is known to be right, and count those."""
        methods, slices = self._methods, self._methods.slices
        count, length, warm_up, cost = window
        rows, results = _cut(rows, count, length), _cut(results, count, length)
        guesses = slices.spread(state)
        if self.forecast:
            self.forecast.correct(guesses, state, rows, warm_up)
        starts = shifted_lanes(state, slices.advance(guesses, rows[:, -warm_up:], None))
        ends = slices.advance(starts, rows, results)
        is_used = np.packbits(np.arange(methods.lanes) < count, bitorder="little")
        differences = (starts ^ shifted_lanes(state, ends)) & is_used
        wrong = np.flatnonzero(np.unpackbits(np.bitwise_or.reduce(differences), bitorder="little")).tolist()
        if wrong:
            missed = np.flatnonzero(differences.any(axis=1)).tolist()
            self.missed = self.missed | dict.fromkeys(missed, warm_up)
        repair = len(wrong) * methods.serial_cycles(length)
        if repair > cost / 2:
            self.warm_up *= 2
        else:
            self._stretch = min(2 * self._stretch, 64)
        if repair > 2 * cost:  # Cheaper to guess again, from the first wrong segment on.
            count, wrong = int(wrong[0]), []
        for segment in wrong:
            state[:] = lane_state(ends, segment - 1)
            methods.advance_serially(state, rows[segment], results[segment])
            if not np.array_equal(state, lane_state(ends, segment)):
                return int(segment) + 1
        state[:] = lane_state(ends, count - 1)
        return int(count)


def _cut(array: Bits, count: int, length: int) -> Bits:
    return array[: count * length].reshape(count, length, array.shape[1])
