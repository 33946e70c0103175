"""Generators: what is audited."""

from collections.abc import Callable

from audit_core.generators.dpmm_adapter import DpmmGenerator
from audit_core.generators.mechanism import MechanismGenerator
from audit_core.generators.releases import Generator
from audit_core.generators.simulated import SimulatedGenerator
from audit_core.scenario import Scenario

_FACTORIES: dict[str, Callable[[Scenario], Generator]] = {
    "simulated": SimulatedGenerator,
    "dpmm": DpmmGenerator,
    "dpmm-stock": DpmmGenerator,
    "mechanism": MechanismGenerator,
}


def build(scenario: Scenario) -> Generator:
    """Checks the options and limits at once, but loads and starts nothing until the first release."""
    return _FACTORIES[scenario.engine](scenario)
