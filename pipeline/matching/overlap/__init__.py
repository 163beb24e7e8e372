"""Matching within a place: cameras whose views overlap see a vehicle on one spot of road at one moment."""
