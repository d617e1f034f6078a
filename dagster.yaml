# Settings of the Dagster instance. `zxell run` and `zxell ui` copy a project's dagster.yaml to data/dagster.
telemetry:
  enabled: false
