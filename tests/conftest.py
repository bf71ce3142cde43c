import pytest
from hypothesis import HealthCheck, settings

from tests import support

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def _own_cache_and_settings(tmp_path_factory):
    """Tests share one cache, so that each toolchain is proved once. It is never the user's."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("JUDGE_CACHE_DIR", str(tmp_path_factory.mktemp("cache")))
        patch.setenv("XDG_CONFIG_HOME", str(tmp_path_factory.mktemp("config")))
        patch.delenv("JUDGE_LANGUAGES", raising=False)
        yield


@pytest.fixture(params=["namespaces", "landlock", "none"])
def sandbox(request, monkeypatch):
    """Runs a test in each sandbox."""
    support.need_sandbox(request.param)
    monkeypatch.setattr(support, "SANDBOX", request.param)
    return request.param


@pytest.fixture
def empty_cache(tmp_path_factory, monkeypatch):
    folder = tmp_path_factory.mktemp("cache")
    monkeypatch.setenv("JUDGE_CACHE_DIR", str(folder))
    return folder


@pytest.fixture
def user_languages(tmp_path_factory, monkeypatch):
    """Call it with the text of the user's languages.yaml."""

    def write(text):
        path = tmp_path_factory.mktemp("languages") / "languages.yaml"
        path.write_text(text)
        monkeypatch.setenv("JUDGE_LANGUAGES", str(path))
        return path

    return write
