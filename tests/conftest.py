import pytest

from tests.support.command import Project

pytest.register_assert_rewrite("tests.support")


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path)
