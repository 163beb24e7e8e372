# The first step towards the shipped networks: their backbone, under one plain branch and on small inputs, which learns
# from twice as many images a minute. benchmarks/reid_weights runs it.
architecture:
  network: mcf
  backbone: resnet18.a1_in1k
  stages: 3
  branches: [global]
  head_width: 512
  whitening: 512
  classes: [car, van, truck, bus, motorcycle, other]
  colours: [black, blue, green, grey, orange, purple, red, white, yellow, unknown]
preprocessing: {size: [64, 64]}
balance: true
batch: {vehicles: 48, images: 2, together: 4}
loss: {cross_entropy: 1.5, classified_folders: 1, label_smoothing: 0.1, triplet: 0, contrastive: 1, naming: 0.7}
schedule: {epochs: 6, rate: 3.0e-3, decay: cosine, warm_up: 0.05, weight_decay: 0.05, averaging: 0.05, frozen: 2}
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
credit: >-
  Photographs: Vehicle-Re-ID-Dataset by Truong Nguyen, Luong Truong and Nguyen Thanh, Apache-2.0. Model-labelled
  tracklets and roads: Powered by TfL Open Data. Contains OS data © Crown copyright and database rights 2016, and Geomni
  UK Map data © and database rights 2019. Rendered shapes: "Generic passenger car pack" by Comrade1280, CC BY 4.0, and
  osrf/gazebo_models, CC BY 3.0. Backbone: timm/resnet18.a1_in1k, Apache-2.0.
