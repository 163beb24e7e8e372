"""Everything that makes the shipped Re-ID weights: real tracklets, rendered vehicles, labels and training."""
