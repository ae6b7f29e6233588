"""Asking `tracewire explain`. Every answer is checked to add up."""

import json


def check_sums(parts, total, key="ns"):
    assert sum(part[key] for part in parts) == total
    for part in parts:
        if part["kind"] in ("child", "interrupt", "thread", "stage", "transit") or part["holder"]:
            assert sum(detail[key] for detail in part["details"]) == part[key]


def explain(tracewire, trace, zone, *options):
    result = json.loads(tracewire("explain", trace, zone, "--json", *options).stdout)
    check_sums(result["parts"], result["instance"]["duration_ns"])
    check_sums(result["parts"], result["median"]["duration_ns"], "median_ns")
    for part in result["parts"]:
        if part["ns"] > 0:
            assert result["instance"]["start_ns"] <= part["place"]["start_ns"] < result["instance"]["end_ns"]
    return result


def findings(tracewire, trace, *options):
    result = json.loads(tracewire("explain", trace, "--json", *options).stdout)
    for finding in result["findings"]:
        if finding["parts"]:
            check_sums(finding["parts"], finding["place"]["duration_ns"])
    return result["findings"]


def by_label(parts):
    return {part["label"]: part["ns"] for part in parts if part["ns"] > 0}


def of_kind(found, kind):
    return [finding for finding in found if finding["kind"] == kind]
