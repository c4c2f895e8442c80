"""Keeps the examples and the configuration reference true.

The program itself says which keys it takes, when it refuses an unknown one. Their defaults come
from tests/support/list_settings.c, which runs the program's own loader."""

import contextlib
import functools
import json
import re
import tempfile
from pathlib import Path

import pytest
from support.cli import NO_SERVER, ROOT, aj

UNKNOWN = "q" * 30
CONFIGURATION = "docs/reference/configuration.md"
PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted((ROOT / "docs").rglob("*.md"))]
EXAMPLES = ROOT / "deploy/examples"
LIST_SETTINGS = ROOT / "build-test/tests/support/list_settings"
SOME_BACKEND = {"name": "a", "adapter": "jobe", "url": NO_SERVER["url"]}
VARIABLES = {
    "AJ_Server__BaseUrl": NO_SERVER["url"],
    "AJ_External__Username": "robot",
    "AJ_External__Password": "secret",
}


@contextlib.contextmanager
def configuration(text):
    """The files that the text names are made, in a folder of its own."""
    with tempfile.TemporaryDirectory() as folder:
        named = r"""(?:_file|command|probe)"?: \[?"?"""
        text = re.sub(rf"({named})/", r"\1./", text)
        for name in re.findall(rf"{named}((?:\./|[\w-]+[./])[\w./-]+)", text):
            path = Path(folder, name)
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text("secret\n")
            path.chmod(0o700)
        config = Path(folder, "aj-gateway.yml")
        config.write_text(text)
        yield config


def problems_of(text):
    """`check` reaches no server."""
    with configuration(text) as config:
        return json.loads(aj("check", "--json", "-c", config, env=VARIABLES).stdout)["problems"]


def choices(unknown, **sections):
    problems = problems_of(json.dumps({"backends": [SOME_BACKEND], **sections}))
    (remedy,) = (each["remedy"] for each in problems if unknown in each["message"])
    assert remedy.startswith("use one of: ")
    return set(remedy.removeprefix("use one of: ").split(", "))


def keys_taken(**sections):
    """Less the x_file of each secret x, which the reference explains once."""
    keys = choices(UNKNOWN, **sections)
    return {key for key in keys if key == key.removesuffix("_file") or key[:-5] not in keys}


@functools.cache
def adapters():
    return choices("unknown adapter", backends=[{"name": "a", "adapter": UNKNOWN}])


@functools.cache
def top_keys():
    return keys_taken(**{UNKNOWN: 1})


@functools.cache
def backend_keys(adapter):
    kind = {"kind": "executor"} if adapter == "command" else {}
    return keys_taken(backends=[{"name": "a", "adapter": adapter, **kind, UNKNOWN: 1}])


@functools.cache
def common_keys():
    """Those that all executors take. A grader takes some of them."""
    taken = map(backend_keys, adapters())
    return set.intersection(*(keys for keys in taken if "time_factor" in keys))


def completed(example, page):
    """A whole configuration from a part of one; None if it is some other YAML."""
    if re.match(r" +languages:", example):
        return f"{completed(blocks_of(page)[0], page)}{example}"
    keys = set(re.findall(r"^(\w+):", example, re.MULTILINE))
    if not keys & top_keys():
        return None
    rest = {"backends": [SOME_BACKEND], "server": NO_SERVER}
    return "".join(f"{key}: {json.dumps(rest[key])}\n" for key in rest.keys() - keys) + example


