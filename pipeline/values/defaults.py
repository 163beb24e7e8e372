"""Values that several parts must agree on."""

DEFAULT_DB = "crosscam.db"
DEFAULT_MIN_PROBABILITY = 0.5  # accept a match that is more likely right than wrong
REJOIN_SECONDS = 60.0  # the longest break within one visit to a view: a red light spent behind a bus
