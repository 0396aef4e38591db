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