def blocks_of(page):
    return re.findall(r"^```ya?ml\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE)


@pytest.mark.parametrize("page", filter(blocks_of, PAGES), ids=lambda page: page.name)
def test_the_configurations_on_a_page_pass(page):
    for example in blocks_of(page):
        text = completed(example, page)
        if text:
            assert problems_of(text) == [], example
        else:
            assert not re.search(r"\badapter:", example), "a backend needs `backends:` above it"


@pytest.mark.parametrize("path", sorted(EXAMPLES.rglob("*.yml")), ids=lambda path: path.name)
def test_an_example_passes(path):
    assert problems_of(path.read_text()) == []


def test_every_adapter_has_an_example_and_is_in_the_template_and_the_reference(tmp_path):
    assert aj("init", cwd=tmp_path).returncode == 0
    template = (tmp_path / "aj-gateway.yml").read_text()
    listed = re.findall(r"^# - ((?:[\w-]+, )*[\w-]+) ", template, re.MULTILINE)
    assert set(", ".join(listed).split(", ")) == adapters()
    assert set(literals(reference()["adapter"].text)) == adapters() | {"adapter"}
    for adapter in adapters():
        example = (EXAMPLES / f"{adapter}.yml").read_text()
        assert re.search(rf"adapter: (\S+:-)?{adapter}\b", example)


def literals(text):
    return re.findall(r"`([^`]+)`", text)


class Row:
    """What a table says of one of the keys in a row."""

    def __init__(self, cells, key):
        self.text = " | ".join(cells.values())
        if "Default" in cells:
            self.is_required = cells["Default"] == "required"
            stated = cells["Default"]
        else:
            self.is_required = bool(re.search(r"\brequired\b", self.text))
            found = re.search(r"default(?: is)? (\d+|`[^`]+`(?: and `[^`]+`)?)", self.text)
            stated = found[1] if found else ""
        # A default in words, such as "the host name", is no value to compare.
        is_value = re.fullmatch(r"\d+|`[^`]+`((, | and )`[^`]+`)*", stated)
        values = (literals(stated) or [stated]) if is_value else [None]
        self.default = values[literals(cells["Key"]).index(key) if len(values) > 1 else 0]


def tables_of(name):
    """Each table that starts with a column of keys, as a row for each key."""
    tables = []
    for table in re.findall(r"^\| Key \|.*\n(?:\|.*\n)+", (ROOT / name).read_text(), re.MULTILINE):
        head, _, *lines = (
            [cell.strip() for cell in re.split(r"(?<!\\)\|", line)[1:-1]]
            for line in table.splitlines()
        )
        rows = [dict(zip(head, line)) for line in lines]
        tables.append({key: Row(row, key) for row in rows for key in literals(row["Key"])})
    return tables


def reference():
    """The table of the keys that every backend takes."""
    return next(table for table in tables_of(CONFIGURATION) if "adapter" in table)


@functools.cache
def loaded(adapter):
    """What the gateway looks for in that adapter's example, with its defaults left to it."""
    text = (EXAMPLES / f"{adapter}.yml").read_text()
    text = re.sub(r"^    (slots|timeout|problem_types):.*\n", "", text, flags=re.MULTILINE)
    with configuration(text) as path:
        done = aj(path, binary=LIST_SETTINGS, env=VARIABLES)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def settings_of(adapter, section):
    """For each key of a section, whether it is required, its default, and its value without one."""
    return {
        each["key"]: (each["required"], each.get("default"), each.get("zero"))
        for each in loaded(adapter)["settings"]
        if each["section"] == section
    }


def assert_agree(rows, settings):
    for key, (is_required, fallback, zero) in settings.items():
        assert rows[key].is_required == is_required, key
        assert rows[key].default in ([fallback] if fallback else [None, zero]), key


@pytest.mark.quick
def test_the_reference_has_the_keys_of_every_section():
    rows = {}
    for table in tables_of(CONFIGURATION):
        rows |= {key: row for key, row in table.items() if key.split(".")[0] in top_keys()}
    taken = {"state_dir"}
    settings = settings_of("jobe", "")
    for section in top_keys() - {"state_dir", "backends"}:
        taken |= {f"{section}.{key}" for key in keys_taken(**{section: {UNKNOWN: 1}})}
        own = settings_of("jobe", section)
        settings |= {f"{section}.{key}": setting for key, setting in own.items()}
    assert set(rows) == taken == set(settings)
    assert_agree(rows, settings)


def test_the_reference_has_the_keys_of_every_backend_and_language():
    rows = reference()
    own = backend_keys("jobe") - common_keys()
    settings = {k: v for k, v in settings_of("jobe", "backends[0]").items() if k not in own}
    assert set(rows) == common_keys() == {"adapter", "languages", *settings}

    # These two have their defaults in code, since an adapter may have others.
    assert rows["slots"].default == str(loaded("jobe")["slots"])
    assert rows["problem_types"].default == f"[{loaded('jobe')['problemType']}]"
    del settings["slots"], settings["problem_types"]
    assert_agree(rows, settings)

    described = next(table for table in tables_of(CONFIGURATION) if "build" in table)
    languages = {"java": {UNKNOWN: 1}}
    assert set(described) == keys_taken(backends=[{**SOME_BACKEND, "languages": languages}])


@pytest.mark.quick
def test_each_judges_page_has_its_keys():
    for adapter in sorted(adapters()):
        settings = settings_of(adapter, "backends[0]")
        settings = {key: settings[key] for key in settings.keys() - common_keys()}
        assert set(settings) == backend_keys(adapter) - common_keys(), adapter

        rows = tables_of(f"docs/judges/{adapter}.md")[0]
        named = {key for key in rows if key.removesuffix("_file") not in set(settings) - {key}}
        assert named - common_keys() == set(settings), adapter
        assert_agree(rows, settings | defaults_of_adapter(adapter))


def defaults_of_adapter(adapter):
    """Those that it has for the keys of every backend."""
    slots, minutes = loaded(adapter)["slots"], loaded(adapter)["timeoutMs"] / 60_000
    defaults = {"slots": slots != 1 and str(slots), "timeout": minutes and f"{minutes:g}m"}
    return {key: (False, value, None) for key, value in defaults.items() if value}


def prose_of(page):
    return re.sub(r"^```.*?^```", "", page.read_text(), flags=re.DOTALL | re.MULTILINE)


def links_of(page):
    """Each link within the repository, as a path and an anchor."""
    for path, anchor in re.findall(r"\]\((?!\w+:)([^)#]*)#?([^)]*)\)", prose_of(page)):
        yield (page.parent / path).resolve() if path else page, anchor


def anchors_of(page):
    headings = re.findall(r"^#+ (.*)", prose_of(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings}


@pytest.mark.quick
def test_every_link_leads_to_a_file_and_a_heading():
    broken = [
        f"{page.name}: {target.name}#{anchor}"
        for page in [*PAGES, *filter(Path.exists, [ROOT / "CHANGELOG.md"])]
        for target, anchor in links_of(page)
        if not target.exists() or (anchor and anchor not in anchors_of(target))
    ]
    assert broken == []


def test_the_readme_links_to_every_page():
    assert set(PAGES[1:]) - {target for target, _ in links_of(PAGES[0])} == set()
