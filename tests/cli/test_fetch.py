"""`farm fetch`, against a server on loopback."""

import http.server
import io
import tarfile
import threading

import pytest

JOBS = b"arrival,duration,gpus\n0,5,1\n"


@pytest.fixture
def server():
    """Serves its `files` below /data/, to which /moved/ redirects, and lists what was `asked` for."""

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            _, folder, name = self.path.split("/")
            body = mirror.files.get(name, b"") if folder == "data" else b""
            mirror.asked.append(name)
            self.send_response(302 if folder == "moved" else 200 if body else 404)
            self.send_header("Location", f"/data/{name}")
            self.send_header("Content-Length", len(body) + (mirror.missing_bytes if body else 0))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *arguments):
            pass

    mirror = http.server.HTTPServer(("127.0.0.1", 0), Handler)
    mirror.files, mirror.asked, mirror.missing_bytes = {}, [], 0
    threading.Thread(target=mirror.serve_forever, args=[0.01], daemon=True).start()
    yield mirror
    mirror.shutdown()
    mirror.server_close()


def fetch(farm, server, name, status=0, store="store"):
    address = f"http://127.0.0.1:{server.server_port}/moved"
    return farm("fetch", name, "--from", address, status=status, env={"FARM_TRACES": store, "no_proxy": "127.0.0.1"})


def stored(farm):
    return sorted(path.name for path in (farm.folder / "store").rglob("*") if path.is_file())


def test_a_missing_public_trace_is_named_fetched_once_and_then_found(farm, server):
    spec = farm.write("s.yaml", "cluster: {nodes: [{gpus: 8}]}\nworkload: {trace: acme_2023/trace_seren.csv}\n")
    assert "farm fetch acme" in farm("run", spec, status=2, env={"FARM_TRACES": "store"}).stderr
    server.files = {"trace_seren.csv": JOBS, "trace_kalos.csv": JOBS}
    done = fetch(farm, server, "acme")
    assert "CC BY 4.0" in done.stdout and "NSDI 2024" in done.stdout
    assert "no checksum is known" in done.stderr
    farm("run", spec, env={"FARM_TRACES": "store"})
    server.asked.clear()
    assert "already there" in fetch(farm, server, "acme").stderr
    assert not server.asked


@pytest.mark.parametrize(
    ("body", "missing_bytes", "cause"),
    [(JOBS, 0, "checksum"), (b"", 0, "404"), (b"<!DOCTYPE html>", 0, "web page"), (JOBS, 100, "cannot download")],
)
def test_a_bad_download_leaves_nothing(farm, server, body, missing_bytes, cause):
    server.files, server.missing_bytes = {"lora_request_trace.csv": body}, missing_bytes
    assert cause in fetch(farm, server, "alibaba-genai", status=1).stderr
    assert stored(farm) == []


def test_the_published_file_passes_its_checksum(farm, server, real_trace):
    server.files = {"lora_request_trace.csv": real_trace("alibaba_2026_genai/lora_request_trace.csv").read_bytes()}
    assert "checksum verified" in fetch(farm, server, "alibaba-genai").stderr
    assert stored(farm) == ["lora_request_trace.csv"]


def test_a_file_that_differs_is_reported_and_kept(farm, server):
    edited = farm.write("store/alibaba_2026_genai/lora_request_trace.csv", JOBS)
    assert "differs" in fetch(farm, server, "alibaba-genai", status=1).stderr
    assert edited.read_bytes() == JOBS


def test_refuses_an_unknown_name_or_no_folder(farm, server):
    assert 'did you mean "helios"' in fetch(farm, server, "helois", status=2).stderr
    assert "FARM_TRACES" in fetch(farm, server, "helios", status=2, store="").stderr
    assert not server.asked


def test_takes_only_the_inputs_from_the_archive_of_a_repository(farm, server):
    archive = io.BytesIO()
    with tarfile.open(fileobj=archive, mode="w:gz") as tar:
        for name in ("traces/bert/placements.csv", "workloads-0.5/workload-1.csv", "simulator.py", "traces/../../../x"):
            member = tarfile.TarInfo(f"adaptdl/simulator/{name}")
            member.size = len(JOBS)
            tar.addfile(member, io.BytesIO(JOBS))
    server.files = {"c793c7089bd307462686339d29707925c461f9a9.tar.gz": archive.getvalue()}
    fetch(farm, server, "pollux")
    assert stored(farm) == [*server.files, "placements.csv", "workload-1.csv"]
    assert (farm.folder / "store/pollux/profiles/bert/placements.csv").read_bytes() == JOBS
    assert (farm.folder / "store/pollux/workloads/load-0.5/workload-1.csv").exists()
