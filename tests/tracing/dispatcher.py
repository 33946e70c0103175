"""Runs whichever generator of the corpus the table's first column is named for, so that one host serves them all."""

import importlib


def dispatch(data, domain, epsilon, delta, rng):
    module, name, delta = next(iter(domain)).split(" ")
    plain = dict(zip("ABC", domain.values(), strict=True))
    generator = getattr(importlib.import_module(module), name)
    return generator(data.set_axis(list(plain), axis=1), plain, epsilon, float(delta), rng)
