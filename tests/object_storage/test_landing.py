"""Landing in S3 and Azure, from runners that share nothing else. Each is stopped before each of its writes in turn."""

import itertools
import os
import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from types import SimpleNamespace
from unittest import mock

import pytest

from prata.bronze import store
from prata.bronze.lookup import rows_of
from prata.bronze.store import claims
from prata.bronze.store.buckets import Bucket, open_bucket
from prata.contract.model import FileSource
from prata.project import open_project
from prata.support.errors import PrataError
from prata.support.object_storage import StorageDown, parse_storage
from support.bronze import Bronze
from support.databases import free_port
from support.object_stores import counting

pytestmark = pytest.mark.slow
FILES = {"1.csv": "id,v\n1,a\n", "2.csv": "id,v\n2,b\n"}


class Killed(BaseException):
    pass


@pytest.fixture
def lake(server, tmp_path, monkeypatch):
    numbers = itertools.count()

    def begin():
        monkeypatch.setenv("PRATA_BRONZE_ROOT", server.new_url())

    def bucket():
        return open_bucket(parse_storage(os.environ["PRATA_BRONZE_ROOT"], "root"), "fin_erp/t")

    begin()
    return SimpleNamespace(begin=begin, bucket=bucket, runner=lambda: Bronze(tmp_path / str(next(numbers))))


@contextmanager
def before_write(number, act, ever_after=False):
    """Calls `act` before this thread's write of that number. Gives a list that says whether it came to that."""
    count, thread, reached = itertools.count(), threading.get_ident(), []

    def hooked(real):
        def method(*arguments):
            if threading.get_ident() == thread and (next(count) == number or (reached and ever_after)):
                reached.append(True)
                act()
            return real(*arguments)

        return method

    with ExitStack() as patches:
        for name in ("create", "upload", "write", "move", "delete"):
            patches.enter_context(mock.patch.object(Bucket, name, hooked(getattr(Bucket, name))))
        yield reached


def die():
    raise Killed


def an_hour_later(work):
    late = SimpleNamespace(time=lambda: time.time() + 3600, monotonic=time.monotonic, sleep=time.sleep)
    with mock.patch.object(claims, "time", late), ThreadPoolExecutor(1) as pool:
        return pool.submit(work).result()


def check_each_file_landed_once(lake):
    last = lake.runner()
    assert not an_hour_later(last.ingest).status  # It has no files, and still tidies.
    manifests = store.read_manifests(last.project, last.entity)
    rows = rows_of(store.parts(last.project, last.entity, *(manifest.batch_id for manifest in manifests)))
    assert [(row["_metadata_source_file"], row["v"]) for row in rows] == [("data/1.csv", "a"), ("data/2.csv", "b")]
    keys = lake.bucket().list()
    assert len([key for key in keys if not key.startswith(".")]) == 4
    assert [found.size for key, found in keys.items() if key.startswith(".claims")] == [0]


@pytest.mark.parametrize("fate", ["killed", "slow"])
def test_a_runner_that_stops_at_any_write_lands_nothing_twice_and_leaves_nothing(lake, fate):
    statuses = set()

    def take_over():
        assert not an_hour_later(lambda: lake.runner().ingest(FILES)).status

    for number in itertools.count():
        lake.begin()
        with (
            before_write(number, die if fate == "killed" else take_over, fate == "killed") as reached,
            suppress(Killed),
        ):
            statuses.add(lake.runner().ingest(FILES).status)
        if not reached:
            break
        if fate == "killed":
            take_over()
        check_each_file_landed_once(lake)
    assert number > 10 and statuses == ({0} if fate == "killed" else {0, 3})


def test_a_write_whose_answer_is_lost_is_settled_by_the_next_run(lake):
    create = Bucket.create
    for number in itertools.count():
        lake.begin()
        count = itertools.count()

        def unanswered(*arguments, count=count, number=number):
            created = create(*arguments)
            if next(count) == number:
                raise StorageDown("no answer")
            return created

        with mock.patch.object(Bucket, "create", unanswered):
            assert lake.runner().ingest(FILES).status in (0, 3)
        if next(count) <= number:
            break
        assert not an_hour_later(lambda: lake.runner().ingest(FILES)).status
        check_each_file_landed_once(lake)


def test_processes_race_and_one_is_killed(lake, monkeypatch):
    monkeypatch.setenv("PRATA_LEASE_SECONDS", "3")
    runners = [lake.runner() for _ in range(3)]
    for runner, number in itertools.product(runners, range(30)):
        (runner.root / f"data/{number:02}.csv").write_text(f"id\n{number}\n")
    project, entity = runners[0].project, runners[0].entity
    with runners[0].ingest_elsewhere() as victim:
        while victim.poll() is None and not store.batch_ids(project, entity):
            time.sleep(0.02)
        victim.kill()
    assert victim.returncode == -signal.SIGKILL
    with runners[1].ingest_elsewhere() as one, runners[2].ingest_elsewhere() as other:
        assert one.wait() == other.wait() == 0
    runners[0].ingest()
    assert [item.source_file for item in store.read_manifests(project, entity)] == [
        f"data/{n:02}.csv" for n in range(30)
    ]
    assert len([key for key in lake.bucket().list() if not key.startswith(".")]) == 60


