import pytest

pytest.register_assert_rewrite("support")

from practice.server import GENERATIONS  # noqa: E402
from support.rig import Rig  # noqa: E402


@pytest.fixture
def generation():
    return "0.2"


@pytest.fixture
def rig(tmp_path, generation):
    with Rig(tmp_path, generation) as rig:
        yield rig


def pytest_generate_tests(metafunc):
    if metafunc.definition.get_closest_marker("every_generation"):
        metafunc.parametrize("generation", GENERATIONS)
