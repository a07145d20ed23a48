import errno
import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from churncast.core.errors import InputError
from churncast.store.output import check, publish

FORECAST = ("scores.csv", "report.html", "model/model.json")


def write(out, text, names=FORECAST, inputs=(), **how):
    with publish(out, inputs, **how) as folder:
        for name in names:
            (folder / name).parent.mkdir(exist_ok=True)
            (folder / name).write_text(text)


def seen(out):
    """What a reader finds."""
    files = (path for path in out.rglob("*") if path.is_file() and ".churncast" not in path.parts)
    return {path.relative_to(out).as_posix(): path.read_text() for path in files}


def test_a_run_replaces_the_earlier_one_and_keeps_other_files(tmp_path):
    write(tmp_path, "old")
    (tmp_path / "notes.txt").write_text("mine")
    (tmp_path / "model" / "notes.txt").write_text("mine")
    write(tmp_path, "new", ["scores.csv"])
    assert seen(tmp_path) == {"scores.csv": "new", "notes.txt": "mine", "model/notes.txt": "mine"}


def test_the_current_folder_stays_the_current_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write(Path(), "old")
    write(Path(), "new", ["scores.csv"])
    assert Path("scores.csv").read_text() == "new"
    assert not Path("model").exists()


def test_inputs_and_added_files_outlive_later_runs(tmp_path):
    write(tmp_path, "old")
    write(tmp_path, "list", ["campaign.csv"], [tmp_path], add=True)
    write(tmp_path, "new", ["scores.csv"], [tmp_path / "model"])
    assert seen(tmp_path) == {"scores.csv": "new", "model/model.json": "old", "campaign.csv": "list"}


def test_another_command_takes_over_only_the_report(tmp_path):
    write(tmp_path, "forecast")
    write(tmp_path, "compare", ["leaderboard.csv", "report.html"])
    assert seen(tmp_path) == dict.fromkeys(FORECAST, "forecast") | dict.fromkeys(
        ["leaderboard.csv", "report.html"], "compare"
    )
    write(tmp_path, "again", ["scores.csv"])
    assert seen(tmp_path) == {"scores.csv": "again", "leaderboard.csv": "compare"}


@pytest.mark.parametrize("name", ["scores.csv", "model", "report.html/page.html"])
def test_a_file_of_the_users_is_never_overwritten(tmp_path, name):
    (tmp_path / name).parent.mkdir(exist_ok=True)
    (tmp_path / name).write_text("mine")
    with pytest.raises(InputError, match="in the way"):
        check(tmp_path, names=FORECAST)
    with pytest.raises(InputError, match="in the way"):
        write(tmp_path, "new")
    assert seen(tmp_path) == {name: "mine"}


def test_an_edited_file_stays_until_its_name_is_needed(tmp_path):
    write(tmp_path, "old")
    (tmp_path / "report.html").write_text("own")
    write(tmp_path, "new", ["scores.csv"])
    assert seen(tmp_path) == {"scores.csv": "new", "report.html": "own"}
    write(tmp_path, "next")
    assert seen(tmp_path) == dict.fromkeys(FORECAST, "next") | {"report.edited-1.html": "own"}


def test_no_edit_blocks_a_run_or_is_lost(tmp_path, caplog):
    long = "0" * 2_000_000
    for edit in "12":
        write(tmp_path, long + "0", ["scores.csv"])
        (tmp_path / "scores.csv").write_text(long + edit)
    check(tmp_path, names=FORECAST)
    write(tmp_path, "new", ["scores.csv"])
    write(tmp_path, "next", ["scores.csv"])
    ends = {name: text[-1] for name, text in seen(tmp_path).items()}
    assert ends == {"scores.csv": "t", "scores.edited-1.csv": "1", "scores.edited-2.csv": "2"}
    assert len(caplog.messages) == 2 and "scores.edited-2.csv" in caplog.messages[1]


def test_links_of_the_users_are_not_followed(tmp_path):
    out = tmp_path / "out"
    write(out, "old")
    (out / "model").rename(tmp_path / "kept")
    (out / "model").symlink_to(tmp_path / "kept")
    with pytest.raises(InputError, match="in the way"):
        write(out, "new")
    write(out, "new", ["scores.csv"])
    assert seen(tmp_path / "kept") == {"model.json": "old"}


