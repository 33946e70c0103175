"""What a reader must know about a result on dpmm 0.1.9."""

from audit_core.privacy.claims import ADD_REMOVE
from audit_core.subjects.base import Scope
from audit_core.subjects.libraries.dpmm.settings import DpmmSettings


def of_dpmm(subject: DpmmSettings, of_algorithm: Scope, *, is_elsewhere: bool) -> Scope:
    """What holds for the algorithm in any implementation, and what dpmm's adds to that."""
    notes = [*of_algorithm.notes, "No seed fixes dpmm's noise, so the figures vary when these runs are played afresh."]
    if subject.domain == "inferred":
        notes.append("dpmm was given no domain, so it reads one from the data. Only a pipeline's log warns of that.")
    return Scope(
        evidence_about=_evidence_about(subject),
        caveats=[*_about_binning(subject), *of_algorithm.caveats],
        notes=notes,
        not_tested=[*of_algorithm.not_tested, *_not_tested(subject, is_elsewhere)],
    )


def _evidence_about(subject: DpmmSettings) -> str:
    if subject.stock:
        return "dpmm end to end, untouched"
    steps = "preprocessing, calibration" if subject.is_pipeline else "calibration"
    return f"dpmm's privacy-critical code: its {steps}, counting, noise and, on an adaptive graph, selection"


def _about_binning(subject: DpmmSettings) -> list[str]:
    if not subject.is_pipeline:
        return []
    if subject.binning_epsilon is None:
        return [
            "proc_epsilon=none makes dpmm bin without privacy, so this pipeline has no proof of any ε. The claim "
            "tested is its model's alone, and finding nothing does not make the binning private."
        ]
    caveats = [
        f"The pipeline is allowed ε = {subject.epsilon + subject.binning_epsilon:g}: dpmm spends the "
        f"{subject.epsilon:g} that it is given on the model, and proc_epsilon = {subject.binning_epsilon:g} more "
        "on binning."
    ]
    if subject.composed_rho(ADD_REMOVE) is not None:
        caveats.append(
            "That sum is tested as (ε, δ) alone, which allows an attacker more than the model's own ρ does. "
            "Composed in ρ, binning and the model give a lower risk, which the command plan shows."
        )
    return caveats


def _not_tested(subject: DpmmSettings, is_elsewhere: bool) -> list[str]:
    gaps = []
    if not subject.stock and subject.graph == "fixed":
        gaps.append("dpmm's own inference and sampling: ours stood in, and they only post-process noisy values.")
    elif not subject.stock:
        gaps.append("dpmm's own inference: ours stood in. Both only post-process noisy values.")
    if subject.is_pipeline and not subject.stores:
        gaps.append(
            "The files that store() saves. They hold raw values, which the hunt or option store=true will show."
        )
    if subject.encodes:
        gaps.append("The fitted generator and its raw measurements: only the rows were read.")
    elif is_elsewhere:
        gaps.append("The bins and the selected marginals, which are read only where dpmm is installed beside us.")
    return gaps
