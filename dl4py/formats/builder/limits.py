"""How much source the reader takes on, and how it gives up."""

from dataclasses import dataclass

LARGEST_SOURCE = 2**20
DEEPEST_NESTING = 100
MOST_STEPS = 1_000_000
# A loop that takes longer, such as a training loop, counts as one of unknown length.
MOST_STEPS_IN_A_LOOP = 50_000
DEEPEST_CALLS = 20
LONGEST_STRING = 1000


class SourceError(Exception):
    """A reason to stop reading. `read_builder` adds the file's name."""

    def __init__(self, line: int, text: str) -> None:
        super().__init__(f"line {line}: {text}")


@dataclass
class Budget:
    spent: int = 0

    def spend(self, line: int, steps: int = 1) -> None:
        self.spent += steps
        if self.spent > MOST_STEPS:
            raise SourceError(
                line,
                f"following the code takes more than {MOST_STEPS:,} steps; "
                "keep only the part that builds the network",
            )


def check_nesting(line: int, depth: int) -> None:
    if depth > DEEPEST_NESTING:
        raise SourceError(line, f"nests deeper than {DEEPEST_NESTING}; flatten it")
