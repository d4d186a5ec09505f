import pytest

from expert.engine import memory, supports
from expert.engine.forward import own_conclusions
from expert.engine.query import compiled, correlated, planner, range_tree, views


@pytest.fixture(scope="module")
def tables_count_as_large():
    """Lower the sizes at which indexes, views and sharing begin, to those that an oracle can enumerate."""
    with pytest.MonkeyPatch.context() as patch:
        for module in (memory, supports, compiled, own_conclusions):
            patch.setattr(module, "SMALL", 1)
        patch.setattr(compiled, "_LONG_SEARCH", 2)
        patch.setattr(compiled, "_OFTEN", 2)
        patch.setattr(planner, "_WIDE", 1)
        patch.setattr(views, "_SMALLEST_KEPT", 2)
        patch.setattr(views, "_MANY", -1)
        patch.setattr(correlated, "_PATIENCE", 0)
        patch.setattr(range_tree, "_FAN_OUT", 2)
        yield
