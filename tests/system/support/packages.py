"""Builds problem packages."""

import io
import json
import re
import zipfile

MIB = 1024 * 1024


def zip_of(files, compression=zipfile.ZIP_STORED):
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w", compression) as writer:
        for name, contents in files.items():
            writer.writestr(name, contents)
    return archive.getvalue()


def package_files(tests, time_ms=2000, memory_bytes=256 * MIB, **config):
    """`tests` maps a name such as 1a to (input, expected output). Each group is worth 10."""
    groups = sorted({int(re.match(r"\d+", name).group()) for name in tests})
    files = {
        "config.yml": json.dumps(
            {
                "type": "standard-io@1",
                "limits": {"timeMs": time_ms, "memoryBytes": memory_bytes},
                "groups": [{"group": group, "points": 10} for group in groups],
                **config,
            }
        )
    }
    for name, (given, expected) in tests.items():
        files[f"tests/{name}.in"] = given
        files[f"tests/{name}.out"] = expected
    return files


def make_package(tests, **config):
    return zip_of(package_files(tests, **config))
