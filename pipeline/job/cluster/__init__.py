"""The camera side on a Ray cluster: the same camera code, sending the same updates. Imported only for `--ray`."""
