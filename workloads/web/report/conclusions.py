"""Each of the paper's conclusions, as supported, contradicted or undecided by this data."""

import math
from collections import Counter
from collections.abc import Sequence

from ....dashboards.report.section import Section, Table
from ....dashboards.report.study import Study
from ....dashboards.report.tables import MARKS
from ..analysis.reproduction import Reproduction
from ..analysis.verdicts import Judgement, Verdict
from .shared import PAPER

RULES = (
    "This sets each conclusion of the paper against these measurements. A conclusion is read as a range for the ratio "
    "between two cells; where the paper says “about”, the range is 10% either way. It is supported if the 95% interval "
    "of every measured pair lies inside that range. It is contradicted if any interval lies outside, after allowing "
    "for the number of pairs. The paper does not say whether its energy includes idle power, so both total energy and "
    "energy above idle are judged. If the two disagree, or there is only one repeat, the conclusion is undecided. "
    "These verdicts test ranges that were published in advance, and do not say whether a difference is sure."
)


def section(study: Study) -> Section | None:
    reproduction: Reproduction | None = study.analyses.get("paper")
    if not reproduction:
        return None
    ours = study.provenance.get("server node", {}).get("openssl", "another version")
    paragraphs = [
        RULES,
        f"{PAPER} measured Orange Pi PCs with OpenSSL 1.0.1; this bench has OpenSSL {ours}. A contradiction means that "
        "a conclusion does not hold on this bench. It may still have been right on theirs.",
    ]
    if study.simulated:
        paragraphs.append("This energy is simulated, so only its ratios are compared with the paper's.")
    if study.shared_cores:
        paragraphs.append("Throughput, times and total energy also depend on whatever else this machine was doing.")
    if limited := sum(row["limited_by"] in MARKS for row in reproduction.cells):
        paragraphs.append(
            f"The client or the link limited {limited} of these {len(reproduction.cells)} cells, which bears on every "
            "conclusion about throughput or total energy."
        )
    table = verdict_table(study, "paper-conclusions", reproduction.verdicts)
    return Section("The paper's conclusions", paragraphs, [tally(study, reproduction.verdicts)], tables=[table])


def tally(study: Study, verdicts: Sequence[Verdict], of: str = "") -> str:
    counts = Counter(verdict.outcome for verdict in verdicts)
    why = "" if study.repeated else ": with one repeat there is no interval to judge by"
    return (
        f"Of {len(verdicts)} conclusions of {PAPER}{of}, this data ({study.energy_label}) supports "
        f"{counts['supported']}, contradicts {counts['contradicted']} and leaves {counts['undecided']} undecided{why}."
    )


def verdict_table(study: Study, name: str, verdicts: Sequence[Verdict]) -> Table:
    rows = [
        [
            f"{verdict.statement} ({verdict.source})",
            verdict.outcome,
            verdict.reason,
            _range(verdict.low, verdict.high),
            "; ".join(f"{basis} {_ratios(each)}".strip() for basis, each in verdict.judgements.items() if each.ratios),
            f"{max(len(each.ratios) for each in verdict.judgements.values())} of {verdict.planned_pairs}",
        ]
        for verdict in verdicts
    ]
    headings = ["the paper says", "verdict", "why", "its ratio", "our ratios", "pairs measured"]
    return Table(name, f"Conclusions, by this data ({study.energy_label}).", headings, rows, label_columns=5)


def _range(low: float, high: float) -> str:
    if math.isinf(low) or math.isinf(high):
        return f"under {high:g}" if math.isinf(low) else f"over {low:g}"
    return f"{low:.3g} to {high:.3g}"


def _ratios(judgement: Judgement) -> str:
    span = " to ".join(dict.fromkeys(f"{pick(judgement.ratios):.2f}" for pick in (min, max)))
    decided = [
        f"{count} {side}" for side, count in (("inside", judgement.inside), ("outside", judgement.outside)) if count
    ]
    return f"{span} ({', '.join(decided)})" if decided else span
