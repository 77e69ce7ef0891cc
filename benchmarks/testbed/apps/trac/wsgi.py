import os
from pathlib import Path

from trac.web.main import dispatch_request as application  # noqa: F401

os.environ["TRAC_ENV"] = str(Path(__file__).resolve().parents[1] / "env")
