"""Running again: what the recordings at hand are to those that the database has."""
