import grimp

from expert.model.graphs import components


def test_no_modules_import_each_other_in_a_circle():
    """Imports inside functions, and those that only annotations need, count too."""
    graph = grimp.build_graph("expert", cache_dir=None)
    circles = components(sorted(graph.modules), graph.find_modules_directly_imported_by)
    assert [sorted(circle) for circle in circles if len(circle) > 1] == []
