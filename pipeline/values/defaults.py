"""Values that several parts must agree on."""

DEFAULT_DB = "crosscam.db"
DEFAULT_MIN_PROBABILITY = 0.5  # accept a match that is more likely right than wrong
DEFAULT_MAX_STAY = "24h"  # the longest stay that can be matched, so one that is open for longer will never close
REJOIN_SECONDS = 60.0  # the longest break within one visit to a view: a red light spent behind a bus
