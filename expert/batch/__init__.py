"""Run many cases at once: a table goes in, and the same table comes out with its answers.

`job.py` matches the table's columns to the rulebase, and `answering.py` answers one chunk of rows. `frames.py` and
`files.py` are the entry points for data frames and for files.
"""

from expert.batch.files import case_of
from expert.batch.summary import Score, Summary

__all__ = ["Score", "Summary", "case_of"]
