"""What a chapter calls to put its results on the page.

Each function shows something in Jupyter and attaches a record to that output. The build makes the
page from the records, so an executed notebook holds all that the book knows about a run.
"""

from surrolab.output.markup import literal
from surrolab.page.checks import check
from surrolab.page.figures import figure, slider
from surrolab.page.prose import claim, finding, say
from surrolab.page.records import data, simulated
from surrolab.page.tables import Conclusion, Row, conclusions, published, save, table
