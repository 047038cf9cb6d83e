"""From a source to its network. The options are applied here, once, for every kind of source."""

from dataclasses import replace
from functools import partial
from importlib import import_module
from typing import TYPE_CHECKING

from .._support.gc import collector_paused
from .._support.progress import log
from ..errors import InputError
from ..ir import traversal
from ..ir.interface import LAST
from ..ir.logic import Logic
from ..ir.network import Network
from ..ir.options import Options
from ..ir.source import GivenNetwork, Source
from ..passes.timing.pipelining import pipelined
from ..passes.timing.retiming import retime, timed
from ..passes.timing.unrolling import unrolled

if TYPE_CHECKING:
    from ..ir.model import Model

# The module that has `lower` for each kind of source. It is imported on use, so that commands start quickly.
# `lower` gives either drafts of `Logic` for the mapper, or a `Network` in the timing that was asked for.
_FRONT_ENDS = {
    "table": "tables.two_level",
    "expression": "expressions.compiler",
    "netlist": "netlists",
    "threshold network": "netlists",
    "state machine": "automata.machines",
    "regex": "automata.matchers",
    "trained model": "trained.layers",
}
_MANY_CONNECTIONS = 20_000


def lower(source: Source, options: Options) -> Network:
    """The source's network. An option that it cannot meet is an error."""
    if isinstance(source, GivenNetwork):
        network = _from_network(source, options)
    elif source.model:
        network = _from_model(source.model, options)
    else:
        network = _from_source(source, options)
    if options.packets and LAST not in network.inputs:
        raise InputError(f"--packets is for regular expressions, but {network.name} is a {source.kind}")
    return network


@collector_paused()
def _from_source(source: Source, options: Options) -> Network:
    """The front end, the mapper, the registers, and then the pipeline stages."""
    options = replace(options, weighted=options.weighted or source.weighted)
    lowered = import_module(f"..frontends.{_FRONT_ENDS[source.kind]}", __package__).lower(source, options)
    if isinstance(lowered, Network):
        # A front end attaches a source of its own if the options change the ports.
        source = lowered.source or source
        network = _conforming(lowered, options)
    else:
        network = _mapped(lowered, options)
    # A netlist's reader has already cut its flip-flops, so any state that is left is the compiler's.
    if options.cut_state and network.has_memory:
        raise InputError(
            f"--cut-state needs flip-flops, and the compiler chooses those of this {source.kind}; "
            "export it to a .blif file, and cut that"
        )
    return replace(_finished(network, options), source=source)


@collector_paused()
def _from_network(source: GivenNetwork, options: Options) -> Network:
    """A finished network is changed only as far as the options need."""
    given = source.network
    if options == Options():
        return given
    if given.model and (options.answer or options.input_type):
        raise InputError("answer and input_type apply as a model is read; give them to load with its file")
    if options.cut_state and given.has_memory:
        from ..frontends.netlists import ThresholdNetworkSource

        return _from_source(ThresholdNetworkSource.of(unrolled(given).with_state_cut()), options)
    network = _finished(_conforming(retime(given, options.timing), options), options)
    # Padding unequal paths changes the answers, so there is then nothing to check them against.
    if network is given or (options.timing == "strict" and given.has_unequal_paths):
        return network
    return replace(network, source=given.source or source)


def _from_model(model: "Model", options: Options) -> Network:
    """The neurons wait until they are needed, unless an option may turn out not to be met."""
    from ..frontends.trained.layers import size_of
    from ..ir.model_network import ModelNetwork

    if options.remaps:
        return _with_neurons(model, options)
    return ModelNetwork(model, partial(_with_neurons, model, options), partial(size_of, model, options))


def _with_neurons(model: "Model", options: Options) -> Network:
    from ..frontends.trained.layers import size_of

    size = size_of(model, Options())
    if size and size["connections"] > _MANY_CONNECTIONS:
        counts = f"{size['neurons']:,} neurons with {size['connections']:,} connections"
        log.info("%s has %s. Hardware of that size can take minutes.", model.name, counts)
    return _from_source(model, options)


def _finished(network: Network, options: Options) -> Network:
    """The network in its pipeline stages, if it meets the bound on its depth."""
    if options.max_depth and (depth := _depth(network)) > options.max_depth:
        raise InputError(f"--max-depth {options.max_depth} was not met: the least depth reached is {depth}")
    return pipelined(network, options.stages) if options.stages else network


def _conforming(network: Network, options: Options) -> Network:
    """A network that already has its registers, compiled again if it breaks an option."""
    if options.method == "dnf":
        unmet = "--method dnf"
    elif excess := options.exceeded_by(network.neurons.values()):
        unmet = f"{excess.flag} {excess.bound}"
    else:
        return _within_depth(network, options)
    if network.has_memory:
        raise _keeps_state(network.name, unmet)
    return _mapped_again(network, options)


def _within_depth(network: Network, options: Options) -> Network:
    """The network; or if it is too deep, the shallower of it and what the mapper makes of it."""
    if not options.max_depth or _depth(network) <= options.max_depth or network.reads_ahead:
        return network
    return min(network, _mapped_again(network, options), key=_depth)


def _depth(network: Network) -> int:
    """Where hand-written feedback hides the depth, it is that of the logic of one sample."""
    if network.depth is not None:
        return network.depth
    gates = unrolled(network).swept().gates
    return max(traversal.levels(gates, gates).values(), default=1)


def _mapped_again(network: Network, options: Options) -> Network:
    timing = options.timing or ("strict" if network.strict else "cycle")
    weighted = options.weighted or not network.classic
    return _mapped([unrolled(network)], replace(options, timing=timing, weighted=weighted))


def _mapped(drafts: list[Logic], options: Options) -> Network:
    from ..frontends.tables.dnf import dnf_network
    from ..passes.mapper import optimised

    if options.method != "dnf":
        return timed(optimised(drafts, options), options.timing)
    if drafts[0].state:
        raise _keeps_state(drafts[0].name, "--method dnf")
    return retime(dnf_network(drafts[0], options), options.timing)


def _keeps_state(name: str, unmet: str) -> InputError:
    return InputError(f"{name} keeps state, so it cannot be compiled again for {unmet}")
