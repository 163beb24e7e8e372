"""What is drawn on a frame: each vehicle's box, id and class in its own colour, and the camera and time."""

from datetime import tzinfo

import cv2
import numpy as np
import supervision as sv

from pipeline.export.video_shots import Shot
from pipeline.values.times import utc
from pipeline.video.frame import Converter
from reid.runtime import Image

# supervision paints blue first, and our pictures have red first.
PALETTE = sv.ColorPalette([sv.Color(*colour.as_bgr()) for colour in sv.ColorPalette.DEFAULT.colors])
_INKS = sv.ColorPalette(
    [
        sv.Color.BLACK if np.dot(colour.as_bgr(), (0.3, 0.6, 0.1)) > 140 else sv.Color.WHITE  # by its brightness
        for colour in PALETTE.colors
    ]
)


class Annotator:
    """Makes pictures of one `size` (width, height). A frame of another shape gets black bars."""

    def __init__(self, size: tuple[int, int], zone: tzinfo) -> None:
        self._size, self._zone, self._converter = size, zone, Converter()
        self._scale = max(min(size) / 900, 0.4)
        by_vehicle, stroke = sv.ColorLookup.TRACK, max(round(2 * self._scale), 1)
        self._boxes = sv.BoxAnnotator(PALETTE, stroke + 1, by_vehicle)
        self._labels = sv.LabelAnnotator(
            PALETTE, by_vehicle, _INKS, self._scale, stroke, text_padding=round(8 * self._scale), smart_position=True
        )

    def draw(self, shot: Shot) -> Image:
        zoom = min(np.divide(self._size, shot.frame.size))
        width, height = (max(round(side * zoom), 1) for side in shot.frame.size)
        picture = self._converter.rgb(shot.frame, (width, height))
        if shot.trails:
            xyxy = shot.xyxy * np.tile(shot.frame.stretch, 2) * zoom
            vehicles = sv.Detections(xyxy, tracker_id=np.array([trail.vehicle for trail in shot.trails]))
            self._boxes.annotate(picture, vehicles)
            self._labels.annotate(picture, vehicles, [f"{t.vehicle} {t.vehicle_class}" for t in shot.trails])
        if (width, height) != self._size:
            picture = sv.letterbox_image(picture, self._size)
        self.caption(picture, f"{shot.camera}  {utc(shot.time).astimezone(self._zone):%Y-%m-%d %H:%M:%S %Z}")
        return picture

    def caption(self, picture: Image, text: str) -> None:
        """In the lower left corner."""
        font, margin, bottom = cv2.FONT_HERSHEY_SIMPLEX, round(10 * self._scale), len(picture)
        (width, height), _ = cv2.getTextSize(text, font, self._scale, 1)
        picture[max(bottom - height - 2 * margin, 0) :, : width + 2 * margin] //= 4
        cv2.putText(picture, text, (margin, bottom - margin), font, self._scale, (255, 255, 255), 1, cv2.LINE_AA)
