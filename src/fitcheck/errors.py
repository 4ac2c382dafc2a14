"""The one error that fitcheck raises, and the signal to start a job over."""


class FitcheckError(ValueError):
    """A problem with the call or the data, and the way out of it."""

    def __init__(self, problem: str, hint: str = "") -> None:
        super().__init__(problem, hint)
        self.problem = problem
        self.hint = hint

    def __str__(self) -> str:
        return f"{self.problem} {self.hint}".strip()


class ReadAgain(Exception):  # noqa: N818
    """The rest of a table has refuted what its first rows suggested. It never reaches the user."""