def test_a_holder_keeps_its_claim_for_longer_than_the_lease(lake, monkeypatch):
    monkeypatch.setenv("PRATA_LEASE_SECONDS", "2")
    holder, other, said = lake.runner(), lake.runner(), []
    other.project = replace(other.project, lock_timeout=3.5, progress=said.append)
    with store.locked(holder.project, holder.entity), ThreadPoolExecutor(1) as pool:
        result = pool.submit(other.ingest, FILES).result()
    assert result.status == 3 and "--lock-timeout" in result.problems[0].message and "waiting" in said[0]
    assert len(other.ingest().landed) == 2


def test_a_replacement_that_is_killed_at_any_write_is_whole_or_undone(lake):
    outcomes = []
    for number in itertools.count():
        lake.begin()
        runner = lake.runner()
        project, entity, batches = runner.project, runner.entity, runner.ingest(FILES).landed
        with (
            suppress(Killed),
            before_write(number, die, True) as reached,
        ):
            files = {}
            for batch in batches:
                (folder := runner.root / batch.batch_id).mkdir()
                (folder / "part-00000.parquet").write_bytes(b"new")
                (folder / "manifest.json").write_text(replace(batch, reason="new").to_json())
                files[batch.batch_id] = list(folder.iterdir())
            with store.locked(project, entity):
                store.replace_files(project, entity, files)
        an_hour_later(lake.runner().ingest)
        parts = {store.open_part(part).read() == b"new" for part in store.parts(project, entity, *files)}
        (outcome,) = parts | {manifest.reason == "new" for manifest in store.read_manifests(project, entity)}
        outcomes.append(outcome)
        assert not lake.bucket().list(".rewriting")
        if not reached:
            break
    assert outcomes == sorted(outcomes) and set(outcomes) == {False, True}


def test_a_deleted_manifest_comes_back_and_a_damaged_index_is_made_again(lake):
    runner, bucket = lake.runner(), lake.bucket()
    first, _ = landed = runner.ingest(FILES).landed
    bucket.delete(f"{first.batch_id}/manifest.json")
    assert first.batch_id not in store.batch_ids(runner.project, runner.entity)
    assert not lake.runner().ingest(FILES).landed
    bucket.write(".manifests.json.gz", b"cut")
    assert not lake.runner().ingest(FILES).landed
    assert store.read_manifests(runner.project, runner.entity) == landed and bucket.read(".manifests.json.gz") != b"cut"


def test_a_fresh_runner_asks_nothing_about_each_old_file_or_batch(lake, server, monkeypatch):
    monkeypatch.setenv("PRATA_LEASE_SECONDS", "3600")  # So that no renewal counts.
    inbox, counts = parse_storage(server.new_url(), "inbox"), []
    source = FileSource(f"{inbox.url}/*.csv")
    for numbers in (range(2), range(2, 12)):
        for number in numbers:
            open_bucket(inbox, "").write(f"{number}.csv", f"id\n{number}\n".encode())
        assert len(lake.runner().configure(source=source).ingest().landed) == len(numbers)
        with counting(server) as (env, requests), mock.patch.dict(os.environ, env):
            assert len(lake.runner().configure(source=source).ingest().skipped) == numbers.stop
        counts.append(len(requests))
    assert counts[0] == counts[1] > 0


def test_a_target_that_only_reads_bronze_only_reads(lake, server):
    landed, reader = lake.runner().ingest(FILES).landed, lake.runner()
    (reader.root / "prata.yml").write_text("targets: {dev: {bronze_read_only: true}}")
    reader.project = open_project(reader.root)
    with counting(server) as (env, requests), mock.patch.dict(os.environ, env):
        assert not reader.ingest({"3.csv": "id\n3\n"}).landed
        assert store.read_manifests(reader.project, reader.entity) == landed
    assert requests and all(request.startswith((b"GET", b"HEAD")) for request in requests)


def test_records_at_the_root_and_whole_folders(lake):
    runner = lake.runner()
    project = runner.project
    runner.ingest(FILES)
    store.save_erasure(project, "a", b"{}")
    assert (store.stored_folders(project), store.read_erasures(project)) == (["fin_erp/t"], {"a": b"{}"})
    store.remove_folder(project, "fin_erp/t")
    assert not store.stored_folders(project) and all(key.startswith(".claims") for key in lake.bucket().list())


def test_a_store_that_is_down_or_refuses_is_not_an_empty_one(lake, server):
    wrong_key = {name: value.replace(server.secret, server.secret[::-1]) for name, value in server.env.items()}
    for env, status, words in (
        (server.env_at(free_port()), 3, "out of reach"),
        (wrong_key, 1, "access is refused"),
        ({"PRATA_BRONZE_ROOT": f"{server.url}x/bronze"}, 1, "`lagox`"),
    ):
        with mock.patch.dict(os.environ, env):
            runner = lake.runner()
            result = runner.ingest(FILES)
            assert result.status == status and words in result.problems[0].message
            assert server.secret not in repr(result) and server.secret[::-1] not in repr(result)
            with pytest.raises(PrataError, match=words):
                store.batch_ids(runner.project, runner.entity)


def test_a_store_that_lets_two_create_one_key_is_refused(lake):
    with mock.patch.object(Bucket, "create", lambda bucket, key, content: bucket.write(key, content) or True):
        result = lake.runner().ingest(FILES)
    assert result.status == 2 and "If-None-Match" in result.problems[0].message and not result.landed
