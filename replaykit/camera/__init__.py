"""Camera scripts: from YAML to a pose at any film time."""
