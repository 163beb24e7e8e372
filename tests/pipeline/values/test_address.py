from urllib.parse import parse_qs, unquote, urlsplit

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pipeline.config import Camera
from pipeline.values.address import display_name
from pipeline.video.opening import device_arguments
from reid.errors import InputError

PASSWORDS = ["s3cr@t#pa%ss", "@@", "a/b", "a?b", "p@s/s", "#1", "100%", "pa ss", "a:b", "密码@1", "a=b"]


@pytest.mark.parametrize("password", PASSWORDS)
@pytest.mark.parametrize("rest", ["/live", "/cam?channel=1&subtype=0", "/cam?mail=a@b.example", ""])
def test_a_password_pasted_into_the_url_is_sent_whole_and_never_shown(password, rest):
    source = f"rtsp://viewer:{password}@camera.example:8554{rest}"
    url = urlsplit(Camera(id="a", source=source).stream_url())
    assert (url.username, unquote(url.password), url.hostname, url.port) == ("viewer", password, "camera.example", 8554)
    assert url.geturl().endswith(f"8554{rest}")
    assert display_name(source) == "rtsp://camera.example:8554"


@given(st.text(st.characters(codec="utf-8", exclude_characters="$"), min_size=1))
def test_a_password_field_is_sent_exactly_as_written(password):
    url = urlsplit(Camera(id="a", source="rtsp://camera.example/1", username="u", password=password).stream_url())
    assert (unquote(url.password), url.hostname) == (password, "camera.example")


def test_an_escaped_password_is_not_escaped_twice():
    assert Camera(id="a", source="rtsp://u:p%40ss@host/1").stream_url() == "rtsp://u:p%40ss@host/1"


@pytest.mark.parametrize("written", ["s3cr@t#pa%ss", "${SECRET}"])
def test_a_password_in_the_query_is_sent_whole_and_never_shown(written, monkeypatch):
    monkeypatch.setenv("SECRET", "s3cr@t#pa%ss")
    source = f"http://camera.example/video.cgi?user=viewer&pwd={written}"
    assert parse_qs(urlsplit(Camera(id="a", source=source).stream_url()).query)["pwd"] == ["s3cr@t#pa%ss"]
    assert display_name(source) == "http://camera.example"


def test_an_address_with_its_host_left_out_is_refused_and_not_shown():
    assert display_name("rtsp://viewer:hunter2") == "a stream"
    with pytest.raises(InputError, match="expected an address like"):
        Camera(id="a", source="rtsp://viewer:hunter2").stream_url()


@pytest.mark.parametrize(
    ("device", "platform", "expected"),
    [
        ("0", "linux", ("/dev/video0", "v4l2")),
        ("/dev/v4l/by-id/usb-cam", "linux", ("/dev/v4l/by-id/usb-cam", "v4l2")),
        ("1", "darwin", ("1", "avfoundation")),
        ("video=USB Camera", "win32", ("video=USB Camera", "dshow")),
    ],
)
def test_each_system_has_its_own_way_to_a_device(device, platform, expected):
    assert device_arguments(Camera(id="a", source=device).stream_url(), platform)[:2] == expected


def test_windows_needs_a_devices_name():
    with pytest.raises(InputError, match="video="):
        device_arguments("0", "win32")
