"""Rough costs in microseconds, by which a query chooses among exact methods. They affect only speed."""

STARTING = 50
PRUNING_AROUND_A_FINDING = 3  # includes eliminating what is left, in the best case
SLICING_A_TABLE = 3
ELIMINATING_A_FAMILY = 10  # one way, for one posterior
ELIMINATING_A_VARIABLE = 15  # there and back; once an order is known, its axes and cells give a closer figure
ELIMINATING_AN_AXIS = 4
ELIMINATING_A_CELL = 0.003

INDEXING_A_TABLE = 15
INDEXING_A_CELL = 0.03
PROPAGATING = 100
PROPAGATING_A_MASK = 0.02
PROPAGATING_A_VARIABLE = 0.1

SURVEYING_A_VARIABLE = 100
COMPILING_A_VARIABLE = 40
COMPILING_A_CELL = 0.05
PASSING_A_LEVEL = 6
PASSING_A_CELL = 0.005
VISITING_AN_ENTRY = 0.0035
VISITS_AN_ENTRY = 3  # roughly: once for its own clique, and once for each child
RUNS_OF_A_WHOLE_TREE = 200  # how hard to search for an order that is compiled


class Purchase:
    """Work that would make later queries cheaper. It is due once they have cost as much without it (ski rental)."""

    def __init__(self, price: float) -> None:
        self._left = price

    def rent(self, cost: float) -> None:
        """Count a query that did without it."""
        self._left -= cost

    @property
    def is_due(self) -> bool:
        return self._left <= 0
