"""Run as a script by test_threads.py: first calls on four threads, then the same calls one by one.

It prints each fault, and nothing if there is none.
"""

import os
import sys
import threading
import traceback
from concurrent.futures import ThreadPoolExecutor

import flint
import mpmath

import ergmlab as el
from ergmlab._base.precision import is_holding_precision

USERS_BITS = 17, 19  # so low that any work at the user's precision would show


def own_density():
    import sympy

    x = sympy.Symbol("x")
    law = el.FromDensity(x * (1 - x), x, (0, 1))
    return law.rate("1/10", digits=20), law.mean


def checked_formula():
    import sympy

    x = sympy.Symbol("x")
    return el.check_formula(sympy.exp(x), 1 + x + x**2 / 2, {x: (0, 1)}).status


def model(n=None, base=None):
    return el.ERGM({"edge": "-1/2", "triangle": "1/5"}, n_vertices=n, base=base)


CALLS = {
    **{f"transition {b}": lambda b=b: el.transition("triangle", b, digits=30) for b in (-1, -2, -3)},
    "critical point": lambda: el.critical_points("two-star", digits=25),
    "free energy": lambda: el.free_energy(model(), digits=40),
    "weighted free energy": lambda: el.free_energy(model(base=el.Uniform(0, 1))),
    "log partition": lambda: el.log_partition(model(4), digits=30),
    "multiplier": lambda: el.multiplier([0, 1, 1, 4], "4/3", digits=35),
    "tail": lambda: el.tail_probability(el.Poisson(2), 10, 2, "1/10"),
    "cgf": lambda: el.Quartic().cgf(1000, digits=50),
    "rate table": lambda: el.Beta(2, 3).rate([0.1, 0.2, 0.3, 0.4, 0.5]).tolist(),
    "shared rate table": lambda: el.Beta(2, 3).rate([0.3, 0.4, 0.5, 0.6, 0.7]).tolist(),
    "tilted law": lambda: el.Geometric("1/3").tilt("1/4").moment(2, digits=20),
    "draws": lambda: el.Beta(2, 3).sample_tilted([1, 2, 3], rng=1).tolist(),
    "count law": lambda: el.count_law("triangle", model(4)).mean,
    "critical value": lambda: el.critical_value(el.Poisson("4/3"), 10),
    "finiteness": lambda: el.finiteness(model(5, el.Geometric("1/3"))),
    "Gaussian model": lambda: el.gaussian_two_star_log_partition(5, 0.3, 0.1, digits=20),
    "own density": own_density,
    "checked formula": checked_formula,
}


def watch_mpmath():
    """Report whatever sets mpmath's precision, as SymPy does, without holding it."""
    context = type(mpmath.mp)
    for name in ("prec", "dps"):
        setting = getattr(context, name)

        def set_watched(mp, value, setting=setting):
            if mp is mpmath.mp and not is_holding_precision():
                ours = [frame for frame in traceback.extract_stack() if frame.filename.startswith(el.__path__[0])]
                if ours and not ours[-1].filename.endswith("precision.py"):
                    unheld.add(" < ".join(f"{frame.filename}:{frame.lineno}" for frame in ours[:-4:-1]))
            setting.fset(mp, value)

        setattr(context, name, property(setting.fget, set_watched))


def answer(call):
    return repr(call())


if __name__ == "__main__":
    unheld = set()
    watchdog = threading.Timer(240, os._exit, [3])  # a deadlock
    watchdog.daemon = True
    watchdog.start()
    flint.ctx.prec, mpmath.mp.prec = USERS_BITS
    watch_mpmath()
    sys.setswitchinterval(1e-4)
    with ThreadPoolExecutor(4) as pool:
        threaded = list(pool.map(answer, [*CALLS.values()] * 2))
    if (left := (flint.ctx.prec, mpmath.mp.prec)) != USERS_BITS:
        print("the precision was left at", left)
    flint.ctx.prec = mpmath.mp.prec = 53
    for index, (name, call) in enumerate(CALLS.items()):
        if set(threaded[index :: len(CALLS)]) != {answer(call)}:
            print(name, "differs:", *threaded[index :: len(CALLS)], answer(call), sep="\n")
    for place in sorted(unheld):
        print("mpmath's precision is set out of turn at", place)
