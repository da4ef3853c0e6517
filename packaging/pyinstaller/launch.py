"""Both programs in a bundle start here, and tell by their own name which they are."""

import multiprocessing
import sys
from pathlib import Path

multiprocessing.freeze_support()  # or a library's helper process would start the program again

if Path(sys.executable).stem == "daftgan-editor":
    from daftgan_editor.app import main
else:
    from daftgan_core.cli.main import program as main

sys.exit(main())
