"""Line counting, as pure geometry: from boxes to the moments at which vehicles cross lines."""
