"""The settings that may be tried: named inputs with constraints, or a list of candidates."""

from surrolab.space.candidates import Candidates
from surrolab.space.encoding import Encoding
from surrolab.space.region import Space
