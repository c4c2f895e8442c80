"""`tests/run --quick` reaches every folder whose tests need no real program."""

from support.cli import ROOT


def test_every_folder_has_a_quick_test():
    files = list((ROOT / "tests/system").rglob("test_*.py"))
    marked = {path.parent for path in files if "\n@pytest.mark.quick\n" in path.read_text()}
    assert {path.parent.name for path in files if path.parent not in marked} == {"real"}
