"""Matching applied to the store: live, with hindsight, and as people correct it."""
