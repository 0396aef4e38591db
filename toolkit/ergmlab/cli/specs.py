"""Laws, models and nulls written as text, such as ``Poisson(4/3)`` or ``same-blocks:Grade``. Nothing is evaluated."""

from __future__ import annotations

import importlib
import inspect
import re
from collections.abc import Callable
from typing import TYPE_CHECKING, TypeAlias

from ergmlab.errors import InputError

if TYPE_CHECKING:
    from ergmlab.inference.testing.nulls import Null
    from ergmlab.measures.base import Measure
    from ergmlab.models.ergm import ERGM, Model

Spec: TypeAlias = "Measure | Model | str"
"""A law, a model, or the text of a number."""

# Only the module of the class that is named gets imported, which keeps the start of a command quick.
_MODULES = {
    "ergmlab.measures.discrete": ("Bernoulli", "Binomial", "Poisson", "Geometric", "Discrete"),
    "ergmlab.measures.continuous": (
        *("Uniform", "Beta", "Normal", "TruncatedNormal", "Exponential", "Gamma", "Laplace", "Quartic"),
    ),
    "ergmlab.models.erdos_renyi": ("ErdosRenyi",),
    "ergmlab.models.ergm": ("ERGM",),
}
_KNOWN = {title.lower(): (module, title) for module, titles in _MODULES.items() for title in titles}
_ALIASES = {"g": "erdosrenyi", "gnp": "erdosrenyi", "er": "erdosrenyi", "gaussian": "normal", "statnet": "ergm"}
_EXAMPLES = (
    "G(22,1/10), ERGM(edge=-1,triangle=1/2,n=30), Poisson(4/3), Discrete(0=1/4,2=3/4) or another of "
    + ", ".join(title for _, title in _KNOWN.values())
)
_KNOWN |= {alias: _KNOWN[name] for alias, name in _ALIASES.items()}
_CONDITIONAL = {title.lower(): title for title in ("SameEdges", "SameDegrees", "SameBlocks", "ShuffledWeights")}
_FORMULA_EXAMPLE = "formula(edges + nodematch('Grade'); coef=-5,2.8)"
_NUMBER = re.compile(r"\s*[-+.\d]")
_CALL = re.compile(r"(?P<name>[\w-]+)\s*(?:\((?P<bracketed>.*)\)|:(?P<after_colon>.*))?", re.DOTALL)
# A key may hold commas, as K2,3 does, and a value may have arguments of its own, as Binomial(2,1/2) does.
_KEY_AND_VALUE = re.compile(r"([^=]+)=([^,()=]+(?:\([^()]*\))?)(?:,|$)")
_LONGEST_MODEL = 5000  # that pattern takes quadratic time on text that does not match


def parse_spec(text: str) -> Spec:
    """Return the law or model that `text` names; text that starts as a number comes back as it is."""
    if _NUMBER.match(text):
        return text
    name, arguments = _name_and_arguments(text)
    if name not in _KNOWN:
        raise InputError(f"cannot read {text[:60]!r} as a law or a model; write {_EXAMPLES}")
    module, title = _KNOWN[name]
    if title == "ERGM":
        return _ergm(arguments, is_statnet=name == "statnet")
    build: Callable[..., Spec] = getattr(importlib.import_module(module), title)
    items = [[word.strip() for word in item.split("=")] for item in arguments.split(",") if item.strip()]
    if title == "Discrete":
        if not items or any(len(item) != 2 for item in items):
            raise InputError("write a Discrete law as value=probability pairs, such as Discrete(0=1/4,2=3/4)")
        return build(*zip(*items, strict=True))
    positional = [item[0] for item in items if len(item) == 1]
    named = {item[0]: "=".join(item[1:]) for item in items if len(item) > 1}
    signature = inspect.signature(build)
    try:
        signature.bind(*positional, **named)
    except TypeError:
        raise InputError(f"{title} takes ({', '.join(signature.parameters)}), got {text[:60]!r}") from None
    return build(*positional, **named)


