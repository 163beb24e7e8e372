import numpy as np
import PIL.Image
import pytest

from reid import InputError, read_image


def test_exif_orientation_is_applied(tmp_path):
    upright = np.random.default_rng(0).integers(256, size=(6, 4, 3), dtype=np.uint8)
    exif = PIL.Image.Exif()
    exif[0x0112] = 6  # turn clockwise to view
    PIL.Image.fromarray(np.rot90(upright)).save(tmp_path / "phone.png", exif=exif)
    np.testing.assert_array_equal(read_image(tmp_path / "phone.png"), upright)


@pytest.mark.parametrize(("mode", "grey"), [("L", 100), ("RGBA", (100, 100, 100, 255)), ("I;16", 100 * 257)])
def test_other_pixel_formats_become_rgb(tmp_path, mode, grey):
    PIL.Image.new(mode, (4, 3), grey).save(tmp_path / "货车's.PNG")
    np.testing.assert_array_equal(read_image(tmp_path / "货车's.PNG"), np.full((3, 4, 3), 100))


def test_avif_is_read(tmp_path):
    PIL.Image.new("RGB", (16, 8), (200, 30, 30)).save(tmp_path / "saved.avif")
    np.testing.assert_allclose(read_image(tmp_path / "saved.avif"), np.full((8, 16, 3), (200, 30, 30)), atol=4)


def test_unreadable_files_are_named(tmp_path, crops):
    (tmp_path / "text.jpg").write_text("hello")
    (tmp_path / "cut.jpg").write_bytes(next(crops.iterdir()).read_bytes()[:-100])
    PIL.Image.new("1", (9000, 9000)).save(tmp_path / "huge.png")
    for name in ("text.jpg", "cut.jpg", "huge.png", "absent.jpg"):
        with pytest.raises(InputError, match=name):
            read_image(tmp_path / name)


@pytest.mark.parametrize("format", ["EPS", "PCX"])
def test_only_common_formats_are_opened_whatever_the_suffix(tmp_path, format):
    PIL.Image.new("RGB", (4, 3)).save(tmp_path / "a.jpg", format)
    with pytest.raises(InputError, match="is not an image"):
        read_image(tmp_path / "a.jpg")


def test_a_still_has_the_same_limit_as_a_video(tmp_path):
    PIL.Image.new("1", (8193, 8192)).save(tmp_path / "a.png")
    with pytest.raises(InputError, match="limit of 67 megapixels"):
        read_image(tmp_path / "a.png")
