"""What the `foretick` command runs."""
