import pytest

pytest.register_assert_rewrite("support")

from practice.server import GENERATIONS  # noqa: E402
from support.executors import every_judge  # noqa: E402
from support.rig import Rig  # noqa: E402


@pytest.fixture
def generation():
    return "0.2"


@pytest.fixture
def rig(tmp_path, generation):
    with Rig(tmp_path, generation) as rig:
        yield rig


@pytest.fixture
def remote(rig):
    """The configuration of a machine that knows only where Redis is."""
    path = rig.folder / "remote.yml"
    path.write_text(f"redis:\n  url: {rig.redis_server.url}\n")
    return path


@pytest.fixture(scope="module", params=every_judge())
def judge_keys(request):
    executor, is_real = request.param
    if is_real:
        yield executor, executor.real_keys()
    else:
        with executor.stand_in() as keys:
            yield executor, keys


def pytest_generate_tests(metafunc):
    if metafunc.definition.get_closest_marker("every_generation"):
        metafunc.parametrize("generation", GENERATIONS)
