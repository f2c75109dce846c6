"""Reading what the `golden` commands wrote."""

import json


def items_in(bench, folder="set"):
    paths = sorted((bench.dir / folder / "items").glob("*.json"))
    return {path.stem: json.loads(path.read_bytes()) for path in paths}


def texts(item, key="reference_facts"):
    return [entry["text"] for entry in item["reference"].get(key, item.get(key, []))]


def warned(ran, *parts):
    """Whether one warning holds all the parts."""
    return any(all(part in warning for part in parts) for warning in ran.json["warnings"])


def snapshot(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def members(value):
    """Every holder and key in a JSON value."""
    if isinstance(value, (dict, list)):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield value, key
            yield from members(value[key])
