import json
import os
import re
import shutil

import flask
import pytest

from tests.commands import invoke
from tests.share.servers import serving, sshd, web_folder
from tests.sources.servers import NotInstalled
from zxell_assets.share.sync.folder import LocalFolder
from zxell_model.corpus import open_corpus
from zxell_model.errors import BadInput, Blocked, ZxellError

INDEX = "shards_index.json"


def content(folder):
    return {path.name: path.read_bytes() for path in folder.glob("[!.]*")}


def sync(*arguments):
    """The names copied and removed."""
    shown = invoke("sync", *arguments)
    return tuple(set(re.findall(rf"(?m)^{verb} +(.*)$", shown)) for verb in ("copy", "remove"))


def edit_index(folder, change):
    index = json.loads((folder / INDEX).read_text())
    change(index)
    (folder / INDEX).write_text(json.dumps(index))


@pytest.fixture(scope="module")
def relaid(_built, tmp_path_factory):
    """The same articles in one train shard instead of two."""
    folder = _built.copy(tmp_path_factory.mktemp("relaid") / "project")
    folder.configure(shards={"train": 1})
    folder.run()
    return folder


@pytest.fixture
def ssh(tmp_path):
    try:
        with sshd(tmp_path) as server:
            yield server
    except NotInstalled as missing:
        pytest.skip(str(missing))


@pytest.mark.parametrize("kind", ["folder", "ssh", "s3"])
def test_a_round_trip_copies_only_changes_and_removes_only_its_own(kind, request, built, relaid, tmp_path):
    there, pulled = tmp_path / "it's a $(place)", tmp_path / "gpu" / "shards"
    address, options = str(there), ()

    def put(name):
        (there / name).write_bytes(b"mine")

    def names():
        return {path.name for path in there.iterdir()}

    if kind == "ssh":
        port, command = request.getfixturevalue("ssh")
        address, options = f"ssh://127.0.0.1:{port}{there}", ("--ssh", command)
    if kind == "s3":
        client, address = request.getfixturevalue("s3"), "s3://corpus/a/b/"

        def put(name):
            client.put_object(Bucket="corpus", Key=f"a/b/{name}", Body=b"mine")

        def names():
            return {found["Key"][4:] for found in client.list_objects_v2(Bucket="corpus")["Contents"]}

    assert sync(address, "-C", built.path, *options) == (set(built.shard_bytes()), set())
    assert sync(address, "-C", built.path, *options) == (set(), set())
    sync(pulled, "--from", address, *options)
    assert content(pulled) == built.shard_bytes()

    for name in ("train_007.bin", "train_001.bin.json", "tokenizer.model"):
        put(name)
    changed = {"train_000.bin", "train_000.bin.json", "train_000.langs.u8", INDEX}
    stale = {"train_001.bin", "train_001.langs.u8"}
    assert sync(address, "-C", relaid.path, *options) == (changed | {"tokenizer.model"}, stale)
    assert names() == {*relaid.shard_bytes(), "train_007.bin", "train_001.bin.json", ".zxell-sync.json"}
    assert sync(pulled, "--from", address, *options)[0] == changed
    assert content(pulled) == relaid.shard_bytes()


def test_ssh_goes_on_from_a_partial_file_and_says_why_it_fails(ssh, built, tmp_path):
    (port, command), record = ssh, open_corpus(built.shards_dir).index.shards[0]
    address, options = f"127.0.0.1:{tmp_path}/there", ("--ssh", f"{command} -p {port}")
    for name, arguments in {
        "there": (address, "-C", built.path),
        "back": (tmp_path / "back", "--from", address),
    }.items():
        partial = tmp_path / name / f".zxell-{record.name}.{record.sha256[:16]}.partial"
        partial.parent.mkdir()
        partial.write_bytes(built.shard_bytes()[record.name][:1001])
        os.link(partial, tmp_path / f"{name}.link")
        sync(*arguments, *options)
        assert content(tmp_path / name) == built.shard_bytes()
        assert (tmp_path / name / record.name).samefile(tmp_path / f"{name}.link")
    with pytest.raises(ZxellError, match="Not a directory"):
        sync(f"{address}/{INDEX}/below", "-C", built.path, *options)
    (tmp_path / "known").write_text("")
    with pytest.raises(ZxellError, match="Host key verification failed"):
        sync(address, "-C", built.path, *options)


@pytest.mark.parametrize("ranges", [True, False])
def test_http_needs_its_token_and_goes_on_where_it_broke_off(built, tmp_path, monkeypatch, ranges):
    requests, shards, pulled = [], built.shard_bytes(), tmp_path / "gpu"
    with serving(web_folder(built.shards_dir, "s3cret", requests, ranges=ranges)) as address:
        monkeypatch.setenv("ZXELL_SYNC_TOKEN", "wrong")
        with pytest.raises(BadInput, match=r"401.*ZXELL_SYNC_TOKEN"):
            sync(pulled, "--from", f"{address}/shards")
        monkeypatch.setenv("ZXELL_SYNC_TOKEN", "s3cret")
        (built.shards_dir / "train_001.bin").write_bytes(shards["train_001.bin"][:5001])
        with pytest.raises(ZxellError, match="ended after 5,001"):
            sync(pulled, "--from", f"{address}/shards")
        assert content(pulled) == {}
        (built.shards_dir / "train_001.bin").write_bytes(shards["train_001.bin"])
        requests.clear()
        sync(pulled, "--from", f"{address}/shards/")
    assert content(pulled) == shards
    assert {name: span for name, span, _ in requests if "train" in name and name.endswith("bin")} == {
        "train_001.bin": "bytes=5001-"
    }


