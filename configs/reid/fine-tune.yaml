# Adapt a shipped network to your own cameras, with no labelling:
#   python -m pipeline.export --db site.db --format crops --out crops
#   python -m reid.train --config fine-tune --data crops
# A fifth of the vehicles is held out, and the log ends by saying whether the result is better on them.
start_from: mcf-light                  # or dmnr-light, or a checkpoint's path
fewest_images: 2
hold_out: 0.2
batch: {vehicles: 24, images: 2, together: 8}
loss: {cross_entropy: 0, triplet: 0, contrastive: 1}
schedule: {epochs: 10, rate: 3.0e-4, decay: cosine, warm_up: 0.2, weight_decay: 0.05, averaging: 0.05, frozen: 2}
augmentation:
  crop: 0.25
  pad: 0.15
  tilt_degrees: 8
  exposure_stops: 1.0
  colour: 0.5
  haze: 0.2
  blur: 0.1
  low_resolution: 0.25
  erase: 0.1
