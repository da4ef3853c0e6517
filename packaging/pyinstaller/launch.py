"""Both programs in a bundle start here, and tell by their own name which they are."""

import sys
from pathlib import Path

if Path(sys.executable).stem == "daftgan-editor":
    from daftgan_editor.app import main
else:
    from daftgan_core.cli.main import program as main

sys.exit(main())
