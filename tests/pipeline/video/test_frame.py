import av
import numpy as np
import pytest

from pipeline.video.frame import Converter, Frame


@pytest.mark.parametrize("size", [(1280, 720), (1284, 724), (1282, 722)])
@pytest.mark.parametrize("pixel_format", ["yuv420p", "yuvj420p"])
def test_a_frame_keeps_its_colours_and_edges_however_far_it_is_shrunk(size, pixel_format):
    image = np.full((*size[::-1], 3), (200, 30, 40), np.uint8)
    image[:, size[0] // 2 :] = 20, 120, 220
    frame = Frame(av.VideoFrame.from_ndarray(image, "rgb24").reformat(format=pixel_format), 1, 0)
    left, right = Converter().rgb(frame)[0, [0, -1]]
    for width, height in (640, 352), (192, 108):
        small = Converter().rgb(frame, (width, height))
        np.testing.assert_allclose(small[:, : width // 2 - 3] - left.astype(int), 0, atol=3)
        np.testing.assert_allclose(small[:, width // 2 + 3 :] - right.astype(int), 0, atol=3)
