import os
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]

# Through the environment too, for the processes that tests start.
sys.path.insert(0, str(ROOT / "python"))
os.environ["PYTHONPATH"] = str(ROOT / "python")
os.environ.setdefault("NPUSIM", str(ROOT / "build" / "npusim"))