def test_a_redirect_does_not_carry_the_token(built, tmp_path, monkeypatch):
    requests, front = [], flask.Flask(__name__)
    monkeypatch.setenv("ZXELL_SYNC_TOKEN", "s3cret")
    with serving(web_folder(built.shards_dir, None, requests)) as storage:
        front.get("/<name>")(lambda name: flask.redirect(f"{storage}/shards/{name}"))
        with serving(front) as address:
            sync(tmp_path / "gpu", "--from", address)
    assert {token for *_, token in requests} == {None}


def test_a_damaged_source_leaves_the_old_set_usable(built, relaid, tmp_path):
    sync(tmp_path / "gpu", "-C", relaid.path)
    path = built.shards_dir / "train_001.bin"
    path.write_bytes(path.read_bytes()[::-1] + b"more")
    with pytest.raises(Blocked, match=r"train_001\.bin does not arrive"):
        sync(tmp_path / "gpu", "--from", built.shards_dir)
    assert content(tmp_path / "gpu") == relaid.shard_bytes()
    sync(tmp_path / "gpu", "-C", relaid.path)
    assert not list((tmp_path / "gpu").glob("*.partial"))


def test_wherever_it_is_interrupted_no_index_lists_a_mixture_and_the_next_sync_ends_it(built, relaid, tmp_path):
    there, steps = tmp_path / "gpu", 0

    def failing(action):
        def step(*arguments):
            nonlocal left
            if (left := left - 1) < 0:
                raise ZxellError("cut off")
            action(*arguments)

        return step

    sync(tmp_path / "old", "--from", built.shards_dir)
    left = -1
    while left < 0:
        shutil.rmtree(there, ignore_errors=True)
        shutil.copytree(tmp_path / "old", there)
        left = steps = steps + 1
        with pytest.MonkeyPatch.context() as patch:
            for name in ("append", "rename", "remove"):
                patch.setattr(LocalFolder, name, failing(getattr(LocalFolder, name)))
            try:
                sync(there, "--from", relaid.shards_dir)
            except ZxellError:
                assert left < 0
        if (there / INDEX).exists():
            open_corpus(there)
        sync(there, "--from", relaid.shards_dir)
        assert content(there) == relaid.shard_bytes()
    assert steps > 10


@pytest.mark.parametrize("name", ["../outside.bin", "a/b.bin", "{outside}", ".hidden.bin", "a.bin\n", "-rf", "val_000"])
def test_no_name_in_an_index_is_trusted(built, tmp_path, name):
    name = name.format(outside=tmp_path / "outside.bin")
    edit_index(built.shards_dir, lambda index: index["shards"][0].update(name=name))
    with pytest.raises(Blocked, match="not certified"):
        sync(tmp_path / "gpu", "--from", built.shards_dir)
    shutil.rmtree(built.path / "data" / "store")
    with pytest.raises(Blocked, match="Nothing was copied"):
        sync(tmp_path / "gpu", "--from", built.shards_dir)
    assert [path.name for path in tmp_path.iterdir()] == ["project"]


def test_files_of_others_are_replaced_only_on_request_and_never_removed(built, relaid, tmp_path):
    there = shutil.copytree(built.shards_dir, tmp_path / "gpu")
    with pytest.raises(BadInput, match="--overwrite"):
        sync(there, "-C", relaid.path)
    assert sync(there, "-C", relaid.path, "--overwrite", "--dry-run")[0]
    assert content(there) == built.shard_bytes()
    sync(there, "-C", relaid.path, "--overwrite")
    assert content(there) == built.shard_bytes() | relaid.shard_bytes()


def test_another_tools_folder_is_pulled_with_what_it_has(built, tmp_path):
    def bare(index):
        shards = [{key: value for key, value in record.items() if key != "langs_sha256"} for record in index["shards"]]
        index.clear()
        index["shards"] = shards

    edit_index(built.shards_dir, bare)
    shutil.rmtree(built.path / "data" / "store")
    for path in built.shards_dir.glob("t*.langs.u8"):
        path.unlink()
    sync(tmp_path / "gpu", "--from", built.shards_dir)
    assert content(tmp_path / "gpu").keys() == built.shard_bytes().keys()
    assert open_corpus(tmp_path / "gpu").index == open_corpus(built.shards_dir).index


def test_only_certified_shards_are_pushed(built, relaid, tmp_path):
    with pytest.raises(BadInput, match="certified"):
        sync("ssh://127.0.0.1:1/there", "--from", built.shards_dir)
    with pytest.raises(BadInput, match="a project builds"):
        sync(built.shards_dir, "--from", relaid.shards_dir, "--overwrite")
    with pytest.raises(Blocked, match=f"has no {INDEX}"):
        sync(tmp_path / "gpu", "--from", built.path)
    built.configure(gate={"max_arrows": 1})
    with pytest.raises(Blocked, match="no certificate"):
        sync(tmp_path / "gpu", "-C", built.path)
    assert not (tmp_path / "gpu").exists()
