"""DAFT-GAN Fill for GIMP 3: two filters."""

import gi

gi.require_versions({"Babl": "0.1", "Gegl": "0.4", "Gimp": "3.0", "GimpUi": "3.0"})
