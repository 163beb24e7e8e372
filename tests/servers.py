"""Real servers for tests, on loopback only: PostgreSQL, and MediaMTX for RTSP and HLS."""

import base64
import hashlib
import itertools
import json
import os
import shutil
import signal
import socket
import subprocess
import tempfile
import threading
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest

PATIENCE_SECONDS = 90  # only ever reached when a test fails


def wait_for(condition, seconds=PATIENCE_SECONDS):
    """The first true value of `condition()`."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.05)
    return value


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def find_program(name):
    debian = sorted(map(str, Path("/usr/lib/postgresql").glob("*/bin")), reverse=True)
    return shutil.which(name, path=os.pathsep.join([os.environ.get("PATH", ""), *debian]))


class Postgres:
    """A server in a temporary folder of its own: pytest's is closed to the user that root must run it as."""

    def __init__(self):
        self.port = free_port()
        self.folder = Path(tempfile.mkdtemp(prefix="crosscam-postgres-"))
        self.user = "nobody" if hasattr(os, "geteuid") and os.geteuid() == 0 else None
        self._numbers = itertools.count()
        if self.user:
            shutil.chown(self.folder, self.user)
        self._run("initdb", "--no-sync", "--auth=trust", "--username=postgres", "--encoding=UTF8", "--no-locale")
        with (self.folder / "data" / "postgresql.conf").open("a") as file:
            file.write(f"listen_addresses='127.0.0.1'\nport={self.port}\nunix_socket_directories=''\nfsync=off\n")
        self.start()

    def start(self):
        self._run("pg_ctl", "start", "--wait", "--log", self.folder / "log")

    def stop(self, mode="fast"):
        """`immediate` is as abrupt as a crash."""
        self._run("pg_ctl", "stop", "--wait", "--mode", mode)

    def close(self):
        with suppress(subprocess.CalledProcessError):
            self.stop("immediate")
        shutil.rmtree(self.folder)

    def new_database(self):
        """The URL of a fresh, empty database."""
        import psycopg

        name, server = f"test_{next(self._numbers)}", f"postgresql://postgres@127.0.0.1:{self.port}"
        with psycopg.connect(f"{server}/postgres", autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return f"{server}/{name}"

    def _run(self, program, *arguments):
        command = [find_program(program), *arguments, "--pgdata", self.folder / "data"]
        subprocess.run(command, user=self.user, cwd=self.folder, check=True, stdout=subprocess.DEVNULL)


@contextmanager
def pgbouncer(postgres, url):
    """The address of the same database behind PgBouncer in transaction mode."""
    if not (program := shutil.which("pgbouncer", path=f"{os.environ['PATH']}{os.pathsep}/usr/sbin")):
        pytest.skip("needs PgBouncer: install Debian's pgbouncer")
    port, settings = free_port(), postgres.folder / "pgbouncer.ini"
    settings.write_text(
        f"[databases]\n* = host=127.0.0.1 port={postgres.port} user=postgres\n[pgbouncer]\nlisten_addr = 127.0.0.1\n"
        f"listen_port = {port}\nunix_socket_dir =\nauth_type = any\npool_mode = transaction\n"
    )
    settings.chmod(0o644)
    with subprocess.Popen([program, "--quiet", settings], user=postgres.user, cwd=postgres.folder) as process:
        try:
            wait_for(lambda: is_listening(port))
            yield url.replace(f":{postgres.port}/", f":{port}/")
        finally:
            process.kill()


class MediaMtx:
    """Anyone may publish. Reading a path that starts with `locked` takes USER and PASSWORD."""

    USER, PASSWORD = "viewer", "s3cr@t#pa%ss"

    def __init__(self, folder, transport="tcp", certificate=None):
        self.port, self.hls_port = free_port(), free_port()
        self._folder, self._publishers = Path(folder), []
        self.log, self._transport = self._folder / "mediamtx.log", transport
        rtp_port = free_port() // 2 * 2
        digest = base64.b64encode(hashlib.sha256(self.PASSWORD.encode()).digest()).decode()
        anyone = [{"action": "publish"}, {"action": "read", "path": "~^open"}]
        settings = dict.fromkeys(["rtmp", "webrtc", "srt", "api", "metrics", "pprof", "playback"], False) | {
            "rtspAddress": f"127.0.0.1:{self.port}",
            "rtspTransports": [transport],
            "rtpAddress": f"127.0.0.1:{rtp_port}",
            "rtcpAddress": f"127.0.0.1:{rtp_port + 1}",
            "hlsAddress": f"127.0.0.1:{self.hls_port}",
            "hlsVariant": "mpegts",
            "authInternalUsers": [
                {"user": "any", "permissions": anyone},
                {"user": self.USER, "pass": f"sha256:{digest}", "permissions": [{"action": "read"}]},
            ],
            "paths": {"all_others": {}},
        }
        if certificate:  # its key lies beside it
            self.secure_ports = {"rtsps": free_port(), "https": self.hls_port}
            settings |= {"rtspsAddress": f"127.0.0.1:{self.secure_ports['rtsps']}"}
            settings |= {"rtspEncryption": "optional", "hlsEncryption": True}
            for kind in ("rtsp", "hls"):
                settings[f"{kind}ServerCert"] = str(certificate)
                settings[f"{kind}ServerKey"] = str(certificate.with_suffix(".key"))
        (self._folder / "mediamtx.yml").write_text(json.dumps(settings))
        self.start()

    def url(self, path):
        """Paths that start with `open` can be read without a password."""
        return f"rtsp://127.0.0.1:{self.port}/{path}"

    def hls_url(self, path):
        return f"http://127.0.0.1:{self.hls_port}/{path}/index.m3u8"

    def start(self):
        with self.log.open("a") as log:
            command = [find_program("mediamtx"), "mediamtx.yml"]
            self._process = subprocess.Popen(command, cwd=self._folder, stdout=log, stderr=log)
        wait_for(lambda: is_listening(self.port))

    def stop(self):
        self._process.kill()
        self._process.wait()

    def pause(self):
        """Connections stay open, and nothing flows."""
        self._process.send_signal(signal.SIGSTOP)

    def resume(self):
        self._process.send_signal(signal.SIGCONT)

    def publish(self, path, clip):
        """Play an H.264 clip without B-frames at `path`, round and round, as a camera would."""
        self._publishers.append(Publisher(self.url(path), clip, self._transport))
        return self._publishers[-1]

    def close(self):
        self.stop()
        for publisher in self._publishers:
            publisher.close()


class Publisher:
    """Sends a clip's packets in real time, and comes back whenever the server does. `clip` may be changed."""

    def __init__(self, url, clip, transport):
        self.clip, self.silent = clip, False
        self.on_air = threading.Event()
        self._url, self._transport, self._closed = url, transport, threading.Event()
        self._thread = threading.Thread(target=self._keep_sending, daemon=True)
        self._thread.start()

    def close(self):
        self._closed.set()
        self._thread.join()

    def _keep_sending(self):
        import av

        while not self._closed.is_set():
            with suppress(av.FFmpegError, OSError):
                self._send(av)
            self.on_air.clear()
            self._closed.wait(0.2)

    def _send(self, av):
        options = {"rtsp_transport": self._transport, "timeout": "5000000"}
        with av.open(self._url, "w", format="rtsp", options=options) as out:
            with av.open(str(self.clip)) as source:
                stream = out.add_stream_from_template(source.streams.video[0])
                interval = 1 / source.streams.video[0].guessed_rate
            began, count = time.monotonic(), 0
            while True:
                with av.open(str(clip := self.clip)) as source:
                    for packet in source.demux(video=0):
                        if clip != self.clip:
                            break
                        if not packet.size:
                            continue
                        if self._closed.wait(began + count * interval - time.monotonic()):
                            return
                        packet.pts = packet.dts = round(count * interval / packet.time_base)
                        packet.stream, count = stream, count + 1
                        if not self.silent:
                            out.mux(packet)
                            self.on_air.set()


@pytest.fixture(scope="session")
def postgres():
    """The session's server. A test that stops it must start it again."""
    pytest.importorskip("psycopg", reason="needs the postgres extra")
    if not (find_program("initdb") and find_program("pg_ctl")):
        pytest.skip("needs PostgreSQL: install Debian's or conda-forge's postgresql")
    server = Postgres()
    yield server
    server.close()


@pytest.fixture(params=["sqlite", "postgresql"])
def db_url(request, tmp_path):
    """A database of each kind that nothing has been written to. Open it with `Store(db_url, create=True)`."""
    if request.param == "sqlite":
        return f"sqlite:///{tmp_path / 'test.db'}"
    return request.getfixturevalue("postgres").new_database()


@pytest.fixture
def mediamtx(tmp_path_factory):
    if not find_program("mediamtx"):
        pytest.skip("needs MediaMTX: install conda-forge's mediamtx, and put it on PATH")
    server = MediaMtx(tmp_path_factory.mktemp("mediamtx"))
    yield server
    server.close()
