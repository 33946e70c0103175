import pytest


@pytest.fixture(scope="session")
def cases(shared_data):
    return shared_data.parent / "cases" / "releases"


@pytest.fixture(scope="session")
def hmeq(shared_data, cases):
    return {"data": shared_data / "hmeq.csv", "schema": cases / "hmeq.schema.json"}


@pytest.fixture
def jobs_table(tmp_path):
    (tmp_path / "jobs.csv").write_text("job\n" + "a\nb\nb\n" * 20)
    return {"data": tmp_path / "jobs.csv", "schema": {"job": {"labels": ["a", "b"]}}}
