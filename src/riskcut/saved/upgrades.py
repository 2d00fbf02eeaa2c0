"""Turn the content of each earlier version of the saved format into that of the next.

An upgrade only adds and moves keys, so the schema still finds any that is unknown or absent.
"""

from collections.abc import Callable
from typing import Any

Content = dict[str, Any]

# Version 1 matched levels exactly, and knew nothing of a column's unit or range.
_AS_IN_VERSION_1 = {"matching": "exact", "unit": None, "decimal": None, "limits": None}


def _from_version_1(kind: str, content: Content) -> Content:
    if kind != "scorecard":
        _basis(content)
        return content
    points = content.pop("points")
    _add(points, baseline="any", base=0, grades=None, codes=None)
    for variable in points["variables"]:
        _add(variable["lookup"], reading=_AS_IN_VERSION_1)
    for sample in (
        content["development"],
        *content["holdouts"].values(),
        *content["periods"].values(),
    ):
        _add(sample, out_of_range={})
        _add(sample["scores"], spread=None)
    _add(content["outcome"], indeterminate=0, mean=None)
    content["notes"] = [
        {"topic": "Fit", "variable": None, "text": n} for n in _list(content["notes"])
    ]
    _without_default(content["options"])
    _basis(content["basis"])
    _add(content, clashes=[], path=None, hand_set=None, inferred=None)
    return {"points": points, "fit": content, "baseline": None, "notes": [], "adjustments": []}


def _basis(content: Content) -> None:
    binned = content["binned"] if "selected" in content else content
    if "selected" in content:
        _add(content, contributions={}, shortlist=None)
        if content["clustered"] is not None:
            _add(content["clustered"], statistics=None, excerpt=None)
    _add(binned, notes=[], derived=None)
    _add(binned["outcome"], indeterminate=0, mean=None)
    _without_default(binned["options"])
    for variable in binned["variables"].values():
        _add(variable["lookup"], reading=_AS_IN_VERSION_1)
        _add(variable, freedom=float(len(_list(variable["woe"])) - 1))
        _add(variable["count_table"], reading=_AS_IN_VERSION_1, dispersion=1.0, ends=[])


def _without_default(options: Content) -> None:
    """Version 1 recorded screening's default eigenvalue limit as if the user had given it."""
    if (
        options.get("max_eigenvalue") == 0.7
        and not {"min_proportion", "max_clusters", "recipe"} & options.keys()
    ):
        del options["max_eigenvalue"]


def _add(part: Content, **keys: Any) -> None:
    if known := part.keys() & keys.keys():
        raise ValueError(f"the key {min(known)!r} is unknown")
    part.update(keys)


def _list(value: Any) -> list[Any]:
    if not isinstance(value, list):
        raise TypeError
    return value


UPGRADES: dict[int, Callable[[str, Content], Content]] = {1: _from_version_1}
