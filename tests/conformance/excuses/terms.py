"""The words in which the tables beside this file are written."""

import math

# What is recorded of a case.
SCORES = ("score", "scores")
TRAINING = ("parameters", "scores", "updater_state")
ALL = ("activations", "output", "time_steps", "gradient", "score", *TRAINING)

# Where an option exists.
BOTH, OLD, NEW = "0.9, 1.0", "0.9", "1.0"
OURS = ("dl4py", "An extension.")
DROPPED = "DL4J's builder drops it ([differences](differences.md)); dl4py applies it."
WRONG = "DL4J's is wrong ([differences](differences.md)), so it is checked against mathematics."


def unchecked(*things):
    return dict.fromkeys(things, math.inf)
