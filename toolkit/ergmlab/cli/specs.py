"""Laws and models written as text, such as ``Poisson(4/3)`` or ``poisson:4/3``. Nothing is evaluated."""

from __future__ import annotations

import importlib
import inspect
import re
from typing import Any

from ergmlab.errors import InputError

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
_LONGEST_MODEL = 5000


def parse_spec(text: str) -> Any:
    """Return the law or model that `text` names; text that starts as a number comes back as it is."""
    if re.match(r"\s*[-+.\d]", text):
        return text
    match = re.fullmatch(r"([\w-]+)\s*(?:\((.*)\)|:(.*))?", text.strip())
    name = re.sub("[-_]", "", match[1].lower()) if match else ""
    if match is None or _ALIASES.get(name, name) not in _KNOWN:
        raise InputError(
            f"cannot read {text[:60]!r} as a law or a model; write G(22,1/10), ERGM(edge=-1,triangle=1/2,n=30), "
            f"Poisson(4/3), Discrete(0=1/4,2=3/4) or another of {', '.join(title for _, title in _KNOWN.values())}"
        )
    module, title = _KNOWN[_ALIASES.get(name, name)]
    build, arguments = getattr(importlib.import_module(module), title), match[2] or match[3] or ""
    if title == "ERGM":
        return _ergm(build, arguments, statnet=name == "statnet")
    items = [[word.strip() for word in item.split("=")] for item in arguments.split(",") if item.strip()]
    if title == "Discrete":
        if not items or any(len(item) != 2 for item in items):
            raise InputError("write a Discrete law as value=probability pairs, such as Discrete(0=1/4,2=3/4)")
        return build(*zip(*items, strict=True))
    positional = [item[0] for item in items if len(item) == 1]
    named = {item[0]: "=".join(item[1:]) for item in items if len(item) > 1}
    try:
        inspect.signature(build).bind(*positional, **named)
    except TypeError:
        wanted = ", ".join(inspect.signature(build).parameters)
        raise InputError(f"{title} takes ({wanted}), got {text[:60]!r}") from None
    return build(*positional, **named)


def parse_null(text: str, motifs: tuple[str, ...]) -> Any:
    """Return what `parse_spec` does, but a list of means if there are several motifs."""
    null = parse_spec(text)
    return null.split(",") if len(motifs) > 1 and isinstance(null, str) else null


def _ergm(build: Any, arguments: str, *, statnet: bool) -> Any:
    """Read ``motif=coefficient`` pairs, ``n=`` and ``base=``. A motif's name may hold commas, as K2,3 does."""
    pair = r"([^=]+)=([^,()=]+(?:\([^()]*\))?)(?:,|$)"
    arguments = "".join(arguments.split())
    if len(arguments) > _LONGEST_MODEL or re.sub(pair, "", arguments):
        raise InputError(f"write a model as ERGM(edge=-1,triangle=1/2,n=30,base=Poisson(1)), got {arguments[:60]!r}")
    pairs = re.findall(pair, arguments)
    settings = {key: value for key, value in pairs if key in ("n", "n_vertices", "base")}
    terms = [(key, value) for key, value in pairs if key not in settings]
    n_vertices = settings.get("n", settings.get("n_vertices"))
    if not statnet:
        return build(terms, n_vertices, parse_spec(settings["base"]) if "base" in settings else None)
    if n_vertices is None or "base" in settings:
        raise InputError("statnet's coefficients need n= and take no base, as in statnet(edges=-2,triangle=0.2,n=16)")
    return build.from_statnet(terms, n_vertices)
