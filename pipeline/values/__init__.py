"""The values and words that every stage shares. Nothing here knows of a stage."""
