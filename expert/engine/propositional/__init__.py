"""Rulebases without variables, run as one generated Python function.

Such a rulebase names every term that it can read or conclude, so a case needs no joins and no working memory: a list
with one small table for each term will do. A variable is no obstacle if it only names a term's value, a row of the
rulebase's own facts, or an item of a list. Read `compiled.py` first; it shows how the other files fit together.

This is only a faster way to the general engine's answer. A case that meets anything rare, such as an error or a
term with two values in a sum, is handed to the general engine, which also gives every proof and trace.
`loading.py` and `sieve.py` lend the reading of facts and the index of a table to the general engine.
"""
