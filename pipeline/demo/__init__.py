"""The demo: a drawn street with exact truth, and the real job run on it."""
