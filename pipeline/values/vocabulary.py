"""The words that describe a tracklet."""

COLOURS = ("black", "blue", "green", "grey", "orange", "purple", "red", "white", "yellow")
DIRECTIONS = ("right", "down-right", "down", "down-left", "left", "up-left", "up", "up-right")  # clockwise
