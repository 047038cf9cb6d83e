"""A clock divider, a debouncer and a queue of presses: from a board's clock and buttons to samples."""

from typing import Any

from amaranth.hdl import Cat, Const, Module, Mux, Signal, signed
from amaranth.lib import wiring
from amaranth.lib.cdc import FFSynchronizer
from amaranth.lib.fifo import SyncFIFO
from amaranth.lib.wiring import In, Out

_QUEUED_PRESSES = 4


class Divider(wiring.Component):
    """`pulse` is 1 in one cycle of every `period`."""

    def __init__(self, period: int) -> None:
        self._period = period
        super().__init__({"pulse": Out(1)})

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        # Counting down past zero makes the pulse one register's bit, which fast clocks need.
        left = Signal(signed(self._period.bit_length() + 1), init=self._period - 2)
        m.d.sync += left.eq(Mux(left[-1], self._period - 2, left - 1))
        m.d.comb += self.pulse.eq(left[-1])
        return m


class Debouncer(wiring.Component):
    """Synchronises contacts, and passes on a change once it has lasted about `cycles` cycles.

    Members
    -------
    contacts : In(width)
    at_once : In(1). While 1, changes pass with no wait.
    levels : Out(width)
    """

    def __init__(self, width: int, cycles: int) -> None:
        self._cycles = cycles
        super().__init__({"contacts": In(width), "at_once": In(1), "levels": Out(width)})

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        seen = Signal.like(self.contacts)
        m.submodules.synchronizer = FFSynchronizer(self.contacts, seen)
        if self._cycles < 4:
            m.d.sync += self.levels.eq(seen)
            return m
        # A change passes at the fourth pulse, which is three to four periods after it.
        m.submodules.divider = divider = Divider(round(self._cycles / 3.5))
        for contact, level in zip(seen, self.levels, strict=True):
            pulses = Signal(2)
            with m.If(contact == level):
                m.d.sync += pulses.eq(0)
            with m.Elif(divider.pulse):
                m.d.sync += pulses.eq(pulses + 1)
            with m.If(self.at_once | (divider.pulse & pulses.all())):
                m.d.sync += level.eq(contact)
        return m


class Sampler(wiring.Component):
    """Turns buttons into samples, so that every press is in one, and in the order of the presses.

    Presses that overlap go into one sample. A press that follows a release starts another, and the one
    before it waits in a queue.

    Parameters
    ----------
    one_shot : the bits that are 1 for one sample a press. The others stay 1 while they are held.
    separated : the bits that are 0 for at least one sample between two presses
    queued : false where `take` is always 1, so that no press has to wait

    Members
    -------
    levels : In(width)
    take : In(1). Moves to the next sample, which has the presses of three cycles ago and before.
    sample : Out(width)
    full : Out(1). A sample must be taken before the next press.
    """

    def __init__(self, width: int, *, one_shot: int, separated: int, queued: bool) -> None:
        self._one_shot, self._separated = Const(one_shot, width), Const(separated, width)
        self._queued = queued
        super().__init__({"levels": In(width), "take": In(1), "sample": Out(width), "full": Out(1)})

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        width = len(self.sample)
        before = Signal(width, reset_less=True)
        m.d.sync += before.eq(self.levels)
        rising = self.levels & ~before
        if not self._queued:
            m.d.sync += self.sample.eq(rising | (self.levels & ~self._one_shot))
            return m

        # `waiting` are the presses that are in no sample yet, and `also_held` the buttons held meanwhile.
        pressed, held, waiting, also_held = (Signal(width) for _ in range(4))
        m.d.sync += [pressed.eq(rising), held.eq(before & self.levels & ~self._one_shot)]
        m.submodules.queue = queue = SyncFIFO(width=2 * width, depth=_QUEUED_PRESSES)
        oldest = Mux(queue.r_rdy, queue.r_data, Cat(waiting, also_held | held))
        presses, others = oldest[:width], oldest[width:]

        # `deferred` leaves the presses out of the next sample: they are still changing, or a `separated`
        # bit needs its 0 first. `enqueue` moves the waiting presses to the queue, when a press follows a
        # release. Both are registered, to meet the timing of fast clocks.
        deferred, enqueue = Signal(), Signal()
        consumed = self.take & ~deferred
        taken = consumed & ~queue.r_rdy
        changing = rising.any() | pressed.any() | (consumed & queue.r_rdy)
        m.d.sync += deferred.eq(changing | (presses & self.sample & self._separated).any())
        m.d.sync += enqueue.eq(rising.any() & (waiting & ~before).any() & ~taken & ~enqueue)

        m.d.comb += [queue.w_data.eq(Cat(waiting, also_held)), queue.w_en.eq(enqueue)]
        m.d.comb += [queue.r_en.eq(consumed), self.full.eq(~queue.w_rdy)]
        with m.If(self.take):
            m.d.sync += self.sample.eq(Mux(deferred, others & ~presses, others | presses))
        with m.If(taken):
            m.d.sync += [waiting.eq(0), also_held.eq(0)]
        with m.Elif(enqueue):
            m.d.sync += [waiting.eq(pressed), also_held.eq(held)]
        with m.Elif(pressed.any()):
            m.d.sync += [waiting.eq(waiting | pressed), also_held.eq(also_held | held)]
        return m
