# A cameras file. Copy it, keep what you need, and try it:
#   python -m pipeline.check --cameras cams.yaml
#   python -m pipeline.run --cameras cams.yaml
# Only `cameras`, and each camera's `id` and `source`, are required. Paths are relative to this file.

timezone: Europe/London             # for times written without a zone, such as those in recorders' file names

cameras:
  - id: west                        # any text, taken as written
    source: west.mp4                # a file, a glob, or a folder of clips or of frames
    start: 2026-03-02T08:00:00Z     # else it comes from the file's name or metadata, and the run says which
    clock_offset: -2.5              # seconds to add; change it later, and stored times move with it

  - id: gate
    source: recorder/gate           # segments named by time, such as 2026-03-02_08-00-00.mp4
    examine_fps: 8                  # frames a second to look at (by default 2.5 to 10, as the traffic needs)
    # detector_size: 1280           # pixels on the detector's longer side; by default learned from the traffic

  - id: north
    source: rtsp://192.0.2.7/stream1    # or http(s):// for HLS and MJPEG, or a device such as /dev/video0
    username: viewer
    password: ${NORTH_PASSWORD}     # from the environment; never logged or stored
    transport: tcp                  # or udp, for a camera that refuses TCP
    location: [51.5901, -0.0612]    # latitude, longitude
    region: [[0, 0.3], [1, 0.3], [1, 1], [0, 1]]    # where to look: corners as [across, down] fractions of the frame
    lines:                          # to count over: two ends each; one name in two cameras is one place
      north-in: [[0.19, 0.53], [0.57, 0.97]]

links:                              # learned from the traffic when absent
  - {from: west, to: north, seconds: [8, 27]}   # from leaving one view to entering the next; negative if they overlap

# The options of the same names override these.
db: crosscam.db                     # or postgresql://crosscam:${DB_PASSWORD}@localhost/crosscam
detector: yolo11n                   # a model's name, or a weights file
reid: mcf-light                     # or dmnr-light, a checkpoint, or an ONNX file
device: auto                        # or cpu, cuda, cuda:N
# ray: head.example:6379            # spread the cameras over a Ray cluster
min_probability: 0.5                # the least sure match to accept

# retention_days: 30                # erase what is older; by default everything is kept

# webhook:                          # post events to another system; or just `webhook: URL`
#   url: https://hooks.example/crosscam
#   secret: ${WEBHOOK_SECRET}       # signs each post; never logged or stored
#   kinds: [crossing]               # by default all; also `cameras`, `lines`, `classes` and `colours`
