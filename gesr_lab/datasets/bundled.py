"""Find the folders that ship with the package."""

from pathlib import Path


def bundled_folder(name: str) -> Path:
    """`data` or `notebooks`: inside the package in a wheel, beside it in a clone."""
    package = Path(__file__).resolve().parents[1]
    for folder in (package / name, package.parent / name):
        if folder.is_dir():
            return folder
    raise FileNotFoundError(f"The {name} folder is missing from {package}; reinstall gesr-lab.")
