"""The `zxell` command. Modules here import heavy libraries only once a command runs."""
