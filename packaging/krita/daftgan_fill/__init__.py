"""DAFT-GAN Fill for Krita. This runs in Krita's Python; the filling happens in the `daftgan` program."""

from krita import DockWidgetFactory, DockWidgetFactoryBase, Krita

from .docker import FillDocker

Krita.instance().addDockWidgetFactory(
    DockWidgetFactory("daftgan_fill", DockWidgetFactoryBase.DockPosition.DockRight, FillDocker)
)
