"""The plug-ins. They run in GIMP's and Krita's own Python, which may be 3.8, and import nothing from the program."""
