"""Scoring stored tracks against ground truth."""
