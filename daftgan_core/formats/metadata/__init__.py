"""EXIF, XMP and Photoshop resources, whichever file they are in."""
