"""For each cause: a few lines that show it on the untouched library, and end by asserting the leak."""

_HEAD = """import pandas as pd
from mostlyai.engine import TabularARGN
from mostlyai.engine.domain import DifferentialPrivacyConfig

def releases_z(labels):
    privacy = DifferentialPrivacyConfig(max_epsilon=1, delta=1e-6, value_protection_epsilon=0.1)
    model = TabularARGN(model="MOSTLY_AI/Small", max_epochs=1, differential_privacy=privacy)
    model.fit(pd.DataFrame({"a": labels}))
    return "z" in set(model.sample(n_samples=500)["a"])

"""
THRESHOLD = (
    _HEAD
    + """# "z" cannot be released unless that one person has it, so δ = 1e-6 allows it in one fit of a million.
assert any(releases_z(["x", "y"] * 100 + ["z"]) for _ in range(30))
"""
)
