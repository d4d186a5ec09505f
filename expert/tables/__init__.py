"""Read and write table files: CSV, TSV, JSON Lines, Parquet and Excel.

Importing this package does not import Polars. Its modules `reading` and `writing`, which stream chunks, do.
"""

from expert.tables.grid import Grid, read_grid
from expert.tables.layout import Layout
from expert.tables.numerals import to_number, to_numbers
from expert.tables.records import TableRow
from expert.tables.rows import read_rows

__all__ = ["Grid", "Layout", "TableRow", "read_grid", "read_rows", "to_number", "to_numbers"]
