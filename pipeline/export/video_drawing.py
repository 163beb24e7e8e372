"""What is drawn on a frame: vehicles in their own colours, lines with their counts, and the camera and time."""

from dataclasses import dataclass
from datetime import tzinfo

import cv2
import numpy as np
import supervision as sv

from pipeline.counting.paths import road_points
from pipeline.export.video_counts import RunningCounts
from pipeline.export.video_shots import Shot
from pipeline.values.lines import Line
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
WHITE, BLACK, LINE_COLOUR, COUNTED_COLOUR = (255, 255, 255), (0, 0, 0), (255, 220, 0), (0, 255, 90)


@dataclass(frozen=True)
class Overlay:
    """What the cameras of one export have in common."""

    zone: tzinfo
    counts: RunningCounts


class Annotator:
    """Makes pictures of one `size` (width, height). A frame of another shape gets black bars."""

    def __init__(self, size: tuple[int, int], overlay: Overlay) -> None:
        self._size, self._zone, self._counts, self._converter = size, overlay.zone, overlay.counts, Converter()
        self._scale = max(min(size) / 900, 0.4)
        by_vehicle, stroke = sv.ColorLookup.TRACK, max(round(2 * self._scale), 1)
        self._stroke = stroke + 1
        self._boxes = sv.BoxAnnotator(PALETTE, self._stroke, by_vehicle)
        self._labels = sv.LabelAnnotator(
            PALETTE, by_vehicle, _INKS, self._scale, stroke, text_padding=round(8 * self._scale), smart_position=True
        )

    def draw(self, shot: Shot) -> Image:
        zoom = min(np.divide(self._size, shot.frame.size))
        width, height = (max(round(side * zoom), 1) for side in shot.frame.size)
        picture = self._converter.rgb(shot.frame, (width, height))
        lines = self._counts.lines(shot.camera)
        self._draw_lines(picture, lines, shot.time)
        if shot.trails:
            self._draw_vehicles(picture, shot, zoom, with_points=bool(lines))
        self._list_counts(picture, lines, shot.time)
        if (width, height) != self._size:
            picture = sv.letterbox_image(picture, self._size)
        self.caption(picture, f"{shot.camera}  {utc(shot.time).astimezone(self._zone):%Y-%m-%d %H:%M:%S %Z}")
        return picture

    def caption(self, picture: Image, text: str) -> None:
        """In the lower left corner."""
        self._write(picture, text, 0, len(picture))

    def _draw_lines(self, picture: Image, lines: list[Line], time: float) -> None:
        """Each is named at an end, where that hides the least traffic: the one further from the other lines' ends."""
        fractions = np.reshape([(line.x1, line.y1, line.x2, line.y2) for line in lines], (-1, 2, 2))
        ends = (fractions * picture.shape[1::-1]).round().astype(int)
        for index, line in enumerate(lines):
            (start, end), colour = ends[index].tolist(), self._colour(line, time)
            cv2.line(picture, start, end, BLACK, self._stroke + 2, cv2.LINE_AA)
            cv2.line(picture, start, end, colour, self._stroke, cv2.LINE_AA)
            others = np.delete(ends, index, axis=0).reshape(-1, 2)
            room = [np.linalg.norm(others - point, axis=1).min(initial=np.inf) for point in (start, end)]
            left, bottom = start if room[0] >= room[1] else end
            self._write(picture, line.name, left, bottom, colour)

    def _list_counts(self, picture: Image, lines: list[Line], time: float) -> None:
        """In the upper left corner, where no label covers them."""
        bottom = 0
        for line in lines:
            counts = ", ".join(f"{number} {way}" for way, number in self._counts.so_far(line, time).items())
            bottom += self._row_height()
            self._write(picture, f"{line.name}: {counts or 0}", 0, bottom, self._colour(line, time))

    def _draw_vehicles(self, picture: Image, shot: Shot, zoom: float, with_points: bool) -> None:
        xyxy = shot.xyxy * zoom
        vehicles = sv.Detections(xyxy, tracker_id=np.array([trail.vehicle for trail in shot.trails]))
        self._boxes.annotate(picture, vehicles)
        if with_points:  # it is this point that crosses a line
            for point in road_points((xyxy[:, :2] + xyxy[:, 2:]) / 2, xyxy[:, 2:] - xyxy[:, :2]).round().astype(int):
                cv2.circle(picture, point.tolist(), self._stroke + 1, BLACK, cv2.FILLED)
                cv2.circle(picture, point.tolist(), self._stroke, WHITE, cv2.FILLED)
        labels = []
        for trail in shot.trails:
            crossed = self._counts.just_crossed(trail.vehicle, shot.camera, shot.time)
            labels.append(" + ".join([f"{trail.vehicle} {trail.vehicle_class}", *crossed]))
        self._labels.annotate(picture, vehicles, labels)

    def _colour(self, line: Line, time: float) -> tuple[int, int, int]:
        return COUNTED_COLOUR if self._counts.has_just_counted(line, time) else LINE_COLOUR

    def _row_height(self) -> int:
        return round(42 * self._scale)

    def _write(self, picture: Image, text: str, left: int, bottom: int, colour: tuple[int, int, int] = WHITE) -> None:
        """On a darkened strip, which is moved as far as it must be to lie in the picture."""
        font, margin = cv2.FONT_HERSHEY_SIMPLEX, round(10 * self._scale)
        width = cv2.getTextSize(text, font, self._scale, 1)[0][0] + 2 * margin
        left, bottom = max(min(left, picture.shape[1] - width), 0), max(bottom, self._row_height())
        picture[bottom - self._row_height() : bottom, left : left + width] //= 4
        cv2.putText(picture, text, (left + margin, bottom - margin), font, self._scale, colour, 1, cv2.LINE_AA)
