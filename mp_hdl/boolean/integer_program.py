"""Small integer programs, solved by HiGHS."""

from collections.abc import Iterable, Mapping
from typing import Any

# The coefficient of each variable that takes part, and the least and the greatest value of their sum.
Constraint = tuple[Mapping[int, int], float, float]


def new_solver() -> Any:
    """An empty program, whose solver prints nothing and starts no threads."""
    import highspy

    make: Any = highspy.Highs
    solver = make()
    solver.setOptionValue("output_flag", False)
    solver.setOptionValue("threads", 1)
    return solver


def least_total(variables: int, constraints: Iterable[Constraint], *, free: int = 0) -> list[int] | None:
    """Whole numbers from 0 up that meet the constraints with the least total, or None if there are none.

    The first `free` variables may have any value, and are left out of the total.
    """
    import highspy

    solver = new_solver()
    for column in range(variables):
        if column < free:
            solver.addCol(0, -highspy.kHighsInf, highspy.kHighsInf, 0, [], [])
        else:
            solver.addCol(1, 0, highspy.kHighsInf, 0, [], [])
    for terms, low, high in constraints:
        solver.addRow(low, high, len(terms), list(terms), list(terms.values()))
    # The linear program is far quicker, and its answer is nearly always whole already.
    solver.run()
    if any(abs(value - round(value)) > 1e-6 for value in solver.getSolution().col_value):
        for column in range(free, variables):
            solver.changeColIntegrality(column, highspy.HighsVarType.kInteger)
        solver.run()
    solved = solver.getModelStatus() == highspy.HighsModelStatus.kOptimal
    return list(map(round, solver.getSolution().col_value)) if solved else None
