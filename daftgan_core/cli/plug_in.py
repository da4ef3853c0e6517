"""Install the plug-in for GIMP 3 or Krita, for this user."""

import argparse

from daftgan_core.cli import common


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("host", type=str.lower, choices=("gimp", "krita"))
    add("--folder", type=common.path, metavar="DIR", help="GIMP's plug-ins folder or Krita's pykrita, if it is unusual")
    add("--remove", action="store_true", help="take the plug-in out again")


def run(options: argparse.Namespace) -> int:
    from daftgan_core.cli.hosts import HOSTS

    host = HOSTS[options.host]
    for folder in [options.folder.expanduser()] if options.folder else host.folders():
        if options.remove:
            outcome = "removed" if host.remove(folder) else "the plug-in is not there"
        else:
            host.install(folder)
            outcome = f"installed. Restart {host.title}, and look under {host.menu}"
        print(common.printable(f"{folder}: {outcome}"))
    return 0
