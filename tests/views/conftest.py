import pytest


@pytest.fixture
def open_report(open_page, tmp_path):
    def open_saved(result, **device):
        result.save(path := tmp_path / "why.html")
        return open_page(path.as_uri(), **device)

    return open_saved
