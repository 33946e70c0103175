"""The commands that search many pairs of tables."""

import audit_core
from audit_core.cli import options as o
from audit_core.cli import planning
from audit_core.cli.arguments import settings_of
from audit_core.cli.output import conclude


def trace(
    engine: o.Engine = None,
    generator: o.Generator = None,
    graph: o.HuntGraph = None,
    interface: o.Interface = None,
    domain: o.Domain = None,
    epsilon: o.Epsilon = 1.0,
    delta: o.Delta = 0.01,
    relation: o.Relation = None,
    order: o.Order = None,
    synthetic_rows: o.SyntheticRows = None,
    options: o.Options = None,
    library: o.Library = None,
    synthesizer: o.Synthesizer = None,
    mechanism: o.Mechanism = None,
    python: o.Python = None,
    timeout: o.Timeout = None,
    pair: o.Pair = None,
    data: o.Data = None,
    schema: o.Schema = None,
    columns: o.HuntColumns = None,
    bins: o.Bins = None,
    decimal: o.Decimal = None,
    keep_lines: o.KeepLines = None,
    drop_lines: o.DropLines = None,
    claim: o.Claim = None,
    probe: o.Probe = "none",
    fits: o.Fits = None,
    runs: o.LeadRuns = None,
    minutes: o.Minutes = None,
    confirm_minutes: o.ConfirmMinutes = None,
    seed: o.Seed = 0,
    jobs: o.Jobs = None,
    scheduler: o.Scheduler = None,
    fresh: o.Fresh = False,
    report: o.Report = None,
    scripts: o.Scripts = None,
    as_json: o.Json = False,
) -> None:
    """Does my code spend what it claims? Charge each noisy line, from a few fits.

    The code needs no change. It must fit in one process: one that starts its own is inconclusive.
    """
    settings = settings_of(locals())
    conclude(audit_core.trace(**settings, progress=True), as_json, report=report, scripts=scripts)


def hunt(
    engine: o.Engine = None,
    generator: o.Generator = None,
    graph: o.HuntGraph = None,
    interface: o.Interface = None,
    domain: o.Domain = None,
    epsilon: o.Epsilon = 1.0,
    delta: o.Delta = 0.01,
    relation: o.Relation = None,
    order: o.Order = None,
    synthetic_rows: o.SyntheticRows = None,
    options: o.Options = None,
    library: o.Library = None,
    synthesizer: o.Synthesizer = None,
    mechanism: o.Mechanism = None,
    python: o.Python = None,
    timeout: o.Timeout = None,
    pair: o.Pair = None,
    data: o.Data = None,
    schema: o.Schema = None,
    columns: o.HuntColumns = None,
    bins: o.Bins = None,
    decimal: o.Decimal = None,
    keep_lines: o.KeepLines = None,
    drop_lines: o.DropLines = None,
    claim: o.Claim = None,
    probe: o.Probe = "float",
    must_catch: o.MustCatch = None,
    runs: o.HuntRuns = None,
    minutes: o.Minutes = None,
    confirm_minutes: o.ConfirmMinutes = None,
    seed: o.Seed = 0,
    jobs: o.Jobs = None,
    scheduler: o.Scheduler = None,
    fresh: o.Fresh = False,
    report: o.Report = None,
    scripts: o.Scripts = None,
    as_json: o.Json = False,
) -> None:
    """Can an attacker really do better? Search many pairs of tables for any event that gives a person away.

    The code may start processes of its own. They are ended with it.
    """
    settings = settings_of(locals())
    conclude(audit_core.hunt(**settings, progress=True), as_json, report=report, scripts=scripts)


def review(
    engine: o.Engine = None,
    generator: o.Generator = None,
    graph: o.HuntGraph = None,
    interface: o.Interface = None,
    domain: o.Domain = None,
    epsilon: planning.Epsilon = None,
    delta: planning.Delta = None,
    relation: o.Relation = None,
    order: o.Order = None,
    synthetic_rows: o.SyntheticRows = None,
    options: o.Options = None,
    library: o.Library = None,
    synthesizer: o.Synthesizer = None,
    mechanism: o.Mechanism = None,
    python: o.Python = None,
    timeout: o.Timeout = None,
    pair: o.Pair = None,
    data: o.Data = None,
    schema: o.Schema = None,
    columns: o.HuntColumns = None,
    bins: o.Bins = None,
    decimal: o.Decimal = None,
    keep_lines: o.KeepLines = None,
    drop_lines: o.DropLines = None,
    rows_per_person: planning.RowsPerPerson = 1,
    releases: planning.Releases = 1,
    base_rate: planning.BaseRate = 0.1,
    tolerable_accuracy: planning.TolerableAccuracy = None,
    tolerable_inference: planning.TolerableInference = None,
    epsilons: planning.ReviewEpsilons = None,
    claim: o.Claim = None,
    probe: o.Probe = "float",
    must_catch: o.MustCatch = None,
    runs: o.HuntRuns = None,
    minutes: o.Minutes = None,
    confirm_minutes: o.ConfirmMinutes = None,
    seed: o.Seed = 0,
    jobs: o.Jobs = None,
    scheduler: o.Scheduler = None,
    fresh: o.Fresh = False,
    report: o.Report = None,
    scripts: o.Scripts = None,
    as_json: o.Json = False,
) -> None:
    """May we publish? Start here. It traces, plans and hunts, and writes one report for a board.

    Code that starts processes of its own is hunted, but cannot be traced. It passes only with --must-catch.
    """
    settings = settings_of(locals())
    conclude(audit_core.review(**settings, progress=True), as_json, report=report, scripts=scripts)
