"""A run: its planning, main loop, report and upkeep, on one machine or a cluster."""
