"""A scientist's sheet: read as it was saved, cleaned into experiments, and written back."""

from surrolab.tables.cleaning import Experiments, experiments
from surrolab.tables.names import find_column
from surrolab.tables.reading import read_table, read_tables
from surrolab.tables.writing import write_table
