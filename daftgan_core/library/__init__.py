"""The Python library: `Inpainter`, which takes arrays and Pillow images."""