def parse_null(text: str, motifs: tuple[str, ...] = ()) -> Null | Spec | list[str]:
    """Return a conditional null, or else what `parse_spec` does, but a list of means if there are several motifs."""
    name, arguments = _name_and_arguments(text)
    if name in _CONDITIONAL:
        return _conditional_null(_CONDITIONAL[name], arguments.strip())
    if name == "formula":
        return _formula_null(arguments)
    if name == "simulated":
        raise InputError("Simulated takes a Python function, so it cannot be written as text; use it from Python")
    if name not in _KNOWN and not _NUMBER.match(text):
        raise InputError(
            f"cannot read {text[:60]!r} as a null; write SameEdges, SameDegrees, SameBlocks(ATTRIBUTE), "
            f"ShuffledWeights, {_FORMULA_EXAMPLE}, a mean, or a law or a model: {_EXAMPLES}"
        )
    null = parse_spec(text)
    return null.split(",") if len(motifs) > 1 and isinstance(null, str) else null


def _name_and_arguments(text: str) -> tuple[str, str]:
    """Split a call. The name comes in lower case, without hyphens or underscores, and is empty if this is no call."""
    call = _CALL.fullmatch(text.strip())
    if call is None:
        return "", ""
    return re.sub("[-_]", "", call["name"].lower()), call["bracketed"] or call["after_colon"] or ""


def _conditional_null(title: str, argument: str) -> Null:
    from ergmlab.inference.testing.conditional import hypotheses

    if title == "SameBlocks":
        attribute = re.sub(r"^attribute\s*=\s*", "", argument).strip("'\"")
        if not attribute:
            raise InputError("SameBlocks needs the name of a vertex attribute, as in SameBlocks(Grade)")
        return hypotheses.SameBlocks(attribute)
    if title == "SameDegrees" and (sweeps := re.fullmatch(r"n_sweeps\s*=\s*(\d{1,9})", argument)):
        return hypotheses.SameDegrees(n_sweeps=int(sweeps[1]))
    if argument:
        allowed = "only n_sweeps=" if title == "SameDegrees" else "nothing in its brackets"
        raise InputError(f"{title} takes {allowed}, got {argument[:60]!r}")
    return getattr(hypotheses, title)()


def _formula_null(arguments: str) -> Null:
    """Read a formula, then ``coef=`` and perhaps ``constraint=`` and ``base=``, with semicolons between."""
    from ergmlab.inference.testing.fixed_nulls import FormulaNull

    text, *items = re.split(r";\s*(coef|constraint|base)\s*=", arguments)
    settings = dict(zip(items[::2], map(str.strip, items[1::2]), strict=True))
    if "coef" not in settings or 2 * len(settings) < len(items):
        raise InputError(f"write a formula with its coefficients, once, as {_FORMULA_EXAMPLE}; got {arguments[:60]!r}")
    base = parse_law(settings["base"], "base") if "base" in settings else None
    return FormulaNull(text.strip(), tuple(split_numbers(settings["coef"])), base, settings.get("constraint"))


def split_numbers(text: str) -> list[str]:
    """Split numbers at commas or spaces. R's c(...) may stand around them."""
    return re.sub(r"^\s*c\((.*)\)\s*$", r"\1", text, flags=re.DOTALL).replace(",", " ").split()


def parse_law(text: str, option: str) -> Measure:
    """Return the law of one edge weight that an option's text names."""
    from ergmlab.measures.base import Measure

    law = parse_spec(text)
    if not isinstance(law, Measure):
        raise InputError(f'{option} must be the law of one edge weight, such as "Poisson(4/3)"; got {text!r:.60}')
    return law


def _ergm(arguments: str, *, is_statnet: bool) -> ERGM:
    """Read ``motif=coefficient`` pairs, ``n=`` and ``base=``."""
    from ergmlab.models.ergm import ERGM

    arguments = "".join(arguments.split())
    if len(arguments) > _LONGEST_MODEL or _KEY_AND_VALUE.sub("", arguments):
        raise InputError(f"write a model as ERGM(edge=-1,triangle=1/2,n=30,base=Poisson(1)), got {arguments[:60]!r}")
    pairs = _KEY_AND_VALUE.findall(arguments)
    settings = {key: value for key, value in pairs if key in ("n", "n_vertices", "base")}
    terms = [(key, value) for key, value in pairs if key not in settings]
    n_vertices = settings.get("n", settings.get("n_vertices"))
    if not is_statnet:
        return ERGM(terms, n_vertices, parse_law(settings["base"], "base") if "base" in settings else None)
    if n_vertices is None or "base" in settings:
        raise InputError("statnet's coefficients need n= and take no base, as in statnet(edges=-2,triangle=0.2,n=16)")
    return ERGM.from_statnet(terms, n_vertices)
