"""Where the workflow, the configs and the snapshot are."""

from pathlib import Path

PACKAGE = Path(__file__).parent
# A wheel carries them inside the package, laid out as they are in a clone.
ROOT = PACKAGE / "bundled" if (PACKAGE / "bundled").is_dir() else PACKAGE.parent.parent
DEFAULT_CONFIG = ROOT / "config" / "config.yaml"
SCRIPTS = ROOT / "scripts"
SNAPSHOT = ROOT / "data" / "snapshot"
