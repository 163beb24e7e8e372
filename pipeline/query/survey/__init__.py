"""The answers of a traffic survey: line counts, turning movements, stays and occupancy."""
