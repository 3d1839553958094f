"""Label propagation: classic, layered, speaker-listener, or under a rule of your own. See docs/labels.md."""

from gpm.analytics.labels.api import Communities, LabelPlan, propagate_labels
from gpm.analytics.labels.conformance import check_rule
from gpm.analytics.labels.rule import CLASSIC, Rule
from gpm.analytics.labels.variants import layered, speaker_listener
from gpm.graph.compressed import CompressedGraph

__all__ = [
    "CLASSIC",
    "Communities",
    "CompressedGraph",
    "LabelPlan",
    "Rule",
    "check_rule",
    "layered",
    "propagate_labels",
    "speaker_listener",
]
