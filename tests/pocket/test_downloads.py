"""Downloads through the real hub client, from a loopback hub."""

import hashlib
import os
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import httpx2
import pytest
from huggingface_hub import constants

from gofer import downloads
from gofer.errors import DownloadError, ModelError
from gofer.events import Download
from gofer.models.llama import Llama
from gofer.models.pocket.weights import merged_model
from gofer.progress import reporting_to

BODY = b"weights" * 1000
SHA256 = hashlib.sha256(BODY).hexdigest()


class Hub(BaseHTTPRequestHandler):
    def do_HEAD(self):
        self.send_response(self.server.status)
        for name, value in {"ETag": f'"{SHA256}"', "X-Repo-Commit": "a" * 40, "Content-Length": len(BODY)}.items():
            self.send_header(name, str(value))
        self.end_headers()

    def do_GET(self):
        self.server.downloads += 1
        self.do_HEAD()
        self.wfile.write(BODY)

    def log_message(self, *_):
        pass


@pytest.fixture
def hub(tmp_path, monkeypatch):
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        server.status, server.downloads, server.url = 200, 0, f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.005,), daemon=True).start()
        address = server.url + "/{repo_id}/resolve/{revision}/{filename}"
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", address)
        monkeypatch.setattr(constants, "ENDPOINT", server.url)
        monkeypatch.setattr(downloads, "models_folder", lambda: tmp_path / "models")
        yield server
        server.shutdown()


def fetch(sha256=SHA256):
    return downloads.fetch("owner/model", "model.bin", sha256=sha256)


def test_a_file_is_fetched_once_with_progress(hub):
    events = []
    with reporting_to(events.append):
        assert fetch().read_bytes() == BODY
    assert events[-1] == Download("owner/model/model.bin", len(BODY), len(BODY))
    hub.status = 500
    assert (fetch().read_bytes(), hub.downloads) == (BODY, 1)


def test_those_who_ask_at_once_share_one_download(hub):
    with ThreadPoolExecutor(4) as pool:
        assert {path.read_bytes() for path in pool.map(fetch, [SHA256] * 4)} == {BODY}
    assert hub.downloads == 1


def test_a_file_with_the_wrong_checksum_is_not_kept(hub):
    with pytest.raises(DownloadError, match="checksum"):
        fetch("0" * 64)
    assert not downloads.location("owner/model", "model.bin").exists()


def test_an_interrupted_download_leaves_nothing_behind(hub):
    def interrupt(event):
        if event.done:
            raise KeyboardInterrupt

    with reporting_to(interrupt), pytest.raises(KeyboardInterrupt):
        fetch()
    assert not [path for path in downloads.models_folder().rglob("*") if path.is_file() and path.suffix != ".lock"]
    assert fetch().read_bytes() == BODY


@pytest.mark.parametrize(("status", "cause"), [(403, "HF_TOKEN"), (404, "no such file")])
def test_a_refusal_is_one_line_with_its_cause(hub, status, cause):
    hub.status = status
    with pytest.raises(DownloadError, match=rf"\ACannot download owner/model/model.bin: .*{cause}.*\Z"):
        fetch()


@pytest.mark.parametrize("name", ["../../x", "a\\..\\..\\x"])
def test_a_name_cannot_leave_the_cache(hub, name):
    with pytest.raises(DownloadError, match="not the name"):
        downloads.fetch("owner/model", name)


@pytest.mark.skipif(sys.platform == "win32", reason="Windows does not take its cache folder from the environment")
def test_without_the_download_pocket_says_why_and_the_shortcut_still_answers(hub, tmp_path):
    hub.status = 403
    env = os.environ | {"HF_ENDPOINT": hub.url, "HOME": str(tmp_path), "XDG_CACHE_HOME": str(tmp_path)}
    command = [sys.executable, "-m", "gofer", "batch", "--offline"]
    done = subprocess.run(command, input="do I need a coat?\n6 * 7\n", env=env, capture_output=True, text=True)
    failed, answered = done.stdout.splitlines()
    assert '"failed"' in failed and "Cannot download HuggingFaceTB/" in failed
    assert '"answered"' in answered and "42" in answered


def test_llamas_listener_wants_its_key_and_has_no_web_page():
    llama = Llama(merged_model(), context_tokens=256)
    request = {"url": f"{llama.base_url}/completions", "json": {"prompt": "a", "max_tokens": 1}, "trust_env": False}
    assert httpx2.post(**request).status_code == 401
    assert httpx2.post(**request, headers={"Authorization": f"Bearer {llama.api_key}"}).status_code == 200
    assert httpx2.get(llama.base_url.removesuffix("v1"), trust_env=False).status_code in (401, 404)


def test_a_new_merge_clears_out_all_but_the_one_before_it(tmp_path, monkeypatch):
    (tmp_path / "HuggingFaceTB").symlink_to(merged_model().parents[1] / "HuggingFaceTB")
    (tmp_path / "pocket").mkdir()
    for age, name in enumerate(["bbbbbbbb.gguf", "aaaaaaaa.gguf", "base.gguf"]):
        (tmp_path / "pocket" / name).touch()
        os.utime(tmp_path / "pocket" / name, (9 - age, 9 - age))
    monkeypatch.setattr(downloads, "models_folder", lambda: tmp_path)
    newest = merged_model()
    assert {path.name for path in newest.parent.glob("*.gguf")} == {newest.name, "bbbbbbbb.gguf", "base.gguf"}


def test_a_file_that_is_no_model_is_named(tmp_path):
    (tmp_path / "notes.gguf").write_text("not a model")
    with pytest.raises(ModelError, match=r"notes\.gguf"):
        Llama(tmp_path / "notes.gguf", context_tokens=256)
