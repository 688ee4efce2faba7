"""A mixture of Gaussian processes, for functions that no one set of length scales describes.

The method is reconstructed from the prose of Mao and others (2022), a paper since retracted.
`regions` finds where a local expert may help, `experts` fits it, `gate` weighs the experts,
`em` shares the data among them, and `schedule` says when an optimiser uses the mixture.

Arrays over experts and points have shape (M, N), and expert 0 is the global one.
"""

from surrolab.mixture.estimator import MixtureGP
from surrolab.mixture.schedule import MixtureSchedule