def test_the_input_is_never_overwritten(tmp_path):
    write(tmp_path, "old")
    with pytest.raises(InputError, match="is the input"):
        write(tmp_path, "new", inputs=[tmp_path / "scores.csv"])
    with pytest.raises(InputError, match="the input folder"):
        write(tmp_path, "new", inputs=[tmp_path])
    with pytest.raises(InputError, match="not a folder"):
        write(tmp_path / "scores.csv", "new")
    assert seen(tmp_path) == dict.fromkeys(FORECAST, "old")


def test_a_copy_of_the_folder_can_be_written_again(tmp_path):
    write(tmp_path / "a", "old")
    shutil.copytree(tmp_path / "a", tmp_path / "b", copy_function=shutil.copy)
    write(tmp_path / "b", "new")
    assert seen(tmp_path / "b") == dict.fromkeys(FORECAST, "new")


def test_a_failed_first_run_leaves_nothing(tmp_path):
    with pytest.raises(KeyboardInterrupt), publish(tmp_path / "out") as folder:
        (folder / "scores.csv").write_text("half")
        raise KeyboardInterrupt
    assert list(tmp_path.iterdir()) == []


def test_a_file_system_without_links_works(tmp_path, monkeypatch):
    def refuse(*_):
        raise OSError(errno.EPERM, "no links here")

    monkeypatch.setattr(os, "symlink", refuse)
    write(tmp_path, "old")
    write(tmp_path, "new", ["scores.csv"])
    assert seen(tmp_path) == {"scores.csv": "new"}


def test_runs_at_once_take_turns(tmp_path):
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda text: write(tmp_path / "out", text), "abcd"))
    found = seen(tmp_path / "out")
    assert set(found) == set(FORECAST)
    assert len(set(found.values())) == 1


# Publishes into ROOT/1, ROOT/2, ..., and stops run N just before its Nth change to the disk.
STOP_AT_EVERY_STEP = """
import errno, itertools, os, shutil, signal, sys
from pathlib import Path
from churncast.store.output import publish

root, how = Path(sys.argv[1]), sys.argv[2]
for step in itertools.count(1):
    shutil.copytree(root / "earlier", root / str(step))
    if pid := os.fork():
        if os.waitpid(pid, 0)[1] == 0:
            break
        continue
    changes = itertools.count(1)

    def stop(event, _):
        is_change = event in ("os.rename", "os.link", "os.symlink", "os.remove", "os.mkdir", "os.rmdir")
        if is_change and next(changes) == step:
            if how == "kill":
                os.kill(os.getpid(), signal.SIGKILL)
            raise KeyboardInterrupt if how == "interrupt" else OSError(errno.ENOSPC, "No space left on device")

    sys.addaudithook(stop)
    try:
        with publish(root / str(step)) as folder:
            (folder / "model").mkdir()
            for name in ("scores.csv", "bad_rows.csv", "model/model.json"):
                (folder / name).write_text("new")
    finally:
        os._exit(next(changes) > step)
"""


@pytest.mark.parametrize("how", ["kill", "interrupt", "full disk"])
def test_a_run_stopped_at_any_step_leaves_one_whole_output(tmp_path, how):
    write(tmp_path / "earlier", "old")
    (tmp_path / "earlier" / "scores.csv").write_text("own")
    subprocess.run([sys.executable, "-c", STOP_AT_EVERY_STEP, tmp_path, how], check=True)
    old, new = dict.fromkeys(FORECAST, "old"), dict.fromkeys(["scores.csv", "bad_rows.csv", "model/model.json"], "new")
    kept = {"scores.edited-1.csv": "own"}
    old, new = old | {"scores.csv": "own"}, new | kept
    folders = list(tmp_path.glob("[0-9]*"))
    found = [seen(out) for out in folders]
    assert found.count(old) > 10 and found.count(new) > 5
    assert found.count(old) + found.count(new) == len(folders)
    for out in folders:
        write(out, "next")
        assert seen(out) == dict.fromkeys(FORECAST, "next") | kept
        assert not any(path.is_symlink() for path in out.rglob("*"))
