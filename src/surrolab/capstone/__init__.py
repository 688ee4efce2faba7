"""A class project: each student searches a simulated laboratory of their own, on a budget."""

from surrolab.capstone.course import Course
from surrolab.capstone.replies import answer, score
