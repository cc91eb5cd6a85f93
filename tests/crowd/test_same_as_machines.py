import pytest

from tests.crowd.comparing import compare


@pytest.mark.parametrize("seed", range(30))
def test_a_random_machine_behaves_alike_frame_by_frame(seed, tmp_path):
    compare(seed, tmp_path, size=5, steps=60)


@pytest.mark.parametrize("seed", [53, 61])
def test_a_machine_that_forces_itself_as_it_starts_behaves_alike(seed, tmp_path):
    compare(seed, tmp_path)


def test_a_random_machine_behaves_alike_when_compiled(compiled, tmp_path):
    compare(14, tmp_path, size=70, steps=100)
