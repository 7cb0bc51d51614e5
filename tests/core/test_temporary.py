import tempfile

from replaykit.core.temporary import scratch_folder


def test_a_users_folder_with_a_like_name_is_not_taken_for_litter(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    (tmp_path / "replaykit-demo/files").mkdir(parents=True)
    (tmp_path / "replaykit-demo/lock").touch()
    with scratch_folder() as first, scratch_folder():
        assert first.is_dir()
    assert sorted(path.name for path in tmp_path.rglob("*")) == ["files", "lock", "replaykit-demo"]
