"""The compiler: it resolves the names in a syntax tree, checks the rules, and puts them in dependency order.

Start with `builder.py`, which lists the passes. Nothing here runs during a case, except that `queries.py` compiles the
text of a caller's goal or query.
"""
