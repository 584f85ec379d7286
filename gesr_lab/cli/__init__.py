"""The `gesr-lab` command."""
