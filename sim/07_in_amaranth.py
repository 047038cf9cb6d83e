"""A neuron inside an Amaranth design: it fires when 3 of 64 channels are hit, unless the readout is busy."""

from amaranth.hdl import Module, Signal
from amaranth.sim import Simulator

from mp_hdl.rtl import Neuron

hits, busy, triggers = Signal(64), Signal(), Signal(8)

m = Module()
m.submodules.trigger = trigger = Neuron(excitatory=64, inhibitory=1, threshold=3)
m.d.comb += [trigger.excitatory.eq(hits), trigger.inhibitory.eq(busy)]
m.d.sync += triggers.eq(triggers + trigger.y)


async def bench(ctx):
    for pattern, is_busy in [(0b101, 0), (0b10101, 0), (0b10101, 1), (0xFF00, 0), (0, 0)]:
        ctx.set(hits, pattern)
        ctx.set(busy, is_busy)
        await ctx.tick()
        print(f"{pattern.bit_count()} hits, busy {is_busy}: y = {ctx.get(trigger.y)}")
    print("triggers:", ctx.get(triggers))


simulator = Simulator(m)
simulator.add_clock(1e-8)
simulator.add_testbench(bench)
simulator.run()
