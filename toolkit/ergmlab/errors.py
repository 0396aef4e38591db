"""The exceptions that ergmlab raises. Each message names the cause and the way out."""


class ErgmlabError(Exception):
    """Base class of every error that ergmlab raises."""


class InputError(ErgmlabError, ValueError):
    """An argument is invalid, or is ambiguous in a way that would change the answer."""


class GraphFileError(InputError):
    """A file of graphs is missing, broken or ambiguous."""


class LimitError(InputError):
    """A job is past a documented limit of size, precision, time or memory."""


class ConvergenceError(ErgmlabError, ArithmeticError):
    """A computation could not reach the accuracy that it promises, so it gives no number."""


class NoEstimateError(InputError):
    """The data and the motifs have no estimate, or more than one. The message says why."""


class DegeneracyError(ConvergenceError):
    """The best coefficients give a model whose graphs look nothing like the data. `beta` holds them, if known."""

    def __init__(self, message: str, beta: object = None) -> None:
        super().__init__(message)
        self.beta = beta
