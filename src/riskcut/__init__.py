"""Binning, variable clustering, screening and scorecards for credit-risk modellers."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from riskcut.errors import RiskcutError, RiskcutWarning

if TYPE_CHECKING:
    from riskcut.api.bins import Bins, VariableBins, fit_bins
    from riskcut.api.clustering import Clustering, varclus
    from riskcut.api.comparison import Comparison
    from riskcut.api.derive import derive
    from riskcut.api.gain import information_gain
    from riskcut.api.importing import read_scorecard
    from riskcut.api.monitoring import Monitoring
    from riskcut.api.profile import Profile, profile
    from riskcut.api.reading import load, read
    from riskcut.api.rules import Rules, find_rules
    from riskcut.api.scorecard import Scorecard, fit_scorecard
    from riskcut.api.screening import Screening, screen
    from riskcut.api.validation import Validation, validate
    from riskcut.demo import demo_data, demo_logs
    from riskcut.workbench.launching import Workbench, edit

__version__ = "0.2.0"
__all__ = [
    "Bins",
    "Clustering",
    "Comparison",
    "Monitoring",
    "Profile",
    "RiskcutError",
    "RiskcutWarning",
    "Rules",
    "Scorecard",
    "Screening",
    "Validation",
    "VariableBins",
    "Workbench",
    "demo_data",
    "demo_logs",
    "derive",
    "edit",
    "find_rules",
    "fit_bins",
    "fit_scorecard",
    "information_gain",
    "load",
    "profile",
    "read",
    "read_scorecard",
    "screen",
    "validate",
    "varclus",
]

# Each is imported on first use, so that `import riskcut` and `riskcut --help` are quick.
_HOMES = {
    "api.bins": ("Bins", "VariableBins", "fit_bins"),
    "api.clustering": ("Clustering", "varclus"),
    "api.comparison": ("Comparison",),
    "api.derive": ("derive",),
    "api.gain": ("information_gain",),
    "api.importing": ("read_scorecard",),
    "api.profile": ("Profile", "profile"),
    "api.reading": ("load", "read"),
    "api.rules": ("Rules", "find_rules"),
    "api.scorecard": ("Scorecard", "fit_scorecard"),
    "api.screening": ("Screening", "screen"),
    "api.monitoring": ("Monitoring",),
    "api.validation": ("Validation", "validate"),
    "demo": ("demo_data", "demo_logs"),
    "workbench.launching": ("Workbench", "edit"),
}


def __dir__() -> list[str]:
    return __all__


if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        for home, names in _HOMES.items():
            if name in names:
                return globals().setdefault(name, getattr(import_module(f"riskcut.{home}"), name))
        raise AttributeError(f"module 'riskcut' has no attribute {name!r}")
