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
}
_ALIASES = {"g": "erdosrenyi", "gnp": "erdosrenyi", "er": "erdosrenyi", "gaussian": "normal"}


def parse_spec(text: str) -> Any:
    """Return the law or model that `text` names; text that starts as a number comes back as it is."""
    if re.match(r"\s*[-+.\d]", text):
        return text
    match = re.fullmatch(r"([\w-]+)\s*(?:\((.*)\)|:(.*))?", text.strip())
    name = re.sub("[-_]", "", match[1].lower()) if match else ""
    known = {title.lower(): (module, title) for module, titles in _MODULES.items() for title in titles}
    if match is None or (name := _ALIASES.get(name, name)) not in known:
        raise InputError(
            f"cannot read {text[:60]!r} as a law or a model; write G(22,1/10), Poisson(4/3), Discrete(0=1/4,2=3/4) "
            f"or another of {', '.join(title for _, title in known.values())}"
        )
    module, title = known[name]
    build = getattr(importlib.import_module(module), title)
    items = [
        [word.strip() for word in item.split("=")] for item in (match[2] or match[3] or "").split(",") if item.strip()
    ]
    if title == "Discrete":
        if not items or any(len(item) != 2 for item in items):
            raise InputError("write a Discrete law as value=probability pairs, such as Discrete(0=1/4,2=3/4)")
        return build(*zip(*items, strict=True))
    positional = [item[0] for item in items if len(item) == 1]
    named = {item[0]: "=".join(item[1:]) for item in items if len(item) > 1}
    try:
        inspect.signature(build).bind(*positional, **named)
    except TypeError:
        raise InputError(
            f"{title} takes ({', '.join(inspect.signature(build).parameters)}), got {text[:60]!r}"
        ) from None
    return build(*positional, **named)
