import random

import pytest

from mp_hdl.boolean.decision_list import decision_list
from mp_hdl.boolean.identification import identify
from mp_hdl.boolean.separation import separating_function
from mp_hdl.boolean.threshold_function import ThresholdFunction
from mp_hdl.boolean.truth_tables import all_rows, input_tables


def test_exactly_the_threshold_functions_of_three_inputs_are_separated():
    tables, every_row = input_tables([1, 2, 3]), all_rows(3)
    for on in range(1, every_row):
        found = separating_function(on, on ^ every_row, tables)
        assert bool(found) == bool(identify(on, 3))
        assert not found or found.rows(tables, every_row) == on


@pytest.mark.parametrize("seed", range(8))
def test_a_threshold_function_is_found_among_other_nodes_and_dont_cares(seed):
    rng, every_row = random.Random(seed), all_rows(10)
    tables = {node: rng.getrandbits(1024) for node in range(1, 21)}
    hidden = ThresholdFunction.of([(2 * node, rng.choice([-2, 1, 2, 3])) for node in range(1, 7)], 2)
    care = rng.getrandbits(1024)
    on = hidden.rows(tables, every_row) & care
    found = separating_function(on, care ^ on, tables)
    assert found.rows(tables, every_row) & care == on


def test_a_decision_list_leaves_the_rows_that_only_a_majority_decides():
    tables, every_row = input_tables([1, 2, 3, 4]), all_rows(4)
    a, b, c, enable = tables.values()
    on = enable & (a & b | b & c | a & c)
    chain = decision_list(on, on ^ every_row, tables, weighted=True)
    assert (chain.on, chain.off, chain.function()) == (on, enable & ~on, None)
