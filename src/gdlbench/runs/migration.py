"""Reading what earlier releases stored. It is changed in memory, and never in the user's folder."""

from typing import Any

from gdlbench.tasks import metrics

FORMAT = 2

#: Format 1 knew classes, and one number.
CLASSES = metrics.ACCURACY, metrics.MACRO_F1, metrics.BALANCED_ACCURACY, metrics.ROC_AUC
NUMBER = metrics.RMSE, metrics.MAE, metrics.R2


def migrated(name: str, contents: dict[str, Any]) -> dict[str, Any]:
    """The JSON file of this name, with what the current format has. Its `format` stays."""
    if contents.setdefault("format", 1) > 1:
        return contents
    if name == "data.json":
        labels, preparation = contents["labels"], contents["preparation"]
        preparation["feature_scales"] = [[0, 1] for _ in preparation.get("features", [])]
        contents["task"] = {
            "spec": {"_target_": "classification", "classes": labels}
            if labels
            else {"_target_": "regression"},
            "width": len(labels) if labels else 1,
            "metrics": [metric.plain() for metric in (CLASSES if labels else NUMBER)],
            "trivial_name": "majority class" if labels else "training mean",
            "figure": "confusion" if labels else "residuals",
        }
    elif name == "results.json":
        contents["metric"] = "accuracy" if "accuracy" in contents["test"] else "rmse"
    elif name == "comparison.json":
        metric = metrics.ACCURACY if contents["metric"] == "accuracy" else metrics.RMSE
        contents["metric_info"] = metric.plain()
        for curve in contents.get("curves", []):  # a pair without a winner has no factor of data
            curve["notes"] = [n for n in curve.get("notes", []) if not n.startswith("Perhaps by")]
    return contents


def migrated_weights(weights: dict[str, Any], fresh: dict[str, Any]) -> dict[str, Any]:
    """Format 1's, under today's names. What it lacked stays as in `fresh`."""
    scaling = {name: weights.pop(f"rescale.{name}") for name in ("mean", "deviation")}
    task = {
        key: scaling[name].to(value).view_as(value) if name in scaling else value
        for key, value in fresh.items()
        if (name := key.removeprefix("task.")) != key
    }
    added = {
        k: v for k, v in fresh.items() if ".standardise.edges." in k or k.endswith(".is_label")
    }
    return {f"network.{name}": value for name, value in weights.items()} | task | added
