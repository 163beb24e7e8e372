# The recipe of the shipped dmnr-light. It keeps the trunk of mcf-light as it is, and learns its own branches.
# Average pooling, as in the paper's figure, suits that backbone and beat max pooling in the ablation.
start_from: mcf-light
architecture:
  network: dmnr
  backbone: resnet18.a1_in1k
  stages: 3
  pooling: average
  whitening: 1024
  classes: [car, van, truck, bus, motorcycle, other]
  colours: [black, blue, green, grey, orange, purple, red, white, yellow, unknown]
preprocessing: {size: [112, 112]}
balance: true
whitening: {shrinkage: 0.05, folders: 1}
batch: {vehicles: 32, images: 2, together: 4}
loss: {cross_entropy: 2, classified_folders: 1, label_smoothing: 0.1, triplet: 0, contrastive: 1, naming: 2}
schedule: {epochs: 1, rate: 3.0e-3, decay: cosine, warm_up: 0.05, weight_decay: 0.05, averaging: 0.05, frozen: 3}
augmentation:
  crop: 0.3
  pad: 0.18
  tilt_degrees: 8
  exposure_stops: 1.0
  colour: 0.6
  haze: 0.15
  blur: 0.1
  low_resolution: 0.25
  erase: 0.15
seed: 1
credit: >-
  Photographs: Vehicle-Re-ID-Dataset by Truong Nguyen, Luong Truong and Nguyen Thanh, Apache-2.0. Model-labelled
  tracklets and roads: Powered by TfL Open Data. Contains OS data © Crown copyright and database rights 2016, and Geomni
  UK Map data © and database rights 2019. Rendered shapes: "Generic passenger car pack" by Comrade1280, CC BY 4.0, and
  osrf/gazebo_models, CC BY 3.0. Backbone: timm/resnet18.a1_in1k, Apache-2.0.
