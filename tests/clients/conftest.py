"""Gives each test an empty database and an empty working directory. Run "make test-clients"."""

from pathlib import Path

import pytest

from support import CREATE_EXTENSION, EXAMPLES, sql, use_new_database


@pytest.fixture(autouse=True)
def empty_project(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    # The tests replace Python files within the second by which its cache tells them apart.
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")
    monkeypatch.setenv("DJANGO_SETTINGS_MODULE", "settings")
    Path("node_modules").symlink_to(EXAMPLES / "node/node_modules")
    use_new_database("shop")


@pytest.fixture
def native() -> None:
    sql(CREATE_EXTENSION)
