# For Dagster's own tools. They load the project in $ZXELL_PROJECT, or else the one in the working directory.
load_from:
  - python_module:
      module_name: zxell_assets.defs.definitions
      location_name: zxell
