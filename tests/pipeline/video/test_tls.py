"""Cameras behind TLS, and HLS as servers really serve it."""

import base64
import http.server
import os
import shutil
import ssl
import subprocess
import threading
from contextlib import closing, contextmanager

import pytest

from pipeline.config import Camera, load_site
from pipeline.video.clips import list_clips
from pipeline.video.decoding import Tally
from pipeline.video.live import read_stream
from pipeline.video.playlists import PlaylistFetcher
from pipeline.video.recording import read_clip
from pipeline.video.tls import find_trust
from reid.errors import InputError
from tests.footage import START, folder_server, web_server, write_site, write_video
from tests.servers import MediaMtx, find_program, wait_for

pytestmark = pytest.mark.skipif(not find_program("openssl"), reason="needs the openssl command")


@pytest.fixture(scope="module")
def keys(tmp_path_factory):
    """An authority, with `signed` for our address and `elsewhere` for another; and two self-signed cameras."""
    folder = tmp_path_factory.mktemp("keys")
    signed = ["-CA", "authority.pem", "-CAkey", "authority.key", "-addext"]
    for name, more in {
        "authority": [],
        "signed": [*signed, "subjectAltName=IP:127.0.0.1"],
        "elsewhere": [*signed, "subjectAltName=DNS:camera.example"],
        "camera": ["-addext", "basicConstraints=CA:FALSE"],
        "impostor": [],
    }.items():
        subject = "/CN=IP Camera" if name in ("camera", "impostor") else f"/CN={name}"
        command = f"openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout {name}.key"
        arguments = [*command.split(), "-out", f"{name}.pem", "-subj", subject, *more]
        subprocess.run(arguments, cwd=folder, check=True, capture_output=True)
    return folder


@pytest.fixture(scope="module")
def www(tmp_path_factory):
    folder = tmp_path_factory.mktemp("www")
    write_video(folder / "a.mp4", 4)
    playlist = write_video(folder / "hls" / "a.m3u8", 4).read_text()
    for segment in list(folder.glob("hls/*.ts")):
        encrypt = ["openssl", "aes-128-cbc", "-K", "61" * 16, "-iv", "00" * 16, "-in", segment, "-out"]
        subprocess.run([*encrypt, segment.with_suffix(".aes")], check=True)
        os.link(segment, segment.with_suffix(""))
    (folder / "hls" / "key").write_text("a" * 16)
    (folder / "hls" / "bare.m3u8").write_text(playlist.replace(".ts", ""))
    key = f'#EXT-X-KEY:METHOD=AES-128,URI="key",IV=0x{"00" * 16}\n#EXTINF'
    (folder / "hls" / "encrypted.m3u8").write_text(playlist.replace(".ts", ".aes").replace("#EXTINF", key, 1))
    return folder


@contextmanager
def https_camera(www, keys, name, after_playlist=None):
    """Gives its address, and the certificates under which it was told the password."""
    told, showing = [], [name]

    class Handler(http.server.SimpleHTTPRequestHandler):
        def __init__(self, connection, *arguments):
            self.shown, context = showing[-1], ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(keys / f"{self.shown}.pem", keys / f"{self.shown}.key")
            with context.wrap_socket(connection, server_side=True) as secure:
                super().__init__(secure, *arguments, directory=www)

        def do_GET(self):
            if self.headers["Authorization"] != "Basic " + base64.b64encode(b"viewer:s3cr@t").decode():
                return self.answer(401, "WWW-Authenticate", 'Basic realm="camera"')
            told.append(self.shown)
            if after_playlist and len(told) == 2:  # the first request only finds out that it is a playlist
                showing.append(after_playlist)
            return self.answer(302, "Location", "/hls/a.m3u8") if self.path == "/moved.m3u8" else super().do_GET()

        def answer(self, code, *header):
            self.send_response(code)
            self.send_header(*header)
            self.send_header("Content-Length", "0")
            self.end_headers()

    with web_server(Handler) as address:
        yield address.replace("http://", "https://viewer:s3cr@t@"), told


def frames_or_problem(source, certificate=None):
    camera = Camera(id="a", source=str(source), start=START, certificate=certificate and str(certificate))
    [clip] = list_clips(camera, None)
    return clip.problem or len(list(read_clip(clip, camera, Tally())))


