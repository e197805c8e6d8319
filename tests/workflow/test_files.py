import pytest

from optgap.files import whole


def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path):
    (tmp_path / "table.csv").write_text("old")
    with pytest.raises(OSError, match="full"), whole(tmp_path / "table.csv") as draft:
        draft.write_text("half of the n")
        raise OSError("full")
    assert {file.name: file.read_text() for file in tmp_path.iterdir()} == {"table.csv": "old"}


def test_a_folder_is_replaced_as_a_whole(tmp_path):
    for name in ("old.csv", "new.csv"):
        with whole(tmp_path / "batch") as draft:
            draft.mkdir()
            (draft / name).touch()
    assert sorted(path.name for path in tmp_path.rglob("*")) == ["batch", "new.csv"]
