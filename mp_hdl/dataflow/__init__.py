"""From a `Model` to a `Dataflow`: a chain of blocks joined by ready/valid streams.

`filters` restates each layer over unsigned levels. `forms` lists the chains of `blocks` that can compute a
layer in time, `estimate` prices them, and `choice` picks the cheapest whole. `schedule` then sizes the
buffers, so that the chain keeps its interval. `fit` searches for the shortest interval that a chip holds.
"""
