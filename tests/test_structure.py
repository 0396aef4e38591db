"""What import-linter's layers do not cover."""

import grimp
import networkx as nx


def test_no_modules_import_each_other_in_a_circle():
    """Deferred imports count too, since a reader has to follow them. Those for type annotations alone do not."""
    graph = grimp.build_graph("ergmlab", "ergmlab_derivations", exclude_type_checking_imports=True, cache_dir=None)
    imports = nx.DiGraph({module: graph.find_modules_directly_imported_by(module) for module in graph.modules})
    assert [sorted(circle) for circle in nx.strongly_connected_components(imports) if len(circle) > 1] == []
