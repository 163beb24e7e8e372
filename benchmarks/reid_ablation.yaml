# The short run that reid_ablation.py varies: a light network, with the papers' losses.
architecture: {network: mcf, backbone: resnet18.a1_in1k, stages: 3}
preprocessing: {size: [96, 96]}
fewest_images: 2
batch: {vehicles: 24, images: 2}
loss: {label_smoothing: 0.1}
schedule: {epochs: 8, rate: 5.0e-3, decay: cosine, warm_up: 0.1, weight_decay: 0.05, averaging: 0.05, frozen: 2}
augmentation:
  crop: 0.35
  pad: 0.2
  tilt_degrees: 8
  exposure_stops: 1.2
  colour: 0.7
  blur: 0.15
  low_resolution: 0.25
  erase: 0.2
