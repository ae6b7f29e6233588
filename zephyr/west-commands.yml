west-commands:
  - file: zephyr/west/tracewire_command.py
    commands:
      - name: tracewire
        class: Tracewire
        help: open the trace of a build in Tracewire's viewer
