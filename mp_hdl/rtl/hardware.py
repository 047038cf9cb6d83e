# amaranth: UnusedElaboratable=no
"""From a network and its hardware options to the top module that every command and printer uses."""

from dataclasses import dataclass, replace

from amaranth.hdl import ClockDomain, Elaboratable, EnableInserter, Signal

from .._support.gc import collector_paused
from .._support.progress import step
from ..counting import Plan, plan
from ..dataflow.chain import Dataflow
from ..dataflow.choice import folded
from ..errors import InputError
from ..ir.hardware_options import HardwareOptions, model_to_fold
from ..ir.interface import Interface, interface_of
from ..ir.network import Network
from ..ir.rtl_names import module_name
from ..ir.stream_schedule import StreamSchedule
from ..passes.timing.skewing import stream_schedule
from ..targets import target_named
from .axis import AxisBus, emit_axis
from .dataflow.top import dataflow_header, emit_dataflow
from .emitter import emit
from .header import header_lines
from .plain import plain_plan
from .stream import Channel, emit_stream


@dataclass(frozen=True, kw_only=True)
class Hardware:
    """A top module, with its clock domain. `signals` has the signal of each of `interface.ports`.

    `name` is the module's legal name, and `header` the lines of the comment that goes above it.
    With handshakes, `plan` is that of `schedule.network`. A folded or convolutional model has a `dataflow`,
    and its plan holds only the target.
    """

    network: Network
    options: HardwareOptions
    plan: Plan
    name: str
    interface: Interface
    top: Elaboratable
    signals: dict[str, Signal]
    header: list[str]
    schedule: StreamSchedule | None = None
    dataflow: Dataflow | None = None


def hardware_for(network: Network, options: HardwareOptions, dataflow: Dataflow | None = None) -> Hardware:
    """`dataflow` is one that was chosen for a board."""
    if options.clock:
        raise InputError("a clock is met by placing and routing, so give it to mp_hdl.export or mp_hdl.build")
    if not dataflow and (model := model_to_fold(network, options)):
        dataflow = folded(model, target_named(options.family), options.interval)
    if dataflow:
        return _folded_hardware(network, options, dataflow)
    schedule = stream_schedule(network) if options.has_handshakes else None
    written = schedule.network if schedule else network
    interface = interface_of(written, options)
    planned = planned_for(written, options.family, plain=options.plain)
    with collector_paused(), step("Generating the RTL"):
        top, signals = _top(planned, interface, schedule)
    name = options.name or network.name
    return Hardware(
        network=network,
        options=options,
        plan=planned,
        schedule=schedule,
        name=module_name(name),
        interface=interface,
        top=top,
        signals=signals,
        header=header_lines(network, name, interface),
    )


def _folded_hardware(network: Network, options: HardwareOptions, dataflow: Dataflow) -> Hardware:
    ports = dataflow.ports
    interface = interface_of(ports, replace(options, stream=not options.axis))
    planned = plan(ports, dataflow.estimator.target)
    top, signals = _top(planned, interface, None, dataflow)
    return Hardware(
        network=network,
        options=options,
        plan=planned,
        dataflow=dataflow,
        name=module_name(options.name or network.name),
        interface=interface,
        top=top,
        signals=signals,
        header=dataflow_header(dataflow, interface),
    )


def planned_for(network: Network, family: str | None, *, plain: bool = False) -> Plan:
    """The plan for a family, or with None the portable one."""
    target = target_named(family)
    with collector_paused(), step("Planning the adders"):
        return plain_plan(network, target) if plain else plan(network, target)


def _top(
    planned: Plan, interface: Interface, schedule: StreamSchedule | None, dataflow: Dataflow | None = None
) -> tuple[Elaboratable, dict[str, Signal]]:
    domain = ClockDomain("sync")
    signals = {name: Signal(port.width, name=name) for name, port in interface.ports.items()}
    signals |= {interface.clock: domain.clk, interface.reset: domain.rst}
    names = interface.names
    if dataflow:
        m = emit_dataflow(dataflow, interface, signals)
    elif schedule and interface.last:
        buses = (AxisBus(*(signals[f"{side}_axis_{wire}"] for wire in AxisBus._fields)) for side in "sm")
        m = emit_axis(schedule, planned, names, *buses)
    elif schedule and interface.handshake:
        in_valid, in_ready, out_valid, out_ready = (signals[port] for port in interface.handshake)
        samples = Channel(in_valid, in_ready, {name: signals[name] for name in names.inputs})
        answers = Channel(out_valid, out_ready, {name: signals[name] for name in names.outputs})
        m = emit_stream(schedule, planned, names, samples, answers)
    else:
        m = emit(planned, names, signals).module
    m.domains.sync = domain
    if not interface.reset_level:
        signals[interface.reset] = Signal(name=interface.reset)
        m.d.comb += domain.rst.eq(~signals[interface.reset])
    return EnableInserter(signals[interface.enable])(m) if interface.enable else m, signals
