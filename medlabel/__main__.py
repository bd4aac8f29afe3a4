import sys
from pathlib import Path

from medlabel.site.cli import main

# `python -m` puts the current folder first on the path, where a user's training.py would hide our app.
if not sys.flags.safe_path and Path(sys.path[0]).resolve() != Path(__file__).resolve().parents[1]:
    del sys.path[0]

main()