@pytest.mark.parametrize("path", ["a.mp4", "hls/a.m3u8"])
@pytest.mark.parametrize(
    ("shown", "trusted"), [("camera", None), ("impostor", "camera"), ("elsewhere", "authority"), ("signed", "camera")]
)
def test_a_camera_that_cannot_prove_who_it_is_never_gets_the_password(www, keys, path, shown, trusted):
    with https_camera(www, keys, shown) as (address, told):
        problem = frames_or_problem(f"{address}/{path}", trusted and keys / f"{trusted}.pem")
    assert (told, "its certificate is not trusted" in problem, "s3cr" in problem) == ([], True, False)


@pytest.mark.parametrize("path", ["a.mp4", "hls/a.m3u8", "hls/bare.m3u8", "hls/encrypted.m3u8", "moved.m3u8"])
@pytest.mark.parametrize(("shown", "trusted"), [("camera", "camera"), ("signed", "authority")])
def test_a_camera_is_trusted_by_its_own_certificate_or_by_its_authoritys(www, keys, path, shown, trusted):
    with https_camera(www, keys, shown) as (address, _):
        assert frames_or_problem(f"{address}/{path}", keys / f"{trusted}.pem") == 20


def test_the_systems_authorities_are_trusted_by_default(www, keys, monkeypatch):
    monkeypatch.setenv("SSL_CERT_FILE", str(keys / "authority.pem"))
    with https_camera(www, keys, "signed") as (address, _):
        assert frames_or_problem(f"{address}/a.mp4") == 20


def test_the_certificate_is_checked_again_for_each_segment(www, keys):
    with https_camera(www, keys, "camera", after_playlist="impostor") as (address, told):
        assert "not trusted" in frames_or_problem(f"{address}/hls/a.m3u8", keys / "camera.pem")
    assert told == ["camera", "camera"]


def test_the_password_is_not_given_for_a_segment_that_the_playlist_names_without_tls():
    told = []

    class Plain(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            told.append(self.headers["Authorization"])
            self.send_response(401)
            self.send_header("WWW-Authenticate", 'Basic realm="camera"')
            self.end_headers()

    with web_server(Plain) as address:
        camera = Camera(id="a", source=address.replace("http://", "https://viewer:s3cret@") + "/a.m3u8")
        with pytest.raises(InputError, match="401"):
            PlaylistFetcher(camera, find_trust(camera, 5), 5).open(f"{address}/a0.ts", 0, {})
    assert told == [None]


def test_a_playlists_names_may_hold_spaces_and_any_script(www, keys):
    shutil.copytree(www / "hls", www / "北 门")
    playlist = www / "北 门" / "a.m3u8"
    playlist.write_bytes(playlist.read_bytes().replace(b",\n", ",Süd\n".encode("latin-1")))
    with https_camera(www, keys, "camera") as (address, _):
        assert frames_or_problem(f"{address}/北 门/a.m3u8", keys / "camera.pem") == 20


def test_segments_need_no_media_extension(www):
    with folder_server(www) as address:
        assert frames_or_problem(f"{address}/hls/bare.m3u8") == frames_or_problem(www / "hls" / "bare.m3u8") == 20


@pytest.mark.skipif(not find_program("mediamtx"), reason="needs MediaMTX")
@pytest.mark.parametrize(("scheme", "path"), [("rtsps", "open"), ("https", "open/index.m3u8")])
def test_live_cameras_are_checked_too(www, keys, tmp_path, scheme, path):
    with closing(MediaMtx(tmp_path, certificate=keys / "camera.pem")) as server:
        wait_for(server.publish("open", www / "a.mp4").on_air.is_set)
        source = f"{scheme}://127.0.0.1:{server.secure_ports[scheme]}/{path}"
        with pytest.raises(InputError, match="its certificate is not trusted"):
            next(read_stream(Camera(id="a", source=source), threading.Event()))
        trusting = Camera(id="a", source=source, certificate=str(keys / "camera.pem"))
        with closing(read_stream(trusting, threading.Event())) as arrivals:
            assert next(arrivals).frame.size == (320, 192)


def test_the_certificate_is_found_beside_the_cameras_file_and_must_be_one(keys):
    camera = "id: a, source: 'rtsps://127.0.0.1:1/a', certificate: "
    assert load_site(write_site(keys, camera + "camera.pem")).cameras[0].certificate == str(keys / "camera.pem")
    for name, message in (("camera.key", "holds no certificate"), ("absent.pem", "No such file")):
        with pytest.raises(InputError, match=rf"cams.yaml:4: cameras\[0\].certificate: .*{message}"):
            load_site(write_site(keys, camera + name))
